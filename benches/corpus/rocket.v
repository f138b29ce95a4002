// Each signal has two halves: the lower is of Rocket's bus to memory, and the upper of its bus to devices.
module system (
    input clk, reset,
    output [31:0] result, output done,
    output [1:0] ar_valid, r_ready, aw_valid, w_valid, w_last, b_ready,
    output [7:0] ar_id, aw_id,
    output [15:0] ar_length, w_strobes,
    output [63:0] ar_address, aw_address,
    output [127:0] data
);
  wire [1:0] ar_ready, r_valid, r_last, aw_ready, w_ready, b_valid;
  wire [7:0] r_id, b_id;
  wire [15:0] strobes;
  wire [63:0] fetch_address, address, fetched;
  // The boot ROM goes on at the devices, with the core's number in a0. There it finds
  // `lui t0, 0x20; add t0, t0, a0; slli t0, t0, 14; jr t0`, so each core has 16 KiB of its own.
  wire [63:0] jump = fetch_address[35] ? 64'h00028067_00e29293 : 64'h00a282b3_000202b7;

  assign {ar_address[63], aw_address[63]} = 0;
  ExampleRocketSystem cpu (
      .clock(clk), .reset(reset), .resetctrl_hartIsInReset_0(reset), .interrupts(8'd0),
`ifdef FOUR_CORES
      .resetctrl_hartIsInReset_1(reset), .resetctrl_hartIsInReset_2(reset), .resetctrl_hartIsInReset_3(reset),
`endif
      .mem_axi4_0_ar_valid(ar_valid[0]), .mem_axi4_0_ar_ready(ar_ready[0]), .mem_axi4_0_ar_bits_id(ar_id[0+:4]),
      .mem_axi4_0_ar_bits_addr(ar_address[0+:32]), .mem_axi4_0_ar_bits_len(ar_length[0+:8]),
      .mem_axi4_0_r_valid(r_valid[0]), .mem_axi4_0_r_ready(r_ready[0]), .mem_axi4_0_r_bits_id(r_id[0+:4]),
      .mem_axi4_0_r_bits_data(fetched), .mem_axi4_0_r_bits_last(r_last[0]), .mem_axi4_0_r_bits_resp(2'd0),
      .mem_axi4_0_aw_valid(aw_valid[0]), .mem_axi4_0_aw_ready(aw_ready[0]), .mem_axi4_0_aw_bits_id(aw_id[0+:4]),
      .mem_axi4_0_aw_bits_addr(aw_address[0+:32]),
      .mem_axi4_0_w_valid(w_valid[0]), .mem_axi4_0_w_ready(w_ready[0]), .mem_axi4_0_w_bits_data(data[0+:64]),
      .mem_axi4_0_w_bits_strb(w_strobes[0+:8]), .mem_axi4_0_w_bits_last(w_last[0]),
      .mem_axi4_0_b_valid(b_valid[0]), .mem_axi4_0_b_ready(b_ready[0]), .mem_axi4_0_b_bits_id(b_id[0+:4]), .mem_axi4_0_b_bits_resp(2'd0),
      .mmio_axi4_0_ar_valid(ar_valid[1]), .mmio_axi4_0_ar_ready(ar_ready[1]), .mmio_axi4_0_ar_bits_id(ar_id[4+:4]),
      .mmio_axi4_0_ar_bits_addr(ar_address[32+:31]), .mmio_axi4_0_ar_bits_len(ar_length[8+:8]),
      .mmio_axi4_0_r_valid(r_valid[1]), .mmio_axi4_0_r_ready(r_ready[1]), .mmio_axi4_0_r_bits_id(r_id[4+:4]),
      .mmio_axi4_0_r_bits_data(jump), .mmio_axi4_0_r_bits_last(r_last[1]), .mmio_axi4_0_r_bits_resp(2'd0),
      .mmio_axi4_0_aw_valid(aw_valid[1]), .mmio_axi4_0_aw_ready(aw_ready[1]), .mmio_axi4_0_aw_bits_id(aw_id[4+:4]),
      .mmio_axi4_0_aw_bits_addr(aw_address[32+:31]),
      .mmio_axi4_0_w_valid(w_valid[1]), .mmio_axi4_0_w_ready(w_ready[1]), .mmio_axi4_0_w_bits_data(data[64+:64]),
      .mmio_axi4_0_w_bits_strb(w_strobes[8+:8]), .mmio_axi4_0_w_bits_last(w_last[1]),
      .mmio_axi4_0_b_valid(b_valid[1]), .mmio_axi4_0_b_ready(b_ready[1]), .mmio_axi4_0_b_bits_id(b_id[4+:4]), .mmio_axi4_0_b_bits_resp(2'd0),
      .debug_clock(clk), .debug_reset(reset), .debug_clockeddmi_dmiClock(clk), .debug_clockeddmi_dmiReset(reset)
  );
  axi_port ports[1:0] (
      clk, reset, ar_valid, ar_ready, ar_id, ar_address, ar_length, r_valid, r_ready, r_id, r_last,
      aw_valid, aw_ready, aw_id, aw_address, w_valid, w_ready, w_strobes, w_last, b_valid, b_ready, b_id,
      fetch_address, address, strobes
  );
  memory #(.BYTES(8), .ADDRESS_BITS(16)) memory (clk, fetch_address[31:0], fetched, address[31:0], strobes[7:0], data[63:0], , , );
  memory #(.BYTES(8)) device (clk, 32'd0, , address[63:32], strobes[15:8], data[127:64], , result, done);
endmodule
