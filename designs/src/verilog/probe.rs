//! What an input does to the registers while it stands still, whatever the other inputs do.

use cyclane_accel::prelude::*;
use cyclane_hdl::netlist::{Binary, Module, Node, NodeId, Op, Statement, Unary};

/// What one level of an input does to the registers, and the other level does not.
#[derive(Clone, Copy, Default)]
pub struct Effect {
    /// The bits that it holds at their initial values.
    pub bits: usize,
    /// Those of them that it resets asynchronously.
    pub at_once: usize,
}

/// The bits of a value that are known to be 0, and to be 1. Past the 64th none are.
#[derive(Clone, Copy, Default, PartialEq)]
struct Known {
    zeros: u64,
    ones: u64,
}

impl Known {
    fn of(value: u64, width: usize) -> Self {
        Self { zeros: !value & mask(width), ones: value & mask(width) }
    }

    fn map(self, change: impl Fn(u64) -> u64) -> Self {
        Self { zeros: change(self.zeros), ones: change(self.ones) }
    }

    fn not(self) -> Self {
        Self { zeros: self.ones, ones: self.zeros }
    }

    /// As a select, between `yes` and `no`.
    fn choose(self, yes: Self, no: Self) -> Self {
        match (self.zeros & 1, self.ones & 1) {
            (1, _) => no,
            (_, 1) => yes,
            _ => Self { zeros: yes.zeros & no.zeros, ones: yes.ones & no.ones },
        }
    }

    fn any(self, width: usize) -> Self {
        let is_zero = width <= 64 && self.zeros == mask(width);
        Self { zeros: is_zero.into(), ones: (self.ones != 0).into() }
    }

    fn xor(self, other: Self) -> Self {
        Self {
            zeros: self.zeros & other.zeros | self.ones & other.ones,
            ones: self.zeros & other.ones | self.ones & other.zeros,
        }
    }
}

fn mask(width: usize) -> u64 {
    u64::MAX >> (64 - width.min(64))
}

/// What is known of each node of an instance, once the inputs have stood for a while.
#[derive(Clone)]
struct State {
    nodes: Vec<Known>,
    inputs: Vec<Known>,
    children: Vec<State>,
    /// Whether another pass would learn nothing.
    is_settled: bool,
}

pub struct Probe<'a> {
    netlist: &'a Netlist,
    /// With nothing known of any input.
    idle: State,
    pub register_bits: usize,
}

impl<'a> Probe<'a> {
    /// More than a reset needs to pass its synchronizers and reach every module.
    const PASSES: usize = 32;

    pub fn new(netlist: &'a Netlist) -> Self {
        let mut register_bits = 0;
        let idle = blank(netlist, netlist.top(), &mut register_bits);
        let mut probe = Self { netlist, idle, register_bits };
        probe.idle = probe.settled(None);
        probe
    }

    fn settled(&self, input: Option<(usize, u64)>) -> State {
        let mut state = self.idle.clone();
        if let Some((index, level)) = input {
            (state.inputs[index], state.is_settled) = (Known::of(level, 1), false);
        }
        (0..Self::PASSES).for_each(|_| self.pass(self.netlist.top(), &mut state));
        state
    }

    /// The effects of 0 and of 1 at the input `name`, if that is one bit.
    pub fn effect_of(&self, name: &str) -> Option<[Effect; 2]> {
        let top = self.netlist.top();
        let index = top
            .inputs
            .iter()
            .position(|port| port.name == name && top[port.node].shape.width == 1)?;
        let [low, high] = [0, 1].map(|level| self.settled(Some((index, level))));
        Some([self.effect(top, &low, &high), self.effect(top, &high, &low)])
    }

    fn effect(&self, module: &Module, own: &State, other: &State) -> Effect {
        let mut effect = Effect::default();
        for (index, node) in module.nodes.iter().enumerate() {
            let Op::Register(register) = &node.op else { continue };
            let initial = Known::of(register.initial.limbs()[0], node.shape.width);
            let held = |state: &State| state.nodes[index].xor(initial).zeros;
            let bits = (held(own) & !held(other)).count_ones() as usize;
            let is_async = register.reset.is_some_and(|(signal, kind)| {
                kind.is_async() && active(own.nodes[signal.index()], kind).ones == 1
            });
            effect.bits += bits;
            effect.at_once += if is_async { bits } else { 0 };
        }
        for (slot, child) in module.instances.iter().enumerate() {
            let module = &self.netlist.modules()[child.module];
            let below = self.effect(module, &own.children[slot], &other.children[slot]);
            effect =
                Effect { bits: effect.bits + below.bits, at_once: effect.at_once + below.at_once };
        }
        effect
    }

    fn pass(&self, module: &Module, state: &mut State) {
        if std::mem::replace(&mut state.is_settled, true) {
            return;
        }
        for (index, node) in module.nodes.iter().enumerate() {
            let known = self.evaluate(module, state, node, state.nodes[index]);
            state.is_settled &= known == std::mem::replace(&mut state.nodes[index], known);
        }
        for (instance, child) in module.instances.iter().zip(&mut state.children) {
            let inputs =
                Vec::from_iter(instance.inputs.iter().map(|node| state.nodes[node.index()]));
            child.is_settled &= inputs == child.inputs;
            child.inputs = inputs;
            state.is_settled &= child.is_settled;
            self.pass(&self.netlist.modules()[instance.module], child);
        }
    }

    fn evaluate(&self, module: &Module, state: &State, node: &Node, before: Known) -> Known {
        let of = |id: NodeId| state.nodes[id.index()];
        let (width, width_of) = (node.shape.width, |id: NodeId| module[id].shape.width);
        match node.op {
            Op::Constant(ref value) => Known::of(value.limbs()[0], width),
            Op::Input(index) => state.inputs[index],
            Op::InstanceOutput { instance, port } => {
                let child = &self.netlist.modules()[module.instances[instance].module];
                state.children[instance].nodes[child.outputs[port].node.index()]
            }
            Op::Register(ref register) => {
                let mut choose = |select, yes, no| of(select).choose(yes, no);
                let next = Statement::fold(&register.next, before, &of, &mut choose);
                let initial = Known::of(register.initial.limbs()[0], width);
                let loads = register.loads.iter().rev();
                let next =
                    loads.fold(next, |next, load| of(load.signal).choose(of(load.value), next));
                register
                    .reset
                    .map_or(next, |(signal, kind)| active(of(signal), kind).choose(initial, next))
            }
            Op::Unary(Unary::Extend, a) if !node.shape.signed => {
                Known { zeros: of(a).zeros | mask(width) & !mask(width_of(a)), ..of(a) }
            }
            Op::Alias(a) | Op::Crossing(a, _) | Op::Unary(Unary::Extend, a) => of(a),
            Op::Unary(Unary::Not, a) => of(a).not(),
            Op::Unary(Unary::Any, a) => of(a).any(width_of(a)),
            Op::Unary(Unary::All, a) => of(a).not().any(width_of(a)).not(),
            Op::Binary(Binary::And, a, b) => {
                Known { zeros: of(a).zeros | of(b).zeros, ones: of(a).ones & of(b).ones }
            }
            Op::Binary(Binary::Or, a, b) => {
                Known { zeros: of(a).zeros & of(b).zeros, ones: of(a).ones | of(b).ones }
            }
            Op::Binary(Binary::Xor, a, b) => of(a).xor(of(b)),
            Op::Binary(Binary::Ne, a, b) => of(a).xor(of(b)).any(width_of(a)),
            Op::Binary(Binary::Eq, a, b) => of(a).xor(of(b)).any(width_of(a)).not(),
            Op::Mux(select, yes, no) => of(select).choose(of(yes), of(no)),
            Op::Slice(a, low) => of(a).map(|bits| bits.unbounded_shr(low as u32) & mask(width)),
            Op::Concat(ref parts) => parts.iter().fold(Known::default(), |high, &part| {
                let high = high.map(|bits| bits.unbounded_shl(width_of(part) as u32));
                Known { zeros: high.zeros | of(part).zeros, ones: high.ones | of(part).ones }
            }),
            _ => Known::default(),
        }
    }
}

/// Whether a reset of `kind` acts.
fn active(signal: Known, kind: Reset) -> Known {
    if kind.is_active_low() { signal.not() } else { signal }
}

fn blank(netlist: &Netlist, module: &Module, register_bits: &mut usize) -> State {
    let registers = module.nodes.iter().filter(|node| matches!(node.op, Op::Register(_)));
    *register_bits += registers.map(|node| node.shape.width.min(64)).sum::<usize>();
    let children = module.instances.iter().map(|child| &netlist.modules()[child.module]);
    State {
        nodes: vec![Known::default(); module.nodes.len()],
        inputs: vec![Known::default(); module.inputs.len()],
        children: children.map(|child| blank(netlist, child, register_bits)).collect(),
        is_settled: false,
    }
}
