//! System tasks and assertions, from `$print` cells.

use std::cmp::Reverse;

use cyclane_hdl::frontend;
use cyclane_hdl::netlist::{CheckKind, Format, Piece, Style};
use cyclane_hdl::prelude::*;

use super::nets::{Nets, warn};
use crate::yosys::{Bit, Cell, Module, Role, SystemTask};

/// The clock of a `$print`, if it has one.
pub fn clock(cell: &Cell) -> Option<&Bit> {
    cell.port("TRG").get(task(cell)?.clock).or(cell.port("TRG").first())
}

/// The clock for the tasks of a `top` that has none. It is a pin only if there are any.
pub fn own_clock(top: &Module) -> Domain {
    if top.ports.contains_key("clk") { Domain::new("clk_of_tasks") } else { Domain::current() }
}

fn task(cell: &Cell) -> Option<&SystemTask> {
    match cell.role() {
        Role::Task(task) if cell.kind == "$print" => Some(task),
        _ => None,
    }
}

/// Describes the `$print` cells of a module, in the order in which their statements run.
pub fn describe(nets: &Nets<'_>) {
    let mut cells = Vec::new();
    for (name, cell) in nets.module.cells.iter().filter(|(_, cell)| is_task(cell)) {
        // Yosys numbers the cells as it goes through the statements.
        let number = name.rsplit('$').next().and_then(|number| number.parse::<u64>().ok());
        match task(cell) {
            Some(task) => cells.push((number, cell, task)),
            None => warn(format!("a system task or an assertion is left out{}", cell.place())),
        }
    }
    cells.sort_by_key(|&(number, ..)| number);
    let priority =
        |cell: &Cell| Vec::from_iter(cell.parameters.digits("PRIORITY").into_iter().rev());
    let processes = cells.chunk_by(|&(_, earlier, one), &(_, later, other)| {
        Reverse(priority(earlier)) < Reverse(priority(later))
            && one.process.zip(other.process).is_none_or(|(one, other)| one == other)
    });
    for process in processes {
        // A process goes no further than its `$finish`.
        let mut goes_on = Signal::from(true);
        for &(_, cell, task) in process {
            let is_reached = describe_one(nets, cell, task, goes_on);
            if task.kind.is_ending() {
                goes_on &= !is_reached;
            }
        }
    }
}

pub fn is_task(cell: &Cell) -> bool {
    matches!(&*cell.kind, "$print" | "$check")
}

/// Returns when it is reached.
fn describe_one(nets: &Nets<'_>, cell: &Cell, task: &SystemTask, goes_on: Signal) -> Signal {
    let mut values = arguments(nets, cell);
    let path = values.pop_if(|_| task.has_path).and_then(|path| text_of(path.value()?));
    let listed = values.split_off(task.shown.min(values.len()));
    if values.len() < task.shown {
        refuse(format!("Yosys has lost an argument of {}{}", task.name, cell.place()));
    }
    let mut is_reached = nets.read(cell.port("EN")) & goes_on;
    let mut domain = None;
    for (bit, rises) in cell.port("TRG").iter().zip(cell.parameters.digits("TRG_POLARITY")) {
        if Some(bit) == clock(cell) {
            domain = Some(nets.domain(cell, Some(bit), rises == b'1'));
        } else {
            // Yosys has taken the test of this asynchronous reset out of the process.
            is_reached &= nets.read(&[*bit]).ne(rises == b'1');
        }
    }
    if is_reached.value().is_some_and(|bit| bit.is_zero()) && task.kind != CheckKind::Cover {
        return is_reached;
    }
    let mut acts = is_reached;
    if !cell.parameters.flag("TRG_ENABLE") {
        domain = Some(Domain::current());
        acts = is_reached
            & has_changed(if listed.is_empty() {
                [&values[..], &[is_reached]].concat()
            } else {
                listed
            });
    }
    let message = format!("{}{}", task.name, cell.place());
    let known = |piece: &Piece| match *piece {
        Piece::Path => path.clone(),
        Piece::Value(index, Format { style: Style::String, width: Some(0), .. }) => {
            text_of(values[index].value()?)
        }
        _ => None,
    };
    let text =
        task.text.iter().map(|piece| known(piece).map_or_else(|| piece.clone(), Piece::Text));
    frontend::system_task(task.kind, domain, acts, &message, text.collect(), &values);
    is_reached
}

/// The characters of a constant, if it has some and no zero between them.
fn text_of(constant: Bits) -> Option<Vec<u8>> {
    let bytes = constant.limbs().iter().rev().flat_map(|limb| limb.to_be_bytes());
    let text = Vec::from_iter(bytes.skip_while(|&byte| byte == 0));
    (!text.is_empty() && !text.contains(&0)).then_some(text)
}

/// Whether any of `values` differs from what it was at the last clock edge, or there has been none.
fn has_changed(values: Vec<Signal>) -> Signal {
    let now = cat([&values[..], &[Signal::from(true)]].concat()).as_unsigned();
    let before = Reg::new(unsigned(now.width()));
    before.set(now);
    before.ne(now)
}

/// The cell's format has a field such as `{8:> 3d-u}` for each: its bits, and last its signedness.
fn arguments(nets: &Nets<'_>, cell: &Cell) -> Vec<Signal> {
    let (format, mut rest) =
        (cell.parameters.text("FORMAT").unwrap_or_default(), cell.port("ARGS"));
    let argument = |field: &str| {
        let (width, details) = field.split_once('}')?.0.split_once(':')?;
        let bits = rest.split_off(..width.parse().ok()?).filter(|bits| !bits.is_empty())?;
        Some(nets.read(bits).cast(details.ends_with('s')))
    };
    format.split('{').skip(1).map_while(argument).collect()
}
