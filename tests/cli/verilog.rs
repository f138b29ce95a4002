//! Users' own Verilog.

use std::fs;

use cyclane::hdl::VerilogImport;
use cyclane::prelude::*;

use crate::{Folder, json_of};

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

/// Runs a module `top` with these further `ports` and `items`. Returns its `y`, and its warnings.
#[track_caller]
fn run(folder: &Folder, ports: &str, items: &str, flags: &str) -> (u64, String) {
    write_top(folder, ports, items);
    let output = folder.command(&format!("{TOP} --json {flags}")).output().unwrap();
    let y = u64::from_str_radix(json_of(&output)["outputs"]["y"].as_str().unwrap(), 16).unwrap();
    (y, String::from_utf8(output.stderr).unwrap())
}

fn write_top(folder: &Folder, ports: &str, items: &str) {
    let source =
        format!("module top (input clk, {ports} output reg [31:0] y = 0);\n{items}\nendmodule");
    fs::write(folder.path("top.v"), source).unwrap();
}

const TOP: &str = "run verilog --source top.v --module top --engine interpreted --cycles 20";

#[test]
#[ignore = "needs Yosys"]
fn the_design_decides_a_resets_level() {
    let folder = Folder::new();
    let synchronized = "reg [1:0] s = 0; always @(posedge clk) begin s <= {s[0], nrst}; y <= s[1] ? y + 1 : 0; end";
    assert_eq!(run(&folder, "input nrst,", synchronized, "--reset nrst"), (2, String::new()));
    let at_once = "always @(posedge clk, negedge key) if (!key) y <= 0; else y <= y + 1;";
    let (y, warnings) = run(&folder, "input key,", at_once, "--reset key");
    assert!(y == 4 && warnings.contains("`key` is held low"), "{y} {warnings}");

    let against_its_name = "always @(posedge clk) y <= rst_b ? 0 : y + 1;";
    assert_eq!(
        run(&folder, "input rst_b,", against_its_name, "--reset rst_b=1"),
        (4, String::new())
    );
    folder.refuses(&format!("{TOP} --reset rst_b"), &["`--reset rst_b=1`"]);
    let (y, warnings) =
        run(&folder, "input rst,", "always @(posedge clk) if (!rst) y <= y + 1;", "--reset rst");
    assert!(y == 4 && warnings.contains("does not show at which level"), "{y} {warnings}");
}

#[test]
#[ignore = "needs Yosys"]
fn a_reset_that_no_flag_names_is_pointed_out() {
    let folder = Folder::new();
    let (ports, items) = ("input go, burst,", "always @(posedge clk) y <= go ? y + 1 + burst : 0;");
    let (y, warnings) = run(&folder, ports, items, "");
    assert!(
        y == 0 && warnings.contains("`go` stays 0") && !warnings.contains("burst"),
        "{warnings}"
    );
    assert_eq!(run(&folder, ports, items, "--set go=1"), (20, String::new()));
}

#[test]
#[ignore = "needs Yosys"]
fn a_signed_input_takes_a_negative_number() {
    let folder = Folder::new();
    let (ports, items) = (
        "input signed [3:0] step, input [3:0] size,",
        "always @(posedge clk) y <= $signed(y) + step;",
    );
    assert_eq!(run(&folder, ports, items, "--set step=-8").0, u64::from(-160i32 as u32));
    folder.refuses(&format!("{TOP} --set step=-9"), &["--set", "step"]);
    folder.refuses(&format!("{TOP} --set size=-1"), &["signed input"]);
}

#[test]
#[ignore = "needs Yosys"]
fn a_loaded_file_has_the_sources_addresses_and_whole_words() {
    let folder = Folder::new();
    let items = "reg [31:0] words [8:15]; always @(posedge clk) y <= words[9] + words[at + 10];";
    let load = |text: &str| fs::write(folder.path("image.hex"), text).unwrap();
    for (text, sum) in [
        ("@9 00000100 00000002", 0x102),
        ("7\n100\n2", 0x102),
        ("@00000024\r\n01 02 03 04 10\r\n@0000002A\r\n20\r\n", 0x0423_0211),
    ] {
        load(text);
        assert_eq!(
            run(&folder, "input at,", items, "--load words=image.hex"),
            (sum, String::new())
        );
    }
    for (text, words) in
        [("@7 1", "starts at @8"), ("93\n00\n10\n00\n", "8 bits"), ("1234 5678", "16 bits")]
    {
        load(text);
        folder.refuses(&format!("{TOP} --load words=image.hex"), &[words]);
    }
}

#[test]
#[ignore = "needs Yosys"]
fn any_path_will_do_and_no_file_that_is_read_is_replaced() {
    let folder = Folder::new();
    let (odd, scratch) = ("a[1] *\"b", folder.path("scratch space"));
    [&folder.path(odd), &scratch].into_iter().for_each(|path| fs::create_dir(path).unwrap());
    let files = [
        ("top.v", "module top (input clk, output [7:0] y);\n`include \"body.txt\"\nendmodule"),
        ("body.txt", "reg [7:0] m [0:0]; initial $readmemh(\"word.txt\", m); assign y = m[0];"),
        ("word.txt", "5a"),
    ];
    files.iter().for_each(|(name, text)| fs::write(folder.path(odd).join(name), text).unwrap());
    let run = |output: &str| {
        let mut command = folder.command("run verilog --module top --engine interpreted --json");
        command.args(["--source", &format!("{odd}/top.v"), "--include", odd]);
        command
            .args(["--output", &format!("{odd}/{output}")])
            .env("TMPDIR", &scratch)
            .output()
            .unwrap()
    };
    assert_eq!(json_of(&run("y.txt"))["outputs"]["y"], "5a");
    for (name, text) in &files[1..] {
        assert_eq!(
            (run(name).status.code(), &*folder.read(&format!("{odd}/{name}"))),
            (Some(2), *text)
        );
    }
}

#[test]
#[ignore = "needs Yosys and Verilator"]
fn an_inout_can_be_set_traced_resumed_and_benched() {
    let folder = Folder::new();
    let source = "module pins(input clk, inout [3:0] data, inout line, output reg [7:0] sum = 0);
        reg [3:0] n = 0; pullup (line); assign line = n[0] ? 1'b0 : 1'bz, data = &n ? n : 4'bz;
        always @(posedge clk) begin n <= n + 1; sum <= sum + data + line; end endmodule";
    fs::write(folder.path("pins.v"), source).unwrap();
    let pins = "verilog --source pins.v --module pins";
    let run = format!("run {pins} --engine interpreted");
    let outputs = &folder.json(&format!("{run} --cycles 4 --set data=5 --trace t.vcd"))["outputs"];
    assert_eq!(*outputs, serde_json::json!({ "data": "5", "line": "1", "sum": "16" }));
    assert!(folder.read("t.vcd").contains(" line $end"));

    let fight = folder.command(&format!("{run} --set data=5")).output().unwrap();
    let printed = String::from_utf8_lossy(&fight.stderr);
    assert!(!fight.status.success() && printed.contains("the outside drives 5"), "{printed}");
    assert!(printed.contains("cycle 15") && printed.contains("fight over `data`"), "{printed}");

    let whole = folder.json(&format!("{run} --cycles 5000"));
    folder.json(&format!("{run} --cycles 5000 --stop-at 1"));
    let resumed = folder.json(&format!("{run} --cycles 5000 --resume verilog.checkpoint"));
    assert_eq!(resumed["outputs"], whole["outputs"]);
    folder.json(&format!("bench {pins} --cycles 100"));
}
