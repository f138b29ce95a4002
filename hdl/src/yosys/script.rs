//! Running Yosys.

use std::fmt::Write;
#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_dir as symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use super::VerilogImport;
use super::json::Design;
use crate::verilog::is_identifier;

/// Turns processes into cells, and optimises nothing that has a name. A word that feeds its own
/// other bits, as a carry chain does, looks like a loop until its cells are split into gates.
const PASSES: &str = "\
hierarchy -simcheck -top cyclane_wrapper
setattr -mod -set top 1 cyclane_wrapper/top %M
delete cyclane_wrapper
proc
tribuf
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
    let folder = tempfile::tempdir().map_err(no_scratch)?;
    let script = write(folder.path(), "import.ys", &commands(import, folder.path())?)?;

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

fn no_scratch(error: io::Error) -> String {
    format!("cannot write a scratch file: {error}")
}

fn write(scratch: &Path, name: &str, text: &str) -> Result<PathBuf, String> {
    let path = scratch.join(name);
    fs::write(&path, text).map_err(no_scratch)?;
    Ok(path)
}

/// A module that only sets the parameters, as Yosys's `chparam` would drop their signs.
fn wrapper(import: &VerilogImport) -> Result<String, String> {
    let setting = |(name, value): &(String, i64)| {
        let width = if i32::try_from(*value).is_ok() { 32 } else { 64 };
        let bits = *value as u64 & u64::MAX >> (64 - width);
        Ok(format!(".{}({width}'sh{bits:x})", identifier("parameter", name)?))
    };
    let settings = import.parameters.iter().map(setting).collect::<Result<Vec<_>, String>>()?;
    let (top, settings) = (identifier("module", &import.module)?, settings.join(", "));
    Ok(format!("module cyclane_wrapper; {top} #({settings}) top(); endmodule\n"))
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

fn commands(import: &VerilogImport, scratch: &Path) -> Result<String, String> {
    let mut includes = String::new();
    for (index, folder) in import.includes.iter().enumerate() {
        // Yosys takes no quotes here, so it gets a link with a plain name.
        let link = scratch.join(format!("include{index}"));
        let linked = folder.canonicalize().and_then(|folder| symlink(folder, &link));
        linked.map_err(|error| format!("cannot read {}: {error}", folder.display()))?;
        includes += &format!(" -I{}", link.display());
    }
    let own = write(scratch, "cyclane.v", &(definitions(import)? + &wrapper(import)?))?;
    let mut script = format!("read_verilog -noblackbox {}\n", quoted(&own)?);
    for source in &import.sources {
        let is_system_verilog = source.extension().is_some_and(|e| e.eq_ignore_ascii_case("sv"));
        let language = if is_system_verilog { " -sv" } else { "" };
        let _ = writeln!(
            script,
            "read_verilog -defer -noblackbox{language}{includes} {}",
            quoted(source)?
        );
    }
    Ok(script + PASSES)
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
