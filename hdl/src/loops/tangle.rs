//! The words on a module's apparent loops, at every level below it, and where to cut them.
//!
//! The words are put in some order, in which a few edges must lead backwards. A bit's *round* is
//! the most such edges on any path to it. Neighbouring bits of one round stay together: by round
//! and then by that order, every such range comes after all that it follows. So a struct is cut
//! between its fields, and not into bits.

use std::collections::BTreeMap;
use std::ops::Range;

use indexmap::IndexSet;

use super::flow::{self, Carry, Wiring};
use super::graph::Graph;
use crate::check::{PathKind, PortSummary};
use crate::limits;
use crate::netlist::{Module, NodeId, Op};

/// The nodes of one module that are to be made anew, each with its ranges from bit 0 upwards.
pub(crate) type Cuts = BTreeMap<NodeId, Vec<Range<usize>>>;

/// A node of an occurrence.
type Word = (usize, NodeId);

pub(crate) enum Verdict {
    /// No bit follows itself. These are the cuts of each occurrence.
    Apparent(Vec<Cuts>),
    /// These bits do, in the direction in which values flow.
    Loop(Vec<(Word, usize)>),
    /// The loops through this node of the root have more bits than the limit.
    TooLarge(NodeId),
}

pub(crate) struct Tangle<'a> {
    root: &'a Module,
    definitions: &'a IndexSet<Module>,
    /// For each instance that a loop may enter, the occurrence around it and its index there.
    /// The root is the first, and each comes after its parent.
    pub parents: IndexSet<Option<(usize, usize)>>,
    /// The definition of each occurrence but the root.
    pub modules: Vec<Option<usize>>,
    words: IndexSet<Word>,
}

impl<'a> Tangle<'a> {
    /// Judges the loops of `root`, whose instances `children` summarize.
    pub fn judge(
        root: &'a Module,
        children: &[PortSummary],
        definitions: &'a IndexSet<Module>,
    ) -> (Self, Verdict) {
        let edges = |id: NodeId| {
            let operands = PathKind::Any.operands(root, children, id);
            operands.into_iter().map(move |operand| (id.index() as u32, operand.index() as u32))
        };
        let edges = Vec::from_iter(root.node_ids().flat_map(edges));
        let components = Graph::new(root.nodes.len(), &edges).components();
        let on_loops = root.node_ids().filter(|id| components[id.index()].is_some());
        let words = on_loops.map(|id| (0, id)).collect();
        let mut tangle =
            Self { root, definitions, parents: [None].into(), modules: vec![None], words };
        let verdict = tangle.explore().and_then(|words| tangle.judge_bits(&words));
        let verdict = verdict.unwrap_or(Verdict::TooLarge(tangle.words[0].1));
        (tangle, verdict)
    }

    pub fn module(&self, occurrence: usize) -> &'a Module {
        self.modules[occurrence].map_or(self.root, |index| &self.definitions[index])
    }

    /// Adds what the root's words follow inside its children, and returns the graph of all.
    fn explore(&mut self) -> Option<Graph> {
        let (mut edges, mut next) = (Vec::new(), 0);
        while let Some(&(at, id)) = self.words.get_index(next) {
            let op = &self.module(at)[id].op;
            if let &Op::InstanceOutput { instance, .. } = op
                && self.parents.insert(Some((at, instance)))
            {
                self.modules.push(Some(self.module(at).instances[instance].module));
            }
            let operands = op.operands().into_iter().map(|operand| (at, operand));
            for word in operands.chain(self.across((at, id))) {
                let index = match word {
                    (0, _) => self.words.get_index_of(&word),
                    _ => Some(self.words.insert_full(word).0),
                };
                edges.extend(index.map(|index| (next as u32, index as u32)));
            }
            next += 1;
            if next > limits::LOOP_BITS {
                return None;
            }
        }
        Some(Graph::new(self.words.len(), &edges))
    }

    /// The word on the other side, if this one is a port.
    fn across(&self, (at, id): Word) -> Option<Word> {
        match self.module(at)[id].op {
            Op::Input(port) => {
                let (parent, instance) = self.parents[at]?;
                Some((parent, self.module(parent).instances[instance].inputs[port]))
            }
            Op::InstanceOutput { instance, port } => {
                let child = self.parents.get_index_of(&Some((at, instance)))?;
                Some((child, self.module(child).outputs[port].node))
            }
            _ => None,
        }
    }

    fn judge_bits(&self, words: &Graph) -> Option<Verdict> {
        // The bits are numbered in the words' order, so an edge backwards leads to a higher number.
        let components = words.components();
        let on_loops = || (0..self.words.len()).filter(|&word| components[word].is_some());
        if on_loops().map(|word| self.width(word)).sum::<usize>() > limits::LOOP_BITS {
            return None;
        }
        let (mut firsts, mut owners) = (vec![0; self.words.len()], Vec::new());
        for word in words.post_order().into_iter().filter(|&word| components[word].is_some()) {
            firsts[word] = owners.len();
            owners.resize(owners.len() + self.width(word), word as u32);
        }
        let mut edges = Vec::new();
        for word in on_loops() {
            let carry = self.dependencies(self.words[word], |bit, other, its_bit| {
                if let Some(other) = self.words.get_index_of(&other)
                    && components[other] == components[word]
                {
                    edges.push(((firsts[word] + bit) as u32, (firsts[other] + its_bit) as u32));
                }
            });
            let above = (1..self.width(word)).map(|bit| (firsts[word] + bit) as u32);
            match carry {
                Carry::None => {}
                Carry::Up => edges.extend(above.map(|bit| (bit, bit - 1))),
                Carry::Down => edges.extend(above.map(|bit| (bit - 1, bit))),
            }
        }

        let bits = Graph::new(owners.len(), &edges);
        let mut rounds: Vec<Option<u32>> = vec![None; owners.len()];
        for bit in bits.post_order() {
            let mut round = 0;
            for source in bits.targets(bit) {
                let Some(earlier) = rounds[source] else {
                    let owned = |bit: usize| (owners[bit] as usize, bit);
                    let step = |(word, bit)| (self.words[word], bit - firsts[word]);
                    let cycle = bits.cycle(source).into_iter().map(owned).map(step);
                    return Some(Verdict::Loop(cycle.collect()));
                };
                round =
                    round.max(earlier + u32::from(source > bit && owners[source] != owners[bit]));
            }
            rounds[bit] = Some(round);
        }

        let mut cuts = vec![Cuts::new(); self.parents.len()];
        for word in on_loops() {
            let (at, id) = self.words[word];
            let runs = rounds[firsts[word]..][..self.width(word)].chunk_by(|a, b| a == b);
            let ranges = Vec::from_iter(runs.scan(0..0, |range, run| {
                *range = range.end..range.end + run.len();
                Some(range.clone())
            }));
            // Wiring may read only a part of its operand, so it is made anew even as one range.
            let module = self.module(at);
            if ranges.len() > 1 || Wiring::of(module, &module[id].op).is_some() {
                cuts[at].insert(id, ranges);
            }
        }
        Some(Verdict::Apparent(cuts))
    }

    fn width(&self, word: usize) -> usize {
        let (at, id) = self.words[word];
        self.module(at)[id].shape.width
    }

    /// As [`flow::of`], and also across ports.
    fn dependencies(&self, (at, id): Word, mut follows: impl FnMut(usize, Word, usize)) -> Carry {
        let module = self.module(at);
        let Some(other) = self.across((at, id)) else {
            return flow::of(module, id, |bit, operand, own| follows(bit, (at, operand), own));
        };
        // A black box has the ports of its primitive, which stay whole.
        let is_whole = self.module(at.max(other.0)).primitive.is_some();
        (0..module[id].shape.width)
            .for_each(|bit| follows(if is_whole { 0 } else { bit }, other, bit));
        if is_whole { Carry::Up } else { Carry::None }
    }
}
