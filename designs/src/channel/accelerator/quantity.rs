//! Physical quantities and lists of numbers, as people type them.

use anyhow::{Context, Result, bail, ensure};
use ndarray::Array2;
use num_complex::Complex64;

use crate::channel::model::tdl::Correlation;

/// A number with one of `units`, or with none for the first. A unit is its name, and the
/// numerator and the denominator of its size in the first.
fn quantity(text: &str, units: &[(&str, f64, f64)]) -> Result<f64> {
    let text = text.trim();
    let in_unit = |&(unit, above, below): &(&str, f64, f64)| {
        let (number, rest) = text.split_at_checked(text.len().checked_sub(unit.len())?)?;
        let number: f64 = number.trim().parse().ok()?;
        rest.eq_ignore_ascii_case(unit).then_some(number * above / below)
    };
    text.parse().ok().or_else(|| units.iter().find_map(in_unit)).with_context(|| {
        let names = Vec::from_iter(units.iter().map(|&(unit, ..)| unit));
        format!("write a number such as 2.5, and one of the units {}", names.join(", "))
    })
}

pub fn seconds(text: &str) -> Result<f64> {
    let units = [("s", 1.0), ("ms", 1e3), ("us", 1e6), ("µs", 1e6), ("μs", 1e6), ("ns", 1e9)];
    quantity(text, &units.map(|(unit, below)| (unit, 1.0, below)))
}

pub fn metres_a_second(text: &str) -> Result<f64> {
    quantity(
        text,
        &[("m/s", 1.0, 1.0), ("km/h", 1.0, 3.6), ("kmh", 1.0, 3.6), ("mph", 0.44704, 1.0)],
    )
}

pub fn hertz(text: &str) -> Result<f64> {
    quantity(
        text,
        &[("Hz", 1.0), ("kHz", 1e3), ("MHz", 1e6), ("GHz", 1e9)]
            .map(|(unit, above)| (unit, above, 1.0)),
    )
}

pub fn samples_a_second(text: &str) -> Result<f64> {
    let units = [("S/s", 1.0), ("kS/s", 1e3), ("MS/s", 1e6), ("GS/s", 1e9), ("Msps", 1e6)];
    hertz(text).or_else(|_| quantity(text, &units.map(|(unit, above)| (unit, above, 1.0))))
}

/// One or two numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct Numbers(pub Vec<f64>);

pub fn numbers(text: &str) -> Result<Numbers> {
    let numbers: Option<Vec<f64>> =
        text.split(',').map(|number| number.trim().parse().ok()).collect();
    let numbers = numbers.filter(|numbers| numbers.len() <= 2);
    numbers.map(Numbers).context("write one number, or two with a comma between")
}

/// The shape of an antenna array.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    pub rows: usize,
    pub columns: usize,
    pub polarisations: usize,
}

impl Grid {
    pub fn antennas(self) -> usize {
        self.rows.saturating_mul(self.columns).saturating_mul(self.polarisations)
    }
}

pub fn grid(text: &str) -> Result<Grid> {
    let counts = text.split(['x', 'X', '×', ',']).map(|count| count.trim().parse().ok());
    match counts.collect::<Option<Vec<usize>>>().as_deref() {
        Some(&[rows @ 1..=1024, columns @ 1..=1024, polarisations @ 1..=2]) => {
            Ok(Grid { rows, columns, polarisations })
        }
        _ => bail!(
            "write rows, columns and 1 or 2 polarisations, such as 4x4x2, for up to 1024 antennas"
        ),
    }
}

/// A number, or a matrix with `,` between its values and `;` between its rows.
pub fn correlation(text: &str) -> Result<Correlation> {
    if let Ok(ends) = text.trim().parse() {
        return Ok(Correlation::Linear(ends));
    }
    let value = |value: &str| {
        value
            .trim()
            .parse::<Complex64>()
            .ok()
            .with_context(|| format!("{value:?} is no number such as 0.5 or 0.5+0.1i"))
    };
    let rows = text.split(';').map(|row| row.split(',').map(value).collect());
    let rows: Vec<Vec<Complex64>> = rows.collect::<Result<_>>()?;
    ensure!(
        rows.iter().all(|row| row.len() == rows.len()),
        "write a number such as 0.3, or a square matrix such as 1,0.3;0.3,1"
    );
    Ok(Correlation::Matrix(Array2::from_shape_fn([rows.len(); 2], |(i, j)| rows[i][j])))
}
