//! The coefficient generator: `H(time) = Σ over rays of  gain · exp(2πi · doppler · time)`.
//!
//! It takes a ray in every cycle. A phase is the low 64 bits of an exact product, so it is as good
//! after a day as in the first slot. The sums are in fixed point, as a channel's power is known.

use cyclane_hdl::prelude::*;
use cyclane_ip::{Complex, Fixed, Float, Q, StreamExt};

use super::cordic::{cordic, growth};
use super::loops::product;
use super::map::GAIN_FRACTION;
use super::settings::Settings;
use crate::channel::datapath::Coefficients;

/// The sign and the bits before the point, in a gain and in a sum.
const INTEGER: usize = 64 - GAIN_FRACTION;
/// Guard bits below the floats' precision, which absorb the rounding of many steps and rays.
const GUARD: usize = 9;
/// The most steps of a rotation. They leave under 2 · 10⁻¹⁵ radians.
const MAX_STEPS: usize = 50;

/// A ray's place in the sums.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Term {
    /// That of the knot, in samples.
    pub time: Signal,
    /// Whether the knot starts a pass, and so ends no segment.
    pub is_first_knot: Signal,
    pub is_first_ray: Signal,
    pub is_last_ray: Signal,
    pub delay: Signal,
}

/// The bits after the point in a sum.
fn fraction(settings: Settings) -> usize {
    (settings.format.fraction + GUARD).min(GAIN_FRACTION)
}

/// The bits after the point in 1 / L, which leave it as precise as the floats however long L is.
pub(super) fn reciprocal_fraction(settings: Settings) -> usize {
    settings.format.fraction + width_for(settings.limits.samples)
}

/// From each ray's gain and Doppler shift, lane after lane and knot after knot, to the coefficients of
/// each lane and segment.
#[module]
pub(super) fn generator(
    settings: Settings,
    reciprocal: Signal,
    rays: Stream<(Complex<Signal>, Signal, Term)>,
) -> Stream<Coefficients> {
    let (fraction, steps) = (fraction(settings), (settings.format.fraction + 2).min(MAX_STEPS));
    let finer = width_for(settings.limits.samples);
    let results = on_demand(rays, |(gain, doppler, term)| {
        let phase = (doppler.reg() * term.time).reg().reg().reg().high(fraction);
        let gain = each(gain, |part| part.high(INTEGER + fraction).as_signed());
        let sum = running_sum(cordic(gain, phase, steps), term.is_first_ray);

        let shrink =
            unsigned(fraction).literal((2.0_f64.powi(fraction as i32) / growth(steps)) as u64);
        let knot = each(sum, |part| times(part, shrink, fraction).low(part.width()).as_signed());
        let start = last_knot(knot, term.is_last_ray, settings.parallel_rx * settings.lanes);
        let dropped = reciprocal_fraction(settings) - finer;
        let slope = each((knot - start).reg(), |rise| {
            times(rise, reciprocal.setting(), dropped).low(rise.width() + finer).as_signed()
        });

        let float = |value: Complex<Signal>, fraction: usize| {
            let format = Q::signed(INTEGER as i32 - 1, fraction as i32);
            each(value, |part| Float::from_fixed(settings.format, Fixed::from_bits(format, part)))
        };
        let (start, slope) = (float(start, fraction), float(slope, fraction + finer));
        (Coefficients { start, slope, delay: term.delay }, term.is_last_ray & !term.is_first_knot)
    });
    results.filter(|&(_, ends_segment)| ends_segment).map(|(coefficients, _)| coefficients)
}

fn each<T>(value: Complex<Signal>, change: impl Fn(Signal) -> T) -> Complex<T> {
    Complex { re: change(value.re), im: change(value.im) }
}

/// The signed `value` times the unsigned `factor`, less the `dropped` lowest bits.
fn times(value: Signal, factor: Signal, dropped: usize) -> Signal {
    product(value, factor.widen(factor.width() + 1).as_signed()).reg().bits(dropped..)
}

/// Accumulates `terms`, and starts afresh with each one that `is_first`.
#[module]
fn running_sum(terms: Complex<Signal>, is_first: Signal) -> Complex<Signal> {
    let sum = Reg::new(terms.zeroed());
    when(terms.fire(), || sum.set(mux(is_first.plain(), terms.zeroed(), *sum) + terms.plain()));
    terms.reg().alongside(sum)
}

/// For each `knot` that `is_complete`, the same lane's previous one, which came `lanes` knots earlier.
#[module]
fn last_knot(knot: Complex<Signal>, is_complete: Signal, lanes: usize) -> Complex<Signal> {
    let knots = Memory::new(knot, lanes);
    let lane = Reg::with_reset(knots.address());
    when(knot.fire() & is_complete.plain(), || lane.set(mux(lane.eq(lanes - 1), 0, lane + 1)));
    knots.read_write(knot.alongside(lane), knot, is_complete, true, ReadDuringWrite::ReadFirst)
}

/// As [`StreamExt::pipeline`], for up to 255 stages, but it is disabled while it is empty. The generator
/// works for a small share of the time, and its registers need not switch in the rest.
#[hardware]
fn on_demand<T: Bundle, U: Bundle>(items: Stream<T>, body: impl FnOnce(T) -> U) -> Stream<U> {
    let advance = Wire::new(bit());
    let in_flight = Reg::with_reset(unsigned(8));
    let pipeline = Pipeline::new(items.valid, advance);
    let (valid, result) = pipeline.leave(body(pipeline.enter(items.data.clone())));
    let results = Stream::new(valid, result);
    advance.set((items.valid | in_flight.any()) & (!valid | results.ready));
    items.ready.set(advance);
    when(advance, || in_flight.set(in_flight + items.valid.widen(8) - valid.widen(8)));
    results
}
