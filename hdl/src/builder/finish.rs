//! Turns a described module into a checked definition.

use std::mem::take;

use indexmap::IndexSet;

use super::context::Context;
use super::refuse::refuse_at;
use super::scope::{InputDriver, Scope};
use crate::check::{self, InstanceClocks, Origin, PortSummary};
use crate::netlist::{Module, NodeId, Op, Port};

pub(crate) struct Finished {
    pub module: Module,
    /// For each clock of the module, the design's clock that this call connects to it.
    pub clocks: Vec<usize>,
    pub summary: PortSummary,
    pub origin: Origin,
}

impl Context {
    /// Finishes the present module, which stays open so that errors can name it.
    pub(crate) fn finish(&mut self) -> Finished {
        let is_top = self.scopes.len() == 1;
        let generated = self.connect_generated_clocks();
        let scope = self.scope();
        scope.resolve_assignments();
        if !is_top {
            scope.retime_inputs(&scope.count_uses());
        }
        let mut order = self.order_nodes();
        let scope = self.scope();
        let mut uses = scope.count_uses();
        scope.number_inputs(&mut uses);
        order.retain(|node| uses[node.index()] > 0);

        let mut clocks = scope.clocks(&order, is_top);
        clocks.retain(|clock| !generated.contains(clock));
        let is_anonymous =
            scope.module.nodes.iter().map(|node| node.name.is_none() && !scope.is_imported);
        scope.origin.is_anonymous = is_anonymous.collect();
        self.make_names_unique(&order, &clocks);
        self.scope().name_drivers();
        self.report_missing_resets(&uses);

        let all_clocks = IndexSet::from_iter(clocks.iter().copied().chain(generated));
        let (module, origin) = self.scope().extract(&order, &all_clocks);
        let summary = self.check_crossings(&module, &origin, &all_clocks);
        Finished { module, clocks, summary, origin }
    }

    /// Gives the present module the value of each generated clock that it acts on, and returns those.
    fn connect_generated_clocks(&mut self) -> IndexSet<usize> {
        let mut clocks = IndexSet::from_iter(self.module().edges_mut().map(|edge| edge.clock));
        clocks.retain(|&clock| self.clocks.signal(clock).is_some());
        let site = self.scope().origin.call;
        for &clock in &clocks {
            let level = self.level_of(clock, site);
            let node = self.node(level, site);
            self.module().generated_clocks.push(node);
        }
        clocks
    }

    /// Refuses an unmarked clock crossing in `module`, or warns of each if it is imported.
    fn check_crossings(
        &mut self,
        module: &Module,
        origin: &Origin,
        clocks: &IndexSet<usize>,
    ) -> PortSummary {
        let scope = self.scopes.last().expect("the top is never left");
        let pins = Vec::from_iter(scope.inputs.iter().filter_map(|input| match input.driver {
            InputDriver::Pin(clock) if !scope.is_imported => Some(self.clocks.family(clock)),
            _ => None,
        }));
        let clocking = InstanceClocks {
            names: &self.clocks.names,
            clocks: &Vec::from_iter(clocks.iter().map(|&clock| Some(self.clocks.family(clock)))),
            pins: &pins,
            is_top: self.scopes.len() == 1,
        };
        let (summary, crossings) = check::summarize(module, &scope.children, origin, &clocking);
        for (site, crossing) in crossings {
            if !scope.is_imported {
                let fix = "use `synchronize` for a bit, a two-clock memory for data, or `crossing` \
                           with the reason why it is safe";
                refuse_at(site, format!("{crossing}; {fix}"));
            }
            self.warnings.insert(format!("in `{}`, {crossing}", module.name));
        }
        summary
    }
}

impl Scope {
    /// The use counts for dead-code elimination, from all that stays whether or not it is read.
    fn count_uses(&self) -> Vec<usize> {
        let mut roots = self.kept_nodes.clone();
        roots.extend(self.outputs.iter().map(|output| output.node));
        roots.extend(self.module.sinks().into_iter().map(|(node, _)| node));
        for (id, node) in self.module.indexed_nodes() {
            let is_port = matches!(node.op, Op::PortData { .. } | Op::InstanceOutput { .. });
            roots.extend((is_port || !node.attributes.is_empty()).then_some(id));
        }
        self.module.use_counts(roots)
    }

    /// Drops the implicit inputs that have no uses, puts the others first, and keeps all that remain.
    fn number_inputs(&mut self, uses: &mut [usize]) {
        let before = Vec::from_iter(self.inputs.iter().map(|input| input.signal.node));
        self.inputs.retain(|input| !input.implicit || uses[input.signal.node.index()] > 0);
        self.inputs.sort_by_key(|input| !input.implicit);
        for (index, input) in self.inputs.iter().enumerate() {
            self.module[input.signal.node].op = Op::Input(index);
            uses[input.signal.node.index()] += 1;
        }
        for pin in &mut self.module.tristates {
            let enable = pin.outside.as_mut().map(|outside| &mut outside.enable);
            for input in enable.into_iter().chain([&mut pin.input]) {
                if let Op::Input(index) = self.module.nodes[before[*input].index()].op {
                    *input = index;
                }
            }
        }
    }

    /// The design's clocks that this module uses. The top lists them as they were declared, and a
    /// child as it met them, which does not depend on where it is instantiated.
    fn clocks(&self, nodes: &[NodeId], is_top: bool) -> Vec<usize> {
        let module = &self.module;
        let registers = nodes.iter().filter_map(|&node| module.register(node));
        let mut clocks =
            IndexSet::<usize>::from_iter(registers.map(|register| register.edge.clock));
        let ports = module.memories.iter().flat_map(|memory| &memory.ports);
        clocks.extend(ports.map(|port| port.edge.clock));
        clocks.extend(module.instances.iter().flat_map(|instance| &instance.clocks));
        clocks.extend(module.checks.iter().flat_map(|check| &check.edges).map(|edge| edge.clock));
        clocks.extend(nodes.iter().filter_map(|&node| match module[node].op {
            Op::Clock(clock) => Some(clock),
            _ => None,
        }));
        clocks.extend(&self.kept_clocks);
        if is_top {
            clocks.sort();
        }
        clocks.into_iter().collect()
    }

    /// Takes out the definition with the nodes of `order`, less redundant aliases, and renumbers its
    /// nodes and its `clocks`.
    fn extract(&mut self, order: &[NodeId], clocks: &IndexSet<usize>) -> (Module, Origin) {
        let mut module = take(&mut self.module);
        self.module.name.clone_from(&module.name);
        let port = |name: &String, node, stage| Port { name: name.clone(), node, stage };
        module.inputs = (self.inputs.iter())
            .map(|input| port(&input.name, input.signal.node, input.signal.timing.stage()))
            .collect();
        module.outputs = (self.outputs.iter())
            .map(|output| port(&output.name, output.node, output.timing.stage()))
            .collect();

        let (mut new_ids, mut kept) = (vec![NodeId::new(0); module.nodes.len()], Vec::new());
        for &id in order {
            let node = &module[id];
            let is_bare = node.name.is_none() && node.attributes.is_empty();
            new_ids[id.index()] = match node.op {
                Op::Alias(source) if is_bare && node.shape == module[source].shape => {
                    new_ids[source.index()]
                }
                _ => {
                    kept.push(id.index());
                    NodeId::new(kept.len() - 1)
                }
            };
        }
        module.nodes = kept.iter().map(|&index| module.nodes[index].clone()).collect();
        module.node_ids_mut().into_iter().for_each(|id| *id = new_ids[id.index()]);

        let renumber = |clock: &mut usize| {
            *clock = clocks.get_index_of(clock).expect("every clock is listed");
        };
        for node in &mut module.nodes {
            if let Op::Clock(clock) = &mut node.op {
                renumber(clock);
            }
        }
        module.edges_mut().for_each(|edge| renumber(&mut edge.clock));
        module.instances.iter_mut().flat_map(|instance| &mut instance.clocks).for_each(renumber);

        let nodes = kept.iter().map(|&index| self.origin.nodes[index]).collect();
        let is_anonymous = kept.iter().map(|&index| self.origin.is_anonymous[index]).collect();
        let mark = |id: &NodeId| Some((new_ids[id.index()], *self.origin.marks.get(id)?));
        let (marks, is_imported) = (order.iter().filter_map(mark).collect(), self.is_imported);
        let (ports, places) = (take(&mut self.origin.ports), take(&mut self.origin.places));
        (module, Origin { nodes, is_anonymous, ports, is_imported, places, marks, ..self.origin })
    }
}
