//! A Yosys design as a netlist. Nothing here depends on how the Verilog was read.

mod blocking;
mod bypass;
mod cells;
mod clocks;
mod latches;
mod loops;
mod memory;
mod module;
mod names;
mod nets;
mod state;
mod tasks;
mod tristates;
mod writes;

use std::collections::HashMap;
use std::path::PathBuf;

pub use blocking::mark_blocking;
use cyclane_hdl::limits::HIERARCHY_DEPTH;
use cyclane_hdl::names::flat;
use cyclane_hdl::{Netlist, frontend};
use indexmap::IndexSet;
pub use nets::{in_module, two_drivers};
pub use tristates::{DRIVER, PULLED, PULLS, SHARED_NET, WIRED_AND};

use crate::yosys::Design;

/// What a front end gives.
pub struct Elaborated {
    pub design: Design,
    pub warnings: Vec<String>,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
    pub memory_files: Vec<(String, PathBuf)>,
    pub packages: Vec<String>,
}

impl Elaborated {
    /// The netlist `name`, whose first clocks are the inputs `clocks`.
    pub fn lower(self, name: &str, clocks: &[String]) -> Result<ImportedVerilog, String> {
        let Self { mut design, warnings, files, memory_files, packages } = self;
        let too_deep = format!("modules nest more than {HIERARCHY_DEPTH} deep");
        let order = design.children_first(design.modules.keys().map(String::as_str));
        let order = order.map_err(|name| in_module(design.source_name(name), &too_deep))?;
        let order = IndexSet::from_iter(order.into_iter().map(str::to_owned));
        tristates::remove(&mut design, &order)?;
        latches::open_those_that_never_hold(&mut design);
        design.modules.values_mut().zip(0..).for_each(|(module, index)| module.index = index);

        let top = order.iter().find(|&key| design.modules[key].attributes.flag("top"));
        let (top, mut first_addresses) = (top.ok_or("Yosys found no such module")?, HashMap::new());
        let mut build = |design: &Design| {
            Netlist::build(name, || {
                warnings.iter().cloned().for_each(frontend::warn);
                first_addresses = module::describe_top(design, top, clocks);
            })
        };
        let mut netlist = build(&design);
        // This cuts words apart, so it is done only where it may open a loop.
        if netlist.as_ref().is_err_and(|error| !error.loop_steps().is_empty()) {
            let bypassed = design.modules.values_mut().map(bypass::bypass_multiplexers);
            if bypassed.filter(|&has_changed| has_changed).count() > 0 {
                netlist = build(&design);
            }
        }
        let netlist = netlist.map_err(|error| {
            let message = loops::explain(&error, &design).unwrap_or(error.message().to_owned());
            in_module(error.module().unwrap_or(design.source_name(top)), &message)
        })?;
        Ok(ImportedVerilog { netlist, files, memory_files, packages, first_addresses })
    }
}

/// What [`VerilogImport::read`](crate::VerilogImport::read) gives.
#[derive(Clone, Debug)]
pub struct ImportedVerilog {
    /// The design.
    pub netlist: Netlist,
    /// Every file that was read: sources, includes and the contents of memories.
    pub files: Vec<PathBuf>,
    /// The names that `$readmemh` and `$readmemb` are given, each with the file that was found for it.
    pub memory_files: Vec<(String, PathBuf)>,
    /// The names of the source's packages.
    pub packages: Vec<String>,
    first_addresses: HashMap<String, usize>,
}

impl ImportedVerilog {
    /// The address that the source gives to word 0 of the memory at `path`: 4 for `words [4:19]`.
    pub fn first_address(&self, path: &str) -> usize {
        let spelled = |path: &str| flat(&path.replace(['\\', ' '], "")).into_owned();
        let known = || self.first_addresses.iter().find(|(own, _)| spelled(own) == spelled(path));
        self.first_addresses.get(path).or_else(|| Some(known()?.1)).copied().unwrap_or(0)
    }
}
