//! Decodes the pairs of one cycle into data, delimiters, ordered sets and flow control.

use cyclane_hdl::prelude::*;

use super::pair::{
    ACKNOWLEDGE, ALIGN, COMMA, END, FLOW, PAD, ReceivedPair, START, SWAPPED, SYNC, VERIFY, delayed,
};

/// What a lane has for the user.
#[derive(Bundle, Clone, Copy)]
pub struct Content {
    /// The two bytes, the first lowest.
    pub bytes: Signal,
    pub is_data: Signal,
    /// Whether the second byte is only a pad.
    pub is_odd: Signal,
    pub starts: Signal,
    pub ends: Signal,
}

/// What a lane has for its initialisation. An ordered set counts when its second pair arrives.
#[derive(Bundle, Clone, Copy)]
pub struct LaneSigns {
    /// One bit for each character.
    pub errors: Signal,
    pub sync: Signal,
    pub acknowledge: Signal,
    /// Either of those two sets, through swapped wires.
    pub swapped: Signal,
}

/// All that the lanes carried in one cycle.
#[derive(Bundle, Clone)]
pub struct Heard {
    pub contents: Vec<Content>,
    pub signs: Vec<LaneSigns>,
    /// Whether any lane has an /A/, and whether all have.
    pub any_align: Signal,
    pub all_align: Signal,
    /// Whether any lane began a /V/, and whether all have a whole one.
    pub any_verify: Signal,
    pub all_verify: Signal,
    /// Whether there is a request of native flow control, and its code.
    pub has_pause: Signal,
    pub pause: Signal,
}

#[module(name = "aurora_recognize")]
pub fn recognize(lanes: Vec<ReceivedPair>) -> Heard {
    let lanes: Vec<LaneHeard> = lanes.into_iter().map(recognize_lane).collect();
    let flags = |flag: fn(&LaneHeard) -> Signal| cat(lanes.iter().map(flag));
    let last_pause =
        |earlier, lane: &LaneHeard| mux(lane.has_pause, lane.content.bytes.high(4), earlier);
    Heard {
        contents: lanes.iter().map(|lane| lane.content).collect(),
        signs: lanes.iter().map(|lane| lane.signs).collect(),
        any_align: flags(|lane| lane.align).any(),
        all_align: flags(|lane| lane.align).all(),
        any_verify: flags(|lane| lane.began_verify).any(),
        all_verify: flags(|lane| lane.verify).all(),
        has_pause: flags(|lane| lane.has_pause).any(),
        pause: lanes[1..].iter().fold(lanes[0].content.bytes.high(4), last_pause),
    }
}

#[derive(Bundle, Clone, Copy)]
struct LaneHeard {
    content: Content,
    signs: LaneSigns,
    align: Signal,
    began_verify: Signal,
    verify: Signal,
    has_pause: Signal,
}

#[module(name = "aurora_recognize_lane")]
fn recognize_lane(pair: ReceivedPair) -> LaneHeard {
    let [first, second] = pair;
    let bytes = cat([second.character.byte, first.character.byte]);
    let errors = cat([second.is_error, first.is_error]);

    // Only an ordered set has data straight after a comma, so no payload can pass for one.
    let opens_set = first.is(COMMA) & second.is_data();
    let in_set = delayed(opens_set);
    let set_byte = delayed(second.character.byte);
    let is_set = |byte: u8| {
        let repeats = first.is_data() & second.is_data() & bytes.eq(u16::from_le_bytes([byte; 2]));
        in_set & set_byte.eq(byte) & repeats
    };

    let is_odd = second.is(PAD);
    LaneHeard {
        content: Content {
            bytes,
            // A dead line gives nothing but errors, and that is no data.
            is_data: first.is_data() & (second.is_data() | is_odd) & !in_set & !errors.all(),
            is_odd,
            starts: first.is(START[0]) & second.is(START[1]),
            ends: first.is(END[0]) & second.is(END[1]),
        },
        signs: LaneSigns {
            errors,
            sync: is_set(SYNC),
            acknowledge: is_set(ACKNOWLEDGE),
            swapped: is_set(SWAPPED[0]) | is_set(SWAPPED[1]),
        },
        align: first.is(ALIGN) | second.is(ALIGN),
        began_verify: in_set & set_byte.eq(VERIFY),
        verify: is_set(VERIFY),
        has_pause: first.is(FLOW) & second.is_data() & !errors.any(),
    }
}
