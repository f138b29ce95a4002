//! SystemVerilog, and the Verilog that only slang reads right.

use cyclane::hdl::VerilogImport;
use cyclane::prelude::*;

use super::Source;
use super::cases::{agrees, top};

const PACKAGE: &str = "package types; localparam WIDTH = 12; typedef logic signed [7:0] sample_t; \
    typedef struct packed { logic [3:0] tag; logic [7:0] data; } entry_t; \
    function automatic [15:0] same(input [WIDTH-1:0] x); same = x; endfunction endpackage ";

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn casts_enums_and_functions_keep_their_types() {
    for items in [
        "localparam W = 2; wire [1:0] p = a, q = b;
         assign y = {p + W'(1) == q, (p - W'(1)) >> 1, ~W'(1) == p, |W'(a), 4'(a) + 4'(b)};",
        "wire signed [7:0] s = a; assign y = {4'(s) < 0, 4'(a) < 0, 4'(s) >>> 1, 8'(4'hf + 4'h1)};",
        "typedef logic [7:0] byte_t; assign y = byte_t'($signed(a)) + byte_t'(4'hf + 4'h1);",
        "assign y = types::sample_t'(a) + shortint'(b);",
        "function automatic signed [7:0] f(input [31:0] x);
           f = x; for (int i = 0; i < 3; i++) f = 4'(f + i) + 2'(i);
         endfunction
         assign y = 5'(f(a)) + 6'(byte'(b));",
        "logic [15:0] rom [300]; initial for (int i = 0; i < 300; i++) rom[i] = 8'(i) + 1;
         assign y = rom[8'(a)];",
        "enum {FIRST, SECOND} state; always_comb if (a[0]) state = FIRST; else state = SECOND;
         assign y = (state - 1) >>> 1;",
        "function automatic int thrice(input int x);
           int sum; for (int i = 0; i < 3; i++) sum += x; thrice = sum;
         endfunction
         assign y = thrice(a);",
        "assign y = types::same(4'hf + 4'h3) + a;",
    ] {
        agrees(&top("top.sv", PACKAGE, items));
    }
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn plain_verilog_that_only_slang_reads_right_goes_to_slang() {
    let child =
        "module child #(parameter real SECONDS = 1.0) (input clk, input [3:0] x, output [31:0] z);
        localparam integer STEP = SECONDS * 1e9; reg [7:0] n = 0;
        always @(posedge clk) n <= n + x; assign z = STEP + x; endmodule\n";
    for items in [
        "child child(clk, a[3:0], ); assign y = child.n;",
        "child #(1.5e-7) child(clk, a[3:0], y);",
        "function f(input [1:0] x); casez (x) 2'b1?: f = 1; default: f = 0; endcase endfunction
         localparam K = f(2); assign y = K;",
        "function [7:0] f(input [1:0] x); case (x + 2'd1) 4: f = 1; 0: f = 2; default: f = 3; endcase endfunction
         localparam K = f(3); assign y = K;",
        "function [7:0] f(input signed [1:0] x); case (x) -1: f = 2; 4'd3: f = 1; default: f = 3; endcase endfunction
         assign y = f(3);",
    ] {
        agrees(&top("top.v", child, items));
    }
}

/// Icarus takes neither an interface at a port nor a concurrent assertion.
#[test]
#[ignore = "needs Yosys"]
fn an_interface_carries_its_members_and_an_unbounded_assertion_is_left_out() {
    let before = "interface bus; logic [7:0] data; modport source(output data); endinterface
        module adds(bus.source out, input [7:0] x); assign out.data = x + 1; endmodule\n";
    let items = "bus link(); adds adds(.out(link), .x(a[7:0])); assign y = link.data;
        assert property (@(posedge clk) a[0] |-> ##[1:$] b[0]) else $error(\"late\");";
    let netlist = top("top.sv", before, items).import().unwrap();
    let warnings = netlist.warnings().join("\n");
    assert!(warnings.contains("an assertion that cannot be run is left out"), "{warnings}");
    assert!(!warnings.contains("implicitly declared"), "{warnings}");
    let mut sim = Simulator::new(&netlist, Engine::Interpreted).unwrap();
    let a = sim.input::<u32>("a").unwrap();
    sim.set(a, 0x41);
    assert_eq!(sim.peek("y").unwrap().to_u64(), Some(0x42));
}

#[test]
#[ignore = "needs Yosys and Verilator"]
fn system_verilog_means_what_it_means_to_verilator_even_in_a_v_file() {
    let source = Source::new("top.v", include_str!("data/idioms.sv"));
    assert_eq!(Source { is_for_slang: true, is_for_verilator: true, ..source }.compare(1), Ok(1.0));
}

#[test]
#[ignore = "needs Yosys"]
fn parameters_are_of_any_type() {
    let text = "package modes; typedef enum {SLOW, FAST = 7} mode_t; endpackage
        module top import modes::*; #(parameter mode_t MODE = SLOW, parameter string NAME = \"\",
            parameter real GAIN = 0, parameter [39:0] MASK = 0) (output signed [63:0] y);
          localparam int SCALED = GAIN * 1e9, LETTERS = NAME.len();
          assign y = {MASK, 8'(MODE), 8'(SCALED), 8'(LETTERS)};
        endmodule";
    let source = Source::new("top.sv", text);
    let import = |settings: &[(&str, &str)]| {
        let import = VerilogImport::new("top").source(source.folder.path().join("top.sv"));
        let set = |import: VerilogImport, &(name, value)| import.parameter_expression(name, value);
        settings.iter().fold(import, set).build().map_err(|error| error.message().to_owned())
    };
    let name = r#""$HOME; # \"a\"""#;
    let all = [("MODE", "FAST"), ("NAME", name), ("GAIN", "1.5e-8"), ("MASK", "40'h40_0000_0001")];
    let netlist = import(&all).unwrap();
    assert!(netlist.top()[netlist.top().outputs[0].node].shape.signed);
    let mut sim = Simulator::new(&netlist, Engine::Interpreted).unwrap();
    assert_eq!(sim.peek("y").unwrap().to_u64(), Some(0x4000_0000_0107_0f0c));
    for (setting, words) in [
        (("MODE", "MEDIUM"), "MEDIUM"),
        (("SPEED", "FAST"), "has no parameter `SPEED`"),
        (("MASK", "1); x y("), "is no value"),
    ] {
        let error = import(&[setting]).unwrap_err();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn equal_instances_are_one_module() {
    let children = "module adds #(parameter N = 1) (input [7:0] x, output logic [7:0] z); always_comb z = x + N; endmodule
        module pair #(parameter N = 1) (input [7:0] x, output [7:0] z); wire [7:0] t; adds #(N) first(x, t), second(t, z); endmodule\n";
    let items = "for (genvar i = 0; i < 4; i++) begin : lane pair #(i / 3) pair(a[8 * i +: 8], y[8 * i +: 8]); end";
    let source = top("top.sv", children, items);
    agrees(&source);
    assert_eq!(source.import().unwrap().modules().len(), 5);
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn code_that_is_hidden_from_verilator_is_left_out_if_it_cannot_be_read() {
    let items = "`ifndef VERILATOR\n real seen; always @(posedge clk) seen <= $realtime;\n`endif\n assign y = a;";
    let warnings = agrees(&top("top.sv", "", items));
    assert!(
        warnings.contains("`VERILATOR` is defined") && warnings.contains("top.sv:3)"),
        "{warnings}"
    );
}

#[test]
#[ignore = "needs Yosys"]
fn what_slang_cannot_read_is_refused_with_its_line_and_with_whose_fault_it_is() {
    for (items, words) in [
        ("types::entry_t e; assign y = e.typo;", "no member named 'typo'"),
        (
            "types::entry_t e [2]; always_comb begin : b e[0] = 0; if (a[0]) disable b; end",
            "`read_slang` does not support",
        ),
        (
            "types::entry_t e [2]; wire [31:0] w; alias w = a; assign y = w;",
            "its fault and not the source's",
        ),
        (
            "types::entry_t e [2]; always @(posedge clk) begin e[0] <= 1; @(posedge clk) e[0] <= 0; end",
            "waits in its middle",
        ),
        ("types::entry_t e [2][2]; initial $readmemh(\"top.sv\", e);", "several dimensions"),
        ("logic [7:0] r; always_comb r = a; always_comb r = b; assign y = r;", "two drivers"),
        (
            "logic [7:0] r; always_comb begin r = 0; while (r < a) r++; end assign y = r;",
            "a loop does not end",
        ),
    ] {
        let error = top("top.sv", PACKAGE, items).import().expect_err(items);
        let message = error.message();
        assert!(message.contains(words) && message.contains("top.sv:2)"), "{items}: {message}");
    }
}

#[test]
#[ignore = "needs Yosys"]
fn a_field_that_nothing_drives_and_a_change_of_reader_are_warned_of() {
    for (items, words) in [
        ("types::entry_t e; assign e.tag = a; assign y = e;", "nothing drives `e`"),
        (
            "logic [7:0] r; always @(posedge clk) if (rst) r = 0; else r <= a; assign y = r;",
            "`read_verilog` reads the design, as slang refuses",
        ),
    ] {
        let warnings = top("top.sv", PACKAGE, items).import().unwrap().warnings().join("\n");
        assert!(warnings.contains(words) && warnings.contains("top.sv:2)"), "{warnings}");
    }
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn a_routine_sees_the_counter_and_the_memory_as_its_caller_has_left_them() {
    for items in [
        "integer i; reg [31:0] s; function [31:0] f(input [31:0] x); f = x + i; endfunction
         always @(posedge clk) begin s = 0; for (i = 0; i < 4; i = i + 1) s = s + f(a); end assign y = s;",
        "integer i; reg [31:0] s; task add; s = s + i; endtask task outer; add; endtask
         always @(posedge clk) begin s = a; for (i = 0; i < 4; i = i + 1) outer; end assign y = s;",
        "integer i; reg [7:0] m [0:3]; function [7:0] f(input x); f = 3 * i; endfunction
         initial for (i = 0; i < 4; i = i + 1) m[i] = f(0); assign y = m[a[1:0]];",
        "reg [31:0] m [0:3], q; function [31:0] at(input [1:0] x); at = m[x]; endfunction
         always @(posedge clk) begin m[a[1:0]] = b; q <= at(a[1:0]); end assign y = q;",
    ] {
        agrees(&top("top.v", "", items));
        agrees(&top("top.sv", "", items));
    }
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn an_initial_block_that_reads_a_memory_is_right_or_refused() {
    let source = |name, statements: &str| {
        let items = format!(
            "reg [7:0] m [0:3], r; assign y = {{r, m[a[1:0]]}};
             task check; if (m[0] != 8'h11) r = 2; endtask
             initial begin $readmemh(\"words.hex\", m); {statements} end"
        );
        let source = top(name, "", &items);
        source.add("words.hex", "11 22 33 44");
        source
    };
    for name in ["top.v", "top.sv"] {
        agrees(&source(name, "r = 1; if (m[0] != 8'h11) r = 2;"));
        agrees(&source(name, "r = 1; check;"));
        agrees(&source(name, "r = 1; m[2] = 5; $display(m[2]);"));
        let error = source(name, "r = 1; m[2] = m[2] + 1;").import().unwrap_err();
        assert!(error.message().contains(&format!("{name}:4)")), "{error}");
    }
}

#[test]
#[ignore = "needs Yosys"]
fn an_assertion_that_sets_a_signal_is_not_left_out() {
    let items = "logic [7:0] misses = 0; assign y = misses;
        assert property (@(posedge clk) a[0] |-> ##[1:2] b[0]) else misses <= misses + 1;";
    let error = top("top.sv", "", items).import().unwrap_err();
    assert!(error.message().contains("cannot be run sets a signal"), "{error}");
}
