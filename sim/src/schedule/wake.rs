//! Which kernels may sleep, and what wakes them.
//!
//! A kernel is a function of what it reads. While none of that changes, running it again would change
//! nothing, so it is skipped. Each has a flag, which is set by whoever changes something that it reads.
//!
//! Scalar code compares each word that it stores. That would slow vector loops, which are mostly busy, so
//! they wake their readers whenever they run. Lest they keep one another awake for good, they are *audited*:
//! in one tick of many, their results are compared, and a loop that has changed nothing wakes nobody.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use crate::schedule::layout::{Layout, Slot};
use crate::schedule::program::{Action, Body, Kernel, Program};

/// With fewer kernels than this, none sleeps.
const FEWEST_KERNELS: usize = 6;

/// One kernel's part in it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sleep {
    /// It runs only if this is set, if it has one.
    pub flag: Option<Slot>,
    /// For a place, the flags to set if it changes.
    pub watched: HashMap<Slot, Vec<Slot>>,
    /// The flags to set whenever it has run.
    pub certain: Vec<Slot>,
    /// The bytes that an audit compares. If none has changed, the `certain` flags are left alone.
    pub audited: Vec<Range<usize>>,
}

/// What audits use.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Audit {
    /// It counts the runs of the program, and the audit is when it is zero.
    pub counter: Slot,
    /// Room for the audited bytes of any kernel.
    pub scratch: Slot,
}

/// The flags of a design's kernels.
#[derive(Default)]
pub(crate) struct Flags {
    /// Where all lie in the state.
    pub bytes: Range<usize>,
    /// For each limb of the inputs, those of its readers.
    pub of_inputs: Vec<Vec<Slot>>,
}

/// Some bytes of the state that can change.
#[derive(Default)]
struct Place {
    end: usize,
    writers: BTreeSet<usize>,
    readers: BTreeSet<usize>,
}

/// Lets the kernels of `programs` sleep. The host changes `inputs`, and tells of it; it also changes
/// `unwatched`, and does not.
pub(crate) fn arrange(
    mut programs: [&mut Program; 3],
    inputs: &[Slot],
    unwatched: &[Slot],
    layout: &mut Layout,
) -> Flags {
    let mut kernels = Vec::from_iter(programs.iter_mut().flat_map(|program| &mut program.kernels));
    if kernels.len() < FEWEST_KERNELS {
        return Flags { bytes: 0..0, of_inputs: vec![Vec::new(); inputs.len()] };
    }
    let first = layout.allocate(8, kernels.len());
    let places = places(&kernels, &[inputs, unwatched].concat());
    let restless =
        BTreeSet::from_iter(unwatched.iter().flat_map(|slot| &places[&slot.offset].readers));
    let flags = |readers: &BTreeSet<usize>| {
        Vec::from_iter(
            readers
                .iter()
                .filter(|reader| !restless.contains(reader))
                .map(|&reader| first.lane(reader)),
        )
    };
    let woken = |slot: Slot| {
        let Place { writers, readers, .. } = &places[&slot.offset];
        if writers.len() > 1 { readers | writers } else { readers.clone() }
    };

    let mut room = 0;
    for (index, kernel) in kernels.iter_mut().enumerate() {
        layout.preset(first.lane(index), 1);
        let (mut sleep, mut certain) = (Sleep::default(), BTreeSet::new());
        sleep.flag = (!restless.contains(&index)).then(|| first.lane(index));
        for (slot, lanes) in accesses(kernel).1 {
            let readers = woken(slot);
            match kernel.body {
                _ if readers.is_empty() => {}
                Body::Loop { .. } if lanes == 1 => {
                    drop(sleep.watched.insert(slot, flags(&readers)))
                }
                Body::Loop { .. } => {
                    sleep.audited.push(slot.offset..slot.lane(lanes).offset);
                    certain.extend(readers);
                }
                Body::Moves(_) => certain.extend(readers),
            }
        }
        sleep.certain = flags(&certain);
        sleep.audited.sort_by_key(|run| run.start);
        sleep
            .audited
            .dedup_by(|next, run| (run.end == next.start).then(|| run.end = next.end).is_some());
        room = room.max(sleep.audited.iter().map(Range::len).sum());
        kernel.sleep = sleep;
    }
    let of_inputs = inputs.iter().map(|&slot| flags(&woken(slot))).collect();
    let bytes = first.offset..first.offset + kernels.len();
    for program in programs.into_iter().filter(|_| room > 0) {
        program.audit =
            Some(Audit { counter: layout.allocate(8, 1), scratch: layout.allocate(8, room) });
    }
    Flags { bytes, of_inputs }
}

/// What `kernels` or the host change, by offset.
fn places(kernels: &[&mut Kernel], of_host: &[Slot]) -> BTreeMap<usize, Place> {
    let mut places: BTreeMap<usize, Place> = BTreeMap::new();
    for slot in of_host {
        places.entry(slot.offset).or_default().end = slot.lane(1).offset;
    }
    for (index, kernel) in kernels.iter().enumerate() {
        for (slot, lanes) in accesses(kernel).1 {
            let place = places.entry(slot.offset).or_default();
            place.end = place.end.max(slot.lane(lanes).offset);
            place.writers.insert(index);
        }
    }
    for (index, kernel) in kernels.iter().enumerate() {
        for (slot, lanes) in accesses(kernel).0 {
            let before = places.range_mut(..slot.lane(lanes).offset).rev();
            for (_, place) in before.take_while(|(_, place)| place.end > slot.offset) {
                place.readers.insert(index);
            }
        }
    }
    places
}

/// Runs of lanes. The first word of a table stands for all.
type Runs = Vec<(Slot, usize)>;

/// What a kernel reads, and what it changes.
fn accesses(kernel: &Kernel) -> (Runs, Runs) {
    let (lanes, steps) = match &kernel.body {
        Body::Moves(moves) => {
            return moves.iter().map(|run| ((run.from, run.count), (run.to, run.count))).unzip();
        }
        Body::Loop { lanes, steps, .. } => (*lanes, steps),
    };
    let (mut read, mut changed) = (Vec::new(), Vec::new());
    for step in steps {
        match step.action {
            Action::Load(slot) => read.push((slot, lanes)),
            Action::Broadcast(slot) => read.push((slot, 1)),
            Action::Read(table, _) => read.push((table.first, 1)),
            Action::Store(slot, _) => changed.push((slot, lanes)),
            Action::Write { table, .. } => changed.push((table.first, 1)),
            _ => {}
        }
    }
    (read, changed)
}
