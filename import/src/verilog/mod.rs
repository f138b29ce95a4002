//! Verilog as a netlist, through Yosys.

mod cells;
mod clocks;
mod holds;
mod json;
mod loops;
mod memory;
mod messages;
mod module;
mod nets;
mod script;
mod source;
mod split;

use std::collections::HashMap;
use std::panic::Location;
use std::path::PathBuf;

use cyclane_hdl::{Error, Netlist, frontend};

/// Reads Verilog with Yosys, which must be on the `PATH`, and keeps its hierarchy, words and memories.
///
/// The result is a [`Netlist`] like any other: it can be simulated, put under a testbench, exported,
/// or [instantiated](Netlist::instantiate) in a design of your own. The source means what it means
/// to a simulator that defines `SYNTHESIS`, and what Verilog leaves unknown is zero.
///
/// ```no_run
/// # use cyclane_import::VerilogImport;
/// let cpu = VerilogImport::new("picorv32").source("picorv32.v").parameter("ENABLE_MUL", 1).build()?;
/// cpu.warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
/// # Ok::<(), cyclane_hdl::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "an import does nothing until it is built"]
pub struct VerilogImport {
    module: String,
    name: String,
    sources: Vec<PathBuf>,
    includes: Vec<PathBuf>,
    defines: Vec<(String, String)>,
    parameters: Vec<(String, i64)>,
    clocks: Vec<String>,
}

impl VerilogImport {
    /// An import of `module` and all below it.
    pub fn new(module: &str) -> Self {
        Self { module: module.to_owned(), name: module.to_owned(), ..Self::default() }
    }

    /// Gives the netlist's top another name than the module's.
    pub fn named(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    /// Reads a file: as SystemVerilog if its name ends in `.sv`, as far as Yosys knows that language.
    pub fn source(mut self, path: impl Into<PathBuf>) -> Self {
        self.sources.push(path.into());
        self
    }

    /// Looks for `` `include `` files in `folder`, beside the folder of each source.
    pub fn include(mut self, folder: impl Into<PathBuf>) -> Self {
        self.includes.push(folder.into());
        self
    }

    /// Defines a macro. `SYNTHESIS` is always defined.
    pub fn define(mut self, name: &str, text: &str) -> Self {
        self.defines.push((name.to_owned(), text.to_owned()));
        self
    }

    /// Sets a parameter of the module.
    pub fn parameter(mut self, name: &str, value: i64) -> Self {
        self.parameters.push((name.to_owned(), value));
        self
    }

    /// Declares the input `port` a clock. Every input that clocks something is one anyway, but those
    /// that are declared come first, and the very first is the main clock.
    pub fn clock(mut self, port: &str) -> Self {
        self.clocks.push(port.to_owned());
        self
    }

    /// Runs Yosys, and makes the netlist. Among its [warnings](Netlist::warnings) are those of Yosys,
    /// what was left out, such as `$display`, and clock crossings.
    ///
    /// # Errors
    ///
    /// What Yosys says against the source. Or the name and the line of what cannot be simulated: a
    /// latch, a tristate, a gated clock, an asynchronous load, a black box, a combinational loop.
    #[track_caller]
    pub fn build(&self) -> Result<Netlist, Error> {
        Ok(self.read()?.netlist)
    }

    /// As [`build`](Self::build), with what else is known of the source.
    #[track_caller]
    pub fn read(&self) -> Result<ImportedVerilog, Error> {
        let site = Location::caller();
        let script::Elaborated { mut design, warnings, files } =
            script::elaborate(self).map_err(|message| Error::new(site, message))?;
        let in_module = |module: &str, message: &str| {
            Error::new(site, format!("in the Verilog module `{module}`: {message}"))
        };
        holds::open_those_that_never_hold(&mut design);
        loops::untangle(&mut design).map_err(|(module, message)| in_module(&module, &message))?;
        let mut first_addresses = HashMap::new();
        let describe = || {
            warnings.into_iter().for_each(frontend::warn);
            first_addresses = module::describe_top(&design, &self.clocks);
        };
        let netlist = Netlist::build(&self.name, describe)
            .map_err(|error| in_module(error.module().unwrap_or(&self.module), error.message()))?;
        Ok(ImportedVerilog { netlist, files, first_addresses })
    }
}

/// What [`VerilogImport::read`] gives.
#[derive(Clone, Debug)]
pub struct ImportedVerilog {
    /// The design.
    pub netlist: Netlist,
    /// Every file that was read: sources, includes and the contents of memories.
    pub files: Vec<PathBuf>,
    first_addresses: HashMap<String, usize>,
}

impl ImportedVerilog {
    /// The address that the source gives to word 0 of the memory at `path`: 4 for `words [4:19]`.
    pub fn first_address(&self, path: &str) -> usize {
        self.first_addresses.get(path).copied().unwrap_or(0)
    }
}
