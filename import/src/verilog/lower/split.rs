//! Cells and ports of several bits, as one for each bit.

use indexmap::IndexMap;

use crate::yosys::{Bit, Cell, Design, Module, Port};

/// Cells in which each bit of the result follows the same bit of the operands.
const BITWISE: [&str; 8] = ["$pos", "$not", "$and", "$or", "$xor", "$xnor", "$mux", "$pmux"];
/// Cells in which it follows that bit and those below.
const CARRYING: [&str; 6] = ["$add", "$sub", "$neg", "$mul", "$shl", "$sshl"];

/// The bits of a result that no net takes.
const UNUSED: Bit = Bit::Constant('-');

pub fn is_possible(cell: &Cell) -> bool {
    let used = cell.port("Y").iter().filter(|bit| is_used(bit)).count();
    used > 1 && BITWISE.iter().chain(&CARRYING).any(|&kind| kind == cell.kind)
}

/// Whether a net takes this bit of a cell's result.
pub fn is_used(bit: &Bit) -> bool {
    *bit != UNUSED
}

pub fn cell(module: &mut Module, name: &str) {
    let whole = module.cells.swap_remove(name).expect("it is a cell of the module");
    let width = whole.port("Y").len();
    for (index, &result) in whole.port("Y").iter().enumerate() {
        let mut part = whole.clone();
        let is_bitwise = BITWISE.contains(&&*whole.kind);
        for (port, bits) in &mut part.connections {
            let above = bits.last().copied().filter(|_| whole.is_signed(port)).unwrap_or(Bit::ZERO);
            *bits = match (port.as_str(), &*whole.kind) {
                ("S", _) | ("B", "$shl" | "$sshl") => continue,
                ("B", "$pmux") => bits.iter().skip(index).step_by(width).copied().collect(),
                _ if is_bitwise => vec![bits.get(index).copied().unwrap_or(above)],
                ("Y", _) => {
                    (0..=index).map(|at| if at == index { result } else { UNUSED }).collect()
                }
                _ => bits.iter().take(index + 1).copied().collect(),
            };
        }
        module.cells.insert(format!("{name}[{index}]"), part);
    }
}

/// Splits the port in the module `name` and in all its instances. The net keeps the port's name.
pub fn port(design: &mut Design, name: &str, port: &str) {
    let width = design.modules[name].ports[port].bits.len();
    let part = |whole: &Port, index| Port { bits: vec![whole.bits[index]], signed: 0, ..*whole };
    replace(&mut design.modules[name].ports, port, width, part);
    let cells = design.modules.values_mut().flat_map(|module| module.cells.values_mut());
    for cell in cells.filter(|cell| cell.kind == name) {
        replace(&mut cell.port_directions, port, width, |&direction, _| direction);
        replace(&mut cell.connections, port, width, |bits, at| {
            Vec::from_iter(bits.get(at).copied())
        });
    }
}

/// Puts an entry for each bit in the place of `port`.
fn replace<T>(
    entries: &mut IndexMap<String, T>,
    port: &str,
    width: usize,
    part: impl Fn(&T, usize) -> T,
) {
    if let Some(whole) = entries.shift_remove(port) {
        entries.extend((0..width).map(|index| (format!("{port}[{index}]"), part(&whole, index))));
    }
}
