//! Registers and latches as `always` blocks.

use indexmap::IndexMap;

use super::literal::literal;
use super::printer::Printer;
use super::statement::{Stmt, process};
use crate::netlist::{NodeId, Op, Register, Statement};

impl Printer<'_> {
    /// One process for each set of registers that share an edge, a reset, an enable and the signals
    /// of their loads.
    pub fn register_processes(&self) -> Vec<String> {
        let mut groups: IndexMap<_, Vec<(NodeId, &Register)>> = IndexMap::new();
        for (id, register) in self.module.registers() {
            let loads = Vec::from_iter(register.loads.iter().map(|load| load.signal));
            let key = (register.edge, register.reset, register.enable, loads);
            groups.entry(key).or_default().push((id, register));
        }
        groups.values().map(|registers| self.register_process(registers)).collect()
    }

    /// One process for each latch. Its assignment is non-blocking, so that a register on the edge
    /// which opens the latch samples the old value, as in the hardware. The `else` undoes what a
    /// simulator has assigned if it saw new data a moment before it saw the latch close.
    pub fn latch_processes(&self) -> impl Iterator<Item = String> {
        self.module.indexed_nodes().filter_map(|(id, node)| {
            let Op::Latch(latch) = &node.op else { return None };
            let take = |value| vec![Stmt::assign(&self.value(id), &self.value(value))];
            let text = process(
                "always @*",
                &[Stmt::If(self.value(latch.enable), take(latch.data), take(id))],
            );
            let lint = |state| {
                format!(
                    "    /* verilator lint_{state} LATCH */ /* verilator lint_{state} COMBDLY */\n"
                )
            };
            Some(lint("off") + &text + &lint("on"))
        })
    }

    /// What lets a latch that is open from the start, and a load that is active then, act at once.
    /// An event-driven simulator would wait for a change.
    pub fn power_up_process(&self) -> String {
        let mut body = Vec::new();
        for (id, node) in self.module.indexed_nodes() {
            let take = |signal, value, otherwise| {
                vec![Stmt::If(
                    self.value(signal),
                    vec![Stmt::assign(&self.value(id), &self.value(value))],
                    otherwise,
                )]
            };
            match &node.op {
                Op::Latch(latch) => body.extend(take(latch.enable, latch.data, Vec::new())),
                Op::Register(register) if !register.loads.is_empty() => {
                    let loads = register.loads.iter().rev();
                    let loads =
                        loads.fold(Vec::new(), |rest, own| take(own.signal, own.value, rest));
                    match register.reset.filter(|(_, kind)| kind.is_async()) {
                        Some((signal, kind)) => {
                            let not = if kind.is_active_low() { "" } else { "!" };
                            body.push(Stmt::when(format!("{not}{}", self.value(signal)), loads));
                        }
                        None => body.extend(loads),
                    }
                }
                _ => {}
            }
        }
        if body.is_empty() {
            return String::new();
        }
        let others = "`ifdef SYNTHESIS\n`elsif ALTERA_RESERVED_QIS\n`elsif VERILATOR\n`else\n";
        let comment =
            "    // What is open or active from the start acts at once, as in the hardware.\n";
        format!("{others}{comment}{}`endif\n", process("initial", &body))
    }

    fn register_process(&self, registers: &[(NodeId, &Register)]) -> String {
        let &Register { edge, reset, enable, ref loads, .. } = registers[0].1;
        let mut body = Vec::new();
        for &(id, register) in registers {
            // A register that only ever holds still needs a driver.
            let hold = [Statement::Assign(id)];
            let statements = if register.next.is_empty() { &hold[..] } else { &register.next };
            merge(&mut body, self.code(id, statements));
        }
        if let Some(enable) = enable {
            body = vec![Stmt::when(self.value(enable), body)];
        }
        let mut events = self.event(edge);
        let with_reset = |body, is_async: bool| {
            let Some((signal, kind)) = reset.filter(|(_, kind)| kind.is_async() == is_async) else {
                return body;
            };
            let restore = |&(id, register): &(NodeId, &Register)| {
                let number = || literal(&register.initial, self.module[id].shape.signed);
                Stmt::assign(
                    &self.value(id),
                    &self.state(id, &register.initial).unwrap_or_else(number),
                )
            };
            let (not, signal) = (if kind.is_active_low() { "!" } else { "" }, self.value(signal));
            vec![Stmt::If(format!("{not}{signal}"), registers.iter().map(restore).collect(), body)]
        };
        body = with_reset(body, false);
        for (index, load) in loads.iter().enumerate().rev() {
            let take = |&(id, register): &(NodeId, &Register)| {
                Stmt::assign(&self.value(id), &self.value(register.loads[index].value))
            };
            body =
                vec![Stmt::If(self.value(load.signal), registers.iter().map(take).collect(), body)];
        }
        body = with_reset(body, true);

        if let Some((signal, kind)) = reset.filter(|(_, kind)| kind.is_async()) {
            let event = if kind.is_active_low() { "negedge" } else { "posedge" };
            events += &format!(" or {event} {}", self.value(signal));
        }
        events.extend(loads.iter().map(|load| format!(" or posedge {}", self.value(load.signal))));
        process(&format!("always @({events})"), &body)
    }

    fn code(&self, register: NodeId, statements: &[Statement]) -> Vec<Stmt> {
        let code = |statement: &Statement| match *statement {
            Statement::Assign(next) => {
                let value = self.state_of(register, next).unwrap_or_else(|| self.value(next));
                Stmt::assign(&self.value(register), &value)
            }
            Statement::If(condition, ref yes, ref no) => {
                Stmt::If(self.value(condition), self.code(register, yes), self.code(register, no))
            }
        };
        statements.iter().map(code).collect()
    }
}

/// Adds one register's `code` to that of others, sharing the `if`s that they have in common. Only
/// the order within each register's own code matters, and that is kept.
fn merge(body: &mut Vec<Stmt>, code: Vec<Stmt>) {
    /// How far back a shared `if` is looked for, which keeps the time linear.
    const REACH: usize = 64;
    let mut earliest = body.len().saturating_sub(REACH);
    let mut code = code.into_iter().peekable();
    // A default assignment must come before every `if` that its overrides may be merged into.
    if code.len() > 1
        && let Some(default) = code.next_if(|first| matches!(first, Stmt::Line(_)))
    {
        let is_choice = |own: &Stmt| matches!(own, Stmt::If(..));
        earliest += body[earliest..].iter().position(is_choice).unwrap_or(body.len() - earliest);
        body.insert(earliest, default);
    }
    for statement in code {
        let is_twin =
            |own: &Stmt| matches!((own, &statement), (Stmt::If(a, ..), Stmt::If(b, ..)) if a == b);
        let twin = body[earliest..].iter().position(is_twin).map(|index| earliest + index);
        earliest = twin.unwrap_or(body.len()) + 1;
        match (twin.map(|index| &mut body[index]), statement) {
            (Some(Stmt::If(_, all_yes, all_no)), Stmt::If(_, yes, no)) => {
                merge(all_yes, yes);
                merge(all_no, no);
            }
            (_, statement) => body.push(statement),
        }
    }
}
