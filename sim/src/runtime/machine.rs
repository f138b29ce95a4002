//! A plan, its back end and its state, and the events that change that.

use cyclane_hdl::Netlist;

use crate::backend::Backend;
use crate::backend::interpreter::Interpreter;
use crate::backend::state::State;
use crate::backend::tiers::Tiers;
use crate::plan::{GroupMemory, Plan};
use crate::runtime::clock::{Clock, Clocks};
use crate::schedule::graph::Phase;
use crate::schedule::host::InputLimb;
use crate::schedule::layout::Slot;
use crate::{Error, Options};

pub(crate) struct Machine {
    pub plan: Plan,
    pub backend: Tiers,
    pub state: State,
    pub clocks: Clocks,
    /// The limbs of the top's inputs.
    pub inputs: Vec<u64>,
    /// The memories that the host has written.
    pub loaded: Vec<GroupMemory>,
    /// Grows whenever the state may have changed, so that what is computed from it can be kept.
    pub version: u64,
    /// Whether it has one clock, and acts on its rising edges alone.
    pub has_one_edge: bool,
    /// The state that still changed in an instant whose rounds found no end, until that is reported.
    pub oscillating: Option<Vec<String>>,
    /// Whether the outputs and the next state have logic in common.
    has_common: bool,
    /// Whether the state holds the present results of that logic, and the present outputs.
    is_common_current: bool,
    is_settled: bool,
    /// The asynchronous resets as last applied.
    pub(super) resets: Vec<u64>,
    /// For each of the plan's observers, the version whose values the state holds.
    observed: Vec<u64>,
    /// Runs the observers, whatever the back end.
    interpreter: Interpreter,
}

/// What happens to a machine. From one state, the same events always lead to the same state.
pub(crate) enum Event {
    /// The next clock edges.
    Advance,
    /// This many femtoseconds pass, but no edge does.
    Wait(u64),
    /// A limb of the inputs changes.
    Input(u32, u64),
    /// What acts without a clock edge follows the inputs.
    LaterRounds,
    /// Boxed, to keep a history of the others small.
    Large(Box<LargeEvent>),
}

pub(crate) enum LargeEvent {
    SetClock(usize, Clock),
    /// The clocks go to these levels.
    DriveClocks(Vec<bool>),
    LoadMemory(Vec<(Slot, u64)>),
}

impl Machine {
    pub fn new(
        netlist: &Netlist,
        options: &Options,
        loaded: &[GroupMemory],
    ) -> Result<Self, Error> {
        let mut plan = Plan::new(netlist, loaded, options)?;
        let (backend, mut state) = (Tiers::new(&plan, options)?, State::default());
        state.fit(&mut plan.layout);
        let mut machine = Self {
            backend,
            state,
            loaded: loaded.to_vec(),
            clocks: Clocks::new(netlist.top().clocks.len()),
            inputs: vec![0; plan.host.inputs.len()],
            has_one_edge: netlist.top().clocks.len() <= 1
                && plan.host.edges.iter().all(|(edge, _)| !edge.falling)
                && plan.host.levels.iter().all(|level| !level.starts_rounds),
            oscillating: None,
            version: 1,
            has_common: !plan.graph.phase(Phase::Common).is_empty(),
            is_common_current: false,
            is_settled: false,
            resets: vec![0; plan.host.resets.len()],
            observed: Vec::new(),
            interpreter: Interpreter::default(),
            plan,
        };
        machine.update_followers(true);
        if !machine.resets.is_empty() || !machine.plan.host.changes.is_empty() {
            machine.run_later_rounds();
        }
        Ok(machine)
    }

    #[inline(always)]
    pub fn apply(&mut self, event: &Event) {
        match *event {
            Event::Advance => {
                self.clocks.advance();
                self.commit_edges();
            }
            Event::Wait(span) => self.clocks.time += u128::from(span),
            Event::Input(limb, value) => {
                self.inputs[limb as usize] = value;
                self.set_input(limb as usize, self.plan.host.inputs[limb as usize], value);
            }
            Event::LaterRounds => self.run_later_rounds(),
            Event::Large(ref event) => self.apply_large(event),
        }
    }

    /// `index` counts the limbs of the pins, and then the levels of the clocks.
    #[inline(always)]
    pub(super) fn set_input(&mut self, index: usize, input: InputLimb, value: u64) {
        self.state.set(input.slot, value);
        self.backend.wake(index);
        self.version += 1;
        self.is_common_current &= !input.reaches_common;
        self.is_settled &= !input.reaches_outputs;
    }

    /// To be called after any change of a register or a memory.
    #[inline(always)]
    pub(super) fn outdate(&mut self) {
        self.version += 1;
        (self.is_common_current, self.is_settled) = (false, false);
    }

    /// Goes through the next rising edge, if it [has one edge](Self::has_one_edge).
    #[inline]
    pub fn step(&mut self) {
        self.clocks.rise();
        if !self.plan.host.levels.is_empty() {
            self.set_levels();
        }
        self.tick();
    }

    fn apply_large(&mut self, event: &LargeEvent) {
        match *event {
            LargeEvent::SetClock(index, clock) => self.clocks.restart(index, clock),
            LargeEvent::DriveClocks(ref levels) => {
                self.clocks.drive(levels);
                self.commit_edges();
            }
            LargeEvent::LoadMemory(ref words) => {
                words.iter().for_each(|&(slot, value)| self.state.set(slot, value));
                self.wake_all();
                if self.plan.host.memories_start_rounds {
                    self.run_later_rounds();
                }
            }
        }
    }

    /// To be called after any change of the state from outside.
    pub fn wake_all(&mut self) {
        self.backend.wake_all();
        self.outdate();
    }

    #[inline]
    fn commit_edges(&mut self) {
        // A design without state may still have checks.
        let mut any = self.plan.host.edges.is_empty();
        for &(edge, flag) in &self.plan.host.edges {
            let fired = self.clocks.fired(edge);
            any |= fired;
            if let Some(flag) = flag {
                self.state.set(flag, fired.into());
            }
        }
        let starts_rounds = !self.plan.host.levels.is_empty() && self.set_levels();
        if any {
            self.tick();
        } else if starts_rounds {
            self.run_later_rounds();
        }
    }

    #[inline(always)]
    fn tick(&mut self) {
        if self.backend.count_tick() {
            self.rebalance();
        }
        self.run_common();
        self.run(Phase::Tick);
        if self.plan.host.ticks_start_rounds {
            self.run_later_rounds();
        }
        self.outdate();
    }

    /// Lets the threads share the work by what the run has shown.
    #[cold]
    fn rebalance(&mut self) {
        self.backend.rebalance(&mut self.plan);
        self.state.fit(&mut self.plan.layout);
        self.has_common = !self.plan.graph.phase(Phase::Common).is_empty();
        self.outdate();
    }

    #[inline(always)]
    fn run_common(&mut self) {
        if self.has_common && !self.is_common_current {
            self.run(Phase::Common);
            self.is_common_current = true;
        }
    }

    /// Makes the outputs in the state current.
    #[inline]
    pub fn settle(&mut self) {
        if !self.is_settled {
            self.settle_anew();
        }
    }

    /// Out of line, so that each read of a pin inlines no more than the test above.
    #[inline(never)]
    fn settle_anew(&mut self) {
        self.backend.count_run();
        self.run_common();
        self.run(Phase::Settle);
        self.is_settled = true;
    }

    /// The present limbs of the top's outputs.
    #[inline]
    pub fn outputs(&mut self) -> &[u64] {
        self.settle();
        &self.state.words()[self.plan.host.outputs.clone()]
    }

    #[inline]
    pub(super) fn run(&mut self, phase: Phase) {
        self.backend.run(&self.plan.graph, phase, &mut self.state);
    }

    /// Makes the values of one of the plan's observers current.
    #[inline]
    pub fn update(&mut self, observer: usize) {
        if self.observed.len() <= observer {
            self.observed.resize(observer + 1, 0);
        }
        if std::mem::replace(&mut self.observed[observer], self.version) != self.version {
            self.state.fit(&mut self.plan.layout);
            self.interpreter.run_kernels(&self.plan.observers[observer].0.kernels, &mut self.state);
        }
    }
}
