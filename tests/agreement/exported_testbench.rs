//! The Verilog testbench of an export, on what the shipped designs lack: falling edges, clocks that
//! drift, an asynchronous reset, a bidirectional pin and a vendor's primitive.

use std::fs;
use std::path::Path;
use std::process::Command;

use cyclane::hdl::export::Export;
use cyclane::prelude::*;
use rand::Rng;

/// AMD's shift register of 16 bits, which holds `contents` at first.
fn shift_register(contents: u64) -> Netlist {
    let model = || {
        let bits = Reg::new(unsigned(16).literal(contents));
        let (shifts, next) = (input("CE", bit()), input("D", bit()));
        when(shifts, || bits.set(cat([bits.low(15), next])));
        let address = cat(["A3", "A2", "A1", "A0"].map(|name| input(name, bit())));
        output("Q", (*bits >> address).bit(0));
    };
    BlackBox::new("SRL16E")
        .clock("CLK")
        .parameter("INIT", Bits::new(16, [contents]))
        .model(model)
        .unwrap()
}

#[hardware]
fn odd_design() {
    let x = input("x", unsigned(8));
    let late = Domain::current().falling().run(|| Reg::new(unsigned(8)));
    late.set(late + x);
    output("late", late);
    output("level", inout("pad", late.low(4), x.msb()));
    let lines = Tristate::pin("lines", unsigned(3));
    lines.drive(0, x.low(3));
    let _ = lines.bits(1..).pull_up();

    let shifter = shift_register(0xa5c3).instantiate("u_shifter");
    ["A0", "A1", "A2", "A3", "CE", "D"]
        .into_iter()
        .zip(0..)
        .for_each(|(pin, bit)| shifter.input(pin).set(x.bit(bit)));
    output("tap", shifter.output("Q"));

    Domain::new("far_clk").reset_pin("far_rst_n", Reset::AsyncLow).run(|| {
        let count = Reg::with_reset(unsigned(70));
        count.set(count * 3 + x.bit(0).synchronize().widen(70));
        output("count", count);
    });
}

fn export(folder: &Path) {
    let netlist = Netlist::build("odd", odd_design).unwrap();
    let vectors = Testbench::new(&netlist).clock("far_clk", Clock::mhz(137.0)).record(async |tb| {
        let (x, pad, reset) = (tb.input::<u8>("x"), tb.input::<u8>("pad"), tb.input("far_rst_n"));
        let mut rng = tb.rng("inputs");
        for _ in 0..200 {
            x.set(rng.random());
            pad.set(rng.random_range(0..16));
            tb.inout("lines").drive_bits(0u8, Bits::new(3, [rng.random_range(0..8)]));
            reset.set(rng.random_bool(0.95));
            tb.edge().await;
        }
    });
    Export::new(&netlist).vectors(vectors).files().unwrap().write(folder).unwrap();
}

/// Whether the shell's `command` succeeds in `folder`, and what it prints.
pub fn run(folder: &Path, command: &str) -> (bool, String) {
    let output = Command::new("sh").args(["-c", command]).current_dir(folder).output().unwrap();
    (
        output.status.success(),
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into(),
    )
}

#[test]
#[ignore = "needs Icarus Verilog and Yosys"]
fn it_passes_on_the_models_and_on_the_real_primitive() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    export(folder);
    let with_primitive = "yosys -q -p 'write_file cells.v +/xilinx/cells_sim.v' \
                          && iverilog -o tb -s odd_tb -c odd.f sim/odd_tb.v cells.v && vvp -n tb";
    for command in ["iverilog -o tb -c odd_tb.f && vvp -n tb", with_primitive] {
        let (has_passed, printed) = run(folder, command);
        assert!(
            has_passed && printed.contains("PASS: odd matches its simulation for 200 cycles"),
            "{printed}"
        );
    }

    let path = folder.join("rtl/odd__SRL16E_box.v");
    fs::write(&path, fs::read_to_string(&path).unwrap().replace("a5c3", "5a3c")).unwrap();
    let (has_passed, printed) = run(folder, with_primitive);
    assert!(!has_passed && printed.contains("FAIL: in cycle 0, tap is"), "{printed}");
}

#[test]
#[ignore = "needs Yosys"]
#[cfg(feature = "synth")]
fn yosys_counts_the_primitives_that_it_knows_and_lists_the_others() {
    use cyclane::hdl::export::Device;
    use cyclane::synth::{Hierarchy, map};

    let probe = BlackBox::new("my_probe").clock("clk").parameter("DEPTH", 512);
    let probe = probe.model(|| output("hit", input("seen", bit()))).unwrap();
    let describe = || {
        let (shifter, probe) =
            (shift_register(1).instantiate("u_shifter"), probe.instantiate("u_probe"));
        ["A0", "A1", "A2", "A3", "CE", "D"]
            .into_iter()
            .for_each(|pin| shifter.input(pin).set(input(pin, bit())));
        probe.input("seen").set(shifter.output("Q"));
        output("hit", probe.output("hit"));
    };
    let mapped =
        map(&Netlist::build("boxes", describe).unwrap(), Device::ZYNQ_7045, Hierarchy::Kept)
            .unwrap();
    assert_eq!(
        (mapped.total().lut, Vec::from_iter(mapped.uncounted())),
        (1, vec![("my_probe", 1)])
    );
}
