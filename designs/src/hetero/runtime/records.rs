//! The records in DRAM by which the driver and the cores talk, as `firmware/records.h` declares them.

use cyclane_accel::job::Failure;
use cyclane_ip::cpu::Cause;

use super::layout::Allocation;
use crate::hetero::map::MAX_ARGUMENTS;
use crate::hetero::{
    CoreProfile, Error, Kernel, KernelFault, Location, Method, Number, Range, Side,
};

/// A core takes at most this part of what its speed would earn it of the work that is left.
const CAUTION: f64 = 1.0 / 1.5;

// How a core has ended.
const RUNNING: u32 = 0;
const FINISHED: u32 = 1;
const DIVERGED: u32 = 3;

#[derive(Clone, Copy)]
pub(super) struct Core {
    pub side: Side,
    pub index: usize,
    pub hart: usize,
}

/// The bytes of a `Launch`.
pub(super) fn launch(
    kernel: &Kernel,
    range: Range,
    layout: &Allocation,
    cores: &[Core],
    method: Method,
) -> Vec<u8> {
    let mut words = vec![layout.stack_top, layout.stack_stride, layout.item_stack, kernel.entry()];
    words.extend([layout.window.start, layout.window.end, range.dimensions]);
    words.extend(range.global.into_iter().chain(layout.group).map(|size| size as u32));
    words.push(layout.groups);
    let mut arguments = layout.arguments.clone();
    arguments.resize(MAX_ARGUMENTS, 0);
    words.extend(u32::from_bytes(&u64::to_bytes(&arguments)));

    let speed: f64 = cores.iter().map(|core| core.side.mhz()).sum();
    let boundary =
        |core: usize| (u64::from(layout.groups) * core as u64 / cores.len() as u64) as u32;
    words.extend(vec![0; 3 * cores[0].hart]);
    for (place, core) in cores.iter().enumerate() {
        words.extend(match method {
            Method::Both => [0, 0, (speed / core.side.mhz() / CAUTION).log2().ceil() as u32],
            _ => [boundary(place), boundary(place + 1), 0],
        });
    }
    u32::to_bytes(&words)
}

/// A core's `Report`.
pub(super) struct Record {
    ending: u32,
    cause: Option<Cause>,
    pc: u32,
    value: u32,
    /// The return address.
    caller: u32,
    item: [u32; 2],
    pub profile: CoreProfile,
}

impl Record {
    pub const BYTES: usize = 64;

    pub fn new(core: Core, bytes: &[u8]) -> Self {
        let (words, wide) = (u32::from_bytes(bytes), u64::from_bytes(bytes));
        let profile = CoreProfile {
            side: core.side,
            index: core.index,
            items: words[7],
            cycles: wide[4],
            instructions: wide[5],
            instruction_misses: words[12],
            data_misses: words[13],
            second_level_misses: words[14],
        };
        let [ending, cause, pc, value, caller, x, y] = std::array::from_fn(|at| words[at]);
        Self { ending, cause: Cause::from_code(cause), pc, value, caller, item: [x, y], profile }
    }

    pub fn has_failed(&self) -> bool {
        ![RUNNING, FINISHED].contains(&self.ending)
    }
}

/// The error of the core that failed, if any. An interrupt counts only if nothing else went wrong.
pub(super) fn check(
    records: &[Record],
    kernel: &Kernel,
    layout: &Allocation,
    patience: u64,
) -> Result<(), Failure> {
    let failures = records.iter().filter(|record| record.has_failed());
    let Some(record) = failures.min_by_key(|record| record.cause == Some(Cause::Interrupt)) else {
        let is_whole = records.iter().all(|record| record.ending == FINISHED);
        return is_whole.then_some(()).ok_or_else(|| Failure::fault("a core has made no report"));
    };
    let (call, value) = (record.caller.wrapping_sub(4), record.value);
    let (fault, pc) = match record.cause {
        _ if record.ending == DIVERGED => (KernelFault::Barrier, call),
        Some(Cause::Interrupt) => (KernelFault::NeverEnds(patience), record.pc),
        Some(cause) => {
            (KernelFault::Trap { cause, value, near: layout.describe(value) }, record.pc)
        }
        None => return Err(Failure::fault("a core's report is damaged")),
    };
    let line = kernel.image.line(pc).or_else(|| kernel.image.line(call));
    let place = Location { line, pc, item: record.item, core: record.profile.name() };
    Err(Error::Kernel { fault, place: Box::new(place) }.into())
}
