//! Compiled designs, kept between runs.
//!
//! An entry is a library followed by a checksum, and appears by renaming. A damaged or foreign
//! entry is simply a miss, and a cache that cannot be written only costs time.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use blake3::Hash;

use crate::scratch::Scratch;

/// Past this many entries, those that were used longest ago are removed.
const MOST_ENTRIES: usize = 200;
const EXTENSION: &str = "design";

pub(super) struct CacheEntry<'a> {
    pub folder: &'a Path,
    pub key: Hash,
}

impl CacheEntry<'_> {
    fn path(&self) -> PathBuf {
        self.folder.join(self.key.to_hex().as_str()).with_extension(EXTENSION)
    }

    fn checksum(&self, library: &[u8]) -> Hash {
        blake3::keyed_hash(self.key.as_bytes(), library)
    }

    pub fn read(&self) -> Option<Vec<u8>> {
        let mut library = fs::read(self.path()).ok()?;
        let checksum = library.split_off(library.len().checked_sub(blake3::OUT_LEN)?);
        let _ = fs::File::open(self.path()).and_then(|file| file.set_modified(SystemTime::now()));
        (self.checksum(&library) == checksum[..]).then_some(library)
    }

    pub fn write(&self, library: &[u8]) -> io::Result<()> {
        let file = Scratch::new(|| tempfile::NamedTempFile::new_in(self.folder))?;
        file.as_file().write_all(library)?;
        file.as_file().write_all(self.checksum(library).as_bytes())?;
        file.finish(|file| file.persist(self.path()))?;
        self.evict()
    }

    fn evict(&self) -> io::Result<()> {
        let paths = fs::read_dir(self.folder)?.filter_map(|entry| Some(entry.ok()?.path()));
        let mut entries: Vec<(SystemTime, PathBuf)> = paths
            .filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION))
            .filter_map(|path| Some((path.metadata().ok()?.modified().ok()?, path)))
            .collect();
        entries.sort();
        entries.iter().rev().skip(MOST_ENTRIES).try_for_each(|(_, path)| fs::remove_file(path))
    }
}
