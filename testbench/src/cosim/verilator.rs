//! The export in Verilator: linted, or built and timed on a stimulus.

use std::ffi::OsString;
use std::fs;
use std::process::Command;

use cyclane_hdl::tool::{self, ToolError};
use cyclane_hdl::{Netlist, Verilog};
use tempfile::TempDir;

use super::stimulus::{HASH_FACTOR, Replay, Stimulus};
use super::tools::{verilator, write_sources};
use crate::Error;

/// Runs `verilator --lint-only -Wall` on the export of `netlist`. It waives only unused bits, and
/// the initial values of registers.
pub fn lint(netlist: &Netlist) -> Result<(), Error> {
    let verilog = Verilog::with_models(netlist);
    let (folder, sources) = write_sources(&verilog)?;
    let mut command = Command::new("verilator");
    command.args(["--lint-only", "-Wall", "-Wno-UNUSEDSIGNAL", "-Wno-PROCASSINIT"]);
    tool::run(command.args(["--top-module", verilog.top()]).args(sources).current_dir(&folder))?;
    Ok(())
}

/// The export of a design with one clock, built by Verilator around a lean C++ loop.
pub struct Verilated {
    folder: TempDir,
}

impl Verilated {
    /// What `verilator --version` prints.
    pub fn version() -> Result<String, Error> {
        Ok(tool::run(Command::new("verilator").arg("--version"))?.trim().to_owned())
    }

    /// Builds it, with `flags` beside those that make an executable.
    pub fn build(netlist: &Netlist, flags: &[String]) -> Result<Self, Error> {
        let (folder, sources) = write_sources(&Verilog::with_models(netlist))?;
        Self::build_from(netlist, folder, sources.into_iter().map(OsString::from), flags)
    }

    /// As [`build`](Self::build), from other Verilog whose top has the name and the pins of the export.
    /// `sources` are Verilator's arguments for that. It runs in `folder`, and so does the model.
    pub fn build_from(
        netlist: &Netlist,
        folder: TempDir,
        sources: impl IntoIterator<Item = OsString>,
        flags: &[String],
    ) -> Result<Self, Error> {
        let verilog = Verilog::with_models(netlist);
        if verilog.clocks().len() != 1 {
            return Err(Error::Clocks(verilog.clocks().len()));
        }
        if !netlist.top().tristates.is_empty() {
            return Err(Error::Tristates);
        }
        let mut command = verilator(folder.path());
        command.args(["-Wno-SYMRSVDWORD", "--top-module", verilog.top()]);
        tool::run(command.args(flags).args(sources))?;
        let header = fs::read_to_string(folder.path().join("obj_dir/Vtop.h"))?;
        fs::write(folder.path().join("main.cpp"), harness(netlist, &verilog, &header))?;
        tool::run(command.args(["--build", "--no-verilate"]))?;
        Ok(Self { folder })
    }

    /// Times it on every cycle of `stimulus`, from power-up, as [`Stimulus::replay`] does.
    pub fn replay(&self, stimulus: &Stimulus) -> Result<Replay, Error> {
        let bytes: Vec<u8> = stimulus.limbs.iter().flat_map(|limb| limb.to_ne_bytes()).collect();
        fs::write(self.folder.path().join("stimulus.bin"), bytes)?;
        let mut command = Command::new(self.folder.path().join("obj_dir/Vtop"));
        let printed =
            tool::run(command.arg(stimulus.cycles().to_string()).current_dir(&self.folder))?;
        let parse = |(seconds, hash): (&str, &str)| {
            Some(Replay { seconds: seconds.parse().ok()?, hash: hash.parse().ok()? })
        };
        let replay = printed.trim().split_once(' ').and_then(parse);
        let program = "the Verilated model".to_owned();
        Ok(replay.ok_or(ToolError::Failed { program, output: printed })?)
    }
}

fn harness(netlist: &Netlist, verilog: &Verilog, header: &str) -> String {
    let top = netlist.top();
    // Verilator writes a double underscore in a name as `___05F`, and `__SYM__` before a word
    // that some C++ compiler reserves, such as `interrupt`.
    let member = |name: &String| {
        let name = name.replace("__", "___05F");
        let is_reserved =
            [',', ')'].iter().any(|end| header.contains(&format!("__SYM__{name}{end}")));
        format!("top->{}{name}", if is_reserved { "__SYM__" } else { "" })
    };
    let (mut sets, mut hashes) = (String::new(), String::new());
    let inputs = top.limb_ranges(&top.inputs);
    let stride = inputs.last().map_or(0, |limbs| limbs.end);
    for ((port, name), limbs) in top.inputs.iter().zip(verilog.inputs()).zip(inputs) {
        let (width, member, first) = (top[port.node].shape.width, member(name), limbs.start);
        let bytes = 4 * width.div_ceil(32);
        sets += &match width {
            ..=64 => format!("        {member} = in[{first}];\n"),
            _ => format!("        std::memcpy({member}.data(), in + {first}, {bytes});\n"),
        };
    }
    let mut count = 0;
    for (port, name) in top.outputs.iter().zip(verilog.outputs()) {
        let (width, member) = (top[port.node].shape.width, member(name));
        for low in (0..width).step_by(64) {
            let limb = match (width, width - low) {
                (..=64, _) => member.clone(),
                (_, ..=32) => format!("{member}[{}]", low / 32),
                _ => format!("{member}[{}] | uint64_t({member}[{}]) << 32", low / 32, low / 32 + 1),
            };
            hashes += &format!("        hashes[{count}] = mix(hashes[{count}], {limb});\n");
            count += 1;
        }
    }
    let clock = member(&verilog.clocks()[0]);
    format!(
        r#"#include <array>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <vector>
#include "Vtop.h"

static inline uint64_t mix(uint64_t hash, uint64_t limb) {{
    return ((hash << 29 | hash >> 35) ^ limb) * {HASH_FACTOR}ull;
}}

int main(int, char** argv) {{
    const size_t cycles = std::strtoull(argv[1], nullptr, 10);
    std::vector<uint64_t> stimulus(cycles * {stride});
    FILE* file = std::fopen("stimulus.bin", "rb");
    if (!file || std::fread(stimulus.data(), 8, stimulus.size(), file) != stimulus.size()) return 1;
    const auto top = std::make_unique<Vtop>();
    {clock} = 0;
    top->eval();
    std::array<uint64_t, {count}> hashes{{}};
    const uint64_t* in = stimulus.data();
    const auto start = std::chrono::steady_clock::now();
    for (size_t cycle = 0; cycle < cycles; ++cycle, in += {stride}) {{
{sets}        {clock} = 0;
        top->eval();
{hashes}        {clock} = 1;
        top->eval();
    }}
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    uint64_t hash = 0;
    for (const uint64_t own : hashes) hash = mix(hash, own);
    std::printf("%.9f %" PRIu64 "\n", seconds.count(), hash);
}}
"#
    )
}
