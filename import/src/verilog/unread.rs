//! Dead-code elimination that spares the wires which people look at.
//!
//! Yosys is told to keep every named net, and this drops what no output needs. But a wire that nothing
//! reads stays if it follows from what is left, as a simulator only computes it for a trace. And a
//! variable keeps all its registers or none, so that a struct has all its fields.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use crate::yosys::{Bit, Cell, Design, Direction, Module};

/// Marks the nets that the user keeps, and those that registers and latches drive, while Yosys still
/// tells them from their other names. Then it has all named nets kept.
pub const MARK_NETS: &str = "\
setattr -set cyclane_kept 1 a:keep w:* %i
setattr -set cyclane_state 1 t:$*dff* t:$*latch* %u %x:+[Q] w:* %i
setattr -set keep 1 w:* w:$* %d
";

/// The cells that hold no state, and that are never refused.
const LOGIC: &str = "$pos $neg $not $and $or $xor $xnor $reduce_and $reduce_or $reduce_xor \
    $reduce_xnor $reduce_bool $logic_not $logic_and $logic_or $add $sub $mul $eq $ne $eqx $nex $lt $le \
    $gt $ge $shl $shr $sshl $sshr $shift $shiftx $mux $pmux $bmux $demux $bwmux";

pub fn prune(design: &mut Design) {
    // A design that nests too deep is refused later.
    let Ok(order) = design.children_first(design.modules.keys().map(String::as_str)) else {
        return;
    };
    let (mut shunned, mut acting, mut spared) = (clock_nets(design), HashSet::new(), Vec::new());
    shunned.extend(open_inputs(design));
    for key in order {
        let (index, _, module) = design.modules.get_full(key).expect("it is in the design");
        let acts = |cell: &Cell| {
            let is_module = design.modules.contains_key(&cell.kind);
            let has_no_result =
                || cell.ports(Direction::Output).next().is_none() && memory(cell).is_none();
            cell.attributes.flag("keep")
                || if is_module { acting.contains(&*cell.kind) } else { has_no_result() }
        };
        let roots = Vec::from_iter(module.cells.values().map(acts));
        let keeps_nets = module.netnames.values().any(|net| net.attributes.flag("cyclane_kept"));
        if keeps_nets || roots.contains(&true) || module.attributes.flag("keep") {
            acting.insert(key);
        }
        let mut cells = Liveness::of(module, roots);
        cells.spare_wires(|bit| shunned.contains(&(index, bit)));
        spared.push((index, cells.is_live));
    }
    for (index, is_live) in spared {
        let (module, mut is_live) = (&mut design.modules[index], is_live.into_iter());
        module.cells.retain(|_, _| is_live.next() == Some(true));
        let Module { cells, ports, netnames, memories, .. } = module;
        let connected = cells.values().flat_map(|cell| cell.connections.values());
        let used: HashSet<&Bit> =
            connected.chain(ports.values().map(|port| &port.bits)).flatten().collect();
        let is_left = |bit: &Bit| {
            [Bit::ZERO, Bit::ONE].contains(bit) || bit.net().is_some() && used.contains(bit)
        };
        netnames.retain(|name, net| {
            ports.contains_key(name)
                || net.attributes.flag("cyclane_kept")
                || net.bits.iter().any(is_left)
        });
        let arrays: HashSet<&str> = cells.values().filter_map(memory).collect();
        memories.retain(|name, _| arrays.contains(name.trim_start_matches('\\')));
    }
}

fn memory(cell: &Cell) -> Option<&str> {
    cell.parameters.text("MEMID").map(|name| name.trim_start_matches('\\'))
}

/// The nets of each module that are wired to a clock input, through any ports. Logic that reads a clock
/// slows a simulation even if nothing reads that logic.
fn clock_nets(design: &Design) -> HashSet<(usize, Bit)> {
    let (mut links, mut pending) = (HashMap::<_, Vec<_>>::new(), Vec::new());
    for (index, module) in design.modules.values().enumerate() {
        for cell in module.cells.values() {
            let Some((child, _, inner)) = design.modules.get_full(&cell.kind) else {
                pending.extend(
                    [cell.port("CLK"), cell.port("TRG")]
                        .concat()
                        .into_iter()
                        .map(|bit| (index, bit)),
                );
                continue;
            };
            let pairs =
                inner.ports.iter().flat_map(|(name, port)| cell.port(name).iter().zip(&port.bits));
            for (&outer, &inner) in
                pairs.filter(|(outer, inner)| outer.net().and(inner.net()).is_some())
            {
                links.entry((index, outer)).or_default().push((child, inner));
                links.entry((child, inner)).or_default().push((index, outer));
            }
        }
    }
    let mut clocks = HashSet::new();
    while let Some(net) = pending.pop() {
        clocks.insert(net);
        pending.extend(links.remove(&net).unwrap_or_default());
    }
    clocks
}

/// The inputs of each module that some instance leaves undriven. To read one is worth a warning.
fn open_inputs(design: &Design) -> Vec<(usize, Bit)> {
    let mut open = Vec::new();
    for module in design.modules.values() {
        let results = module.cells.values().flat_map(|cell| nets(cell, Direction::Input));
        let inputs = module.ports(Direction::Input).flat_map(|(_, port)| &port.bits).copied();
        let driven = LazyCell::new(|| -> HashSet<Bit> {
            results.chain(inputs).chain([Bit::ZERO, Bit::ONE]).collect()
        });
        for cell in module.cells.values() {
            let Some((index, _, child)) = design.modules.get_full(&cell.kind) else { continue };
            for (name, port) in child.ports(Direction::Input) {
                let outer = cell.port(name);
                if outer.is_empty() || !outer.iter().all(|bit| driven.contains(bit)) {
                    open.extend(port.bits.iter().map(|&bit| (index, bit)));
                }
            }
        }
    }
    open
}

struct Liveness<'a> {
    module: &'a Module,
    /// The cells that drive each net.
    drivers: HashMap<Bit, Vec<usize>>,
    is_live: Vec<bool>,
}

/// The nets at the ports of `cell`, other than those of one direction.
fn nets(cell: &Cell, except: Direction) -> impl Iterator<Item = Bit> {
    let ports = cell
        .connections
        .iter()
        .filter(move |(port, _)| cell.port_directions.get(*port) != Some(&except));
    ports.flat_map(|(_, bits)| bits).copied().filter(|bit| bit.net().is_some())
}

impl<'a> Liveness<'a> {
    /// Finds the cells that the outputs and the `roots` need.
    fn of(module: &'a Module, roots: Vec<bool>) -> Self {
        let mut drivers = HashMap::<Bit, Vec<usize>>::new();
        // The cells that come with a live one: the writes of a memory, and the rest of a variable.
        let (mut groups, mut group_of) = (HashMap::<&str, Vec<usize>>::new(), HashMap::new());
        for (index, cell) in module.cells.values().enumerate() {
            nets(cell, Direction::Input)
                .for_each(|bit| drivers.entry(bit).or_default().push(index));
            if let Some(name) = memory(cell) {
                group_of.insert(index, name);
                groups
                    .entry(name)
                    .or_default()
                    .extend((!cell.kind.starts_with("$memrd")).then_some(index));
            }
        }
        for (name, net) in
            module.named_nets().filter(|(_, net)| net.attributes.flag("cyclane_state"))
        {
            let cells = net.bits.iter().filter_map(|bit| drivers.get(bit)).flatten().copied();
            for index in cells.filter(|&index| !module.cells[index].port("Q").is_empty()) {
                if group_of.insert(index, name) != Some(name) {
                    groups.entry(name).or_default().push(index);
                }
            }
        }

        let outputs = module.ports.values().filter(|port| port.direction != Direction::Input);
        let kept = module.netnames.values().filter(|net| net.attributes.flag("cyclane_kept"));
        let read = outputs.map(|port| &port.bits).chain(kept.map(|net| &net.bits)).flatten();
        let mut pending =
            Vec::from_iter(read.filter_map(|bit| drivers.get(bit)).flatten().copied());
        pending.extend((0..roots.len()).filter(|&index| roots[index]));
        let mut is_live = vec![false; roots.len()];
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut is_live[index], true) {
                let inputs = nets(&module.cells[index], Direction::Output);
                pending.extend(inputs.filter_map(|bit| drivers.get(&bit)).flatten());
                pending.extend(
                    group_of.get(&index).and_then(|name| groups.remove(name)).unwrap_or_default(),
                );
            }
        }
        Self { module, drivers, is_live }
    }

    /// Adds the logic that computes named nets from the inputs and the live cells, unless it would
    /// read a bit that `is_shunned`.
    fn spare_wires(&mut self, is_shunned: impl Fn(Bit) -> bool) {
        let Self { module, drivers, is_live } = self;
        let inputs = module.ports(Direction::Input).flat_map(|(_, port)| &port.bits);
        let inputs: HashSet<&Bit> = inputs.collect();
        // For each cell that might be spared, how many of its input bits wait for another such.
        let (mut waits, mut readers) = (HashMap::new(), HashMap::<usize, Vec<usize>>::new());
        for (index, cell) in module.cells.values().enumerate().filter(|&(index, _)| !is_live[index])
        {
            let source = |bit: Bit| match drivers.get(&bit).map(Vec::as_slice) {
                _ if is_shunned(bit) => None,
                Some(&[only]) => Some((!is_live[only]).then_some(only)),
                None if inputs.contains(&bit) => Some(None),
                _ => None,
            };
            let is_plain = LOGIC.split(' ').any(|kind| kind == cell.kind)
                && !cell.connections.values().flatten().any(|&bit| bit == Bit::FLOATING)
                && nets(cell, Direction::Input)
                    .all(|bit| drivers[&bit].len() == 1 && !inputs.contains(&bit));
            let sources: Option<Vec<_>> = nets(cell, Direction::Output).map(source).collect();
            if let Some(sources) = sources.filter(|_| is_plain) {
                waits.insert(index, sources.iter().flatten().count());
                sources
                    .into_iter()
                    .flatten()
                    .for_each(|source| readers.entry(source).or_default().push(index));
            }
        }
        let mut pending =
            Vec::from_iter(waits.iter().filter(|it| *it.1 == 0).map(|(&index, _)| index));
        while let Some(index) = pending.pop() {
            for reader in readers.remove(&index).unwrap_or_default() {
                let count = waits.get_mut(&reader).expect("it waits");
                *count -= 1;
                pending.extend((*count == 0).then_some(reader));
            }
        }

        let mut pending =
            Vec::from_iter(module.source_nets().flat_map(|(_, net)| &net.bits).copied());
        while let Some(bit) = pending.pop() {
            if let Some(&[index]) = drivers.get(&bit).map(Vec::as_slice)
                && waits.remove(&index) == Some(0)
            {
                is_live[index] = true;
                pending.extend(nets(&module.cells[index], Direction::Output));
            }
        }
    }
}
