//! Bus-functional models: state machines at the design's pins, and what all of them share.

mod domain;
pub(crate) mod handshake;
mod reset;
mod stalls;

use std::any::Any;

use cyclane_sim::Simulator;
pub use domain::Interface;
pub(crate) use domain::{ModelClocks, chosen_edge, own_edge};
pub(crate) use reset::{InnerReset, causes_at};
pub use stalls::{StallPattern, Stalls, seeded};

use crate::Error;

/// Something at the design's pins that steps on one clock, such as a stream's source or a memory.
///
/// A model knows nothing of tasks. A testbench [attaches](crate::Clk::attach) it, and a plain loop can as
/// well call `sample`, [`Simulator::step`] and `drive` in turn.
pub trait Model: Any + Send {
    /// Reads what the coming edge samples. It runs before the tasks, and must set no input.
    fn sample(&mut self, _sim: &mut Simulator) -> Result<(), Error> {
        Ok(())
    }

    /// Sets inputs for the cycle that an edge has just begun. It runs after the tasks.
    fn drive(&mut self, _sim: &mut Simulator) -> Result<(), Error> {
        Ok(())
    }

    /// Runs in place of both during a [reset](crate::Clk::reset): as that begins, and after each edge.
    fn reset(&mut self, _sim: &mut Simulator) {}

    /// Whether a reset concerns it. If not, it goes on through one.
    fn has_reset(&self) -> bool {
        true
    }

    /// Its signals, which tell the clock that it belongs on. With none, that is the main clock.
    fn interfaces(&self, _sim: &Simulator) -> Vec<Interface> {
        Vec::new()
    }

    /// Checks, when the test ends, that nothing is left undone.
    fn finish(&mut self) -> Result<(), Error> {
        Ok(())
    }
}
