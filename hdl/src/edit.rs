//! Changes to a finished netlist that leave its logic as it is.

use crate::Netlist;
use crate::netlist::NodeId;

impl Netlist {
    /// Adds a line to the [`warnings`](Self::warnings).
    pub fn add_warning(&mut self, warning: String) {
        self.warnings.push(warning);
    }

    /// Gives a node of the module at index `module` a Verilog attribute.
    pub fn add_attribute(&mut self, module: usize, node: NodeId, name: &str, value: &str) {
        self.modules[module].nodes[node.index()].attributes.push((name.into(), value.into()));
    }

    /// Renames every module. The new names must be distinct.
    pub fn rename_modules(&mut self, rename: impl Fn(&str) -> String) {
        self.modules.iter_mut().for_each(|module| module.name = rename(&module.name));
    }

    /// Gives the top the ports that it has as an [instance](Self::instantiate): a bidirectional pin
    /// becomes an input and two outputs, and a pin that passes a clock on is left out.
    pub fn remove_pads(&mut self) {
        let top = self.modules.last_mut().expect("a netlist has a top");
        top.tristates.clear();
        top.clock_outputs.clear();
    }
}
