//! Expressions whose Rust types are known, from the notes of Cyclane's `#[hdl_gen]`.
//!
//! Every width is made explicit here, and constants are worked out at the width of their type.

use std::any::{type_name, type_name_of_val};

use cyclane_hdl::Shape;
use cyclane_hdl::netlist::Binary;
use rust_hdl_core::ast::VerilogOpUnary;
use rust_hdl_core::atom::AtomKind;
use rust_hdl_core::prelude as theirs;
use rust_hdl_core::type_descriptor::TypeKind;

use super::body::{Expr, fold, is_comparison};
use super::notes::{Form, Term, generic_name, without_arguments};
use super::resolver::Resolver;
use super::tree::members;
use super::value::LONGEST_INDEX;

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Bool,
    Clock,
    Bits(usize),
    Signed(usize),
    /// One of Rust's own.
    Integer(Shape),
    /// An enum or a struct, by its name.
    User(&'static str),
}

impl Type {
    fn of(term: &Term) -> Self {
        let name = term.type_name;
        let width = || name.split(['<', '>']).nth(1)?.parse().ok();
        let integer = || {
            let (sign, size) = name.split_at_checked(1).filter(|(sign, _)| "ui".contains(sign))?;
            let width = if size == "size" { usize::BITS as usize } else { size.parse().ok()? };
            Some(Self::Integer(Shape { width, signed: sign == "i" }))
        };
        let known = match without_arguments(name) {
            "bool" => Some(Self::Bool),
            path if path == type_name::<theirs::Clock>() => Some(Self::Clock),
            path if path == generic_name::<theirs::Bits<1>>() => width().map(Self::Bits),
            path if path == generic_name::<theirs::Signed<1>>() => width().map(Self::Signed),
            _ => integer(),
        };
        known.unwrap_or(Self::User(name))
    }

    /// That of an enum or a struct is not in its name, so it is taken to be `width` bits wide.
    fn shape(self, width: usize) -> Shape {
        match self {
            Self::Bool | Self::Clock => Shape::BIT,
            Self::Bits(width) => Shape::unsigned(width.max(1)),
            Self::Signed(width) => Shape { width: width.max(1), signed: true },
            Self::Integer(shape) => shape,
            Self::User(_) => Shape::unsigned(width),
        }
    }
}

struct Typed<'a> {
    expr: Expr,
    of: Type,
    /// The shape of `expr`. An integer may lack high bits that are always zero, as an `index()` does.
    shape: Shape,
    /// How it is stored, if it is a signal or a part of one.
    layout: Option<&'a TypeKind>,
}

impl Typed<'_> {
    fn new(expr: Expr, of: Type) -> Self {
        Self { expr, of, shape: of.shape(1), layout: None }
    }

    /// `value`, wrapped to the width of `of`, unless that takes over 127 bits.
    fn constant(value: i128, of: Type) -> Option<Self> {
        let Shape { width, signed } = of.shape(1);
        let spare = 128 - width.min(128);
        let value = match signed {
            true => value << spare >> spare,
            false => i128::try_from((value as u128) << spare >> spare).ok()?,
        };
        Some(Self::new(
            if of == Type::Bool { Expr::Bool(value == 1) } else { Expr::integer(value) },
            of,
        ))
    }

    /// With every bit of its type.
    fn whole(self) -> Expr {
        match self.of.shape(self.shape.width) {
            shape if shape == self.shape && self.expr.number().is_none() => self.expr,
            shape => Expr::Resize(self.expr.into(), shape),
        }
    }

    fn is_enum(&self) -> bool {
        matches!(self.layout, None | Some(TypeKind::Enum(_)))
    }
}

impl<'a> Resolver<'a> {
    pub fn typed(&self, term: &Term) -> Expr {
        self.term(term).expr
    }

    pub fn refuse_literal(&self, text: impl std::fmt::Display) -> ! {
        self.part.refuse(&format!("has the literal {text}, of over 127 bits; make it a `Constant`"))
    }

    fn refuse_function(&self, name: &str) -> ! {
        self.part.refuse(&format!(
            "calls `{name}`, which is no function of rust-hdl's; write its body in `update`"
        ))
    }

    fn term(&self, term: &Term) -> Typed<'a> {
        let (text, of) = (term.text, Type::of(term));
        match (term.form, &term.operands[..]) {
            (Form::Literal, _) => {
                let constant = text.parse().ok().and_then(|value| Typed::constant(value, of));
                constant.unwrap_or_else(|| self.refuse_literal(text))
            }
            (Form::Path, _) => match self.counter(text) {
                Some(counter) => Typed::new(Expr::integer(counter.value), of),
                None => {
                    let variant = self.variant(text);
                    let shape = of.shape(variant.width());
                    Typed { shape, ..Typed::new(variant.expression(), of) }
                }
            },
            (Form::Signal, _) => {
                let id = self.field(text);
                let field = &self.design.fields[id];
                let layout = Some(&field.descriptor.kind);
                Typed { expr: Expr::read(self.design, id), of, shape: field.shape, layout }
            }
            (Form::Member, [whole]) => self.member(self.term(whole), text, of),
            (Form::Operator, [a]) => self.unary(text, self.term(a)),
            (Form::Operator, [a, b]) => self.binary(text, self.term(a), self.term(b), of),
            (Form::Method, [receiver, arguments @ ..]) => {
                self.method(text, self.term(receiver), arguments, of)
            }
            (Form::Call, [function, argument]) if is_cast(function.type_name) => {
                let value = self.convert(self.term(argument), of, text);
                Typed::new(value.whole(), of)
            }
            (Form::Call, _) => self.refuse_function(text),
            _ => self.part.refuse(&format!(
                "uses `{text}`, which is not the `val()` of a signal; hold a constant in a \
                 `Constant` field"
            )),
        }
    }

    fn member(&self, whole: Typed<'a>, name: &str, of: Type) -> Typed<'a> {
        let found = whole.layout.into_iter().flat_map(members).find(|(own, ..)| *own == name);
        let Some((_, member, bits)) = found else {
            self.part.refuse(&format!("reads `.{name}`, which is no field of a `LogicStruct`"))
        };
        let (shape, offset) =
            (of.shape(bits.len().max(1)), Expr::integer(bits.start as i128).into());
        let bits = Expr::Slice { of: whole.expr.into(), offset, width: shape.width };
        Typed { expr: Expr::Resize(bits.into(), shape), of, shape, layout: Some(&member.kind) }
    }

    /// `value` as another type, by `into` or a cast that is spelled `name`.
    fn convert(&self, value: Typed<'a>, to: Type, name: &str) -> Typed<'a> {
        let shape = to.shape(value.shape.width);
        match (value.of, to, value.expr.number()) {
            (from, ..) if from == to => value,
            (Type::Bool, Type::Clock, _) => Typed::new(value.expr, to),
            // rust-hdl derives this one, and any other conversion of such a type is the user's.
            (Type::User(_), Type::Bits(_), _) if shape == value.shape => Typed::new(value.expr, to),
            (Type::User(_) | Type::Clock, ..) | (_, Type::User(_) | Type::Clock, _) => {
                self.refuse_function(name)
            }
            (Type::Integer(_), Type::Bits(width @ ..=LONGEST_INDEX), Some(number))
                if number >> width != 0 =>
            {
                self.part.refuse(&format!("has the number {number}, which does not fit in {shape}"))
            }
            (.., Some(number)) => Typed::constant(number, to)
                .unwrap_or_else(|| Typed::new(Expr::Resize(value.expr.into(), shape), to)),
            (_, Type::Integer(_), _) if !value.shape.signed && value.shape.width < shape.width => {
                let constant = self.constant_field(&value.expr);
                let constant = constant.and_then(|number| Typed::constant(number.into(), to));
                constant.unwrap_or(Typed { of: to, ..value })
            }
            _ => Typed::new(Expr::Resize(value.expr.into(), shape), to),
        }
    }

    fn constant_field(&self, expr: &Expr) -> Option<u64> {
        let Expr::Read(id) = expr else { return None };
        let field = &self.design.fields[*id];
        field.value.to_u64().filter(|_| field.kind == AtomKind::Constant)
    }

    /// A method of rust-hdl's is known by its name and the type of its receiver.
    fn method(&self, name: &str, receiver: Typed<'a>, arguments: &[Term], to: Type) -> Typed<'a> {
        let argument = |term| Box::new(self.typed(term));
        let reduce = |op, value: Typed| Expr::Unary(op, value.whole().into());
        let expr = match (name, receiver.of, arguments) {
            ("into", _, [])
            | ("index", Type::Bits(_), [])
            | ("to_bits", Type::Integer(Shape { signed: false, .. }), [])
            | ("to_signed_bits", Type::Integer(Shape { signed: true, .. }), []) => {
                return self.convert(receiver, to, name);
            }
            ("any", Type::Bits(_), []) => reduce(VerilogOpUnary::Any, receiver),
            ("all", Type::Bits(_), []) => reduce(VerilogOpUnary::All, receiver),
            ("xor", Type::Bits(_), []) => reduce(VerilogOpUnary::Xor, receiver),
            ("get_bit", Type::Bits(_) | Type::Signed(_), [index]) => {
                Expr::Bit { of: receiver.whole().into(), index: argument(index) }
            }
            ("get_bits", Type::Bits(_) | Type::Signed(_), [offset]) => {
                let width = to.shape(1).width;
                Expr::Slice { of: receiver.whole().into(), offset: argument(offset), width }
            }
            ("replace_bit", Type::Bits(_), [index, bit]) => {
                let (index, bit) = (argument(index), argument(bit));
                Expr::ReplaceBit { of: receiver.whole().into(), index, bit }
            }
            _ => self.refuse_function(name),
        };
        Typed::new(expr, to)
    }

    fn refuse_operator(&self, symbol: &str, of: &str) -> ! {
        self.part.refuse(&format!(
            "uses the `{symbol}` of `{of}`, which is no operator of rust-hdl's; write it out in \
             `update`"
        ))
    }

    fn unary(&self, symbol: &str, operand: Typed<'a>) -> Typed<'a> {
        let (op, work_out): (_, fn(i128) -> i128) = match (symbol, operand.of) {
            (_, Type::User(name)) => self.refuse_operator(symbol, name),
            ("!", _) => (VerilogOpUnary::Not, |number| !number),
            _ => (VerilogOpUnary::Neg, i128::wrapping_neg),
        };
        let of = operand.of;
        let folded = operand.expr.number().and_then(|number| Typed::constant(work_out(number), of));
        folded.unwrap_or_else(|| Typed::new(Expr::Unary(op, operand.whole().into()), of))
    }

    fn binary(&self, symbol: &str, a: Typed<'a>, b: Typed<'a>, to: Type) -> Typed<'a> {
        let op = operation(symbol);
        if let (Type::User(name), _) | (_, Type::User(name)) = (a.of, b.of) {
            // A struct's derived order is not that of its bits.
            let is_derived =
                matches!(op, Binary::Eq | Binary::Ne) || is_comparison(op) && a.is_enum();
            if a.of != b.of || !is_derived {
                self.refuse_operator(symbol, name);
            }
        }

        // Beside `Bits`, a `u64` or a `bool` becomes `Bits`. A shift's amount keeps its type.
        let is_shift = matches!(op, Binary::Shl | Binary::Shr);
        let common = match b.of {
            _ if is_shift => to,
            Type::Bits(_) => b.of,
            _ => a.of,
        };
        let a = self.convert(a, common, symbol);
        let b = if is_shift { b } else { self.convert(b, common, symbol) };
        let folded = a.expr.number().zip(b.expr.number()).and_then(|(a, b)| fold(op, a, b));
        if let Some(constant) = folded.and_then(|number| Typed::constant(number, to)) {
            return constant;
        }
        if op == Binary::Mul && to != common {
            return Typed::new(Expr::Binary(op, a.whole().into(), b.whole().into()), to);
        }
        let shape = narrowed(op, &a, &b).unwrap_or(common.shape(a.shape.width));
        let expr = Expr::Exact(op, a.expr.into(), b.expr.into(), shape);
        Typed { shape: if is_comparison(op) { Shape::BIT } else { shape }, ..Typed::new(expr, to) }
    }
}

/// The shape of an operand, if the operation on integers gives the same result in that.
fn narrowed(op: Binary, a: &Typed, b: &Typed) -> Option<Shape> {
    let shape = if a.expr.number().is_some() { b.shape } else { a.shape };
    let fits = |operand: &Typed| match operand.expr.number() {
        Some(number) => number >> shape.width.min(127) == 0,
        None => operand.shape == shape,
    };
    let is_same = match op {
        Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl => false,
        Binary::Shr => a.expr.number().is_none(),
        _ => fits(a) && fits(b),
    };
    (is_same && matches!(a.of, Type::Integer(_))).then_some(shape)
}

/// Whether the function of this type name is one of rust-hdl's casts, or a `From::from`.
fn is_cast(function: &str) -> bool {
    let casts = [
        type_name_of_val(&theirs::bits::<1>),
        type_name_of_val(&theirs::bit_cast::<1, 1>),
        type_name_of_val(&theirs::signed_cast::<1>),
        type_name_of_val(&theirs::signed_bit_cast::<1, 1>),
        type_name_of_val(&theirs::unsigned_cast::<1>),
    ];
    casts.map(without_arguments).contains(&without_arguments(function))
        || function.contains("::convert::From<") && function.ends_with(">::from")
}

fn operation(symbol: &str) -> Binary {
    use Binary::*;

    let bitwise = if matches!(symbol, "&&" | "||") { &symbol[1..] } else { symbol };
    let all = [Add, Sub, Mul, And, Or, Xor, Shl, Shr, Eq, Ne, Lt, Le, Gt, Ge];
    all.into_iter().find(|op| op.symbol() == bitwise).expect("rust-hdl's macro rejects all others")
}
