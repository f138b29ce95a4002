//! One direction of a cable whose ends run on two threads.
//!
//! All but one cycle of its delay is a queue between them, which starts full of idle words. That is the
//! lookahead: the receiver may run that far ahead, and gets the bits that a [`Fibre`] would give it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cyclane_hdl::netlist::Edge;
use cyclane_sim::{Input, Output, Simulator};

use super::line::ONES;
use super::{Cable, Fibre, Line};
#[cfg(feature = "checkpoints")]
use crate::checkpoint::{Archive, require};
use crate::model::chosen_edge;
use crate::{Error, Model, seeded};

/// Words of all lanes, cycle after cycle.
#[derive(Clone)]
struct Queue(Arc<Mutex<VecDeque<u32>>>);

impl Queue {
    fn lock(&self) -> MutexGuard<'_, VecDeque<u32>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The sender's end.
pub(crate) struct Outlet {
    pub edge: Edge,
    pins: Vec<Output<u32>>,
    queue: Queue,
}

/// The receiver's end. It steps on the receiver's copy of the sender's clock.
pub(crate) struct Inlet {
    pub edge: Edge,
    pub line: Line,
    pins: Vec<Input<u32>>,
    queue: Queue,
    /// The front of the queue, which is taken in one go so that the lock is rarely contended.
    arrived: VecDeque<u32>,
    words: Vec<u32>,
}

/// From the first of `ports` to the second, each in its own simulator and on its own edge.
pub(crate) fn span(
    sims: [&Simulator; 2],
    cable: &Cable,
    ports: [&str; 2],
    [sends, receives]: [Edge; 2],
    seed: u64,
) -> Result<(Outlet, Inlet), Error> {
    let fibre = Fibre::new(sims, cable, ports, seed)?;
    let sends = chosen_edge(sims[0], &fibre.interfaces(sims[0]), sends)?;
    let Fibre { from, to, words, .. } = fibre;
    let line = Line::new(&Cable { delay: 1, ..cable.clone() }, words.len(), seeded(seed, ports[0]));
    let (queue, arrived) =
        (Queue(Arc::default()), vec![ONES; (cable.delay - 1) * words.len()].into());
    let outlet = Outlet { edge: sends, pins: from, queue: queue.clone() };
    Ok((outlet, Inlet { edge: receives, line, pins: to, queue, arrived, words }))
}

impl Outlet {
    pub fn send(&self, sim: &mut Simulator) {
        // Reading an output may compute them all, which must not hold up the other thread.
        sim.get(self.pins[0]);
        self.queue.lock().extend(self.pins.iter().map(|&pin| sim.get(pin)));
    }
}

impl Inlet {
    /// Drives the pins from after the coming edge, and returns true, unless the sender lags too far.
    pub fn receive(&mut self, sim: &mut Simulator) -> Result<bool, Error> {
        if self.arrived.is_empty() {
            self.arrived.append(&mut self.queue.lock());
        }
        if self.arrived.is_empty() {
            return Ok(false);
        }
        self.words.fill_with(|| self.arrived.pop_front().expect("lanes are sent together"));
        self.line.pass(&mut self.words);
        for (&pin, word) in self.pins.iter().zip(&self.words) {
            sim.defer(pin, word, usize::MAX)?;
        }
        Ok(true)
    }

    /// Saves the bits in flight or, before the first cycle, restores them.
    #[cfg(feature = "checkpoints")]
    pub fn transfer(&mut self, archive: &mut Archive, name: &str) -> Result<(), Error> {
        self.arrived.append(&mut self.queue.lock());
        let mut state = (self.line.clone(), self.arrived.clone());
        archive.transfer(name, &mut state)?;
        require(state.1.len() == self.arrived.len(), "its cables differ")?;
        (self.line, self.arrived) = state;
        Ok(())
    }
}
