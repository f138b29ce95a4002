//! What Yosys's `write_json` holds.

use indexmap::IndexMap;
use serde::Deserialize;

use crate::{Bits, refuse};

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

#[derive(Deserialize)]
pub(super) struct Cell {
    #[serde(rename = "type")]
    pub kind: String,
    pub parameters: Properties,
    pub attributes: Properties,
    #[serde(default)]
    pub port_directions: IndexMap<String, Direction>,
    pub connections: IndexMap<String, Vec<Bit>>,
}

#[derive(Deserialize)]
pub(super) struct Net {
    pub hide_name: u8,
    pub bits: Vec<Bit>,
    pub attributes: Properties,
    #[serde(default)]
    pub signed: u8,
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
#[derive(Deserialize)]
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

    /// Its file and line as the end of a message, if it has them.
    pub fn place(&self) -> String {
        let first = self.attributes.text("src").and_then(|spans| spans.split('|').next());
        let place = |(file, span): (&str, &str)| {
            format!(" ({file}:{})", span.split('.').next().unwrap_or(span))
        };
        first.and_then(|first| first.rsplit_once(':')).map(place).unwrap_or_default()
    }
}

impl Module {
    /// The name of a net that holds `bit`, for a message.
    pub fn name_of(&self, bit: Option<&Bit>) -> String {
        let holds = |net: &Net| net.hide_name == 0 && bit.is_some_and(|bit| net.bits.contains(bit));
        let found = self.netnames.iter().find(|(_, net)| holds(net));
        found.map_or("a signal".to_owned(), |(name, _)| format!("`{name}`"))
    }
}
