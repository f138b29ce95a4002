use cyclane_ip::sigmoid::{Error, Formats, Function, Segment, Sigmoid, Table};
use cyclane_ip::{Fixed, Q};

use crate::bench::{Bench, masked, refusal};

const FUNCTIONS: [Function; 2] = [Function::Logistic, Function::Tanh];

/// The functions, by other formulas than the library's.
pub fn truth(function: Function, x: f64) -> f64 {
    match function {
        Function::Logistic => 0.5 + 0.5 * (0.5 * x).tanh(),
        Function::Tanh => 1.0 - 2.0 / (1.0 + (2.0 * x).exp()),
        other => panic!("{other:?} has no formula here"),
    }
}

/// Every `stride`-th input in rising order with the hardware's output, which must equal the model's.
fn curve(bench: Bench, sigmoid: &Sigmoid, stride: usize) -> Vec<(f64, f64)> {
    let Formats { input, output, .. } = sigmoid.formats();
    let items = Vec::from_iter(input.steps().step_by(stride).map(|x| [masked(input, x as u128)]));
    let (mut inputs, mut points) = (input.steps().step_by(stride), Vec::new());
    let latency = bench.check(
        [input],
        |[x]| vec![sigmoid.apply(x)],
        &items,
        |_| {
            let x = inputs.next().unwrap();
            let y = i128::from(sigmoid.evaluate(x as i64));
            points.push((input.number(x), output.number(y)));
            vec![y as u128]
        },
    );
    assert_eq!(latency, Sigmoid::LATENCY);
    points
}

fn largest_error(points: &[(f64, f64)], reference: impl Fn(f64) -> f64) -> f64 {
    points.iter().map(|&(x, y)| (y - reference(x)).abs()).fold(0.0, f64::max)
}

/// Fits a table, and checks its promises on the hardware.
fn check_fit(function: Function, error: f64, formats: Formats) -> Sigmoid {
    let sigmoid = Sigmoid::fit(function, error, formats).unwrap();
    let points = curve(Bench::Steady, &sigmoid, 1);
    let found = largest_error(&points, |x| truth(function, x));
    println!("{function} to {error:e}: {} segments, {found:e}", sigmoid.segments().len());
    assert!(found <= error, "{function} errs by {found:e}");
    assert!(points.is_sorted_by_key(|&(_, y)| y), "{function} decreases");
    assert!(points.contains(&(0.0, truth(function, 0.0))));
    sigmoid
}

#[test]
fn the_fitted_sigmoid_keeps_its_bound_and_rises_on_all_65536_inputs() {
    let formats = Formats::default();
    assert_eq!((formats.input, formats.output), (Q::signed(4, 11), Q::unsigned(1, 15)));
    for error in [2.5e-4, 1e-4] {
        let sigmoid = check_fit(Function::Logistic, error, formats);
        assert!(sigmoid.segments().len() <= 16);
        assert_eq!(sigmoid.multipliers(), 2);
    }
}

#[test]
fn tanh_comes_from_the_same_generator() {
    for error in [2.5e-4, 1e-4] {
        let tanh = check_fit(Function::Tanh, error, Formats::of(Function::Tanh));
        assert_eq!(tanh.multipliers(), 2);
    }
}

#[test]
fn other_formats_and_bounds_keep_the_promises() {
    let formats = |input, output, coefficients| Formats { input, output, coefficients };
    let cases = [
        (5e-3, Formats::PUBLISHED),
        (0.25, Formats::PUBLISHED),
        (0.05, formats(Q::signed(3, 4), Q::signed(0, 7), Q::unsigned(1, 8))),
        (1e-3, formats(Q::signed(0, 11), Q::signed(1, 14), Q::signed(1, 16))),
        (1e-3, formats(Q::signed(7, 0), Q::signed(1, 30), Q::signed(1, 12))),
        (1e-6, formats(Q::signed(5, 8), Q::signed(1, 24), Q::signed(1, 26))),
    ];
    for function in FUNCTIONS {
        cases.into_iter().for_each(|(error, formats)| _ = check_fit(function, error, formats));
    }
}

#[test]
fn the_published_table_errs_as_it_is_known_to() {
    let table = Table::published();
    let exact = Vec::from_iter((-100_000..100_000).map(|n| f64::from(n) * 1e-4));
    let exact = Vec::from_iter(exact.into_iter().map(|x| (x, table.evaluate(x))));
    assert_eq!(format!("{:.2e}", largest_error(&exact, |x| truth(table.function(), x))), "1.58e-3");

    let fine = curve(Bench::Steady, &Sigmoid::new(&table, Formats::default()).unwrap(), 1);
    assert!(largest_error(&fine, |x| table.evaluate(x)) < 2.0 / 32_768.0);
    let coarse = curve(Bench::Stalling, &Sigmoid::published(), 1);
    assert!(largest_error(&coarse, |x| table.evaluate(x)) < 0.6 / 256.0);
}

#[test]
fn the_published_formats_give_the_coefficients_of_the_thesis() {
    let sigmoid = Sigmoid::published();
    let coefficients = Vec::from_iter(sigmoid.segments().iter().map(|s| (s.a, s.b)));
    let printed = [(0, 0x400), (0xba, 0x325), (0x66, 0xe7), (0x23, 0x48), (5, 0xa), (0, 0)];
    assert_eq!((&coefficients[..], sigmoid.multipliers()), (&printed[..], 2));
}

#[test]
fn a_table_keeps_its_curve_on_a_coarse_or_short_input() {
    let table = Table::published();
    for input in [Q::signed(4, 0), Q::signed(1, 6), Q::signed(0, 0)] {
        let sigmoid = Sigmoid::new(&table, Formats { input, ..Formats::default() }).unwrap();
        assert!(largest_error(&curve(Bench::Stalling, &sigmoid, 1), |x| table.evaluate(x)) < 1e-4);
    }
}

#[test]
fn what_cannot_be_made_is_refused() {
    let fit = |error, formats| Sigmoid::fit(Function::Tanh, error, formats).unwrap_err();
    let formats = Formats::of(Function::Tanh);
    assert_eq!(fit(1e-5, formats), Error::TooFine(1e-5));
    assert_eq!(fit(-1.0, formats), Error::Bound(-1.0));
    assert!(matches!(fit(f64::NAN, formats), Error::Bound(_)));
    assert_eq!(
        fit(1e-3, Formats::default()).to_string(),
        "the output format is u1.15, but must be signed for tanh"
    );
    assert_eq!(Table::fit(Function::Tanh, 1e-12), Err(Error::TooLong(1e-12)));

    let flat = Segment { from: 1.0, x0: 0.0, a: 0.0, b: 0.0, y0: 1.0 };
    let steep = Segment { from: 0.0, b: 3.0, ..flat };
    for segments in [vec![], vec![flat], vec![steep], vec![steep, flat, flat]] {
        assert!(matches!(Table::new(Function::Tanh, segments), Err(Error::Table(_))));
    }
    let table = Table::new(Function::Tanh, vec![steep, flat]).unwrap();
    assert!(matches!(Sigmoid::new(&table, formats), Err(Error::Coefficient { value: 3.0, .. })));

    let message = refusal(|| _ = Sigmoid::published().apply(Fixed::zero(Q::signed(7, 8))));
    assert!(message.contains("takes s10.5, not s7.8"), "{message}");
}

#[test]
#[ignore = "needs Icarus Verilog and Verilator"]
fn the_export_agrees() {
    curve(Bench::Export, &Sigmoid::fit(Function::Logistic, 1e-4, Formats::default()).unwrap(), 23);
    let formats = Formats::of(Function::Tanh);
    curve(Bench::Export, &Sigmoid::fit(Function::Tanh, 1e-4, formats).unwrap(), 37);
    curve(Bench::Export, &Sigmoid::published(), 13);
}
