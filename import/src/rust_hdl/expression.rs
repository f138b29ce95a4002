//! Expressions, with the widths that Rust gives them.
//!
//! `Resize` and `Exact` state their widths. The rest of this is for bodies without notes.
//!
//! Such a body has no types, but the program compiled, and that settles most of them. Two things
//! are lost. The width of a `signed_bit_cast` is that of whatever its result meets. And a signal
//! may have been turned into a `usize` by `index()`: arithmetic is taken to be on `Bits` unless
//! Rust allows it only on integers, as between two widths or in a bit's position.

use cyclane_hdl::netlist::Binary;
use cyclane_hdl::{Shape, Signal, constant};
use rust_hdl_core::ast::VerilogOpUnary;

use super::body::{Expr, fold, is_comparison};
use super::execute::Executor;
use super::value::{FACTOR, LONGEST_INDEX, Value, apply, splice};

/// The shape of Rust's own integers.
const WORD: Shape = Shape::unsigned(64);

impl Executor<'_> {
    /// `expr` as a value of `shape`, as an assignment makes it.
    pub fn assigned(&self, expr: &Expr, shape: Shape) -> Signal {
        // Only a method such as `to_bits` needs parentheses around the whole.
        let is_converted = matches!(expr, Expr::Paren(_)) && expr.shifts_a_wrap_down();
        let value = match self.value(expr) {
            Value::Bits(bits) if bits.width() != shape.width || is_converted => {
                self.integer(expr, Value::Bits(bits))
            }
            value => value,
        };
        if let Value::Integer(integer) = value
            && !value.fits(shape)
        {
            self.refuse(&format!("{integer} does not fit in {shape}"));
        }
        value.at(shape)
    }

    /// `expr` where Rust wants a `usize`. Parentheses around the whole are there for `index()`.
    pub fn position(&self, expr: &Expr) -> Value {
        match expr {
            Expr::Paren(_) => self.value(expr).folded(),
            _ => self.integer(expr, self.value(expr)),
        }
    }

    /// `expr`, where its own width matters.
    pub fn sized(&self, expr: &Expr) -> Signal {
        self.signal(self.value(expr))
    }

    pub fn signal(&self, value: Value) -> Signal {
        match value {
            Value::Bits(signal) | Value::Bool(signal) => signal,
            Value::Integer(_) => self.refuse("`#[hdl_gen]` loses the width of a literal; use `bits`"),
            Value::Open { .. } => self.refuse(
                "`#[hdl_gen]` loses the width of `signed_bit_cast`; assign its result to a local signal",
            ),
        }
    }

    fn value(&self, expr: &Expr) -> Value {
        match expr {
            Expr::Integer { value, .. } => Value::Integer(*value),
            Expr::Bool(value) => Value::Bool((*value).into()),
            Expr::Variant(bits) => Value::Bits(constant(bits.clone())),
            Expr::Read(id) => self.read(*id),
            Expr::Paren(inner) => self.value(inner),
            Expr::Cast(inner, width) => {
                let value = match self.value(inner) {
                    integer @ Value::Integer(_) => integer,
                    other => Value::Bits(self.signal(other)),
                };
                if value.is_signed() {
                    self.refuse("`#[hdl_gen]` takes any function called `bits…` for a cast, and drops its body");
                }
                Value::Bits(value.at(Shape::unsigned(*width)))
            }
            Expr::Signed(inner) => match self.value(inner) {
                value if value.is_signed() => {
                    let signal = self.signal(value);
                    Value::open(true, move |width| signal.resize(width))
                }
                value => value.map(true, Signal::as_signed),
            },
            Expr::Unsigned(inner) => self.value(inner).map(false, Signal::as_unsigned),
            Expr::Unary(op, inner) => self.unary(op, inner),
            Expr::Binary(op, a, b) => self.binary(*op, a, b),
            Expr::Resize(inner, shape) => Value::Bits(self.value(inner).at(*shape)),
            Expr::Exact(op, a, b, shape) => {
                let (a, b) = (self.value(a), self.value(b));
                let b = match op {
                    Binary::Shl | Binary::Shr => self.amount(b).as_unsigned(),
                    _ => b.at(*shape),
                };
                Value::Bits(apply(*op, a.at(*shape), b))
            }
            Expr::Bit { of, index } => Value::Bool(self.slice(self.sized(of), index, 1)),
            Expr::Slice { of, offset, width } => {
                let of = self.sized(of);
                let bits = self.slice(of, offset, *width).cast(of.shape().signed);
                // It may be a field of a struct.
                if bits.shape() == Shape::BIT { Value::Bool(bits) } else { Value::Bits(bits) }
            }
            Expr::ReplaceBit { of, index, bit } => {
                let (of, bit) = (self.sized(of), self.sized(bit));
                Value::Bits(match self.position(index) {
                    Value::Integer(at) if (0..of.width() as i128).contains(&at) => {
                        splice(of, at as usize, bit)
                    }
                    index => {
                        let at = self.amount(index);
                        of & !(of.literal(1) << at) | bit.widen(of.width()) << at
                    }
                })
            }
        }
    }

    fn amount(&self, amount: Value) -> Signal {
        match amount {
            Value::Integer(_) => amount.at(WORD),
            other => self.signal(other),
        }
    }

    fn slice(&self, of: Signal, offset: &Expr, width: usize) -> Signal {
        match self.position(offset) {
            Value::Integer(at) if (0..of.width() as i128).contains(&at) => {
                of.bits(at as usize..of.width().min(at as usize + width)).widen(width)
            }
            offset => (of.as_unsigned() >> self.amount(offset)).resize(width),
        }
    }

    fn unary(&self, op: &VerilogOpUnary, inner: &Expr) -> Value {
        let value = self.value(inner);
        let signed = value.is_signed();
        match (op, value) {
            (VerilogOpUnary::Not, Value::Integer(number)) => Value::Integer(!number),
            (VerilogOpUnary::Neg, Value::Integer(number)) => Value::Integer(number.wrapping_neg()),
            (VerilogOpUnary::Not, value) => value.map(signed, |signal| !signal),
            (VerilogOpUnary::Neg, value) => value.map(signed, |signal| -signal),
            (VerilogOpUnary::All, value) => Value::Bool(self.signal(value).all()),
            (VerilogOpUnary::Any, value) => Value::Bool(self.signal(value).any()),
            (VerilogOpUnary::Xor, value) => Value::Bool(self.signal(value).parity()),
        }
    }

    fn binary(&self, op: Binary, left: &Expr, right: &Expr) -> Value {
        let (a, b) = (self.value(left), self.value(right));
        let a = match (op, a) {
            // A `bool` has no arithmetic, so this is a slice of one bit, which can wrap.
            (Binary::Add | Binary::Sub | Binary::Shl, Value::Bool(bit)) => Value::Bits(bit),
            (_, a) => a,
        };
        let on_integers =
            || self.on_integers(op, self.integer(left, a.clone()), self.integer(right, b.clone()));
        let result =
            |signal| if is_comparison(op) { Value::Bool(signal) } else { Value::Bits(signal) };
        match (op, &a, &b) {
            (_, Value::Integer(_), Value::Integer(_)) => on_integers(),
            (Binary::Shl | Binary::Shr, Value::Integer(_), _) => self.on_integers(op, a, b),
            (Binary::Shl | Binary::Shr, ..) => {
                let amount = self.amount(b);
                a.map(false, move |signal| apply(op, signal, amount))
            }
            (Binary::Mul, ..) => {
                let shape = Shape { width: FACTOR, signed: a.is_signed() || b.is_signed() };
                let is_factor = |value: &Value| match value {
                    Value::Integer(_) => shape.signed,
                    value => value.shape().is_none_or(|own| own == shape),
                };
                if is_factor(&a) && is_factor(&b) {
                    Value::Bits(a.at(shape).widening_mul(b.at(shape)))
                } else {
                    on_integers()
                }
            }
            (_, Value::Bool(a), Value::Bool(b)) => Value::Bool(apply(op, *a, *b)),
            (Binary::Add, Value::Bits(_) | Value::Open { .. }, &Value::Bool(carry)) => {
                a.map(false, move |signal| signal + carry.widen(signal.width()))
            }
            _ => match a.shape().or(b.shape()) {
                Some(shape) if a.fits(shape) && b.fits(shape) => {
                    let wraps =
                        left.is_long() && right.may_wrap() || right.is_long() && left.may_wrap();
                    if is_comparison(op) && wraps && shape.width <= LONGEST_INDEX && !shape.signed {
                        self.refuse_ambiguous();
                    }
                    result(apply(op, a.at(shape), b.at(shape)))
                }
                None if !is_comparison(op) => {
                    let signed = a.is_signed() || b.is_signed();
                    Value::open(signed, move |width| {
                        apply(op, a.at(Shape { width, signed }), b.at(Shape { width, signed }))
                    })
                }
                _ => on_integers(),
            },
        }
    }

    fn on_integers(&self, op: Binary, a: Value, b: Value) -> Value {
        let folded = match (&a, &b) {
            (Value::Integer(a), Value::Integer(b)) => fold(op, *a, *b),
            _ => None,
        };
        let [a, b] = [a, b].map(|value| self.amount(value));
        let width = WORD.width.max(a.width()).max(b.width());
        match folded {
            Some(outcome) if is_comparison(op) => Value::Bool((outcome == 1).into()),
            Some(integer) => Value::Integer(integer),
            None if is_comparison(op) => Value::Bool(apply(op, a.widen(width), b.widen(width))),
            None if matches!(op, Binary::Shl | Binary::Shr) => {
                Value::Bits(apply(op, a.widen(WORD.width.max(a.width())), b))
            }
            None => Value::Bits(apply(op, a.widen(width), b.widen(width))),
        }
    }

    /// `expr`, which is known to be one of Rust's integers, given its `value` on `Bits`.
    fn integer(&self, expr: &Expr, value: Value) -> Value {
        if let Value::Integer(_) = value {
            return value;
        }
        let signal = self.signal(value);
        if signal.shape().signed {
            self.refuse(&format!("a value of {} changes its width without a cast", signal.shape()));
        }
        match expr {
            _ if signal.width() > LONGEST_INDEX || !expr.may_wrap() => Value::Bits(signal).folded(),
            Expr::Binary(op, a, b) => {
                let [a, b] = [a, b].map(|operand| self.integer(operand, self.value(operand)));
                self.on_integers(*op, a, b)
            }
            _ => self.refuse_ambiguous(),
        }
    }

    fn refuse_ambiguous(&self) -> ! {
        self.refuse(
            "`#[hdl_gen]` does not tell `(a + b).index()`, which wraps, from `a.index() + b.index()`; \
             work in `Bits`, widened by `bit_cast`, and assign the result to a local signal",
        )
    }
}
