//! The names of imported Verilog, in paths and in traces.

use std::collections::BTreeMap;
use std::fs;

use cyclane::hdl::VerilogImport;
use cyclane::prelude::*;

use crate::Folder;

const VERILOG: &str = r"
module leaf (input clock, input [3:0] d, output reg [3:0] q = 0, output reg signed [3:0] minus = 0);
  always @(posedge clock) begin q <= d; minus <= -d; end
endmodule

module top (input clk, output [7:0] y);
  reg [11:4] count = 0;
  reg [0:3] rising = 0;
  reg [7:0] r = 0, \a+b[3].c = 0, halves = 0;
  wire [7:0] again = count, r_1 = ~r;
  wire [7:0] taps [0:1];
  wire [7:0] pair_q;
  reg [7:0] few [4:7];
  reg [7:0] many [0:63];
  reg [7:0] grid [2:1][0:2], around [-1:1];
  wire [7:0] mesh [1:0][3:4];
  wire [7:0] unread = count ^ r;
  wire tick = clk;
  assign mesh[0][3] = count, mesh[0][4] = r, mesh[1][3] = r_1, mesh[1][4] = halves;
  always @(posedge clk) begin grid[1 + count[4]][count[6:5]] <= r; around[$signed(count[5:4])] <= r; end
  assign taps[0] = count + 1, taps[1] = count + 2;
  always @(posedge clk) begin : step
    reg [3:0] late;
    count <= count + 1;
    late <= count[7:4];
    rising <= late;
    r <= count * 3;
    \a+b[3].c <= r_1;
    few[4 + count[5:4]] <= count;
    many[count[9:4]] <= r;
    halves[3:0] <= count[8:5];
  end
  always @(posedge clk) halves[7:4] <= halves[3:0];
  genvar i;
  for (i = 0; i < 3; i = i + 1) begin : lane
    reg [7:0] sum = 0;
    wire [3:0] q, minus;
    always @(posedge clk) sum <= sum + i + 1;
    if (i < 3) begin : deep
      reg [3:0] words [2:3];
      always @(posedge clk) words[2 + sum[0]] <= sum[3:0];
      leaf unit (.clock(clk), .d(words[2 + sum[1]]), .q(q), .minus(minus));
    end
  end
  leaf pair [1:0] (.clock(clk), .d(again), .q(pair_q), .minus());
  assign y = lane[0].q ^ lane[1].minus ^ lane[2].q ^ lane[2].sum ^ \a+b[3].c ^ rising ^ halves ^ pair_q
    ^ taps[count[4]] ^ few[4 + r[1:0]] ^ many[r[5:0]] ^ grid[1 + r[0]][r[2:1]] ^ around[$signed(r[1:0])]
    ^ mesh[r[0]][3 + r[1]];
endmodule
";

const SYSTEM_VERILOG: &str = r"
package kinds;
  typedef enum logic [2:0] {IDLE, RUN = 3, DONE = 6} state_e;
  typedef struct packed { logic [3:0] tag; state_e state; logic signed [1:0] step; } item_t;
  typedef struct packed { logic [3:0] high; logic [4:0] low; } halves_t;
endpackage

interface link_if;
  kinds::item_t item;
  modport sink (input item);
endinterface

module stage #(parameter type T = logic) (input clk, input T d, output T q);
  always_ff @(posedge clk) q <= d;
endmodule

module reader (link_if.sink from, input logic [3:0] terms [2], output logic [3:0] sums [1:2]);
  assign sums[1] = terms[0] + from.item.tag, sums[2] = terms[1];
endmodule

module top (input clk, output y);
  import kinds::*;
  logic [3:0] count = 0;
  state_e state = IDLE;
  enum {ZERO, BELOW = -2} level = ZERO;
  struct packed { enum logic {SLOW, FAST} speed; logic [1:0] gear; } mode;
  struct packed { item_t one; logic [1:0][3:0] nibbles; item_t [1:0] two; } nested = 0;
  struct { logic [39:0] head; logic [63:0] middle; logic [9:0] tail; } wide;
  item_t item = 0, items [2], store [5:4];
  halves_t swapped;
  union packed { item_t item; halves_t halves; } both;
  logic [3:0] terms [2], sums [1:2];
  logic [3:0] table_ [3:2][2];
  link_if link ();
  assign link.item = item, both = item, mode = {1'b1, count[1:0]}, terms = '{count, count + 4'd2};
  assign wide = '{40'(count), -64'(count), 10'(count)};
  always_ff @(posedge clk) begin
    count <= count + 1;
    state <= state == RUN ? DONE : state == DONE ? RUN : DONE;
    level <= BELOW;
    item <= '{count, state, count[1:0]};
    nested <= {items[1], count, ~count, item, items[0]};
    store[4 + count[0]] <= item;
    table_[2 + count[0]][count[1]] <= count;
  end
  stage #(item_t) first (.clk, .d(item), .q(items[0]));
  stage #(halves_t) second (.clk, .d(9'(item.tag) << 1), .q(swapped));
  reader reader (.from(link), .terms, .sums);
  assign items[1] = ~items[0];
  assign y = ^{nested, level, swapped, sums[1], store[4 + count[1]], table_[2 + count[2]][count[3]]};
endmodule
";

fn folder_with(file: &str, source: &str) -> Folder {
    let folder = Folder::new();
    fs::write(folder.path(file), source).unwrap();
    folder
}

fn after_ten_cycles(file: &str, source: &str) -> Simulator {
    let folder = folder_with(file, source);
    let netlist = VerilogImport::new("top").source(folder.path(file)).build().unwrap();
    let mut sim = Simulator::new(&netlist, Engine::Interpreted).unwrap();
    (0..10).for_each(|_| sim.step());
    sim
}

#[track_caller]
fn check_values(sim: &mut Simulator, expected: &[(&str, u64)]) {
    for &(path, value) in expected {
        let found = sim.peek(path).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(found.to_u64(), Some(value), "{path}");
    }
}

/// The last value of each variable of a VCD file, by its path below the top and its range.
fn last_values(vcd: &str) -> BTreeMap<String, String> {
    let (mut scopes, mut codes, mut values) = (Vec::new(), Vec::new(), BTreeMap::new());
    for line in vcd.lines() {
        match Vec::from_iter(line.split_whitespace())[..] {
            ["$scope", _, name, "$end"] => scopes.push(name),
            ["$upscope", "$end"] => scopes.truncate(scopes.len() - 1),
            ["$var", _, _, code, ref name @ .., "$end"] => {
                let below = scopes.iter().skip_while(|&&name| name == "$rootio").skip(1);
                let path = String::from_iter(below.map(|scope| format!("{scope}/")));
                codes.push((path + &name.join(" "), code));
            }
            [value, code] if value.starts_with(['b', 's']) => values.extend([(code, &value[1..])]),
            [both] if both.starts_with(['0', '1']) => values.extend([(&both[1..], &both[..1])]),
            _ => {}
        }
    }
    let value =
        |code| values.get(code).map_or("", |value| value.trim_start_matches('0')).to_owned();
    codes.into_iter().map(|(path, code)| (path, value(code))).collect()
}

fn traced(folder: &Folder, file: &str, flags: &str) -> BTreeMap<String, String> {
    let run = format!("run verilog --engine interpreted --source {file} --module top --cycles 10");
    folder.json(&format!("{run} --trace t.vcd {flags}"));
    last_values(&folder.read("t.vcd"))
}

#[test]
#[ignore = "needs Yosys"]
fn paths_are_spelled_as_in_the_source_or_flat() {
    let mut sim = after_ten_cycles("top.v", VERILOG);
    check_values(
        &mut sim,
        &[
            ("count", 10),
            ("again", 10),
            ("count[7:5]", 5),
            ("rising[0]", 1),
            ("r", 27),
            ("r_1", 255 - 27),
            ("a+b[3].c", 255 - 24),
            (r"\a+b[3].c ", 255 - 24),
            ("step.late", 9),
            ("taps[1]", 12),
            ("few[5]", 9),
            ("many[9]", 24),
            ("lane[2].sum", 30),
            ("lane_2_sum", 30),
            ("pair[0].q", 9),
            ("pair_0.q", 9),
            ("lane[0].deep.unit.q", 8),
            ("lane_0_deep_unit.q", 8),
            ("lane[0].deep.words[3]", 9),
        ],
    );
    assert_eq!(sim.probe::<i8>("pair[0].minus").map(|probe| sim.get(probe)).unwrap(), 7);
    for path in ["lane[0].deep.words", "lane_0_deep_words"] {
        assert_eq!(sim.read_memory::<u8>(path, 0..2).unwrap(), [8, 9]);
    }
    for (path, offer) in [
        ("lane[2].total", "lane[2].sum"),
        ("lane[3].sum", "lane[2]"),
        ("few[3]", "few[7] to [4]"),
        ("count[0]", "count[11:4]"),
    ] {
        let message = sim.peek(path).unwrap_err().to_string();
        assert!(message.split_once(';').unwrap().1.contains(offer), "{message}");
    }
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn registers_have_their_authors_names_and_the_export_is_legal() {
    let (sim, folder) = (after_ten_cycles("top.v", VERILOG), Folder::new());
    let names = |module: &cyclane::hdl::netlist::Module| {
        let mut names =
            Vec::from_iter(module.registers().flat_map(|(id, _)| module[id].name.clone()));
        names.sort();
        names.join(" ")
    };
    assert_eq!(names(&sim.netlist().modules()[0]), "minus[3:0] q");
    assert_eq!(
        names(sim.netlist().top()),
        "a+b[3].c count halves[3:0] halves[7:4] lane[0].sum lane[1].sum lane[2].sum r rising step.late"
    );
    let text = Verilog::new(sim.netlist()).to_string();
    assert!(text.contains("reg [7:0] lane_2_sum"), "{text}");
    fs::write(folder.path("again.v"), text).unwrap();
    folder.tool("iverilog", &["again.v"]);
}

#[test]
#[ignore = "needs Yosys"]
fn scopes_choose_blocks_arrays_and_words() {
    let folder = folder_with("top.v", VERILOG);
    for (scope, chosen) in [
        ("lane[2].sum", "lane[2]/sum [7:0]"),
        ("verilog_top.lane_2_sum", "lane[2]/sum [7:0]"),
        ("top.pair[1].c*", "pair[1]/clock"),
        ("lane_[01]_sum", "lane[0]/sum [7:0], lane[1]/sum [7:0]"),
        ("lane[*].sum", "lane[0]/sum [7:0], lane[1]/sum [7:0], lane[2]/sum [7:0]"),
        ("lane[1].deep", "lane[1]/deep/words[2] [3:0], lane[1]/deep/words[3] [3:0]"),
        ("taps", "taps[0] [7:0], taps[1] [7:0]"),
        ("many[40]", "many[40] [7:0]"),
        ("a+b[3].c", "a+b[3].c [7:0]"),
    ] {
        let mut found = traced(&folder, "top.v", &format!("--trace-scope {scope}"));
        found.remove("clk");
        assert_eq!(Vec::from_iter(found.into_keys()).join(", "), chosen);
    }
}

#[test]
#[ignore = "needs Yosys"]
fn a_memory_is_loaded_by_either_spelling() {
    let folder = folder_with("top.v", VERILOG);
    fs::write(folder.path("w.hex"), "@3 c").unwrap();
    for path in ["lane[1].deep.words", "lane_1_deep_words"] {
        let flags = format!("--load {path}=w.hex --trace-scope lane[1].*");
        assert_eq!(traced(&folder, "top.v", &flags)["lane[1]/deep/words[3] [3:0]"], "1100");
    }
}

/// Holds the names, ranges and last values of a trace against those of Verilator's, which also has
/// parameters and the variables `others`. Ours has `wholes` too: packed values beside their members.
fn check_against_verilator(file: &str, source: &str, others: &[&str], wholes: &[&str]) {
    const MAIN: &str = r#"
        #include "Vtop.h"
        #include "verilated_vcd_c.h"
        int main() {
            Verilated::traceEverOn(true);
            Vtop top("");
            VerilatedVcdC trace;
            top.trace(&trace, 99);
            trace.open("theirs.vcd");
            for (int half = 0; half < 20; half++) { top.clk = half % 2; top.eval(); trace.dump(half); }
            trace.close();
        }"#;
    let folder = folder_with(file, source);
    fs::write(folder.path("main.cpp"), MAIN).unwrap();
    let flags = "--cc --exe --build --trace --trace-structs --no-trace-params -Wno-fatal \
                 --top-module top -MAKEFLAGS OPT_FAST=-O0 -MAKEFLAGS OPT_GLOBAL=-O0 main.cpp";
    folder.tool("verilator", &Vec::from_iter(flags.split_whitespace().chain([file])));
    folder.tool(folder.path("obj_dir/Vtop").to_str().unwrap(), &[]);
    let mut theirs = last_values(&folder.read("theirs.vcd"));
    let mut ours = traced(&folder, file, "--trace-scope *");
    // An enum is its variant's name, and has its bits beside that.
    let twins = Vec::from_iter(ours.keys().filter(|name| name.contains("_bits")).cloned());
    for twin in twins {
        let (bits, name) = (ours.remove(&twin).unwrap(), twin.replace("_bits", ""));
        assert!(ours.remove(name.split(' ').next().unwrap()).is_some(), "{name}");
        ours.insert(name, bits);
    }
    for (values, names) in [(&mut theirs, others), (&mut ours, wholes)] {
        names.iter().for_each(|&name| assert!(values.remove(name).is_some(), "{name}"));
    }
    let only = |own: &BTreeMap<String, String>, other: &BTreeMap<String, String>| {
        let differing = own.iter().filter(|&(name, value)| other.get(name) != Some(value));
        Vec::from_iter(differing.map(|(name, value)| format!("{name} = {value}")))
    };
    assert_eq!((only(&ours, &theirs), only(&theirs, &ours)), (vec![], vec![]));
    assert!(ours.len() > 40);
}

#[test]
#[ignore = "needs Yosys and Verilator"]
fn a_trace_of_verilog_has_the_names_and_values_of_verilator_s() {
    check_against_verilator("top.v", VERILOG, &[], &[]);
}

#[test]
#[ignore = "needs Yosys and Verilator"]
fn a_trace_of_system_verilog_has_the_names_and_values_of_verilator_s() {
    let wholes = "both [8:0], first/d [8:0], first/q [8:0], item [8:0], items[0] [8:0], items[1] [8:0], \
                  link/item [8:0], mode [2:0], nested [34:0], reader/from/item [8:0], second/d [8:0], \
                  second/q [8:0], store[4] [8:0], store[5] [8:0], swapped [8:0]";
    check_against_verilator("top.sv", SYSTEM_VERILOG, &[], &Vec::from_iter(wholes.split(", ")));
}

#[test]
#[ignore = "needs Yosys"]
fn fields_and_elements_are_paths() {
    let mut sim = after_ten_cycles("top.sv", SYSTEM_VERILOG);
    check_values(
        &mut sim,
        &[
            ("item", 9 << 5 | 6 << 2 | 1),
            ("item.tag", 9),
            ("first.q.tag", 8),
            ("second.q.low", 8 << 1 & 31),
            ("reader.from.item.state", 6),
            ("nested.two[1].tag", 8),
            ("store[5].tag", 8),
            ("reader.sums[2]", 12),
            ("wide.middle", 0xffff_ffff_ffff_fff6),
        ],
    );
    assert_eq!(sim.probe::<i8>("first.q.step").map(|probe| sim.get(probe)).unwrap(), 0);
    let message = sim.peek("nested.one.label").unwrap_err().to_string();
    assert!(message.contains("nested.one.tag, nested.one.state"), "{message}");
}

#[test]
#[ignore = "needs Yosys"]
fn enums_show_their_variants_and_a_field_is_a_trigger() {
    let folder = folder_with("top.sv", SYSTEM_VERILOG);
    let values = traced(&folder, "top.sv", "--trace-scope *");
    let shown = ["state", "item/state", "mode/speed", "level"].map(|name| &*values[name]);
    assert_eq!(shown, ["RUN", "DONE", "FAST", "BELOW"]);
    let flags = "--trace-scope item.tag --trace-trigger item.tag=5 --trace-margin 1";
    assert_eq!(traced(&folder, "top.sv", flags)["item/tag [3:0]"], "110");
}

#[test]
#[ignore = "needs Yosys"]
fn what_nothing_reads_stays_unless_it_needs_state_of_its_own() {
    let source = "
        module idle (input clk, rst_n, a, output y);
          wire unused_clock = ~clk, unused_reset = ~rst_n;
          assign y = a;
        endmodule
        module top (input clk, output y);
          idle idle (.clk, .rst_n(), .a(pair.read[3]), .y);
          struct packed { logic [3:0] read, unread; } pair = 0;
          struct packed { logic [3:0] known, lost; } view;
          logic [3:0] dropped = 0;
          always_ff @(posedge clk) {pair.read, pair.unread, dropped} <= {pair.read + 4'd1, pair.read, pair.read};
          assign view.known = ~pair.unread, view.lost = ~dropped;
        endmodule";
    let mut sim = after_ten_cycles("top.sv", source);
    assert!(sim.netlist().warnings().is_empty(), "{:?}", sim.netlist().warnings());
    assert!(sim.peek("idle.unused_clock").is_err());
    check_values(&mut sim, &[("pair", 0xa9), ("view.known", 6)]);
    assert!(["dropped", "view", "view.lost"].iter().all(|path| sim.peek(path).is_err()));
}

#[test]
#[ignore = "needs Yosys"]
fn errors_have_the_fields_and_the_lines_of_the_source() {
    for (body, words) in [
        (
            "struct packed { logic p, q; } s;\n assign s.p = s.q ^ a;\n assign s.q = ~s.p, y = s.p;",
            "`s.q` (top.sv:4)",
        ),
        ("\n leaf #(.WITDH(2)) unit (.*);", "'WITDH' does not exist in 'leaf' (top.sv:3)"),
        ("import \"DPI-C\" function bit f(bit x);\n always_comb y = f(a);", "(top.sv:3)"),
    ] {
        let leaf = "module leaf #(WIDTH = 1) (input a, output y); assign y = a; endmodule";
        let source = format!("module top (input a, output logic y);\n{body}\nendmodule\n{leaf}");
        folder_with("top.sv", &source)
            .refuses("run verilog --source top.sv --module top", &[words]);
    }
}

#[test]
#[ignore = "needs Yosys"]
fn members_of_ports_are_set_and_awaited() {
    let source = "
        typedef struct packed { logic done; logic signed [2:0] step; } status_t;
        module top (input clk, input [7:0] terms [2], input status_t given, output status_t status, output [19:0] y);
          always_ff @(posedge clk) status <= status + 1;
          assign y = {terms[0], terms[1], given};
        endmodule";
    let folder = folder_with("top.sv", source);
    let run = "run verilog --engine interpreted --source top.sv --module top";
    let flags = "--set terms[1]=5 --set terms=65535 --set given.step=-2 --reset-cycles 0 --until status.done";
    let report = folder.json(&format!("{run} {flags}"));
    assert_eq!((&report["outputs"]["y"], &report["cycles"]), (&"ff056".into(), &8.into()));
    for wrong in ["terms[0]=256", "terms[0]=-1", "given.step=-5"] {
        folder.refuses(&format!("{run} --set {wrong}"), &["does not fit"]);
    }
}
