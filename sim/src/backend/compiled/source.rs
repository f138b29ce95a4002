//! Programs as Rust source. No text of the user's goes into it.

use std::fmt::{self, Write};

use indexmap::IndexMap;

use super::kernel::Loop;
use crate::schedule::layout::Slot;
use crate::schedule::program::{Body, Kernel, Move, Program};
use crate::schedule::wake::Audit;

/// Past this many moves a kernel reads them from a table, so that code does not grow with lanes.
const MOST_INLINE_MOVES: usize = 256;
/// The steps in one Rust module, which is rustc's unit of parallel work.
const STEPS_IN_MODULE: usize = 600;
/// Past this many flags, a branch is cheaper than to update each.
const MOST_FLAGS_WITHOUT_BRANCH: usize = 5;
/// The runs of a program from one audit to the next. It is prime, so that each of several clocks meets some.
const AUDIT_PERIOD: usize = 127;

/// The two halves of an audit. Each run is an offset and a length.
const AUDITS: &str = "\
#[cold] #[inline(never)]
unsafe fn keep(s: *mut u8, mut kept: *mut u8, runs: &[[usize; 2]]) {
    for &[at, length] in runs { kept.copy_from_nonoverlapping(s.add(at), length); kept = kept.add(length); }
}
#[cold] #[inline(never)]
unsafe fn differs(s: *mut u8, mut kept: *mut u8, runs: &[[usize; 2]]) -> bool {
    for &[at, length] in runs {
        if core::slice::from_raw_parts(kept, length) != core::slice::from_raw_parts(s.add(at), length) { return true; }
        kept = kept.add(length);
    }
    false
}
";

/// A library that exports each program under its name, as `extern "C" fn(*mut u8)`.
pub(super) fn library(programs: &[(&str, &Program)]) -> String {
    let mut out = AUDITS.to_owned();
    programs
        .iter()
        .try_for_each(|(name, program)| write_program(&mut out, name, program))
        .expect("a string takes any text");
    out
}

fn write_program(out: &mut String, name: &str, program: &Program) -> fmt::Result {
    let (mut calls, mut rest) = (String::new(), &program.kernels[..]);
    if let Some(counter) = program.audit.map(|audit| pointer(audit.counter)) {
        writeln!(
            calls,
            "*{counter} = if *{counter} == 0 {{ {} }} else {{ *{counter} - 1 }};",
            AUDIT_PERIOD - 1
        )?;
    }
    while !rest.is_empty() {
        let mut steps = 0;
        let fits = |kernel: &&Kernel| {
            let before = steps;
            steps += kernel.size();
            before < STEPS_IN_MODULE
        };
        let module = format!("{name}{}", program.kernels.len() - rest.len());
        let (kernels, others) = rest.split_at(rest.iter().take_while(fits).count());
        writeln!(out, "mod {module} {{")?;
        write_module(out, kernels, program.audit)?;
        writeln!(out, "}}")?;
        writeln!(calls, "{module}::run(s);")?;
        rest = others;
    }
    writeln!(out, "#[no_mangle]\npub unsafe extern \"C\" fn {name}(s: *mut u8) {{\n{calls}}}")
}

fn write_module(out: &mut String, kernels: &[Kernel], audit: Option<Audit>) -> fmt::Result {
    let mut calls = String::new();
    for (index, Kernel { guards, body, sleep }) in kernels.iter().enumerate() {
        writeln!(out, "#[inline(always)]\nunsafe fn k{index}(s: *mut u8) {{")?;
        match *body {
            Body::Moves(ref moves) => write_moves(out, moves)?,
            Body::Loop { lanes, access, ref steps } => {
                Loop::new(lanes, access, steps, &sleep.watched).write(out)?
            }
        }
        writeln!(out, "}}")?;

        let conditions =
            sleep.flag.iter().chain(guards).map(|&slot| format!("*{} != 0 && ", pointer(slot)));
        let lower = sleep.flag.map(|flag| format!("*{} = 0; ", pointer(flag))).unwrap_or_default();
        let wake = String::from_iter(
            sleep.certain.iter().map(|&flag| format!("*{} = 1; ", pointer(flag))),
        );
        let run = match audit.filter(|_| !sleep.audited.is_empty()) {
            None => format!("k{index}(s); {wake}"),
            Some(Audit { counter, scratch }) => {
                let runs = Vec::from_iter(sleep.audited.iter().map(|run| [run.start, run.len()]));
                let arguments = format!("s, {}, &{runs:?}", pointer(scratch));
                let is_due = format!("*{} == 0", pointer(counter));
                format!(
                    "if {is_due} {{ crate::keep({arguments}); }} k{index}(s); \
                     if !({is_due}) || crate::differs({arguments}) {{ {wake}}}"
                )
            }
        };
        writeln!(calls, "if {}true {{ {lower}{run} }}", String::from_iter(conditions))?;
    }
    writeln!(out, "#[inline(never)]\npub unsafe fn run(s: *mut u8) {{\n{calls}}}")
}

/// Sets `flags` if `condition` holds.
pub(super) fn write_wake(out: &mut String, flags: &[Slot], condition: &str) -> fmt::Result {
    if flags.len() <= MOST_FLAGS_WITHOUT_BRANCH {
        return flags
            .iter()
            .try_for_each(|&flag| writeln!(out, "*{} |= ({condition}) as u8;", pointer(flag)));
    }
    let stores = flags.iter().map(|&flag| format!("*{} = 1; ", pointer(flag)));
    writeln!(out, "if {condition} {{ {}}}", String::from_iter(stores))
}

pub(super) fn integer(size: usize) -> &'static str {
    ["u8", "u16", "u32", "u64"][size.trailing_zeros() as usize]
}

pub(super) fn pointer(slot: Slot) -> String {
    format!("(s.add({}) as *mut {})", slot.offset, integer(slot.size))
}

fn write_moves(out: &mut String, moves: &[Move]) -> fmt::Result {
    let lanes = |run: &Move| {
        (0..run.count).map(move |lane| (run.from.lane(lane), run.to.lane(lane))).collect::<Vec<_>>()
    };
    let (copies, others): (Vec<&Move>, Vec<&Move>) =
        moves.iter().partition(|run| run.count > 1 && run.from.size == run.to.size);
    for run in copies {
        writeln!(
            out,
            "{}.copy_from_nonoverlapping({}, {});",
            pointer(run.to),
            pointer(run.from),
            run.count
        )?;
    }
    let singles: Vec<(Slot, Slot)> = others.into_iter().flat_map(lanes).collect();
    if singles.len() <= MOST_INLINE_MOVES {
        return singles.iter().try_for_each(|&(from, to)| {
            writeln!(out, "*{} = *{} as _;", pointer(to), pointer(from))
        });
    }
    let mut tables: IndexMap<(usize, usize), Vec<[usize; 2]>> = IndexMap::new();
    for (from, to) in singles {
        tables.entry((from.size, to.size)).or_default().push([from.offset, to.offset]);
    }
    for ((from, to), offsets) in tables {
        let (from, to) = (integer(from), integer(to));
        writeln!(out, "{{ static MOVES: [[usize; 2]; {}] = {offsets:?};", offsets.len())?;
        writeln!(
            out,
            "for &[from, to] in &MOVES {{ *(s.add(to) as *mut {to}) = *(s.add(from) as *mut {from}) as _; }} }}"
        )?;
    }
    Ok(())
}
