//! The handle through which a test reaches its running testbench.

use std::ops::{Deref, Range};
use std::time::Duration;

use cyclane_sim::{PortValue, Selection};
use cyclane_waves::Waveform;
use rand_chacha::ChaCha8Rng;

use super::failure::{Cause, or_fail};
use super::wait::{Countdown, described, sleep};
use super::world::{self, Event};
use crate::{Clk, Coverage, In, Out, Task, seeded};

/// The running testbench. It dereferences to the main clock, so `tb.edge()` waits for that. Models
/// that are attached through it, as by `tb.sink`, step on the clock of their own pins.
///
/// A wrong name or type fails the test, with a message that lists what there is.
#[derive(Clone, Copy)]
pub struct Tb {
    main: Clk,
}

impl Deref for Tb {
    type Target = Clk;

    fn deref(&self) -> &Clk {
        &self.main
    }
}

impl Tb {
    pub(crate) const NEW: Self = Self { main: Clk::MAIN };

    /// Finds the input `name`, or the inputs `name_*` of a bundle.
    #[track_caller]
    pub fn input<T: PortValue>(self, name: &str) -> In<T> {
        In { input: or_fail(world::with(|world| world.sim.input(name))) }
    }

    /// Finds the output `name`, or the outputs `name_*` of a bundle.
    #[track_caller]
    pub fn output<T: PortValue>(self, name: &str) -> Out<T> {
        let (output, name) = world::with(|world| (world.sim.output(name), world.name(name)));
        Out { output: or_fail(output), name }
    }

    /// Finds any signal, or bundle, by a path such as `u_fifo.level`.
    #[track_caller]
    pub fn signal<T: PortValue>(self, path: &str) -> Out<T> {
        let (output, name) = world::with(|world| (world.sim.probe(path), world.name(path)));
        Out { output: or_fail(output), name }
    }

    /// Finds the clock `name`.
    #[track_caller]
    pub fn clock(self, name: &str) -> Clk {
        Clk::chosen(or_fail(world::with(|world| world.sim.clock(name))))
    }

    /// The words at `addresses` of the memory at `path`.
    #[track_caller]
    pub fn read_memory<T: PortValue>(self, path: &str, addresses: Range<usize>) -> Vec<T> {
        or_fail(world::with(|world| world.sim.read_memory(path, addresses)))
    }

    /// Writes `words` into the memory at `path`, from the address `start` on. Like all writes, they
    /// land after the present edge, and that is what this waits for.
    #[track_caller]
    pub fn load_memory<T: PortValue>(
        self,
        path: &str,
        start: usize,
        words: &[T],
    ) -> impl Future<Output = ()> {
        if world::with(|world| world.recorder.is_some()) {
            let message = format!(
                "a recording holds only pins, and cannot load `{path}`; give the design those \
                 words with `Netlist::with_contents`"
            );
            Cause::here(message).raise();
        }
        let (landed, location) = (self.settle(), std::panic::Location::caller());
        async move {
            landed.await;
            let loaded = world::with(|world| match &mut world.lockstep {
                Some(lockstep) => lockstep.load_memory(&mut world.sim, path, start, words),
                None => Ok(world.sim.load_memory(path, start, words)?),
            });
            loaded
                .unwrap_or_else(|error| Cause { location: Some(location), ..error.into() }.raise());
        }
    }

    /// Waits until the present edge has committed and all writes have landed, and lets no time pass.
    /// Reads then show their effect, as a test of combinational logic needs.
    #[track_caller]
    pub fn settle(self) -> impl Future<Output = ()> {
        described(|| "its writes to land".to_owned(), Countdown::new(Event::Delta, 1))
    }

    /// Waits for `time` of the simulation. If edges fall on its end, the task runs just before them.
    #[track_caller]
    pub fn delay(self, time: Duration) -> impl Future<Output = ()> {
        described(move || format!("{time:?} to pass"), sleep(time.as_nanos() * 1_000_000))
    }

    /// Waits until the design has reached a `$finish`. Reads then show what the last edge left.
    #[track_caller]
    pub fn finished(self) -> impl Future<Output = ()> {
        let has_ended = || {
            world::with(|world| {
                let copy = world.is_batch.then_some(world.copy);
                world.sim.endings().iter().any(|ending| ending.copy == copy)
            })
        };
        described(|| "a `$finish`".to_owned(), async move {
            while !has_ended() {
                self.edge().await;
                if !has_ended() {
                    self.settle().await;
                }
            }
        })
    }

    /// What the design has printed since the last call, if the testbench
    /// [keeps](crate::Testbench::prints) that.
    #[track_caller]
    pub fn take_prints(self) -> String {
        refuse_in_batch("the printed text");
        world::with(|world| world.sim.take_prints())
    }

    /// Starts a task, which first runs in this same moment. `name` appears in the report of a hang.
    pub fn spawn<T: 'static>(self, name: &str, body: impl Future<Output = T> + 'static) -> Task<T> {
        Task::spawn(name, body)
    }

    /// The cycle of the main clock whose values reads now give. Cycle 0 ends with the first rising edge.
    pub fn cycle(self) -> u64 {
        world::with(|world| world.sim.cycles())
    }

    /// Femtoseconds since power-up.
    pub fn time(self) -> u128 {
        world::with(|world| world.now)
    }

    /// Random numbers that depend on the test's seed and on `name` alone, and so on no other task.
    pub fn rng(self, name: &str) -> ChaCha8Rng {
        seeded(self.seed(), name)
    }

    pub(crate) fn seed(self) -> u64 {
        world::with(|world| world.own().seed)
    }

    /// The chosen signals in the chosen cycles so far, as far back as the
    /// [history](crate::Testbench::history) goes. It prints as text, for a snapshot test.
    #[track_caller]
    pub fn waveform(self, selection: &Selection) -> Waveform {
        refuse_in_batch("a waveform");
        or_fail(world::with(|world| world.sim.waveform(selection)))
    }

    /// What has been covered so far: the design's cover points, and the toggles and states that
    /// [`Testbench::coverage`](crate::Testbench::coverage) asked for.
    #[track_caller]
    pub fn coverage(self) -> Coverage {
        refuse_in_batch("coverage");
        world::with(|world| Coverage::new(&mut world.sim, world.coverage.as_ref()))
    }
}

#[track_caller]
fn refuse_in_batch(wanted: &str) {
    if world::with(|world| world.is_batch) {
        Cause::here(format!("{wanted} is of one design, and not of a batch; use `run`")).raise();
    }
}
