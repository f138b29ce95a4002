//! Reading, replacing and removing one file in the folder of an export.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::error::Error;

/// The name of the folder's manifest, which no other file may have.
pub const MANIFEST: &str = ".cyclane-export";

/// The path of `name`, which must not lead out of `folder`.
pub fn inside(folder: &Path, name: &str) -> Result<PathBuf, Error> {
    let is_odd = |c: char| c.is_control() || "\\:".contains(c);
    let is_plain =
        |part: &str| !["", ".", "..", MANIFEST].contains(&part) && !part.contains(is_odd);
    if name.split('/').all(is_plain) {
        Ok(folder.join(name))
    } else {
        Err(Error::Path(name.into()))
    }
}

/// Refuses `absent/../old`, whose files could be seen only once `absent` had been made.
pub fn check_reachable(folder: &Path) -> Result<(), Error> {
    match folder.ancestors().find(|path| path.ends_with("..")) {
        Some(path) => fs::metadata(path).map(drop).map_err(failure(folder)),
        None => Ok(()),
    }
}

fn failure(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::Io { path: path.to_owned(), cause }
}

/// What is at `path`, if anything. No export makes a link, or a folder where a file belongs.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    match fs::symlink_metadata(path) {
        Ok(kind) if kind.is_file() => fs::read(path).map(Some).map_err(failure(path)),
        Ok(_) => Err(Error::Foreign(path.to_owned())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(failure(path)(error)),
    }
}

/// The file appears whole or not at all, with the permissions of the one that it replaces.
pub fn replace(path: &Path, contents: &[u8]) -> Result<(), Error> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    fs::create_dir_all(folder).map_err(failure(folder))?;
    let write = || {
        let builder = tempfile::Builder::new();
        let mut file = builder.make_in(folder, |path| File::create_new(path))?;
        if let Ok(earlier) = fs::metadata(path) {
            file.as_file().set_permissions(earlier.permissions())?;
        }
        file.write_all(contents)?;
        file.persist(path).map(drop).map_err(io::Error::from)
    };
    write().map_err(failure(path))
}

/// Removes the file, and the folders below `root` that are then empty.
pub fn remove(root: &Path, path: &Path) -> Result<(), Error> {
    fs::remove_file(path).map_err(failure(path))?;
    for folder in path.ancestors().skip(1) {
        if folder == root || fs::remove_dir(folder).is_err() {
            break;
        }
    }
    Ok(())
}
