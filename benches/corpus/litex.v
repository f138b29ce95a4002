// The SoC of litex_soc.py, and a terminal that prints what it sends and reads each line as a hexadecimal `result`.
module system (
    input clk, reset,
    output reg [31:0] result = 0, output done,
    output serial
);
  localparam CYCLES_PER_BIT = 8;
  reg [6:0] cycles = 0;
  reg [7:0] character = 0;
  reg [31:0] digits = 0, lines = 0;

  soc soc (.clk(clk), .rst(reset), .serial_tx(serial), .serial_rx(1'b1));
  assign done = lines >= 4;
  always @(posedge clk) begin
    if (cycles != 0 || !serial && !reset) cycles <= cycles + 1;
    if (cycles % CYCLES_PER_BIT == CYCLES_PER_BIT / 2) character <= {serial, character[7:1]};
    if (cycles == 9 * CYCLES_PER_BIT + 1) begin
      cycles <= 0;
      $write("%c", character);
      if (character == "\n") {result, lines} <= {digits, lines + 32'd1};
      else digits <= {digits[27:0], character[3:0] + (character >= "a" ? 4'd9 : 4'd0)};
    end
  end
endmodule
