//! Why a test failed, and the evidence that it leaves.

use std::any::Any;
use std::fmt;
use std::panic::{self, Location};
use std::path::{Path, PathBuf};

use cyclane_sim::{Prints, Selection, Simulator, Violation};
use cyclane_waves::Waveform;

use crate::Error;

/// The cycles that the waveform shows before the failing one.
const CYCLES_SHOWN: u64 = 8;
/// Past this many ports, the waveform shows only those that the failure is about.
const MOST_PORTS_SHOWN: usize = 24;

/// A failure as it is first noticed.
#[derive(Default)]
pub(crate) struct Cause {
    pub message: String,
    /// Further lines.
    pub details: Vec<String>,
    pub location: Option<&'static Location<'static>>,
    /// Its cycle, if that is not the present one.
    pub cycle: Option<u64>,
    /// The signal, the bundle or the instance that it is about.
    pub subject: Option<String>,
    pub is_hang: bool,
}

impl Cause {
    pub fn new(message: String) -> Self {
        Self { message, ..Self::default() }
    }

    #[track_caller]
    pub fn here(message: String) -> Self {
        Self { location: Some(Location::caller()), ..Self::new(message) }
    }

    pub fn hang(message: String) -> Self {
        Self { is_hang: true, ..Self::new(message) }
    }

    pub fn about(self, subject: &str) -> Self {
        Self { subject: Some(subject.to_owned()), ..self }
    }

    /// Unwinds to the testbench. That is no panic: nothing is printed.
    pub fn raise(self) -> ! {
        panic::resume_unwind(Box::new(self))
    }

    /// What a task unwound with.
    pub fn of_unwind(payload: Box<dyn Any + Send>) -> Self {
        payload.downcast().map(|cause| *cause).unwrap_or_else(|payload| {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            let text = text.or(payload.downcast_ref::<&str>().copied());
            Self::new(format!("a task panics: {}", text.unwrap_or("with no message")))
        })
    }
}

impl From<Error> for Cause {
    #[cold]
    fn from(error: Error) -> Self {
        let cause = Self::new(error.to_string());
        match error {
            Error::Check { subject, .. } => cause.about(&subject),
            Error::Mismatch { port, ours, theirs, .. } => {
                Self::new(format!("`{port}` is {ours} in Cyclane, but {theirs} in the Verilog"))
                    .about(&port)
            }
            _ => cause,
        }
    }
}

impl From<&Violation> for Cause {
    fn from(violation: &Violation) -> Self {
        let (location, cycle) = (Some(violation.location), Some(violation.cycle));
        Self { location, cycle, ..Self::new(violation.to_string()) }.about(&violation.path)
    }
}

/// The value of `result`, or else the end of the test.
#[track_caller]
#[inline]
pub(crate) fn or_fail<T>(result: Result<T, impl fmt::Display>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => Cause::here(error.to_string()).raise(),
    }
}

/// Why a test failed. It prints with the last cycles as a waveform, and the seed that repeats it.
pub struct Failure(Box<Details>);

struct Details {
    cause: Cause,
    seed: u64,
    /// Absent if the test never began.
    evidence: Option<Evidence>,
}

struct Evidence {
    cycle: u64,
    waveform: Option<Waveform>,
    trace: Result<PathBuf, Error>,
}

impl Failure {
    pub(crate) fn before_start(error: impl Into<Cause>, seed: u64) -> Self {
        Self(Box::new(Details { cause: error.into(), seed, evidence: None }))
    }

    /// Runs `sim` through the cycle after the failing one, and traces the last `history` cycles to `trace`.
    pub(crate) fn new(
        cause: Cause,
        seed: u64,
        sim: &mut Simulator,
        history: u64,
        trace: &Path,
    ) -> Self {
        let cycle = cause.cycle.unwrap_or(sim.cycles());
        sim.send_prints(Prints::Dropped);
        (sim.cycles()..cycle + 2).for_each(|_| sim.step());
        sim.take_violations();
        let window = cycle.saturating_sub(CYCLES_SHOWN)..cycle + 2;
        let selection = signals_near(cause.subject.as_deref(), sim).cycles(window);
        let waveform = sim.waveform(&selection).ok().map(|mut waveform| {
            waveform.mark(cycle);
            waveform
        });
        let trace = write_trace(sim, trace, cycle.saturating_sub(history));
        Self(Box::new(Details { cause, seed, evidence: Some(Evidence { cycle, waveform, trace }) }))
    }

    /// What went wrong, in one line.
    pub fn message(&self) -> &str {
        &self.0.cause.message
    }

    /// The cycle of the main clock in which it did, unless the test never began.
    pub fn cycle(&self) -> Option<u64> {
        self.0.evidence.as_ref().map(|evidence| evidence.cycle)
    }

    /// The seed that repeats it.
    pub fn seed(&self) -> u64 {
        self.0.seed
    }

    /// The trace of all signals up to the cycle after it, if that could be written.
    pub fn trace(&self) -> Option<&Path> {
        self.0.evidence.as_ref()?.trace.as_deref().ok()
    }
}

/// The signals that are worth a look when `subject` is at fault.
fn signals_near(subject: Option<&str>, sim: &mut Simulator) -> Selection {
    let top = sim.netlist().top();
    let base = match top.inputs.len() + top.outputs.len() {
        ..=MOST_PORTS_SHOWN => Selection::ports(),
        _ => Selection::default(),
    };
    let Some(subject) = subject.filter(|subject| !subject.is_empty()) else {
        return Selection::ports();
    };
    let literal = glob::Pattern::escape(subject);
    let found = [format!("{literal}_*"), literal].into_iter().filter(|pattern| {
        let watch = sim.watch(&Selection::default().scope(pattern));
        watch.is_ok_and(|watch| watch.variables().len() <= 2 * MOST_PORTS_SHOWN)
    });
    let patterns: Vec<String> = found.collect();
    let base = if patterns.is_empty() { Selection::ports() } else { base };
    patterns.iter().fold(base, |selection, pattern| selection.scope(pattern))
}

fn write_trace(sim: &mut Simulator, path: &Path, first: u64) -> Result<PathBuf, Error> {
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    sim.trace(path, &Selection::default().cycles(first..u64::MAX))?;
    sim.save_gtkwave(path)?;
    sim.end_trace()?;
    Ok(std::path::absolute(path)?)
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { cause, seed, evidence } = &*self.0;
        f.write_str(&cause.message)?;
        let Some(Evidence { cycle, waveform, trace }) = evidence else { return Ok(()) };
        write!(f, "\n  in cycle {cycle}")?;
        cause.location.iter().try_for_each(|location| write!(f, ", at {location}"))?;
        cause.details.iter().try_for_each(|detail| write!(f, "\n  {detail}"))?;
        waveform
            .iter()
            .try_for_each(|waveform| write!(f, "\n\n{}", waveform.to_string().trim_end()))?;
        match trace {
            Ok(path) => write!(f, "\n\ntrace: {}", path.display())?,
            Err(error) => write!(f, "\n\nno trace: {error}")?,
        }
        write!(f, "\nseed:  {seed} (CYCLANE_SEED={seed} repeats it)")
    }
}

/// The same as `Display`, so that `unwrap` prints something readable.
impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Failure {}
