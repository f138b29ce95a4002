//! The characters of the protocol, which moves them in pairs.

use cyclane_hdl::prelude::*;

use super::Character;
pub(super) use crate::delay::delayed;

/// K28.5: the comma, which is the idle /K/ and opens each ordered set.
pub const COMMA: u8 = 0xbc;
/// K28.0: the idle /R/.
pub const SKIP: u8 = 0x1c;
/// K28.3: the idle /A/, by which lanes are bonded.
pub const ALIGN: u8 = 0x7c;
/// K23.7: twice, it is /CC/.
pub const COMPENSATE: u8 = 0xf7;
/// K28.4: /P/, after the last byte of a frame of odd length.
pub const PAD: u8 = 0x9c;
/// K28.6: /SNF/, before a pause code.
pub const FLOW: u8 = 0xdc;
/// K28.2 and K27.7: /SCP/.
pub const START: [u8; 2] = [0x5c, 0xfb];
/// K29.7 and K30.7: /ECP/.
pub const END: [u8; 2] = [0xfd, 0xfe];

/// D10.2, which follows the comma three times in /SP/.
pub const SYNC: u8 = 0x4a;
/// D12.1, likewise in /SPA/.
pub const ACKNOWLEDGE: u8 = 0x2c;
/// D8.7, likewise in /V/.
pub const VERIFY: u8 = 0xe8;
/// D21.5 and D19.6: what swapped wires make of [`SYNC`] and [`ACKNOWLEDGE`].
pub const SWAPPED: [u8; 2] = [0xb5, 0xd3];

/// What a lane sends in one cycle, the first character first.
pub type Pair = [Character; 2];

/// What a lane receives in one cycle.
pub type ReceivedPair = [Received; 2];

pub fn control(byte: u8) -> Character {
    Character { is_control: true.into(), byte: unsigned(8).literal(byte) }
}

pub fn data(byte: Signal) -> Character {
    Character { is_control: false.into(), byte }
}

/// A character from the line. Packed, it is what a transceiver's own decoder supplies.
#[derive(Bundle, Clone, Copy)]
pub struct Received {
    /// Whether its symbol was invalid or had the wrong disparity.
    pub is_error: Signal,
    pub character: Character,
}

impl Received {
    pub fn zero() -> Self {
        Self { is_error: bit(), character: Character::zero() }
    }

    /// Whether it is the control character `byte`.
    #[track_caller]
    pub fn is(self, byte: u8) -> Signal {
        self.character.pack().eq(control(byte).pack())
    }

    #[track_caller]
    pub fn is_data(self) -> Signal {
        !self.character.is_control
    }
}
