//! Running Yosys.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use super::VerilogImport;
use super::json::Design;
use crate::verilog::is_identifier;

/// Turns processes into cells, and optimises nothing that has a name. A word that feeds its own
/// other bits, as a carry chain does, looks like a loop until its cells are split into gates.
const PASSES: &str = "\
proc
opt_expr -keepdc
opt_reduce
opt_clean
memory_collect
scc -set_attr cyclane_loop 1
simplemap t:$and t:$or t:$xor t:$not t:$mux %% a:cyclane_loop %i
opt_clean
write_json
";

pub(super) fn elaborate(import: &VerilogImport) -> Result<Design, String> {
    let scratch = |error| format!("cannot write a scratch file: {error}");
    let folder = tempfile::tempdir().map_err(scratch)?;
    let [script, macros] = ["import.ys", "macros.v"].map(|name| folder.path().join(name));
    fs::write(&macros, definitions(import)?).map_err(scratch)?;
    fs::write(&script, commands(import, &macros)?).map_err(scratch)?;

    let output = Command::new("yosys").args(["-q", "-q", "-s"]).arg(&script).output();
    let output = output.map_err(|error| {
        format!("`yosys` does not start ({error}); install it, and put it on the PATH")
    })?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr).replace("ERROR: ", "");
        return Err(format!("Yosys refuses the source: {}", complaint.trim()));
    }
    serde_json::from_slice(&output.stdout)
        .map_err(|error| format!("cannot read what Yosys made of the source: {error}"))
}

fn definitions(import: &VerilogImport) -> Result<String, String> {
    let define = |(name, text): &(String, String)| {
        if text.contains(['\n', '\r']) || text.ends_with('\\') {
            return Err(format!("the macro {name:?} must be one line"));
        }
        Ok(format!("`define {} {text}\n", identifier("macro", name)?))
    };
    import.defines.iter().map(define).collect()
}

fn commands(import: &VerilogImport, macros: &Path) -> Result<String, String> {
    let mut includes = String::new();
    for folder in &import.includes {
        includes += &format!(" -I {}", quoted(folder)?);
    }
    let mut script = format!("read_verilog {}\n", quoted(macros)?);
    for source in &import.sources {
        let is_system_verilog = source.extension().is_some_and(|e| e.eq_ignore_ascii_case("sv"));
        let language = if is_system_verilog { " -sv" } else { "" };
        let _ = writeln!(
            script,
            "read_verilog -defer -noblackbox{language}{includes} {}",
            quoted(source)?
        );
    }
    script += &format!("hierarchy -simcheck -top {}", identifier("module", &import.module)?);
    for (name, value) in &import.parameters {
        let width = if i32::try_from(*value).is_ok() { 32 } else { 64 };
        let bits = *value as u64 & u64::MAX >> (64 - width);
        let _ = write!(script, " -chparam {} {width}'sh{bits:x}", identifier("parameter", name)?);
    }
    Ok(script + "\n" + PASSES)
}

fn identifier<'a>(kind: &str, name: &'a str) -> Result<&'a str, String> {
    is_identifier(name).then_some(name).ok_or(format!("{name:?} is no name of a Verilog {kind}"))
}

/// A path as one word of a script. Yosys has no escapes there, and expands wildcards.
fn quoted(path: &Path) -> Result<String, String> {
    let name = path.display();
    let absolute = path.canonicalize().map_err(|error| format!("cannot read {name}: {error}"))?;
    let is_special = |c: char| c.is_control() || matches!(c, '"' | '*' | '?' | '[');
    match absolute.to_str().filter(|text| !text.contains(is_special)) {
        Some(text) => Ok(format!("\"{text}\"")),
        None => Err(format!("Yosys cannot open {name}; take quotes and wildcards out of its path")),
    }
}
