//! Decoders as vector code.
//!
//! A parent often gives each child the same function of a shared value and a constant of its own, such
//! as `write & address == 7`. That is one operation over all lanes, in place of one and a copy for each.

use crate::ir::{Ir, Op, Value};

/// With fewer lanes, scalar code is as fast.
const FEWEST_LANES: usize = 8;
/// The most operations between the shared values and the lanes.
const DEEPEST: usize = 4;

impl Ir {
    /// A value that has one of `sources` in each lane, and needs no copy.
    pub(crate) fn decoder(&mut self, sources: &[Value]) -> Option<Value> {
        let are_scalar = sources.iter().all(|&source| self[source].lanes == 1);
        (are_scalar && sources.len() >= FEWEST_LANES).then(|| self.decode(sources, DEEPEST))?
    }

    fn decode(&mut self, sources: &[Value], depth: usize) -> Option<Value> {
        let constants: Option<Vec<u64>> =
            sources.iter().map(|&value| self.as_constant(value)).collect();
        if sources.iter().all(|&source| source == sources[0]) {
            return Some(sources[0]);
        } else if let Some(constants) = constants {
            return Some(self.lane_constants(constants));
        }
        let (Op::Binary(op, first, second), width) =
            (self[sources[0]].op.clone(), self[sources[0]].width)
        else {
            return None;
        };
        let operands = |&source: &Value| match self[source].op {
            Op::Binary(own, a, b) if own == op && self[source].width == width => {
                Some(if op.commutes() && (a == second || b == first) { (b, a) } else { (a, b) })
            }
            _ => None,
        };
        let (left, right): (Vec<_>, Vec<_>) =
            sources.iter().map(operands).collect::<Option<_>>()?;
        let depth = depth.checked_sub(1)?;
        let (left, right) = (self.decode(&left, depth)?, self.decode(&right, depth)?);
        Some(self.binary(op, left, right, width))
    }
}
