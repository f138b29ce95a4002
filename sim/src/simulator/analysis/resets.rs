//! What puts a register in reset: the pins and the other registers behind its reset input.

use std::marker::PhantomData;

use cyclane_hdl::netlist::{Binary, NodeId, Op, Reset, Statement, Unary};
use indexmap::IndexSet;

use crate::lower::lanes::{InstanceId, NodeRef};
use crate::{Input, Net, Simulator};

/// Bits that each make one reset active while they are at their level: at once, or some edges later
/// through registers such as a synchronizer's.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ResetCauses {
    /// Inputs of the top, each with its level.
    pub pins: Vec<(Input<bool>, bool)>,
    /// Registers of up to 64 bits, each with the index of a bit and its level.
    pub registers: Vec<(Net, usize, bool)>,
}

/// A bit of a node, at a level.
type Level = (NodeRef, usize, bool);

impl Simulator {
    /// The causes of `reset`, which is of `kind`.
    pub fn reset_causes(&self, reset: Net, kind: Reset) -> ResetCauses {
        let mut levels = IndexSet::from([(self.locate(reset), 0, !kind.is_active_low())]);
        let (mut causes, mut visited) = (ResetCauses::default(), 0);
        while let Some(&(place @ (instance, node), bit, level)) = levels.get_index(visited) {
            let node = &self.definition(instance)[node];
            match node.op {
                Op::Input(pin) if instance == InstanceId::TOP && node.shape.width == 1 => {
                    let span = self.inputs.span(pin..pin + 1);
                    causes.pins.push((Input { span, value: PhantomData }, level));
                }
                Op::Register(_) if node.shape.width <= 64 => {
                    causes.registers.push((Net::inner(place), bit, level));
                }
                _ => {}
            }
            levels.extend(self.levels_that_force((place, bit, level)));
            visited += 1;
        }
        causes
    }

    /// The levels one node earlier, of which each alone brings about this one.
    fn levels_that_force(&self, (place @ (instance, node), bit, level): Level) -> Vec<Level> {
        let module = self.definition(instance);
        let at = |node: NodeId, bit: usize| ((instance, node), bit, level);
        match module[node].op {
            Op::Input(_) | Op::InstanceOutput { .. } | Op::Alias(_) | Op::Crossing(..) => {
                let has_bit = |&(own, node): &NodeRef| bit < self.definition(own)[node].shape.width;
                let sources = self.operands(place).into_iter().filter(has_bit);
                sources.map(|source| (source, bit, level)).collect()
            }
            Op::Unary(Unary::Not, a) => vec![((instance, a), bit, !level)],
            Op::Slice(whole, low) => vec![at(whole, low + bit)],
            Op::Concat(ref parts) => {
                let bits_of =
                    |&part: &NodeId| (0..module[part].shape.width).map(move |n| (part, n));
                let found = parts.iter().rev().flat_map(bits_of).nth(bit);
                Vec::from_iter(found.map(|(part, bit)| at(part, bit)))
            }
            Op::Binary(op @ (Binary::And | Binary::Or), a, b) if level == (op == Binary::Or) => {
                vec![at(a, bit), at(b, bit)]
            }
            Op::Register(ref register) => {
                let copied = match (&register.next[..], register.enable) {
                    (&[Statement::Assign(value)], None) => Some(at(value, bit)),
                    _ => None,
                };
                let reset = register.reset.filter(|_| register.initial.bit(bit) == level);
                let reset = reset.map(|(node, kind)| ((instance, node), 0, !kind.is_active_low()));
                copied.into_iter().chain(reset).collect()
            }
            _ => Vec::new(),
        }
    }
}
