//! Finds the nets at which a timing analyser must be told of a clock.
//!
//! Analysers follow a clock through buffers, inverters and gates, so those make no new one.

use std::collections::{HashMap, HashSet};

use cyclane_hdl::netlist::{
    Binary, Edge, InstanceTree, Module, NodeId, Occurrence, Op, Statement, Tristate, Unary,
};
use cyclane_hdl::{Domain, Netlist};
use indexmap::IndexMap;

/// The levels of logic through which a clock is followed.
const MOST_LEVELS: usize = 64;

/// One bit of a node, in one instance of its module.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Point {
    pub place: Occurrence,
    pub node: NodeId,
    pub bit: usize,
}

/// A clock as it arrives somewhere: the index of its net, and whether it has been inverted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Source {
    pub net: usize,
    pub is_inverted: bool,
}

/// Where a clock is defined.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Site {
    /// A clock input of the top.
    Pin(usize),
    Inner(Point),
    /// A bit of an output of the top.
    Output(usize, usize),
    /// One of the top's `clock_outputs`.
    ClockOutput(usize),
}

/// What makes a clock.
#[derive(Clone)]
pub enum Maker {
    Pin,
    Pll(Source),
    /// A register that changes as its source rises, with at least so many of those in a period.
    Register(Source, u64),
    /// A gate that passes one pulse in so many.
    Divider(Source, u64),
    Multiplexer(Vec<Source>),
    /// It only leaves the design.
    Forwarded(Source),
}

/// Each net comes after its sources, and the top's clock inputs are first.
#[derive(Clone)]
pub struct ClockNets {
    pub all: IndexMap<Site, Maker>,
    /// The net behind each generated clock of an instance.
    generated: HashMap<(Occurrence, usize), Source>,
    /// The net that opens each latch, if a clock does.
    latches: HashMap<(Occurrence, NodeId), Source>,
}

struct Search<'a, 't> {
    tree: &'t mut InstanceTree<'a>,
    nets: IndexMap<Site, Maker>,
    /// The registers that clock something with no logic between. Others are taken for enables.
    clocking: HashSet<Point>,
    known: HashMap<(Point, bool), Option<Source>>,
}

impl ClockNets {
    pub fn new(netlist: &Netlist, tree: &mut InstanceTree<'_>) -> Self {
        let pins = (0..netlist.top().clocks.len()).map(|pin| (Site::Pin(pin), Maker::Pin));
        let (clocking, known, mut generated, mut latches) = Default::default();
        let mut search = Search { tree, nets: pins.collect(), clocking, known };
        let places = places_with_clock_logic(netlist, search.tree);

        let (mut clocks, mut enables) = (Vec::new(), Vec::new());
        for &place in &places {
            let (module, point) = (search.tree.module(place), |node| Point { place, node, bit: 0 });
            let own = (module.clocks.len()..).zip(&module.generated_clocks);
            clocks.extend(own.map(|(clock, &node)| (clock, point(node))));
            enables.extend(module.indexed_nodes().filter_map(|(id, node)| match &node.op {
                Op::Latch(latch) => Some((id, point(latch.enable))),
                _ => None,
            }));
        }
        for point in clocks.iter().map(|own| own.1).chain(enables.iter().map(|own| own.1)) {
            let (driver, _) = search.driver(point);
            search.clocking.insert(driver);
        }
        for (clock, point) in clocks {
            let source = search.source(point, true, 0);
            HashMap::extend(&mut generated, source.map(|own| ((point.place, clock), own)));
        }
        for (latch, point) in enables {
            let source = search.source(point, false, 0);
            HashMap::extend(&mut latches, source.map(|own| ((point.place, latch), own)));
        }
        search.add_outputs(netlist.top(), !places.is_empty());
        Self { all: search.nets, generated, latches }
    }

    /// The net of `clock` of the module at `place`. A generated one may come from no clock at all.
    pub fn of_clock(
        &self,
        tree: &InstanceTree<'_>,
        place: Occurrence,
        clock: usize,
    ) -> Option<usize> {
        match tree.module(place).generated_clock(clock) {
            Some(_) => Some(self.generated.get(&(place, clock))?.net),
            None => tree.top_clock(place, clock),
        }
    }

    pub fn of_latch(&self, place: Occurrence, latch: NodeId) -> Option<usize> {
        Some(self.latches.get(&(place, latch))?.net)
    }

    /// The top's clock from which `net` comes, or the first of several.
    pub fn pin(&self, net: usize) -> usize {
        match &self.all[net] {
            Maker::Pin => net,
            Maker::Multiplexer(sources) => self.pin(sources[0].net),
            Maker::Pll(source)
            | Maker::Register(source, _)
            | Maker::Divider(source, _)
            | Maker::Forwarded(source) => self.pin(source.net),
        }
    }
}

/// The instances in which a clock is a value or a latch stands, and those around them.
fn places_with_clock_logic(netlist: &Netlist, tree: &mut InstanceTree<'_>) -> Vec<Occurrence> {
    let mut has_any: Vec<bool> = Vec::new();
    for module in netlist.modules() {
        let own = module.nodes.iter().any(|node| matches!(node.op, Op::Latch(_)));
        let below = module.instances.iter().any(|child| has_any[child.module]);
        has_any.push(own || below || module.has_clock_values());
    }
    let (mut found, mut pending) = (Vec::new(), vec![Occurrence::TOP]);
    while let Some(place) = pending.pop() {
        if has_any[tree.definition(place)] {
            found.push(place);
            let children = (0..tree.module(place).instances.len()).rev();
            pending.extend(children.map(|child| tree.child(place, child)));
        }
    }
    found
}

impl Search<'_, '_> {
    fn add_outputs(&mut self, top: &Module, has_clock_logic: bool) {
        let place = Occurrence::TOP;
        for (index, port) in top.outputs.iter().enumerate().filter(|_| has_clock_logic) {
            let is_half = |pin: &Tristate| [pin.output, pin.enable].contains(&index);
            let width = top[port.node].shape.width;
            for bit in (0..width).filter(|_| !top.tristates.iter().any(is_half)) {
                let source = self.source(Point { place, node: port.node, bit }, false, 0);
                // A counter that leaves whole is data, even if one of its bits is a clock too.
                let is_data =
                    |own: &Source| width > 1 && matches!(self.nets[own.net], Maker::Register(..));
                if let Some(source) = source.filter(|own| !is_data(own)) {
                    self.add(Site::Output(index, bit), Maker::Forwarded(source));
                }
            }
        }
        for (index, &(_, edge)) in top.clock_outputs.iter().enumerate() {
            if let Some(source) = self.edge(place, edge, 0) {
                self.add(Site::ClockOutput(index), Maker::Forwarded(source));
            }
        }
    }

    fn add(&mut self, site: Site, maker: Maker) -> Source {
        let entry = self.nets.entry(site);
        let net = entry.index();
        entry.or_insert(maker);
        Source { net, is_inverted: false }
    }

    /// What drives `point` through wires, ports and inverters, and whether it is inverted on the way.
    fn driver(&mut self, mut point: Point) -> (Point, bool) {
        let mut is_inverted = false;
        loop {
            let (module, Point { place, node, bit }) = (self.tree.module(point.place), point);
            let next = match module[node].op {
                Op::Unary(Unary::Not, source) => {
                    is_inverted = !is_inverted;
                    Some((source, bit))
                }
                _ => module.wired_bit(node, bit),
            };
            point = match (next, self.tree.port_driver(place, node)) {
                (Some((node, bit)), _) => Point { place, node, bit },
                (_, Some((place, node))) => Point { place, node, bit },
                _ => return (point, is_inverted),
            };
        }
    }

    /// The clock that rises at `edge` of the module at `place`.
    fn edge(&mut self, place: Occurrence, edge: Edge, level: usize) -> Option<Source> {
        let source = match self.tree.module(place).generated_clock(edge.clock) {
            Some(node) => self.source(Point { place, node, bit: 0 }, true, level)?,
            None => Source { net: self.tree.top_clock(place, edge.clock)?, is_inverted: false },
        };
        Some(Source { is_inverted: source.is_inverted != edge.falling, ..source })
    }

    /// The clock at `point`, if it carries one. Where it `is_clock` for sure, so is a register.
    fn source(&mut self, point: Point, is_clock: bool, level: usize) -> Option<Source> {
        let (point, is_inverted) = self.driver(point);
        let key = (point, is_clock);
        if !self.known.contains_key(&key) && level < MOST_LEVELS {
            // A register may clock itself.
            self.known.insert(key, None);
            let made = self.made_at(point, is_clock, level + 1);
            self.known.insert(key, made);
        }
        let source = (*self.known.get(&key)?)?;
        Some(Source { is_inverted: source.is_inverted != is_inverted, ..source })
    }

    fn made_at(&mut self, point: Point, is_clock: bool, level: usize) -> Option<Source> {
        let (module, site) = (self.tree.module(point.place), Site::Inner(point));
        let clocks_something = self.clocking.contains(&point);
        let mut among = |nodes: &[NodeId], bit, is_clock| {
            let mut sources: Vec<Source> = Vec::new();
            for &node in nodes {
                let own = self.source(Point { node, bit, ..point }, is_clock, level);
                sources.extend(own.filter(|own| sources.iter().all(|other| other.net != own.net)));
            }
            Some(sources).filter(|sources| !sources.is_empty())
        };
        let sources = match module[point.node].op {
            Op::Clock(clock) => {
                return self.edge(point.place, Edge { clock, falling: false }, level);
            }
            Op::Pll(ref clock) => {
                let reference = among(&[clock.reference], 0, true)?[0];
                return Some(self.add(site, Maker::Pll(reference)));
            }
            Op::Register(ref register) if is_clock || clocks_something => {
                let source = self.edge(point.place, register.edge, level)?;
                let ratio = if self.is_counter(point) { 2 << point.bit.min(20) } else { 2 };
                return Some(self.add(site, Maker::Register(source, ratio)));
            }
            Op::Binary(Binary::And | Binary::Or | Binary::Xor, a, b) => {
                among(&[a, b], point.bit, false).or_else(|| among(&[a, b], point.bit, is_clock))?
            }
            // As in `clk ? enable : 0`, the clock may be what selects.
            Op::Mux(select, yes, no) => {
                let has_clock = among(&[no, yes], point.bit, false).is_some();
                let selecting = among(&[select], 0, false).filter(|_| is_clock && !has_clock);
                selecting.or_else(|| among(&[no, yes], point.bit, is_clock))?
            }
            _ => return None,
        };
        let attributes = &module[point.node].attributes;
        let ratio = attributes.iter().find(|(name, _)| name == Domain::DIVIDER_ATTRIBUTE);
        Some(match (&sources[..], ratio.and_then(|(_, ratio)| ratio.parse().ok())) {
            (&[source], Some(ratio @ 2..)) => self.add(site, Maker::Divider(source, ratio)),
            (&[source], _) => source,
            _ => self.add(site, Maker::Multiplexer(sources)),
        })
    }

    /// Whether the register at `point` only ever holds or counts by one, but while a pin resets it.
    fn is_counter(&mut self, point: Point) -> bool {
        let module = self.tree.module(point.place);
        let register = module.register(point.node).expect("the caller has looked");
        let is_itself = |search: &mut Self, node| {
            (0..=point.bit).all(|bit| {
                search.driver(Point { node, bit, ..point }) == (Point { bit, ..point }, false)
            })
        };
        let is_pin = |search: &mut Self, node| {
            let (driver, _) = search.driver(Point { node, bit: 0, ..point });
            matches!(search.tree.module(driver.place)[driver.node].op, Op::Input(_))
        };
        let is_constant = |node: NodeId| matches!(module[node].op, Op::Constant(_));
        let is_one =
            |node: NodeId| matches!(&module[node].op, Op::Constant(value) if value.limbs() == [1]);

        let mut pending =
            Statement::fold(&register.next, Vec::new(), &|node| vec![node], &mut |_, a, b| {
                Vec::from_iter(HashSet::<NodeId>::from_iter([a, b].concat()))
            });
        let mut seen = HashSet::new();
        while let Some(node) = pending.pop() {
            match module[node].op {
                _ if !seen.insert(node) || is_itself(self, node) => {}
                Op::Alias(source) | Op::Slice(source, 0) => pending.push(source),
                Op::Binary(Binary::Add | Binary::Sub, a, b) if is_one(b) && is_itself(self, a) => {}
                Op::Mux(select, yes, no) => {
                    let is_reset = is_pin(self, select);
                    pending.extend(
                        [yes, no].into_iter().filter(|&arm| !(is_reset && is_constant(arm))),
                    );
                }
                _ => return false,
            }
        }
        register.loads.is_empty() && register.reset.is_none_or(|(signal, _)| is_pin(self, signal))
    }
}
