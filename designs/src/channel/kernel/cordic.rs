//! CORDIC: rotating a complex number by shifts and additions (Volder 1959).

use std::f64::consts::TAU;

use cyclane_hdl::prelude::*;
use cyclane_ip::Complex;

/// The CORDIC gain: how much [`cordic`] lengthens a number in `steps` steps.
pub(super) fn growth(steps: usize) -> f64 {
    (0..steps).map(|step| 0.25_f64.powi(step as i32).ln_1p() / 2.0).sum::<f64>().exp()
}

/// `value · exp(2πi · phase)` times [`growth`], to within `2^(1 − steps)` radians, with a stage for
/// each step. The parts of `value` are signed, and all of `phase` lies after the point.
#[module]
pub(super) fn cordic(value: Complex<Signal>, phase: Signal, steps: usize) -> Complex<Signal> {
    let width = phase.width();
    // The steps converge only within about a quarter turn either way, so the other half plane is
    // reached by negating the value.
    let is_behind = phase.msb() ^ phase.bit(width - 2);
    let angle = cat([phase.msb() ^ is_behind, phase.low(width - 1)]).as_signed();
    let start = (mux(is_behind, -value, value), angle).reg();

    let (turned, _) = (0..steps).fold(start, |(Complex { re, im }, angle), step| {
        let turns = 0.5_f64.powi(step as i32).atan() / TAU;
        let size = angle.literal((turns * 2.0_f64.powi(width as i32)).round() as i64);
        let is_back = angle.msb();
        let value = Complex {
            re: add_or_subtract(re, im >> step, !is_back),
            im: add_or_subtract(im, re >> step, is_back),
        };
        (value, add_or_subtract(angle, size, !is_back)).reg()
    });
    turned
}

/// One adder for both: subtraction inverts `b` and sets the carry-in.
fn add_or_subtract(a: Signal, b: Signal, subtracts: Signal) -> Signal {
    a + mux(subtracts, !b, b) + subtracts.widen(a.width()).as_signed()
}
