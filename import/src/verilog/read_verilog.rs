//! Yosys's own reader of Verilog.

use super::inputs::Inputs;
use super::messages::{self, Reading};
use super::rewrite::Sources;
use super::rtlil::Rtlil;
use super::scratch::Scratch;

const ELABORATION: &str = "\
hierarchy -simcheck -top cyclane_wrapper
setattr -mod -set top 1 cyclane_wrapper/top %M
delete cyclane_wrapper
write_rtlil read.il
";

/// `None` if it must run again, as it has shown the name of a memory file that was not known.
pub fn read(
    inputs: &Inputs,
    sources: &mut Sources,
    scratch: &Scratch,
) -> Result<Option<Reading>, String> {
    scratch.write("wrapper.v", &wrapper(inputs))?;
    sources.memory_files.copies().try_for_each(|(name, words)| scratch.write(&name, words))?;
    let mut script = "read_verilog -noblackbox wrapper.v\n".to_owned();
    for file in &sources.files {
        scratch.write(&file.name, &file.listing.text)?;
        let language = if file.is_system_verilog { " -sv" } else { "" };
        script += &format!("read_verilog -defer -noblackbox{language} {}\n", file.name);
    }
    let output = scratch.run(&(script + ELABORATION))?;
    let printed = messages::parse(&String::from_utf8_lossy(&output.stderr), sources);
    messages::refuse_misreadings(&printed, sources)?;
    if !output.status.success() {
        let error = printed.iter().find(|message| message.is_error);
        let missing = error.and_then(|error| {
            error.between("Can not open file `", "` for").zip(error.origin.as_ref())
        });
        let (path, line) = missing.ok_or_else(|| {
            messages::explain(&printed, output.status, &scratch.take("log.txt"), sources)
        })?;
        return sources.memory_files.learn(path, &line.place).map(|()| None);
    }
    let images = sources.memory_files.opened(&scratch.take("read.d"))?;
    let design = || Rtlil::parse(&scratch.take("read.il"));
    Ok(images.map(|images| Reading { design: design(), printed, images }))
}

/// A module that only sets the parameters, as Yosys's `chparam` would drop their signs.
fn wrapper(inputs: &Inputs) -> String {
    let settings = inputs.parameters.iter().map(|(name, value)| format!(".{name}({value})"));
    let (top, settings) = (&inputs.top, Vec::from_iter(settings).join(", "));
    format!("module cyclane_wrapper; {top} #({settings}) top(); endmodule\n")
}
