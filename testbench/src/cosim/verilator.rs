//! The export in Verilator: linted, or built and timed on a stimulus.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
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
    if netlist.pll_roots().is_ok_and(|roots| !roots.is_empty()) {
        command.args(["--timing", "--timescale", "1ns/1ps"]);
    }
    tool::run(command.args(["--top-module", verilog.top()]).args(sources).current_dir(&folder))?;
    Ok(())
}

/// A design that Verilator has built around a lean C++ loop.
pub struct Verilated {
    folder: TempDir,
}

impl Verilated {
    /// An input that the top of [`build_from`](Self::build_from) has beside those of the export. It
    /// rises once, after the `initial` blocks and before the first cycle.
    pub const STARTED: &str = "cyclane_has_started";

    /// What `verilator --version` prints.
    pub fn version() -> Result<String, Error> {
        Ok(tool::run(Command::new("verilator").arg("--version"))?.trim().to_owned())
    }

    /// Builds the export of a design with one clock, with `flags` beside those that make an executable.
    pub fn build(netlist: &Netlist, flags: &[String]) -> Result<Self, Error> {
        let clocks = netlist.with_plls_as_pins().0.top().clocks.len();
        if clocks != 1 {
            return Err(Error::Clocks(clocks));
        }
        let (folder, sources) = write_sources(&Verilog::with_models(netlist))?;
        Self::make(netlist, folder, sources.into_iter().map(OsString::from), flags, true)
    }

    /// Builds other Verilog, whose top has the name and the pins of the export and
    /// [`STARTED`](Self::STARTED). It may have any clocks, and sees each of their edges.
    /// `sources` are Verilator's arguments for it, which runs in `folder`.
    pub fn build_from(
        netlist: &Netlist,
        folder: TempDir,
        sources: impl IntoIterator<Item = OsString>,
        flags: &[String],
    ) -> Result<Self, Error> {
        Self::make(netlist, folder, sources, flags, false)
    }

    fn make(
        netlist: &Netlist,
        folder: TempDir,
        sources: impl IntoIterator<Item = OsString>,
        flags: &[String],
        is_export: bool,
    ) -> Result<Self, Error> {
        if !netlist.top().tristates.is_empty() {
            return Err(Error::Tristates);
        }
        let (verilog, mut command) = (Verilog::with_models(netlist), verilator(folder.path()));
        command.args(["-Wno-SYMRSVDWORD", "--top-module", verilog.top()]);
        tool::run(command.args(flags).args(sources))?;
        let header = fs::read_to_string(folder.path().join("obj_dir/Vtop.h"))?;
        fs::write(folder.path().join("pins.h"), pins(netlist, &verilog, &header, is_export))?;
        fs::write(folder.path().join("main.cpp"), include_str!("replay.cpp"))?;
        tool::run(command.args(["--build", "--no-verilate"]))?;
        Ok(Self { folder })
    }

    /// Times it on every cycle of `stimulus`, from power-up, as [`Stimulus::replay`] does.
    pub fn replay(&self, stimulus: &Stimulus) -> Result<Replay, Error> {
        self.replay_in(self.folder.path(), stimulus)
    }

    /// As [`replay`](Self::replay), for a design that reads or writes files in the folder `working`.
    pub fn replay_in(&self, working: &Path, stimulus: &Stimulus) -> Result<Replay, Error> {
        let [model, input, result] = ["obj_dir/Vtop", "stimulus.bin", "result.txt"]
            .map(|name| self.folder.path().join(name));
        fs::write(&input, Vec::from_iter(stimulus.stored().flat_map(u64::to_ne_bytes)))?;
        fs::write(&result, "")?;
        let mut command = Command::new(model);
        command.arg(stimulus.cycles().to_string()).args([&input, &result]).current_dir(working);
        let printed = tool::run(&mut command)?;
        let parse = |(seconds, hash): (&str, &str)| {
            Some(Replay { seconds: seconds.parse().ok()?, hash: hash.parse().ok()? })
        };
        let replay = fs::read_to_string(result)?.split_once(' ').and_then(parse);
        let program = "the Verilated model".to_owned();
        Ok(replay.ok_or(ToolError::Failed { program, output: printed })?)
    }
}

/// What `replay.cpp` needs to know of the design, whose model has this `header`.
fn pins(netlist: &Netlist, verilog: &Verilog, header: &str, is_export: bool) -> String {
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
            ..=64 => format!("    {member} = in[{first}];\n"),
            _ => format!("    std::memcpy({member}.data(), in + {first}, {bytes});\n"),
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
            hashes += &format!("    hashes[{count}] = mix(hashes[{count}], {limb});\n");
            count += 1;
        }
    }
    let clock = |(index, name)| format!("    if (index == {index}) {} = level;\n", member(name));
    let levels = String::from_iter(verilog.clocks().iter().enumerate().map(clock));
    let clocks = top.clocks.len().max(1);
    let started = format!("top->{} = level;", Verilated::STARTED);
    let started = if is_export { "" } else { &started };
    format!(
        r#"constexpr size_t CLOCKS = {clocks}, INPUT_LIMBS = {stride}, OUTPUT_LIMBS = {count};
constexpr uint64_t HASH_FACTOR = {HASH_FACTOR}ull;
constexpr bool ONLY_RISES = {is_export};
static inline void set_clock(Vtop* top, size_t index, bool level) {{
{levels}}}
static inline void set_inputs(Vtop* top, const uint64_t* in) {{
{sets}}}
static inline void hash_outputs(Vtop* top, uint64_t* hashes) {{
{hashes}}}
static void power_up(Vtop* top) {{
    for (const bool level : {{false, true}}) {{
        {started}
        top->eval();
    }}
}}
"#
    )
}
