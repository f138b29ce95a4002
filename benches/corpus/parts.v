// What the systems share: a memory, and the ports of buses in front of it.

// 16 KiB that repeat over all addresses, and answer in the next cycle. A store to address 0x1000_0000
// shows at `result` instead, and the fourth makes it `done`.
module memory #(
    parameter BYTES = 4, ADDRESS_BITS = 14
) (
    input clk,
    input [31:0] fetch_address,
    output reg [8*BYTES-1:0] fetched = 0,
    input [31:0] address,
    input [BYTES-1:0] strobes,
    input [8*BYTES-1:0] data,
    output reg [8*BYTES-1:0] loaded = 0,
    output reg [31:0] result = 0,
    output done
);
  localparam LOW = $clog2(BYTES);
  reg [8*BYTES-1:0] words[0:2**ADDRESS_BITS/BYTES-1];
  reg [31:0] results = 0;
  wire is_result = address == 32'h1000_0000;
  integer lane;

  assign done = results >= 4;
  always @(posedge clk) begin
    fetched <= words[fetch_address[ADDRESS_BITS-1:LOW]];
    loaded <= words[address[ADDRESS_BITS-1:LOW]];
    for (lane = 0; lane < BYTES; lane = lane + 1)
      if (strobes[lane] && !is_result) words[address[ADDRESS_BITS-1:LOW]][8*lane+:8] <= data[8*lane+:8];
    if (strobes[0] && is_result) {result, results} <= {data[31:0], results + 32'd1};
  end
endmodule

// Acknowledges each request of a Wishbone master in the next cycle.
module wishbone_port (
    input clk,
    input requests,
    output reg acknowledges = 0
);
  always @(posedge clk) acknowledges <= requests && !acknowledges;
endmodule

// Turns the incrementing bursts of a 64-bit AXI master into a memory's accesses, one read and one write at a time.
module axi_port (
    input clk,
    input reset,
    input ar_valid, output ar_ready, input [3:0] ar_id, input [31:0] ar_address, input [7:0] ar_length,
    output reg r_valid = 0, input r_ready, output reg [3:0] r_id = 0, output r_last,
    input aw_valid, output aw_ready, input [3:0] aw_id, input [31:0] aw_address,
    input w_valid, output reg w_ready = 0, input [7:0] w_strobes, input w_last,
    output reg b_valid = 0, input b_ready, output reg [3:0] b_id = 0,
    output reg [31:0] fetch_address = 0,
    output reg [31:0] address = 0,
    output [7:0] strobes
);
  reg is_reading = 0;
  reg [7:0] left = 0;

  assign ar_ready = !is_reading;
  assign r_last = left == 0;
  always @(posedge clk)
    if (reset) {is_reading, r_valid} <= 0;
    else if (!is_reading) {is_reading, r_id, fetch_address, left} <= {ar_valid, ar_id, ar_address, ar_length};
    else if (!r_valid) r_valid <= 1;
    else if (r_ready) {is_reading, r_valid, fetch_address, left} <= {!r_last, 1'b0, fetch_address + 32'd8, left - 8'd1};

  assign aw_ready = !w_ready && !b_valid;
  assign strobes = w_valid && w_ready ? w_strobes : 8'd0;
  always @(posedge clk)
    if (reset) {w_ready, b_valid} <= 0;
    else if (aw_ready) {w_ready, b_id, address} <= {aw_valid, aw_id, aw_address};
    else if (b_valid) b_valid <= !b_ready;
    else if (w_valid) {w_ready, b_valid, address} <= {!w_last, w_last, address + 32'd8};
endmodule
