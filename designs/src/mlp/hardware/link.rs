//! What two boards say to each other. Each Aurora frame starts with a beat that gives its kind, so
//! no value is ever taken for a marker.
//!
//! | Kind | From the first board | To it |
//! |---|---|---|
//! | Values | A row of the output layer's inputs | The board's share of the results |
//! | Weights | The board's part of the image | A receipt for that |

use cyclane_hdl::Beat;
use cyclane_hdl::axi::Reply;
use cyclane_hdl::prelude::*;
use cyclane_ip::aurora;
use cyclane_ip::{Arbitration, StreamExt, merge_packets};

use super::Build;
use super::beats::in_lanes;

const VALUES: usize = 0;
const WEIGHTS: usize = 1;

/// How a link is doing.
#[derive(Clone, Copy)]
pub struct Health {
    pub is_up: Signal,
    /// Data was lost or damaged for good, so the two ends are no longer in step.
    pub is_broken: Signal,
    /// Nothing has got through the reliable layer for a long time.
    pub has_timed_out: Signal,
    /// A pulse: a symbol was damaged.
    pub has_error: Signal,
}

impl Health {
    /// Whether the host must step in.
    #[track_caller]
    pub fn has_failed(self) -> Signal {
        self.is_broken | self.has_timed_out
    }
}

/// One end of the link to another board.
pub struct Link {
    /// What arrives, in lanes of bytes.
    pub values: Stream<Beat>,
    pub weights: Stream<Beat>,
    pub health: Health,
    pub is_sending: Signal,
    outgoing: Reply<Beat>,
}

impl Link {
    /// The link to the board `partner`, on the pins `link0_tx_0` and so on.
    #[hardware]
    pub fn open(build: Build<'_>, partner: usize) -> Self {
        let (name, settings) = (format!("link{partner}"), build.plan.settings.aurora());
        let (outgoing, send) = Reply::open(settings.beat());
        let link = aurora::port(&name, settings, send, Domain::new(&format!("{name}_rx_clk")));
        let status = link.status;

        let was_up = Reg::with_reset(bit());
        was_up.set(status.channel_up);
        let has_error = status.soft_error & status.channel_up;
        let health = match status.reliable {
            Some(layer) => Health {
                is_up: layer.open,
                is_broken: layer.partner_reset,
                has_timed_out: layer.timed_out,
                has_error,
            },
            None => {
                let is_damaged = link.received.fire() & link.received.data.user;
                let is_broken = was_up & !status.channel_up | status.frame_error | is_damaged;
                Health { is_up: status.channel_up, is_broken, has_timed_out: bit(), has_error }
            }
        };
        let [values, weights] = sort(link.received.map(aurora::Delivery::beat));
        Self { values, weights, health, is_sending: send.fire(), outgoing }
    }

    /// Sends packets of any width and any lanes.
    #[track_caller]
    pub fn send(&self, values: Stream<Beat>, weights: Option<Stream<Beat>>) {
        let width = self.outgoing.data.data.width();
        let frames = |kind, beats| headed(kind, in_lanes(beats, 8).convert_width(width));
        let kinds = [Some(frames(VALUES, values)), weights.map(|beats| frames(WEIGHTS, beats))];
        let merged =
            merge_packets(Arbitration::Priority, kinds.into_iter().flatten(), |beat| beat.last);
        self.outgoing.send(merged.skid());
    }
}

/// Puts a beat that holds `kind` before each packet.
#[module(name = "mlp_add_header")]
fn headed(kind: usize, packets: Stream<Beat>) -> Stream<Beat> {
    let Beat { data, keep, .. } = packets.data;
    let is_inside = Reg::with_reset(bit());
    let header = Beat { data: data.literal(kind), keep: !keep.zeroed(), last: bit() };
    let frames = Stream::new(packets.valid, mux(is_inside, packets.data, header));
    packets.ready.set(is_inside & frames.ready);
    when(frames.fire(), || is_inside.set(!frames.data.last));
    frames
}

/// The packets of each kind, without their headers.
#[module(name = "mlp_sort_frames")]
fn sort(frames: Stream<Beat>) -> [Stream<Beat>; 2] {
    let is_inside = Reg::with_reset(bit());
    let kind = Reg::new(bit());
    when(frames.fire(), || {
        is_inside.set(!frames.data.last);
        when(!is_inside, || kind.set(frames.data.data.bit(0)));
    });
    let kinds = frames.filter(|_| *is_inside).route(2, |_| *kind);
    [kinds[VALUES], kinds[WEIGHTS]]
}
