//! The datapath: `y[n] = Σ (start + (m + 1) · slope) · x[n − delay]`, at one sample a cycle.
//!
//! A *pass* takes one transmit antenna's slot through every lane, each of which is a tap. The passes
//! of one receive antenna add up in a memory, and the last of them sends the totals out.

mod delay_buffers;
mod driver;
mod interface;
mod sequencer;

use cyclane_hdl::Error;
use cyclane_hdl::prelude::*;
use cyclane_ip::float::{Operation, Settings};
use cyclane_ip::{Float, Format, StreamExt, tree};

pub(super) use self::delay_buffers::DelayBuffers;
pub use self::driver::{Driver, Pace};
pub use self::interface::Size;
use self::interface::zero;
pub(super) use self::interface::{Coefficients, JobPins, Sample};
use self::sequencer::{Place, Update, double_buffer, in_turns, load_coefficients, sequencer};

/// The stages from an address to the partial sum that is stored there.
const READ_LATENCY: usize = 2;

/// The datapath alone, in `f64` behind stream ports, as the top module `name`.
///
/// # Errors
///
/// A `size` past the builder's limits, or without taps or samples.
pub fn netlist(name: &str, size: Size) -> Result<Netlist, Error> {
    Netlist::build(name, || {
        Domain::new("aclk").reset_pin("aresetn", Reset::SyncLow).run(|| {
            let job = input("job", JobPins::zero(size));
            let x = input("x", Stream::of(zero(Format::F64)));
            let h = input("h", Stream::of(Coefficients::zero(Format::F64, size)));
            let buffers = DelayBuffers::new(size, size.taps);
            output("y", datapath(size, 1, buffers, job, x, h).map(|totals| totals[0]));
        });
    })
}

/// The samples of `receivers` antennas at once. For each segment, `h` brings the taps of one antenna
/// after those of another, all with the same delays.
#[hardware]
pub(super) fn datapath(
    size: Size,
    receivers: usize,
    buffers: DelayBuffers,
    job: JobPins,
    x: Stream<Sample>,
    h: Stream<Coefficients>,
) -> Stream<Vec<Sample>> {
    let format = x.data.re.format();
    // Two items that add to the same partial sum must be this far apart: a read-after-write hazard.
    let spacing = READ_LATENCY + Settings::current().latency(Operation::Add, format) + 1;
    let items = in_turns(sequencer(job, x, spacing), buffers.turns());
    let stepped =
        items.pipeline(|(item, turn)| (item, turn, Float::from_integer(format, item.step)));
    let (update, may_pass) =
        load_coefficients(h, receivers * size.taps, stepped.data.0.starts_segment, stepped.fire());

    let totals = stepped.gate(may_pass).pipeline(|(item, turn, step)| {
        let tap =
            |index| tap(update, update.tap.literal(index), item.starts_segment, step, buffers);
        let (gains, delays): (Vec<_>, Vec<_>) = (0..receivers * size.taps).map(tap).unzip();
        let delayed = buffers.read(item.sample, turn, &delays[..size.taps]);
        let receive = |gains: &[Sample]| {
            let echoes = gains.iter().zip(&delayed).map(|(&gain, &delayed)| echo(gain, delayed));
            accumulate(tree(echoes, |a, b| a + b), item.place, size)
        };
        let totals: Vec<Sample> = gains.chunks(size.taps).map(receive).collect();
        (totals, item.place.counts & item.place.is_last_pass)
    });
    totals.filter(|(_, is_final)| *is_final).map(|(totals, _)| totals).skid()
}

/// A tap's interpolated gain, and its delay. The delay comes earlier by the latency of the delay
/// buffers, so that the delayed sample meets the gain in one stage.
#[module]
fn tap(
    update: Update,
    index: Signal,
    starts_segment: Signal,
    step: Float,
    buffers: DelayBuffers,
) -> (Sample, Signal) {
    let Coefficients { start, slope, delay } = double_buffer(update, index, starts_segment);
    let drift = slope.scale(step);
    let gain = start + drift;
    (gain, delay.ahead_of(&gain, buffers.latency()))
}

/// A tap's contribution to the output.
#[module]
fn echo(gain: Sample, delayed: Sample) -> Sample {
    gain * delayed
}

/// Adds `sum` to what earlier passes left for the same sample.
#[hardware]
fn accumulate(sum: Sample, place: Place, size: Size) -> Sample {
    let partial_sums = Memory::new(sum.zeroed(), size.samples);
    let index = place.index.low(partial_sums.address().width());
    let stored = partial_sums.read(index.ahead_of(&sum, READ_LATENCY)).reg();
    let total = mux(place.is_first_pass, sum.zeroed(), stored) + sum;
    partial_sums.write(index, total, place.counts);
    total
}
