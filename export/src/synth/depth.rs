//! The deepest logic of a mapped design, through its hierarchy.

use std::collections::BTreeMap;

use cyclane_import::yosys::{Bit, Design, Direction, Module};

use super::cells::{Class, class, passes};

/// Logic between two registers, memories or pins.
///
/// Paths are ranked as if a DSP block were three look-up tables, and a cell of a carry chain an
/// eighth of one. That finds where to look, and is no timing analysis.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LogicPath {
    /// The signal at its start, after the instances that hold it.
    pub from: String,
    /// The register or the pin at its end.
    pub to: String,
    /// The look-up tables on it.
    pub luts: usize,
    /// The cells of carry chains and wide multiplexers.
    pub carries: usize,
    /// The DSP blocks that it passes without a register.
    pub dsps: usize,
}

/// One instance of a module. Its nets and then its cells are the vertices from `base` on.
struct MappedInstance<'a> {
    path: String,
    module: &'a Module,
    base: usize,
    nets: usize,
}

#[derive(Default)]
struct PathGraph<'a> {
    places: Vec<MappedInstance<'a>>,
    /// For each vertex: what it is, if it is a cell, and the vertices that follow it.
    classes: Vec<Option<Class>>,
    next: Vec<Vec<u32>>,
    /// Each net that is sampled, with the cell that does so, or itself if it is a pin.
    ends: Vec<(usize, usize)>,
}

pub fn deepest(design: &Design, top: &str) -> LogicPath {
    let mut graph = PathGraph::default();
    graph.place(design, &design.modules[top], String::new());
    // The order of their names decides among paths of equal depth.
    let ports = BTreeMap::from_iter(&design.modules[top].ports).into_values();
    for port in ports.filter(|port| port.direction != Direction::Input) {
        graph.ends.extend(port.bits.iter().filter_map(|bit| bit.net()).map(|net| (net, net)));
    }

    let (depths, before) = graph.longest();
    let Some(&(mut vertex, end)) = graph.ends.iter().max_by_key(|&&(net, _)| depths[net]) else {
        return LogicPath::default();
    };
    let mut path = LogicPath { to: graph.name(end), ..LogicPath::default() };
    // The start is the net furthest back, and a register's own if it is in another module.
    while let Some(earlier) = before[vertex] {
        match graph.classes[earlier] {
            Some(Class::Chain(_)) => path.carries += 1,
            Some(Class::Dsp(_)) => path.dsps += 1,
            Some(_) => path.luts += 1,
            None => {}
        }
        vertex = earlier;
    }
    LogicPath { from: graph.name(vertex), ..path }
}

impl<'a> PathGraph<'a> {
    /// Adds an instance of `module`, and returns its first vertex.
    fn place(&mut self, design: &'a Design, module: &'a Module, path: String) -> usize {
        let named = module.netnames.values().flat_map(|wire| &wire.bits);
        let (base, nets) =
            (self.next.len(), named.filter_map(|bit| bit.net()).max().unwrap_or(0) + 1);
        self.next.resize(base + nets + module.cells.len(), Vec::new());
        self.classes.resize(self.next.len(), None);
        self.places.push(MappedInstance { path: path.clone(), module, base, nets });

        for ((name, cell), vertex) in module.cells.iter().zip(base + nets..) {
            let child = design
                .definition(&cell.kind)
                .map(|child| (child, self.place(design, child, format!("{path}{name}."))));
            let has_logic = child.is_none()
                && cell.connections.keys().any(|port| !cell.drives(port) && passes(cell, port));
            self.classes[vertex] = Some(class(&cell.kind));
            for (port, bits) in &cell.connections {
                for (index, bit) in bits.iter().enumerate() {
                    let Some(net) = bit.net().map(|net| base + net) else { continue };
                    let inner = match child {
                        Some((child, base)) => {
                            child.ports[port].bits[index].net().map(|net| base + net)
                        }
                        None if cell.drives(port) => has_logic.then_some(vertex),
                        None if passes(cell, port) => Some(vertex),
                        None => {
                            self.ends.push((net, vertex));
                            None
                        }
                    };
                    match inner {
                        Some(inner) if cell.drives(port) => self.next[inner].push(net as u32),
                        Some(inner) => self.next[net].push(inner as u32),
                        None => {}
                    }
                }
            }
        }
        base
    }

    /// For each vertex, the weight of the heaviest path to it, and the vertex before it there.
    fn longest(&self) -> (Vec<u32>, Vec<Option<usize>>) {
        let mut waiting = vec![0u32; self.next.len()];
        self.next.iter().flatten().for_each(|&vertex| waiting[vertex as usize] += 1);
        let mut ready: Vec<usize> =
            (0..waiting.len()).filter(|&vertex| waiting[vertex] == 0).collect();
        let (mut depths, mut before) = (vec![0; waiting.len()], vec![None; waiting.len()]);
        while let Some(vertex) = ready.pop() {
            let weight = match self.classes[vertex] {
                None => 0,
                Some(Class::Chain(_)) => 1,
                Some(Class::Dsp(_)) => 24,
                Some(_) => 8,
            };
            for later in self.next[vertex].iter().map(|&later| later as usize) {
                if before[later].is_none() || depths[vertex] + weight > depths[later] {
                    (depths[later], before[later]) = (depths[vertex] + weight, Some(vertex));
                }
                waiting[later] -= 1;
                if waiting[later] == 0 {
                    ready.push(later);
                }
            }
        }
        (depths, before)
    }

    /// The author's name of a net, or of what a cell drives.
    fn name(&self, vertex: usize) -> String {
        let MappedInstance { path, module, base, nets } =
            &self.places[self.places.partition_point(|place| place.base <= vertex) - 1];
        let cell =
            (vertex - base).checked_sub(*nets).and_then(|index| module.cells.iter().nth(index));
        let bits: Vec<Bit> = match cell {
            Some((_, cell)) => {
                cell.ports(Direction::Output).flat_map(|port| port.1).copied().collect()
            }
            None => vec![Bit::Net(vertex - base)],
        };
        let holders = module.netnames.iter().filter(|(name, wire)| {
            !name.starts_with('$') && wire.bits.iter().any(|bit| bits.contains(bit))
        });
        // Yosys makes up longer names from the author's.
        let name = holders.map(|(name, _)| name).min_by_key(|name| name.len());
        let of_cell =
            cell.map(|(name, cell)| if name.starts_with('$') { &cell.kind } else { name });
        format!("{path}{}", name.or(of_cell).map_or("(unnamed)", String::as_str))
    }
}
