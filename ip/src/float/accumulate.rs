//! Sums of many terms: accumulators, MACs and dot products.
//!
//! An adder's result comes too late for the next term, so an accumulator spreads its terms over several
//! partial sums, round-robin. A parallel prefix scan then joins each partial sum with the one before it,
//! each of those pairs with the pair before it, and so on. Nothing in the scan feeds back, so runs may
//! be as short as they like. Everything counts terms, not cycles, so bubbles and stalls never change a
//! result.

use cyclane_hdl::prelude::*;

use super::add::add;
use super::flags::{Flagged, Report};
use super::multiply::multiply;
use super::unit::Unit;
use super::{Flags, Float, Format, Fpu, Operation, Rounding, Settings};
use crate::Complex;
use crate::tree::{require_pairs, tree};

/// The most partial sums of an accumulator. Its scan holds as many words in registers.
const MOST_PARTIAL_SUMS: usize = 1024;

impl<R: Report> Fpu<R> {
    /// For each item of a pipeline, the sum of its run's terms so far. `is_last` ends a run.
    ///
    /// It takes a term in every cycle, and runs of any length back to back. With `n`
    /// [partial sums](Settings::partial_sums) it has `1 + log2(n)` adders in a row: by default 8
    /// partial sums, 4 adders and 20 stages, or 21 unless `is_last` comes before the term.
    /// [`model::sum_in_order`] gives the order of summation. Flags are those of all the run's
    /// operations, and a chosen rounding mode must not change within a run.
    ///
    /// [`model::sum_in_order`]: super::model::sum_in_order
    #[track_caller]
    pub fn accumulate(self, term: Float, is_last: Signal) -> R::Of<Float> {
        let term = Flagged { value: term, flags: None };
        Self::report(accumulator(self.unit(&[]), term, is_last))
    }

    /// [Accumulates](Self::accumulate) the products `a * b`, each of which is rounded.
    ///
    /// ```
    /// use cyclane_hdl::prelude::*;
    /// use cyclane_ip::{Float, Format, Fpu, StreamExt};
    ///
    /// Netlist::build("row_times_vector", || {
    ///     let terms = input("x", Stream::of(([Float::zero(Format::F32); 2], bit())));
    ///     let sums = terms.pipeline(|([a, b], last)| (Fpu::current().mac(a, b, last), last));
    ///     output("y", sums.filter(|&(_, last)| last).map(|(sum, _)| sum));
    /// })?;
    /// # Ok::<(), cyclane_hdl::Error>(())
    /// ```
    #[track_caller]
    pub fn mac(self, a: Float, b: Float, is_last: Signal) -> R::Of<Float> {
        self.dot_mac(&[a], &[b], is_last)
    }

    /// The sum of the rounded products `a[i] * b[i]`, in the order of [`tree`].
    #[track_caller]
    pub fn dot(self, a: &[Float], b: &[Float]) -> R::Of<Float> {
        Self::report(dot(self.unit(&[a, b].concat()), a, b))
    }

    /// [Accumulates](Self::accumulate) a [`dot`](Self::dot) product in every cycle.
    #[track_caller]
    pub fn dot_mac(self, a: &[Float], b: &[Float], is_last: Signal) -> R::Of<Float> {
        let unit = self.unit(&[a, b].concat());
        Self::report(accumulator(unit, dot(unit, a, b), is_last))
    }

    /// [Accumulates](Self::accumulate) complex products. The real part sums the dot products
    /// `a.re * b.re + (-a.im) * b.im`, and the imaginary part `a.re * b.im + a.im * b.re`.
    #[track_caller]
    pub fn complex_mac(
        self,
        a: Complex<Float>,
        b: Complex<Float>,
        is_last: Signal,
    ) -> R::Of<Complex<Float>> {
        let unit = self.unit(&[a.re, a.im, b.re, b.im]);
        let re = accumulator(unit, dot(unit, &[a.re, -a.im], &[b.re, b.im]), is_last);
        let im = accumulator(unit, dot(unit, &[a.re, a.im], &[b.im, b.re]), is_last);
        let value = Complex { re: re.value, im: im.value };
        Self::report(Flagged { value, flags: re.flags }.after(im.flags))
    }

    /// Keeps `ways` sums on a single adder. Items add to them in turn, and each gets its sum so far,
    /// at most a stage later than from the adder alone. An item with `is_first` starts its sum anew.
    ///
    /// Each sum is formed from left to right. `ways` is at least two more than the adder's latency.
    #[track_caller]
    pub fn accumulate_in_turn(self, term: Float, is_first: Signal, ways: usize) -> R::Of<Float> {
        let unit = self.unit(&[]);
        let least = spacing(unit.settings, term.format);
        if ways < least {
            refuse(format!("at this depth an adder needs {least} sums to take turns, not {ways}"));
        }
        Self::report(rotating_sums(unit, term, is_first, ways))
    }
}

/// The fewest items from one term of a sum to the next: a stage to read, the adder, and a write.
pub(super) fn spacing(settings: Settings, format: Format) -> usize {
    settings.latency(Operation::Add, format).saturating_add(2)
}

#[track_caller]
fn dot(unit: Unit, a: &[Float], b: &[Float]) -> Flagged<Float> {
    require_pairs(a.len(), b.len());
    tree(a.iter().zip(b).map(|(&a, &b)| multiply(unit, a, b)), |a, b| join(unit, a, b))
}

#[module(name = format!("{}_accumulator", term.value.format))]
fn accumulator(unit: Unit, term: Flagged<Float>, is_last: Signal) -> Flagged<Float> {
    let ways = unit.settings.partial_sums(term.value.format);
    if ways > MOST_PARTIAL_SUMS {
        refuse(format!("an accumulator's adder has at most {} stages", MOST_PARTIAL_SUMS - 2));
    }
    let item = (term, is_last);
    let turn = Reg::with_reset(unsigned(width_for(ways - 1)));
    let has_wrapped = Reg::with_reset(bit());
    when(item.fire(), || {
        turn.set(mux(is_last.plain(), 0, turn + 1));
        has_wrapped.set(!is_last.plain() & (has_wrapped | turn.all()));
    });
    let (turn, has_wrapped) = item.alongside((*turn, *has_wrapped));

    let partial = add_in_place(unit, term, turn, has_wrapped, ways);
    (0..turn.width()).fold(partial, |sum, level| {
        let is_in_run = has_wrapped | turn.bits(level..).any();
        let earlier = mux(is_in_run, items_ago(sum, 1 << level), nothing(unit, sum));
        join(unit, earlier, sum)
    })
}

#[module(name = format!("{}_rotating_sums", term.format))]
fn rotating_sums(unit: Unit, term: Float, is_first: Signal, ways: usize) -> Flagged<Float> {
    let item = (term, is_first);
    let turn = Reg::with_reset(unsigned(width_for(ways - 1)));
    when(item.fire(), || turn.set(mux(turn.eq(ways - 1), 0, turn + 1)));
    add_in_place(unit, Flagged { value: term, flags: None }, item.alongside(turn), !is_first, ways)
}

/// Adds `term` to sum number `turn` if that `continues`, and else starts the sum with it.
#[hardware]
fn add_in_place(
    unit: Unit,
    term: Flagged<Float>,
    turn: Signal,
    continues: Signal,
    ways: usize,
) -> Flagged<Float> {
    let empty = nothing(unit, term);
    let sums = Memory::new(empty.zeroed(), ways);
    let sum = join(unit, mux(continues, sums.read(turn), empty), term);
    sums.write(turn, sum, true);
    sum
}

/// The sum of no terms: the zero that, added to any number, leaves even a zero's sign as it is.
fn nothing(unit: Unit, like: Flagged<Float>) -> Flagged<Float> {
    let zero = like.value.zeroed();
    let bits = cat([(!unit.rounds(Rounding::Down)).signal(), zero.magnitude()]);
    unit.outcome(Float { bits, ..zero }, Flags::none())
}

fn join(unit: Unit, a: Flagged<Float>, b: Flagged<Float>) -> Flagged<Float> {
    let earlier = a.after(b.flags).flags;
    add(unit, a.value, b.value).after(earlier).aligned()
}

/// For each item, the `value` of the one `count` items before it.
#[hardware]
fn items_ago<T: Bundle>(value: T, count: usize) -> T {
    let fire = value.fire();
    value.alongside((0..count).fold(value.plain(), |newer, _| {
        let older = Reg::new(value.zeroed());
        when(fire, || older.set(newer));
        (*older).clone()
    }))
}
