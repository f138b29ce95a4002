//! The names of a module's parts: those of `let` bindings, and generated ones for the rest.

use std::collections::HashMap;

use super::context::{Context, with};
use super::refuse::{IS_BUILDING, refuse_at};
use super::scope::Scope;
use crate::names::Namespace;
use crate::netlist::{NodeId, Op};

/// The number of nodes in the present module before a `let` statement ran.
///
/// A `let` names the nodes that its own statement made, and overrides any name that a function which
/// it called gave them. Older nodes keep their names, if they have any.
#[derive(Clone, Copy)]
pub struct LetMark {
    nodes: usize,
}

impl LetMark {
    pub(crate) const START: Self = Self { nodes: 0 };
}

/// The mark for a statement that is about to run.
pub fn mark() -> LetMark {
    if !IS_BUILDING.get() {
        return LetMark::START;
    }
    with(|context, _| LetMark { nodes: context.module().nodes.len() })
}

impl Scope {
    /// Calls a node `path`, and an instance that it comes from after `binding`.
    pub(super) fn name_node(&mut self, id: NodeId, path: &str, binding: &str, mark: LetMark) {
        let node = &mut self.module[id];
        let keeps_name = match node.op {
            Op::Input(_) | Op::Constant(_) => true,
            _ => node.name.is_some() && id.index() < mark.nodes,
        };
        if keeps_name || self.output_nodes.contains(&id) {
            return;
        }
        node.name = Some(path.to_owned());
        if let Op::InstanceOutput { instance, .. } = node.op {
            self.module.instances[instance].name = format!("u_{binding}");
        }
    }

    /// Names and keeps the state behind `wire`, and returns whether there is any without a name.
    pub(super) fn name_state(&mut self, wire: NodeId, name: &str) -> bool {
        let source = match self.drivers.get(&wire).map(|drivers| &drivers.assignments[..]) {
            Some([only]) if only.conditions.is_empty() => only.value,
            _ => return false,
        };
        let is_free = self.module[source].name.is_none() && self.module.is_state(source);
        if is_free {
            self.module[source].name = Some(name.to_owned());
            self.kept_nodes.push(source);
        }
        is_free
    }

    /// Makes each output one with the register that has its name, where only aliases lie between.
    fn join_outputs_with_their_state(&mut self) {
        for output in &mut self.outputs {
            let source = |&id: &NodeId| match self.module[id].op {
                Op::Alias(source) if self.module[source].shape == self.module[id].shape => {
                    Some(source)
                }
                _ => None,
            };
            let mut sources = std::iter::successors(Some(output.node), source);
            let own = sources.find(|&id| self.module[id].name.as_ref() == Some(&output.name));
            output.node = own.unwrap_or(output.node);
        }
    }
}

impl Context {
    /// Gives distinct names to the `clocks`, ports, instances and memories of the present module, and
    /// to those of `nodes` that need one.
    pub(crate) fn make_names_unique(&mut self, nodes: &[NodeId], clocks: &[usize]) {
        let is_top = self.scopes.len() == 1;
        let scope = self.scopes.last_mut().expect("the top is never left");
        let mut names = Namespace::default();
        let is_declared = !scope.module.declarations.is_empty();
        if is_declared {
            scope.join_outputs_with_their_state();
        }

        // A child's own clock is `clk` whichever it is, so that one definition serves every domain.
        let own = scope.clock;
        let wish = |&clock: &usize| match scope.clock_names.iter().find(|&&(_, it)| it == clock) {
            Some((name, _)) if !is_top => name,
            _ if clock == own && !is_top => "clk",
            _ => &self.clocks.names[clock],
        };
        scope.module.clocks = clocks.iter().map(wish).map(|name| names.claim(name)).collect();
        for (name, clock) in &scope.clock_names {
            if let Some(declaration) = scope.module.declarations.get_mut(name) {
                declaration.clock = clocks.iter().position(|used| used == clock);
            }
        }

        let mut claim_port = |name: &mut String, site| {
            if is_top && names.contains(name) {
                refuse_at(site, format!("two pins are called `{name}`"));
            }
            *name = names.claim(name);
        };
        let mut port_names: HashMap<NodeId, String> = HashMap::new();
        for input in &mut scope.inputs {
            claim_port(&mut input.name, scope.origin.site(input.signal.node));
            port_names.insert(input.signal.node, input.name.clone());
        }
        for output in &mut scope.outputs {
            claim_port(&mut output.name, output.site);
            let node = &scope.module[output.node];
            let is_free = node.name.as_ref().is_none_or(|name| *name == output.name);
            if is_free && !matches!(node.op, Op::Constant(_)) {
                port_names.entry(output.node).or_insert_with(|| output.name.clone());
            }
        }

        for ((name, _), site) in
            scope.module.clock_outputs.iter_mut().zip(&scope.clock_output_sites)
        {
            claim_port(name, site);
        }

        let wishes: Vec<String> = (scope.module.instances.iter())
            .map(|instance| match instance.name.as_str() {
                "" => format!("u_{}", self.definitions[instance.module].name),
                name => name.to_owned(),
            })
            .collect();
        for (instance, wish) in scope.module.instances.iter_mut().zip(numbered(wishes)) {
            instance.name = names.claim(&wish);
        }
        for memory in &mut scope.module.memories {
            memory.name = names.claim(&memory.name);
        }

        // A pipeline register is named after its source, which has a lower id and so is named first.
        let mut in_order = nodes.to_vec();
        // In an imported module the names of the source go before those that are made up.
        in_order.sort_by_key(|&id| {
            let name = scope.module[id].name.as_ref();
            (is_declared && !name.is_some_and(|name| scope.module.shows(name)), id)
        });
        let mut stems: HashMap<NodeId, String> = HashMap::new();
        for id in in_order {
            let node = &scope.module[id];
            let delay = scope.pipeline_registers.get(&id);
            let stem = node.name.clone().or_else(|| match node.op {
                Op::Register(_) => Some(match delay {
                    Some(delay) if delay.is_valid => "valid".to_owned(),
                    Some(delay) => {
                        stems.get(&delay.source).map_or("pipe", String::as_str).to_owned()
                    }
                    None => "r".to_owned(),
                }),
                Op::Latch(_) => Some("latch".to_owned()),
                Op::PortData { memory, .. } => {
                    Some(format!("{}_data", scope.module.memories[memory].name))
                }
                Op::InstanceOutput { instance, port } => {
                    let instance = &scope.module.instances[instance];
                    let port = &self.definitions[instance.module].outputs[port].name;
                    Some(format!("{}_{port}", instance.name.trim_start_matches("u_")))
                }
                _ => None,
            });
            let name = port_names.remove(&id).or_else(|| {
                let stem = stem.as_ref()?;
                Some(match delay {
                    Some(delay) if node.name.is_none() || names.contains(stem) => {
                        names.claim(&format!("{stem}_s{}", delay.stage))
                    }
                    _ => names.claim(stem),
                })
            });
            stems.extend(stem.or(name.clone()).map(|stem| (id, stem)));
            scope.module[id].name = name;
        }
    }
}

/// Numbers from zero the names that occur more than once.
fn numbered(names: Vec<String>) -> Vec<String> {
    let mut counts: HashMap<&str, (usize, usize)> = HashMap::new();
    for name in &names {
        counts.entry(name).or_default().0 += 1;
    }
    let number = |name: &String| {
        let (total, seen) = counts.get_mut(name.as_str()).expect("counted");
        *seen += 1;
        if *total == 1 { name.clone() } else { format!("{name}_{}", *seen - 1) }
    };
    names.iter().map(number).collect()
}
