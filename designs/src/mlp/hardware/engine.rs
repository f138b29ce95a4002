//! A set of lanes, and the order of its work.
//!
//! In each *step* every lane multiplies a weight of its own by an operand. The first round of a
//! task takes each operand as it arrives, so a layer overlaps the end of the one before it. Later
//! rounds take them again from a ring.

use cyclane_hdl::Beat;
use cyclane_hdl::axi::Reply;
use cyclane_hdl::prelude::*;
use cyclane_ip::StreamExt;

use super::Build;
use super::arithmetic::weighted_sum;
use super::banks::{self, Load};
use super::beats::{counter, kept, look_up, number};
use super::finisher::{Round, finisher};
use crate::mlp::plan::{EnginePlan, LayerTask};

#[derive(Bundle, Clone)]
pub struct Outputs {
    /// Those of the last task.
    pub values: Stream<Beat>,
    /// If they were asked for, a copy of the last task's inputs.
    pub operands: Option<Stream<Beat>>,
    /// For each task, whether the lanes take a step of it.
    pub is_working: Vec<Signal>,
    /// Pulses, one for each output of a hidden layer that saturates.
    pub saturations: Vec<Signal>,
}

/// Where a step lies in the engine's work.
#[derive(Bundle, Clone, Copy)]
struct Step {
    task: Signal,
    ends_round: Signal,
    is_last_round: Signal,
}

/// Does the tasks of `spec` for each row of `inputs`.
#[module(name = "mlp_engine")]
pub fn engine(
    build: Build<'_>,
    spec: &EnginePlan,
    copies_operands: bool,
    load: Option<Load>,
    inputs: Stream<Beat>,
) -> Outputs {
    let EnginePlan { tasks, neurons, terms, .. } = spec;
    let (inner, outer) = spec.inner_and_outer();
    let takes_step = Wire::new(bit());
    let step = sequence(tasks, *takes_step);
    let (address, _) = counter(number(spec.weights.rows - 1), *takes_step);
    let is_first_task = step.task.eq(0);

    // The next row may arrive during this one. A hidden layer's outputs arrive while its inputs are in use.
    let (inputs, mut operands) = copied_if(copies_operands && inner.is_empty(), inputs);
    let first =
        Ring::new(build, 2 * tasks[0].steps, *terms, inputs, step, takes_step & is_first_task);
    let feedback = (!inner.is_empty()).then(|| {
        let (port, values) = Reply::open(build.beat(1));
        let depth = 2 * tasks[1..].iter().map(|task| task.steps).fold(1, usize::max);
        (port, Ring::new(build, depth, *terms, values, step, takes_step & !is_first_task))
    });
    let rings = Vec::from_iter([&first].into_iter().chain(feedback.iter().map(|(_, ring)| ring)));
    let of_task = |is_first: Signal, options: Vec<Signal>| {
        options
            .into_iter()
            .reduce(|first, later| mux(is_first, first, later))
            .expect("there is a ring")
    };

    let has_operand = of_task(is_first_task, rings.iter().map(|ring| ring.has_next).collect());
    let places = Vec::from_iter(rings.iter().map(|ring| ring.next));
    let steps = Stream::new(has_operand, (step, address, places));
    takes_step.set(steps.fire());
    let sums = steps.pipeline(|(step, address, places)| {
        let fixed = build.fixed.map(|parameters| parameters.weights(spec));
        let weights = banks::read(spec.weights, load, fixed, address);
        let words = rings.iter().zip(places).map(|(ring, place)| ring.words.read(place));
        let word = of_task(step.task.eq(0), words.collect()).reg();
        let bits = build.bits();
        let operands =
            Vec::from_iter((0..*terms).map(|term| word.bits(term * bits..(term + 1) * bits)));
        let most = tasks.iter().map(|task| task.steps).fold(1, usize::max);
        let ends_round = step.ends_round.at_stage(2);
        let sum = |own: &[Signal]| {
            weighted_sum(build.plan, most, own.to_vec(), operands.clone(), ends_round)
        };
        (Vec::from_iter(weights.chunks(*terms).map(sum)), step)
    });
    let rounds = sums.filter(|(_, step)| step.ends_round).map(|(sums, step)| Round {
        sums,
        task: step.task,
        is_last: step.is_last_round,
    });

    let mut saturations = Vec::new();
    let mut finish = |tasks: &[LayerTask], offsets, rounds: Stream<Round>| {
        let widest = tasks.iter().map(|task| task.neurons.len()).fold(1, usize::max).min(*neurons);
        let rounds = rounds.map(|round| Round { sums: round.sums[..widest].to_vec(), ..round });
        let (values, saturates) = finisher(build, spec, tasks, offsets, load, rounds);
        saturations.push(saturates);
        values
    };
    let last_rounds = match feedback.zip(spec.inner_offsets) {
        None => rounds,
        Some(((port, _), offsets)) => {
            let mut routed = rounds.route(2, |round| round.task.eq(inner.len()));
            let hidden = finish(inner, offsets, routed.remove(0));
            let hidden = if copies_operands {
                let [own, copy] = hidden.fork();
                operands =
                    Some(copy.filter(|(_, task)| task.eq(inner.len() - 1)).map(|(beat, _)| beat));
                own
            } else {
                hidden
            };
            port.send(hidden.map(|(beat, _)| beat));
            routed.remove(0)
        }
    };
    let values = finish(outer, spec.outer_offsets, last_rounds).map(|(beat, _)| beat);
    let is_working = (0..tasks.len()).map(|task| takes_step & step.task.eq(task)).collect();
    Outputs { values, operands, is_working, saturations }
}

/// Counts through the steps of each round of each task.
#[hardware]
fn sequence(tasks: &[LayerTask], advances: Signal) -> Step {
    let ends_task = Wire::new(bit());
    let (task, _) = counter(number(tasks.len() - 1), *ends_task);
    let (_step, ends_round) =
        counter(look_up(task, tasks.iter().map(|task| task.steps - 1)), advances);
    let last_round = look_up(task, tasks.iter().map(|task| task.rounds - 1));
    let (_round, is_last_round) = counter(last_round, advances & ends_round);
    ends_task.set(advances & ends_round & is_last_round);
    Step { task, ends_round, is_last_round }
}

fn copied_if(wanted: bool, beats: Stream<Beat>) -> (Stream<Beat>, Option<Stream<Beat>>) {
    if !wanted {
        return (beats, None);
    }
    let [own, copy] = beats.fork();
    (own, Some(copy))
}

/// A queue of operands, which gives each row once for each round of its task.
struct Ring {
    /// The operands of one step each.
    words: Memory,
    next: Signal,
    has_next: Signal,
}

impl Ring {
    /// Holds at least `depth` words of `terms` of `values`. `takes` says that `step` takes the next.
    #[hardware]
    fn new(
        build: Build<'_>,
        depth: usize,
        terms: usize,
        values: Stream<Beat>,
        step: Step,
        takes: Signal,
    ) -> Self {
        let arrivals = values.convert_width(terms * build.bits());
        let words = Memory::new(arrivals.data.data.zeroed(), depth.next_power_of_two());
        let width = words.address().width();
        let [row_start, next, end] = [(); 3].map(|()| Reg::with_reset(unsigned(width + 1)));

        arrivals.ready.set((end ^ row_start).ne(words.depth()));
        words.write(end.low(width), kept(arrivals.data), arrivals.fire());
        when(arrivals.fire(), || end.set(end + 1));
        when(takes, || {
            next.set(mux(step.ends_round & !step.is_last_round, row_start, next + 1));
            when(step.ends_round & step.is_last_round, || row_start.set(next + 1));
        });
        Self { next: next.low(width), has_next: next.ne(end), words }
    }
}
