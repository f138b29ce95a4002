//! The two ends of one channel, at a design's pins.

use cyclane_hdl::Bits;
use cyclane_sim::{Input, Output, PortValue, Simulator};

use super::payload::{MOST_BYTES, Payload, Pin};
use super::rules::{Broken, Rule};
use crate::handshake::Ready;
use crate::{Error, Interface, StallPattern, Stalls, seeded};

/// How a model stalls each channel: its `valid` where it sends, and its `ready` where it receives.
/// A [`Stalls`] or a rate converts to the same on all five.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub struct ChannelStalls {
    /// Write addresses.
    pub aw: Stalls,
    /// Write data.
    pub w: Stalls,
    /// Write responses.
    pub b: Stalls,
    /// Read addresses.
    pub ar: Stalls,
    /// Read data.
    pub r: Stalls,
}

impl From<Stalls> for ChannelStalls {
    fn from(all: Stalls) -> Self {
        Self { aw: all, w: all, b: all, ar: all, r: all }
    }
}

impl From<f64> for ChannelStalls {
    fn from(share: f64) -> Self {
        Stalls::rate(share).into()
    }
}

/// The name and the size of a bus, or of its half that reads or writes.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub bus: &'a str,
    pub bytes: usize,
    pub seed: u64,
}

impl<'a> Place<'a> {
    /// The half whose data is on the channel `data`, if there is one.
    pub fn find(
        sim: &mut Simulator,
        bus: &'a str,
        data: &str,
        seed: u64,
    ) -> Result<Option<Self>, Error> {
        let name = format!("{bus}_{data}data");
        let width = sim.input::<Bits>(&name).map(|input| sim.driven(input).width());
        let width = width.or_else(|_| find::<Bits>(sim, &name).map(|own| sim.width(own)));
        let Ok(width) = width else { return Ok(None) };
        let is_stream = data == "t";
        if width % 8 != 0 || width > 8 * MOST_BYTES || !(is_stream || width.is_power_of_two()) {
            let sizes = if is_stream { "1 to 128" } else { "a power of two, up to 128, of" };
            return Err(misuse(bus, format!("`{name}` has {width} bits, and not {sizes} bytes")));
        }
        Ok(Some(Self { bus, bytes: width / 8, seed }))
    }

    /// The halves that write and that read, of which there is at least one.
    pub fn halves(
        sim: &mut Simulator,
        bus: &'a str,
        seed: u64,
    ) -> Result<[Option<Self>; 2], Error> {
        match [Self::find(sim, bus, "w", seed)?, Self::find(sim, bus, "r", seed)?] {
            [None, None] => Err(Self::missing(sim, bus, "wdata")),
            halves => Ok(halves),
        }
    }

    pub fn missing(sim: &Simulator, bus: &str, signal: &str) -> Error {
        let top = sim.netlist().top();
        let pins = top.inputs.iter().chain(&top.outputs);
        let ends = ["_awvalid", "_arvalid", "_tvalid"];
        let mut known: Vec<&str> =
            pins.filter_map(|pin| ends.iter().find_map(|end| pin.name.strip_suffix(end))).collect();
        known.dedup();
        let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
        misuse(bus, format!("there is no `{bus}_{signal}`; the top's buses are: {known}"))
    }

    fn pattern(self, channel: &str) -> StallPattern {
        Stalls::NONE.pattern(seeded(self.seed, &format!("stalls of {}_{channel}", self.bus)))
    }

    fn pins<H>(
        self,
        channel: &str,
        mut find: impl FnMut(&str) -> Result<H, cyclane_sim::Error>,
    ) -> Result<Vec<(Pin, H)>, Error> {
        let mut pins = Vec::new();
        for &pin in Pin::of(channel) {
            match find(&format!("{}_{channel}{}", self.bus, pin.name())) {
                Ok(handle) => pins.push((pin, handle)),
                Err(_) if pin.is_optional() => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(pins)
    }
}

/// The output `name`, or else the inner signal.
fn find<T: PortValue>(sim: &mut Simulator, name: &str) -> Result<Output<T>, cyclane_sim::Error> {
    sim.output(name).or_else(|_| sim.probe(name))
}

/// An error in how a model of `bus` is used.
pub(super) fn misuse(bus: &str, message: String) -> Error {
    Error::Check { subject: bus.to_owned(), message }
}

/// The end that drives `valid`.
#[derive(Clone)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Sender<P> {
    valid: Input<bool>,
    ready: Output<bool>,
    pins: Vec<(Pin, Input<Bits>)>,
    pub pattern: StallPattern,
    /// The offer, or else the last one.
    pub item: P,
    is_offering: bool,
    /// The level of `valid`.
    is_high: bool,
}

impl<P: Payload> Sender<P> {
    pub fn new(sim: &Simulator, place: Place<'_>, channel: &str) -> Result<Self, Error> {
        Ok(Self {
            valid: sim.input(&format!("{}_{channel}valid", place.bus))?,
            ready: sim.output(&format!("{}_{channel}ready", place.bus))?,
            pins: place.pins(channel, |name| sim.input(name))?,
            pattern: place.pattern(channel),
            item: P::default_for(place.bytes),
            is_offering: false,
            is_high: false,
        })
    }

    /// The bits of `pin`, which are none if the bus lacks it.
    pub fn width(&self, sim: &Simulator, pin: Pin) -> usize {
        let found = self.pins.iter().find(|(own, _)| *own == pin);
        found.map_or(0, |&(_, input)| sim.driven(input).width())
    }

    /// Whether the coming edge takes the offer.
    #[inline]
    pub fn sample(&mut self, sim: &mut Simulator) -> bool {
        let is_taken = self.is_offering && sim.get(self.ready);
        self.is_offering &= !is_taken;
        is_taken
    }

    /// If the channel is free and `has_more`, lets `next` fill in an offer, and say whether it has.
    #[inline]
    pub fn drive(
        &mut self,
        sim: &mut Simulator,
        has_more: bool,
        next: impl FnOnce(&mut P) -> bool,
    ) {
        if has_more && !self.is_offering && !self.pattern.stalls() && next(&mut self.item) {
            self.is_offering = true;
            for &(pin, input) in &self.pins {
                let limbs = self.item.limbs(pin);
                sim.set_limbs(input, |index| limbs.get(index).copied().unwrap_or(0));
            }
        }
        if self.is_high != self.is_offering {
            self.is_high = self.is_offering;
            sim.set(self.valid, self.is_high);
        }
    }

    pub fn reset(&mut self, sim: &mut Simulator) {
        (self.is_offering, self.is_high) = (false, false);
        sim.set(self.valid, false);
    }

    pub fn interface(&self, sim: &Simulator, bus: &str) -> Interface {
        let control = [self.valid.nets(), self.ready.nets(sim)].concat();
        let data = self.pins.iter().flat_map(|(_, input)| input.nets()).collect();
        Interface { name: bus.to_owned(), control, data }
    }
}

/// The end that drives `ready`, or an onlooker. It checks that each offer stands until it is taken,
/// and that `valid` does not wait for `ready`.
#[derive(Clone)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Receiver<P> {
    channel: String,
    valid: Output<bool>,
    ready: Ready,
    pins: Vec<(Pin, Output<Bits>)>,
    pub pattern: StallPattern,
    /// The offer, or else the last one.
    pub item: P,
    /// Whether an offer stands that the last edge did not take.
    pub is_waiting: bool,
    is_ready: bool,
    /// Whether combinational logic leads from `ready` to `valid`.
    #[cfg_attr(feature = "checkpoints", serde(default))]
    has_path: bool,
}

/// What a [`Receiver`] finds before an edge.
#[derive(Clone, Copy, Default)]
pub(super) struct Seen {
    /// An offer is in its first cycle.
    pub is_new: bool,
    /// The edge takes an offer.
    pub is_taken: bool,
}

impl<P: Payload> Receiver<P> {
    pub fn new(sim: &Simulator, place: Place<'_>, channel: &str) -> Result<Self, Error> {
        let valid = sim.output(&format!("{}_{channel}valid", place.bus))?;
        let ready = Ready::Driven(sim.input(&format!("{}_{channel}ready", place.bus))?);
        Self::at(sim, place, channel, valid, ready, place.pins(channel, |name| sim.output(name))?)
    }

    pub fn onlooker(sim: &mut Simulator, place: Place<'_>, channel: &str) -> Result<Self, Error> {
        let valid = find(sim, &format!("{}_{channel}valid", place.bus))?;
        let ready = Ready::Watched(find(sim, &format!("{}_{channel}ready", place.bus))?);
        let pins = place.pins(channel, |name| find(sim, name))?;
        Self::at(sim, place, channel, valid, ready, pins)
    }

    fn at(
        sim: &Simulator,
        place: Place<'_>,
        channel: &str,
        valid: Output<bool>,
        ready: Ready,
        pins: Vec<(Pin, Output<Bits>)>,
    ) -> Result<Self, Error> {
        let has_path = ready.check_logic(valid, sim, &format!("{}_{channel}", place.bus));
        let has_path =
            has_path.map_err(|fault| Rule::ValidLeads.broken(fault).on(place.bus, sim))?;
        let (pattern, item) = (place.pattern(channel), P::default_for(place.bytes));
        let (channel, is_waiting, is_ready) = (channel.to_owned(), false, false);
        Ok(Self { channel, valid, ready, pins, pattern, item, is_waiting, is_ready, has_path })
    }

    pub fn interface(&self, sim: &Simulator, bus: &str) -> Interface {
        let data = self.pins.iter().flat_map(|(_, output)| output.nets(sim)).collect();
        Interface { name: bus.to_owned(), control: self.ready.nets_with(self.valid, sim), data }
    }

    #[inline]
    pub fn sample(&mut self, sim: &mut Simulator) -> Result<Seen, Broken> {
        if self.has_path {
            let checked = self.ready.check_cycle(self.valid, sim, &self.channel);
            checked.map_err(|fault| Rule::ValidLeads.broken(fault))?;
        }
        match (sim.get(self.valid), self.is_waiting) {
            (false, false) => Ok(Seen::default()),
            (false, true) => Err(self.unstable(Rule::ValidHolds, "valid", "falls")),
            (true, _) => self.sample_offer(sim),
        }
    }

    fn sample_offer(&mut self, sim: &mut Simulator) -> Result<Seen, Broken> {
        for &(pin, output) in &self.pins {
            let mut changes = 0;
            for (held, limb) in self.item.limbs(pin).iter_mut().zip(sim.get_limbs(output)) {
                changes |= std::mem::replace(held, limb) ^ limb;
            }
            if changes != 0 && self.is_waiting {
                return Err(self.unstable(Rule::PayloadHolds, &pin.name(), "changes"));
            }
        }
        let is_taken = match self.ready {
            Ready::Driven(_) => self.is_ready,
            Ready::Watched(ready) => sim.get(ready),
        };
        Ok(Seen { is_new: !std::mem::replace(&mut self.is_waiting, !is_taken), is_taken })
    }

    /// Raises `ready` if there `is_room`, unless it stalls.
    #[inline]
    pub fn drive(&mut self, sim: &mut Simulator, is_room: bool) {
        let is_ready = is_room && !self.pattern.stalls();
        if is_ready != self.is_ready
            && let Ready::Driven(ready) = self.ready
        {
            self.is_ready = is_ready;
            sim.set(ready, is_ready);
        }
    }

    pub fn reset(&mut self, sim: &mut Simulator) {
        self.is_waiting = false;
        self.drive(sim, false);
    }

    #[cold]
    fn unstable(&self, rule: Rule, signal: &str, fault: &str) -> Broken {
        let channel = &self.channel;
        rule.broken(format!(
            "`{channel}{signal}` {fault} before `{channel}ready` has taken the offer"
        ))
    }
}
