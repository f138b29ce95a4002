//! One lane's 8B/10B encoder, and its comma aligner and decoder, for two symbols a cycle.

use cyclane_hdl::prelude::*;

use super::pair::{Pair, Received, ReceivedPair, delayed};
use super::{LINE_WIDTH, decode, encode};

/// The bits of `pair`, one cycle later.
#[module(name = "aurora_lane_encoder")]
pub fn lane_encoder(pair: Pair) -> Signal {
    let disparity = Reg::with_reset(bit());
    let first = encode(pair[0], *disparity);
    let second = encode(pair[1], first.disparity);
    disparity.set(second.disparity);
    let line = delayed(cat([second.symbol, first.symbol]));
    line
}

/// The pairs in `line`, two cycles after their last bit. While `aligns` is 1, each comma is taken
/// for the start of a pair.
#[module(name = "aurora_lane_decoder")]
pub fn lane_decoder(line: Signal, aligns: Signal, inverts: Signal) -> ReceivedPair {
    let window = cat([line, delayed(line.bits(1..))]);
    let commas = delayed(commas(window));
    let offset = Reg::new(unsigned(width_for(LINE_WIDTH - 1)));
    when(aligns & commas.any(), || offset.set(place_of_one(commas)));
    let aligned = delayed((window >> offset).low(LINE_WIDTH) ^ inverts.repeat(LINE_WIDTH));

    let disparity = Reg::new(bit());
    let first = decode(aligned.bits(..10), *disparity);
    let second = decode(aligned.bits(10..), first.disparity);
    disparity.set(second.disparity);
    let pair = delayed([first, second].map(|decoded| Received {
        is_error: decoded.is_invalid | decoded.is_misplaced,
        character: decoded.character,
    }));
    pair
}

/// The places of `window` at which 0011111 or 1100000 begins.
fn commas(window: Signal) -> Signal {
    let changes = window.bits(..window.width() - 1) ^ window.bits(1..);
    let at = |place: usize| changes.bits(place..place + LINE_WIDTH);
    at(1) & !(at(0) | at(2) | at(3) | at(4) | at(5))
}

/// The one-hot `bits` in binary. Ordered sets have one comma in two pairs.
fn place_of_one(bits: Signal) -> Signal {
    let places = |digit: usize| (0..bits.width()).filter(move |place| place >> digit & 1 == 1);
    let mask = |digit| places(digit).map(|place| 1u32 << place).sum::<u32>();
    cat((0..width_for(bits.width() - 1)).rev().map(|digit| (bits & mask(digit)).any()))
}
