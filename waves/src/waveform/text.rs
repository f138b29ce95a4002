//! Draws a panel with box-drawing characters.

use unicode_width::UnicodeWidthStr;

use super::layout::{Panel, RULER, Row, Stretch, WaveStyle};

pub(super) fn draw(panel: &Panel) -> String {
    let mut lines = Vec::new();
    let mut line = |label: &str, wave: String| lines.push(pad(label, panel.margin) + &wave);
    let pointer = |sign: &str| {
        panel.mark.map(|cycle| " ".repeat(cycle * panel.pitch) + &sign.repeat(panel.pitch))
    };

    line(RULER, panel.numbers.iter().map(|number| pad(number, panel.pitch)).collect());
    pointer("▼").into_iter().for_each(|pointer| line("", pointer));
    for rows in panel.rows.chunk_by(|a, b| a.style == WaveStyle::Bus && b.style == WaveStyle::Bus) {
        if rows[0].style == WaveStyle::Level {
            line(&rows[0].label, stroke(&rows[0], "1", ['┌', '┐']));
            line("", stroke(&rows[0], "0", ['└', '┘']));
            continue;
        }
        // Neighbouring buses share the rule between them.
        let columns = panel.numbers.len() * panel.pitch;
        let mut above = vec![false; columns];
        for row in rows {
            let below: Vec<_> = row.runs.iter().flat_map(edges).collect();
            line("", rule(&above, &below));
            line(&row.label, row.runs.iter().map(cell).collect());
            above = below;
        }
        line("", rule(&above, &vec![false; columns]));
    }
    pointer("▲").into_iter().for_each(|pointer| line("", pointer));
    lines.iter().chain(&panel.notes).flat_map(|line| [line.trim_end(), "\n"]).collect()
}

/// One of the two lines of a single bit: the one on which it runs while it has the value `level`.
fn stroke(row: &Row, level: &str, [arrives, leaves]: [char; 2]) -> String {
    let characters = row.runs.iter().flat_map(|run| {
        let (corner, fill) = if run.value == level { (arrives, '─') } else { (leaves, ' ') };
        edges(run).map(move |is_edge| if is_edge { corner } else { fill })
    });
    characters.collect()
}

/// For each column of a run, whether the value changes there.
fn edges(run: &Stretch) -> impl Iterator<Item = bool> {
    (0..run.columns).map(|column| column == 0 && run.has_edge)
}

fn rule(above: &[bool], below: &[bool]) -> String {
    let joint = |edges| match edges {
        (false, false) => '─',
        (false, true) => '┬',
        (true, false) => '┴',
        (true, true) => '┼',
    };
    above.iter().copied().zip(below.iter().copied()).map(joint).collect()
}

fn cell(run: &Stretch) -> String {
    format!("{}{}", if run.has_edge { '│' } else { ' ' }, pad(&run.value, run.columns - 1))
}

fn pad(text: &str, columns: usize) -> String {
    text.to_owned() + &" ".repeat(columns.saturating_sub(text.width()))
}
