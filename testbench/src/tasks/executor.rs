//! The executor, which runs the tasks and the design in turns.
//!
//! Each delta cycle has the same phases: models sample, tasks run, the edges commit, and then all writes
//! take effect, as nonblocking assignments do. Tasks see neither the edges nor one another's writes, so
//! their order cannot matter.

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::task::{Context, Wake, Waker};

use cyclane_hdl::netlist::{CheckKind, Edge};
use cyclane_sim::Ending;

use super::failure::Cause;
use super::world::{self, Body, NewTask, World, edge_index};

/// The most delta cycles in a row without time passing.
const MOST_DELTAS: u64 = 1_000_000;

struct Running<'a> {
    copy: usize,
    name: String,
    body: Body<'a>,
    waker: Waker,
}

/// Wakes a task for a future that is not ours, such as a channel's. Ours use [`World::ready`].
struct TaskWaker {
    task: usize,
    woken: Sender<usize>,
}

impl Wake for TaskWaker {
    fn wake(self: Arc<Self>) {
        let _ = self.woken.send(self.task);
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// The most rising edges of any clock.
    pub cycles: u64,
    pub allows_collisions: bool,
}

pub(crate) struct Executor<'a> {
    /// The first are the test's own, one for each copy of the design.
    tasks: Vec<Option<Running<'a>>>,
    vacant: Vec<usize>,
    copies: usize,
    /// The copies whose tests have ended in the present delta cycle.
    ended: Vec<usize>,
    woken: (Sender<usize>, Receiver<usize>),
    /// The edges that the present delta cycle ends with.
    edges: Vec<Edge>,
    /// The count of delta cycles when the time last moved.
    deltas: u64,
    /// The violations that have been looked at.
    violations: u64,
    limits: Limits,
}

impl<'a> Executor<'a> {
    pub fn new(mains: Vec<Body<'a>>, limits: Limits) -> Self {
        let (tasks, vacant, ended, edges) = Default::default();
        let (copies, woken) = (mains.len(), mpsc::channel());
        let mut executor =
            Self { tasks, vacant, copies, ended, woken, edges, deltas: 0, violations: 0, limits };
        for (copy, main) in mains.into_iter().enumerate() {
            executor.add(copy, "main".to_owned(), main);
        }
        executor
    }

    /// Runs until the test has ended for each copy.
    pub fn run(&mut self) -> Result<(), Cause> {
        world::with(|world| world.ready.extend(0..self.copies));
        let mut running = self.copies;
        while running > 0 {
            self.run_tasks();
            let outcome = world::with(|world| {
                loop {
                    if let Some(cause) = world.overdue.take() {
                        return Err(cause);
                    }
                    self.ended.iter().try_for_each(|&copy| world.finish_models(copy))?;
                    self.end_delta(world)?;
                    while let Some(copy) = self.ended.pop() {
                        (world.copies[copy].is_done, running) = (true, running - 1);
                    }
                    if running > 0 {
                        self.begin_delta(world)?;
                    }
                    if running == 0 || !world.ready.is_empty() {
                        return Ok(());
                    }
                }
            });
            outcome.map_err(|cause| if cause.is_hang { self.explain(cause) } else { cause })?;
        }
        Ok(())
    }

    fn add(&mut self, copy: usize, name: String, body: Body<'a>) -> usize {
        let index = self.vacant.pop().unwrap_or(self.tasks.len());
        self.tasks.resize_with(self.tasks.len().max(index + 1), || None);
        let waker = Arc::new(TaskWaker { task: index, woken: self.woken.0.clone() }).into();
        self.tasks[index] = Some(Running { copy, name, body, waker });
        index
    }

    /// Polls tasks until none can go on.
    fn run_tasks(&mut self) {
        while let Some(index) = world::with(|world| self.next_task(world)) {
            let task = self.tasks[index].as_mut().expect("it is running");
            if task.body.as_mut().poll(&mut Context::from_waker(&task.waker)).is_ready() {
                self.tasks[index] = None;
                if index < self.copies { &mut self.ended } else { &mut self.vacant }.push(index);
            }
        }
    }

    #[inline]
    fn next_task(&mut self, world: &mut World) -> Option<usize> {
        if !world.spawned.is_empty() {
            for NewTask { copy, name, body } in world.spawned.drain(..) {
                world.ready.push_back(self.add(copy, name, body));
            }
        }
        loop {
            let ready = world.ready.pop_front().or_else(|| self.woken.1.try_recv().ok());
            world.is_last = ready.is_none();
            world.task = ready.or_else(|| world.deferred.pop_front())?;
            if let Some(Running { copy, .. }) = self.tasks[world.task]
                && !world.copies[copy].is_done
            {
                world.focus(copy);
                return Some(world.task);
            }
        }
    }

    /// Commits the edges, if there are any, and lets the writes land.
    #[inline]
    fn end_delta(&mut self, world: &mut World) -> Result<(), Cause> {
        if !world.sim.endings().is_empty() {
            self.refuse_to_go_past_the_end(world)?;
        }
        let World { sim, lockstep, recorder, coverage, .. } = world;
        if let Some(recorder) = recorder {
            recorder.note(sim, !self.edges.is_empty());
        }
        if let Some(collector) = coverage {
            collector.sample(sim, &self.edges);
        }
        match (lockstep, self.edges.is_empty()) {
            (None, false) => sim.advance(),
            (None, true) => sim.commit(),
            (Some(lockstep), false) => lockstep.advance(sim).map_err(Cause::from)?,
            (Some(lockstep), true) => {
                lockstep.compare(sim).map_err(Cause::from)?;
                sim.commit();
            }
        }
        if std::mem::replace(&mut self.violations, sim.violation_count()) != self.violations {
            let is_allowed = |kind| kind == CheckKind::Collision && self.limits.allows_collisions;
            for violation in sim.take_violations().iter().filter(|v| !is_allowed(v.kind)) {
                let copy = world.copy_at(&violation.path);
                if !world.copies[copy].is_done {
                    world.focus(copy);
                    return Err(violation.into());
                }
            }
        }
        world.drive_models(&self.edges)?;
        world.deltas.raise(&mut world.ready);
        Ok(())
    }

    /// After a `$finish`, a test may still see the next rising edge of the main clock, and must end there.
    #[cold]
    fn refuse_to_go_past_the_end(&self, world: &mut World) -> Result<(), Cause> {
        let is_due = self.edges.contains(&Edge { clock: 0, falling: false });
        let is_late = |ending: &&Ending| {
            let copy = ending.copy.filter(|_| self.copies > 1).unwrap_or(0);
            let goes_on = !world.copies[copy].is_done && !self.ended.contains(&copy);
            is_due && goes_on && ending.kind == CheckKind::Finish
        };
        let Some(ending) = world.sim.endings().iter().find(is_late).cloned() else { return Ok(()) };
        world.focus(world.copy_at(&ending.path));
        Err(Cause::hang(format!("{ending}, but the test goes on; `tb.finished()` waits for that")))
    }

    /// Moves to the next edges or the end of a delay, unless tasks are to run again at this time.
    #[inline]
    fn begin_delta(&mut self, world: &mut World) -> Result<(), Cause> {
        self.edges.clear();
        if !world.ready.is_empty() {
            if world.deltas.count - self.deltas > MOST_DELTAS {
                let message = format!("tasks settle {MOST_DELTAS} times, and let no time pass");
                return Err(Cause::hang(message));
            }
            return Ok(());
        }
        self.deltas = world.deltas.count;
        let next = world.sim.next_time();
        world.now = world.sleepers.peek().map_or(next, |&Reverse((end, _))| end.min(next));
        if world.now < next {
            world.sim.run_until(world.now);
        } else {
            world.sim.next_edges().for_each(|edge| self.edges.push(edge));
        }
        let limit = self.limits.cycles;
        let is_late = |&edge: &Edge| !edge.falling && world.edges[edge_index(edge)].count >= limit;
        if self.edges.iter().any(is_late) {
            let message = format!("the test has not ended within its limit of {limit} cycles");
            return Err(Cause::hang(message));
        }
        while let Some(&Reverse((end, task))) = world.sleepers.peek()
            && end <= world.now
        {
            world.sleepers.pop();
            world.ready.push_back(task);
        }
        for &edge in &self.edges {
            world.edges[edge_index(edge)].raise(&mut world.ready);
        }
        world.sample_models(&self.edges)
    }

    /// Adds what each task waits for to `cause`. While [`World::waits`] is set, our futures describe
    /// themselves when they are polled, so that this costs nothing in a test that passes.
    fn explain(&mut self, mut cause: Cause) -> Cause {
        for (index, task) in self.tasks.iter_mut().enumerate() {
            let Some(Running { copy, name, body, waker }) = task else { continue };
            world::with(|world| {
                world.focus(*copy);
                (world.task, world.waits) = (index, Some(Vec::new()));
            });
            let _ = body.as_mut().poll(&mut Context::from_waker(waker));
            let mut waits = world::with(|world| world.waits.take()).unwrap_or_default();
            if waits.is_empty() {
                waits.push("something outside the testbench".to_owned());
            }
            cause
                .details
                .extend(waits.iter().map(|wait| format!("task `{name}` waits for {wait}")));
        }
        cause
    }
}
