//! Sources on which Yosys alone takes exponential time, under each of its readers.

use super::cases::{agrees, top};

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn a_wide_case_may_have_any_labels() {
    let lowest_one =
        (0..32).map(|at| format!("32'b{}1{}: r = {at};\n", "?".repeat(31 - at), "0".repeat(at)));
    let lowest_one = String::from_iter(lowest_one);
    let scattered =
        (1..200u32).map(|at| format!("{}: r = {at};\n", at.wrapping_mul(2_654_435_761) >> 4));
    let scattered = String::from_iter(scattered);
    for name in ["top.v", "top.sv"] {
        for case in [
            format!("casez (a << b[4:0]) {lowest_one} 0: r = 99; endcase"),
            format!("case (a[27:0]) {scattered} 3: r = b; default: r = 0; endcase"),
            format!("casez (a) {scattered} b: r = 7; 32'h1?: r = 8; default: r = 9; endcase"),
        ] {
            let warnings =
                agrees(&top(name, "", &format!("reg [7:0] r; assign y = r; always @* {case}")));
            assert!(!warnings.to_lowercase().contains("latch"), "{warnings}");
        }
    }
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn a_block_may_have_many_conditions_in_a_row() {
    let steps = (0..30).map(|at| format!("if (p[{at}]) begin if (q[{at}] && q[30]) r = {at}; end else if (q[{at}] && q[31]) r = p;\n"));
    let steps = String::from_iter(steps);
    for name in ["top.v", "top.sv"] {
        for start in ["r = 0;", "if (!p[31]) r = 0;"] {
            let source = top(
                name,
                "",
                &format!(
                    "reg [31:0] p = 0, q = 0; always @(posedge clk) {{p, q}} <= {{a, b}};
                     reg [7:0] r; assign y = r; always @* begin {start} {steps} end"
                ),
            );
            assert!(source.compare(1).unwrap() > 0.9);
        }
    }
}
