//! What the design computes.

use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewMut1, indices, s};
use num_complex::Complex64;

use super::workload::Workload;

/// The received samples: rx × (slots · S).
///
/// For sample n of a slot, with H the slot's own knots:
///
/// ```text
/// k = n div L,  m = n mod L
/// B       = (H[r][t][c][k + 1] − H[r][t][c][k]) / L
/// h(n)    = H[r][t][c][k] + (m + 1) · B
/// y[r][n] = Σ over t, c of  h(n) · x[t][n − delay[c]]
/// ```
///
/// `x` reaches back into earlier slots, and is zero before the first.
pub fn reference(workload: &Workload) -> Array2<Complex64> {
    let (input, coefficients) = (workload.input(), workload.coefficients());
    let mut output = Array2::zeros((workload.rx(), input.ncols()));
    for (r, t, c) in indices((workload.rx(), workload.tx(), workload.taps())) {
        let (knots, delay) = (coefficients.slice(s![r, t, c, ..]), workload.delays()[c]);
        add_tap(output.row_mut(r), input.row(t), delay, knots, workload);
    }
    output
}

/// Adds to `y` what one tap makes of `x`.
fn add_tap(
    mut y: ArrayViewMut1<Complex64>,
    x: ArrayView1<Complex64>,
    delay: usize,
    knots: ArrayView1<Complex64>,
    workload: &Workload,
) {
    let (samples, segment) = (workload.samples(), workload.segment());
    for (slot, k) in indices((workload.slots(), samples.div_ceil(segment))) {
        let knot = slot * (workload.knots() - 1) + k;
        let start = knots[knot];
        let slope = (knots[knot + 1] - start) / segment as f64;
        let first = slot * samples + k * segment;
        let end = (first + segment).min((slot + 1) * samples);
        for n in first.max(delay)..end {
            let m = n - first;
            y[n] += (start + (m + 1) as f64 * slope) * x[n - delay];
        }
    }
}

/// The largest difference between the arrays, over the largest magnitude in `reference`.
///
/// Equal finite arrays give zero, even if they are all zeros. Different shapes, or any value that
/// is not finite, give infinity. The result is never NaN, so it fails a tolerance either way round.
pub fn relative_error(output: ArrayView2<Complex64>, reference: ArrayView2<Complex64>) -> f64 {
    if output.dim() != reference.dim() {
        return f64::INFINITY;
    }
    let (mut worst, mut peak) = (0.0_f64, 0.0_f64);
    for (output, reference) in output.iter().zip(reference) {
        let (difference, magnitude) = ((output - reference).norm(), reference.norm());
        if !difference.is_finite() || !magnitude.is_finite() {
            return f64::INFINITY;
        }
        worst = worst.max(difference);
        peak = peak.max(magnitude);
    }
    if worst == 0.0 { 0.0 } else { worst / peak }
}
