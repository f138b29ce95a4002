//! Verilog as a netlist, through Yosys.
//!
//! A front end turns the [`Inputs`] into a Yosys design whose cells know their origins, and `lower`
//! makes a netlist of that. The front end is `elaborate`: it parses the sources (`syntax`), writes
//! them again (`rewrite`) for one of Yosys's readers (`read_verilog`, `slang`), mends what that gives
//! (`rtlil`), drops what nothing needs (`unread`), adds the `types` that Yosys has forgotten, and explains
//! what Yosys says (`messages`).

mod elaborate;
mod filelist;
mod holds;
mod inputs;
mod lower;
mod memory_files;
mod messages;
mod read_verilog;
mod rewrite;
mod rtlil;
mod scratch;
mod slang;
mod syntax;
mod types;
mod unread;
mod vendor;

use std::panic::Location;
use std::path::PathBuf;

use cyclane_hdl::{Error, Netlist};

use self::filelist::FileList;
use self::inputs::Inputs;
pub use self::lower::ImportedVerilog;
pub use self::memory_files::memory_file_tokens;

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
    inputs: Inputs,
    lists: Vec<FileList>,
    name: String,
    clocks: Vec<String>,
}

impl VerilogImport {
    /// An import of `module` and all below it.
    pub fn new(module: &str) -> Self {
        let inputs = Inputs { top: module.to_owned(), ..Inputs::default() };
        Self { inputs, lists: Vec::new(), name: module.to_owned(), clocks: Vec::new() }
    }

    /// Gives the netlist's top another name than the module's.
    pub fn named(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    /// Reads a file of Verilog or SystemVerilog, whatever its name ends in.
    pub fn source(mut self, path: impl Into<PathBuf>) -> Self {
        self.inputs.sources.push(path.into());
        self
    }

    /// Reads a file list, as Verilator's `-f` does: sources, `+incdir+`, `+define+`, libraries and
    /// further lists. Its paths start from the working folder, and may hold environment variables.
    pub fn filelist(mut self, path: impl Into<PathBuf>) -> Self {
        self.lists.push((path.into(), self.inputs.sources.len()));
        self
    }

    /// Looks for `` `include `` files in `folder`, beside the folder of each source.
    pub fn include(mut self, folder: impl Into<PathBuf>) -> Self {
        self.inputs.includes.push(folder.into());
        self
    }

    /// Defines a macro. `SYNTHESIS` is always defined.
    pub fn define(mut self, name: &str, text: &str) -> Self {
        self.inputs.defines.push((name.to_owned(), text.to_owned()));
        self
    }

    /// Sets a parameter of the module to an integer.
    pub fn parameter(self, name: &str, value: i64) -> Self {
        self.parameter_expression(name, &inputs::integer(value))
    }

    /// Sets a parameter of any type to a constant in Verilog's syntax: `8'hff`, `2.5`, `"boot.hex"`
    /// with its quotes, or a member of an enum.
    pub fn parameter_expression(mut self, name: &str, value: &str) -> Self {
        self.inputs.parameters.push((name.to_owned(), value.to_owned()));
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
    /// black box, or a combinational loop.
    #[track_caller]
    pub fn build(&self) -> Result<Netlist, Error> {
        Ok(self.read()?.netlist)
    }

    /// As [`build`](Self::build), with what else is known of the source.
    #[track_caller]
    pub fn read(&self) -> Result<ImportedVerilog, Error> {
        let site = Location::caller();
        let (inputs, lists) = self.inputs()?;
        let imported = elaborate::run(&inputs, &|design| design.lower(&self.name, &self.clocks));
        let mut imported = imported.map_err(|message| Error::new(site, message))?;
        imported.files.extend(lists);
        Ok(imported)
    }

    /// What is to be read, with all that the file lists add; and those lists.
    #[doc(hidden)]
    #[track_caller]
    pub fn inputs(&self) -> Result<(Inputs, Vec<PathBuf>), Error> {
        let site = Location::caller();
        filelist::resolve(&self.inputs, &self.lists).map_err(|message| Error::new(site, message))
    }
}
