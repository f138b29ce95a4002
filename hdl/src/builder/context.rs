//! The design under construction. It is thread-local, so that `a + b` needs no builder argument.

use std::cell::RefCell;
use std::panic::Location;

use indexmap::{IndexMap, IndexSet};

use super::clock_table::ClockTable;
use super::domain::{Domain, DomainReset};
use super::refuse::refuse_at;
use super::scope::{InputDriver, Scope};
use super::signal::{ScopeId, Signal, Timing};
use crate::check::Origins;
use crate::error::Site;
use crate::netlist::{Module, NodeId, Op, Reset, Shape};

thread_local! {
    pub(super) static CONTEXT: RefCell<Option<Context>> = const { RefCell::new(None) };
}

#[derive(Default)]
pub(crate) struct Context {
    /// The modules being described, from the top down to the present one.
    pub scopes: Vec<Scope>,
    /// The finished modules. Equal ones are stored once.
    pub definitions: IndexSet<Module>,
    pub origins: Origins,
    pub clocks: ClockTable,
    pub pipelines: Vec<PipelineState>,
    pub domain: Domain,
    /// The `rst` pin, once something uses it.
    pub default_reset: Option<Signal>,
    /// The warnings of imported and linked parts.
    pub warnings: IndexSet<String>,
    /// A warning for each line and clock at which a block or a pipeline lacks its reset.
    pub missing_resets: IndexMap<(Site, usize), String>,
}

/// What all the stages of a pipeline share.
#[derive(Clone, Copy)]
pub(crate) struct PipelineState {
    /// The module that made it.
    pub owner: ScopeId,
    pub domain: Domain,
    pub enable: Signal,
}

/// Runs `action` on the design under construction, with the line that asked for it.
#[track_caller]
pub(crate) fn with<R>(action: impl FnOnce(&mut Context, Site) -> R) -> R {
    with_site(Location::caller(), action)
}

pub(crate) fn with_site<R>(site: Site, action: impl FnOnce(&mut Context, Site) -> R) -> R {
    CONTEXT.with_borrow_mut(|context| match context {
        Some(context) => action(context, site),
        None => panic!("{site}: hardware can only be described inside `Netlist::build`"),
    })
}

impl Context {
    /// The module being described.
    pub fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("the top is never left")
    }

    /// Its definition so far.
    pub fn module(&mut self) -> &mut Module {
        &mut self.scope().module
    }

    /// Adds a node to the present module.
    pub fn add(&mut self, op: Op, shape: Shape, timing: Timing, site: Site) -> Signal {
        self.scope().add(op, shape, timing, site)
    }

    /// The node of `signal` in the present module.
    pub fn node(&mut self, signal: Signal, site: Site) -> NodeId {
        if signal.scope == ScopeId::CONSTANTS {
            return self.scope().constant(signal, site);
        }
        if signal.scope != self.scope().id {
            let fault = format!("{} belongs to another module", self.describe(signal));
            refuse_at(site, format!("{fault}; pass it as an argument or a result"));
        }
        signal.node
    }

    /// The node of `signal`, which serves as `role` and so must not be pipelined.
    pub fn plain_node(&mut self, role: &str, signal: Signal, site: Site) -> NodeId {
        if let Some(stage) = signal.timing.stage() {
            let fault = format!("{} is at stage {stage} of a pipeline", self.describe(signal));
            refuse_at(
                site,
                format!("{role} must be a plain signal, but {fault}; use `leave` or `plain`"),
            );
        }
        self.node(signal, site)
    }

    /// Brings `signal` of an enclosing module into the present one, through an implicit input `name`
    /// at each level.
    pub fn inherit(&mut self, mut signal: Signal, name: &str, site: Site) -> Signal {
        let Some(owner) = self.scopes.iter().position(|scope| scope.id == signal.scope) else {
            return signal;
        };
        for scope in &mut self.scopes[owner + 1..] {
            let key = (signal.scope, signal.node);
            let known = scope.inherited.get(&key).copied();
            signal = known.unwrap_or_else(|| {
                scope.add_implicit_input(name, signal, InputDriver::Parent(signal), site)
            });
            scope.inherited.insert(key, signal);
        }
        signal
    }

    /// The reset of `domain` as a node of the present module.
    pub fn reset_of(&mut self, domain: Domain, site: Site) -> Option<(NodeId, Reset)> {
        let (signal, kind) = match domain.reset {
            DomainReset::Missing | DomainReset::None => return None,
            DomainReset::Signal(signal, kind) => (signal, kind),
            DomainReset::Default => {
                let like = Signal { timing: Timing::Plain, ..false.into() };
                let pin =
                    || self.scopes[0].add_implicit_input("rst", like, InputDriver::Pin(0), site);
                (*self.default_reset.get_or_insert_with(pin), Reset::SyncHigh)
            }
        };
        let name = if kind.is_active_low() { "rst_n" } else { "rst" };
        let signal = self.inherit(signal, name, site);
        Some((self.plain_node("a reset", signal, site), kind))
    }

    /// The level of the design's `clock` in the present module.
    pub fn level_of(&mut self, clock: usize, site: Site) -> Signal {
        let Some(signal) = self.clocks.signal(clock) else {
            return self.add(Op::Clock(clock), Shape::BIT, Timing::Plain, site);
        };
        let name = &self.clocks.names[clock];
        if signal.value().is_none() && self.scopes.iter().all(|scope| scope.id != signal.scope) {
            let fix = "return its `clock`, and make the domain outside";
            refuse_at(site, format!("the clock `{name}` was made inside another module; {fix}"));
        }
        // One name for a child's own clock lets one definition serve every such domain.
        let is_own = self.scopes[self.scopes.len() - 1].clock == clock;
        let name = if is_own { "clk".to_owned() } else { name.clone() };
        self.inherit(signal, &name, site)
    }

    /// A node of the present module as a plain signal.
    pub fn signal(&mut self, node: NodeId) -> Signal {
        let scope = self.scope();
        Signal::new(scope.id, node, scope.module[node].shape, Timing::Plain)
    }

    /// How an error refers to `signal`.
    pub fn describe(&self, signal: Signal) -> String {
        if let Some(value) = signal.value() {
            return format!("the constant {value:?}");
        }
        match self.scopes.iter().find(|scope| scope.id == signal.scope) {
            Some(scope) => scope.describe(signal.node),
            None => "a signal".to_owned(),
        }
    }

    /// Refuses two signals of different shapes, which meet in `place`.
    pub fn require_same_shape(&self, place: &str, a: Signal, b: Signal, site: Site) {
        if a.shape == b.shape {
            return;
        }
        let fix = if a.width() == b.width() {
            "use `as_signed` or `as_unsigned`"
        } else {
            "use `widen` or `low`"
        };
        let [a, b] = [a, b].map(|signal| format!("{} is {}", self.describe(signal), signal.shape));
        refuse_at(site, format!("{place} needs equal shapes, but {a} and {b}; {fix}"));
    }

    /// Refuses a signal that is not one unsigned bit, and serves as `role`.
    pub fn require_bit(&self, role: &str, signal: Signal, site: Site) {
        if signal.shape != Shape::BIT {
            let fault = format!("{} is {}", self.describe(signal), signal.shape);
            refuse_at(site, format!("{role} must be u1, but {fault}; use `any` or a comparison"));
        }
    }
}
