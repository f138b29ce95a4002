//! State that changes without a clock edge: latches, and the asynchronous loads of registers.

use super::assertions::add_check;
use super::bundle::{Bundle, pairs, rebuild};
use super::context::with;
use super::operand::{Hardware, Like};
use super::refuse::refuse_at;
use super::signal::{Signal, Timing};
use super::variable::Reg;
use crate::netlist::{CheckKind, Latch, Load, Op};

/// A latch: it follows `data` while `enable` is 1, and else holds. It starts as the constant
/// `initial`. Enclosing [`when`](crate::when)s do not apply to it.
///
/// This is the only way to make one: a [`Wire`](crate::Wire) that is not always driven is refused.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// let netlist = Netlist::build("address_latch", || {
///     let (strobe, bus) = (input("ale", bit()), input("bus", unsigned(8)));
///     output("address", latch(strobe, bus, unsigned(8)));
/// })?;
/// assert!(Verilog::new(&netlist).to_string().contains("address <= bus;"));
/// # Ok::<(), cyclane_hdl::Error>(())
/// ```
#[track_caller]
pub fn latch<T: Bundle>(
    enable: impl Hardware<Value = Signal>,
    data: impl Like<T>,
    initial: T,
) -> T {
    let (enable, leaves) = (enable.value_of(), pairs(&initial, &data.like(&initial)));
    let latches = with(|context, site| {
        context.require_bit("a latch's enable", enable, site);
        let enable = context.plain_node("a latch's enable", enable, site);
        let latch = |(first, data): (Signal, Signal)| {
            context.require_same_shape("`latch`", first, data, site);
            let Some(initial) = first.value() else {
                let name = context.describe(first);
                refuse_at(site, format!("a latch starts from a constant, which {name} is not"));
            };
            let data = context.plain_node("a latch's data", data, site);
            let op = Op::Latch(Box::new(Latch { enable, data, initial, is_blocking: false }));
            context.add(op, first.shape, Timing::Plain, site)
        };
        leaves.into_iter().map(latch).collect()
    });
    rebuild(&initial, latches)
}

impl<T: Bundle> Reg<T> {
    /// While `condition` is 1, the register has `value`, without waiting for an edge: an asynchronous
    /// set, or a load. An asynchronous reset goes before it, and so do earlier calls. Enclosing
    /// [`when`](crate::when)s do not apply to it.
    ///
    /// Hardware follows a value that changes during its load, and Verilog's template does not. So the
    /// simulator reports that as a failed assertion.
    ///
    /// ```
    /// # use cyclane_hdl::prelude::*;
    /// let netlist = Netlist::build("flag", || {
    ///     let flag = Reg::new(bit());
    ///     flag.load_async(input("clear", bit()), false);
    ///     flag.load_async(input("raise", bit()), true);
    ///     flag.set(input("next", bit()));
    ///     output("flag", flag);
    /// })?;
    /// assert!(Verilog::new(&netlist).to_string().contains("posedge clk or posedge clear or"));
    /// # Ok::<(), cyclane_hdl::Error>(())
    /// ```
    #[track_caller]
    pub fn load_async(&self, condition: impl Hardware<Value = Signal>, value: impl Like<T>) {
        let condition = condition.value_of();
        for (register, value) in pairs(&self.0, &value.like(&self.0)) {
            let (edge, stronger) = with(|context, site| {
                context.require_bit("a load's condition", condition, site);
                context.require_same_shape("`load_async`", register, value, site);
                let node = context.node(register, site);
                let own = context.register_mut(node).clone();
                let reset = own.reset.filter(|(_, kind)| kind.is_async());
                let reset = reset.map(|(signal, kind)| (signal, kind.is_active_low()));
                let all =
                    reset.into_iter().chain(own.loads.iter().map(|load| (load.signal, false)));
                (own.edge, Vec::from_iter(all.map(|(node, low)| (context.signal(node), low))))
            });
            // Verilog acts only as a signal rises. So this one rises when a stronger one ends.
            let mut is_active = condition;
            for (signal, is_active_low) in stronger {
                is_active &= if is_active_low { signal } else { !signal };
            }
            with(|context, site| {
                let signal = context.plain_node("a load's condition", is_active, site);
                let value = context.plain_node("what is loaded", value, site);
                context.register_mut(register.node).loads.push(Load { signal, value });
            });
            if value.value().is_none() {
                let message = "a value stands still while it is loaded asynchronously";
                add_check(
                    CheckKind::Assert,
                    vec![edge],
                    Some(is_active),
                    register.eq(value),
                    message,
                );
            }
        }
    }
}
