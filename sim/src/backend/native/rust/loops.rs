//! One loop as Rust source.
//!
//! A vector loop takes its arrays as separate references. LLVM then knows that they do not overlap,
//! and vectorises it without run-time checks.

use std::fmt::{self, Write};

use indexmap::{IndexMap, IndexSet};

use super::integer;
use super::offsets::Offsets;
use crate::ir::{Binary, Unary, mask};
use crate::lower::lanes::size_of_lane;
use crate::schedule::kernel::{self, Action, Mode, Step};
use crate::schedule::layout::{MemoryLayout, Slot};

/// One loop while it is being written. Step `n` is the variable `vn`.
pub(super) struct LoopWriter<'a> {
    lanes: usize,
    mode: Mode,
    steps: &'a [Step],
    offsets: &'a Offsets,
    /// What the loop takes from the state before it starts: for a word or a pointer to an array,
    /// how that is borrowed, if at all, and its type.
    arguments: IndexMap<String, (&'static str, String)>,
    /// The memories that it writes. For each, the variable `wn` is not zero once it has.
    written: IndexSet<Slot>,
}

impl<'a> LoopWriter<'a> {
    pub fn new(lanes: usize, mode: Mode, steps: &'a [Step], offsets: &'a Offsets) -> Self {
        Self { lanes, mode, steps, offsets, arguments: IndexMap::new(), written: IndexSet::new() }
    }

    /// Narrow numbers fill vectors better, but cost scalar code an extension at each use.
    fn size_of(&self, width: u32) -> usize {
        size_of_lane(width).max(if self.mode == Mode::Vector { 1 } else { 4 })
    }

    /// The type in which a value of `width` bits is computed.
    fn type_of(&self, width: u32) -> &'static str {
        if width <= 1 { "bool" } else { integer(self.size_of(width)) }
    }

    /// The loop, as statements whose value has the `bit` of each memory that it has written.
    pub fn write(mut self, bit: impl Fn(Slot) -> u32) -> Result<String, fmt::Error> {
        let statements =
            String::from_iter((0..self.steps.len()).map(|index| self.statement(index) + "\n"));
        let (mut body, mut result) = (String::new(), String::from("0"));
        for (index, &memory) in self.written.iter().enumerate() {
            writeln!(body, "let mut w{index} = 0{};", integer(memory.size))?;
            write!(result, " | (w{index} != 0) as u32 * {:#x}", bit(memory))?;
        }
        writeln!(
            body,
            "let mut i = 0usize; while i < {} {{\n{statements}i += 1; }}\n{result}",
            self.lanes
        )?;
        if self.mode == Mode::Scalar {
            return Ok(body);
        }
        let (mut parameters, mut arguments) = (String::new(), String::new());
        for (index, (value, (borrow, kind))) in self.arguments.iter().enumerate() {
            write!(parameters, "a{index}: {borrow}{kind}, ")?;
            match *borrow {
                "" => write!(arguments, "{value}, ")?,
                _ => write!(arguments, "{borrow}*({value} as *mut {kind}), ")?,
            }
        }
        Ok(format!("unsafe fn lanes({parameters}) -> u32 {{\n{body}}}\nlanes({arguments})\n"))
    }

    /// The present lane of the array at `pointer`, as a place.
    fn lane(&mut self, pointer: String, size: usize, is_written: bool) -> String {
        if self.mode == Mode::Scalar {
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
        let value = format!("*{}", self.offsets.pointer(slot));
        if self.mode == Mode::Scalar {
            return value;
        }
        format!("a{}", self.arguments.insert_full(value, ("", integer(slot.size).into())).0)
    }

    /// An address or an enable as a `u64`. In a vector loop it is the same for all lanes, and is
    /// read before the loop.
    fn control(&self, step: usize) -> String {
        match (self.mode, self.steps[step].action) {
            (Mode::Vector, Action::Broadcast(slot)) => {
                format!("(*{} as u64)", self.offsets.pointer(slot))
            }
            _ => self.operand(step, "u64"),
        }
    }

    /// The present lane's word in `row`.
    fn word(&mut self, memory: MemoryLayout, row: &str, is_written: bool) -> String {
        if self.mode == Mode::Gather {
            let (first, rows) = (memory.first, memory.zero_row() + 1);
            let kind = format!("[{}; {}]", integer(first.size), rows * memory.stride);
            let (index, _) = self.arguments.insert_full(self.offsets.pointer(first), ("&", kind));
            let lane = if memory.stride == 1 { "0" } else { "i" };
            return format!("*a{index}.get_unchecked({row} as usize * {} + {lane})", memory.stride);
        }
        let start = format!(
            "{}.add({row} as usize * {})",
            self.offsets.pointer(memory.first),
            memory.stride
        );
        if memory.stride == 1 {
            format!("*{start}")
        } else {
            self.lane(start, memory.first.size, is_written)
        }
    }

    /// Step `step` converted to `to`, which drops the bits that do not fit.
    fn operand(&self, step: usize, to: &str) -> String {
        let Step { action, width, .. } = self.steps[step];
        match (action, to) {
            (Action::Constant(constant), "bool") => (constant & 1 == 1).to_string(),
            (Action::Constant(constant), _) => {
                format!("{:#x}{to}", constant & mask(to[1..].parse().expect("a width")))
            }
            _ => convert(&format!("v{step}"), self.type_of(width), to),
        }
    }

    fn store(&mut self, slot: Slot, value: usize) -> String {
        let place = self.lane(self.offsets.pointer(slot), slot.size, true);
        format!("{place} = {};", self.operand(value, integer(slot.size)))
    }

    fn write_word(&mut self, memory: MemoryLayout, write: kernel::Write<usize>) -> String {
        let (enable, address) = (self.control(write.enable), self.control(write.address));
        let (depth, spare) = (memory.depth, memory.spare_row());
        let row = format!(
            "(if ({enable} != 0) & ({address} < {depth}) {{ {address} }} else {{ {spare} }})"
        );
        let (word, kind) = (self.word(memory, &row, true), integer(memory.first.size));
        let (data, (index, _)) =
            (self.operand(write.data, kind), self.written.insert_full(memory.first));
        let watch = format!("w{index} |= {}; ", self.operand(write.enable, kind));
        let Some(mask) = write.mask else { return format!("{watch}{word} = {data};") };
        let masked = format!("{watch}{word} ^= ({word} ^ {data}) & {};", self.operand(mask, kind));
        // Writes of single bytes are rare enough for a branch.
        if self.mode == Mode::Scalar { format!("if {enable} != 0 {{ {masked} }}") } else { masked }
    }

    fn statement(&mut self, index: usize) -> String {
        let Step { action, width, .. } = self.steps[index];
        match action {
            Action::Constant(_) => String::new(),
            Action::Store(slot, value) => self.store(slot, value),
            Action::Write(memory, write) => self.write_word(memory, write),
            _ => format!("let v{index}: {} = {};", self.type_of(width), self.expression(index)),
        }
    }

    fn expression(&mut self, index: usize) -> String {
        let Step { action, width, .. } = self.steps[index];
        let own = self.type_of(width);
        let (value, computed_in) = match action {
            Action::Constant(_) => (self.operand(index, own), own),
            Action::Store(..) | Action::Write(..) => unreachable!("a change has no value"),
            Action::Load(slot) => {
                (self.lane(self.offsets.pointer(slot), slot.size, false), integer(slot.size))
            }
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
            Action::Load(_) if own == "bool" => {
                format!("*(&{value} as *const u8 as *const bool)")
            }
            Action::Read(..) | Action::Broadcast(_) if own == "bool" => format!("{value} != 0"),
            Action::Select(..) => value,
            _ if own == "bool" || width as usize == 8 * self.size_of(width) => converted,
            _ => format!("{converted} & {:#x}", mask(width)),
        }
    }

    /// The expression, and its type.
    fn binary(&self, op: Binary, a: usize, b: usize, width: u32) -> (String, &'static str) {
        let (left, right) = (self.steps[a].width, self.steps[b].width);
        let needed = match op {
            Binary::And | Binary::Or | Binary::Xor => width,
            Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl => width.max(2),
            Binary::Shr => left.max(2),
            Binary::Eq => left.max(right),
            Binary::Lt => left.max(right).max(2),
        };
        let symbol = symbol(op);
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

pub(super) fn symbol(op: Binary) -> &'static str {
    match op {
        Binary::And => "&",
        Binary::Or => "|",
        Binary::Xor => "^",
        Binary::Add => "+",
        Binary::Sub => "-",
        Binary::Mul => "*",
        Binary::Shl => "<<",
        Binary::Shr => ">>",
        Binary::Eq => "==",
        Binary::Lt => "<",
    }
}
