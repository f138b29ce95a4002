//! A mapped netlist, as Yosys's `write_json` has it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use cyclane_hdl::tool::ToolError;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

/// Reads the report that `program` left at `path`.
pub(super) fn read<T: DeserializeOwned>(program: &str, path: &Path) -> Result<T, ToolError> {
    serde_json::from_slice(&fs::read(path)?).map_err(|cause| ToolError::Failed {
        program: program.to_owned(),
        output: format!("its report is not as expected: {cause}"),
    })
}

#[derive(Deserialize)]
pub(super) struct Design {
    pub modules: BTreeMap<String, Module>,
}

#[derive(Deserialize)]
pub(super) struct Module {
    attributes: BTreeMap<String, IgnoredAny>,
    pub ports: BTreeMap<String, Wire>,
    pub cells: BTreeMap<String, Cell>,
    pub netnames: BTreeMap<String, Wire>,
}

#[derive(Deserialize)]
pub(super) struct Wire {
    pub bits: Vec<Bit>,
    #[serde(default)]
    pub direction: String,
}

#[derive(Deserialize)]
pub(super) struct Cell {
    #[serde(rename = "type")]
    pub kind: String,
    pub parameters: BTreeMap<String, String>,
    #[serde(default)]
    port_directions: BTreeMap<String, String>,
    pub connections: BTreeMap<String, Vec<Bit>>,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Eq)]
#[serde(untagged)]
pub(super) enum Bit {
    Net(usize),
    Constant(char),
}

impl Design {
    /// The module of this name, unless it is a cell of the device or a black box.
    pub fn own(&self, name: &str) -> Option<&Module> {
        let is_library = |module: &Module| {
            ["blackbox", "whitebox"].iter().any(|&key| module.attributes.contains_key(key))
        };
        self.modules.get(name).filter(|module| !is_library(module))
    }

    /// Adds `name` to `order`, after the modules that it instantiates.
    pub fn visit<'a>(&'a self, name: &'a str, order: &mut Vec<&'a str>) {
        for cell in self.modules[name].cells.values() {
            if self.own(&cell.kind).is_some() && !order.contains(&cell.kind.as_str()) {
                self.visit(&cell.kind, order);
            }
        }
        order.push(name);
    }
}

impl Cell {
    pub fn drives(&self, port: &str) -> bool {
        self.port_directions.get(port).is_some_and(|direction| direction == "output")
    }
}

impl Bit {
    pub fn net(self) -> Option<usize> {
        match self {
            Self::Net(net) => Some(net),
            Self::Constant(_) => None,
        }
    }
}
