//! Loading and calling a compiled design. This is the only unsafe code of the project.

#![allow(unsafe_code)]

use std::path::Path;

use crate::backend::state::State;
use crate::schedule::graph::{PHASE_NAMES, Phase};

type EntryPoint = unsafe extern "C" fn(*mut u8);

pub(crate) struct Library {
    /// In the order of [`Phase`].
    entries: [EntryPoint; 3],
    /// The bytes of state that the code touches.
    state_size: usize,
    /// Keeps `entries` loaded.
    _library: libloading::Library,
}

impl Library {
    /// `path` must be a private copy of what `rustc` made from a `Source`, for a layout of
    /// `state_size` bytes.
    pub(super) fn load(path: &Path, state_size: usize) -> Result<Self, libloading::Error> {
        // SAFETY: the file was built just now, or matched the checksum of a build from this same
        // source. That source has no initialisers, and gives these symbols the type `EntryPoint`.
        unsafe {
            let library = libloading::Library::new(path)?;
            let entry =
                |name: &str| library.get::<EntryPoint>(name.as_bytes()).map(|symbol| *symbol);
            let [tick, settle, later] = PHASE_NAMES.map(entry);
            Ok(Self { entries: [tick?, settle?, later?], state_size, _library: library })
        }
    }

    #[inline]
    pub(super) fn call(&self, phase: Phase, state: &mut State) {
        let bytes = &mut state.bytes_mut()[..self.state_size];
        // SAFETY: a slot of one bit only ever holds 0 or 1, and so may be read as `bool`, as a plan
        // for this back end reuses no slot.
        // The code has no globals, and touches only the lines of the layout's slots, all within
        // `bytes`, which is exclusive and aligned. It clamps every address that it computes, so no
        // contents of the state lead outside. The references of one loop are distinct slots, or
        // rows of a memory that the loop only reads or touches once (`Mode::Vector`).
        unsafe { self.entries[phase as usize](bytes.as_mut_ptr()) }
    }
}
