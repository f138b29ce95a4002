//! Running Yosys. It works in a scratch folder, and no path of the user's is in its script.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use cyclane_hdl::verilog::is_identifier;

use super::json::Design;
use super::source::Sources;
use super::{VerilogImport, messages};

/// Turns processes into cells, and optimises nothing that has a name.
///
/// To Yosys an assignment makes two nets one, so two assignments to a net are seen only in a copy
/// that has a buffer for each.
const PASSES: &str = "\
hierarchy -simcheck -top cyclane_wrapper
setattr -mod -set top 1 cyclane_wrapper/top %M
delete cyclane_wrapper
proc -noopt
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

pub(super) struct Elaborated {
    pub design: Design,
    pub warnings: Vec<String>,
    pub files: Vec<PathBuf>,
}

pub(super) fn elaborate(import: &VerilogImport) -> Result<Elaborated, String> {
    import.defines.iter().try_for_each(|(name, _)| identifier("macro", name).map(drop))?;
    let scratch = tempfile::tempdir().map_err(no_scratch)?;
    let text = |name: &str| {
        String::from_utf8_lossy(&fs::read(scratch.path().join(name)).unwrap_or_default())
            .into_owned()
    };
    let mut sources = Sources::new(import, None)?;
    loop {
        let output = run(import, &sources, scratch.path())?;
        let printed = messages::parse(&String::from_utf8_lossy(&output.stderr), &sources);
        messages::refuse_misreadings(&printed, &sources)?;
        if output.status.success() {
            let mut design: Design = serde_json::from_str(&text("design.json"))
                .map_err(|error| format!("cannot read what Yosys made of the source: {error}"))?;
            design.locate(&sources);
            messages::refuse_conflicts(&text("drivers.txt"), &printed, &design, &sources)?;
            let memory_files = absolute_paths(&text("read.d"));
            let mut warnings = messages::shown(&printed, &design, &sources);
            warnings.extend(super::memory::narrow_files(&design, &memory_files));
            let files = sources.read.into_iter().chain(memory_files).collect();
            return Ok(Elaborated { design, warnings, files });
        }
        let Some(error) = printed.iter().find(|message| message.is_error) else {
            let last = printed.last().map(|last| format!(", after this: {}", last.quoted()));
            return Err(format!("Yosys ends with {}{}", output.status, last.unwrap_or_default()));
        };
        let missing = error.between("Can not open file `", "` for").zip(error.line);
        let Some((path, place)) = missing.map(|(path, line)| (path.to_owned(), line.place.clone()))
        else {
            return Err(messages::explain(error, &text("log.txt"), &sources));
        };
        sources.memory_files.learn(&path, &place)?;
        sources = Sources::new(import, Some(sources.memory_files))?;
    }
}

fn run(import: &VerilogImport, sources: &Sources, scratch: &Path) -> Result<Output, String> {
    let write = |name: &str, text: &str| fs::write(scratch.join(name), text).map_err(no_scratch);
    write("wrapper.v", &wrapper(import)?)?;
    let mut script = "read_verilog -noblackbox wrapper.v\n".to_owned();
    for file in &sources.files {
        write(&file.name, &file.text)?;
        let language = if file.is_system_verilog { " -sv" } else { "" };
        script += &format!("read_verilog -defer -noblackbox{language} {}\n", file.name);
    }
    write("import.ys", &(script + PASSES))?;
    let arguments = ["-q", "-l", "log.txt", "-E", "read.d", "-s", "import.ys"];
    Command::new("yosys").args(arguments).current_dir(scratch).output().map_err(|error| {
        format!("`yosys` does not start ({error}); install it, and put it on the PATH")
    })
}

fn no_scratch(error: std::io::Error) -> String {
    format!("cannot write a scratch file: {error}")
}

/// The files outside the scratch folder, among those that a rule of Make's says were read.
fn absolute_paths(rule: &str) -> Vec<PathBuf> {
    let words = rule.trim_end().replace("\\ ", "\0");
    let paths = words.split(' ').map(|word| PathBuf::from(word.replace('\0', " ")));
    paths.filter(|path| path.is_absolute()).collect()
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

fn identifier<'a>(kind: &str, name: &'a str) -> Result<&'a str, String> {
    is_identifier(name).then_some(name).ok_or(format!("{name:?} is no name of a Verilog {kind}"))
}
