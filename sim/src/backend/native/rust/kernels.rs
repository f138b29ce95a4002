//! The kernels that are not scalar, as libraries of one function for each.

use std::fmt::{self, Write};
use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::compiler::{Compiler, Library, Unit};
use super::integer;
use super::loops::LoopWriter;
use super::offsets::Offsets;
use crate::Error;
use crate::backend::native::Loop;
use crate::lower::lanes::size_of_lane;
use crate::passes::{Pass, Passes};
use crate::schedule::graph::Graph;
use crate::schedule::kernel::{Action, Body, Kernel, Mode, Move};
use crate::schedule::layout::{Slot, StateId, Storage, Variable};

/// Past this many moves a kernel reads them from a table, so that code does not grow with lanes.
const MOST_INLINE_MOVES: usize = 256;
/// The fewest steps in a library, which is the unit of parallel work and of the cache, and how many more it
/// has on average. To start `rustc` and the linker takes as long as some 300.
const FEWEST_STEPS: usize = 700;
const FURTHER_STEPS: usize = 800;

/// The bytes that an average value of a loop may take for all lanes at once. That is two vectors,
/// so that the narrow values fill theirs.
const BYTES_AT_ONCE: f32 = 128.0;

/// The bit of a [`Loop`]'s result that is set unless an audit has found its words unchanged.
pub(in crate::backend::native) const MAY_HAVE_CHANGED: u32 = 1;

/// That of a [`Loop`].
const SIGNATURE: &str = "(s: *mut u8, kept: *mut u8, table: *const usize) -> u32";

/// The two halves of an audit. Each run is an offset and a length.
const HELPERS: &str = "\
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

fn is_memory(variable: &Variable) -> bool {
    matches!(variable.storage, Storage::State(StateId::Memory(_)))
}

/// The bit of a [`Loop`]'s result that says that it has written `memory`. Past the last bit they share that.
pub(in crate::backend::native) fn written_bit(kernel: &Kernel, memory: Slot) -> u32 {
    let before =
        kernel.writes.iter().filter(|own| is_memory(own)).take_while(|own| own.slot != memory);
    2 << before.count().min(30)
}

pub(in crate::backend::native) struct Loops {
    /// In the order of the graph, each with its table.
    functions: Vec<(Loop, Vec<usize>)>,
    /// The most bytes that an audit compares.
    pub audited_bytes: usize,
    _libraries: Vec<Library>,
}

impl Loops {
    pub fn build(graph: &Graph, compiler: &Compiler, passes: &Passes) -> Result<Self, Error> {
        let kernels = || graph.kernels.iter().filter(|own| own.scalar_steps().is_none());
        // For each number of lanes at once, the unit that is being filled and its steps.
        let (mut units, mut open) = (Vec::<Unit>::new(), IndexMap::new());
        let (mut unit_of, mut calls) = (FxHashMap::default(), Vec::new());
        for kernel in kernels() {
            let lanes_at_once =
                lanes_at_once(kernel).filter(|_| passes.is_enabled(Pass::NarrowLanes));
            let (mut body, mut offsets) = (String::new(), Offsets::new(kernel));
            write_kernel(&mut body, kernel, &mut offsets).expect("a string takes all");
            let hash = blake3::hash(body.as_bytes());
            let name = format!("k{}", &hash.to_hex()[..32]);
            // Equal kernels share their code.
            unit_of.entry(name.clone()).or_insert_with(|| {
                let (unit, steps) = open.entry(lanes_at_once).or_insert_with(|| {
                    units.push(Unit { source: HELPERS.to_owned(), lanes_at_once });
                    (units.len() - 1, 0)
                });
                let unit = *unit;
                units[unit].source += &format!(
                    "#[no_mangle]\npub unsafe extern \"C\" fn {name}{SIGNATURE} {{\n{body}}}\n"
                );
                *steps += kernel.size();
                // Content-defined chunking: the hash decides where a library ends, so an edit moves no other end.
                let draw = u32::from_le_bytes(*hash.as_bytes().first_chunk().expect("it is long"));
                if *steps >= FEWEST_STEPS && draw as usize % FURTHER_STEPS < kernel.size() {
                    open.swap_remove(&lanes_at_once);
                }
                unit
            });
            calls.push((name, offsets.into_table()));
        }
        let show =
            |unit: &Unit| format!("// lanes at once: {:?}\n{}", unit.lanes_at_once, unit.source);
        for pass in [Pass::NarrowLanes, Pass::Loops] {
            passes.dump(pass, &String::from_iter(units.iter().map(show)));
        }
        let libraries = compiler.build(&units)?;
        // SAFETY: the source gives these symbols that type.
        let function = |name: &String| unsafe { libraries[unit_of[name]].function::<Loop>(name) };
        let functions = calls.into_iter().map(|(name, table)| Ok((function(&name)?, table)));
        let functions = functions.collect::<Result<_, Error>>()?;
        let audited_bytes = kernels().map(|own| audited(own).iter().map(Range::len).sum()).max();
        Ok(Self { functions, audited_bytes: audited_bytes.unwrap_or(0), _libraries: libraries })
    }

    /// For each loop, the address of its function and then that of its table.
    pub fn addresses(&self) -> impl Iterator<Item = usize> {
        let each = self.functions.iter();
        each.flat_map(|(function, table)| [*function as usize, table.as_ptr().expose_provenance()])
    }
}

/// LLVM takes as many lanes at once as fill a vector with the loop's widest value. Where most are bits
/// and bytes, more are better.
fn lanes_at_once(kernel: &Kernel) -> Option<usize> {
    let Body::Loop { lanes, mode: Mode::Vector, ref steps } = kernel.body else { return None };
    let values =
        steps.iter().filter(|step| step.width > 0 && !matches!(step.action, Action::Constant(_)));
    let bytes: usize = values.clone().map(|step| size_of_lane(step.width)).sum();
    let filling = BYTES_AT_ONCE * values.count() as f32 / bytes.max(1) as f32;
    [64, 32, 16].into_iter().find(|&count| count as f32 <= filling && lanes.is_multiple_of(count))
}

/// The bytes that an audit of `kernel` compares. Moves have none, as they follow loops that do.
fn audited(kernel: &Kernel) -> Vec<Range<usize>> {
    let Body::Loop { lanes, .. } = kernel.body else { return Vec::new() };
    let words = kernel.writes.iter().filter(|own| !is_memory(own));
    let mut runs = Vec::from_iter(words.map(|own| own.slot.offset..own.slot.lane(lanes).offset));
    runs.sort_by_key(|run| run.start);
    runs.dedup_by(|next, run| (run.end == next.start).then(|| run.end = next.end).is_some());
    runs
}

/// The body of its function.
fn write_kernel(out: &mut String, kernel: &Kernel, offsets: &mut Offsets) -> fmt::Result {
    match kernel.body {
        Body::Moves(ref moves) => {
            out.push_str(&offsets.declarations());
            write_moves(out, moves, offsets)?;
            writeln!(out, "{MAY_HAVE_CHANGED}")
        }
        Body::Loop { lanes, mode, ref steps } => {
            let runs = Vec::from_iter(audited(kernel).iter().map(|run| [run.start, run.len()]));
            let runs = offsets.add(&runs);
            writeln!(out, "let runs = {runs};\nif !kept.is_null() {{ keep(s, kept, runs); }}")?;
            let writer = LoopWriter::new(lanes, mode, steps, offsets);
            let written = writer.write(|memory| written_bit(kernel, memory))?;
            writeln!(out, "{}let written = {{\n{written}}};", offsets.declarations())?;
            writeln!(
                out,
                "written | (kept.is_null() || differs(s, kept, runs)) as u32 * {MAY_HAVE_CHANGED}"
            )
        }
    }
}

fn write_moves(out: &mut String, moves: &[Move], offsets: &mut Offsets) -> fmt::Result {
    let (copies, others): (Vec<&Move>, Vec<&Move>) =
        moves.iter().partition(|run| run.count > 1 && run.from.size == run.to.size);
    for &Move { from, to, count } in copies {
        let [from, to] = [from, to].map(|slot| offsets.pointer(slot));
        writeln!(out, "{to}.copy_from_nonoverlapping({from}, {count});")?;
    }
    let singles: Vec<(Slot, Slot)> = others.into_iter().flat_map(Move::lanes).collect();
    if singles.len() <= MOST_INLINE_MOVES {
        return singles.iter().try_for_each(|&(from, to)| {
            writeln!(out, "*{} = *{} as _;", offsets.pointer(to), offsets.pointer(from))
        });
    }
    let mut tables: IndexMap<(usize, usize), Vec<[usize; 2]>> = IndexMap::new();
    for (from, to) in singles {
        tables.entry((from.size, to.size)).or_default().push([from.offset, to.offset]);
    }
    for ((from, to), pairs) in tables {
        let (from, to, pairs) = (integer(from), integer(to), offsets.add(&pairs));
        writeln!(
            out,
            "for &[from, to] in {pairs} {{ *(s.add(to) as *mut {to}) = *(s.add(from) as *mut {from}) as _; }}"
        )?;
    }
    Ok(())
}
