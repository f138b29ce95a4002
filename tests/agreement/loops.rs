//! Random words that feed their own other bits, through every operation and through children.

use cyclane::prelude::*;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{Judge, for_each_judge, random_bits};

const FIELDS: usize = 5;

/// A value, and for each of its bits the last field of the loop's word that it follows, from 1 on.
#[derive(Clone, Bundle)]
struct Ranked {
    value: Signal,
    #[bundle(skip)]
    ranks: Vec<usize>,
}

/// A word on an apparent loop, and what it should be: the same logic, once for each of its fields.
pub fn false_loop(seed: u64, input: Signal) -> [Signal; 2] {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let widest = [2, 6, 6, 40][rng.random_range(0..4)];
    let mut fields = Vec::from_iter((1..=FIELDS).map(|rank| (rank, rng.random_range(1..widest))));
    match rng.random_range(0..3) {
        0 => fields.reverse(),
        1 => fields.swap(1, 3),
        _ => {}
    }
    let ranks = Vec::from_iter(fields.iter().flat_map(|&(rank, width)| vec![rank; width]));
    let (seed, width) = (rng.random(), ranks.len());
    let input = input.as_unsigned().repeat(width.div_ceil(input.width())).low(width);
    let next = |value: Signal| {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let word = Ranked { value, ranks: ranks.clone() };
        let pool = grow(&mut rng, 2, vec![Ranked { value: input, ranks: vec![0; width] }, word]);
        let mut field = |&(rank, width): &(usize, usize)| {
            // Every place in the pool that follows earlier fields alone.
            let places = pool.iter().filter_map(|own| {
                let is_early = |&low: &usize| own.ranks[low..low + width].iter().all(|&r| r < rank);
                let lows = Vec::from_iter((0..=own.ranks.len() - width).filter(is_early));
                let low = *lows.get(rng.random_range(0..lows.len().max(1)))?;
                Some(own.value.bits(low..low + width))
            });
            places.reduce(|a, b| a ^ b).expect("the input follows no field")
        };
        cat(Vec::from_iter(fields.iter().rev().map(&mut field)))
    };
    let word = Wire::new(input);
    word.set(next(*word));
    [*word, (0..FIELDS).fold(input, |word, _| next(word))]
}

#[module]
fn tangled(seed: u64, depth: usize, a: Ranked, b: Ranked) -> Vec<Ranked> {
    grow(&mut ChaCha8Rng::seed_from_u64(seed), depth, vec![a, b]).split_off(3)
}

/// Adds some results to `pool`, whose values are unsigned and of one width.
fn grow(rng: &mut ChaCha8Rng, depth: usize, mut pool: Vec<Ranked>) -> Vec<Ranked> {
    for _ in 0..2 + 2 * depth {
        let [a, b] = [(); 2].map(|()| pool[rng.random_range(0..pool.len())].clone());
        if depth > 0 && rng.random_bool(0.3) {
            pool.extend(tangled(rng.random(), depth - 1, a, b));
        } else {
            pool.push(operation(rng, &a, &b));
        }
    }
    pool
}

fn operation(rng: &mut ChaCha8Rng, a: &Ranked, b: &Ranked) -> Ranked {
    let (width, signed) = (a.ranks.len(), rng.random_bool(0.4));
    let (x, y, at) = (a.value.cast(signed), b.value.cast(signed), rng.random_range(1..width));
    let (mask, amount) = (random_bits(rng, width), b.value.bits(at - 1..=at));
    let last = |ranks: &[usize]| ranks.iter().copied().max().unwrap_or(0);
    let of = |value: Signal, rank: &dyn Fn(usize) -> usize| Ranked {
        value: value.as_unsigned(),
        ranks: (0..width).map(rank).collect(),
    };
    let (a, b) = (&a.ranks, &b.ranks);
    let (both, by) = (|bit: usize| a[bit].max(b[bit]), b[at - 1].max(b[at]));
    let below = |bit: usize| last(&a[..=bit]).max(last(&b[..=bit]));
    match rng.random_range(0..18) {
        0 => of(!x, &|bit| a[bit]),
        1 => of(x ^ y, &both),
        2 => of(x & !y, &both),
        3 => {
            of(x.as_unsigned() & constant(mask.clone()), &|bit| a[bit] * usize::from(mask.bit(bit)))
        }
        4 => of(constant(mask.clone()) | x.as_unsigned(), &|bit| {
            a[bit] * usize::from(!mask.bit(bit))
        }),
        5 => of(x + y, &below),
        6 => of(x - y, &below),
        7 => of(-x, &|bit| last(&a[..=bit])),
        8 => of(x.low(at).widening_mul(y.low(width - at)), &below),
        9 => of(x << amount, &|bit| last(&a[..=bit]).max(by)),
        10 => of(x >> amount, &|bit| last(&a[bit..]).max(by)),
        11 => of(mux(amount.any(), x, y), &|bit| both(bit).max(by)),
        12 => of(x.low(at).widen(width), &|bit| a[bit.min(at - 1)]),
        13 => of(x.crossing("random"), &|bit| a[bit]),
        14 => {
            of(x ^ y.low(at).parity().repeat(width).cast(signed), &|bit| a[bit].max(last(&b[..at])))
        }
        15 => of(x << at, &|bit| bit.checked_sub(at).map_or(0, |own| a[own])),
        16 => of(x >> at, &|bit| a[(bit + at).min(width - 1)]),
        _ => of(cat([x.bits(..at), y.bits(at..)]), &|bit| match bit.checked_sub(width - at) {
            Some(bit) => a[bit],
            None => b[at + bit],
        }),
    }
}

fn a_false_loop_gives_what_its_unrolled_logic_does(judge: Judge) {
    let seeds = if matches!(judge, Judge::Interpreted) { 0..60 } else { 60..66 };
    let netlist = Netlist::build("loops", || {
        let x = input("x", unsigned(200));
        seeds.for_each(|seed| output(&format!("seed{seed}"), false_loop(seed, x)));
    });
    let (netlist, mut rng) = (netlist.unwrap(), ChaCha8Rng::seed_from_u64(0));
    let inputs = netlist.modules().iter().flat_map(|module| &module.inputs);
    assert!(inputs.filter(|port| port.name.ends_with("_0")).count() > 0, "no port is split");
    let rows = Vec::from_iter((0..20).map(|_| vec![random_bits(&mut rng, 200)]));
    for outputs in judge.run(&netlist, &rows) {
        for (pair, ports) in outputs.chunks(2).zip(netlist.top().outputs.chunks(2)) {
            assert_eq!(pair[0], pair[1], "{}", ports[0].name);
        }
    }
}

for_each_judge!(a_false_loop_gives_what_its_unrolled_logic_does);
