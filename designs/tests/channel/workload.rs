//! What a workload accepts and refuses.

use std::fs::{self, File};

use cyclane_accel::data::npy;
use cyclane_designs::channel::{Error, Workload};
use insta::assert_snapshot;
use ndarray::{Array2, Array4, ShapeBuilder, array};
use num_complex::Complex64;

fn zeros(x: [usize; 2], delays: &[i64], h: [usize; 4], slots: usize) -> Result<Workload, Error> {
    Workload::new(Array2::zeros(x), delays, Array4::zeros(h), slots)
}

fn refusal(x: [usize; 2], delays: &[i64], h: [usize; 4], slots: usize) -> Error {
    zeros(x, delays, h, slots).unwrap_err()
}

#[test]
fn sizes_are_those_of_one_slot() {
    let w = zeros([3, 50], &[65_535, 0, 7, 7], [2, 3, 4, 26], 5).unwrap();
    assert_eq!((w.rx(), w.tx(), w.taps(), w.slots()), (2, 3, 4, 5));
    assert_eq!((w.samples(), w.knots(), w.segment()), (10, 6, 2));
    assert_eq!(w.delays(), [65_535, 0, 7, 7]);
}

#[test]
fn shapes_that_disagree_are_refused_with_both_sides() {
    assert_snapshot!(
        refusal([3, 8], &[0], [1, 2, 1, 2], 1),
        @"the number of transmit antennas is 3 in the input (tx × samples) but 2 in the coefficients (rx × tx × taps × knots); make them equal"
    );
    assert_snapshot!(
        refusal([1, 8], &[0, 1], [1, 1, 3, 2], 1),
        @"the number of taps is 2 in the delays but 3 in the coefficients (rx × tx × taps × knots); make them equal"
    );
    assert_snapshot!(
        refusal([1, 8], &[0], [1, 1, 1, 4], 3),
        @"the input's 8 samples do not make 3 equal slots; pad or trim the input"
    );
    assert_snapshot!(
        refusal([1, 8], &[0], [1, 1, 1, 4], 2),
        @"the coefficients' 4 knots do not make 2 equal slots; neighbouring slots share a knot, so give 2 × (K − 1) + 1 for some K of 2 or more"
    );
}

#[test]
fn counts_out_of_range_are_refused() {
    for (error, expected) in [
        (refusal([1, 8], &[0], [0, 1, 1, 2], 1), "rx must be from 1 to 1024, not 0"),
        (refusal([0, 8], &[0], [1, 0, 1, 2], 1), "tx must be from 1 to 1024, not 0"),
        (refusal([1, 8], &[0], [1025, 1, 1, 2], 1), "rx must be from 1 to 1024, not 1025"),
        (refusal([1, 8], &[], [1, 1, 0, 2], 1), "taps must be from 1"),
        (refusal([1, 8], &[0; 1025], [1, 1, 1025, 2], 1), "taps must be from 1 to 1024"),
        (refusal([1, 0], &[0], [1, 1, 1, 2], 1), "samples must be from 1"),
        (refusal([1, 8], &[0], [1, 1, 1, 2], 0), "slots must be from 1"),
        (refusal([1, 8], &[0], [1, 1, 1, 0], 1), "knots must be from 2"),
        (refusal([1, 8], &[0], [1, 1, 1, 1], 1), "knots must be from 2"),
    ] {
        assert!(error.to_string().contains(expected), "{error}");
    }
    assert_snapshot!(
        refusal([1, 8], &[0], [1, 1, 1, 10], 1),
        @"knots must be from 2 to 9, not 10"
    );
    assert_snapshot!(
        refusal([1, 200_000], &[0], [1024, 1, 1, 2], 1),
        @"the output would hold 204800000 elements, past the limit of 134217728; lower one of rx, slots and samples"
    );
}

#[test]
fn bad_values_are_refused_with_their_index() {
    assert_snapshot!(
        refusal([1, 8], &[0, -3], [1, 1, 2, 2], 1),
        @"delays[1] is -3; a delay must be from 0 to 65535 samples"
    );
    assert_snapshot!(
        refusal([1, 8], &[65_536], [1, 1, 1, 2], 1),
        @"delays[0] is 65536; a delay must be from 0 to 65535 samples"
    );

    let (mut x, mut h) = (Array2::zeros([1, 8]), Array4::zeros([2, 1, 1, 2]));
    h[[1, 0, 0, 1]] = Complex64::new(0.0, f64::INFINITY);
    assert_snapshot!(
        Workload::new(x.clone(), &[0], h.clone(), 1).unwrap_err(),
        @"coefficients[1, 0, 0, 1] is 0+infi; every value must be finite"
    );
    x[[0, 5]] = f64::NAN.into();
    assert_snapshot!(
        Workload::new(x, &[0], h, 1).unwrap_err(),
        @"input[0, 5] is NaN+0i; every value must be finite"
    );
}

#[test]
fn files_of_narrow_types_and_fortran_order_are_read() -> std::io::Result<()> {
    let folder = tempfile::tempdir()?;
    let [x, d, h] = ["x.npy", "d.npy", "h.npy"].map(|name| folder.path().join(name));
    let input = Array2::from_shape_fn((2, 3).f(), |(t, n)| (10 * t + n) as f32);
    npy::write(File::create(&x)?, input.view())?;
    npy::write(File::create(&d)?, array![4.0].view())?;
    npy::write(File::create(&h)?, Array4::<i16>::ones([1, 2, 1, 2]).view())?;

    let workload = Workload::read(&x, &d, &h, 1).unwrap();
    let in_c_order = [0.0, 1.0, 2.0, 10.0, 11.0, 12.0].map(Complex64::from);
    assert_eq!(workload.input().as_slice(), Some(&in_c_order[..]));
    assert_eq!(workload.delays(), [4]);
    assert_eq!(workload.coefficients(), Array4::ones([1, 2, 1, 2]));

    // With its data gone, only a check that comes before loading can still speak of the shape.
    fs::write(&x, &fs::read(&x)?[..128])?;
    let message = Workload::read(&x, &d, &h, 2).unwrap_err().to_string();
    assert!(message.contains("2 equal slots") && message.contains("h.npy"), "{message}");
    Ok(())
}
