//! The nets of one module: what drives each bit, and words made of bits.

use std::collections::HashMap;

use super::json::{Bit, Cell, Module};
use crate::builder::context::with;
use crate::netlist::Op;
use crate::{Bits, Domain, Signal, cat, constant, refuse};

pub(super) struct Nets<'a> {
    pub module: &'a Module,
    /// For each bit, a signal and the place within it.
    drivers: HashMap<Bit, (Signal, usize)>,
    pub clocks: HashMap<Bit, Domain>,
    /// The digits that `initial` blocks give.
    initial: HashMap<Bit, u8>,
}

impl<'a> Nets<'a> {
    pub fn new(module: &'a Module) -> Self {
        let nets = module.netnames.values();
        let digits =
            nets.flat_map(|net| net.bits.iter().copied().zip(net.attributes.digits("init")));
        let initial = digits.filter(|&(_, digit)| digit != b'x').collect();
        Self { module, drivers: HashMap::new(), clocks: HashMap::new(), initial }
    }

    pub fn initial(&self, bit: &Bit) -> Option<u8> {
        self.initial.get(bit).copied()
    }

    pub fn drive(&mut self, bits: &[Bit], signal: Signal) {
        for (index, bit) in bits.iter().enumerate() {
            if matches!(bit, Bit::Constant(_))
                || self.drivers.insert(*bit, (signal, index)).is_some()
            {
                refuse(format!("{} has two drivers", self.module.name_of(Some(bit))));
            }
        }
    }

    /// Whether every bit is a constant or has a driver.
    pub fn are_driven(&self, bits: &[Bit]) -> bool {
        bits.iter().all(|bit| {
            matches!(bit, Bit::Constant('0' | '1' | 'x')) || self.drivers.contains_key(bit)
        })
    }

    /// `bits` as one unsigned value. No bits at all give a zero.
    pub fn read(&self, bits: &[Bit]) -> Signal {
        let driver = |bit| self.drivers.get(bit).map(|&(signal, index)| (signal.node, index));
        let mut parts = Vec::new();
        let mut rest = bits;
        while let Some(first) = rest.first() {
            let run = |expected: &dyn Fn(usize) -> _| {
                rest.iter().enumerate().take_while(|&(i, bit)| driver(bit) == expected(i)).count()
            };
            let part = match self.drivers.get(first) {
                None => self.undriven(&rest[..run(&|_| None)]),
                Some(&(signal, low)) => match run(&|i| Some((signal.node, low + i))) {
                    1 => signal.bit(low).repeat(run(&|_| Some((signal.node, low)))),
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
        if let Some(clock) = bits.iter().find(|bit| self.clocks.contains_key(bit)) {
            let name = self.module.name_of(Some(clock));
            refuse(format!("the clock {name} is also used as a value, which cannot be simulated"));
        }
        if bits.contains(&Bit::Constant('z')) {
            refuse("it drives `z`, and tristates cannot be imported; use an output and an enable");
        }
        let floats = |bit: &&Bit| matches!(bit, Bit::Net(_)) && self.initial(bit).is_none();
        if let Some(bit) = bits.iter().find(floats) {
            warn(format!("nothing drives {}, which reads as zero", self.module.name_of(Some(bit))));
        }
        let is_one = |bit: &Bit| *bit == Bit::Constant('1') || self.initial(bit) == Some(b'1');
        constant(Bits::from_fn(bits.len(), |index| is_one(&bits[index])))
    }

    /// The edges of `bit` on which `cell` acts.
    pub fn domain(&self, cell: &Cell, bit: Option<&Bit>, rises: bool) -> Domain {
        match bit.and_then(|bit| self.clocks.get(bit)) {
            Some(&domain) if rises => domain,
            Some(domain) => domain.falling(),
            None => refuse(format!(
                "{} clocks something{}, but is no one-bit input; gated, divided and tied clocks \
                 cannot be simulated, so use a clock enable",
                self.module.name_of(bit),
                cell.place()
            )),
        }
    }

    /// Gives each net of the source its name, and keeps it even if nothing reads it.
    pub fn name_all(&self) {
        for (name, net) in &self.module.netnames {
            let is_inner = net.hide_name == 0 && !self.module.ports.contains_key(name);
            if !is_inner || net.bits.is_empty() || !self.are_driven(&net.bits) {
                continue;
            }
            let signal = self.read(&net.bits);
            let signal = if net.signed == 1 { signal.as_signed() } else { signal };
            let is_free = signal.value().is_none()
                && with(|context, _| context.scope().nodes[signal.node.index()].name.is_none());
            let own = if is_free { signal } else { signal.derive(signal.shape, Op::Alias) };
            with(|context, _| {
                context.scope().nodes[own.node.index()].name = Some(path_part(name));
                context.scope().kept_nodes.push(own.node);
            });
        }
    }
}

/// A name of Yosys's as one part of a dotted path: `lane[2].sum` becomes `lane_2_sum`.
pub(super) fn path_part(name: &str) -> String {
    name.trim_start_matches('\\').replace(']', "").replace(['[', '.'], "_")
}

pub(super) fn warn(message: String) {
    with(|context, _| {
        let warning = format!("in the Verilog module `{}`: {message}", context.scope().name);
        context.warnings.insert(warning);
    });
}
