// Two processors of other people's, each with a RAM. A store to address 0x1000_0000 shows at `result`.

module ram (
    input clk,
    input [11:0] fetch_address,
    output reg [31:0] fetched,
    input [11:0] address,
    input [3:0] strobes,
    input [31:0] data,
    output reg [31:0] loaded
);
  reg [31:0] words[0:4095];
  always @(posedge clk) begin
    fetched <= words[fetch_address];
    loaded <= words[address];
    if (strobes[0]) words[address][7:0] <= data[7:0];
    if (strobes[1]) words[address][15:8] <= data[15:8];
    if (strobes[2]) words[address][23:16] <= data[23:16];
    if (strobes[3]) words[address][31:24] <= data[31:24];
  end
endmodule

`ifdef PICORV32
module system (
    input clk,
    input reset,
    output reg [31:0] result = 0,
    output reg [31:0] results = 0
);
  wire valid;
  wire [31:0] address, data, loaded;
  wire [3:0] strobes;
  reg ready = 0;
  wire begins = valid && !ready;

  picorv32 cpu (
      .clk(clk), .resetn(!reset),
      .mem_valid(valid), .mem_ready(ready), .mem_addr(address),
      .mem_wdata(data), .mem_wstrb(strobes), .mem_rdata(loaded),
      .pcpi_wr(1'b0), .pcpi_rd(32'd0), .pcpi_wait(1'b0), .pcpi_ready(1'b0), .irq(32'd0)
  );
  ram ram (
      .clk(clk), .fetch_address(12'd0), .fetched(), .address(address[13:2]),
      .strobes(begins && !address[28] ? strobes : 4'd0), .data(data), .loaded(loaded)
  );
  always @(posedge clk) begin
    ready <= begins;
    if (begins && address[28]) {result, results} <= {data, results + 32'd1};
  end
endmodule
`endif

`ifdef VEXRISCV
module system (
    input clk,
    input reset,
    output reg [31:0] result = 0,
    output reg [31:0] results = 0
);
  wire fetches, valid, writes;
  wire [29:0] fetch_address, address;
  wire [31:0] fetched, data, loaded;
  wire [3:0] strobes;
  reg has_fetched = 0, ready = 0;
  wire stores = valid && writes && !ready;

  VexRiscv cpu (
      .clk(clk), .reset(reset), .externalResetVector(32'd0),
      .timerInterrupt(1'b0), .softwareInterrupt(1'b0), .externalInterruptArray(32'd0),
      .iBusWishbone_STB(fetches), .iBusWishbone_ACK(has_fetched), .iBusWishbone_ERR(1'b0),
      .iBusWishbone_ADR(fetch_address), .iBusWishbone_DAT_MISO(fetched),
      .dBusWishbone_STB(valid), .dBusWishbone_ACK(ready), .dBusWishbone_ERR(1'b0),
      .dBusWishbone_ADR(address), .dBusWishbone_WE(writes), .dBusWishbone_SEL(strobes),
      .dBusWishbone_DAT_MOSI(data), .dBusWishbone_DAT_MISO(loaded)
  );
  ram ram (
      .clk(clk), .fetch_address(fetch_address[11:0]), .fetched(fetched), .address(address[11:0]),
      .strobes(stores && !address[26] ? strobes : 4'd0), .data(data), .loaded(loaded)
  );
  always @(posedge clk) begin
    has_fetched <= fetches && !has_fetched;
    ready <= valid && !ready;
    if (stores && address[26]) {result, results} <= {data, results + 32'd1};
  end
endmodule
`endif
