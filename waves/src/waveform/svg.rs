//! Draws panels as a picture.

use unicode_width::UnicodeWidthStr;

use super::layout::{Panel, RULER, Row, WaveStyle};

// Sizes in pixels. A column is a little wider than a character of the font.
const COLUMN: usize = 9;
const ROW: usize = 28;
const WAVE: usize = 18;
const BASELINE: usize = 13;
const SLANT: usize = 3;
const BORDER: usize = 12;

/// Every rule names the picture's class, so that one pasted into a page leaves the page alone.
const STYLE: &str = "\
.waveform { font: 13px ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace; white-space: pre }
.waveform .paper { fill: #ffffff }
.waveform text { fill: #1f2328 }
.waveform .faint { fill: #656d76 }
.waveform .grid { stroke: #808080; stroke-opacity: 0.25 }
.waveform .mark { fill: #f85149; fill-opacity: 0.2 }
.waveform .level, .waveform .bus { fill: none; stroke: #2f81f7; stroke-width: 1.5; stroke-linejoin: round }
.waveform .bus { fill: #2f81f7; fill-opacity: 0.1 }
@media (prefers-color-scheme: dark) {
  .waveform .paper { fill: #0d1117 }
  .waveform text { fill: #e6edf3 }
  .waveform .faint { fill: #8d96a0 }
}";

pub(super) fn draw(panels: &[Panel]) -> String {
    let mut picture = Picture { elements: Vec::new(), top: BORDER };
    panels.iter().for_each(|panel| picture.panel(panel));
    let columns = panels.iter().flat_map(|panel| {
        let notes = panel.notes.iter().map(|note| note.width());
        notes.chain([panel.margin + panel.numbers.len() * panel.pitch])
    });
    let (width, height) = (x(columns.max().unwrap_or(0)) + BORDER, picture.top);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"waveform\" role=\"img\" \
         width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\">\n\
         <style>\n{STYLE}\n</style>\n\
         <rect class=\"paper\" width=\"{width}\" height=\"{height}\" rx=\"6\"/>\n{}\n</svg>\n",
        picture.elements.join("\n")
    )
}

fn x(column: usize) -> usize {
    BORDER + column * COLUMN
}

struct Picture {
    elements: Vec<String>,
    /// Where the next row starts.
    top: usize,
}

impl Picture {
    fn panel(&mut self, panel: &Panel) {
        let left = |cycle: usize| x(panel.margin + cycle * panel.pitch);
        let (top, height) = (self.top, panel.rows.len() * ROW + WAVE + 4);
        if let Some(cycle) = panel.mark {
            let (left, width) = (left(cycle), panel.pitch * COLUMN);
            self.path("mark", &format!("M{left} {top}h{width}v{height}H{left}z"));
        }
        let grid =
            (0..=panel.numbers.len()).map(|cycle| format!("M{} {top}v{height}", left(cycle)));
        self.path("grid", &grid.collect::<String>());
        self.text("faint", x(0), RULER);
        for (cycle, number) in panel.numbers.iter().enumerate() {
            self.text("faint", left(cycle) + 2 * SLANT, number);
        }
        self.top += ROW;
        for row in &panel.rows {
            self.text("name", x(0), &row.label);
            match row.style {
                WaveStyle::Level => self.level(row, left(0)),
                WaveStyle::Bus => self.bus(row, left(0)),
            }
            self.top += ROW;
        }
        for note in &panel.notes {
            self.text("note", x(0), note);
            self.top += WAVE;
        }
        self.top += BORDER / 2;
    }

    fn level(&mut self, row: &Row, left: usize) {
        let y = |is_high: bool| if is_high { self.top } else { self.top + WAVE };
        let first = &row.runs[0];
        let mut path = format!("M{left} {}", y((first.value == "1") != first.has_edge));
        for run in &row.runs {
            path += &format!("V{}h{}", y(run.value == "1"), run.columns * COLUMN);
        }
        self.path("level", &path);
    }

    fn bus(&mut self, row: &Row, mut left: usize) {
        let (top, middle, bottom) = (self.top, self.top + WAVE / 2, self.top + WAVE);
        for run in &row.runs {
            let right = left + run.columns * COLUMN;
            let (from, to) = (left + SLANT, right - SLANT);
            let upper = format!("M{left} {middle}L{from} {top}H{to}");
            self.path("bus", &format!("{upper}L{right} {middle}L{to} {bottom}H{from}z"));
            self.text("value", left + 2 * SLANT, &run.value);
            left = right;
        }
    }

    fn path(&mut self, class: &str, path: &str) {
        self.elements.push(format!(r#"<path class="{class}" d="{path}"/>"#));
    }

    fn text(&mut self, class: &str, x: usize, text: &str) {
        let (y, text) = (self.top + BASELINE, quick_xml::escape::partial_escape(text));
        self.elements.push(format!(r#"<text class="{class}" x="{x}" y="{y}">{text}</text>"#));
    }
}
