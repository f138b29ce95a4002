//! The placement of a unit's pipeline registers.
//!
//! Each operation is written once, with every place at which it can be cut. The depth decides which
//! of those places get a register.

use cyclane_hdl::prelude::*;

use super::{Depth, Format, Operation};

/// A place for a register, named after what has just been computed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cut {
    /// The leading zeros of subnormal operands.
    Counted,
    /// Normalised operands.
    Operands,
    /// The product of each DSP block.
    Tiles,
    /// The sums of the tiles that make a square.
    Squares,
    /// The sums of the squares of equal weight.
    Columns,
    Product,
    /// Which operand is the larger.
    Ordered,
    /// How far to shift for alignment.
    Distance,
    Aligned,
    Sum,
    /// A two's complement number's size.
    Magnitude,
    /// The result's leading zeros.
    Zeros,
    /// The result with its top bit set.
    Normalized,
    /// A digit of a quotient or a root.
    Digit,
    /// How far to shift to bring the result into the exponent's range.
    Ranged,
    Unrounded,
    Result,
}

/// The digits of a quotient or a root: the first may be zero, and the last is a guard digit.
pub(super) fn digits(format: Format) -> usize {
    format.fraction.min(cyclane_hdl::limits::WIDTH) + 3
}

/// The registers of one unit.
pub(super) struct Cuts {
    chosen: Vec<Cut>,
    latency: usize,
}

impl Cuts {
    pub fn new(operation: Operation, format: Format, depth: Depth) -> Self {
        use Cut::*;
        // The most useful first: those of the standard depth, and then the rest.
        let (mut standard, mut rest) = match operation {
            Operation::Add => {
                (vec![Result, Sum, Ordered, Unrounded, Aligned], vec![Zeros, Distance, Ranged])
            }
            Operation::Mul => (
                vec![Result, Product, Operands, Unrounded, Squares],
                vec![Tiles, Ranged, Counted, Columns],
            ),
            Operation::MulAdd => (
                vec![Result, Product, Zeros, Operands, Unrounded, Sum, Squares, Normalized],
                vec![Tiles, Magnitude, Ranged, Counted, Columns],
            ),
            Operation::Div | Operation::Sqrt | Operation::Convert => {
                (vec![Result, Operands, Unrounded], vec![Ranged, Counted])
            }
            Operation::Compare => (vec![Result], vec![Ordered]),
            Operation::FromFixed => {
                (vec![Result, Unrounded, Magnitude], vec![Zeros, Normalized, Ranged])
            }
            Operation::ToFixed => (vec![Result, Aligned, Sum], vec![Distance]),
        };
        if let Operation::Div | Operation::Sqrt = operation {
            let digits = digits(format);
            standard.extend(vec![Digit; digits.div_ceil(2)]);
            rest.splice(..0, vec![Digit; digits / 2]);
        }
        let latency = match depth {
            Depth::Standard => standard.len(),
            Depth::Deepest => standard.len() + rest.len(),
            Depth::Stages(stages) => stages,
        };
        Self { chosen: standard.into_iter().chain(rest).take(latency).collect(), latency }
    }

    pub fn latency(&self) -> usize {
        self.latency
    }

    /// `value`, registered if this cut is made.
    pub fn at<T: Bundle>(&self, cut: Cut, value: T) -> T {
        if self.chosen.contains(&cut) { value.reg() } else { value }
    }

    /// `value` after digit `index` of `count`, among which the registers are spread evenly.
    pub fn after_digit<T: Bundle>(&self, index: usize, count: usize, value: T) -> T {
        let registers = self.chosen.iter().filter(|&&cut| cut == Cut::Digit).count();
        let is_due = (index + 1) * registers / count > index * registers / count;
        if is_due { value.reg() } else { value }
    }

    /// The result of a module, at the module's latency.
    pub fn finish<T: Bundle>(&self, value: T) -> T {
        let result = self.at(Cut::Result, value);
        if result.stage().is_some() { result.at_stage(self.latency) } else { result }
    }
}
