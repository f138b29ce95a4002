//! Operations that select, join, extend and annotate the bits of signals.

use std::ops::{Bound, RangeBounds};

use super::constant::checked_width;
use super::context::with;
use super::refuse::{IS_BUILDING, refuse};
use super::signal::{ScopeId, Signal};
use crate::netlist::{Meaning, NodeId, Op, Shape, Unary};

impl Signal {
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
            let name = self.describe();
            refuse(format!("{name} is {}, so it has no bits {start}..{end}", self.shape));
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
            let (name, shape) = (self.describe(), self.shape);
            refuse(format!("{name} is {shape}, too wide to widen to {width} bits; use `low`"));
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
        concatenate(vec![self; count])
    }

    /// Attaches a synthesis attribute, such as `mark_debug`. The signal is then kept even if unused.
    #[track_caller]
    pub fn attribute(self, name: &str, value: &str) -> Self {
        let attribute = checked_attribute(name, value);
        let marked = if self.value().is_some() { self.derive(self.shape, Op::Alias) } else { self };
        with(|context, site| {
            let node = context.node(marked, site);
            context.module()[node].attributes.push(attribute);
        });
        marked
    }

    /// Says what the bits stand for, so that traces and messages show a number or a name.
    pub fn meaning(self, meaning: Meaning) -> Self {
        if IS_BUILDING.get() {
            with(|context, _| {
                if context.scope().id == self.scope {
                    context.module()[self.node].meaning = meaning;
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

    /// How an error refers to this signal.
    #[track_caller]
    pub(crate) fn describe(self) -> String {
        with(|context, _| context.describe(self))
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
