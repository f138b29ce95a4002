//! The handle to a bidirectional pin.

use cyclane_hdl::Bits;
use cyclane_sim::PortValue;

use super::failure::Cause;
use super::{In, Out, Tb, world};

/// A pin that [`Tristate::pin`](cyclane_hdl::Tristate::pin) made, or an imported `inout`. It starts
/// released. The test fails if it and the design drive a bit to different levels at a clock edge.
pub struct InOut<T> {
    value: In<T>,
    enable: In<Bits>,
    level: Out<T>,
    width: usize,
}

crate::copy_handles!(InOut);

impl Tb {
    /// Finds the bidirectional pin `name`.
    #[track_caller]
    pub fn inout<T: PortValue>(self, name: &str) -> InOut<T> {
        let pins = world::with(|world| {
            let top = world.sim.netlist().top();
            let outsides = top.tristates.iter().flat_map(|pin| &pin.outside);
            Vec::from_iter(
                outsides.map(|own| (top.outputs[own.level].name.clone(), own.pulls.len())),
            )
        });
        let Some(&(_, width)) = pins.iter().find(|(own, _)| own == name) else {
            let known = cyclane_hdl::names::listed(pins.iter().map(|(name, _)| name));
            Cause::here(format!("there is no `Tristate` pin `{name}`; there are {known}")).raise();
        };
        let (value, enable) =
            (self.input(&format!("{name}$in")), self.input(&format!("{name}$ie")));
        InOut { value, enable, level: self.output(name), width }
    }
}

impl<T: PortValue> InOut<T> {
    /// Drives all its bits from just after the present edge.
    #[track_caller]
    pub fn drive(self, value: T) {
        self.drive_bits(value, Bits::ones(self.width));
    }

    /// Drives the bits that are set in `mask`, and releases the others.
    #[track_caller]
    pub fn drive_bits(self, value: T, mask: Bits) {
        self.value.set(value);
        self.enable.set(mask);
    }

    /// Stops driving it from just after the present edge.
    #[track_caller]
    pub fn release(self) {
        self.enable.set(Bits::zero(self.width));
    }

    /// Its present level, whoever drives it.
    pub fn get(self) -> T {
        self.level.get()
    }

    /// That level, as a handle to wait on or to check.
    pub fn level(self) -> Out<T> {
        self.level
    }
}
