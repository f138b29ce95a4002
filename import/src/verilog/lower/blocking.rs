//! State that is assigned with `=`, which Yosys does not tell from `<=`.
//!
//! It changes before the nonblocking assignments of its instant do. The netlist can say that of a
//! latch. It cannot of a register, which matters where that is a clock.

use std::collections::{HashMap, HashSet};

use cyclane_hdl::refuse;
use indexmap::IndexMap;

use super::clocks::{ClockTracer, buffered, clock_of, is_latch, output_bit};
use super::state::is_register;
use crate::yosys::Direction::Input;
use crate::yosys::{Bit, Cell, Design};

const BLOCKING: &str = "cyclane_blocking";

/// Variables, each with its module.
type Variables = HashSet<(String, String)>;

/// Marks the `registers` that are assigned with `=`, and all latches but the `nonblocking` ones.
pub fn mark_blocking(design: &mut Design, registers: &Variables, nonblocking: &Variables) {
    let names = Vec::from_iter(design.modules.keys().map(|key| design.source_name(key).to_owned()));
    for (module, own) in design.modules.values_mut().zip(names) {
        let [registers, nonblocking] = [registers, nonblocking].map(|variables| {
            let has = |word: &str| variables.contains(&(own.clone(), word.to_owned()));
            // A net's name may also hold generate blocks, indices and fields.
            let nets = module.named_nets().filter(|(name, _)| name.split(['.', '[']).any(has));
            HashSet::<Bit>::from_iter(nets.flat_map(|(_, net)| net.bits.iter().copied()))
        });
        for cell in module.cells.values_mut() {
            let is_in = |bits: &HashSet<Bit>| cell.port("Q").iter().any(|bit| bits.contains(bit));
            if is_register(cell) && is_in(&registers) || is_latch(cell) && !is_in(&nonblocking) {
                cell.attributes.set(BLOCKING, "1".to_owned());
            }
        }
    }
}

pub fn is_blocking(cell: &Cell) -> bool {
    cell.attributes.flag(BLOCKING)
}

/// A bit in an instance.
type Point = (usize, Bit);
/// The bit that a clock is wired to, and whether it acts as that rises.
type Edge = (Point, bool);

/// What drives a bit.
enum Driver<'a> {
    /// A port leads here.
    Port(Point),
    /// This bit of the result of a cell.
    Cell(&'a Cell, usize),
}

struct Instance<'a> {
    key: &'a str,
    /// The instance around it, and its cell there.
    parent: Option<(usize, &'a Cell)>,
}

/// The design, with an entry for each instance.
struct Flat<'a, 't> {
    design: &'a Design,
    tracer: &'t mut ClockTracer<'a>,
    instances: Vec<Instance<'a>>,
    children: HashMap<(usize, *const Cell), usize>,
}

/// Refuses a clock that is a blocking register, if what it clocks would see the difference.
pub fn refuse_early_clocks<'a>(design: &'a Design, tracer: &mut ClockTracer<'a>, top: &'a str) {
    let mut cells = design.modules.values().flat_map(|module| module.cells.values());
    if !cells.any(|cell| is_register(cell) && is_blocking(cell)) {
        return;
    }
    let instances = vec![Instance { key: top, parent: None }];
    let mut flat = Flat { design, tracer, instances, children: HashMap::new() };
    let (mut at, mut clocked) = (0, IndexMap::<Edge, Vec<(usize, &Cell)>>::new());
    while let Some(&Instance { key, .. }) = flat.instances.get(at) {
        for cell in design.modules[key].cells.values() {
            if design.modules.contains_key(&cell.kind) {
                flat.children.insert((at, std::ptr::from_ref(cell)), flat.instances.len());
                flat.instances.push(Instance { key: &cell.kind, parent: Some((at, cell)) });
            }
        }
        at += 1;
    }
    for at in 0..flat.instances.len() {
        for cell in design.modules[flat.instances[at].key].cells.values() {
            if let Some(edge) = flat.edge(at, cell) {
                clocked.entry(edge).or_default().push((at, cell));
            }
        }
    }
    clocked.iter().for_each(|(&edge, cells)| flat.check(edge, cells));
}

impl<'a> Flat<'a, '_> {
    fn driver(&mut self, (at, bit): Point) -> Option<Driver<'a>> {
        let Instance { key, parent } = self.instances[at];
        let drivers = self.tracer.drivers(key);
        let Some(&(cell, port, index)) = drivers.cells.get(&bit) else {
            let (&(port, index), (outer, cell)) = (drivers.inputs.get(&bit)?, parent?);
            return Some(Driver::Port((outer, *cell.port(port).get(index)?)));
        };
        let Some(&child) = self.children.get(&(at, std::ptr::from_ref(cell))) else {
            return Some(Driver::Cell(cell, index));
        };
        Some(Driver::Port((child, output_bit(&self.design.modules[&cell.kind], port, index)?)))
    }

    /// The edge at which `cell` of the instance `at` acts.
    fn edge(&mut self, at: usize, cell: &Cell) -> Option<Edge> {
        let mut point = (at, *clock_of(cell)?);
        let mut rises = cell.is_active_high("CLK") || cell.is_active_high("TRG");
        // A loop is refused later.
        let mut seen = HashSet::new();
        while seen.insert(point) {
            match self.driver(point) {
                Some(Driver::Port(next)) => point = next,
                Some(Driver::Cell(cell, index)) => {
                    let Some((bit, inverts)) = buffered(cell, index) else { break };
                    (point.1, rises) = (bit, rises ^ inverts);
                }
                None => break,
            }
        }
        Some((point, rises))
    }

    /// Refuses the `cells` of `edge`, if that comes before a change of what they sample.
    fn check(&mut self, edge: Edge, cells: &[(usize, &'a Cell)]) {
        let (mut earlier, mut clock, mut last) = (HashSet::new(), None, edge);
        while let (at, Some(Driver::Cell(cell, _))) = (last.0.0, self.driver(last.0))
            && is_blocking(cell)
            && let Some(source) = self.edge(at, cell)
            && earlier.insert(source)
        {
            clock.get_or_insert((last.0, cell));
            last = source;
        }
        let Some((clock, divider)) = clock else { return };
        let mut seen = HashSet::new();
        for &(at, sampler) in cells {
            let bits = ["D", "EN", "ADDR", "DATA", "ARGS"].iter().flat_map(|own| sampler.port(own));
            let mut pending = Vec::from_iter(bits.map(|&bit| (at, bit)));
            while let Some(point @ (at, _)) = pending.pop() {
                match seen.insert(point).then(|| self.driver(point)).flatten() {
                    Some(Driver::Port(next)) => pending.push(next),
                    Some(Driver::Cell(cell, _)) if !is_register(cell) => {
                        let bits = cell.ports(Input).flat_map(|(_, bits)| bits);
                        pending.extend(bits.map(|&bit| (at, bit)));
                    }
                    Some(Driver::Cell(cell, _))
                        if !is_blocking(cell)
                            && self.edge(at, cell).is_some_and(|own| earlier.contains(&own)) =>
                    {
                        let [clock, data] = [clock, point].map(|(at, bit)| {
                            self.design.modules[self.instances[at].key].name_of(Some(&bit))
                        });
                        refuse(format!(
                            "the clock {clock}{} is assigned with `=`, so a block{} samples {data} \
                             before the same edge changes that, which cannot be imported; use a \
                             clock enable, or `<=` to sample after the change",
                            divider.place(),
                            sampler.place()
                        ));
                    }
                    _ => {}
                }
            }
        }
    }
}
