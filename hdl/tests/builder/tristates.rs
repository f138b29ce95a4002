//! What tristate nets export as, and what they refuse.

use cyclane_hdl::prelude::*;
use insta::assert_snapshot;

#[module]
fn open_drain(line: Tristate, is_low: Signal) {
    line.pull_up().drive(0, is_low);
}

#[test]
fn only_the_top_has_an_inout() {
    let netlist = Netlist::build("top", || {
        let (sda, gpio) = (Tristate::pin("sda", bit()), Tristate::pin("gpio", unsigned(2)));
        open_drain(sda, input("a", bit()));
        open_drain(sda, input("b", bit()));
        gpio.drive(input("values", unsigned(2)), input("directions", unsigned(2)));
    });
    let verilog = Verilog::new(&netlist.unwrap()).to_string();
    let top = &verilog[verilog.find("module top (").unwrap()..verilog.rfind("endmodule").unwrap()];
    assert_snapshot!(top, @"
    module top (
        inout wire sda,
        inout wire [1:0] gpio,
        input wire a,
        input wire b,
        input wire [1:0] values,
        input wire [1:0] directions
    );
        wire open_drain_0_line_out;
        wire open_drain_1_line_out;
        wire open_drain_1_line_oe;
        wire open_drain_0_line_oe;

        wire sda_in = sda;
        wire [1:0] gpio_in = gpio;
        wire sda_out = open_drain_1_line_oe ? open_drain_1_line_out : open_drain_0_line_out;
        wire sda_oe = open_drain_1_line_oe | open_drain_0_line_oe;
        wire [1:0] gpio_out = values;
        wire [1:0] gpio_oe = directions;
        assign sda = sda_oe ? sda_out : 1'bz;
        // In hardware, a resistor or a constraint on the pin must do this.
        // synthesis translate_off
        pullup (sda);
        // synthesis translate_on
        assign gpio[0] = gpio_oe[0] ? gpio_out[0] : 1'bz;
        assign gpio[1] = gpio_oe[1] ? gpio_out[1] : 1'bz;

        top__open_drain u_open_drain_0 (
            .line(sda_in),
            .is_low(a),
            .line_out(open_drain_0_line_out),
            .line_oe(open_drain_0_line_oe)
        );

        top__open_drain u_open_drain_1 (
            .line(sda_in),
            .is_low(b),
            .line_out(open_drain_1_line_out),
            .line_oe(open_drain_1_line_oe)
        );
    ");
}

#[test]
fn mistakes_are_refused() {
    #[module]
    fn source() -> Tristate {
        Tristate::new(bit())
    }
    #[module]
    fn inner_pin() {
        let _ = Tristate::pin("p", bit());
    }
    let cases: [(fn(), &str); 7] = [
        (|| open_drain(Tristate::new(bit()).pull_down(), bit()), "pulled both up and down"),
        (|| Tristate::new(unsigned(4)).drive(unsigned(3), true), "`drive` needs equal shapes"),
        (|| Tristate::new(unsigned(4)).drive(0, unsigned(2)), "enable has 1 bit or 4"),
        (|| source().drive(0, true), "is only a value"),
        (|| open_drain(*Wire::new(Tristate::new(bit())), bit()), "is only a value"),
        (inner_pin, "only the top has pins"),
        (
            || {
                let net = Tristate::new(bit());
                net.drive(!net.level(), input("enable", bit()));
            },
            "a combinational loop",
        ),
    ];
    for (describe, words) in cases {
        let error = Netlist::build("top", describe).unwrap_err();
        assert!(error.message().contains(words), "{error}");
    }
}

#[test]
fn a_pin_in_front_of_a_synchronizer_is_no_logic() {
    let netlist = Netlist::build("top", || {
        let sda = Tristate::pin("sda", bit());
        open_drain(sda, input("a", bit()));
        output("heard", sda.level().synchronize());
    });
    assert_eq!(netlist.unwrap().warnings(), [""; 0]);
}
