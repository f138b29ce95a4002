//! The compiler's driver: from a netlist to the graph of kernels that the back ends run.

use cyclane_hdl::Netlist;
use cyclane_hdl::netlist::{Module, NodeId};
use indexmap::IndexMap;

use crate::engine::{Engine, MOST_STATE_BYTES, Options};
use crate::error::Error;
use crate::ir::{Ir, Value};
use crate::lower::lanes::{InstanceId, Placement};
use crate::lower::{self, Symbols};
use crate::opt;
use crate::passes::{Pass, Passes};
use crate::schedule::commits::{Commits, Goal};
use crate::schedule::graph::Graph;
use crate::schedule::host::{self, HostSlots};
use crate::schedule::layout::{Layout, Variable};
use crate::schedule::regions::Regions;
use crate::schedule::{schedule, sleep};

/// A design, compiled as far as the back ends share. While it runs, only observers are added.
pub(crate) struct Plan {
    pub netlist: Netlist,
    pub passes: Passes,
    pub placement: Placement,
    pub ir: Ir,
    pub symbols: Symbols,
    pub layout: Layout,
    pub graph: Graph,
    pub host: HostSlots,
    /// By the values that they compute, graphs that were scheduled later, and where they leave those.
    pub observers: IndexMap<Vec<Value>, (Graph, Vec<Variable>)>,
}

/// A memory of a lane group, by both indices.
pub(crate) type GroupMemory = (usize, usize);

/// The passes whose work first shows in the scheduled graph.
const SCHEDULING: [Pass; 5] =
    [Pass::EnableGuards, Pass::Regions, Pass::Vectorize, Pass::ReuseTemporaries, Pass::Schedule];

impl Plan {
    /// A plan in which each lane of the memories `loaded` has words of its own.
    pub fn new(
        netlist: &Netlist,
        loaded: &[GroupMemory],
        options: &Options,
    ) -> Result<Self, Error> {
        let passes = Passes::new(options)?;
        // Only compiled code sleeps. It needs its temporaries kept, and gains by smaller kernels.
        let is_compiled = options.engine != Engine::Interpreted;
        let sleeps = is_compiled && passes.is_enabled(Pass::Sleep);
        let has_regions = sleeps && passes.is_enabled(Pass::Regions);

        let (mut ir, placement, symbols) = lower::lower(netlist, loaded, &passes);
        opt::optimize(&mut ir, &passes);
        let outputs = netlist.top().outputs.iter();
        let outputs = outputs.flat_map(|port| symbols.signals[&(0, port.node)].clone());
        let commits = Commits::new(&mut ir, outputs, passes.is_enabled(Pass::EnableGuards));
        let regions = has_regions.then(|| Regions::new(&ir, &placement));
        let mut layout = host::pack(&ir, &commits);
        let goals = commits.goals(regions.as_ref());
        let (mut graph, progress) = schedule(&ir, &mut layout, &goals, !is_compiled, &passes);
        SCHEDULING.into_iter().for_each(|pass| passes.dump(pass, &graph));
        let mut host = HostSlots::new(&ir, &symbols, &commits, &progress, &mut layout);
        if sleeps {
            sleep::run(&mut graph, &mut host, &mut layout);
            passes.dump(Pass::Sleep, &graph);
        }

        if layout.size as u64 > MOST_STATE_BYTES {
            return Err(Error::TooLarge(layout.size));
        }
        let (netlist, observers) = (netlist.clone(), IndexMap::new());
        Ok(Self { netlist, passes, placement, ir, symbols, layout, graph, host, observers })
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
        let key = (place.group, node);
        let range = self.symbols.stored.get(&key).unwrap_or(&self.symbols.signals[&key]);
        self.ir.signals[range.clone()].iter().map(|&value| (value, place.lane))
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
