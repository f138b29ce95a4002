//! The nets of one module: what drives each bit, and words made of bits.

use std::collections::{HashMap, HashSet};

use cyclane_hdl::{Bits, Domain, Reset, Signal, cat, constant, frontend, refuse};

use super::loops;
use crate::yosys::{Bit, Cell, Module};

pub struct Nets<'a> {
    pub module: &'a Module,
    /// For each bit, a signal and the place within it.
    drivers: HashMap<Bit, (Signal, usize)>,
    /// The inputs that are wired to clock pins.
    pub clocks: HashMap<Bit, Domain>,
    /// The inputs that bring other clocks, each with the pin that it is made from.
    pub related: HashMap<Bit, Domain>,
    /// The rising edge of each bit that clocks a cell.
    pub domains: HashMap<Bit, Domain>,
    /// The bits of inputs that nothing outside drives.
    pub unconnected: HashSet<Bit>,
    /// The digits that `initial` blocks give.
    initial: HashMap<Bit, u8>,
}

impl<'a> Nets<'a> {
    pub fn new(module: &'a Module) -> Self {
        let nets = module.netnames.values();
        let digits =
            nets.flat_map(|net| net.bits.iter().copied().zip(net.attributes.digits("init")));
        let initial = digits.filter(|&(_, digit)| digit != b'x').collect();
        let (drivers, clocks, related, domains, unconnected) = Default::default();
        Self { module, drivers, clocks, related, domains, unconnected, initial }
    }

    pub fn initial(&self, bit: &Bit) -> Option<u8> {
        self.initial.get(bit).copied()
    }

    /// What `bits` hold at power-up.
    pub fn initial_value(&self, bits: &[Bit]) -> Signal {
        let is_one = |bit: &Bit| *bit == Bit::ONE || self.initial(bit) == Some(b'1');
        constant(Bits::from_fn(bits.len(), |index| is_one(&bits[index])))
    }

    pub fn drive(&mut self, bits: &[Bit], signal: Signal) {
        loops::mark(self.module, bits, signal);
        for (index, bit) in bits.iter().enumerate() {
            if bit.net().is_none() || self.drivers.insert(*bit, (signal, index)).is_some() {
                refuse(two_drivers(&self.module.declaration_of(Some(bit))));
            }
        }
    }

    /// Whether `bit` would be `z`.
    pub fn floats(&self, bit: &Bit) -> bool {
        let has_value = self.drivers.contains_key(bit) && !self.unconnected.contains(bit)
            || self.initial.contains_key(bit)
            || self.clocks.contains_key(bit);
        !has_value && !matches!(bit, Bit::Constant('0' | '1' | 'x'))
    }

    /// Whether every bit is a constant or has a driver.
    pub fn are_driven(&self, bits: &[Bit]) -> bool {
        bits.iter().all(|bit| {
            matches!(bit, Bit::Constant('0' | '1' | 'x')) || self.drivers.contains_key(bit)
        })
    }

    /// `bits` as one unsigned value. No bits at all give a zero.
    pub fn read(&self, bits: &[Bit]) -> Signal {
        let driver =
            |bit| self.drivers.get(bit).map(|&(signal, index)| (frontend::node(signal), index));
        let mut parts = Vec::new();
        let mut rest = bits;
        while let Some(first) = rest.first() {
            let run = |expected: &dyn Fn(usize) -> _| {
                rest.iter().enumerate().take_while(|&(i, bit)| driver(bit) == expected(i)).count()
            };
            let part = match self.drivers.get(first) {
                None if self.clocks.contains_key(first) => self.clocks[first].clock(),
                None => {
                    let mut open =
                        rest[..run(&|_| None)].split(|bit| self.clocks.contains_key(bit));
                    self.undriven(open.next().unwrap_or_default())
                }
                Some(&(signal, low)) => match run(&|i| Some((frontend::node(signal), low + i))) {
                    1 => signal.bit(low).repeat(run(&|_| Some((frontend::node(signal), low)))),
                    count => signal.bits(low..low + count),
                },
            };
            rest = &rest[part.width()..];
            parts.push(part.as_unsigned());
        }
        match parts[..] {
            [] => false.into(),
            [whole] => whole,
            _ => cat(parts.into_iter().rev()),
        }
    }

    fn undriven(&self, bits: &[Bit]) -> Signal {
        if let Some(bit) = bits.iter().find(|bit| bit.net().is_some() && self.floats(bit)) {
            let name = self.module.net_of(Some(bit)).map_or("", |(name, _)| name);
            report_undriven(name, &self.module.declaration_of(Some(bit)));
        }
        self.initial_value(bits)
    }

    /// Whether `bits`, which are on the `port` of `cell`, are at its active level.
    pub fn active(&self, cell: &Cell, port: &str, bits: &[Bit]) -> Signal {
        if cell.is_active_high(port) { self.read(bits) } else { !self.read(bits) }
    }

    /// The edges on which a register or a memory's port acts.
    pub fn clock_of(&self, cell: &Cell) -> Domain {
        self.domain(cell, cell.port("CLK").first(), cell.is_active_high("CLK"))
    }

    /// The edges of `bit` on which `cell` acts.
    pub fn domain(&self, cell: &Cell, bit: Option<&Bit>, rises: bool) -> Domain {
        match bit.and_then(|bit| self.domains.get(bit)) {
            Some(&domain) if rises => domain,
            Some(domain) => domain.inverted(),
            None => refuse(format!("a clock{} is unknown, as an `x` is", cell.place())),
        }
    }
}

/// The refusal of a net, which is `described` with its place.
pub fn two_drivers(described: &str) -> String {
    format!("{described} has two drivers that never release it; use a multiplexer, or drive `z`")
}

/// Warns that the net `name` reads as zero. That would hold a design in a reset which a simulator's
/// `z` does not start, so such a net is refused.
pub fn report_undriven(name: &str, described: &str) {
    if Reset::is_named(name) && Reset::is_named_low(name) {
        refuse(format!("nothing drives the reset {described}; tie it to 1"));
    }
    warn(format!("nothing drives {described}, which reads as zero"));
}

pub fn warn(message: String) {
    frontend::warn(in_module(&frontend::module_name(), &message));
}

pub fn in_module(module: &str, message: &str) -> String {
    format!("in the Verilog module `{module}`: {message}")
}
