//! Aurora 8B/10B.

use cyclane_hdl::prelude::{Domain, Netlist, Stream, bit, input, output, unsigned};

use super::types::*;
use crate::aurora::{self, Aurora, Character, LINE_WIDTH, ReliableStatus, Status, Steering};
use crate::{Beat, rust_hdl_block};

/// `status` with all its parts, of which those that the link lacks are 0.
fn complete(status: Status, lanes: usize) -> Status {
    let (no, none) = (bit(), unsigned(lanes));
    let steering = Steering { aligns: none, inverts: none };
    let reliable = ReliableStatus {
        open: no,
        settled: no,
        replay: no,
        rejected: no,
        timed_out: no,
        partner_reset: no,
    };
    Status {
        transceiver: status.transceiver.or(Some(steering)),
        reliable: status.reliable.or(Some(reliable)),
        ..status
    }
}

rust_hdl_block! {
    /// [`aurora::link`], on `L` lanes. A beat has `W = 16 L` bits in `K = 2 L` bytes. It sends `x`
    /// on `tx`, and `y` is what arrives on `rx`, which alone is in the domain of `rx_clock`.
    ///
    /// The ports from `lane_up` on are its [`Status`]. Those that the settings leave out are 0.
    pub struct AuroraLink<const L: usize, const W: usize, const K: usize> {
        clock: Signal<In, Clock>, rx_clock: Signal<In, Clock>,
        x: StreamIn<W>, x_keep: Signal<In, Bits<K>>, x_last: Signal<In, Bit>,
        y: StreamOut<W>, y_keep: Signal<Out, Bits<K>>, y_last: Signal<Out, Bit>, y_user: Signal<Out, Bit>,
        tx: [Signal<Out, Bits<LINE_WIDTH>>; L], rx: [Signal<In, Bits<LINE_WIDTH>>; L],
        lane_up: Signal<Out, Bits<L>>, channel_up: Signal<Out, Bit>,
        soft_error: Signal<Out, Bit>, hard_error: Signal<Out, Bit>, frame_error: Signal<Out, Bit>,
        transceiver_aligns: Signal<Out, Bits<L>>, transceiver_inverts: Signal<Out, Bits<L>>,
        reliable_open: Signal<Out, Bit>, reliable_settled: Signal<Out, Bit>,
        reliable_replay: Signal<Out, Bit>, reliable_rejected: Signal<Out, Bit>,
        reliable_timed_out: Signal<Out, Bit>, reliable_partner_reset: Signal<Out, Bit>,
    }
    fn new(settings: Aurora) = Netlist::build("aurora_link", || Domain::new("clock").without_reset().run(|| {
        let (like, recovered) = (settings.beat(), Domain::new("rx_clock"));
        let (keep, last) = (input("x_keep", like.keep), input("x_last", bit()));
        let beats = input("x", Stream::of(like.data)).map(|data| Beat { data, keep, last });
        let rx = recovered.run(|| input("rx", settings.line()));
        let link = aurora::link(settings, beats, rx, recovered);
        output("y_keep", link.received.data.keep);
        output("y_last", link.received.data.last);
        output("y_user", link.received.data.user);
        output("y", link.received.map(|delivery| delivery.data));
        output("tx", link.line);
        output("", complete(link.status, settings.lanes));
    }));

    /// [`aurora::encode`].
    pub struct Encoder8b10b {
        x_is_control: Signal<In, Bit>, x_byte: Signal<In, Bits<8>>, x_disparity: Signal<In, Bit>,
        y_symbol: Signal<Out, Bits<10>>, y_disparity: Signal<Out, Bit>,
    }
    fn new() = Netlist::build("encoder", || {
        output("y", aurora::encode(input("x", Character::zero()), input("x_disparity", bit())));
    });

    /// [`aurora::decode`].
    pub struct Decoder8b10b {
        x_symbol: Signal<In, Bits<10>>, x_disparity: Signal<In, Bit>,
        y_character_is_control: Signal<Out, Bit>, y_character_byte: Signal<Out, Bits<8>>,
        y_is_invalid: Signal<Out, Bit>, y_is_misplaced: Signal<Out, Bit>, y_disparity: Signal<Out, Bit>,
    }
    fn new() = Netlist::build("decoder", || {
        output("y", aurora::decode(input("x_symbol", unsigned(10)), input("x_disparity", bit())));
    });
}
