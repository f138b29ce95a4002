//! Logic hazards: whether a bit can glitch, found by following it back to registers and pins.
//!
//! Logic can glitch where two bits meet that may change together. The trace is bit by bit and through
//! the hierarchy, so slices, bundles, inverters and constant masks count as wires. It stops at a marked
//! crossing. Results are memoized for each bit and kind of receiver.

use std::collections::HashMap;

use crate::netlist::{Binary, InstanceTree, NodeId, Occurrence, Op, Unary};

/// A bit of a node in one instance or, without an index, all its bits together.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct NetBit {
    pub place: Occurrence,
    pub node: NodeId,
    pub bit: Option<usize>,
}

/// The register that the traced bit drives.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Receiver {
    /// An index into the top's clocks.
    pub clock: usize,
    /// Whether the bit is sampled at that clock's edges, so that registers of that clock cannot glitch it.
    pub samples: bool,
}

/// What is known of a [`NetBit`].
#[derive(Clone, Copy, Default)]
pub(super) struct Hazard {
    constant: Option<bool>,
    /// Up to two of the bits whose changes the receiver can see through it.
    pub sources: [Option<NetBit>; 2],
    /// Whether it can glitch to 0, and to 1.
    pub glitches: [bool; 2],
    /// The last gate that can glitch.
    pub gate: Option<NetBit>,
    /// Some state that it follows on another clock than the receiver's, and that clock.
    pub foreign: Option<(NetBit, usize)>,
    /// Some pin that it follows, as an index into the top's inputs.
    pub pin: Option<usize>,
}

#[derive(Clone, Copy)]
enum Gate {
    Wire,
    Not,
    /// AND with a controlling input of `false`, and OR with one of `true`.
    Controlled(bool),
    Mux,
    Other,
}

pub(super) struct HazardFinder<'a> {
    pub instances: InstanceTree<'a>,
    known: HashMap<(NetBit, Receiver), Hazard>,
    /// For a concatenation in a definition, the lowest bit of each part.
    offsets: HashMap<(usize, NodeId), Vec<usize>>,
}

impl<'a> HazardFinder<'a> {
    pub fn new(instances: InstanceTree<'a>) -> Self {
        Self { instances, known: HashMap::new(), offsets: HashMap::new() }
    }

    pub fn hazard(&mut self, start: NetBit, receiver: Receiver) -> Hazard {
        let mut pending = vec![start];
        while let Some(point) = pending.pop() {
            if self.known.contains_key(&(point, receiver)) {
                continue;
            }
            let (gate, inputs) = self.driver(point);
            let known = |input: &NetBit| self.known.get(&(*input, receiver)).copied();
            let Some(mut hazards) = inputs.iter().map(known).collect::<Option<Vec<_>>>() else {
                pending.push(point);
                pending.extend(inputs);
                continue;
            };
            hazards.extend(self.launched(point, receiver));
            self.known.insert((point, receiver), gate.output(point, &hazards));
        }
        self.known[&(start, receiver)]
    }

    /// The hazard of a bit that is a constant, a pin or state.
    fn launched(&self, point: NetBit, receiver: Receiver) -> Option<Hazard> {
        let (module, bit) = (self.instances.module(point.place), point.bit?);
        let source = Hazard { sources: [Some(point), None], ..Hazard::default() };
        let edge = match module[point.node].op {
            Op::Constant(ref value) => {
                return Some(Hazard { constant: Some(value.bit(bit)), ..Hazard::default() });
            }
            Op::Input(pin) if point.place == Occurrence::TOP => {
                return Some(Hazard { pin: Some(pin), ..source });
            }
            Op::Clock(_) | Op::Pll(_) | Op::Latch(_) => return Some(source),
            Op::Read { memory, .. } => {
                module.memories[memory].ports.iter().find(|port| port.write.is_some())?.edge
            }
            _ => module.launching_edge(point.node)?,
        };
        match self.instances.top_clock(point.place, edge.clock)? {
            clock if clock != receiver.clock => {
                Some(Hazard { foreign: Some((point, clock)), ..source })
            }
            _ => (!receiver.samples).then_some(source),
        }
    }

    /// The gate in front of `point`, and its inputs.
    fn driver(&mut self, point: NetBit) -> (Gate, Vec<NetBit>) {
        let (place, module) = (point.place, self.instances.module(point.place));
        let width = |node: NodeId| module[node].shape.width;
        let at = |node, bit| NetBit { place, node, bit: Some(bit) };
        let bits = |node| Vec::from_iter((0..width(node)).map(|bit| at(node, bit)));
        let Some(bit) = point.bit else { return (Gate::Other, bits(point.node)) };
        let extended = |node: NodeId, bit: usize| {
            let is_there = bit < width(node) || module[node].shape.signed;
            Vec::from_iter(is_there.then(|| at(node, bit.min(width(node) - 1))))
        };
        let number = |node: NodeId| match &module[node].op {
            Op::Constant(value) => usize::try_from(value.to_u64()?).ok(),
            _ => None,
        };
        let op = &module[point.node].op;
        let whole = || {
            let operands = op.operands().into_iter().map(|node| NetBit { place, node, bit: None });
            (Gate::Other, operands.collect())
        };
        let inputs = match *op {
            Op::Crossing(..) => Vec::new(),
            Op::Input(_) | Op::InstanceOutput { .. } => {
                let driver = self.instances.port_driver(place, point.node);
                Vec::from_iter(driver.map(|(place, node)| NetBit { place, node, ..point }))
            }
            Op::Alias(a) => {
                let pad = module.pad_nodes().find(|&(_, level)| level == point.node);
                extended(pad.map_or(a, |(input, _)| input), bit)
            }
            Op::Unary(Unary::Extend, a) => extended(a, bit),
            Op::Slice(a, low) => vec![at(a, low + bit)],
            Op::Concat(ref parts) => {
                let key = (self.instances.definition(place), point.node);
                let offsets = self.offsets.entry(key).or_insert_with(|| {
                    let next_offset = |above: &mut usize, &part: &NodeId| {
                        *above -= width(part);
                        Some(*above)
                    };
                    parts.iter().scan(width(point.node), next_offset).collect()
                });
                let index = offsets.partition_point(|&offset| offset > bit);
                vec![at(parts[index], bit - offsets[index])]
            }
            Op::Binary(shift @ (Binary::Shl | Binary::Shr), a, amount) => match number(amount) {
                Some(by) if shift == Binary::Shr => extended(a, bit.saturating_add(by)),
                Some(by) => Vec::from_iter(bit.checked_sub(by).map(|bit| at(a, bit))),
                None => return whole(),
            },
            Op::Unary(Unary::Not, a) => return (Gate::Not, vec![at(a, bit)]),
            Op::Unary(op @ (Unary::Any | Unary::All), a) => {
                return (Gate::Controlled(op == Unary::Any), bits(a));
            }
            Op::Binary(op @ (Binary::And | Binary::Or), a, b) => {
                return (Gate::Controlled(op == Binary::Or), vec![at(a, bit), at(b, bit)]);
            }
            Op::Binary(Binary::Xor, a, b) => return (Gate::Other, vec![at(a, bit), at(b, bit)]),
            Op::Mux(select, yes, no) => {
                return (Gate::Mux, vec![at(select, 0), at(yes, bit), at(no, bit)]);
            }
            Op::Constant(_) => Vec::new(),
            _ => return whole(),
        };
        (Gate::Wire, inputs)
    }
}

impl Gate {
    fn output(self, point: NetBit, inputs: &[Hazard]) -> Hazard {
        let decides = |level| inputs.iter().find(|input| input.constant == Some(level));
        match (self, inputs) {
            (Self::Wire, &[input]) => return input,
            (Self::Not, &[input]) => {
                let ([low, high], constant) = (input.glitches, input.constant.map(|level| !level));
                return Hazard { constant, glitches: [high, low], ..input };
            }
            (Self::Mux, &[Hazard { constant: Some(select), .. }, yes, no]) => {
                return if select { yes } else { no };
            }
            (Self::Controlled(level), _) if decides(level).is_some() => {
                return Hazard { constant: Some(level), ..Hazard::default() };
            }
            _ => {}
        }

        let mut sources = inputs.iter().flat_map(|input| input.sources).flatten();
        let first = sources.next();
        let second = sources.find(|&source| Some(source) != first);
        let mut glitches = [second.is_some(); 2];
        if let Self::Controlled(level) = self {
            // An OR can dip as one input takes over from another, but it is 1 only if an input is.
            // An AND is the reverse.
            let inherited = |to: bool| inputs.iter().any(|input| input.glitches[usize::from(to)]);
            let changing = inputs.iter().filter(|input| input.sources[0].is_some()).count();
            glitches[usize::from(level)] = inherited(level);
            glitches[usize::from(!level)] &= changing > 1 || inherited(!level);
        }
        Hazard {
            constant: None,
            sources: [first, second],
            glitches,
            gate: second.map(|_| point),
            foreign: inputs.iter().find_map(|input| input.foreign),
            pin: inputs.iter().find_map(|input| input.pin),
        }
    }
}
