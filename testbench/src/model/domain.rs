//! Infers a model's clock domain from the registers that are wired to its pins.

use std::collections::HashMap;

use cyclane_hdl::netlist::Edge;
use cyclane_sim::{Net, Simulator};
use indexmap::IndexSet;

use crate::Error;

/// Signals that a [`Model`](crate::Model) works on one clock, such as those of a stream.
#[derive(Clone, Debug)]
pub struct Interface {
    /// The prefix of their names, for messages.
    pub name: String,
    /// Those whose timing counts, such as `valid` and `ready`.
    pub control: Vec<Net>,
    /// The others. They decide only where no register is wired to the first.
    pub data: Vec<Net>,
}

impl Interface {
    pub(crate) fn all_control(interfaces: &[Self]) -> Vec<Net> {
        interfaces.iter().flat_map(|own| own.control.iter().copied()).collect()
    }
}

/// The edge of the registers at `interfaces`. Where there are none, it is `usual`.
pub(crate) fn own_edge(
    sim: &Simulator,
    interfaces: &[Interface],
    usual: Edge,
) -> Result<Edge, Error> {
    if sim.has_one_edge() {
        return Ok(usual);
    }
    let control = Interface::all_control(interfaces);
    let mut edges = sim.neighbours(&control).edges;
    // Logic without a register takes the clock of its data, or of the pins that it is wired to.
    let data = interfaces.iter().flat_map(|own| own.data.iter().copied());
    let mut nets = IndexSet::<Net>::from_iter(control.into_iter().chain(data));
    let mut visited = 0;
    while edges.is_empty() && visited < nets.len() {
        let found = sim.neighbours(&Vec::from_iter(nets.iter().skip(visited).copied()));
        (edges, visited) = (found.edges, nets.len());
        nets.extend(found.pins);
    }
    let mut clocks = Vec::from_iter(edges.iter().map(|edge| edge.clock));
    clocks.sort_unstable();
    let Some(&first) = clocks.first() else { return Ok(usual) };
    if clocks.iter().any(|&clock| !sim.are_in_step(first, clock)) {
        let (name, clocks) = (&interfaces[0].name, names(sim, &edges));
        let mut all = Vec::from_iter(interfaces.iter().map(|own| format!("`{}`", own.name)));
        all.dedup();
        let message = format!(
            "the pins of {} are wired to registers of the clocks {clocks}; attach a model on one \
             of them, through `tb.clock(name)`",
            all.join(" and ")
        );
        return Err(Error::check(name, message));
    }
    Ok(edge_of(first, &edges))
}

/// The edge for a model that is asked to step on `chosen`. It is an error if the registers at one
/// of `interfaces` have another timing.
pub(crate) fn chosen_edge(
    sim: &Simulator,
    interfaces: &[Interface],
    chosen: Edge,
) -> Result<Edge, Error> {
    if sim.has_one_edge() {
        return Ok(chosen);
    }
    let mut suitable: Vec<Edge> = Vec::new();
    for Interface { name, control, .. } in interfaces {
        let edges = sim.neighbours(control).edges;
        let is_in_step = |edge: &&Edge| sim.are_in_step(edge.clock, chosen.clock);
        if !edges.is_empty() && !edges.iter().any(|edge| is_in_step(&edge)) {
            let (own, chosen) = (names(sim, &edges), names(sim, &[chosen]));
            let message = format!("the pins of `{name}` are on {own}, and not on {chosen}");
            return Err(Error::check(name, message));
        }
        suitable.extend(edges.iter().filter(is_in_step));
    }
    let clock = suitable.iter().map(|edge| edge.clock).min_by_key(|&clock| clock != chosen.clock);
    let own = clock.map_or(chosen, |clock| edge_of(clock, &suitable));
    Ok(Edge { falling: own.falling || chosen.falling, ..own })
}

/// The rising edge of `clock`, unless `edges` have only its falling one.
fn edge_of(clock: usize, edges: &[Edge]) -> Edge {
    Edge { clock, falling: !edges.contains(&Edge { clock, falling: false }) }
}

fn names(sim: &Simulator, edges: &[Edge]) -> String {
    let clocks = sim.netlist().top().clocks.iter().enumerate();
    let used = clocks.filter(|&(clock, _)| edges.iter().any(|edge| edge.clock == clock));
    Vec::from_iter(used.map(|(_, name)| format!("`{name}`"))).join(" and ")
}

/// For each handshake pin that has a model, the model's edge and the name of its interface.
#[derive(Default)]
pub(crate) struct ModelClocks(HashMap<Net, (Edge, String)>);

impl ModelClocks {
    /// The edge for a model at `interfaces`, for which the test may have `chosen` one. A handshake
    /// that passes straight through the design has the same at both of its ends.
    pub fn assign(
        &mut self,
        sim: &Simulator,
        interfaces: &[Interface],
        chosen: Option<Edge>,
    ) -> Result<Edge, Error> {
        let main = Edge { clock: 0, falling: false };
        if sim.has_one_edge() {
            return Ok(chosen.unwrap_or(main));
        }
        let control = Interface::all_control(interfaces);
        let found = sim.neighbours(&control);
        let far_end = found.pins.iter().find_map(|pin| self.0.get(pin));
        let edge = match (chosen, far_end.filter(|_| found.edges.is_empty())) {
            (None, Some(&(theirs, _))) => theirs,
            (None, None) => own_edge(sim, interfaces, main)?,
            (Some(edge), Some((theirs, other))) if !sim.are_in_step(edge.clock, theirs.clock) => {
                let (name, [ours, theirs]) =
                    (&interfaces[0].name, [edge, *theirs].map(|edge| names(sim, &[edge])));
                let message = format!(
                    "`{name}` is wired straight to `{other}`, whose model is on {theirs} and not \
                     on {ours}; attach both through the same `tb.clock(name)`"
                );
                return Err(Error::check(name, message));
            }
            (Some(edge), _) => chosen_edge(sim, interfaces, edge)?,
        };
        for Interface { name, control, .. } in interfaces {
            self.0.extend(control.iter().map(|&pin| (pin, (edge, name.clone()))));
        }
        Ok(edge)
    }
}
