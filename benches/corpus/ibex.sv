module system (
    input clk, reset,
    output [31:0] result, output done,
    output fetches, requests, writes, sleeps,
    output [31:0] fetch_address, address, data,
    output [3:0] strobes,
    output [2:0] alerts,
    output ibex_pkg::crash_dump_t state
);
  // Ibex starts this far behind its boot address.
  localparam logic [31:0] START = 32'h80;
  logic [31:0] fetched, loaded;
  logic has_fetched = 0, is_answered = 0;

  ibex_top cpu (
      .clk_i(clk), .rst_ni(!reset), .test_en_i(1'b0), .scan_rst_ni(1'b1), .ram_cfg_i('0),
      .hart_id_i('0), .boot_addr_i('0), .fetch_enable_i(ibex_pkg::IbexMuBiOn),
      .instr_req_o(fetches), .instr_gnt_i(fetches), .instr_addr_o(fetch_address),
      .instr_rvalid_i(has_fetched), .instr_rdata_i(fetched), .instr_rdata_intg_i('0), .instr_err_i(1'b0),
      .data_req_o(requests), .data_gnt_i(requests), .data_addr_o(address),
      .data_we_o(writes), .data_be_o(strobes), .data_wdata_o(data), .data_wdata_intg_o(),
      .data_rvalid_i(is_answered), .data_rdata_i(loaded), .data_rdata_intg_i('0), .data_err_i(1'b0),
      .irq_software_i(1'b0), .irq_timer_i(1'b0), .irq_external_i(1'b0), .irq_fast_i('0), .irq_nm_i(1'b0),
      .scramble_key_valid_i(1'b0), .scramble_key_i('0), .scramble_nonce_i('0), .scramble_req_o(),
      .debug_req_i(1'b0), .crash_dump_o(state), .double_fault_seen_o(), .core_sleep_o(sleeps),
      .alert_minor_o(alerts[0]), .alert_major_internal_o(alerts[1]), .alert_major_bus_o(alerts[2])
  );
  always_ff @(posedge clk) {has_fetched, is_answered} <= {fetches, requests};
  memory memory (
      .fetch_address(fetch_address - START), .address(address[28] ? address : address - START),
      .strobes(requests && writes ? strobes : '0), .*
  );
endmodule
