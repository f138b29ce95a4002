//! The top of each board.

use cyclane_hdl::Beat;
use cyclane_hdl::axi::AxiStream;
use cyclane_hdl::prelude::*;
use cyclane_ip::StreamExt;
use cyclane_ip::axi::RegisterFile;
use cyclane_ip::job::JobControl;

use super::Build;
use super::arithmetic::is_saturated;
use super::banks::Load;
use super::beats::{
    broadcast, close_gaps, concatenate, count_ones, counter, in_lanes, lanes, next_cycle, number,
};
use super::engine::engine;
use super::link::{Health, Link};
use super::loader::Weights;
use super::map::{RULES, mlp};
use crate::mlp::plan::WORD_BITS;

/// The board that the host talks to. It computes the hidden layers, sends their outputs to the
/// others, computes its own share, and puts the results in order.
#[hardware]
pub fn first(build: Build<'_>, registers: &RegisterFile) {
    let plan = build.plan;
    let links = Vec::from_iter((1..plan.boards.len()).map(|partner| Link::open(build, partner)));
    let any_link =
        |flag: fn(Health) -> Signal| links.iter().fold(bit(), |any, link| any | flag(link.health));
    let is_linked = !any_link(|health| !health.is_up);

    let is_idle = Wire::new(bit());
    let job = JobControl::new(registers, RULES);
    let weights = match build.fixed {
        Some(_) => Weights::fixed(&job),
        None => {
            let address = job.latch(registers.get(mlp::IMAGE));
            Weights::loaded(plan, &job, address, is_idle & is_linked, &links)
        }
    };
    links.iter().for_each(|link| link.weights.ready.set(true));
    let is_ready = weights.are_valid & job.is_idle & is_linked;
    let words = input("s_axis", AxiStream::of(build.beat(plan.input_width).data)).stream();
    let (rows, begins_row) = admit(plan.shape.inputs(), plan.input_width, is_ready, words);

    let work = compute(build, 0, weights.own, rows);
    let mut images = weights.remote.into_iter();
    let copies = work.operands.map(|operands| broadcast(operands, links.len()));
    for (link, operands) in links.iter().zip(copies.into_iter().flatten()) {
        link.send(operands, images.next());
    }
    let results = gather(build, work.results, &links);
    output("m_axis", AxiStream::new(in_lanes(results, 8)));

    let (begun, finished) = (total([begins_row]), total([results.fire() & results.data.last]));
    let activation = plan.shape.activations()[plan.output_layer()];
    let at_ends = lanes(results.data)
        .map(|(value, is_kept)| results.fire() & is_kept & is_saturated(plan, activation, value));
    // A row that begins now is not yet counted, but then no job waits for that: a job closes the input.
    is_idle.set(begun.eq(finished));
    registers.set(mlp::READY, is_ready);
    registers.set(mlp::LINKED, is_linked);
    registers.set(mlp::IDLE, is_idle);
    registers.set(mlp::BROKEN, any_link(Health::has_failed));
    registers.set(mlp::ROWS, finished);
    registers.set(mlp::SATURATED, total(at_ends.chain(work.saturations).map(next_cycle)));
    registers.set(mlp::LINK_ERRORS, total([any_link(|health| health.has_error)]));
    show_activity(work.is_working, &links);
}

/// A board that computes a share of the output layer. It starts anew whenever its link breaks. So
/// the first board hears of any damage, and its reset is enough for all.
#[hardware]
pub fn remote(build: Build<'_>, index: usize) {
    let pins = Domain::new("aclk").reset_pin("aresetn", Reset::SyncLow);
    let restarts = pins.run(|| Reg::new(bit()));
    let runs = pins.run(|| !pins.in_reset() & !restarts);
    pins.reset_by(runs, Reset::SyncLow).run(|| {
        let link = Link::open(build, 0);
        restarts.set(link.health.is_broken);

        let words = link.weights.convert_width(WORD_BITS);
        let length = build.plan.boards[index].words;
        let load = build.fixed.is_none().then(|| Load::of(words, length));
        let receipts = load.map(|_| receipts(words.valid & words.data.last));
        words.ready.set(true);

        let operands = in_lanes(link.values.convert_width(build.bits()), build.bits());
        let work = compute(build, index, load, operands);
        link.send(work.results.expect("a remote board has a share"), receipts);
        show_activity(work.is_working, &[link]);
    });
}

/// What is left of a single board without its host.
pub fn alone(build: Build<'_>, words: Stream<Signal>) -> Stream<Beat> {
    let (rows, _) = admit(build.plan.shape.inputs(), build.plan.input_width, true.into(), words);
    gather(build, compute(build, 0, None, rows).results, &[])
}

/// Makes rows of `length` values from words of `width`, and begins one only while it `is_open`.
/// Also gives a pulse when it does.
#[module(name = "mlp_admit")]
fn admit(
    length: usize,
    width: usize,
    is_open: Signal,
    words: Stream<Signal>,
) -> (Stream<Beat>, Signal) {
    let (place, last) = counter(number(length.div_ceil(width) - 1), words.fire());
    let is_between_rows = place.eq(0);
    let in_last = (length - 1) % width + 1;
    let keep = cat((0..width).rev().map(|lane| if lane < in_last { true.into() } else { !last }));
    let may_pass = is_open | !is_between_rows;
    let rows = Stream::new(words.valid & may_pass, Beat { data: words.data, keep, last });
    words.ready.set(rows.ready & may_pass);
    (rows.skid(), words.fire() & is_between_rows)
}

/// What a board's engines give.
struct Work {
    /// Its share of the output layer, if it has one.
    results: Option<Stream<Beat>>,
    /// The output layer's inputs, if other boards need them.
    operands: Option<Stream<Beat>>,
    /// For each layer of the network.
    is_working: Vec<Signal>,
    saturations: Vec<Signal>,
}

fn compute(build: Build<'_>, index: usize, load: Option<Load>, inputs: Stream<Beat>) -> Work {
    let (plan, mut values) = (build.plan, inputs);
    let is_working = vec![bit(); plan.output_layer() + 1];
    let mut work = Work { results: None, operands: None, is_working, saturations: Vec::new() };
    for spec in &plan.boards[index].engines {
        let ends_network = spec.tasks.iter().any(|task| task.layer == plan.output_layer());
        let outputs =
            engine(build, spec, ends_network && index == 0 && plan.boards.len() > 1, load, values);
        for (task, is_working) in spec.tasks.iter().zip(outputs.is_working) {
            work.is_working[task.layer] = is_working;
        }
        work.saturations.extend(outputs.saturations);
        (values, work.operands) = (outputs.values, outputs.operands);
    }
    if plan.boards[index].share.is_empty() {
        Work { operands: Some(values), ..work }
    } else {
        Work { results: Some(values), ..work }
    }
}

/// The results of all boards, in order. Each share waits in a queue, and so can leave faster than
/// it came.
#[hardware]
fn gather(build: Build<'_>, own: Option<Stream<Beat>>, links: &[Link]) -> Stream<Beat> {
    let (bits, width) = (build.bits(), build.plan.output_width);
    let mut parts = Vec::from_iter(own.map(|own| own.convert_width(width * bits)));
    parts.extend(links.iter().map(|link| in_lanes(link.values.convert_width(width * bits), bits)));
    if let [only] = parts[..] {
        return only.register_slice();
    }
    let shares = Vec::from_iter(build.plan.shares().into_iter().filter(|&share| share > 0));
    let queue = |(part, share): (Stream<Beat>, &usize)| part.fifo(share.div_ceil(width) + 1);
    let joined = concatenate(parts.into_iter().zip(&shares).map(queue).collect());
    let has_gaps = shares.iter().rev().skip(1).any(|share| !share.is_multiple_of(width));
    if has_gaps { close_gaps(joined) } else { joined.register_slice() }
}

/// A packet of one beat after each pulse of `has_all`.
#[hardware]
fn receipts(has_all: Signal) -> Stream<Beat> {
    let is_due = Reg::with_reset(bit());
    let receipts =
        Stream::new(is_due, Beat { data: unsigned(16), keep: true.into(), last: true.into() });
    is_due.set(has_all | is_due & !receipts.ready);
    receipts
}

/// Pins for lamps or a logic analyser: a bit for each layer that the lanes work on, and for each
/// link that is sent on.
fn show_activity(layers: Vec<Signal>, links: &[Link]) {
    output("activity_layers", next_cycle(cat(layers.into_iter().rev())));
    if !links.is_empty() {
        output("activity_links", next_cycle(cat(links.iter().rev().map(|link| link.is_sending))));
    }
}

/// The number of all `pulses` since the reset.
#[track_caller]
fn total(pulses: impl IntoIterator<Item = Signal>) -> Signal {
    let total = Reg::with_reset(unsigned(32));
    total.set(total + count_ones(pulses).widen(32));
    *total
}
