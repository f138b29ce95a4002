//! Yosys's `read_slang`, which reads SystemVerilog.

mod diagnostics;
mod netlist;
mod selections;

use self::diagnostics::Diagnostics;
pub use self::netlist::complete;
use super::inputs::Inputs;
use super::messages::Reading;
use super::rewrite::{FLATTENED, FLOATING, Sources};
use super::rtlil::{self, Rtlil};
use super::scratch::Scratch;

/// As lenient as Verilator. Delays and assertions have been dealt with on the way here.
pub const OPTIONS: &str = "-j1 --no-proc --single-unit --compat vcs --relax-string-conversions \
    --ignore-timing --ignore-assertions --allow-dual-edge-ff --allow-toplevel-iface-ports \
    --no-default-translate-off-format --max-parse-depth 8192 --max-constexpr-steps 100000000 \
    --allow-genblk-reference -Werror=range-select-reversed --diag-json diagnostics.json";

/// The rounds of loops in one process. One that never ends is slow to find, so the higher limit is
/// only for the loops of `initial` blocks.
const ROUNDS: [usize; 2] = [1 << 14, 1 << 22];

/// Turns processes into cells. Then it simplifies the tests of indices against their ranges, and
/// makes one net of the bits of a write's mask that are equal.
pub const PROCESSES: &str = "\
proc -noopt -latches info
dffunmap
opt_expr -keepdc -fine t:$not t:$ge t:$lt
opt_reduce -fine t:$demux %ci2:+[A,Y] t:$demux t:$mux %u %i
";

/// `None` if it must run again, as it has shown the name of a memory file that was not known.
pub fn read(
    inputs: &Inputs,
    sources: &mut Sources,
    scratch: &Scratch,
) -> Result<Option<Reading>, String> {
    scratch.write(
        "arguments.f",
        &arguments(inputs, sources, sources.files.iter().map(|file| &*file.name))?,
    )?;
    sources.files.iter().try_for_each(|file| scratch.write(&file.name, &file.listing.text))?;
    for (name, words) in sources.memory_files.copies() {
        // Only on one line does slang stop at the end of the memory.
        scratch.write(&name, &words.replace('\n', " ").replace('@', "\n@"))?;
    }
    let (mut hierarchy, mut rounds) = ("--best-effort-hierarchy", ROUNDS[0]);
    let printed = loop {
        let flattened =
            if hierarchy.is_empty() { format!("-D {FLATTENED}") } else { String::new() };
        let options = format!("{OPTIONS} {hierarchy}{flattened} --unroll-limit {rounds}");
        let script = format!("read_slang {options} -f arguments.f\nwrite_rtlil read.il\n");
        let diagnostics = Diagnostics::of(&scratch.run(&script)?, scratch, sources)?;
        if diagnostics.has("across preserved module boundary") && !hierarchy.is_empty() {
            hierarchy = "";
        } else if diagnostics.has_long_initial_loop(sources) && rounds == ROUNDS[0] {
            rounds = ROUNDS[1];
        } else if let Some((path, place)) = diagnostics.missing_file() {
            return sources.memory_files.learn(path, place).map(|()| None);
        } else {
            break diagnostics.warnings()?;
        }
    };
    let mut design = Rtlil::parse(&scratch.take("read.il"));
    rtlil::merge_equal_modules(&mut design, &inputs.top);
    for module in &mut design.modules {
        let definition = module.name[1..].split(&format!("${}.", inputs.top)).next();
        let definition = definition.unwrap_or_default().to_owned();
        rtlil::order_ports(module);
        let is_variable = |name: &str| !sources.findings.is_connected(&definition, name);
        rtlil::detach_shared_variables(module, is_variable);
        rtlil::expose_latches(module);
        rtlil::let_float(module, FLOATING);
    }
    Ok(Some(Reading { design, printed, images: sources.memory_files.candidates() }))
}

/// A command file of slang's, with the top, its parameters and the `files`.
pub fn arguments<'a>(
    inputs: &Inputs,
    sources: &Sources,
    files: impl IntoIterator<Item = &'a str>,
) -> Result<String, String> {
    let top = &inputs.top;
    let declared = sources.findings.declared.get(top);
    let declared = declared.ok_or_else(|| format!("the sources have no module `{top}`"))?;
    let mut arguments = vec!["--top".to_owned(), top.clone()];
    for (index, (name, value)) in inputs.parameters.iter().enumerate() {
        if !declared.contains_key(name) {
            return Err(format!("the module `{top}` has no parameter `{name}`"));
        } else if inputs.parameters[index + 1..].iter().all(|(later, _)| later != name) {
            arguments.extend(["-G".to_owned(), format!("{name}={value}")]);
        }
    }
    arguments.extend(files.into_iter().map(str::to_owned));
    let escaped = |c: char| match c.is_ascii() && !c.is_ascii_alphanumeric() {
        true => format!("\\{c}"),
        false => c.to_string(),
    };
    Ok(arguments.iter().map(|it| String::from_iter(it.chars().map(escaped)) + "\n").collect())
}
