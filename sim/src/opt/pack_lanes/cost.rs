//! Whether packs pay. Costs are in operations on one vector.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::{Pack, Packer};
use crate::ir::{Op, Value};
use crate::lower::lanes::vectors;

/// A scalar operation, of which some sleep. Nearly all do in front of a single bit, or of a register with an enable of its own.
const SCALAR: f32 = 0.25;
const QUIET_SCALAR: f32 = 0.04;
/// To move one run of neighbouring lanes, and to call the kernel that moves a bundle.
const MOVE: f32 = 1.0;
const CALL: f32 = 4.0;
/// What scalar code loses when loops cut it in two: at all, and for each node of the design.
const OVERHEAD: f32 = 30.0;
const OVERHEAD_OF_NODE: f32 = 0.004;

impl Packer<'_> {
    /// Whether those from these indices on save more than they cost. `uses` counts the users of each value.
    pub(super) fn pays(&self, first_bundle: usize, first_pack: usize, uses: &[u32]) -> bool {
        let (ir, packs) = (self.ir, &self.packs[first_pack..]);
        let bundles =
            self.bundles[first_bundle..].iter().map(|(lanes, own)| (&lanes[..], own.is_some()));
        let mut cost = OVERHEAD + OVERHEAD_OF_NODE * ir.nodes.len() as f32;
        // For each value that a loop would compute, how many of its users go, and what it costs now.
        let mut replaced = BTreeMap::<Value, (u32, f32)>::new();
        for (lanes, is_computed) in bundles {
            let width = lanes.iter().map(|&lane| ir[lane].width).fold(0, u32::max);
            cost +=
                if is_computed { vectors(width, lanes.len()) } else { self.moves(lanes, width) };
            replaced.extend(lanes.iter().filter(|_| is_computed).map(|&lane| (lane, (0, 0.0))));
        }
        let lose_user = |replaced: &mut BTreeMap<Value, (u32, f32)>, value, saving: f32| {
            replaced.entry(value).and_modify(|own| *own = (own.0 + 1, own.1.max(saving)));
        };
        for pack in packs {
            let (width, lanes) = (ir[pack.registers[0]].width, pack.registers.len());
            let saving = if width == 1 || self.is_held(pack) { QUIET_SCALAR } else { SCALAR };
            cost += 2.0 * (vectors(width, lanes) - saving * lanes as f32);
            let inputs = pack.registers.iter().flat_map(|&id| ir[id].inputs());
            inputs.for_each(|value| lose_user(&mut replaced, value, saving));
        }
        // A value that other scalar logic needs stays.
        while let Some((value, (lost, saving))) = replaced.pop_last() {
            if lost == uses[value.index()] {
                cost -= saving;
                ir[value].op.operands().for_each(|own| lose_user(&mut replaced, own, saving));
            }
        }
        cost < 0.0
    }

    /// Whether each lane decides for itself when it changes.
    fn is_held(&self, Pack { registers, inputs: [enable, next] }: &Pack) -> bool {
        let bundle = |index: usize| self.bundles.get_index(index).expect("it is a bundle");
        let differs = |index: usize| bundle(index).0.windows(2).any(|pair| pair[0] != pair[1]);
        let (mut pending, mut seen) = (vec![(*next, false)], FxHashSet::default());
        while let Some((index, is_chosen_by_lane)) = pending.pop() {
            let (lanes, operands) = bundle(index);
            if let Some(&[condition, yes, no]) = operands.as_deref() {
                let arms = [yes, no].map(|arm| (arm, is_chosen_by_lane || differs(condition)));
                pending.extend(arms.into_iter().filter(|&arm| seen.insert(arm)));
            } else if is_chosen_by_lane && self.ir.as_register(lanes[0]) == Some(registers[0]) {
                return true;
            }
        }
        differs(*enable)
    }

    /// What it takes to bring `lanes` side by side.
    fn moves(&self, lanes: &[Value], width: u32) -> f32 {
        // The array that each lane is in, as a pack or a value, and its place there.
        let source = |&lane: &Value| match &self.ir[lane].op {
            Op::Constant(_) => None,
            Op::Register(id) if self.places.contains_key(id) => {
                Some((Ok(self.places[id].0), self.places[id].1))
            }
            Op::Gather(sources) => Some((Err(sources[0].0), sources[0].1)),
            _ => Some((Err(lane), 0)),
        };
        let sources = Vec::from_iter(lanes.iter().filter_map(source));
        let runs = sources.chunk_by(|a, b| (a.0, a.1 + 1) == *b).count();
        let is_whole = runs == 1 && sources.len() == lanes.len() && sources[0].1 == 0;
        match runs {
            _ if is_whole || lanes.iter().all(|&lane| lane == lanes[0]) => 0.0,
            0 => 0.0,
            _ => CALL + MOVE * runs as f32 + vectors(width, lanes.len()),
        }
    }
}
