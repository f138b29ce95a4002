//! Sources that Yosys alone misreads or refuses.

use cyclane::hdl::netlist::Op;
use cyclane::prelude::*;

use super::{INPUTS, Source};

/// Holds a module with `items` and the output `y` against Icarus, and returns the warnings.
#[track_caller]
pub fn agrees(source: &Source) -> String {
    assert_eq!(source.compare(1), Ok(1.0));
    source.import().unwrap().warnings().join("\n")
}

pub fn top(name: &'static str, before: &str, items: &str) -> Source {
    Source::new(
        name,
        &format!("module top({INPUTS}, output [31:0] y);\n{items}\nendmodule\n")
            .replace("module top", &format!("{before}module top")),
    )
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn the_preprocessor_is_a_simulators() {
    let macros = "`timescale 1ns / 1ps\n`define WIDTH 8\n`define NAME \"inc/more.vh\"\n`include `NAME\n`define TEXT(x) `\"x`\"\n\
        `define JOIN(a, b = _all) a``b // no part of it\n`define SUM(x, y) \\\n (x + /* , */ y)\n";
    let items = "wire [`WIDTH-1:0] `JOIN(sum) = `SUM({a[1:0], b[1:0]},\n `WIDTH'h`DIGITS);\n\
        `ifdef YOSYS\n assign y = 1;\n`elsif SYNTHESIS\n`ifndef DIGITS\n oops \n`else assign y = {sum_all, \"//\", `TEXT(k)} + `__LINE__;\n`endif\n\
        `else\n`undefined\n`endif";
    let source = top("top.sv", macros, items);
    source.add("inc/more.vh", b"// caf\xe9\r\n`define DIGITS 1f\r\n");
    assert_eq!(agrees(&source), "");
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn code_under_translate_off_stays_if_it_drives_the_design() {
    let watcher = "// synopsys translate_off\nmodule watcher(input x); event e; always @(x) -> e; endmodule\n// synopsys translate_on\n";
    let items = "reg [31:0] sum = 0; assign y = sum;
        always @(posedge clk) begin
          sum <= sum + 1;
          /* synthesis translate_off */ if (a[0]) sum <= sum + step; if ($time > 1e9) $stop; /* synthesis translate_on */
        end
        // synthesis translate_off
        wire [3:0] step = b; real seen; integer file; watcher watcher(a[0]);
        always @(posedge a[3]) begin @(negedge clk) seen = $realtime; end
        // synthesis translate_on";
    let items = format!(
        "// pragma translate_off\nwire [3:0] step;\n// pragma translate_on\n{}",
        items.replace("wire [3:0] step = b", "assign step = b")
    );
    assert!(
        agrees(&top("top.v", watcher, &items))
            .contains("`translate_off` that changes no signal is left out")
    );
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn what_only_prints_is_left_out_and_said_to_be() {
    let bench = "module unused; initial fork #1 $finish; join endmodule\n";
    let items = "reg [31:0] sum = 0; assign y = sum; assign y = sum;
        initial begin $dumpfile(\"x.vcd\"); #1000000 $finish; end
        initial if ($test$plusargs(\"start\")) sum = 5;
        always @(posedge clk) begin sum <= sum + a; $fdisplay(4, \"%m\", $random); if (sum == 3 && a == ~0) $finish; end";
    let warnings = agrees(&top("top.v", bench, items));
    assert!(
        warnings.contains("`$fdisplay` is left out") && warnings.contains("top.v:6)"),
        "{warnings}"
    );
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn yosys_is_heard() {
    let child = "module child(input [3:0] x, input spare, output [3:0] z); assign z = spare === 1'b1 ? 0 : x; endmodule\n";
    let items = "assign implied = a[0];\nchild child(.x(a), .spare(), .z(y[3:0]));\nassign y[31:4] = {implied, 4'd17};";
    let warnings = agrees(&top("top.v", child, items));
    for words in [
        "`implied' is implicitly declared (",
        "top.v:3)",
        "Resizing cell port",
        "Literal has",
        "`spare` of `child`",
    ] {
        assert!(warnings.contains(words), "{words}: {warnings}");
    }
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn processes_may_share_a_loop_variable_and_leave_constants_unlisted() {
    agrees(&top(
        "top.v",
        "",
        "integer i; reg [7:0] p = 0, q = 0, r, rom [0:3]; wire [7:0] tied = 8'h11;
        initial for (i = 0; i < 4; i = i + 1) rom[i] = 7 * i;
        always @(posedge clk) for (i = 0; i < 8; i = i + 1) p[i] <= a[7 - i];
        always @(posedge clk) for (i = 0; i < 8; i = i + 1) q[i] <= b[i] ^ p[i];
        always @(a) r = rom[a[1:0]] + tied;
        assign y = {p, q, r};",
    ));
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn loops_fill_memories_with_any_expression_and_in_a_simulators_order() {
    let items = "reg [7:0] few [0:3], many [0:299], down [0:299], late [0:299]; integer i;
        function [7:0] square(input [7:0] x); square = x * x; endfunction
        initial for (i = 0; i < 4; i = i + 1) few[i] = i * (i + 1);
        initial begin
          for (i = 0; i < 300; i = i + 1) many[i] = 1;
          for (i = 3; i <= 200; i = i + 1) many[i] = square(i);
          for (i = 299; i >= 0; i = i - 1) down[i] = (i + 1) * 3;
          for (i = 0; i < 300; i = i + 1) late[i] <= 0;
          $readmemh(\"words.hex\", late, 0, 3);
        end
        assign y = {few[a[1:0]], many[a[7:0]], down[b[7:0]], late[b[1:0]]};";
    let source = top("top.v", "", items);
    source.add("words.hex", "11 22 33 44");
    agrees(&source);
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn a_child_takes_a_rounded_real_and_a_net_without_its_sign() {
    let child = "module child #(parameter integer N = 1) (input [31:0] x, output [31:0] z); assign z = x + N; endmodule\n";
    let items = "wire signed [7:0] s = a; child #(.N(50e6 / 115000)) child($unsigned(s), y);";
    agrees(&top("top.v", child, items));
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn clocked_blocks_may_all_wait_alike_and_functions_may_read_what_is_watched() {
    let items = "reg [7:0] p = 0, q = 0, r; assign y = {q, r};
        function [7:0] sum(input [7:0] x); sum = p + x; endfunction
        always @(posedge clk) #1 p <= a;
        always @(posedge clk) #1 q <= sum(b);
        always @* r = sum(b) ^ p;";
    agrees(&top("top.v", "", items));
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn constants_have_the_widths_and_values_that_a_simulator_gives_them() {
    let child = "module child #(parameter W = 8, parameter [W-1:0] P = 0, parameter [15:0] Q = 0) (output [31:0] z);
        assign z = (P >> W - 8) + Q; endmodule\n";
    for items in [
        "child #(40, 1 << 39, 8'hff + 8'h2) child(y);",
        "child #(.Q(~1'b0)) child(y);",
        "wire [63:0] start = 'h8000_0000 + a[3:0]; assign y = start >> 16;",
        "function [7:0] f(input [3:0] x); casez (x) 4'b1?0?: f = 1; default: f = 2; endcase endfunction
         assign y = f(8) + a;",
        "function [7:0] f(input [0:7] x); f = x[0:2]; endfunction assign y = f(8'h98) + a;",
        "function integer f(input integer x); integer i;
           for (i = 0; i < 32; i = i + 1) if (2 ** i >= x) begin f = i; i = 32; end
         endfunction
         localparam K = f(100); assign y = K;",
    ] {
        agrees(&top("top.v", child, items));
    }
}

/// Icarus lets the column run over into the next row. The standard and Verilator do not.
#[test]
#[ignore = "needs Yosys"]
fn a_write_past_the_end_of_a_row_does_nothing() {
    let items = "reg [7:0] grid [0:1][0:1]; always @(posedge clk) grid[a][b] <= 8'h11;
        assign y = {grid[0][0], grid[0][1], grid[1][0], grid[1][1]};";
    let mut sim =
        Simulator::new(&top("top.v", "", items).import().unwrap(), Engine::Interpreted).unwrap();
    let column = sim.input::<u32>("b").unwrap();
    for (index, words) in [(2, 0), (3, 0), (1, 0x11_0000)] {
        sim.set(column, index);
        sim.step();
        assert_eq!(sim.peek("y").unwrap().to_u64(), Some(words));
    }
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn a_file_fills_rows_and_columns_upwards_and_may_start_below_zero() {
    let items = "reg [7:0] grid [1:0][2:1], taps [-1:2];
        initial begin $readmemh(\"words.hex\", grid); $readmemh(\"words.hex\", taps); end
        assign y = {grid[a[0] + 0][b[0] + 1], taps[$signed({1'b0, a[1:0]}) - 1]};";
    let source = top("top.v", "", items);
    source.add("words.hex", "11 22 33 44");
    agrees(&source);
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn a_case_of_thousands_of_words_and_a_large_filled_ram_import() {
    let arms = String::from_iter(
        (0..2500u32).map(|at| format!("{at}: word <= {};\n", at.wrapping_mul(2_654_435_761) >> 1)),
    );
    let items = format!("reg [31:0] word = 0, cleared [0:262143], counted [0:2047]; integer i;
        initial begin for (i = 0; i < 262144; i = i + 1) cleared[i] = 0; for (i = 2047; i >= 0; i = i - 1) counted[i] = i * i; end
        always @(posedge clk) begin case (a[11:0]) {arms} endcase cleared[a[17:0]] <= b; end
        assign y = word ^ cleared[b[17:0]] ^ counted[b[10:0]];");
    assert_eq!(top("top.v", "", &items).compare(1), Ok(1.0));
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn a_memory_file_is_found_beside_the_source_that_names_it() {
    let items = "rom #(\"one [1].hex\") one(a[1:0], y[7:0]);\nrom #({\"data/\", \"two\", \".hex\"}) two(a[1:0], y[15:8]);\nassign y[31:16] = 0;";
    let source = top("top.v", "`include \"library/rom.v\"\n", items);
    source.add("library/rom.v", "module rom #(parameter [255:0] FILE = \"\") (input [1:0] at, output [7:0] word);
        reg [7:0] words [0:3]; initial $readmemh(FILE, words); assign word = words[at]; endmodule // caf\u{e9}");
    source.add("one [1].hex", "1 2\r\n3 4");
    source.add("data/two.hex", "a b c d");
    assert_eq!(agrees(&source), "");

    source.add("library/one [1].hex", "5 6 7 8");
    assert!(source.import().unwrap_err().message().contains("may be"));
}

/// A ROM of four words from the file that `name` gives, beside a statement that is not elaborated.
fn rom(name: &str, contents: &[u8]) -> Result<Vec<u64>, String> {
    let items = format!(
        "reg [31:0] words [0:3]; assign y = words[a[1:0]];
         initial if (0) $readmemh(\"unused.hex\", words); else $readmemh({name}, words);"
    );
    let source = top("top.v", "", &items);
    source.add("words.hex", contents);
    source.add("unused.hex", "no words");
    let netlist = source.import().map_err(|error| error.message().to_owned())?;
    Ok(netlist.top().memories[0].contents.iter().map(|word| word.to_u64().unwrap()).collect())
}

#[test]
#[ignore = "needs Yosys"]
fn a_memory_file_means_the_same_however_it_was_saved() {
    let utf16 = Vec::from_iter("\u{feff}@1 2c\n33".encode_utf16().flat_map(u16::to_le_bytes));
    let files: [&[u8]; 7] = [
        b"\xef\xbb\xbf@1\r\n2c\r\n33\r\n",
        b"// words\r@1\r2c\r33\r",
        b"@1//a\n2c/*b*/33// 5 \xb5m",
        b"@1\xc2\xa02_c\x0c33",
        b"00@2 33@0@1 2c",
        b"@1 2c 33 /* 44",
        &utf16,
    ];
    for contents in files {
        assert_eq!(rom("\"words.hex\"", contents), Ok(vec![0, 0x2c, 0x33]), "{contents:?}");
    }
    assert_eq!(rom("{\"words\", \".hex\"}", files[0]), Ok(vec![0, 0x2c, 0x33]));
}

#[test]
#[ignore = "needs Yosys"]
fn what_is_no_word_in_a_memory_file_is_refused_with_its_line() {
    let files: [(&[u8], _); 4] = [
        (b"11\n22,33", "','"),
        (b"11\n2g", "'g'"),
        (b"11\n22 # c", "'#'"),
        (b"11\n2\xb5", "'\u{fffd}'"),
    ];
    for (contents, cause) in files {
        let error = rom("\"words.hex\"", contents).unwrap_err();
        assert!(error.contains(cause) && error.contains("words.hex:2)"), "{error}");
    }
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn a_file_of_bytes_in_a_memory_of_words_is_not_passed_over() {
    let source = top(
        "top.v",
        "",
        "reg [31:0] words [0:3]; initial $readmemh(\"bytes.hex\", words); assign y = words[a[1:0]];",
    );
    source.add("bytes.hex", "@00000000\n93 00 10 00\n");
    assert!(agrees(&source).contains("bytes.hex has words of 8 bits"));

    source.add("bytes.hex", "// nothing\n");
    assert!(source.import().unwrap().warnings().concat().contains("bytes.hex holds no words"));
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn two_children_may_swap_words_in_which_no_bit_follows_itself() {
    let children = "module asks(input clk, input [2:0] answer, input x, output [2:0] question);
          reg seen = 0; always @(posedge clk) seen <= answer[2]; assign question = ~{answer[1], answer[0] ^ seen, x};
        endmodule
        module answers(input [2:0] question, output [2:0] answer); assign answer = question ^ 3'd3; endmodule\n";
    let items = "wire [2:0] question, answer; asks asks(clk, answer, a[0], question); answers answers(question, answer); assign y = answer;";
    let source = top("top.v", children, items);
    agrees(&source);
    let mut sim = Simulator::new(&source.import().unwrap(), Engine::Interpreted).unwrap();
    assert_eq!(sim.peek("asks.answer").unwrap(), sim.peek("answer").unwrap());
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn old_styles_that_hold_no_hazard_are_taken() {
    let items = "reg [7:0] count, sum, words [0:1];
        always @(posedge clk) if (rst) count = 0; else begin count <= count + 1; if (count[0]) count <= a; end
        always @(posedge clk) begin words[0] <= a; words[1] <= b; end
        always @(a[31:8] or a[7:0] or b[3:0] or words[0] or words[1]) sum = ^a + b[2] + words[b[0]];
        assign y = {count, sum};";
    agrees(&top("top.v", "", items));
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn a_full_case_holds_a_value_only_if_its_state_can_miss_every_item() {
    for (last, registers) in [(2, 1), (3, 2)] {
        let items = format!(
            "reg [1:0] state = 0; reg [7:0] out; assign y = out;
            always @(posedge clk) if (rst) state <= 0; else if (a[0]) state <= b[0] ? 2'd1 : 2'd{last};
            always @* (* full_case *) case (state) 0: out = 8'h11; 1: out = {{4{{state}}}}; 2: out = ~state; endcase"
        );
        let source = top("top.v", "", &items);
        agrees(&source);
        let netlist = source.import().unwrap();
        let state = netlist
            .top()
            .nodes
            .iter()
            .filter(|node| matches!(node.op, Op::Register(_) | Op::Latch { .. }));
        assert_eq!(state.count().min(2), registers);
    }
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn a_part_of_a_word_takes_its_value_at_the_parts_own_width() {
    let items = "reg [31:0] words [0:1]; wire signed [1:0] little = b;
        always @(posedge clk) if (rst) words[0] <= 0; else case (a[9:8])
          0: words[a[7]][a[4:0]] <= little >> 2;
          1: words[a[7]][8 * a[1:0] +: 8] <= (b[7:0] + b[15:8]) >> 1;
          default: words[a[7]][15:0] <= b[7:0] + b[15:8];
        endcase
        assign y = words[0];";
    agrees(&top("top.v", "", items));
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn a_field_that_every_branch_shares_may_decide_among_them() {
    let items = "reg [31:0] word; wire valid = word[31]; assign y = word;
        always @* if (valid) case (b[1:0]) 0: word = {a[0], b[30:0]}; 1: word = {a[0], 31'd5};
            default: word = {a[0], a[31:1]}; endcase else word = {a[0], 31'd7};";
    for file in ["top.v", "top.sv"] {
        assert_eq!(agrees(&top(file, "", items)), "");
    }
}
