//! Reads the text form. It adds nodes as they are written, and panics at what it cannot read.

use std::collections::HashMap;

use crate::ir::{
    Binary, Ir, Load, Memory, MemoryId, Op, Register, RegisterId, Rounds, Type, Unary, Update,
    Value, When, WritePort,
};

pub(crate) fn parse(text: &str) -> Ir {
    let lines = text.lines().map(str::trim).filter(|l| !l.is_empty() && !l.starts_with(';'));
    let mut parser = Parser { ir: Ir::new(), values: HashMap::new() };
    // State names values that are defined further down, so it is connected in a second walk.
    lines.clone().for_each(|line| parser.define(line));
    lines.fold("", |owner, line| parser.connect(owner, line));
    parser.ir
}

struct Parser<'a> {
    ir: Ir,
    values: HashMap<&'a str, Value>,
}

/// The parts of `name: type = kind rest`.
fn definition(line: &str) -> Option<(&str, Type, &str, &str)> {
    let (name, line) = line.split_once(": i")?;
    let (ty, line) = line.split_once(" = ")?;
    let (width, lanes) = ty.split_once('x').unwrap_or((ty, "1"));
    let (kind, rest) = line.split_once(' ').unwrap_or((line, ""));
    Some((name, Type { width: number(width) as u32, lanes: number(lanes) as usize }, kind, rest))
}

fn number(text: &str) -> u64 {
    let parsed = text.strip_prefix("0x").map_or(text.parse(), |hex| u64::from_str_radix(hex, 16));
    parsed.unwrap_or_else(|_| panic!("`{text}` is no number"))
}

/// The number in a name such as `r3`.
fn index(name: &str) -> usize {
    number(&name[1..]) as usize
}

fn attribute<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    line.split(' ').find_map(|word| word.strip_prefix(key)?.strip_prefix('='))
}

impl<'a> Parser<'a> {
    fn define(&mut self, line: &'a str) {
        let Some((name, Type { width, lanes }, kind, rest)) = definition(line) else { return };
        match kind {
            "input" | "register" => {
                let register = Register { width, lanes, initial: Value::ZERO, update: None };
                assert_eq!(self.ir.add_register(register).0, index(name), "{name} is out of order");
            }
            "memory" => {
                let all =
                    rest.split_once("init=[[").map_or("", |(_, all)| all.trim_end_matches(']'));
                let words = |lane: &str| lane.split_terminator(", ").map(number).collect();
                let id = self.ir.add_memory(Memory {
                    width,
                    lanes,
                    depth: number(attribute(rest, "depth").expect("a depth")) as usize,
                    contents: all.split("], [").map(words).collect(),
                    is_loaded: rest.contains("loaded"),
                    writes: Vec::new(),
                });
                assert_eq!(id.0, index(name), "{name} is out of order");
            }
            _ => {
                let op = self.operation(kind, &Vec::from_iter(rest.split(", ")));
                self.values.insert(name, self.ir.insert(op, width, lanes));
            }
        }
    }

    fn operation(&mut self, kind: &str, operands: &[&str]) -> Op {
        use Binary::{Add, And, Eq, Lt, Mul, Or, Shl, Shr, Sub, Xor};
        fn named<T: std::fmt::Debug + Copy>(kind: &str, all: &[T]) -> T {
            let found = all.iter().find(|op| format!("{op:?}").to_lowercase() == kind);
            *found.unwrap_or_else(|| panic!("`{kind}` is no operation"))
        }
        match (kind, operands) {
            ("gather", _) => Op::Gather(operands.iter().map(|text| self.lane(text)).collect()),
            ("read", [memory, address]) => Op::Read(MemoryId(index(memory)), self.value(address)),
            ("select", [c, a, b]) => Op::Select(self.value(c), self.value(a), self.value(b)),
            (_, [a]) => {
                let op = named(kind, &[Unary::Copy, Unary::LeadingZeros, Unary::CountOnes]);
                Op::Unary(op, self.value(a))
            }
            (_, [a, b]) => {
                let op = named(kind, &[And, Or, Xor, Add, Sub, Mul, Shl, Shr, Eq, Lt]);
                Op::Binary(op, self.value(a), self.value(b))
            }
            _ => panic!("`{kind}` does not take {operands:?}"),
        }
    }

    /// Reads the values that `line` names, and returns the state that the next line may belong to.
    fn connect(&mut self, owner: &'a str, line: &'a str) -> &'a str {
        let mut value = |key, usual| attribute(line, key).map_or(usual, |text| self.value(text));
        let rounds = match attribute(line, "rounds") {
            Some("later") => Rounds::Later,
            Some("all") => Rounds::All,
            _ => Rounds::First,
        };
        let when =
            When { edge: value("edge", Value::ONE), enable: value("enable", Value::ONE), rounds };
        if let Some((name, _, kind, _)) = definition(line) {
            if kind == "register" {
                let [next, enable, value, initial] =
                    ["next", "load", "value", "init"].map(|key| value(key, Value::ZERO));
                let register = &mut self.ir[RegisterId(index(name))];
                register.initial = initial;
                register.update = Some(Update { when, next, load: Load { enable, value } });
            }
            return name;
        }
        match line.split_once(' ') {
            Some(("write", _)) => {
                let [address, data, mask] =
                    ["address", "data", "mask"].map(|key| value(key, Value::ZERO));
                self.ir[MemoryId(index(owner))].writes.push(WritePort {
                    when,
                    address,
                    data,
                    mask,
                });
            }
            Some((key @ ("signals" | "alarms"), list)) => {
                let values = Vec::from_iter(list.split(", ").map(|text| self.value(text)));
                if key == "signals" { &mut self.ir.signals } else { &mut self.ir.alarms }
                    .extend(values);
            }
            _ => panic!("cannot read `{line}`"),
        }
        owner
    }

    fn lane(&mut self, text: &str) -> (Value, usize) {
        let (name, lane) = text.trim_end_matches(']').split_once('[').unwrap_or((text, "0"));
        (self.value(name), number(lane) as usize)
    }

    fn value(&mut self, text: &str) -> Value {
        if text.starts_with('r') {
            let id = RegisterId(index(text));
            self.ir.insert(Op::Register(id), self.ir[id].width, self.ir[id].lanes)
        } else if text.starts_with('v') {
            *self.values.get(text).unwrap_or_else(|| panic!("{text} is not defined"))
        } else {
            self.ir.constant(number(text))
        }
    }
}
