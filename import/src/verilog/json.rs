//! What Yosys's `write_json` holds.

use std::sync::Arc;

use cyclane_hdl::{Bits, refuse};
use indexmap::IndexMap;
use serde::Deserialize;

use super::source::{Line, Role, Sources};

#[derive(Deserialize)]
pub(super) struct Design {
    pub modules: IndexMap<String, Module>,
}

#[derive(Deserialize)]
pub(super) struct Module {
    pub attributes: Properties,
    pub ports: IndexMap<String, Port>,
    pub cells: IndexMap<String, Cell>,
    pub netnames: IndexMap<String, Net>,
    #[serde(default)]
    pub memories: IndexMap<String, Memory>,
}

/// Its ports and its initial values are cells, which name it in their `MEMID`.
#[derive(Deserialize)]
pub(super) struct Memory {
    pub width: usize,
    pub size: usize,
    pub start_offset: i64,
}

#[derive(Deserialize)]
pub(super) struct Port {
    pub direction: Direction,
    pub bits: Vec<Bit>,
    #[serde(default)]
    pub signed: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Direction {
    Input,
    Output,
    Inout,
}

#[derive(Clone, Deserialize)]
pub(super) struct Cell {
    #[serde(rename = "type")]
    pub kind: String,
    pub parameters: Properties,
    pub attributes: Properties,
    #[serde(default)]
    pub port_directions: IndexMap<String, Direction>,
    pub connections: IndexMap<String, Vec<Bit>>,
    #[serde(skip)]
    pub line: Option<Arc<Line>>,
}

#[derive(Deserialize)]
pub(super) struct Net {
    pub hide_name: u8,
    pub bits: Vec<Bit>,
    pub attributes: Properties,
    #[serde(default)]
    pub signed: u8,
    #[serde(skip)]
    pub line: Option<Arc<Line>>,
}

/// One bit of a connection. Lists of them start with the least significant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(untagged)]
pub(super) enum Bit {
    Net(usize),
    /// `0`, `1`, `x` or `z`.
    Constant(char),
}

/// Parameters or attributes: each a text, or binary digits with the most significant first.
#[derive(Clone, Deserialize)]
pub(super) struct Properties(IndexMap<String, String>);

impl Properties {
    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// Its digits, the least significant first.
    pub fn digits(&self, name: &str) -> Vec<u8> {
        self.text(name).unwrap_or_default().bytes().rev().collect()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.text(name).is_some_and(|digits| digits.contains('1'))
    }

    pub fn number(&self, name: &str) -> usize {
        usize::from_str_radix(self.text(name).unwrap_or("0"), 2)
            .unwrap_or_else(|_| refuse(format!("Yosys gives no number for {name}")))
    }
}

/// `digits` as a number, in which an unknown one is zero.
pub(super) fn known(digits: &[u8]) -> Bits {
    Bits::from_fn(digits.len(), |index| digits[index] == b'1')
}

impl Cell {
    pub fn port(&self, name: &str) -> &[Bit] {
        self.connections.get(name).map_or(&[], Vec::as_slice)
    }

    /// Its inputs or its outputs, with their bits.
    pub fn ports(&self, direction: Direction) -> impl Iterator<Item = (&str, &[Bit])> {
        let ports = self.port_directions.iter().filter(move |(_, own)| **own == direction);
        ports.map(|(name, _)| (name.as_str(), self.port(name)))
    }

    /// Its file and line as they follow a word in a message, if it has them.
    pub fn place(&self) -> String {
        place(&self.line)
    }

    pub fn role(&self) -> &Role {
        self.line.as_ref().map_or(&Role::Plain, |line| &line.role)
    }
}

impl Net {
    pub fn place(&self) -> String {
        place(&self.line)
    }
}

fn place(line: &Option<Arc<Line>>) -> String {
    line.as_ref().map(|line| line.place.to_string()).unwrap_or_default()
}

impl Design {
    /// Gives each cell and net the line that it comes from.
    pub fn locate(&mut self, sources: &Sources) {
        let line = |attributes: &Properties| {
            sources.find_line(attributes.text("src")?).map(|(_, line, _)| line.clone())
        };
        for module in self.modules.values_mut() {
            module.cells.values_mut().for_each(|cell| cell.line = line(&cell.attributes));
            module.netnames.values_mut().for_each(|net| net.line = line(&net.attributes));
        }
    }

    /// The name that the source gives the module `key`, which also stands for its parameters.
    pub fn source_name<'a>(&'a self, key: &'a str) -> &'a str {
        let own = self.modules.get(key).and_then(|module| module.attributes.text("hdlname"));
        own.unwrap_or(key).trim_start_matches('\\')
    }
}

impl Module {
    /// The nets of the source, without those that were made on the way.
    pub fn named_nets(&self) -> impl Iterator<Item = (&String, &Net)> {
        self.netnames.iter().filter(|(name, net)| net.hide_name == 0 && !Sources::is_own(name))
    }

    /// A net of the source that holds `bit`.
    pub fn net_of(&self, bit: Option<&Bit>) -> Option<(&String, &Net)> {
        self.named_nets().find(|(_, net)| bit.is_some_and(|bit| net.bits.contains(bit)))
    }

    /// The name of that net, for a message.
    pub fn name_of(&self, bit: Option<&Bit>) -> String {
        self.net_of(bit).map_or("a signal".to_owned(), |(name, _)| format!("`{name}`"))
    }

    /// The name of that net, and where it is declared.
    pub fn declaration_of(&self, bit: Option<&Bit>) -> String {
        self.name_of(bit) + &self.net_of(bit).map(|(_, net)| net.place()).unwrap_or_default()
    }
}
