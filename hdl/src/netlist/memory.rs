//! Memories and their clocked ports.

use super::bits::Bits;
use super::register::Edge;
use super::value::NodeId;

/// An array of words: what the builder's [`Memory`](crate::Memory) declares.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct MemoryArray {
    /// The author's name.
    pub name: String,
    /// Bits in a word.
    pub width: usize,
    /// The number of words.
    pub depth: usize,
    /// The first words at power-up. The others are zero.
    pub contents: Vec<Bits>,
    /// The clocked ports. All read before any writes, and of two that write one bit the earlier wins.
    pub ports: Vec<MemoryPort>,
    /// Synthesis attributes, as names with values.
    pub attributes: Vec<(String, String)>,
}

/// A clocked port of a [`MemoryArray`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MemoryPort {
    /// When it acts.
    pub edge: Edge,
    /// The word's address. Past the end a read gives zero and a write does nothing.
    pub address: NodeId,
    /// While this is 0 the port neither reads nor writes.
    pub enable: Option<NodeId>,
    /// What it writes.
    pub write: Option<MemoryWrite>,
    /// Its [`Op::PortData`](super::Op::PortData) node, and what that shows while this same port writes.
    pub read: Option<(NodeId, ReadDuringWrite)>,
}

/// The writing half of a [`MemoryPort`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryWrite {
    /// The word to write.
    pub data: NodeId,
    /// One enable for each of the word's equal parts.
    pub mask: NodeId,
}

/// What a port reads in a cycle in which it writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ReadDuringWrite {
    /// The word from before the write.
    #[default]
    ReadFirst,
    /// The word as the write leaves it.
    WriteFirst,
    /// Nothing: the output keeps its value.
    NoChange,
}
