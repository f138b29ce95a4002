//! The ports of the exported top, with the clocks that they belong to.

use cyclane_hdl::netlist::{Occurrence, Reset};
use cyclane_hdl::{Netlist, Verilog};

use super::walk::{End, Through, Walker};

/// A port of the top, as the Verilog has it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pin {
    /// Its name in the Verilog.
    pub name: String,
    /// Its bits.
    pub width: usize,
    /// Who drives it.
    pub direction: Direction,
    /// The index of the top's clock that it is, or else that samples or launches it, if one does.
    pub clock: Option<usize>,
    /// How it resets registers, if it does so directly.
    pub reset: Option<Reset>,
}

/// Who drives a [`Pin`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// The outside, as a clock.
    Clock,
    /// The outside.
    Input,
    /// The design.
    Output,
    /// Either.
    Inout,
}

/// The ports of the exported top of `netlist`, with the clocks first.
pub fn pins(netlist: &Netlist) -> Vec<Pin> {
    of(&mut Walker::new(netlist, &Verilog::new(netlist)))
}

pub(super) fn of(walker: &mut Walker<'_>) -> Vec<Pin> {
    let (top, names) =
        (walker.netlist.top(), walker.verilog.names(walker.tree.definition(Occurrence::TOP)));
    let pin = |name: &String, width, direction, clock| Pin {
        name: name.clone(),
        width,
        direction,
        clock,
        reset: None,
    };
    let clocks = names.clocks.iter().zip(0..);
    let mut pins: Vec<Pin> =
        clocks.map(|(name, at)| pin(name, 1, Direction::Clock, Some(at))).collect();
    for (index, (port, name)) in top.inputs.iter().zip(&names.inputs).enumerate() {
        let is_tristate = names.pads.inputs.contains(&index);
        let direction = if is_tristate { Direction::Inout } else { Direction::Input };
        let clock = walker.sink_clocks(Occurrence::TOP, port.node).map(|[first, _]| first);
        let reset =
            walker.sinks(Occurrence::TOP, port.node, Through::Wires).into_iter().find_map(|end| {
                match end {
                    End::Reset(.., kind) => Some(kind),
                    _ => None,
                }
            });
        pins.push(Pin { reset, ..pin(name, top[port.node].shape.width, direction, clock) });
    }
    for (index, (port, name)) in top.outputs.iter().zip(&names.outputs).enumerate() {
        if !names.pads.halves.contains(&index) {
            let clock = walker.source_clocks(Occurrence::TOP, port.node).map(|[first, _]| first);
            pins.push(pin(name, top[port.node].shape.width, Direction::Output, clock));
        }
    }
    for ((_, edge), name) in top.clock_outputs.iter().zip(&names.clock_outputs) {
        pins.push(pin(name, 1, Direction::Output, Some(edge.clock)));
    }
    pins
}

impl Pin {
    /// The names that the vendors' tools give its bits.
    pub(super) fn bits(&self) -> impl Iterator<Item = String> {
        (0..self.width).map(|index| self.bit(index))
    }

    pub(super) fn bit(&self, index: usize) -> String {
        match self.width {
            1 => self.name.clone(),
            _ => format!("{}[{index}]", self.name),
        }
    }
}
