//! A design of many small kernels that all come to rest, and two simulators of it side by side.
//!
//! Each kind of module has a number of instances of its own, and so loops of its own. It also has
//! its own pins, so that a kernel that is wrongly left asleep is not woken by another cause.

use cyclane_hdl::prelude::*;

use crate::{Engine, Options, Simulator};

/// A chain of registers, long enough to be a kernel of its own.
#[module]
fn chain(data: Signal) -> Signal {
    (0..24).fold(data, |value, index| {
        let stage = Reg::new(data.zeroed());
        stage.set(value + index);
        *stage
    })
}

/// Follows its input in steps of 1, so it takes long to come to rest.
#[module]
fn ramp(target: Signal, offset: Signal) -> Signal {
    let level = Reg::new(target.zeroed());
    when(level.ne(target + offset), || level.set(level + 1));
    *level
}

#[module]
fn stage(data: Signal, offset: Signal) -> Signal {
    let sum = Reg::new(data.zeroed());
    sum.set(data + offset);
    *sum
}

#[module]
fn gated(data: Signal, enable: Signal, offset: Signal) -> Signal {
    let held = Reg::new(data.zeroed());
    when(enable, || held.set(data ^ offset));
    *held
}

/// Only its reset changes it, and the next edge must change it back.
#[module]
fn steady(offset: Signal) -> Signal {
    let value = Reg::with_reset(offset.zeroed());
    value.set(offset + 1);
    *value
}

/// Word 0 has two writers, of which the first must win again once the second has stopped.
#[module]
fn table(address: Signal, data: Signal, first: Signal, second: Signal, offset: Signal) -> Signal {
    let words = Memory::new(data.zeroed(), 4);
    words.write(address, data + offset, first);
    words.write(offset.low(2) & address, !data, second);
    words.read(address) + words.read_async(address.literal(0))
}

fn byte(name: &str) -> Signal {
    input(name, unsigned(8))
}

fn bit(name: &str) -> Signal {
    input(name, unsigned(1))
}

/// `count` instances, each with a constant of its own. Returns their results, and shows their sum.
fn instances(name: &str, count: usize, make: impl Fn(usize, Signal) -> Signal) -> Vec<Signal> {
    let all = Vec::from_iter((0..count).map(|i| make(i, unsigned(8).literal(2 * i as u64 + 1))));
    output(name, cat(all.clone()));
    all
}

fn describe(has_second_clock: bool) {
    output("echo", byte("direct") + 1);
    let chained = chain(byte("scalar"));
    output("chained", chain(chained));
    instances("after_chain", 4, |_, offset| stage(chained, offset));

    let target = byte("target");
    let ramps = instances("ramps", 5, |_, offset| ramp(target, offset));
    let one_lane = byte("one_lane");
    let enable = bit("enable");
    let held = byte("held");
    instances("after_ramps", 16, |i, offset| {
        gated([ramps[i % 5], one_lane, held][i % 3], enable, offset)
    });
    output("from_lane", chain(ramps[2]));

    Domain::current().reset_pin("reset", Reset::AsyncHigh).run(|| {
        instances("steadies", 6, |_, offset| steady(offset));
        let value = Reg::with_reset(unsigned(8));
        value.set(77);
        output("steady", value);
    });

    let (address, data) = (input("address", unsigned(2)), byte("data"));
    let (first, second) = (bit("first"), bit("second"));
    instances("tables", 7, |_, offset| table(address, data, first, second, offset));
    let words = Memory::new(unsigned(8), 4).named("words");
    words.write(input("word_address", unsigned(2)), byte("word"), bit("write"));
    output("word_0", chain(words.read_async(unsigned(2).literal(0))));

    // While it runs, it wakes its readers once in 512 cycles.
    let timer = Reg::new(unsigned(17));
    when(bit("run"), || timer.set(timer + 1));
    output("slow", chain(timer.high(8)));

    if has_second_clock {
        // The writes of two clocks to one scalar memory read the flags of their edges as data.
        let shared = Memory::new(unsigned(8), 2);
        shared.write(unsigned(1).literal(0), byte("ours"), bit("write_ours"));
        Domain::new("other").without_reset().run(|| {
            let theirs = byte("theirs");
            shared.write(unsigned(1).literal(0), theirs, bit("write_theirs"));
            output("shared", shared.read(unsigned(1).literal(0)));
            instances("others", 9, |_, offset| stage(theirs, offset));
        });
    }
}

pub(super) fn netlist(has_second_clock: bool) -> Netlist {
    Netlist::build("top", || describe(has_second_clock)).unwrap()
}

/// A simulator under test, and the plain interpreter as its reference.
pub(super) struct Lockstep {
    pub subject: Simulator,
    pub reference: Simulator,
}

/// Something that the host does, with a number that differs from that of the last time.
pub(super) type Stimulus = (&'static str, fn(&mut Lockstep, u8));

/// Every way in which the host can change this design. Each leaves it able to come to rest.
pub(super) const STIMULI: &[Stimulus] = &[
    ("an input that only an output follows", |both, n| both.set("direct", n)),
    ("an input of scalar code, which wakes more and a loop", |both, n| both.set("scalar", n)),
    ("an input of a loop, which wakes moves and scalar code", |both, n| both.set("target", n)),
    ("an input of moves, under a guard that is open", |both, n| {
        both.set("enable", 1);
        both.run(2);
        both.set("one_lane", n);
        both.run(2);
        both.set("enable", 0);
    }),
    ("a guard that opens long after the change", |both, n| {
        both.set("held", n);
        both.run(5);
        both.pulse("enable", 1);
    }),
    ("a reset between two edges", |both, _| both.pulse("reset", 0)),
    ("a reset that lasts", |both, _| both.pulse("reset", 3)),
    ("a write to a scalar memory", |both, n| {
        both.set("word", n);
        both.pulse("write", 1);
    }),
    ("a write to a row of memories, whose address stands still", |both, n| {
        both.set("data", n);
        both.run(2);
        both.pulse("first", 1);
    }),
    ("a write that another port overwrites for one cycle", |both, n| {
        both.set("data", !n);
        both.set("first", 1);
        both.run(2);
        both.pulse("second", 1);
        both.run(2);
        both.set("first", 0);
    }),
    ("a load of a scalar memory", |both, n| both.load("words", !n)),
    ("a load of one lane's memory", |both, n| both.load("u_table_3.words", n ^ 0x55)),
];

impl Lockstep {
    pub fn new(netlist: &Netlist, options: impl Into<Options>) -> Self {
        let subject = Simulator::new(netlist, options).unwrap();
        Self { subject, reference: Simulator::new(netlist, Engine::Interpreted).unwrap() }
    }

    pub fn each(&mut self, mut act: impl FnMut(&mut Simulator)) {
        act(&mut self.subject);
        act(&mut self.reference);
    }

    #[track_caller]
    pub fn compare(&mut self) {
        let cycle = self.subject.cycles();
        assert_eq!(self.subject.output_limbs(), self.reference.output_limbs(), "cycle {cycle}");
    }

    pub fn run(&mut self, cycles: usize) {
        for _ in 0..cycles {
            self.each(Simulator::step);
            self.compare();
        }
    }

    pub fn set(&mut self, name: &str, value: u8) {
        self.each(|sim| sim.set(sim.input(name).unwrap(), value));
        self.compare();
    }

    pub fn pulse(&mut self, name: &str, cycles: usize) {
        self.set(name, 1);
        self.run(cycles);
        self.set(name, 0);
    }

    fn load(&mut self, path: &str, word: u8) {
        self.each(|sim| sim.load_memory(path, 0, &[word]).unwrap());
        self.compare();
    }

    /// Applies each stimulus in turn.
    pub fn exercise(&mut self, number: u8) {
        for (_, stimulus) in STIMULI {
            stimulus(self, number);
            self.run(60);
        }
        assert_eq!(self.subject.snapshot(), self.reference.snapshot());
    }
}
