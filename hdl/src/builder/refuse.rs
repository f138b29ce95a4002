//! Ending a build with an error.
//!
//! `a + b` cannot return a `Result`, so a fault unwinds to [`Netlist::build`](crate::Netlist::build),
//! which returns it. That is no panic: nothing is printed, and no panic hook runs.

use std::cell::Cell;
use std::panic::Location;

use crate::error::{Error, Site};

thread_local! {
    /// Whether this thread is inside a build.
    pub(super) static IS_BUILDING: Cell<bool> = const { Cell::new(false) };
}

/// Ends the build with an [`Error`]. Generators call it to refuse their settings.
///
/// # Panics
///
/// Outside [`Netlist::build`](crate::Netlist::build), where there is no one to return the error to.
#[track_caller]
pub fn refuse(message: impl Into<String>) -> ! {
    refuse_at(Location::caller(), message)
}

pub(super) fn refuse_at(site: Site, message: impl Into<String>) -> ! {
    fail(Error::new(site, message))
}

pub(super) fn fail(error: Error) -> ! {
    if cfg!(panic = "unwind") && IS_BUILDING.get() {
        std::panic::resume_unwind(Box::new(error));
    }
    panic!("{error}");
}
