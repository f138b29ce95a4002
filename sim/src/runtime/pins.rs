//! The top's inputs or outputs, indexed by name so that a batch finds those of each copy quickly.

use std::ops::Range;

use cyclane_hdl::Shape;
use cyclane_hdl::netlist::{Module, Port};

/// Neighbouring signals of a list, and their limbs.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Span {
    signals: [u32; 2],
    limbs: [u32; 2],
}

impl Span {
    pub fn new(signals: Range<usize>, limbs: Range<usize>) -> Self {
        let [signals, limbs] = [signals, limbs].map(|range| [range.start as u32, range.end as u32]);
        Self { signals, limbs }
    }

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
    /// The pins in the order of their names.
    sorted: Vec<usize>,
}

impl PinIndex {
    pub fn new(top: &Module, ports: &[Port]) -> Self {
        let shapes = Vec::from_iter(ports.iter().map(|port| top[port.node].shape));
        let mut limbs = vec![0];
        for (index, shape) in shapes.iter().enumerate() {
            limbs.push(limbs[index] + shape.width.div_ceil(64));
        }
        let mut sorted = Vec::from_iter(0..ports.len());
        sorted.sort_unstable_by_key(|&index| &ports[index].name);
        Self { shapes, limbs, sorted }
    }

    pub fn span(&self, pins: Range<usize>) -> Span {
        Span::new(pins.clone(), self.limbs[pins.start]..self.limbs[pins.end])
    }

    /// Of the `ports` that this indexes, the one called `name`.
    pub fn named(&self, ports: &[Port], name: &str) -> Option<usize> {
        let found = self.sorted.binary_search_by(|&index| ports[index].name.as_str().cmp(name));
        found.ok().map(|place| self.sorted[place])
    }

    /// Those whose names start with `prefix`, in the netlist's order.
    pub fn starting_with(&self, ports: &[Port], prefix: &str) -> Vec<usize> {
        let first = self.sorted.partition_point(|&index| ports[index].name.as_str() < prefix);
        let rest = self.sorted[first..].iter().copied();
        let mut found =
            Vec::from_iter(rest.take_while(|&index| ports[index].name.starts_with(prefix)));
        found.sort_unstable();
        found
    }
}
