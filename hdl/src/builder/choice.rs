//! Choices: `mux` between values, and `when` around assignments.

use std::panic::Location;

use super::bundle::{AnyBundle, Bundle, pairs, rebuild};
use super::context::{with, with_site};
use super::operand::{Hardware, Like};
use super::refuse::{refuse, refuse_at};
use super::scope::Condition;
use super::signal::Signal;
use crate::error::Site;
use crate::limits;
use crate::netlist::Op;

/// `if select { yes } else { no }` in hardware, for signals or whole bundles. Between signals, one
/// side may be an integer.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// let netlist = Netlist::build("gate", || {
///     output("y", mux(input("on", bit()), input("x", signed(8)), 0));
/// })?;
/// assert!(Verilog::new(&netlist).to_string().contains("assign y = on ? x : 8'sd0;"));
/// # Ok::<(), cyclane_hdl::Error>(())
/// ```
#[track_caller]
pub fn mux<A: Arms<B>, B>(select: impl Hardware<Value = Signal>, yes: A, no: B) -> A::Output {
    let (yes, no) = yes.arms(no);
    rebuild(&yes, choices(select.value_of(), &yes, &no))
}

#[track_caller]
fn choices(select: Signal, yes: &dyn AnyBundle, no: &dyn AnyBundle) -> Vec<Signal> {
    let pairs = pairs(yes, no);
    with(|context, site| {
        context.require_bit("a multiplexer's select", select, site);
        let mux = |(yes, no): (Signal, Signal)| {
            context.require_same_shape("`mux`", yes, no, site);
            context.add_aligned([select, yes, no], yes.shape, site, |[select, a, b]| {
                Op::Mux(select, a, b)
            })
        };
        pairs.into_iter().map(mux).collect()
    })
}

/// The two data inputs of a [`mux`], of which one may be a literal.
pub trait Arms<Other> {
    /// Their common type.
    type Output: Bundle;

    /// Both sides in that type.
    #[doc(hidden)]
    #[track_caller]
    fn arms(self, other: Other) -> (Self::Output, Self::Output);
}

impl<A: Hardware, B: Like<A::Value>> Arms<B> for A {
    type Output = A::Value;

    fn arms(self, other: B) -> (A::Value, A::Value) {
        let value = self.value_of();
        let other = other.like(&value);
        (value, other)
    }
}

macro_rules! literal_arms {
    ($($type:ty),*) => {$(
        impl<B: Hardware<Value = Signal>> Arms<B> for $type {
            type Output = Signal;

            fn arms(self, other: B) -> (Signal, Signal) {
                let other = other.value_of();
                (self.like(&other), other)
            }
        }
    )*};
}

literal_arms!(bool, u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);

impl Signal {
    /// `options[self]` in hardware. Past the end it gives zero.
    #[track_caller]
    pub fn choose<T: Bundle>(self, options: &[T]) -> T {
        let reachable = 1usize.checked_shl(self.width() as u32).unwrap_or(usize::MAX);
        if options.is_empty() || options.len() > reachable || self.shape.signed {
            let (name, shape, count) = (self.describe(), self.shape, options.len());
            refuse(format!("{name} is {shape}, which cannot choose among {count} options"));
        }
        let zero = options[0].zeroed();
        let mut level = options.to_vec();
        let mut index = 0;
        while level.len() > 1 {
            let (select, mut next) = (self.bit(index), Vec::new());
            for pair in level.chunks(2) {
                next.push(mux(select, pair.get(1).unwrap_or(&zero).clone(), pair[0].clone()));
            }
            (level, index) = (next, index + 1);
        }
        let chosen = level.remove(0);
        if index < self.width() { mux(self.bits(index..).any(), zero, chosen) } else { chosen }
    }
}

/// Makes the assignments and memory writes in `body` apply only while `condition` is 1.
///
/// It does not reach what is declared inside `body`, nor into modules that `body` calls.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// let netlist = Netlist::build("counter", || {
///     let (clear, up) = (input("clear", bit()), input("up", bit()));
///     let count = Reg::new(unsigned(8));
///     when(clear, || count.set(0))
///         .else_when(up, || count.set(count + 1))
///         .otherwise(|| count.set(count - 1));
/// })?;
/// assert!(Verilog::new(&netlist).to_string().contains("end else if (up) begin"));
/// # Ok::<(), cyclane_hdl::Error>(())
/// ```
#[track_caller]
pub fn when(condition: impl Hardware<Value = Signal>, body: impl FnOnce()) -> When {
    When { earlier: Vec::new() }.else_when(condition, body)
}

/// A chain of alternatives that [`when`] began.
pub struct When {
    /// The conditions of the branches so far.
    earlier: Vec<Signal>,
}

impl When {
    /// Applies `body` while `condition` is 1 and no earlier one of the chain is.
    #[track_caller]
    pub fn else_when(
        mut self,
        condition: impl Hardware<Value = Signal>,
        body: impl FnOnce(),
    ) -> Self {
        let condition = condition.value_of();
        self.run(Some(condition), body, Location::caller());
        self.earlier.push(condition);
        self
    }

    /// Applies `body` while no condition of the chain is 1.
    #[track_caller]
    pub fn otherwise(self, body: impl FnOnce()) {
        self.run(None, body, Location::caller());
    }

    fn run(&self, own: Option<Signal>, body: impl FnOnce(), site: Site) {
        let outer = self.enter(own, site);
        body();
        Self::leave(outer, site);
    }

    /// Adds the conditions of one branch, and returns how many there were before.
    fn enter(&self, own: Option<Signal>, site: Site) -> usize {
        with_site(site, |context, site| {
            let outer = context.scope().conditions.len();
            let earlier = self.earlier.iter().map(|&signal| (signal, false));
            for (signal, holds) in earlier.chain(own.map(|signal| (signal, true))) {
                context.require_bit("a condition", signal, site);
                let node = context.plain_node("a condition", signal, site);
                context.scope().conditions.push(Condition { node, holds });
            }
            if context.scope().conditions.len() > limits::CONDITION_DEPTH {
                let most = limits::CONDITION_DEPTH;
                refuse_at(
                    site,
                    format!("conditions nest more than {most} deep; use `choose` or a memory"),
                );
            }
            outer
        })
    }

    fn leave(outer: usize, site: Site) {
        with_site(site, |context, _| context.scope().conditions.truncate(outer));
    }
}
