//! What an AXI master can reach, and the registers behind a slave.

use std::collections::BTreeMap;

use cyclane_hdl::registers::{Access, Field, RegisterMap};

use super::xml::{Element, leaf, named, spirit};
use crate::platform::{Interface, Protocol};

/// The bytes that `bus` can address, and the bits of its words.
fn size(bus: &Interface) -> [Element; 2] {
    let address = bus.width(&["awaddr", "araddr"]).unwrap_or(0).min(64);
    // A `long` has 64 bits and a sign, so a large range is counted in units of 2^40.
    let range = match address.checked_sub(40) {
        Some(rest) => format!("{}T", 1_u64 << rest),
        None => (1_u64 << address).to_string(),
    };
    let width = bus.width(&["wdata", "rdata"]).unwrap_or(32).to_string();
    [("range", range), ("width", width)]
        .map(|(name, value)| leaf(name, value).attribute("spirit:format", "long"))
}

pub fn space(master: &Interface) -> Element {
    named("addressSpace", &master.name).with(size(master))
}

pub fn map(slave: &Interface) -> Element {
    let is_registers = slave.protocol == Protocol::Lite || slave.registers.is_some();
    let (name, usage) = if is_registers { ("registers", "register") } else { ("memory", "memory") };
    let block = named("addressBlock", name)
        .with([leaf("baseAddress", 0)])
        .with(size(slave))
        .with([leaf("usage", usage)])
        .with(slave.registers.into_iter().flat_map(registers));
    named("memoryMap", &slave.name).with([block])
}

/// Fields that share an offset form a register, which has the name of its field if that is alone.
fn registers(map: RegisterMap) -> impl Iterator<Item = Element> {
    let mut words: BTreeMap<usize, Vec<FieldSlice>> = BTreeMap::new();
    for field in map.elements() {
        for (index, low) in (0..field.width).step_by(32).enumerate() {
            let ending = if field.width > 32 { ["_LOW", "_HIGH"][index] } else { "" };
            let (width, initial) = ((field.width - low).min(32), (field.initial >> low) as u32);
            let slice = FieldSlice { name: format!("{field}{ending}"), field, width, initial };
            words.entry(field.offset + 4 * index).or_default().push(slice);
        }
    }
    words.into_iter().map(|(offset, slices)| {
        let name = match &slices[..] {
            [only] => only.name.clone(),
            _ => format!("REGISTER_{offset:02X}"),
        };
        let initial =
            slices.iter().fold(0, |word, slice| word | slice.initial << slice.field.shift);
        named("register", name)
            .with([leaf("addressOffset", format!("{offset:#x}")), leaf("size", 32)])
            .with([spirit("reset").with([leaf("value", format!("{initial:#x}"))])])
            .with(slices.iter().map(FieldSlice::element))
    })
}

/// The part of a field that lies in one register.
struct FieldSlice {
    name: String,
    field: Field,
    width: usize,
    initial: u32,
}

impl FieldSlice {
    fn element(&self) -> Element {
        let (is_volatile, access) = match self.field.access {
            Access::Setting => (false, "read-write"),
            Access::Status => (true, "read-only"),
            Access::Command => (false, "write-only"),
            Access::Event => (true, "read-write"),
        };
        let Field { about, shift, access: kind, .. } = self.field;
        let words =
            about.split(|c: char| c == ' ' || c.is_control()).filter(|word| !word.is_empty());
        named("field", &self.name)
            .with([leaf("description", Vec::from_iter(words).join(" "))])
            .with([leaf("bitOffset", shift), leaf("bitWidth", self.width)])
            .with([leaf("volatile", is_volatile), leaf("access", access)])
            .with((kind == Access::Event).then(|| leaf("modifiedWriteValue", "oneToClear")))
    }
}
