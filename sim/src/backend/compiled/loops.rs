//! One loop as Rust source.
//!
//! A vector loop takes its arrays as separate references. LLVM then knows that they do not overlap,
//! and vectorises it without run-time checks.

use std::collections::HashMap;
use std::fmt::{self, Write};

use indexmap::{IndexMap, IndexSet};

use super::branches::{BranchTree, Effect};
use crate::ir::{Binary, Unary, mask};
use crate::schedule::kernel::{self, Action, Mode, Step};
use crate::schedule::layout::{MemoryLayout, Slot, size_of_lane};

/// Past this many flags, a branch is cheaper than to update each.
const MOST_FLAGS_WITHOUT_BRANCH: usize = 5;
/// Scalar code with fewer watched words than this compares each by itself.
const FEWEST_IN_WINDOWS: usize = 4;

/// The flags that a change of each slot sets.
type Watched = IndexMap<Slot, Vec<Slot>>;

/// One loop while it is being written. Step `n` is the variable `vn`.
pub(super) struct LoopWriter<'a> {
    lanes: usize,
    mode: Mode,
    steps: &'a [Step],
    /// What the loop takes from the state before it starts: for a word or a pointer to an array,
    /// how that is borrowed, if at all, and its type.
    arguments: IndexMap<String, (&'static str, String)>,
    /// The steps that have no variable, with their expressions.
    rematerialized: HashMap<usize, String>,
    watched: &'a Watched,
    /// The variables `wn`, which are not zero after a change: the flags of each, and its size.
    watches: IndexSet<(&'a [Slot], usize)>,
    /// The bytes of the windows in which it finds its changes, or 0 if it compares each store.
    window: usize,
    /// By the offset of a window and then by the number of a watch, the bytes there that set it.
    masks: IndexMap<usize, IndexMap<usize, u64>>,
}

impl<'a> LoopWriter<'a> {
    pub fn new(lanes: usize, mode: Mode, steps: &'a [Step], watched: &'a Watched) -> Self {
        let (arguments, rematerialized, watches, window, masks) = Default::default();
        Self { lanes, mode, steps, arguments, rematerialized, watched, watches, window, masks }
    }

    /// Narrow numbers fill vectors better, but cost scalar code an extension at each use.
    fn size_of(&self, width: u32) -> usize {
        size_of_lane(width).max(if self.mode == Mode::Vector { 1 } else { 4 })
    }

    /// The type in which a value of `width` bits is computed.
    fn type_of(&self, width: u32) -> &'static str {
        if width <= 1 { "bool" } else { integer(self.size_of(width)) }
    }

    pub fn write(mut self, out: &mut impl Write, branches: bool, window: usize) -> fmt::Result {
        let mut body = String::new();
        if self.lanes == 1 {
            self.window = if self.watched.len() >= FEWEST_IN_WINDOWS { window } else { 0 };
            let tree = BranchTree::new(self.steps, branches);
            for index in (0..self.steps.len()).filter(|&index| tree.is_rematerialized[index]) {
                let expression = format!("({})", self.expression(index));
                self.rematerialized.insert(index, expression);
            }
            body = self.block(&tree, 0, "");
        } else {
            writeln!(body, "let mut i = 0usize; while i < {} {{", self.lanes)?;
            for index in 0..self.steps.len() {
                writeln!(body, "{}", self.statement(index))?;
            }
            writeln!(body, "i += 1; }}")?;
        }
        let body = self.with_wakes(&body)?;
        if self.mode == Mode::Scalar {
            return write!(out, "{body}");
        }
        let (mut parameters, mut arguments) = (String::new(), String::new());
        for (index, (value, (borrow, kind))) in self.arguments.iter().enumerate() {
            write!(parameters, "a{index}: {borrow}{kind}, ")?;
            match *borrow {
                "" => write!(arguments, "{value}, ")?,
                _ => write!(arguments, "{borrow}*({value} as *mut {kind}), ")?,
            }
        }
        writeln!(out, "unsafe fn lanes(s: *mut u8, {parameters}) {{\n{body}}}")?;
        writeln!(out, "lanes(s, {arguments});")
    }

    /// `body`, followed by waking the readers of what it has changed.
    fn with_wakes(&self, body: &str) -> Result<String, fmt::Error> {
        let (mut out, mut conditions) = (String::new(), IndexMap::<_, Vec<_>>::new());
        for (index, &(flags, size)) in self.watches.iter().enumerate() {
            writeln!(out, "let mut w{index} = 0{};", integer(size))?;
            conditions.entry(flags).or_default().push(format!("(w{index} != 0)"));
        }
        let mut after = String::new();
        for (start, masks) in &self.masks {
            let window = format!("crate::window(s.add({start}))");
            writeln!(out, "let b{start} = {window};")?;
            writeln!(after, "let d = crate::changes{}(b{start}, {window});", self.window)?;
            after.extend(masks.iter().map(|(index, mask)| format!("w{index} |= d & {mask:#x};\n")));
        }
        out = out + body + &after;
        for (flags, condition) in conditions.iter().map(|(flags, any)| (flags, any.join(" | "))) {
            if flags.len() > MOST_FLAGS_WITHOUT_BRANCH {
                writeln!(out, "if {condition} {{ {}}}", raise(flags))?;
                continue;
            }
            for &flag in *flags {
                writeln!(out, "*{} |= ({condition}) as u8;", pointer(flag))?;
            }
        }
        Ok(out)
    }

    /// If `slot` is watched, a statement that notes a `difference` there.
    fn watch(&mut self, slot: Slot, difference: &str) -> String {
        let Some(flags) = self.watched.get(&slot) else { return String::new() };
        let size = if self.lanes == 1 { 8 } else { slot.size };
        let (index, _) = self.watches.insert_full((flags, size));
        format!("w{index} |= ({difference}) as {}; ", integer(size))
    }

    /// A block of scalar code, whose value, if it has one, is of the type `kind`.
    fn block(&mut self, tree: &BranchTree<'_>, block: usize, kind: &str) -> String {
        let branch = |own: &mut Self, condition, arms: [usize; 2], kind| {
            let [yes, no] = arms.map(|arm| own.block(tree, arm, kind));
            format!("if {} {{\n{yes}}} else {{\n{no}}};", own.operand(condition, "bool"))
        };
        let mut lines = Vec::new();
        for statement in &tree.blocks[block].statements {
            for &index in statement.values.iter().rev() {
                let Step { action, width } = self.steps[index];
                lines.push(match (action, tree.arms.get(&index), self.type_of(width)) {
                    (Action::Select(select, ..), Some(&arms), kind) => {
                        format!("let v{index} = {}", branch(self, select, arms, kind))
                    }
                    _ => self.statement(index),
                });
            }
            lines.push(match statement.effect {
                Effect::Store(slot, value) => self.store(slot, value),
                Effect::Write(index) => self.statement(index),
                Effect::If { condition, arms, .. } => branch(self, condition, arms, ""),
                Effect::Yield(value) => self.operand(value, kind),
            });
        }
        lines.into_iter().map(|line| line + "\n").collect()
    }

    /// The present lane of the array at `pointer`, as a place.
    fn lane(&mut self, pointer: String, size: usize, is_written: bool) -> String {
        if self.lanes == 1 {
            return format!("*{pointer}");
        } else if self.mode == Mode::Scalar {
            return format!("*{pointer}.add(i)");
        }
        let entry = self.arguments.entry(pointer);
        let index = entry.index();
        let (borrow, _) = entry.or_insert(("&", format!("[{}; {}]", integer(size), self.lanes)));
        if is_written {
            *borrow = "&mut ";
        }
        format!("a{index}[i]")
    }

    /// A word that all lanes share.
    fn shared(&mut self, slot: Slot) -> String {
        let value = format!("*{}", pointer(slot));
        if self.mode == Mode::Scalar {
            return value;
        }
        format!("a{}", self.arguments.insert_full(value, ("", integer(slot.size).into())).0)
    }

    /// An address or an enable as a `u64`. In a vector loop it is the same for all lanes, and is
    /// read before the loop.
    fn control(&self, step: usize) -> String {
        match (self.mode, self.steps[step].action) {
            (Mode::Vector, Action::Broadcast(slot)) => format!("(*{} as u64)", pointer(slot)),
            _ => self.operand(step, "u64"),
        }
    }

    /// The present lane's word in `row`.
    fn word(&mut self, memory: MemoryLayout, row: &str, is_written: bool) -> String {
        let start = format!("{}.add({row} as usize * {})", pointer(memory.first), memory.stride);
        if memory.stride == 1 {
            format!("*{start}")
        } else {
            self.lane(start, memory.first.size, is_written)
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
            _ => match self.rematerialized.get(&step) {
                Some(expression) => convert(expression, self.type_of(width), to),
                None => convert(&format!("v{step}"), self.type_of(width), to),
            },
        }
    }

    fn store(&mut self, slot: Slot, value: usize) -> String {
        let place = self.lane(pointer(slot), slot.size, true);
        let value = self.operand(value, integer(slot.size));
        if let (Some(flags), 1..) = (self.watched.get(&slot), self.window) {
            let (index, at) = (self.watches.insert_full((flags, 8)).0, slot.offset % self.window);
            let masks = self.masks.entry(slot.offset - at).or_default();
            *masks.entry(index).or_default() |= mask(slot.size as u32) << at;
            return format!("{place} = {value};");
        }
        format!("{}{place} = {value};", self.watch(slot, &format!("{place} ^ {value}")))
    }

    fn write_word(&mut self, memory: MemoryLayout, write: kernel::Write<usize>) -> String {
        let (enable, address) = (self.control(write.enable), self.control(write.address));
        let (depth, spare) = (memory.depth, memory.spare_row());
        let row = format!(
            "(if ({enable} != 0) & ({address} < {depth}) {{ {address} }} else {{ {spare} }})"
        );
        let (word, kind) = (self.word(memory, &row, true), integer(memory.first.size));
        let (data, watch) = (self.operand(write.data, kind), self.operand(write.enable, "u8"));
        let watch = self.watch(memory.first, &watch);
        let Some(mask) = write.mask else { return format!("{watch}{word} = {data};") };
        let masked = format!("{watch}{word} ^= ({word} ^ {data}) & {};", self.operand(mask, kind));
        // Writes of single bytes are rare enough for a branch.
        let branches = self.mode == Mode::Scalar && self.lanes > 1;
        if branches { format!("if {enable} != 0 {{ {masked} }}") } else { masked }
    }

    fn statement(&mut self, index: usize) -> String {
        let Step { action, width } = self.steps[index];
        match action {
            Action::Constant(_) => String::new(),
            Action::Store(slot, value) => self.store(slot, value),
            Action::Write(memory, write) => self.write_word(memory, write),
            _ => format!("let v{index}: {} = {};", self.type_of(width), self.expression(index)),
        }
    }

    fn expression(&mut self, index: usize) -> String {
        let Step { action, width } = self.steps[index];
        let own = self.type_of(width);
        let (value, computed_in) = match action {
            Action::Constant(_) => (self.operand(index, own), own),
            Action::Store(..) | Action::Write(..) => unreachable!("a change has no value"),
            Action::Load(slot) => (self.lane(pointer(slot), slot.size, false), integer(slot.size)),
            Action::Broadcast(slot) => (self.shared(slot), integer(slot.size)),
            Action::Read(memory, address) => {
                let row = format!("{}.min({})", self.control(address), memory.zero_row());
                (self.word(memory, &row, false), integer(memory.first.size))
            }
            Action::Select(select, yes, no) => {
                let (select, yes, no) =
                    (self.operand(select, "bool"), self.operand(yes, own), self.operand(no, own));
                (format!("core::hint::select_unpredictable({select}, {yes}, {no})"), own)
            }
            Action::Unary(Unary::Copy, a) => (self.operand(a, own), own),
            Action::Unary(Unary::LeadingZeros, a) => {
                (self.operand(a, "u64") + ".leading_zeros()", "u32")
            }
            Action::Unary(Unary::CountOnes, a) => (self.operand(a, "u64") + ".count_ones()", "u32"),
            Action::Binary(op, a, b) => self.binary(op, a, b, width),
        };
        let converted = convert(&format!("({value})"), computed_in, own);
        match action {
            // What is stored has no bits past its width, but LLVM gains by knowing that.
            Action::Load(_) | Action::Broadcast(_) if own == "bool" => {
                format!("*(&{value} as *const u8 as *const bool)")
            }
            Action::Read(..) if own == "bool" => format!("{value} != 0"),
            Action::Select(..) => value,
            _ if own == "bool" || width as usize == 8 * self.size_of(width) => converted,
            _ => format!("{converted} & {:#x}", mask(width)),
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

pub(super) fn integer(size: usize) -> &'static str {
    ["u8", "u16", "u32", "u64"][size.trailing_zeros() as usize]
}

pub(super) fn pointer(slot: Slot) -> String {
    format!("(s.add({}) as *mut {})", slot.offset, integer(slot.size))
}

/// Statements that set `flags`.
pub(super) fn raise(flags: &[Slot]) -> String {
    flags.iter().map(|&flag| format!("*{} = 1; ", pointer(flag))).collect()
}
