//! The hosts: one offers the bytes as a single frame, and the other takes what arrives.

use cyclane_sim::{Clock, Input, Output, Simulator};
use cyclane_testbench::axi::{PacketSink, PacketSource};
use cyclane_testbench::{Cables, Model};
use serde::{Deserialize, Serialize};

use super::error::Error;
use super::transfer::Transfer;

/// What arrived, and how. Times are in the sender's cycles.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Delivery {
    /// The frame that the receiver gave.
    pub bytes: Vec<u8>,
    /// From power-up until the sender took the first beat.
    pub bring_up: u64,
    /// From then until the receiver gave that beat, which waits for the end of its packet.
    pub latency: u64,
    /// From then until the receiver gave the last beat.
    pub duration: u64,
    /// How often the sender went back to repeat beats.
    pub replays: u64,
    /// How often the sender saw the channel fall.
    pub hard_errors: u64,
    /// The bits that the cable inverted, in both directions.
    pub bit_errors: u64,
}

/// Runs one transfer on a simulator of [`Transfer::netlist`].
#[derive(Serialize, Deserialize)]
pub struct Driver {
    transfer: Transfer,
    total: usize,
    cables: Cables,
    /// The numbers of the sender's clock, and of the receiver's.
    clocks: [usize; 2],
    /// Which of them rose last.
    have_risen: [bool; 2],
    source: PacketSource,
    sink: PacketSink,
    pins: Pins,
    first_taken: Option<u64>,
    is_done: bool,
    delivery: Delivery,
}

/// Of the sender.
#[derive(Serialize, Deserialize)]
struct Pins {
    valid: Input<bool>,
    ready: Output<bool>,
    channel_up: Output<bool>,
    hard_error: Output<bool>,
    replay: Output<bool>,
    timed_out: Output<bool>,
}

impl Driver {
    /// Starts the clocks of boards at power-up, lays the cable, and releases their resets.
    pub fn new(sim: &mut Simulator, transfer: &Transfer, bytes: &[u8]) -> Result<Self, Error> {
        transfer.link()?;
        let [a, b] = transfer.clocks();
        if let Some(ppm) = transfer.ppm {
            sim.set_clock(a, Clock::default().ppm(ppm))?;
            sim.set_clock(b, Clock::default().ppm(-ppm))?;
        }
        let mut cables = Cables::new(transfer.seed);
        cables.connect(sim, &transfer.cable(), [("a_link", a), ("b_link", b)])?;
        for pin in ["a_aresetn", "b_aresetn", "a_m_axis_tready"] {
            sim.set(sim.input(pin)?, true);
        }
        let mut source = PacketSource::new(sim, "a_s_axis", transfer.seed)?;
        source.queue(bytes);
        Ok(Self {
            transfer: transfer.clone(),
            total: bytes.len(),
            cables,
            clocks: [sim.clock(a)?.clock, sim.clock(b)?.clock],
            have_risen: [true; 2],
            source,
            sink: PacketSink::new(sim, "b_m_axis", transfer.seed)?,
            pins: Pins {
                valid: sim.input("a_s_axis_tvalid")?,
                ready: sim.output("a_s_axis_tready")?,
                channel_up: sim.output("a_status_channel_up")?,
                hard_error: sim.output("a_status_hard_error")?,
                replay: sim.output("a_status_reliable_replay")?,
                timed_out: sim.output("a_status_reliable_timed_out")?,
            },
            first_taken: None,
            is_done: false,
            delivery: Delivery::default(),
        })
    }

    /// Whether the frame has arrived.
    pub fn is_done(&self) -> bool {
        self.is_done
    }

    /// The share of the bytes that has arrived, from 0 to 1.
    pub fn progress(&self) -> f64 {
        self.arrived() as f64 / self.total.max(1) as f64
    }

    /// Runs the receiver's clock until the sender's is next to rise, and notes what that edge will
    /// move. The caller then steps `sim`.
    pub fn drive(&mut self, sim: &mut Simulator) -> Result<(), Error> {
        let is_plugged = !self.transfer.unplugged.contains(&sim.cycles());
        self.cables.lines().for_each(|line| line.set_plugged(is_plugged));
        loop {
            if self.have_risen[0] {
                self.source.drive(sim)?;
            }
            if self.have_risen[1] {
                self.sink.drive(sim)?;
            }
            self.have_risen = self
                .clocks
                .map(|clock| sim.next_edges().any(|edge| edge.clock == clock && !edge.falling));
            self.cables.carry(sim)?;
            if self.have_risen[1] {
                self.sample_receiver(sim)?;
            }
            if self.have_risen[0] {
                return self.sample_sender(sim);
            }
            sim.advance();
        }
    }

    /// Runs until the frame has arrived.
    pub fn finish(mut self, sim: &mut Simulator) -> Result<Delivery, Error> {
        while !self.is_done {
            self.drive(sim)?;
            sim.step();
        }
        let bit_errors = self.cables.lines().map(|line| line.bit_errors()).sum();
        Ok(Delivery { bring_up: self.first_taken.unwrap_or(0), bit_errors, ..self.delivery })
    }

    fn arrived(&self) -> usize {
        self.total.min(self.sink.beats() as usize * 2 * self.transfer.lanes)
    }

    fn sample_receiver(&mut self, sim: &mut Simulator) -> Result<(), Error> {
        let elapsed = self.first_taken.map_or(0, |first| sim.cycles() - first);
        if self.sink.beats() == 0 {
            self.delivery.latency = elapsed;
        }
        self.sink.sample(sim)?;
        if let Some(bytes) = self.sink.pop() {
            (self.delivery.bytes, self.delivery.duration, self.is_done) = (bytes, elapsed, true);
        }
        Ok(())
    }

    fn sample_sender(&mut self, sim: &mut Simulator) -> Result<(), Error> {
        let pins = &self.pins;
        if self.first_taken.is_none() && sim.driven(pins.valid) && sim.get(pins.ready) {
            self.first_taken = Some(sim.cycles());
        }
        self.source.sample(sim)?;
        self.delivery.replays += u64::from(sim.get(pins.replay));
        self.delivery.hard_errors += u64::from(sim.get(pins.hard_error));
        if self.is_done || !sim.get(pins.timed_out) {
            return Ok(());
        }
        let (patience, arrived, total) = (self.transfer.patience, self.arrived(), self.total);
        Err(match sim.get(pins.channel_up) {
            true => Error::Noisy { patience, arrived, total },
            false => Error::Down { patience, arrived, total },
        })
    }
}
