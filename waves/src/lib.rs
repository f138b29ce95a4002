//! Write waveforms: VCD and FST traces, GTKWave save files, text and SVG.
//!
//! Declare the [`Variable`]s, then stream times and values into a [`Trace`]:
//!
//! ```
//! use cyclane_waves::{Radix, Role, Trace, Variable, gtkwave_save};
//!
//! let variables = [Variable {
//!     scope: vec!["ramp".into()],
//!     name: "level".into(),
//!     width: 8,
//!     radix: Radix::Fixed { fraction: 4, signed: true },
//!     role: Role::Output,
//!     ..Variable::default()
//! }];
//! assert_eq!(variables[0].show(&[0xe8]), "-1.5");
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("ramp.fst");
//! let mut trace = Trace::create(&path, &variables)?;
//! for cycle in 0..100 {
//!     trace.time(cycle * 4_000_000)?;
//!     trace.value(0, &[cycle])?;
//! }
//! trace.finish()?;
//! std::fs::write(path.with_extension("gtkw"), gtkwave_save(&path, &variables))?;
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! A [`Waveform`] draws a few cycles of the same variables, for a message, a snapshot or a page.

mod decimal;
mod gtkwave;
mod hierarchy;
mod names;
mod number;
mod trace;
mod variable;
mod waveform;

pub use gtkwave::gtkwave_save;
pub use trace::{Timescale, Trace};
pub use variable::{Radix, Role, Variable};
pub use waveform::Waveform;
