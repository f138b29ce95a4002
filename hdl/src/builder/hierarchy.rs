//! Modules: a call describes a definition, and leaves an instance of it in the caller.

use std::collections::HashMap;
use std::panic::Location;

use super::bundle::{AnyBundle, Bundle, for_each, replace_each};
use super::context::{Context, with, with_site};
use super::refuse::refuse_at;
use super::scope::{DraftOutput, InputDriver, Scope};
use super::signal::{PipelineId, Signal, Timing};
use crate::error::Site;
use crate::limits;
use crate::netlist::{Instance, Op};

/// Describes the module `name` by running `body`, and returns its outputs as the caller sees them.
/// `rust_module` is the path of the Rust module in which it is written.
#[track_caller]
pub fn instantiate<R: Bundle>(name: String, rust_module: &str, body: impl FnOnce() -> R) -> R {
    open(name, rust_module);
    let mut result = body();
    close(&mut result);
    result
}

#[track_caller]
fn open(name: String, rust_module: &str) {
    with(|context, site| {
        context.open_module(name, site);
        context.scope().origin.is_shipped =
            matches!(rust_module.split("::").next(), Some("cyclane_ip" | "cyclane_designs"));
    });
}

#[track_caller]
fn close(result: &mut dyn AnyBundle) {
    let site = Location::caller();
    for_each(result, "out", |leaf| {
        with_site(site, |context, site| {
            context.add_result(leaf.path, leaf.signal, leaf.flipped, site)
        });
    });
    super::tristate::resolve_all();
    let (outputs, wires) = with(|context, site| context.close_module("", site));
    let (mut outputs, mut wires) = (outputs.into_iter(), wires.into_iter());
    replace_each(result, "", |leaf| {
        if leaf.flipped { wires.next() } else { outputs.next() }.expect("a port for each leaf")
    });
}

/// Makes the caller's `argument` the ports `name` of the module being described.
pub fn argument<T: Bundle>(name: &str, mut argument: T) -> T {
    make_ports(name, &mut argument);
    argument
}

fn make_ports(name: &str, argument: &mut dyn AnyBundle) {
    replace_each(argument, name, |leaf| {
        with(|context, _| {
            let site = context.scope().origin.call;
            if leaf.flipped {
                return context.flipped_output(leaf.path, leaf.signal, Some(leaf.signal), site);
            }
            let timing = match leaf.signal.timing {
                Timing::Staged { pipeline, .. } => Timing::Staged { pipeline, stage: 0 },
                timing => timing,
            };
            let like = Signal { timing, ..leaf.signal };
            context.scope().add_input(leaf.path, like, InputDriver::Parent(leaf.signal), site)
        })
    })
}

impl Context {
    /// Starts a module inside the present one.
    pub(crate) fn open_module(&mut self, name: String, site: Site) {
        self.require_depth(1, site);
        self.scopes.push(Scope::new(name, site, self.domain.edge.clock));
    }

    /// Refuses `levels` more levels of hierarchy if they pass the limit.
    pub(crate) fn require_depth(&self, levels: usize, site: Site) {
        if self.scopes.len() + levels > limits::HIERARCHY_DEPTH + 1 {
            refuse_at(site, format!("modules nest more than {} deep", limits::HIERARCHY_DEPTH));
        }
    }

    /// Adds an output. For a flipped argument, it `drives` a wire of the parent.
    pub(crate) fn add_output(
        &mut self,
        name: &str,
        signal: Signal,
        drives: Option<Signal>,
        site: Site,
    ) {
        let node = self.node(signal, site);
        let output =
            DraftOutput { name: name.to_owned(), node, timing: signal.timing, drives, site };
        self.scope().outputs.push(output);
        self.scope().output_nodes.insert(node);
    }

    /// A new wire that the module's code drives, and that leaves as the output `name`.
    pub(crate) fn flipped_output(
        &mut self,
        name: &str,
        like: Signal,
        drives: Option<Signal>,
        site: Site,
    ) -> Signal {
        let wire = self.wire(like.shape, None, site);
        self.module()[wire.node].name = Some(name.to_owned());
        self.add_output(name, wire, drives, site);
        wire
    }

    fn add_result(&mut self, name: &str, signal: Signal, flipped: bool, site: Site) {
        if flipped {
            let port = self.scope().add_input(name, signal, InputDriver::Flipped, site);
            return self.assign(signal, port, site);
        }
        if let Timing::Staged { pipeline, .. } = signal.timing
            && self.pipeline(pipeline).owner == self.scope().id
        {
            let fault = "is returned from inside the module's own pipeline; `leave` it first";
            refuse_at(site, format!("{} {fault}", self.describe(signal)));
        }
        self.add_output(name, signal, None, site);
    }

    /// Ends the present module and instantiates it in its parent. Returns the result's signals
    /// there: those that the instance drives, and the flipped wires that drive it. An empty `name`
    /// waits for a `let` to give one.
    pub(crate) fn close_module(&mut self, name: &str, site: Site) -> (Vec<Signal>, Vec<Signal>) {
        let finished = self.finish();
        let child = self.scopes.pop().expect("a module was opened");
        let (module, _) = self.definitions.insert_full(finished.module);
        self.origins.entry(module).or_insert(finished.origin);

        // The child's stage 0 of each pipeline, in the parent: the earliest that no argument is late for.
        let mut starts: HashMap<PipelineId, usize> = HashMap::new();
        for input in &child.inputs {
            if let (InputDriver::Parent(outer), Timing::Staged { pipeline, stage }) =
                (input.driver, input.signal.timing)
            {
                let start = starts.entry(pipeline).or_default();
                *start = outer.timing.stage().unwrap_or(0).saturating_sub(stage).max(*start);
            }
        }
        let outside = |timing| match timing {
            Timing::Staged { pipeline, stage } => {
                Timing::Staged { pipeline, stage: starts.get(&pipeline).unwrap_or(&0) + stage }
            }
            timing => timing,
        };

        let (mut inputs, mut wires) = (Vec::new(), Vec::new());
        for input in &child.inputs {
            let stage = outside(input.signal.timing).stage().unwrap_or(0);
            let signal = match input.driver {
                InputDriver::Parent(outer) => self.delay(outer, stage, site),
                InputDriver::Valid(pipeline) => self.valid_at(pipeline, stage, site),
                InputDriver::Flipped => {
                    wires.push(self.wire(input.signal.shape, None, site));
                    wires[wires.len() - 1]
                }
                InputDriver::Pin(_) => unreachable!("only the top has pins"),
            };
            inputs.push(self.node(signal, site));
        }

        let instance = self.module().instances.len();
        let (mut outputs, mut results) = (Vec::new(), Vec::new());
        for (port, output) in child.outputs.iter().enumerate() {
            let definition = &self.definitions[module];
            let (op, shape) = (
                Op::InstanceOutput { instance, port },
                definition[definition.outputs[port].node].shape,
            );
            let signal = self.add(op, shape, outside(output.timing), site);
            match output.drives {
                Some(wire) => self.assign(wire, signal, site),
                None => results.push(signal),
            }
            outputs.push(signal.node);
        }
        let instance =
            Instance { name: name.to_owned(), module, clocks: finished.clocks, inputs, outputs };
        self.module().instances.push(instance);
        self.scope().children.push(finished.summary);
        (results, wires)
    }
}
