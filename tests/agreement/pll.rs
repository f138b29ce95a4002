//! A PLL's model in Icarus, with time and without, and its primitives in Yosys.

use std::fs;

use cyclane::hdl::export::Export;
use cyclane::prelude::*;
use cyclane::testbench::lint;

use crate::exported_testbench::run;

/// Each clock stirs the others' registers into its own, so any two edges out of order show.
#[hardware]
pub fn stirred() {
    let pll = Pll::new(100.0).reset_by(input("restart", bit()));
    let pll = pll.output("fast", 5, 2).shifted_output("late", 5, 2, 90.0);
    let pll = pll.shifted_output("slow", 2, 3, 180.0).instantiate("u_pll");
    let [fast, late, slow] = ["fast", "late", "slow"].map(|name| pll.domain(name));
    let domains = [Domain::current(), Domain::current().falling(), fast, late.falling(), slow];
    let words = domains.map(|domain| domain.run(|| Reg::new(unsigned(32))));
    let sum = words.iter().fold(unsigned(32), |sum, word| sum * 3 + *word);
    words.iter().for_each(|word| word.set(*word * 69_069 + (sum >> 7) + 1));
    output("sum", sum);
    output("locked", pll.locked());
}

const CYCLES: usize = 200;

fn restarts(cycle: usize) -> bool {
    (70..75).contains(&cycle)
}

/// The outputs before each rising edge of the reference.
pub async fn drive(tb: Tb) -> Vec<String> {
    let (sum, locked) = (tb.output::<u32>("sum"), tb.output::<bool>("locked"));
    let mut lines = Vec::new();
    for cycle in 0..CYCLES {
        tb.edge().await;
        lines.push(format!("{:08x} {}", sum.get(), u8::from(locked.get())));
        tb.input("restart").set(restarts(cycle));
    }
    lines
}

#[test]
fn the_engines_agree_and_a_task_waits_for_a_plls_clock() {
    let netlist = Netlist::build("stirred", stirred).unwrap();
    let [first, second] = [Engine::Interpreted, Engine::Compiled]
        .map(|engine| Testbench::new(&netlist).engine(engine).run(drive));
    assert_eq!(first, second);
    Testbench::new(&netlist).run(async |tb| {
        tb.clock("u_pll.fast").cycles(51).await;
        assert_eq!(tb.cycle(), 21);
    });
}

#[test]
#[ignore = "needs Icarus Verilog"]
fn the_model_keeps_time_in_icarus() {
    let (netlist, folder) =
        (Netlist::build("stirred", stirred).unwrap(), tempfile::tempdir().unwrap());
    fs::write(folder.path().join("design.v"), Verilog::new(&netlist).to_string()).unwrap();
    for period in [10_000_000, 7_299_271] {
        let (low, high) = (period / 2, period - period / 2);
        let bench = format!(
            "`timescale 1fs / 1fs
            module bench;
                reg clk = 0, restart = 0;
                wire [31:0] sum;
                wire locked;
                integer cycle;
                stirred under_test (.clk(clk), .restart(restart), .sum(sum), .locked(locked));
                initial begin
                    for (cycle = 0; cycle < {CYCLES}; cycle = cycle + 1) begin
                        #{low} $display(\"%h %b\", sum, locked);
                        clk = 1;
                        restart <= cycle >= 70 && cycle < 75;
                        #{high} clk = 0;
                    end
                    $finish(0);
                end
            endmodule"
        );
        fs::write(folder.path().join("bench.v"), bench).unwrap();
        let (_, printed) = run(folder.path(), "iverilog -g2012 design.v bench.v && vvp -n a.out");
        let ours = Testbench::new(&netlist).clock("clk", Clock { period, phase: 0 }).run(drive);
        assert_eq!(Vec::from_iter(printed.lines()), ours, "{period}");
    }
}

#[test]
#[ignore = "needs Icarus Verilog and Verilator"]
fn lockstep_the_lint_and_the_exported_testbench_pass() {
    let (netlist, folder) =
        (Netlist::build("stirred", stirred).unwrap(), tempfile::tempdir().unwrap());
    lint(&netlist).unwrap_or_else(|error| panic!("{error}"));
    let bench = Testbench::new(&netlist).lockstep(Some(Partner::Icarus));
    let vectors = bench.record(async |tb| drop(drive(tb).await));
    Export::new(&netlist).vectors(vectors).files().unwrap().write(folder.path()).unwrap();
    let (has_passed, printed) =
        run(folder.path(), "iverilog -g2012 -c stirred_tb.f && vvp -n a.out");
    assert!(has_passed && printed.contains("PASS"), "{printed}");
    let (has_passed, printed) = run(folder.path(), "iverilog -c stirred_tb.f && vvp -n a.out");
    assert!(!has_passed && printed.contains("-g2012"), "{printed}");
}

#[test]
#[cfg(feature = "synth")]
#[ignore = "needs Yosys"]
fn synthesis_takes_each_familys_primitive() {
    use cyclane::hdl::export::Device;
    use cyclane::synth::{self, Hierarchy};

    let netlist = Netlist::build("doubler", || {
        let pll = Pll::new(100.0).shifted_output("fast", 2, 1, 90.0).instantiate("u_pll");
        let toggle = pll.domain("fast").run(|| Reg::new(bit()));
        toggle.set(!toggle);
        output("toggle", toggle);
    });
    let (netlist, amd) = (netlist.unwrap(), (Device::ZU9EG, "MMCME4_BASE"));
    for (device, primitive) in [amd, (Device::CYCLONE_V, "altera_pll"), (Device::ECP5, "EHXPLLL")] {
        let mapped = synth::map(&netlist, device, Hierarchy::Flat).unwrap();
        assert_eq!((mapped.modules[0].cells.get(primitive), mapped.total().ff), (Some(&1), 1));
    }
}
