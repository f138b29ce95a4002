//! Cuts the words of one module into ranges of bits.
//!
//! Each range becomes an unsigned node, a *piece*, which reads only the pieces that its bits
//! follow. The word stays, with its name, as the concatenation of its pieces.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::flow::Wiring;
use super::tangle::Cuts;
use crate::names::Namespace;
use crate::netlist::{Binary, Bits, Meaning, Module, Node, NodeId, Op, Port, Shape, Unary};

type Piece = (Range<usize>, NodeId);

/// The ports of a module that has been split: for each, the port that it comes from, and which bits.
#[derive(Clone, Default)]
pub(crate) struct Ports {
    pub inputs: Vec<(usize, Range<usize>)>,
    pub outputs: Vec<(usize, Range<usize>)>,
}

pub(crate) struct Splitter<'a> {
    module: &'a mut Module,
    pieces: BTreeMap<NodeId, Vec<Piece>>,
    /// For each node, the one that it was made for, which is itself unless it is new.
    sources: Vec<NodeId>,
    /// The node that is being split.
    present: NodeId,
}

impl<'a> Splitter<'a> {
    /// Splits the logic. The pieces of ports wait for [`connect`](Self::connect) and
    /// [`split_ports`](Self::split_ports).
    pub fn new(module: &'a mut Module, cuts: &Cuts) -> Self {
        let (ids, present) = (module.node_ids(), NodeId::new(0));
        let sources = module.node_ids().collect();
        let mut splitter = Self { module, pieces: BTreeMap::new(), sources, present };
        for (&id, ranges) in cuts {
            splitter.present = id;
            let piece =
                |range: &Range<usize>| (range.clone(), splitter.add(Op::Alias(id), range.len()));
            let pieces = ranges.iter().map(piece).collect();
            splitter.pieces.insert(id, pieces);
        }
        for id in ids {
            splitter.present = id;
            match splitter.module[id].op {
                Op::Input(_) | Op::InstanceOutput { .. } => {}
                _ if cuts.contains_key(&id) => splitter.define_pieces(id),
                Op::Slice(word, low) if cuts.contains_key(&word) => {
                    let bits = low..low + splitter.module[id].shape.width;
                    splitter.module[id].op = splitter.gather(word, bits);
                }
                _ => {}
            }
        }
        splitter
    }

    /// Makes `instance` one of the definition `child`, which has been split and has these `ports`.
    pub fn connect(&mut self, instance: usize, child: usize, ports: &Ports) {
        let old = self.module.instances[instance].clone();
        let mut part = |word: NodeId, bits: &Range<usize>| {
            self.present = word;
            let is_whole = bits.len() == self.module[word].shape.width;
            if is_whole { word } else { self.bits(word, bits.clone()) }
        };
        let inputs =
            ports.inputs.iter().map(|(port, bits)| part(old.inputs[*port], bits)).collect();
        let outputs = ports.outputs.iter().map(|(port, bits)| part(old.outputs[*port], bits));
        let outputs = Vec::from_iter(outputs);
        for (port, &node) in outputs.iter().enumerate() {
            self.module[node].op = Op::InstanceOutput { instance, port };
        }
        let instance = &mut self.module.instances[instance];
        (instance.module, instance.inputs, instance.outputs) = (child, inputs, outputs);
    }

    /// Splits the inputs that were cut, and each output into its ranges among `outputs`. Bits 4 to 7
    /// of `data` become the port `data_7_4`.
    pub fn split_ports(&mut self, outputs: &[Vec<Range<usize>>]) -> Ports {
        let (mut names, mut ports) = (Namespace::default(), Ports::default());
        self.module.names().for_each(|name| drop(names.claim(name)));
        let mut name = |word: &str, bits: &Range<usize>| match bits.len() {
            1 => names.claim(&format!("{word}_{}", bits.start)),
            _ => names.claim(&format!("{word}_{}_{}", bits.end - 1, bits.start)),
        };
        for (index, port) in std::mem::take(&mut self.module.inputs).into_iter().enumerate() {
            let whole = vec![(0..self.module[port.node].shape.width, port.node)];
            for (bits, node) in self.pieces.get(&port.node).unwrap_or(&whole).iter().cloned() {
                let name =
                    if node == port.node { port.name.clone() } else { name(&port.name, &bits) };
                self.module[node].op = Op::Input(ports.inputs.len());
                self.module[node].name = Some(name.clone());
                self.module.inputs.push(Port { name, node, ..port });
                ports.inputs.push((index, bits));
            }
        }
        for (index, port) in std::mem::take(&mut self.module.outputs).into_iter().enumerate() {
            ports.outputs.extend(outputs[index].iter().map(|bits| (index, bits.clone())));
            if outputs[index].len() == 1 {
                self.module.outputs.push(port);
                continue;
            }
            self.present = port.node;
            for bits in &outputs[index] {
                let (name, node) = (name(&port.name, bits), self.bits(port.node, bits.clone()));
                self.module.outputs.push(Port { name, node, ..port });
            }
            if !self.module.is_own_node(&port) {
                let whole = self.add(Op::Alias(port.node), 1);
                let Node { shape, ref meaning, .. } = self.module[port.node];
                let (meaning, op) = (meaning.clone(), Op::Alias(port.node));
                let (name, attributes) = (Some(port.name), Vec::new());
                self.module[whole] = Node { op, shape, name, meaning, attributes };
            }
        }
        for (word, pieces) in &self.pieces {
            for (bits, piece) in pieces {
                if let Op::InstanceOutput { .. } = self.module[*piece].op {
                    let word = self.module[*word].name.as_deref().unwrap_or_default();
                    self.module[*piece].name = Some(name(word, bits));
                }
            }
        }
        ports
    }

    /// Joins the pieces of each word. Returns for each node the old one that it was made for.
    pub fn finish(mut self) -> Vec<NodeId> {
        for word in Vec::from_iter(self.pieces.keys().copied()) {
            self.present = word;
            let shape = self.module[word].shape;
            let joined = self.gather(word, 0..shape.width);
            self.module[word].op =
                if shape.signed { Op::Alias(self.add(joined, shape.width)) } else { joined };
        }
        self.sources
    }

    fn add(&mut self, op: Op, width: usize) -> NodeId {
        self.add_shaped(op, Shape::unsigned(width))
    }

    fn add_shaped(&mut self, op: Op, shape: Shape) -> NodeId {
        let (meaning, attributes) = (Meaning::Integer, Vec::new());
        self.module.nodes.push(Node { op, shape, name: None, meaning, attributes });
        self.sources.push(self.present);
        NodeId::new(self.module.nodes.len() - 1)
    }

    fn cast(&mut self, node: NodeId, signed: bool) -> NodeId {
        let shape = Shape { signed, ..self.module[node].shape };
        if shape == self.module[node].shape {
            node
        } else {
            self.add_shaped(Op::Alias(node), shape)
        }
    }

    /// An unsigned node with these bits of `word`, which follows none of its other pieces.
    fn bits(&mut self, word: NodeId, bits: Range<usize>) -> NodeId {
        match self.gather(word, bits.clone()) {
            Op::Alias(node) => self.cast(node, false),
            op => self.add(op, bits.len()),
        }
    }

    /// The operation of such a node.
    fn gather(&mut self, word: NodeId, bits: Range<usize>) -> Op {
        match (self.pieces.get(&word), &self.module[word].op) {
            (Some(pieces), _) => self.join(overlaps(pieces, &bits)),
            (None, Op::Constant(value)) => {
                Op::Constant(Bits::from_fn(bits.len(), |bit| value.bit(bits.start + bit)))
            }
            (None, _) if bits.len() == self.module[word].shape.width => Op::Alias(word),
            (None, _) => Op::Slice(word, bits.start),
        }
    }

    /// Puts ranges of words side by side, from the least significant on.
    fn join(&mut self, parts: Vec<Piece>) -> Op {
        match &parts[..] {
            [(bits, word)] => self.gather(*word, bits.clone()),
            _ => Op::Concat(
                parts.into_iter().rev().map(|(bits, word)| self.bits(word, bits)).collect(),
            ),
        }
    }

    fn define_pieces(&mut self, word: NodeId) {
        let (op, shape) = (self.module[word].op.clone(), self.module[word].shape);
        let mut pieces = self.pieces[&word].clone();
        let parts = self.parts(&op);
        if matches!(op, Op::Binary(Binary::Shr, ..)) {
            pieces.reverse();
        }
        let mut carried = HashMap::new();
        for (bits, piece) in pieces {
            let sources = |wiring: Wiring<'_>| bits.clone().map(|bit| wiring.source(bit)).collect();
            let wired: Option<Vec<_>> = Wiring::of(self.module, &op).map(sources);
            self.module[piece].op = match op {
                _ if wired.is_some() => self.wire(&wired.unwrap_or_default()),
                Op::Concat(_) => self.join(overlaps(&parts, &bits)),
                Op::Alias(a) => self.gather(a, bits),
                Op::Slice(a, low) => self.gather(a, low + bits.start..low + bits.end),
                Op::Crossing(a, ref reason) => Op::Crossing(self.bits(a, bits), reason.clone()),
                Op::Unary(Unary::Not, a) => Op::Unary(Unary::Not, self.bits(a, bits)),
                Op::Unary(Unary::Extend, a) => self.extended(a, bits),
                Op::Binary(kind @ (Binary::And | Binary::Or | Binary::Xor), a, b) => {
                    Op::Binary(kind, self.bits(a, bits.clone()), self.bits(b, bits))
                }
                Op::Mux(select, a, b) => {
                    Op::Mux(select, self.bits(a, bits.clone()), self.bits(b, bits))
                }
                _ => self.with_carry(&op, shape, bits, &mut carried),
            };
        }
    }

    /// Puts single bits of words side by side, and zeros where there is none.
    fn wire(&mut self, sources: &[Option<(NodeId, usize)>]) -> Op {
        let runs = sources.chunk_by(|a, b| a.map(|(word, bit)| (word, bit + 1)) == *b);
        let part = |run: &[Option<(NodeId, usize)>]| {
            let zeros = || (self.add(Op::Constant(Bits::zero(run.len())), run.len()), 0);
            let (word, low) = run[0].unwrap_or_else(zeros);
            (low..low + run.len(), word)
        };
        let parts = runs.map(part).collect();
        self.join(parts)
    }

    /// The parts of a concatenation, each with its place.
    fn parts(&self, op: &Op) -> Vec<Piece> {
        let Op::Concat(parts) = op else { return Vec::new() };
        let place = |low: &mut usize, &node: &NodeId| {
            let start = std::mem::replace(low, *low + self.module[node].shape.width);
            Some((start..*low, node))
        };
        parts.iter().rev().scan(0, place).collect()
    }

    /// These bits of `word` when it is extended.
    fn extended(&mut self, word: NodeId, bits: Range<usize>) -> Op {
        let Shape { width, signed } = self.module[word].shape;
        if bits.start >= width && !signed {
            return Op::Constant(Bits::zero(bits.len()));
        }
        let own = bits.start.min(width - 1)..bits.end.min(width);
        if own.len() == bits.len() {
            return self.gather(word, own);
        }
        let own = self.bits(word, own);
        let op = Op::Unary(Unary::Extend, self.cast(own, signed));
        Op::Alias(self.add_shaped(op, Shape { width: bits.len(), signed }))
    }

    /// Some bits of a sum, a product or a shift: the same operation on all bits up to them or, for a
    /// shift to the right, down to them. `carried` has those bits of each operand for the last piece.
    fn with_carry(
        &mut self,
        op: &Op,
        shape: Shape,
        bits: Range<usize>,
        carried: &mut HashMap<usize, NodeId>,
    ) -> Op {
        let is_down = matches!(op, Op::Binary(Binary::Shr, ..));
        let width = if is_down { shape.width - bits.start } else { bits.end };
        let mut so_far = |side: usize, operand| {
            let more = self.extended(operand, bits.clone());
            let mut all = self.add(more, bits.len());
            if let Some(&earlier) = carried.get(&side) {
                let parts = if is_down { vec![earlier, all] } else { vec![all, earlier] };
                all = self.add(Op::Concat(parts), width);
            }
            carried.insert(side, all);
            self.cast(all, shape.signed)
        };
        let narrow = match *op {
            Op::Unary(kind, a) => Op::Unary(kind, so_far(0, a)),
            Op::Binary(kind @ (Binary::Shl | Binary::Shr), a, by) => {
                Op::Binary(kind, so_far(0, a), by)
            }
            Op::Binary(kind, a, b) => Op::Binary(kind, so_far(0, a), so_far(1, b)),
            _ => unreachable!("all bits of {op:?} follow the same, so it is never cut"),
        };
        let narrow = self.add_shaped(narrow, Shape { width, ..shape });
        let low = if is_down { 0 } else { bits.start };
        self.gather(narrow, low..low + bits.len())
    }
}

/// The share that each of `pieces` has in `bits`, counted from the piece's own bit 0.
fn overlaps(pieces: &[Piece], bits: &Range<usize>) -> Vec<Piece> {
    let first = pieces.partition_point(|(own, _)| own.end <= bits.start);
    let within = pieces[first..].iter().take_while(|(own, _)| own.start < bits.end);
    let share = |own: &Range<usize>| {
        bits.start.max(own.start) - own.start..bits.end.min(own.end) - own.start
    };
    within.map(|(own, node)| (share(own), *node)).collect()
}
