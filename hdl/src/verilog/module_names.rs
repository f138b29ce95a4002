//! The names of modules, which share one namespace with all else in a user's project.
//!
//! Each module but the top is called `PREFIX__NAME`. `NAME` neither starts with an underscore nor
//! has two in a row, so different prefixes never give one name, as `a` before `b_c` and `a_b` before
//! `c` would with a single underscore.

use std::collections::HashSet;

use super::identifiers::{self, legal};
use crate::names::Namespace;
use crate::netlist::Netlist;

/// The most characters in a prefix that a user chooses. No name is cut within that many.
pub const LONGEST_PREFIX: usize = 64;
/// The most characters in a name with its prefix. Verilator spells two underscores with six
/// characters, and replaces a name of more than 127.
const LONGEST_PREFIXED: usize = 100;
const HASH_DIGITS: usize = 16;

/// Whether `text` can start an identifier. The empty text stands for no prefix.
pub fn is_prefix(text: &str) -> bool {
    text.len() <= LONGEST_PREFIX
        && !text.starts_with(|c: char| c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// For each module, its name after `prefix`, or else after the top's name. The names become those
/// of files, so they differ in more than letter case.
pub(super) fn of(netlist: &Netlist, prefix: Option<&str>) -> Vec<String> {
    let mut taken = Namespace::default();
    let primitives = netlist.modules().iter().filter_map(|module| module.primitive.as_ref());
    let primitives: HashSet<_> = primitives.map(|inner| inner.name.to_ascii_lowercase()).collect();
    primitives.iter().for_each(|name| drop(taken.claim(name)));
    let mut claim = |name: String| {
        let suffix = taken.claim(&name.to_ascii_lowercase()).split_off(name.len());
        name + &suffix
    };
    let (top, others) = netlist.modules().split_last().expect("a netlist has a top");
    let top = claim(legal(&shortened(&top.name, identifiers::LONGEST)));
    let prefix = prefix.unwrap_or(&top);
    let mut names = Vec::from_iter(others.iter().map(|own| claim(prefixed(prefix, &own.name))));
    names.push(top);
    names
}

fn prefixed(prefix: &str, name: &str) -> String {
    if prefix.is_empty() {
        return legal(name);
    }
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = Vec::from_iter(words).join("_");
    // `a__tb` is the testbench of the top `a_`.
    let is_taken = name.is_empty() || name.eq_ignore_ascii_case("tb");
    let name = if is_taken { "module" } else { &name };
    shortened(&format!("{prefix}__{name}"), LONGEST_PREFIXED)
}

/// A name that is too long ends in a hash of all of it, so it stays apart from those that start alike.
fn shortened(name: &str, longest: usize) -> String {
    if name.chars().count() <= longest {
        return name.to_owned();
    }
    let start = String::from_iter(name.chars().take(longest - HASH_DIGITS - 1));
    format!("{start}_{}", &blake3::hash(name.as_bytes()).to_hex()[..HASH_DIGITS])
}
