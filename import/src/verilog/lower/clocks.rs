//! Which bits are clocks, and where they come from. In Verilog they are wires like any other.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use cyclane_hdl::names::listed;
use cyclane_hdl::refuse;
use indexmap::IndexSet;

use super::nets::warn;
use super::tasks;
use crate::verilog::vendor;
use crate::yosys::Direction::{Input, Output};
use crate::yosys::{Bit, Cell, Design, Module};

/// The least direct step on the way from a bit to a clock.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Route {
    /// Wires, ports, buffers and inverters.
    Wire,
    /// The same, to a system task or an assertion, which may just as well wait for a reset.
    Task,
    /// Gates and multiplexers, but not as the select.
    Logic,
    /// The data or the enable of a latch.
    Latch,
    /// The clock of a register.
    Register,
}

/// Bits of a module's inputs, each with its route. The most direct come first.
type Sources = Rc<[(Bit, Route)]>;

/// Where the bits of a module come from.
pub struct Drivers<'a> {
    /// The cell, its port, and the place within that.
    pub cells: HashMap<Bit, (&'a Cell, &'a str, usize)>,
    pub inputs: HashMap<Bit, (&'a str, usize)>,
}

/// Follows clocks back through the hierarchy. Modules go by their keys in the design.
pub struct ClockTracer<'a> {
    design: &'a Design,
    drivers: HashMap<&'a str, Rc<Drivers<'a>>>,
    sources: HashMap<(&'a str, Bit), Sources>,
    clock_inputs: HashMap<&'a str, Sources>,
}

/// The bit at whose edges `cell` acts.
pub fn clock_of(cell: &Cell) -> Option<&Bit> {
    match &*cell.kind {
        "$dff" | "$adff" | "$aldff" | "$dffsr" | "$memwr_v2" => cell.port("CLK").first(),
        _ => tasks::clock(cell),
    }
    .filter(|bit| **bit != Bit::Constant('x'))
}

pub fn is_latch(cell: &Cell) -> bool {
    matches!(&*cell.kind, "$dlatch" | "$adlatch" | "$dlatchsr")
}

impl<'a> ClockTracer<'a> {
    pub fn new(design: &'a Design) -> Self {
        let (drivers, sources, clock_inputs) = Default::default();
        Self { design, drivers, sources, clock_inputs }
    }

    /// The inputs of `top` that are clock pins: those `declared`, and those wired to a clock.
    ///
    /// At a gate nothing tells the clock from the enable. So unless some are declared, an input there
    /// counts if it is named like a clock, or if the design has no other. So does one that only
    /// system tasks wait for.
    pub fn pins(&mut self, top: &'a str, declared: &'a [String]) -> IndexSet<&'a str> {
        let (module, drivers) = (&self.design.modules[top], self.drivers(top));
        let single = module.ports(Input).filter(|(_, port)| port.bits.len() == 1);
        let single = IndexSet::<&str>::from_iter(single.map(|(name, _)| name));
        if let Some(clock) = declared.iter().find(|clock| !single.contains(clock.as_str())) {
            let known = listed(module.ports.keys().filter(|name| single.contains(name.as_str())));
            refuse(format!("there is no one-bit input `{clock}` for a clock; there are {known}"));
        }
        let sources = self.clock_inputs(top);
        let found =
            HashSet::<_>::from_iter(sources.iter().map(|(bit, by)| (drivers.inputs[bit].0, *by)));
        let reach = |route| {
            let names = module.ports(Input).map(|(name, _)| name);
            Vec::from_iter(names.filter(|&name| found.contains(&(name, route))))
        };
        let mut pins = IndexSet::from_iter(declared.iter().map(String::as_str));
        for name in reach(Route::Wire) {
            if single.contains(name) {
                pins.insert(name);
            } else {
                let place = module.place_of(name);
                warn(format!(
                    "`{name}`{place} is a vector of clocks, which only a testbench can toggle"
                ));
            }
        }
        let watched =
            Vec::from_iter(reach(Route::Task).into_iter().filter(|it| single.contains(it)));
        pins.extend(watched.iter().filter(|name| is_named_like_a_clock(name)));
        if declared.is_empty() {
            let gated = [Route::Logic, Route::Latch].into_iter().flat_map(reach);
            pins.extend(gated.filter(|name| single.contains(name) && is_named_like_a_clock(name)));
        }
        if pins.is_empty() {
            pins.extend(reach(Route::Logic).into_iter().filter(|name| single.contains(name)));
            if pins.len() > 1 {
                refuse(format!(
                    "a clock is made of the inputs {}; say which are clocks",
                    listed(module.ports.keys().filter(|name| pins.contains(name.as_str())))
                ));
            }
        }
        if pins.is_empty() {
            pins.extend(watched.first());
        }
        pins
    }

    /// The bits of the inputs of `module` that lead to a clock or to the enable of a latch in it.
    pub fn clock_inputs(&mut self, module: &'a str) -> Sources {
        if let Some(known) = self.clock_inputs.get(module) {
            return known.clone();
        }
        let mut starts = Vec::new();
        for cell in self.design.modules[module].cells.values() {
            let route = if tasks::is_task(cell) { Route::Task } else { Route::Wire };
            starts.extend(clock_of(cell).map(|&bit| (bit, route)));
            if is_latch(cell) {
                starts.extend(cell.port("EN").iter().map(|&bit| (bit, Route::Latch)));
            } else if self.design.modules.contains_key(&cell.kind) {
                let inner = self.clock_inputs(&cell.kind);
                starts.extend(self.connected(cell, &inner));
            }
        }
        let found = self.trace(module, starts);
        self.clock_inputs.entry(module).or_insert(found).clone()
    }

    /// The bits of the inputs of `module` from which the clock `bit` may come.
    pub fn sources(&mut self, module: &'a str, bit: Bit) -> Sources {
        if let Some(known) = self.sources.get(&(module, bit)) {
            return known.clone();
        }
        let found = self.trace(module, vec![(bit, Route::Wire)]);
        self.sources.entry((module, bit)).or_insert(found).clone()
    }

    /// The bit of an input of `module` that `bit` is wired to, and whether it is its inverse.
    pub fn wired_to(&mut self, module: &'a str, mut bit: Bit) -> Option<(Bit, bool)> {
        let (drivers, mut is_inverse) = (self.drivers(module), false);
        // A longer way is a loop, which is refused later.
        for _ in 0..=drivers.cells.len() {
            let Some(&(cell, port, index)) = drivers.cells.get(&bit) else {
                return drivers.inputs.contains_key(&bit).then_some((bit, is_inverse));
            };
            let (source, inverts) = match self.design.modules.get(&cell.kind) {
                // A vendor's buffer stays in the way of the clock, for the export.
                Some(child) if vendor::is_primitive(child) => return None,
                Some(child) => {
                    let (inner, inverts) =
                        self.wired_to(&cell.kind, output_bit(child, port, index)?)?;
                    (self.connected(cell, &[(inner, Route::Wire)]).first()?.0, inverts)
                }
                None => buffered(cell, index)?,
            };
            (bit, is_inverse) = (source, is_inverse ^ inverts);
        }
        None
    }

    /// The bits outside the instance `cell` that drive the bits `inner` of its inputs.
    pub fn connected(&mut self, cell: &'a Cell, inner: &[(Bit, Route)]) -> Vec<(Bit, Route)> {
        let drivers = self.drivers(&cell.kind);
        let outer = |&(bit, route): &(Bit, Route)| {
            let (port, index) = drivers.inputs[&bit];
            Some((*cell.port(port).get(index)?, route))
        };
        inner.iter().filter_map(outer).collect()
    }

    fn trace(&mut self, module: &'a str, mut pending: Vec<(Bit, Route)>) -> Sources {
        let (drivers, mut seen, mut found) = (self.drivers(module), HashSet::new(), Vec::new());
        while let Some(step @ (bit, route)) = pending.pop() {
            if !seen.insert(step) {
                continue;
            }
            found.extend(drivers.inputs.contains_key(&bit).then_some(step));
            let Some(&(cell, port, index)) = drivers.cells.get(&bit) else { continue };
            let before = match self.design.modules.get(&cell.kind) {
                Some(child) => {
                    let Some(bit) = output_bit(child, port, index) else { continue };
                    let inner = self.sources(&cell.kind, bit);
                    self.connected(cell, &inner)
                }
                None => through(cell, index),
            };
            pending.extend(before.into_iter().map(|(bit, own)| (bit, own.max(route))));
        }
        found.sort_by_key(|&(bit, route)| (route, bit.net()));
        found.into()
    }

    pub fn drivers(&mut self, key: &'a str) -> Rc<Drivers<'a>> {
        let module = &self.design.modules[key];
        let find = || {
            let (mut cells, mut inputs) = (HashMap::new(), HashMap::new());
            for cell in module.cells.values() {
                for (port, bits) in cell.ports(Output) {
                    cells.extend(bits.iter().enumerate().map(|(at, &bit)| (bit, (cell, port, at))));
                }
            }
            for (name, port) in module.ports(Input) {
                inputs.extend(port.bits.iter().enumerate().map(|(at, &bit)| (bit, (name, at))));
            }
            Rc::new(Drivers { cells, inputs })
        };
        self.drivers.entry(key).or_insert_with(find).clone()
    }
}

pub fn output_bit(module: &Module, port: &str, index: usize) -> Option<Bit> {
    module.ports.get(port)?.bits.get(index).copied()
}

/// The input of a buffer or an inverter that gives this bit of its result, and whether it inverts.
pub fn buffered(cell: &Cell, index: usize) -> Option<(Bit, bool)> {
    let inverts = match (&*cell.kind, cell.port("A").len()) {
        ("$pos" | "$buf", _) => false,
        ("$not", _) | ("$logic_not", 1) => true,
        _ => return None,
    };
    Some((*cell.port("A").get(index)?, inverts))
}

/// The inputs of `cell` by which a clock may reach this bit of its result.
fn through(cell: &Cell, index: usize) -> Vec<(Bit, Route)> {
    if let Some((bit, _)) = buffered(cell, index) {
        return vec![(bit, Route::Wire)];
    }
    let at = |port| cell.port(port).get(index);
    let (bits, route): (Vec<&Bit>, _) = match &*cell.kind {
        "$and" | "$or" | "$xor" | "$xnor" | "$mux" => {
            (at("A").into_iter().chain(at("B")).collect(), Route::Logic)
        }
        "$pmux" => {
            let branches = cell.port("B").iter().skip(index).step_by(cell.port("Y").len());
            (branches.chain(at("A")).collect(), Route::Logic)
        }
        "$logic_and" | "$logic_or" | "$reduce_and" | "$reduce_or" | "$reduce_bool" | "$shiftx" => {
            let others = cell.port("B").iter().filter(|_| cell.kind != "$shiftx");
            (cell.port("A").iter().chain(others).collect(), Route::Logic)
        }
        _ if is_latch(cell) => (at("D").into_iter().collect(), Route::Latch),
        _ => (clock_of(cell).into_iter().collect(), Route::Register),
    };
    bits.into_iter().map(|&bit| (bit, route)).collect()
}

/// Whether `name` is one that clocks are given, as `aclk` and `clk_sys_i` are, and `clk_en` is not.
fn is_named_like_a_clock(name: &str) -> bool {
    const CONTROLS: [&str; 22] = [
        "en", "ena", "enable", "ce", "sel", "select", "gate", "on", "off", "stop", "disable",
        "inv", "req", "mode", "active", "bypass", "test", "halt", "run", "ready", "valid",
        "locked",
    ];
    let name = name.to_ascii_lowercase().replace("clock", "clk");
    let words = || name.split(|letter: char| !letter.is_ascii_alphabetic());
    let is_control = |word: &str| CONTROLS.contains(&word.rsplit("clk").next().unwrap_or(word));
    words().any(|word| word.contains("clk") || matches!(word, "ck" | "sck" | "tck"))
        && !words().any(is_control)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_clock_is_told_from_its_controls_by_name() {
        let names = [
            "aclk",
            "CLK_50",
            "clk_sys_i",
            "i_clock",
            "tck",
            "clk_en",
            "ClkEn",
            "clksel",
            "cpu_clk_active",
            "clk_div_bypass",
            "ack",
            "en",
        ];
        let found =
            Vec::from_iter(names.into_iter().filter(|name| super::is_named_like_a_clock(name)));
        assert_eq!(found, names[..5]);
    }
}
