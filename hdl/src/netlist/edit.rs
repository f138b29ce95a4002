//! Changes to a finished netlist that leave its logic as it is.

use super::constraint::Constraint;
use super::{Netlist, NodeId};
use crate::names::Namespace;

impl Netlist {
    /// Adds a line to the [`warnings`](Self::warnings).
    pub fn add_warning(&mut self, warning: String) {
        self.warnings.push(warning);
    }

    /// Constrains a pin of the top.
    pub fn add_constraint(&mut self, constraint: Constraint) {
        self.constraints.push(constraint);
    }

    /// Gives a node of the module at index `module` a Verilog attribute.
    pub fn add_attribute(&mut self, module: usize, node: NodeId, name: &str, value: &str) {
        self.modules[module][node].attributes.push((name.into(), value.into()));
    }

    /// Renames every module, and numbers the names that would be equal. The top chooses first.
    pub fn rename_modules(&mut self, rename: impl Fn(&str) -> String) {
        let mut names = Namespace::default();
        for module in self.modules.iter_mut().rev() {
            module.name = names.claim(&rename(&module.name));
        }
    }

    /// Has traces call the top `name`. A selection takes both its names.
    pub fn show_as(&mut self, name: &str) {
        self.shown_name = Some(name.to_owned());
    }

    /// Gives the top the ports that it has as an [instance](Self::instantiate): a bidirectional pin
    /// becomes its inputs and outputs, and a forwarded clock is left out.
    pub fn remove_pads(&mut self) {
        let top = self.modules.last_mut().expect("a netlist has a top");
        top.tristates.clear();
        top.clock_outputs.clear();
    }
}
