//! The simulation inside a generated block.

use std::sync::Arc;

use cyclane_hdl::{Bits, Error, Netlist};
use cyclane_import::rust_hdl::{Binding, Pin};
use cyclane_sim::{Engine, Input, Output, Simulator};
use rust_hdl_core::prelude::{Block, Verilog};

use super::ports::Port;

/// A netlist and, from the first `update`, its simulation. Exports and imports need none.
pub struct Core {
    binding: Arc<Binding>,
    running: Option<Box<Running>>,
}

struct Running {
    sim: Simulator,
    clocks: Vec<bool>,
    inputs: Vec<Input<Bits>>,
    outputs: Vec<Output<Bits>>,
    limbs: Vec<u64>,
}

impl Running {
    fn new(netlist: &Netlist) -> Result<Self, cyclane_sim::Error> {
        // rust-hdl's own scheduling takes longer than interpreting does, so compiling would not pay.
        let (sim, top) = (Simulator::new(netlist, Engine::Interpreted)?, netlist.top());
        Ok(Self {
            clocks: vec![false; top.clocks.len()],
            inputs: top
                .inputs
                .iter()
                .map(|port| sim.input(&port.name))
                .collect::<Result<_, _>>()?,
            outputs: top
                .outputs
                .iter()
                .map(|port| sim.output(&port.name))
                .collect::<Result<_, _>>()?,
            limbs: Vec::new(),
            sim,
        })
    }
}

impl Core {
    /// `netlist`, behind the signals in the named `fields`.
    #[track_caller]
    pub fn new(netlist: Netlist, fields: &[(&str, &dyn Block)]) -> Result<Self, Error> {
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
            Box::new(Running::new(self.binding.netlist()).unwrap_or_else(|error| panic!("{error}")))
        };
        let Running { sim, clocks, inputs, outputs, limbs } =
            &mut **self.running.get_or_insert_with(start);

        let (mut pins, mut has_changed) = (self.binding.ports().map(|(_, pin)| pin), is_first);
        each_port(&mut |port| {
            let pin = pins.next();
            if let Port::In(source) = port
                && (is_first || source.has_changed())
            {
                has_changed = true;
                match pin {
                    Some(Pin::Clock(index)) => clocks[index] = source.limb(0) == 1,
                    Some(Pin::Input(index)) => {
                        sim.set_limbs(inputs[index], |limb| source.limb(limb))
                    }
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
            if let (Some(Pin::Output(index)), Port::Out(sink)) = (pins.next(), port) {
                limbs.clear();
                limbs.extend(sim.get_limbs(outputs[index]));
                sink.set(limbs);
            }
        });
    }
}
