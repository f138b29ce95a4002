//! From what the lanes carried to the user's beats, through the receive buffer.

use cyclane_hdl::prelude::*;

use super::elastic::Arrival;
use super::pack::{Slot, Word, pack};
use super::pair::delayed;
use super::recognize::Content;
use super::{Aurora, Delivery, Mode};
use crate::{Fifo, StreamExt, fifo};

#[derive(Bundle, Clone, Copy)]
pub struct RxStatus {
    /// Whether the partner should pause.
    pub is_crowded: Signal,
    pub overflows: Signal,
    pub frame_error: Signal,
}

#[module(name = "aurora_receive")]
pub fn receive(
    settings: Aurora,
    arrival: Arrival,
    is_listening: Signal,
) -> (Stream<Delivery>, RxStatus) {
    let Arrival { valid, heard, is_broken } = arrival;
    let has_error = is_broken | cat(heard.signs.iter().map(|signs| signs.errors)).any();
    // After an overflow nothing more goes in until the channel has been down, so there is no gap.
    let has_overflowed = Reg::with_reset(bit());
    let accepts = is_listening & !has_overflowed;

    let (deliveries, level, is_refused, frame_error) = match settings.mode {
        Mode::Streaming => {
            let carries = cat(heard.contents.iter().map(|content| content.is_data));
            let is_partial = carries.any() & !carries.all();
            let data = cat(heard.contents.iter().rev().map(|content| content.bytes));
            // A word may be lost altogether, and then the next one bears the mark.
            let was_hurt = Reg::with_reset(bit());
            let is_hurt = has_error | is_partial | was_hurt;
            let words = Stream::new(valid & accepts & carries.any(), (data, is_hurt));
            let hurts = valid & accepts & has_error | delayed(accepts) & !accepts;
            was_hurt.set(!words.fire() & (hurts | was_hurt));
            let is_refused = words.valid & !words.ready;
            let (words, level) = buffer(words, settings.buffer);
            let keep = !unsigned(2 * settings.lanes);
            let deliver = |(data, user)| Delivery { data, keep, last: bit(), user };
            (words.map(deliver), level, is_refused, valid & accepts & is_partial)
        }
        Mode::Framing => {
            let (matters, word, frame_error) = parse(valid, &heard.contents, has_error, accepts);
            // When the channel falls, one more word ends whatever frame was cut.
            let owes_end = Reg::with_reset(bit());
            let mut cut = word.clone();
            cut.slots.iter_mut().for_each(|slot| (slot.is_data, slot.ends) = (bit(), bit()));
            (cut.slots[0].ends, cut.is_damaged) = (true.into(), true.into());
            let words = Stream::new(mux(accepts, matters, owes_end), mux(accepts, word, cut));
            when(words.fire(), || owes_end.set(accepts));
            let is_refused = words.valid & !words.ready;
            let (words, level) = buffer(words, settings.buffer);
            (pack(words), level, is_refused, frame_error)
        }
    };
    has_overflowed.set(is_listening & (has_overflowed | is_refused));

    let crowd = settings.buffer - settings.headroom();
    let is_crowded = Reg::with_reset(bit());
    is_crowded.set(mux(is_crowded, level.ge(crowd - crowd / 4), level.ge(crowd)));
    (deliveries, RxStatus { is_crowded: *is_crowded, overflows: *has_overflowed, frame_error })
}

/// Finds the frames, which may start and end on any lane. One cycle later it gives whether the word
/// holds any part of one, the word, and whether the partner broke the framing.
#[hardware]
fn parse(
    valid: Signal,
    contents: &[Content],
    has_error: Signal,
    accepts: Signal,
) -> (Signal, Word, Signal) {
    let [is_open, has_data, was_damaged] = [(); 3].map(|()| Reg::with_reset(bit()));
    let (mut open, mut filled, mut goes_on) = (*is_open, *has_data, Signal::from(true));
    let (mut slots, mut is_cut, mut is_wrong) = (Vec::new(), bit(), bit());
    for content in contents {
        let delimits = content.starts | content.ends;
        slots.push(Slot {
            bytes: content.bytes,
            is_odd: content.is_odd,
            is_data: open & content.is_data,
            ends: open & delimits,
        });
        is_cut |= open & content.starts;
        is_wrong |= content.ends & !(open & filled) | content.is_data & !open;
        filled = (filled | content.is_data) & !delimits;
        open = content.starts | open & !content.ends;
        goes_on &= !delimits;
    }
    when(valid, || {
        is_open.set(open);
        has_data.set(filled);
        was_damaged.set(has_error | was_damaged & goes_on);
    });
    when(!accepts, || is_open.set(false));

    let counts = valid & accepts;
    let matters = counts & cat(slots.iter().map(|slot| slot.is_data | slot.ends)).any();
    let word = Word { slots, is_damaged: has_error | is_cut | was_damaged & is_open };
    let parsed = delayed((matters, word, counts & (is_cut | is_wrong)));
    parsed
}

/// A queue with a register at its output, which an item reaches in one cycle if none is waiting.
#[module(name = "aurora_receive_buffer")]
fn buffer<T: Bundle>(source: Stream<T>, depth: usize) -> (Stream<T>, Signal) {
    let overtakes = Wire::new(bit());
    let queued = Stream::new(source.valid & !overtakes, source.data.clone());
    source.ready.set(queued.ready);
    let (head, status) = fifo(Fifo::new(depth), queued);
    let is_empty = status.level.eq(0);
    let next =
        Stream::new(head.valid | is_empty & source.valid, mux(head.valid, head.data, source.data));
    head.ready.set(next.ready);
    overtakes.set(is_empty & next.ready);
    (next.register(), status.level)
}
