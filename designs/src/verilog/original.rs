//! The user's own source in Verilator, as the baseline of `cyclane bench`.

use std::ffi::OsString;
use std::fs;
use std::path::{self, Component, Path, PathBuf};

use cyclane_accel::Baseline;
use cyclane_accel::prelude::*;
use cyclane_hdl::netlist::Port;
use cyclane_import::ImportedVerilog;
use cyclane_testbench::{Stimulus, Verilated};

use super::flags::Flags;
use super::inouts;

/// As the import reads the source: as synthesis does, and whatever its style.
const LENIENT: &str = "-DSYNTHESIS --no-timing --relative-includes -Wno-fatal -Wno-lint -Wno-style \
    -Wno-BLKANDNBLK -Wno-ENUMVALUE -Wno-PROCASSWIRE";

/// Verilator takes all files for SystemVerilog, whose keywords are names in older ones.
const DIALECTS: [Option<&str>; 2] = [None, Some("+1364-2005ext+v")];

/// Builds the source once, and runs it for each of `copies` in turn.
pub fn baseline<'a>(
    flags: &'a Flags,
    imported: &ImportedVerilog,
    stimuli: Vec<Stimulus>,
    copies: Vec<Netlist>,
    tuning: &[String],
) -> Result<Baseline<'a>> {
    let (inputs, _) = flags.import().inputs()?;
    let wrapper = wrapper(flags, &inputs.parameters, &imported.packages, &copies[0])?;
    let mut arguments = Vec::from_iter(LENIENT.split_whitespace().map(OsString::from));
    arguments.extend(inputs.defines.iter().map(|(name, text)| format!("-D{name}={text}").into()));
    for include in inputs.includes.iter().map(PathBuf::as_path).chain([Path::new(".")]) {
        arguments.push(OsString::from_iter(["-I".as_ref(), include.canonicalize()?.as_os_str()]));
    }
    for source in &inputs.sources {
        arguments.push(path::absolute(source)?.into());
    }
    arguments.push("wrapper.sv".into());
    let build = |dialect: Option<&str>| -> Result<Verilated> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("wrapper.sv"), &wrapper)?;
        let arguments = dialect.map(OsString::from).into_iter().chain(arguments.iter().cloned());
        Ok(Verilated::build_from(&flat(&copies[0]), folder, arguments, tuning)?)
    };
    let scratch = tempfile::tempdir()?;
    let working = working_folder(scratch.path(), &imported.memory_files)?;
    let verilated = build(DIALECTS[0]).or_else(|error| build(DIALECTS[1]).or(Err(error)))?;

    Ok(Box::new(move || {
        let _kept = &scratch;
        let replay = |(netlist, stimulus): (&Netlist, &Stimulus)| {
            for (index, (path, _)) in flags.load.iter().enumerate() {
                let words = netlist.memory(path)?.contents.iter().map(|word| format!("{word:x}\n"));
                fs::write(
                    working.join(format!("cyclane_load{index}.hex")),
                    String::from_iter(words),
                )?;
            }
            Ok(verilated.replay_in(&working, stimulus)?)
        };
        copies.iter().zip(&stimuli).map(replay).sum()
    }))
}

/// Makes a folder inside `scratch` from which the name of each memory file leads to a copy of it.
fn working_folder(scratch: &Path, files: &[(String, PathBuf)]) -> Result<PathBuf> {
    let is_step = |part: Component| !matches!(part, Component::Prefix(_) | Component::RootDir);
    let files =
        Vec::from_iter(files.iter().filter(|(name, _)| Path::new(name).components().all(is_step)));
    let depth = files.iter().map(|(name, _)| name.matches("..").count()).max().unwrap_or(0);
    let working = scratch.join(PathBuf::from_iter(vec!["cyclane_below"; depth]));
    fs::create_dir_all(&working)?;
    for (name, file) in files {
        let (copy, words) = (working.join(name), fs::read(file)?);
        let is_clash = fs::read(&copy).is_ok_and(|other| other != words);
        ensure!(!is_clash, "Verilator cannot tell apart the memory files named {name:?}");
        copy.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(copy, words)?;
    }
    Ok(working)
}

/// The source's own spelling of the `path` of a memory.
fn source_path(netlist: &Netlist, path: &str) -> Result<String> {
    let (mut module, mut rest, mut spelled) = (netlist.top(), path, String::new());
    while let Some((slot, below)) = module.child_at(rest) {
        spelled += &format!("{}.", module.instances[slot].name);
        (module, rest) = (&netlist.modules()[module.instances[slot].module], below);
    }
    spelled += &netlist.memory(path)?.name;
    let is_plain = spelled.chars().all(|c| c.is_ascii_alphanumeric() || "_$.[]".contains(c));
    ensure!(is_plain, "--load: Verilator cannot be given the path {path:?}");
    Ok(spelled)
}

/// `netlist` with plain ports for its `inout`s, as the wrapper has them.
fn flat(netlist: &Netlist) -> Netlist {
    let mut flat = netlist.clone();
    flat.remove_pads();
    flat
}

/// A top with the pins of the export of `netlist`, which sets the parameters and loads the memories.
fn wrapper(
    flags: &Flags,
    parameters: &[(String, String)],
    packages: &[String],
    netlist: &Netlist,
) -> Result<String> {
    let (top, verilog) = (netlist.top(), Verilog::new(&flat(netlist)));
    let of = |port: &Port| {
        ((!inouts::has(top, port)).then(|| port.name.clone()), top[port.node].shape.width)
    };
    let clocks = top.clocks.iter().map(|name| (Some(name.clone()), 1)).zip(verilog.clocks());
    let inputs =
        clocks.chain(top.inputs.iter().map(of).zip(verilog.inputs())).map(|pin| ("input", pin));
    let outputs = top.outputs.iter().map(of).zip(verilog.outputs()).map(|pin| ("output", pin));
    let (pins, wires): (Vec<_>, Vec<_>) = (inputs.chain(outputs))
        .map(|(way, ((own, width), pin))| {
            (format!("{way} [{}:0] {pin}", width - 1), own.map(|own| format!(".\\{own} ({pin})")))
        })
        .unzip();
    let (nets, connections) = inouts::nets(top, &verilog);
    let wires = Vec::from_iter(wires.into_iter().flatten().chain(connections));
    // A member of an enum is named as inside the module.
    let has_names = parameters.iter().any(|(_, value)| value.starts_with(char::is_alphabetic));
    let imports =
        packages.iter().filter(|_| has_names).map(|name| format!("  import {name} ::*;\n"));
    let parameters =
        Vec::from_iter(parameters.iter().map(|(name, value)| format!(".{name}({value})")));
    let started = Verilated::STARTED;
    let mut text = format!("module {}({}, input {started});\n", verilog.top(), pins.join(", "));
    text.extend(imports);
    text += &format!(
        "{nets}  {} #({}) original({});\n",
        flags.module,
        parameters.join(", "),
        wires.join(", ")
    );
    for (index, (path, _)) in flags.load.iter().enumerate() {
        let path = source_path(netlist, path)?;
        text += &format!(
            "  always @(posedge {started}) $readmemh(\"cyclane_load{index}.hex\", original.{path});\n"
        );
    }
    Ok(text + "endmodule\n")
}
