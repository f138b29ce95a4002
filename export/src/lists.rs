//! The Verilog, the lists of its files, and the FuseSoC core.

use std::collections::HashMap;

use cyclane_hdl::Verilog;

use super::{Files, HEADER, Project, quartus};

/// Adds the modules to synthesize, and the models of black boxes. Returns the paths to simulate.
pub(super) fn sources(
    project: &Project<'_>,
    prefix: Option<&str>,
    files: &mut Files,
) -> Vec<String> {
    let marked = quartus::with_launchers_kept(project);
    let reprinted = marked.as_ref().map(|netlist| Verilog::print(netlist, prefix, false));
    let mut texts = HashMap::new();
    for (path, file) in project.sources().zip(reprinted.as_ref().unwrap_or(project.verilog).files())
    {
        files.add(path, file.text.as_str());
        texts.insert(&file.module, &file.text);
    }
    if project.netlist.modules().iter().all(|module| module.primitive.is_none()) {
        return project.sources().collect();
    }
    let models = Verilog::print(marked.as_ref().unwrap_or(project.netlist), prefix, true);
    let mut paths = Vec::new();
    for file in models.files() {
        let is_model = texts.get(&file.module) != Some(&&file.text);
        paths.push(format!("{}/{}", if is_model { "sim/models" } else { "rtl" }, file.name()));
        if is_model {
            files.add(&paths[paths.len() - 1], file.text.as_str());
        }
    }
    paths
}

pub(super) fn add(
    project: &Project<'_>,
    simulated: &[String],
    software: &[String],
    has_testbench: bool,
    files: &mut Files,
) {
    let top = project.top;
    let (synthesized, testbench) = (Vec::from_iter(project.sources()), [project.testbench()]);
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
      verilator_options: [-Wall, -Wno-UNUSEDSIGNAL, -Wno-PROCASSINIT]
"#
    );
    if has_testbench {
        files.add(format!("{top}_tb.f"), list(simulated) + &list(&testbench));
        filesets += &fileset("testbench", &testbench);
        targets += &format!(
            r#"  sim:
    filesets: [{checked}, testbench]
    toplevel: "{top}_tb"
    flow: sim
    flow_options:
      tool: icarus
"#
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
