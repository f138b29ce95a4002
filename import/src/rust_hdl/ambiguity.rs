//! Finds what is ambiguous in a body that went through rust-hdl's own `#[hdl_gen]`.
//!
//! That macro gives the same tree for programs that differ: it drops types, guards, the `=` of a
//! range, the names of functions, and the calls `index`, `to_bits` and `into`. A tree is imported
//! only if the Rust bodies that give it agree, wherever they do not panic. A signal is taken to keep
//! its width before `all()`, and within parentheses in an assignment of that width: a resizing by
//! `index().to_bits()` there panics on the signal's larger values, or makes `all()` constant.

use std::collections::HashSet;

use cyclane_hdl::{Shape, refuse};
use rust_hdl_core::ast::{
    VerilogBlockOrConditional as Else, VerilogExpression, VerilogLoop, VerilogMatch, VerilogOp,
    VerilogOpUnary, VerilogStatement,
};
use rust_hdl_core::type_descriptor::{TypeDescriptor, TypeKind};

use super::literal::integer_of;
use super::loops;
use super::names::{Counter, Names, with_indices};
use super::syntax::Expr;
use super::typed::width_of;
use super::value::{FACTOR, LONGEST_INDEX};
use super::walk::{Design, Part};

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
pub(super) fn refuse_if_ambiguous(design: &Design, part: &Part, code: &[VerilogStatement]) {
    let mut search = Search { design, body: code, names: Names::new(design, part) };
    if let Err((construct, dropped)) = search.statements(code) {
        refuse(format!(
            "`{}` has {construct}, and rust-hdl's own `#[hdl_gen]` drops {dropped}; add \
             `use cyclane::rust_hdl::prelude::hdl_gen;` to the block's module",
            part.path
        ));
    }
}

#[derive(Clone, PartialEq)]
enum Kind {
    Literal,
    /// A `bool` or a clock.
    Bool,
    /// With the shape of the signals in it, if they agree.
    Number(Option<Shape>),
    /// An enum or a struct, by its name.
    User(String),
}

impl Kind {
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
enum Place {
    /// Nothing.
    Free,
    /// It is a `usize`.
    Position,
    /// It is of the target's type.
    Assigned(Shape),
    /// It is within parentheses there, so it may be wider, but its value must fit the target.
    Converted(Shape),
}

struct Search<'a> {
    design: &'a Design,
    body: &'a [VerilogStatement],
    names: Names<'a>,
}

impl Search<'_> {
    fn statements(&mut self, code: &[VerilogStatement]) -> Result<(), Ambiguity> {
        code.iter().try_for_each(|statement| match statement {
            VerilogStatement::Assignment(VerilogExpression::Signal(name), value) => {
                let target = &self.design.fields[self.names.target(&first(name))];
                let place = Place::Assigned(target.shape);
                merge(Kind::of(&target.descriptor), self.kind(value, place)?).map(drop)
            }
            VerilogStatement::SliceAssignment { base, width, offset, replacement } => {
                let member = self.member(base, *width, offset).ok_or(USER_TYPE)?;
                let place = Place::Assigned(Shape::unsigned(*width));
                merge(member, self.kind(replacement, place)?).map(drop)
            }
            VerilogStatement::Assignment(..) => Err(USER_TYPE),
            VerilogStatement::If(conditional) => {
                self.number(&conditional.test, Place::Free)?;
                self.statements(&conditional.then)?;
                match &conditional.otherwise {
                    Else::None => Ok(()),
                    Else::Block(code) => self.statements(code),
                    Else::Conditional(next) => self.statements(std::slice::from_ref(next)),
                }
            }
            VerilogStatement::Match(cases) => self.cases(cases),
            VerilogStatement::Loop(repeated) => self.repeated(repeated),
            VerilogStatement::Macro(code) => self.statements(code),
            VerilogStatement::Link(_) | VerilogStatement::Comment(_) => Ok(()),
        })
    }

    fn repeated(&mut self, repeated: &VerilogLoop) -> Result<(), Ambiguity> {
        if !loops::is_certain(self.design, &mut self.names, self.body, repeated) {
            return Err(LOOP);
        }
        if integer_of(&repeated.from).map(|from| from.0) >= integer_of(&repeated.to).map(|to| to.0)
        {
            return Ok(());
        }
        self.names.counters.push(Counter {
            name: repeated.index.clone(),
            value: 0,
            is_long: false,
        });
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
        self.kind(&cases.test, Place::Free).map(drop)
    }

    /// The kind of the field that these bits of a struct are. The tree loses a field's sign.
    fn member(&self, of: &VerilogExpression, width: usize, at: &VerilogExpression) -> Option<Kind> {
        let (VerilogExpression::Signal(name), VerilogExpression::Literal(at)) = (of, at) else {
            return None;
        };
        let whole = &self.design.fields[self.names.element(&first(name))?];
        let TypeKind::Composite(fields) = &whole.descriptor.kind else { return None };
        // The macro gives a field's offset as a `usize`, which a number in a call is not.
        let (at, _) = integer_of(at).filter(|&(_, bits)| bits == usize::BITS as usize)?;
        let (at, mut end) = (at as usize, 0);
        let field = fields.iter().map(|field| &field.kind).find(|field| {
            end += width_of(&field.kind);
            end == at + width && width_of(&field.kind) == width
        })?;
        (!matches!(field.kind, TypeKind::Signed(_))).then(|| Kind::of(field))
    }

    /// The kind of an expression that must be no enum or struct.
    fn number(&self, expression: &VerilogExpression, place: Place) -> Result<Kind, Ambiguity> {
        match self.kind(expression, place)? {
            Kind::User(_) => Err(USER_TYPE),
            kind => Ok(kind),
        }
    }

    /// The shape of the receiver of a method.
    fn receiver(&self, expression: &VerilogExpression) -> Result<Shape, Ambiguity> {
        match self.number(expression, Place::Free)? {
            Kind::Number(Some(shape)) => Ok(shape),
            Kind::Literal => Err(LITERALS),
            _ => Err(WRAP),
        }
    }

    fn kind(&self, expression: &VerilogExpression, place: Place) -> Result<Kind, Ambiguity> {
        match expression {
            VerilogExpression::Signal(name) => Ok(match self.names.value(&first(name)) {
                Expr::Read(id) => Kind::of(&self.design.fields[id].descriptor),
                Expr::Integer { .. } => Kind::Literal,
                _ => Kind::User(name.rsplit('$').nth(1).unwrap_or_default().trim().to_owned()),
            }),
            VerilogExpression::Literal(literal) => match integer_of(literal) {
                Some((_, 1)) => Ok(Kind::Bool),
                _ => Ok(Kind::Literal),
            },
            VerilogExpression::Cast(..)
            | VerilogExpression::Signed(_)
            | VerilogExpression::Unsigned(_) => Err(CALL),
            VerilogExpression::Paren(inner) => match place {
                Place::Assigned(shape) | Place::Converted(shape) => {
                    self.kind(inner, Place::Converted(shape))
                }
                Place::Free | Place::Position => self.kind(inner, Place::Free),
            },
            VerilogExpression::Unary(op @ (VerilogOpUnary::Not | VerilogOpUnary::Neg), operand) => {
                let place = if place == Place::Position { Place::Free } else { place };
                match (op, self.number(operand, place)?) {
                    (VerilogOpUnary::Not, kind @ Kind::Bool)
                    | (VerilogOpUnary::Neg, kind @ Kind::Literal) => Ok(kind),
                    (_, kind) => wrapping(kind, place),
                }
            }
            VerilogExpression::Unary(_, of) => self.receiver(of).map(|_| Kind::Bool),
            VerilogExpression::Index(of, index) => {
                self.receiver(of).and(self.number(index, Place::Position)).map(|_| Kind::Bool)
            }
            VerilogExpression::Slice(of, width, offset) => {
                if let Some(member) = self.member(of, *width, offset) {
                    return Ok(member);
                }
                let shape = Shape { width: *width, ..self.receiver(of)? };
                self.number(offset, Place::Position).map(|_| Kind::Number(Some(shape)))
            }
            VerilogExpression::IndexReplace(of, index, bit) => {
                self.number(index, Place::Position).and(self.number(bit, Place::Free))?;
                wrapping(Kind::Number(Some(self.receiver(of)?)), place)
            }
            VerilogExpression::Binary(a, op, b) => self.binary(a, op, b, place),
        }
    }

    fn binary(
        &self,
        a: &VerilogExpression,
        op: &VerilogOp,
        b: &VerilogExpression,
        place: Place,
    ) -> Result<Kind, Ambiguity> {
        use VerilogOp::*;

        let both = |place| merge(self.number(a, place)?, self.number(b, place)?);
        match op {
            Eq | Ne => {
                merge(self.kind(a, Place::Free)?, self.kind(b, Place::Free)?).map(|_| Kind::Bool)
            }
            Lt | Le | Gt | Ge | LogicalAnd | LogicalOr => both(Place::Free).map(|_| Kind::Bool),
            BitAnd | BitOr | BitXor => both(place),
            Add | Sub | Mul if place == Place::Position => both(place),
            Add | Sub => wrapping(both(place)?, place),
            // A product has all its bits, on `Bits` and on integers.
            Mul => Ok(match (self.number(a, Place::Free)?, self.number(b, Place::Free)?) {
                (Kind::Number(Some(a)), Kind::Number(Some(b))) if a == b && a.width == FACTOR => {
                    Kind::Number(Some(Shape { width: 2 * FACTOR, ..a }))
                }
                (Kind::Literal, Kind::Literal) => return Err(LITERALS),
                _ => Kind::Number(None),
            }),
            Shl => self.number(b, Place::Free).and(wrapping(self.number(a, place)?, place)),
            // It brings down the bits by which a wider type would differ.
            Shr => {
                let place = if let Place::Assigned(_) = place { place } else { Place::Free };
                self.number(b, Place::Free)?;
                match self.number(a, place)? {
                    Kind::Literal => Err(LITERALS),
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
fn merge(a: Kind, b: Kind) -> Result<Kind, Ambiguity> {
    match (a, b) {
        (a, b) if a == b => Ok(a),
        (Kind::User(_), _) | (_, Kind::User(_)) => Err(USER_TYPE),
        (Kind::Number(_), Kind::Number(_)) => Ok(Kind::Number(None)),
        (kind @ Kind::Number(_), _) | (_, kind @ Kind::Number(_)) => Ok(kind),
        _ => Ok(Kind::Bool),
    }
}

/// `kind`, as the result of an operation that depends on its width, if that width is certain.
fn wrapping(kind: Kind, place: Place) -> Result<Kind, Ambiguity> {
    match (&kind, place) {
        // These have no `index()`.
        (Kind::Number(Some(shape)), _) if shape.signed || shape.width > LONGEST_INDEX => Ok(kind),
        (Kind::Number(Some(shape)), Place::Assigned(target) | Place::Converted(target))
            if *shape == target =>
        {
            Ok(kind)
        }
        (Kind::Literal, _) => Err(LITERALS),
        _ => Err(WRAP),
    }
}
