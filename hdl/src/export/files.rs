//! The files of an export, and writing them without harm to others.
//!
//! A folder keeps a hash of each file that was written there. Only a file that still has its hash
//! is replaced.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{Error, HEADER};

const MANIFEST: &str = ".cyclane-export";

/// Each path, with a hash that it was written with.
type Manifest = BTreeSet<(String, String)>;

/// The contents of an export, by their paths from its folder, with `/` between the parts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Files(BTreeMap<String, Vec<u8>>);

/// What [`Files::write`] found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Written {
    /// The files of the export.
    pub files: Vec<PathBuf>,
    /// Those that an earlier export wrote there, and that are no part of this one. They stay, since
    /// designs may share a folder.
    pub left: Vec<PathBuf>,
}

impl Files {
    /// The contents of `path`.
    pub fn get(&self, path: &str) -> Option<&[u8]> {
        self.0.get(path).map(Vec::as_slice)
    }

    /// The paths, in order.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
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
    /// one that is already as it should be is not touched.
    ///
    /// Quartus rewrites its `.qpf` and `.qsf`. They stay as it left them, for as long as the export
    /// has nothing new to say there.
    ///
    /// # Errors
    ///
    /// A file in the way that no export wrote, or that has been edited since; nothing is then
    /// written. Or a fault of the file system.
    pub fn write(&self, folder: impl AsRef<Path>) -> Result<Written, Error> {
        let folder = folder.as_ref();
        let before = read_manifest(&folder.join(MANIFEST))?;
        let (mut own, mut due) = (Manifest::new(), Vec::new());
        for (name, contents) in &self.0 {
            let (path, entry) = (inside(folder, name)?, (name.clone(), hash(contents)));
            let is_quartus_own = name.ends_with(".qsf") || name.ends_with(".qpf");
            match read(&path)? {
                Some(found) if found == *contents => {}
                Some(_) if is_quartus_own && before.contains(&entry) => {}
                Some(found) if !before.contains(&(name.clone(), hash(&found))) => {
                    let was_written = before.iter().any(|(other, _)| other == name);
                    return Err(if was_written {
                        Error::Edited(path)
                    } else {
                        Error::Foreign(path)
                    });
                }
                _ => due.push((path, contents)),
            }
            own.insert(entry);
        }

        let is_others = |name: &&String| {
            name.ends_with(".f") && !name.ends_with("_tb.f") && !self.0.contains_key(*name)
        };
        for list in before.iter().map(|(name, _)| name).filter(is_others) {
            let bytes = read(&inside(folder, list)?)?.unwrap_or_default();
            let text = String::from_utf8_lossy(&bytes);
            let changes = |path: &PathBuf| path.exists() && due.iter().any(|(own, _)| own == path);
            if let Some(path) = text.lines().map(|name| folder.join(name)).find(changes) {
                return Err(Error::Shared(path, list.clone()));
            }
        }

        // Both hashes of a file count until all is written, so an export that is cut off can be repeated.
        write_manifest(folder, before.union(&own))?;
        due.iter().try_for_each(|(path, contents)| replace(path, contents))?;
        let is_left = |(name, _): &&(String, String)| {
            !self.0.contains_key(name) && inside(folder, name).is_ok_and(|path| path.exists())
        };
        let left: Manifest = before.iter().filter(is_left).cloned().collect();
        write_manifest(folder, left.union(&own))?;
        Ok(Written {
            files: self.paths().map(|name| folder.join(name)).collect(),
            left: left.iter().map(|(name, _)| folder.join(name)).collect(),
        })
    }
}

fn hash(contents: &[u8]) -> String {
    blake3::hash(contents).to_string()
}

fn inside(folder: &Path, name: &str) -> Result<PathBuf, Error> {
    let is_odd = |c: char| c.is_control() || "\\:".contains(c);
    let is_plain =
        |part: &str| !["", ".", "..", MANIFEST].contains(&part) && !part.contains(is_odd);
    if name.split('/').all(is_plain) {
        Ok(folder.join(name))
    } else {
        Err(Error::Path(name.into()))
    }
}

fn failure(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::Io { path: path.to_owned(), cause }
}

/// What is at `path`, if anything. No export makes a link, or a folder where a file belongs.
fn read(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    match fs::symlink_metadata(path) {
        Ok(kind) if kind.is_file() => fs::read(path).map(Some).map_err(failure(path)),
        Ok(_) => Err(Error::Foreign(path.to_owned())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(failure(path)(error)),
    }
}

fn read_manifest(path: &Path) -> Result<Manifest, Error> {
    let Some(bytes) = read(path)? else { return Ok(Manifest::new()) };
    let text = String::from_utf8_lossy(&bytes);
    let entries = text.strip_prefix(HEADER).ok_or_else(|| Error::Foreign(path.to_owned()))?;
    let entries = entries.lines().filter_map(|line| line.split_once("  "));
    Ok(entries.map(|(hash, name)| (name.to_owned(), hash.to_owned())).collect())
}

fn write_manifest<'a>(
    folder: &Path,
    entries: impl Iterator<Item = &'a (String, String)>,
) -> Result<(), Error> {
    let lines: String = entries.map(|(name, hash)| format!("{hash}  {name}\n")).collect();
    replace(&folder.join(MANIFEST), format!("{HEADER}\n{lines}").as_bytes())
}

fn replace(path: &Path, contents: &[u8]) -> Result<(), Error> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    fs::create_dir_all(folder).map_err(failure(folder))?;
    let write = || {
        let builder = tempfile::Builder::new();
        let mut file = builder.make_in(folder, |path| File::create_new(path))?;
        file.write_all(contents)?;
        file.persist(path).map(drop).map_err(io::Error::from)
    };
    write().map_err(failure(path))
}
