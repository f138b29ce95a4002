//! Packets of bytes on AXI4-Stream.

use std::collections::VecDeque;

use cyclane_sim::Simulator;

use super::channel::{BusHalf, Receiver, Sender};
use super::payload::Word;
use crate::{Attached, Clk, Error, Interface, Model, Stalls};

fn find_stream<'a>(sim: &mut Simulator, name: &'a str, seed: u64) -> Result<BusHalf<'a>, Error> {
    BusHalf::find(sim, name, "t", seed)?.ok_or_else(|| BusHalf::missing(sim, name, "tdata"))
}

/// Sends packets on an AXI4-Stream input. Each beat but a packet's last is full, and an empty
/// packet is one beat that keeps nothing.
#[derive(Clone)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub struct PacketSource {
    channel: Sender<Word>,
    name: String,
    bytes: usize,
    /// The packets that have not been taken whole, and how much of the first has been offered.
    packets: VecDeque<Vec<u8>>,
    offered: usize,
}

impl PacketSource {
    /// A source for the pins `name_t*` of `sim`. `seed` is that of its stalls.
    pub fn new(sim: &mut Simulator, name: &str, seed: u64) -> Result<Self, Error> {
        let half = find_stream(sim, name, seed)?;
        let (channel, name) = (Sender::new(sim, half, "t")?, name.to_owned());
        Ok(Self { channel, name, bytes: half.bytes, packets: VecDeque::new(), offered: 0 })
    }

    /// Waits between beats like this from now on.
    pub fn set_stalls(&mut self, stalls: impl Into<Stalls>) {
        self.channel.pattern.set(stalls);
    }

    /// Adds `packet` to those that are to be sent.
    pub fn queue(&mut self, packet: impl Into<Vec<u8>>) {
        self.packets.push_back(packet.into());
    }

    /// Drops the packets that it has not begun to offer.
    pub fn clear(&mut self) {
        self.packets.truncate(usize::from(self.offered > 0));
    }

    /// The packets that have not been taken whole.
    pub fn pending(&self) -> usize {
        self.packets.len()
    }
}

impl Model for PacketSource {
    fn sample(&mut self, sim: &mut Simulator) -> Result<(), Error> {
        if self.channel.sample(sim) && self.channel.item.last != 0 {
            self.packets.pop_front();
            self.offered = 0;
        }
        Ok(())
    }

    fn drive(&mut self, sim: &mut Simulator) -> Result<(), Error> {
        self.channel.drive(sim, !self.packets.is_empty(), |word| {
            let (packet, start) = (&self.packets[0], self.offered);
            self.offered = packet.len().min(start + self.bytes);
            word.place(0, &packet[start..self.offered]);
            word.last = (self.offered == packet.len()).into();
            true
        });
        Ok(())
    }

    /// Afterwards it sends the present packet again, from its start.
    fn reset(&mut self, sim: &mut Simulator) {
        self.channel.reset(sim);
        self.offered = 0;
    }

    fn interfaces(&self, sim: &Simulator) -> Vec<Interface> {
        vec![self.channel.interface(sim, &self.name)]
    }
}

/// Collects the packets of an AXI4-Stream output, without the bytes that `tkeep` leaves out, and checks
/// that each offer stands. Without `tlast`, each beat is a packet.
#[derive(Clone)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub struct PacketSink {
    channel: Receiver<Word>,
    name: String,
    bytes: usize,
    packets: VecDeque<Vec<u8>>,
    begun: Vec<u8>,
    beats: u64,
}

impl PacketSink {
    /// A sink for the pins `name_t*` of `sim`. `seed` is that of its stalls.
    pub fn new(sim: &mut Simulator, name: &str, seed: u64) -> Result<Self, Error> {
        let half = find_stream(sim, name, seed)?;
        let (channel, name) = (Receiver::new(sim, half, "t")?, name.to_owned());
        let (packets, begun, beats) = Default::default();
        Ok(Self { channel, name, bytes: half.bytes, packets, begun, beats })
    }

    /// Lowers `tready` like this from now on.
    pub fn set_stalls(&mut self, stalls: impl Into<Stalls>) {
        self.channel.pattern.set(stalls);
    }

    /// The oldest whole packet that is still here.
    pub fn pop(&mut self) -> Option<Vec<u8>> {
        self.packets.pop_front()
    }

    /// The beats that have passed.
    pub fn beats(&self) -> u64 {
        self.beats
    }
}

impl Model for PacketSink {
    fn sample(&mut self, sim: &mut Simulator) -> Result<(), Error> {
        if self.channel.sample(sim).map_err(|broken| broken.on(&self.name, sim))?.is_taken {
            let (word, keep) = (&self.channel.item, self.channel.item.strobes());
            let kept = (0..self.bytes).filter(|lane| keep >> lane & 1 == 1);
            self.begun.extend(kept.map(|lane| word.byte(lane)));
            self.beats += 1;
            if word.last != 0 {
                self.packets.push_back(std::mem::take(&mut self.begun));
            }
        }
        Ok(())
    }

    fn drive(&mut self, sim: &mut Simulator) -> Result<(), Error> {
        self.channel.drive(sim, true);
        Ok(())
    }

    /// Drops the packet that has begun.
    fn reset(&mut self, sim: &mut Simulator) {
        self.channel.reset(sim);
        self.begun.clear();
    }

    fn interfaces(&self, sim: &Simulator) -> Vec<Interface> {
        vec![self.channel.interface(sim, &self.name)]
    }
}

impl Clk {
    /// The [`PacketSource`] of the AXI4-Stream input `name`, which the first call attaches.
    #[track_caller]
    pub fn packet_source(self, name: &str) -> Attached<PacketSource> {
        self.driver(name, "tvalid", |sim, seed| PacketSource::new(sim, name, seed))
    }

    /// The [`PacketSink`] of the AXI4-Stream output `name`, which the first call attaches.
    #[track_caller]
    pub fn packet_sink(self, name: &str) -> Attached<PacketSink> {
        self.driver(name, "tready", |sim, seed| PacketSink::new(sim, name, seed))
    }
}

impl Attached<PacketSource> {
    /// As [`PacketSource::set_stalls`].
    pub fn stalls(self, stalls: impl Into<Stalls>) -> Self {
        self.with(|source| source.set_stalls(stalls));
        self
    }

    /// Adds `packet` to those that are to be sent, and does not wait.
    pub fn queue(self, packet: impl Into<Vec<u8>>) {
        self.with(|source| source.queue(packet));
    }

    /// Waits until no packet is left to send.
    #[track_caller]
    pub fn flush(self) -> impl Future<Output = ()> {
        self.until(
            |source| format!("`{}` to take {} packets", source.name, source.pending()),
            |source| source.packets.is_empty().then_some(()),
        )
    }
}

impl Attached<PacketSink> {
    /// As [`PacketSink::set_stalls`].
    pub fn stalls(self, stalls: impl Into<Stalls>) -> Self {
        self.with(|sink| sink.set_stalls(stalls));
        self
    }

    /// The next packet.
    #[track_caller]
    pub fn recv(self) -> impl Future<Output = Vec<u8>> {
        self.until(
            |sink| format!("a packet of `{}`, and has {} bytes of it", sink.name, sink.begun.len()),
            PacketSink::pop,
        )
    }
}
