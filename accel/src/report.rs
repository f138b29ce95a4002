//! What a command tells the user.

use std::fmt;
use std::io::{self, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use serde_json::Value;

/// A command's result, for people and for scripts.
pub struct Report {
    /// What is printed without `--json`.
    pub text: String,
    /// What is printed with it, after the keys `format_version` and `design`.
    pub json: Value,
    /// Whether its checks held.
    pub passed: bool,
}

/// Labelled lines, with the values in one column.
pub fn table(rows: &[(&str, String)]) -> String {
    let width = rows.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    rows.iter().map(|(label, value)| format!("{label:width$}  {value}\n")).collect()
}

/// A count, or a rate to the nearest whole number, with its thousands marked.
pub fn count(value: f64) -> HumanCount {
    HumanCount(value.round() as u64)
}

/// A bar of `steps` steps on standard error, if that is a terminal.
pub fn progress(steps: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {msg}  {eta} left");
    ProgressBar::new(steps).with_style(style.expect("the template is valid"))
}

/// Does `work`, and if that takes long, says `what` it is on standard error: on a terminal in a line
/// that goes away again, and elsewhere in a note after 5 s, 10 s, 20 s and so on.
pub fn doing<T>(what: &str, work: impl FnOnce() -> T) -> T {
    let (working, end) = mpsc::channel::<()>();
    let show = move || {
        let (started, line, mut next_note) = (Instant::now(), ProgressBar::new_spinner(), 5);
        while end.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
            let seconds = started.elapsed().as_secs();
            if !line.is_hidden() {
                line.set_message(format!("{what}, {seconds} s"));
            } else if seconds >= next_note {
                crate::note!("still {what}, after {seconds} s");
                next_note = 2 * seconds;
            }
        }
        line.finish_and_clear();
    };
    thread::scope(|scope| {
        // Without a thread there is only nothing to see.
        let _ = thread::Builder::new().spawn_scoped(scope, show);
        let _working = working;
        work()
    })
}

/// `object`, with the keys of `more`.
pub(crate) fn joined(mut object: Value, more: Value) -> Value {
    more.as_object().into_iter().flatten().for_each(|(key, value)| object[key] = value.clone());
    object
}

/// An error with its causes, less those that its message already gives.
pub(crate) fn explain(error: &anyhow::Error) -> String {
    error.chain().skip(1).map(ToString::to_string).fold(error.to_string(), |text, cause| {
        if text.contains(&cause) { text } else { format!("{text}: {cause}") }
    })
}

/// Prints a line on standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub fn tell(line: impl fmt::Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// [Tells](crate::report::tell) the user of something that may be wrong, in the format of `format!`.
#[macro_export]
macro_rules! warn {
    ($($format:tt)*) => { $crate::report::tell(format_args!("warning: {}", format_args!($($format)*))) };
}

/// [Tells](crate::report::tell) the user of a choice that was made for them.
#[macro_export]
macro_rules! note {
    ($($format:tt)*) => { $crate::report::tell(format_args!("note: {}", format_args!($($format)*))) };
}
