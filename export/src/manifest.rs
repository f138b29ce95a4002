//! The record that a folder keeps of the files that exports wrote there.

use std::collections::BTreeSet;

use super::HEADER;

pub(super) const NAME: &str = ".cyclane-export";

/// Each path, with a hash that it was written with. A path has two while an export is under way.
#[derive(Clone, Debug, Default)]
pub(super) struct Manifest(BTreeSet<(String, String)>);

impl Manifest {
    /// Nothing, if Cyclane did not write `text`.
    pub fn parse(text: &str) -> Option<Self> {
        let entries = text.strip_prefix(HEADER)?.lines().filter_map(|line| line.split_once("  "));
        Some(Self(entries.map(|(hash, name)| (name.to_owned(), hash.to_owned())).collect()))
    }

    /// The text of a manifest with the entries of both.
    pub fn text_with(&self, other: &Self) -> String {
        let lines = self.0.union(&other.0).map(|(name, hash)| format!("{hash}  {name}\n"));
        format!("{HEADER}\n{}", String::from_iter(lines))
    }

    pub fn names(&self) -> BTreeSet<&str> {
        self.0.iter().map(|(name, _)| name.as_str()).collect()
    }

    pub fn insert(&mut self, name: &str, contents: &[u8]) {
        self.0.insert(entry(name, contents));
    }

    /// Whether an export wrote these very `contents` to `name`.
    pub fn has(&self, name: &str, contents: &[u8]) -> bool {
        self.0.contains(&entry(name, contents))
    }

    /// The entries of `names` alone.
    pub fn only(&self, names: &BTreeSet<&str>) -> Self {
        Self(self.0.iter().filter(|(name, _)| names.contains(name.as_str())).cloned().collect())
    }
}

fn entry(name: &str, contents: &[u8]) -> (String, String) {
    (name.to_owned(), blake3::hash(contents).to_string())
}
