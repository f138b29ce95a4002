//! Delays: of one cycle, and of a length that changes from item to item.

use cyclane_hdl::prelude::*;

/// The stages that [`variable_delay`] takes.
pub const VARIABLE_DELAY_LATENCY: usize = 3;

/// For each item of a pipeline, the `value` that came `delay` items before it, from block RAM.
///
/// `delay` is unsigned, and may be anything from 0 to `longest`. Bubbles and stalls do not count as
/// items. Before the first item since power-up the values are zero; a reset does not clear them.
#[module]
pub fn variable_delay<T: Bundle>(value: T, delay: Signal, longest: usize) -> T {
    // The read comes a stage after the write, so one more item may have been written by then.
    let depth = longest.saturating_add(2).checked_next_power_of_two().unwrap_or(usize::MAX);
    let history = Memory::new(value.clone(), depth).attribute("ram_style", "block");
    let position = Reg::new(history.address());
    when(value.fire(), || position.set(position + 1));

    let newest = value.alongside(position);
    history.write(newest, value, true);
    let wanted = (newest - delay.widen(newest.width())).reg();
    history.read(wanted).reg()
}

/// `value` in the cycle before.
#[track_caller]
pub(crate) fn delayed<T: Bundle>(value: T) -> T {
    let register = Reg::new(value.zeroed());
    register.set(value);
    (*register).clone()
}
