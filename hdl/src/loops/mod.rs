//! Combinational loops, judged bit by bit and through the hierarchy.
//!
//! A netlist orders whole words. A word that feeds its own other bits, as a carry chain or a struct
//! with `valid` and `ready` does, looks like a loop there. So the words on such a loop are
//! [followed](tangle) into the children and bit by bit. Either a bit follows itself, which is a
//! true loop, or the words and ports are [split](split) into ranges that can be ordered.
//!
//! The work is linear in the bits on the apparent loop. Without one, nothing here runs.

mod flow;
mod graph;
mod split;
mod tangle;

pub(crate) use split::{Ports, Splitter};
pub(crate) use tangle::{Cuts, Tangle, Verdict};
