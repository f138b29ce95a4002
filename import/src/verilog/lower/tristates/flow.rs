//! Where in a design a `z` can go.

use std::collections::HashSet;

use super::cells::{self, NET, PAD};
use crate::yosys::Direction::{Input, Output};
use crate::yosys::{Bit, Cell, Design, Module};

/// A bit of the module of this index. It stands for that bit in all instances.
pub type Place = (usize, Bit);

/// What a `z` passes on its way from one bit to another.
#[derive(Clone, Copy, PartialEq)]
enum Passage {
    Plain,
    Register,
    SharedNet,
}

/// The inputs of `cell` that it passes on bit for bit, and its output.
pub fn data_ports(cell: &Cell) -> Option<(&'static [&'static str], &'static str)> {
    match &*cell.kind {
        "$mux" | "$pmux" => Some((&["A", "B"], "Y")),
        "$pos" | "$buf" if cell.port("A").len() == cell.port("Y").len() => Some((&["A"], "Y")),
        "$dff" | "$adff" | "$dlatch" | "$adlatch" => Some((&["D"], "Q")),
        "$aldff" => Some((&["D", "AD"], "Q")),
        _ => None,
    }
}

/// The bits that an input or a cell drives.
pub fn drivers_of(module: &Module) -> HashSet<Bit> {
    let results = module.cells.values().flat_map(|cell| cell.ports(Output)).map(|(_, bits)| bits);
    results.chain(module.ports(Input).map(|(_, port)| &port.bits[..])).flatten().copied().collect()
}

#[derive(Default)]
pub struct Flow {
    /// From which bit to which.
    edges: Vec<(Place, Place, Passage)>,
    /// The constant `z` of each module.
    literals: Vec<Place>,
    /// The bits that float without one: those that nothing drives, and the top's pins.
    open: Vec<Place>,
}

impl Flow {
    pub fn of(design: &Design) -> Self {
        let mut flow = Self::default();
        for (index, module) in design.modules.values().enumerate() {
            flow.literals.push((index, Bit::FLOATING));
            let (driven, nets) = (drivers_of(module), module.netnames.values());
            let given =
                nets.clone().flat_map(|net| net.bits.iter().zip(net.attributes.digits("init")));
            let given =
                HashSet::<&Bit>::from_iter(given.filter(|own| own.1 != b'x').map(|own| own.0));
            let bits = nets.flat_map(|net| &net.bits).filter(|bit| bit.net().is_some());
            let open = bits.filter(|bit| !driven.contains(bit) && !given.contains(bit));
            flow.open.extend(open.map(|&bit| (index, bit)));
            module.cells.values().for_each(|cell| flow.add_cell(design, index, cell));
        }
        flow
    }

    fn add_cell(&mut self, design: &Design, index: usize, cell: &Cell) {
        let mut pass = |from: Place, to: Place, passage| {
            if from.1.net().is_some() || from.1 == Bit::FLOATING {
                self.edges.extend(to.1.net().map(|_| (from, to, passage)));
            }
        };
        if let Some((inner, _, child)) = design.modules.get_full(&cell.kind) {
            for (name, port) in &child.ports {
                for (at, &own) in port.bits.iter().enumerate() {
                    match (port.direction, cell.port(name).get(at)) {
                        (Input, None | Some(&Bit::FLOATING)) => self.open.push((inner, own)),
                        (Input, Some(&outer)) => pass((index, outer), (inner, own), Passage::Plain),
                        (_, Some(&outer)) => pass((inner, own), (index, outer), Passage::Plain),
                        (_, None) => {}
                    }
                }
            }
        } else if let Some((inputs, output)) = data_ports(cell) {
            let (results, passage) = match output {
                "Q" => (cell.port(output), Passage::Register),
                _ => (cell.port(output), Passage::Plain),
            };
            let cleared = cell
                .parameters
                .digits("ARST_VALUE")
                .into_iter()
                .map(|own| Bit::Constant(own.into()));
            let sources = inputs.iter().flat_map(|port| cell.port(port)).copied().chain(cleared);
            for (from, &to) in sources.zip(results.iter().cycle()) {
                pass((index, from), (index, to), passage);
            }
        } else if cells::is_resolver(cell) {
            let results = cell.port("Y").iter().zip(cells::pulls(cell)).enumerate();
            for (at, (&to, _)) in results.filter(|(_, (_, pull))| pull.is_none()) {
                if cell.kind == PAD || cells::drivers(cell).next().is_none() {
                    self.open.push((index, to));
                }
                for (_, bits) in cells::drivers(cell).filter(|_| cell.kind == NET) {
                    pass((index, bits[at]), (index, to), Passage::SharedNet);
                }
            }
        }
    }

    /// The bits that may be `z`.
    pub fn floating(&self) -> HashSet<Place> {
        reach(self.literals.iter().chain(&self.open).copied(), self.forwards(|_| true))
    }

    /// Those that an author has meant to be: not an open net, nor a register that samples a bus.
    pub fn deliberate(&self) -> HashSet<Place> {
        let drivers = reach(self.literals.clone(), self.forwards(|own| own != Passage::SharedNet));
        reach(drivers, self.forwards(|own| own != Passage::Register))
    }

    /// The bits among `floating` whose `z` can reach one of `sinks`.
    pub fn leading_to(&self, mut sinks: Vec<Place>, floating: &HashSet<Place>) -> HashSet<Place> {
        sinks.retain(|sink| floating.contains(sink));
        let edges = self.edges.iter().filter(|(from, ..)| floating.contains(from));
        reach(sinks, edges.map(|&(from, to, _)| (to, from)))
    }

    fn forwards(&self, passes: fn(Passage) -> bool) -> impl Iterator<Item = (Place, Place)> {
        self.edges.iter().filter(move |own| passes(own.2)).map(|&(from, to, _)| (from, to))
    }
}

/// `starts`, and all that `edges` lead to from there.
fn reach(
    starts: impl IntoIterator<Item = Place>,
    edges: impl Iterator<Item = (Place, Place)>,
) -> HashSet<Place> {
    let key = |(module, bit): Place| (module, bit.net());
    let mut edges = Vec::from_iter(edges);
    edges.sort_unstable_by_key(|&(from, _)| key(from));
    let (mut pending, mut reached) = (Vec::from_iter(starts), HashSet::new());
    while let Some(place) = pending.pop() {
        if reached.insert(place) {
            let first = edges.partition_point(|&(from, _)| key(from) < key(place));
            pending.extend(edges[first..].iter().take_while(|own| own.0 == place).map(|own| own.1));
        }
    }
    reached
}
