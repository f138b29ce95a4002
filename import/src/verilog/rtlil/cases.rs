//! Wide `case` statements.
//!
//! Yosys keeps the values that no label has matched so far as a set of patterns, which can grow
//! exponentially with the width. It does not do so for labels that are no constants, nor for plain
//! numbers that are compared with a whole wire. So a wide `case` is given one of those two forms.

use super::signals::{chunks, digits};
use super::text::{Item, Module, Widths};

/// A `case` on no more bits is left to Yosys.
const FEW_BITS: usize = 10;
/// The digits of labels that are looked at to find out whether they cover all values.
const EFFORT: usize = 20_000_000;
/// A wire that is always high.
const HIGH: &str = "$cyclane$high";

pub fn bound_cases(module: &mut Module) {
    let (widths, mut wires, mut connections) = (module.widths(), Vec::new(), Vec::new());
    let mut needs_high = false;
    for process in module.items.iter_mut().filter(|item| item.word(0) == "process") {
        for (start, cases) in switches(&process.body) {
            let lines = &mut process.body;
            let signal = lines[start]["switch".len()..].trim().to_owned();
            let bits = digits(&chunks(&signal, &widths));
            if bits.iter().filter(|&&digit| digit == b'?').count() <= FEW_BITS {
                continue;
            }
            let patterns = patterns(cases.iter().map(|&at| &*lines[at]), &widths);
            if patterns.iter().flatten().all(|digit| b"01".contains(digit)) {
                let name = format!("$cyclane$selector${}", wires.len());
                wires.push(Item::new(format!("wire width {} {name}", bits.len())));
                connections.push(Item::new(format!("connect {name} {signal}")));
                lines[start] = format!("switch {name}");
                continue;
            }
            needs_high = true;
            lines[start] = format!("switch {{ 1'1 {signal} }}");
            let last = cases.iter().rfind(|&&at| labels(&lines[at]).next().is_some());
            for &at in &cases {
                let hidden = labels(&lines[at]).map(|label| format!("{{ {HIGH} {label} }}"));
                lines[at] = format!("case {}", Vec::from_iter(hidden).join(" , "));
            }
            // Yosys can no longer tell that no value is left for a default, or for a latch.
            if let Some(&last) = last.filter(|_| covers(&patterns, &bits)) {
                lines[last] = "case".to_owned();
            }
        }
    }
    if needs_high {
        wires.push(Item::new(format!("wire {HIGH}")));
        connections.push(Item::new(format!("connect {HIGH} 1'1")));
    }
    module.declare(wires);
    module.items.extend(connections);
}

/// The index of the first line of each switch, with those of its cases.
fn switches(lines: &[String]) -> Vec<(usize, Vec<usize>)> {
    let (mut open, mut closed) = (Vec::<(usize, Vec<usize>)>::new(), Vec::new());
    for (index, line) in lines.iter().enumerate() {
        match (line.split(' ').next(), open.last_mut()) {
            (Some("switch"), _) => open.push((index, Vec::new())),
            (Some("case"), Some((_, cases))) => cases.push(index),
            (Some("end"), _) => closed.extend(open.pop()),
            _ => {}
        }
    }
    closed
}

fn labels(case: &str) -> impl Iterator<Item = &str> {
    case["case".len()..].split(" , ").map(str::trim).filter(|label| !label.is_empty())
}

fn patterns<'a>(cases: impl Iterator<Item = &'a str>, widths: &Widths) -> Vec<Vec<u8>> {
    cases.flat_map(labels).map(|label| digits(&chunks(label, widths))).collect()
}

/// Whether `patterns` match every value of a signal with these `bits`, as far as is quickly seen.
fn covers(patterns: &[Vec<u8>], bits: &[u8]) -> bool {
    let possible = patterns.iter().filter(|pattern| {
        let fits = |(&digit, &bit): (&u8, &u8)| {
            digit == b'-' || b"01".contains(&digit) && (bit == b'?' || bit == digit)
        };
        pattern.iter().zip(bits).all(fits)
    });
    let free = Vec::from_iter((0..bits.len()).filter(|&at| bits[at] == b'?'));
    // Each entry is a part of all values: the patterns that reach into it, and its open bits.
    let (mut pending, mut effort) = (vec![(Vec::from_iter(possible), free)], 0);
    while let Some((patterns, mut free)) = pending.pop() {
        effort += patterns.len() * free.len();
        if patterns.iter().any(|pattern| free.iter().all(|&at| pattern[at] == b'-')) {
            continue;
        } else if patterns.is_empty() || effort > EFFORT {
            return false;
        }
        let uses = |&index: &usize| patterns.iter().filter(|it| it[free[index]] != b'-').count();
        let busiest = (0..free.len()).max_by_key(uses).expect("a pattern has a digit");
        let at = free.swap_remove(busiest);
        for other in [b'0', b'1'] {
            let half = patterns.iter().copied().filter(|pattern| pattern[at] != other);
            pending.push((half.collect(), free.clone()));
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::covers;

    #[test]
    fn patterns_cover_a_signal_only_if_no_value_is_left() {
        let covers = |patterns: &str, bits: &str| {
            covers(&Vec::from_iter(patterns.split(' ').map(Vec::from)), bits.as_bytes())
        };
        assert!(covers("--1 -10 100 000", "???"));
        assert!(!covers("--1 -10 100", "???"));
        assert!(covers("--1 -10 100", "1??"));
        assert!(!covers("--1 -10 x00 ?00", "???"));
    }
}
