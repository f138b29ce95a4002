//! Turns users' names into identifiers that every waveform reader takes literally.
//!
//! Readers split on spaces and dots, take `[3]` for an index and `$end` for a command, so only
//! letters, digits and underscores are safe. Names from Verilog keep more, as readers expect of them.

use std::collections::{HashMap, HashSet};

/// FST allows 512 bytes for a name, with its suffix and its range of bits.
const LONGEST: usize = 480;

/// Distinct identifiers for the members of one scope. A name that is already safe is kept, unless
/// it repeats an earlier one.
pub(crate) fn identifiers(names: &[&str]) -> Vec<String> {
    distinct(names, sanitize)
}

/// As [`identifiers`], but punctuation stays wherever a reader can take it.
pub(crate) fn verbatim_identifiers(names: &[&str]) -> Vec<String> {
    distinct(names, verbatim)
}

fn distinct(names: &[&str], sanitize: fn(&str) -> String) -> Vec<String> {
    let reserved: HashSet<&str> = names.iter().copied().collect();
    let mut taken = HashSet::new();
    let mut uses: HashMap<String, usize> = HashMap::new();
    let mut claim = |name: &str| {
        let stem = sanitize(name);
        let count = uses.entry(stem.clone()).or_default();
        let mut candidate = stem.clone();
        while taken.contains(&candidate) || (candidate != name && reserved.contains(&*candidate)) {
            *count += 1;
            candidate = format!("{stem}_{}", *count + 1);
        }
        taken.insert(candidate.clone());
        candidate
    };
    names.iter().map(|name| claim(name)).collect()
}

/// A name without the indices at its end, such as `[3]` or `[-1][7:4]`.
pub(crate) fn stem(mut name: &str) -> &str {
    let is_index = |text: &str| text.splitn(2, ':').all(|number| number.parse::<i32>().is_ok());
    while let Some((before, index)) = name.strip_suffix(']').and_then(|rest| rest.rsplit_once('['))
        && is_index(index)
        && !before.is_empty()
    {
        name = before;
    }
    name
}

fn verbatim(name: &str) -> String {
    let stem = stem(name);
    if name.len() > LONGEST || !name.chars().all(|c| c.is_ascii_graphic()) || stem.is_empty() {
        return sanitize(name);
    }
    // Readers take a bracket at the end for an index, and a `$` at the start for a command.
    let brackets: &[char] = if stem.ends_with(']') { &['[', ']'] } else { &[] };
    let escape = if stem.starts_with('$') { "\\" } else { "" };
    [escape, &stem.replace(brackets, "_").replace("$end", "_end"), &name[stem.len()..]].concat()
}

fn sanitize(name: &str) -> String {
    if name.is_empty() {
        return "_".into();
    }
    let mut identifier: String = name
        .chars()
        .map(|c| match c {
            c if c.is_ascii_alphanumeric() => c.to_string(),
            c if c.is_ascii() => "_".into(),
            c => format!("u{:04x}", u32::from(c)),
        })
        .collect();
    identifier.truncate(LONGEST);
    identifier
}

#[cfg(test)]
mod tests {
    use super::{identifiers, verbatim_identifiers};

    #[test]
    fn verilog_keeps_its_punctuation_unless_it_would_mislead() {
        let names = ["m[-1][2]", "a+b[3].c", "a$b", "$d", "x$end", "y[z]", "a b", "[1]"];
        let spelled = ["m[-1][2]", "a+b[3].c", "a$b", "\\$d", "x_end", "y_z_", "a_b", "_1_"];
        assert_eq!(verbatim_identifiers(&names), spelled);
    }

    #[test]
    fn unsafe_characters_are_replaced() {
        assert_eq!(
            identifiers(&["a b", "$end", "x[3]", "", "π"]),
            ["a_b", "_end", "x_3_", "_", "u03c0"]
        );
    }

    #[test]
    fn safe_names_win_a_clash_wherever_they_stand() {
        assert_eq!(
            identifiers(&["a b", "a.b", "a_b", "a_b_2", "a_b"]),
            ["a_b_3", "a_b_4", "a_b", "a_b_2", "a_b_5"]
        );
    }
}
