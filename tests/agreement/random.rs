//! Random designs under random inputs and clocks. `CYCLANE_SEEDS=A..B` chooses other seeds.

use std::collections::BTreeSet;
use std::ops::Range;

use cyclane::hdl::VerilogImport;
use cyclane::hdl::netlist::Port;
use cyclane::prelude::*;
use cyclane::sim::Options;
use cyclane::testbench::{Lockstep, Partner};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{generator, random_bits};

const EDGES: usize = 360;
/// The edges for which the inputs keep their odds of changing.
const SPELL: usize = 20;

fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("CYCLANE_SEEDS") else { return usual };
    let (start, end) = text.split_once("..").expect("CYCLANE_SEEDS is A..B");
    start.parse().unwrap()..end.parse().unwrap()
}

fn outputs(sim: &mut Simulator) -> Vec<Bits> {
    let ports = sim.netlist().top().outputs.iter();
    let handles: Vec<_> = ports.map(|port| sim.output(&port.name).unwrap()).collect();
    handles.into_iter().map(|handle| sim.get(handle)).collect()
}

/// The options for `engine` without the passes `disabled`, and with the verifier after all others.
///
/// `flatten` would leave the larger designs without vectors, so it alone runs only if it is named.
fn options(engine: Engine, disabled: &[&str]) -> Options {
    let mut options = Options::from(engine);
    let (others, flatten) =
        (BTreeSet::from_iter(disabled.iter().copied()), BTreeSet::from(["flatten"]));
    options.disable_passes.extend((&others ^ &flatten).into_iter().map(String::from));
    options.verify_passes = true;
    options
}

fn run(seed: u64, engines: &[Engine], partner: Option<Partner>) {
    compare(seed, &Vec::from_iter(engines.iter().map(|&engine| options(engine, &[]))), partner);
}

/// Runs a simulator for each of `setups` and `partner` side by side, and compares them at every edge.
fn compare(seed: u64, setups: &[Options], partner: Option<Partner>) {
    let netlist = &generator::design(seed);
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let start = |options: &Options| Simulator::new(netlist, options.clone()).unwrap();
    let mut sims = Vec::from_iter(setups.iter().map(start));
    let top = netlist.top();
    // Small periods, so that edges often coincide.
    for name in &top.clocks {
        let clock = Clock { period: 2 * rng.random_range(1..5), phase: rng.random_range(0..2) };
        sims.iter_mut().for_each(|sim| sim.set_clock(name, clock).unwrap());
    }
    let mut lockstep = partner.map(|partner| Lockstep::start(netlist, partner).unwrap());
    let mut odds = 1.0;
    for edge in 0..EDGES {
        // Inputs that stand still let kernels fall asleep, and rare changes must wake the right ones.
        if edge % SPELL == SPELL - 1 {
            odds = [0.0, 0.1, 0.3, 1.0][rng.random_range(0..4)];
        }
        for port in &top.inputs {
            let value = match port.name.as_str() {
                "reset_a" | "reset_b" => {
                    Bits::new(1, [u64::from(edge / 60 % 2 == 0) ^ u64::from(rng.random_bool(0.03))])
                }
                _ if rng.random_bool(odds) => random_bits(&mut rng, top[port.node].shape.width),
                _ => continue,
            };
            for sim in &mut sims {
                sim.defer(sim.input(&port.name).unwrap(), &value, 0).unwrap();
            }
        }
        // All inputs change together, as they do for the partner. A latch would notice their order.
        sims.iter_mut().for_each(Simulator::commit);
        let (first, others) = sims.split_first_mut().unwrap();
        let expected = outputs(first);
        for (other, setup) in others.iter_mut().zip(&setups[1..]) {
            assert_eq!(outputs(other), expected, "seed {seed}, edge {edge}, {setup:?}");
            // Later, the other goes on from a snapshot, in a simulator that has seen nothing else.
            if edge == EDGES * 2 / 3 {
                assert_eq!(other.snapshot(), first.snapshot(), "seed {seed}, {setup:?}");
                *other = start(setup);
                other.restore(&first.snapshot()).unwrap();
            }
            if edge == EDGES / 3 {
                other.optimize().unwrap();
            }
            other.advance();
        }
        match &mut lockstep {
            Some(other) => other.advance(first).unwrap_or_else(|e| panic!("seed {seed}: {e}")),
            None => first.advance(),
        }
    }
}

const BOTH: &[Engine] = &[Engine::Interpreted, Engine::Compiled];

#[test]
fn the_engines_agree() {
    seeds(0..6).for_each(|seed| run(seed, BOTH, None));
}

fn run_on_threads(seed: u64, engine: Engine) {
    let on = |threads| {
        let mut options = options(engine, &[]);
        options.threads = threads;
        options
    };
    compare(seed, &[options(Engine::Interpreted, &[]), on(2), on(3 + seed as usize % 5)], None);
}

#[test]
fn threads_give_the_bits_of_one() {
    seeds(0..8).for_each(|seed| run_on_threads(seed, Engine::Interpreted));
    seeds(4..6).for_each(|seed| run_on_threads(seed, Engine::Compiled));
}

#[test]
#[ignore = "takes many minutes"]
fn long_run_on_threads() {
    seeds(5000..5100).for_each(|seed| run_on_threads(seed, Engine::Compiled));
}

/// Long enough for several of the audits that let loops sleep.
const LONGEST_PAUSE: usize = 700;

/// Changes one input at a time, after pauses in which all stand still.
fn run_with_pauses(seed: u64) {
    let (netlist, mut rng) = (generator::design(seed), ChaCha8Rng::seed_from_u64(seed));
    let start = |engine| Simulator::new(&netlist, options(engine, &[])).unwrap();
    let (top, mut sims) = (netlist.top(), [Engine::Interpreted, Engine::Compiled].map(start));
    for port in top.inputs.iter().cycle().take(2 * top.inputs.len()) {
        let value = random_bits(&mut rng, top[port.node].shape.width);
        sims.iter_mut().for_each(|sim| sim.set(sim.input(&port.name).unwrap(), value.clone()));
        for _ in 0..rng.random_range(1..LONGEST_PAUSE) {
            let [reference, sleeper] = &mut sims;
            let place = (seed, reference.cycles(), &port.name);
            assert_eq!(sleeper.output_limbs(), reference.output_limbs(), "{place:?}");
            sims.iter_mut().for_each(Simulator::advance);
        }
    }
}

#[test]
fn the_engines_agree_after_long_pauses() {
    seeds(4..6).for_each(run_with_pauses);
}

#[test]
#[ignore = "takes many minutes"]
fn long_run_with_pauses() {
    seeds(4000..4100).for_each(run_with_pauses);
}

/// Holds `engine` against the interpreter with all passes: with each pass off in turn, and with none on.
fn run_without_each_pass(seed: u64, engine: Engine) {
    let without = Options::optional_passes().chain(["all"]).map(|pass| options(engine, &[pass]));
    let usual = options(Engine::Interpreted, &[]);
    compare(seed, &Vec::from_iter([usual].into_iter().chain(without)), None);
}

/// Between them, these designs give every pass something to do.
const SEEDS_FOR_PASSES: Range<u64> = 4..8;

#[test]
fn no_pass_changes_a_result() {
    seeds(SEEDS_FOR_PASSES).for_each(|seed| run_without_each_pass(seed, Engine::Interpreted));
}

#[test]
#[ignore = "builds a design once for each pass"]
fn no_pass_changes_a_compiled_result() {
    // This design has vector loops, guards and kernels that sleep.
    seeds(5..6).for_each(|seed| run_without_each_pass(seed, Engine::Compiled));
}

#[test]
#[ignore = "takes many minutes"]
fn long_run_without_each_pass() {
    seeds(3000..3300).for_each(|seed| run_without_each_pass(seed, Engine::Interpreted));
    seeds(3300..3320).for_each(|seed| run_without_each_pass(seed, Engine::Compiled));
}

/// The schedule of a design for `engine` and its scalar code after some cycles, if the passes `disabled` do not run.
fn last_dumps(netlist: &Netlist, engine: Engine, disabled: &[&str]) -> String {
    let (mut options, folder) = (options(engine, disabled), tempfile::tempdir().unwrap());
    options.dump_passes = ["schedule", "codegen", "loops"].map(String::from).into();
    options.dump_dir = Some(folder.path().into());
    // The source is dumped before it is built, so that can be spared.
    options.rustc = folder.path().join("no-rustc");
    let mut sim = Simulator::new(netlist, options).unwrap();
    sim.run(40);
    let _ = sim.optimize();
    let files =
        BTreeSet::from_iter(folder.path().read_dir().unwrap().map(|file| file.unwrap().path()));
    let wanted = files.first().into_iter().chain(files.iter().rev().take(2));
    wanted.map(|file| std::fs::read_to_string(file).unwrap()).collect()
}

#[test]
fn every_pass_has_an_effect_on_the_random_designs() {
    let mut idle = Vec::from_iter(Options::optional_passes());
    for netlist in SEEDS_FOR_PASSES.map(generator::design) {
        for engine in [Engine::Interpreted, Engine::Auto] {
            let usual = last_dumps(&netlist, engine, &[]);
            idle.retain(|pass| last_dumps(&netlist, engine, &[pass]) == usual);
        }
    }
    // That one chooses who builds the same code.
    assert_eq!(idle, ["assembler"]);
}

#[test]
#[ignore = "needs Icarus Verilog"]
fn both_engines_agree_with_icarus() {
    seeds(100..106).for_each(|seed| run(seed, BOTH, Some(Partner::Icarus)));
}

#[test]
#[ignore = "needs Icarus Verilog"]
fn the_interpreter_agrees_with_icarus() {
    seeds(1000..1012).for_each(|seed| run(seed, &[Engine::Interpreted], Some(Partner::Icarus)));
}

#[test]
#[ignore = "needs Icarus Verilog"]
fn generated_clocks_and_latches_agree_with_icarus() {
    let seeds = seeds(1100..1140).filter(|&seed| generator::makes_clocks(seed));
    seeds.for_each(|seed| run(seed, &[Engine::Interpreted], Some(Partner::Icarus)));
}

#[test]
#[ignore = "needs Icarus Verilog"]
fn long_run_of_both_engines_and_icarus() {
    seeds(2000..2300).for_each(|seed| run(seed, BOTH, Some(Partner::Icarus)));
}

/// Gives all of `sims` the same random inputs, and returns the outputs of each before the next edges.
fn advance(sims: &mut [&mut Simulator], rng: &mut impl Rng) -> Vec<Vec<Bits>> {
    let top = sims[0].netlist().top().clone();
    for port in &top.inputs {
        let value = random_bits(rng, top[port.node].shape.width);
        sims.iter_mut().for_each(|sim| sim.set(sim.input(&port.name).unwrap(), value.clone()));
    }
    let read = |sim: &mut &mut Simulator| {
        let value = |port: &Port| {
            let output = sim.output(&port.name).unwrap();
            sim.get(output)
        };
        top.outputs.iter().map(value).collect()
    };
    let outputs = sims.iter_mut().map(read).collect();
    sims[0].advance();
    outputs
}

#[test]
#[ignore = "takes some seconds"]
fn each_copy_of_a_batch_does_what_it_does_alone() {
    for (seed, engine) in
        seeds(40..44).zip([Engine::Compiled, Engine::Interpreted].into_iter().cycle())
    {
        let (netlist, mut rng) = (generator::design(seed), ChaCha8Rng::seed_from_u64(seed));
        let batch = Netlist::batch("batch", vec![netlist.clone(); 5]).unwrap();
        let mut batch = Simulator::new(&batch, engine).unwrap();
        let mut alone = [(); 5].map(|()| Simulator::new(&netlist, Engine::Interpreted).unwrap());
        for edge in 0..EDGES / 3 {
            for (copy, sim) in alone.iter_mut().enumerate() {
                batch.focus(Some(copy));
                let outputs = advance(&mut [sim, &mut batch], &mut rng);
                assert_eq!(outputs[0], outputs[1], "seed {seed}, copy {copy}, edge {edge}");
            }
            batch.advance();
        }
    }
}

#[test]
#[ignore = "needs Yosys"]
fn an_export_means_the_same_when_it_is_imported() {
    for seed in seeds(200..206) {
        let (netlist, mut rng) = (generator::design(seed), ChaCha8Rng::seed_from_u64(seed));
        let (verilog, folder) = (Verilog::new(&netlist), tempfile::tempdir().unwrap());
        let file = folder.path().join("design.v");
        std::fs::write(&file, verilog.to_string()).unwrap();
        let import = VerilogImport::new(verilog.top()).source(file);
        let imported =
            verilog.clocks().iter().fold(import, |import, name| import.clock(name)).build();
        let imported = imported.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        let [mut ours, mut theirs] = [&netlist, &imported].map(|netlist| {
            let mut sim = Simulator::new(netlist, Engine::Interpreted).unwrap();
            for (name, period) in netlist.top().clocks.iter().zip([4, 6]) {
                sim.set_clock(name, Clock { period, phase: 0 }).unwrap();
            }
            sim
        });
        for edge in 0..EDGES / 2 {
            let outputs = advance(&mut [&mut ours, &mut theirs], &mut rng);
            assert_eq!(outputs[0], outputs[1], "seed {seed}, edge {edge}");
            theirs.advance();
        }
    }
}
