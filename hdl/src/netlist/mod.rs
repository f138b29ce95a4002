//! The netlist: what the builder makes, the simulator runs and the Verilog writer prints.
//!
//! Values have two states. Operands have exactly the shapes that their operation states, so no
//! reader of a netlist extends or truncates anything on its own. [`Netlist::verify`] checks these
//! invariants, and `Display` prints a netlist as text.

mod bits;
mod clock_source;
pub mod constraint;
mod contents;
mod data_type;
mod declaration;
mod edit;
mod instance_tree;
mod memory;
mod module;
mod node;
mod pll_roots;
mod print;
mod reclock;
mod register;
mod reset_names;
mod system;
mod text;
mod value;
mod verify;
mod walk;
mod waveform;

pub use bits::{Bits, width_for};
pub use data_type::{DataType, IndexRange, Member, TypeKind};
pub use declaration::Declaration;
pub use instance_tree::{InstanceTree, Occurrence};
pub use memory::{MemoryArray, MemoryPort, MemoryWrite, ReadDuringWrite};
pub use module::{Check, CheckKind, Instance, Module, Outside, Port, Primitive, Tristate};
pub use node::{Binary, Node, Op, Unary};
pub use pll_roots::{PllRoot, PllSource};
pub use print::{Format, Padding, Piece, Style};
pub(crate) use reclock::ClockDriver;
pub use register::{Edge, Latch, Load, Register, Reset, Statement};
pub use system::Part;
pub use value::{Meaning, NodeId, Shape};
pub use walk::Reader;
pub use waveform::{PllClock, Waveform};

/// A checked design: module definitions, of which one is the top.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// let netlist = Netlist::build("inverter", || output("y", !input("x", bit())))?;
/// assert_eq!(netlist.top().inputs[0].name, "x");
/// assert!(netlist.to_string().contains("y: u1 = not x"));
/// # Ok::<(), cyclane_hdl::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Netlist {
    pub(crate) modules: Vec<Module>,
    pub(crate) warnings: Vec<String>,
    pub(crate) constraints: Vec<constraint::Constraint>,
    pub(crate) shown_name: Option<String>,
}

impl Netlist {
    pub(crate) fn new(modules: Vec<Module>) -> Self {
        Self { modules, warnings: Vec::new(), constraints: Vec::new(), shown_name: None }
    }

    /// Every definition, each before the modules that instantiate it. The top is last.
    pub fn modules(&self) -> &[Module] {
        &self.modules
    }

    /// The module whose ports are the design's pins.
    pub fn top(&self) -> &Module {
        &self.modules[self.modules.len() - 1]
    }

    /// The name of the outermost scope in traces, which is the top's unless another was [given](Self::show_as).
    pub fn shown_name(&self) -> &str {
        self.shown_name.as_ref().unwrap_or(&self.top().name)
    }

    /// What is legal but most likely wrong, one line each: state that can never change, a block
    /// without its reset, logic that can glitch into a synchronizer or an asynchronous reset, such a
    /// reset from another clock, and the clock crossings inside imported parts.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The constraints on the top's pins.
    pub fn constraints(&self) -> &[constraint::Constraint] {
        &self.constraints
    }

    /// Its warnings once it is part of a larger design, where its ports are not pins.
    pub(crate) fn warnings_as_child(&self) -> impl Iterator<Item = String> {
        let lost = (!self.constraints.is_empty()).then(|| {
            format!(
                "the export leaves out the pin constraints of `{}`, which is not the top; set them \
                 with `Export::pin` and `Export::io_standard`",
                self.top().name
            )
        });
        self.warnings.iter().cloned().chain(lost)
    }
}
