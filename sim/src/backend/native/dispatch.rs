//! The statements of a phase: its kernels, each behind the tests of its guards and its flag.

use super::program::{Operand, Source, Statement, Test};
use super::{LoopSlots, rust, statements};
use crate::schedule::kernel::{Kernel, Sleep};
use crate::schedule::layout::Slot;

/// One test stands for the flags of several kernels, while the odds of any stay below this.
const QUIET: f32 = 0.3;
/// For a group within a group, that limit is this share of the odds of the outer one.
const NESTING: f32 = 0.25;

/// A kernel, with the tests that the statements around it have not made yet.
pub(super) struct Entry<'a> {
    kernel: &'a Kernel,
    /// Each is a slot, its level, and the odds of that. The outermost is the last.
    guards: Vec<(Slot, bool, f32)>,
    body: Vec<Statement>,
}

impl<'a> Entry<'a> {
    /// If it is no scalar kernel, it takes the next of the `loops`.
    pub fn new(kernel: &'a Kernel, loops: &mut LoopSlots, branches: bool) -> Self {
        let needed = kernel.needed_if.map(|own| (own.slot, own.level, own.odds));
        let guards =
            needed.into_iter().chain(kernel.guards.iter().rev().map(|own| (own.slot, true, 0.5)));
        let mut body = Vec::from_iter(kernel.sleep.flag.map(Statement::Clear));
        match kernel.scalar_steps() {
            Some(steps) => body.push(statements::of_kernel(steps, &kernel.sleep, branches)),
            None => body.extend(call(kernel, loops)),
        }
        Self { kernel, guards: guards.collect(), body }
    }

    fn awake(&self) -> f32 {
        self.kernel.sleep.flag.and(self.kernel.awake).unwrap_or(1.0)
    }

    /// Its next guard, unless its flag is rarer. The edges of clocks are shared by many, and always come first.
    fn first_guard(&self) -> Option<(Slot, bool, f32)> {
        let is_condition = self.guards.len() == 1 && self.kernel.needed_if.is_some();
        self.guards.last().copied().filter(|&(.., odds)| !is_condition || odds < self.awake())
    }
}

fn word(slot: Slot) -> Operand {
    Operand { source: Source::Slot(slot), width: 8 * slot.size as u32 }
}

fn only_if(test: Test, odds: f32, body: Vec<Statement>) -> Statement {
    Statement::If { test, odds: odds.min(1.0), arms: [body, Vec::new()] }
}

fn guarded((slot, level, odds): (Slot, bool, f32), body: Vec<Statement>) -> Statement {
    only_if(Test::any(Operand { width: 1, ..word(slot) }, 1).inverted_if(!level), odds, body)
}

fn call(kernel: &Kernel, loops: &mut LoopSlots) -> Vec<Statement> {
    let (Sleep { watched, wakes, .. }, result) = (&kernel.sleep, loops.result);
    let mut body =
        vec![Statement::Call { addresses: loops.next_addresses(), audit: loops.audit, result }];
    let memories =
        watched.iter().map(|(&memory, flags)| (rust::written_bit(kernel, memory), flags));
    for (bit, flags) in
        memories.chain([(rust::MAY_HAVE_CHANGED, wakes)]).filter(|(_, flags)| !flags.is_empty())
    {
        let sets = flags.iter().copied().map(Statement::Set).collect();
        body.push(only_if(Test::any(word(result), bit.into()), 0.9, sets));
    }
    body
}

pub(super) fn phase(entries: &mut [Entry<'_>]) -> Vec<Statement> {
    within(entries, 1.0, QUIET)
}

/// `entries`, at a place that is reached with the odds `reached`, in groups whose odds are below `quiet`.
fn within(mut entries: &mut [Entry<'_>], reached: f32, quiet: f32) -> Vec<Statement> {
    let mut out = Vec::new();
    while let Some(first) = entries.first() {
        let (guard, flag) = (first.first_guard(), first.kernel.sleep.flag);
        let key = |entry: &Entry<'_>| entry.first_guard().map(|(slot, level, _)| (slot, level));
        let (mut odds, mut bits) = (0.0, 0);
        let joins = |entry: &&Entry<'_>| match (guard, entry.kernel.sleep.flag) {
            _ if key(entry) != key(first) => false,
            (Some(_), _) => true,
            (_, Some(own))
                if flag.is_some_and(|flag| flag.word == own.word)
                    && odds + entry.awake() < quiet =>
            {
                (odds, bits) = (odds + entry.awake(), bits | own.bits);
                true
            }
            _ => false,
        };
        let count = entries.iter().take_while(joins).count().max(1);
        let group = entries.split_off_mut(..count).expect("it has that many");
        match (guard, flag, group) {
            (Some(guard), _, group) => {
                group.iter_mut().for_each(|entry| _ = entry.guards.pop());
                out.push(guarded(guard, within(group, reached, quiet)));
            }
            (_, Some(flag), [entry]) => {
                let mut body = std::mem::take(&mut entry.body);
                entry
                    .guards
                    .iter()
                    .for_each(|&guard| body = vec![guarded(guard, std::mem::take(&mut body))]);
                out.push(only_if(
                    Test::any(word(flag.word), flag.bits.into()),
                    entry.awake() / reached,
                    body,
                ));
            }
            (_, Some(flag), group) => {
                let body = within(group, odds, odds * NESTING);
                out.push(only_if(Test::any(word(flag.word), bits.into()), odds / reached, body));
            }
            (_, None, group) => out.append(&mut group[0].body),
        }
    }
    out
}
