//! Choosing signals and cycles.

use std::collections::HashSet;
use std::ops::Range;

use cyclane_hdl::netlist::{Node, NodeId};
use cyclane_hdl::{Meaning, Netlist};
use cyclane_waves::{Radix, Role, Variable};
use glob::Pattern;

use crate::Error;
use crate::lower::lanes::InstanceId;
use crate::plan::Plan;
use crate::runtime::paths;

/// Which signals and cycles a trace or a waveform holds. The default is all of them.
#[derive(Clone, Debug)]
pub struct Selection {
    has_ports: bool,
    scopes: Vec<String>,
    pub(crate) cycles: Range<u64>,
    pub(crate) trigger: Option<Trigger>,
}

#[derive(Clone, Debug)]
pub(crate) struct Trigger {
    pub path: String,
    pub value: u64,
    pub before: u64,
    pub after: u64,
}

impl Default for Selection {
    fn default() -> Self {
        Self { has_ports: false, scopes: Vec::new(), cycles: 0..u64::MAX, trigger: None }
    }
}

/// The signals that a [`Selection`] comes to, less the clocks.
pub(crate) struct Chosen {
    pub variables: Vec<Variable>,
    pub nodes: Vec<(InstanceId, NodeId)>,
}

impl Selection {
    /// The top's ports, which are the cheapest signals to trace.
    pub fn ports() -> Self {
        Self { has_ports: true, ..Self::default() }
    }

    /// Keeps the signals and the instances whose paths match `pattern`, beside those chosen earlier.
    ///
    /// `*`, `?` and `[a-z]` work as in file names, and `*` also spans dots. A path may start with the
    /// top's name or leave it out. An instance brings its own signals, and `u_tap_0.*` all below it
    /// too. The top's clocks are always kept.
    #[must_use]
    pub fn scope(mut self, pattern: &str) -> Self {
        self.scopes.push(pattern.to_owned());
        self
    }

    /// Keeps these cycles of the main clock. Cycle `n` begins at its `n`th rising edge.
    #[must_use]
    pub fn cycles(self, cycles: Range<u64>) -> Self {
        Self { cycles, ..self }
    }

    /// Keeps the first cycle in which the signal at `path` has the bits `value`, with some cycles
    /// `before` and `after` it. Until then only that one signal is computed. Together with
    /// [`cycles`](Self::cycles), the trigger and the window both lie within those.
    #[must_use]
    pub fn around(self, path: &str, value: u64, before: u64, after: u64) -> Self {
        Self { trigger: Some(Trigger { path: path.to_owned(), value, before, after }), ..self }
    }

    pub(crate) fn resolve(&self, plan: &Plan) -> Result<Chosen, Error> {
        let parse = |text: &String| {
            Pattern::new(text)
                .map_err(|error| Error::Pattern { pattern: text.clone(), cause: error.msg })
        };
        let patterns = self.scopes.iter().map(parse).collect::<Result<Vec<_>, _>>()?;
        let mut matched = vec![false; patterns.len()];
        let mut is_chosen = |scope: &[String], name: &String| {
            if patterns.is_empty() {
                return !self.has_ports;
            }
            let paths = [scope, &scope[1..]].map(|scope| {
                (scope.join("."), [scope, std::slice::from_ref(name)].concat().join("."))
            });
            let mut any = false;
            for (pattern, matched) in patterns.iter().zip(&mut matched) {
                let hit = paths
                    .iter()
                    .any(|(instance, signal)| pattern.matches(instance) || pattern.matches(signal));
                (*matched, any) = (*matched | hit, any | hit);
            }
            any
        };

        let top = plan.netlist.top();
        let root = vec![top.name.clone()];
        for clock in &top.clocks {
            is_chosen(&root, clock);
        }
        let [inputs, outputs] = [&top.inputs, &top.outputs]
            .map(|ports| ports.iter().map(|port| &port.name).collect::<HashSet<_>>());
        let mut chosen = Chosen { variables: Vec::new(), nodes: Vec::new() };
        let mut pending = vec![(InstanceId::TOP, root)];
        while let Some((instance, scope)) = pending.pop() {
            let module = plan.module(instance);
            for (name, node) in paths::signals(module) {
                let role = match instance {
                    InstanceId::TOP if inputs.contains(name) => Role::Input,
                    InstanceId::TOP if outputs.contains(name) => Role::Output,
                    _ => Role::Inner,
                };
                if is_chosen(&scope, name) || self.has_ports && role != Role::Inner {
                    let own = variable(scope.clone(), name, &module[node]);
                    chosen.variables.push(Variable { role, ..own });
                    chosen.nodes.push((instance, node));
                }
            }
            for (slot, child) in module.instances.iter().enumerate().rev() {
                let below = [&scope[..], std::slice::from_ref(&child.name)].concat();
                pending.push((plan.placement[instance].child(slot), below));
            }
        }
        if let Some(unmatched) = matched.iter().position(|matched| !matched) {
            let known =
                [&top.name].into_iter().chain(top.instances.iter().map(|child| &child.name));
            return Err(Error::not_found("scope or signal like", &self.scopes[unmatched], known));
        }
        Ok(chosen)
    }
}

/// How a trace declares `node`.
pub(crate) fn variable(scope: Vec<String>, name: &str, node: &Node) -> Variable {
    let signed = node.shape.signed;
    let radix = match node.meaning {
        Meaning::Integer if signed => Radix::Signed,
        Meaning::Integer => Radix::Unsigned,
        Meaning::Float { exponent, fraction } => {
            Radix::Float { exponent: exponent as u32, fraction: fraction as u32 }
        }
        Meaning::Fixed { fraction } => Radix::Fixed { fraction, signed },
        Meaning::States(ref names) => Radix::States(names.clone()),
    };
    let (name, width) = (name.to_owned(), node.shape.width as u32);
    Variable { scope, name, width, radix, role: Role::Inner }
}

/// How a trace declares the top's clocks.
pub(crate) fn clocks(netlist: &Netlist) -> Vec<Variable> {
    let top = netlist.top();
    let clock = |name: &String| Variable {
        scope: vec![top.name.clone()],
        name: name.clone(),
        width: 1,
        radix: Radix::Unsigned,
        role: Role::Clock,
    };
    top.clocks.iter().map(clock).collect()
}
