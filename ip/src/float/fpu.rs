//! The operations, with settings, a chosen rounding mode and flags.

use std::marker::PhantomData;

use cyclane_hdl::prelude::*;

use super::flags::{Flagged, Report, WithFlags, WithoutFlags};
use super::unit::Unit;
use super::{Division, Float, Format, Order, Settings, Tile};
use super::{add, compare, convert, divide, fused, multiply, serial};
use crate::{Fixed, Q, require};

/// Builds floating-point units. It is no hardware itself: each call makes a unit of its own.
///
/// A unit takes operands in every cycle, has the [latency](Settings::latency) of its settings, and
/// stalls with its [`Pipeline`]. It has logic only for the modes and flags that were asked for.
///
/// ```
/// use cyclane_hdl::prelude::*;
/// use cyclane_ip::float::{Depth, Settings};
/// use cyclane_ip::{Float, Format, Fpu, StreamExt};
///
/// let fpu = Fpu::new(Settings { depth: Depth::Deepest, ..Settings::default() });
/// Netlist::build("fmadd", || {
///     let jobs = input("x", Stream::of(([Float::zero(Format::F32); 3], unsigned(3))));
///     output("y", jobs.pipeline(|([a, b, c], mode)| {
///         let (result, flags) = fpu.rounding_by(mode).with_flags().mul_add(a, b, c);
///         (result, flags.pack())
///     }));
/// })?;
/// # Ok::<(), cyclane_hdl::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Fpu<R = WithoutFlags> {
    settings: Settings,
    rounding: Option<Signal>,
    report: PhantomData<R>,
}

/// The methods whose operands are all floats of one format. Each is built by a module, from `unit`.
macro_rules! operations {
    ($unit:ident: $($(#[$doc:meta])* $name:ident($($operand:ident),+) -> $result:ty = $module:expr;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(self, $($operand: Float),+) -> R::Of<$result> {
            let $unit = self.unit(&[$($operand),+]);
            Self::report($module)
        }
    )*};
}

impl Fpu {
    /// Units with these settings, and without flags.
    pub fn new(settings: Settings) -> Self {
        Self { settings, rounding: None, report: PhantomData }
    }

    /// Units with the [current](Settings::current) settings, as the operators of [`Float`] build.
    pub fn current() -> Self {
        Self::new(Settings::current())
    }
}

impl<R: Report> Fpu<R> {
    /// Units that return each result with its [`Flags`](super::Flags).
    pub fn with_flags(self) -> Fpu<WithFlags> {
        Fpu { settings: self.settings, rounding: self.rounding, report: PhantomData }
    }

    /// Units that round each operation by the `mode` that enters with its operands: three bits
    /// that hold the code of a [`Rounding`](super::Rounding). Codes 5 to 7 round toward zero.
    #[track_caller]
    pub fn rounding_by(self, mode: Signal) -> Self {
        require::width("a rounding mode", mode, 3);
        Self { rounding: Some(mode.as_unsigned()), ..self }
    }

    /// `a - b`.
    #[track_caller]
    pub fn sub(self, a: Float, b: Float) -> R::Of<Float> {
        self.add(a, -b)
    }

    operations! { unit:
        /// `a + b`.
        add(a, b) -> Float = add::add(unit, a, b);
        /// `a * b`.
        mul(a, b) -> Float = multiply::multiply(unit, a, b);
        /// `a * b + c`, rounded once. Zero times infinity is invalid, even if `c` is a quiet NaN.
        mul_add(a, b, c) -> Float = fused::multiply_add(unit, a, b, c);
        /// `a / b`, with a subtractor for each digit.
        div(a, b) -> Float = divide::divide(unit, a, b);
        /// The square root, with a subtractor for each digit.
        sqrt(a) -> Float = divide::square_root(unit, a);
        /// How `a` compares with `b`. Only a signalling NaN is invalid, as for `==`.
        compare(a, b) -> Order = compare::compare(unit.exact(), a, b, false);
        /// How `a` compares with `b`. Any NaN is invalid, as for `<` and `<=`.
        compare_signaling(a, b) -> Order = compare::compare(unit.exact(), a, b, true);
        /// IEEE 754's `minimumNumber`: −0 is below +0, and a NaN loses to a number.
        min(a, b) -> Float = compare::extreme(unit.exact(), a, b, false);
        /// IEEE 754's `maximumNumber`: +0 is above −0, and a NaN loses to a number.
        max(a, b) -> Float = compare::extreme(unit.exact(), a, b, true);
    }

    /// Quotients and roots from one small unit, in the order of their jobs.
    ///
    /// For a fraction of `f` bits it takes a job every `f + 4` cycles. A result follows its job by
    /// `f + 7` cycles, or `f + 9` at the deepest setting. A [mode](Self::rounding_by) is read along
    /// with each job.
    #[track_caller]
    pub fn serial_div_sqrt(self, jobs: Stream<Division>) -> Stream<R::Of<Float>> {
        serial::serial_divider(self.unit(&[jobs.data.a, jobs.data.b]), jobs).map(Self::report)
    }

    /// `a` in another `format`.
    #[track_caller]
    pub fn convert(self, a: Float, format: Format) -> R::Of<Float> {
        format.check();
        Self::report(convert::convert(self.unit(&[a]), a, format))
    }

    /// An integer, signed or not, as a float.
    #[track_caller]
    pub fn from_integer(self, format: Format, integer: Signal) -> R::Of<Float> {
        format.check();
        Self::report(convert::from_fixed(self.unit(&[]), format, integer, 0))
    }

    /// A fixed-point number as a float.
    #[track_caller]
    pub fn from_fixed(self, format: Format, number: Fixed) -> R::Of<Float> {
        format.check();
        let fraction = number.format().fraction;
        Self::report(convert::from_fixed(self.unit(&[]), format, number.bits(), fraction))
    }

    /// `a` rounded to an integer of the shape of `like`, such as `signed(32)`.
    ///
    /// As in RISC-V, a result that does not fit is invalid and becomes the nearest integer that
    /// does, and a NaN is invalid and becomes the largest.
    #[track_caller]
    pub fn to_integer(self, a: Float, like: Signal) -> R::Of<Signal> {
        Self::report(convert::to_fixed(self.unit(&[a]), a, like.shape(), 0))
    }

    /// `a` rounded to a fixed-point `format`. It saturates as [`to_integer`](Self::to_integer) does.
    #[track_caller]
    pub fn to_fixed(self, a: Float, format: Q) -> R::Of<Fixed> {
        let shape = Fixed::zero(format).bits().shape();
        let steps = convert::to_fixed(self.unit(&[a]), a, shape, format.fraction);
        R::report(Fixed::from_bits(format, steps.value), steps.flags)
    }

    /// Checks the settings and the `operands`.
    #[track_caller]
    pub(super) fn unit(self, operands: &[Float]) -> Unit {
        let Self { settings, rounding, .. } = self;
        if let Some([a, b]) = operands.windows(2).find(|pair| pair[0].format != pair[1].format) {
            let (a, b) = (a.format, b.format);
            refuse(format!("the operands are {a} and {b}, but must share a format"));
        }
        let Tile(first, second) = settings.tile;
        if first.min(second) < 8 {
            refuse(format!("a tile has at least 8 × 8 bits, not {first} × {second}"));
        }
        Unit { settings, has_flags: R::HAS_FLAGS, rounding }
    }

    pub(super) fn report<T: Bundle>(outcome: Flagged<T>) -> R::Of<T> {
        R::report(outcome.value, outcome.flags)
    }
}
