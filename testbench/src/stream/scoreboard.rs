//! The scoreboard, which compares a stream's items with the expected ones.

use std::collections::VecDeque;
use std::fmt::Debug;

use cyclane_sim::PortValue;

use crate::tasks::{Cause, described};
use crate::{Attached, Error, Model, Sink, Tb};

/// Says whether an item, the first argument, is good for the expected one.
type Comparison<T> = Box<dyn Fn(&T, &T) -> bool + Send>;

/// Compares the items of a stream, in order, with the expected ones, whichever come first.
///
/// The test fails at the first that differs, and at its end if either side has items left.
pub struct Scoreboard<T> {
    name: String,
    expected: VecDeque<T>,
    /// With the cycles in which they passed.
    seen: VecDeque<(T, u64)>,
    compared: u64,
    matches: Comparison<T>,
}

impl<T: Debug> Scoreboard<T> {
    fn compare(&mut self) {
        let count = self.seen.len().min(self.expected.len());
        for ((item, cycle), expected) in self.seen.drain(..count).zip(self.expected.drain(..count))
        {
            self.compared += 1;
            if !(self.matches)(&item, &expected) {
                let (name, number) = (&self.name, self.compared);
                let message =
                    format!("item {number} of `{name}` is {item:?}, but {expected:?} was expected");
                Cause { cycle: Some(cycle), ..Cause::new(message) }.about(name).raise();
            }
        }
    }
}

impl<T: Debug + Send + 'static> Model for Scoreboard<T> {
    fn finish(&mut self) -> Result<(), Error> {
        let (name, number, more) = (&self.name, self.compared + 1, self.expected.len());
        let message = match (self.seen.front(), self.expected.front()) {
            (Some((item, cycle)), _) => {
                format!("item {number} of `{name}`, {item:?} in cycle {cycle}, was not expected")
            }
            (_, Some(item)) => {
                format!("the test ends while `{name}` still owes {more} items, from {item:?} on")
            }
            (None, None) => return Ok(()),
        };
        Err(Error::check(name, message))
    }
}

impl<T: PortValue + Debug + Send + 'static> Attached<Sink<T>> {
    /// Hands all further items to a scoreboard that compares by `==`.
    pub fn scoreboard(self) -> Attached<Scoreboard<T>>
    where
        T: PartialEq,
    {
        self.scoreboard_by(T::eq)
    }

    /// Hands all further items to a scoreboard that compares by `matches(item, expected)`: within a
    /// tolerance, say, or by the bits of floats.
    pub fn scoreboard_by(
        self,
        matches: impl Fn(&T, &T) -> bool + Send + 'static,
    ) -> Attached<Scoreboard<T>> {
        let (name, tb) = (self.with(|sink| sink.name.clone()), Tb::NEW);
        let task = format!("scoreboard of {name}");
        let (expected, seen, matches) = (VecDeque::new(), VecDeque::new(), Box::new(matches));
        let board = self.clock().attach(Scoreboard { name, expected, seen, compared: 0, matches });
        tb.spawn(&task, async move {
            loop {
                let item = self.recv().await;
                board.with(|board| {
                    board.seen.push_back((item, tb.cycle()));
                    board.compare();
                });
            }
        });
        board
    }
}

impl<T: Debug + Send + 'static> Attached<Scoreboard<T>> {
    /// Adds `items` to those that are expected.
    pub fn expect(self, items: impl IntoIterator<Item = T>) {
        self.with(|board| {
            board.expected.extend(items);
            board.compare();
        });
    }

    /// Waits until every expected item has come, and the edge that brought the last has committed.
    #[track_caller]
    pub fn drained(self) -> impl Future<Output = ()> {
        let describe = move || {
            self.with(|board| format!("{} more items of `{}`", board.expected.len(), board.name))
        };
        // It looks after each edge, when the task that feeds it has run in any order of tasks.
        described(describe, async move {
            while self.with(|board| !board.expected.is_empty()) {
                self.clock().count(1).await;
                Tb::NEW.settle().await;
            }
        })
    }
}
