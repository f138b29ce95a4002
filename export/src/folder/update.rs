//! Bringing a folder up to date without harm to others.
//!
//! Only a file that still has the hash in the folder's manifest is replaced or removed, and none
//! that another design in the folder needs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::disk::{self, inside, read};
use super::files::Files;
use super::manifest::Manifest;
use super::owners::{Owners, top_of};
use crate::error::Error;

/// What writing an export changes in a folder. [`Files::update`] works it out.
#[derive(Debug)]
#[must_use = "nothing changes until it is applied"]
pub struct Update<'a> {
    folder: PathBuf,
    /// The folder's manifest, the entries of it that stay, and those of this export.
    before: Manifest,
    kept: Manifest,
    own: Manifest,
    /// The files that are missing or out of date.
    due: Vec<(PathBuf, &'a [u8])>,
    written: Written,
}

/// What [`Files::write`] found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Written {
    /// The files of the export.
    pub files: Vec<PathBuf>,
    /// Those of an earlier export of this design that it has no more, and that are gone.
    pub removed: Vec<PathBuf>,
    /// Those of earlier exports that are no part of this one, and that stay.
    pub left: Vec<PathBuf>,
    /// Those of `left` that have been edited, and that no design in the folder uses.
    pub edited: Vec<PathBuf>,
}

impl Files {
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
        let folder = folder.as_ref();
        disk::check_reachable(folder)?;
        let before = Manifest::read(folder)?;
        let known = before.names();
        let (earlier, others): (Vec<&str>, Vec<&str>) = (known.iter())
            .filter_map(|name| top_of(name))
            .partition(|top| self.get(&format!("{top}.core")).is_some() || replaces(top));
        let (ours, theirs) = (Owners::read(folder, &earlier)?, Owners::read(folder, &others)?);
        let is_design = self.paths().any(|name| top_of(name).is_some());
        // A header or an image that no core names is some other design's, if this one is new here.
        let owner = |name: &str| {
            let is_theirs = is_design && earlier.is_empty() && !name.contains('/');
            theirs.of(name).or(others.first().copied().filter(|_| is_theirs))
        };

        let (mut own, mut due, mut written) = (Manifest::default(), Vec::new(), Written::default());
        for (name, contents) in &self.0 {
            let path = inside(folder, name)?;
            let is_quartus_own = name.ends_with(".qsf") || name.ends_with(".qpf");
            match (read(&path)?, owner(name)) {
                (Some(found), _) if found == *contents => {}
                (Some(_), _) if is_quartus_own && before.has(name, contents) => {}
                (Some(_), _) if !known.contains(&**name) => return Err(Error::Foreign(path)),
                (Some(found), _) if !before.has(name, &found) => return Err(Error::Edited(path)),
                (Some(_), Some(top)) => return Err(Error::Shared(path, top.to_owned())),
                _ => due.push((path.clone(), &contents[..])),
            }
            own.insert(name, contents);
            written.files.push(path);
        }

        // A design without lists may need any module. Its core's entry stays to say so next time.
        let may_remove = is_design && theirs.unlisted.is_empty();
        let is_unlisted =
            |name: &&str| top_of(name).is_some_and(|top| theirs.unlisted.contains(&top));
        let mut kept: BTreeSet<&str> = known.iter().copied().filter(is_unlisted).collect();
        for &name in known.iter().filter(|name| self.get(name).is_none()) {
            let Some(path) = inside(folder, name).ok().filter(|path| path.exists()) else {
                continue;
            };
            if may_remove && theirs.of(name).is_none() {
                match read(&path).ok().flatten().filter(|found| before.has(name, found)) {
                    Some(found) if ours.lists(name) || is_generated(name, &found) => {
                        written.removed.push(path);
                        continue;
                    }
                    Some(_) => {}
                    None => written.edited.push(path.clone()),
                }
            }
            kept.insert(name);
            written.left.push(path);
        }
        let kept = before.only(&kept);
        Ok(Update { folder: folder.to_owned(), before, kept, own, due, written })
    }
}

impl Update<'_> {
    /// The files that it writes or removes.
    pub fn changes(&self) -> impl Iterator<Item = &Path> {
        self.due.iter().map(|(path, _)| path).chain(&self.written.removed).map(PathBuf::as_path)
    }

    /// Makes the changes, and the folder if need be.
    ///
    /// # Errors
    ///
    /// A fault of the file system. The export can then be repeated.
    pub fn apply(self) -> Result<Written, Error> {
        let record = |others: &Manifest| others.write_with(&self.own, &self.folder);
        // Both hashes of a file count until all is written.
        record(&self.before)?;
        self.due.iter().try_for_each(|(path, contents)| disk::replace(path, contents))?;
        self.written.removed.iter().try_for_each(|path| disk::remove(&self.folder, path))?;
        record(&self.kept)?;
        Ok(self.written)
    }
}

/// Whether it is a module, a memory's contents or a part of a project, and so neither a header nor
/// something that a user gave to [`Files::add`].
fn is_generated(name: &str, contents: &[u8]) -> bool {
    let mut first_lines =
        contents.split(|&byte| byte == b'\n').take(2).map(String::from_utf8_lossy);
    name.contains('/') && first_lines.any(|line| line.contains("Generated by Cyclane."))
}
