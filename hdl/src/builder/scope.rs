//! One module while it is being described.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::signal::{PipelineId, ScopeId, Signal, Timing};
use crate::check::{Origin, PortSummary};
use crate::error::Site;
use crate::netlist::{Meaning, Module, Node, NodeId, Op, Shape};

#[derive(Default)]
pub(crate) struct Scope {
    pub id: ScopeId,
    /// The design's clock that was present at the call.
    pub clock: usize,
    /// The definition so far. Until it is finished it has no ports and no clocks, its nodes are in
    /// the order written, and its edges index the design's clocks.
    pub module: Module,
    pub origin: Origin,
    pub inputs: Vec<DraftInput>,
    pub outputs: Vec<DraftOutput>,
    /// The nodes of those outputs, which no later `let` renames.
    pub output_nodes: HashSet<NodeId>,
    /// One for each of the module's memories.
    pub memories: Vec<MemoryRules>,
    /// One for each of the module's instances.
    pub children: Vec<PortSummary>,
    /// One for each of the module's clock outputs.
    pub clock_output_sites: Vec<Site>,
    /// Whether it comes from outside the builder. Its clock crossings are then warnings, and its
    /// pins belong to no clock.
    pub is_imported: bool,
    /// The registers that asked for a reset, in a domain that was given none.
    pub missing_resets: Vec<NodeId>,
    /// Nodes and clocks that stay even if nothing uses them.
    pub kept_nodes: Vec<NodeId>,
    pub kept_clocks: Vec<usize>,
    /// What an imported source calls the design's clocks here, each port before the other names.
    pub clock_names: Vec<(String, usize)>,
    /// The `when`s around the code that is running.
    pub conditions: Vec<Condition>,
    /// What has been assigned to each `Wire` and `Reg`.
    pub drivers: IndexMap<NodeId, Drivers>,
    /// The tristate nets that were made here, and the inputs that have been driven or pulled as such.
    pub shared_nets: IndexMap<NodeId, SharedNet>,
    /// Each check and its shown value whose label lacks the name of this instance before it.
    pub driving_instances: Vec<(usize, usize, usize)>,
    /// The pipeline register that follows a node at a stage.
    pub delayed: HashMap<(NodeId, PipelineId, usize), NodeId>,
    pub pipeline_registers: HashMap<NodeId, PipelineRegister>,
    /// Each pipeline's valid bit at stage 0, if used here.
    pub valids: HashMap<PipelineId, Signal>,
    /// The inputs through which resets and enables of enclosing modules arrive.
    pub inherited: HashMap<(ScopeId, NodeId), Signal>,
    constants: HashMap<(NodeId, bool), NodeId>,
}

pub(crate) struct DraftInput {
    pub name: String,
    pub signal: Signal,
    pub driver: InputDriver,
    /// Whether the builder added it, as a reset, an enable or a valid bit. It stays only if used.
    pub implicit: bool,
}

/// What drives an input.
#[derive(Clone, Copy)]
pub(crate) enum InputDriver {
    /// A pin of the top, in the domain of this clock.
    Pin(usize),
    /// This signal of the parent.
    Parent(Signal),
    /// The parent's valid bit of this pipeline.
    Valid(PipelineId),
    /// A wire that the parent receives with the result, and drives later.
    Flipped,
}

pub(crate) struct DraftOutput {
    pub name: String,
    pub node: NodeId,
    pub timing: Timing,
    /// For a flipped argument, the parent's wire that this output drives.
    pub drives: Option<Signal>,
    pub site: Site,
}

/// What applies to the ports that are added to a memory.
pub(crate) struct MemoryRules {
    /// The `when`s around its declaration, which do not apply to it.
    pub declared_under: Vec<Condition>,
    pub reports_collisions: bool,
}

/// One enclosing branch of a `when`: it is taken while `node` is `holds`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Condition {
    pub node: NodeId,
    pub holds: bool,
}

/// The assignments to one wire or register, in the order written.
pub(crate) struct Drivers {
    pub default: Option<NodeId>,
    /// The conditions around the declaration, which do not apply to it.
    pub declared_under: Vec<Condition>,
    pub assignments: Vec<Assignment>,
}

pub(crate) struct Assignment {
    pub conditions: Vec<Condition>,
    pub value: NodeId,
    pub site: Site,
}

/// The drivers and the pulls of a tristate net within one module.
pub(crate) struct SharedNet {
    pub level: Signal,
    pub drivers: Vec<Driver>,
    pub pulls: Vec<Option<bool>>,
    /// If it is a pin, the index of the output with its level, and the driver outside.
    pub pin: Option<(usize, Driver)>,
}

impl SharedNet {
    pub fn new(level: Signal) -> Self {
        Self { level, drivers: Vec::new(), pulls: vec![None; level.width()], pin: None }
    }
}

/// One driver of a tristate net.
#[derive(Clone)]
pub struct Driver {
    pub(crate) name: String,
    /// The instance whose port `name` is.
    pub(crate) instance: Option<usize>,
    /// The first of the net's bits that it drives.
    pub(crate) low: usize,
    pub(crate) value: Signal,
    pub(crate) enable: Signal,
}

impl Driver {
    /// One that the report of a fight calls `name`. `value` is unsigned, and `enable` has one bit,
    /// or one for each of those.
    pub fn new(name: &str, value: Signal, enable: Signal) -> Self {
        Self { name: name.to_owned(), instance: None, low: 0, value, enable }
    }
}

/// What is known of a pipeline register beyond its node.
#[derive(Clone, Copy)]
pub(crate) struct PipelineRegister {
    pub source: NodeId,
    pub stage: usize,
    /// Whether the author asked for it, rather than balancing.
    pub explicit: bool,
    /// Whether it carries the valid bit, and so is reset.
    pub is_valid: bool,
}

impl Scope {
    pub fn new(name: String, call: Site, clock: usize) -> Self {
        let module = Module { name, ..Module::default() };
        let origin = Origin { call, ..Origin::default() };
        Self { id: ScopeId::fresh(), clock, module, origin, ..Self::default() }
    }

    /// The id that the next node will get.
    pub fn next_id(&self) -> NodeId {
        NodeId::new(self.module.nodes.len())
    }

    pub fn add(&mut self, op: Op, shape: Shape, timing: Timing, site: Site) -> Signal {
        let signal = Signal::new(self.id, self.next_id(), shape, timing);
        let (meaning, attributes) = (Meaning::Integer, Vec::new());
        self.module.nodes.push(Node { op, shape, name: None, meaning, attributes });
        self.origin.nodes.push(site);
        signal
    }

    /// Adds an input port that is like `like` in shape and timing.
    pub fn add_input(
        &mut self,
        name: &str,
        like: Signal,
        driver: InputDriver,
        site: Site,
    ) -> Signal {
        let signal = self.add(Op::Input(self.inputs.len()), like.shape, like.timing, site);
        self.module[signal.node].name = Some(name.to_owned());
        self.inputs.push(DraftInput { name: name.to_owned(), signal, driver, implicit: false });
        signal
    }

    /// As [`add_input`](Self::add_input), for a port that the author did not ask for.
    pub fn add_implicit_input(
        &mut self,
        name: &str,
        like: Signal,
        driver: InputDriver,
        site: Site,
    ) -> Signal {
        let signal = self.add_input(name, like, driver, site);
        self.inputs.last_mut().expect("just added").implicit = true;
        signal
    }

    /// This module's node for a constant.
    pub fn constant(&mut self, signal: Signal, site: Site) -> NodeId {
        let key = (signal.node, signal.shape.signed);
        if let Some(&node) = self.constants.get(&key) {
            return node;
        }
        let value = signal.value().expect("the signal is a constant");
        let node = self.add(Op::Constant(value), signal.shape, Timing::Static, site).node;
        self.constants.insert(key, node);
        node
    }

    /// How an error refers to a node: by its name, that of what it delays, or its line.
    pub fn describe(&self, mut node: NodeId) -> String {
        loop {
            match (&self.module[node].name, self.pipeline_registers.get(&node)) {
                (Some(name), _) => return format!("`{name}`"),
                (None, Some(delay)) => node = delay.source,
                (None, None) => {
                    return format!("the value from line {}", self.origin.site(node).line());
                }
            }
        }
    }

    /// Completes the names of drivers in checks, once the instances have theirs.
    pub fn name_drivers(&mut self) {
        for &(check, shown, instance) in &self.driving_instances {
            let (label, _) = &mut self.module.checks[check].shown[shown];
            *label = format!("`{}.{label}`", self.module.instances[instance].name);
        }
    }

    /// The present conditions that were not yet around a declaration made under `declared`.
    pub fn conditions_since(&self, declared: &[Condition]) -> Vec<Condition> {
        let shared = declared.iter().zip(&self.conditions).take_while(|(a, b)| a == b).count();
        self.conditions[shared..].to_vec()
    }
}
