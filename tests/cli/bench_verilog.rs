//! `cyclane bench verilog`, which holds the import against Verilator on the user's own source.

use std::fs;

use crate::Folder;

fn agrees(folder: &Folder, flags: &str) {
    let mut command = folder
        .command(&format!("bench verilog --module top --cycles 200 --rounds 1 --json {flags}"));
    command.args(["--verilator-flag=-MAKEFLAGS", "--verilator-flag=OPT_FAST=-O0 OPT_GLOBAL=-O0"]);
    let report = crate::json_of(&command.output().unwrap());
    assert_eq!((&report["outputs_match"], &report["cycles"]), (&true.into(), &200.into()));
}

#[test]
#[ignore = "needs Yosys and Verilator"]
fn a_design_may_print_read_files_and_have_any_clocks() {
    let top = r#"
        module tile (input [1:0] at, output [7:0] word);
          reg [7:0] words [0:3]; integer i;
          initial for (i = 0; i < 4; i = i + 1) words[i] = 1;
          assign word = words[at];
        endmodule
        module top (input clk, other, rst_n, output reg [7:0] sum, late, output reg [1:0] at);
          reg [7:0] near [0:3], far [0:3];
          wire [7:0] bit;
          initial begin $readmemh("near.hex", near); $readmemh("../far.hex", far); $display("1.0 0"); end
          genvar i;
          for (i = 0; i < 1; i = i + 1) begin : lane tile t (at, bit); end
          always @(posedge clk, negedge rst_n) if (!rst_n) at <= 2; else at <= at + 1;
          always @(negedge clk) late <= late + at;
          always @(posedge other) sum <= sum + near[at] + far[at] + bit;
        endmodule"#;
    let folder = Folder::new();
    fs::create_dir(folder.path("rtl")).unwrap();
    let files = [
        ("rtl/top.v", top),
        ("near.hex", "1 2 3 4"),
        ("far.hex", "10 20 30 40"),
        ("load.hex", "07 00 09"),
    ];
    files.iter().for_each(|(name, text)| fs::write(folder.path(name), text).unwrap());
    let clocks = "--clock clk=100 --clock other=237 --reset rst_n";
    agrees(&folder, &format!("--source rtl/top.v {clocks} --load lane_0_t.words=load.hex"));
}

#[test]
#[ignore = "needs Yosys and Verilator"]
fn a_design_may_have_no_clock_and_an_enum_for_a_parameter() {
    let top = "package kinds; typedef enum logic [1:0] {PLAIN, TURNED} kind_e; endpackage
        module top import kinds::*; #(parameter kind_e KIND = PLAIN) (input [7:0] a, output [7:0] y);
          assign y = KIND == TURNED ? ~a : a;
        endmodule";
    let folder = Folder::new();
    fs::write(folder.path("top.sv"), top).unwrap();
    agrees(&folder, "--source top.sv --parameter KIND=TURNED --set a=5");
}

#[test]
#[ignore = "needs Yosys"]
fn prints_stay_out_of_the_report_on_threads() {
    let folder = Folder::new();
    let source = "module top(input clk, output reg [7:0] n = 0);
        always @(posedge clk) begin n <= n + 1; if (n == 3) $display(\"three\"); end endmodule";
    std::fs::write(folder.path("top.v"), source).unwrap();
    let bench = "bench verilog --source top.v --module top --threads 2 --rounds 1";
    for flags in ["", "--cycles 100"] {
        assert_eq!(folder.json(&format!("{bench} {flags}"))["outputs_match"], true);
    }
}
