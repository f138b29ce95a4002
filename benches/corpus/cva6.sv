module system (
    input clk, reset,
    output [31:0] result, output done,
    output ariane_axi::req_t request
);
  ariane_axi::resp_t response;
  logic [31:0] fetch_address, address;
  logic [7:0] strobes;

  cva6 cpu (
      .clk_i(clk), .rst_ni(!reset), .boot_addr_i(32'h8000_0000), .hart_id_i('0),
      .irq_i('0), .ipi_i(1'b0), .time_irq_i(1'b0), .debug_req_i(1'b0), .cvxif_req_o(), .cvxif_resp_i('0),
      .axi_req_o(request), .axi_resp_i(response)
  );
  axi_port port (
      .ar_valid(request.ar_valid), .ar_ready(response.ar_ready), .ar_id(request.ar.id),
      .ar_address(request.ar.addr[31:0]), .ar_length(request.ar.len),
      .r_valid(response.r_valid), .r_ready(request.r_ready), .r_id(response.r.id), .r_last(response.r.last),
      .aw_valid(request.aw_valid), .aw_ready(response.aw_ready), .aw_id(request.aw.id), .aw_address(request.aw.addr[31:0]),
      .w_valid(request.w_valid), .w_ready(response.w_ready), .w_strobes(request.w.strb), .w_last(request.w.last),
      .b_valid(response.b_valid), .b_ready(request.b_ready), .b_id(response.b.id), .*
  );
  assign {response.r.resp, response.r.user, response.b.resp, response.b.user} = '0;
  memory #(.BYTES(8)) memory (.fetched(response.r.data), .data(request.w.data), .loaded(), .*);
endmodule
