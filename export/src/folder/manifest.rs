//! The record that a folder keeps of the files that exports wrote there.

use std::collections::BTreeSet;
use std::path::Path;

use super::{disk, files::HEADER};
use crate::error::Error;

/// Each path, with a hash that it was written with. A path has two while an export is under way.
#[derive(Clone, Debug, Default)]
pub struct Manifest(BTreeSet<(String, String)>);

impl Manifest {
    /// That of `folder`, which is empty before the first export.
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(disk::MANIFEST);
        let bytes = disk::read(&path)?.unwrap_or(HEADER.into());
        let text = str::from_utf8(&bytes).ok().and_then(|text| text.strip_prefix(HEADER));
        let entries =
            text.ok_or(Error::Foreign(path))?.lines().filter_map(|line| line.split_once("  "));
        Ok(Self(entries.map(|(hash, name)| (name.to_owned(), hash.to_owned())).collect()))
    }

    /// Gives `folder` a manifest with the entries of both.
    pub fn write_with(&self, other: &Self, folder: &Path) -> Result<(), Error> {
        let lines = self.0.union(&other.0).map(|(name, hash)| format!("{hash}  {name}\n"));
        let text = format!("{HEADER}\n{}", String::from_iter(lines));
        disk::replace(&folder.join(disk::MANIFEST), text.as_bytes())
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
