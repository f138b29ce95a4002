//! The settings of a link.

use std::ops::RangeInclusive;

use cyclane_hdl::prelude::*;

use super::LINE_WIDTH;
use crate::{Beat, require};

/// The most cycles that the specification lets two cores take from a request to the pause.
const REACTION_CYCLES: usize = 128;
const SMALLEST_BUFFER: usize = 16;

/// The settings of a [`link`](super::link). Both ends need the same lanes, mode and reliable layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Aurora {
    /// 1 to 4. Each carries 16 bits of a beat.
    pub lanes: usize,
    /// Whether the data has frames.
    pub mode: Mode,
    /// Where the 8B/10B code is made.
    pub coding: Coding,
    /// How a receiver that is not read stops the partner.
    pub flow_control: FlowControl,
    /// The beats that the receiver holds. Flow control needs 144 and twice `longest_cable`, or more.
    pub buffer: usize,
    /// The most cycles from one end's pins to the other's, with the transceivers: up to 4,096.
    pub longest_cable: usize,
    /// The layer that repeats what was damaged. It takes the place of `flow_control` and `buffer`.
    pub reliable: Option<Reliable>,
}

/// How a link's data is divided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Into frames of any number of bytes, by `keep` and `last`.
    Framing,
    /// Not at all: every beat is whole, and `keep` and `last` are ignored.
    Streaming,
}

/// What the 10 bits of a symbol are at a link's pins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Coding {
    /// The bits of the wire, the first lowest. The core codes, aligns and inverts them.
    Core,
    /// The byte, then whether it is a control character, then on receipt whether it had an error.
    /// The transceiver codes them, and aligns and inverts as the [`Status`](super::Status) asks.
    Transceiver,
}

/// Aurora's native flow control.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlowControl {
    /// The transmitter pauses at once, within a frame too.
    Immediate,
    /// The transmitter first ends its frame, so the buffer must have room for one more.
    Completion {
        /// The beats in the partner's longest frame.
        longest_frame: usize,
    },
    /// No requests are sent or obeyed. A receiver that falls a buffer behind has a hard error.
    Off,
}

/// The settings of the reliable layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reliable {
    /// The beats that may be on their way, and that each end can hold: a power of two, from 4 to
    /// 16,384. The full rate needs two packets and the way there and back.
    pub window: usize,
    /// The most beats under one CRC, up to the window. Shorter packets cost more, and lose less to an error.
    pub packet: usize,
    /// The cycles without progress after which the link counts as lost.
    pub patience: u32,
}

/// A window of 512 beats, packets of 128, and a million cycles of patience.
impl Default for Reliable {
    fn default() -> Self {
        Self { window: 512, packet: 128, patience: 1_000_000 }
    }
}

impl Aurora {
    /// The numbers of lanes that a link can have.
    pub const LANES: RangeInclusive<usize> = 1..=4;
    /// The limit of `longest_cable`.
    pub const LONGEST_CABLE: usize = 4_096;

    /// Frames over `lanes` lanes, with the core's own coder, immediate flow control, a buffer of 512
    /// beats, up to 64 cycles of cable, and no reliable layer.
    pub fn new(lanes: usize) -> Self {
        Self {
            lanes,
            mode: Mode::Framing,
            coding: Coding::Core,
            flow_control: FlowControl::Immediate,
            buffer: 512,
            longest_cable: 64,
            reliable: None,
        }
    }

    /// The type of its beats.
    #[track_caller]
    pub fn beat(self) -> Beat {
        self.check();
        Beat::bytes(2 * self.lanes)
    }

    /// The type of its line in one direction.
    #[track_caller]
    pub fn line(self) -> Vec<Signal> {
        self.check();
        vec![unsigned(LINE_WIDTH); self.lanes]
    }

    /// The core under a reliable layer, which always takes what arrives.
    pub(super) fn carrier(self) -> Self {
        let (mode, flow_control) = (Mode::Framing, FlowControl::Off);
        Self { mode, flow_control, buffer: 2 * SMALLEST_BUFFER, reliable: None, ..self }
    }

    /// The places of the buffer that are free when the partner is asked to pause.
    pub(super) fn headroom(self) -> usize {
        let on_their_way = 2 * self.longest_cable + REACTION_CYCLES;
        match self.flow_control {
            FlowControl::Immediate => on_their_way,
            FlowControl::Completion { longest_frame } => on_their_way.saturating_add(longest_frame),
            FlowControl::Off => SMALLEST_BUFFER,
        }
    }

    #[track_caller]
    pub(super) fn check(self) {
        require::within("an Aurora link's `lanes`", self.lanes, Self::LANES);
        require::within("a link's `longest_cable`", self.longest_cable, 0..=Self::LONGEST_CABLE);
        let (buffer, least) = (self.buffer, self.headroom().saturating_add(SMALLEST_BUFFER));
        let completes_frames = matches!(self.flow_control, FlowControl::Completion { .. });
        if let Some(Reliable { window, packet, patience }) = self.reliable {
            require::power_of_two("a reliable link's `window`", window, 4..=16_384);
            require::within("a reliable link's `packet`", packet, 1..=window);
            require::within("a link's `patience`", patience as usize, 1..=u32::MAX as usize);
        } else if self.mode == Mode::Streaming && completes_frames {
            refuse("an Aurora stream never ends a frame, so it needs immediate flow control");
        } else if buffer < least {
            let needs = format!("{least} beats for this cable and flow control");
            refuse(format!("an Aurora link's `buffer` needs {needs}, not {buffer}"));
        }
    }
}
