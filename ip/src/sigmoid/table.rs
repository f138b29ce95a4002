//! Tables of segments, in real numbers.

use std::fmt;

use super::{Error, MAX_SEGMENTS};

/// A function that a table stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Function {
    /// `1 / (1 + e^-x)`. Below zero it is `1 − y(−x)`.
    #[default]
    Logistic,
    /// The hyperbolic tangent. Below zero it is `−y(−x)`.
    Tanh,
}

impl Function {
    /// The true value at `x`.
    pub fn at(self, x: f64) -> f64 {
        match self {
            Self::Logistic => 1.0 / (1.0 + (-x).exp()),
            Self::Tanh => x.tanh(),
        }
    }

    /// `y(x) + y(−x)`, which is the same for every `x`.
    pub(super) fn mirror(self) -> f64 {
        2.0 * self.at(0.0)
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Logistic => "logistic",
            Self::Tanh => "tanh",
        })
    }
}

/// `y = y0 + b·(x − x0) − a·(x − x0)²`, from `from` until the next segment begins.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Segment<T = f64> {
    /// The least `x`.
    pub from: T,
    /// The point of expansion.
    pub x0: T,
    /// Minus half the second derivative.
    pub a: T,
    /// The slope at `x0`.
    pub b: T,
    /// The value at `x0`.
    pub y0: T,
}

impl Segment {
    /// The same parabola, expanded about `x0`.
    pub(super) fn about(self, x0: f64) -> Self {
        let shift = x0 - self.x0;
        let (b, y0) = (self.b - 2.0 * self.a * shift, self.y0 + shift * (self.b - self.a * shift));
        Self { x0, b, y0, ..self }
    }
}

/// The segments of a function for `x ≥ 0`. Its symmetry gives the rest.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    function: Function,
    segments: Vec<Segment>,
}

impl Table {
    /// A table of your own. The segments rise from 0, the last is flat, and no number passes ±1,024.
    pub fn new(function: Function, segments: Vec<Segment>) -> Result<Self, Error> {
        let require = |holds: bool, rule| holds.then_some(()).ok_or(Error::Table(rule));
        require((1..=MAX_SEGMENTS).contains(&segments.len()), "number 1 to 256")?;
        let mut numbers = segments.iter().flat_map(|s| [s.from, s.x0, s.a, s.b, s.y0]);
        require(numbers.all(|number| number.abs() <= 1024.0), "hold numbers within ±1024")?;
        require(segments[0].from == 0.0, "begin at 0")?;
        require(segments.is_sorted_by(|a, b| a.from < b.from), "be in rising order")?;
        let last = segments[segments.len() - 1];
        require(last.a == 0.0 && last.b == 0.0, "end in a flat one, whose a and b are 0")?;
        Ok(Self { function, segments })
    }

    /// The six segments of the logistic function that Li Shen (2008) gives in Appendix C. They err
    /// by up to 1.58e-3, and step down at some of their joints.
    pub fn published() -> Self {
        let segments = [
            [0.0, 0.0, 0.0, 0.25, 0.5],
            [0.425, 1.0, 0.045288085938, 0.196533203125, 0.73107910156],
            [2.482, 2.75, 0.024780273438, 0.056396484375, 0.93994140625],
            [3.317, 4.0, 0.008544921875, 0.017578125, 0.98205566406],
            [4.771, 6.0, 0.001220703125, 0.00244140625, 0.99755859375],
            [7.293, 0.0, 0.0, 0.0, 1.0],
        ];
        let segments = segments.map(|[from, x0, a, b, y0]| Segment { from, x0, a, b, y0 });
        Self { function: Function::Logistic, segments: segments.into() }
    }

    /// The function that it stands for.
    pub fn function(&self) -> Function {
        self.function
    }

    /// The segments, in rising order.
    pub fn segments(&self) -> &[Segment] {
        &self.segments
    }
}
