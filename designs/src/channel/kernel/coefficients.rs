//! Fetches the coefficients from the memory, and deals them to the lanes.
//!
//! For each pass the memory holds a record for each tap and segment, or a record for each ray, which
//! serves at every knot. One nest of loops asks for the records of a pass, and another deals them out.
//! Lanes past the last tap or antenna get zeros.

use cyclane_hdl::prelude::*;
use cyclane_ip::axi::ReadPort;
use cyclane_ip::{Complex, Float, StreamExt};

use super::generator::{Term, generator};
use super::loops::{Loop, address, is_below, nest, number, product};
use super::map::RECORD_BYTES;
use super::plan::PassPlan;
use super::request::{DelayWrite, Request};
use super::rows::passes;
use super::settings::Settings;
use crate::channel::datapath::Coefficients;
use crate::parts::elements::{Run, read_elements};

/// The stream `h` of the datapath. Also returns whether a delay is too long, and that of which tap.
#[module]
pub(super) fn coefficients(
    settings: Settings,
    request: Request,
    plan: PassPlan,
    delay_write: DelayWrite,
) -> (ReadPort, Stream<Coefficients>, (Signal, Signal)) {
    let (port, records) =
        read_elements(settings.bursts(), RECORD_BYTES, runs(settings, request, plan));
    let turns = turns(settings, request, plan, delay_write);
    let turn = turns.data;
    let fault = (turns.valid & turn.has_bad_delay, turn.tap);

    let dealt = turns.gate(records.valid | !turn.is_used);
    records.ready.set(dealt.fire() & turn.is_used);
    let record = mux(turn.is_used, records.data, 0);
    let fields = [0, 1, 2, 3].map(|index| record.bits(64 * index..64 * (index + 1)));

    let has_rays = request.rays.any();
    let ways = dealt.route(2, |_| has_rays);
    let from_table = ways[0].map(|turn| {
        let [a, b, c, d] = fields
            .map(|field| Float::from_bits(settings.format, field.low(settings.format.width())));
        Coefficients {
            start: Complex { re: a, im: b },
            slope: Complex { re: c, im: d },
            delay: turn.term.delay,
        }
    });
    let gain = Complex { re: fields[0].as_signed(), im: fields[1].as_signed() };
    let from_rays =
        generator(settings, plan.reciprocal, ways[1].map(|turn| (gain, fields[2], turn.term)));

    let h = Stream::new(
        from_table.valid | from_rays.valid,
        mux(has_rays, from_rays.data, from_table.data),
    );
    from_table.ready.set(h.ready);
    from_rays.ready.set(h.ready);
    (port, h.register_slice(), fault)
}

/// The loop over what a pass needs of each tap: every knot, or from a table every segment.
fn instants(request: Request, plan: PassPlan) -> Loop {
    Loop::to(plan.segments.widening_add(request.rays.any().widen(plan.segments.width())))
}

/// The records that a tap has at one instant.
fn records_in_a_tap(request: Request) -> Signal {
    request.rays.max(1)
}

/// Where the records lie, for one pair of antennas and one instant at a time.
#[module]
fn runs(settings: Settings, request: Request, plan: PassPlan) -> Stream<Run> {
    let [slots, receivers, transmitters, sets] = passes(settings, request);
    let parallel = Loop::to(number(settings.parallel_rx));
    let loops = [slots, receivers, transmitters, sets, instants(request, plan), parallel];
    let runs =
        nest(plan.is_ready, loops).pipeline(|[slot, first_rx, tx, first_tap, instant, index]| {
            let job = request.setting();
            let (each, array) = (records_in_a_tap(job), job.coefficients);
            let rx = first_rx.value + index.value.resize(job.rx.width());
            let pair = (product(rx, job.tx) + tx.value.widen(2 * job.tx.width())).reg();
            let segment =
                (product(slot.value, job.knots - 1).resize(32) + instant.value.resize(32)).reg();
            let in_table = mux(job.rays.any(), 0, product(segment, job.taps));
            let offsets = [product(pair, array.stride), in_table, product(first_tap.value, each)];

            let left = job.taps - first_tap.value;
            let taps = left.min(settings.lanes.min(settings.limits.taps));
            let run = Run {
                address: address(array.address, RECORD_BYTES, &offsets),
                count: product(taps, each),
            };
            (run, is_below(first_rx.value, index.value, job.rx))
        });
    runs.filter(|&(_, exists)| exists).map(|(run, _)| run)
}

/// The lane and the knot that the next record is for.
#[derive(Bundle, Clone, Copy)]
struct Turn {
    /// Whether the lane has a tap and an antenna. If not, there is no record.
    is_used: Signal,
    has_bad_delay: Signal,
    tap: Signal,
    term: Term,
}

#[module]
fn turns(
    settings: Settings,
    request: Request,
    plan: PassPlan,
    delay_write: DelayWrite,
) -> Stream<Turn> {
    let limits = settings.limits;
    // Delays saturate at one past the limit, so one that is too long is still seen to be.
    let delays = Memory::new(unsigned(width_for(limits.delay + 1)), limits.taps);
    let DelayWrite { valid, tap, delay } = delay_write;
    let delay = delay.min(limits.delay + 1).low(width_for(limits.delay + 1));
    delays.write(tap.low(delays.address().width()), delay, valid & tap.lt(limits.taps));

    let [slots, receivers, transmitters, sets] = passes(settings, request);
    let [parallel, lanes] =
        [settings.parallel_rx, settings.lanes].map(|count| Loop::to(number(count)));
    let (instants, rays) = (instants(request, plan), Loop::to(records_in_a_tap(request)));
    let loops = [slots, receivers, transmitters, sets, instants, parallel, lanes, rays];
    nest(plan.is_ready, loops).pipeline(|[slot, first_rx, _, first_tap, knot, index, lane, ray]| {
        let (job, segment) = (request, plan.datapath.segment).setting();
        let has_tap = is_below(first_tap.value, lane.value, job.taps);
        let tap = first_tap.value + lane.value.resize(job.taps.width());
        let delay = mux(has_tap, delays.read(tap.low(delays.address().width())), 0);

        // A knot stands on the sample before its segment, and a slot's last is the next one's first.
        let is_shared = (knot.value.resize(32) + 1).eq(job.knots.widen(32));
        let in_slot = mux(is_shared, job.samples.widen(64), product(knot.value, segment).widen(64));
        let time =
            ((product(slot.value, job.samples).widen(64) + in_slot).reg() + (job.time - 1)).reg();

        let term = Term {
            time,
            is_first_knot: knot.value.eq(0),
            is_first_ray: ray.value.eq(0),
            is_last_ray: ray.is_last,
            delay: delay.low(job.lead_in.width()),
        };
        let is_used = has_tap & is_below(first_rx.value, index.value, job.rx);
        Turn { is_used, has_bad_delay: delay.gt(job.lead_in.widen(delay.width())), tap, term }
    })
}
