//! What outside programs have made, kept between runs.
//!
//! An entry is its contents followed by a checksum, and appears by renaming, so runs may share the
//! folder. A damaged or foreign entry is simply a miss, and a cache that cannot be written only costs time.

use std::cell::Cell;
use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, fs};

use blake3::Hash;

use super::scratch::Scratch;

/// Past this many entries of a kind, or bytes in them, those that were used longest ago are removed.
const MOST_ENTRIES: usize = 2000;
const MOST_BYTES: u64 = 1 << 30;
/// Temporary files that are older than this were left by a run that was killed, and are removed too.
const LONGEST_BUILD: Duration = Duration::from_secs(24 * 60 * 60);

/// How the names of temporary files and folders in the cache begin.
pub const SCRATCH_PREFIX: &str = ".cyclane-build-";

thread_local! {
    static IS_BYPASSED: Cell<bool> = const { Cell::new(false) };
}

/// Does `work` as if there were no cache, as a benchmark of a first run needs.
pub fn bypassed<T>(work: impl FnOnce() -> T) -> T {
    let before = IS_BYPASSED.replace(true);
    let result = work();
    IS_BYPASSED.set(before);
    result
}

/// `CYCLANE_CACHE_DIR`, or a place in the user's cache folder. There is none while it is [`bypassed`].
pub fn folder() -> Option<PathBuf> {
    if IS_BYPASSED.get() {
        return None;
    }
    let folder = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let caches = folder(if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_CACHE_HOME" });
    let caches =
        caches.filter(|own| own.is_absolute()).or_else(|| Some(env::home_dir()?.join(".cache")));
    folder("CYCLANE_CACHE_DIR").or(caches.map(|own| own.join("cyclane/designs")))
}

/// A place in the cache.
pub struct CacheEntry<'a> {
    /// The cache.
    pub folder: &'a Path,
    /// The extension of its file.
    pub kind: &'static str,
    /// The hash of all that its contents depend on.
    pub key: Hash,
}

impl CacheEntry<'_> {
    fn path(&self) -> PathBuf {
        self.folder.join(self.key.to_hex().as_str()).with_extension(self.kind)
    }

    fn checksum(&self, contents: &[u8]) -> Hash {
        blake3::keyed_hash(self.key.as_bytes(), contents)
    }

    /// Its contents, if they are there and whole.
    pub fn read(&self) -> Option<Vec<u8>> {
        let mut contents = fs::read(self.path()).ok()?;
        let checksum = contents.split_off(contents.len().checked_sub(blake3::OUT_LEN)?);
        let _ = fs::File::open(self.path()).and_then(|file| file.set_modified(SystemTime::now()));
        (self.checksum(&contents) == checksum[..]).then_some(contents)
    }

    /// Stores `contents`, and makes room for them.
    pub fn write(&self, contents: &[u8]) -> io::Result<()> {
        fs::create_dir_all(self.folder)?;
        let file =
            Scratch::new(|| tempfile::NamedTempFile::with_prefix_in(SCRATCH_PREFIX, self.folder))?;
        file.as_file().write_all(contents)?;
        file.as_file().write_all(self.checksum(contents).as_bytes())?;
        file.finish(|file| file.persist(self.path()))?;
        self.evict(MOST_ENTRIES, MOST_BYTES)
    }

    fn evict(&self, most_entries: usize, most_bytes: u64) -> io::Result<()> {
        let paths = fs::read_dir(self.folder)?.filter_map(|entry| Some(entry.ok()?.path()));
        let is_temporary = |path: &PathBuf| {
            path.file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(SCRATCH_PREFIX.as_bytes()))
        };
        let (temporary, paths): (Vec<_>, Vec<_>) = paths.partition(is_temporary);
        for path in temporary {
            let age = path
                .metadata()
                .and_then(|file| file.modified())
                .ok()
                .and_then(|time| time.elapsed().ok());
            if age > Some(LONGEST_BUILD) {
                let _ = fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path));
            }
        }
        let mut entries: Vec<_> = paths
            .into_iter()
            .filter(|path| path.extension().is_some_and(|extension| extension == self.kind))
            .filter_map(|path| Some((path.metadata().ok()?, path)))
            .collect();
        entries.sort_by_key(|(file, _)| Reverse(file.modified().ok()));
        let mut bytes = 0;
        for (index, (file, path)) in entries.iter().enumerate() {
            bytes += file.len();
            if index >= most_entries || bytes > most_bytes {
                // Another run may have removed it already.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

#[test]
fn the_entries_that_were_used_longest_ago_make_room() {
    let folder = tempfile::tempdir().unwrap();
    let entry = |kind, key: u8| CacheEntry { folder: folder.path(), kind, key: [key; 32].into() };
    let entries = [entry("b", 0), entry("a", 1), entry("a", 2), entry("a", 3), entry("a", 4)];
    for (day, entry) in (0..).zip(&entries) {
        entry.write(&[0; 68]).unwrap();
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(86_400 * day);
        fs::File::options().write(true).open(entry.path()).unwrap().set_modified(time).unwrap();
    }
    let left_by = |most_entries, most_bytes| {
        entries[1].evict(most_entries, most_bytes).unwrap();
        entries.each_ref().map(|entry| entry.path().exists())
    };
    entries[1].read().unwrap();
    assert_eq!(left_by(3, 1000), [true, true, false, true, true]);
    assert_eq!(left_by(3, 299), [true, true, false, false, true]);
}

#[test]
fn what_a_killed_run_has_left_goes_after_a_day() {
    let folder = tempfile::tempdir().unwrap();
    let paths =
        [".cyclane-build-old", ".cyclane-build-new", "other"].map(|name| folder.path().join(name));
    for (path, age) in paths.iter().zip([2, 0, 2]) {
        fs::create_dir(path).unwrap();
        fs::write(path.join("design0.rs"), "").unwrap();
        fs::File::open(path)
            .unwrap()
            .set_modified(SystemTime::now() - age * LONGEST_BUILD)
            .unwrap();
    }
    CacheEntry { folder: folder.path(), kind: "a", key: [0; 32].into() }.write(&[]).unwrap();
    assert_eq!(paths.map(|path| path.exists()), [false, true, true]);
}
