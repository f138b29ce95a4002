//! For the random designs: clocks that registers make, and asynchronous loads.
//!
//! Both act in later rounds. In Verilog it is a race to sample logic there while it settles, so all
//! here samples registers directly, and no two inputs of a gate change in one round.

use cyclane::prelude::*;
use rand::Rng;
use rand::seq::IndexedRandom;

/// `noise` is any value of at least 16 bits.
pub fn made_clocks(rng: &mut impl Rng, noise: Signal, domains: [Domain; 2]) -> Vec<Signal> {
    let sample = |domain: Domain, value: Signal| {
        let register = domain.run(|| Reg::new(value.zeroed()));
        register.set(value.crossing("random"));
        *register
    };
    let [a, b] = domains;
    let mut words = vec![sample(a, noise.low(8)), sample(b, noise.bits(8..16))];
    let mut bits = Vec::from_iter((0..4).map(|index| sample(domains[index % 2], noise.bit(index))));
    // All that is sampled is related to `a`, and so needs no mark, which would be a wire.
    words[1] = sample(a.derive(b.clock()), words[1]);
    for _ in 0..rng.random_range(4..9) {
        let (source, word) = (*bits.choose(rng).unwrap(), *words.choose(rng).unwrap());
        let domain = a.derive(match rng.random_range(0..6) {
            0 | 1 => source,
            2 => !source,
            3 => a.clock() & source,
            4 => b.clock() | source,
            _ => mux(source, a.clock(), b.clock()),
        });
        let domain = if rng.random_bool(0.3) { domain.falling() } else { domain };
        let (sum, toggle) = domain.run(|| (Reg::with_reset(unsigned(8)), Reg::new(bit())));
        let copy = domain.run(|| Reg::new(unsigned(8)));
        copy.set(word);
        sum.set(sum + copy + 1);
        toggle.set(!toggle);
        if rng.random_bool(0.3) {
            let memory = Memory::new(unsigned(8), 4);
            domain.run(|| memory.write(sum.low(2), *copy, true));
            words.push(sample(a, memory.read_async(copy.low(2))));
        }
        words.extend([*sum, *copy]);
        bits.push(*toggle);
    }

    let loaded = a.run(|| Reg::with_reset(unsigned(8).literal(5)));
    loaded.load_async(sample(a, noise.bit(4) & noise.bit(5)), 0xf0);
    loaded.load_async(sample(a.falling(), noise.bit(6)), words[0]);
    loaded.set(loaded + 3);
    [&words[..], &bits, &[*loaded]].concat()
}
