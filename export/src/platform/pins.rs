//! The ports of the exported top, with the clocks that they belong to.

use cyclane_hdl::netlist::{Occurrence, Reset};
use cyclane_hdl::{Netlist, Verilog};

use crate::timing::{Endpoint, Through, Toward, Tracer};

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
    top_pins(&mut Tracer::new(netlist, &Verilog::new(netlist)))
}

pub fn top_pins(tracer: &mut Tracer<'_>) -> Vec<Pin> {
    const TOP: Occurrence = Occurrence::TOP;
    let (top, names) = (tracer.netlist.top(), tracer.names(TOP));
    let clock = |(index, name)| Pin::new(name, 1, Direction::Clock, Some(index));
    let mut pins = Vec::from_iter(names.clocks.iter().map(String::as_str).enumerate().map(clock));
    for (index, (port, name)) in top.inputs.iter().zip(&names.inputs).enumerate() {
        if names.pads.outside_enables.contains(&index) {
            continue;
        }
        let is_tristate = names.pads.inputs.contains(&index);
        let direction = if is_tristate { Direction::Inout } else { Direction::Input };
        let clock =
            tracer.clocks(Toward::Sinks, (TOP, port.node)).map(|[first, _]| tracer.nets.pin(first));
        let direct_sinks = tracer.ends(Toward::Sinks, Through::Wires, (TOP, port.node));
        let reset = direct_sinks.into_iter().find_map(|end| match end {
            Endpoint::Reset(.., kind) => Some(kind),
            _ => None,
        });
        pins.push(Pin { reset, ..Pin::new(name, top[port.node].shape.width, direction, clock) });
    }
    for (index, (port, name)) in top.outputs.iter().zip(&names.outputs).enumerate() {
        if !names.pads.halves.contains(&index) {
            let clock = tracer
                .clocks(Toward::Sources, (TOP, port.node))
                .map(|[first, _]| tracer.nets.pin(first));
            pins.push(Pin::new(name, top[port.node].shape.width, Direction::Output, clock));
        }
    }
    for ((_, edge), name) in top.clock_outputs.iter().zip(&names.clock_outputs) {
        pins.push(Pin::new(name, 1, Direction::Output, tracer.tree.top_clock(TOP, edge.clock)));
    }
    pins
}

impl Pin {
    fn new(name: &str, width: usize, direction: Direction, clock: Option<usize>) -> Self {
        Self { name: name.to_owned(), width, direction, clock, reset: None }
    }

    /// The name that the vendors' tools give one of its bits.
    pub(crate) fn bit(&self, index: usize) -> String {
        match self.width {
            1 => self.name.clone(),
            _ => format!("{}[{index}]", self.name),
        }
    }
}
