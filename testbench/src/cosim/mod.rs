//! Co-simulation: the exported Verilog in other simulators, and recordings of pins for them.

mod harness;
mod lockstep;
mod process;
mod recorder;
mod stimulus;
mod tools;
mod verilator;

pub use lockstep::Lockstep;
pub use process::Partner;
pub use recorder::Recorder;
pub use stimulus::{Replay, Stimulus};
pub use verilator::{Verilated, lint};
