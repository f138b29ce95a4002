//! Memories, in the forms from which synthesis infers RAM: one process for each port.

use std::collections::HashSet;

use super::attributes::attribute_prefix;
use super::literal::{literal, number};
use super::printer::Printer;
use super::statement::{Stmt, process};
use crate::netlist::{Edge, MemoryArray, MemoryPort, MemoryWrite, NodeId, Op, ReadDuringWrite};

/// The most words that one `initial` sets. Quartus refuses a loop of over 5,000 iterations, and the
/// time that Yosys takes grows with the square of a block's length.
const ROW: usize = 128;
/// The most iterations of a generate loop, within the limits of Quartus and Verilator.
const ROWS: usize = 1024;
/// From this many words on, a macro can leave out the clearing of a RAM, which is slow to synthesize.
const LARGE: usize = 2048;

impl Printer<'_> {
    pub fn memory_declarations(&self) -> String {
        let mut text = String::new();
        for (memory, name) in self.module.memories.iter().zip(&self.names.memories) {
            let attributes = attribute_prefix(&memory.attributes);
            let (top, last) = (memory.width - 1, memory.depth - 1);
            let array = format!("    {attributes}reg [{top}:0] {name} [0:{last}];\n");
            let writers = memory.ports.iter().filter(|port| port.write.is_some());
            let edges: HashSet<Edge> = writers.map(|port| port.edge).collect();
            text += &match edges.len() {
                0 | 1 => array,
                _ => format!(
                    "    // verilator lint_off MULTIDRIVEN\n{array}    // verilator lint_on MULTIDRIVEN\n"
                ),
            };
        }
        for (index, memory) in self.module.memories.iter().enumerate() {
            for guard in memory.ports.iter().filter_map(|port| self.read_guard(index, port)) {
                let (top, zero) = (memory.width - 1, number(memory.width, 0));
                text += &format!("    reg [{top}:0] {} = {zero};\n", guard.word);
                text += &format!("    reg {} = 1'b0;\n", guard.is_inside);
            }
        }
        if self.module.memories.iter().any(|memory| memory.contents.len() < memory.depth) {
            text += &format!("    genvar {};\n", self.names.helper("row"));
        }
        text
    }

    pub fn memory_processes(&self) -> Vec<String> {
        let mut sections = Vec::new();
        for (index, memory) in self.module.memories.iter().enumerate() {
            sections.push(self.initial_contents(memory, &self.names.memories[index]));
            for port in &memory.ports {
                let mut body = self.port_statements(index, port);
                if let Some(enable) = port.enable {
                    body = vec![Stmt::when(self.value(enable), body)];
                }
                sections.push(process(&format!("always @({})", self.event(port.edge)), &body));
                if let Some(ReadGuard { data, word, is_inside, .. }) = self.read_guard(index, port)
                {
                    let zero = number(memory.width, 0);
                    sections
                        .push(format!("    always @* {data} = {is_inside} ? {word} : {zero};\n"));
                }
            }
        }
        sections
    }

    fn initial_contents(&self, memory: &MemoryArray, name: &str) -> String {
        let words: Vec<Stmt> = (memory.contents.iter().enumerate())
            .map(|(address, word)| {
                Stmt::Line(format!("{name}[{address}] = {};", literal(word, false)))
            })
            .collect();
        let mut text: String = words.chunks(ROW).map(|row| process("initial", row)).collect();

        let (row, word) = (self.names.helper("row"), self.names.helper("word"));
        let label = self.names.helper(&format!("{name}_clear"));
        let is_written = memory.ports.iter().any(|port| port.write.is_some());
        let is_optional = is_written && memory.depth - words.len() >= LARGE;
        if is_optional {
            text += "`ifndef CYCLANE_NO_CLEARING\n";
        }
        for (part, start) in (words.len()..memory.depth).step_by(ROW * ROWS).enumerate() {
            let end = memory.depth.min(start + ROW * ROWS);
            let label = if part == 0 { label.to_owned() } else { format!("{label}${part}") };
            let bound = if (end - start).is_multiple_of(ROW) {
                String::new()
            } else {
                format!(" && {word} < {end}")
            };
            text += &format!(
                "    generate
        for ({row} = {start}; {row} < {end}; {row} = {row} + {ROW}) begin : {label}
            integer {word};
            initial for ({word} = {row}; {word} < {row} + {ROW}{bound}; {word} = {word} + 1)
                {name}[{word}] = {};
        end
    endgenerate
",
                number(memory.width, 0)
            );
        }
        if is_optional { text + "`endif\n" } else { text }
    }

    /// The word at `address`, or zero past the end, where Verilog would give X.
    pub fn guarded_word(&self, memory: usize, address: NodeId) -> String {
        let word = self.word(memory, address);
        let zero = number(self.module.memories[memory].width, 0);
        match self.bounds_check(memory, address) {
            Bounds::Inside => word,
            Bounds::Outside => zero,
            Bounds::If(condition) => format!("{condition} ? {word} : {zero}"),
        }
    }

    fn word(&self, memory: usize, address: NodeId) -> String {
        format!("{}[{}]", self.names.memories[memory], self.value(address))
    }

    fn bounds_check(&self, memory: usize, address: NodeId) -> Bounds {
        let (depth, width) = (self.module.memories[memory].depth, self.module[address].shape.width);
        match &self.module[address].op {
            Op::Constant(value) if value.to_u64() < Some(depth as u64) => Bounds::Inside,
            Op::Constant(_) => Bounds::Outside,
            _ if depth == 1 << width => Bounds::Inside,
            _ => Bounds::If(format!("{} < {}", self.value(address), number(width, depth))),
        }
    }

    fn read_guard(&self, memory: usize, port: &MemoryPort) -> Option<ReadGuard> {
        let (data, _) = port.read?;
        let Bounds::If(condition) = self.bounds_check(memory, port.address) else { return None };
        let data = self.value(data);
        let (word, is_inside) = (format!("{data}$word"), format!("{data}$inside"));
        Some(ReadGuard { data, word, is_inside, condition })
    }

    fn port_statements(&self, memory: usize, port: &MemoryPort) -> Vec<Stmt> {
        let word = self.word(memory, port.address);
        let bounds = self.bounds_check(memory, port.address);
        let parts = port.write.map_or(Vec::new(), |write| self.parts(write, &bounds));
        let store = |part: &ByteLane| Stmt::assign(&format!("{word}{}", part.range), &part.data);
        let writes = parts.iter().map(|part| Stmt::when(part.enable.clone(), vec![store(part)]));
        let Some((data, mode)) = port.read else { return writes.collect() };

        let (target, mut reads) = match self.read_guard(memory, port) {
            Some(guard) => (guard.word, vec![Stmt::assign(&guard.is_inside, &guard.condition)]),
            None => (self.value(data), Vec::new()),
        };
        if mode == ReadDuringWrite::WriteFirst && !parts.is_empty() {
            reads.extend(parts.iter().map(|part| {
                let (target, old) =
                    (format!("{target}{}", part.range), format!("{word}{}", part.range));
                let new = vec![store(part), Stmt::assign(&target, &part.data)];
                Stmt::If(part.enable.clone(), new, vec![Stmt::assign(&target, &old)])
            }));
            return reads;
        }
        reads.push(match bounds {
            Bounds::Outside => Stmt::assign(&target, &self.guarded_word(memory, port.address)),
            _ => Stmt::assign(&target, &word),
        });
        if let (ReadDuringWrite::NoChange, Some(MemoryWrite { mask, .. })) = (mode, port.write) {
            let none = number(self.module[mask].shape.width, 0);
            reads = vec![Stmt::when(format!("{} == {none}", self.operand(mask)), reads)];
        }
        reads.into_iter().chain(writes).collect()
    }

    /// The parts of the word that `write` can reach.
    fn parts(&self, write: MemoryWrite, bounds: &Bounds) -> Vec<ByteLane> {
        let count = self.module[write.mask].shape.width;
        let size = self.module[write.data].shape.width / count;
        let part = |index: usize| {
            let (enable, data, range) = if count == 1 {
                (self.value(write.mask), self.value(write.data), String::new())
            } else {
                let range = format!("[{}:{}]", (index + 1) * size - 1, index * size);
                (self.part(write.mask, index, 1), self.part(write.data, index * size, size), range)
            };
            let enable = match bounds {
                Bounds::Inside => enable,
                Bounds::Outside => return None,
                Bounds::If(inside) if count == 1 => {
                    format!("{} && {inside}", self.operand(write.mask))
                }
                Bounds::If(inside) => format!("{enable} && {inside}"),
            };
            Some(ByteLane { enable, data, range })
        };
        (0..count).filter_map(part).collect()
    }
}

/// A part of a word that has a write enable of its own.
struct ByteLane {
    enable: String,
    data: String,
    range: String,
}

/// The zero that a clocked read gives past the end. It is chosen after the read register, because
/// Intel's RAM templates have no synchronous clear. No other identifier ends as these two do.
struct ReadGuard {
    data: String,
    word: String,
    is_inside: String,
    condition: String,
}

/// Whether an address lies within its memory.
enum Bounds {
    Inside,
    Outside,
    If(String),
}
