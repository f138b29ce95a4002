//! Tristates and `inout`s, as a design without either.
//!
//! First each net [gets one driver](sharing): a cell that resolves those that it had. Then each bit
//! whose `z` matters [gets a second bit](floating), which says that it is driven. The cells that
//! remain of this are described by the builder's own tristates.

mod cells;
mod floating;
mod flow;
mod refusals;
mod sharing;

use indexmap::IndexSet;

pub use self::cells::{FreshBits, describe, is_resolver};
use crate::yosys::{Bit, Cell, Design, Module};

/// The attribute by which a front end marks each net that is pulled, is or leads to an `inout`, or
/// has several drivers.
pub const SHARED_NET: &str = "cyclane_shared_net";
/// Its attribute for those that are pulled.
pub const PULLED: &str = "cyclane_pulled";
/// Its kind of cell for an assignment of `A` to such a net `Y`.
pub const DRIVER: &str = "cyclane$driver";
/// The ends of the names of its wires whose bits are pulled down, and up.
pub const PULLS: [&str; 2] = ["$cyclane_pulldown", "$cyclane_pullup"];
/// That of its wires which follow a `wand`.
pub const WIRED_AND: &str = "$cyclane_wand";

/// `order` has each module after its children.
pub fn remove(design: &mut Design, order: &IndexSet<String>) -> Result<(), String> {
    let floats = |bits: &Vec<Bit>| bits.contains(&Bit::FLOATING);
    let drives_z = |cell: &Cell| {
        cells::is_buffer(cell)
            || cell.parameters.text("ARST_VALUE").is_some_and(|digits| digits.contains('z'))
            || cell.connections.values().any(floats)
    };
    let has_tristates = |module: &Module| {
        module.netnames.values().any(|net| net.attributes.flag(SHARED_NET))
            || module.ports.values().any(|port| floats(&port.bits))
            || module.cells.values().any(drives_z)
    };
    if design.modules.values().any(has_tristates) {
        sharing::resolve_nets(design, order)?;
        floating::add_enables(design)?;
    }
    Ok(())
}
