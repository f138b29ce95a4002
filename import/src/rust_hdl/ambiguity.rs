//! Finds what is ambiguous in a body that went through rust-hdl's own `#[hdl_gen]`.
//!
//! That macro gives the same tree for programs that differ: it drops types, guards, the `=` of a
//! range, the names of functions, and the calls `index`, `to_bits` and `into`. A tree is imported
//! only if the Rust bodies that give it agree, wherever they do not panic. A signal is taken to keep
//! its width before `all()`, and within parentheses in an assignment of that width: a resizing by
//! `index().to_bits()` there panics on the signal's larger values, or makes `all()` constant.

use std::collections::HashSet;

use cyclane_hdl::Shape;
use rust_hdl_core::ast::*;
use rust_hdl_core::type_descriptor::{TypeDescriptor, TypeKind};

use super::body::{Expr, else_block};
use super::literal::integer_of;
use super::loops;
use super::resolver::{Counter, Resolver, with_indices};
use super::tree::{BlockTree, LogicBlock, members};
use super::value::{FACTOR, LONGEST_INDEX};

/// What a body has, and what the macro drops of it.
type Ambiguity = (&'static str, &'static str);

const LOOP: Ambiguity = (
    "a loop that may have other rounds than it seems to",
    "the `=` of an inclusive range, and any signal in a bound",
);
const GUARD: Ambiguity = ("a `match` whose arms may have guards", "guards");
const CALL: Ambiguity = ("a cast, or a function with a name like a cast's", "the function's name");
const WRAP: Ambiguity =
    ("arithmetic that may wrap", "`index()` and `to_bits()`, which set the width at which it does");
const LITERALS: Ambiguity = ("arithmetic on literals", "their types, which set where it wraps");
const USER_TYPE: Ambiguity =
    ("an operation on an enum or a struct", "the types that tell its own operations from yours");

/// Refuses `code` if it may mean something other than it seems to.
pub fn refuse_if_ambiguous(design: &BlockTree, part: &LogicBlock, code: &[VerilogStatement]) {
    let mut search = AmbiguityCheck { body: code, names: Resolver::new(design, part) };
    if let Err((construct, dropped)) = search.statements(code) {
        part.refuse(&format!(
            "has {construct}, and rust-hdl's own `#[hdl_gen]` drops {dropped}; add \
             `use cyclane::rust_hdl::prelude::hdl_gen;` to the block's module"
        ));
    }
}

#[derive(Clone, PartialEq)]
enum Inferred {
    Literal,
    /// A `bool` or a clock.
    Bool,
    /// With the shape of the signals in it, if they agree.
    Number(Option<Shape>),
    /// An enum or a struct, by its name.
    User(String),
}

impl Inferred {
    fn of(descriptor: &TypeDescriptor) -> Self {
        let number =
            |width: usize, signed| Self::Number(Some(Shape { width: width.max(1), signed }));
        match descriptor.kind {
            _ if ["Bit", "clock"].contains(&descriptor.name.as_str()) => Self::Bool,
            TypeKind::Bits(width) => number(width, false),
            TypeKind::Signed(width) => number(width, true),
            TypeKind::Enum(_) | TypeKind::Composite(_) => Self::User(descriptor.name.clone()),
        }
    }
}

/// What the surroundings of an expression say about its type.
#[derive(Clone, Copy, PartialEq)]
enum Expected {
    /// Nothing.
    Free,
    /// It is a `usize`.
    Position,
    /// It is of the target's type.
    Assigned(Shape),
    /// It is within parentheses there, so it may be wider, but its value must fit the target.
    Converted(Shape),
}

struct AmbiguityCheck<'a> {
    body: &'a [VerilogStatement],
    names: Resolver<'a>,
}

impl AmbiguityCheck<'_> {
    fn statements(&mut self, code: &[VerilogStatement]) -> Result<(), Ambiguity> {
        code.iter().try_for_each(|statement| match statement {
            VerilogStatement::Assignment(VerilogExpression::Signal(name), value) => {
                let target = &self.names.design.fields[self.names.target(&first(name))];
                let place = Expected::Assigned(target.shape);
                merge(Inferred::of(&target.descriptor), self.kind(value, place)?).map(drop)
            }
            VerilogStatement::SliceAssignment { base, width, offset, replacement } => {
                let member = self.member(base, *width, offset).ok_or(USER_TYPE)?;
                let place = Expected::Assigned(Shape::unsigned(*width));
                merge(member, self.kind(replacement, place)?).map(drop)
            }
            VerilogStatement::Assignment(..) => Err(USER_TYPE),
            VerilogStatement::If(conditional) => {
                self.number(&conditional.test, Expected::Free)?;
                self.statements(&conditional.then)?;
                self.statements(else_block(conditional))
            }
            VerilogStatement::Match(cases) => self.cases(cases),
            VerilogStatement::Loop(repeated) => self.repeated(repeated),
            VerilogStatement::Macro(code) => self.statements(code),
            VerilogStatement::Link(_) | VerilogStatement::Comment(_) => Ok(()),
        })
    }

    fn repeated(&mut self, repeated: &VerilogLoop) -> Result<(), Ambiguity> {
        if !loops::is_certain(&mut self.names, self.body, repeated) {
            return Err(LOOP);
        }
        let [from, to] = [&repeated.from, &repeated.to].map(|end| Some(integer_of(end)?.0));
        if from >= to {
            return Ok(());
        }
        let name = repeated.index.clone();
        self.names.counters.push(Counter { name, value: 0, is_long: false });
        self.statements(&repeated.block)?;
        self.names.counters.pop();
        Ok(())
    }

    /// Rust wants an arm without a guard for every value. So there is no guard if each value has
    /// just one arm.
    fn cases(&mut self, cases: &VerilogMatch) -> Result<(), Ambiguity> {
        let mut seen = HashSet::new();
        for case in &cases.cases {
            // The same variant can be spelled with paths of different lengths.
            let pattern = case.condition.rsplit('$').next().map(str::trim);
            if case.condition == "default" || !seen.insert(pattern) {
                return Err(GUARD);
            }
            self.statements(&case.block)?;
        }
        self.kind(&cases.test, Expected::Free).map(drop)
    }

    /// The kind of the field that these bits of a struct are. The tree loses a field's sign.
    fn member(
        &self,
        of: &VerilogExpression,
        width: usize,
        at: &VerilogExpression,
    ) -> Option<Inferred> {
        let (VerilogExpression::Signal(name), VerilogExpression::Literal(at)) = (of, at) else {
            return None;
        };
        let whole = &self.names.design.fields[self.names.element(&first(name))?];
        // The macro gives a field's offset as a `usize`, which a number in a call is not.
        let (at, _) = integer_of(at).filter(|&(_, bits)| bits == usize::BITS as usize)?;
        let wanted = at as usize..at as usize + width;
        let (_, field, _) = members(&whole.descriptor.kind).find(|(.., bits)| *bits == wanted)?;
        (!matches!(field.kind, TypeKind::Signed(_))).then(|| Inferred::of(field))
    }

    /// The kind of an expression that must be no enum or struct.
    fn number(
        &self,
        expression: &VerilogExpression,
        place: Expected,
    ) -> Result<Inferred, Ambiguity> {
        match self.kind(expression, place)? {
            Inferred::User(_) => Err(USER_TYPE),
            kind => Ok(kind),
        }
    }

    /// The shape of the receiver of a method.
    fn receiver(&self, expression: &VerilogExpression) -> Result<Shape, Ambiguity> {
        match self.number(expression, Expected::Free)? {
            Inferred::Number(Some(shape)) => Ok(shape),
            Inferred::Literal => Err(LITERALS),
            _ => Err(WRAP),
        }
    }

    fn kind(&self, expression: &VerilogExpression, place: Expected) -> Result<Inferred, Ambiguity> {
        match expression {
            VerilogExpression::Signal(name) => Ok(match self.names.value(&first(name)) {
                Expr::Read(id) => Inferred::of(&self.names.design.fields[id].descriptor),
                Expr::Integer { .. } => Inferred::Literal,
                _ => Inferred::User(name.rsplit('$').nth(1).unwrap_or_default().trim().to_owned()),
            }),
            VerilogExpression::Literal(literal) => match integer_of(literal) {
                Some((_, 1)) => Ok(Inferred::Bool),
                _ => Ok(Inferred::Literal),
            },
            VerilogExpression::Cast(..)
            | VerilogExpression::Signed(_)
            | VerilogExpression::Unsigned(_) => Err(CALL),
            VerilogExpression::Paren(inner) => match place {
                Expected::Assigned(shape) | Expected::Converted(shape) => {
                    self.kind(inner, Expected::Converted(shape))
                }
                Expected::Free | Expected::Position => self.kind(inner, Expected::Free),
            },
            VerilogExpression::Unary(op @ (VerilogOpUnary::Not | VerilogOpUnary::Neg), operand) => {
                let place = if place == Expected::Position { Expected::Free } else { place };
                match (op, self.number(operand, place)?) {
                    (VerilogOpUnary::Not, kind @ Inferred::Bool)
                    | (VerilogOpUnary::Neg, kind @ Inferred::Literal) => Ok(kind),
                    (_, kind) => wrapping(kind, place),
                }
            }
            VerilogExpression::Unary(_, of) => self.receiver(of).map(|_| Inferred::Bool),
            VerilogExpression::Index(of, index) => self
                .receiver(of)
                .and(self.number(index, Expected::Position))
                .map(|_| Inferred::Bool),
            VerilogExpression::Slice(of, width, offset) => {
                if let Some(member) = self.member(of, *width, offset) {
                    return Ok(member);
                }
                let shape = Shape { width: *width, ..self.receiver(of)? };
                self.number(offset, Expected::Position).map(|_| Inferred::Number(Some(shape)))
            }
            VerilogExpression::IndexReplace(of, index, bit) => {
                self.number(index, Expected::Position).and(self.number(bit, Expected::Free))?;
                wrapping(Inferred::Number(Some(self.receiver(of)?)), place)
            }
            VerilogExpression::Binary(a, op, b) => self.binary(a, op, b, place),
        }
    }

    fn binary(
        &self,
        a: &VerilogExpression,
        op: &VerilogOp,
        b: &VerilogExpression,
        place: Expected,
    ) -> Result<Inferred, Ambiguity> {
        use VerilogOp::*;

        let both = |place| merge(self.number(a, place)?, self.number(b, place)?);
        match op {
            Eq | Ne => merge(self.kind(a, Expected::Free)?, self.kind(b, Expected::Free)?)
                .map(|_| Inferred::Bool),
            Lt | Le | Gt | Ge | LogicalAnd | LogicalOr => {
                both(Expected::Free).map(|_| Inferred::Bool)
            }
            BitAnd | BitOr | BitXor => both(place),
            Add | Sub | Mul if place == Expected::Position => both(place),
            Add | Sub => wrapping(both(place)?, place),
            // A product has all its bits, on `Bits` and on integers.
            Mul => Ok(match (self.number(a, Expected::Free)?, self.number(b, Expected::Free)?) {
                (Inferred::Number(Some(a)), Inferred::Number(Some(b)))
                    if a == b && a.width == FACTOR =>
                {
                    Inferred::Number(Some(Shape { width: 2 * FACTOR, ..a }))
                }
                (Inferred::Literal, Inferred::Literal) => return Err(LITERALS),
                _ => Inferred::Number(None),
            }),
            Shl => self.number(b, Expected::Free).and(wrapping(self.number(a, place)?, place)),
            // It brings down the bits by which a wider type would differ.
            Shr => {
                let place = if let Expected::Assigned(_) = place { place } else { Expected::Free };
                self.number(b, Expected::Free)?;
                match self.number(a, place)? {
                    Inferred::Literal => Err(LITERALS),
                    kind => Ok(kind),
                }
            }
        }
    }
}

/// `name` with 0 for each index. The elements of an array have one type, so that stands for all.
fn first(name: &str) -> String {
    with_indices(name, |_| Some(0)).unwrap_or_else(|| name.to_owned())
}

/// The kind of an operation on `a` and `b`.
fn merge(a: Inferred, b: Inferred) -> Result<Inferred, Ambiguity> {
    match (a, b) {
        (a, b) if a == b => Ok(a),
        (Inferred::User(_), _) | (_, Inferred::User(_)) => Err(USER_TYPE),
        (Inferred::Number(_), Inferred::Number(_)) => Ok(Inferred::Number(None)),
        (kind @ Inferred::Number(_), _) | (_, kind @ Inferred::Number(_)) => Ok(kind),
        _ => Ok(Inferred::Bool),
    }
}

/// `kind`, as the result of an operation that depends on its width, if that width is certain.
fn wrapping(kind: Inferred, place: Expected) -> Result<Inferred, Ambiguity> {
    match (&kind, place) {
        // These have no `index()`.
        (Inferred::Number(Some(shape)), _) if shape.signed || shape.width > LONGEST_INDEX => {
            Ok(kind)
        }
        (
            Inferred::Number(Some(shape)),
            Expected::Assigned(target) | Expected::Converted(target),
        ) if *shape == target => Ok(kind),
        (Inferred::Literal, _) => Err(LITERALS),
        _ => Err(WRAP),
    }
}
