//! Seeded random designs: every operation at widths from 1 to 300, registers with each kind of
//! reset, pipelines, memories, two clocks, and hierarchy with combinational paths. One design in four
//! also has latches, asynchronous loads and generated clocks.

use cyclane::hdl::Shape;
use cyclane::prelude::*;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::made_clocks::made_clocks;
use crate::near_misses::near_misses;
use crate::random_bits;

pub fn makes_clocks(seed: u64) -> bool {
    seed % 4 == 3
}

pub fn design(seed: u64) -> Netlist {
    let describe = || {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut kind = || {
            *[Reset::SyncHigh, Reset::SyncLow, Reset::AsyncHigh, Reset::AsyncLow]
                .choose(&mut rng)
                .unwrap()
        };
        let domains = ["a", "b"].map(|name| {
            Domain::new(&format!("clk_{name}")).reset_pin(&format!("reset_{name}"), kind())
        });
        let inputs: Vec<Signal> = (0..5)
            .map(|index| input(&format!("in{index}"), like(random_shape(&mut rng))))
            .collect();
        let makes_clocks = makes_clocks(seed);
        let mut recipe =
            Recipe { seed: rng.random(), variants: [0; 2], depth: 2, domains, makes_clocks };
        if makes_clocks {
            let noise = inputs.pack().repeat(16).low(16).crossing("random");
            output("made_clocks", made_clocks(&mut rng, noise, domains));
            let [a, b] = domains;
            recipe.domains[1] = match rng.random_range(0..4) {
                0 => b.gated(noise.bit(7)),
                1 => a.divided(3),
                2 => b.derive(Domain::select(noise.bit(8), a, b).clock()),
                _ => b,
            };
        }
        output("out", Generator::new(recipe, inputs.clone()).run());
        output("near_misses", near_misses(&mut rng, inputs.pack(), domains));
        output("false_loop", crate::loops::false_loop(seed, inputs.pack())[0]);
        output("bus", crate::tristates::bus(seed, inputs.pack()));
    };
    Netlist::build("random", describe).unwrap_or_else(|error| panic!("seed {seed}: {error}"))
}

/// Equal seeds give one structure.
#[derive(Clone, Copy)]
struct Recipe {
    seed: u64,
    /// The first changes only constants and initial values, and the second only memories' contents.
    variants: [u64; 2],
    depth: usize,
    domains: [Domain; 2],
    makes_clocks: bool,
}

#[module]
fn child(recipe: Recipe, inputs: Vec<Signal>) -> Vec<Signal> {
    Generator::new(recipe, inputs).run()
}

fn random_shape(rng: &mut impl Rng) -> Shape {
    let width = match rng.random_range(0..10) {
        0..2 => 1,
        2..5 => rng.random_range(2..=17),
        5..7 => *[8, 16, 31, 32, 33, 63, 64, 65, 127, 128, 129, 192, 300].choose(rng).unwrap(),
        7..9 => rng.random_range(18..=70),
        _ => rng.random_range(71..=300),
    };
    Shape { width, signed: rng.random_bool(0.3) }
}

fn like(shape: Shape) -> Signal {
    if shape.signed { signed(shape.width) } else { unsigned(shape.width) }
}

fn with_sign(signal: Signal, signed: bool) -> Signal {
    if signed { signal.as_signed() } else { signal.as_unsigned() }
}

struct Generator {
    recipe: Recipe,
    rng: ChaCha8Rng,
    constants: ChaCha8Rng,
    contents: ChaCha8Rng,
    /// Every value so far. Each may be sampled by either clock.
    pool: Vec<Signal>,
}

impl Generator {
    fn new(recipe: Recipe, inputs: Vec<Signal>) -> Self {
        let Recipe { seed, variants, .. } = recipe;
        let [rng, constants, contents] =
            [seed, !seed ^ variants[0], (seed >> 1) ^ variants[1]].map(ChaCha8Rng::seed_from_u64);
        Self { recipe, rng, constants, contents, pool: inputs }
    }

    fn run(mut self) -> Vec<Signal> {
        let is_stateless = self.recipe.depth < 2 && self.rng.random_bool(0.2);
        let count = if is_stateless { 0 } else { self.rng.random_range(1..5) };
        let registers: Vec<Reg> = (0..count).map(|_| self.register()).collect();
        let mut families = self.recipe.depth.min(self.rng.random_range(1..3));
        for _ in 0..self.rng.random_range(6..12 + 14 * self.recipe.depth) {
            match self.rng.random_range(0..24) {
                0 | 6 if !is_stateless => self.memory(),
                1 if !is_stateless => self.pipeline(),
                2 => self.wire(),
                7 if !is_stateless => self.counter(),
                8 if !is_stateless && self.recipe.makes_clocks => self.latch(),
                3..6 if families > 0 => {
                    families -= 1;
                    self.children();
                }
                _ => {
                    let value = self.operation();
                    self.pool.push(if value.width() > 300 { value.high(300) } else { value });
                }
            }
        }
        registers
            .iter()
            .for_each(|&register| self.assign(register.shape(), &|value| register.set(value)));

        // Every value reaches an output: at once, or through a register, which leaves the module
        // without a combinational path.
        let mut digest = unsigned(61);
        for value in self.pool.clone() {
            digest = cat([digest.low(60), digest.msb()]);
            (0..value.width())
                .step_by(61)
                .for_each(|low| digest ^= value.bits(low..value.width().min(low + 61)).widen(61));
        }
        let outputs = vec![digest, self.any(), self.any()];
        if is_stateless || self.rng.random_bool(0.5) {
            return outputs;
        }
        let held = self.recipe.domains[0].run(|| Reg::new(outputs.zeroed()));
        held.set(outputs.iter().map(|value| value.crossing("random")).collect::<Vec<_>>());
        (*held).clone()
    }

    fn any(&mut self) -> Signal {
        *self.pool.choose(&mut self.rng).unwrap()
    }

    /// Some value, cut, repeated or extended to `shape`.
    fn value(&mut self, shape: Shape) -> Signal {
        let source = self.any();
        let fitted = match source.width().checked_sub(shape.width) {
            Some(spare) => {
                let low = self.rng.random_range(0..=spare);
                source.bits(low..low + shape.width)
            }
            None if self.rng.random_bool(0.5) => source.widen(shape.width),
            None => cat([source.repeat(shape.width.div_ceil(source.width())), self.any()])
                .high(shape.width),
        };
        with_sign(fitted, shape.signed)
    }

    fn sampled(&mut self, shape: Shape) -> Signal {
        self.value(shape).crossing("random")
    }

    fn condition(&mut self) -> Signal {
        self.sampled(bit().shape())
    }

    fn constant(&mut self, shape: Shape) -> Signal {
        with_sign(constant(random_bits(&mut self.constants, shape.width)), shape.signed)
    }

    fn operation(&mut self) -> Signal {
        let a = self.any();
        let b = if self.rng.random_bool(0.15) {
            self.constant(a.shape())
        } else {
            self.value(a.shape())
        };
        let other = random_shape(&mut self.rng);
        let amount_width = *[1, 3, 6, 7, 9, 33, 70].choose(&mut self.rng).unwrap();
        let amount = self.value(unsigned(amount_width).shape());
        let distance = self.rng.random_range(0..a.width() + 3);
        match self.rng.random_range(0..30) {
            0 => a & b,
            1 => a | b,
            2 => a ^ b,
            3 | 4 => a + b,
            5 | 6 => a - b,
            7 => a * b,
            8 => a.widening_mul(self.value(Shape { signed: a.shape().signed, ..other })),
            9 => !a,
            10 => -a,
            11 => a << amount,
            12 | 13 => a >> amount,
            14 => a << distance,
            15 => a >> distance,
            16 => cat([a.eq(b), a.ne(b), a.eq(a ^ (b >> distance))]),
            17 | 18 => cat([a.lt(b), a.le(b), a.gt(b), a.ge(b)]),
            19 => cat([a.any(), a.all(), a.parity(), a.msb().repeat(other.width)]),
            20 => (a >> amount).leading_zeros(),
            21 | 22 => mux(self.condition(), a, b),
            23 => cat([a, self.any(), self.constant(other)]),
            24 => a.resize(other.width),
            25 => with_sign(a, !a.shape().signed),
            26 => self.value(unsigned(3).shape()).choose(&[a, b, !a, a + b, a.zeroed()]),
            27 => a.widening_add(b),
            28 => a.min(b) ^ a.max(b) >> 1,
            _ => self.value(other),
        }
    }

    fn domain(&mut self) -> (usize, Domain) {
        let index = usize::from(self.rng.random_bool(0.3));
        let domain = self.recipe.domains[index];
        (index, if self.rng.random_bool(0.1) { domain.falling() } else { domain })
    }

    /// Some domain, perhaps behind gates of its own.
    fn gated_domain(&mut self) -> Domain {
        let (_, mut domain) = self.domain();
        while self.recipe.makes_clocks && self.rng.random_bool(0.3) {
            domain = domain.gated(self.condition() | self.condition());
        }
        domain
    }

    fn latch(&mut self) {
        let enable =
            if self.rng.random_bool(0.5) { self.gated_domain().clock() } else { self.condition() };
        let shape = random_shape(&mut self.rng);
        let held = latch(enable, self.value(shape), self.constant(shape));
        self.pool.push(held);
    }

    fn register(&mut self) -> Reg {
        let shape = random_shape(&mut self.rng);
        let (initial, mut domain) = (self.constant(shape), self.gated_domain());
        if self.rng.random_bool(0.15) {
            // A reset that is itself a register, which another asynchronous reset may raise.
            let source = domain.run(|| Reg::with_reset(bit().literal(1)));
            source.set(self.condition() & self.condition());
            domain = self.domain().1.reset_by(*source, Reset::AsyncHigh);
        }
        let register = domain.run(|| {
            if self.rng.random_bool(0.6) { Reg::with_reset(initial) } else { Reg::new(initial) }
        });
        self.pool.push(*register);
        register
    }

    fn assign(&mut self, shape: Shape, set: &dyn Fn(Signal)) {
        let [a, b, c] = [(); 3].map(|()| self.sampled(shape));
        let [p, q] = [(); 2].map(|()| self.condition());
        match self.rng.random_range(0..5) {
            0 => set(a),
            1 => drop(when(p, || set(a))),
            2 => when(p, || set(a)).else_when(q, || set(b)).otherwise(|| set(c)),
            3 => when(p, || ()).otherwise(|| drop(when(q, || set(a)))),
            _ => {
                set(a);
                when(p, || set(b));
                when(q, || set(c));
            }
        }
    }

    fn counter(&mut self) {
        let (counts, count) =
            (self.condition(), self.gated_domain().run(|| Reg::new(unsigned(40))));
        when(counts, || count.set(count + 1));
        self.pool.push(*count);
    }

    fn wire(&mut self) {
        let wire = Wire::with_default(self.any());
        self.assign(wire.shape(), &|value| wire.set(value));
        self.pool.push(*wire);
    }

    /// Delay lines with taps, under one enable, and twins of one another.
    fn pipeline(&mut self) {
        let valid = self.condition();
        let enable = if self.rng.random_bool(0.3) {
            true.into()
        } else {
            self.condition() | self.condition()
        };
        let value = self.any().crossing("random");
        let (depth, domain) = (self.rng.random_range(1..20), self.gated_domain());
        for _ in 0..self.rng.random_range(1..3) {
            let pipeline = domain.run(|| Pipeline::new(valid, enable));
            let entered = pipeline.enter(value);
            let tap = entered.at_stage(self.rng.random_range(0..=depth));
            let (valid, last) = pipeline.leave((entered.at_stage(depth) + tap).reg());
            self.pool.extend([tap.plain(), valid, last]);
        }
    }

    fn memory(&mut self) {
        let parts = *[1, 1, 2, 5].choose(&mut self.rng).unwrap();
        let shape = unsigned(parts * random_shape(&mut self.rng).width.div_ceil(parts)).shape();
        let depth = *[2, 3, 4, 5, 8, 9].choose(&mut self.rng).unwrap();
        let contents: Vec<Signal> = (0..self.rng.random_range(0..=depth))
            .map(|_| constant(random_bits(&mut self.contents, shape.width)))
            .collect();
        let memory = Memory::new(like(shape), depth).with_contents(contents);
        for _ in 0..self.rng.random_range(1..5) {
            let (clock, domain) = self.domain();
            let address = if self.rng.random_bool(0.1) {
                self.constant(memory.address().shape())
            } else if self.rng.random_bool(0.3) {
                // Siblings often share their first input, and so a row of their memories.
                self.pool[0].as_unsigned().resize(memory.address().width()).crossing("random")
            } else {
                self.sampled(memory.address().shape())
            };
            // Two clocks that write one word at once have no defined result, so each has its own.
            let own = address & !memory.address().literal(1) | clock;
            let mask_width = if self.rng.random_bool(0.7) { parts } else { 1 };
            let (data, mask, enable) =
                (self.sampled(shape), self.sampled(unsigned(mask_width).shape()), self.condition());
            let modes = [
                ReadDuringWrite::ReadFirst,
                ReadDuringWrite::WriteFirst,
                ReadDuringWrite::NoChange,
            ];
            match self.rng.random_range(0..7) {
                0 | 1 => drop(when(enable, || domain.run(|| memory.write(own, data, mask)))),
                2 => self.pool.push(domain.run(|| memory.read_if(address, enable))),
                3 => self.pool.push(memory.read_async(address)),
                choice => self.pool.push(
                    domain.run(|| memory.read_write(own, data, mask, enable, modes[choice - 4])),
                ),
            }
        }
        let address = self.value(memory.address().shape());
        self.pool.push(memory.read_async(address));
    }

    /// Instances of one structure. Each input is shared by all, their own, tied, decoded from a
    /// shared value, or an earlier instance's output.
    fn children(&mut self) {
        let counts: &[usize] =
            if self.recipe.depth == 2 { &[1, 2, 4, 6, 8, 11] } else { &[1, 1, 2, 3, 5] };
        let count = *counts.choose(&mut self.rng).unwrap();
        let mut recipe =
            Recipe { seed: self.rng.random(), depth: self.recipe.depth - 1, ..self.recipe };
        let varies = [self.rng.random_bool(0.3), self.rng.random_bool(0.5)];
        let swaps_clocks = self.rng.random_bool(0.2);
        let wirings = if self.rng.random_bool(0.3) { 0..1 } else { 0..10 };
        let mut ports = Vec::new();
        for _ in 0..self.rng.random_range(1..5) {
            let shape = random_shape(&mut self.rng);
            ports.push((self.value(shape), self.rng.random_range(wirings.clone())));
        }
        let mut results: Vec<Vec<Signal>> = Vec::new();
        for index in 0..count {
            let connect = |&(shared, wiring): &(Signal, i32)| match wiring {
                0..3 => shared,
                3 => self.constant(shared.shape()),
                4 if index >= count / 2 && index > 0 => with_sign(
                    results[index - count / 2][0].resize(shared.width()),
                    shared.shape().signed,
                ),
                5 => (shared ^ self.constant(shared.shape())) + shared,
                6 => {
                    let is_chosen = shared.as_unsigned().resize(4).eq(index) & shared.msb();
                    with_sign(is_chosen.resize(shared.width()), shared.shape().signed)
                }
                _ => self.value(shared.shape()),
            };
            let inputs = ports.iter().map(connect).collect();
            (0..2).for_each(|kind| recipe.variants[kind] += u64::from(varies[kind]));
            if swaps_clocks {
                recipe.domains.reverse();
            }
            results.push(child(recipe, inputs));
        }
        self.pool.extend(results.concat());
    }
}
