//! The shape of logic: its operations, without its constants and without which registers it reads.

use std::cmp::Reverse;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::ir::{Ir, Op, RegisterId, Rounds, Update, Value};
use crate::lower::lanes::size_of_lane;

/// The shape of all that has no operands here: constants, registers, reads of memories and lanes of vectors.
const LEAF: u32 = 0;

pub(super) struct Shapes {
    /// For each value, the number of its shape.
    numbers: Vec<u32>,
    /// Each is a count of operations, and the registers with that logic that could share a pack.
    classes: Vec<(u32, Vec<RegisterId>)>,
    class_of: FxHashMap<RegisterId, usize>,
}

impl Shapes {
    pub fn new(ir: &Ir) -> Self {
        let (classes, class_of) = Default::default();
        let mut shapes = Self { numbers: Vec::new(), classes, class_of };
        // A shape is an operation whose operands are the numbers of shapes, and the width that it is cut to.
        let (mut known, mut sizes) = (IndexSet::<_, FxBuildHasher>::default(), vec![0u32]);
        known.insert((Op::Constant(0), None));
        for value in ir.values() {
            let Some(op) = shapes.operation(ir, value) else {
                shapes.numbers.push(LEAF);
                continue;
            };
            let cut = Some(ir[value].width).filter(|&width| width < ir.infer(&op).width);
            let shape = op.map(|operand| Value(shapes.numbers[operand.index()]));
            let size =
                shape.operands().fold(1u32, |sum, own| sum.saturating_add(sizes[own.index()]));
            let (number, is_new) = known.insert_full((shape, cut));
            sizes.extend(is_new.then_some(size));
            shapes.numbers.push(number as u32);
        }
        let alarms = FxHashSet::from_iter(ir.alarms.iter().map(|&alarm| ir.as_register(alarm)));
        let mut classes = IndexMap::<_, Vec<RegisterId>, FxBuildHasher>::default();
        for (id, register, Update { when, next, load }) in ir.registers_in_use() {
            let is_plain = when.rounds == Rounds::First && ir.as_constant(load.value).is_some();
            if register.lanes == 1 && is_plain && !alarms.contains(&Some(id)) {
                let logic = [when.enable, next].map(|own| shapes.numbers[own.index()]);
                let size = (register.width == 1, size_of_lane(register.width));
                let class = classes.entry((logic, size, when.edge, load.enable));
                shapes.class_of.insert(id, class.index());
                class.or_default().push(id);
            }
        }
        let sized = |(([_, next], ..), all): (([u32; 2], _, _, _), _)| (sizes[next as usize], all);
        shapes.classes = classes.into_iter().map(sized).collect();
        shapes
    }

    /// The operation of a scalar that is no leaf, with operands that commute in one order for all of its shape.
    fn operation(&self, ir: &Ir, value: Value) -> Option<Op> {
        let rank = |own: Value| {
            let register = ir.as_register(own).map(|id| id.0);
            (self.numbers[own.index()], ir.as_constant(own).is_some(), register)
        };
        match ir[value].op {
            _ if ir[value].lanes > 1 => None,
            Op::Binary(op, a, b) if op.commutes() && rank(a) > rank(b) => {
                Some(Op::Binary(op, b, a))
            }
            ref op @ (Op::Unary(..) | Op::Binary(..) | Op::Select(..)) => Some(op.clone()),
            Op::Constant(_) | Op::Register(_) | Op::Read(..) | Op::Gather(_) => None,
        }
    }

    /// The lanes of each operand of `lanes`, which have one shape, unless that is a leaf.
    pub fn operands(&self, ir: &Ir, lanes: &[Value]) -> Option<Vec<Vec<Value>>> {
        let mut operands = vec![Vec::new(); self.operation(ir, lanes[0])?.operands().count()];
        for &lane in lanes {
            let own = self.operation(ir, lane)?.operands();
            operands.iter_mut().zip(own).for_each(|(all, own)| all.push(own));
        }
        Some(operands)
    }

    pub fn class(&self, register: RegisterId) -> Option<usize> {
        self.class_of.get(&register).copied()
    }

    /// The classes that have any logic, those with the most first.
    pub fn seeds(&self) -> Vec<Vec<RegisterId>> {
        let mut classes = Vec::from_iter(self.classes.iter().filter(|(size, _)| *size > 0));
        classes.sort_by_key(|(size, all)| Reverse(u64::from(*size) * all.len() as u64));
        classes.into_iter().map(|(_, all)| all.clone()).collect()
    }
}
