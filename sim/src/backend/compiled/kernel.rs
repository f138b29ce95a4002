//! One loop as Rust source.
//!
//! A vector loop takes its arrays as separate references. LLVM then knows that they do not overlap,
//! and vectorises it without run-time checks.

use std::collections::HashMap;
use std::fmt::{self, Write};

use indexmap::{IndexMap, IndexSet};

use super::branches::{Effect, Outline};
use super::source::{integer, pointer, write_wake};
use crate::ir::{Binary, Unary, mask};
use crate::schedule::layout::{Slot, Table, size_of_lane};
use crate::schedule::program::{Access, Action, Step};

/// One loop while it is being written. Step `n` is the variable `vn`.
pub(super) struct Loop<'a> {
    lanes: usize,
    access: Access,
    steps: &'a [Step],
    /// The fewest bytes that a number is computed in.
    least_size: usize,
    /// What the loop takes from the state before it starts: each argument, and its type.
    arguments: IndexMap<String, String>,
    /// The steps that have no variable, with their expressions.
    repeated: HashMap<usize, String>,
    /// The flags that a change of each place sets.
    watched: &'a HashMap<Slot, Vec<Slot>>,
    /// The variables `wn`, which are not zero after a change: the flags of each, and its size.
    watches: IndexSet<(&'a [Slot], usize)>,
}

impl<'a> Loop<'a> {
    pub fn new(
        lanes: usize,
        access: Access,
        steps: &'a [Step],
        watched: &'a HashMap<Slot, Vec<Slot>>,
    ) -> Self {
        let (arguments, repeated, watches) = Default::default();
        // Narrow numbers fill vectors better, but cost scalar code an extension at each use.
        let least_size = if access == Access::Rows { 1 } else { 4 };
        Self { lanes, access, steps, least_size, arguments, repeated, watched, watches }
    }

    fn size_of(&self, width: u32) -> usize {
        size_of_lane(width).max(self.least_size)
    }

    /// The type in which a value of `width` bits is computed.
    fn type_of(&self, width: u32) -> &'static str {
        if width <= 1 { "bool" } else { integer(self.size_of(width)) }
    }

    pub fn write(mut self, out: &mut String) -> fmt::Result {
        let mut body = String::new();
        if self.lanes == 1 {
            let outline = Outline::new(self.steps);
            for index in (0..self.steps.len()).filter(|&index| outline.is_repeated[index]) {
                let expression = format!("({})", self.expression(index));
                self.repeated.insert(index, expression);
            }
            self.write_block(&mut body, &outline, 0, "")?;
        } else {
            writeln!(body, "let mut i = 0usize; while i < {} {{", self.lanes)?;
            for index in 0..self.steps.len() {
                writeln!(body, "{}", self.statement(index))?;
            }
            writeln!(body, "i += 1; }}")?;
        }
        let body = self.with_wakes(&body)?;
        if self.access == Access::Words {
            return write!(out, "{body}");
        }
        let parameters =
            self.arguments.values().enumerate().map(|(index, kind)| format!("a{index}: {kind}, "));
        writeln!(
            out,
            "unsafe fn lanes(s: *mut u8, {}) {{\n{body}}}",
            parameters.collect::<String>()
        )?;
        let argument = |(value, kind): (&String, &String)| match kind
            .strip_prefix("&mut ")
            .or(kind.strip_prefix('&'))
        {
            Some(array) => format!(
                "&{}*({value} as *mut {array}), ",
                if kind.starts_with("&mut") { "mut " } else { "" }
            ),
            None => format!("{value}, "),
        };
        writeln!(out, "lanes(s, {});", self.arguments.iter().map(argument).collect::<String>())
    }

    /// `body`, followed by waking the readers of what it has changed.
    fn with_wakes(&self, body: &str) -> Result<String, fmt::Error> {
        let (mut out, mut conditions) = (String::new(), IndexMap::<_, Vec<_>>::new());
        for (index, &(flags, size)) in self.watches.iter().enumerate() {
            writeln!(out, "let mut w{index} = 0{};", integer(size))?;
            conditions.entry(flags).or_default().push(format!("(w{index} != 0)"));
        }
        out += body;
        conditions
            .iter()
            .try_for_each(|(flags, any)| write_wake(&mut out, flags, &any.join(" | ")))?;
        Ok(out)
    }

    /// If anyone is to hear of a change of `slot`, a statement that notes a `difference` there.
    fn watch(&mut self, slot: Slot, difference: &str) -> String {
        let Some(flags) = self.watched.get(&slot) else { return String::new() };
        let size = if self.lanes == 1 { 8 } else { slot.size };
        let (index, _) = self.watches.insert_full((flags, size));
        format!("w{index} |= ({difference}) as {}; ", integer(size))
    }

    /// A block of scalar code, whose value, if it has one, is of the type `kind`.
    fn write_block(
        &mut self,
        out: &mut String,
        outline: &Outline<'_>,
        block: usize,
        kind: &str,
    ) -> fmt::Result {
        for statement in &outline.blocks[block].statements {
            for &index in statement.values.iter().rev() {
                let Step { action, width } = self.steps[index];
                match (action, outline.arms.get(&index)) {
                    (Action::Select(select, ..), Some(&arms)) => {
                        write!(out, "let v{index} = ")?;
                        self.write_if(out, outline, select, arms, self.type_of(width))?;
                    }
                    _ => writeln!(out, "{}", self.statement(index))?,
                }
            }
            match statement.effect {
                Effect::Store(slot, value) => writeln!(out, "{}", self.store(slot, value))?,
                Effect::Write(index) => writeln!(out, "{}", self.statement(index))?,
                Effect::If { condition, arms, .. } => {
                    self.write_if(out, outline, condition, arms, "")?
                }
                Effect::Yield(value) => writeln!(out, "{}", self.operand(value, kind))?,
            }
        }
        Ok(())
    }

    fn write_if(
        &mut self,
        out: &mut String,
        outline: &Outline<'_>,
        condition: usize,
        [yes, no]: [usize; 2],
        kind: &str,
    ) -> fmt::Result {
        writeln!(out, "if {} {{", self.operand(condition, "bool"))?;
        self.write_block(out, outline, yes, kind)?;
        writeln!(out, "}} else {{")?;
        self.write_block(out, outline, no, kind)?;
        writeln!(out, "}};")
    }

    /// The present lane of the array at `pointer`, as a place.
    fn lane(&mut self, pointer: String, size: usize, is_written: bool) -> String {
        if self.lanes == 1 {
            return format!("*{pointer}");
        } else if self.access == Access::Words {
            return format!("*{pointer}.add(i)");
        }
        let kind =
            format!("&{}[{}; {}]", if is_written { "mut " } else { "" }, integer(size), self.lanes);
        let entry = self.arguments.entry(pointer);
        let index = entry.index();
        let known = entry.or_insert_with(|| kind.clone());
        if is_written {
            *known = kind;
        }
        format!("a{index}[i]")
    }

    /// A word that all lanes share.
    fn shared(&mut self, slot: Slot) -> String {
        let value = format!("*{}", pointer(slot));
        if self.access == Access::Words {
            return value;
        }
        format!("a{}", self.arguments.insert_full(value, integer(slot.size).to_owned()).0)
    }

    /// An address or an enable as a `u64`. In a vector loop it is the same for all lanes, and is
    /// read before the loop.
    fn control(&self, step: usize) -> String {
        match (self.access, self.steps[step].action) {
            (Access::Rows, Action::Broadcast(slot)) => format!("(*{} as u64)", pointer(slot)),
            _ => self.operand(step, "u64"),
        }
    }

    /// The present lane's word in `row`.
    fn word(&mut self, table: Table, row: &str, is_written: bool) -> String {
        let start = format!("{}.add({row} as usize * {})", pointer(table.first), table.stride);
        if table.stride == 1 {
            format!("*{start}")
        } else {
            self.lane(start, table.first.size, is_written)
        }
    }

    /// Step `step` converted to `to`, which drops the bits that do not fit.
    fn operand(&self, step: usize, to: &str) -> String {
        let Step { action, width } = self.steps[step];
        match (action, to) {
            (Action::Constant(constant), "bool") => (constant & 1 == 1).to_string(),
            (Action::Constant(constant), _) => {
                format!("{:#x}{to}", constant & mask(to[1..].parse().expect("a width")))
            }
            _ => match self.repeated.get(&step) {
                Some(expression) => convert(expression, self.type_of(width), to),
                None => convert(&format!("v{step}"), self.type_of(width), to),
            },
        }
    }

    fn store(&mut self, slot: Slot, value: usize) -> String {
        let place = self.lane(pointer(slot), slot.size, true);
        let value = self.operand(value, integer(slot.size));
        format!("{}{place} = {value};", self.watch(slot, &format!("{place} ^ {value}")))
    }

    fn statement(&mut self, index: usize) -> String {
        let Step { action, width } = self.steps[index];
        match action {
            Action::Constant(_) => String::new(),
            Action::Store(slot, value) => self.store(slot, value),
            Action::Write { table, enable: step_of_enable, address, data, mask } => {
                let (enable, address) = (self.control(step_of_enable), self.control(address));
                let row = format!(
                    "(if ({enable} != 0) & ({address} < {}) {{ {address} }} else {{ {} }})",
                    table.depth,
                    table.spare_row()
                );
                let (word, kind) = (self.word(table, &row, true), integer(table.first.size));
                let data = self.operand(data, kind);
                let watch = self.watch(table.first, &self.operand(step_of_enable, "u8"));
                match mask {
                    // Writes of single bytes are rare enough for a branch.
                    Some(mask) if self.access == Access::Words && self.lanes > 1 => {
                        let mask = self.operand(mask, kind);
                        format!(
                            "if {enable} != 0 {{ {watch}{word} ^= ({word} ^ {data}) & {mask}; }}"
                        )
                    }
                    Some(mask) => {
                        format!(
                            "{watch}{word} ^= ({word} ^ {data}) & {};",
                            self.operand(mask, kind)
                        )
                    }
                    None => format!("{watch}{word} = {data};"),
                }
            }
            _ => format!("let v{index}: {} = {};", self.type_of(width), self.expression(index)),
        }
    }

    fn expression(&mut self, index: usize) -> String {
        let Step { action, width } = self.steps[index];
        let own = self.type_of(width);
        let (value, computed_in) = match action {
            Action::Constant(_) => (self.operand(index, own), own),
            Action::Store(..) | Action::Write { .. } => unreachable!("a change has no value"),
            Action::Load(slot) => (self.lane(pointer(slot), slot.size, false), integer(slot.size)),
            Action::Broadcast(slot) => (self.shared(slot), integer(slot.size)),
            Action::Read(table, address) => {
                let row = format!("{}.min({})", self.control(address), table.zero_row());
                (self.word(table, &row, false), integer(table.first.size))
            }
            Action::Select(select, yes, no) => {
                let (select, yes, no) =
                    (self.operand(select, "bool"), self.operand(yes, own), self.operand(no, own));
                (format!("core::hint::select_unpredictable({select}, {yes}, {no})"), own)
            }
            Action::Unary(Unary::Copy, a) => (self.operand(a, own), own),
            Action::Unary(Unary::LeadingZeros, a) => {
                (format!("{}.leading_zeros()", self.operand(a, "u64")), "u32")
            }
            Action::Unary(Unary::CountOnes, a) => {
                (format!("{}.count_ones()", self.operand(a, "u64")), "u32")
            }
            Action::Binary(op, a, b) => self.binary(op, a, b, width),
        };
        match action {
            // What is stored has no bits past its width, but LLVM gains by knowing that.
            Action::Load(_) | Action::Broadcast(_) if own == "bool" => {
                format!("*(&{value} as *const u8 as *const bool)")
            }
            Action::Read(..) if own == "bool" => {
                format!("{value} != 0")
            }
            Action::Select(..) => value,
            _ if own == "bool" || width as usize == 8 * self.size_of(width) => {
                convert(&format!("({value})"), computed_in, own)
            }
            _ => {
                format!("{} & {:#x}", convert(&format!("({value})"), computed_in, own), mask(width))
            }
        }
    }

    /// The expression, and its type.
    fn binary(&self, op: Binary, a: usize, b: usize, width: u32) -> (String, &'static str) {
        let (left, right) = (self.steps[a].width, self.steps[b].width);
        let (symbol, needed) = match op {
            Binary::And => ("&", width),
            Binary::Or => ("|", width),
            Binary::Xor => ("^", width),
            Binary::Add => ("+", width.max(2)),
            Binary::Sub => ("-", width.max(2)),
            Binary::Mul => ("*", width.max(2)),
            Binary::Shl => ("<<", width.max(2)),
            Binary::Shr => (">>", left.max(2)),
            Binary::Eq => ("==", left.max(right)),
            Binary::Lt => ("<", left.max(right).max(2)),
        };
        let kind = self.type_of(needed);
        let a = self.operand(a, kind);
        match (op, self.steps[b].action) {
            (Binary::Eq | Binary::Lt, _) => {
                (format!("{a} {symbol} {}", self.operand(b, kind)), "bool")
            }
            (Binary::Shl | Binary::Shr, Action::Constant(amount)) => {
                (format!("{a} {symbol} {amount}"), kind)
            }
            (Binary::Shl | Binary::Shr, _) => {
                let amount = self.operand(b, self.type_of(needed.max(right)));
                let (bits, shifted) = (8 * self.size_of(needed), format!("{a} {symbol} {amount}"));
                (format!("core::hint::select_unpredictable({amount} < {bits}, {shifted}, 0)"), kind)
            }
            _ => (format!("{a} {symbol} {}", self.operand(b, kind)), kind),
        }
    }
}

fn convert(value: &str, from: &str, to: &str) -> String {
    match to {
        _ if from == to => value.to_owned(),
        "bool" => format!("({value} & 1 != 0)"),
        _ => format!("({value} as {to})"),
    }
}
