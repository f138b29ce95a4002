//! The engines on designs of different kinds: cycles a second, and the time to plan.

use std::time::Duration;

use criterion::{BenchmarkId, Criterion, Throughput};
use cyclane::prelude::*;

const CYCLES: u64 = 1_000;

/// A generator of pseudo-random words (Marsaglia 2003), so that no design needs a stimulus.
#[module]
fn noise(seed: Signal) -> Signal {
    let state = Reg::new(unsigned(64));
    let x = state ^ seed;
    let x = x ^ (x << 13);
    let x = x ^ (x >> 7);
    state.set(x ^ (x << 17));
    *state
}

fn noises(count: usize) -> impl Iterator<Item = Signal> {
    (1..=count).map(|seed| noise(unsigned(64).literal(seed)))
}

/// Many instances of two deep pipelines.
fn dot_product(terms: usize) {
    let pipeline = Pipeline::free_running();
    let mut numbers =
        noises(2 * terms).map(|bits| pipeline.enter(Float::from_bits(Format::F64, bits)));
    let products: Vec<Float> =
        std::iter::from_fn(|| Some(numbers.next()? * numbers.next()?)).collect();
    output("sum", pipeline.leave(tree(products, |a, b| a + b)).1);
}

/// Memories that each have their own addresses.
fn histograms(count: usize) {
    #[module]
    fn histogram(bin: Signal) -> Signal {
        let counts = Memory::new(unsigned(32), 1 << bin.width());
        let count = counts.read_async(bin);
        counts.write(bin, count + 1, true);
        count
    }
    let counts: Vec<Signal> = noises(count).map(|bits| histogram(bits.low(10))).collect();
    output("most", tree(counts, Signal::max));
}

/// Bit-level logic with one instance, where vector lanes cannot help.
fn crc(bits: usize) {
    let remainder = Reg::new(unsigned(32));
    let data = cat(noises(bits.div_ceil(64)));
    remainder.set((0..bits).fold(*remainder, |crc, index| {
        (crc << 1) ^ mux(crc.msb() ^ data.bit(index), crc.literal(0x04c1_1db7), 0)
    }));
    output("crc", remainder);
}

/// Flat logic of about this many operations, in words that feed one another.
fn flat(operations: usize) {
    let words =
        Vec::from_iter((0..operations / 5).map(|index| Reg::new(unsigned(32).literal(index))));
    for (index, word) in words.iter().enumerate() {
        let [a, b] = [7 * index + 1, 13 * index + 5].map(|other| *words[other % words.len()]);
        word.set(mux(a.bit(index % 32), *word + b, (a ^ b) >> 1));
    }
    output("last", words[words.len() - 1]);
}

/// The time to native code, which should grow evenly.
fn builds(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("flat");
    for operations in [10_000, 100_000] {
        let netlist = Netlist::build("flat", || flat(operations)).expect("the design is valid");
        group.sample_size(10).bench_function(BenchmarkId::new("build", operations), |bencher| {
            bencher.iter(|| Simulator::new(&netlist, Engine::Compiled).expect("it builds"));
        });
    }
}

fn engines(criterion: &mut Criterion) {
    type Generator = fn(usize);
    let designs: [(&str, Generator, usize); 4] = [
        ("dot_product", dot_product, 16),
        ("dot_product", dot_product, 160),
        ("histograms", histograms, 64),
        ("crc", crc, 64),
    ];
    for (name, describe, size) in designs {
        let netlist = Netlist::build(name, || describe(size)).expect("the design is valid");
        let mut group = criterion.benchmark_group(name);
        group.bench_function(BenchmarkId::new("plan", size), |bencher| {
            bencher.iter(|| Simulator::new(&netlist, Engine::Interpreted));
        });
        group.throughput(Throughput::Elements(CYCLES));
        for engine in [Engine::Interpreted, Engine::Compiled] {
            let mut sim = Simulator::new(&netlist, engine).expect("rustc works");
            group.bench_function(BenchmarkId::new(engine.to_string(), size), |bencher| {
                bencher.iter(|| sim.run(CYCLES));
            });
        }
    }
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    engines(&mut criterion);
    builds(&mut criterion);
    criterion.final_summary();
}
