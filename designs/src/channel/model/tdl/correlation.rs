//! Correlation between the antennas of a TDL model (TR 38.901 §7.7.5.2).

use ndarray::Array2;
use num_complex::Complex64;

use crate::channel::error::Error;

/// Diagonal loading, so that a singular matrix has a Cholesky factor too.
const LOADING: f64 = 1e-9;
/// How far a matrix that was typed with four decimals may be from Hermitian, with ones on its diagonal.
const TOLERANCE: f64 = 1e-4;

/// How the fading at the antennas of one end is correlated. Between two pairs of antennas, the
/// correlation is the product of those at the two ends.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Correlation {
    /// A uniform linear array, whose outermost antennas have this correlation ρ, from 0 to 1. Of N
    /// antennas, two that are d apart have ρ to the power (d / (N − 1))², as in TS 38.101-4 Annex
    /// B.2.3.1.
    Linear(f64),
    /// The mean of `h[i] · conj(h[j])`: Hermitian and positive semidefinite, with ones on the
    /// diagonal.
    Matrix(Array2<Complex64>),
}

impl Correlation {
    /// Independent antennas.
    pub const NONE: Self = Self::Linear(0.0);

    /// What gives `antennas` antennas this correlation. `end` names them in an error.
    pub(crate) fn mixer(&self, end: &'static str, antennas: usize) -> Result<Mixer, Error> {
        let refuse = |fault: String| Err(Error::Correlation { end, fault });
        let matrix = match *self {
            Self::Linear(0.0) => return Ok(Mixer { antennas, factor: None }),
            Self::Linear(ends @ 0.0..=1.0) => Array2::from_shape_fn([antennas; 2], |(i, j)| {
                let distance = i.abs_diff(j) as f64 / (antennas - 1).max(1) as f64;
                ends.powf(distance.powi(2)).into()
            }),
            Self::Linear(ends) => return refuse(format!("is {ends}; it must be from 0 to 1")),
            Self::Matrix(ref matrix) => matrix.clone(),
        };
        if matrix.dim() != (antennas, antennas) {
            let (rows, columns) = matrix.dim();
            return refuse(format!("is {rows} × {columns}, but there are {antennas} antennas"));
        }
        for ((i, j), &value) in matrix.indexed_iter() {
            let expected = if i == j { Complex64::ONE } else { matrix[[j, i]].conj() };
            if !value.is_finite() || (value - expected).norm() > TOLERANCE {
                return refuse(format!(
                    "has {value} at [{i}, {j}]; it must be Hermitian, with ones on its diagonal"
                ));
            }
        }
        match cholesky(&matrix) {
            Some(factor) => Ok(Mixer { antennas, factor: Some(factor) }),
            None => refuse("is not positive semidefinite; weaken it off the diagonal".into()),
        }
    }
}

/// Correlates independent rows, by multiplying them with a Cholesky factor.
pub struct Mixer {
    antennas: usize,
    factor: Option<Array2<Complex64>>,
}

impl Mixer {
    pub fn antennas(&self) -> usize {
        self.antennas
    }

    pub fn mix(&self, independent: Array2<Complex64>) -> Array2<Complex64> {
        match &self.factor {
            Some(factor) => factor.dot(&independent),
            None => independent,
        }
    }
}

/// The lower triangle `L` with `L · Lᴴ = matrix`, if there is one.
fn cholesky(matrix: &Array2<Complex64>) -> Option<Array2<Complex64>> {
    let mut factor = Array2::<Complex64>::zeros(matrix.dim());
    for ((i, j), value) in matrix.indexed_iter().filter(|((i, j), _)| j <= i) {
        let known: Complex64 = (0..j).map(|k| factor[[i, k]] * factor[[j, k]].conj()).sum();
        let rest = value - known;
        factor[[i, j]] = if i == j {
            Some(rest.re + LOADING).filter(|&square| square > 0.0)?.sqrt().into()
        } else {
            rest / factor[[j, j]]
        };
    }
    Some(factor)
}
