//! State machines.

use std::marker::PhantomData;

use super::choice::when;
use super::constant::unsigned;
use super::operand::Hardware;
use super::signal::Signal;
use super::variable::Reg;
use crate::netlist::{Meaning, width_for};

/// The states of an [`Fsm`]. Derive it on an enum.
pub trait State {
    /// The states' names, in order.
    const NAMES: &'static [&'static str];

    /// This state's place in [`NAMES`](Self::NAMES), which is also its encoding.
    fn index(&self) -> usize;
}

/// A state machine: a control register whose values have names, in the Verilog too.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// #[derive(State)]
/// enum Door { Closed, Open }
///
/// let netlist = Netlist::build("door", || {
///     let door = Fsm::new(Door::Closed);
///     door.on(Door::Closed, || door.go_if(input("push", bit()), Door::Open));
///     door.on(Door::Open, || door.go_if(input("timeout", bit()), Door::Closed));
///     output("lamp", door.is(Door::Open));
/// })?;
/// assert!(Verilog::new(&netlist).to_string().contains("if (push) r <= R_OPEN;"));
/// # Ok::<(), cyclane_hdl::Error>(())
/// ```
pub struct Fsm<S> {
    pub(crate) register: Reg,
    states: PhantomData<S>,
}

impl<S> Clone for Fsm<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for Fsm<S> {}

impl<S: State> Fsm<S> {
    /// A machine that is in `initial` at power-up and after a reset.
    #[track_caller]
    pub fn new(initial: S) -> Self {
        let shape = unsigned(width_for(S::NAMES.len().saturating_sub(1)));
        let register = Reg::with_reset(shape.literal(initial.index()));
        let _ =
            register.meaning(Meaning::States(S::NAMES.iter().map(ToString::to_string).collect()));
        Self { register, states: PhantomData }
    }

    /// Whether the machine is in `state`.
    #[track_caller]
    pub fn is(self, state: S) -> Signal {
        self.register.eq(state.index())
    }

    /// Applies the assignments in `body` while the machine is in `state`.
    #[track_caller]
    pub fn on(self, state: S, body: impl FnOnce()) {
        when(self.is(state), body);
    }

    /// Enters `state` in the next cycle, under the enclosing conditions.
    #[track_caller]
    pub fn go(self, state: S) {
        self.register.set(state.index());
    }

    /// Enters `state` in the next cycle if `condition` is 1.
    #[track_caller]
    pub fn go_if(self, condition: impl Hardware<Value = Signal>, state: S) {
        when(condition, || self.go(state));
    }
}
