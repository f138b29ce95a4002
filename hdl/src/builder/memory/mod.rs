//! Memories and their ports.

mod conflicts;
mod port;
mod raw;

use raw::RawMemory;

use super::bundle::{Bundle, pairs};
use super::constant::unsigned;
use super::context::with;
use super::operand::Like;
use super::refuse::refuse;
use super::scope::MemoryRules;
use super::signal::Signal;
use super::slicing::checked_attribute;
use crate::limits;
use crate::netlist::{MemoryArray, ReadDuringWrite, width_for};

/// An array of words with any number of ports, each in the domain that is present when it is added.
///
/// Addresses are unsigned and exactly as wide as [`address`](Self::address). Past the end, a read
/// gives zero and a write does nothing. A port that reads what another writes in the same cycle
/// gets the old word. Of two ports on one clock edge that write the same bits, the one added first
/// wins; between different clocks that collision has no defined result in hardware.
///
/// With pipelined operands a port obeys their pipeline: it stalls with it, writes only for valid
/// items, and gives its data one stage later.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// let netlist = Netlist::build("ram", || {
///     let table = Memory::new(unsigned(32), 1024).named("table");
///     let (address, data, store) = input("port", (table.address(), unsigned(32), bit()));
///     table.write(address, data, store);
///     output("old_data", table.read(address));
/// })?;
/// assert_eq!(netlist.memory("table")?.ports.len(), 2);
/// # Ok::<(), cyclane_hdl::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Memory<T = Signal> {
    raw: RawMemory,
    depth: usize,
    word: T,
}

impl<T: Bundle> Memory<T> {
    /// `depth` words of the same type as `like`, all zero at power-up.
    #[track_caller]
    pub fn new(like: T, depth: usize) -> Self {
        let word = like.zeroed();
        let width = word.pack().width();
        if !(1..=limits::MEMORY_WORDS).contains(&depth)
            || depth as u64 * width as u64 > limits::MEMORY_BITS
        {
            refuse(format!(
                "a memory has 1 to {} words and at most {} bits, not {depth} words of {width}",
                limits::MEMORY_WORDS,
                limits::MEMORY_BITS
            ));
        }
        with(|context, _| {
            let scope = context.scope();
            let name = "memory".to_owned();
            let memory = MemoryArray { name, width, depth, ..Default::default() };
            scope.module.memories.push(memory);
            let declared_under = scope.conditions.clone();
            scope.memories.push(MemoryRules { declared_under, reports_collisions: false });
            Self {
                raw: RawMemory { scope: scope.id, index: scope.memories.len() - 1 },
                depth,
                word,
            }
        })
    }

    /// Sets the first words at power-up, which must be constants. Without a write port this is a ROM.
    #[track_caller]
    #[must_use]
    pub fn with_contents(self, words: impl IntoIterator<Item: Like<T>>) -> Self {
        let mut contents = Vec::new();
        for word in words {
            if contents.len() == self.depth {
                refuse(format!("the contents are longer than the memory's {} words", self.depth));
            }
            let Some(value) = self.packed(word).value() else {
                refuse(format!("word {} of the contents is not a constant", contents.len()));
            };
            contents.push(value);
        }
        self.raw.with(|memory, _| memory.contents = contents);
        self
    }

    /// Attaches a synthesis attribute, such as `ram_style`.
    #[track_caller]
    #[must_use]
    pub fn attribute(self, name: &str, value: &str) -> Self {
        let attribute = checked_attribute(name, value);
        self.raw.with(|memory, _| memory.attributes.push(attribute));
        self
    }

    /// Makes the simulator report each collision between the ports that are added from now on: two
    /// that use one word at the same instant, of which one writes. The Verilog does not change.
    ///
    /// A pipelined read takes place in bubbles too, unless its enable leaves them out.
    #[track_caller]
    #[must_use]
    pub fn report_collisions(self) -> Self {
        self.raw.with(|_, rules| rules.reports_collisions = true);
        self
    }

    /// Names the memory, for names that no `let` in a [`hardware`](crate::hardware) function gives.
    #[must_use]
    pub fn named(self, name: &str) -> Self {
        with(|context, _| {
            if context.scope().id == self.raw.scope {
                context.module().memories[self.raw.index].name = name.to_owned();
            }
        });
        self
    }

    /// The number of words.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// Address zero, which also stands for the type of addresses.
    pub fn address(&self) -> Signal {
        unsigned(width_for(self.depth - 1))
    }

    /// The word at `address`, in the same cycle. This maps to distributed RAM.
    #[track_caller]
    pub fn read_async(&self, address: impl Like<Signal>) -> T {
        self.word.unpack(self.raw.read_async(self.checked_address(address)))
    }

    /// The word at `address`, one cycle later. This maps to block RAM.
    #[track_caller]
    pub fn read(&self, address: impl Like<Signal>) -> T {
        self.read_if(address, true)
    }

    /// As [`read`](Self::read), but the result holds while `enable` is 0.
    #[track_caller]
    pub fn read_if(&self, address: impl Like<Signal>, enable: impl Like<Signal>) -> T {
        let address = self.checked_address(address);
        let (enable, mode) = (enable.like(&unsigned(1)), Some(ReadDuringWrite::ReadFirst));
        self.word.unpack(self.raw.add_port(address, enable, None, mode).expect("it reads"))
    }

    /// Writes `data` at the clock edge, under the enclosing [`when`](crate::when)s.
    ///
    /// `mask` has one bit for each of the word's equal parts: one bit for the whole, or byte enables.
    #[track_caller]
    pub fn write(&self, address: impl Like<Signal>, data: impl Like<T>, mask: impl Like<Signal>) {
        let write = (self.packed(data), mask.like(&unsigned(1)));
        self.raw.add_port(self.checked_address(address), true.into(), Some(write), None);
    }

    /// One port that reads and writes at one address while `enable` is 1, as a block RAM's does.
    #[track_caller]
    pub fn read_write(
        &self,
        address: impl Like<Signal>,
        data: impl Like<T>,
        mask: impl Like<Signal>,
        enable: impl Like<Signal>,
        mode: ReadDuringWrite,
    ) -> T {
        let write = (self.packed(data), mask.like(&unsigned(1)));
        let (address, enable) = (self.checked_address(address), enable.like(&unsigned(1)));
        let data = self.raw.add_port(address, enable, Some(write), Some(mode));
        self.word.unpack(data.expect("it reads"))
    }

    #[track_caller]
    fn packed(&self, word: impl Like<T>) -> Signal {
        let word = word.like(&self.word);
        for (own, given) in pairs(&self.word, &word) {
            if own.shape != given.shape {
                let (memory, name) = (self.raw.name(), given.describe());
                refuse(format!("`{memory}` stores {}, but {name} is {}", own.shape, given.shape));
            }
        }
        word.pack()
    }

    #[track_caller]
    fn checked_address(&self, address: impl Like<Signal>) -> Signal {
        let (address, shape) = (address.like(&self.address()), self.address().shape);
        if address.shape != shape {
            let (memory, name) = (self.raw.name(), address.describe());
            refuse(format!(
                "the {} words of `{memory}` take a {shape} address, but {name} is {}; use `widen` or `low`",
                self.depth, address.shape
            ));
        }
        address
    }
}
