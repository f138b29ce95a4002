//! The signal: a handle to a node of the module under construction.

use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::netlist::{NodeId, Shape};

/// A value in hardware: some bits, signed or not.
///
/// Operators work as on Rust's `Wrapping` integers. Both sides must have the same shape, which the
/// result has too, and an integer literal takes the shape of the other side. Nothing is extended or
/// truncated unless the code says so.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// let built = Netlist::build("mismatch", || {
///     let byte = input("byte", unsigned(8));
///     assert_eq!([byte + 1, byte.widening_mul(byte)].map(Signal::width), [8, 16]);
///     output("sum", byte + byte.low(4));
/// });
/// assert!(built.unwrap_err().message().starts_with("`+` needs equal shapes"));
/// ```
#[derive(Clone, Copy)]
#[must_use = "a signal that nothing uses makes no hardware"]
pub struct Signal {
    pub(crate) scope: ScopeId,
    pub(crate) node: NodeId,
    pub(crate) shape: Shape,
    pub(crate) timing: Timing,
    /// Makes it `!Send`, since it indexes thread-local tables.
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
}

impl fmt::Debug for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.timing {
            Timing::Staged { stage, .. } => write!(f, "Signal({} at stage {stage})", self.shape),
            _ => write!(f, "Signal({})", self.shape),
        }
    }
}

/// The module that a signal belongs to. It is unique in the process, so a signal of another module or
/// build is always recognised.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct ScopeId(u64);

impl ScopeId {
    /// The scope of constants, which every module may use.
    pub const CONSTANTS: Self = Self(0);

    pub fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// An index into the design's pipelines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PipelineId(pub usize);

/// Which cycle a signal's value belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Timing {
    /// Any: a constant or a setting.
    Static,
    /// The present one.
    Plain,
    /// That of the item which is `stage` registers into a pipeline.
    Staged { pipeline: PipelineId, stage: usize },
}

impl Timing {
    pub fn stage(self) -> Option<usize> {
        match self {
            Self::Staged { stage, .. } => Some(stage),
            _ => None,
        }
    }
}
