module system (
    input clk, reset,
    output [31:0] result, output done,
    output requests, writes, asks_device,
    output [36:0] word_address,
    output [63:0] data
);
  import bp_common_pkg::*;
  import bp_common_aviary_pkg::*;
  localparam bp_params_e CONFIGURATION = e_bp_softcore_cfg;
  // Wider than the messages between the core and its bridge.
  wire [1023:0] command, response;
  wire has_command, takes_command, has_response, takes_response, is_answered;
  wire [63:0] loaded;

  bp_softcore #(.bp_params_p(CONFIGURATION)) cpu (
      .clk_i(clk), .reset_i(reset),
      .io_cmd_o(), .io_cmd_v_o(asks_device), .io_cmd_ready_i(1'b1), .io_resp_i('0), .io_resp_v_i(1'b0), .io_resp_yumi_o(),
      .mem_cmd_o(command), .mem_cmd_v_o(has_command), .mem_cmd_ready_i(takes_command),
      .mem_resp_i(response), .mem_resp_v_i(has_response), .mem_resp_yumi_o(takes_response)
  );
  bp2wb_convertor #(.bp_params_p(CONFIGURATION)) bridge (
      .clk_i(clk), .reset_i(reset),
      .mem_cmd_i(command), .mem_cmd_v_i(has_command && takes_command), .mem_cmd_ready_o(takes_command),
      .mem_resp_o(response), .mem_resp_v_o(has_response), .mem_resp_yumi_i(takes_response),
      .stb_o(requests), .we_o(writes), .adr_o(word_address), .dat_o(data), .cyc_o(), .sel_o(), .cti_o(), .bte_o(),
      .ack_i(is_answered), .dat_i(loaded), .err_i(1'b0)
  );
  wishbone_port port (clk, requests, is_answered);
  memory #(.BYTES(8)) memory (
      .fetch_address('0), .fetched(), .address({word_address[28:0], 3'd0}), .strobes({8{is_answered && writes}}), .*
  );
endmodule

// The package defines this only without SYNTHESIS. Nothing instantiates it, but Verilator must know its name.
module bsg_clkgate_optional (input clk_i, en_i, bypass_i, output gated_clock_o);
  initial $fatal(1, "the memories' clock gates are not meant to be in use");
endmodule
