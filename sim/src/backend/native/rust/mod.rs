//! Code as Rust source, which the user's `rustc` builds for this CPU. No text of the user's goes into it.

mod compiler;
mod control;
mod kernels;
mod loops;
mod offsets;

pub(super) use compiler::Compiler;
pub(super) use control::Control;
pub(super) use kernels::{Loops, MAY_HAVE_CHANGED, written_bit};

fn integer(size: usize) -> &'static str {
    ["u8", "u16", "u32", "u64"][size.trailing_zeros() as usize]
}
