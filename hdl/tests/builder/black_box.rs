//! Vendor primitives.

use cyclane_hdl::prelude::*;

#[module]
fn inverter(x: Signal) -> Signal {
    !x
}

fn delay(taps: i32) -> Netlist {
    let primitive = BlackBox::new("DELAY").clock("C").parameter("TAPS", taps);
    let primitive = primitive.parameter("MODE", "a\"b").parameter("MHZ", 200.0);
    let model = || {
        let last = Reg::new(unsigned(4));
        last.set(inverter(input("D", unsigned(4))));
        output("Q", last);
    };
    primitive.parameter("INIT", Bits::ones(4)).model(model).unwrap()
}

fn two_delays() -> Netlist {
    let describe = || {
        let (first, second) = (delay(3).instantiate("u_first"), Domain::current().falling());
        let second = second.run(|| delay(-5).instantiate("u_second"));
        first.input("D").set(input("x", unsigned(4)));
        second.input("D").set(first.output("Q"));
        output("y", second.output("Q"));
    };
    Netlist::build("top", describe).unwrap()
}

#[test]
fn the_export_has_the_primitive_and_not_its_model() {
    insta::assert_snapshot!(Verilog::new(&two_delays()));
}

#[test]
fn a_clock_stays_though_the_model_ignores_it() {
    let probe = BlackBox::new("ila").clock("clk").model(|| _ = input("probe0", bit())).unwrap();
    assert!(Verilog::new(&probe).to_string().contains(".clk(clk)"));
}

#[test]
fn what_verilog_cannot_say_is_refused() {
    let refusal =
        |primitive: BlackBox, describe: fn()| primitive.model(describe).unwrap_err().to_string();
    let toggle = || {
        let state = Reg::new(bit());
        state.set(!state);
    };
    for (message, cause) in [
        (refusal(BlackBox::new("a b"), || ()), "\"a b\" is not"),
        (refusal(BlackBox::new("P").parameter("x)", 1), || ()), "\"x)\" is not"),
        (refusal(BlackBox::new("P").parameter("F", f64::NAN), || ()), "`F` of `P` is not finite"),
        (refusal(BlackBox::new("P"), || output("wire", bit())), "\"wire\" is not"),
        (refusal(BlackBox::new("P"), toggle), "uses the clock `clk`"),
        (refusal(BlackBox::new("P"), || _ = inout("IO", bit(), bit())), "bidirectional"),
    ] {
        assert!(message.contains(cause), "{message}");
    }
}
