//! Random logic like that of a processor: narrow fields, packed words, nested choices and rare events.
//!
//! Native code is built from profiles of a few samples, and then meets inputs of another kind. So what
//! it takes to be cold or asleep runs all the time. `CYCLANE_SEEDS=A..B` chooses other seeds.

use std::ops::Range;

use cyclane_hdl::prelude::*;
use cyclane_sim::{Engine, Options, Simulator};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const WIDTHS: [usize; 16] = [1, 1, 1, 2, 3, 4, 5, 7, 8, 9, 16, 31, 32, 33, 63, 64];
const INPUTS: usize = 8;

struct Generator {
    rng: ChaCha8Rng,
    pool: Vec<Signal>,
    /// Bits that are tested again and again.
    conditions: Vec<Signal>,
}

impl Generator {
    fn width(&mut self) -> usize {
        *WIDTHS.choose(&mut self.rng).unwrap()
    }

    fn constant(&mut self, width: usize) -> Signal {
        let value = [0, 1, u64::MAX, self.rng.random(), self.rng.random_range(0..70)];
        unsigned(width).literal(value.choose(&mut self.rng).unwrap() & u64::MAX >> (64 - width))
    }

    /// Mostly a recent signal, cut or extended to `width`.
    fn operand(&mut self, width: usize) -> Signal {
        let reach = if self.rng.random_bool(0.6) { 6 } else { self.pool.len() };
        let signal = *self.pool[self.pool.len() - reach..].choose(&mut self.rng).unwrap();
        match self.rng.random_range(0..8) {
            0 => self.constant(width),
            1 => signal.as_signed().resize(width).as_unsigned(),
            _ if signal.width() <= width => signal.resize(width),
            _ => signal.bits(self.rng.random_range(0..=signal.width() - width)..).low(width),
        }
    }

    fn condition(&mut self) -> Signal {
        let known = self.conditions.iter().rev().take(8).copied().collect::<Vec<_>>();
        let [a, b] = [(); 2].map(|()| known.choose(&mut self.rng).copied());
        let width = self.width();
        let condition = match (self.rng.random_range(0..9), a.zip(b)) {
            (0..=2, Some((a, _))) => return a,
            (3, Some((a, b))) => a & !b,
            (4, Some((a, b))) => a | b,
            (5, Some((a, _))) => a & self.operand(1),
            (6, _) => self.operand(width).eq(self.constant(width)),
            (7, _) => self.pool[width % 3].resize(3).eq(self.constant(3)),
            _ => self.operand(1),
        };
        self.conditions.push(condition);
        condition
    }

    /// A tree of multiplexers, whose leaves are `held` at times.
    fn choice(&mut self, width: usize, held: Option<Signal>, depth: usize) -> Signal {
        if depth == 0 || self.rng.random_bool(0.25) {
            let held = held.filter(|_| self.rng.random_bool(0.5));
            return held.unwrap_or_else(|| self.packed(width));
        }
        let condition = self.condition();
        mux(condition, self.choice(width, held, depth - 1), self.choice(width, held, depth - 1))
    }

    fn packed(&mut self, width: usize) -> Signal {
        if width == 1 || self.rng.random_bool(0.6) {
            return self.operand(width);
        }
        let low =
            if self.rng.random_bool(0.5) { width / 2 } else { self.rng.random_range(1..width) };
        cat([self.packed(width - low), self.packed(low)])
    }

    fn operation(&mut self) -> Signal {
        let (width, other) = (self.width(), self.width());
        let (a, b) = (self.packed(width), self.operand(width));
        match self.rng.random_range(0..18) {
            0 => a + b,
            1 => a - b,
            2 => a * b,
            3 => a & b,
            4 => a | b,
            5 => a ^ !b,
            6 => a << self.operand(other.min(9)),
            7 => a >> self.operand(other.min(9)),
            8 => cat([a.lt(b), a.as_signed().ge(b.as_signed()), a.eq(b)]),
            9 => cat([a.any(), a.all(), a.parity(), a.leading_zeros()]),
            10 => a & self.condition().repeat(width),
            11 => a.eq(self.constant(width)),
            12 => cat([a, b, self.operand(other)]),
            _ => self.choice(width, None, 3),
        }
    }

    /// A word of some registers that two ports write by address. At times one of them differs.
    fn register_file(&mut self) -> Signal {
        let (width, odd, clears) = (self.width(), self.rng.random_range(0..40), self.condition());
        let ports = [(); 2].map(|()| {
            (self.condition(), self.pool[1].resize(4) ^ self.operand(4), self.operand(width))
        });
        let word = |number: usize| {
            let own = Reg::new(self.constant(width));
            let next = ports.iter().fold(*own, |next, &(enable, address, data)| {
                let one_hot = (enable.resize(16) << address).bit(number);
                mux(if odd % 2 == 0 { enable & address.eq(number) } else { one_hot }, data, next)
            });
            own.set(mux(
                if number == odd { !clears } else { clears & self.pool[2].bit(0) },
                unsigned(width),
                next,
            ));
            *own
        };
        let words = Vec::from_iter([unsigned(width)].into_iter().chain((1..16).map(word)));
        self.operand(4).choose(&words)
    }

    fn describe(&mut self) {
        for index in 0..INPUTS {
            let width = self.width();
            self.pool.push(input(&format!("in{index}"), unsigned(width)));
        }
        let registers = Vec::from_iter((0..24).map(|_| Reg::new(unsigned(self.width()))));
        self.pool.extend(registers.iter().map(|register| **register));
        let width = 8 << self.rng.random_range(0..4);
        let memory = Memory::new(unsigned(width), self.rng.random_range(5..=8));
        let word = self.register_file();
        self.pool.push(word);
        output("word", word);
        for (index, register) in registers.iter().enumerate() {
            for _ in 0..6 {
                let value = self.operation();
                self.pool.push(value);
            }
            let (width, held) = (register.width(), Some(**register));
            let inner = mux(self.condition(), self.packed(width), self.choice(width, held, 1));
            register.set(mux(self.condition(), inner, self.choice(width, held, 2)));
            let read = memory.read_async(self.operand(3));
            self.pool.extend((index % 6 == 0).then_some(read));
            if index % 4 == 0 {
                output(&format!("out{index}"), self.operation().named(&format!("named{index}")));
            }
        }
        for parts in [1, width / 8] {
            let mask = mux(self.condition(), self.operand(parts), unsigned(parts));
            memory.write(self.operand(3), self.operand(width), mask);
        }
    }
}

fn compare(seed: u64, disabled: &[&str]) {
    let mut generator = Generator {
        rng: ChaCha8Rng::seed_from_u64(seed),
        pool: Vec::new(),
        conditions: Vec::new(),
    };
    let (netlist, mut rng) =
        (Netlist::build("top", || generator.describe()).unwrap(), generator.rng);
    let mut sims = [(Engine::Interpreted, &["all"][..]), (Engine::Compiled, disabled)].map(
        |(engine, disabled)| {
            let mut options = Options::from(engine);
            (options.disable_passes, options.verify_passes) =
                (disabled.iter().map(|&own| own.into()).collect(), true);
            if engine == Engine::Compiled {
                options.threads = [1, 1, 2, 3][seed as usize % 4];
            }
            Simulator::new(&netlist, options).unwrap()
        },
    );
    let mut odds = [1.0; INPUTS];
    for cycle in 0..1_800 {
        if cycle % 60 == 0 {
            odds = odds.map(|_| *[0.0, 0.0, 0.05, 0.5, 1.0].choose(&mut rng).unwrap());
            assert_eq!(
                sims[1].snapshot(),
                sims[0].snapshot(),
                "seed {seed}, cycle {cycle}, without {disabled:?}"
            );
        }
        if [100, 1_200].contains(&cycle) {
            sims[1].optimize().unwrap();
        }
        for (index, odds) in odds.into_iter().enumerate() {
            let value = rng.random::<u64>() >> [0, 0, 61, 63].choose(&mut rng).unwrap();
            if rng.random_bool(odds) {
                let input = sims[0].input::<Bits>(&format!("in{index}")).unwrap();
                sims.iter_mut().for_each(|sim| sim.set_limbs(input, |_| value));
            }
        }
        if cycle % 7 < 5 {
            let [reference, subject] = &mut sims;
            assert_eq!(
                subject.output_limbs(),
                reference.output_limbs(),
                "seed {seed}, cycle {cycle}, without {disabled:?}"
            );
        }
        sims.iter_mut().for_each(Simulator::step);
    }
}

fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("CYCLANE_SEEDS") else { return usual };
    let (start, end) = text.split_once("..").expect("CYCLANE_SEEDS is A..B");
    start.parse().unwrap()..end.parse().unwrap()
}

/// With many seeds, `rustc` would take too long.
const SEEDS: Range<u64> = if cfg!(all(target_arch = "x86_64", unix)) { 0..40 } else { 0..2 };

#[test]
fn native_code_agrees_with_the_plain_interpreter_under_any_profile() {
    seeds(SEEDS).for_each(|seed| compare(seed, &[]));
}

#[test]
fn so_it_does_without_each_pass() {
    Options::optional_passes().zip(100..).for_each(|(pass, seed)| compare(seed, &[pass]));
}

#[test]
#[ignore = "takes many minutes"]
fn long_run_of_control_logic() {
    seeds(1_000..6_000).for_each(|seed| compare(seed, &[]));
    seeds(6_000..6_050).for_each(|seed| compare(seed, &["assembler"]));
}

#[test]
fn threads_are_balanced_in_mid_run_and_lose_nothing() {
    let generator =
        Generator { rng: ChaCha8Rng::seed_from_u64(7), pool: Vec::new(), conditions: Vec::new() };
    let (mut generator, dumps) = (generator, tempfile::tempdir().unwrap());
    let netlist = Netlist::build("top", || generator.describe()).unwrap();
    let mut options = Options::from(Engine::Compiled);
    (options.threads, options.verify_passes) = (2, true);
    (options.dump_passes, options.dump_dir) = (vec!["schedule".into()], Some(dumps.path().into()));
    let mut sims =
        [Engine::Compiled.into(), options].map(|own| Simulator::new(&netlist, own).unwrap());
    sims.iter_mut().for_each(|sim| sim.remember(30_000));
    for cycle in 0..25_000 {
        let input = sims[0].input::<Bits>(&format!("in{}", cycle % 3)).unwrap();
        let value = generator.rng.random();
        let [alone, shared] = sims.each_mut().map(|sim| {
            sim.set_limbs(input, |_| value);
            sim.step();
            sim.output_limbs().to_vec()
        });
        assert_eq!(shared, alone, "cycle {cycle}");
    }
    assert_eq!(dumps.path().read_dir().unwrap().count(), 2);
    // The history is from before the change.
    let [alone, shared] = sims.each_mut().map(|sim| {
        let file = tempfile::NamedTempFile::with_suffix(".vcd").unwrap();
        sim.trace(file.path(), &cyclane_sim::Selection::ports().cycles(100..200)).unwrap();
        sim.end_trace().unwrap();
        (std::fs::read_to_string(file).unwrap(), sim.snapshot())
    });
    assert!(shared == alone && alone.0.lines().count() > 200);
}
