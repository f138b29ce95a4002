// Datapaths as people write them with `for` loops: each is one module, without instances.

// Each has the same source of noise, so that it is busy without any input.
`define NOISE \
  reg [63:0] noise = 1; \
  always @(posedge clk) noise <= noise * 64'd6364136223846793005 + 64'd1442695040888963407;

// A transposed FIR filter.
module fir #(parameter TAPS = 128) (input clk, output [39:0] result);
  `NOISE
  reg signed [39:0] sums[0:TAPS];
  integer tap;
  initial for (tap = 0; tap <= TAPS; tap = tap + 1) sums[tap] = 0;
  always @(posedge clk)
    for (tap = 0; tap < TAPS; tap = tap + 1)
      sums[tap] <= sums[tap+1] + $signed(noise[63:48]) * $signed(16'(tap * tap * 37 + 11));
  assign result = sums[0];
endmodule

// An output-stationary systolic array, whose sums are cleared now and then.
module systolic #(parameter SIZE = 16) (input clk, output [31:0] result);
  `NOISE
  wire [7:0] across[0:SIZE-1][0:SIZE], down[0:SIZE][0:SIZE-1];
  wire [31:0] sums[0:SIZE*SIZE-1];
  genvar row, column;
  for (row = 0; row < SIZE; row = row + 1) begin : rows
    assign across[row][0] = noise[56-row+:8];
    assign down[0][row] = noise[24+row+:8];
    for (column = 0; column < SIZE; column = column + 1) begin : columns
      reg [7:0] a = 0, b = 0;
      reg [31:0] sum = 0;
      always @(posedge clk) begin
        a <= across[row][column];
        b <= down[row][column];
        sum <= noise[63:58] == 0 ? 0 : sum + a * b;
      end
      assign across[row][column+1] = a, down[row+1][column] = b, sums[row*SIZE+column] = sum;
    end
  end
  assign result = sums[noise[63:32]%(SIZE*SIZE)];
endmodule

// A CORDIC rotator, with a stage for each bit.
module cordic #(parameter STAGES = 30) (input clk, output [31:0] result);
  `NOISE
  reg signed [31:0] x[0:STAGES], y[0:STAGES], z[0:STAGES];
  integer stage;
  initial for (stage = 0; stage <= STAGES; stage = stage + 1) {x[stage], y[stage], z[stage]} = 0;
  always @(posedge clk) begin
    {x[0], y[0], z[0]} <= {32'h26dd3b6a, 32'd0, noise[63], noise[63:33]};
    for (stage = 0; stage < STAGES; stage = stage + 1) begin
      x[stage+1] <= z[stage] < 0 ? x[stage] + (y[stage] >>> stage) : x[stage] - (y[stage] >>> stage);
      y[stage+1] <= z[stage] < 0 ? y[stage] - (x[stage] >>> stage) : y[stage] + (x[stage] >>> stage);
      z[stage+1] <= z[stage] < 0 ? z[stage] + (32'h28be60db >> stage) : z[stage] - (32'h28be60db >> stage);
    end
  end
  assign result = x[STAGES] ^ y[STAGES];
endmodule
