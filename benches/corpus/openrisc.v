// mor1kx or Marocchino. They are big-endian, so the bytes of each word are turned round on their way to the memory.
module system (
    input clk, reset,
    output [31:0] result, output done,
    output fetches, fetch_cycle, requests, data_cycle, writes,
    output [31:0] fetch_address, address, data,
    output [3:0] strobes,
    output [2:0] fetch_burst, data_burst
);
  wire [31:0] fetched, loaded, turned_result;
  wire has_fetched, is_answered;

  function [31:0] turned(input [31:0] word);
    turned = {word[7:0], word[15:8], word[23:16], word[31:24]};
  endfunction

`ifdef MAROCCHINO
  or1k_marocchino_top #(.OPTION_RESET_PC(32'd0)) cpu (
      .wb_clk(clk), .wb_rst(reset), .cpu_clk(clk), .cpu_rst(reset),
`else
  mor1kx #(.OPTION_RESET_PC(32'd0), .FEATURE_INSTRUCTIONCACHE("ENABLED"), .FEATURE_DATACACHE("ENABLED")) cpu (
      .clk(clk), .rst(reset),
`endif
      .iwbm_stb_o(fetches), .iwbm_cyc_o(fetch_cycle), .iwbm_cti_o(fetch_burst), .iwbm_adr_o(fetch_address),
      .iwbm_ack_i(has_fetched), .iwbm_dat_i(turned(fetched)), .iwbm_err_i(1'b0), .iwbm_rty_i(1'b0),
      .dwbm_stb_o(requests), .dwbm_cyc_o(data_cycle), .dwbm_cti_o(data_burst), .dwbm_adr_o(address),
      .dwbm_we_o(writes), .dwbm_sel_o(strobes), .dwbm_dat_o(data),
      .dwbm_ack_i(is_answered), .dwbm_dat_i(turned(loaded)), .dwbm_err_i(1'b0), .dwbm_rty_i(1'b0),
      .irq_i(32'd0), .du_addr_i(16'd0), .du_stb_i(1'b0), .du_dat_i(32'd0), .du_we_i(1'b0), .du_stall_i(1'b0),
      .multicore_coreid_i(32'd0), .multicore_numcores_i(32'd1), .snoop_adr_i(32'd0), .snoop_en_i(1'b0)
  );
  wishbone_port fetch_port (clk, fetches && fetch_cycle, has_fetched), data_port (clk, requests && data_cycle, is_answered);
  wire [3:0] stored = is_answered && writes ? {strobes[0], strobes[1], strobes[2], strobes[3]} : 4'd0;
  memory memory (clk, fetch_address, fetched, address, stored, turned(data), loaded, turned_result, done);
  assign result = turned(turned_result);
endmodule
