//! What every tool shares: the Verilog with its file lists and its FuseSoC core, the testbench, the
//! memories' images, and the files for a driver.

mod headers;
mod memory_images;
mod testbench;

use cyclane_hdl::netlist::Module;
use cyclane_hdl::{Netlist, Verilog};

use crate::error::Error;
use crate::folder::{Files, HEADER};
use crate::platform::use_vendors_plls;
use crate::project::Project;

/// `marked` is the netlist to print, if a vendor has added attributes to the project's.
pub fn add(
    project: &Project<'_>,
    marked: Option<&Netlist>,
    files: &mut Files,
) -> Result<(), Error> {
    let headers = headers::of(project.settings)?;
    let simulated = add_sources(project, marked, files)?;
    let testbench = format!("sim/{}_tb.v", project.top);
    if let Some(vectors) = &project.settings.vectors {
        files.add(&testbench, testbench::text(project, vectors)?);
    }
    add_lists(project, &simulated, &Vec::from_iter(headers.keys().cloned()), &[testbench], files);
    memory_images::add(project, files);
    for (name, contents) in headers {
        if files.get(&name).is_some() {
            return Err(Error::Clash(name));
        }
        files.add(name, contents);
    }
    Ok(())
}

/// Adds the modules to synthesize, and the models of black boxes and PLLs. Returns the paths to simulate.
fn add_sources(
    project: &Project<'_>,
    marked: Option<&Netlist>,
    files: &mut Files,
) -> Result<Vec<String>, Error> {
    let (prefix, netlist) = (project.settings.prefix.as_deref(), marked.unwrap_or(project.netlist));
    let mut verilog = Verilog::print(netlist, prefix, false);
    use_vendors_plls(netlist, &mut verilog, project.part.as_ref())?;
    for file in verilog.files() {
        files.add(format!("rtl/{}", file.name()), file.text.as_str());
    }
    if project.plls.is_empty() && netlist.modules().iter().all(|module| module.primitive.is_none())
    {
        return Ok(project.sources().collect());
    }
    let mut paths = Vec::new();
    for file in Verilog::print(netlist, prefix, true).files() {
        let mut path = format!("rtl/{}", file.name());
        if files.get(&path) != Some(file.text.as_bytes()) {
            path = format!("sim/models/{}", file.name());
            files.add(&path, file.text.as_str());
        }
        paths.push(path);
    }
    Ok(paths)
}

/// Adds the `.f` lists and the FuseSoC core.
fn add_lists(
    project: &Project<'_>,
    simulated: &[String],
    software: &[String],
    testbench: &[String],
    files: &mut Files,
) {
    let (top, synthesized) = (project.top, Vec::from_iter(project.sources()));
    let list = |paths: &[String]| paths.iter().map(|path| format!("{path}\n")).collect::<String>();
    files.add(format!("{top}.f"), list(&synthesized));

    let typed = |name: &str, kind: &str, paths: &[String]| {
        let paths: String = paths.iter().map(|path| format!("      - {path}\n")).collect();
        format!("  {name}:\n    file_type: {kind}\n    files:\n{paths}")
    };
    let fileset = |name: &str, paths: &[String]| typed(name, "verilogSource", paths);
    let mut filesets = fileset("rtl", &synthesized);
    let checked = if simulated == synthesized { "rtl" } else { "rtl_with_models" };
    if checked != "rtl" {
        filesets += &fileset(checked, simulated);
    }
    let timing = if project.plls.is_empty() { "" } else { ", --timing, --timescale, 1ns/1ps" };
    let mut targets = format!(
        r#"  default:
    filesets: [rtl]
    toplevel: "{top}"
  lint:
    filesets: [{checked}]
    toplevel: "{top}"
    flow: lint
    flow_options:
      tool: verilator
      verilator_options: [-Wall, -Wno-UNUSEDSIGNAL, -Wno-PROCASSINIT{timing}]
"#
    );
    if project.settings.vectors.is_some() {
        files.add(format!("{top}_tb.f"), list(simulated) + &list(testbench));
        filesets += &fileset("testbench", testbench);
        // There power-up makes no edge of a generated clock.
        let has_clock_values = project.netlist.modules().iter().any(Module::has_clock_values);
        let language = if has_clock_values { "      iverilog_options: [-g2012]\n" } else { "" };
        targets += &format!(
            r#"  sim:
    filesets: [{checked}, testbench]
    toplevel: "{top}_tb"
    flow: sim
    flow_options:
      tool: icarus
{language}"#
        );
    }
    if !software.is_empty() {
        filesets += &typed("software", "user", software);
    }
    let core = format!(
        "CAPI=2:\n{HEADER}\nname: \"cyclane:export:{top}:0\"\n\nfilesets:\n{filesets}\ntargets:\n{targets}"
    );
    files.add(format!("{top}.core"), core);
}
