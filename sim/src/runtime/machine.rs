//! A plan, its state, and all that can happen to them.

use cyclane_hdl::Netlist;

use crate::backend::compiled::{self, Library};
use crate::backend::interpreted::Interpreter;
use crate::backend::state::State;
use crate::engine::Phase;
use crate::error::warn;
use crate::passes::Passes;
use crate::plan::{GroupMemory, Lanes, Plan};
use crate::runtime::clock::{Clock, Clocks};
use crate::schedule::layout::Slot;
use crate::schedule::program::Program;
use crate::{Engine, Error, Options};

pub(crate) struct Machine {
    pub plan: Plan,
    pub state: State,
    pub clocks: Clocks,
    /// The limbs of the top's inputs.
    pub inputs: Vec<u64>,
    /// Grows whenever the state may have changed, so that what is computed from it can be kept.
    pub version: u64,
    /// Whether it has one clock, and acts on its rising edges alone.
    pub is_plain: bool,
    /// The version whose outputs the state holds.
    settled: u64,
    /// The asynchronous resets as last applied.
    resets: Vec<u64>,
    /// For each of the plan's observers, the version whose values the state holds.
    observed: Vec<u64>,
    library: Option<Library>,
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
    /// The asynchronous resets follow the inputs.
    Resets,
    /// Boxed, to keep a history of the others small.
    Rare(Box<Rare>),
}

pub(crate) enum Rare {
    Timing(usize, Clock),
    Levels(Vec<bool>),
    Words(Vec<(Slot, u64)>),
}

impl Machine {
    pub fn new(
        netlist: &Netlist,
        options: &Options,
        loaded: &[GroupMemory],
    ) -> Result<Self, Error> {
        let passes = Passes::new(options)?;
        let mut plan = Plan::new(netlist, loaded, options.engine != Engine::Interpreted, &passes);
        if plan.layout.size as u64 > crate::MOST_STATE_BYTES {
            return Err(Error::TooLarge(plan.layout.size));
        }
        let library = match options.engine {
            Engine::Interpreted => None,
            Engine::Compiled => Some(compiled::compile(&plan, options)?),
            Engine::Auto => compiled::compile(&plan, options)
                .inspect_err(|error| {
                    warn(format_args!("{error}\ncyclane: interpreting instead, which is slower"));
                })
                .ok(),
        };
        let mut state = State::default();
        state.catch_up(&mut plan.layout);
        Ok(Self {
            state,
            clocks: Clocks::new(netlist.top().clocks.len()),
            inputs: vec![0; plan.inputs.len()],
            is_plain: netlist.top().clocks.len() <= 1
                && plan.edges.iter().all(|(edge, _)| !edge.falling),
            version: 1,
            settled: 0,
            resets: vec![0; plan.resets.len()],
            observed: Vec::new(),
            library,
            interpreter: Interpreter::default(),
            plan,
        })
    }

    pub fn engine(&self) -> Engine {
        if self.library.is_some() { Engine::Compiled } else { Engine::Interpreted }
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
                self.state.set(self.plan.inputs[limb as usize].slot, value);
                for flag in &self.plan.flags.of_inputs[limb as usize] {
                    self.state.bytes_mut()[flag.offset] = 1;
                }
                self.version += 1;
            }
            Event::Resets => self.apply_resets(),
            Event::Rare(ref rare) => self.apply_rare(rare),
        }
    }

    /// Goes through the next rising edge, if it [is plain](Self::is_plain).
    #[inline]
    pub fn step(&mut self) {
        self.clocks.rise();
        self.tick();
    }

    fn apply_rare(&mut self, event: &Rare) {
        match *event {
            Rare::Timing(index, clock) => self.clocks.restart(index, clock),
            Rare::Levels(ref levels) => {
                self.clocks.drive(levels);
                self.commit_edges();
            }
            Rare::Words(ref words) => {
                words.iter().for_each(|&(slot, value)| self.state.set(slot, value));
                self.wake();
                if self.plan.resets_read_memory {
                    self.apply_resets();
                }
            }
        }
    }

    /// To be called after any change of the state from outside.
    pub fn wake(&mut self) {
        self.state.bytes_mut()[self.plan.flags.bytes.clone()].fill(1);
        self.version += 1;
    }

    #[inline]
    fn commit_edges(&mut self) {
        let mut any = false;
        for &(edge, flag) in &self.plan.edges {
            let fired = self.clocks.fired(edge);
            any |= fired;
            if let Some(flag) = flag {
                self.state.set(flag, fired.into());
            }
        }
        if any {
            self.tick();
        }
    }

    #[inline(always)]
    fn tick(&mut self) {
        self.run(Phase::Tick);
        if !self.resets.is_empty() {
            self.apply_resets();
        }
        self.version += 1;
    }

    /// Lets asynchronous resets act, and those that they raise in turn. It ends, because each round
    /// only moves registers to their initial values.
    fn apply_resets(&mut self) {
        self.resets.fill(0);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            self.run(Phase::Clear);
            for (seen, &slot) in self.resets.iter_mut().zip(&self.plan.resets) {
                let level = self.state.get(slot);
                changed |= std::mem::replace(seen, level) != level;
            }
        }
    }

    /// Makes the outputs in the state current.
    #[inline]
    pub fn settle(&mut self) {
        if self.settled != self.version {
            self.run(Phase::Settle);
            self.settled = self.version;
        }
    }

    /// The present limbs of the top's outputs.
    #[inline]
    pub fn outputs(&mut self) -> &[u64] {
        self.settle();
        let Lanes { first, count } = self.plan.outputs;
        &self.state.words()[first.offset / 8..][..count]
    }

    #[inline]
    fn run(&mut self, phase: Phase) {
        if let Some(library) = &self.library {
            return library.run(phase, &mut self.state);
        }
        let programs = [&self.plan.settle, &self.plan.tick, &self.plan.clear];
        self.interpreter.run(programs[phase as usize], &mut self.state);
    }

    /// Makes the values of one of the plan's observers current.
    #[inline]
    pub fn update(&mut self, observer: usize) {
        if self.observed.len() <= observer {
            self.observed.resize(observer + 1, 0);
        }
        if std::mem::replace(&mut self.observed[observer], self.version) != self.version {
            self.state.catch_up(&mut self.plan.layout);
            self.interpreter.run(&self.plan.observers[observer].0, &mut self.state);
        }
    }

    /// Runs a program that was planned later, to observe values.
    #[inline]
    pub fn observe(&mut self, program: &Program) {
        self.state.catch_up(&mut self.plan.layout);
        self.interpreter.run(program, &mut self.state);
    }
}
