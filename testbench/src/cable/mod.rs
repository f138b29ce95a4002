//! Serial cables between boards.

mod line;
mod span;

use cyclane_sim::{Input, Output, Simulator};

use crate::model::chosen_edge;
use crate::{Attached, Error, Interface, Model, Tb, seeded};
pub use line::Line;
pub(crate) use span::{Inlet, Outlet, span};

/// A cable of one or more lanes, each with 20 bits a cycle in each direction.
///
/// It joins two *ports*. The port `name` has the outputs `name_tx_0`, `name_tx_1` and so on, and the
/// inputs `name_rx_0`, with the first bit lowest. Bits leave in step with their sender's clock, which
/// therefore stands for the clock that the receiver recovers.
#[derive(Clone, Debug, PartialEq)]
pub struct Cable {
    /// The cycles from one port to the other, from 1 to [`LONGEST`](Self::LONGEST).
    pub delay: usize,
    /// The further delay of each lane in bits, up to [`MOST_SKEW`](Self::MOST_SKEW); none past the
    /// list's end. Unless it is a multiple of 20, words arrive cut in two.
    pub skew: Vec<usize>,
    /// The lanes whose two wires are swapped, which inverts them.
    pub swapped: Vec<usize>,
    /// The chance that a bit is inverted.
    pub bit_error_rate: f64,
}

impl Cable {
    /// The most cycles of delay.
    pub const LONGEST: usize = 1 << 20;
    /// The most bits of skew.
    pub const MOST_SKEW: usize = 1_000;

    /// A faultless cable of `delay` cycles.
    pub fn new(delay: usize) -> Self {
        Self { delay, skew: Vec::new(), swapped: Vec::new(), bit_error_rate: 0.0 }
    }

    fn fault(&self, lanes: usize) -> Option<String> {
        let Self { delay, bit_error_rate: rate, .. } = *self;
        let skew = self.skew.iter().copied().max().unwrap_or(0);
        let lane = self.swapped.iter().copied().fold(self.skew.len().saturating_sub(1), usize::max);
        Some(if !(1..=Self::LONGEST).contains(&delay) {
            format!("delay is 1 to {} cycles, not {delay}", Self::LONGEST)
        } else if skew > Self::MOST_SKEW {
            format!("skew is at most {} bits, not {skew}", Self::MOST_SKEW)
        } else if !(0.0..=1.0).contains(&rate) {
            format!("bit error rate is 0 to 1, not {rate}")
        } else if lane >= lanes {
            format!("ports have no lane {lane}")
        } else {
            return None;
        })
    }
}

/// One direction of a [`Cable`], at the pins of a simulator. It steps on the sender's clock.
#[derive(Clone)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub struct Fibre {
    /// Its bits and its faults: all the state that it has.
    pub line: Line,
    /// The port that it takes its bits from.
    #[cfg_attr(feature = "checkpoints", serde(default))]
    sender: String,
    from: Vec<Output<u32>>,
    to: Vec<Input<u32>>,
    words: Vec<u32>,
}

impl Fibre {
    /// From the outputs of the port `from` in the first of `sims` to the inputs of `to` in the second.
    fn new(
        sims: [&Simulator; 2],
        cable: &Cable,
        [from, to]: [&str; 2],
        seed: u64,
    ) -> Result<Self, Error> {
        let sending = lanes(|lane| sims[0].output(&format!("{from}_tx_{lane}")))?;
        let receiving = lanes(|lane| sims[1].input(&format!("{to}_rx_{lane}")))?;
        let (count, theirs) = (sending.len(), receiving.len());
        let uneven = || format!("ends differ: `{from}` has {count} lanes, and `{to}` has {theirs}");
        if let Some(fault) = (count != theirs).then(uneven).or_else(|| cable.fault(count)) {
            return Err(Error::Cable(fault));
        }
        let (line, words) = (Line::new(cable, count, seeded(seed, from)), vec![0; count]);
        Ok(Self { line, sender: from.to_owned(), from: sending, to: receiving, words })
    }

    #[inline]
    fn pass(&mut self, sim: &mut Simulator) {
        for (word, &pin) in self.words.iter_mut().zip(&self.from) {
            *word = sim.get(pin);
        }
        self.line.pass(&mut self.words);
    }
}

/// The pins of lane 0, which must be there, and of those that follow.
fn lanes<P>(find: impl Fn(usize) -> Result<P, cyclane_sim::Error>) -> Result<Vec<P>, Error> {
    Ok([find(0)?].into_iter().chain((1..).map_while(|lane| find(lane).ok())).collect())
}

impl Model for Fibre {
    fn sample(&mut self, sim: &mut Simulator) -> Result<(), Error> {
        self.pass(sim);
        Ok(())
    }

    fn drive(&mut self, sim: &mut Simulator) -> Result<(), Error> {
        Ok(self.to.iter().zip(&self.words).try_for_each(|(&pin, word)| sim.try_set(pin, word))?)
    }

    fn has_reset(&self) -> bool {
        false
    }

    fn interfaces(&self, sim: &Simulator) -> Vec<Interface> {
        let control = self.from.iter().flat_map(|pin| pin.nets(sim)).collect();
        vec![Interface { name: self.sender.clone(), control, data: Vec::new() }]
    }
}

/// All the cables of a system, for a loop that runs a [`Simulator`] without a testbench.
///
/// ```no_run
/// # use cyclane_testbench::{Cable, Cables};
/// # fn run(sim: &mut cyclane_sim::Simulator) -> Result<(), cyclane_testbench::Error> {
/// let mut cables = Cables::new(7);
/// cables.connect(sim, &Cable::new(20), [("a_east", "a_clk"), ("b_west", "b_clk")])?;
/// cables.connect(sim, &Cable::new(20), [("b_east", "b_clk"), ("c_west", "c_clk")])?;
/// while sim.cycles() < 1000 {
///     cables.carry(sim)?;
///     sim.advance();
/// }
/// # Ok(()) }
/// ```
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub struct Cables {
    pub(crate) seed: u64,
    /// Each with the edge that it steps on: the number of a clock, and whether that falls.
    fibres: Vec<((usize, bool), Fibre)>,
    due: Vec<(usize, bool)>,
}

impl Cables {
    /// No cables yet. `seed` decides their bit errors.
    pub fn new(seed: u64) -> Self {
        Self { seed, fibres: Vec::new(), due: Vec::new() }
    }

    /// Lays `cable` between two `ends`, each a port and the clock that it sends on.
    pub fn connect(
        &mut self,
        sim: &Simulator,
        cable: &Cable,
        ends: [(&str, &str); 2],
    ) -> Result<(), Error> {
        let [there, back] = [0, 1].map(|end| {
            let ((from, clock), (to, _)) = (ends[end], ends[1 - end]);
            let fibre = Fibre::new([sim; 2], cable, [from, to], self.seed)?;
            let edge = chosen_edge(sim, &fibre.interfaces(sim), sim.clock(clock)?)?;
            Ok::<_, Error>(((edge.clock, edge.falling), fibre))
        });
        self.fibres.extend([there?, back?]);
        Ok(())
    }

    /// Two for each cable, in the order of connecting: from its first end, and from its second.
    pub fn lines(&mut self) -> impl Iterator<Item = &mut Line> {
        self.fibres.iter_mut().map(|(_, fibre)| &mut fibre.line)
    }

    /// Moves the bits that the coming edges move. It comes once before each [`Simulator::advance`].
    #[inline]
    pub fn carry(&mut self, sim: &mut Simulator) -> Result<(), Error> {
        self.due.clear();
        self.due.extend(sim.next_edges().map(|edge| (edge.clock, edge.falling)));
        for (_, fibre) in self.fibres.iter_mut().filter(|(edge, _)| self.due.contains(edge)) {
            fibre.pass(sim);
            for (&pin, word) in fibre.to.iter().zip(&fibre.words) {
                sim.defer(pin, word, usize::MAX)?;
            }
        }
        Ok(())
    }
}

/// A cable that a testbench has laid.
#[derive(Clone, Copy)]
pub struct Plug {
    /// From its first end, and from its second.
    pub fibres: [Attached<Fibre>; 2],
}

impl Plug {
    /// Changes both directions, as in `plug.each(|line| line.set_plugged(false))`.
    pub fn each(self, mut change: impl FnMut(&mut Line)) {
        self.fibres.iter().for_each(|fibre| fibre.with(|fibre| change(&mut fibre.line)));
    }
}

impl Tb {
    /// Lays `cable` between two `ends`, each a port and the clock that it sends on. Its bit errors
    /// follow the test's seed.
    #[track_caller]
    pub fn cable(self, cable: &Cable, ends: [(&str, &str); 2]) -> Plug {
        let [(a, a_clock), (b, b_clock)] = ends;
        let seed = self.seed();
        let fibre = |ports| move |sim: &mut Simulator| Fibre::new([sim; 2], cable, ports, seed);
        let there = self.clock(a_clock).attach_with(fibre([a, b]));
        Plug { fibres: [there, self.clock(b_clock).attach_with(fibre([b, a]))] }
    }
}
