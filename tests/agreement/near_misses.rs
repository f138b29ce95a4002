//! Logic that meets all but one of the conditions of a pass, which random logic seldom does.

use cyclane::prelude::*;
use rand::Rng;

/// Long enough for a ring buffer.
const STAGES: usize = 17;
/// Enough for a decoder.
const LANES: usize = 8;
/// Enough for a memory, with one that is odd.
const WORDS: usize = 10;
/// Enough for a pack to pay.
const ROW: usize = 48;
const NARROW_LANES: usize = 16;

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

#[module]
fn tally(step: Signal, counts: Signal) -> Signal {
    let total = Reg::new(step.zeroed());
    total.set(mux(counts, total + step, total ^ (step & total >> 1)));
    *total
}

/// All the near misses side by side, driven by some of `bits`.
pub fn near_misses(rng: &mut impl Rng, bits: Signal, [own, other]: [Domain; 2]) -> Signal {
    let (data, enable) = (bits.resize(8).crossing("random"), bits.msb().crossing("random"));
    let (byte, reset) = (unsigned(8), own.in_reset());
    let declare = |oddity| {
        let register = match oddity {
            Oddity::None | Oddity::Enable => own.run(|| Reg::new(byte)),
            Oddity::Initial => own.run(|| Reg::new(byte.literal(0xa5))),
            Oddity::Clock => other.run(|| Reg::new(byte)),
            Oddity::Edge => own.falling().run(|| Reg::new(byte)),
            Oddity::Reset(kind) => own.reset_by(reset, kind).run(|| Reg::with_reset(byte)),
        };
        (register, if matches!(oddity, Oddity::Enable) { enable } else { true.into() })
    };
    let register = |oddity, next: Signal| {
        let (register, enable) = declare(oddity);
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
    // Register files, each with one word that cannot be a word of their memory.
    let address = (data ^ data >> 4).low(4);
    for oddity in ODDITIES {
        let odd = rng.random_range(0..WORDS);
        let word = |number| {
            let (own, held) =
                declare(if number == odd { oddity } else { Oddity::Reset(Reset::AsyncHigh) });
            when(held & address.eq(number), || own.set((data + values.len()).crossing("random")));
            own.crossing("random")
        };
        let words = Vec::from_iter((0..WORDS).map(word).chain([byte; 16 - WORDS]));
        values.push(data.high(4).choose(&words));
    }
    // Rows of equal logic, each with one register that cannot be a lane, and one that cuts a sum short.
    for oddity in ODDITIES {
        let [odd, short] = [(); 2].map(|()| rng.random_range(0..ROW));
        let usual = if matches!(oddity, Oddity::Edge) {
            Oddity::Reset(Reset::AsyncHigh)
        } else {
            Oddity::None
        };
        let row = Vec::from_iter(
            (0..ROW).map(|index| declare(if index == odd { oddity } else { usual })),
        );
        let mut before = data + values.len();
        for (index, (own, enable)) in row.into_iter().enumerate() {
            let present = own.crossing("random");
            let sum =
                (before.widen(9) + (index + 1)).low(if index == short { 8 } else { 9 }).widen(9);
            let mixed = (sum >> 1).low(8) ^ (present - before) ^ ((present * data) >> (index % 5));
            when(enable, || own.set(mixed.crossing("random")));
            before = present;
        }
        values.push(before);
    }
    // A row of two widths, and one that reads only its narrow registers.
    values.push(own.run(|| {
        let stage = |index: usize| {
            let total = Reg::new(unsigned(if index < ROW { 7 } else { 5 }).literal(index % 31));
            let width = total.width();
            let taps = mux(total.bit(0), total.literal((1 << (width - 1)) | 2), 0);
            let mixed = (total >> 1)
                ^ ((total >> 2) & (total >> 3))
                ^ (data.low(3) ^ (index % 7 + 1)).widen(width);
            total.set(mixed ^ taps);
            total.low(width)
        };
        let row = Vec::from_iter((0..3 * ROW).map(stage));
        let follow = |&narrow: &Signal| {
            let total = Reg::new(unsigned(5));
            total.set(mux(enable, narrow, (total + data.low(5)).low(5)));
            *total
        };
        let all = row[ROW..].iter().map(follow).chain(row[..ROW].iter().copied());
        all.fold(byte, |sum, own| sum ^ own.widen(8))
    }));
    // Narrow lanes, of which scalar logic reads each.
    let counts = (0..NARROW_LANES)
        .map(|index| own.run(|| tally(data.low(3) ^ (index % 8), data.bit(index % 7))));
    values.push(register(Oddity::None, counts.fold(byte, |sum, count| sum * 3 + count.widen(8))));
    cat(values)
}
