//! The valid/ready stream.

use crate::{Bundle, Hardware, Signal, Wire, bit, unsigned};

/// Items that pass from a producer to a consumer, under AXI4-Stream's handshake.
///
/// An item passes at a clock edge at which `valid` and `ready` are both 1. Once the producer raises
/// `valid`, it holds `valid` and `data` until the item has passed. `valid` never waits for `ready`,
/// but `ready` may wait for `valid`.
///
/// The consumer must drive `ready`, so a stream that is dropped or consumed twice is an error.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// let netlist = Netlist::build("increment", || {
///     output("y", input("x", Stream::of(unsigned(8))).map(|item| item + 1));
/// })?;
/// assert!(Verilog::new(&netlist).to_string().contains("assign x_ready = y_ready;"));
/// # Ok::<(), cyclane_hdl::Error>(())
/// ```
#[derive(Bundle, Clone, Copy, Debug)]
#[must_use = "a stream needs a consumer to drive its `ready`"]
pub struct Stream<T> {
    /// Whether the producer offers an item.
    pub valid: Signal,
    /// Whether the consumer takes it.
    #[bundle(flip)]
    pub ready: Wire,
    /// The item.
    pub data: T,
}

impl<T: Bundle> Stream<T> {
    /// A stream that offers `data` while `valid` is 1. The producer reads its `ready`.
    #[track_caller]
    pub fn new(valid: impl Hardware<Value = Signal>, data: impl Hardware<Value = T>) -> Self {
        Self { valid: valid.value_of(), ready: Wire::new(bit()), data: data.value_of() }
    }

    /// The type of a stream of `like`, for [`input`](crate::input). It is not hardware itself.
    pub fn of(like: T) -> Self {
        Self { valid: bit(), ready: Wire(bit()), data: like }
    }

    /// Whether an item passes in this cycle.
    #[track_caller]
    pub fn fire(&self) -> Signal {
        (self.valid & self.ready).named_after(self.valid, "valid", "fire")
    }

    /// The same handshake, with each item changed combinationally.
    pub fn map<U: Bundle>(self, change: impl FnOnce(T) -> U) -> Stream<U> {
        Stream { valid: self.valid, ready: self.ready, data: change(self.data) }
    }
}

/// One word of a packet, made of equal lanes. Lane 0 comes first, and has the lowest bits.
#[derive(Bundle, Clone, Copy, Debug)]
pub struct Beat {
    /// The lanes.
    pub data: Signal,
    /// One bit for each lane: whether it holds part of the packet.
    pub keep: Signal,
    /// Whether the packet ends with this beat.
    pub last: Signal,
}

impl Beat {
    /// An empty beat of `count` lanes of `lane_width` bits, which also stands for the type.
    #[track_caller]
    pub fn lanes(count: usize, lane_width: usize) -> Self {
        Self {
            data: unsigned(count.saturating_mul(lane_width)),
            keep: unsigned(count),
            last: bit(),
        }
    }

    /// As [`lanes`](Self::lanes), of 8 bits each.
    #[track_caller]
    pub fn bytes(count: usize) -> Self {
        Self::lanes(count, 8)
    }
}
