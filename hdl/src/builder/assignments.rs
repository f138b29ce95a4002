//! Declaring wires and registers, collecting their assignments, and turning those into logic.

use super::context::Context;
use super::domain::Domain;
use super::refuse::refuse_at;
use super::scope::{Assignment, Drivers, Scope};
use super::signal::{Signal, Timing};
use crate::error::Site;
use crate::netlist::{NodeId, Op, Register, Shape, Statement};

impl Context {
    /// A wire, which is an alias of itself until its module is finished.
    pub(crate) fn wire(&mut self, shape: Shape, default: Option<NodeId>, site: Site) -> Signal {
        let itself = self.scope().next_id();
        let wire = self.add(Op::Alias(itself), shape, Timing::Plain, site);
        self.scope().declare(wire.node, default);
        wire
    }

    /// A register that holds its value until its `next` is given.
    pub(crate) fn register(
        &mut self,
        domain: Domain,
        initial: Signal,
        reset: bool,
        site: Site,
    ) -> Signal {
        let Some(value) = initial.value() else {
            let name = self.describe(initial);
            refuse_at(
                site,
                format!("a register starts from a constant, which {name} is not; use `zeroed`"),
            );
        };
        if reset && domain.lacks_reset() {
            let scope = self.scope();
            scope.missing_resets.push(scope.next_id());
        }
        let reset = if reset { self.reset_of(domain, site) } else { None };
        let (edge, next, loads) = (domain.edge, Vec::new(), Vec::new());
        let register = Register { edge, next, enable: None, reset, initial: value, loads };
        self.add(Op::Register(Box::new(register)), initial.shape, Timing::Plain, site)
    }

    /// The register behind `node`.
    pub(crate) fn register_mut(&mut self, node: NodeId) -> &mut Register {
        match &mut self.module()[node].op {
            Op::Register(register) => register,
            _ => unreachable!("the caller made this node as a register"),
        }
    }

    /// Records `target <= value` under the present conditions.
    pub(crate) fn assign(&mut self, target: Signal, value: Signal, site: Site) {
        self.require_same_shape("`set`", target, value, site);
        let value = self.plain_node("what is assigned", value, site);
        let target = self.node(target, site);
        let scope = self.scope();
        let Some(drivers) = scope.drivers.get(&target) else {
            refuse_at(
                site,
                "this drives a wire that is only a type, as those of `Stream::of` are; \
                 make the hardware with `input` or `Stream::new`",
            );
        };
        let conditions = scope.conditions_since(&drivers.declared_under);
        scope.drivers[&target].assignments.push(Assignment { conditions, value, site });
    }
}

impl Scope {
    /// Lets the wire or register `node` be assigned.
    pub(crate) fn declare(&mut self, node: NodeId, default: Option<NodeId>) {
        let declared_under = self.conditions.clone();
        self.drivers.insert(node, Drivers { default, declared_under, assignments: Vec::new() });
    }

    /// Gives each register its statements, and each wire its multiplexers.
    pub(crate) fn resolve_assignments(&mut self) {
        for index in 0..self.drivers.len() {
            let (&target, drivers) = self.drivers.get_index_mut(index).expect("in range");
            let (default, assignments) =
                (drivers.default, std::mem::take(&mut drivers.assignments));
            let statements = self.nest(target, &assignments.iter().collect::<Vec<_>>(), 0);
            if let Op::Register(register) = &mut self.module[target].op {
                register.next = statements;
                continue;
            }
            let (shape, site) = (self.module[target].shape, self.origin.site(target));
            let mut choose = |select, yes: Option<NodeId>, no: Option<NodeId>| {
                Some(self.add(Op::Mux(select, yes?, no?), shape, Timing::Plain, site).node)
            };
            let Some(value) = Statement::fold(&statements, default, &Some, &mut choose) else {
                let fault = match statements[..] {
                    [] => "is never driven; call `set` on it",
                    _ => {
                        "is not driven in every case; add an `otherwise`, or use `Wire::with_default`"
                    }
                };
                refuse_at(site, format!("{} {fault}", self.describe(target)));
            };
            self.module[target].op = Op::Alias(value);
        }
    }

    /// `assignments`, which share their first `depth` conditions, nested as they were written.
    fn nest(&self, target: NodeId, assignments: &[&Assignment], depth: usize) -> Vec<Statement> {
        let select = |assignment: &Assignment| assignment.conditions.get(depth).map(|c| c.node);
        let runs = assignments.chunk_by(|a, b| select(a).is_some() && select(a) == select(b));
        let statement = |(index, run): (usize, &[&Assignment])| match select(run[0]) {
            Some(select) => {
                let (yes, no): (Vec<&Assignment>, Vec<_>) =
                    run.iter().partition(|a| a.conditions[depth].holds);
                Statement::If(
                    select,
                    self.nest(target, &yes, depth + 1),
                    self.nest(target, &no, depth + 1),
                )
            }
            None if index == 0 => Statement::Assign(run[0].value),
            None => {
                let (name, line) = (self.describe(target), assignments[0].site.line());
                refuse_at(
                    run[0].site,
                    format!("{name} is driven twice: this assignment hides the one on line {line}"),
                )
            }
        };
        runs.enumerate().map(statement).collect()
    }
}
