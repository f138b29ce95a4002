//! A small unit for division and square root, which uses one subtractor for every digit.

use cyclane_hdl::prelude::*;

use super::cuts::{Cut, Cuts, digits};
use super::divide::{Outline, start_quotient, start_root, step};
use super::flags::Flagged;
use super::round::Unbounded;
use super::unit::Unit;
use super::{Depth, Float, Format, Operation};
use crate::StreamExt;

/// A job for the [serial divider](super::Fpu::serial_div_sqrt).
#[derive(Bundle, Clone, Copy, Debug)]
pub struct Division {
    /// Whether to take the root of `a`, rather than to divide it by `b`.
    pub is_root: Signal,
    /// The dividend or the radicand.
    pub a: Float,
    /// The divisor.
    pub b: Float,
}

impl Division {
    /// The type of a port or a register.
    #[track_caller]
    pub fn zero(format: Format) -> Self {
        Self { is_root: bit(), a: Float::zero(format), b: Float::zero(format) }
    }
}

/// What stays the same while the digits are found.
#[derive(Bundle, Clone, Copy)]
struct Divide {
    unit: Unit,
    outline: Outline,
    is_root: Signal,
    divisor: Signal,
}

#[module(name = format!("{}_serial_divider", jobs.data.a.format))]
pub(super) fn serial_divider(unit: Unit, jobs: Stream<Division>) -> Stream<Flagged<Float>> {
    let format = jobs.data.a.format;
    let depth =
        if unit.settings.depth == Depth::Deepest { Depth::Deepest } else { Depth::Standard };
    let cuts = &Cuts::new(Operation::Div, format, depth);

    let tasks = jobs.map(|job| (unit, job)).pipeline(|(unit, Division { is_root, a, b })| {
        let (quotient, significands) = start_quotient(unit, cuts, a, b);
        let [dividend, divisor] = significands.map(|x| cat([unsigned(2), x, unsigned(2)]));
        let (outline, remainder) = mux(is_root, start_root(unit, cuts, a), (quotient, dividend));
        cuts.at(Cut::Operands, (Divide { unit, outline, is_root, divisor }, remainder))
    });
    iterate(tasks, digits(format)).pipeline(|(Divide { unit, outline, .. }, digits, remainder)| {
        let result = outline.complete(digits, remainder).round(unit, cuts, format, Unbounded::ANY);
        cuts.at(Cut::Result, result)
    })
}

/// Each task with its `count` digits and its last remainder.
#[hardware]
fn iterate(tasks: Stream<(Divide, Signal)>, count: usize) -> Stream<(Divide, Signal, Signal)> {
    let (offered, first) = tasks.data;
    let task = Reg::new(offered.zeroed());
    let remainder = Reg::new(first.zeroed());
    let found = Reg::new(unsigned(count));
    let weight = Reg::new(unsigned(count));
    let is_working = Reg::with_reset(bit());
    let is_done = Reg::with_reset(bit());

    let results = Stream::new(is_done, (*task, *found, *remainder));
    tasks.ready.set(!is_working & (!is_done | results.ready));
    let root_trial = cat([*found, bit()]) | weight.widen(count + 1);
    let (digit, next) =
        step(*remainder, mux(task.is_root, root_trial.widen(first.width()), task.divisor));
    when(tasks.ready, || {
        task.set(offered);
        remainder.set(first);
        found.set(0);
        weight.set(cat([true.into(), unsigned(count - 1)]));
        is_working.set(tasks.valid);
        is_done.set(false);
    })
    .else_when(is_working, || {
        remainder.set(next);
        found.set(mux(digit, found | weight, found));
        weight.set(weight >> 1);
        is_working.set(!weight.bit(0));
        is_done.set(weight.bit(0));
    });
    results
}
