//! Checks: assertions for a proof's tools, and prints and endings for simulators.

use super::literal::{quoted, quoted_bytes};
use super::printer::Printer;
use crate::netlist::{Check, CheckKind, Format, Op, Padding, Piece, Style};

/// The export has no `timescale` of its own, and expects nanoseconds: ten to this power of femtoseconds.
const TIME_UNIT: i32 = 6;

impl Printer<'_> {
    /// The assertions, assumptions and cover points, which only a proof's tools read.
    pub(super) fn assertions(&self) -> String {
        let mut processes = String::new();
        for check in &self.module.checks {
            let keyword = match check.kind {
                CheckKind::Assert | CheckKind::Fatal => "assert",
                CheckKind::Assume => "assume",
                CheckKind::Cover => "cover",
                _ => continue,
            };
            processes += &format!(
                "    // {}\n    {} {}{keyword} ({});\n",
                quoted(&check.message),
                self.trigger(check),
                self.guard(check),
                self.value(check.condition)
            );
        }
        if processes.is_empty() { processes } else { format!("`ifdef FORMAL\n{processes}`endif\n") }
    }

    /// What prints or ends a simulation. The checks of one edge share a process, which keeps their order.
    pub(super) fn system_tasks(&self) -> String {
        let mut processes = indexmap::IndexMap::<String, [String; 2]>::new();
        for check in self.module.checks.iter().filter(|check| check.is_system_task()) {
            let [prints, endings] = processes.entry(self.trigger(check)).or_default();
            let is_always =
                matches!(&self.module[check.condition].op, Op::Constant(bit) if bit.is_zero());
            let failure = (!is_always).then(|| format!("if (!{}) ", self.operand(check.condition)));
            let start = format!("        {}{}", self.guard(check), failure.unwrap_or_default());
            if !check.text.is_empty() {
                *prints += &format!("{start}$write({});\n", self.arguments(check));
            }
            // A simulator leaves a process at its `$finish`, so that comes last.
            match check.kind {
                CheckKind::Finish => *endings += &format!("{start}$finish;\n"),
                CheckKind::Fatal => *endings += &format!("{start}$stop;\n"),
                _ => {}
            }
        }
        let process = |(trigger, [prints, endings]): (String, [String; 2])| {
            format!("    {trigger} begin\n{prints}{endings}    end\n")
        };
        let text = String::from_iter(processes.into_iter().map(process));
        if text.is_empty() { text } else { format!("`ifndef SYNTHESIS\n{text}`endif\n") }
    }

    fn trigger(&self, check: &Check) -> String {
        check.edges.first().map_or("initial".into(), |&at| format!("always @({})", self.event(at)))
    }

    fn guard(&self, check: &Check) -> String {
        check.enable.map(|enable| format!("if ({}) ", self.value(enable))).unwrap_or_default()
    }

    /// Those of a `$write`.
    fn arguments(&self, check: &Check) -> String {
        let (mut text, mut values) = (Vec::new(), String::new());
        for piece in &check.text {
            let (value, format) = match *piece {
                Piece::Text(ref bytes) => {
                    text.extend(bytes.iter().flat_map(|&it| vec![it; 1 + usize::from(it == b'%')]));
                    continue;
                }
                Piece::Path => {
                    text.extend(b"%m");
                    continue;
                }
                Piece::Value(index, format) => (self.value(check.shown[index].1), format),
                Piece::Time(unit, format) => (time(unit), format),
            };
            text.extend(specifier(format).bytes());
            values += &match format.style {
                Style::Time(power @ 1..) => {
                    format!(", {{{value}}} * 128'd{}", 10u128.pow(power.into()))
                }
                _ => format!(", {value}"),
            };
        }
        quoted_bytes(&text) + &values
    }
}

/// The time in units of ten to the power `unit` of femtoseconds.
fn time(unit: u8) -> String {
    let factor = 10u64.pow((i32::from(unit) - TIME_UNIT).unsigned_abs());
    match i32::from(unit) - TIME_UNIT {
        0 => "$time".to_owned(),
        1.. => format!("($time + 64'd{}) / 64'd{factor}", factor / 2),
        _ => format!("$time * 64'd{factor}"),
    }
}

fn specifier(Format { style, width, padding }: Format) -> String {
    let (letter, width) = match style {
        Style::Binary => ('b', width),
        Style::Octal => ('o', width),
        Style::Decimal => ('d', width),
        Style::Hexadecimal => ('h', width),
        Style::Character => ('c', width),
        Style::String => ('s', width),
        Style::Time(_) => ('d', width.or(Some(20))),
    };
    let flag = match padding {
        Padding::Spaces => "",
        Padding::Zeros => "0",
        Padding::Trailing => "-",
    };
    format!("%{flag}{}{letter}", width.map(|width| width.to_string()).unwrap_or_default())
}
