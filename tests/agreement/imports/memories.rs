//! Memories with many words or many ports.

use super::cases::{agrees, top};

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn writes_to_other_bits_of_one_word_share_a_port() {
    let items =
        "reg [7:0] words [0:3]; integer k; initial for (k = 0; k < 4; k = k + 1) words[k] = 0;
        genvar i;
        for (i = 0; i < 8; i = i + 1) always @(posedge clk) begin
          if (a[i]) words[b[3:0] >> 2][i] <= b[i];
          if (b[i] && a[0]) words[a[3:0] >> 2][i] <= ~a[i];
        end
        assign y = {words[0], words[1], words[2], words[b[1:0]]};";
    let source = top("top.v", "", items);
    agrees(&source);
    assert_eq!(source.import().unwrap().top().memories[0].ports.len(), 2);
}

/// Each reader gets one of them.
const NAMES: [&str; 2] = ["top.v", "top.sv"];

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn long_files_fill_memories_in_the_order_of_the_source() {
    let rom =
        "module rom #(parameter FILE = \"\", LAST = 2051) (input [10:0] at, output [7:0] word);
        reg [71:0] words [4:2051]; integer i;
        initial begin
          for (i = 4; i < 2052; i = i + 1) words[i] = {9{8'h5a}};
          $readmemh(FILE, words, 4, LAST);
          for (i = 100; i < 400; i = i + 1) words[i] = i;
        end
        assign word = words[at + 4][7:0] ^ words[at + 4][67:60];
      endmodule\n";
    let items = "rom #(\"one.hex\") one (a[10:0], y[7:0]); rom #(\"two.hex\") two (a[10:0], y[15:8]);
        rom #(\"one.hex\", 1503) part (b[10:0], y[23:16]);
        reg [7:0] flags [2047:0]; initial $readmemb(\"bits.txt\", flags, 0); assign y[31:24] = flags[b[10:0]];";
    let words = |count, factor: u128| {
        String::from_iter((0..count).map(|at| format!("{:x}\n", (at * factor) >> 8)))
    };
    for name in NAMES {
        let source = top(name, rom, items);
        source.add("one.hex", words(1500, 0x1_2345_6789_abcd_ef12).as_bytes());
        source
            .add("two.hex", format!("{}@500\n{}", words(600, 771), words(600, 1 << 68)).as_bytes());
        let bits = String::from_iter((0..2048).map(|at| format!("{:b}_1\n", at % 127)));
        source.add("bits.txt", bits.as_bytes());
        agrees(&source);
    }
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn loops_give_ranges_of_a_large_memory_one_value() {
    let items = "localparam N = 1 << 18; reg [31:0] words [0:N-1]; integer i;
        initial begin
          for (i = 0; i < N; i = i + 1) words[i] = 32'h13;
          for (i = N / 4; i <= N / 2; i = i + 1) begin words[i] = -2; end
          for (i = 3 * N / 4; i < N - 1; i = i + 1) words[i] = 0;
        end
        assign y = words[{a[1:0], 16'd0} - b[0] + b[1] & N - 1];";
    for name in NAMES {
        agrees(&top(name, "", items));
    }
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn a_large_array_that_becomes_registers_gets_all_its_words() {
    let items = "(* mem2reg *) reg [1:0] words [0:1099]; initial $readmemh(\"words.hex\", words);
        assign y = {words[0], words[1], words[1099]};";
    for name in NAMES {
        let source = top(name, "", items);
        source.add("words.hex", "2 3\n".repeat(550).as_bytes());
        agrees(&source);
    }
}
