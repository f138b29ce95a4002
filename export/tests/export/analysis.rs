//! What a timing analyser makes of the constraints, and whether the vendors' tools would take them.

use std::path::Path;
use std::process::Command;

use cyclane_export::Export;
use cyclane_hdl::prelude::*;

use crate::clocks::toggle;

/// Each path, with the nanoseconds from an edge that launches it to the nearest that may sample it.
const EXPECTED: [&str; 9] = [
    "to_gated 10",
    "to_inverted 5",
    "to_third 30",
    "to_source 10",
    "to_eighth 80",
    "to_other_bit 10",
    "to_other_divider 10",
    "to_ripple 160",
    "to_chosen 30",
];

fn paths() {
    let (main, count) = (Domain::current(), Reg::new(unsigned(3)));
    count.set(count + 1);
    let count = count.named("count");
    let [quarter, eighth] = [1, 2].map(|bit| main.derive(count.bit(bit)));
    let (gated, third, fifth) =
        (main.gated(input("enable", bit())), main.divided(3), main.divided(5));
    let half = eighth.falling().run(|| Reg::new(bit()));
    half.set(half ^ input("turns", bit()));
    let ripple = main.derive(half.named("half"));
    let chosen = Domain::select(input("choice", bit()), third, fifth);
    let ends = [
        (main, gated),
        (main, gated.derive(!gated.clock())),
        (third, third),
        (third, main),
        (eighth, eighth),
        (quarter, eighth),
        (fifth, third),
        (ripple, ripple),
        (chosen, chosen),
    ];
    for ((from, to), line) in ends.into_iter().zip(EXPECTED) {
        let name = line.split(' ').next().unwrap();
        let sampled = to.run(|| Reg::new(bit()));
        sampled.set(toggle(from, &format!("from{name}")));
        output(name, sampled);
    }
}

/// What `program` prints in the folder of an export of `describe`.
fn run(describe: fn(), program: &str, arguments: &[&str]) -> String {
    let (netlist, folder) =
        (Netlist::build("top", describe).unwrap(), tempfile::tempdir().unwrap());
    Export::new(&netlist).files().unwrap().write(&folder).unwrap();
    let mut command = Command::new(program);
    let output =
        command.args(arguments).env("TOOLS", tool("")).current_dir(&folder).output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{printed}");
    printed
}

fn tool(name: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/export/tools")
        .join(name)
        .display()
        .to_string()
}

#[test]
#[ignore = "needs OpenSTA and Yosys"]
fn every_register_has_a_clock_and_every_path_the_time_that_it_is_sure_of() {
    let printed = run(paths, "sta", &["-no_splash", "-exit", &tool("analyse.tcl")]);
    let [mut found, mut expected] = [Vec::from_iter(printed.lines()), EXPECTED.to_vec()];
    found.sort_unstable();
    expected.sort_unstable();
    assert_eq!(found, expected);
}

#[test]
#[ignore = "needs tclsh"]
fn the_commands_and_their_options_are_documented_ones() {
    fn with_pll() {
        paths();
        let pll = Pll::new(100.0).output("fast", 2, 1).instantiate("u_pll");
        let far = Domain::new("far_clk")
            .run(|| toggle(pll.domain("fast").divided(2), "near").synchronize());
        output("far", far);
        output("forwarded", pll.domain("fast").inverted().clock());
    }
    let stand_in = tool("../../../../tests/cli/tools/vendor.tcl");
    for script in ["vivado/top/build.tcl", "quartus/top/build.tcl"] {
        let log = run(with_pll, "tclsh", &[&stand_in, script]);
        let count = |command| log.lines().filter(|line| line.starts_with(command)).count();
        assert_eq!((count("create_generated_clock"), count("set_clock_groups")), (9, 1), "{log}");
    }
}
