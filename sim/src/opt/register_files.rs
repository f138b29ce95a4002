//! Turns registers that are written by address into a memory, and their multiplexers into reads of that.
//!
//! Much Verilog has a register file as one process for each word. Each then compares the address with a
//! number of its own, and every read is a tree of multiplexers.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::ir::{
    Binary, Ir, Load, Memory, MemoryId, Op, RegisterId, Rounds, Unary, Value, When, WritePort, mask,
};

const FEWEST_WORDS: usize = 8;
/// The most choices before one register, and the most bits that are ANDed for one.
const MOST_PORTS: usize = 8;
const MOST_TERMS: usize = 8;
const WIDEST_ADDRESS: u32 = 12;

/// One choice of what a register takes.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Port {
    /// The bits that enable it, each with its level.
    terms: Vec<(Value, bool)>,
    /// What must equal the register's number. Without that, the port writes all words.
    address: Option<Value>,
    data: Value,
}

/// What the words of one file have in common. The first port wins.
#[derive(PartialEq, Eq, Hash)]
struct File {
    width: u32,
    when: When,
    load: Load,
    ports: Vec<Port>,
}

pub(super) fn run(ir: &mut Ir, outputs: &[usize]) -> bool {
    let mut files = IndexMap::<File, IndexMap<u64, RegisterId>>::new();
    for (id, register, update) in ir.registers_in_use() {
        let is_plain = register.lanes == 1 && update.when.rounds == Rounds::First;
        let is_alarm = || ir.alarms.iter().any(|&alarm| ir.as_register(alarm) == Some(id));
        if let Some((ports, number)) =
            ports(ir, id, update.next).filter(|_| is_plain && !is_alarm())
        {
            let file = File { width: register.width, when: update.when, load: update.load, ports };
            files.entry(file).or_default().entry(number).or_insert(id);
        }
    }
    files.retain(|_, words| words.len() >= FEWEST_WORDS);
    // Later rounds follow the loads of registers alone, so one with the same load must stay.
    let words = files.values().flat_map(|words| words.values());
    let words: FxHashSet<RegisterId> = words.copied().collect();
    let kept = ir.registers_in_use().into_iter().filter(|(id, ..)| !words.contains(id));
    let kept = Vec::from_iter(
        kept.map(|(.., update)| update.load).filter(|load| ir.as_constant(load.value).is_some()),
    );
    files.retain(|File { load, .. }, _| {
        load.enable == Value::ZERO
            || ir.as_constant(load.value).is_some()
                && kept.iter().any(|own| own.enable == load.enable)
    });

    let (first, mut words) = (ir.memories.len(), Vec::new());
    for (file, own) in &files {
        let memory = add_memory(ir, file, own);
        words.extend(own.iter().map(|(&number, &id)| (id, (memory, number))));
    }
    let is_found = ir.replace_registers(words, |ir, (memory, number)| {
        let address = ir.constant(number);
        ir.read(memory, address)
    });
    if is_found {
        join_reads(ir, first, outputs);
    }
    is_found
}

/// The ports and the number of the register `id`, if it is `next` that it takes by address.
fn ports(ir: &Ir, id: RegisterId, mut next: Value) -> Option<(Vec<Port>, u64)> {
    let (mut ports, mut number) = (Vec::new(), None);
    while ir.as_register(next) != Some(id) {
        let Op::Select(condition, yes, no) = ir[next].op else { return None };
        let (level, data, rest) =
            if holds(ir, id, no, MOST_PORTS) { (true, yes, no) } else { (false, no, yes) };
        let (mut port, mut pending) =
            (Port { terms: Vec::new(), address: None, data }, vec![(condition, level)]);
        while let Some((bit, level)) = pending.pop().filter(|_| port.terms.len() <= MOST_TERMS) {
            match (&ir[bit].op, level, decoded(ir, bit).filter(|_| level && port.address.is_none()))
            {
                (.., Some((address, own, enable))) if *number.get_or_insert(own) == own => {
                    port.address = Some(address);
                    pending.push((enable, true));
                }
                (&Op::Binary(Binary::And, a, b) | &Op::Select(a, b, Value::ZERO), true, _)
                    if ir[a].width + ir[b].width == 2 =>
                {
                    pending.extend([(a, true), (b, true)])
                }
                _ => port.terms.push((bit, level)),
            }
        }
        if port.terms.len() > MOST_TERMS || ports.len() == MOST_PORTS {
            return None;
        }
        port.terms.sort_unstable();
        ports.push(port);
        next = rest;
    }
    Some((ports, number?))
}

/// Whether the register `id` is among the arms of `value`, within `depth` choices.
fn holds(ir: &Ir, id: RegisterId, value: Value, depth: usize) -> bool {
    match ir[value].op {
        Op::Select(_, yes, no) if depth > 0 => {
            [no, yes].into_iter().any(|arm| holds(ir, id, arm, depth - 1))
        }
        ref op => *op == Op::Register(id),
    }
}

/// An address, a number and an enable, if `bit` says that the first two are equal and the third is 1.
fn decoded(ir: &Ir, bit: Value) -> Option<(Value, u64, Value)> {
    let one_hot = |word: Value, number| match ir[word].op {
        Op::Binary(Binary::Shl, enable, address) if ir[enable].width == 1 => {
            Some((address, number, enable))
        }
        _ => None,
    };
    let found = match ir[bit].op {
        Op::Binary(Binary::Eq, address, number) => (address, ir.as_constant(number)?, Value::ONE),
        Op::Binary(Binary::Shr, word, number) => one_hot(word, ir.as_constant(number)?)?,
        Op::Unary(Unary::Copy, word) => one_hot(word, 0)?,
        _ => return None,
    };
    let width = ir[found.0].width;
    (width <= WIDEST_ADDRESS && 1 << width >= FEWEST_WORDS && found.1 <= mask(width))
        .then_some(found)
}

/// A number that is no register's has a word too, which is written but never read.
fn add_memory(ir: &mut Ir, file: &File, words: &IndexMap<u64, RegisterId>) -> MemoryId {
    let (&File { width, when, load, .. }, bits) = (file, ir.constant(mask(file.width)));
    let mut contents = vec![0; words.keys().max().map_or(0, |&last| last as usize + 1)];
    words
        .iter()
        .for_each(|(&number, &id)| contents[number as usize] = ir.constants(ir[id].initial, 1)[0]);
    let all = Vec::from_iter(words.keys().map(|&number| ir.constant(number)));
    let mut writes = Vec::new();
    let mut write = |when, address: Option<Value>, data| {
        let addresses = if address.is_some() { address.as_slice() } else { &all };
        writes.extend(addresses.iter().map(|&address| WritePort {
            when,
            address,
            data,
            mask: bits,
        }));
    };
    for Port { terms, address, data } in file.ports.iter().rev() {
        let enable = terms.iter().fold(when.enable, |enable, &(bit, level)| {
            let term = if level { bit } else { ir.not(bit, 1) };
            ir.and(enable, term)
        });
        write(When { enable, ..when }, *address, *data);
    }
    if load.enable != Value::ZERO {
        write(
            When { edge: load.enable, enable: Value::ONE, rounds: Rounds::Later },
            None,
            load.value,
        );
    }
    let (depth, contents) = (contents.len(), [contents].into());
    ir.add_memory(Memory { width, lanes: 1, depth, contents, is_loaded: false, writes })
}

/// Chooses between addresses instead of words, for the memories from `first` on. A zero lies past the end.
fn join_reads(ir: &mut Ir, first: usize, outputs: &[usize]) {
    let uses = ir.uses(outputs);
    ir.rebuild(|ir, old, value, op| {
        let (&Op::Select(condition, yes, no), &Op::Select(_, old_yes, old_no)) =
            (op, &old[value].op)
        else {
            return None;
        };
        let read = |(arm, old): (Value, Value)| match ir[arm].op {
            Op::Read(id, address)
                if id.0 >= first
                    && (uses[old.index()] <= 1 || ir.as_constant(address).is_some()) =>
            {
                Some((id, address))
            }
            _ => None,
        };
        let (id, yes, no) = match [(yes, old_yes), (no, old_no)].map(read) {
            _ if ir[condition].lanes > 1 => return None,
            [Some((id, yes)), Some((other, no))] if id == other => (id, yes, no),
            [Some((id, yes)), None] if no == Value::ZERO => {
                (id, yes, ir.constant(ir[id].depth as u64))
            }
            [None, Some((id, no))] if yes == Value::ZERO => {
                (id, ir.constant(ir[id].depth as u64), no)
            }
            _ => return None,
        };
        let address = ir.select(condition, yes, no);
        Some(ir.read(id, address))
    });
}
