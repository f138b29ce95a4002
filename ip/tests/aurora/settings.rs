use cyclane_hdl::prelude::*;
use cyclane_ip::Beat;
use cyclane_ip::aurora::{Aurora, FlowControl, Mode, Reliable, port};

fn refusal(settings: Aurora, bytes: usize) -> String {
    let describe = || {
        let send = input("send", Stream::of(Beat::bytes(bytes)));
        output("received", port("link", settings, send, Domain::new("rx_clk")).received);
    };
    Netlist::build("board", describe).map(drop).unwrap_err().to_string()
}

#[test]
fn bad_settings_are_refused_by_name() {
    let (one, layer) = (Aurora::new(1), Reliable::default());
    let reliable = |layer| Aurora { reliable: Some(layer), ..one };
    let flow_control = FlowControl::Completion { longest_frame: 8 };
    for (settings, cause) in [
        (Aurora::new(0), "`lanes` is 1 to 4, not 0"),
        (Aurora::new(usize::MAX), "`lanes` is 1 to 4"),
        (Aurora::new(2), "takes beats of 4 bytes, not of 16 bits"),
        (Aurora { longest_cable: usize::MAX, ..one }, "`longest_cable` is 0 to 4096"),
        (Aurora { longest_cable: 200, ..one }, "`buffer` needs 544 beats"),
        (Aurora { mode: Mode::Streaming, flow_control, ..one }, "needs immediate flow control"),
        (reliable(Reliable { window: 500, ..layer }), "`window` is a power of two from 4 to 16384"),
        (reliable(Reliable { window: 64, ..layer }), "`packet` is 1 to 64, not 128"),
        (reliable(Reliable { patience: 0, ..layer }), "`patience` is 1 to"),
    ] {
        let message = refusal(settings, 2);
        assert!(message.contains(cause), "{message}");
    }
}
