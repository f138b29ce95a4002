//! The top's inputs or outputs, indexed by name so that a batch finds those of each copy quickly.

use std::collections::BTreeMap;
use std::ops::Range;

use cyclane_hdl::Shape;
use cyclane_hdl::netlist::{Module, Port};

/// Neighbouring signals of a list, and their limbs.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Span {
    signals: [u32; 2],
    limbs: [u32; 2],
}

impl Span {
    #[inline]
    pub fn signals(self) -> Range<usize> {
        self.signals[0] as usize..self.signals[1] as usize
    }

    #[inline]
    pub fn limbs(self) -> Range<usize> {
        self.limbs[0] as usize..self.limbs[1] as usize
    }
}

pub(crate) struct PinIndex {
    pub shapes: Vec<Shape>,
    /// The first limb of each pin, and then the end of the last.
    limbs: Vec<usize>,
    pub by_name: BTreeMap<String, usize>,
}

impl PinIndex {
    pub fn new(top: &Module, ports: &[Port]) -> Self {
        let shapes = Vec::from_iter(ports.iter().map(|port| top[port.node].shape));
        let limbs =
            [0].into_iter().chain(top.limb_ranges(ports).iter().map(|own| own.end)).collect();
        let by_name = ports.iter().map(|port| port.name.clone()).zip(0..).collect();
        Self { shapes, limbs, by_name }
    }

    pub fn span(&self, pins: Range<usize>) -> Span {
        let signals = [pins.start, pins.end];
        Span {
            signals: signals.map(|pin| pin as u32),
            limbs: signals.map(|pin| self.limbs[pin] as u32),
        }
    }

    /// Those whose names start with `prefix`, in the netlist's order.
    pub fn starting_with(&self, prefix: &str) -> Vec<usize> {
        let rest = self.by_name.range(prefix.to_owned()..);
        let mut found =
            Vec::from_iter(rest.map_while(|(name, &pin)| name.starts_with(prefix).then_some(pin)));
        found.sort_unstable();
        found
    }
}
