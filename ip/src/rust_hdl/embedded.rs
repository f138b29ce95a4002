//! The simulation inside a generated block.

use std::sync::Arc;

use cyclane_hdl::{Bits, Error, Netlist};
use cyclane_import::rust_hdl::{Binding, BoundPin};
use cyclane_sim::{Engine, Input, Output, Simulator};
use rust_hdl_core::prelude::{Block, Verilog};

use super::ports::Port;

/// A netlist and, from the first `update`, its simulation. Exports and imports need none.
pub struct Embedded {
    binding: Arc<Binding>,
    running: Option<Box<Simulation>>,
}

struct Simulation {
    sim: Simulator,
    clocks: Vec<bool>,
    inputs: Vec<Input<Bits>>,
    outputs: Vec<Output<Bits>>,
    limbs: Vec<u64>,
}

impl Simulation {
    fn new(netlist: &Netlist) -> Result<Self, cyclane_sim::Error> {
        // rust-hdl's own scheduling takes longer than interpreting does, so compiling would not pay.
        let (sim, top) = (Simulator::new(netlist, Engine::Interpreted)?, netlist.top());
        let inputs: Result<_, _> = top.inputs.iter().map(|port| sim.input(&port.name)).collect();
        let outputs: Result<_, _> = top.outputs.iter().map(|port| sim.output(&port.name)).collect();
        let clocks = vec![false; top.clocks.len()];
        Ok(Self { sim, clocks, inputs: inputs?, outputs: outputs?, limbs: Vec::new() })
    }
}

impl Embedded {
    /// `netlist`, behind the signals in the named `fields`.
    #[track_caller]
    pub fn new(netlist: Netlist, fields: &[(&str, &dyn Block)]) -> Result<Self, Error> {
        if netlist.pll_roots().is_ok_and(|roots| !roots.is_empty()) {
            let message = "a PLL needs to know the time, which a block of rust-hdl does not";
            return Err(Error::new(std::panic::Location::caller(), message.to_owned()));
        }
        Ok(Self { binding: Arc::new(Binding::new(netlist, fields)?), running: None })
    }

    /// What the block's `hdl` returns.
    pub fn hdl(&self) -> Verilog {
        self.binding.hdl()
    }

    /// Follows the inputs, and then the clocks, so that an edge samples what a `DFF` would.
    ///
    /// # Panics
    ///
    /// If the netlist cannot be simulated, which `update` has no other way to say.
    pub fn update(&mut self, mut each_port: impl FnMut(&mut dyn FnMut(Port<'_>))) {
        let is_first = self.running.is_none();
        let start = || {
            Box::new(
                Simulation::new(self.binding.netlist()).unwrap_or_else(|error| panic!("{error}")),
            )
        };
        let Simulation { sim, clocks, inputs, outputs, limbs } =
            &mut **self.running.get_or_insert_with(start);

        let (mut pins, mut has_changed) = (self.binding.ports().map(|(_, pin)| pin), is_first);
        each_port(&mut |port| {
            let pin = pins.next();
            if let Port::In(is_new, limb) = port
                && (is_first || is_new)
            {
                has_changed = true;
                match pin {
                    Some(BoundPin::Clock(index)) => clocks[index] = limb(0) == 1,
                    Some(BoundPin::Input(index)) => sim.set_limbs(inputs[index], limb),
                    _ => {}
                }
            }
        });
        if !has_changed {
            return;
        }
        sim.drive_clocks(clocks);

        let mut pins = self.binding.ports().map(|(_, pin)| pin);
        each_port(&mut |port| {
            if let (Some(BoundPin::Output(index)), Port::Out(sink)) = (pins.next(), port) {
                limbs.clear();
                limbs.extend(sim.get_limbs(outputs[index]));
                sink.set(limbs);
            }
        });
    }
}
