//! Clocks on ordinary wires, latches, and asynchronous sets and loads.

use cyclane::hdl::VerilogImport;
use cyclane::prelude::*;

use super::cases::top;
use super::{INPUTS, Source};

const CHILDREN: &str = "\
    module count(input c, output reg [7:0] n = 0); always @(posedge c) n <= n + 1; endmodule \
    module pass(input [1:0] i, output [1:0] o); assign o = {~i[1], i[0]}; endmodule \
    module idle(input c, input [7:0] d, output [7:0] q); assign q = d; endmodule \
    module gate(input c, input e, output g); reg l = 0; always @* if (!c) l <= e; assign g = c & l; endmodule ";

/// Random bits from registers: `p` changes at rising edges, and `f` at falling ones.
const NOISE: &str =
    "reg [7:0] p = 0, f = 0; always @(posedge clk) p <= a; always @(negedge clk) f <= p ^ 8'h5a;";

/// A state that never has its fourth value, and its decoder, of which Yosys makes a latch. The
/// divided clock is assigned last, as Icarus would else race with the decoder.
const STATES: &str = "reg [1:0] n = 2; reg [7:0] d = 0; reg half = 0; \
    always @(posedge clk) begin n <= n == 2 ? 0 : n + 1; d <= a; half <= ~half; end \
    reg e; always @* case (n) 0: e = 0; 1: e = 1; 2: e = 0; endcase";

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn clocks_latches_and_loads_mean_what_they_mean_to_icarus() {
    let register = |events: &str, branches: &str| {
        format!(
            "reg [3:0] q = 4'h6; always @(posedge clk or {events}) {branches} else q <= q + 1; reg [27:0] h = 0; always @(posedge clk) h <= {{h, q}}; assign y = {{h, q}};"
        )
    };
    let cases = [
        "wire [1:0] o, back; pass u({clk, clk}, o); pass v(o, back); count c(back[0], y[7:0]), d(back[1], y[15:8]); idle i(clk, p, y[23:16]); assign y[31:24] = clk;".into(),
        "wire g, h; gate u(clk, a[0], g), v(g, p[1], h); count c(g, y[7:0]), d(h, y[15:8]); reg [7:0] s = 0; always @(posedge h) s <= p; assign y[31:16] = {s, g, h};".into(),
        "count c(clk & p[0], y[7:0]), d(clk & f[0], y[15:8]), e(p[1] ? clk : p[2] & 1'b0, y[23:16]), t(1'b0, y[31:24]);".into(),
        "reg [7:0] s = 0; always @(posedge p[0]) s <= p; count c(s[1], y[7:0]); assign y[31:8] = s;".into(),
        "reg c = 0; always @* if (f[0]) c = clk; reg [7:0] s = 0; always @(posedge c) s <= p; assign y = s;".into(),
        "wire g; gate u(clk, b[0], g); reg [7:0] m [0:1]; initial begin m[0] = 0; m[1] = 0; end always @(posedge g) m[a[0]] <= p; assign y = m[a[1]];".into(),
        "reg [7:0] l = 3, k = 0, s = 0; always @* if (f[0]) l = p; always @* if (rst) k = 9; else if (f[1]) k = p; always @(posedge clk) s <= l; assign y = {s, k, l};".into(),
        "reg [7:0] l = 0, s = 0; always @* if (clk) l <= a; always @(posedge clk) s <= l; assign y = {s, l};".into(),
        format!("{STATES} reg [7:0] w, s = 0; always @* case (n) 0: w = d; 1: w = ~d; 2: w = 7; endcase always @(posedge half) s <= w; assign y = s;"),
        format!("{STATES} reg [7:0] l = 0; always @* if (e) l = d; assign y = l;"),
        format!("{STATES} wire clear = e & n[1]; {}", register("posedge clear", "if (clear) q <= 0;")),
        "reg h = 0; always @(posedge clk) h = ~h; count c(h, y[7:0]); assign y[31:8] = p;".into(),
        "wire pulse = clk & p[3]; reg [7:0] s = 0; always @(posedge f[0] or posedge pulse) if (pulse) s <= 0; else s <= s + 1; assign y = s;".into(),
        register("posedge p[0]", "if (p[0]) q <= 4'h9;"),
        register("posedge f[0]", "if (f[0]) q <= p;"),
        register("posedge p[0] or posedge p[1]", "if (p[0]) q <= 4'h6; else if (p[1]) q <= 4'hc;"),
        register("posedge f[0] or posedge p[1] or posedge f[2]", "if (f[0]) q <= 0; else if (p[1]) q <= 15; else if (f[2]) q <= p[7:4];"),
        "reg n = 1, q = 0; always @(posedge clk) n <= a[9]; always @(posedge clk or posedge f[1] or negedge n) if (f[1]) q <= 0; else if (!n) q <= 1; else q <= b[0]; assign y = q;".into(),
        "reg q = 0; always @(posedge clk or posedge f[1] or posedge p[1]) if (f[1]) q <= 1; else if (p[1]) q <= f[2]; else q <= b[0]; assign y = q;".into(),
        "reg n = 1, q = 0; always @(posedge clk) n <= a[9]; always @(posedge clk or negedge n or posedge f[1]) if (!n) q <= 1; else if (f[1]) q <= 0; else q <= b[0]; assign y = q;".into(),
    ];
    let all = cases.iter().flat_map(|items: &String| ["top.v", "top.sv"].map(|name| (name, items)));
    let wrong = all.filter_map(|(name, items)| {
        let source = top(name, CHILDREN, &format!("{NOISE} {items}"));
        let found = Source { starts_low: true, ..source }.compare(1);
        (found != Ok(1.0)).then(|| format!("{name}: {items}\n  {found:?}\n"))
    });
    let wrong = String::from_iter(wrong);
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
#[ignore = "needs Yosys"]
fn wires_and_gates_cost_no_second_edge_and_no_warning() {
    let items = "wire [1:0] o; wire g; pass u({clk, clk}, o); gate v(o[0], a[0], g); wire [7:0] n; count c(g, n);
        reg [7:0] s = 0; always @(posedge o[0]) s <= n; idle i(clk, s, y[7:0]); assign y[31:8] = 0;";
    let netlist = top("top.v", CHILDREN, items).import().unwrap();
    assert!(
        netlist.warnings().iter().all(|warning| !warning.contains("samples")),
        "{:?}",
        netlist.warnings()
    );
    assert!(Simulator::new(&netlist, Engine::Interpreted).unwrap().has_one_edge());
}

#[test]
#[ignore = "needs Yosys"]
fn the_clock_pins_are_found_behind_gates() {
    let clocks = |ports: &str, clock: &str| {
        let ports = INPUTS.replace("input clk", ports);
        let text = format!(
            "{CHILDREN} module top({ports}, output [7:0] y); wire c; {clock}; count u(c, y); endmodule"
        );
        let source = Source::new("top.v", &text);
        let built = VerilogImport::new("top").source(source.folder.path().join("top.v")).build();
        built
            .map(|netlist| netlist.top().clocks.join(" "))
            .unwrap_or_else(|error| error.message().to_owned())
    };
    assert_eq!(clocks("input clk_en, input aclk", "assign c = clk_en & aclk"), "aclk");
    assert_eq!(clocks("input e, input phi", "gate g(phi, e, c)"), "phi");
    assert_eq!(
        clocks("input s, input clk0, input clk1", "assign c = s ? clk1 : clk0"),
        "clk0 clk1"
    );
    assert!(
        clocks("input e, input phi", "assign c = e & phi")
            .ends_with("`e`, `phi`; say which are clocks")
    );
}

#[test]
#[ignore = "needs Yosys"]
fn a_crossing_behind_a_gate_is_warned_of_with_its_lines() {
    let text = format!(
        "{CHILDREN} module top(input clk, far_clk, e, output reg y = 0); wire g; gate u(far_clk, e, g);
        reg x = 0; always @(posedge clk) x <= !x; always @(posedge g) y <= x; endmodule"
    );
    let source = Source::new("top.v", &text);
    let import = VerilogImport::new("top").source(source.folder.path().join("top.v"));
    let warnings = import.build().unwrap().warnings().join("\n");
    assert!(warnings.contains("top.v:1) on clock `far_clk` samples `x` ("), "{warnings}");
    assert!(warnings.contains("top.v:2) of clock `clk`"), "{warnings}");
}

#[test]
#[ignore = "needs Yosys"]
fn a_clock_that_comes_before_the_commits_of_its_edge_is_refused() {
    let divider = "module half(input c, output reg h = 0); always @(posedge c) h = ~h; endmodule ";
    for name in ["top.v", "top.sv"] {
        let sampling = |data: &str| {
            let items = format!(
                "{NOISE} wire slow; half u(clk, slow); reg [7:0] s = 0; \
                 always @(posedge slow) s <= s + {data}; assign y = s;"
            );
            top(name, divider, &items).import()
        };
        let error = sampling("p").unwrap_err();
        let message = error.message();
        assert!(message.contains("`h`") && message.contains("samples `p`"), "{message}");
        assert!(message.contains(&format!("{name}:2")), "{message}");
        sampling("f").unwrap();
    }
}
