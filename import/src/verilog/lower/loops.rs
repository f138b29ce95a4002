//! Combinational loops, judged bit by bit and through the hierarchy.
//!
//! A netlist follows whole words, so a word that feeds its own other bits looks like a loop, as a
//! carry chain does. The cells and ports on such a loop are [split](super::split) into bits, until
//! the loop is gone or is a true one.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexSet;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Reversed, Topo, Walker};

use super::nets::in_module;
use super::split;
use crate::yosys::{Bit, Cell, Design, Direction, Module};

/// For each output of a module, the inputs that it follows within a cycle.
type Paths = HashMap<String, BTreeSet<String>>;

type Nodes = BTreeSet<NodeIndex>;

/// Leaves `design` without a loop among its words, or says where its bits have one.
/// `order` has each module after its children.
pub fn untangle(design: &mut Design, order: &IndexSet<String>) -> Result<(), String> {
    let (mut paths, mut next) = (HashMap::new(), 0);
    while let Some(name) = order.get_index(next) {
        let module = &design.modules[name];
        let graph = Dependencies::of(module, &paths);
        let tangled = graph.tangled();
        if tangled.is_empty() {
            paths.insert(name.clone(), graph.paths());
            next += 1;
            continue;
        }
        let mut work = Splits::default();
        work.collect(design, &paths, name, &graph, &tangled, &|_| false);
        if work.cells.is_empty() && work.ports.is_empty() {
            return Err(in_module(design.source_name(name), &graph.describe_loop(&tangled)));
        }
        let changed = work.cells.iter().chain(&work.ports);
        next = changed.filter_map(|(module, _)| order.get_index_of(module)).fold(next, usize::min);
        for (module, cell) in &work.cells {
            split::cell(&mut design.modules[module], cell);
        }
        work.ports.iter().for_each(|(module, port)| split::port(design, module, port));
    }
    Ok(())
}

/// One output of a cell.
struct CellOutput<'a> {
    cell: (&'a String, &'a Cell),
    output: &'a str,
    /// The inputs of the cell that it follows within a cycle.
    inputs: Vec<&'a str>,
}

impl<'a> CellOutput<'a> {
    fn operands(&self) -> impl Iterator<Item = &'a Bit> {
        self.inputs.iter().flat_map(|input| self.cell.1.port(input))
    }
}

/// The combinational dependencies in one module.
struct Dependencies<'a> {
    module: &'a Module,
    /// An edge leads to each node that follows another.
    nodes: DiGraph<CellOutput<'a>, ()>,
    drivers: HashMap<Bit, NodeIndex>,
}

impl<'a> Dependencies<'a> {
    fn of(module: &'a Module, paths: &HashMap<String, Paths>) -> Self {
        let mut graph = Self { module, nodes: DiGraph::new(), drivers: HashMap::new() };
        for (name, cell) in &module.cells {
            let is_register = matches!(&*cell.kind, "$dff" | "$adff" | "$aldff");
            for (output, bits) in cell.ports(Direction::Output).filter(|_| !is_register) {
                let through = paths.get(&cell.kind).and_then(|paths| paths.get(output));
                let passes = |&input: &&str| match through {
                    Some(inputs) => inputs.contains(input),
                    None => cell.kind != "$dffsr" || matches!(input, "SET" | "CLR"),
                };
                let inputs =
                    cell.ports(Direction::Input).map(|(input, _)| input).filter(passes).collect();
                let node = graph.nodes.add_node(CellOutput { cell: (name, cell), output, inputs });
                let nets = bits.iter().filter(|bit| bit.net().is_some());
                graph.drivers.extend(nets.map(|&bit| (bit, node)));
            }
        }
        for node in graph.nodes.node_indices() {
            for source in graph.sources(graph.nodes[node].operands()) {
                graph.nodes.add_edge(source, node, ());
            }
        }
        graph
    }

    /// The nodes that drive `bits`.
    fn sources<'b>(&self, bits: impl IntoIterator<Item = &'b Bit>) -> Nodes {
        bits.into_iter().filter_map(|bit| self.drivers.get(bit).copied()).collect()
    }

    /// The nodes that are on loops, or between two of them.
    fn tangled(&self) -> Nodes {
        let is_loop =
            |group: &Vec<_>| group.len() > 1 || self.nodes.contains_edge(group[0], group[0]);
        let on_loops =
            Nodes::from_iter(kosaraju_scc(&self.nodes).into_iter().filter(is_loop).flatten());
        self.between(on_loops.clone(), on_loops)
    }

    /// The nodes on the paths from `first` to `last`.
    fn between(&self, first: Nodes, last: Nodes) -> Nodes {
        let search = |from| Dfs { stack: Vec::from_iter(from), ..Dfs::empty(&self.nodes) };
        let after = Nodes::from_iter(search(first).iter(&self.nodes));
        search(last).iter(Reversed(&self.nodes)).filter(|node| after.contains(node)).collect()
    }

    fn paths(&self) -> Paths {
        let ports = Vec::from_iter(self.module.ports(Direction::Input));
        let inputs: HashMap<&Bit, usize> = (ports.iter().zip(0..))
            .flat_map(|((_, port), index)| port.bits.iter().map(move |bit| (bit, index)))
            .collect();
        // For each node, a bit set of the inputs that it follows.
        let mut reached = vec![Vec::new(); self.nodes.node_count()];
        let gather = |bits: Vec<&Bit>, reached: &[Vec<u64>]| {
            let mut all = vec![0u64; ports.len().div_ceil(64)];
            for input in bits.iter().filter_map(|bit| inputs.get(bit)) {
                all[input / 64] |= 1 << (input % 64);
            }
            for source in self.sources(bits) {
                all.iter_mut().zip(&reached[source.index()]).for_each(|(all, more)| *all |= more);
            }
            all
        };
        for node in Topo::new(&self.nodes).iter(&self.nodes) {
            reached[node.index()] = gather(self.nodes[node].operands().collect(), &reached);
        }
        let outputs = self.module.ports(Direction::Output).map(|(name, port)| {
            let all = gather(port.bits.iter().collect(), &reached);
            let followed = (0..ports.len()).filter(|at| all[at / 64] >> (at % 64) & 1 == 1);
            (name.to_owned(), followed.map(|input| ports[input].0.to_owned()).collect())
        });
        outputs.collect()
    }

    fn describe_loop(&self, tangled: &Nodes) -> String {
        let (mut walk, mut node) = (IndexSet::new(), *tangled.first().expect("there is a loop"));
        while walk.insert(node) {
            let sources = self.sources(self.nodes[node].operands());
            node = *sources.intersection(tangled).next().expect("it follows a loop");
        }
        let round = &walk[walk.get_index_of(&node).expect("it was passed")..];
        let (mut steps, mut place) = (IndexSet::new(), String::new());
        for &node in round.iter().rev() {
            let CellOutput { cell: (_, cell), output, .. } = self.nodes[node];
            place = Some(cell.place()).filter(|own| !own.is_empty()).unwrap_or(place);
            if let Some((name, _)) = self.module.net_of(cell.port(output).first()) {
                steps.insert(format!("`{name}`{place}"));
            }
        }
        if steps.is_empty() {
            steps.insert(format!("an expression{place}"));
        }
        let steps = Vec::from_iter(steps).join(", ");
        format!("a combinational loop runs through {steps}; break it with a register")
    }
}

/// What is to be split, each with its module.
#[derive(Default)]
struct Splits {
    cells: IndexSet<(String, String)>,
    ports: IndexSet<(String, String)>,
    /// The paths through children that have been followed: a module, an output and inputs.
    followed: IndexSet<(String, String, Vec<String>)>,
}

impl Splits {
    /// Adds `nodes` of the module `name`, and what lies inside them. The loop comes in from the parent
    /// at the bits that are entries.
    fn collect(
        &mut self,
        design: &Design,
        paths: &HashMap<String, Paths>,
        name: &str,
        graph: &Dependencies<'_>,
        nodes: &Nodes,
        is_entry: &dyn Fn(&Bit) -> bool,
    ) {
        let is_on_loop = |bit: &Bit| {
            is_entry(bit) || graph.drivers.get(bit).is_some_and(|node| nodes.contains(node))
        };
        for &node in nodes {
            let CellOutput { cell: (cell_name, cell), output, inputs } = &graph.nodes[node];
            let Some(child) = design.modules.get(&cell.kind) else {
                if split::is_possible(cell) {
                    self.cells.insert((name.to_owned(), (*cell_name).clone()));
                }
                continue;
            };
            let inputs = inputs.iter().filter(|input| cell.port(input).iter().any(is_on_loop));
            let inputs = Vec::from_iter(inputs.map(|&input| input.to_owned()));
            if !self.followed.insert((cell.kind.clone(), (*output).to_owned(), inputs.clone())) {
                continue;
            }
            let words = inputs.iter().map(String::as_str).chain([*output]);
            let words = words.filter(|&port| child.ports[port].bits.len() > 1);
            self.ports.extend(words.map(|port| (cell.kind.clone(), port.to_owned())));
            let is_entry =
                |bit: &Bit| inputs.iter().any(|input| child.ports[input].bits.contains(bit));
            let inner = Dependencies::of(child, paths);
            let first =
                inner.nodes.node_indices().filter(|&at| inner.nodes[at].operands().any(is_entry));
            let between = inner.between(first.collect(), inner.sources(&child.ports[*output].bits));
            self.collect(design, paths, &cell.kind, &inner, &between, &is_entry);
        }
    }
}
