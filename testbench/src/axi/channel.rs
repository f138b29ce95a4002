//! The two ends of one channel, at a design's pins.

use cyclane_hdl::Bits;
use cyclane_sim::{Input, Output, Simulator};

use super::payload::{MOST_BYTES, Payload, Pin};
use super::rules::{Breach, Rule};
use crate::model::handshake::{self, Offer, Party, ValidFault};
use crate::{Error, Interface, StallPattern, Stalls};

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
pub(super) struct BusHalf<'a> {
    pub bus: &'a str,
    pub bytes: usize,
    pub seed: u64,
    pub party: Party,
}

impl<'a> BusHalf<'a> {
    /// The half whose data is on the channel `data`, if there is one.
    pub fn find(
        sim: &mut Simulator,
        bus: &'a str,
        data: &str,
        seed: u64,
    ) -> Result<Option<Self>, Error> {
        let name = format!("{bus}_{data}data");
        let width = sim.input::<Bits>(&name).map(|input| sim.driven(input).width());
        let width =
            width.or_else(|_| Party::Monitor.find::<Bits>(sim, &name).map(|own| sim.width(own)));
        let Ok(width) = width else { return Ok(None) };
        let is_stream = data == "t";
        if width % 8 != 0 || width > 8 * MOST_BYTES || !(is_stream || width.is_power_of_two()) {
            let sizes = if is_stream { "1 to 128" } else { "a power of two, up to 128, of" };
            return Err(Error::check(
                bus,
                format!("`{name}` has {width} bits, and not {sizes} bytes"),
            ));
        }
        Ok(Some(Self { bus, bytes: width / 8, seed, party: Party::Consumer }))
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
        Error::check(bus, format!("there is no `{bus}_{signal}`; the top's buses are: {known}"))
    }

    fn pattern(self, channel: &str) -> StallPattern {
        StallPattern::named(self.seed, &format!("{}_{channel}", self.bus))
    }

    fn pins<H>(
        self,
        channel: &str,
        mut find: impl FnMut(&str) -> Result<H, Error>,
    ) -> Result<Vec<(Pin, H)>, Error> {
        let mut pins = Vec::new();
        for &pin in Pin::of(channel) {
            match find(&format!("{}_{channel}{}", self.bus, pin.name())) {
                Ok(handle) => pins.push((pin, handle)),
                Err(_) if pin.is_optional() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(pins)
    }
}

/// The methods that treat all channels of a bus's half alike. Each is a field, or lies inside one.
///
/// A half has the field `is_asleep`. While that is set, it only looks at the `valid`s that it receives.
macro_rules! for_channels {
    ($($channel:ident $(.$end:ident)?),+) => {
        pub fn interfaces(&self, sim: &Simulator, bus: &str) -> Vec<crate::Interface> {
            vec![$(self.$channel$(.$end)?.interface(sim, bus)),+]
        }

        pub fn set_stalls(&mut self, stalls: crate::axi::ChannelStalls) {
            $(self.$channel$(.$end)?.pattern.set(stalls.$channel);)+
            self.is_asleep = false;
        }

        /// Lets it sleep if it `has_no_work` and all its channels are idle.
        #[inline]
        fn sleep_if(&mut self, has_no_work: bool) {
            self.is_asleep = has_no_work $(&& self.$channel$(.$end)?.is_idle())+;
        }

        fn reset_channels(&mut self, sim: &mut Simulator) {
            $(self.$channel$(.$end)?.reset(sim);)+
            self.rules.reset();
            self.is_asleep = false;
        }
    };
}

pub(super) use for_channels;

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
    pub fn new(sim: &Simulator, half: BusHalf<'_>, channel: &str) -> Result<Self, Error> {
        Ok(Self {
            valid: sim.input(&format!("{}_{channel}valid", half.bus))?,
            ready: sim.output(&format!("{}_{channel}ready", half.bus))?,
            pins: half.pins(channel, |name| Ok(sim.input(name)?))?,
            pattern: half.pattern(channel),
            item: P::default_for(half.bytes),
            is_offering: false,
            is_high: false,
        })
    }

    /// The bits of `pin`, which are none if the bus lacks it.
    pub fn width(&self, sim: &Simulator, pin: Pin) -> usize {
        let found = self.pins.iter().find(|(own, _)| *own == pin);
        found.map_or(0, |&(_, input)| sim.driven(input).width())
    }

    /// Whether its `valid` is low.
    #[inline]
    pub fn is_idle(&self) -> bool {
        !self.is_high
    }

    /// Whether the coming edge takes the offer.
    #[inline]
    pub fn sample(&mut self, sim: &mut Simulator) -> bool {
        let is_taken = self.is_offering && sim.get(self.ready);
        self.is_offering &= !is_taken;
        is_taken
    }

    /// If no offer stands and there `has_more`, calls `next`, which returns whether it has filled in one.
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

/// The end that drives `ready`, or a monitor. Its item is the offer, or else the last one.
pub(super) type Receiver<P> = handshake::Receiver<Vec<(Pin, Output<Bits>)>, P>;

impl<P: Payload> Receiver<P> {
    pub(super) fn new(
        sim: &mut Simulator,
        half: BusHalf<'_>,
        channel: &str,
    ) -> Result<Self, Error> {
        let (party, prefix) = (half.party, format!("{}_{channel}", half.bus));
        let pins = half.pins(channel, |name| party.find(sim, name));
        let item = P::default_for(half.bytes);
        let mut end = Self::at(sim, (party, &prefix), pins, item, half.pattern(channel))?;
        end.check_logic(sim).map_err(|fault| Rule::ValidLeads.broken(fault).on(half.bus, sim))?;
        end.channel = channel.to_owned();
        Ok(end)
    }

    pub(super) fn interface(&self, sim: &Simulator, bus: &str) -> Interface {
        let data = self.pins.iter().flat_map(|(_, output)| output.nets(sim)).collect();
        Interface { name: bus.to_owned(), control: self.control(sim), data }
    }

    #[inline]
    pub(super) fn sample(&mut self, sim: &mut Simulator) -> Result<Offer, Breach> {
        match self.offer(sim) {
            Ok(None) => Ok(Offer::default()),
            Ok(Some(offer)) => self.read_payload(sim, !offer.is_new).map(|()| offer),
            Err(ValidFault::Falls) => Err(self.unstable(Rule::ValidHolds, "valid", "falls")),
            Err(ValidFault::FollowsReady(fault)) => Err(Rule::ValidLeads.broken(fault)),
        }
    }

    fn read_payload(&mut self, sim: &mut Simulator, must_hold: bool) -> Result<(), Breach> {
        for &(pin, output) in &self.pins {
            let mut changes = 0;
            for (held, limb) in self.item.limbs(pin).iter_mut().zip(sim.get_limbs(output)) {
                changes |= std::mem::replace(held, limb) ^ limb;
            }
            if changes != 0 && must_hold {
                return Err(self.unstable(Rule::PayloadHolds, &pin.name(), "changes"));
            }
        }
        Ok(())
    }

    #[cold]
    fn unstable(&self, rule: Rule, signal: &str, fault: &str) -> Breach {
        let name = &self.channel;
        rule.broken(format!("`{name}{signal}` {fault} before `{name}ready` has taken the offer"))
    }
}
