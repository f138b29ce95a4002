//! The thread that receives the signals.

use std::collections::HashSet;
use std::ffi::c_int;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::time::{Duration, Instant};
use std::{fs, io, iter, thread};

use cyclane_hdl::tool::scratch;
use signal_hook::consts::{SIGHUP, TERM_SIGNALS};
use signal_hook::iterator::Signals;
use signal_hook::{flag, low_level};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, Signal, System, UpdateKind};

use super::{INTERRUPTED, Phase, STOP, phase};

/// Signals this close together count as one, since `timeout` and a closing terminal send theirs twice.
const ONE_SIGNAL: Duration = Duration::from_secs(1);
/// A tool that is ending may still add a file to its folder, so that is removed up to this often.
const REMOVALS: usize = 20;
const PAUSE: Duration = Duration::from_millis(50);

pub fn start() -> io::Result<()> {
    let mut numbers = TERM_SIGNALS.to_vec();
    numbers.extend((!ignores_hangup()).then_some(SIGHUP));
    let mut signals = Signals::new(&numbers)?;
    for signal in numbers {
        flag::register(signal, STOP.clone())?;
    }
    thread::spawn(move || signals.forever().for_each(receive));
    Ok(())
}

/// Whether the program runs under `nohup`. A child inherits that, and can be asked without `unsafe`.
fn ignores_hangup() -> bool {
    let child = Command::new("/bin/sh").args(["-c", "kill -HUP $$"]).output();
    child.is_ok_and(|child| child.status.success())
}

fn receive(signal: c_int) {
    let mut phase = phase();
    match *phase {
        Phase::Deferring => *phase = Phase::Stopping(Instant::now()),
        Phase::Stopping(since) if since.elapsed() < ONE_SIGNAL => {}
        _ => end(signal),
    }
}

fn end(signal: c_int) -> ! {
    let paths = scratch::paths();
    end_tools(&paths);
    for path in paths.iter() {
        for _ in 0..REMOVALS {
            if fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)).is_ok() || !path.exists()
            {
                break;
            }
            thread::sleep(PAUSE);
        }
    }
    // A shell breaks off a loop only if its command has died of the signal.
    let _ = low_level::emulate_default_handler(signal);
    process::exit(INTERRUPTED.into())
}

/// Ends each child that works in one of `folders`, with its descendants. Other children are the
/// shell's, as that of `>(gzip)` is.
fn end_tools(folders: &[PathBuf]) {
    let facts = ProcessRefreshKind::nothing().without_tasks();
    let facts = facts.with_cwd(UpdateKind::Always).with_cmd(UpdateKind::Always);
    let is_scratch =
        |path: &Path| folders.iter().any(|folder| path.iter().any(|part| folder.ends_with(part)));
    let is_tool = |process: &Process| {
        process.parent() == Some(Pid::from_u32(process::id()))
            && process.cmd().iter().map(Path::new).chain(process.cwd()).any(is_scratch)
    };

    // All are halted first, as one that runs may start another after the search.
    let (mut system, mut halted, mut is_growing) = (System::new(), HashSet::new(), true);
    while std::mem::take(&mut is_growing) {
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, facts);
        for process in system.processes().values() {
            let mut line = iter::successors(Some(process), |child| system.process(child.parent()?));
            if line.any(is_tool) && halted.insert(process.pid()) {
                process.kill_with(Signal::Stop);
                is_growing = true;
            }
        }
    }
    for signal in [Signal::Term, Signal::Continue] {
        for process in halted.iter().filter_map(|&pid| system.process(pid)) {
            process.kill_with(signal);
        }
    }
}
