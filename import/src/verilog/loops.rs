//! Combinational loops, judged bit by bit and through the hierarchy.
//!
//! A netlist follows whole words, so a word that feeds its own other bits looks like a loop, as a
//! carry chain does. The cells and ports on such a loop are [split](super::split) into bits, until
//! the loop is gone or is a true one.

use std::collections::{BTreeSet, HashMap};

use cyclane_hdl::limits;
use indexmap::IndexSet;

use super::json::{Bit, Cell, Design, Direction, Module};
use super::split;

/// For each output of a module, the inputs that it follows within a cycle.
type Paths = HashMap<String, BTreeSet<String>>;

/// The name of a module, and what is wrong in it.
type Fault = (String, String);

/// Leaves `design` without a loop among its words, or says where its bits have one.
pub(super) fn untangle(design: &mut Design) -> Result<(), Fault> {
    let mut order = IndexSet::new();
    for name in design.modules.keys() {
        children_first(design, name, 0, &mut order)?;
    }
    let (mut paths, mut next) = (HashMap::new(), 0);
    while let Some(name) = order.get_index(next) {
        let module = &design.modules[name];
        let graph = Graph::of(module, &paths);
        let tangled = graph.tangled();
        if tangled.is_empty() {
            paths.insert(name.clone(), graph.paths());
            next += 1;
            continue;
        }
        let mut work = Work::default();
        let is_entry =
            |bit: &Bit| graph.drivers.get(bit).is_some_and(|node| tangled.contains(node));
        work.collect(design, &paths, name, &graph, &tangled, &is_entry);
        if work.cells.is_empty() && work.ports.is_empty() {
            return Err((design.source_name(name).to_owned(), graph.describe_loop(&tangled)));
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

fn children_first(
    design: &Design,
    name: &String,
    depth: usize,
    order: &mut IndexSet<String>,
) -> Result<(), Fault> {
    if depth > limits::HIERARCHY_DEPTH {
        let message = format!("modules nest more than {} deep", limits::HIERARCHY_DEPTH);
        return Err((design.source_name(name).to_owned(), message));
    }
    if let Some(module) = design.modules.get(name).filter(|_| !order.contains(name)) {
        for cell in module.cells.values() {
            children_first(design, &cell.kind, depth + 1, order)?;
        }
        order.insert(name.clone());
    }
    Ok(())
}

/// One output of a cell.
struct Node<'a> {
    cell: (&'a String, &'a Cell),
    output: &'a str,
    /// The inputs of the cell that it follows within a cycle.
    inputs: Vec<&'a str>,
}

impl<'a> Node<'a> {
    fn operands(&self) -> impl Iterator<Item = &'a Bit> {
        self.inputs.iter().flat_map(|input| self.cell.1.port(input))
    }
}

struct Graph<'a> {
    module: &'a Module,
    nodes: Vec<Node<'a>>,
    drivers: HashMap<Bit, usize>,
    /// For each node, those that it follows, and those that follow it.
    before: Vec<BTreeSet<usize>>,
    after: Vec<BTreeSet<usize>>,
}

impl<'a> Graph<'a> {
    fn of(module: &'a Module, paths: &HashMap<String, Paths>) -> Self {
        let (mut nodes, mut drivers) = (Vec::new(), HashMap::new());
        for (name, cell) in &module.cells {
            let is_register = matches!(&*cell.kind, "$dff" | "$adff" | "$aldff");
            for (output, bits) in cell.ports(Direction::Output).filter(|_| !is_register) {
                let through = paths.get(&cell.kind).and_then(|paths| paths.get(output));
                let inputs = cell.ports(Direction::Input).map(|(input, _)| input);
                let inputs = inputs.filter(|&input| through.is_none_or(|all| all.contains(input)));
                let inputs =
                    inputs.filter(|&input| cell.kind != "$dffsr" || matches!(input, "SET" | "CLR"));
                let nets = bits.iter().filter(|bit| matches!(bit, Bit::Net(_)));
                drivers.extend(nets.map(|&bit| (bit, nodes.len())));
                nodes.push(Node { cell: (name, cell), output, inputs: inputs.collect() });
            }
        }
        let sources =
            |node: &Node<'_>| node.operands().filter_map(|bit| drivers.get(bit).copied()).collect();
        let before: Vec<BTreeSet<usize>> = nodes.iter().map(sources).collect();
        let mut after = vec![BTreeSet::new(); nodes.len()];
        for (node, sources) in before.iter().enumerate() {
            for &source in sources {
                after[source].insert(node);
            }
        }
        Self { module, nodes, drivers, before, after }
    }

    /// The nodes that are on loops, or between two of them.
    fn tangled(&self) -> BTreeSet<usize> {
        let mut all = BTreeSet::from_iter(0..self.nodes.len());
        for node in [sorted(&self.before, &self.after), sorted(&self.after, &self.before)].concat()
        {
            all.remove(&node);
        }
        all
    }

    fn paths(&self) -> Paths {
        let ports = |way| self.module.ports.iter().filter(move |(_, port)| port.direction == way);
        let names = Vec::from_iter(ports(Direction::Input).map(|(name, _)| name));
        let numbered = ports(Direction::Input).zip(0..);
        let inputs: HashMap<&Bit, usize> = numbered
            .flat_map(|((_, port), index)| port.bits.iter().map(move |bit| (bit, index)))
            .collect();
        // For each node, one bit for each input.
        let mut reached = vec![Vec::new(); self.nodes.len()];
        let gather = |bits: &mut dyn Iterator<Item = &Bit>, reached: &[Vec<u64>]| {
            let (mut all, mut sources) = (vec![0u64; names.len().div_ceil(64)], BTreeSet::new());
            for bit in bits {
                sources.extend(self.drivers.get(bit).copied());
                inputs.get(bit).inspect(|&&input| all[input / 64] |= 1 << (input % 64));
            }
            for source in sources {
                all.iter_mut().zip(&reached[source]).for_each(|(all, more)| *all |= more);
            }
            all
        };
        for node in sorted(&self.before, &self.after) {
            reached[node] = gather(&mut self.nodes[node].operands(), &reached);
        }
        let outputs = ports(Direction::Output).map(|(name, port)| {
            let all = gather(&mut port.bits.iter(), &reached);
            let followed =
                (0..names.len()).filter(|input| all[input / 64] >> (input % 64) & 1 == 1);
            (name.clone(), followed.map(|input| names[input].clone()).collect())
        });
        outputs.collect()
    }

    /// The nodes on the way from the bits that are entries to `exits`.
    fn between(&self, is_entry: &dyn Fn(&Bit) -> bool, exits: &[Bit]) -> BTreeSet<usize> {
        let first = (0..self.nodes.len()).filter(|&node| self.nodes[node].operands().any(is_entry));
        let last = exits.iter().filter_map(|bit| self.drivers.get(bit).copied());
        &reachable(first.collect(), &self.after) & &reachable(last.collect(), &self.before)
    }

    fn describe_loop(&self, tangled: &BTreeSet<usize>) -> String {
        let mut walk = IndexSet::new();
        let mut node = *tangled.first().expect("there is a loop");
        while walk.insert(node) {
            node = *self.before[node].intersection(tangled).next().expect("it follows a loop");
        }
        let round =
            walk.iter().skip_while(|&&passed| passed != node).map(|&node| &self.nodes[node]);
        let (mut steps, mut place) = (IndexSet::new(), String::new());
        for Node { cell: (_, cell), output, .. } in Vec::from_iter(round).into_iter().rev() {
            place = Some(cell.place()).filter(|own| !own.is_empty()).unwrap_or(place);
            if let Some((name, _)) = self.module.net_of(cell.port(output).first()) {
                steps.insert(format!("`{name}`{place}"));
            }
        }
        let steps = if steps.is_empty() {
            format!("an expression{place}")
        } else {
            Vec::from_iter(steps).join(", ")
        };
        format!("a combinational loop runs through {steps}; break it with a register")
    }
}

/// The nodes that no loop leads to, each after those that it follows.
fn sorted(before: &[BTreeSet<usize>], after: &[BTreeSet<usize>]) -> Vec<usize> {
    let mut waiting = Vec::from_iter(before.iter().map(BTreeSet::len));
    let mut order = Vec::from_iter((0..before.len()).filter(|&node| waiting[node] == 0));
    let mut next = 0;
    while let Some(&node) = order.get(next) {
        for &follower in &after[node] {
            waiting[follower] -= 1;
            order.extend((waiting[follower] == 0).then_some(follower));
        }
        next += 1;
    }
    order
}

fn reachable(mut pending: Vec<usize>, edges: &[BTreeSet<usize>]) -> BTreeSet<usize> {
    let mut reached = BTreeSet::new();
    while let Some(node) = pending.pop() {
        if reached.insert(node) {
            pending.extend(&edges[node]);
        }
    }
    reached
}

/// What is to be split, each with its module.
#[derive(Default)]
struct Work {
    cells: IndexSet<(String, String)>,
    ports: IndexSet<(String, String)>,
    /// The paths through children that have been followed: a module, an output and inputs.
    followed: IndexSet<(String, String, Vec<String>)>,
}

impl Work {
    /// Adds `nodes` of the module `name`, and what lies inside them. The loop comes in by entries.
    fn collect(
        &mut self,
        design: &Design,
        paths: &HashMap<String, Paths>,
        name: &str,
        graph: &Graph<'_>,
        nodes: &BTreeSet<usize>,
        is_entry: &dyn Fn(&Bit) -> bool,
    ) {
        let is_on_loop = |bit: &Bit| {
            is_entry(bit) || graph.drivers.get(bit).is_some_and(|node| nodes.contains(node))
        };
        for Node { cell: (cell_name, cell), output, inputs } in
            nodes.iter().map(|&node| &graph.nodes[node])
        {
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
            let inner = Graph::of(child, paths);
            let between = inner.between(&is_entry, &child.ports[*output].bits);
            self.collect(design, paths, &cell.kind, &inner, &between, &is_entry);
        }
    }
}
