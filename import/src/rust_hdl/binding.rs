//! A netlist behind the ports of a rust-hdl block.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::Location;
use std::sync::{Arc, OnceLock};

use cyclane_hdl::names::listed;
use cyclane_hdl::{Error, Netlist, Verilog};
use rust_hdl_core::ast::{self, Wrapper};
use rust_hdl_core::atom::AtomKind;
use rust_hdl_core::block::Block;

use super::notes;
use super::tree::{BlockTree, Field, flat_name};

/// The pin that the builder adds where a register has a reset. A block need not have a port for it.
const RESET: &str = "rst";

/// Which pin of a netlist each port of a block is.
pub struct Binding {
    netlist: Netlist,
    ports: Vec<(String, BoundPin)>,
    wrapper: OnceLock<Wrapper>,
}

/// What a port is connected to.
#[derive(Clone, Copy, PartialEq)]
pub enum BoundPin {
    /// The top's clock of this index.
    Clock(usize),
    /// The top's input of this index.
    Input(usize),
    /// The top's output of this index.
    Output(usize),
    /// A clock or a reset that these settings do not need.
    Unused,
}

impl Binding {
    /// Matches the signals in a block's `fields` with the pins of `netlist`, by name.
    #[track_caller]
    pub fn new(mut netlist: Netlist, fields: &[(&str, &dyn Block)]) -> Result<Self, Error> {
        let site = Location::caller();
        netlist.remove_pads();
        let fields = BlockTree::ports(fields);
        let clocks = fields.iter().filter(|field| field.is_clock()).count();
        let pin = |field: &Field| match pin_of(&netlist, field, clocks == 1) {
            Ok(pin) => Ok((field.name.clone(), pin)),
            Err(fault) => Err(Error::new(site, format!("the port {field} {fault}"))),
        };
        let ports = fields.iter().map(pin).collect::<Result<Vec<_>, _>>()?;

        let top = netlist.top();
        let clocks =
            top.clocks.iter().enumerate().map(|(index, name)| (BoundPin::Clock(index), name));
        let inputs =
            top.inputs.iter().enumerate().map(|(index, port)| (BoundPin::Input(index), &port.name));
        for (pin, name) in clocks.chain(inputs) {
            let count = ports.iter().filter(|(_, own)| *own == pin).count();
            if count > 1 || count == 0 && name != RESET {
                let fault =
                    format!("the pin `{name}` of `{}` needs one port, but has {count}", top.name);
                return Err(Error::new(site, fault));
            }
        }
        Ok(Self { netlist, ports, wrapper: OnceLock::new() })
    }

    /// The hardware.
    pub fn netlist(&self) -> &Netlist {
        &self.netlist
    }

    /// Each port with its pin, in the order in which a `Probe` visits them.
    pub fn ports(&self) -> impl Iterator<Item = (&str, BoundPin)> {
        self.ports.iter().map(|(name, pin)| (name.as_str(), *pin))
    }

    /// What the block's `hdl` returns.
    pub fn hdl(self: &Arc<Self>) -> ast::Verilog {
        match notes::answer(|| self.clone()) {
            Some(()) => ast::Verilog::Empty,
            None => ast::Verilog::Wrapper(self.wrapper.get_or_init(|| self.wrap()).clone()),
        }
    }

    /// rust-hdl appends the modules of every block to one text. So their names end in a hash, which
    /// keeps different settings apart, and a guard drops the repeats of equal ones.
    fn wrap(&self) -> Wrapper {
        let mut hasher = DefaultHasher::new();
        Verilog::new(&self.netlist).to_string().hash(&mut hasher);
        let (hash, mut netlist) = (hasher.finish(), self.netlist.clone());
        netlist.rename_modules(|name| format!("{name:.100}_{hash:016x}"));
        let verilog = Verilog::unprefixed(&netlist);

        let port = |pin| self.ports().find(|&(_, own)| own == pin).map(|(name, _)| name);
        let mut connections = Vec::new();
        let mut connect = |pins: &[String], pin: fn(usize) -> BoundPin, otherwise| {
            for (index, name) in pins.iter().enumerate() {
                connections.push(format!("    .{name}({})", port(pin(index)).unwrap_or(otherwise)));
            }
        };
        connect(verilog.clocks(), BoundPin::Clock, "1'b0");
        connect(verilog.inputs(), BoundPin::Input, "1'b0");
        connect(verilog.outputs(), BoundPin::Output, "");
        Wrapper {
            code: format!("{} cyclane$core (\n{}\n);", verilog.top(), connections.join(",\n")),
            cores: format!(
                "\n`ifndef CYCLANE_{hash:016x}\n`define CYCLANE_{hash:016x}\n{verilog}`endif\n"
            ),
        }
    }
}

/// The pin of `field`, or what is wrong with it. A block's only clock is the netlist's only one.
fn pin_of(netlist: &Netlist, field: &Field, is_only_clock: bool) -> Result<BoundPin, String> {
    let (top, name) = (netlist.top(), flat_name(&field.name));
    let (pin, kind, pins): (fn(usize) -> BoundPin, _, _) = match field.kind {
        AtomKind::InputParameter if field.is_clock() => {
            let sole = (is_only_clock && top.clocks.len() == 1).then_some(0);
            let index = top.clocks.iter().position(|clock| *clock == name).or(sole);
            return Ok(index.map_or(BoundPin::Unused, BoundPin::Clock));
        }
        AtomKind::InputParameter => (BoundPin::Input, "inputs", &top.inputs),
        AtomKind::OutputParameter => (BoundPin::Output, "outputs", &top.outputs),
        _ => return Err("is neither an input nor an output".to_owned()),
    };
    let Some(index) = pins.iter().position(|pin| pin.name == name) else {
        if name == RESET && field.kind == AtomKind::InputParameter {
            return Ok(BoundPin::Unused);
        }
        let known = listed(pins.iter().map(|pin| &pin.name));
        return Err(format!("has no pin `{name}`; the {kind} of `{}` are {known}", top.name));
    };
    let (own, width) = (field.shape.width, top[pins[index].node].shape.width);
    let mismatch = || format!("has {own} bits, but its pin in `{}` has {width}", top.name);
    (own == width).then(|| pin(index)).ok_or_else(mismatch)
}
