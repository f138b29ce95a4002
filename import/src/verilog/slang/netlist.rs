//! What a netlist from slang lacks, beside one from `read_verilog`.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::selections;
use crate::verilog::lower::{in_module, two_drivers};
use crate::verilog::rewrite::{ANY_RESET, Sources, own_name};
use crate::verilog::rtlil::SHARED;
use crate::yosys::{Bit, Cell, Design, Module, Origin, Role};

/// Gives nets their lines and signs, and registers their resets. Refuses a variable that is read
/// after several processes have set it.
pub fn complete(design: &mut Design, sources: &Sources) -> Result<(), String> {
    let names = Vec::from_iter(design.modules.keys().map(|it| design.source_name(it).to_owned()));
    for (module, definition) in design.modules.values_mut().zip(names) {
        let declared = sources.findings.declared.get(&definition);
        for (name, net) in module.netnames.iter_mut().filter(|(_, net)| net.hide_name == 0) {
            let Some(own) = declared.and_then(|all| all.get(own_name(name))) else { continue };
            let place = own.place.clone();
            net.origin = Some(Arc::new(Origin { place, role: Role::Plain, step: 0 }));
            net.signed = own.is_signed.into();
            if let Some(port) = module.ports.get_mut(name) {
                port.signed = net.signed;
            }
        }
        separate_resets(module);
        module.cells.values_mut().for_each(reset_to_constant);
        selections::expand(module);
        refuse_shared(module).map_err(|message| in_module(&definition, &message))?;
    }
    Ok(())
}

/// Gives a register with several resets a load for each, as the edge of each runs its block.
fn separate_resets(module: &mut Module) {
    let nets = module.netnames.iter().filter(|(name, _)| name.ends_with(ANY_RESET));
    let any: HashSet<&[Bit]> = nets.map(|(_, net)| &net.bits[..]).collect();
    let gates =
        module.cells.values().filter(|it| it.kind == "$reduce_or" && any.contains(it.port("Y")));
    let resets: HashMap<_, _> =
        gates.map(|it| (it.port("Y").to_vec(), it.port("A").to_vec())).collect();
    for cell in module.cells.values_mut().filter(|cell| cell.kind == "$aldff") {
        if let Some(all) = resets.get(cell.port("ALOAD")) {
            cell.connections["ALOAD"] = all.clone();
        }
    }
}

/// Makes a reset of the asynchronous load of a constant.
fn reset_to_constant(cell: &mut Cell) {
    if cell.kind != "$aldff" || cell.port("ALOAD").len() != 1 {
        return;
    }
    let digit = |bit: &Bit| if let Bit::Constant(digit) = bit { Some(*digit) } else { None };
    let Some(value) = cell.port("AD").iter().rev().map(digit).collect() else { return };
    let polarity = u8::from(cell.is_active_high("ALOAD")).to_string();
    cell.kind = "$adff".to_owned();
    cell.parameters.set("ARST_VALUE", value);
    cell.parameters.set("ARST_POLARITY", polarity);
    cell.connections.shift_remove("AD");
    cell.port_directions.shift_remove("AD");
    let (bits, direction) =
        (cell.connections.shift_remove("ALOAD"), cell.port_directions.shift_remove("ALOAD"));
    cell.connections.extend(bits.map(|bits| ("ARST".to_owned(), bits)));
    cell.port_directions.extend(direction.map(|direction| ("ARST".to_owned(), direction)));
}

fn refuse_shared(module: &Module) -> Result<(), String> {
    let mut shared =
        module.netnames.iter().filter(|(_, net)| net.attributes.flag(SHARED)).peekable();
    if shared.peek().is_none() {
        return Ok(());
    }
    let connections = module.cells.values().flat_map(|cell| cell.connections.values());
    let used: HashSet<&Bit> =
        connections.chain(module.ports.values().map(|port| &port.bits)).flatten().collect();
    let is_used = |bit: &Bit| bit.net().is_some() && used.contains(bit);
    match shared.find(|(_, net)| net.bits.iter().any(is_used)) {
        Some((name, _)) => Err(two_drivers(&format!("`{name}`{}", module.place_of(name)))),
        None => Ok(()),
    }
}
