//! The compiler's driver: from a netlist to the graph of kernels that the back ends run.

use std::sync::Arc;

use cyclane_hdl::Netlist;
use cyclane_hdl::netlist::{Module, NodeId};
use indexmap::IndexMap;

use crate::engine::{Engine, MOST_STATE_BYTES, MOST_THREADS, Options};
use crate::error::Error;
use crate::ir::{Ir, Value};
use crate::lower::lanes::{InstanceId, Placement};
use crate::lower::{self, Symbols};
use crate::opt;
use crate::passes::{Pass, Passes};
use crate::schedule::commits::{Commits, Goal};
use crate::schedule::graph::Graph;
use crate::schedule::host::{self, HostSlots};
use crate::schedule::layout::{Layout, StateId, Variable};
use crate::schedule::schedule;
use crate::schedule::threads::{Activity, Sharing, state_order};

/// A design, compiled as far as the back ends share. While it runs, observers are added, and threads balanced.
pub(crate) struct Plan {
    pub netlist: Netlist,
    pub passes: Passes,
    pub placement: Placement,
    pub ir: Ir,
    pub symbols: Symbols,
    pub layout: Layout,
    pub graph: Arc<Graph>,
    pub host: HostSlots,
    /// By the values that they compute, graphs that were scheduled later, and where they leave those.
    pub observers: IndexMap<Vec<Value>, (Graph, Vec<Variable>)>,
    work: Work,
}

/// What is to be scheduled, and how.
struct Work {
    commits: Commits,
    threads: usize,
    /// The state in the order in which threads share it out.
    order: Vec<StateId>,
    /// Whether a temporary's slot may go to another.
    may_reuse: bool,
}

/// A memory of a lane group, by both indices.
pub(crate) type GroupMemory = (usize, usize);

/// The passes whose work first shows in the scheduled graph.
const SCHEDULING: [Pass; 5] = [
    Pass::EnableGuards,
    Pass::CommonLogic,
    Pass::Vectorize,
    Pass::ReuseTemporaries,
    Pass::Schedule,
];

impl Plan {
    /// A plan in which each lane of the memories `loaded` has words of its own.
    pub fn new(
        netlist: &Netlist,
        loaded: &[GroupMemory],
        options: &Options,
    ) -> Result<Self, Error> {
        let passes = Passes::new(options)?;
        let threads = options.threads.clamp(1, MOST_THREADS);
        let (mut ir, placement, symbols) = lower::lower(netlist, loaded, threads, &passes);
        let outputs = netlist.top().outputs.iter();
        let outputs =
            Vec::from_iter(outputs.flat_map(|port| symbols.signals[&(0, port.node)].clone()));
        opt::optimize(&mut ir, &outputs, &passes);
        let commits = Commits::new(&mut ir, &outputs, &passes);
        let order =
            if threads > 1 { state_order(netlist, &placement, &symbols, &ir) } else { Vec::new() };
        let layout = host::pack(&ir, &commits, &order);
        let (graph, host, observers) = Default::default();
        // Native code sleeps, and so needs its temporaries kept.
        let (netlist, may_reuse) = (netlist.clone(), options.engine == Engine::Interpreted);
        let work = Work { commits, threads, order, may_reuse };
        let mut plan =
            Self { netlist, passes, placement, ir, symbols, layout, graph, host, observers, work };
        plan.schedule(&Activity::default());
        if plan.layout.size as u64 > MOST_STATE_BYTES {
            return Err(Error::TooLarge(plan.layout.size));
        }
        Ok(plan)
    }

    /// Makes the graph anew, with threads that are balanced for this `activity`. All state keeps its slots.
    pub fn schedule(&mut self, activity: &Activity) {
        let Self { ir, layout, passes, work: Work { commits, threads, order, may_reuse }, .. } =
            self;
        let commits = commits.shared_out(ir, Sharing { threads: *threads, order, activity });
        let (graph, progress) = schedule(ir, layout, &commits.goals(), *may_reuse, passes);
        SCHEDULING.into_iter().for_each(|pass| passes.dump(pass, &graph));
        self.host = HostSlots::new(ir, &self.symbols, &commits, &progress, layout);
        self.graph = Arc::new(graph);
    }

    /// The definition of `instance`.
    pub fn module(&self, instance: InstanceId) -> &Module {
        &self.netlist.modules()[self.placement[instance].module]
    }

    /// The limbs of a named node, each with the lane of its instance.
    pub fn limbs(
        &self,
        instance: InstanceId,
        node: NodeId,
    ) -> impl Iterator<Item = (Value, usize)> {
        let place = &self.placement[instance];
        let values = &self.ir.signals[self.symbols.signals[&(place.group, node)].clone()];
        values.iter().map(|&value| (value, place.lane))
    }

    /// The limbs that a register, a latch or a read port stores, each with the lane of its instance.
    pub fn stored_limbs(
        &self,
        instance: InstanceId,
        node: NodeId,
    ) -> impl Iterator<Item = (Value, usize)> {
        let place = &self.placement[instance];
        let values = &self.ir.signals[self.symbols.stored_signals((place.group, node))];
        values.iter().map(|&value| (value, place.lane))
    }

    /// The index of an observer that computes `values` from the state. It computes all lanes, so the
    /// same nodes of the other instances share it.
    pub fn observe(&mut self, values: Vec<Value>) -> usize {
        self.observers.get_index_of(&values).unwrap_or_else(|| {
            let goal = Goal { observed: &values, ..Goal::default() };
            let observer = schedule(&self.ir, &mut self.layout, &[goal], true, &self.passes);
            self.observers.insert_full(values, observer).0
        })
    }
}
