//! Orders the nodes of the present module: splits the words on its apparent loops, or refuses a true one.

use std::collections::HashMap;
use std::ops::Range;

use super::context::Context;
use super::refuse::{fail, refuse_at};
use crate::check::{self, Origin, PortSummary};
use crate::error::{Error, LoopStep};
use crate::limits::LOOP_BITS;
use crate::loops::{Cuts, Ports, Splitter, Tangle, Verdict};
use crate::names::listed_loop;
use crate::netlist::{Module, NodeId};

/// How an instance is to be split. Equal plans give one definition.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Plan {
    definition: usize,
    cuts: Cuts,
    /// The ranges of each output.
    outputs: Vec<Vec<Range<usize>>>,
    /// Its instances that have been split, each with an index into [`Splits::made`].
    children: Vec<(usize, usize)>,
}

#[derive(Default)]
struct Splits {
    known: HashMap<Plan, usize>,
    /// The new definitions, with their ports.
    made: Vec<(usize, Ports)>,
    /// The paths through definitions.
    paths: HashMap<usize, PortSummary>,
}

impl Context {
    /// Every node of the present module after those that it follows within a cycle.
    pub(crate) fn order_nodes(&mut self) -> Vec<NodeId> {
        let order = |context: &mut Self| {
            let scope = context.scope();
            check::topological_order(&scope.module, &scope.children)
        };
        order(self).unwrap_or_else(|| {
            self.untangle();
            order(self).expect("the loops have been cut")
        })
    }

    fn untangle(&mut self) {
        let scope = self.scopes.last().expect("the top is never left");
        let (tangle, verdict) = Tangle::judge(&scope.module, &scope.children, &self.definitions);
        let mut cuts = match verdict {
            Verdict::Apparent(cuts) => cuts,
            Verdict::Loop(bits) => self.refuse_loop(&tangle, bits),
            Verdict::TooLarge(node) => refuse_at(
                scope.origin.site(node),
                format!(
                    "{} is on an apparent loop of more than {LOOP_BITS} bits; make separate \
                     signals of its fields",
                    scope.describe(node)
                ),
            ),
        };

        let Tangle { parents, modules, .. } = tangle;
        let (mut splits, mut children) = (Splits::default(), vec![Vec::new(); parents.len()]);
        for at in (1..parents.len()).rev() {
            let ((parent, instance), definition) = parents[at].zip(modules[at]).expect("no root");
            let outer = match modules[parent] {
                Some(index) => &self.definitions[index],
                None => &self.scope().module,
            };
            let ranges = |node: &NodeId| match cuts[parent].get(node) {
                Some(ranges) => ranges.clone(),
                None => Vec::from_iter(std::iter::once(0..outer[*node].shape.width)),
            };
            let outputs = Vec::from_iter(outer.instances[instance].outputs.iter().map(ranges));
            let (cuts, mut inner) =
                (std::mem::take(&mut cuts[at]), std::mem::take(&mut children[at]));
            if !cuts.is_empty() || !inner.is_empty() {
                inner.sort();
                let plan = Plan { definition, cuts, outputs, children: inner };
                children[parent].push((instance, self.split_child(plan, &mut splits)));
            }
        }

        let scope = self.scopes.last_mut().expect("the top is never left");
        // A word keeps its name in traces, though its readers may now take the pieces.
        let is_named = |word: &&NodeId| scope.module[**word].name.is_some();
        scope.kept_nodes.extend(cuts[0].keys().filter(is_named));
        let mut splitter = Splitter::new(&mut scope.module, &cuts[0]);
        for &(instance, split) in &children[0] {
            let (definition, ports) = splits.made[split].clone();
            splitter.connect(instance, definition, &ports);
            let paths = paths_through(definition, &self.definitions, &mut splits.paths);
            let [inputs, outputs] = [ports.inputs, ports.outputs]
                .map(|ports| Vec::from_iter(ports.into_iter().map(|(port, _)| port)));
            scope.children[instance].split(paths, &inputs, &outputs);
        }
        scope.origin.nodes = splitter.finish().iter().map(|&old| scope.origin.site(old)).collect();
    }

    /// Makes the definition for `plan`, and returns its index among those made.
    fn split_child(&mut self, plan: Plan, splits: &mut Splits) -> usize {
        if let Some(&known) = splits.known.get(&plan) {
            return known;
        }
        let mut module = self.definitions[plan.definition].clone();
        let mut splitter = Splitter::new(&mut module, &plan.cuts);
        for &(instance, split) in &plan.children {
            splitter.connect(instance, splits.made[split].0, &splits.made[split].1);
        }
        let ports = splitter.split_ports(&plan.outputs);
        let sources = splitter.finish();

        let paths = |child| paths_through(child, &self.definitions, &mut splits.paths);
        let children = Vec::from_iter(module.instances.iter().map(|child| child.module).map(paths));
        let order = check::topological_order(&module, &children).expect("the loops have been cut");
        let mut new_ids = order.clone();
        order.iter().enumerate().for_each(|(new, old)| new_ids[old.index()] = NodeId::new(new));
        module.nodes = order.iter().map(|&old| module[old].clone()).collect();
        module.node_ids_mut().into_iter().for_each(|id| *id = new_ids[id.index()]);

        let (definition, _) = self.definitions.insert_full(module);
        let sources = Vec::from_iter(order.iter().map(|old| sources[old.index()]));
        if let Some(origin) = self.origins.get(&plan.definition).map(|own| own.of_nodes(&sources)) {
            self.origins.entry(definition).or_insert(origin);
        }
        splits.made.push((definition, ports));
        splits.known.insert(plan, splits.made.len() - 1);
        splits.made.len() - 1
    }

    fn refuse_loop(&self, tangle: &Tangle<'_>, mut bits: Vec<((usize, NodeId), usize)>) -> ! {
        let scope = self.scopes.last().expect("the top is never left");
        let origin = |at: usize| -> Option<&Origin> {
            tangle.modules[at].map_or(Some(&scope.origin), |index| self.origins.get(&index))
        };
        // Of a word it lists the bit at which it leaves.
        bits.reverse();
        bits.dedup_by_key(|(word, _)| *word);
        bits.reverse();
        // It starts at the first node that was written in this module.
        let first = (0..bits.len()).min_by_key(|&step| bits[step]).expect("a loop has a bit");
        bits.rotate_left(first);

        let (mut steps, mut marked) = (Vec::new(), Vec::new());
        for &((at, id), bit) in &bits {
            let (mut path, mut inner) = (String::new(), at);
            while let Some((outer, instance)) = tangle.parents[inner] {
                path = match &*tangle.module(outer).instances[instance].name {
                    "" => format!("u_{}.{path}", tangle.module(inner).name),
                    name => format!("{name}.{path}"),
                };
                inner = outer;
            }
            let marks = origin(at).and_then(|origin| origin.marks.get(&id));
            marked.extend(marks.map(|&mark| LoopStep { path: path.clone(), mark, bit }));
            let node = &tangle.module(at)[id];
            let Some(name) = &node.name else { continue };
            let index = if node.shape.width > 1 { format!("[{bit}]") } else { String::new() };
            let site =
                origin(at).filter(|origin| !origin.is_imported).map(|origin| origin.site(id));
            let place = site.map(|site| format!(" ({}:{})", site.file(), site.line()));
            steps.push(format!("`{path}{name}{index}`{}", place.unwrap_or_default()));
        }
        let ((_, start), _) = bits[0];
        if steps.is_empty() {
            steps.push(scope.describe(start));
        }
        let mut error = Error::new(scope.origin.site(start), listed_loop(&steps));
        error.loop_steps = marked;
        fail(error)
    }
}

/// The paths through a definition, which `known` remembers.
fn paths_through(
    definition: usize,
    definitions: &indexmap::IndexSet<Module>,
    known: &mut HashMap<usize, PortSummary>,
) -> PortSummary {
    if !known.contains_key(&definition) {
        let module = &definitions[definition];
        let children =
            module.instances.iter().map(|child| paths_through(child.module, definitions, known));
        let paths = PortSummary::of_paths(module, &Vec::from_iter(children));
        known.insert(definition, paths);
    }
    known[&definition].clone()
}
