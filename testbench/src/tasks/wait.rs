//! The futures that tasks wait on, and ways to combine them.

use std::cmp::Reverse;
use std::future::poll_fn;
use std::panic::Location;
use std::pin::{Pin, pin};
use std::task::{Context, Poll};

use super::world::{self, Event, World};

/// Waits until an event has happened `span` times, counted from when it is first awaited.
pub(crate) struct Countdown {
    event: Event,
    span: u64,
    /// The count to reach, and the task that will be woken then.
    goal: Option<(u64, usize)>,
}

impl Countdown {
    #[inline]
    pub fn new(event: Event, span: u64) -> Self {
        Self { event, span, goal: None }
    }

    #[inline]
    fn is_reached(&mut self, world: &mut World) -> bool {
        let task = world.task;
        let events = world.events(self.event);
        let goal = self.goal.map_or(events.count.saturating_add(self.span), |(goal, _)| goal);
        if events.count < goal && self.goal.replace((goal, task)) != Some((goal, task)) {
            events.wake_at(goal, task);
        }
        events.count >= goal
    }
}

impl Future for Countdown {
    type Output = ();

    #[inline]
    fn poll(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<()> {
        world::with(|world| {
            if world.waits.is_none() && self.is_reached(world) {
                Poll::Ready(())
            } else {
                Poll::Pending
            }
        })
    }
}

/// Waits for `femtoseconds`, counted from when it is first awaited.
pub(crate) async fn sleep(femtoseconds: u128) {
    let (end, mut sleeper) = (world::with(|world| world.now) + femtoseconds, None);
    let mut has_ended = |world: &mut World| {
        if world.now < end && sleeper.replace(world.task) != Some(world.task) {
            world.sleepers.push(Reverse((end, world.task)));
        }
        world.now >= end
    };
    poll_fn(|_| if world::with(&mut has_ended) { Poll::Ready(()) } else { Poll::Pending }).await;
}

/// Wraps `future` so that the report of a hang lists it, with the text of `describe` and the caller's line.
#[track_caller]
#[inline]
pub(crate) fn described<F: Future>(
    describe: impl Fn() -> String,
    future: F,
) -> impl Future<Output = F::Output> {
    let location = Location::caller();
    async move {
        let (mut future, since) = (pin!(future), world::with(|world| world.sim.cycles()));
        poll_fn(|context| {
            if world::with(|world| world.waits.is_none()) {
                return future.as_mut().poll(context);
            }
            explain(&describe, since, location);
            Poll::Pending
        })
        .await
    }
}

#[cold]
fn explain(describe: &dyn Fn() -> String, since: u64, location: &Location<'_>) {
    let wait = format!("{}, since cycle {since}, at {location}", describe());
    world::with(|world| world.waits.iter_mut().for_each(|waits| waits.push(wait.clone())));
}

/// Runs both at once, and returns both results. Unlike spawned tasks, they may borrow.
pub async fn join<A: Future, B: Future>(a: A, b: B) -> (A::Output, B::Output) {
    let (mut a, mut b, mut first, mut second) = (pin!(a), pin!(b), Poll::Pending, Poll::Pending);
    poll_fn(|context| {
        if first.is_pending() {
            first = a.as_mut().poll(context);
        }
        if second.is_pending() {
            second = b.as_mut().poll(context);
        }
        if first.is_ready() && second.is_ready() { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
    let (Poll::Ready(first), Poll::Ready(second)) = (first, second) else { unreachable!() };
    (first, second)
}

/// Runs both until one ends, and drops the other. If both end in the same moment, `a` wins.
pub async fn race<T>(a: impl Future<Output = T>, b: impl Future<Output = T>) -> T {
    let (mut a, mut b) = (pin!(a), pin!(b));
    // `a` may wait for a task that has yet to run in this moment, so `b` goes after all of those.
    let is_turn_of_b = |world: &mut World| {
        let is_turn = world.is_last || world.waits.is_some();
        world.deferred.extend((!is_turn).then_some(world.task));
        is_turn
    };
    poll_fn(|context| match a.as_mut().poll(context) {
        Poll::Pending if world::with(is_turn_of_b) => b.as_mut().poll(context),
        outcome => outcome,
    })
    .await
}
