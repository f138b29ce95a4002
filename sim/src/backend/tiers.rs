//! Tiered execution: a run starts on the interpreter, and changes over to native code once that is built.
//!
//! Now and then the interpreter takes a few ticks back, to see what the design does. With each new
//! profile another thread builds the scalar code again, and the run changes over to that.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::backend::Backend;
use crate::backend::interpreter::Interpreter;
use crate::backend::native::{Builder, Native};
use crate::backend::state::State;
use crate::engine::{Engine, Options};
use crate::error::{Error, warn};
use crate::passes::Pass;
use crate::plan::Plan;
use crate::schedule::graph::{Graph, PHASES, Phase};
use crate::schedule::profile::{Profile, SAMPLES};

/// The ticks of a *burst*, which are sampled in a row. The first only gives the second something to differ from.
const BURST: u64 = 5;
/// The code is built again once half of the profile is new.
const BURSTS_BETWEEN_BUILDS: usize = SAMPLES / (BURST as usize - 1) / 2;
/// The first burst leaves a reset behind.
const FIRST_BURST: u64 = 32;
/// A burst takes as long as some hundred ticks of native code. So the pause between two is this share of
/// the ticks so far, within these bounds. The profile then always reaches over most of the run.
const PAUSE_DIVISOR: u64 = 16;
const SHORTEST_PAUSE: u64 = 1 << 9;
const LONGEST_PAUSE: u64 = 1 << 19;
/// The ticks between two looks at a build.
const TICKS_BETWEEN_LOOKS: u64 = 16;
/// A run that is shorter than this builds nothing: by the assembler alone, and with `rustc`.
const PATIENCE: [Duration; 2] = [Duration::from_millis(5), Duration::from_millis(100)];

/// Whichever back end is the best so far. As a trait object it would cost each cycle one more indirect call.
pub(crate) struct Tiers {
    interpreter: Interpreter,
    pub native: Option<Native>,
    /// Whether a burst is under way.
    is_sampling: bool,
    /// The ticks so far, and that of the next [`look`](Self::look).
    ticks: u64,
    next_look: u64,
    /// The other runs before there was native code.
    runs: u64,
    /// Absent if nothing is ever built.
    tuner: Option<Box<Tuner>>,
}

struct Tuner {
    /// Absent while a build has it.
    builder: Option<Builder>,
    build: Option<JoinHandle<(Builder, Result<Native, Error>)>>,
    is_cancelled: Arc<AtomicBool>,
    /// When the first tick was.
    started: Option<Instant>,
    /// Whether a build has failed, so that no other is begun unasked.
    has_failed: bool,
    profile: Profile,
    bursts: usize,
    /// The profiles that have been built from.
    builds: usize,
    /// The tick at which the next burst begins, or the present one ends.
    next_turn: u64,
    /// The options for the code that is to follow this, if the threads of this are yet to be balanced.
    rebalancing: Option<Options>,
}

impl Tiers {
    pub fn new(plan: &Plan, options: &Options) -> Result<Self, Error> {
        let tuner = (options.engine != Engine::Interpreted).then(|| {
            let is_cancelled = Arc::<AtomicBool>::default();
            Box::new(Tuner {
                builder: Some(Builder::new(plan, options, is_cancelled.clone())),
                build: None,
                is_cancelled,
                started: None,
                has_failed: false,
                profile: Profile::new(&plan.graph),
                bursts: 0,
                builds: 0,
                rebalancing: (plan.graph.phases.len() > PHASES).then(|| options.clone()),
                next_turn: if plan.passes.is_enabled(Pass::Profile) {
                    FIRST_BURST
                } else {
                    u64::MAX
                },
            })
        });
        let interpreter = Interpreter::default();
        let mut tiers = Self {
            interpreter,
            native: None,
            is_sampling: false,
            ticks: 0,
            next_look: 0,
            runs: 0,
            tuner,
        };
        if options.engine == Engine::Compiled {
            tiers.optimize()?;
        }
        Ok(tiers)
    }

    pub fn engine(&self) -> Engine {
        if self.native.is_some() { Engine::Compiled } else { Engine::Interpreted }
    }

    /// Builds from the samples so far, and waits for that.
    pub fn optimize(&mut self) -> Result<(), Error> {
        let Some(tuner) = &mut self.tuner else { return Ok(()) };
        // An error of an earlier build comes again if its cause lasts.
        drop(tuner.finish_build());
        let builder = tuner.builder.as_mut().expect("no build has it");
        self.native = Some(builder.build(&tuner.profile)?);
        Ok(())
    }

    /// To be called before each tick. Returns whether it is time to [`rebalance`](Self::rebalance).
    #[inline]
    pub fn count_tick(&mut self) -> bool {
        let is_due = self.ticks == self.next_look && {
            self.look();
            self.tuner
                .as_ref()
                .is_some_and(|own| own.rebalancing.is_some() && own.bursts >= BURSTS_BETWEEN_BUILDS)
        };
        self.ticks += 1;
        is_due
    }

    /// Shares the work of `plan` out again by the profile, and starts over with that. It does so only once.
    pub fn rebalance(&mut self, plan: &mut Plan) {
        let Some(tuner) = &mut self.tuner else { return };
        let Some(mut options) = tuner.rebalancing.take() else { return };
        plan.schedule(&tuner.profile.activity(&plan.graph));
        let was_native = self.native.is_some();
        options.engine = Engine::Auto;
        *self = Self::new(plan, &options).expect("it builds nothing yet");
        self.tuner.iter_mut().for_each(|tuner| tuner.rebalancing = None);
        if was_native && let Err(error) = self.optimize() {
            self.give_up(&error);
        }
    }

    /// To be called before each other phase that the host asks for, as a design may have no clock.
    #[inline]
    pub fn count_run(&mut self) {
        if self.native.is_none() {
            self.runs += 1;
            if self.runs.is_multiple_of(TICKS_BETWEEN_LOOKS) {
                self.look();
            }
        }
    }

    /// Begins or ends a burst, starts a build, or takes one over.
    #[cold]
    fn look(&mut self) {
        let Some(tuner) = self.tuner.as_mut().filter(|tuner| !tuner.has_failed) else { return };
        if tuner.build.as_ref().is_some_and(JoinHandle::is_finished) {
            match tuner.finish_build().expect("there is a build") {
                Ok(native) => self.native = Some(native),
                Err(error) => return self.give_up(&error),
            }
        }
        if self.ticks == tuner.next_turn {
            self.is_sampling = !self.is_sampling;
            if self.is_sampling {
                tuner.next_turn += BURST;
            } else {
                tuner.profile.pause();
                tuner.bursts += 1;
                tuner.next_turn +=
                    (self.ticks / PAUSE_DIVISOR).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
                self.native.iter_mut().for_each(Native::wake_all);
            }
        }
        if let Some(builder) = &tuner.builder {
            let (started, profiles) = (
                *tuner.started.get_or_insert_with(Instant::now),
                tuner.bursts / BURSTS_BETWEEN_BUILDS,
            );
            let is_due = match self.native {
                None => started.elapsed() > PATIENCE[usize::from(builder.needs_rustc())],
                Some(_) => profiles > tuner.builds,
            };
            if is_due {
                tuner.builds = profiles;
                tuner.start_build();
            }
        }
        let is_waiting = self.native.is_none() || tuner.build.is_some();
        self.next_look = tuner.next_turn.min(if is_waiting {
            self.ticks + TICKS_BETWEEN_LOOKS
        } else {
            u64::MAX
        });
    }

    fn give_up(&mut self, error: &Error) {
        let instead = if self.native.is_some() {
            "going on with the code so far"
        } else {
            "interpreting instead"
        };
        warn(format_args!("{error}\ncyclane: {instead}, which is slower"));
        self.tuner.iter_mut().for_each(|tuner| tuner.has_failed = true);
        self.is_sampling = false;
        self.wake_all();
    }
}

impl Tuner {
    fn start_build(&mut self) {
        let (mut builder, profile) =
            (self.builder.take().expect("no build has it"), self.profile.clone());
        let build = move || {
            let native = builder.build(&profile);
            (builder, native)
        };
        self.build = Some(thread::spawn(build));
    }

    /// Waits for the build, if there is one.
    fn finish_build(&mut self) -> Option<Result<Native, Error>> {
        let (builder, native) =
            self.build.take()?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        self.builder = Some(builder);
        Some(native)
    }
}

/// Leaves neither a compiler running nor its files.
impl Drop for Tuner {
    fn drop(&mut self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
        drop(self.build.take().map(JoinHandle::join));
    }
}

impl Backend for Tiers {
    #[inline]
    fn run(&mut self, graph: &Graph, phase: Phase, state: &mut State) {
        match (&mut self.native, &mut self.tuner) {
            (_, Some(tuner)) if self.is_sampling => {
                self.interpreter.sample(graph, phase, state, &mut tuner.profile)
            }
            (Some(native), _) => native.run(graph, phase, state),
            (None, _) => self.interpreter.run(graph, phase, state),
        }
    }

    #[inline]
    fn wake(&mut self, input: usize) {
        self.native.iter_mut().for_each(|native| native.wake(input));
    }

    fn wake_all(&mut self) {
        self.native.iter_mut().for_each(Native::wake_all);
    }
}
