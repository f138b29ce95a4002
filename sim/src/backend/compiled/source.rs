//! A graph of kernels as Rust source. No text of the user's goes into it.

use std::fmt::{self, Display, Formatter, Write};

use indexmap::IndexMap;

use super::loops::{LoopWriter, integer, pointer, raise};
use crate::schedule::graph::{Audit, Graph, PHASE_NAMES};
use crate::schedule::kernel::{Body, Kernel, Move};
use crate::schedule::layout::Slot;
use crate::schedule::sleep::AUDIT_PERIOD;

/// Past this many moves a kernel reads them from a table, so that code does not grow with lanes.
const MOST_INLINE_MOVES: usize = 256;
/// The steps in one Rust module, which is rustc's unit of parallel work.
const STEPS_IN_MODULE: usize = 600;

/// The mark of an unlikely branch, and the two halves of an audit. Each run is an offset and a length.
const HELPERS: &str = "\
#[cold] #[inline(always)] fn unlikely() {}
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

/// Reads a window, and finds the bytes in which two differ. Unless the read is volatile, LLVM pieces it
/// together from the stores.
const WINDOWS: &str = "\
use core::arch::x86_64::*;
#[inline(always)] unsafe fn window<T>(at: *mut u8) -> T { at.cast::<T>().read_volatile() }
#[inline(always)] unsafe fn changes32(a: __m256i, b: __m256i) -> u64 { !_mm256_movemask_epi8(_mm256_cmpeq_epi8(a, b)) as u64 }
#[inline(always)] unsafe fn changes64(a: __m512i, b: __m512i) -> u64 { _mm512_cmpneq_epi8_mask(a, b) }
";

/// A library that exports each phase under its name, as `extern "C" fn(*mut u8)`.
pub(super) struct Source<'a> {
    pub graph: &'a Graph,
    /// Whether scalar code has `if` statements.
    pub branches: bool,
    /// The bytes that one vector instruction compares, or 0. Scalar code finds its changes in such
    /// windows of the state, as to compare each store would cost about as much as to compute it.
    pub window: usize,
}

impl Display for Source<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{HELPERS}{}", if self.window > 0 { WINDOWS } else { "" })?;
        for (phase, (name, kernels)) in PHASE_NAMES.iter().zip(&self.graph.phases).enumerate() {
            let (mut calls, mut start, mut steps) = (String::new(), kernels.start, 0);
            if let Some(count) = self.graph.audits.get(phase).map(|audit| pointer(audit.counter)) {
                let last = AUDIT_PERIOD - 1;
                writeln!(
                    calls,
                    "*{count} = if *{count} == 0 {{ {last} }} else {{ *{count} - 1 }};"
                )?;
            }
            for index in kernels.clone() {
                steps += self.graph.kernels[index].size();
                if steps >= STEPS_IN_MODULE || index + 1 == kernels.end {
                    writeln!(out, "mod {name}{start} {{")?;
                    let run: Result<String, _> =
                        (start..=index).map(|k| self.write_kernel(out, k)).collect();
                    writeln!(
                        out,
                        "#[inline(never)]\npub unsafe fn run(s: *mut u8) {{\n{}}}\n}}",
                        run?
                    )?;
                    writeln!(calls, "{name}{start}::run(s);")?;
                    (start, steps) = (index + 1, 0);
                }
            }
            writeln!(
                out,
                "#[no_mangle]\npub unsafe extern \"C\" fn {name}(s: *mut u8) {{\n{calls}}}"
            )?;
        }
        Ok(())
    }
}

impl Source<'_> {
    /// Writes a kernel's function, and returns the statement that calls it unless it is asleep.
    fn write_kernel(&self, out: &mut Formatter<'_>, index: usize) -> Result<String, fmt::Error> {
        let Kernel { guards, body, sleep, .. } = &self.graph.kernels[index];
        writeln!(out, "#[inline(always)]\nunsafe fn k{index}(s: *mut u8) {{")?;
        match *body {
            Body::Moves(ref moves) => write_moves(out, moves)?,
            Body::Loop { lanes, mode, ref steps } => {
                let writer = LoopWriter::new(lanes, mode, steps, &sleep.watched);
                writer.write(out, self.branches, self.window)?
            }
        }
        writeln!(out, "}}")?;

        let conditions = sleep.flag.into_iter().chain(guards.iter().map(|guard| guard.slot));
        let conditions = conditions.map(|slot| format!("*{} != 0 && ", pointer(slot)));
        // The hint moves a kernel out of line, which leaves the tests of the flags side by side. But
        // LLVM would optimise a loop less.
        let is_loop = matches!(body, Body::Loop { lanes: 2.., .. });
        let hint = if is_loop { "" } else { "crate::unlikely(); " };
        let lower =
            sleep.flag.map_or(String::new(), |own| format!("{hint}*{} = 0; ", pointer(own)));
        let wake = raise(&sleep.wakes);
        let audit = self.graph.audits.get(self.graph.phase_of(index));
        let run = match audit.filter(|_| !sleep.audited.is_empty()) {
            None => format!("k{index}(s); {wake}"),
            Some(&Audit { counter, scratch }) => {
                let runs = Vec::from_iter(sleep.audited.iter().map(|run| [run.start, run.len()]));
                let arguments = format!("s, {}, &{runs:?}", pointer(scratch));
                let is_due = format!("*{} == 0", pointer(counter));
                format!(
                    "if {is_due} {{ crate::keep({arguments}); }} k{index}(s); \
                     if !({is_due}) || crate::differs({arguments}) {{ {wake}}}"
                )
            }
        };
        Ok(format!("if {}true {{ {lower}{run} }}\n", String::from_iter(conditions)))
    }
}

fn write_moves(out: &mut Formatter<'_>, moves: &[Move]) -> fmt::Result {
    let (copies, others): (Vec<&Move>, Vec<&Move>) =
        moves.iter().partition(|run| run.count > 1 && run.from.size == run.to.size);
    for &Move { from, to, count } in copies {
        writeln!(out, "{}.copy_from_nonoverlapping({}, {count});", pointer(to), pointer(from))?;
    }
    let singles: Vec<(Slot, Slot)> = others.into_iter().flat_map(Move::lanes).collect();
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
