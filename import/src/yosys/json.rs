//! What Yosys's `write_json` holds.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use cyclane_hdl::netlist::{DataType, IndexRange};
use cyclane_hdl::{limits, refuse};
use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;

use super::origin::{Origin, Role};

#[derive(Deserialize)]
pub struct Design {
    pub modules: IndexMap<String, Module>,
    /// The source's escaped identifiers that hold a dot. Yosys writes them like names inside blocks.
    #[serde(skip)]
    pub dotted_names: HashSet<String>,
}

#[derive(Clone, Deserialize)]
pub struct Module {
    pub attributes: Properties,
    pub ports: IndexMap<String, Port>,
    pub cells: IndexMap<String, Cell>,
    pub netnames: IndexMap<String, Net>,
    #[serde(default)]
    pub memories: IndexMap<String, Memory>,
    /// Its place in the design, while that is lowered.
    #[serde(skip)]
    pub index: usize,
    /// The types of those nets and memories that are more than vectors, of which Yosys says nothing.
    #[serde(skip)]
    pub types: HashMap<String, Arc<DataType>>,
}

/// Its ports and its initial values are cells, which name it in their `MEMID`.
#[derive(Clone, Deserialize)]
pub struct Memory {
    pub width: usize,
    pub size: usize,
    pub start_offset: i64,
}

#[derive(Clone, Deserialize)]
pub struct Port {
    pub direction: Direction,
    pub bits: Vec<Bit>,
    #[serde(default)]
    pub signed: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Input,
    Output,
    Inout,
}

#[derive(Clone, Deserialize)]
pub struct Cell {
    #[serde(rename = "type")]
    pub kind: String,
    pub parameters: Properties,
    pub attributes: Properties,
    #[serde(default)]
    pub port_directions: IndexMap<String, Direction>,
    pub connections: IndexMap<String, Vec<Bit>>,
    #[serde(skip)]
    pub origin: Option<Arc<Origin>>,
}

#[derive(Clone, Deserialize)]
pub struct Net {
    pub hide_name: u8,
    pub bits: Vec<Bit>,
    pub attributes: Properties,
    #[serde(default)]
    pub signed: u8,
    /// The lowest index in the source, and whether the indices run as in `[0:7]`.
    #[serde(default)]
    pub offset: i64,
    #[serde(default)]
    pub upto: u8,
    #[serde(skip)]
    pub origin: Option<Arc<Origin>>,
}

/// One bit of a connection. Lists of them start with the least significant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bit {
    Net(usize),
    /// `0`, `1`, `x` or `z`.
    Constant(char),
}

/// A number or a digit in quotes. A derived reader would first make an error for each of the latter.
impl<'de> Deserialize<'de> for Bit {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;
        impl serde::de::Visitor<'_> for Either {
            type Value = Bit;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("a bit")
            }

            fn visit_u64<E>(self, net: u64) -> Result<Bit, E> {
                Ok(Bit::Net(net as usize))
            }

            fn visit_str<E: serde::de::Error>(self, digit: &str) -> Result<Bit, E> {
                digit.parse().map(Bit::Constant).map_err(E::custom)
            }
        }
        deserializer.deserialize_any(Either)
    }
}

/// Parameters or attributes: each a text, or binary digits with the most significant first.
#[derive(Clone, Default, PartialEq, Deserialize)]
pub struct Properties(IndexMap<String, String>);

impl Properties {
    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn set(&mut self, name: &str, text: String) {
        self.0.insert(name.to_owned(), text);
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

impl Bit {
    pub const ZERO: Self = Self::Constant('0');
    pub const ONE: Self = Self::Constant('1');
    pub const FLOATING: Self = Self::Constant('z');

    pub fn of(level: bool) -> Self {
        if level { Self::ONE } else { Self::ZERO }
    }

    pub fn net(self) -> Option<usize> {
        if let Self::Net(net) = self { Some(net) } else { None }
    }
}

impl Cell {
    /// A cell without parameters.
    pub fn new<'a>(
        kind: &str,
        ports: impl IntoIterator<Item = (&'a str, Direction, Vec<Bit>)>,
        origin: Option<Arc<Origin>>,
    ) -> Self {
        let entries =
            ports.into_iter().map(|(name, way, bits)| ((name.into(), way), (name.into(), bits)));
        let ((port_directions, connections), (parameters, attributes)) =
            (entries.unzip(), Default::default());
        Self { kind: kind.to_owned(), parameters, attributes, port_directions, connections, origin }
    }

    pub fn port(&self, name: &str) -> &[Bit] {
        self.connections.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn drives(&self, port: &str) -> bool {
        self.port_directions.get(port) == Some(&Direction::Output)
    }

    pub fn is_signed(&self, port: &str) -> bool {
        self.parameters.flag(&format!("{port}_SIGNED"))
    }

    /// Whether `port` is active while high or, as a clock, at its rising edge.
    pub fn is_active_high(&self, port: &str) -> bool {
        self.parameters.flag(&format!("{port}_POLARITY"))
    }

    /// Its inputs or its outputs, with their bits.
    pub fn ports(&self, direction: Direction) -> impl Iterator<Item = (&str, &[Bit])> {
        let ports = self.port_directions.iter().filter(move |(_, own)| **own == direction);
        ports.map(|(name, _)| (name.as_str(), self.port(name)))
    }

    /// Its file and line as they follow a word in a message, if it has them.
    pub fn place(&self) -> String {
        place(&self.origin)
    }

    pub fn role(&self) -> &Role {
        self.origin.as_ref().map_or(&Role::Plain, |line| &line.role)
    }
}

fn place(origin: &Option<Arc<Origin>>) -> String {
    origin.as_ref().map(|origin| origin.place.to_string()).unwrap_or_default()
}

impl Design {
    /// The module `name`, unless it is a built-in cell, a cell of a device or a black box.
    pub fn definition(&self, name: &str) -> Option<&Module> {
        let module = self.modules.get(name)?;
        (!module.attributes.flag("blackbox") && !module.attributes.flag("whitebox"))
            .then_some(module)
    }

    /// `roots` and the modules below them, each after its children; or a module that nests too deep.
    pub fn children_first<'a>(
        &'a self,
        roots: impl IntoIterator<Item = &'a str>,
    ) -> Result<IndexSet<&'a str>, &'a str> {
        let mut order = IndexSet::new();
        roots.into_iter().try_for_each(|root| self.visit(root, 0, &mut order))?;
        Ok(order)
    }

    fn visit<'a>(
        &'a self,
        name: &'a str,
        depth: usize,
        order: &mut IndexSet<&'a str>,
    ) -> Result<(), &'a str> {
        if let Some(module) = self.definition(name).filter(|_| !order.contains(name)) {
            if depth > limits::HIERARCHY_DEPTH {
                return Err(name);
            }
            module.cells.values().try_for_each(|cell| self.visit(&cell.kind, depth + 1, order))?;
            order.insert(name);
        }
        Ok(())
    }

    /// The generate blocks and named blocks that `name` starts with: `lane[2]` for `lane[2].sum`.
    pub fn blocks_of(&self, mut name: &str) -> Vec<String> {
        let mut blocks = Vec::new();
        loop {
            let ends = name.match_indices(['.', '[']).map(|(end, _)| end).chain([name.len()]);
            let escaped = ends.filter(|&end| self.dotted_names.contains(&name[..end])).max();
            let start = escaped.unwrap_or(0);
            let Some(dot) = name[start..].find('.') else { return blocks };
            blocks.push(name[..start + dot].to_owned());
            name = &name[start + dot + 1..];
        }
    }

    /// The name that the source gives the module `key`, which also stands for its parameters.
    pub fn source_name<'a>(&'a self, key: &'a str) -> &'a str {
        let own = self.modules.get(key).and_then(|module| module.attributes.text("hdlname"));
        own.unwrap_or(key).trim_start_matches('\\')
    }
}

impl Module {
    pub fn ports(&self, direction: Direction) -> impl Iterator<Item = (&str, &Port)> {
        let all = self.ports.iter().map(|(name, port)| (name.as_str(), port));
        all.filter(move |(_, port)| port.direction == direction)
    }

    /// A number from which on no net is in use.
    pub fn first_free_net(&self) -> usize {
        let named = self.netnames.values().map(|net| &net.bits);
        let all = named.chain(self.cells.values().flat_map(|cell| cell.connections.values()));
        all.flatten().filter_map(|bit| bit.net()).max().map_or(0, |last| last + 1)
    }

    /// The nets of the source, without those that were made on the way.
    pub fn named_nets(&self) -> impl Iterator<Item = (&String, &Net)> {
        self.netnames.iter().filter(|(_, net)| net.hide_name == 0)
    }

    /// Those of them that last, unlike the variables of calls.
    pub fn source_nets(&self) -> impl Iterator<Item = (&String, &Net)> {
        self.named_nets().filter(|(name, net)| !net.bits.is_empty() && !name.contains("$func$"))
    }

    /// A net of the source that holds `bit`.
    pub fn net_of(&self, bit: Option<&Bit>) -> Option<(&String, &Net)> {
        self.named_nets().find(|(_, net)| bit.is_some_and(|bit| net.bits.contains(bit)))
    }

    /// The name of that net, for a message.
    pub fn name_of(&self, bit: Option<&Bit>) -> String {
        self.net_of(bit).map_or("a signal".to_owned(), |(name, _)| format!("`{name}`"))
    }

    /// How the source selects from the net `name` the bits between its `ends`.
    pub fn part_name(&self, name: &str, ends: [Bit; 2]) -> String {
        let net = self.netnames.get(name).filter(|net| net.bits.len() > 1);
        let selectors = net.and_then(|net| {
            let [one, other] = ends.map(|bit| net.bits.iter().position(|&own| own == bit));
            Some(self.data_type(name, net).selectors(one?.min(other?)..one?.max(other?) + 1))
        });
        name.to_owned() + &selectors.unwrap_or_default()
    }

    /// The type of `net`, which has this `name`.
    pub fn data_type(&self, name: &str, net: &Net) -> Arc<DataType> {
        let declared = self.types.get(name).filter(|own| own.shape.width == net.bits.len());
        declared.cloned().unwrap_or_else(|| {
            let range = IndexRange::upwards(net.offset, net.bits.len());
            let reversed = IndexRange { left: range.right, right: range.left };
            DataType::vector(if net.upto == 1 { reversed } else { range }, net.signed == 1).into()
        })
    }

    /// The name of that net, and where it is declared.
    pub fn declaration_of(&self, bit: Option<&Bit>) -> String {
        self.name_of(bit) + &self.place_of(self.net_of(bit).map_or("", |(name, _)| name))
    }

    /// Where the net `name` is declared, in the form of [`Cell::place`].
    pub fn place_of(&self, name: &str) -> String {
        self.netnames.get(name).map(|net| place(&net.origin)).unwrap_or_default()
    }
}
