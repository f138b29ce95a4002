//! Trace files: what is the same in both formats.

mod fst;
mod fst_block;
mod track;
mod vcd;

use std::fs::File;
use std::path::Path;
use std::{fmt, io};

use self::fst_block::FstWriter;
use self::track::{Track, tracks};
use self::vcd::VcdWriter;
use crate::Variable;
use crate::hierarchy::declarations;

const MOST_BITS: u32 = 1 << 24;
const MOST_SCOPES: usize = 1024;

/// The unit of a trace's times, which have 64 bits. Each is its power of ten in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timescale {
    /// 1 fs, which lasts for five hours.
    Femtosecond = -15,
    /// 1 ps, which lasts for 213 days.
    Picosecond = -12,
    /// 1 ns, which lasts for 584 years.
    Nanosecond = -9,
}

/// A file format. Changes gather in memory, and go to the file at a later `time` or `flush`.
trait Writer: Send {
    fn set_timescale(&mut self, timescale: Timescale) -> io::Result<()>;
    /// Begins a step, later than the last. It comes before any change.
    fn time(&mut self, ticks: u64) -> io::Result<()>;
    /// `limbs` are as many as the signal needs, and zero past its width.
    fn bits(&mut self, signal: usize, limbs: &[u64]);
    fn real(&mut self, signal: usize, value: f64);
    fn text(&mut self, signal: usize, value: &str);
    fn flush(&mut self) -> io::Result<()>;
}

/// Streams a VCD or FST file, in memory that does not grow with its length.
///
/// A float or a fixed-point variable is a real signal, and one with states a string signal, so
/// viewers show numbers and names with no settings. A real is an `f64`, which cannot hold every
/// format, so each of these has its exact bits beside it, in a signal whose name ends in `_bits`.
///
/// The [timescale](Self::set_timescale) is 1 fs by default, and the same calls always give the same bytes.
/// Dropping a trace, as a panic does, leaves a complete file; [`finish`](Self::finish) also reports errors.
pub struct Trace {
    writer: Box<dyn Writer>,
    tracks: Vec<Track>,
    now: u64,
    now_is_written: bool,
    is_finished: bool,
}

impl Trace {
    /// Creates the file, in the format that its extension names: `.vcd` or `.fst`, in any case.
    ///
    /// `variables` may come in any order. Each may have up to 2²⁴ bits and 1,024 enclosing scopes.
    pub fn create(path: &Path, variables: &[Variable]) -> io::Result<Self> {
        if !Self::is_supported(path) {
            return Err(invalid("a trace's name must end in .vcd or .fst"));
        }
        if let Some(fault) = variables.iter().find_map(fault) {
            return Err(invalid(&fault));
        }
        let header = declarations(variables);
        let file = File::create(path)?;
        let writer: Box<dyn Writer> = if has_extension(path, "fst") {
            Box::new(FstWriter::new(file, &header, variables)?)
        } else {
            Box::new(VcdWriter::new(file, &header, variables)?)
        };
        let tracks = tracks(&header, variables);
        Ok(Self { writer, tracks, now: 0, now_is_written: false, is_finished: false })
    }

    /// Whether the extension of `path` names a format that [`create`](Self::create) writes.
    pub fn is_supported(path: &Path) -> bool {
        has_extension(path, "vcd") || has_extension(path, "fst")
    }

    /// Lets times count in `timescale`. It must come before the first value.
    pub fn set_timescale(&mut self, timescale: Timescale) -> io::Result<()> {
        if self.tracks.iter().any(|track| track.has_value) {
            return Err(invalid("a trace's timescale comes before its first value"));
        }
        self.writer.set_timescale(timescale)
    }

    /// Sets the time of the values that follow. It starts at zero, and may stay but not go back.
    #[inline]
    pub fn time(&mut self, ticks: u64) -> io::Result<()> {
        let now = self.now;
        if ticks < now {
            return Err(invalid(&format!("a trace cannot go back in time, from {now} to {ticks}")));
        }
        (self.now, self.now_is_written) = (ticks, self.now_is_written && ticks == now);
        Ok(())
    }

    /// Records the value of `variables[variable]`, if it is the first or differs from the last.
    ///
    /// `limbs` holds 64 bits each, least significant first. Missing limbs count as zero, and bits
    /// past the variable's width are ignored.
    #[inline]
    pub fn value(&mut self, variable: usize, limbs: &[u64]) -> io::Result<()> {
        let count = self.tracks.len();
        let Some(track) = self.tracks.get_mut(variable) else {
            return Err(invalid(&format!("there is no variable {variable} in a trace of {count}")));
        };
        if track.update(limbs) {
            self.write_time()?;
            self.tracks[variable].write(&mut *self.writer);
        }
        Ok(())
    }

    /// Ends the trace at the last time given, and writes out what is still in memory.
    pub fn finish(mut self) -> io::Result<()> {
        self.is_finished = true;
        self.write_time().and_then(|()| self.writer.flush())
    }

    #[inline]
    fn write_time(&mut self) -> io::Result<()> {
        if !self.now_is_written {
            self.writer.time(self.now)?;
            self.now_is_written = true;
        }
        Ok(())
    }
}

impl Drop for Trace {
    fn drop(&mut self) {
        if !self.is_finished {
            // There is nobody to tell of a failure.
            let _ = self.write_time().and_then(|()| self.writer.flush());
        }
    }
}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trace").finish_non_exhaustive()
    }
}

#[cold]
fn invalid(message: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, message)
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// What keeps a variable out of a trace.
fn fault(variable: &Variable) -> Option<String> {
    let Variable { scope, width, radix, .. } = variable;
    let fault = if *width > MOST_BITS {
        format!("has {width} bits, and the limit is {MOST_BITS}")
    } else if scope.len() > MOST_SCOPES {
        format!("is {} scopes deep, and the limit is {MOST_SCOPES}", scope.len())
    } else if !variable.has_valid_radix() {
        format!(
            "has {width} bits and the radix {radix:?}, but a float is a sign, an exponent of 1 to \
             30 bits and a fraction of up to 1024"
        )
    } else {
        return None;
    };
    Some(format!("`{}` {fault}", variable.path(0)))
}
