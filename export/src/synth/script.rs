//! The scripts that Yosys maps a design with.

use std::collections::BTreeMap;
use std::fs;

use cyclane_hdl::tool::{self, ToolError};
use cyclane_hdl::{Netlist, Verilog};
use cyclane_import::yosys;
use tempfile::TempDir;

use crate::platform::{Device, Family, use_plls_of};

/// How Yosys treats the modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hierarchy {
    /// Each definition is mapped once, and counted for each instance. No constant or unused output
    /// is followed through a port, so the counts err on the high side.
    Kept,
    /// All is mapped as one module, which for a large design takes many times as long.
    Flat,
}

/// The Verilog of `netlist`, with the PLLs of `device`.
pub fn source(netlist: &Netlist, device: Device) -> Result<Verilog, ToolError> {
    let mut verilog = Verilog::unprefixed(netlist);
    use_plls_of(device, netlist, &mut verilog)
        .map_err(|error| ToolError::Unsuitable(error.to_string()))?;
    Ok(verilog)
}

/// Runs `synthesis` and then `write` on the `source` of `netlist`, and returns the folder with what
/// was written. Large RAMs are left without initial values, as Yosys takes two milliseconds for each word.
pub fn run(
    netlist: &Netlist,
    source: &str,
    synthesis: &str,
    write: &str,
) -> Result<TempDir, ToolError> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("design.v"), primitives(netlist) + source)?;
    let script = format!("read_verilog -DCYCLANE_NO_CLEARING design.v; {synthesis}; {write}");
    tool::run(yosys::command(folder.path()).args(["-p", &script]))?;
    Ok(folder)
}

/// The command that maps `top` as a part of a larger design, with no buffers for pins or clocks.
pub fn synthesis(device: Device, top: &str, hierarchy: Hierarchy) -> String {
    let [flatten, keep] = match hierarchy {
        Hierarchy::Kept => ["", "-noflatten"],
        Hierarchy::Flat => ["-flatten", ""],
    };
    let uram = if device.capacity.uram > 0 { "-uram" } else { "" };
    let amd = |family| {
        format!("synth_xilinx -family {family} -noiopad -noclkbuf -nowidelut {uram} {flatten}")
    };
    let command = match device.family {
        Family::UltraScalePlus => amd("xcup"),
        Family::UltraScale => amd("xcu"),
        Family::Series7 => amd("xc7"),
        Family::CycloneV => format!("synth_intel_alm -family cyclonev -noiopad -noclkbuf {keep}"),
        Family::Ecp5 => format!("synth_ecp5 -nowidelut {keep}"),
    };
    format!("{command} -top {top}; delete t:$scopeinfo")
}

/// An empty module for the primitive of each black box. Yosys's own replaces it, where it has one.
fn primitives(netlist: &Netlist) -> String {
    let mut all: BTreeMap<&str, [BTreeMap<&str, String>; 2]> = BTreeMap::new();
    for module in netlist.modules() {
        let Some(primitive) = &module.primitive else { continue };
        let [ports, parameters] = all.entry(&primitive.name).or_default();
        ports.extend(module.clocks.iter().map(|clock| (clock.as_str(), format!("input {clock}"))));
        for (direction, own) in [("input", &module.inputs), ("output", &module.outputs)] {
            for port in own {
                let top = module[port.node].shape.width - 1;
                ports.insert(&port.name, format!("{direction} [{top}:0] {}", port.name));
            }
        }
        let names = primitive.parameters.iter().map(|(name, _)| name.as_str());
        parameters.extend(names.map(|name| (name, format!("parameter {name} = 0;\n"))));
    }
    let declare = |(name, [ports, parameters]): (&str, [BTreeMap<&str, String>; 2])| {
        let (ports, parameters) =
            (Vec::from_iter(ports.into_values()), String::from_iter(parameters.into_values()));
        format!("(* blackbox *) module {name} ({});\n{parameters}endmodule\n", ports.join(", "))
    };
    all.into_iter().map(declare).collect()
}
