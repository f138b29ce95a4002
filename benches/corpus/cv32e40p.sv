module system (
    input clk, reset,
    output [31:0] result, output done,
    output fetches, requests, writes, sleeps,
    output [31:0] fetch_address, address, data,
    output [3:0] strobes,
    output [2:0] debug_state
);
  logic [31:0] fetched, loaded;
  logic has_fetched = 0, is_answered = 0;

  cv32e40p_top cpu (
      .clk_i(clk), .rst_ni(!reset), .pulp_clock_en_i(1'b1), .scan_cg_en_i(1'b0), .fetch_enable_i(1'b1),
      .boot_addr_i('0), .mtvec_addr_i('0), .dm_halt_addr_i('0), .dm_exception_addr_i('0), .hart_id_i('0),
      .instr_req_o(fetches), .instr_gnt_i(1'b1), .instr_addr_o(fetch_address),
      .instr_rvalid_i(has_fetched), .instr_rdata_i(fetched),
      .data_req_o(requests), .data_gnt_i(1'b1), .data_addr_o(address),
      .data_we_o(writes), .data_be_o(strobes), .data_wdata_o(data),
      .data_rvalid_i(is_answered), .data_rdata_i(loaded),
      .irq_i('0), .irq_ack_o(), .irq_id_o(), .debug_req_i(1'b0), .core_sleep_o(sleeps),
      .debug_havereset_o(debug_state[0]), .debug_running_o(debug_state[1]), .debug_halted_o(debug_state[2])
  );
  always_ff @(posedge clk) {has_fetched, is_answered} <= {fetches, requests};
  memory memory (.strobes(requests && writes ? strobes : '0), .*);
endmodule
