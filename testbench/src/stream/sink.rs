//! The consumer of a stream, or its monitor.

use std::collections::VecDeque;

use cyclane_sim::{Output, PortValue, Simulator};

use crate::model::handshake::{Party, Receiver, ValidFault};
use crate::{Attached, Clk, Error, Interface, Model, StallPattern, Stalls};

/// Collects the items that pass on a stream. It checks that each offer stands until it is taken, and
/// that `valid` does not wait for `ready`.
///
/// On an output stream it drives `ready` itself. As a *monitor* it only watches, and so works on
/// any stream, inside the design too.
pub struct Sink<T> {
    pub(super) name: String,
    /// Its item is the limbs of an offer that has not been taken.
    end: Receiver<Output<T>, Vec<u64>>,
    items: VecDeque<T>,
    received: u64,
}

impl<T: PortValue> Sink<T> {
    /// A sink for the output stream `name` of `sim`.
    pub fn new(sim: &mut Simulator, name: &str, pattern: StallPattern) -> Result<Self, Error> {
        Self::at(sim, Party::Consumer, name, pattern)
    }

    /// A monitor of the stream at `path`.
    pub fn monitor(sim: &mut Simulator, path: &str) -> Result<Self, Error> {
        Self::at(sim, Party::Monitor, path, StallPattern::named(0, path))
    }

    fn at(
        sim: &mut Simulator,
        party: Party,
        name: &str,
        stalls: StallPattern,
    ) -> Result<Self, Error> {
        let data = party.find(sim, &format!("{name}_data"));
        let mut end = Receiver::at(sim, (party, &format!("{name}_")), data, Vec::new(), stalls)?;
        end.check_logic(sim).map_err(|message| Error::check(name, message))?;
        Ok(Self { name: name.to_owned(), end, items: VecDeque::new(), received: 0 })
    }

    /// The oldest item that has passed and is still here.
    pub fn pop(&mut self) -> Option<T> {
        self.items.pop_front()
    }

    fn broken(&self, signal: &str, fault: &str) -> Error {
        let (name, item) = (&self.name, self.received + 1);
        Error::check(name, format!("`{name}_{signal}` {fault} before item {item} was taken"))
    }
}

impl<T: PortValue + Send + 'static> Model for Sink<T> {
    fn sample(&mut self, sim: &mut Simulator) -> Result<(), Error> {
        self.end.read_ready(sim);
        let offer = self.end.offer(sim).map_err(|fault| match fault {
            ValidFault::Falls => self.broken("valid", "falls"),
            ValidFault::FollowsReady(message) => Error::check(&self.name, message),
        })?;
        let (Some(offer), data) = (offer, self.end.pins) else { return Ok(()) };
        if !offer.is_new && !sim.get_limbs(data).eq(self.end.item.iter().copied()) {
            return Err(self.broken("data", "changes"));
        }
        if offer.is_taken {
            self.items.push_back(sim.get(data));
            self.received += 1;
        } else if offer.is_new {
            self.end.item.clear();
            self.end.item.extend(sim.get_limbs(data));
        }
        Ok(())
    }

    fn drive(&mut self, sim: &mut Simulator) -> Result<(), Error> {
        self.end.read_ready(sim);
        self.end.drive(sim, true);
        Ok(())
    }

    fn reset(&mut self, sim: &mut Simulator) {
        self.end.read_ready(sim);
        self.end.reset(sim);
    }

    fn interfaces(&self, sim: &Simulator) -> Vec<Interface> {
        let (control, data) = (self.end.control(sim), self.end.pins.nets(sim));
        vec![Interface { name: self.name.clone(), control, data }]
    }
}

impl Clk {
    /// The [`Sink`] of the output stream `name`, which the first call attaches.
    #[track_caller]
    pub fn sink<T: PortValue + Send + 'static>(self, name: &str) -> Attached<Sink<T>> {
        self.driver(name, "ready", |sim, seed| {
            Sink::new(sim, name, StallPattern::named(seed, name))
        })
    }

    /// Attaches a [monitor](Sink::monitor) to the stream at `path`, such as `x` or `u_fifo.out`.
    #[track_caller]
    pub fn monitor<T: PortValue + Send + 'static>(self, path: &str) -> Attached<Sink<T>> {
        self.attach_with(|sim| Sink::monitor(sim, path))
    }
}

impl<T: PortValue + Send + 'static> Attached<Sink<T>> {
    /// Lowers `ready` like this from now on, by the test's seed. A monitor has no say in that.
    pub fn stalls(self, stalls: impl Into<Stalls>) -> Self {
        self.with(|sink| sink.end.pattern.set(stalls));
        self
    }

    /// The next item: one that has passed already, or else at the edge at which it does.
    #[track_caller]
    #[inline]
    pub fn recv(self) -> impl Future<Output = T> {
        self.until(|sink| format!("item {} of `{}`", sink.received + 1, sink.name), Sink::pop)
    }

    /// The next `count` items.
    #[track_caller]
    pub fn take(self, count: usize) -> impl Future<Output = Vec<T>> {
        self.until(
            move |sink| format!("{count} items of `{}`, and has {}", sink.name, sink.items.len()),
            move |sink| (sink.items.len() >= count).then(|| sink.items.drain(..count).collect()),
        )
    }
}
