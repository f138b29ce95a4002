//! Setting a testbench up, and running it.

use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::str::FromStr;
use std::{env, thread};

use cyclane_hdl::{Netlist, Vectors};
use cyclane_sim::{Clock, Engine, Options, Prints, Selection, Simulator};

use super::executor::{Executor, Limits};
use super::failure::Cause;
use super::world::{Body, World};
use crate::coverage::Collector;
use crate::{Error, Failure, Lockstep, Partner, Recorder, Tb};

/// A design, and how to test it. See the [crate's example](crate).
///
/// These variables of the environment override the settings of every testbench:
///
/// | Variable | Meaning |
/// |---|---|
/// | `CYCLANE_SEED` | The seed, to repeat a failure |
/// | `CYCLANE_SEED_OFFSET` | Is added to each test's own seed, for a regression with new seeds |
/// | `CYCLANE_ENGINE` | `interpreted`, `compiled` or `auto` |
/// | `CYCLANE_LOCKSTEP` | `icarus` or `verilator`: as [`lockstep`](Self::lockstep) |
/// | `CYCLANE_TRACE_DIR` | As [`failure_folder`](Self::failure_folder) |
#[must_use = "a testbench does nothing until it is run"]
pub struct Testbench<'a> {
    netlist: &'a Netlist,
    options: Options,
    prints: Option<Prints>,
    seed: u64,
    clocks: Vec<(String, Clock)>,
    limits: Limits,
    history: u64,
    partner: Option<Partner>,
    trace: Option<(PathBuf, Selection)>,
    coverage: Option<Selection>,
    failure_folder: PathBuf,
}

impl<'a> Testbench<'a> {
    /// A testbench with seed 0, and with every clock at 100 MHz.
    pub fn new(netlist: &'a Netlist) -> Self {
        Self {
            netlist,
            options: Engine::Auto.into(),
            prints: None,
            seed: 0,
            clocks: Vec::new(),
            limits: Limits { cycles: 1_000_000, allows_collisions: false },
            history: 1_000,
            partner: None,
            trace: None,
            coverage: None,
            failure_folder: ["target", "traces"].iter().collect(),
        }
    }

    /// The engine. The default is [`Engine::Auto`], which suits short and long tests alike.
    pub fn engine(self, options: impl Into<Options>) -> Self {
        Self { options: options.into(), ..self }
    }

    /// Where the design's `$display`s go. What is kept is for [`Tb::take_prints`].
    pub fn prints(self, target: Prints) -> Self {
        Self { prints: Some(target), ..self }
    }

    /// The seed of all stalls, and of [`Tb::rng`].
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The timing of the clock `name`.
    pub fn clock(mut self, name: &str, clock: Clock) -> Self {
        self.clocks.push((name.to_owned(), clock));
        self
    }

    /// The cycles of any one clock after which the test counts as hung. The default is a million.
    pub fn limit(mut self, cycles: u64) -> Self {
        self.limits.cycles = cycles;
        self
    }

    /// The cycles that a failure's trace and [`Tb::waveform`] can look back. The default is 1,000.
    pub fn history(self, cycles: u64) -> Self {
        Self { history: cycles, ..self }
    }

    /// Lets the ports of memories collide, which otherwise fails the test where it is reported.
    pub fn allow_collisions(mut self) -> Self {
        self.limits.allows_collisions = true;
        self
    }

    /// Also runs the exported Verilog in `partner`, and fails at the first output that differs.
    pub fn lockstep(self, partner: impl Into<Option<Partner>>) -> Self {
        Self { partner: partner.into(), ..self }
    }

    /// Writes a `.vcd` or `.fst` trace, whether or not the test passes, and a GTKWave save file
    /// beside it if there is none.
    pub fn trace(self, path: impl Into<PathBuf>, selection: Selection) -> Self {
        Self { trace: Some((path.into(), selection)), ..self }
    }

    /// Follows the toggles and the states of these signals, for [`Tb::coverage`]. Each is computed
    /// in every cycle, which makes a large design slow.
    pub fn coverage(self, selection: Selection) -> Self {
        Self { coverage: Some(selection), ..self }
    }

    /// Where a failure leaves its trace, under the test's name. The default is `target/traces`.
    pub fn failure_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { failure_folder: folder.into(), ..self }
    }

    /// Runs `test` from power-up until it ends, and returns its result. Other tasks end with it.
    ///
    /// # Panics
    ///
    /// With the [`Failure`], if there is one, as a `#[test]` should.
    #[track_caller]
    pub fn run<T>(self, test: impl AsyncFnOnce(Tb) -> T) -> T {
        or_panic(self.try_run(test))
    }

    /// As [`run`](Self::run), but it returns a failure. A panic in a task is one too.
    pub fn try_run<T>(mut self, test: impl AsyncFnOnce(Tb) -> T) -> Result<T, Failure> {
        let seed = self.read_environment(vec![self.seed])?[0];
        Ok(self.run_alone(seed, None, test)?.0)
    }

    /// Runs `test`, and returns the pins at every edge, for the Verilog testbench of an
    /// `Export`. That drives only pins, so [`Tb::load_memory`] fails the test.
    ///
    /// # Panics
    ///
    /// As [`run`](Self::run) does.
    #[track_caller]
    pub fn record(mut self, test: impl AsyncFnOnce(Tb)) -> Vectors {
        let seed = or_panic(self.read_environment(vec![self.seed]))[0];
        or_panic(self.run_alone(seed, Some(Recorder::default()), test)).1
    }

    /// Runs `test` once for each of `seeds`, all at once on a [batch](Netlist::batch) of copies of the
    /// design, and returns the results in order. This is the fast way to run a
    /// regression, and each seed does just what it does alone.
    ///
    /// A seed that fails is run again alone, for its report. With a trace, coverage or a lockstep
    /// partner, all run one after the other.
    ///
    /// # Panics
    ///
    /// With the first [`Failure`].
    #[track_caller]
    pub fn run_batch<T>(
        self,
        seeds: impl IntoIterator<Item = u64>,
        test: impl AsyncFn(Tb) -> T,
    ) -> Vec<T> {
        or_panic(self.try_run_batch(seeds, test))
    }

    /// As [`run_batch`](Self::run_batch), but it returns a failure.
    pub fn try_run_batch<T>(
        mut self,
        seeds: impl IntoIterator<Item = u64>,
        test: impl AsyncFn(Tb) -> T,
    ) -> Result<Vec<T>, Failure> {
        let seeds = self.read_environment(seeds.into_iter().collect())?;
        let is_watched = self.partner.is_some() || self.trace.is_some() || self.coverage.is_some();
        if seeds.len() < 2 || is_watched {
            let run = |seed| Ok(self.run_alone(seed, None, &test)?.0);
            return seeds.into_iter().map(run).collect();
        }
        let copies = seeds.iter().map(|_| self.netlist.clone());
        let batch = Netlist::batch("batch", copies).map_err(Error::from);
        let world = batch.and_then(|batch| self.prepare(&batch, &seeds));
        let world = world.map_err(|error| Failure::before_start(error, seeds[0]))?;
        let (world, outcome) = self.execute(world, seeds.iter().map(|_| &test));
        outcome.or_else(|cause| {
            let others = (0..seeds.len()).filter(|&copy| copy != world.copy);
            for copy in [world.copy].into_iter().chain(others) {
                if !world.copies[copy].is_done {
                    self.run_alone(seeds[copy], None, &test)?;
                }
            }
            let message = format!("each seed passes alone, but in a batch: {}", cause.message);
            Err(Failure::before_start(Cause::new(message), seeds[world.copy]))
        })
    }

    fn run_alone<T>(
        &self,
        seed: u64,
        recorder: Option<Recorder>,
        test: impl AsyncFnOnce(Tb) -> T,
    ) -> Result<(T, Vectors), Failure> {
        let world = self.prepare(self.netlist, &[seed]);
        let world = world.map_err(|error| Failure::before_start(error, seed))?;
        let (mut world, outcome) = self.execute(World { recorder, ..world }, [test]);
        let finish = |mut results: Vec<T>| -> Result<_, Cause> {
            let compared = world.lockstep.as_mut().map(|lockstep| lockstep.compare(&mut world.sim));
            compared.transpose()?;
            world.sim.end_trace().map_err(Error::from)?;
            let vectors = world.recorder.take().map(|recorder| recorder.finish(&mut world.sim));
            Ok((results.remove(0), vectors.unwrap_or_default()))
        };
        outcome.and_then(finish).map_err(|cause| {
            Failure::new(cause, seed, &mut world.sim, self.history, &self.failure_trace(seed))
        })
    }

    /// Runs one of `tests` on each copy of the design.
    fn execute<T>(
        &self,
        world: World,
        tests: impl IntoIterator<Item = impl AsyncFnOnce(Tb) -> T>,
    ) -> (World, Result<Vec<T>, Cause>) {
        let mut results: Vec<Option<T>> = world.copies.iter().map(|_| None).collect();
        let mains = tests.into_iter().zip(&mut results).map(|(test, result)| {
            Box::pin(async move { *result = Some(test(Tb::NEW).await) }) as Body<'_>
        });
        let (world, outcome) = world.enter(|| {
            panic::catch_unwind(AssertUnwindSafe(|| {
                Executor::new(mains.collect(), self.limits).run()
            }))
            .unwrap_or_else(|payload| Err(Cause::of_unwind(payload)))
        });
        (world, outcome.map(|()| results.into_iter().flatten().collect()))
    }

    /// Applies the variables, and returns the seeds to run.
    fn read_environment(&mut self, seeds: Vec<u64>) -> Result<Vec<u64>, Failure> {
        self.apply_variables(seeds).map_err(|error| Failure::before_start(error, self.seed))
    }

    fn apply_variables(&mut self, seeds: Vec<u64>) -> Result<Vec<u64>, Error> {
        self.options.engine = variable("CYCLANE_ENGINE")?.unwrap_or(self.options.engine);
        self.partner = variable("CYCLANE_LOCKSTEP")?.or(self.partner);
        if let Some(folder) = variable("CYCLANE_TRACE_DIR")? {
            self.failure_folder = folder;
        }
        let offset = variable("CYCLANE_SEED_OFFSET")?.unwrap_or(0);
        let own = || seeds.iter().map(|seed| seed.wrapping_add(offset)).collect();
        Ok(variable("CYCLANE_SEED")?.map_or_else(own, |seed| vec![seed]))
    }

    fn prepare(&self, netlist: &Netlist, seeds: &[u64]) -> Result<World, Error> {
        let mut sim = Simulator::new(netlist, self.options.clone())?;
        sim.send_prints(self.prints.unwrap_or(self.options.prints));
        for (name, clock) in &self.clocks {
            sim.set_clock(name, *clock)?;
        }
        if seeds.len() == 1 {
            sim.remember(self.history.saturating_add(2));
        }
        if let Some((path, selection)) = &self.trace {
            sim.trace(path, selection)?;
            sim.save_gtkwave(path)?;
        }
        let coverage =
            self.coverage.as_ref().map(|signals| Collector::new(&mut sim, signals)).transpose()?;
        let lockstep = self.partner.map(|partner| Lockstep::start(netlist, partner)).transpose()?;
        Ok(World { lockstep, coverage, ..World::new(sim, seeds) })
    }

    /// The test harness names each thread after its test.
    fn failure_trace(&self, seed: u64) -> PathBuf {
        let test = thread::current().name().unwrap_or(&self.netlist.top().name).replace("::", "-");
        let plain = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
        let name: String = test.chars().map(plain).take(200).collect();
        self.failure_folder.join(format!("{name}-{seed}.fst"))
    }
}

#[track_caller]
fn or_panic<T>(result: Result<T, Failure>) -> T {
    match result {
        Ok(value) => value,
        Err(failure) => panic!("{failure}"),
    }
}

fn variable<T: FromStr<Err: ToString>>(name: &'static str) -> Result<Option<T>, Error> {
    let text = env::var_os(name).unwrap_or_default();
    let text = text.to_string_lossy();
    let parse = |text: &str| {
        text.parse().map_err(|cause: T::Err| Error::Variable {
            name,
            value: text.to_owned(),
            cause: cause.to_string(),
        })
    };
    Some(text.trim()).filter(|text| !text.is_empty()).map(parse).transpose()
}
