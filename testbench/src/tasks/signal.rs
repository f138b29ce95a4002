//! Handles to the design's signals.

use std::fmt::Debug;

use cyclane_sim::{Input, Output, PortValue};

use super::failure::{Cause, or_fail};
use super::wait::described;
use super::{Clk, world};

/// An input of the design, or a bundle of them.
pub struct In<T> {
    pub(crate) input: Input<T>,
}

/// An output or an inner signal of the design, or a bundle of them.
pub struct Out<T> {
    pub(crate) output: Output<T>,
    pub(crate) name: usize,
}

crate::copy_handles!(In, Out);

impl<T: PortValue> In<T> {
    /// Drives it from just after the present edge. The test fails if `value` does not fit, or if
    /// another task gives it another value in the same moment.
    #[track_caller]
    #[inline]
    pub fn set(self, value: T) {
        or_fail(world::with(|world| world.sim.defer(self.input, &value, world.task)));
    }

    /// Its present value, which does not show the writes that have yet to land.
    #[inline]
    pub fn get(self) -> T {
        world::with(|world| world.sim.driven(self.input))
    }
}

impl<T: PortValue> Out<T> {
    /// The name or the path that it was found by.
    pub fn name(self) -> String {
        world::with(|world| world.names[self.name].clone())
    }

    /// Its present value.
    #[inline]
    pub fn get(self) -> T {
        world::with(|world| world.sim.get(self.output))
    }

    /// Fails the test unless it has exactly the bits of `value`.
    #[track_caller]
    pub fn expect(self, value: T)
    where
        T: Debug,
    {
        if !self.has(&value) {
            let name = self.name();
            let message = format!("`{name}` is {:?}, but {value:?} was expected", self.get());
            Cause::here(message).about(&name).raise();
        }
    }

    fn has(self, value: &T) -> bool {
        world::with(|world| world.sim.has(self.output, value))
    }
}

impl Clk {
    /// Waits for the next edge at which `signal` has `value`.
    #[track_caller]
    pub fn until_is<T: PortValue + Debug>(
        self,
        signal: Out<T>,
        value: T,
    ) -> impl Future<Output = ()> {
        let value = std::rc::Rc::new(value);
        let wanted = value.clone();
        let describe =
            move || format!("`{}` to be {wanted:?} (it is {:?})", signal.name(), signal.get());
        described(describe, self.poll(move || signal.has(&value)))
    }
}
