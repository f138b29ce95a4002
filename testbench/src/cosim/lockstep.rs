//! The exported Verilog in another simulator, edge for edge beside ours.

use cyclane_hdl::{Bits, Netlist};
use cyclane_sim::{PortValue, Simulator};

use super::harness::Harness;
use super::process::{Partner, Process};
use crate::Error;

/// Gives a design's export the inputs and edges of a [`Simulator`], and compares all outputs before
/// each edge. [`Testbench::lockstep`](crate::Testbench::lockstep) does that for a testbench.
///
/// ```no_run
/// # use cyclane_sim::{Engine, Simulator};
/// # use cyclane_testbench::{Lockstep, Partner};
/// # fn check(netlist: &cyclane_hdl::Netlist) -> Result<(), Box<dyn std::error::Error>> {
/// let mut sim = Simulator::new(netlist, Engine::Interpreted)?;
/// let mut icarus = Lockstep::start(netlist, Partner::Icarus)?;
/// for _ in 0..100 {
///     // Set inputs here.
///     icarus.step(&mut sim)?;
/// }
/// # Ok(()) }
/// ```
pub struct Lockstep {
    harness: Harness,
    process: Process,
}

impl Lockstep {
    /// Builds the export of `netlist` in `partner`, and starts it at power-up.
    pub fn start(netlist: &Netlist, partner: Partner) -> Result<Self, Error> {
        let harness = Harness::new(&netlist.with_plls_as_pins().0);
        Ok(Self { process: Process::start(&harness, partner)?, harness })
    }

    /// Compares the outputs under the present inputs. X and Z always differ.
    pub fn compare(&mut self, sim: &mut Simulator) -> Result<(), Error> {
        let levels: Vec<bool> = sim.clock_levels().collect();
        self.compare_and_clock(sim, &levels)
    }

    /// Compares the outputs, and does [`Simulator::advance`] on both sides.
    pub fn advance(&mut self, sim: &mut Simulator) -> Result<(), Error> {
        let mut levels: Vec<bool> = sim.clock_levels().collect();
        for edge in sim.next_edges() {
            levels.get_mut(edge.clock).into_iter().for_each(|level| *level = !edge.falling);
        }
        self.compare_and_clock(sim, &levels)?;
        sim.advance();
        Ok(())
    }

    /// Does [`Simulator::step`] on both sides, and compares before each edge on the way.
    pub fn step(&mut self, sim: &mut Simulator) -> Result<(), Error> {
        let cycle = sim.cycles();
        while sim.cycles() == cycle {
            self.advance(sim)?;
        }
        Ok(())
    }

    /// Does [`Simulator::load_memory`] on both sides.
    pub fn load_memory<T: PortValue>(
        &mut self,
        sim: &mut Simulator,
        path: &str,
        start: usize,
        words: &[T],
    ) -> Result<(), Error> {
        sim.load_memory(path, start, words)?;
        let memory = self.harness.memory(path).expect("the simulator found it") as u64;
        let (inputs, mut levels) = (self.harness.inputs(sim), Vec::from_iter(sim.clock_levels()));
        for (address, word) in
            (start as u64..).zip(sim.read_memory::<Bits>(path, start..start + words.len())?)
        {
            let inputs = [&inputs[..], &[memory, address], word.limbs()].concat();
            for strobe in [true, false] {
                levels.push(strobe);
                self.exchange(&inputs, &levels)?;
                levels.pop();
            }
        }
        Ok(())
    }

    fn compare_and_clock(&mut self, sim: &mut Simulator, levels: &[bool]) -> Result<(), Error> {
        let (inputs, ours) = (self.harness.inputs(sim), self.harness.outputs(sim));
        let theirs = self.exchange(&inputs, levels)?;
        let (ours, top) = (hex(&ours), sim.netlist().top());
        for (port, limbs) in top.outputs.iter().zip(top.limb_ranges(&top.outputs)) {
            let (width, end) = (top[port.node].shape.width, 16 * limbs.start);
            let digits = |text: &str| {
                let text = text.get(..text.len().checked_sub(end)?)?;
                Some(text[text.len().saturating_sub(width.div_ceil(4))..].to_owned())
            };
            let [ours, theirs] = [&ours, &theirs].map(|text| digits(text).unwrap_or_default());
            if ours != theirs {
                let [ours, theirs] = [ours, theirs].map(|digits| format!("{width}'h{digits}"));
                let (port, cycle, time) = (port.name.clone(), sim.cycles(), sim.time());
                return Err(Error::Mismatch { port, cycle, time, ours, theirs });
            }
        }
        Ok(())
    }

    /// Applies `inputs`, returns the outputs, and then moves the clocks to `levels`.
    fn exchange(&mut self, inputs: &[u64], levels: &[bool]) -> Result<String, Error> {
        let limb = |levels: &[bool]| {
            levels.iter().rev().fold(0, |limb, &level| limb << 1 | u64::from(level))
        };
        let levels: Vec<u64> = levels.chunks(64).map(limb).collect();
        self.process.ask(&format!("{} {}\n", hex(inputs), hex(&levels)))
    }
}

/// `limbs`, the most significant first, or one of zeros if there are none.
fn hex(limbs: &[u64]) -> String {
    let limbs = if limbs.is_empty() { &[0] } else { limbs };
    limbs.iter().rev().map(|limb| format!("{limb:016x}")).collect()
}
