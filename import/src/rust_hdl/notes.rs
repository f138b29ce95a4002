//! What Cyclane's `#[hdl_gen]` notes about a body, beyond rust-hdl's syntax tree: each expression
//! with its Rust types, the rounds of each loop, and each guard. Only that macro's code uses this.

use std::any::{Any, type_name};
use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::Range;

pub use cyclane_hdl_macros::discard;
use rust_hdl_core::constant::Constant;
pub use rust_hdl_core::prelude::hdl_gen as rust_hdl_gen;

thread_local! {
    /// While an import calls a block's `hdl`, the place for what rust-hdl's result cannot hold: the
    /// notes on a body, or a netlist. A `dyn Block` has no other way to show its type.
    static ASKED: RefCell<Option<Option<Box<dyn Any>>>> = const { RefCell::new(None) };
}

/// The result of `hdl`, with what it has given to [`answer`].
pub(super) fn ask<T>(hdl: impl FnOnce() -> T) -> (T, Option<Box<dyn Any>>) {
    let outer = ASKED.replace(Some(None));
    (hdl(), ASKED.replace(outer).flatten())
}

/// Hands over `extra`, if an import asks.
pub(super) fn answer<T: Any>(extra: impl FnOnce() -> T) -> Option<()> {
    ASKED.with_borrow(Option::is_some).then(|| ASKED.set(Some(Some(Box::new(extra())))))
}

/// Hands over the notes if an import asks. It returns the start of the empty loop that calls it,
/// which is the first statement of the tree.
pub fn offer(notes: impl FnOnce() -> Vec<Note>) -> usize {
    answer(|| Vec::from_iter([Note::default()].into_iter().chain(notes())));
    0
}

/// The note on one statement. The default adds nothing to the tree.
#[derive(Default)]
pub struct Note {
    /// The value of an assignment, the condition of an `if`, or the subject of a `match`.
    pub(super) term: Option<Term>,
    pub(super) rounds: Option<Range<i128>>,
    /// The body of a loop, the two branches of an `if`, or the arms of a `match` with their guards.
    pub(super) branches: Vec<(Option<Term>, Vec<Note>)>,
    /// Why the statement cannot be imported.
    pub(super) fault: Option<&'static str>,
}

impl Note {
    pub(super) const NONE: &Self =
        &Self { term: None, rounds: None, branches: Vec::new(), fault: None };

    pub fn assignment(value: Term) -> Self {
        Self { term: Some(value), ..Self::default() }
    }

    pub fn conditional(test: Term, then: Vec<Self>, otherwise: Vec<Self>) -> Self {
        Self::cases(test, vec![(None, then), (None, otherwise)])
    }

    pub fn cases(subject: Term, branches: Vec<(Option<Term>, Vec<Self>)>) -> Self {
        Self { term: Some(subject), branches, ..Self::default() }
    }

    /// `read` has the types of the block's fields that the bounds read.
    pub fn repeated(rounds: Range<i128>, read: &[&str], body: Vec<Self>) -> Self {
        if read.iter().any(|field| without_arguments(field) != generic_name::<Constant<bool>>()) {
            return Self::refused(
                "has a loop whose bounds may depend on a signal; loop over a fixed range, with an \
                 `if` inside",
            );
        }
        Self { rounds: Some(rounds), branches: vec![(None, body)], ..Self::default() }
    }

    pub fn refused(fault: &'static str) -> Self {
        Self { fault: Some(fault), ..Self::default() }
    }

    /// The notes on the statements of the branch `index`.
    pub(super) fn branch(&self, index: usize) -> &[Self] {
        self.branches.get(index).map_or(&[], |(_, notes)| notes)
    }
}

/// An expression.
pub struct Term {
    pub(super) form: Form,
    pub(super) text: &'static str,
    pub(super) type_name: &'static str,
    pub(super) operands: Vec<Term>,
}

/// The kind of a [`Term`], which says what its text and its operands are.
#[derive(Clone, Copy)]
pub enum Form {
    /// In decimal. A `bool` is 0 or 1.
    Literal,
    /// With `$` for `::`.
    Path,
    /// The `val()` of a field, named as in the syntax tree.
    Signal,
    /// A field of the operand.
    Member,
    Operator,
    /// The receiver is the first operand.
    Method,
    /// The function is the first operand.
    Call,
    Unknown,
}

impl Term {
    pub fn unknown(text: &'static str) -> Self {
        Self { form: Form::Unknown, text, type_name: "", operands: Vec::new() }
    }
}

/// Takes on the type of what it passes.
pub struct Slot<T>(PhantomData<T>);

impl<T> Default for Slot<T> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<T> Slot<T> {
    pub fn pass(&self, value: T) -> T {
        value
    }

    pub fn term(&self, form: Form, text: &'static str, operands: Vec<Term>) -> Term {
        Term { form, text, type_name: type_name::<T>(), operands }
    }

    pub fn rounds(&self, start: T, end: T, is_inclusive: bool) -> Range<i128>
    where
        T: TryInto<i128>,
    {
        let [start, end] = [start, end].map(|bound| bound.try_into().unwrap_or(i128::MAX));
        start..end.saturating_add(is_inclusive.into())
    }
}

/// Infers types as an assignment does, where the target cannot be written.
pub fn assign<T>(_: &T, _: T) {}

/// The path of a generic type or function. Such names are only compared with others of the same
/// compiler, so their exact form does not matter.
pub(super) fn without_arguments(name: &str) -> &str {
    name.split('<').next().unwrap_or(name)
}

pub(super) fn generic_name<T>() -> &'static str {
    without_arguments(type_name::<T>())
}
