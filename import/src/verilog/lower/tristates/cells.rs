//! The cells that stand for tristate nets and for the top's `inout`s.

use cyclane_hdl::frontend::{self, Driver};
use cyclane_hdl::{Signal, constant};
use serde_json::{from_value, json};

use crate::verilog::lower::nets::Nets;
use crate::yosys::{Bit, Cell, Direction, Module, Net};

/// Its inputs are the drivers of the net `Y`, and each has its name in a parameter.
pub const NET: &str = "$cyclane$net";
/// The same for a pin of the top, with one driver.
pub const PAD: &str = "$cyclane$pad";

/// The end of the name of a port that says which bits of another are driven.
pub const DRIVEN: &str = "$driven";

pub fn is_resolver(cell: &Cell) -> bool {
    matches!(&*cell.kind, NET | PAD)
}

pub fn is_buffer(cell: &Cell) -> bool {
    matches!(&*cell.kind, "$tribuf" | "$_TBUF_")
}

/// A [`NET`] or a [`PAD`] that drives `bits`, from `drivers` with their names.
pub fn resolver(
    kind: &str,
    name: &str,
    bits: Vec<Bit>,
    pulls: impl Iterator<Item = Option<bool>>,
    drivers: Vec<(String, Vec<Bit>)>,
) -> Cell {
    let pulls =
        String::from_iter(pulls.map(|pull| pull.map_or('z', |up| if up { '1' } else { '0' })));
    let parameters = json!({ "NAME": name, "PULLS": pulls });
    let cell =
        json!({ "type": kind, "parameters": parameters, "attributes": {}, "connections": {} });
    let mut cell: Cell = from_value(cell).expect("it has the form of a cell");
    for (index, (name, bits)) in drivers.into_iter().enumerate() {
        cell.parameters.set(&format!("A{index}"), name);
        connect(&mut cell, &format!("A{index}"), Direction::Input, bits);
    }
    connect(&mut cell, "Y", Direction::Output, bits);
    cell
}

/// The pull of each bit of such a cell.
pub fn pulls(cell: &Cell) -> Vec<Option<bool>> {
    let digits = cell.parameters.text("PULLS").unwrap_or_default().chars();
    digits.map(|digit| (digit != 'z').then_some(digit == '1')).collect()
}

/// The ports of its drivers, with their bits.
pub fn drivers(cell: &Cell) -> impl Iterator<Item = (&str, &[Bit])> {
    cell.ports(Direction::Input).filter(|(port, _)| !port.ends_with(DRIVEN))
}

/// Its level, and the bits of that which are driven or pulled.
pub fn describe(nets: &Nets<'_>, cell: &Cell) -> [Signal; 2] {
    let driver = |(port, bits): (&str, &[Bit])| {
        let enable = match cell.port(&format!("{port}{DRIVEN}")) {
            [first, others @ ..] if others.iter().all(|bit| bit == first) => nets.read(&[*first]),
            enables => nets.read(enables),
        };
        Driver::new(cell.parameters.text(port).unwrap_or_default(), nets.read(bits), enable)
    };
    let (name, pulls) = (cell.parameters.text("NAME").unwrap_or_default(), pulls(cell));
    let drivers = Vec::from_iter(drivers(cell).map(driver));
    let [level, driven] = match &*cell.kind {
        PAD => frontend::pad(name, nets.module.ports[name].signed == 1, &drivers[0], &pulls),
        _ => frontend::resolve(name, &drivers, &pulls),
    };
    [level, driven | constant(cyclane_hdl::Bits::from_fn(pulls.len(), |bit| pulls[bit].is_some()))]
}

pub fn connect(cell: &mut Cell, port: &str, direction: Direction, bits: Vec<Bit>) {
    cell.port_directions.insert(port.to_owned(), direction);
    cell.connections.insert(port.to_owned(), bits);
}

/// A net that holds the `initial` digits of `bits`, the most significant first.
pub fn initial_net(bits: Vec<Bit>, initial: String) -> Net {
    let net = json!({ "hide_name": 1, "bits": [], "attributes": { "init": initial } });
    Net { bits, ..from_value(net).expect("it has the form of a net") }
}

/// Hands out the bits that a module does not have yet.
pub struct FreshBits(usize);

impl FreshBits {
    pub fn of(module: &Module) -> Self {
        let connections = module.cells.values().flat_map(|cell| cell.connections.values());
        let nets = module.netnames.values().map(|net| &net.bits);
        let all = connections.chain(nets).chain(module.ports.values().map(|port| &port.bits));
        Self(all.flatten().filter_map(|bit| bit.net()).max().unwrap_or(0))
    }

    pub fn take(&mut self) -> Bit {
        self.0 += 1;
        Bit::Net(self.0)
    }
}
