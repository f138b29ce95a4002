//! Ctrl-C, SIGTERM and SIGHUP.
//!
//! A signal ends the program at once, with its tools and without its temporary files. Only work
//! that is [deferred](defer), such as a simulation, is asked to stop and left to do so.

#[cfg(unix)]
mod watcher;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};
use std::thread;
use std::time::Instant;

use anyhow::Result;
use cyclane_hdl::tool::scratch::Scratch;
use tempfile::TempDir;

/// The exit status of a run that a signal has stopped.
pub(crate) const INTERRUPTED: u8 = 130;

/// Set by the first signal.
pub(crate) static STOP: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Normal,
    Deferring,
    /// Deferred work was asked to stop at this time.
    Stopping(Instant),
}

fn phase() -> MutexGuard<'static, Phase> {
    static PHASE: Mutex<Phase> = Mutex::new(Phase::Normal);
    PHASE.lock().expect("nothing panics while it holds the phase")
}

/// Takes over the signals. Returns the folder in which `tempfile` then makes everything, unless the
/// system has no place for one.
pub(crate) fn install() -> Result<Option<Scratch<TempDir>>> {
    #[cfg(unix)]
    watcher::start()?;
    #[cfg(not(unix))]
    for &signal in signal_hook::consts::TERM_SIGNALS {
        signal_hook::flag::register_conditional_default(signal, STOP.clone())?;
        signal_hook::flag::register(signal, STOP.clone())?;
    }
    let folder = Scratch::new(|| TempDir::with_prefix("cyclane-")).ok();
    Ok(folder.filter(|folder| tempfile::env::override_temp_dir(folder.path()).is_ok()))
}

/// Does `work`, during which a signal only asks it to stop. The program must then end soon.
pub fn defer<T>(work: impl FnOnce() -> T) -> T {
    change_phase(Phase::Normal, || Phase::Deferring);
    let result = work();
    let next = || if is_stopped() { Phase::Stopping(Instant::now()) } else { Phase::Normal };
    change_phase(Phase::Deferring, next);
    result
}

fn change_phase(from: Phase, to: impl FnOnce() -> Phase) {
    let mut phase = phase();
    if *phase == from {
        *phase = to();
    }
}

pub(crate) fn is_stopped() -> bool {
    STOP.load(Ordering::Relaxed)
}

/// Never returns if a signal is ending the program. Ctrl-C reaches the tools too, and that they
/// have failed is then no news.
pub(crate) fn wait_if_ending() {
    while cfg!(unix) && is_stopped() && *phase() == Phase::Normal {
        thread::park();
    }
}

/// A signal has stopped the run, and this says what is left of it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Interrupted(pub String);
