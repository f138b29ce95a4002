//! Users' own Verilog.

use std::fs;

use cyclane::hdl::VerilogImport;
use cyclane::prelude::*;

use crate::Folder;

/// Adds up a table, each word times a parameter.
const SUMMER: &str = "
`include \"count.vh\"
module rom (input clk, input [2:0] address, output reg signed [7:0] word = 0);
  reg [7:0] words [0:7];
  always @(posedge clk) word <= words[address];
endmodule

module summer #(parameter FACTOR = 1) (input clk, input rst_n, output reg signed [15:0] sum, output done);
  reg [3:0] index;
  wire signed [7:0] word;
  rom rom (.clk(clk), .address(index[2:0]), .word(word));
  assign done = index == `COUNT + 1;
  always @(posedge clk or negedge rst_n)
    if (!rst_n) {index, sum} <= 0;
    else if (!done) begin
      index <= index + 1;
      if (index != 0) sum <= sum + word * FACTOR;
    end
endmodule
";
const SUM: &str = "verilog --source summer.v --include headers --module summer --reset rst_n";

fn summer() -> Folder {
    let folder = Folder::new();
    fs::write(folder.path("summer.v"), SUMMER).unwrap();
    fs::create_dir(folder.path("headers")).unwrap();
    fs::write(folder.path("headers/count.vh"), "`define COUNT 8\n").unwrap();
    fs::write(folder.path("0.hex"), "// signed\r\n01 02 FF\r\n@6 0x10 2_0\r\n").unwrap();
    (1..5).for_each(|copy| {
        fs::write(folder.path(&format!("{copy}.hex")), format!("{copy}")).unwrap()
    });
    folder
}

#[test]
#[ignore = "needs Yosys"]
fn it_runs_with_parameters_and_memories_alone_or_in_a_batch() {
    let (folder, run) = (summer(), format!("run {SUM} --until done --load rom.words={{}}.hex"));
    let alone = folder.json(&format!("{run} --parameter FACTOR=-2 --engine interpreted"));
    assert_eq!((&alone["outputs"]["sum"], &alone["cycles"]), (&"ff9c".into(), &25.into()));
    let batch = folder.json(&format!("{run} --batch 5 --engine compiled"));
    let sum = |copy| {
        u16::from_str_radix(batch["outputs"][format!("copy{copy}_sum")].as_str().unwrap(), 16)
            .unwrap()
    };
    assert_eq!([0, 1, 2, 3, 4].map(sum), [0x32, 1, 2, 3, 4]);

    let short = format!("run {SUM} --engine interpreted --cycles 5000");
    folder.json(&format!("{short} --stop-at 1"));
    assert_eq!(folder.json(&format!("{short} --resume verilog.checkpoint"))["cycles"], 5000);
    folder.refuses(&format!("{short} --resume verilog.checkpoint --reset-cycles 3"), &["stimulus"]);

    folder.refuses(&format!("run {SUM} --load rom.word=0.hex"), &["--load", "words"]);
    fs::write(folder.path("wide.hex"), "00\n100").unwrap();
    folder.refuses(&format!("run {SUM} --load rom.words=wide.hex"), &["line 2", "8 bits"]);
}

#[test]
#[ignore = "needs Yosys"]
fn it_keeps_its_hierarchy_and_names_inside_a_design_of_ours() {
    let import = VerilogImport::new("summer").source(summer().path("absent.v"));
    assert!(import.build().unwrap_err().to_string().contains("absent.v"));
    let folder = summer();
    let summer = VerilogImport::new("summer")
        .source(folder.path("summer.v"))
        .include(folder.path("headers"))
        .build()
        .unwrap();
    let summer = summer.with_contents("rom.words", 7, &[Bits::new(8, [21])]).unwrap();
    let describe = || {
        let inner = summer.instantiate("inner");
        inner.input("rst_n").set(true);
        output("twice", inner.output("sum") << 1);
    };
    let mut sim =
        Simulator::new(&Netlist::build("outer", describe).unwrap(), Engine::Interpreted).unwrap();
    sim.run(9);
    assert_eq!(
        ["twice", "inner.index"].map(|path| sim.peek(path).unwrap().to_u64()),
        [Some(42), Some(9)]
    );
}

#[test]
#[ignore = "needs Yosys"]
fn what_cannot_be_simulated_is_refused_by_name() {
    let folder = Folder::new();
    for (body, words) in [
        ("reg held; always @* if (a) held = b; assign y = held;", ["held", "latch"]),
        (
            "wire gated = clk & a; reg r; always @(posedge gated) r <= b; assign y = r;",
            ["gated", "clock enable"],
        ),
        ("assign y = a ? b : 1'bz;", ["`bad`", "tristate"]),
        ("wire ring = a ^ (ring & b); assign y = ring;", ["`bad`", "loop"]),
        ("missing part (.y(y));", ["missing", "Yosys"]),
        ("assign y = ;", ["bad.v", "syntax"]),
    ] {
        let source = format!("module bad (input clk, a, b, output y);\n{body}\nendmodule");
        fs::write(folder.path("bad.v"), source).unwrap();
        folder.refuses("run verilog --source bad.v --module bad --engine interpreted", &words);
    }
}
