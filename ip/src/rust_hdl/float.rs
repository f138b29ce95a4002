//! Floating-point arithmetic, on the bits of numbers that are `W` wide.

use cyclane_hdl::prelude::{Bundle, Netlist, Stream, bit, input, output, unsigned};

use super::pipelined::{Operands, pipelined_blocks};
use super::types::*;
use crate::float::{Division, Flags, Settings, WithFlags};
use crate::sigmoid::Table;
use crate::{Complex, Fixed, Float, Format, Fpu, Q, rust_hdl_block};

/// The pins `result_value` and `result_flags`.
#[derive(Bundle, Clone)]
struct Flagged<T> {
    value: T,
    flags: cyclane_hdl::Signal,
}

fn flagged<T>((value, flags): (T, Flags)) -> Flagged<T> {
    Flagged { value, flags: flags.pack() }
}

/// Units that round by their settings, and so read no pins.
fn fpu(_: &Operands, settings: Settings) -> Fpu<WithFlags> {
    Fpu::new(settings).with_flags()
}

impl Operands {
    fn float(&self, name: &str, format: Format) -> Float {
        self.input(name, Float::zero(format))
    }

    fn floats(&self, name: &str, format: Format, count: usize) -> Vec<Float> {
        self.input(name, vec![Float::zero(format); count])
    }
}

/// The block of an operation on two floats. `extra` are the further ports that `fpu` reads.
macro_rules! binary_block {
    ($fpu:expr, { $($extra:tt)* }, $name:ident $method:ident $module:literal) => {
        pipelined_blocks! {
            #[doc = concat!("[`Fpu::", stringify!($method), "`].")]
            $name<W> { $($extra)* a: Signal<In, Bits<W>>, b: Signal<In, Bits<W>>, } flagged W
            fn new(format: Format, settings: Settings) = $module, |pins| {
                flagged($fpu(&pins, settings).$method(pins.float("a", format), pins.float("b", format)))
            };
        }
    };
}

/// The blocks that round, each with the `extra` ports that `fpu` reads.
macro_rules! rounding_blocks {
    ($fpu:expr, { $($extra:tt)* }) => {
        binary_block!($fpu, { $($extra)* }, FloatAdd add "float_add");
        binary_block!($fpu, { $($extra)* }, FloatSubtract sub "float_subtract");
        binary_block!($fpu, { $($extra)* }, FloatMultiply mul "float_multiply");
        binary_block!($fpu, { $($extra)* }, FloatDivide div "float_divide");
        pipelined_blocks! {
            /// [`Fpu::mul_add`].
            FloatMultiplyAdd<W> {
                $($extra)* a: Signal<In, Bits<W>>, b: Signal<In, Bits<W>>, c: Signal<In, Bits<W>>,
            } flagged W
            fn new(format: Format, settings: Settings) = "float_multiply_add", |pins| {
                let [a, b, c] = ["a", "b", "c"].map(|name| pins.float(name, format));
                flagged($fpu(&pins, settings).mul_add(a, b, c))
            };

            /// [`Fpu::sqrt`].
            FloatSquareRoot<W> { $($extra)* x: Signal<In, Bits<W>>, } flagged W
            fn new(format: Format, settings: Settings) = "float_square_root", |pins| {
                flagged($fpu(&pins, settings).sqrt(pins.float("x", format)))
            };

            /// [`Fpu::convert`].
            FloatConvert<X, R> { $($extra)* x: Signal<In, Bits<X>>, } flagged R
            fn new(from: Format, to: Format, settings: Settings) = "float_convert", |pins| {
                flagged($fpu(&pins, settings).convert(pins.float("x", from), to))
            };

            /// [`Fpu::from_fixed`]. An integer is a number without a fraction.
            FixedToFloat<X, R> { $($extra)* x: Signal<In, Bits<X>>, } flagged R
            fn new(from: Q, to: Format, settings: Settings) = "fixed_to_float", |pins| {
                flagged($fpu(&pins, settings).from_fixed(to, pins.input("x", Fixed::zero(from))))
            };

            /// [`Fpu::to_fixed`]. An integer is a number without a fraction.
            FloatToFixed<X, R> { $($extra)* x: Signal<In, Bits<X>>, } flagged R
            fn new(from: Format, to: Q, settings: Settings) = "float_to_fixed", |pins| {
                flagged($fpu(&pins, settings).to_fixed(pins.float("x", from), to))
            };

            /// [`Fpu::accumulate`].
            FloatAccumulator<W> { $($extra)* x: Signal<In, Bits<W>>, last: Signal<In, Bit>, } flagged W
            fn new(format: Format, settings: Settings) = "float_accumulator", |pins| {
                let (x, last) = (pins.float("x", format), pins.input("last", bit()));
                flagged($fpu(&pins, settings).accumulate(x, last))
            };

            /// [`Fpu::accumulate_in_turn`].
            FloatSumsInTurn<W> { $($extra)* x: Signal<In, Bits<W>>, first: Signal<In, Bit>, } flagged W
            fn new(format: Format, settings: Settings, ways: usize) = "float_sums", |pins| {
                let (x, first) = (pins.float("x", format), pins.input("first", bit()));
                flagged($fpu(&pins, settings).accumulate_in_turn(x, first, ways))
            };

            /// [`Fpu::mac`].
            FloatMac<W> { $($extra)* a: Signal<In, Bits<W>>, b: Signal<In, Bits<W>>, last: Signal<In, Bit>, } flagged W
            fn new(format: Format, settings: Settings) = "float_mac", |pins| {
                let [a, b] = ["a", "b"].map(|name| pins.float(name, format));
                flagged($fpu(&pins, settings).mac(a, b, pins.input("last", bit())))
            };

            /// [`Fpu::dot`], of `N` pairs.
            FloatDot<W, N> { $($extra)* a: [Signal<In, Bits<W>>; N], b: [Signal<In, Bits<W>>; N], } flagged W
            fn new(format: Format, settings: Settings) = "float_dot", |pins| {
                let [a, b] = ["a", "b"].map(|name| pins.floats(name, format, N));
                flagged($fpu(&pins, settings).dot(&a, &b))
            };

            /// [`Fpu::dot_mac`], of `N` pairs.
            FloatDotMac<W, N> {
                $($extra)* a: [Signal<In, Bits<W>>; N], b: [Signal<In, Bits<W>>; N],
                last: Signal<In, Bit>,
            } flagged W
            fn new(format: Format, settings: Settings) = "float_dot_mac", |pins| {
                let [a, b] = ["a", "b"].map(|name| pins.floats(name, format, N));
                flagged($fpu(&pins, settings).dot_mac(&a, &b, pins.input("last", bit())))
            };

            /// [`Fpu::complex_mac`].
            FloatComplexMac<W> {
                $($extra)* a_re: Signal<In, Bits<W>>, a_im: Signal<In, Bits<W>>,
                b_re: Signal<In, Bits<W>>, b_im: Signal<In, Bits<W>>, last: Signal<In, Bit>,
                result_value_re: Signal<Out, Bits<W>>, result_value_im: Signal<Out, Bits<W>>,
                result_flags: Signal<Out, Bits<5>>,
            }
            fn new(format: Format, settings: Settings) = "float_complex_mac", |pins| {
                let zero = Complex::splat(Float::zero(format));
                let [a, b] = ["a", "b"].map(|name| pins.input(name, zero));
                flagged($fpu(&pins, settings).complex_mac(a, b, pins.input("last", bit())))
            };
        }
    };
}

rounding_blocks!(fpu, {});
binary_block!(fpu, {}, FloatMin min "float_min");
binary_block!(fpu, {}, FloatMax max "float_max");

/// The floating-point blocks with a port `rounding`, which chooses the mode of each operation as
/// [`Fpu::rounding_by`] does. The mode in their settings plays no part.
pub mod any_rounding {
    use super::*;

    fn fpu(pins: &Operands, settings: Settings) -> Fpu<WithFlags> {
        super::fpu(pins, settings).rounding_by(pins.input("rounding", unsigned(3)))
    }

    rounding_blocks!(fpu, { rounding: Signal<In, Bits<3>>, });
}

pipelined_blocks! {
    /// [`Fpu::compare`] or, if it `is_signaling`, [`Fpu::compare_signaling`].
    FloatCompare<W> {
        a: Signal<In, Bits<W>>, b: Signal<In, Bits<W>>,
        result_value_less: Signal<Out, Bit>, result_value_equal: Signal<Out, Bit>,
        result_value_greater: Signal<Out, Bit>, result_value_unordered: Signal<Out, Bit>,
        result_flags: Signal<Out, Bits<5>>,
    }
    fn new(format: Format, settings: Settings, is_signaling: bool) = "float_compare", |pins| {
        let compare = if is_signaling { Fpu::compare_signaling } else { Fpu::compare };
        flagged(compare(fpu(&pins, settings), pins.float("a", format), pins.float("b", format)))
    };

    /// [`Table::apply`].
    FloatSigmoid<W> { x: Signal<In, Bits<W>>, result: Signal<Out, Bits<W>> }
    fn new(table: &Table, format: Format, settings: Settings) = "float_sigmoid", |pins| {
        settings.run(|| table.apply(pins.float("x", format)))
    };
}

rust_hdl_block! {
    /// [`Fpu::serial_div_sqrt`]. The items of `x` are dividends or radicands, and `x_divisor` and
    /// `x_is_root` go with them.
    pub struct FloatSerialDivider<const W: usize> {
        clock: Signal<In, Clock>,
        x: StreamIn<W>, x_divisor: Signal<In, Bits<W>>, x_is_root: Signal<In, Bit>,
        y: StreamOut<W>, y_flags: Signal<Out, Bits<5>>,
    }
    fn new(format: Format, settings: Settings) = Netlist::build("float_serial_divider", || {
        let (b, is_root) = (input("x_divisor", Float::zero(format)), input("x_is_root", bit()));
        let jobs = input("x", Stream::of(Float::zero(format))).map(|a| Division { is_root, a, b });
        let results = Fpu::new(settings).with_flags().serial_div_sqrt(jobs);
        output("y_flags", results.data.1.pack());
        output("y", results.map(|(value, _)| value));
    });
}
