//! The datapath's control: it labels each sample with its place in the job, and double-buffers the
//! taps' coefficients.

use cyclane_hdl::prelude::*;

use super::interface::{Coefficients, JobPins, Sample};

/// What enters the datapath in one cycle.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Item {
    pub sample: Sample,
    /// `m + 1`: the sample's place in its segment, from one.
    pub step: Signal,
    pub starts_segment: Signal,
    pub place: Place,
}

/// Repeats each item for `turns` cycles, with the number of its turn, for lanes that time-share a
/// delay buffer. A segment starts in the first turn, and only the last one counts.
#[hardware]
pub(super) fn in_turns(items: Stream<Item>, turns: usize) -> Stream<(Item, Signal)> {
    if turns == 1 {
        return items.map(|item| (item, bit()));
    }
    let turn = Reg::with_reset(unsigned(width_for(turns - 1)));
    let (item, is_last) = (items.data, turn.eq(turns - 1));
    let place = Place { counts: item.place.counts & is_last, ..item.place };
    let item = Item { starts_segment: item.starts_segment & turn.eq(0), place, ..item };
    let repeated = Stream::new(items.valid, (item, *turn));
    items.ready.set(repeated.ready & is_last);
    when(repeated.fire(), || turn.set(mux(is_last, 0, turn + 1)));
    repeated
}

/// Where an item's sum goes.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Place {
    /// Whether it is a sample of the slot. The others only fill the delay lines.
    pub counts: Signal,
    /// `n`: its place in the slot.
    pub index: Signal,
    pub is_first_pass: Signal,
    pub is_last_pass: Signal,
}

/// The parts of a pass.
#[derive(State)]
enum Phase {
    /// Bubbles, so that even a pass of one sample reads the partial sum that the pass before wrote.
    Gap,
    /// Samples from before the slot.
    LeadIn,
    Slot,
}

/// Labels the samples of pass after pass, with `gap` empty items before each.
#[module]
pub(super) fn sequencer(job: JobPins, x: Stream<Sample>, gap: usize) -> Stream<Item> {
    let phase = Fsm::new(Phase::Gap);
    let width = job.samples.width().max(job.lead_in.width()).max(width_for(gap));
    let index = Reg::with_reset(unsigned(width));
    let step = Reg::with_reset(job.segment.literal(1));
    let pass = Reg::with_reset(job.antennas.zeroed());

    let (in_gap, counts) = (phase.is(Phase::Gap), phase.is(Phase::Slot));
    let is_last_pass = (pass + 1).eq(job.antennas);
    let place = Place { counts, index: *index, is_first_pass: pass.eq(0), is_last_pass };
    let item = Item { sample: x.data, step: *step, starts_segment: counts & step.eq(1), place };
    // Even the gap waits for a sample, so that the job's pins are read only once it has begun.
    let items = Stream::new(x.valid, item);
    x.ready.set(items.ready & !in_gap);

    let next_index = index + 1;
    let after = |length: Signal, then: &dyn Fn()| {
        when(next_index.eq(length.widen(width)), || {
            index.set(0);
            then();
        });
    };
    let advances = items.fire();
    when(advances, || {
        index.set(next_index);
        phase.on(Phase::Gap, || {
            after(index.literal(gap), &|| {
                when(job.lead_in.any(), || phase.go(Phase::LeadIn))
                    .otherwise(|| phase.go(Phase::Slot));
            });
        });
        phase.on(Phase::LeadIn, || after(job.lead_in, &|| phase.go(Phase::Slot)));
        phase.on(Phase::Slot, || {
            step.set(mux(step.eq(job.segment), 1, step + 1));
            after(job.samples, &|| {
                step.set(1);
                pass.set(mux(is_last_pass, 0, pass + 1));
                phase.go(Phase::Gap);
            });
        });
    });
    items
}

/// The next segment's coefficients for one tap, broadcast to all taps.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Update {
    pub valid: Signal,
    pub tap: Signal,
    pub coefficients: Coefficients,
}

/// Deals the next segment's coefficients to the taps while the present one runs.
///
/// It watches the item that is about to enter them, and also returns whether that may pass: the
/// first of a segment waits until every tap is loaded.
#[module]
pub(super) fn load_coefficients(
    h: Stream<Coefficients>,
    taps: usize,
    starts_segment: Signal,
    passes: Signal,
) -> (Update, Signal) {
    let loaded = Reg::with_reset(unsigned(width_for(taps)));
    let is_full = loaded.eq(taps);
    h.ready.set(!is_full);
    when(h.fire(), || loaded.set(loaded + 1)).else_when(passes & starts_segment, || loaded.set(0));
    (Update { valid: h.fire(), tap: *loaded, coefficients: h.data }, is_full | !starts_segment)
}

/// The coefficients of tap `index` for each item, one stage after `starts_segment`.
#[hardware]
pub(super) fn double_buffer(update: Update, index: Signal, starts_segment: Signal) -> Coefficients {
    let next = Reg::new(update.coefficients.zeroed());
    let present = Reg::new(update.coefficients.zeroed());
    let loads = update.valid & update.tap.eq(index);
    let swaps = starts_segment.fire() & starts_segment.plain();
    when(loads, || next.set(update.coefficients));
    when(swaps, || present.set(next));
    starts_segment.reg().alongside(present)
}
