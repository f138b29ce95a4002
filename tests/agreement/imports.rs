//! Verilog as people write it means to the import what it means to Icarus.

mod cases;
mod clocks;
mod expression;
mod idioms;
mod memories;
mod primitives;
mod refusals;
mod slow;
mod system_verilog;
mod tristates;

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use cyclane::hdl::VerilogImport;
use cyclane::prelude::*;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tempfile::TempDir;

const CYCLES: usize = 120;
/// The inputs of every top here. The reset is high at first, and now and then.
const INPUTS: &str = "input clk, input rst, input [31:0] a, input [31:0] b";

/// A folder with the source of a module `top`, and the files that it reads.
struct Source {
    folder: TempDir,
    name: &'static str,
    /// Whether its parameter `SLANG` is set to a real, so that no other reader can step in.
    is_for_slang: bool,
    /// Whether the clock is low from the start. Else it is unknown until it first rises.
    starts_low: bool,
    /// Whether Verilator is the reference, as Icarus does not know enough SystemVerilog.
    is_for_verilator: bool,
}

impl Source {
    fn new(name: &'static str, text: &str) -> Self {
        let source = Self {
            folder: tempfile::tempdir().unwrap(),
            name,
            is_for_slang: false,
            starts_low: false,
            is_for_verilator: false,
        };
        source.add(name, text);
        source
    }

    fn add(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    fn import(&self) -> Result<Netlist, cyclane::hdl::Error> {
        let import = VerilogImport::new("top").source(self.folder.path().join(self.name));
        let import = import.clock("clk");
        if self.is_for_slang { import.parameter_expression("SLANG", "1.0") } else { import }.build()
    }

    /// Holds each output after each edge against Icarus. Returns the share of its bits that Icarus knows.
    fn compare(&self, seed: u64) -> Result<f64, String> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        // Small numbers meet the labels of cases and the ends of ranges.
        let mut number = || random.random::<u32>() >> [0, 0, 0, 27][random.random_range(0..4)];
        let rows = Vec::from_iter((0..CYCLES).map(|cycle| (cycle % 50 < 2, number(), number())));
        let netlist = self.import().map_err(|error| error.message().to_owned())?;
        let names = netlist.top().outputs.iter().map(|port| port.name.as_str());
        let names = Vec::from_iter(names.filter(|name| !name.contains('$')));
        let printed = self.reference(&rows, &names)?;
        assert_eq!(printed.len(), CYCLES);

        let mut sim = Simulator::new(&netlist, Engine::Interpreted).unwrap();
        let place = |name| netlist.top().inputs.iter().position(|port| port.name == name).unwrap();
        let [rst, a, b] = ["rst", "a", "b"].map(place);
        let (mut known, mut all, mut faults) = (0, 0, BTreeMap::new());
        for (cycle, (row, line)) in rows.iter().zip(&printed).enumerate() {
            // All at once, as in the bench: a latch would see each step.
            let mut limbs = sim.input_limbs().to_vec();
            (limbs[rst], limbs[a], limbs[b]) = (row.0.into(), row.1.into(), row.2.into());
            sim.set_input_limbs(&limbs);
            sim.step();
            for (name, digits) in names.iter().zip(line.split(' ')) {
                let ours = sim.peek(name).unwrap();
                for (index, digit) in digits.chars().rev().enumerate() {
                    if digit == if ours.bit(index) { '0' } else { '1' } {
                        let theirs = digits.trim_start_matches('0');
                        faults.entry(name).or_insert_with(|| format!("bit {index} of `{name}` differs in cycle {cycle}, with {row:x?}: {ours:?}, not {theirs}\n"));
                    }
                    known += usize::from(digit == '0' || digit == '1');
                }
                all += digits.len();
            }
            sim.advance();
        }
        if faults.is_empty() {
            Ok(known as f64 / all as f64)
        } else {
            Err(faults.into_values().collect())
        }
    }

    /// For each of `rows`, the `outputs` in binary.
    fn reference(
        &self,
        rows: &[(bool, u32, u32)],
        outputs: &[&str],
    ) -> Result<Vec<String>, String> {
        let formats = vec!["%b"; outputs.len()].join(" ");
        let values = Vec::from_iter(outputs.iter().map(|name| format!("top.{name}"))).join(", ");
        let cycles =
            rows.iter().map(|&(rst, a, b)| format!("cycle({}, {a}, {b});\n", u8::from(rst)));
        let start = if self.starts_low { " = 0" } else { "" };
        self.add("bench.v", format!(
            "module bench; reg clk{start}, rst; reg [31:0] a, b; top top(.clk(clk), .rst(rst), .a(a), .b(b));
             task cycle(input r, input [31:0] x, y); begin
               #10 {{rst, a, b}} = {{r, x, y}}; #10 clk = 1; #10 $display(\"= {formats}\", {values}); clk = 0;
             end endtask
             initial begin {} $finish; end endmodule",
            String::from_iter(cycles)
        ));
        let run = |command: &str| {
            let mut arguments = command.split(' ');
            let program = arguments.next().unwrap();
            let output = Command::new(program).args(arguments).current_dir(&self.folder).output();
            let output =
                output.unwrap_or_else(|error| panic!("`{program}` does not start: {error}"));
            let [printed, complaint] = [output.stdout, output.stderr]
                .map(|text| String::from_utf8_lossy(&text).into_owned());
            if output.status.success() {
                Ok(printed)
            } else {
                Err(format!("{program} fails: {complaint}"))
            }
        };
        // By default Icarus widens an expression with an unsized number past what the standard says.
        let language =
            if self.name.ends_with(".sv") || self.starts_low { "-g2012" } else { "-g2005" };
        let (build, start) = if self.is_for_verilator {
            let build = "verilator --binary -Wno-fatal --x-assign 0 --x-initial 0 -fno-dfg -MAKEFLAGS OPT_FAST=-O0 -MAKEFLAGS OPT_GLOBAL=-O0";
            (format!("{build} --top-module bench"), "sh -c obj_dir/Vbench")
        } else {
            (format!("iverilog {language} -gstrict-expr-width -s bench -o run"), "vvp -n run")
        };
        run(&format!("{build} -DSYNTHESIS {} bench.v", self.name))?;
        let printed = run(start)?;
        Ok(printed.lines().filter_map(|line| line.strip_prefix("= ")).map(str::to_owned).collect())
    }
}

/// `CYCLANE_IDIOMS=A..B` takes other seeds.
#[test]
#[ignore = "needs Yosys and Icarus Verilog"]
fn seeded_verilog_means_what_it_means_to_icarus() {
    let range = std::env::var("CYCLANE_IDIOMS").unwrap_or("0..40".to_owned());
    let [start, end] =
        <[&str; 2]>::from(range.split_once("..").unwrap()).map(|end| end.parse().unwrap());
    let mut faults = Vec::new();
    for seed in start..end {
        let design = idioms::design(seed);
        let name = if design.is_system_verilog { "top.sv" } else { "top.v" };
        let source =
            Source { is_for_slang: design.is_for_slang, ..Source::new(name, &design.text) };
        design.files.iter().for_each(|(name, text)| source.add(name, text));
        match source.compare(seed) {
            Ok(known) => assert!(known > 0.6, "seed {seed}: Icarus knows only {known} of the bits"),
            Err(fault) => {
                faults.push(format!("seed {seed}, in {}:\n{fault}", source.folder.keep().display()))
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
