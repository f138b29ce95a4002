//! Fits segments to an error bound.
//!
//! A fitted table never decreases, by its construction. Each segment is expanded about its upper
//! end, so in `y0 − offset·(b + a·offset)` no term is negative, and truncating any of them keeps the
//! order. Each slope is rounded down, so a segment begins no lower than the one before it ends.

use super::model::evaluate_segment;
use super::{Error, Formats, Function, MAX_SEGMENTS, Segment, Sigmoid, Table};
use crate::Q;

impl Sigmoid {
    /// A table whose output lies within `error` of `function` at every input, and never decreases.
    /// At 0 it is exact.
    ///
    /// From 0 upwards, each segment is as long as bisection finds that it can be. The bound is checked
    /// on the bit-exact model, so it covers all rounding but that of the input itself.
    pub fn fit(function: Function, error: f64, formats: Formats) -> Result<Self, Error> {
        formats.check(function)?;
        check_bound(error)?;
        let fit = Fit { function, error, formats };
        // Past this, both functions are 1 to the last bit of any output.
        let end = (formats.reach() + 1).min(32 << formats.input.fraction);
        let (mut segments, mut from) = (Vec::new(), 0);
        while from <= formats.reach() {
            if segments.len() == MAX_SEGMENTS {
                return Err(Error::TooLong(error));
            }
            let flat = Segment { from, x0: 0, a: 0, b: 0, y0: 1 << formats.coefficients.fraction };
            // Against a constant, the error is greatest at one end.
            if fit.holds(flat, from) && fit.holds(flat, formats.reach()) {
                segments.push(flat);
                break;
            }
            let segment = fit.longest(from, end).ok_or(Error::TooFine(error))?;
            segments.push(segment);
            from = segment.x0;
        }
        Self { function, formats, segments }.checked()
    }
}

impl Table {
    /// A table within `error` of `function`, for floats. Their own rounding comes on top.
    pub fn fit(function: Function, error: f64) -> Result<Self, Error> {
        let fine = Q::signed(1, 30);
        let formats = Formats { input: Q::signed(5, 12), output: fine, coefficients: fine };
        check_bound(error)?;
        // The margin covers the numbers between this grid's, and the rounding that floats lack.
        let bound = 0.99 * error - 2e-8;
        let fitted = Sigmoid::fit(function, bound, formats).map_err(|_| Error::TooLong(error))?;
        let real = |segment: &Segment<i64>| {
            let [from, x0] = [segment.from, segment.x0].map(|x| formats.input.number(x.into()));
            let [a, b, y0] = [segment.a, segment.b, segment.y0].map(|y| fine.number(y.into()));
            Segment { from, x0, a, b, y0 }
        };
        let mut segments: Vec<Segment> = fitted.segments.iter().map(real).collect();
        // Expanded about 0, tanh does not lose small inputs to cancellation.
        segments[0] = Segment { y0: function.at(0.0), ..segments[0].about(0.0) };
        Self::new(function, segments)
    }
}

fn check_bound(error: f64) -> Result<(), Error> {
    if error > 0.0 && error <= 0.25 { Ok(()) } else { Err(Error::Bound(error)) }
}

struct Fit {
    function: Function,
    error: f64,
    formats: Formats,
}

impl Fit {
    /// A long segment that begins at `from`, ends by `end`, and keeps the bound.
    fn longest(&self, from: i64, end: i64) -> Option<Segment<i64>> {
        let (mut best, mut good, mut bad) = (None, from, end + 1);
        while bad - good > 1 {
            let segment = self.through(from, good.midpoint(bad));
            // A few inputs find most failures, before all are tried.
            let sparse = (from..segment.x0).step_by(1 + (segment.x0 - from) as usize / 32);
            if sparse.chain(from..segment.x0).all(|x| self.holds(segment, x)) {
                (best, good) = (Some(segment), segment.x0);
            } else {
                bad = segment.x0;
            }
        }
        best
    }

    /// The parabola through the function's values at `from`, at `x0` and halfway between.
    fn through(&self, from: i64, x0: i64) -> Segment<i64> {
        let Formats { input, coefficients, .. } = self.formats;
        let [left, right] = [from, x0].map(|x| input.number(x.into()));
        let [low, middle, high] = [left, left.midpoint(right), right].map(|x| self.function.at(x));
        let a = coefficients.quantize(4.0 * (middle - low.midpoint(high)) / (right - left).powi(2));

        let [low, high] = [low, high].map(|y| coefficients.quantize(y));
        let length = i128::from(x0 - from);
        let chord = ((high - low) << input.fraction) / length;
        let a = a.clamp(0, (chord << input.fraction) / length);
        let b = chord - ((a * length) >> input.fraction);
        Segment { from, x0, a: a as i64, b: b as i64, y0: high as i64 }
    }

    /// Whether `segment` keeps the bound at `magnitude` and at its negative.
    fn holds(&self, segment: Segment<i64>, magnitude: i64) -> bool {
        let Self { function, formats, error } = *self;
        [magnitude, -magnitude].into_iter().all(|x| {
            let y = formats.output.number(evaluate_segment(function, formats, segment, x).into());
            let miss = (y - function.at(formats.input.number(x.into()))).abs();
            miss <= if x == 0 { 0.0 } else { error }
        })
    }
}
