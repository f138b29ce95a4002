//! The vendors' clock primitives, without their libraries. Rates and phases are held against the
//! formulas of the vendors' guides, as none of their models is at hand.

use cyclane::hdl::VerilogImport;
use cyclane::hdl::export::Export;
use cyclane::prelude::*;

use super::Source;

/// A top whose `count` has a byte for each of the clocks `c[3:0]`, which the `items` on line 2 make.
fn source(name: &'static str, items: &str) -> Source {
    Source::new(name, &format!(
        "module top(input clk, input other, input stop, output [31:0] count, output locked); wire [3:0] c;
         {items}
         genvar i;
         generate for (i = 0; i < 4; i = i + 1) begin : lane
           reg [7:0] n = 0; always @(posedge c[i]) n <= n + 1; assign count[8 * i +: 8] = n;
         end endgenerate
         endmodule"
    ))
}

fn simulator(name: &'static str, items: &str) -> Simulator {
    let source = source(name, items);
    let netlist = VerilogImport::new("top").source(source.folder.path().join(name)).build();
    Simulator::new(&netlist.unwrap_or_else(|error| panic!("{error}")), Engine::Interpreted).unwrap()
}

/// For each of `c`, the picoseconds of its rising edges in the next `cycles`.
fn rises(sim: &mut Simulator, cycles: u64) -> [Vec<u128>; 4] {
    let counts =
        |sim: &mut Simulator| (sim.peek("count").unwrap().to_u64().unwrap() as u32).to_le_bytes();
    let (mut times, end) = ([const { Vec::new() }; 4], sim.cycles() + cycles);
    while sim.cycles() < end {
        let before = counts(sim);
        sim.advance();
        for (lane, after) in counts(sim).into_iter().enumerate() {
            times[lane].extend((after != before[lane]).then(|| sim.time() / 1000));
        }
    }
    times
}

/// The clocks of a PLL on 100 MHz have these picoseconds of period and of delay, and it locks.
fn check(name: &'static str, items: &str, expected: [(u128, u128); 4]) -> Simulator {
    let mut sim = simulator(name, items);
    assert_eq!(sim.netlist().top().clocks[0], "clk");
    let found = rises(&mut sim, 80).map(|times| (times[1] - times[0], times[0] - 15_000));
    assert_eq!((found, sim.peek("locked").unwrap().to_u64()), (expected, Some(1)), "{items}");
    sim
}

const MMCM: &str = "wire in, back, raw_back, fast; IBUFDS pad(.I(clk), .IB(other), .O(in)); \
    MMCME2_ADV #(.CLKIN1_PERIOD(10.0), .DIVCLK_DIVIDE(2), .CLKFBOUT_MULT_F(20), .CLKOUT0_DIVIDE_F(2.5), \
    .CLKOUT1_DIVIDE(8), .CLKOUT1_PHASE(-90.0), .CLKOUT1_DUTY_CYCLE(0.25), .CLKOUT6_DIVIDE(30), \
    .CLKOUT6_PHASE(1.5), .BANDWIDTH(\"LOW\")) mmcm(.CLKIN1(in), .CLKINSEL(1'b1), .CLKFBIN(back), \
    .CLKFBOUT(raw_back), .RST(stop), .DEN(1'b0), .CLKOUT0(fast), .CLKOUT1(c[1]), .CLKOUT1B(c[2]), \
    .CLKOUT6(c[3]), .LOCKED(locked)); BUFG loop(back, raw_back); BUFG tree(.I(fast), .O(c[0]));";

#[test]
#[ignore = "needs Yosys"]
fn amds_plls_run_under_both_readers_and_are_exported_as_they_were() {
    for name in ["top.v", "top.sv"] {
        let mut sim = check(name, MMCM, [(2500, 0), (8000, 6000), (8000, 0), (30_000, 125)]);
        sim.set(sim.input("stop").unwrap(), true);
        assert!(rises(&mut sim, 10).iter().all(Vec::is_empty));
        assert_eq!(sim.peek("locked").unwrap().to_u64(), Some(0));
    }
    let source = source("top.v", MMCM);
    let files = Export::new(&source.import().unwrap()).files().unwrap();
    let rtl = |name| {
        String::from_utf8_lossy(files.get(&format!("rtl/top__{name}_box.v")).unwrap()).into_owned()
    };
    for words in [
        "MMCME2_ADV #(",
        ".CLKFBOUT_MULT_F(20.0)",
        ".CLKOUT1_DIVIDE(8)",
        ".BANDWIDTH(\"LOW\")",
        ".CLKFBIN(CLKFBIN)",
    ] {
        assert!(rtl("MMCME2_ADV").contains(words), "{words} in {}", rtl("MMCME2_ADV"));
    }
    assert!(rtl("IBUFDS").contains(".IB(IB)"));

    let items = "wire back; PLLE2_BASE #(.CLKIN1_PERIOD(10.00000001), .CLKFBOUT_MULT(10), .CLKFBOUT_PHASE(36.0), \
        .CLKOUT0_DIVIDE(5), .CLKOUT5_DIVIDE(20)) pll(.CLKIN1(clk), .CLKFBIN(back), .CLKFBOUT(back), \
        .CLKOUT0(c[0]), .CLKOUT1(c[1]), .CLKOUT5(c[2]), .LOCKED(locked)); assign c[3] = back;";
    check("top.v", items, [(5000, 4000), (1000, 0), (20_000, 19_000), (10_000, 0)]);
}

#[test]
#[ignore = "needs Yosys"]
fn intels_and_lattices_plls_run() {
    let items = "wire [4:0] all; assign c = all[3:0]; \
        altpll pll(.inclk({1'b0, clk}), .areset(stop), .clk(all), .locked(locked), .clkena({6{1'b1}}), .scanclk(1'b0)); \
        defparam pll.inclk0_input_frequency = 10000, pll.width_clock = 5, pll.lpm_type = \"altpll\", \
        pll.clk0_multiply_by = 5, pll.clk0_divide_by = 2, pll.clk0_phase_shift = \"-1000\", \
        pll.clk1_divide_by = 4, pll.clk1_phase_shift = 12345, pll.clk2_phase_shift = \"0\";";
    check("top.v", items, [(4000, 3000), (40_000, 12_345), (10_000, 0), (10_000, 0)]);

    let items = "altera_pll #(.reference_clock_frequency(\"100.0 MHz\"), .number_of_clocks(2), \
        .output_clock_frequency0(\"66.666666 MHz\"), .output_clock_frequency1(\"125.000000 MHz\"), \
        .phase_shift1(\"2000 ps\")) pll(.refclk(clk), .rst(stop), .outclk(c[1:0]), .locked(locked)); assign c[3:2] = c[1:0];";
    check("top.v", items, [(15_000, 0), (8000, 2000), (15_000, 0), (8000, 2000)]);

    let items = "EHXPLLL #(.CLKI_DIV(4), .CLKFB_DIV(5), .CLKOP_DIV(4), .CLKOP_CPHASE(2), .CLKOS_ENABLE(\"ENABLED\"), \
        .CLKOS_DIV(10), .CLKOS_CPHASE(4), .CLKOS_FPHASE(4)) pll(.CLKI(clk), .CLKFB(c[0]), .CLKOP(c[0]), \
        .CLKOS(c[1]), .LOCK(locked)); \
        SB_PLL40_2F_CORE #(.DIVR(4'd4), .DIVF(7'd39), .DIVQ(3'd2), .PLLOUT_SELECT_PORTB(\"GENCLK_HALF\")) \
        ice(.REFERENCECLK(clk), .RESETB(1'b1), .BYPASS(1'b0), .PLLOUTGLOBALA(c[2]), .PLLOUTCOREB(c[3]));";
    check("top.v", items, [(8000, 0), (20_000, 5000), (5000, 0), (10_000, 0)]);
}

#[test]
#[ignore = "needs Yosys"]
fn gates_and_multiplexers_pass_whole_pulses_and_a_users_own_module_wins() {
    let items = "BUFGCE gate(.I(clk), .CE(!stop), .O(c[0])); SB_GB tree(other, c[1]); \
        BUFGMUX choice(.I0(clk), .I1(other), .S(stop), .O(c[2])); BUFG own(.I(clk), .O(c[3])); assign locked = 0;";
    let source = source("top.v", items);
    source.add("own.v", "module BUFG(input I, output O); assign O = !I; endmodule");
    let import = VerilogImport::new("top").source(source.folder.path().join("top.v"));
    let netlist = import.source(source.folder.path().join("own.v")).build().unwrap();
    let mut sim = Simulator::new(&netlist, Engine::Interpreted).unwrap();
    sim.set_clock("other", Clock { period: 14_000_000, phase: 0 }).unwrap();
    assert_eq!(
        rises(&mut sim, 2),
        [vec![5000, 15_000], vec![7000], vec![5000, 15_000], vec![10_000]]
    );
    // The multiplexer lets go of `clk` at 20 ns, and takes `other` when that falls at 28.
    sim.set(sim.input("stop").unwrap(), true);
    let [gated, other, chosen, _] = rises(&mut sim, 4);
    assert_eq!(
        [gated, other, chosen],
        [vec![], vec![21_000, 35_000, 49_000], vec![35_000, 49_000]]
    );
}

#[test]
#[ignore = "needs Yosys"]
fn what_a_model_cannot_do_is_refused_with_its_line() {
    let cases = [
        (".DEN(1'b0)", ".DEN(stop)", "no reconfiguration, so tie `DEN` to 0"),
        (".CLKFBIN(back)", ".CLKFBIN(c[0])", "`CLKFBIN` must come from `CLKFBOUT`"),
        ("F(2.5)", "F(2.6)", "`CLKOUT0_DIVIDE_F` must be a multiple of 0.125"),
        ("BANDWIDTH(\"LOW\")", "SS_EN(\"TRUE\")", "does not support `SS_EN` at \"TRUE\""),
        (".CLKIN1(in)", ".CLKIN1(in & stop)", "must come straight from a clock pin"),
    ];
    for (good, bad, words) in cases {
        let error = source("top.v", &MMCM.replace(good, bad)).import().unwrap_err();
        assert!(error.message().contains(words) && error.message().contains("top.v:2"), "{error}");
    }
}

/// That holds the dividers that the export works out against the meaning that the import gives them.
#[test]
#[ignore = "needs Yosys"]
fn an_exported_pll_reads_back_as_it_was() {
    let (netlist, folder) =
        (Netlist::build("stirred", crate::pll::stirred).unwrap(), tempfile::tempdir().unwrap());
    Export::new(&netlist).files().unwrap().write(folder.path()).unwrap();
    let sources = ["rtl/stirred.v", "rtl/stirred__pll.v"].map(|name| folder.path().join(name));
    let import = sources.into_iter().fold(VerilogImport::new("stirred"), VerilogImport::source);
    let expected = Testbench::new(&netlist).run(crate::pll::drive);
    for import in [import.clone(), import.define("ALTERA_RESERVED_QIS", "1")] {
        assert_eq!(Testbench::new(&import.build().unwrap()).run(crate::pll::drive), expected);
    }
}
