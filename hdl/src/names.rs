//! Making names distinct, and listing them in messages.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

/// Hands out each name once, and numbers the ones that are asked for again.
#[derive(Default)]
pub struct Namespace {
    taken: HashSet<String>,
    last_suffix: HashMap<String, usize>,
}

impl Namespace {
    /// Whether `name` has been handed out.
    pub fn contains(&self, name: &str) -> bool {
        self.taken.contains(name)
    }

    /// `wish` if it is free, and otherwise the first free one of `wish_1`, `wish_2` and so on.
    pub fn claim(&mut self, wish: &str) -> String {
        let mut name = wish.to_owned();
        while !self.taken.insert(name.clone()) {
            let suffix = self.last_suffix.entry(wish.to_owned()).or_default();
            *suffix += 1;
            name = format!("{wish}_{suffix}");
        }
        name
    }
}

/// An imported name as one word: `lane[2].sum` becomes `lane_2_sum`.
pub fn flat(name: &str) -> Cow<'_, str> {
    if name.contains(['[', ']', '.']) {
        name.replace(']', "").replace(['[', '.'], "_").into()
    } else {
        name.into()
    }
}

/// Names as an error lists them.
pub fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let names: Vec<String> = names.into_iter().map(|name| format!("`{name}`")).collect();
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}

/// The refusal of a combinational loop through `steps`.
pub fn listed_loop(steps: &[String]) -> String {
    const SHOWN: usize = 40;
    let mut list = String::from_iter(steps.iter().take(SHOWN).map(|step| format!("\n  {step}")));
    if steps.len() > SHOWN {
        list += &format!("\n  and {} more", steps.len() - SHOWN);
    }
    format!("a combinational loop runs through these signals; break it with a register:{list}")
}
