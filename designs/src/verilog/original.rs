//! The user's own source in Verilator, as the baseline of `cyclane bench`.

use std::ffi::OsString;
use std::fs;

use cyclane_accel::Baseline;
use cyclane_accel::prelude::*;
use cyclane_hdl::netlist::Port;
use cyclane_testbench::{Stimulus, Verilated};

use super::flags::Flags;
use super::inouts;

/// As the import reads the source: as synthesis does, and whatever its style.
const LENIENT: [&str; 6] =
    ["-DSYNTHESIS", "--no-timing", "-Wno-fatal", "-Wno-lint", "-Wno-style", "--relative-includes"];

/// Builds the source once, and runs it for each of `copies` in turn.
pub fn baseline<'a>(
    flags: &'a Flags,
    stimuli: Vec<Stimulus>,
    copies: Vec<Netlist>,
    tuning: &[String],
) -> Result<Baseline<'a>> {
    let (inputs, _) = flags.import().inputs()?;
    let folder = tempfile::tempdir()?;
    let place = folder.path().to_owned();
    fs::write(place.join("wrapper.v"), wrapper(flags, &inputs.parameters, &copies[0])?)?;
    let mut arguments = Vec::from_iter(LENIENT.map(OsString::from));
    arguments.extend(inputs.defines.iter().map(|(name, text)| format!("-D{name}={text}").into()));
    for include in &inputs.includes {
        arguments.push(OsString::from_iter(["-I".as_ref(), include.canonicalize()?.as_os_str()]));
    }
    for source in &inputs.sources {
        arguments.push(source.canonicalize()?.into());
    }
    arguments.push("wrapper.v".into());
    let verilated = Verilated::build_from(&flat(&copies[0]), folder, arguments, tuning)?;

    Ok(Box::new(move || {
        let replay = |(netlist, stimulus): (&Netlist, &Stimulus)| {
            for (index, (path, _)) in flags.load.iter().enumerate() {
                let words = netlist.memory(path)?.contents.iter().map(|word| format!("{word:x}\n"));
                fs::write(place.join(format!("load{index}.hex")), String::from_iter(words))?;
            }
            Ok(verilated.replay(stimulus)?)
        };
        copies.iter().zip(&stimuli).map(replay).sum()
    }))
}

/// `netlist` with plain ports for its `inout`s, as the wrapper has them.
fn flat(netlist: &Netlist) -> Netlist {
    let mut flat = netlist.clone();
    flat.remove_pads();
    flat
}

/// A top with the pins of the export of `netlist`, which sets the parameters and loads the memories.
fn wrapper(flags: &Flags, parameters: &[(String, String)], netlist: &Netlist) -> Result<String> {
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
    let parameters =
        Vec::from_iter(parameters.iter().map(|(name, value)| format!(".{name}({value})")));
    let started = Verilated::STARTED;
    let mut text = format!("module {}({}, input {started});\n", verilog.top(), pins.join(", "));
    text += &format!(
        "{nets}  {} #({}) original({});\n",
        flags.module,
        parameters.join(", "),
        wires.join(", ")
    );
    for (index, (path, _)) in flags.load.iter().enumerate() {
        let is_plain = path.chars().all(|c| c.is_ascii_alphanumeric() || "_.[]".contains(c));
        ensure!(is_plain, "--load: Verilator cannot be given the path {path:?}");
        text += &format!(
            "  always @(posedge {started}) $readmemh(\"load{index}.hex\", original.{path});\n"
        );
    }
    Ok(text + "endmodule\n")
}
