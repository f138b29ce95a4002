//! Random tristate nets, whose slices pass through levels of modules with drivers and pulls in each.

use std::ops::Range;

use cyclane::hdl::netlist::CheckKind;
use cyclane::prelude::*;
use cyclane::testbench::{Partner, Testbench};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{Judge, for_each_judge};

/// The bits of `control` that say whose turn it is. The others are masks.
const TURN: Range<usize> = 0..4;
/// The turn in which open-drain drivers act, and that of the outside.
pub const OPEN_DRAIN: u32 = 15;
const OUTSIDE: u32 = 14;

/// A module with a port for some bits of the net. All its ranges count from the net's bit 0.
pub struct Level {
    pub bits: Range<usize>,
    pub drivers: Vec<Driver>,
    pub pull: Option<(usize, bool)>,
    pub children: Vec<Level>,
}

/// In its turn it drives `data ^ key` or, on an open drain, zeros.
pub struct Driver {
    pub bits: Range<usize>,
    pub turn: u32,
    pub key: u32,
    /// Whether it drives only the bits that are set in `control ^ key`.
    pub is_masked: bool,
    /// Which way of writing it to take.
    pub style: usize,
}

impl Level {
    /// Unless `may_fight`, no two drivers have one turn.
    pub fn random(seed: u64, may_fight: bool) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut turns = Vec::from_iter((0..OUTSIDE).map(|turn| turn >> u32::from(may_fight)));
        let width = rng.random_range(1..=32);
        Self::grow(&mut rng, 0..width, 3, &mut turns)
    }

    fn grow(rng: &mut ChaCha8Rng, bits: Range<usize>, depth: usize, turns: &mut Vec<u32>) -> Self {
        let part = |rng: &mut ChaCha8Rng| {
            let [a, b] = [(); 2].map(|()| rng.random_range(bits.clone()));
            if rng.random_bool(0.4) { bits.clone() } else { a.min(b)..a.max(b) + 1 }
        };
        let mut level = Self { bits: bits.clone(), drivers: vec![], pull: None, children: vec![] };
        for _ in 0..rng.random_range(0..3) {
            let turn = rng.random_bool(0.8).then(|| turns.pop()).flatten().unwrap_or(OPEN_DRAIN);
            let (key, is_masked, style) =
                (rng.random(), rng.random_bool(0.3), rng.random_range(0..60));
            level.drivers.push(Driver { bits: part(rng), turn, key, is_masked, style });
        }
        let pulled = rng.random_range(bits.clone());
        level.pull = rng.random_bool(0.5).then_some((pulled, !pulled.is_multiple_of(3)));
        for _ in 0..rng.random_range(depth.min(1)..=depth) {
            let bits = part(rng);
            level.children.push(Self::grow(rng, bits, depth - 1, turns));
        }
        level
    }

    /// Describes it on `net`. Returns the XOR of what it and all below it read.
    pub fn describe(&self, net: Tristate, control: Signal, data: Signal) -> Signal {
        let part = |bits: &Range<usize>| {
            net.bits(bits.start - self.bits.start..bits.end - self.bits.start)
        };
        for Driver { bits, turn, key, is_masked, style } in &self.drivers {
            let value = if *turn == OPEN_DRAIN { data.zeroed() } else { data ^ *key };
            let (value, has_turn) = (value.bits(bits.clone()), control.bits(TURN).eq(*turn));
            let mask = if *is_masked { (control ^ *key).bits(bits.clone()) } else { true.into() };
            if style % 2 == 0 {
                when(has_turn, || part(bits).drive(value, mask));
            } else {
                part(bits).drive(value, mask & has_turn.repeat(mask.width()));
            }
        }
        match self.pull {
            Some((bit, true)) => _ = part(&(bit..bit + 1)).pull_up(),
            Some((bit, false)) => _ = part(&(bit..bit + 1)).pull_down(),
            None => {}
        }
        let below =
            self.children.iter().map(|child| level(child, part(&child.bits), control, data));
        below.fold(net.level().widen(32), |all, own| all ^ own)
    }

    /// The bits that it and all below it drive high, drive low, and pull up.
    fn expected(&self, control: u32, data: u32) -> [u32; 3] {
        let mut all = [0, 0, self.pull.map_or(0, |(bit, is_up)| u32::from(is_up) << bit)];
        for driver in self.drivers.iter().filter(|driver| driver.turn == control % 16) {
            let value = if driver.turn == OPEN_DRAIN { 0 } else { data ^ driver.key };
            let mask =
                ones(&driver.bits) & if driver.is_masked { control ^ driver.key } else { !0 };
            all = [all[0] | value & mask, all[1] | !value & mask, all[2]];
        }
        let below = self.children.iter().map(|child| child.expected(control, data));
        below.fold(all, |all, own| [0, 1, 2].map(|kind| all[kind] | own[kind]))
    }

    fn seen(&self, net: u32) -> u32 {
        let own = (net & ones(&self.bits)) >> self.bits.start;
        self.children.iter().fold(own, |all, child| all ^ child.seen(net))
    }
}

fn ones(bits: &Range<usize>) -> u32 {
    bits.clone().fold(0, |all, bit| all | 1 << bit)
}

#[module]
fn level(plan: &Level, net: Tristate, control: Signal, data: Signal) -> Signal {
    plan.describe(net, control, data)
}

/// What the modules on a random net read, whose drivers follow `inputs`.
pub fn bus(seed: u64, inputs: Signal) -> Signal {
    let (plan, inputs) =
        (Level::random(seed, false), inputs.repeat(64usize.div_ceil(inputs.width())));
    plan.describe(Tristate::new(unsigned(plan.bits.len())), inputs.low(32), inputs.high(32))
}

fn on_a_pin(plan: &Level) -> Netlist {
    let describe = || {
        let net = Tristate::pin("net", unsigned(plan.bits.len()));
        let [control, data] = ["control", "data"].map(|name| input(name, unsigned(32)));
        output("seen", plan.describe(net, control, data));
        // A clock, so that there are edges.
        Reg::new(bit()).set(true);
    };
    Netlist::build("bus", describe).unwrap()
}

/// The same design as an instance, whose pin is put on a pin.
fn linked(plan: &Level) -> Netlist {
    let inner = on_a_pin(plan);
    let describe = || {
        let inner = inner.instantiate("u_bus");
        inner.connect("net", Tristate::pin("net", unsigned(plan.bits.len())));
        ["control", "data"]
            .iter()
            .for_each(|name| inner.input(name).set(input(name, unsigned(32))));
        output("seen", inner.output("seen"));
    };
    Netlist::build("board", describe).unwrap()
}

fn engine(judge: Judge) -> Engine {
    if matches!(judge, Judge::Compiled) { Engine::Compiled } else { Engine::Interpreted }
}

fn each_level_reads_what_the_drivers_and_pulls_give(judge: Judge) {
    for seed in if matches!(judge, Judge::Interpreted) { 0..40 } else { 40..44 } {
        let (plan, mut rng) = (Level::random(seed, false), ChaCha8Rng::seed_from_u64(seed));
        let netlist = if seed % 2 == 0 { on_a_pin(&plan) } else { linked(&plan) };
        let partner = matches!(judge, Judge::Icarus).then_some(Partner::Icarus);
        Testbench::new(&netlist).engine(engine(judge)).lockstep(partner).run(async |tb| {
            let (net, all) = (tb.inout::<u32>("net"), ones(&plan.bits));
            for _ in 0..100 {
                let [control, data, value, mask]: [u32; 4] = rng.random();
                let mask = if control % 16 == OUTSIDE { mask & all } else { 0 };
                tb.input("control").set(control);
                tb.input("data").set(data);
                net.drive_bits(value & all, Bits::new(plan.bits.len(), [mask.into()]));
                tb.edge().await;
                let [high, low, pulled] = plan.expected(control, data);
                let level = high | value & mask | pulled & !(low | mask);
                assert_eq!(
                    (net.get(), tb.output("seen").get()),
                    (level, plan.seen(level)),
                    "seed {seed}"
                );
            }
        });
    }
}

for_each_judge!(each_level_reads_what_the_drivers_and_pulls_give);

#[test]
fn both_engines_report_exactly_the_fights() {
    let mut counts = [0; 2];
    for seed in 0..20 {
        let (plan, mut rng) = (Level::random(seed, true), ChaCha8Rng::seed_from_u64(seed));
        let engine = if seed < 2 { Engine::Compiled } else { Engine::Interpreted };
        let mut sim = Simulator::new(&on_a_pin(&plan), engine).unwrap();
        for cycle in 0..200 {
            let [control, data, value]: [u32; 3] = rng.random();
            let mask = if cycle % 5 == 0 { 1 << rng.random_range(plan.bits.clone()) } else { 0 };
            let inputs =
                [("control", control), ("data", data), ("net$in", value & mask), ("net$ie", mask)];
            inputs.iter().for_each(|&(name, value)| sim.set(sim.input(name).unwrap(), value));
            sim.step();
            let [high, low, _] = plan.expected(control, data);
            let fights = (high | value & mask) & (low | !value & mask) != 0;
            let violations = sim.take_violations();
            assert_eq!(!violations.is_empty(), fights, "seed {seed}, cycle {cycle}");
            assert!(violations.iter().all(|own| own.kind == CheckKind::Contention));
            counts[usize::from(fights)] += 1;
        }
    }
    assert!(counts.iter().all(|&count| count > 200), "{counts:?}");
}

#[test]
fn a_fight_names_the_net_and_those_who_drive_it() {
    #[module]
    fn device(data: Tristate, value: Signal, is_selected: Signal) {
        data.drive(value, is_selected);
    }
    #[hardware]
    fn design() {
        let (bus, selects) = (Tristate::new(unsigned(12)), input("selects", unsigned(3)));
        for index in 0..3 {
            device(bus.bits(4..), unsigned(8).literal(17 * index), selects.bit(index));
        }
        output("y", bus);
    }
    // It has no clock, and is checked all the same.
    let mut sim =
        Simulator::new(&Netlist::build("top", design).unwrap(), Engine::Interpreted).unwrap();
    sim.set(sim.input("selects").unwrap(), 0b101u8);
    sim.advance();
    assert_eq!(
        Vec::from_iter(sim.take_violations().iter().map(ToString::to_string)),
        ["contention in cycle 0: drivers fight over `bus[11:4]` \
          (`u_device_0.data` drives 00, `u_device_2.data` drives 22)"]
    );
}

/// A pin whose bits drive each other looks like a loop, which cuts its level into pieces.
fn a_pin_may_drive_its_own_other_bits(judge: Judge) {
    let describe = || {
        let pins = Tristate::pin("pins", signed(3)).pull_up();
        pins.bits(1..).drive(!pins.level().bits(..2), input("passes", bit()));
        Reg::new(bit()).set(true);
    };
    let (netlist, partner) =
        (Netlist::build("chain", describe).unwrap(), matches!(judge, Judge::Icarus));
    let bench = Testbench::new(&netlist).engine(engine(judge));
    bench.lockstep(partner.then_some(Partner::Icarus)).run(async |tb| {
        let pins = tb.inout::<i8>("pins");
        for (passes, pulls_low, level) in
            [(false, 0, -1), (true, 0, -3), (true, 1, 2), (false, 1, -2)]
        {
            tb.input("passes").set(passes);
            pins.drive_bits(0, Bits::new(3, [pulls_low]));
            tb.edge().await;
            assert_eq!(pins.get(), level);
        }
    });
}

for_each_judge!(a_pin_may_drive_its_own_other_bits);
