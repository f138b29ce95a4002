//! Code as Rust source, which the user's `rustc` builds for this CPU. No text of the user's goes into it.

mod compiler;
mod control;
mod kernels;
mod loops;

pub(super) use compiler::Compiler;
pub(super) use control::Control;
pub(super) use kernels::{Loops, MAY_HAVE_CHANGED, written_bit};

use crate::schedule::layout::{SCRATCH, Slot};

fn integer(size: usize) -> &'static str {
    ["u8", "u16", "u32", "u64"][size.trailing_zeros() as usize]
}

/// The state is `s`, and the scratch `t`.
fn pointer(slot: Slot) -> String {
    let (base, offset) =
        slot.offset.checked_sub(SCRATCH).map_or(("s", slot.offset), |own| ("t", own));
    format!("({base}.add({offset}) as *mut {})", integer(slot.size))
}
