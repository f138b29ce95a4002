//! Waiting on a clock.

use std::future::pending;
use std::marker::PhantomData;
use std::panic::Location;

use cyclane_hdl::netlist::Edge;

use super::failure::Cause;
use super::wait::{Countdown, described};
use super::world::{self, Event};
use crate::race;

/// One edge of one of the design's clocks: the rising one, unless said otherwise.
///
/// A task that waits for an edge runs just *before* it. What the task then reads is what the edge
/// samples, and what it writes lands just after, as with a register's output.
#[derive(Clone, Copy)]
pub struct Clk {
    pub(crate) edge: Edge,
    /// Whether the test named this clock. If not, it is a [`Tb`](crate::Tb)'s default, and models and
    /// resets use the clock of their own pins.
    pub(crate) is_chosen: bool,
    /// Makes it `!Send`, since the testbench is thread-local.
    thread: PhantomData<*const ()>,
}

impl Clk {
    pub(crate) const MAIN: Self =
        Self { is_chosen: false, ..Self::chosen(Edge { clock: 0, falling: false }) };

    /// The same clock's falling edge.
    #[must_use]
    pub fn falling(self) -> Self {
        Self::chosen(Edge { falling: true, ..self.edge })
    }

    /// Waits for the next edge.
    #[track_caller]
    #[inline]
    pub fn edge(self) -> impl Future<Output = ()> {
        self.cycles(1)
    }

    /// Waits for `count` edges.
    #[track_caller]
    #[inline]
    pub fn cycles(self, count: u64) -> impl Future<Output = ()> {
        let describe = move || match count {
            1 => format!("an edge of {}", self.name()),
            _ => format!("{count} cycles of {}", self.name()),
        };
        described(describe, self.count(count))
    }

    /// Waits for the next edge at which `condition` holds.
    #[track_caller]
    #[inline]
    pub fn until(self, condition: impl FnMut() -> bool) -> impl Future<Output = ()> {
        described(
            move || format!("a condition at an edge of {}", self.name()),
            self.poll(condition),
        )
    }

    /// The result of `body`, or nothing if that takes more than `cycles` edges.
    pub async fn timeout<F: IntoFuture>(self, cycles: u64, body: F) -> Option<F::Output> {
        let expire = async {
            self.expiry(cycles).await;
            None
        };
        race(async { Some(body.await) }, expire).await
    }

    /// The result of `body`. If that takes more than `cycles` edges the test fails, and says what
    /// each task was waiting for.
    #[track_caller]
    pub fn within<F: IntoFuture>(self, cycles: u64, body: F) -> impl Future<Output = F::Output> {
        let location = Some(Location::caller());
        race(body.into_future(), async move {
            self.expiry(cycles).await;
            let message = format!("this has not ended within {cycles} cycles of {}", self.name());
            world::with(|world| world.overdue = Some(Cause { location, ..Cause::hang(message) }));
            pending().await
        })
    }

    pub(crate) const fn chosen(edge: Edge) -> Self {
        Self { edge, is_chosen: true, thread: PhantomData }
    }

    #[inline]
    pub(crate) fn count(self, edges: u64) -> Countdown {
        Countdown::new(Event::Edge(self.edge), edges)
    }

    #[inline]
    pub(crate) async fn poll(self, mut condition: impl FnMut() -> bool) {
        self.count(1).await;
        while !condition() {
            self.count(1).await;
        }
    }

    /// Ends just after the last of `cycles` edges, so that whatever ends at that edge is in time,
    /// in whichever order the tasks run.
    async fn expiry(self, cycles: u64) {
        self.count(cycles).await;
        Countdown::new(Event::Delta, 1).await;
    }

    fn name(self) -> String {
        let name =
            world::with(|world| world.sim.netlist().top().clocks.get(self.edge.clock).cloned());
        name.map_or("the clock".to_owned(), |name| format!("`{name}`"))
    }
}
