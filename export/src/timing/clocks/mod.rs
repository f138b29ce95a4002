//! The clocks that a design makes itself, and the constraints that declare them.

mod constraints;
mod nets;
mod plan;

use std::collections::{HashMap, HashSet};

pub use constraints::Dialect;
use cyclane_hdl::names::Namespace;
use cyclane_hdl::netlist::{InstanceTree, Occurrence, Op, PllRoot};
use cyclane_hdl::{Netlist, Verilog};
pub use nets::ClockNets;
use nets::{Maker, Point, Site};
use plan::{Clock, Grid};

use crate::error::Error;

/// Where a clock is defined, by the names that the Verilog has. A path starts with the instances
/// from the top down.
pub enum Object {
    /// A port of the top, or a bit of one.
    Port(String),
    /// The output of a register, or of a bit such as `count` and `[3]`.
    Register(Vec<String>, String),
    /// The logic that drives a wire.
    Wire(Vec<String>),
    /// A pin of a vendor's primitive.
    Primitive(Vec<String>, String),
    /// The output of this number of a PLL's primitive.
    Pll(Vec<String>, usize, String),
}

pub struct ClockPlan {
    nets: ClockNets,
    /// For each net.
    pub objects: Vec<Object>,
    clocks: Vec<Clock>,
    /// For each clock.
    names: Vec<String>,
}

/// The netlist with a mark on each wire of logic at which a clock is declared, if it has any. That
/// gives the wire a name, which synthesis keeps.
pub fn with_clock_wires_kept(netlist: &Netlist) -> Option<Netlist> {
    let mut tree = InstanceTree::new(netlist);
    let wires = ClockNets::new(netlist, &mut tree).all.into_iter().filter_map(|net| match net {
        (Site::Inner(at), Maker::Multiplexer(_) | Maker::Divider(..)) => {
            Some((tree.definition(at.place), at.node))
        }
        _ => None,
    });
    let wires = HashSet::<_>::from_iter(wires);
    let mut marked = (!wires.is_empty()).then(|| netlist.clone())?;
    for (module, node) in wires {
        if marked.modules()[module][node].attributes.iter().all(|(name, _)| name != "keep") {
            marked.add_attribute(module, node, "keep", "true");
        }
    }
    Some(marked)
}

impl ClockPlan {
    pub fn new(
        roots: &[PllRoot],
        verilog: &Verilog,
        tree: &mut InstanceTree<'_>,
        nets: &ClockNets,
    ) -> Result<Self, Error> {
        let mut plls = HashMap::new();
        for root in roots {
            for source in &root.sources {
                let place =
                    source.instances.iter().fold(Occurrence::TOP, |at, &own| tree.child(at, own));
                let net =
                    nets.all.get_index_of(&Site::Inner(Point { place, node: source.node, bit: 0 }));
                plls.extend(net.map(|net| (net, Grid { pin: root.pin, waveform: root.waveform })));
            }
        }
        let clocks = plan::clocks(nets, &plls).ok_or(Error::TooManyClocks(plan::MOST_CLOCKS))?;
        let objects = Vec::from_iter(nets.all.keys().map(|site| object(verilog, tree, site)));

        let (mut taken, mut names) = (Namespace::default(), Vec::<String>::new());
        for clock in &clocks {
            let own = match &objects[clock.net] {
                Object::Port(name) => name.clone(),
                Object::Register(path, bit) => path.join("_") + bit,
                Object::Wire(path) => path.join("_"),
                Object::Primitive(path, pin) | Object::Pll(path, _, pin) => {
                    format!("{}_{pin}", path[..path.len() - 1].join("_"))
                }
            };
            let mut wish = own.replace('[', "_").replace(']', "");
            let is_shared = clocks.iter().filter(|own| own.net == clock.net).nth(1).is_some();
            if let Some((master, _)) = clock.master.filter(|_| is_shared) {
                wish += &format!("_from_{:.100}", names[master]);
            }
            names.push(taken.claim(&wish));
        }
        Ok(Self { nets: nets.clone(), objects, clocks, names })
    }

    /// Whether all clocks on the two nets come from one pin.
    pub fn are_related(&self, nets: [usize; 2]) -> bool {
        self.agree(nets, |grid| grid.pin)
    }

    /// Whether they have the edges of one pin or of one output of a PLL, however gated or divided.
    pub fn share_edges(&self, nets: [usize; 2]) -> bool {
        self.agree(nets, |grid| grid)
    }

    fn agree<T: PartialEq>(&self, nets: [usize; 2], key: fn(Grid) -> T) -> bool {
        let mut keys =
            self.clocks.iter().filter(|own| nets.contains(&own.net)).map(|own| key(own.grid));
        keys.next().is_some_and(|first| keys.all(|own| own == first))
    }
}

fn object(verilog: &Verilog, tree: &InstanceTree<'_>, site: &Site) -> Object {
    let names = |place| verilog.names(tree.definition(place));
    let index = |width, bit| if width == 1 { String::new() } else { format!("[{bit}]") };
    let (top, top_names) = (tree.module(Occurrence::TOP), names(Occurrence::TOP));
    let Point { place, node, bit } = match *site {
        Site::Pin(pin) => return Object::Port(top_names.clocks[pin].clone()),
        Site::ClockOutput(port) => return Object::Port(top_names.clock_outputs[port].clone()),
        Site::Output(port, bit) => {
            let width = top[top.outputs[port].node].shape.width;
            return Object::Port(top_names.outputs[port].clone() + &index(width, bit));
        }
        Site::Inner(point) => point,
    };
    let upwards = std::iter::successors(tree.parent(place), |&(parent, _)| tree.parent(parent));
    let mut path =
        Vec::from_iter(upwards.map(|(parent, own)| names(parent).instances[own].clone()));
    path.reverse();

    let (module, own) = (tree.module(place), &tree.module(place)[node]);
    if let Op::Pll(clock) = &own.op {
        path.push(names(place).helper("u_primitive").to_owned());
        if module.primitive.is_some() {
            let digits = clock.pin.trim_matches(|c: char| !c.is_ascii_digit());
            return Object::Pll(path, digits.parse().unwrap_or(0), clock.pin.clone());
        }
        let number = module.outputs.iter().position(|port| port.name == clock.pin).unwrap_or(0);
        return Object::Pll(path, number, format!("CLKOUT{number}"));
    } else if let Some(output) = module.primitive.as_ref().and(module.outputs.first()) {
        path.push(names(place).helper("u_primitive").to_owned());
        return Object::Primitive(path, output.name.clone());
    }
    let name = names(place).nodes[node.index()].clone().expect("it is a register, or is kept");
    let bit = index(own.shape.width, bit);
    if module.is_state(node) {
        path.push(name);
        Object::Register(path, bit)
    } else {
        path.push(name + &bit);
        Object::Wire(path)
    }
}
