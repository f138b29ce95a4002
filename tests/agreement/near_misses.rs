//! Logic that meets all but one of the conditions of a pass, which random logic seldom does.

use cyclane::prelude::*;
use rand::Rng;

/// Long enough for a ring buffer.
const STAGES: usize = 17;
/// Enough for a decoder.
const LANES: usize = 8;

/// The one way in which a register differs from its neighbours.
#[derive(Clone, Copy)]
enum Oddity {
    None,
    Initial,
    Clock,
    Edge,
    Enable,
    Reset(Reset),
}

const ODDITIES: [Oddity; 7] = [
    Oddity::None,
    Oddity::Initial,
    Oddity::Clock,
    Oddity::Edge,
    Oddity::Enable,
    Oddity::Reset(Reset::SyncHigh),
    Oddity::Reset(Reset::AsyncHigh),
];

#[module]
fn lane(value: Signal) -> Signal {
    let total = Reg::new(value.zeroed());
    total.set((total ^ total >> 1) + value);
    *total
}

/// All the near misses side by side, driven by some of `bits`.
pub fn near_misses(rng: &mut impl Rng, bits: Signal, [own, other]: [Domain; 2]) -> Signal {
    let (data, enable) = (bits.resize(8).crossing("random"), bits.msb().crossing("random"));
    let (byte, reset) = (unsigned(8), own.in_reset());
    let register = |oddity, next: Signal| {
        let register = match oddity {
            Oddity::None | Oddity::Enable => own.run(|| Reg::new(byte)),
            Oddity::Initial => own.run(|| Reg::new(byte.literal(0xa5))),
            Oddity::Clock => other.run(|| Reg::new(byte)),
            Oddity::Edge => own.falling().run(|| Reg::new(byte)),
            Oddity::Reset(kind) => own.reset_by(reset, kind).run(|| Reg::with_reset(byte)),
        };
        let enable = if matches!(oddity, Oddity::Enable) { enable } else { true.into() };
        when(enable, || register.set(next.crossing("random")));
        *register
    };

    // Twins that must not be merged.
    let mut values = Vec::from(ODDITIES.map(|oddity| register(oddity, data)));
    // Delay lines with one stage that cannot be a word of their ring buffer.
    for oddity in ODDITIES {
        let odd = if rng.random_bool(0.5) { 0 } else { rng.random_range(1..STAGES) };
        let stage = |next, index| register(if index == odd { oddity } else { Oddity::None }, next);
        values.push((0..STAGES).fold(data + values.len(), stage));
    }
    // A register that is constant, and one that is narrow, but not at power-up.
    values.extend(
        [byte.literal(9), data.low(3).widen(8)].map(|next| register(Oddity::Initial, next)),
    );
    // A decoder with another operation in one lane.
    let odd = rng.random_range(0..LANES);
    let decoded = |index| if index == odd { data | (index + 1) } else { data ^ (index + 1) };
    values.extend((0..LANES).map(|index| own.run(|| lane(decoded(index)))));
    cat(values)
}
