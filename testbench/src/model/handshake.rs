//! The receiving end of a valid/ready handshake, for streams and AXI channels alike.
//!
//! It checks that an offer stands until it is taken, and that `valid` never waits for `ready`. A
//! design that breaks the second rule still passes its items to a model, whose `ready` rises unasked.
//! It deadlocks only beside a consumer whose `ready` waits for `valid`, which is legal. So that rule is
//! checked on the logic, and not on what passes.

use cyclane_sim::{Input, Net, Output, PortValue, Simulator, Waits};

use super::StallPattern;
use crate::Error;

/// Whether a model drives `ready` at the design's pins, or only watches a handshake anywhere.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Party {
    Consumer,
    Monitor,
}

impl Party {
    /// The output `name` or, for a monitor, any signal of that name.
    pub fn find<T: PortValue>(self, sim: &mut Simulator, name: &str) -> Result<Output<T>, Error> {
        match sim.output(name) {
            Err(_) if self == Self::Monitor => Ok(sim.probe(name)?),
            output => Ok(output?),
        }
    }
}

#[derive(Clone, Copy)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
enum Ready {
    Driven(Input<bool>),
    Watched(Output<bool>),
}

/// `D` holds the handles of the payload's signals, and `P` their value. Its owner reads those.
#[derive(Clone)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Receiver<D, P> {
    /// What comes before `valid` and `ready` in messages.
    pub channel: String,
    valid: Output<bool>,
    ready: Ready,
    pub pins: D,
    pub pattern: StallPattern,
    pub item: P,
    /// Whether an offer stands that the last edge did not take.
    pub is_waiting: bool,
    is_ready: bool,
    /// Whether combinational logic leads from `ready` to `valid`.
    #[cfg_attr(feature = "checkpoints", serde(default))]
    has_path: bool,
}

/// An offer, as a [`Receiver`] finds it before an edge.
#[derive(Clone, Copy, Default)]
pub(crate) struct Offer {
    /// It is in its first cycle.
    pub is_new: bool,
    /// The edge takes it.
    pub is_taken: bool,
}

/// How `valid` breaks the protocol.
pub(crate) enum ValidFault {
    /// It falls before the offer is taken.
    Falls,
    /// It depends on `ready`, as this message says.
    FollowsReady(String),
}

impl<D, P> Receiver<D, P> {
    /// The receiver at `{prefix}valid` and `{prefix}ready`. If those are missing, that is reported
    /// before any error in `pins`.
    pub fn at(
        sim: &mut Simulator,
        (party, prefix): (Party, &str),
        pins: Result<D, Error>,
        item: P,
        pattern: StallPattern,
    ) -> Result<Self, Error> {
        let ready = match party {
            Party::Consumer => Ready::Driven(sim.input(&format!("{prefix}ready"))?),
            Party::Monitor => Ready::Watched(party.find(sim, &format!("{prefix}ready"))?),
        };
        let (valid, pins) = (party.find(sim, &format!("{prefix}valid"))?, pins?);
        let (channel, [is_waiting, is_ready, has_path]) = (prefix.to_owned(), [false; 3]);
        Ok(Self { channel, valid, ready, pins, pattern, item, is_waiting, is_ready, has_path })
    }

    /// The nets of `valid` and `ready`.
    pub fn control(&self, sim: &Simulator) -> Vec<Net> {
        let ready = match self.ready {
            Ready::Driven(ready) => ready.nets(),
            Ready::Watched(ready) => ready.nets(sim),
        };
        [self.valid.nets(sim), ready].concat()
    }

    /// Refuses a `valid` that cannot rise before `ready` does, and finds out if each cycle needs a check.
    pub fn check_logic(&mut self, sim: &Simulator) -> Result<(), String> {
        let nets = self.control(sim);
        self.has_path = matches!(self.ready, Ready::Driven(_))
            && sim.neighbours(&nets[..1]).pins.contains(&nets[1]);
        Err(self.waits(match sim.waits_for(nets[0], nets[1]) {
            None => return Ok(()),
            Some(Waits::AtFirst) => "it cannot rise while that is low",
            Some(Waits::AfterBoth) => "after an item, it cannot rise again while that is low",
        }))
    }

    /// The offer that the coming edge samples, if there is one.
    #[inline]
    pub fn offer(&mut self, sim: &mut Simulator) -> Result<Option<Offer>, ValidFault> {
        if self.has_path {
            self.check_cycle(sim).map_err(ValidFault::FollowsReady)?;
        }
        if !self.is_offered(sim) {
            return if self.is_waiting { Err(ValidFault::Falls) } else { Ok(None) };
        }
        let is_taken = match self.ready {
            Ready::Driven(_) => self.is_ready,
            Ready::Watched(ready) => sim.get(ready),
        };
        Ok(Some(Offer { is_new: !std::mem::replace(&mut self.is_waiting, !is_taken), is_taken }))
    }

    /// Whether it is ready, and has nothing to do until `valid` rises.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.is_ready && !self.is_waiting && !self.has_path && self.pattern.never_stalls()
    }

    /// The level of `valid`.
    #[inline(always)]
    pub fn is_offered(&self, sim: &mut Simulator) -> bool {
        sim.get_limbs(self.valid).next() != Some(0)
    }

    /// Reads `ready` back from its pin, for where a task may have driven that too.
    pub fn read_ready(&mut self, sim: &Simulator) {
        self.is_ready = matches!(self.ready, Ready::Driven(ready) if sim.driven(ready));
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

    /// Refuses a `valid` that would differ now under the other level of `ready`.
    #[cold]
    fn check_cycle(&self, sim: &mut Simulator) -> Result<(), String> {
        let Ready::Driven(ready) = self.ready else { return Ok(()) };
        let (level, is_ready, prefix) = (sim.get(self.valid), sim.driven(ready), &self.channel);
        if sim.get_if(self.valid, ready, !is_ready) == level {
            Ok(())
        } else if level == is_ready {
            Err(self.waits("in this cycle it is high only if that is"))
        } else {
            Err(format!("`{prefix}valid` falls whenever `{prefix}ready` rises in this cycle"))
        }
    }

    fn waits(&self, evidence: &str) -> String {
        let prefix = &self.channel;
        format!(
            "`{prefix}valid` waits for `{prefix}ready`: {evidence}, so a consumer that waits for an \
             offer hangs; offer an item whatever `{prefix}ready` is"
        )
    }
}
