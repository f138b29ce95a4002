//! Temporary files and folders that a program can remove when a signal ends it, as no destructor
//! runs then.

use std::io;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// The path of every [`Scratch`]. While this is held, a thread that makes or drops one waits.
pub fn paths() -> MutexGuard<'static, Vec<PathBuf>> {
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A file or a folder of the `tempfile` crate, which is among the [`paths`] for as long as it exists.
pub struct Scratch<T> {
    // Fields are dropped in this order.
    item: T,
    entry: Entry,
}

struct Entry(PathBuf);

impl<T: AsRef<Path>> Scratch<T> {
    /// Lists what `make` makes.
    pub fn new(make: impl FnOnce() -> io::Result<T>) -> io::Result<Self> {
        let mut paths = paths();
        let item = make()?;
        paths.push(item.as_ref().to_owned());
        Ok(Self { entry: Entry(item.as_ref().to_owned()), item })
    }

    /// Hands it to `finish`, which a signal does not cut short.
    pub fn finish<R>(self, finish: impl FnOnce(T) -> R) -> R {
        let Self { item, entry: _entry } = self;
        let _held = paths();
        finish(item)
    }
}

impl<T> Deref for Scratch<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.item
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        paths().retain(|path| *path != self.0);
    }
}
