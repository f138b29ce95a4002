use super::*;

#[test]
fn a_knot_stands_on_the_sample_before_its_segment() {
    let shape = Shape { rx: 1, tx: 1, taps: 1, slots: 2, samples: 10, knots: 4 };
    assert_eq!(knot_times(&shape), [-1.0, 3.0, 7.0, 9.0, 13.0, 17.0, 19.0]);
}
