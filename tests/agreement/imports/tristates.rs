//! Tristates, `inout`s and pulls, by both of Yosys's readers.

use std::ops::Range;

use cyclane::prelude::*;
use cyclane::testbench::{Partner, Testbench};

use super::cases::top;
use crate::tristates::{Driver, Level, OPEN_DRAIN};

const READERS: [&str; 2] = ["top.v", "top.sv"];

/// Adds the module of `level` and those below it to `modules`, and returns its name.
fn write(level: &Level, modules: &mut Vec<String>) -> String {
    let select = |bits: &Range<usize>| format!("[{}:{}]", bits.end - 1, bits.start);
    let (mut items, mut seen) = (String::new(), "{32'd0, net}".to_owned());
    for (index, Driver { bits, turn, key, is_masked, style }) in level.drivers.iter().enumerate() {
        let value = if *turn == OPEN_DRAIN { "0".to_owned() } else { format!("data ^ 32'd{key}") };
        items += &format!(
            "wire [31:0] value{index} = {value}, mask{index} = control ^ 32'd{key};\n\
             wire turn{index} = control[3:0] == {turn};\n"
        );
        let parts = match is_masked {
            true => Vec::from_iter(
                bits.clone().map(|bit| (bit..bit + 1, format!("mask{index}[{bit}]"))),
            ),
            false => vec![(bits.clone(), "1'b1".to_owned())],
        };
        for (bits, mask) in parts {
            let (part, width) = (select(&bits), bits.len());
            let (value, enable) =
                (format!("value{index}{part}"), format!("(turn{index} & {mask})"));
            let (z, own) = (format!("{width}'bz"), format!("own{index}_{}", bits.start));
            items += &match style % 5 {
                0 => format!("assign net{part} = !{enable} ? {z} : {value};\n"),
                1 if width == 1 => format!("bufif1 {own} (net{part}, {value}, {enable});\n"),
                2 => format!(
                    "reg {part} {own}; assign net{part} = {own};\n\
                     always @* case ({enable}) 1: {own} = {value}; default: {own} = {z}; endcase\n"
                ),
                3 => format!("buffer #({width}) {own} (net{part}, {value}, {enable});\n"),
                _ => format!("assign net{part} = {enable} ? {value} : {{{width}{{1'bz}}}};\n"),
            };
        }
    }
    if let Some((bit, is_up)) = level.pull {
        items += &format!("pull{} (net[{bit}]);\n", if is_up { "up" } else { "down" });
    }
    for (index, child) in level.children.iter().enumerate() {
        let (name, part) = (write(child, modules), select(&child.bits));
        items += &format!(
            "wire [31:0] seen{index}; {name} u{index} (net{part}, control, data, seen{index});\n"
        );
        seen += &format!(" ^ seen{index}");
    }
    let (name, range) = (format!("level{}", modules.len()), select(&level.bits));
    modules.push(format!(
        "module {name} (inout {range} net, input [31:0] control, data, output [31:0] seen);\n\
         {items}assign seen = {seen};\nendmodule\n"
    ));
    name
}

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn random_nets_mean_what_they_mean_to_icarus() {
    for seed in 0..12 {
        let plan = Level::random(seed, false);
        let mut modules = vec![
            "module buffer #(parameter W = 1) (output [W-1:0] o, input [W-1:0] i, input e);\n\
             assign o = e ? i : {W{1'bz}}; endmodule\n"
                .to_owned(),
        ];
        let name = write(&plan, &mut modules);
        // With a pull on every bit Icarus knows nearly all.
        let pulls = plan
            .bits
            .clone()
            .map(|bit| format!("pull{} (net[{bit}]);", if bit % 3 == 0 { "down" } else { "up" }));
        let items = format!(
            "wire [{}:0] net; {} {name} u(net, a, b, y);",
            plan.bits.end - 1,
            String::from_iter(pulls)
        );
        let source = top(READERS[seed as usize % 2], &modules.concat(), &items);
        let known = source.compare(seed);
        assert!(known.as_ref().is_ok_and(|&share| share > 0.98), "seed {seed}: {known:?}");
    }
}

/// Modules, and the items of a top that uses them.
const CASES: &[(&str, &str)] = &[
    // Open-drain lines, one of which clocks the devices.
    (
        "module device(input clk, input [1:0] low, inout scl, sda, output reg [7:0] heard = 0);
           reg was = 1; assign scl = low[0] ? 1'b0 : 1'bz, sda = low[1] ? 1'b0 : 1'bz;
           always @(posedge clk) begin was <= scl; if (scl && !was) heard <= {heard[6:0], sda}; end
         endmodule\n",
        "tri1 scl, sda; device p(clk, a[1:0] & a[3:2], scl, sda, y[7:0]), q(clk, b[1:0] & b[3:2], scl, sda, y[15:8]);
         assign y[31:16] = {14'd0, scl, sda};",
    ),
    // A RAM's data pins, with a register that holds the `z`.
    (
        "module ram(input clk, we, input [1:0] at, inout [7:0] dq); reg [7:0] m [0:3];
           initial begin m[0] = 1; m[1] = 2; m[2] = 3; m[3] = 4; end
           always @(posedge clk) if (we) m[at] <= dq; assign dq = we ? 8'bz : m[at];
         endmodule\n",
        "reg we = 1; reg [7:0] out = 9; wire [7:0] dq = out; ram ram(clk, we, b[1:0], dq);
         always @(posedge clk) begin we <= a[8]; out <= a[8] ? a[7:0] : 8'bz; end assign y = dq + 1;",
    ),
    // Ports that are left open, and pulled inside.
    (
        "module part(input tri1 on, input tri0 [3:0] off, inout loose, input e, output [5:0] o);
           pullup named (loose); assign loose = e ? 1'b0 : 1'bz; assign o = {on, off, loose};
         endmodule\n",
        "part p(.e(a[0]), .o(y[5:0])), q(.on(b[0]), .off(b[4:1]), .e(a[1]), .loose(), .o(y[11:6]));
         assign y[31:12] = 0;",
    ),
    // An assignment has a direction, and a `z` passes through it, through an input and through a net.
    (
        "module pass(input [3:0] i, inout [3:0] o); assign o = i; endmodule\n",
        "tri0 [3:0] near; wire [3:0] inner; tri1 [3:0] far; wire [3:0] own = a[0] ? b[3:0] : 4'bz;
         assign inner = own; assign inner = a[1:0] == 2 ? b[7:4] : 4'bz; assign near = own;
         pass pass(inner, far); assign y = {far, near} + 1;",
    ),
    // A port that only reads, a constant with some `z`, and a comparison with one.
    (
        "module listen(inout [1:0] p, output [1:0] o); assign p = 2'bzz; assign o = ~p; endmodule\n",
        "wire [3:0] w; assign w = 4'b10zz; assign w[1:0] = a[1:0]; listen l(w[2:1], y[1:0]);
         wire t; assign t = a[2] ? b[0] : 1'bz; assign y[31:2] = {t === 1'bz, t === 1'b0, t !== 1'b1, ~w};",
    ),
    // Wired logic, and an array of pulls.
    (
        "",
        "wand p; wor q; assign p = a[0], p = a[1], q = b[0], q = b[1] ? a[2] : 1'bz;
         wire [3:0] w = a[3] ? b[3:0] : 'bz; pullup each [3:0] (w); assign y = {p, q, w} + 1;",
    ),
    // An output with a pull, on a net with another driver; the other gates; a scrambled port.
    (
        "module weak_out(output tri1 o, input e); assign o = e ? 1'b0 : 1'bz; endmodule
         module two(inout [1:0] p, input [1:0] v, input e); bufif0 (p[0], v[0], e); notif1 (p[1], v[1], e); endmodule\n",
        "wire w; weak_out o(w, a[0]); assign w = a[1] ? 1'b0 : 1'bz; tri0 s, t; two two({s, t}, b[1:0], a[2]);
         assign y = {w, s, t} + 1;",
    ),
];

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn the_usual_styles_mean_what_they_mean_to_icarus() {
    let mut faults = Vec::new();
    for (index, (modules, items)) in CASES.iter().enumerate() {
        for file in READERS {
            match top(file, modules, items).compare(1) {
                Ok(1.0) => {}
                result => faults.push(format!("case {index} in {file}: {result:?}")),
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

const PORTS: &str = "module cell_(inout [3:0] pad, input [3:0] o, oe, output [3:0] i);
  genvar n; for (n = 0; n < 4; n = n + 1) assign pad[n] = oe[n] ? o[n] : 1'bz; assign i = pad;
endmodule
module top(input clk, inout [3:0] gpio, input [3:0] o, oe, output reg [3:0] i = 0, output miso);
  wire [3:0] now; cell_ u(gpio, o, oe, now); pullup (gpio[3]);
  always @(posedge clk) i <= now; assign miso = oe[0] ? o[1] : 1'bz;
endmodule";

#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn a_testbench_shares_the_tops_inout_and_the_export_has_it_again() {
    for file in READERS {
        let netlist = super::Source::new(file, PORTS).import().unwrap();
        let verilog = Verilog::new(&netlist).to_string();
        for port in ["inout wire [3:0] gpio", "inout wire miso", "output reg [3:0] i"] {
            assert!(verilog.contains(port), "{port}: {verilog}");
        }
        let bench = Testbench::new(&netlist).engine(Engine::Interpreted);
        bench.lockstep(Some(Partner::Icarus)).run(async |tb| {
            let gpio = tb.inout::<u8>("gpio");
            tb.input("o").set(0b0010u8);
            tb.input("oe").set(0b0011u8);
            gpio.drive_bits(0b0100, Bits::new(4, [0b0100]));
            tb.cycles(2).await;
            assert_eq!((gpio.get(), tb.output::<u8>("i").get()), (0b1110, 0b1110));
            assert!(tb.output::<bool>("miso").get());
        });
    }
}

#[test]
#[ignore = "needs Yosys"]
fn a_fight_names_the_net_and_the_lines_of_its_drivers() {
    let device = "module device(inout [3:0] d, input e); assign d = e ? 4'h3 : 4'bz; endmodule ";
    let items = "wire [11:4] bus;\ndevice u(bus[7:4], a[0]);\nassign bus = b[0] ? 8'h55 : 8'bz;\nassign y = bus + 1;";
    for file in READERS {
        let source = top(file, device, items);
        let mut sim = Simulator::new(&source.import().unwrap(), Engine::Interpreted).unwrap();
        ["a", "b"].iter().for_each(|name| sim.set(sim.input(name).unwrap(), 1u32));
        sim.step();
        let path = source.folder.path().join(file).display().to_string();
        assert_eq!(
            sim.take_violations()[0].to_string().replace(&path, "top"),
            "contention in cycle 0: drivers fight over `bus[7:4]` (top:2) \
             (`u.d` (top:3) drives 3, the assignment (top:4) drives 5)"
        );
    }
}
