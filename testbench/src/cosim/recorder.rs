//! The pins of a run, for a self-checking Verilog testbench.

use cyclane_hdl::Vectors;
use cyclane_sim::Simulator;

/// Steps a [`Simulator`] from its power-up, and keeps its pins at every edge.
/// [`Testbench::record`](crate::Testbench::record) does that for a testbench.
#[derive(Default)]
pub struct Recorder(Vectors);

impl Recorder {
    /// Notes the pins, and does [`Simulator::advance`].
    pub fn advance(&mut self, sim: &mut Simulator) {
        self.note(sim, true);
        sim.advance();
    }

    /// Does [`Simulator::step`], and notes the pins before each edge on the way.
    pub fn step(&mut self, sim: &mut Simulator) {
        let cycle = sim.cycles();
        while sim.cycles() == cycle {
            self.advance(sim);
        }
    }

    /// What was noted, and then the pins as they are now.
    pub fn finish(mut self, sim: &mut Simulator) -> Vectors {
        self.note(sim, false);
        self.0
    }

    pub(crate) fn note(&mut self, sim: &mut Simulator, makes_edges: bool) {
        let mut toggles = vec![false; sim.netlist().top().clocks.len()];
        for edge in sim.next_edges().filter(|_| makes_edges) {
            toggles.get_mut(edge.clock).into_iter().for_each(|toggles| *toggles = true);
        }
        let inputs = sim.input_limbs().to_vec();
        self.0.push(&inputs, sim.output_limbs(), &toggles);
    }
}
