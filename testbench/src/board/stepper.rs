//! Who makes the edges of a board's main clock.

use cyclane_sim::Simulator;

use crate::Error;

/// What a [`Board`](super::Board) runs on: a [`Simulator`] of its own, or a borrowed one with a
/// function that steps it. That function can show progress, record pins or keep a lockstep.
pub trait Stepper {
    /// The simulator.
    fn sim(&mut self) -> &mut Simulator;

    /// Does [`Simulator::step`]. On a board of one FPGA, that takes in the edges of all other clocks.
    fn step(&mut self) -> Result<(), Error>;

    /// When and where the board is to save the run, and what it resumes.
    #[cfg(feature = "checkpoints")]
    fn checkpoints(&mut self) -> Option<&mut super::Checkpoints> {
        None
    }
}

impl<S: Stepper + ?Sized> Stepper for &mut S {
    #[inline]
    fn sim(&mut self) -> &mut Simulator {
        (**self).sim()
    }

    #[inline]
    fn step(&mut self) -> Result<(), Error> {
        (**self).step()
    }

    #[cfg(feature = "checkpoints")]
    fn checkpoints(&mut self) -> Option<&mut super::Checkpoints> {
        (**self).checkpoints()
    }
}

impl Stepper for Simulator {
    #[inline]
    fn sim(&mut self) -> &mut Simulator {
        self
    }

    #[inline]
    fn step(&mut self) -> Result<(), Error> {
        Simulator::step(self);
        Ok(())
    }
}

impl<F: FnMut(&mut Simulator) -> Result<(), Error>> Stepper for (&mut Simulator, F) {
    #[inline]
    fn sim(&mut self) -> &mut Simulator {
        self.0
    }

    #[inline]
    fn step(&mut self) -> Result<(), Error> {
        self.1(self.0)
    }
}
