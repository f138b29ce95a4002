//! Vectorises decoders: a small superword-level parallelism (SLP) pass.
//!
//! A parent often gives each child the same function of a shared value and a constant of its own,
//! such as `write & address == 7`. Operations act lane by lane, so a gather of such results equals
//! one operation on a gather of the constants, which saves an operation and a copy for each lane.

use crate::ir::{Binary, Ir, Op, Value};

/// With fewer lanes, scalar code is as fast.
const FEWEST_LANES: usize = 8;
/// The most operations between the shared values and the lanes.
const DEEPEST: usize = 4;

/// An expression that has one scalar value in each lane.
enum Tree {
    /// One shared value, or a constant for each lane.
    Leaf(Vec<Value>),
    Binary(Binary, u32, Box<[Tree; 2]>),
}

pub(super) fn run(ir: &mut Ir) -> bool {
    let is_found = ir.nodes.iter().any(|node| decoder(ir, &node.op).is_some());
    if is_found {
        ir.rewrite(|ir, _, op| Some(build(decoder(ir, op)?, ir)));
    }
    is_found
}

fn decoder(ir: &Ir, op: &Op) -> Option<Tree> {
    let Op::Gather(sources) = op else { return None };
    if sources.len() < FEWEST_LANES || sources.iter().any(|&(source, _)| ir[source].lanes > 1) {
        return None;
    }
    let lanes = sources.iter().map(|&(source, _)| source).collect();
    match_lanes(ir, lanes, DEEPEST).filter(|tree| matches!(tree, Tree::Binary(..)))
}

fn match_lanes(ir: &Ir, lanes: Vec<Value>, depth: usize) -> Option<Tree> {
    let are_constants = lanes.iter().all(|&lane| ir.as_constant(lane).is_some());
    if are_constants || lanes.iter().all(|&lane| lane == lanes[0]) {
        return Some(Tree::Leaf(lanes));
    }
    let Op::Binary(op, first, second) = ir[lanes[0]].op else { return None };
    let (width, depth) = (ir[lanes[0]].width, depth.checked_sub(1)?);
    let operands = |&lane: &Value| match ir[lane].op {
        Op::Binary(own, a, b) if own == op && ir[lane].width == width => {
            Some(if op.commutes() && (a == second || b == first) { (b, a) } else { (a, b) })
        }
        _ => None,
    };
    let (left, right): (Vec<_>, Vec<_>) = lanes.iter().map(operands).collect::<Option<_>>()?;
    let operands = [match_lanes(ir, left, depth)?, match_lanes(ir, right, depth)?];
    Some(Tree::Binary(op, width, operands.into()))
}

fn build(tree: Tree, ir: &mut Ir) -> Value {
    match tree {
        Tree::Leaf(lanes) => ir.gather(lanes.into_iter().map(|lane| (lane, 0))),
        Tree::Binary(op, width, operands) => {
            let [a, b] = operands.map(|operand| build(operand, ir));
            ir.binary(op, a, b, width)
        }
    }
}
