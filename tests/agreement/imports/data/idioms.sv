// SystemVerilog as people write it. Each output of `top` shows a few idioms.
package units;
  typedef enum logic [1:0] {ADD, SUB, SWAP = 3} op_t;
  typedef logic signed [7:0] sample_t;
  typedef struct packed { logic valid; op_t op; sample_t value; } item_t;
  typedef union packed { item_t item; logic [10:0] bits; } view_t;
  typedef struct { logic [3:0] tag; sample_t pair [2]; } loose_t;
  localparam item_t IDLE = '{op: SWAP, default: 0};
  localparam int PRIMES [4] = '{2, 3, 5, 7};
  const logic [7:0] KEY = 8'h5a;

  function automatic sample_t apply(item_t item, sample_t other);
    unique case (item.op)
      ADD: return other + item.value;
      SUB: return other - item.value;
      default: ;
    endcase
    return {<<4{other}};
  endfunction

  function int first_one(logic [31:0] word);
    for (int i = 0; i < 32; i++) if (word[i]) return i;
    return -1;
  endfunction
endpackage

interface stream #(parameter type T = logic [7:0]) (input clk);
  T data;
  logic valid, ready;
  function automatic logic fires(); return valid && ready; endfunction
  modport source(input clk, ready, output data, valid);
  modport sink(input clk, data, valid, output ready);
endinterface

module fifo #(parameter type T = logic, parameter int DEPTH = 3) (input rst, stream.sink in, stream.source out);
  T words [DEPTH];
  logic [$clog2(DEPTH + 1)-1:0] count, head, tail;
  wire takes = in.valid && in.ready, gives = out.valid && out.ready;
  assign in.ready = count < DEPTH, out.valid = count != 0, out.data = out.valid ? words[head] : '0;
  always_ff @(posedge in.clk or posedge rst)
    if (rst) {count, head, tail} <= '0;
    else begin
      count <= count + takes - gives;
      if (takes) tail <= (tail + 1) % DEPTH;
      if (gives) head <= (head + 1) % DEPTH;
    end
  always_ff @(posedge in.clk) if (takes) words[tail] <= in.data;
endmodule

module meter(stream bus, output logic [7:0] count = 0);
  always_ff @(posedge bus.clk) if (bus.valid && bus.ready) count++;
endmodule

module sums import units::*; #(parameter string MODE = "sum", parameter real GAIN = 1.0) (
    input sample_t values [3], input offset = 1'b1, output sample_t totals [3]);
  localparam int FACTOR = GAIN * 4;
  always_comb foreach (values[i])
    totals[i] = (MODE == "sum" ? values[i] * FACTOR : ~values[i]) + offset;
endmodule

module top #(parameter real SLANG = 0) (
    input clk, rst, input [31:0] a, b,
    output logic [63:0] types, queues, ports, choices, loops, arrays, memories, resets, shared);
  import units::*;

  view_t view;
  item_t [1:0] history;
  loose_t loose;
  sample_t total;
  assign view.bits = a[10:0];
  always_ff @(posedge clk)
    if (rst) {history, total} <= {IDLE, IDLE, 8'd0};
    else begin
      history[b[0]] <= view.item;
      history[!b[0]].value[b[3:1]] <= a[31];
      total <= apply(history[a[11]], total) ^ KEY;
    end
  always_comb loose = '{tag: a[3:0], pair: '{b[7:0], b[15:8]}};
  assign types = {history, total, loose.tag, 16'(loose.pair[a[4]]), 4'(PRIMES[b[1:0]])};

  stream #(item_t) links [3] (clk);
  for (genvar i = 0; i < 2; i++) begin : stage
    fifo #(item_t) fifo(.rst, .in(links[i]), .out(links[i + 1]));
  end
  assign links[0].data = a, links[0].valid = !rst && b[0], links[2].ready = b[1];
  meter meter(.bus(links[2]), .count(queues[7:0]));
  assign queues[63:8] = {links[2].data, links[2].valid, links[0].ready};

  sample_t values [3], scaled [3], inverted [3];
  assign values = '{a[7:0], a[15:8], b[7:0]};
  sums #(.GAIN(0.75)) scales(.values, .totals(scaled));
  sums #(.MODE("invert")) inverts(.values(scaled), .offset(a[0]), .totals(inverted));
  assign ports = {scaled[0], scaled[2], inverted[1], 16'(inverted[2])};

  always_comb begin
    logic [7:0] temporary;
    bit [1:0] other;
    other = b[1:0];
    choices = 0;
    priority casez (a[3:0])
      4'b1???: choices[1:0] = 1;
      4'b?1??: choices[1:0] = 2;
      default: choices[1:0] = 3;
    endcase
    case (b[4:0]) inside
      [3:9], 5'b1?1?1: choices[3:2] = 1;
      8, 12: choices[3:2] = 2;
      default: ;
    endcase
    if (a[5]) begin
      temporary = a + b;
      choices[11:4] = temporary;
    end
    choices[15:12] = {a[1:0] inside {other, 2'd3}, a[2:0] ==? 3'b1?0, $onehot(a[3:0]), $isunknown(a)};
    choices[21:16] = $countones(b);
  end

  always_comb begin
    automatic int rounds = 0;
    loops = 32'(first_one(a & b));
    for (int i = 0; i < 8; i++) begin
      if (a[i]) continue;
      if (b[i]) break;
      loops[39:32] += i;
    end
    repeat (3) loops[47:40] += a[7:0];
    do begin
      loops[55:48] ^= b >> rounds;
      rounds++;
    end while (rounds < 3);
  end

  logic [7:0] file [5], taps [-2:1];
  logic [3:0][2:0] packs;
  wire signed [1:0] place = a[1:0];
  always_ff @(posedge clk or posedge rst)
    if (rst) begin
      file <= '{default: 8'h11};
      packs <= '1;
    end else begin
      if (a[2:0] < 5) file[a[2:0]] <= b;
      packs[b[1:0]] <= a[6:4];
    end
  always_ff @(posedge clk) if (rst) foreach (taps[i]) taps[i] <= 0; else taps[place] <= b;
  assign arrays = {file[b[1:0]], file[4], packs, packs[a[1:0]], taps[$signed(b[1:0])], a[4 * b[2:0] +: 4]};

  bit [15:0] large_ram [1 << 18];
  logic [15:0] cleared [1 << 18] = '{default: '0};
  logic [15:0] older = 0;
  byte bytes [4];
  always @(posedge clk) begin
    older <= large_ram[b[3:0]];
    if (a[8]) large_ram[a[3:0]] = b;
    cleared[a[2:0]][8 * b[0] +: 8] <= b[15:8];
    bytes[a[1:0]] <= b;
  end
  assign memories = {older, cleared[b[2:0]], 16'(bytes[b[1:0]])};

  logic [2:0] phase = 0;
  logic clear = 0, set_n = 1, unused = &a;
  logic [3:0] both = 1, once = 0;
  supply1 high;
  always_ff @(posedge clk) {phase, clear, set_n} <= {phase + 3'd1, phase == 1, phase != 5};
  always_ff @(posedge clk or posedge clear or negedge set_n) begin
    if (clear) both <= 1;
    else if (!set_n) both <= 12;
    else both <= both + a;
  end
  always_ff @(posedge clk, posedge clear) if (clear) once <= 0;
  assign resets = {both, once, high};

  integer i;
  logic [7:0] mirror, parity;
  task add_up(input [7:0] x, output [7:0] sum); sum = x + 1; endtask
  always @* for (i = 0; i < 8; i = i + 1) mirror[i] = a[7 - i];
  always @* begin
    add_up(b[7:0], parity);
    for (i = 1; i < 4; i = i + 1) parity[i] = parity[i - 1] ^ b[i];
  end
  for (genvar round = 0; round < 2; round++) assign shared[63:16] = 0;
  assign shared[15:0] = {mirror, parity};
endmodule
