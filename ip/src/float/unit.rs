//! The settings and the rounding mode of the unit that is being built.

use cyclane_hdl::prelude::*;

use super::cuts::Cuts;
use super::flags::Flagged;
use super::logic::Logic;
use super::{Flags, Format, Operation, Rounding, Settings};

/// As a module's argument, this is the port for the rounding mode, or no port at all.
#[derive(Bundle, Clone, Copy, Debug)]
pub(super) struct Unit {
    #[bundle(skip)]
    pub settings: Settings,
    #[bundle(skip)]
    pub has_flags: bool,
    pub rounding: Option<Signal>,
}

impl Unit {
    pub fn cuts(self, operation: Operation, format: Format) -> Cuts {
        Cuts::new(operation, format, self.settings.depth)
    }

    /// Logic that only `flags` needs is dropped from a unit that has none.
    pub fn outcome<T>(self, value: T, flags: Flags) -> Flagged<T> {
        Flagged { value, flags: self.has_flags.then_some(flags) }
    }

    /// The unit for an operation that does not round, and so needs no port for the mode.
    pub fn exact(self) -> Self {
        Self { rounding: None, ..self }
    }

    /// The unit with its mode delayed to meet `signal`, so that it is decoded there.
    pub fn beside(self, signal: Signal) -> Self {
        (self, signal).aligned().0
    }

    pub fn rounds(self, mode: Rounding) -> Logic {
        match self.rounding {
            Some(code) => code.eq(mode as u8).into(),
            None => Logic::Known(self.settings.rounding == mode),
        }
    }

    /// Whether a number of this `sign` rounds away from zero, given its last digit, the `guard`
    /// digit after that, and whether any later one is set.
    pub fn rounds_away(self, sign: Signal, [last, guard, sticky]: [Signal; 3]) -> Logic {
        let is_past_tie = self.rounds(Rounding::NearestEven) & (sticky | last);
        let is_nearer = (is_past_tie | self.rounds(Rounding::NearestAway)) & guard;
        is_nearer | (self.points_away(sign) & (guard | sticky))
    }

    /// Whether an overflow of this `sign` gives infinity, rather than the largest number.
    pub fn overflows_to_infinity(self, sign: Signal) -> Logic {
        let is_nearest = self.rounds(Rounding::NearestEven) | self.rounds(Rounding::NearestAway);
        is_nearest | self.points_away(sign)
    }

    /// The sign of a sum, given whether opposite terms cancelled exactly.
    pub fn sign_of_sum(self, sign: Signal, cancels: Signal) -> Signal {
        let down = self.beside(cancels).rounds(Rounding::Down);
        ((down & cancels) | (sign & !cancels)).signal()
    }

    fn points_away(self, sign: Signal) -> Logic {
        (self.rounds(Rounding::Down) & sign) | (self.rounds(Rounding::Up) & !sign)
    }
}
