module system (
    input clk, reset,
    output [31:0] result, output done,
    output fetches, requests, writes,
    output [31:0] fetch_address, address, data,
    output [3:0] strobes
);
  wire [31:0] fetched, loaded;
  wire has_fetched, is_answered;

  serv_rf_top cpu (
      .clk(clk), .i_rst(reset), .i_timer_irq(1'b0), .i_ext_rd(32'd0), .i_ext_ready(1'b0),
      .o_ibus_cyc(fetches), .o_ibus_adr(fetch_address), .i_ibus_ack(has_fetched), .i_ibus_rdt(fetched),
      .o_dbus_cyc(requests), .o_dbus_adr(address), .o_dbus_we(writes), .o_dbus_sel(strobes), .o_dbus_dat(data),
      .i_dbus_ack(is_answered), .i_dbus_rdt(loaded)
  );
  wishbone_port fetch_port (clk, fetches, has_fetched), data_port (clk, requests, is_answered);
  memory memory (
      clk, fetch_address, fetched, address, is_answered && writes ? strobes : 4'd0, data, loaded, result, done
  );
endmodule
