//! Verilog-2001 export.

mod attributes;
mod checks;
mod expression;
mod identifiers;
mod literal;
mod memory;
mod module;
mod module_names;
mod pads;
mod pll;
mod primitive;
mod printer;
mod registers;
mod statement;
mod temporaries;

use std::fmt;

pub use attributes::{QUARTUS_ATTRIBUTE, assigns};
pub use identifiers::{Identifiers, is_identifier};
pub use literal::{literal, quoted};
pub use module_names::{LONGEST_PREFIX, is_prefix};
pub use pads::{Pads, outside_driver};

use crate::netlist::Netlist;

/// A netlist as Verilog-2001: one module for each definition, under the author's names.
///
/// Each module but the top is called `TOP__NAME`, so that designs can share a project.
///
/// A name that is no plain identifier gets underscores for its other characters, a reserved word
/// gets one at its end, and names that would then be equal are numbered. Printing the value gives
/// all modules as one text.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// let netlist = Netlist::build("gate", || output("y", input("a", bit()) & input("wire", bit())))?;
/// let verilog = Verilog::new(&netlist);
/// assert_eq!(verilog.files()[0].name(), "gate.v");
/// assert!(verilog.to_string().contains("assign y = a & wire_;"));
/// # Ok::<(), cyclane_hdl::Error>(())
/// ```
pub struct Verilog {
    files: Vec<VerilogFile>,
    /// For each module, in the netlist's order.
    names: Vec<Identifiers>,
}

/// One module of a [`Verilog`] export.
#[non_exhaustive]
pub struct VerilogFile {
    /// The module's name.
    pub module: String,
    /// Its source.
    pub text: String,
}

impl VerilogFile {
    /// The name that tools expect the file to have.
    pub fn name(&self) -> String {
        format!("{}.v", self.module)
    }
}

impl Verilog {
    /// The first line of every file.
    pub const HEADER: &str = printer::HEADER;

    /// Prints `netlist` for synthesis. The same netlist always gives the same text.
    pub fn new(netlist: &Netlist) -> Self {
        Self::print(netlist, None, false)
    }

    /// As [`new`](Self::new), without the top's name before those of the other modules.
    pub fn unprefixed(netlist: &Netlist) -> Self {
        Self::print(netlist, Some(""), false)
    }

    /// Prints `netlist` for a simulator or a linter: each [`BlackBox`](crate::BlackBox) holds its
    /// model, and not its primitive.
    pub fn with_models(netlist: &Netlist) -> Self {
        Self::print(netlist, None, true)
    }

    /// Prints `netlist` with `prefix`, or else the top's name, before the other modules' names. If it
    /// `has_models`, each black box holds its model.
    pub fn print(netlist: &Netlist, prefix: Option<&str>, has_models: bool) -> Self {
        let modules = netlist.modules();
        let names: Vec<Identifiers> = (modules.iter().zip(module_names::of(netlist, prefix)))
            .map(|(module, name)| Identifiers::new(module, name))
            .collect();
        let mut is_used = vec![false; modules.len()];
        is_used[modules.len() - 1] = true;
        let mut files = Vec::new();
        for (index, (module, own)) in modules.iter().zip(&names).enumerate().rev() {
            let text = match &module.primitive {
                _ if !is_used[index] => continue,
                Some(inner) if !has_models => primitive::wrapper(module, own, inner),
                _ => {
                    module.instances.iter().for_each(|child| is_used[child.module] = true);
                    pll::with_timescale(
                        module,
                        printer::Printer::new(module, own, &names).to_string(),
                    )
                }
            };
            files.push(VerilogFile { module: own.module.clone(), text });
        }
        files.reverse();
        Self { files, names }
    }

    /// Puts `body` behind the ports of the netlist's module of this index, in place of its own.
    pub fn replace_body(&mut self, netlist: &Netlist, module: usize, body: &str) {
        let names = &self.names[module];
        for file in self.files.iter_mut().filter(|file| file.module == names.module) {
            file.text = primitive::around(&netlist.modules()[module], names, body);
        }
    }

    /// The identifiers of the netlist's module of this index.
    pub fn names(&self, module: usize) -> &Identifiers {
        &self.names[module]
    }

    fn top_names(&self) -> &Identifiers {
        &self.names[self.names.len() - 1]
    }

    /// The modules, each before those that instantiate it.
    pub fn files(&self) -> &[VerilogFile] {
        &self.files
    }

    /// The name of the top module.
    pub fn top(&self) -> &str {
        &self.top_names().module
    }

    /// The Verilog names of the top's clocks, in the netlist's order.
    pub fn clocks(&self) -> &[String] {
        &self.top_names().clocks
    }

    /// The Verilog names of the top's other inputs, in the netlist's order.
    pub fn inputs(&self) -> &[String] {
        &self.top_names().inputs
    }

    /// The Verilog names of the top's outputs, in the netlist's order. The value and the enable of
    /// a [`Tristate`](crate::netlist::Tristate) are not ports of the Verilog.
    pub fn outputs(&self) -> &[String] {
        &self.top_names().outputs
    }
}

impl fmt::Display for Verilog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, file) in self.files.iter().enumerate() {
            write!(f, "{}{}", if index == 0 { "" } else { "\n" }, file.text)?;
        }
        Ok(())
    }
}
