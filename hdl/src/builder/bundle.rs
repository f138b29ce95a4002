//! Bundles: Rust types made of signals.

use std::fmt::{Display, Write};

use super::context::with;
use super::naming::LetMark;
use super::refuse::{IS_BUILDING, refuse};
use super::signal::Signal;
use super::slicing::concatenate;
use crate::netlist::Meaning;

/// A Rust value made of signals. Ports, registers, memories, multiplexers and pipelines take any
/// bundle where they take a signal.
///
/// Signals, tuples, arrays, vectors and options are bundles, and structs derive it:
///
/// ```
/// use cyclane_hdl::prelude::*;
///
/// #[derive(Bundle, Clone, Copy)]
/// struct Pixel {
///     luma: Signal,
///     opaque: Signal,
/// }
///
/// let netlist = Netlist::build("mask", || {
///     let clear = Pixel { luma: unsigned(8), opaque: bit() };
///     let pixel = input("pixel", clear);
///     output("shown", mux(pixel.opaque, pixel, clear));
/// })?;
/// assert_eq!(netlist.top().outputs[0].name, "shown_luma");
/// # Ok::<(), cyclane_hdl::Error>(())
/// ```
pub trait Bundle: Clone {
    /// A copy in which `visitor` has replaced each signal, always in the same order.
    fn map_signals(&self, visitor: &mut Visitor<'_>) -> Self;

    /// The constant of this type whose bits are all zero.
    fn zeroed(&self) -> Self {
        rebuild(self, zeros(self))
    }

    /// All its bits as one unsigned signal, the first field most significant.
    #[track_caller]
    fn pack(&self) -> Signal {
        concatenate(signals(self))
    }

    /// The value of this type that [`pack`](Self::pack)s to `bits`.
    #[track_caller]
    fn unpack(&self, bits: Signal) -> Self {
        rebuild(self, split(self, bits))
    }

    /// Names its signals, for names that no `let` in a [`hardware`](crate::hardware) function gives.
    fn named(self, name: &str) -> Self {
        name_bundle(&self, name, LetMark::START);
        self
    }
}

/// One signal of a bundle.
pub(crate) struct Leaf<'a> {
    pub signal: Signal,
    /// The field names down to it, joined by underscores.
    pub path: &'a str,
    /// Whether it is a wire that runs against the bundle's direction.
    pub flipped: bool,
}

/// Walks a [`Bundle`]. Only hand-written implementations of that trait meet it.
pub struct Visitor<'a> {
    path: String,
    flipped: bool,
    /// The length at which `path` ends in a prefix, which takes no underscore after it.
    prefix_end: usize,
    replace: &'a mut dyn FnMut(Leaf<'_>) -> Signal,
}

impl Visitor<'_> {
    /// Visits the field `name`.
    pub fn field<T: Bundle>(&mut self, name: impl Display, value: &T) -> T {
        let length = self.descend(&name);
        let mapped = value.map_signals(self);
        self.path.truncate(length);
        mapped
    }

    /// Adds `name` to the path, and returns the length that the path had.
    fn descend(&mut self, name: &dyn Display) -> usize {
        let length = self.path.len();
        let separator = if length == self.prefix_end { "" } else { "_" };
        write!(self.path, "{separator}{name}").expect("a string takes any text");
        length
    }

    /// Visits the one signal of a number type, and gives it the `meaning` that traces show.
    pub fn number(&mut self, bits: Signal, meaning: Meaning) -> Signal {
        bits.map_signals(self).meaning(meaning)
    }

    /// Puts `prefix` directly before the name of each field that `visit` visits, as in `awaddr`.
    pub(crate) fn prefixed<R>(&mut self, prefix: &str, visit: impl FnOnce(&mut Self) -> R) -> R {
        let length = self.descend(&prefix);
        let outer = std::mem::replace(&mut self.prefix_end, self.path.len());
        let result = visit(self);
        self.path.truncate(length);
        self.prefix_end = outer;
        result
    }

    /// Marks the signals that `visit` visits as driven by the bundle's receiver.
    pub(crate) fn reversed<R>(&mut self, visit: impl FnOnce(&mut Self) -> R) -> R {
        let outer = std::mem::replace(&mut self.flipped, true);
        let result = visit(self);
        self.flipped = outer;
        result
    }
}

/// A type-erased bundle. The builder works on these, so that little of it is monomorphized for each of
/// a user's types.
pub(crate) trait AnyBundle {
    fn show(&self, visitor: &mut Visitor<'_>);
    fn change(&mut self, visitor: &mut Visitor<'_>);
}

impl<T: Bundle> AnyBundle for T {
    fn show(&self, visitor: &mut Visitor<'_>) {
        self.map_signals(visitor);
    }

    fn change(&mut self, visitor: &mut Visitor<'_>) {
        *self = self.map_signals(visitor);
    }
}

fn visitor<'a>(name: &str, replace: &'a mut dyn FnMut(Leaf<'_>) -> Signal) -> Visitor<'a> {
    Visitor { path: name.to_owned(), flipped: false, prefix_end: 0, replace }
}

/// Shows each signal to `action`, under a path that starts with `name`.
pub(crate) fn for_each(bundle: &dyn AnyBundle, name: &str, mut action: impl FnMut(&Leaf<'_>)) {
    bundle.show(&mut visitor(name, &mut |leaf| {
        action(&leaf);
        leaf.signal
    }));
}

/// As [`for_each`], and what `replace` returns takes each signal's place.
pub(crate) fn replace_each(
    bundle: &mut dyn AnyBundle,
    name: &str,
    mut replace: impl FnMut(Leaf<'_>) -> Signal,
) {
    bundle.change(&mut visitor(name, &mut replace));
}

/// Names each signal of `bundle` by its path below `name`.
pub(crate) fn name_bundle(bundle: &dyn AnyBundle, name: &str, mark: LetMark) {
    if !IS_BUILDING.get() {
        return;
    }
    for_each(bundle, name, |leaf| {
        with(|context, _| {
            let scope = context.scope();
            if leaf.signal.scope == scope.id {
                scope.name_node(leaf.signal.node, leaf.path, name, mark);
            }
        });
    });
}

impl Signal {
    /// Names this like `sibling`, with `own` in place of its `ending`, until a `let` names it.
    pub(crate) fn named_after(self, sibling: Self, ending: &str, own: &str) -> Self {
        let name = with(|context, site| {
            let node = context.node(sibling, site);
            context.module()[node].name.clone()
        });
        let stem = name.as_deref().and_then(|name| name.strip_suffix(ending));
        self.named(&format!("{}{own}", stem.unwrap_or_default()))
    }
}

fn zeros(like: &dyn AnyBundle) -> Vec<Signal> {
    let mut zeros = Vec::new();
    for_each(like, "", |leaf| zeros.push(Signal::from_fn(leaf.signal.shape, |_| false)));
    zeros
}

#[track_caller]
fn split(like: &dyn AnyBundle, bits: Signal) -> Vec<Signal> {
    let mut parts = signals(like);
    let mut end: usize = parts.iter().map(|part| part.width()).sum();
    if end != bits.width() {
        refuse(format!("cannot unpack {} bits into a bundle of {end}", bits.width()));
    }
    for part in &mut parts {
        let start = end - part.width();
        *part = bits.bits(start..end).cast(part.shape.signed);
        end = start;
    }
    parts
}

/// The signals of a bundle that is plain data.
#[track_caller]
pub(crate) fn signals(bundle: &dyn AnyBundle) -> Vec<Signal> {
    let mut signals = Vec::new();
    let mut flipped = None;
    for_each(bundle, "", |leaf| {
        if leaf.flipped {
            flipped = Some(leaf.path.to_owned());
        }
        signals.push(leaf.signal);
    });
    if let Some(path) = flipped {
        refuse(format!(
            "`{path}` runs against its bundle, which therefore cannot be stored, chosen or delayed; use the other fields"
        ));
    }
    signals
}

/// The signals of two bundles of one type, paired.
#[track_caller]
pub(crate) fn pairs(a: &dyn AnyBundle, b: &dyn AnyBundle) -> Vec<(Signal, Signal)> {
    let (a, b) = (signals(a), signals(b));
    if a.len() != b.len() {
        refuse(format!("one bundle has {} signals and the other {}", a.len(), b.len()));
    }
    a.into_iter().zip(b).collect()
}

/// `like`, with its signals replaced by `signals`.
pub(crate) fn rebuild<T: Bundle>(like: &T, signals: Vec<Signal>) -> T {
    fn fill(bundle: &mut dyn AnyBundle, signals: Vec<Signal>) {
        let mut signals = signals.into_iter();
        replace_each(bundle, "", |_| signals.next().expect("one signal for each leaf"));
    }
    let mut bundle = like.clone();
    fill(&mut bundle, signals);
    bundle
}

impl Bundle for Signal {
    fn map_signals(&self, visitor: &mut Visitor<'_>) -> Self {
        (visitor.replace)(Leaf { signal: *self, path: &visitor.path, flipped: visitor.flipped })
    }
}

impl<T: Bundle, const N: usize> Bundle for [T; N] {
    fn map_signals(&self, visitor: &mut Visitor<'_>) -> Self {
        std::array::from_fn(|index| visitor.field(index, &self[index]))
    }
}

impl<T: Bundle> Bundle for Vec<T> {
    fn map_signals(&self, visitor: &mut Visitor<'_>) -> Self {
        self.iter().enumerate().map(|(index, item)| visitor.field(index, item)).collect()
    }
}

impl<T: Bundle> Bundle for Option<T> {
    fn map_signals(&self, visitor: &mut Visitor<'_>) -> Self {
        self.as_ref().map(|item| item.map_signals(visitor))
    }
}

impl Bundle for () {
    fn map_signals(&self, _: &mut Visitor<'_>) {}
}

macro_rules! tuples {
    ($(($($index:tt $type:ident),*))*) => {$(
        impl<$($type: Bundle),*> Bundle for ($($type,)*) {
            fn map_signals(&self, visitor: &mut Visitor<'_>) -> Self {
                ($(visitor.field($index, &self.$index),)*)
            }
        }
    )*};
}

tuples! {
    (0 A, 1 B)
    (0 A, 1 B, 2 C)
    (0 A, 1 B, 2 C, 3 D)
    (0 A, 1 B, 2 C, 3 D, 4 E)
    (0 A, 1 B, 2 C, 3 D, 4 E, 5 F)
}
