//! The runs that exported testbenches repeat.
//!
//! The inputs come from a job or from a seed. The outputs always come from simulating the very
//! netlist that is exported, on those inputs, with all its clocks in step.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;
use cyclane_export::pins;
use cyclane_hdl::{Bits, Netlist, Vectors};
use cyclane_sim::{Engine, Simulator};
use cyclane_testbench::Recorder;
use rand::{Rng, SeedableRng};

use crate::accelerator::{Accelerator, top_name};
use crate::host::run_at_most;

/// The cycles of reset at the start of a random run.
const RESET_CYCLES: u64 = 4;
/// The cycles for which each single bit keeps its odds of being 1.
const SPELL: u64 = 200;

/// For each of `boards`, what its pins see in the first `cycles` cycles of `job`.
pub fn of_job<A: Accelerator>(
    design: &A::Flags,
    job: &A,
    boards: &[Netlist],
    cycles: u64,
) -> Result<Vec<Vectors>> {
    let (mut system, mut in_step) = (job.netlist(&top_name(A::NAME))?, None);
    if system.top().clocks.len() > 1 {
        system = in_step.insert(A::with_one_clock(design)?).netlist(&top_name(A::NAME))?;
    }
    let rows = record(in_step.as_ref().unwrap_or(job), &system, cycles)?;
    let vectors = |(index, board)| match places(&system, board, index) {
        Some(places) => {
            let own = |row: &Vec<u64>| {
                places.iter().flat_map(|limbs| &row[limbs.clone()]).copied().collect()
            };
            replay(board, rows.iter().map(own))
        }
        None => random(board, cycles),
    };
    boards.iter().enumerate().map(vectors).collect()
}

/// The inputs of `system` in each cycle.
fn record(job: &impl Accelerator, system: &Netlist, cycles: u64) -> Result<Vec<Vec<u64>>> {
    let (mut sim, mut rows) = (Simulator::new(system, Engine::Interpreted)?, Vec::new());
    let note = |sim: &mut Simulator| rows.push(sim.input_limbs().to_vec());
    let outcome = run_at_most(&mut sim, cycles, note, |host| job.exercise(host));
    sim.take_violations();
    // Whether the job succeeds is for `run` to say. Any inputs make a testbench.
    if rows.is_empty() { outcome.map(|()| rows) } else { Ok(rows) }
}

/// The limbs of the inputs of `system` that are those of `board`. The system has them under their
/// own names, or after the name of each board in turn.
fn places(system: &Netlist, board: &Netlist, index: usize) -> Option<Vec<Range<usize>>> {
    let (theirs, own) = (inputs(system), inputs(board));
    let by_name: HashMap<&String, &Input> = theirs.iter().map(|input| (&input.0, input)).collect();
    let find = |prefix: &str| {
        let place = |(name, width, _): &Input| {
            let (_, bits, limbs) = by_name.get(&format!("{prefix}{name}"))?;
            (bits == width).then(|| limbs.clone())
        };
        own.iter().map(place).collect::<Option<Vec<_>>>()
    };
    let (first, ..) = own.first()?;
    theirs.iter().filter_map(|(name, ..)| find(name.strip_suffix(first.as_str())?)).nth(index)
}

/// A name, a width, and the limbs among those of all inputs.
type Input = (String, usize, Range<usize>);

fn inputs(netlist: &Netlist) -> Vec<Input> {
    let (top, mut end) = (netlist.top(), 0);
    let place = |port: &cyclane_hdl::netlist::Port| {
        let (width, start) = (top[port.node].shape.width, end);
        end += width.div_ceil(64);
        (port.name.clone(), width, start..end)
    };
    top.inputs.iter().map(place).collect()
}

/// A reset, and then seeded inputs. Half of the numbers are small, so that addresses meet, and a
/// single bit has spells of being mostly or always 1, so that queues fill and drain.
pub fn random(netlist: &Netlist, cycles: u64) -> Result<Vectors> {
    let (mut rng, pins) = (rand_chacha::ChaCha8Rng::seed_from_u64(1), pins(netlist));
    let inputs = &pins[netlist.top().clocks.len()..][..netlist.top().inputs.len()];
    let mut odds = vec![0.5; inputs.len()];
    let row = |cycle: u64| {
        if cycle > 0 && cycle.is_multiple_of(SPELL) {
            odds.fill_with(|| [0.2, 0.5, 0.9, 1.0][rng.random_range(0..4)]);
        }
        let mut limbs = Vec::new();
        for (pin, &odds) in inputs.iter().zip(&odds) {
            let value = match pin.reset {
                Some(kind) => vec![u64::from((cycle < RESET_CYCLES) != kind.is_active_low())],
                None if pin.width == 1 => vec![rng.random_bool(odds).into()],
                None if rng.random() => vec![rng.random_range(0..128)],
                None => (0..pin.width.div_ceil(64)).map(|_| rng.random()).collect(),
            };
            limbs.extend(Bits::new(pin.width, value).limbs());
        }
        limbs
    };
    replay(netlist, (0..cycles).map(row))
}

fn replay(netlist: &Netlist, rows: impl Iterator<Item = Vec<u64>>) -> Result<Vectors> {
    let (mut sim, mut recorder) =
        (Simulator::new(netlist, Engine::Interpreted)?, Recorder::default());
    sim.send_prints(cyclane_sim::Prints::Dropped);
    for row in rows {
        sim.set_input_limbs(&row);
        recorder.step(&mut sim);
    }
    // Random inputs keep to no protocol.
    sim.take_violations();
    Ok(recorder.finish(&mut sim))
}
