//! What can go wrong around a simulation. Stepping one cannot fail.

use std::io::{self, Write};
use std::path::PathBuf;

use cyclane_hdl::{Meaning, Shape};

/// Why a simulator could not be made, or could not find or write something.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The compiled engine could not be built.
    #[error("cannot compile the design: {0}")]
    Compiler(String),
    /// The design's state is past [`MOST_STATE_BYTES`](crate::MOST_STATE_BYTES).
    #[error("the design holds {0} bytes, and at most {limit} can be simulated", limit = crate::engine::MOST_STATE_BYTES)]
    TooLarge(usize),
    /// Nothing of this kind has this name.
    #[error("there is no {kind} `{name}`; {}", choices(.known))]
    NotFound {
        /// What was looked for.
        kind: &'static str,
        /// The name that was asked for.
        name: String,
        /// The names in that place.
        known: Vec<String>,
    },
    /// Signals were asked for as a Rust type that cannot hold them.
    #[error("{signals}, which `{rust_type}` cannot stand for")]
    WrongType {
        /// The signals, each with its type.
        signals: String,
        /// The type that was asked for.
        rust_type: &'static str,
    },
    /// A value has more bits than its signal.
    #[error("the value does not fit `{name}`, which is {shape}")]
    DoesNotFit {
        /// The signal.
        name: String,
        /// Its shape.
        shape: String,
    },
    /// Two writers deferred different values for this input.
    #[error("`{0}` is given two different values at once")]
    Conflict(String),
    /// A waveform was asked for around a trigger.
    #[error("a waveform has no trigger; choose its cycles, or write a trace")]
    WaveformTrigger,
    /// An address past a memory's end.
    #[error("`{memory}` has {depth} words, and no word {address}")]
    PastTheEnd {
        /// The memory's path.
        memory: String,
        /// Its number of words.
        depth: usize,
        /// The address that was asked for.
        address: usize,
    },
    /// A [`Snapshot`](crate::Snapshot) was taken of other logic.
    #[error("the saved state is of another design: {}", other_design(.saved, .running))]
    OtherDesign {
        /// The top that was saved.
        saved: String,
        /// The top that is running.
        running: String,
    },
    /// A clock that cannot run.
    #[error("a clock's period must be from 2 fs to 1 s, not {0} fs")]
    Period(u64),
    /// A clock that a PLL makes was given a timing of its own.
    #[error("`{0}` comes from a PLL; set the clock of its reference")]
    PllClock(String),
    /// A PLL's reference was given a period at which one of its clocks cannot run.
    #[error("`{0}` would have a level of under 1 fs, or a period of over 1 s")]
    PllRate(String),
    /// A scope pattern that does not parse.
    #[error("`{pattern}` is no scope pattern: {cause}")]
    Pattern {
        /// The pattern.
        pattern: String,
        /// Its fault.
        cause: &'static str,
    },
    /// The trace could not be written.
    #[error("cannot write {}: {cause}", path.display())]
    Trace {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
}

impl Error {
    pub(crate) fn wrong_type<'a, T>(
        names: impl IntoIterator<Item = &'a str>,
        shapes: &[Shape],
        meanings: &[Meaning],
    ) -> Self {
        let describe = |((name, shape), meaning): ((&str, &Shape), &Meaning)| match *meaning {
            Meaning::Float { exponent, fraction } => format!(
                "`{name}` is a float with {exponent} bits of exponent and {fraction} of fraction"
            ),
            Meaning::Fixed { fraction } => {
                format!("`{name}` is {shape} with {fraction} bits of fraction")
            }
            _ => format!("`{name}` is {shape}"),
        };
        let signals: Vec<String> =
            names.into_iter().zip(shapes).zip(meanings).map(describe).collect();
        Self::WrongType { signals: signals.join(" and "), rust_type: std::any::type_name::<T>() }
    }

    pub(crate) fn not_found(
        kind: &'static str,
        name: &str,
        known: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        let known = known.into_iter().map(|own| own.as_ref().to_owned()).collect();
        Self::NotFound { kind, name: name.to_owned(), known }
    }
}

fn choices(known: &[String]) -> String {
    const SHOWN: usize = 32;
    match known.len() {
        0 => "there are none".to_owned(),
        1..=SHOWN => format!("there are {}", known.join(", ")),
        count => format!("there are {} and {} more", known[..SHOWN].join(", "), count - SHOWN),
    }
}

fn other_design(saved: &str, running: &str) -> String {
    if saved == running {
        format!("of a `{saved}` with other settings or other logic")
    } else {
        format!("of `{saved}`, and this is `{running}`")
    }
}

/// Prints what no caller can be told. `eprintln!` would panic if standard error is closed.
pub(crate) fn warn(message: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "cyclane: {message}");
}
