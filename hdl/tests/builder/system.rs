//! Systems of several boards.

use cyclane_hdl::Part;
use cyclane_hdl::prelude::*;

#[module]
fn delay(value: Signal) -> Signal {
    let held = Reg::new(value.zeroed());
    held.set(value);
    *held
}

/// Has a `delay` of one bit, and one of `width` bits on the clock of the part `partner`.
fn board(name: &str, width: usize, partner: &str) -> Part {
    let describe = || {
        Domain::new("rx_clk").run(|| output("heard", delay(input("rx", unsigned(width)))));
        output("y", delay(input("x", bit())));
    };
    let netlist = Netlist::build(&format!("{name}_top"), describe).unwrap();
    let borrowed_clocks = vec![("rx_clk".to_owned(), format!("{partner}_clk"))];
    Part { name: name.to_owned(), netlist, borrowed_clocks }
}

#[test]
fn parts_share_equal_modules_and_clocks_and_come_out_again_as_they_are_in_the_system() {
    let system = Netlist::system("rack", [board("a", 8, "b"), board("b", 16, "a")]).unwrap();
    assert_eq!(system.top().clocks, ["a_clk", "b_clk"]);
    assert_eq!(system.top().instances[1].clocks, [1, 0]);
    let names = Vec::from_iter(system.modules().iter().map(|module| module.name.as_str()));
    assert_eq!(names, ["delay", "delay_1", "a_top", "delay_2", "b_top", "rack"]);

    let whole = Verilog::unprefixed(&system).to_string();
    for part in system.parts() {
        assert_eq!(part.modules().len(), 3);
        assert!(Verilog::unprefixed(&part).files().iter().all(|file| whole.contains(&file.text)));
    }
}

#[test]
fn a_missing_clock_and_a_repeated_name_are_refused() {
    let fault = |parts: Vec<Part>| Netlist::system("rack", parts).unwrap_err().message().to_owned();
    assert_eq!(fault(vec![board("a", 8, "b")]), "no part of the system has the clock `b_clk`");
    assert!(fault(vec![board("a", 8, "a"), board("a", 8, "a")]).contains("`a_clk` twice"));
}
