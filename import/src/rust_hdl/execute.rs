//! Symbolic execution of a body, which gives what it leaves in each signal when rust-hdl has settled.
//!
//! A block's own outputs and local signals read as last assigned, like Rust variables. Every other
//! signal, and one that is not assigned yet, reads as its settled value.

use std::collections::HashMap;

use cyclane_hdl::frontend::node;
use cyclane_hdl::netlist::{Binary, Statement};
use cyclane_hdl::{Shape, Signal, mux, refuse};
use indexmap::{IndexMap, IndexSet};
use rust_hdl_core::atom::AtomKind;

use super::body::{Choice, Expr, Step};
use super::tree::{BlockTree, FieldId, LogicBlock};
use super::value::{Value, apply, splice};

/// The most arms of one choice that a register keeps as statements, which nest.
const MOST_NESTED_ARMS: usize = 64;

/// What has been assigned to a signal.
#[derive(Clone)]
pub struct Driven {
    pub value: Signal,
    /// For each bit, whether every way to here assigns it.
    known: Vec<bool>,
    /// The assignments since the innermost branch began, in the form that a register keeps.
    pub statements: Vec<Statement>,
}

impl Driven {
    pub fn is_whole(&self) -> bool {
        self.known.iter().all(|&known| known)
    }
}

type Layer = IndexMap<FieldId, Driven>;

pub struct Executor<'a> {
    design: &'a BlockTree,
    part: &'a LogicBlock,
    settled: &'a HashMap<FieldId, Signal>,
    /// What the body has assigned, and then each open branch.
    layers: Vec<Layer>,
    /// The signal whose assignment is being read, for errors.
    target: Option<FieldId>,
}

pub fn execute(
    design: &BlockTree,
    part: &LogicBlock,
    steps: &[Step],
    settled: &HashMap<FieldId, Signal>,
) -> Layer {
    Executor { design, part, settled, layers: Vec::new(), target: None }.branch(steps)
}

impl Executor<'_> {
    pub fn refuse(&self, fault: &str) -> ! {
        refuse(match self.target {
            Some(id) => format!("in the assignment to {}, {fault}", self.design.fields[id]),
            None => format!("in a condition of `{}`, {fault}", self.part.path),
        })
    }

    pub fn read(&self, id: FieldId) -> Value {
        let field = &self.design.fields[id];
        let signal = match self.latest(id) {
            _ if field.is_clock() => self.refuse(&format!("the clock {field} is read as data")),
            _ if field.kind == AtomKind::Constant => field.present_value(),
            Some(driven) if field.kind != AtomKind::InputParameter => {
                if !driven.is_whole() {
                    self.refuse(&format!(
                        "{field} is read while it is assigned only in part, or in some cases; give it \
                         a value first"
                    ));
                }
                driven.value
            }
            _ => self.settled[&id],
        };
        if field.is_bool() { Value::Bool(signal) } else { Value::Bits(signal) }
    }

    fn latest(&self, id: FieldId) -> Option<&Driven> {
        self.layers.iter().rev().find_map(|layer| layer.get(&id))
    }

    /// What `id` holds at the start of a branch.
    fn before(&self, id: FieldId) -> Driven {
        let field = &self.design.fields[id];
        let (value, known) = match self.latest(id) {
            Some(driven) => (driven.value, driven.known.clone()),
            None => (field.zero(), vec![false; field.shape.width]),
        };
        Driven { value, known, statements: Vec::new() }
    }

    fn branch(&mut self, steps: &[Step]) -> Layer {
        self.layers.push(Layer::new());
        for step in steps {
            match step {
                Step::Assign { target, .. } if self.design.fields[*target].is_clock() => {}
                Step::Assign { target, part, value } => self.assign(*target, *part, value),
                Step::Choose(choice) => self.choose(choice),
            }
        }
        self.layers.pop().expect("it was just pushed")
    }

    fn assign(&mut self, target: FieldId, part: Option<(usize, usize)>, value: &Expr) {
        self.target = Some(target);
        let (shape, mut driven) = (self.design.fields[target].shape, self.before(target));
        let (offset, width) = part.unwrap_or((0, shape.width));
        driven.value = match part {
            Some(_) => splice(driven.value, offset, self.assigned(value, Shape::unsigned(width))),
            None => self.assigned(value, shape),
        };
        driven.known[offset..offset + width].fill(true);
        driven.statements = vec![Statement::Assign(node(driven.value))];
        self.record(target, driven);
    }

    /// Adds to the open branch. An unconditional assignment hides all before it.
    fn record(&mut self, id: FieldId, mut driven: Driven) {
        let layer = self.layers.last_mut().expect("a branch is open");
        if let (Some(earlier), [Statement::If(..), ..]) =
            (layer.get_mut(&id), &driven.statements[..])
        {
            earlier.statements.append(&mut driven.statements);
            driven.statements = std::mem::take(&mut earlier.statements);
        }
        layer.insert(id, driven);
    }

    /// The condition of each arm, and whether one of them holds for every value that Rust allows.
    fn conditions(&mut self, choice: &Choice) -> (Vec<Signal>, bool) {
        self.target = None;
        let tests = choice.arms.iter().map(|(test, _)| test);
        let Some(subject) = &choice.subject else {
            return (tests.map(|test| self.assigned(test, Shape::BIT)).collect(), false);
        };
        if !matches!(choice.arms[0].0, Expr::Integer { .. }) {
            let subject = self.sized(subject);
            let equals = |test| subject.eq(self.assigned(test, subject.shape()));
            return (tests.map(equals).collect(), choice.is_exhaustive);
        }
        let subject = match self.position(subject) {
            number @ Value::Integer(_) => number.at(Shape::unsigned(64)),
            value => self.signal(value),
        };
        let (values, mut covered) = (1i128 << subject.width().min(64), 0);
        let equals = |test: &Expr| match *test {
            Expr::Integer { value, .. } if (0..values).contains(&value) => {
                covered += 1;
                apply(Binary::Eq, subject, Value::Integer(value).at(subject.shape()))
            }
            _ => false.into(),
        };
        (tests.map(equals).collect(), covered == values)
    }

    fn choose(&mut self, choice: &Choice) {
        let (conditions, is_exhaustive) = self.conditions(choice);
        let mut arms: Vec<Layer> =
            choice.arms.iter().map(|(_, steps)| self.branch(steps)).collect();
        let mut otherwise = self.branch(&choice.otherwise);
        let targets: IndexSet<FieldId> =
            arms.iter().chain([&otherwise]).flat_map(Layer::keys).copied().collect();
        for id in targets {
            let before = self.before(id);
            let last = otherwise.swap_remove(&id);
            // Patterns exclude each other, so an arm that does as `otherwise` does needs no test.
            let skips = choice.subject.is_some() && last.is_none() && before.is_whole();
            let last = last.unwrap_or_else(|| before.clone());
            // Hardware can hold a state that Rust cannot, so `otherwise` counts if it has a value.
            let mut rest = Some(last).filter(|last| last.is_whole() || !is_exhaustive);
            let mut depth = 0;
            for (&condition, arm) in conditions.iter().zip(&mut arms).rev() {
                let own = arm.swap_remove(&id);
                let is_never = condition.value().is_some_and(|value| value.is_zero());
                if is_never
                    || own.is_none()
                        && (skips || rest.as_ref().is_some_and(|rest| rest.statements.is_empty()))
                {
                    continue;
                }
                let own = own.unwrap_or_else(|| before.clone());
                depth += 1;
                rest = Some(match rest {
                    Some(rest) => either(condition, own, rest, depth <= MOST_NESTED_ARMS),
                    None => own,
                });
            }
            if let Some(driven) = rest.filter(|driven| !driven.statements.is_empty()) {
                self.record(id, driven);
            }
        }
    }
}

fn either(condition: Signal, yes: Driven, no: Driven, nests: bool) -> Driven {
    let is_same = node(yes.value) == node(no.value);
    let value = if is_same { yes.value } else { mux(condition, yes.value, no.value) };
    let known = yes.known.iter().zip(&no.known).map(|(yes, no)| yes & no).collect();
    let statement = if nests {
        Statement::If(node(condition), yes.statements, no.statements)
    } else {
        Statement::Assign(node(value))
    };
    Driven { value, known, statements: vec![statement] }
}
