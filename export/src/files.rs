//! The files of an export.

use std::collections::BTreeMap;
use std::path::Path;

use super::{Error, Update, Written};

/// The contents of an export, by their paths from its folder, with `/` between the parts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Files(BTreeMap<String, Vec<u8>>);

impl Files {
    /// The contents of `path`.
    pub fn get(&self, path: &str) -> Option<&[u8]> {
        self.0.get(path).map(Vec::as_slice)
    }

    /// The paths, in order.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.0.iter().map(|(path, contents)| (path.as_str(), contents.as_slice()))
    }

    /// Adds a file, or replaces the one of that path.
    pub fn add(&mut self, path: impl Into<String>, contents: impl Into<Vec<u8>>) {
        self.0.insert(path.into(), contents.into());
    }

    /// Adds the files of another design, such as another board of one system.
    ///
    /// # Errors
    ///
    /// A path that both have, with different contents.
    pub fn join(&mut self, other: Self) -> Result<(), Error> {
        let clashes = |path: &&str| self.get(path).is_some_and(|own| Some(own) != other.get(path));
        if let Some(path) = other.paths().find(clashes) {
            return Err(Error::Clash(path.to_owned()));
        }
        self.0.extend(other.0);
        Ok(())
    }

    /// Writes them under `folder`, which is made if need be. Each appears whole or not at all, and
    /// one that is already as it should be is not touched. What an earlier export of the same top
    /// had beyond them is removed, unless it has been edited or another design there needs it.
    ///
    /// Quartus rewrites its `.qpf` and `.qsf`. They stay as it left them, for as long as the export
    /// has nothing new to say there.
    ///
    /// # Errors
    ///
    /// A file in the way that no export wrote, that has been edited since, or that belongs to
    /// another design; nothing is then written. Or a fault of the file system.
    pub fn write(&self, folder: impl AsRef<Path>) -> Result<Written, Error> {
        self.update(folder, |_| false)?.apply()
    }

    /// What [`write`](Self::write) would change. The export also takes the place of each design in
    /// `folder` whose top `replaces` holds for, such as a board that a system has lost.
    ///
    /// # Errors
    ///
    /// As for `write`.
    pub fn update(
        &self,
        folder: impl AsRef<Path>,
        replaces: impl Fn(&str) -> bool,
    ) -> Result<Update<'_>, Error> {
        Update::new(self, folder.as_ref(), replaces)
    }
}
