//! Signals, and the operations that rearrange their bits.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use super::bundle::Hardware;
use super::constant::checked_width;
use super::context::{is_building, with};
use super::pipeline::Timing;
use super::scope::ScopeId;
use crate::error::refuse_at;
use crate::netlist::{Meaning, NodeId, Op, Shape, Unary};
use crate::refuse;

/// A value in hardware: some bits, signed or not.
///
/// Operators work as on Rust's `Wrapping` integers. Both sides must have the same shape, which the
/// result has too, and an integer literal takes the shape of the other side. Nothing is extended or
/// truncated unless the code says so.
#[derive(Clone, Copy)]
#[must_use = "a signal that nothing uses makes no hardware"]
pub struct Signal {
    pub(crate) scope: ScopeId,
    pub(crate) node: NodeId,
    pub(crate) shape: Shape,
    pub(crate) timing: Timing,
    /// A signal indexes tables of the thread that made it.
    pub(crate) thread: PhantomData<*const ()>,
}

impl Signal {
    pub(crate) fn new(scope: ScopeId, node: NodeId, shape: Shape, timing: Timing) -> Self {
        Self { scope, node, shape, timing, thread: PhantomData }
    }

    /// The width and signedness.
    pub fn shape(self) -> Shape {
        self.shape
    }

    /// The number of bits.
    pub fn width(self) -> usize {
        self.shape.width
    }

    /// The bits in `range`, unsigned. Bit 0 is the least significant.
    #[track_caller]
    pub fn bits(self, range: impl RangeBounds<usize>) -> Self {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.width(),
        };
        if start >= end || end > self.width() {
            with(|context, site| {
                let name = context.describe(self);
                refuse_at(
                    site,
                    format!("{name} is {}, so it has no bits {start}..{end}", self.shape),
                )
            })
        }
        let shape = Shape::unsigned(end - start);
        match self.value() {
            Some(value) => Self::from_fn(shape, |index| value.bit(start + index)),
            None if shape.width == self.width() => self.as_unsigned(),
            None => self.derive(shape, |node| Op::Slice(node, start)),
        }
    }

    /// Bit `index`.
    #[track_caller]
    pub fn bit(self, index: usize) -> Self {
        self.bits(index..=index)
    }

    /// The most significant bit: the sign, if there is one.
    #[track_caller]
    pub fn msb(self) -> Self {
        self.high(1)
    }

    /// The `width` most significant bits, unsigned.
    #[track_caller]
    pub fn high(self, width: usize) -> Self {
        let start = self.width().saturating_sub(width);
        self.bits(start..start + width)
    }

    /// Truncates to the `width` least significant bits, and keeps the signedness.
    #[track_caller]
    pub fn low(self, width: usize) -> Self {
        if width == self.width() { self } else { self.bits(..width).cast(self.shape.signed) }
    }

    /// Extends to `width` bits, with zeros or, if signed, with the sign.
    #[track_caller]
    pub fn widen(self, width: usize) -> Self {
        if width < self.width() {
            with(|context, site| {
                let name = context.describe(self);
                refuse_at(
                    site,
                    format!(
                        "{name} is {}, too wide to widen to {width} bits; use `low`",
                        self.shape
                    ),
                )
            })
        }
        let shape = Shape { width: checked_width(width), ..self.shape };
        match self.value() {
            _ if width == self.width() => self,
            Some(value) if shape.signed => {
                Self::from_fn(shape, |i| value.bit(i.min(self.width() - 1)))
            }
            Some(value) => Self::from_fn(shape, |index| value.bit(index)),
            None => self.derive(shape, |node| Op::Unary(Unary::Extend, node)),
        }
    }

    /// Widens or truncates, as Rust's `as` does. For code that is generic in its widths.
    #[track_caller]
    pub fn resize(self, width: usize) -> Self {
        if width < self.width() { self.low(width) } else { self.widen(width) }
    }

    /// The same bits, read as two's complement.
    #[track_caller]
    pub fn as_signed(self) -> Self {
        self.cast(true)
    }

    /// The same bits, read as unsigned.
    #[track_caller]
    pub fn as_unsigned(self) -> Self {
        self.cast(false)
    }

    /// `count` copies side by side.
    #[track_caller]
    pub fn repeat(self, count: usize) -> Self {
        checked_width(self.width().saturating_mul(count));
        cat(std::iter::repeat_n(self, count))
    }

    /// Attaches a synthesis attribute, such as `mark_debug`. The signal is then kept even if unused.
    #[track_caller]
    pub fn attribute(self, name: &str, value: &str) -> Self {
        let attribute = checked_attribute(name, value);
        let marked = if self.value().is_some() { self.derive(self.shape, Op::Alias) } else { self };
        with(|context, site| {
            let node = context.node(marked, site);
            context.scope().nodes[node.index()].attributes.push(attribute);
        });
        marked
    }

    /// Says what the bits stand for, so that traces and messages show a number or a name.
    pub fn meaning(self, meaning: Meaning) -> Self {
        if is_building() {
            with(|context, _| {
                let scope = context.scope();
                if scope.id == self.scope {
                    scope.nodes[self.node.index()].meaning = meaning;
                }
            });
        }
        self
    }

    /// The same bits, `signed` or not.
    #[track_caller]
    pub fn cast(self, signed: bool) -> Self {
        let shape = Shape { signed, ..self.shape };
        if shape == self.shape || self.scope == ScopeId::CONSTANTS {
            Self { shape, ..self }
        } else {
            self.derive(shape, Op::Alias)
        }
    }

    /// A new node that depends on this one alone.
    #[track_caller]
    pub(crate) fn derive(self, shape: Shape, op: impl FnOnce(NodeId) -> Op) -> Self {
        with(|context, site| {
            let node = context.node(self, site);
            context.add(op(node), shape, self.timing, site)
        })
    }
}

impl fmt::Debug for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.timing {
            Timing::Staged { stage, .. } => write!(f, "Signal({} at stage {stage})", self.shape),
            _ => write!(f, "Signal({})", self.shape),
        }
    }
}

/// The parts side by side, the first most significant, as in Verilog. The result is unsigned.
#[track_caller]
pub fn cat(parts: impl IntoIterator<Item: Hardware<Value = Signal>>) -> Signal {
    let mut signals = Vec::new();
    for part in parts {
        signals.push(part.value_of());
    }
    concatenate(signals)
}

#[track_caller]
pub(crate) fn concatenate(mut parts: Vec<Signal>) -> Signal {
    let shape = Shape::unsigned(checked_width(parts.iter().map(|part| part.width()).sum()));
    if let [part] = parts[..] {
        return part.as_unsigned();
    }
    if let Some(values) = parts.iter().rev().map(|part| part.value()).collect::<Option<Vec<_>>>() {
        let bits: Vec<bool> =
            values.iter().flat_map(|value| (0..value.width()).map(|i| value.bit(i))).collect();
        return Signal::from_fn(shape, |index| bits[index]);
    }
    with(|context, site| {
        let timing = context.align(&mut parts, site);
        let nodes = parts.iter().map(|&part| context.node(part, site)).collect();
        context.add(Op::Concat(nodes), shape, timing, site)
    })
}

#[track_caller]
pub(crate) fn checked_attribute(name: &str, value: &str) -> (String, String) {
    if !crate::verilog::is_identifier(name) {
        refuse(format!("an attribute's name must be a plain identifier, which {name:?} is not"));
    }
    (name.to_owned(), value.to_owned())
}
