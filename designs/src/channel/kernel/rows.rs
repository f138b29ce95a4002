//! Fetches the input samples from the memory, and stores the output.

use cyclane_hdl::prelude::*;
use cyclane_ip::axi::{ReadPort, WritePort, share_writes};
use cyclane_ip::{Complex, Float, StreamExt};

use super::loops::{Loop, address, is_below, nest, number, product};
use super::request::Request;
use super::settings::Settings;
use crate::channel::datapath::Sample;
use crate::parts::elements::{Run, read_elements, write_elements};

/// The passes of a job: over slots, receive antennas, transmit antennas and taps.
pub(super) fn passes(settings: Settings, request: Request) -> [Loop; 4] {
    [
        Loop::to(request.slots),
        Loop::by(settings.parallel_rx, request.rx),
        Loop::to(request.tx),
        Loop::by(settings.lanes, request.taps),
    ]
}

/// For each pass, the lead-in and the slot of its transmit antenna.
#[module]
pub(super) fn fetch(
    settings: Settings,
    request: Request,
    go: Signal,
) -> (ReadPort, Stream<Sample>) {
    let runs = nest(go, passes(settings, request)).pipeline(|[slot, _, tx, _]| {
        let Request { input, samples, lead_in, .. } = request.setting();
        let offsets =
            [product(tx.value, input.stride), product(slot.value, samples), -lead_in.widen(64)];
        let width = samples.width().max(lead_in.width()) + 1;
        let count = samples.widen(width) + lead_in.widen(width);
        Run { address: address(input.address, settings.sample_bytes(), &offsets), count }
    });
    let (port, elements) = read_elements(settings.bursts(), settings.sample_bytes(), runs);
    let part = |bits| Float::from_bits(settings.format, bits);
    let half = settings.format.width();
    (port, elements.map(|bits| Complex { re: part(bits.low(half)), im: part(bits.high(half)) }))
}

/// Writes the samples of the receive antennas that work in parallel, and tells when all are written.
#[hardware]
pub(super) fn store(
    settings: Settings,
    request: Request,
    y: Stream<Vec<Sample>>,
) -> (WritePort, Signal) {
    let (mut rest, mut streams) = (y, Vec::new());
    for _ in 1..settings.parallel_rx {
        let [own, others] = rest.fork();
        streams.push(own);
        rest = others;
    }
    streams.push(rest);
    let (ports, are_finished): (Vec<_>, Vec<_>) = (streams.into_iter().enumerate())
        .map(|(index, y)| store_rows(settings, request, number(index), y.map(|all| all[index])))
        .unzip();
    (share_writes(ports), cat(are_finished).all())
}

/// Writes every slot of antenna number `index` in each set of receive antennas. In the last set there
/// may be none.
#[module]
fn store_rows(
    settings: Settings,
    request: Request,
    index: Signal,
    y: Stream<Sample>,
) -> (WritePort, Signal) {
    let [slots, receivers, ..] = passes(settings, request);
    let rows = nest(bit().literal(1), [slots, receivers]);
    let runs = rows.pipeline(|[slot, first]| {
        let (Request { output, samples, rx, .. }, index) = (request, index).setting();
        let antenna = first.value + index.resize(rx.width());
        let offsets = [product(antenna, output.stride), product(slot.value, samples)];
        let address = address(output.address, settings.sample_bytes(), &offsets);
        (Run { address, count: samples }, is_below(first.value, index, rx))
    });
    let (port, is_answered) =
        write_elements(settings.bursts(), runs, y.map(|y| cat([y.im.bits(), y.re.bits()])));

    // The queues on the way hold far fewer rows than this can count.
    let unanswered = Reg::with_reset(unsigned(10));
    let is_finished = Reg::with_reset(bit());
    unanswered.set(unanswered + rows.fire().widen(10) - is_answered.widen(10));
    when(is_answered & unanswered.eq(1) & !rows.valid, || is_finished.set(true));
    (port, *is_finished)
}
