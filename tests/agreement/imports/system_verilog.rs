//! Casts, types and interfaces, which Yosys alone misreads.

use cyclane::prelude::*;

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
