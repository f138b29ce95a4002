//! Elaboration by Yosys's own reader of Verilog.
//!
//! Yosys works in a scratch folder, and no path of the user's is in its script.

use std::fs;
use std::path::Path;
use std::process::Output;

use cyclane_hdl::tool::{self, ToolError};
use cyclane_hdl::verilog::is_identifier;

use super::inputs::Inputs;
use super::lower::Elaborated;
use super::messages;
use super::rewrite::Sources;
use crate::yosys::{self, read_json};

/// Turns processes into cells, and optimises nothing that has a name.
///
/// To Yosys an assignment makes two nets one, so two assignments to a net are seen only in a copy
/// that has a buffer for each. For the same reason the net that a register drives is marked early.
const PASSES: &str = "\
hierarchy -simcheck -top cyclane_wrapper
setattr -mod -set top 1 cyclane_wrapper/top %M
delete cyclane_wrapper
proc -noopt
setattr -set cyclane_state 1 t:$*dff* t:$*latch* %u %x:+[Q] w:* %i
design -push-copy
insbuf
tee -q -o drivers.txt check
design -pop
opt_expr -keepdc
tribuf
opt_expr -keepdc
opt_reduce
opt_clean
write_json design.json
";

/// Runs Yosys, and again whenever it has shown the name of a memory file that was not known.
pub fn run(inputs: &Inputs) -> Result<Elaborated, String> {
    inputs.defines.iter().try_for_each(|(name, _)| identifier("macro", name).map(drop))?;
    let scratch = tempfile::tempdir().map_err(|error| ToolError::Io(error).to_string())?;
    let text = |name: &str| {
        let bytes = fs::read(scratch.path().join(name)).unwrap_or_default();
        String::from_utf8_lossy(&bytes).into_owned()
    };
    let (wrapper, mut memory_files) = (wrapper(inputs)?, None);
    loop {
        let mut sources = Sources::new(inputs, memory_files)?;
        let output =
            attempt(&wrapper, &sources, scratch.path()).map_err(|error| error.to_string())?;
        let printed = messages::parse(&String::from_utf8_lossy(&output.stderr), &sources);
        messages::refuse_misreadings(&printed, &sources)?;
        if !output.status.success() {
            let Some(error) = printed.iter().find(|message| message.is_error) else {
                let last = printed.last().map(|last| format!(", after this: {}", last.quoted()));
                let ending = format!("Yosys ends with {}", output.status);
                return Err(ending + &last.unwrap_or_default());
            };
            let missing = error.between("Can not open file `", "` for").zip(error.origin.as_ref());
            let (path, line) =
                missing.ok_or_else(|| messages::explain(error, &text("log.txt"), &sources))?;
            sources.memory_files.learn(path, &line.place)?;
        } else if let Some(images) = sources.memory_files.opened(&text("read.d"))? {
            let design = read_json("yosys", &scratch.path().join("design.json"));
            let mut design = design.map_err(|error| error.to_string())?;
            sources.locate(&mut design);
            messages::refuse_conflicts(&text("drivers.txt"), &printed, &design, &sources)?;
            let mut warnings = messages::shown(&printed, &design, &sources);
            let of_image = |path| sources.memory_files.warning(path, &design);
            warnings.extend(images.iter().filter_map(of_image));
            let files = sources.read.into_iter().chain(images).collect();
            return Ok(Elaborated { design, warnings, files });
        }
        memory_files = Some(sources.memory_files);
    }
}

fn attempt(wrapper: &str, sources: &Sources, scratch: &Path) -> Result<Output, ToolError> {
    let write = |name: &str, text: &str| fs::write(scratch.join(name), text);
    write("wrapper.v", wrapper)?;
    sources.memory_files.copies().try_for_each(|(name, words)| write(&name, words))?;
    let mut script = "read_verilog -noblackbox wrapper.v\n".to_owned();
    for file in &sources.files {
        write(&file.name, &file.listing.text)?;
        let language = if file.is_system_verilog { " -sv" } else { "" };
        script += &format!("read_verilog -defer -noblackbox{language} {}\n", file.name);
    }
    write("import.ys", &(script + PASSES))?;
    let arguments = ["-l", "log.txt", "-E", "read.d", "-s", "import.ys"];
    tool::attempt(yosys::command(scratch).args(arguments))
}

/// A module that only sets the parameters, as Yosys's `chparam` would drop their signs.
fn wrapper(inputs: &Inputs) -> Result<String, String> {
    let setting = |(name, value): &(String, i64)| {
        let width = if i32::try_from(*value).is_ok() { 32 } else { 64 };
        let bits = *value as u64 & u64::MAX >> (64 - width);
        Ok(format!(".{}({width}'sh{bits:x})", identifier("parameter", name)?))
    };
    let settings = inputs.parameters.iter().map(setting).collect::<Result<Vec<_>, String>>()?;
    let (top, settings) = (identifier("module", &inputs.top)?, settings.join(", "));
    Ok(format!("module cyclane_wrapper; {top} #({settings}) top(); endmodule\n"))
}

fn identifier<'a>(kind: &str, name: &'a str) -> Result<&'a str, String> {
    is_identifier(name).then_some(name).ok_or(format!("{name:?} is no name of a Verilog {kind}"))
}
