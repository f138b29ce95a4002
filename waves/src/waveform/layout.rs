//! Places a waveform on a grid of characters, for the text and the picture alike.

use std::ops::Range;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{Waveform, printable};
use crate::{Radix, Role};

const COLUMNS: usize = 120;
/// A longer name or value goes into a note.
const LONGEST: usize = 40;
const NARROWEST_CYCLE: usize = 4;
/// The room for a reference to a note, such as `[12]`.
const REFERENCE: usize = 6;
pub(super) const RULER: &str = "cycle";

/// The cycles that stand side by side.
pub(super) struct Panel {
    /// The columns before the first cycle.
    pub margin: usize,
    /// The columns of each cycle, an even number.
    pub pitch: usize,
    pub numbers: Vec<String>,
    /// An index into `numbers`.
    pub mark: Option<usize>,
    pub rows: Vec<Row>,
    /// The lines below the rows.
    pub notes: Vec<String>,
}

pub(super) struct Row {
    pub label: String,
    pub style: WaveStyle,
    pub runs: Vec<Stretch>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum WaveStyle {
    /// Each value is `0` or `1`.
    Level,
    Bus,
}

/// A stretch in which a value stays.
pub(super) struct Stretch {
    pub value: String,
    pub columns: usize,
    /// Whether it starts with a change, which only the first of a panel may not.
    pub has_edge: bool,
}

/// A variable that is drawn.
struct Wave<'a> {
    label: String,
    is_clock: bool,
    style: WaveStyle,
    values: Vec<&'a str>,
}

pub(super) fn panels(waveform: &Waveform) -> Vec<Panel> {
    let waves = waves(waveform);
    let margin = waves.iter().map(|wave| room(&wave.label)).fold(RULER.len(), usize::max) + 2;
    let number = |index: usize| u128::from(waveform.first_cycle) + index as u128;
    let pitch = |cycles: Range<usize>| {
        let ruler = number(cycles.end - 1).to_string().len() + 1;
        let buses = waves.iter().filter(|wave| wave.style == WaveStyle::Bus && !wave.is_clock);
        let runs = buses.flat_map(|wave| wave.values[cycles.clone()].chunk_by(|a, b| a == b));
        let needs = runs.map(|run| (room(run[0]) + 1).div_ceil(run.len()));
        needs.fold(ruler.max(NARROWEST_CYCLE), usize::max).next_multiple_of(2)
    };

    let mut panels = Vec::new();
    let mut start = 0;
    while start < waveform.cycles.len() {
        let most = (waveform.cycles.len() - start).min(COLUMNS / NARROWEST_CYCLE);
        let fits = |&count: &usize| margin + count * pitch(start..start + count) <= COLUMNS;
        let cycles = start..start + (1..=most).rfind(fits).unwrap_or(1);
        let (pitch, mut notes) = (pitch(cycles.clone()), Notes::default());
        panels.push(Panel {
            margin,
            pitch,
            numbers: cycles.clone().map(|index| number(index).to_string()).collect(),
            mark: cycles.clone().position(|i| Some(number(i)) == waveform.mark.map(u128::from)),
            rows: waves.iter().map(|wave| wave.row(cycles.clone(), pitch, &mut notes)).collect(),
            notes: notes.lines,
        });
        start = cycles.end;
    }
    panels
}

fn waves(waveform: &Waveform) -> Vec<Wave<'_>> {
    let drawn = || waveform.variables.iter().enumerate().filter(|(_, v)| v.width > 0);
    let shared = drawn().map(|(_, variable)| &variable.scope[..]).reduce(|shared, scope| {
        &shared[..shared.iter().zip(scope).take_while(|(a, b)| a == b).count()]
    });
    let waves = drawn().map(|(index, variable)| {
        let values: Vec<_> = waveform.cycles.iter().map(|cycle| &*cycle[index]).collect();
        let is_clock = variable.role == Role::Clock;
        let is_bit = variable.width == 1 && variable.radix == Radix::Unsigned;
        let is_level = is_clock || (is_bit && !values.contains(&"?"));
        Wave {
            label: printable(&variable.path(shared.map_or(0, <[_]>::len))),
            is_clock,
            style: if is_level { WaveStyle::Level } else { WaveStyle::Bus },
            values,
        }
    });
    waves.collect()
}

impl Wave<'_> {
    fn row(&self, cycles: Range<usize>, pitch: usize, notes: &mut Notes) -> Row {
        let label = notes.shorten(&self.label);
        let runs = if self.is_clock {
            let half =
                |value: &str| Stretch { value: value.into(), columns: pitch / 2, has_edge: true };
            cycles.flat_map(|_| [half("1"), half("0")]).collect()
        } else {
            let mut before = self.values[cycles.start.saturating_sub(1)];
            let runs = self.values[cycles].chunk_by(|a, b| a == b).map(|run| Stretch {
                value: notes.shorten(run[0]),
                columns: run.len() * pitch,
                has_edge: std::mem::replace(&mut before, run[0]) != run[0],
            });
            runs.collect()
        };
        Row { label, style: self.style, runs }
    }
}

/// The columns that a name or a value needs among the rows.
fn room(text: &str) -> usize {
    if text.width() > LONGEST { REFERENCE } else { text.width() }
}

#[derive(Default)]
struct Notes {
    count: usize,
    lines: Vec<String>,
}

impl Notes {
    /// The text itself, or a reference to a new note that holds it.
    fn shorten(&mut self, text: &str) -> String {
        if text.width() <= LONGEST {
            return text.into();
        }
        self.count += 1;
        let reference = format!("[{}]", self.count);
        let indent = reference.len() + 1;
        let (mut line, mut columns) = (format!("{reference} "), indent);
        for c in text.chars() {
            let width = c.width().unwrap_or(0);
            if columns + width > COLUMNS {
                self.lines.push(std::mem::replace(&mut line, " ".repeat(indent)));
                columns = indent;
            }
            line.push(c);
            columns += width;
        }
        self.lines.push(line);
        reference
    }
}
