//! What follows the lanes. It takes all sums of a round at once, so that the lanes can go on, and
//! gives them their biases and activations a few at a time.

use cyclane_hdl::Beat;
use cyclane_hdl::prelude::*;
use cyclane_ip::StreamExt;

use super::Build;
use super::arithmetic::{is_saturated, output_of};
use super::banks::{self, Load};
use super::beats::{close_gaps, counter, look_up, number};
use crate::mlp::plan::{Bank, EnginePlan, LayerTask};

/// The weighted sums of one round.
#[derive(Bundle, Clone)]
pub struct Round {
    pub sums: Vec<Signal>,
    /// An index into the finisher's tasks, if it has several.
    pub task: Signal,
    pub is_last: Signal,
}

/// The outputs of `tasks`, as many in a beat as `offsets` has columns, each beat with its task.
/// Also a pulse for each output of a hidden layer that saturates.
#[module(name = "mlp_finisher")]
pub fn finisher(
    build: Build<'_>,
    engine: &EnginePlan,
    tasks: &[LayerTask],
    offsets: Bank,
    load: Option<Load>,
    rounds: Stream<Round>,
) -> (Stream<(Beat, Signal)>, Signal) {
    let (plan, width) = (build.plan, offsets.columns);
    let mut activations = Vec::new();
    let choices = Vec::from_iter(tasks.iter().map(|task| {
        activations.iter().position(|&known| known == task.activation).unwrap_or_else(|| {
            activations.push(task.activation);
            activations.len() - 1
        })
    }));

    let left_over = tasks.iter().map(|task| (task.neurons.len() - 1) % engine.neurons + 1);
    let groups = unload(width, look_up(rounds.data.task, left_over), rounds);
    let (address, _) = counter(number(offsets.rows - 1), groups.fire());
    let outputs = groups.map(|group| (group, address)).pipeline(|((group, keep), address)| {
        let fixed = build.fixed.map(|parameters| parameters.offsets(engine, tasks, offsets));
        let row = banks::read(offsets, load, fixed, address);
        let choice = look_up(group.task, choices);
        let output = |(&sum, offset)| output_of(plan, &activations, sum, offset, choice);
        let values = Vec::from_iter(group.sums.iter().zip(row).map(output));
        (Beat { data: cat(values.into_iter().rev()), keep, last: group.is_last }, group.task)
    });

    // The output layer's are counted where the boards' results meet.
    let (beat, task) = outputs.data;
    let hidden = tasks.iter().enumerate().filter(|(_, own)| own.layer < plan.output_layer());
    let saturates = hidden.fold(bit(), |any, (index, own)| {
        let is_own = if tasks.len() > 1 { task.eq(index) } else { true.into() };
        any | is_own & is_saturated(plan, own.activation, beat.data)
    });
    let saturates = saturates & outputs.fire();
    if tasks[0].rounds > 1 && !engine.neurons.is_multiple_of(width) {
        // Only a single task has several columns.
        let beats = close_gaps(outputs.map(|(beat, _)| beat));
        return (beats.map(|beat| (beat, task.zeroed())), saturates);
    }
    (outputs.skid(), saturates)
}

/// Cuts each round into groups of `width` sums, each with a bit for those of its places that are
/// in use. A task's last round has just `left_over` sums.
#[hardware]
fn unload(width: usize, left_over: Signal, rounds: Stream<Round>) -> Stream<(Round, Signal)> {
    let Round { sums, task, is_last } = rounds.data.clone();
    let is_full = Reg::with_reset(bit());
    let left = Reg::new(unsigned(width_for(sums.len().max(width + 1))));
    let tag = Reg::new((task, is_last).zeroed());
    let (loads, shifts) = (rounds.fire(), Wire::new(bit()));

    // From the far end, as each place takes over from the one that is `width` further on.
    let mut places = vec![sums[0].zeroed(); sums.len() + width];
    for index in (0..sums.len()).rev() {
        places[index] = place(loads, sums[index], *shifts, places[index + width]);
    }
    let is_final = left.le(width);
    let group = Round { sums: places[..width].to_vec(), task: tag.0, is_last: tag.1 & is_final };
    let groups = Stream::new(is_full, (group, cat((0..width).rev().map(|place| left.gt(place)))));
    shifts.set(groups.fire());
    rounds.ready.set(!is_full | is_final & groups.ready);

    when(loads, || {
        is_full.set(true);
        left.set(mux(is_last, left_over.widen(left.width()), sums.len()));
        tag.set((task, is_last));
    })
    .else_when(shifts, || {
        is_full.set(!is_final);
        left.set(left - width);
    });
    groups
}

/// One place of a shift register that loads in parallel.
#[module(name = "mlp_sum_register")]
fn place(loads: Signal, sum: Signal, shifts: Signal, further: Signal) -> Signal {
    let held = Reg::new(sum.zeroed());
    when(loads | shifts, || held.set(mux(loads, sum, further)));
    *held
}
