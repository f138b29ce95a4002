//! Exception flags, and whether a unit has them.

use cyclane_hdl::Visitor;
use cyclane_hdl::prelude::*;

use crate::operators::operators;

/// The exceptions that an operation raised.
///
/// They [pack](Bundle::pack) into five bits as in RISC-V's `fflags` and Berkeley TestFloat, and `|`
/// gathers those of several operations.
#[derive(Bundle, Clone, Copy, Debug)]
pub struct Flags {
    /// An operand was a signalling NaN, or there is no meaningful result.
    pub invalid: Signal,
    /// A finite number other than zero was divided by zero.
    pub divide_by_zero: Signal,
    /// The rounded result is too large for the format.
    pub overflow: Signal,
    /// The result is inexact, and tiny after rounding.
    pub underflow: Signal,
    /// The result differs from the exact one.
    pub inexact: Signal,
}

impl Flags {
    /// The bit of [`invalid`](Self::invalid) among the packed flags.
    pub const INVALID: u8 = 0x10;
    /// The bit of [`divide_by_zero`](Self::divide_by_zero).
    pub const DIVIDE_BY_ZERO: u8 = 0x08;
    /// The bit of [`overflow`](Self::overflow).
    pub const OVERFLOW: u8 = 0x04;
    /// The bit of [`underflow`](Self::underflow).
    pub const UNDERFLOW: u8 = 0x02;
    /// The bit of [`inexact`](Self::inexact).
    pub const INEXACT: u8 = 0x01;

    /// No exception, which also stands for the type of ports and registers.
    pub fn none() -> Self {
        let no = bit();
        Self { invalid: no, divide_by_zero: no, overflow: no, underflow: no, inexact: no }
    }
}

operators! {
    impl BitOr::bitor(a, b) for Flags = a.unpack(a.pack() | b.pack());
}

/// What the operations of an [`Fpu`](super::Fpu) return: [`WithoutFlags`] or [`WithFlags`].
pub trait Report: Copy + sealed::Sealed {
    /// A result of type `T`, as it is returned.
    type Of<T: Bundle>: Bundle;

    #[doc(hidden)]
    const HAS_FLAGS: bool;

    #[doc(hidden)]
    fn report<T: Bundle>(value: T, flags: Option<Flags>) -> Self::Of<T>;
}

/// Operations return their result alone, and have no logic for flags.
#[derive(Clone, Copy, Debug)]
pub struct WithoutFlags;

/// Operations return their result and its [`Flags`].
#[derive(Clone, Copy, Debug)]
pub struct WithFlags;

impl Report for WithoutFlags {
    type Of<T: Bundle> = T;
    const HAS_FLAGS: bool = false;

    fn report<T: Bundle>(value: T, _: Option<Flags>) -> T {
        value
    }
}

impl Report for WithFlags {
    type Of<T: Bundle> = (T, Flags);
    const HAS_FLAGS: bool = true;

    fn report<T: Bundle>(value: T, flags: Option<Flags>) -> (T, Flags) {
        (value, flags.expect("the unit was built with flags"))
    }
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::WithoutFlags {}
    impl Sealed for super::WithFlags {}
}

/// A result, with its flags if the unit has them.
#[derive(Clone, Copy)]
pub(super) struct Flagged<T> {
    pub value: T,
    pub flags: Option<Flags>,
}

impl<T> Flagged<T> {
    /// The same result, which also raises `earlier`.
    pub fn after(self, earlier: Option<Flags>) -> Self {
        Self { flags: self.flags.into_iter().chain(earlier).reduce(|a, b| a | b), ..self }
    }
}

impl<T: Bundle> Bundle for Flagged<T> {
    fn map_signals(&self, visitor: &mut Visitor<'_>) -> Self {
        Self { value: self.value.map_signals(visitor), flags: visitor.field("flags", &self.flags) }
    }
}
