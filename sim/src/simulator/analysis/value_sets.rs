//! Value-set analysis: the values that signals can ever take, under any inputs.
//!
//! Each node starts with no value, and each register with those that it may have at first. The sets
//! then grow to a fixed point. They may hold values that never occur but lack none, so a value that is missing is
//! proved unreachable.

use std::collections::HashSet;

use cyclane_hdl::netlist::{Binary, Node, NodeId, Op, Register, Statement, Unary};
use indexmap::IndexSet;

use crate::ir::mask;
use crate::lower::lanes::NodeRef;
use crate::{Net, Simulator};

/// The most nodes that are followed, nearest first. Those beyond may have any value.
const MOST_NODES: usize = 5_000;
/// A set is listed while it has no more values than this many bits have.
const LISTED_BITS: usize = 4;

#[derive(Clone, PartialEq)]
enum Values {
    /// In rising order.
    Listed(Vec<u64>),
    Any,
}

impl Values {
    const NONE: Self = Self::Listed(Vec::new());

    fn of(values: impl IntoIterator<Item = u64>) -> Self {
        let mut values = Vec::from_iter(values);
        values.sort_unstable();
        values.dedup();
        if values.len() <= 1 << LISTED_BITS { Self::Listed(values) } else { Self::Any }
    }

    fn all(width: usize) -> Self {
        if width <= LISTED_BITS { Self::of(0..1 << width) } else { Self::Any }
    }

    fn has(&self, value: u64) -> bool {
        match self {
            Self::Listed(values) => values.contains(&value),
            Self::Any => true,
        }
    }

    fn union(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Listed(a), Self::Listed(b)) => Self::of(a.iter().chain(b).copied()),
            _ => Self::Any,
        }
    }

    /// What a multiplexer gives, with this as its select.
    fn choose(&self, yes: &Self, no: &Self) -> Self {
        let arm = |level, values| if self.has(level) { values } else { const { &Self::NONE } };
        arm(1, yes).union(arm(0, no))
    }

    fn map(&self, change: impl Fn(u64) -> u64) -> Self {
        self.combine(&Self::of([0]), |a, _| change(a))
    }

    /// `operation` on each pair of values.
    fn combine(&self, other: &Self, operation: impl Fn(u64, u64) -> u64) -> Self {
        match (self, other) {
            (Self::Listed(a), Self::Listed(b)) => {
                let pairs = a.iter().flat_map(|&a| b.iter().map(move |&b| (a, b)));
                Self::of(pairs.map(|(a, b)| operation(a, b)))
            }
            _ if *self == Self::NONE || *other == Self::NONE => Self::NONE,
            _ => Self::Any,
        }
    }
}

/// The nodes that one signal depends on, over any number of cycles.
struct Cone<'a> {
    sim: &'a Simulator,
    /// That signal is the first.
    places: IndexSet<NodeRef>,
    /// For each place, those that read it.
    readers: Vec<Vec<usize>>,
    /// The places that are computed from others. The rest keep the values that they are given.
    is_computed: Vec<bool>,
    values: Vec<Values>,
    /// The resets that the design makes itself. Those from pins are taken to stay off.
    inner_resets: HashSet<NodeRef>,
}

/// From when on one bit [waits for](Simulator::waits_for) another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Waits {
    /// From power-up.
    AtFirst,
    /// From each edge at which both are 1.
    AfterBoth,
}

impl Simulator {
    /// From when on the bit `signal` provably stays 0 for as long as the bit `cause` does, whatever the
    /// other inputs do, while it is not stuck at 0 otherwise. Where that is hard to prove it says never.
    pub fn waits_for(&self, signal: Net, cause: Net) -> Option<Waits> {
        let mut cone = Cone::new(self, self.locate(signal), self.locate(cause));
        let cause = cone.places.get_index_of(&self.locate(cause))?;
        let initial = |(index, own): (usize, &Register)| (index, Values::of(own.initial.to_u64()));
        if cone.needs(cause, cone.registers().into_iter().map(initial).collect())? {
            return Some(Waits::AtFirst);
        }
        let state = cone.state_after_both(cause);
        cone.needs(cause, state)?.then_some(Waits::AfterBoth)
    }
}

impl<'a> Cone<'a> {
    /// The cone of `root`, which does not look behind `cut`.
    fn new(sim: &'a Simulator, root: NodeRef, cut: NodeRef) -> Self {
        let (readers, is_computed, values, inner_resets) = Default::default();
        let places = IndexSet::from([root]);
        let mut cone = Self { sim, places, readers, is_computed, values, inner_resets };
        while let Some(&place @ (instance, _)) = cone.places.get_index(cone.is_computed.len()) {
            let (index, node) = (cone.is_computed.len(), cone.node(place));
            let operands = match &node.op {
                _ if place == cut || index >= MOST_NODES || node.shape.width > 64 => None,
                Op::Constant(_) => Some(Vec::new()),
                Op::Register(register) if !register.loads.is_empty() => None,
                Op::Register(register) => {
                    Some(register.inputs().map(|node| (instance, node)).collect())
                }
                Op::Read { .. } => None,
                _ => Some(sim.operands(place)).filter(|operands| !operands.is_empty()),
            };
            cone.is_computed.push(operands.is_some());
            let operands = operands.into_iter().flatten();
            let operands = Vec::from_iter(operands.map(|own| cone.places.insert_full(own).0));
            cone.readers.resize(cone.places.len(), Vec::new());
            operands.into_iter().for_each(|operand| cone.readers[operand].push(index));
        }
        let reset = |(index, own): (usize, &Register)| Some((cone.places[index].0, own.reset?.0));
        cone.inner_resets = cone.registers().into_iter().filter_map(reset).collect();
        cone.inner_resets.retain(|&reset| !sim.launching_edges(Net::inner(reset)).is_empty());
        cone
    }

    /// The registers that are computed, each with the index of its place.
    fn registers(&self) -> Vec<(usize, &'a Register)> {
        let register = |(index, &(instance, node)): (usize, &NodeRef)| {
            self.is_computed[index]
                .then_some(index)
                .zip(self.sim.definition(instance).register(node))
        };
        self.places.iter().enumerate().filter_map(register).collect()
    }

    fn node(&self, (instance, node): NodeRef) -> &'a Node {
        &self.sim.definition(instance)[node]
    }

    fn values_at(&self, place: NodeRef) -> &Values {
        &self.values[self.places.get_index_of(&place).expect("operands are in the cone")]
    }

    /// Leaves each computed place no value, and gives the others all.
    fn restart(&mut self) {
        let start = |(&place, &is_computed): (&NodeRef, &bool)| {
            if is_computed { Values::NONE } else { Values::all(self.node(place).shape.width) }
        };
        self.values = self.places.iter().zip(&self.is_computed).map(start).collect();
    }

    /// Whether the root can rise only if `cause` does, once the registers hold `state`. It is `None`
    /// if the root cannot rise at all.
    fn needs(&mut self, cause: usize, state: Vec<(usize, Values)>) -> Option<bool> {
        let has_risen = |cone: &Self| cone.values[0].has(1);
        self.restart();
        state.into_iter().for_each(|(index, values)| self.values[index] = values);
        self.values[cause] = Values::of([0]);
        self.grow((0..self.places.len()).collect(), has_risen);
        if has_risen(self) {
            return Some(false);
        }
        self.values[cause] = Values::all(1);
        self.grow(self.readers[cause].iter().copied().collect(), has_risen);
        has_risen(self).then_some(true)
    }

    /// What the registers may hold after an edge at which the root and `cause` are 1, from any state.
    fn state_after_both(&mut self, cause: usize) -> Vec<(usize, Values)> {
        let (registers, was_computed) = (self.registers(), self.is_computed.clone());
        registers.iter().for_each(|&(index, _)| self.is_computed[index] = false);
        self.restart();
        let mut known = vec![(self.places[0], 1), (self.places[cause], 1)];
        while let Some((place, value)) = known.pop() {
            let index = self.places.get_index_of(&place).expect("operands are in the cone");
            self.values[index] = Values::of([value]);
            if std::mem::take(&mut self.is_computed[index]) {
                known.extend(self.implied(place, value));
            }
        }
        self.grow((0..self.places.len()).collect(), |_| false);
        self.is_computed = was_computed;
        let next = |(index, own)| (index, self.next_values(self.places[index], own));
        registers.into_iter().map(next).collect()
    }

    /// The values that operands of `place` must have for it to have `value`.
    fn implied(&self, place @ (instance, _): NodeRef, value: u64) -> Vec<(NodeRef, u64)> {
        let (width, operands) = (self.node(place).shape.width, self.sim.operands(place));
        let value = match self.node(place).op {
            Op::Input(_) | Op::InstanceOutput { .. } | Op::Alias(_) | Op::Crossing(..) => value,
            Op::Unary(Unary::Not, _) => !value & mask(width as u32),
            Op::Binary(Binary::And, ..) if value == mask(width as u32) => value,
            Op::Binary(Binary::Or, ..) if value == 0 => value,
            Op::Binary(Binary::Eq, a, b) if value == 1 => {
                let Op::Constant(bits) = &self.node((instance, b)).op else { return Vec::new() };
                let number = bits.to_u64().filter(|_| bits.width() <= 64);
                return Vec::from_iter(number.map(|number| ((instance, a), number)));
            }
            _ => return Vec::new(),
        };
        let is_as_wide = |&operand: &NodeRef| self.node(operand).shape.width == width;
        operands.into_iter().filter(is_as_wide).map(|operand| (operand, value)).collect()
    }

    /// Grows the sets from the places `pending` on, until they stand or it `is_done`.
    fn grow(&mut self, mut pending: IndexSet<usize>, is_done: fn(&Self) -> bool) {
        while let Some(index) = pending.pop()
            && !is_done(self)
        {
            if !self.is_computed[index] {
                continue;
            }
            let place = self.places[index];
            let grown = match self.evaluate(place).union(&self.values[index]) {
                Values::Any => Values::all(self.node(place).shape.width),
                listed => listed,
            };
            if grown != self.values[index] {
                self.values[index] = grown;
                pending.extend(&self.readers[index]);
            }
        }
    }

    fn evaluate(&self, place @ (instance, _): NodeRef) -> Values {
        let of = |node: NodeId| self.values_at((instance, node));
        let shape = |node: NodeId| self.node((instance, node)).shape;
        let node = self.node(place);
        let values = match node.op {
            Op::Constant(ref bits) => Values::of(bits.to_u64()),
            Op::Register(ref register) => self.next_values(place, register),
            Op::Input(_) | Op::InstanceOutput { .. } | Op::Alias(_) | Op::Crossing(..) => {
                self.values_at(self.sim.operands(place)[0]).clone()
            }
            Op::Mux(select, yes, no) => of(select).choose(of(yes), of(no)),
            Op::Slice(whole, low) => of(whole).map(|value| value >> low),
            Op::Concat(ref parts) => parts.iter().fold(Values::of([0]), |high, &part| {
                let width = shape(part).width as u32;
                high.combine(of(part), |high, low| high.unbounded_shl(width) | low)
            }),
            Op::Unary(Unary::Not, a) => of(a).map(|a| !a),
            Op::Unary(Unary::Any, a) => of(a).map(|a| (a != 0).into()),
            Op::Unary(Unary::All, a) => {
                of(a).map(|value| (value == mask(shape(a).width as u32)).into())
            }
            Op::Unary(Unary::Extend, a) if !shape(a).signed => of(a).clone(),
            Op::Binary(op, a, b) => match operation(op, shape(a).signed) {
                Some(operation) => of(a).combine(of(b), operation),
                None => Values::Any,
            },
            Op::Unary(..) | Op::Clock(_) | Op::Pll(_) | Op::Latch(_) => Values::Any,
            Op::Read { .. } | Op::PortData { .. } => Values::Any,
        };
        values.map(|value| value & mask(node.shape.width as u32))
    }

    fn next_values(&self, place @ (instance, _): NodeRef, register: &Register) -> Values {
        let (held, of) = (self.values_at(place), |node| self.values_at((instance, node)).clone());
        let mut choose = |select, yes, no| of(select).choose(&yes, &no);
        let assigned = Statement::fold(&register.next, held.clone(), &of, &mut choose);
        let enable = register.enable.map_or(Values::of([1]), of);
        let next = enable.choose(&assigned, held);
        let may_reset = |(reset, _)| self.inner_resets.contains(&(instance, reset));
        if register.reset.is_some_and(may_reset) {
            return next.union(&Values::of(register.initial.to_u64()));
        }
        next
    }
}

/// What `op` does to two values, if it is one that control logic is usually made of.
fn operation(op: Binary, is_signed: bool) -> Option<fn(u64, u64) -> u64> {
    Some(match op {
        Binary::And => |a, b| a & b,
        Binary::Or => |a, b| a | b,
        Binary::Xor => |a, b| a ^ b,
        Binary::Add => u64::wrapping_add,
        Binary::Sub => u64::wrapping_sub,
        Binary::Eq => |a, b| (a == b).into(),
        Binary::Ne => |a, b| (a != b).into(),
        Binary::Lt if !is_signed => |a, b| (a < b).into(),
        Binary::Le if !is_signed => |a, b| (a <= b).into(),
        Binary::Gt if !is_signed => |a, b| (a > b).into(),
        Binary::Ge if !is_signed => |a, b| (a >= b).into(),
        _ => return None,
    })
}
