//! The text form of the IR, which `docs/simulator-internals.md` describes.

use std::fmt::{self, Display, Formatter};

use crate::ir::{Ir, Load, Op, Rounds, Type, Update, Value, When};

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.lanes {
            1 => write!(f, "i{}", self.width),
            lanes => write!(f, "i{}x{lanes}", self.width),
        }
    }
}

impl Ir {
    /// How the text form refers to each value. Constants and registers stand for themselves.
    pub(super) fn names(&self) -> Vec<String> {
        let mut numbers = 0..;
        let name = |value: Value| match self[value].op {
            Op::Constant(constant @ ..1024) => constant.to_string(),
            Op::Constant(constant) => format!("{constant:#x}"),
            Op::Register(id) => format!("r{}", id.0),
            _ => format!("v{}", numbers.next().unwrap_or(u32::MAX)),
        };
        self.values().map(name).collect()
    }
}

impl Display for Ir {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let names = self.names();
        let name = |value: Value| names[value.index()].as_str();
        let list = |values: &[Value]| Vec::from_iter(values.iter().copied().map(name)).join(", ");
        let unless = |usual: Value, key: &str, value: Value| {
            if value == usual { String::new() } else { format!(" {key}={}", name(value)) }
        };
        let when = |When { edge, enable, rounds }| {
            let rounds = match rounds {
                Rounds::First => "",
                Rounds::Later => " rounds=later",
                Rounds::All => " rounds=all",
            };
            unless(Value::ONE, "edge", edge) + &unless(Value::ONE, "enable", enable) + rounds
        };

        for (index, register) in self.registers.iter().enumerate() {
            let kind = register.update.map_or("input".into(), |update| {
                let Update { next, load: Load { enable, value }, .. } = update;
                let load =
                    unless(Value::ZERO, "load", enable) + &unless(Value::ZERO, "value", value);
                format!("register next={}{}{load}", name(next), when(update.when))
            });
            let initial = unless(Value::ZERO, "init", register.initial);
            writeln!(f, "r{index}: {} = {kind}{initial}", register.ty())?;
        }
        for (index, memory) in self.memories.iter().enumerate() {
            write!(f, "m{index}: {} = memory depth={}", memory.ty(), memory.depth)?;
            write!(f, "{}", if memory.is_loaded { " loaded" } else { "" })?;
            if memory.contents.iter().any(|words| !words.is_empty()) {
                write!(f, " init={:?}", memory.contents)?;
            }
            writeln!(f)?;
            for port in &memory.writes {
                let [address, data, mask] = [port.address, port.data, port.mask].map(name);
                let when = when(port.when);
                writeln!(f, "  write address={address} data={data} mask={mask}{when}")?;
            }
        }
        let lane = |&(source, lane): &(Value, usize)| match self[source].lanes {
            1 => name(source).to_owned(),
            _ => format!("{}[{lane}]", name(source)),
        };
        for value in self.values() {
            let operands = list(&Vec::from_iter(self[value].op.operands()));
            let text = match &self[value].op {
                Op::Constant(_) | Op::Register(_) => continue,
                Op::Read(id, _) => format!("read m{}, {operands}", id.0),
                Op::Gather(all) => {
                    format!("gather {}", Vec::from_iter(all.iter().map(lane)).join(", "))
                }
                Op::Unary(op, _) => format!("{op:?} {operands}").to_lowercase(),
                Op::Binary(op, ..) => format!("{op:?} {operands}").to_lowercase(),
                Op::Select(..) => format!("select {operands}"),
            };
            writeln!(f, "{}: {} = {text}", name(value), self[value].ty())?;
        }
        for (key, values) in
            [("signals", &self.signals), ("alarms", &self.alarms), ("changes", &self.changes)]
        {
            values.chunks(16).try_for_each(|line| writeln!(f, "{key} {}", list(line)))?;
        }
        Ok(())
    }
}
