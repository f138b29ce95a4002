//! The transmitter, which multiplexes data, ordered sets, flow control and idles onto the lanes.

use cyclane_hdl::prelude::*;

use super::pair::{COMMA, COMPENSATE, END, FLOW, PAD, Pair, START, control, data, delayed};
use super::schedule::Schedule;
use super::{Aurora, FlowControl, Mode};
use crate::Beat;

/// What the rest of the core asks of the transmitter.
#[derive(Bundle, Clone)]
pub struct Orders {
    pub schedule: Schedule,
    /// Whether every lane begins an ordered set now, and the data byte of each.
    pub sends_set: Signal,
    pub set_bytes: Vec<Signal>,
    pub is_up: Signal,
    /// Whether the partner wants a pause.
    pub is_paused: Signal,
}

/// The lanes' pairs, one cycle later, and whether a pause would be in force now.
///
/// A beat fills one cycle. Between frames, /ECP/ goes on the first lane and /SCP/ on the last, in
/// one cycle if those are two. If the channel falls within a frame, the rest of it is dropped.
#[module(name = "aurora_transmit")]
pub fn transmit(
    settings: Aurora,
    send: Stream<Beat>,
    requests: Stream<Signal>,
    orders: Orders,
) -> (Vec<Pair>, Signal) {
    let Orders { schedule, sends_set, set_bytes, is_up, is_paused } = orders;
    let Beat { data: bytes, keep, last } = send.data;
    let [is_open, owes_end, discards] = [(); 3].map(|()| Reg::with_reset(bit()));

    requests.ready.set(!schedule.compensates);
    let is_free = is_up & !schedule.compensates & !requests.valid;
    let completes = matches!(settings.flow_control, FlowControl::Completion { .. });
    let may_pause = !(Signal::from(completes) & is_open);
    let may_send = is_free & !(is_paused & may_pause);

    let is_framed = Signal::from(settings.mode == Mode::Framing);
    let has_lane = Signal::from(settings.lanes > 1) | !owes_end;
    let starts = may_send & !is_open & !discards & has_lane & (send.valid | !is_framed);
    let sends = may_send & is_open & send.valid;
    let ends = is_free & owes_end;
    send.ready.set(may_send & is_open | discards);

    let is_inside = Reg::with_reset(bit());
    when(send.fire(), || is_inside.set(is_framed & !last));
    discards.set(is_inside & (discards | !is_up) & !(send.fire() & last));
    is_open.set(is_up & (starts | is_open & !(sends & last)));
    owes_end.set(is_up & (sends & last | owes_end & !ends));
    when(send.valid, || {
        let is_packed = mux(last, (keep & (keep + 1)).eq(0), keep.all());
        assert(is_packed, "only the last beat of a frame lacks bytes, and those are its highest")
            .showing("keep", keep);
    });

    let closes_set = delayed(sends_set);
    let lane = |(lane, &set_byte): (usize, &Signal)| {
        let [first, second] = [0, 8].map(|low| data(bytes.bits(16 * lane + low..).low(8)));
        let payload = [first, mux(keep.bit(2 * lane + 1), second, control(PAD))];
        let pair = Reg::new(schedule.idle.zeroed());
        pair.set(schedule.idle);
        when(sends & keep.bit(2 * lane), || pair.set(payload));
        if lane == settings.lanes - 1 {
            when(starts, || pair.set(START.map(control)));
        }
        if lane == 0 {
            when(ends, || pair.set(END.map(control)));
            let code = data(cat([requests.data, unsigned(4)]));
            when(is_up & requests.valid, || pair.set([control(FLOW), code]));
        }
        when(sends_set, || pair.set([control(COMMA), data(set_byte)]));
        when(closes_set, || pair.set([pair[1]; 2]));
        when(schedule.compensates, || pair.set([control(COMPENSATE); 2]));
        *pair
    };
    (set_bytes.iter().enumerate().map(lane).collect(), may_pause)
}
