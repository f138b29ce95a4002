// Several systems in one design. Each has its own memory, and so its own program.
module many #(
    parameter COPIES = 2
) (
    input clk, reset,
    output [32*COPIES-1:0] result,
    output [COPIES-1:0] done
);
  genvar index;
  for (index = 0; index < COPIES; index = index + 1) begin : copy
    system system (.clk(clk), .reset(reset), .result(result[32*index+:32]), .done(done[index]));
  end
endmodule
