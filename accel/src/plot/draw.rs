//! Draws figures with `plotters`.

use std::collections::HashSet;
use std::ops::Range;

use anyhow::Result;
use indexmap::IndexSet;
use ndarray::Array2;
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{Content, FONT, Figure, Mark, Panel, Series, Span, TITLE_HEIGHT, WIDTH};

type Area<B> = DrawingArea<B, Shift>;
type Chart<'a, B> = ChartContext<'a, B, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS: [u32; 7] = [0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x000000];
/// The pixels right of the axes, which hold the legend or the colour scale.
const SIDE: u32 = 170;
/// The most cells along either axis of a heat map. A larger one is sampled.
const CELLS: usize = 256;

pub fn figure<B: DrawingBackend<ErrorType: 'static>>(figure: &Figure, backend: B) -> Result<()> {
    let root = backend.into_drawing_area();
    root.fill(&WHITE)?;
    let (head, body) = root.split_vertically(TITLE_HEIGHT);
    let centred = TextStyle::from((FONT, 21)).pos(Pos::new(HPos::Center, VPos::Center));
    head.draw_text(&printable(&figure.title), &centred, (WIDTH as i32 / 2, 28))?;
    for (area, panel) in body.split_evenly((figure.panels.len(), 1)).iter().zip(&figure.panels) {
        let (area, side) = area.split_horizontally(WIDTH - SIDE);
        let canvas = Canvas { area, side, panel };
        match &panel.content {
            Content::Series(series) => canvas.series(series)?,
            Content::HeatMap { x, y, values, label } => canvas.heat_map(x, y, values, label)?,
            Content::Timeline(spans) => canvas.timeline(spans)?,
        }
    }
    Ok(root.present()?)
}

struct Canvas<'a, B: DrawingBackend> {
    area: Area<B>,
    side: Area<B>,
    panel: &'a Panel,
}

impl<B: DrawingBackend<ErrorType: 'static>> Canvas<'_, B> {
    fn series(&self, series: &[Series]) -> Result<()> {
        let points = || series.iter().flat_map(|series| &series.points).filter(|p| has_place(p));
        let (x, y) = (extent(points().map(|p| p.0), 0.0), extent(points().map(|p| p.1), 0.05));
        let mut chart = self.axes(x, y, true)?;
        for (index, Series { mark, points, .. }) in series.iter().enumerate() {
            let points = points.iter().copied().filter(has_place);
            let mut placed = Vec::from_iter(points.map(|at| (chart.backend_coord(&at), at)));
            if let Mark::Dots = mark {
                let mut seen = HashSet::new();
                placed.retain(|&((x, y), _)| seen.insert((x / 2, y / 2)));
                let dot = |&(_, at): &_| Circle::new(at, 2, colour(index).filled());
                chart.draw_series(placed.iter().map(dot))?;
                continue;
            }
            // Within a column of pixels, only the ends and the extremes show.
            let line = placed.chunk_by(|a, b| a.0.0 == b.0.0).flat_map(|run| {
                let by_height = run.iter().map(|&((_, y), _)| y).zip(0..);
                let [top, bottom] =
                    [by_height.clone().min(), by_height.max()].map(|p| p.unwrap().1);
                [0, top.min(bottom), top.max(bottom), run.len() - 1].map(|i| run[i].1)
            });
            let mut line = Vec::from_iter(line);
            line.dedup();
            chart.draw_series([PathElement::new(line, colour(index))])?;
        }
        self.legend(series.iter().map(|series| &series.name))
    }

    fn heat_map(
        &self,
        x: &Range<f64>,
        y: &Range<f64>,
        values: &Array2<f64>,
        label: &str,
    ) -> Result<()> {
        let [x, y] = [x, y].map(|range| extent([range.start, range.end], 0.0));
        let scale = extent(values.iter().copied(), 0.0);
        let shade =
            |value| ViridisRGB::get_color_normalized(value, scale.start, scale.end).filled();
        let (rows, columns) = (values.nrows().min(CELLS), values.ncols().min(CELLS));
        let corner = |row, column| (part(&x, column, columns), part(&y, row, rows));
        let cells = ndarray::indices((rows, columns)).into_iter().filter_map(|(row, column)| {
            let value = values[[row * values.nrows() / rows, column * values.ncols() / columns]];
            let corners = [corner(row, column), corner(row + 1, column + 1)];
            is_drawable(value).then(|| Rectangle::new(corners, shade(value)))
        });
        self.axes(x.clone(), y.clone(), true)?.draw_series(cells)?;

        let mut bar = ChartBuilder::on(&self.side)
            .margin(15)
            .margin_bottom(60)
            .right_y_label_area_size(115)
            .build_cartesian_2d(0.0..1.0, scale.clone())?;
        (bar.configure_mesh().disable_mesh().label_style((FONT, 15)))
            .y_label_formatter(&|&value| tick(value, &scale))
            .y_desc(printable(label))
            .draw()?;
        bar.draw_series((0..CELLS).map(|step| {
            let [low, high] = [step, step + 1].map(|step| part(&scale, step, CELLS));
            Rectangle::new([(0.0, low), (1.0, high)], shade(low))
        }))?;
        Ok(())
    }

    fn timeline(&self, spans: &[Span]) -> Result<()> {
        let rows = IndexSet::<_>::from_iter(spans.iter().map(|span| &span.row));
        let kinds = IndexSet::<_>::from_iter(spans.iter().map(|span| &span.kind));
        let x = extent(spans.iter().flat_map(|span| [span.during.start, span.during.end]), 0.0);
        let mut chart = self.axes(x.clone(), 0.0..rows.len().max(1) as f64, false)?;
        let middle = |row: usize| (rows.len() - row) as f64 - 0.5;
        chart.draw_series(spans.iter().filter_map(|Span { row, kind, during }| {
            let (y, kind) = (middle(rows.get_index_of(row)?), kinds.get_index_of(kind)?);
            let corners = [(during.start, y - 0.35), (during.end, y + 0.35)];
            corners.iter().all(has_place).then(|| Rectangle::new(corners, colour(kind).filled()))
        }))?;
        let style = TextStyle::from((FONT, 15)).pos(Pos::new(HPos::Right, VPos::Center));
        let (left, top) = self.area.get_base_pixel();
        for (index, name) in rows.iter().enumerate() {
            let (x, y) = chart.backend_coord(&(x.start, middle(index)));
            self.area.draw_text(&printable(name), &style, (x - left - 8, y - top))?;
        }
        self.legend(kinds)
    }

    fn axes(&self, x: Range<f64>, y: Range<f64>, numbers_y: bool) -> Result<Chart<'_, B>> {
        let mut chart = ChartBuilder::on(&self.area)
            .margin(15)
            .x_label_area_size(45)
            .y_label_area_size(85)
            .build_cartesian_2d(x.clone(), y.clone())?;
        (chart.configure_mesh().max_light_lines(0).bold_line_style(BLACK.mix(0.1)))
            .label_style((FONT, 15))
            .x_label_formatter(&|&value| tick(value, &x))
            .y_label_formatter(&|&value| tick(value, &y))
            .y_labels(if numbers_y { 9 } else { 0 })
            .x_desc(printable(&self.panel.x_label))
            .y_desc(printable(&self.panel.y_label))
            .draw()?;
        Ok(chart)
    }

    fn legend<'a>(&self, names: impl IntoIterator<Item = &'a String>) -> Result<()> {
        let style = TextStyle::from((FONT, 15)).pos(Pos::new(HPos::Left, VPos::Center));
        for (index, name) in names.into_iter().enumerate() {
            let y = 25 + 22 * index as i32;
            self.side.draw(&Rectangle::new([(2, y - 5), (14, y + 5)], colour(index).filled()))?;
            self.side.draw_text(&printable(name), &style, (22, y))?;
        }
        Ok(())
    }
}

fn colour(index: usize) -> RGBColor {
    let [_, red, green, blue] = COLOURS[index % COLOURS.len()].to_be_bytes();
    RGBColor(red, green, blue)
}

/// Whether `value` is a number, and so small that the length of an axis over it is finite.
fn is_drawable(value: f64) -> bool {
    value.abs() <= 1e300
}

fn has_place(&(x, y): &(f64, f64)) -> bool {
    is_drawable(x) && is_drawable(y)
}

/// A range around the drawable `values`, with a `margin` of its length at each end. It is never so
/// short that ticks cannot divide it.
fn extent(values: impl IntoIterator<Item = f64>, margin: f64) -> Range<f64> {
    let ends = values.into_iter().filter(|&value| is_drawable(value)).map(|value| (value, value));
    let (low, high) = ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
    let is_point = high - low <= (1e-9 * high.abs()).max(1e-100);
    let room = if is_point { 0.5 * high.abs().max(1.0) } else { margin * (high - low) };
    low - room..high + room
}

/// The place `step / steps` of the way along `range`.
fn part(range: &Range<f64>, step: usize, steps: usize) -> f64 {
    range.start + (range.end - range.start) * step as f64 / steps as f64
}

/// The label of `value` on an axis over `range`, without the noise of its last digits.
fn tick(value: f64, range: &Range<f64>) -> String {
    let tidy: f64 = format!("{value:.10e}").parse().unwrap_or(value);
    match range.start.abs().max(range.end.abs()) {
        _ if value.abs() < 1e-6 * (range.end - range.start) => "0".to_owned(),
        0.01..1e7 => tidy.to_string(),
        _ => format!("{tidy:e}"),
    }
}

/// `text` without the control characters that XML cannot hold.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
