//! The producer of a stream.

use std::collections::VecDeque;

use cyclane_sim::{Input, Output, PortValue, Simulator};

use crate::{Attached, Clk, Error, Interface, Model, StallPattern, Stalls};

/// Offers queued items on an input stream, one a cycle unless it stalls. An offer stands until it is taken.
pub struct Source<T> {
    name: String,
    valid: Input<bool>,
    ready: Output<bool>,
    data: Input<T>,
    pattern: StallPattern,
    /// The first is the one on offer, if there is an offer.
    items: VecDeque<T>,
    is_offering: bool,
    sent: u64,
}

impl<T: PortValue> Source<T> {
    /// A source for the stream `name` of `sim`.
    pub fn new(sim: &Simulator, name: &str, pattern: StallPattern) -> Result<Self, Error> {
        Ok(Self {
            name: name.to_owned(),
            valid: sim.input(&format!("{name}_valid"))?,
            ready: sim.output(&format!("{name}_ready"))?,
            data: sim.input(&format!("{name}_data"))?,
            pattern,
            items: VecDeque::new(),
            is_offering: false,
            sent: 0,
        })
    }

    /// Adds `items` to those that are to be sent.
    pub fn queue(&mut self, items: impl IntoIterator<Item = T>) {
        self.items.extend(items);
    }

    /// The items that have not been taken yet.
    pub fn pending(&self) -> usize {
        self.items.len()
    }
}

impl<T: PortValue + Send + 'static> Model for Source<T> {
    fn sample(&mut self, sim: &mut Simulator) -> Result<(), Error> {
        if self.is_offering && sim.get(self.ready) {
            self.items.pop_front();
            (self.is_offering, self.sent) = (false, self.sent + 1);
        }
        Ok(())
    }

    fn drive(&mut self, sim: &mut Simulator) -> Result<(), Error> {
        if self.is_offering {
            return Ok(());
        }
        if let Some(item) = self.items.front()
            && !self.pattern.stalls()
        {
            sim.try_set(self.data, item)?;
            self.is_offering = true;
        }
        sim.set(self.valid, self.is_offering);
        Ok(())
    }

    /// Withdraws the offer, and makes it again afterwards.
    fn reset(&mut self, sim: &mut Simulator) {
        self.is_offering = false;
        sim.set(self.valid, false);
    }

    fn interfaces(&self, sim: &Simulator) -> Vec<Interface> {
        let control = [self.valid.nets(), self.ready.nets(sim)].concat();
        vec![Interface { name: self.name.clone(), control, data: self.data.nets() }]
    }
}

impl Clk {
    /// The [`Source`] of the input stream `name`, which the first call attaches.
    #[track_caller]
    pub fn source<T: PortValue + Send + 'static>(self, name: &str) -> Attached<Source<T>> {
        self.driver(name, "valid", |sim, seed| {
            Source::new(sim, name, StallPattern::named(seed, name))
        })
    }
}

impl<T: PortValue + Send + 'static> Attached<Source<T>> {
    /// Waits between items like this from now on, by the test's seed.
    pub fn stalls(self, stalls: impl Into<Stalls>) -> Self {
        self.with(|source| source.pattern.set(stalls));
        self
    }

    /// Adds `items` to those that are to be sent, and does not wait.
    pub fn queue(self, items: impl IntoIterator<Item = T>) {
        self.with(|source| source.queue(items));
    }

    /// Queues `item` at once, and waits for the edge that takes it.
    #[track_caller]
    #[inline]
    pub fn send(self, item: T) -> impl Future<Output = ()> {
        self.queue([item]);
        self.flush()
    }

    /// Waits for the edge that takes the last item that is queued now.
    #[track_caller]
    #[inline]
    pub fn flush(self) -> impl Future<Output = ()> {
        let goal = self.with(|source| source.sent + source.items.len() as u64);
        self.until(
            move |source| format!("`{}` to take item {} of {goal}", source.name, source.sent + 1),
            move |source| (source.sent >= goal).then_some(()),
        )
    }
}
