//! From the user's files to a design of Yosys's cells.
//!
//! Yosys has two readers. slang knows all of SystemVerilog's types and names. `read_verilog` knows
//! more of the old styles, such as a `z` in any place or a register with both a set and a reset. The
//! one that suits the sources goes first, and what it refuses the other may read.

use std::path::PathBuf;

use cyclane_hdl::verilog::is_identifier;

use super::inputs::{Inputs, Reader};
use super::lower::{Elaborated, mark_blocking};
use super::messages::{self, Reading};
use super::rewrite::Sources;
use super::scratch::Scratch;
use super::unread::MARK_NETS;
use super::{holds, read_verilog, rtlil, slang, syntax, types, unread};

/// Looks for nets that a process and something else drive. To Yosys an assignment makes two nets one, so
/// that is seen only in a copy that has a buffer for each. slang's processes drive through assignments.
const CHECK: &str = "\
design -push-copy
tee -q insbuf
tee -q -o drivers.txt check
design -pop
";

/// Optimises nothing that has a name. It follows `proc`.
const PASSES: &str = "\
opt_expr -keepdc
tribuf
opt_expr -keepdc
opt_reduce
opt_clean
write_json design.json
";

/// Gives the design to `lower`, and returns what that makes of it.
pub fn run<T>(
    inputs: &Inputs,
    lower: &dyn Fn(Elaborated) -> Result<T, String>,
) -> Result<T, String> {
    identifier("module", &inputs.top)?;
    inputs.defines.iter().try_for_each(|(name, _)| identifier("macro", name))?;
    let mut are_literals = true;
    for (name, value) in &inputs.parameters {
        identifier("parameter", name)?;
        are_literals &= syntax::is_literal(value)
            .ok_or_else(|| format!("{value:?} is no value for the parameter `{name}`"))?;
    }
    let sources = Sources::new(inputs, (!are_literals).then_some(Reader::Slang), None)?;
    let (first, have_verilator_form) = (sources.reader, sources.have_verilator_form);
    let attempt =
        |inputs, reader| with_its_tasks(inputs, Sources::new(inputs, Some(reader), None)?);
    let by_other = |fault: &str| {
        let mut elaborated = attempt(inputs, first.other())?;
        // slang is the stricter one, and may have found a true fault.
        let cause = fault.lines().next().filter(|_| first == Reader::Slang);
        let warning =
            cause.map(|cause| format!("Yosys's `read_verilog` reads the design, as {cause}"));
        elaborated.warnings.splice(..0, warning);
        lower(elaborated)
    };
    let mut fault = match with_its_tasks(inputs, sources) {
        Err(fault) => fault,
        // slang may have made registers of a memory that the other reader keeps.
        Ok(elaborated) if first == Reader::Slang && are_literals => {
            return lower(elaborated).or_else(|fault| by_other(&fault).or(Err(fault)));
        }
        Ok(elaborated) => return lower(elaborated),
    };
    match are_literals.then(|| by_other(&fault)) {
        Some(Ok(lowered)) => return Ok(lowered),
        // What `read_verilog` says of SystemVerilog is mostly that it does not know it.
        Some(Err(second)) if first == Reader::Verilog && second != fault => {
            fault += &format!("\nYosys's other reader fails too: {second}");
        }
        _ => {}
    }
    if !have_verilator_form {
        return Err(fault);
    }
    // Authors hide their classes and their tracers from Verilator, which is no event simulator either.
    let mut as_verilator = inputs.clone();
    as_verilator.defines.push(("VERILATOR".to_owned(), "1".to_owned()));
    let mut elaborated = attempt(&as_verilator, first).map_err(|second| match second == fault {
        true => second,
        false => format!("{fault}\nWith `VERILATOR` defined it fails too: {second}"),
    })?;
    let cause = fault.lines().next().unwrap_or_default();
    elaborated.warnings.insert(0, format!("`VERILATOR` is defined, as without it {cause}"));
    lower(elaborated)
}

/// Elaborates with all the system tasks and assertions that Yosys can read. They change no signal, so
/// one at which it fails loses its values or is left out, with a warning.
fn with_its_tasks(inputs: &Inputs, mut sources: Sources) -> Result<Elaborated, String> {
    let (mut inputs, reader) = (inputs.clone(), sources.reader);
    loop {
        let lines = std::mem::take(&mut sources.findings.task_lines);
        let fault = match elaborate(&inputs, sources) {
            Err(fault) if lines.iter().any(|line| fault.contains(line)) => fault,
            outcome => return outcome,
        };
        // It may be a hierarchical name.
        if reader == Reader::Verilog && inputs.faults.is_empty() {
            let other = Sources::new(&inputs, Some(Reader::Slang), None);
            if let Ok(elaborated) = other.and_then(|other| elaborate(&inputs, other)) {
                return Ok(elaborated);
            }
        }
        inputs.faults.push(fault);
        sources = Sources::new(&inputs, Some(reader), None)?;
    }
}

fn elaborate(inputs: &Inputs, mut sources: Sources) -> Result<Elaborated, String> {
    let (scratch, reader) = (Scratch::new()?, sources.reader);
    let (read, processes): (fn(_, &mut _, _) -> _, _) = match reader {
        Reader::Verilog => (|a, b, c| read_verilog::read(a, b, c), "proc -noopt\n"),
        Reader::Slang => (|a, b, c| slang::read(a, b, c), slang::PROCESSES),
    };
    let Reading { mut design, mut printed, images } = loop {
        match read(inputs, &mut sources, &scratch)? {
            Some(reading) if !sources.have_lost_words(&reading.design) => break reading,
            Some(_) => sources.memory_files.needs_all_words = true,
            None => {}
        }
        sources = Sources::new(inputs, Some(reader), Some(sources.memory_files))?;
    };
    for module in &mut design.modules {
        rtlil::drop_repeated_connections(module);
        rtlil::bound_cases(module);
        rtlil::bound_paths(module);
    }
    rtlil::separate_drivers(&mut design);
    scratch.write("design.il", &design.to_string())?;
    drop(design);

    let check = if reader == Reader::Verilog { CHECK } else { "" };
    let script = format!("read_rtlil design.il\n{processes}{MARK_NETS}{check}{PASSES}");
    let output = scratch.run(&script)?;
    printed.extend(messages::parse(&String::from_utf8_lossy(&output.stderr), &sources));
    if !output.status.success() {
        let log = scratch.take("log.txt");
        return Err(messages::explain(&printed, output.status, &log, &sources));
    }
    let mut design = scratch.design("design.json")?;
    sources.locate(&mut design);
    unread::prune(&mut design);
    if reader == Reader::Slang {
        slang::complete(&mut design, &sources)?;
    }
    design.modules.values_mut().for_each(holds::make_latches);
    messages::refuse_conflicts(&scratch.take("drivers.txt"), &printed, &design, &sources)?;
    let mut warnings = messages::shown(&printed, &design, &sources);
    let of_image = |path: &PathBuf| sources.memory_files.warning(path, &design);
    warnings.extend(images.iter().filter_map(of_image));
    match types::read(inputs, &sources) {
        Ok(scopes) => scopes.iter().for_each(|scopes| types::apply(scopes, &mut design, &sources)),
        Err(cause) => {
            warnings.push(format!("paths and traces lack fields, enums and rows, as {cause}"))
        }
    }
    let findings = &sources.findings;
    mark_blocking(&mut design, &findings.blocking_registers, &findings.nonblocking_latches);
    let (memory_files, packages) =
        (sources.memory_files.names_of(&images), sources.findings.packages);
    let files = sources.read.into_iter().chain(images).collect();
    Ok(Elaborated { design, warnings, files, memory_files, packages })
}

fn identifier(kind: &str, name: &str) -> Result<(), String> {
    is_identifier(name).then_some(()).ok_or(format!("{name:?} is no name of a Verilog {kind}"))
}
