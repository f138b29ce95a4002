//! The dealing of the output layer to the boards.

use std::ops::Range;

use cyclane_accel::OutOfRange;

use super::{Settings, Split};

/// The cycles that a value takes through both ends of a link, beside the cable.
const LINK_CYCLES: usize = 16;
/// What the reliable layer adds, as it gathers and checks a packet.
const RELIABLE_CYCLES: usize = 26;

/// How fast a board gets through its share.
#[derive(Clone, Copy)]
pub(super) struct Rates {
    /// The neurons and the cycles of a round.
    pub neurons: usize,
    pub steps: usize,
    /// The results that leave a board's lanes in a cycle, and those that leave the first board.
    pub drain: usize,
    pub output_width: usize,
}

/// The neurons of each board.
pub(super) fn shares(
    outputs: usize,
    settings: &Settings,
    rates: Rates,
) -> Result<Vec<Range<usize>>, OutOfRange> {
    let boards = settings.boards;
    let counts = match &settings.split {
        Split::Given(counts) => counts.clone(),
        _ if outputs < boards => {
            return Err(OutOfRange::new(
                "boards",
                boards,
                format!("at most the {outputs} outputs"),
            ));
        }
        Split::Even => (0..boards).map(|board| (outputs + board) / boards).collect(),
        Split::Fastest => fastest(outputs, settings, rates),
    };
    let total: u128 = counts.iter().map(|&count| count as u128).sum();
    if counts.len() != boards || counts[1..].contains(&0) || total != outputs as u128 {
        let allowed =
            format!("{boards} numbers that add up to {outputs}, with no 0 after the first");
        return Err(OutOfRange::new("split", format!("{counts:?}"), allowed));
    }
    let mut end = 0;
    let next = |count| {
        end += count;
        end - count..end
    };
    Ok(counts.into_iter().map(next).collect())
}

/// The counts that meet the earliest deadline.
///
/// The results leave in order, so the last board has until the deadline, and each other until those
/// after it have just time to leave. Giving the later boards all that they can manage is never worse.
fn fastest(outputs: usize, settings: &Settings, rates: Rates) -> Vec<usize> {
    let deal = |mut deadline: usize| {
        let (mut counts, mut left) = (vec![0; settings.boards], outputs);
        for board in (1..settings.boards).rev() {
            // Each of the remote boards before it needs a neuron too.
            let most = left - (board - 1);
            let is_late = |count| finish(count, true, settings, rates) > deadline;
            counts[board] = first_where(1..most + 1, is_late) - 1;
            if counts[board] == 0 {
                return None;
            }
            left -= counts[board];
            deadline = deadline.saturating_sub(counts[board].div_ceil(rates.output_width));
        }
        counts[0] = left;
        (finish(left, false, settings, rates) <= deadline).then_some(counts)
    };
    let ample = finish(outputs, true, settings, rates) + outputs + settings.boards;
    deal(first_where(0..ample, |deadline| deal(deadline).is_some())).expect("there is ample time")
}

/// The cycles from the output layer's first step until `count` results are at the first board.
fn finish(count: usize, is_remote: bool, settings: &Settings, rates: Rates) -> usize {
    let Some(before_last) = count.checked_sub(1) else { return 0 };
    let (bits, earlier_rounds) = (settings.format.bits(), before_last / rates.neurons);
    let leave = |count: usize| {
        let on_link = if is_remote { (count * bits).div_ceil(settings.link_bits()) } else { 0 };
        count.div_ceil(rates.drain).max(on_link)
    };
    let at_lanes_rate =
        earlier_rounds * rates.steps + leave(count - earlier_rounds * rates.neurons);
    let hop = settings.cable + LINK_CYCLES + if settings.reliable { RELIABLE_CYCLES } else { 0 };
    rates.steps + at_lanes_rate.max(leave(count)) + if is_remote { 2 * hop } else { 0 }
}

/// The first number from which on `holds` does, or the range's end.
fn first_where(mut range: Range<usize>, holds: impl Fn(usize) -> bool) -> usize {
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        range = if holds(middle) { range.start..middle } else { middle + 1..range.end };
    }
    range.start
}
