//! What the tasks of a running testbench share. It is thread-local, so that handles are `Copy`.

use std::any::Any;
use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, VecDeque};
use std::mem::ManuallyDrop;
use std::pin::Pin;
use std::rc::Rc;

use cyclane_hdl::netlist::Edge;
use cyclane_sim::{Input, Net, Simulator};
use indexmap::IndexMap;

use super::failure::Cause;
use crate::coverage::Collector;
use crate::model::{InnerReset, ModelClocks};
use crate::{Lockstep, Model, Recorder};

thread_local! {
    /// [`World::enter`] always takes it out again. With no destructor, access needs no lazy-init check.
    static WORLD: RefCell<Option<ManuallyDrop<Box<World>>>> = const { RefCell::new(None) };
}

pub(crate) struct World {
    pub sim: Simulator,
    pub lockstep: Option<Lockstep>,
    pub recorder: Option<Recorder>,
    pub coverage: Option<Collector>,
    /// One, unless this is a batch.
    pub copies: Vec<CopyState>,
    /// The one whose task or model is running.
    pub copy: usize,
    pub is_batch: bool,
    /// The time that tasks see: that of the edges which they run just before.
    pub now: u128,
    /// The task that is running.
    pub task: usize,
    /// The tasks that may be able to go on, in the order in which they woke.
    pub ready: VecDeque<usize>,
    /// The tasks to poll again once no other is ready, for `race`, and whether the running one is such.
    pub deferred: VecDeque<usize>,
    pub is_last: bool,
    pub spawned: Vec<NewTask>,
    /// For each clock, its rising and then its falling edges.
    pub edges: Vec<EventCount>,
    /// The tasks that wait for a time, each after that time.
    pub sleepers: BinaryHeap<Reverse<(u128, usize)>>,
    /// Counts the delta cycles, at whose ends writes take effect.
    pub deltas: EventCount,
    pub models: Vec<Attachment>,
    /// For each of [`edges`](Self::edges), the indices of the models that step on it.
    pub models_by_edge: Vec<Vec<usize>>,
    /// The models whose reset has begun in this moment.
    pub newly_reset: Vec<usize>,
    /// The inputs that reset models, each by its net and its active level.
    pub reset_pins: IndexMap<(Net, bool), ResetPin>,
    /// The names that handles stand for.
    pub names: Vec<String>,
    /// While a hang is being explained, what has been found to wait so far.
    pub waits: Option<Vec<String>>,
    /// A time-out that has run out.
    pub overdue: Option<Cause>,
}

/// What each copy of a design in a batch has to itself.
#[derive(Default)]
pub(crate) struct CopyState {
    pub seed: u64,
    /// The indices of its models.
    pub models: Vec<usize>,
    /// For each `valid` or `ready` that a model drives, the handle of that model.
    pub drivers: HashMap<String, Box<dyn Any>>,
    pub model_clocks: ModelClocks,
    /// For each clock, the resets that are under way on it.
    pub resets: Vec<usize>,
    /// Whether its test has ended, and with that its tasks and its models.
    pub is_done: bool,
}

pub(crate) struct Attachment {
    pub copy: usize,
    pub edge: Edge,
    pub model: Rc<RefCell<dyn Model>>,
    pub has_reset: bool,
    pub inner_reset: Option<Box<InnerReset>>,
    /// How many of the [reset pins](World::reset_pins) that it follows are active.
    pub active_reset_pins: usize,
    /// Whether its last edge came during a reset.
    pub was_reset: bool,
}

/// An input that resets the registers at the pins of some models. They follow it however it is driven.
pub(crate) struct ResetPin {
    pub input: Input<bool>,
    pub level: bool,
    pub is_active: bool,
    pub models: Vec<usize>,
}

pub(crate) type Body<'a> = Pin<Box<dyn Future<Output = ()> + 'a>>;

pub(crate) struct NewTask {
    pub copy: usize,
    pub name: String,
    pub body: Body<'static>,
}

/// A count that only grows, and the tasks that wait for it.
#[derive(Default)]
pub(crate) struct EventCount {
    pub count: u64,
    /// Those that wait for its very next change, which are the most by far.
    next: Vec<usize>,
    later: BinaryHeap<Reverse<(u64, usize)>>,
}

impl EventCount {
    #[inline]
    pub fn wake_at(&mut self, count: u64, task: usize) {
        if count == self.count + 1 {
            self.next.push(task);
        } else {
            self.later.push(Reverse((count, task)));
        }
    }

    /// Counts one more, and makes the tasks that waited for that `ready`.
    #[inline(always)]
    pub fn raise(&mut self, ready: &mut VecDeque<usize>) {
        self.count += 1;
        if !self.next.is_empty() || !self.later.is_empty() {
            self.wake(ready);
        }
    }

    fn wake(&mut self, ready: &mut VecDeque<usize>) {
        self.next.iter().for_each(|&task| ready.push_back(task));
        self.next.clear();
        while let Some(&Reverse((due, task))) = self.later.peek()
            && due <= self.count
        {
            self.later.pop();
            ready.push_back(task);
        }
    }
}

/// What a task can count: the edges of a clock, or delta cycles.
#[derive(Clone, Copy)]
pub(crate) enum Event {
    Edge(Edge),
    Delta,
}

impl World {
    pub fn new(sim: Simulator, seeds: &[u64]) -> Self {
        let clocks = sim.netlist().top().clocks.len().max(1);
        let copy = |&seed| CopyState { seed, resets: vec![0; clocks], ..CopyState::default() };
        Self {
            sim,
            lockstep: None,
            recorder: None,
            coverage: None,
            copies: seeds.iter().map(copy).collect(),
            copy: 0,
            is_batch: seeds.len() > 1,
            now: 0,
            task: 0,
            ready: VecDeque::new(),
            deferred: VecDeque::new(),
            is_last: false,
            spawned: Vec::new(),
            edges: (0..2 * clocks).map(|_| EventCount::default()).collect(),
            sleepers: BinaryHeap::new(),
            deltas: EventCount::default(),
            models: Vec::new(),
            models_by_edge: vec![Vec::new(); 2 * clocks],
            newly_reset: Vec::new(),
            reset_pins: IndexMap::new(),
            names: Vec::new(),
            waits: None,
            overdue: None,
        }
    }

    /// Lets names, and the seed, be those of `copy`.
    #[inline]
    pub fn focus(&mut self, copy: usize) {
        if self.is_batch {
            self.copy = copy;
            self.sim.focus(Some(copy));
        }
    }

    /// The copy that holds the instance at `path`.
    pub fn copy_at(&self, path: &str) -> usize {
        let number = path.split('.').next().and_then(|first| first.strip_prefix("copy"));
        number.filter(|_| self.is_batch).and_then(|number| number.parse().ok()).unwrap_or(0)
    }

    pub fn own(&mut self) -> &mut CopyState {
        &mut self.copies[self.copy]
    }

    #[inline]
    pub fn events(&mut self, event: Event) -> &mut EventCount {
        match event {
            Event::Edge(edge) => &mut self.edges[edge_index(edge)],
            Event::Delta => &mut self.deltas,
        }
    }

    pub fn name(&mut self, name: &str) -> usize {
        self.names.push(name.to_owned());
        self.names.len() - 1
    }

    /// Makes this the thread's world while `body` runs, which must not unwind.
    pub fn enter<R>(self, body: impl FnOnce() -> R) -> (Self, R) {
        let outer = WORLD.replace(Some(ManuallyDrop::new(Box::new(self))));
        let result = body();
        (*ManuallyDrop::into_inner(WORLD.replace(outer).expect("it was put there")), result)
    }
}

#[inline]
pub(crate) fn edge_index(edge: Edge) -> usize {
    2 * edge.clock + usize::from(edge.falling)
}

/// Runs `action` on the thread's world.
#[inline(always)]
pub(crate) fn with<R>(action: impl FnOnce(&mut World) -> R) -> R {
    // `LocalKey::try_with` is inlined, and `LocalKey::with` is not.
    let result = WORLD.try_with(|world| world.borrow_mut().as_mut().map(|world| action(world)));
    result.ok().flatten().expect("a testbench's handles work only inside its `run`")
}
