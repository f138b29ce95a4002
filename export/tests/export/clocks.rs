//! The clocks that a design makes: their constraints, and the primitives of its PLLs.

use cyclane_export::Export;
use cyclane_hdl::output_clock;
use cyclane_hdl::prelude::*;

use crate::projects::shown;

pub fn toggle(domain: Domain, name: &str) -> Signal {
    let toggle = domain.run(|| Reg::new(bit()));
    toggle.set(!toggle);
    toggle.named(name)
}

fn constraints(describe: impl FnOnce()) -> String {
    let files = Export::new(&Netlist::build("top", describe).unwrap()).files().unwrap();
    shown(&files, &["vivado/top/crossings.xdc", "quartus/top/top.sdc"])
}

#[test]
fn a_gate_an_inverter_and_a_latch_need_no_constraint_and_their_paths_stay_timed() {
    let text = constraints(|| {
        let (main, first) = (Domain::current(), toggle(Domain::current(), "first"));
        let gated = main.gated(first);
        let inverted = gated.derive(!gated.clock());
        let words = Memory::new(bit(), 2);
        words.write(first, first, true);
        output("word", gated.run(|| words.read(first)));
        output("seen", inverted.run(|| first.synchronize()));
        output("held", latch(!main.clock(), first, bit()));
    });
    let commands = text.lines().filter(|line| line.starts_with(char::is_alphabetic));
    let commands = Vec::from_iter(commands.filter_map(|line| line.split(' ').next()));
    assert_eq!(commands, ["create_clock", "derive_clock_uncertainty"]);
}

#[test]
fn divided_and_forwarded_clocks_are_generated() {
    let text = constraints(|| {
        let main = Domain::current();
        let count = Reg::new(unsigned(4));
        let _ = count.named("count");
        count.set(count + 1);
        let eighth = main.derive(count.bit(2));
        let ripple = main.derive(toggle(eighth.falling(), "ripple"));
        output("slow", toggle(ripple, "a") ^ toggle(main.derive(count.bit(1)), "b"));
        output("count_out", count);
        output("inverse", main.gated(count.bit(0)).inverted().clock());
        output_clock("same", main);
    });
    insta::assert_snapshot!(text);
}

#[test]
fn a_multiplexer_has_exclusive_clocks_and_its_crossings_name_them() {
    let text = constraints(|| {
        let pll = Pll::new(50.0).output("fast", 3, 1).instantiate("u_pll");
        let far = Domain::new("far_clk");
        let chosen = Domain::select(input("choice", bit()), pll.domain("fast"), far);
        output("seen", toggle(chosen.divided(3), "slow").synchronize());
    });
    insta::assert_snapshot!(text);
}

fn with_pll(pll: fn() -> Pll) -> Netlist {
    let describe = || output("y", toggle(pll().instantiate("u_pll").domain("fast"), "fast_toggle"));
    Netlist::build("top", describe).unwrap()
}

#[test]
fn a_pll_is_the_primitive_of_the_part() {
    let netlist =
        with_pll(|| Pll::new(12.0).output("fast", 25, 3).shifted_output("late", 25, 6, -90.0));
    let rtl = |part| shown(&Export::new(&netlist).part(part).files().unwrap(), &["rtl/top__pll.v"]);
    insta::assert_snapshot!(rtl("vu9p"));
    let parts = [("xc7a35tcpg236-1", "MMCME2_BASE"), ("ku115", "MMCME3_BASE")];
    for (part, primitive) in parts.into_iter().chain([("10M50DAF484C7G", ".clk1_divide_by(6)")]) {
        assert!(rtl(part).contains(primitive), "{}", rtl(part));
    }
    let files = Export::new(&netlist).files().unwrap();
    assert!(shown(&files, &["vivado/top/clocks.xdc"]).contains("-period 83.333"));
}

#[test]
fn what_no_pll_can_do_is_refused() {
    let refusal = |export: Export<'_>| export.files().expect_err("it is refused").to_string();
    let video = with_pll(|| Pll::new(100.0).output("fast", 297, 200));
    assert!(refusal(Export::new(&video)).starts_with("no PLL of 5CEBA9F31C7 makes 148.500 MHz"));
    assert!(refusal(Export::new(&video).part("10AX115N2F45E1SG")).contains("no primitive"));
    let amd = Export::new(&video).part("7z045");
    assert!(
        refusal(amd.clone().clock("clk", 125.0)).contains("`u_pll.fast` is set up for 100.000")
    );
    let rtl = shown(&amd.files().unwrap(), &["rtl/top__pll.v"]);
    assert!(rtl.contains("MULT_F(37.125)") && rtl.contains("export_again_for_a_part"), "{rtl}");
}
