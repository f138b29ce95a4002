//! Registers and latches.

use std::collections::HashMap;

use cyclane_hdl::frontend;
use cyclane_hdl::prelude::*;
use indexmap::IndexSet;

use super::nets::Nets;
use crate::yosys::{Bit, Cell};

/// The asynchronous branches of one process that are read back.
const MOST_LOADS: usize = 12;

/// An asynchronous branch of a process: its signal, the level at which that acts, and the value.
struct Load {
    signal: Bit,
    level: bool,
    value: Vec<Bit>,
}

/// The multiplexers and inverters of a module, by the bits of their results, each with its place among those.
pub type Multiplexers<'a> = HashMap<Bit, (&'a Cell, usize)>;

/// They are listed only if a register needs them.
pub fn multiplexers<'a>(nets: &Nets<'a>) -> Multiplexers<'a> {
    let are_needed = nets.module.cells.values().any(|cell| cell.kind == "$dffsr");
    let cells = nets
        .module
        .cells
        .values()
        .filter(|cell| are_needed && matches!(&*cell.kind, "$mux" | "$not"));
    cells
        .flat_map(|cell| cell.port("Y").iter().zip(0..).map(move |(&bit, at)| (bit, (cell, at))))
        .collect()
}

pub fn is_register(cell: &Cell) -> bool {
    matches!(&*cell.kind, "$dff" | "$adff" | "$aldff" | "$dffsr")
}

pub fn register(nets: &Nets<'_>, cell: &Cell, multiplexers: &Multiplexers<'_>) -> Signal {
    let one = |port: &str, value| Load {
        signal: cell.port(port)[0],
        level: cell.is_active_high(port),
        value,
    };
    let mut loads = match &*cell.kind {
        "$adff" => vec![one("ARST", reset_value(cell))],
        "$aldff" => {
            let load = |&signal: &Bit| Load { signal, ..one("ALOAD", cell.port("AD").to_vec()) };
            cell.port("ALOAD").iter().map(load).collect()
        }
        "$dffsr" => {
            let ports = ["SET", "CLR"];
            let levels = ports.map(|port| cell.is_active_high(port));
            let found =
                branches(multiplexers, ports.map(|port| cell.port(port).to_vec()), levels, 0);
            found.unwrap_or_else(|| {
                let (name, place) = (nets.module.name_of(cell.port("Q").first()), cell.place());
                refuse(format!("Yosys has merged the asynchronous branches of {name}{place}; write one with a constant"))
            })
        }
        _ => Vec::new(),
    };
    if let Some(open) = loads.iter().find(|load| !load.level && nets.floats(&load.signal)) {
        let name = nets.module.name_of(Some(&open.signal));
        refuse(format!("nothing drives the reset {name}{}; tie it to 1", cell.place()));
    }

    // Without an initial value it starts as its first branch would leave it.
    let first = |index: usize| loads.first().map_or(Bit::ZERO, |load| load.value[index]);
    let digits = cell.port("Q").iter().enumerate();
    let initial = Vec::from_iter(digits.map(|(index, bit)| match nets.initial(bit) {
        Some(digit) => digit == b'1',
        None => first(index) == Bit::ONE,
    }));
    let restores = |(index, &is_one): (usize, &bool)| match first(index) {
        Bit::Constant('x') => true,
        bit => bit == Bit::of(is_one),
    };
    let is_reset = !loads.is_empty() && initial.iter().enumerate().all(restores);
    let (domain, initial) =
        (nets.clock_of(cell), constant(Bits::from_fn(initial.len(), |at| initial[at])));
    let register = if is_reset {
        let Load { signal, level, .. } = loads.remove(0);
        let kind = if level { Reset::AsyncHigh } else { Reset::AsyncLow };
        domain.reset_by(nets.read(&[signal]), kind).run(|| Reg::with_reset(initial))
    } else {
        domain.run(|| Reg::new(initial))
    };
    for Load { signal, level, value } in loads {
        let signal = nets.read(&[signal]);
        frontend::add_load(*register, if level { signal } else { !signal }, nets.read(&value));
    }
    register.set(nets.read(cell.port("D")));
    *register
}

/// The branches behind the bits that `set` and `clear` a register, the first of them first. `are_high`
/// has the active level of each of the two.
///
/// Yosys makes a chain of multiplexers of each, which would follow the branches' levels. A simulator
/// acts only at their edges, so the branches are needed as they were written.
fn branches(
    multiplexers: &Multiplexers<'_>,
    [set, clear]: [Vec<Bit>; 2],
    are_high: [bool; 2],
    depth: usize,
) -> Option<Vec<Load>> {
    let is_idle = |bits: &[Bit], is_high: bool| {
        bits.iter().all(|&bit| bit == Bit::Constant('x') || bit == Bit::of(!is_high))
    };
    if is_idle(&set, are_high[0]) && is_idle(&clear, are_high[1]) {
        return Some(Vec::new());
    }
    // Yosys turns a multiplexer of two one-bit constants into its select, or into an inverter.
    let select = |bit: &Bit| match multiplexers.get(bit) {
        Some((cell, _)) if cell.kind == "$mux" => Some((0, cell.port("S")[0])),
        Some((cell, at)) => Some((1, *cell.port("A").get(*at)?)),
        None => bit.net().map(|_| (1, *bit)),
    };
    let mut selects = Vec::from_iter(set.iter().chain(&clear).filter_map(select));
    selects.sort_by_key(|&(rank, _)| rank);
    let selects = IndexSet::<Bit>::from_iter(selects.into_iter().map(|(_, select)| select));
    let tried = selects.into_iter().take(if depth < MOST_LOADS { 2 } else { 0 });
    tried.flat_map(|signal| [(signal, true), (signal, false)]).find_map(|(signal, level)| {
        let at = |bits: &[Bit], level: bool| {
            let chosen = |&bit: &Bit| match multiplexers.get(&bit) {
                _ if select(&bit).is_none_or(|(_, own)| own != signal) => bit,
                Some((cell, at)) if cell.kind == "$mux" => {
                    cell.port(if level { "B" } else { "A" })[*at]
                }
                inverter => Bit::of(level != inverter.is_some()),
            };
            Vec::from_iter(bits.iter().map(chosen))
        };
        // In a branch, one of the two is the inverse of the other, and so no multiplexer.
        let [mut value, inverse] = [&set, &clear].map(|bits| at(bits, level));
        if inverse.iter().any(|bit| select(bit).is_some_and(|(rank, _)| rank == 0)) {
            return None;
        }
        for bit in value.iter_mut().filter(|_| !are_high[0]) {
            *bit = bit.net().is_none().then(|| Bit::of(*bit == Bit::ZERO))?;
        }
        let mut others = branches(
            multiplexers,
            [&set, &clear].map(|bits| at(bits, !level)),
            are_high,
            depth + 1,
        )?;
        others.insert(0, Load { signal, level, value });
        Some(others)
    })
}

/// `passes_clock` says that its data is a clock, which must not come a round late.
pub fn latch(nets: &Nets<'_>, cell: &Cell, passes_clock: bool, is_blocking: bool) -> Signal {
    let active = |port: &str| nets.active(cell, port, cell.port(port));
    let (mut is_open, mut data) = (active("EN"), nets.read(cell.port("D")));
    let never_holds = is_open.value().is_some_and(|level| level.bit(0));
    let held = Wire::new(data);
    match &*cell.kind {
        "$adlatch" => {
            data = mux(active("ARST"), nets.read(&reset_value(cell)), data);
            is_open |= active("ARST");
        }
        "$dlatchsr" => {
            let (set, clear) = (active("SET"), active("CLR"));
            data = (if never_holds { data } else { mux(is_open, data, *held) } | set) & !clear;
            is_open |= (set | clear).any();
        }
        _ => {}
    }
    let value = if never_holds {
        data
    } else {
        let latch = cyclane_hdl::latch(is_open, data, nets.initial_value(cell.port("Q")));
        if is_blocking {
            frontend::make_blocking(latch);
        }
        latch
    };
    held.set(value);
    if passes_clock { mux(is_open, data, value) } else { value }
}

fn reset_value(cell: &Cell) -> Vec<Bit> {
    let digits = cell.parameters.digits("ARST_VALUE").into_iter().chain(std::iter::repeat(b'0'));
    digits.take(cell.port("Q").len()).map(|digit| Bit::Constant(digit.into())).collect()
}
