//! `$display`, `$finish`, assertions and their kin in users' Verilog.

use std::fs;

use cyclane::hdl::VerilogImport;
use cyclane::prelude::*;
use cyclane::sim::Prints;
use serde_json::Value;

use crate::Folder;

/// Every format, on values of many widths, in each kind of process. A child prints at the other
/// edge, as the order between processes is free.
const PRINTER: &str = r#"`timescale 1ns / 1ps
module child #(parameter NAME = "none") (input clk, input [3:0] n);
  genvar i;
  generate for (i = 0; i < 3; i = i + 1) begin : lane
    always @(negedge clk) if (n == i + 1) begin : seen $display("%m %0s", NAME); end
  end endgenerate
endmodule

module top(input clk, output reg [3:0] n = 0);
  reg [129:0] wide = 130'h2_dead_beef_0123_4567_89ab_cdef_0000_00f1;
  reg [39:0] text = "ab";
  reg [7:0] words [0:3];
  reg [7:0] sum;
  reg signed [7:0] small_one = -15;
  integer k;
  child #("kid") child(clk, n);
  initial begin
    for (k = 0; k < 4; k = k + 1) words[k] = 8'd60 * k[7:0];
    for (k = 0; k < 2; k = k + 1) $write("start %0d, ", k);
    $display("100%% \"quoted\"\t\101\\ {8:x} é");
  end
  task show(input [7:0] value); $write("<%0d>", value); endtask
  always @(posedge clk) begin
    n <= n + 1;
    small_one <= small_one - 8'sd45;
    wide <= {wide[100:0], wide[129:101]} ^ wide >> 3;
    text <= {text[31:0], 8'h63 + {4'd0, n}};
    $display("%d %h %o %b %0d %0h %0b", wide, wide, wide[69:0], wide[4:0], wide[64:0], n, n);
    $display("%d|%d|%0d|%6d|%-6d|%06d|%h", small_one, $signed(wide), $signed(wide[63:0]), small_one, small_one, n, small_one);
    $display("[%s] [%0s] [%c] [%8s] [%08h]", text, text, text[7:0], "lit", n);
    $display("%t|%0t|%d|%0d|%m", $time, $time, $time, $time);
    $display(n, " and ", small_one,, words[n[1:0]], " %d", n + 1);
    $displayh(n, wide[8:0]);
    sum = 0;
    for (k = 0; k < 3; k = k + 1) begin sum = sum + words[k] + n; show(sum); end
    case (n) 1: $write("one"); 2, 3: $write("few"); default: $write("other"); endcase
    $display;
    if (n == 6) begin $finish(0); $display("never"); end
  end
endmodule
"#;

const BENCH: &str = "`timescale 1ns / 1ps
module bench; reg clk = 0; always #5 clk = !clk; top top(.clk(clk)); endmodule\n";

/// What a simulator prints, as if the bench were not there, and without its own remarks.
fn design_s_part(printed: &str) -> String {
    let lines =
        printed.lines().filter(|line| !line.starts_with("- ") && !line.contains("called at"));
    String::from_iter(lines.map(|line| line.replace("bench.", "") + "\n"))
}

fn icarus(folder: &Folder, sources: &[&str]) -> String {
    fs::write(folder.path("bench.v"), BENCH).unwrap();
    folder.tool("iverilog", &[&["-g2012", "bench.v"], sources].concat());
    design_s_part(&folder.try_tool("vvp", &["-n", "a.out"]).1)
}

fn import(folder: &Folder, name: &str, text: &str) -> Netlist {
    fs::write(folder.path(name), text).unwrap();
    VerilogImport::new("top").source(folder.path(name)).build().unwrap()
}

fn printed(netlist: &Netlist, engine: Engine) -> String {
    let mut sim = Simulator::new(netlist, engine).unwrap();
    sim.send_prints(Prints::Kept);
    sim.run(100);
    sim.take_violations();
    sim.take_prints()
}

/// The status, the report and standard error of a run of a counter `n` with further `items`.
fn run(folder: &Folder, items: &str, flags: &str) -> (i32, Value, String) {
    let head = "module top(input clk, output reg [7:0] n = 0); always @(posedge clk) n <= n + 1;";
    fs::write(folder.path("top.sv"), format!("{head}\n{items}\nendmodule\n")).unwrap();
    let run =
        format!("run verilog --source top.sv --module top --engine interpreted --json {flags}");
    let output = folder.command(&run).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr).into_owned();
    let report =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{items}: {said}"));
    (output.status.code().unwrap(), report, said)
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn prints_are_those_of_icarus_in_both_engines_and_after_an_export() {
    let folder = Folder::new();
    let netlist = import(&folder, "top.v", PRINTER);
    let expected = icarus(&folder, &["top.v"]);
    assert!(expected.contains("top.child.lane[2].seen kid"), "{expected}");
    assert_eq!(printed(&netlist, Engine::Interpreted), expected);
    assert_eq!(printed(&netlist, Engine::Compiled), expected);
    assert_eq!(printed(&import(&folder, "top.sv", PRINTER), Engine::Interpreted), expected);

    let verilog = Verilog::new(&netlist);
    let exported = String::from_iter(verilog.files().iter().map(|file| file.text.as_str()));
    fs::write(folder.path("exported.v"), exported).unwrap();
    assert_eq!(icarus(&folder, &["exported.v"]), expected);
    let again = VerilogImport::new("top").source(folder.path("exported.v")).build().unwrap();
    assert_eq!(printed(&again, Engine::Interpreted), "", "synthesis sees no prints");
}

#[test]
#[ignore = "needs Yosys and Verilator"]
fn prints_are_those_of_verilator() {
    let folder = Folder::new();
    // Verilator 5.052 goes on after a `$finish`, and after one `-` aligns all later values to the left.
    let source = PRINTER.replace("%-", "%").replace("$display(\"never\");", "");
    let netlist = import(&folder, "top.v", &source);
    fs::write(folder.path("bench.v"), BENCH).unwrap();
    let flags = ["--binary", "-Wno-fatal", "-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0"];
    folder.tool("verilator", &[&flags[..], &["bench.v", "top.v"]].concat());
    let expected = design_s_part(&folder.tool("env", &["obj_dir/Vbench"]));
    assert_eq!(printed(&netlist, Engine::Interpreted), expected);
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn reports_are_those_of_icarus() {
    let source = r#"module top(input clk);
      reg [3:0] n = 0;
      always @(posedge clk) n <= n + 1;
      initial $info("begins");
      always @(posedge clk) begin
        if (n == 1) $warning("%0d is %s", n, $sformatf("odd %b", n));
        assert (n < 3) else if (n[0]) $display("odd"); else $display("even");
        if (n == 2) $error("at %t", $time);
        if (n == 5) $fatal(1, "ends at %0d", n);
      end
    endmodule"#;
    let folder = Folder::new();
    let netlist = import(&folder, "top.sv", &format!("`timescale 1ns / 1ps\n{source}"));
    let expected = icarus(&folder, &[folder.path("top.sv").to_str().unwrap()]);
    assert!(expected.contains("ends at 5"), "{expected}");
    assert_eq!(printed(&netlist, Engine::Interpreted), expected);
}

#[test]
#[ignore = "needs Yosys"]
fn each_branch_of_an_asynchronous_reset_prints_at_its_own_edges() {
    let source = r#"module top(input clk, output reg [3:0] since = 0);
      reg [3:0] n = 0;
      reg rst_n = 1;
      always @(posedge clk) begin n <= n + 1; rst_n <= n != 1 && n != 2; end
      always @(negedge rst_n or posedge clk)
        if (!rst_n) begin since <= 0; if (n[0]) $write("R "); else $write("r "); end
        else begin since <= since + 1; $write("%0d ", since); if (n == 5) $finish; end
    endmodule"#;
    for name in ["top.v", "top.sv"] {
        let netlist = import(&Folder::new(), name, source);
        assert_eq!(printed(&netlist, Engine::Interpreted), "0 1 r R 0 1 ", "{name}");
    }
}

#[test]
#[ignore = "needs Yosys"]
fn an_instance_keeps_its_path_where_the_hierarchy_is_dissolved() {
    let watcher = |port: &str, items: &str| {
        format!(
            "interface bus; logic x; endinterface
            module watcher(input clk, {port}); wire seen = 1; always @(posedge clk) $write(\"%m \"); endmodule
            module top(input clk, output y); {items} always @(negedge clk) $finish; endmodule"
        )
    };
    for source in [
        watcher("bus b", "bus b(); assign b.x = 1, y = b.x; watcher inner(clk, b);"),
        watcher("input x", "watcher inner(clk, 1'b1); assign y = inner.seen;"),
    ] {
        let netlist = import(&Folder::new(), "top.sv", &source);
        assert_eq!(printed(&netlist, Engine::Interpreted), "top.inner ", "{source}");
    }
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn prints_on_a_divided_clock_are_those_of_icarus() {
    let source = r#"`timescale 1ns / 1ps
    module top(input clk, output reg [3:0] n = 0);
      always @(posedge n[1]) $display("slow %0d at %0t", n, $time);
      always @(posedge clk) begin n <= n + 1; $display("fast %0d", n); if (n == 7) $finish(0); end
    endmodule"#;
    let folder = Folder::new();
    let netlist = import(&folder, "top.v", source);
    assert_eq!(printed(&netlist, Engine::Interpreted), icarus(&folder, &["top.v"]));
}

#[test]
#[ignore = "needs Yosys"]
fn an_input_that_only_a_print_waits_for_is_no_clock() {
    let source = r#"module watcher(input rst); always @(negedge rst) $display("released"); endmodule
    module top(input rst, input c, output reg [3:0] n = 0);
      always @(posedge c) n <= rst ? 0 : n + 1;
      watcher watcher(rst);
    endmodule"#;
    let folder = Folder::new();
    fs::write(folder.path("top.v"), source).unwrap();
    let run =
        "run verilog --source top.v --module top --reset rst --cycles 20 --engine interpreted";
    let output = folder.command(run).output().unwrap();
    let shown = String::from_utf8_lossy(&output.stdout);
    assert!(shown.starts_with("released\nverilog") && shown.contains("n = 4"), "{output:?}");
}

#[test]
#[ignore = "needs Yosys"]
fn a_design_without_a_clock_prints_too() {
    let source =
        "module top(input clk, input [3:0] a); always @* $display(\"a=%0d\", a); endmodule";
    assert_eq!(printed(&import(&Folder::new(), "top.v", source), Engine::Interpreted), "a=0\n");
}

#[test]
#[ignore = "needs Yosys"]
fn tasks_set_the_exit_status_and_leave_the_json_alone() {
    let cases = [
        ("always @(posedge clk) if (n == 7) begin $write(\"{\"); $finish; end", 0, 8, "{\n"),
        ("always @(posedge clk) if (n == 7) $stop;", 1, 8, "`$stop` (top.sv:2)"),
        (
            "always @(posedge clk) if (n == 7) $fatal(0, \"n=%0d\", n);",
            1,
            8,
            "FATAL: top.sv:2: n=7",
        ),
        (
            "always @(posedge clk) if (n == 7) $error(\"bad\");",
            1,
            20,
            "in cycle 7: ERROR: top.sv:2: bad",
        ),
        ("always @(posedge clk) if (n == 7) $warning(\"odd\");", 0, 20, "WARNING: top.sv:2: odd"),
        ("always @(posedge clk) assert (n != 7 && n != 9);", 1, 20, "2 failures in all"),
        ("always_comb begin assert (n != 7); end", 1, 20, "in cycle 7"),
        ("always_comb if (n[4:1] == 3) $display(\"once\");", 0, 20, "once\n"),
        ("// synopsys translate_off\nalways @(posedge clk) if (n == 7) $stop;", 1, 8, "top.sv:3"),
        ("always @(posedge clk) if (n == 1) $fatal(1, \"%d\", bench.x);", 1, 2, "top.sv:2: ?"),
        ("parameter string S = \"abc\"; initial $display(\"<%s>\", S);", 0, 20, "<abc>"),
        (
            "function f(input x); if (x) $stop; f = x; endfunction reg r; always @(posedge clk) r <= f(n[2]);",
            1,
            5,
            "`$stop`",
        ),
        ("always_comb assert #0 (n != 7);", 1, 20, "in cycle 7"),
        (
            "default clocking @(posedge clk); endclocking default disable iff n < 9; assert property (n[0]);",
            1,
            20,
            "in cycle 10",
        ),
        (
            "if (1) begin property p; @(posedge clk) n != 2; endproperty assert property (p); end \
             if (0) begin property p; @(posedge clk) 1; endproperty default disable iff 1; end",
            1,
            20,
            "in cycle 2",
        ),
        (
            "reg [7:0] m [4]; always @(posedge clk) begin m[n[1:0]] = n; if (n == 6) $display(\"<%0d>\", m[n[1:0]]); end",
            0,
            20,
            "<6>",
        ),
        (
            "reg [7:0] m [4]; initial begin for (int i = 0; i < 4; i++) m[i] = i; if (m[2] != 2) $fatal; end",
            0,
            20,
            "`initial` block is left out (top.sv:2)",
        ),
        ("localparam P = 3; initial if (P > 2) $fatal(1, \"P=%0d\", P);", 1, 0, "P=3"),
        ("localparam P = 3; initial assert (P > 2) else $fatal(1);", 0, 20, ""),
        ("always @(posedge clk) if (n == 1) $display(\"%f\", 1.5);", 0, 20, "(top.sv:2)\n?\n"),
        (
            "assert property (@(posedge clk) n[0] |-> s_eventually n[7]);",
            0,
            20,
            "left out (top.sv:2)",
        ),
    ];
    let folder = Folder::new();
    for (items, status, cycles, words) in cases {
        let (own, report, said) = run(&folder, items, "--cycles 20");
        assert_eq!((own, &report["cycles"]), (status, &cycles.into()), "{items}: {said}");
        assert!(said.contains(words), "{items}: {said}");
    }
}

#[test]
#[ignore = "needs Yosys"]
fn a_resumed_run_remembers_a_failure_and_repeats_no_print() {
    let (folder, items) =
        (Folder::new(), "initial $error(\"early\"); always @(posedge clk) assert (n != 3);");
    run(&folder, items, "--cycles 9000 --stop-at 4096");
    let (status, report, said) = run(&folder, items, "--cycles 4097 --resume verilog.checkpoint");
    assert_eq!((status, &report["failures"]), (1, &17.into()), "{said}");
    assert!(!said.contains("early"), "{said}");
}

/// The cycles in which each property fails, for a counter that runs from 0 to 11.
#[test]
#[ignore = "needs Yosys"]
fn concurrent_assertions_fail_in_the_right_cycles() {
    let properties = [
        ("n != 3", "3"),
        ("n[0] |-> n[1]", "1 5 9"),
        ("n[1] |=> n[1]", "4 8"),
        ("disable iff (n == 4) n[1] |=> n[1]", "8"),
        ("n[2] ##1 n[0] |-> ##2 n[1] ##1 n[2]", "8 9"),
        ("(n == 2) |=> (n[0] |=> n[0])", "4"),
        ("$rose(n[1]) |-> $past(n, 2) == 0", "6 10"),
        ("$fell(n >> 1) || $stable(n[3:1]) || !$changed(n[2:0]) || $isunknown(n)", "2 6 10"),
        ("!($past($signed(n[2:0])) < 0) && $onehot0(n[1:0] - $past(n[1:0]))", "5 6 7 8"),
    ];
    let item = |(index, (property, _)): (usize, &(&str, _))| {
        format!(
            "p{index}: assert property (@(posedge clk) {property}) else $display(\"{index}:%0d\", n);\n"
        )
    };
    let named = "property low; @(posedge clk) n < 11; endproperty\n\
        assert property (low) else $display(\"named:%0d\", n);";
    let items = String::from_iter(properties.iter().enumerate().map(item)) + named;
    let (status, _, said) = run(&Folder::new(), &items, "--cycles 12");
    assert!(status == 0 && said.contains("named:11\n") && !said.contains("warning"), "{said}");
    for (index, (property, cycles)) in properties.iter().enumerate() {
        let own = said.lines().filter_map(|line| line.strip_prefix(&format!("{index}:")));
        assert_eq!(Vec::from_iter(own).join(" "), *cycles, "{property}");
    }
}

#[test]
#[ignore = "needs Yosys"]
fn a_testbench_waits_for_a_finish_and_does_not_go_past_one() {
    let source = "module top(input clk, input [7:0] last, output reg [7:0] n = 0);
      always @(posedge clk) begin n <= n + 1; $write(\"%0d\", n); if (n == last) $finish; if (n == 9) $fatal; end
    endmodule";
    let folder = Folder::new();
    let netlist = import(&folder, "top.v", source);
    let bench =
        || Testbench::new(&netlist).prints(Prints::Kept).failure_folder(folder.path("traces"));
    let outcome = |last: u8, waits: bool| {
        bench().try_run(async |tb| {
            tb.input::<u8>("last").set(last);
            if waits {
                tb.finished().await
            } else {
                tb.cycles(8).await
            }
            (tb.output::<u8>("n").get(), tb.take_prints())
        })
    };
    assert_eq!(outcome(3, true).unwrap(), (4, "0123".to_owned()));
    assert!(
        outcome(3, false)
            .unwrap_err()
            .to_string()
            .contains("top.v:2) ends the simulation in cycle 3")
    );
    assert!(outcome(20, true).unwrap_err().to_string().contains("the design stops in cycle 9"));

    let mut batch =
        Simulator::new(&Netlist::batch("all", vec![netlist; 5]).unwrap(), Engine::Interpreted)
            .unwrap();
    batch.send_prints(Prints::Kept);
    for (copy, last) in [1u8, 0, 2, 0, 1].into_iter().enumerate() {
        let input = batch.input::<u8>(&format!("copy{copy}_last")).unwrap();
        batch.set(input, last);
    }
    batch.run(100);
    assert_eq!((batch.cycles(), batch.take_prints()), (3, "000001112".to_owned()));
}
