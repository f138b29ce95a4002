use super::*;

fn figure(title: &str, contents: impl IntoIterator<Item = Content>) -> Figure {
    let panel = |content| Panel { x_label: "x".into(), y_label: "y".into(), content };
    Figure { title: title.into(), panels: contents.into_iter().map(panel).collect() }
}

fn svg(figure: &Figure) -> String {
    String::from_utf8(figure.render(Encoding::Svg).unwrap()).unwrap()
}

fn series(mark: Mark, points: impl IntoIterator<Item = (f64, f64)>) -> Content {
    Content::Series(vec![Series {
        name: "wave".into(),
        mark,
        points: points.into_iter().collect(),
    }])
}

#[test]
fn every_kind_is_drawn_in_both_formats() {
    let span = |row: &str, kind: &str, during| Span { row: row.into(), kind: kind.into(), during };
    let values = Array2::from_shape_fn((20, 30), |(row, column)| (row * column) as f64);
    let figure = figure(
        "kinds",
        [
            series(Mark::Dots, (0..50).map(|n| (f64::from(n), f64::from(n).sin()))),
            Content::HeatMap { x: 0.0..3.0, y: 0.0..2.0, values, label: "heat".into() },
            Content::Timeline(vec![
                span("board 0", "compute", 0.0..400.0),
                span("link", "send", 380.0..450.0),
                span("board 0", "send", 500.0..600.0),
            ]),
        ],
    );
    let text = svg(&figure);
    assert_eq!(text.matches("<circle").count(), 50);
    assert!(text.matches("<rect").count() > 20 * 30);
    for label in ["wave", "heat", "board 0", "link", "compute", "send"] {
        assert_eq!(text.lines().filter(|&line| line == label).count(), 1, "{label}");
    }
    let file = std::io::Cursor::new(figure.render(Encoding::Png).unwrap());
    let size = png::Decoder::new(file).read_info().unwrap().info().size();
    assert_eq!(size, (WIDTH, TITLE_HEIGHT + 3 * PANEL_HEIGHT));
}

#[test]
fn a_long_line_stays_small_and_keeps_its_spike() {
    let line = |spike| (0..500_000).map(move |n| (f64::from(n), f64::from(n == spike || n == 0)));
    let [flat, spiked] = [0, 123_457].map(|at| svg(&figure("", [series(Mark::Line, line(at))])));
    assert!(spiked.len() < 50_000 && spiked != flat);
}

#[test]
fn any_numbers_can_be_drawn() {
    let cases: [&[f64]; 6] = [
        &[],
        &[f64::NAN],
        &[3.0],
        &[-1e300, 1e300, f64::MAX],
        &[0.0, 5e-324],
        &[1e18, 1e18 + 128.0],
    ];
    for numbers in cases {
        let points = || numbers.iter().map(|&number| (number, number));
        let figure = figure("", [series(Mark::Line, points()), series(Mark::Dots, points())]);
        assert!(!svg(&figure).contains("NaN") && figure.render(Encoding::Png).is_ok());
    }
}

#[test]
fn text_stays_text() {
    assert!(svg(&figure("<b>&\u{1}", [series(Mark::Dots, [])])).contains("&lt;b&gt;&amp; "));
}
