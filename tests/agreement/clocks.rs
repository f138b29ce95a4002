//! Generated clocks, latches and asynchronous loads, against values worked out by hand.

use cyclane::hdl::Part;
use cyclane::prelude::*;
use cyclane::sim::Options;
use cyclane::testbench::{Lockstep, Partner};

const BOTH: [Engine; 2] = [Engine::Interpreted, Engine::Compiled];

fn build(describe: impl FnOnce()) -> Netlist {
    Netlist::build("top", describe).unwrap_or_else(|error| panic!("{error}"))
}

fn counter(domain: Domain) -> Signal {
    let count = domain.run(|| Reg::new(unsigned(8)));
    count.set(count + 1);
    *count
}

fn set(sim: &mut Simulator, name: &str, value: u64) {
    sim.set(sim.input::<u64>(name).unwrap(), value);
}

fn get(sim: &mut Simulator, name: &str) -> u64 {
    let output = sim.output::<u64>(name).unwrap();
    sim.get(output)
}

/// `name` after each of the next `cycles`.
fn history(sim: &mut Simulator, name: &str, cycles: usize) -> Vec<u64> {
    let step = |_| {
        sim.step();
        get(sim, name)
    };
    (0..cycles).map(step).collect()
}

#[test]
fn a_gate_passes_the_edges_before_which_it_is_enabled() {
    let netlist = build(|| {
        let outer = Domain::current().gated(input("a", bit()));
        output("outer", counter(outer));
        output("inner", counter(outer.gated(input("b", bit()))));
        output("clock", outer.clock());
    });
    for engine in BOTH {
        let mut sim = Simulator::new(&netlist, engine).unwrap();
        assert!(sim.has_one_edge(), "gates are enables");
        for (a, b, cycles) in [(0, 1, 3), (1, 0, 2), (1, 1, 4), (0, 1, 1), (1, 1, 1)] {
            set(&mut sim, "a", a);
            set(&mut sim, "b", b);
            sim.run(cycles);
        }
        // The pulse that has begun goes on to its end.
        set(&mut sim, "a", 0);
        assert_eq!(["outer", "inner", "clock"].map(|name| get(&mut sim, name)), [7, 5, 1]);
        sim.advance();
        assert_eq!(get(&mut sim, "clock"), 0);
    }
}

#[test]
fn a_divided_clock_samples_before_the_edge_and_one_from_a_register_after_it() {
    let netlist = build(|| {
        let (main, count) = (Domain::current(), counter(Domain::current()));
        for (name, domain) in [("divided", main.divided(2)), ("ripple", main.derive(count.bit(0)))]
        {
            let seen = domain.run(|| Reg::new(unsigned(8)));
            seen.set(count);
            output(name, seen);
        }
    });
    for engine in BOTH {
        let start = || Simulator::new(&netlist, engine).unwrap();
        assert_eq!(history(&mut start(), "divided", 5), [0, 0, 2, 2, 4]);
        assert_eq!(history(&mut start(), "ripple", 5), [1, 1, 3, 3, 5]);
    }
}

#[test]
fn a_ripple_counter_settles_within_its_instant_and_power_up_makes_no_edge() {
    let netlist = build(|| {
        let mut domain = Domain::current();
        let bits = [(); 6].map(|()| {
            let own = domain.run(|| Reg::new(bit()));
            own.set(!own);
            domain = Domain::from_signal(!own);
            *own
        });
        output("count", cat(bits.into_iter().rev()));
    });
    let mut sim = Simulator::new(&netlist, Engine::Interpreted).unwrap();
    assert_eq!(history(&mut sim, "count", 70), Vec::from_iter((1..=70).map(|n| n % 64)));
}

#[test]
fn a_multiplexer_of_clocks_makes_no_short_pulse() {
    let netlist = build(|| {
        let [fast, slow] = ["fast", "slow"].map(Domain::new);
        output("clock", Domain::select(input("is_fast", bit()), fast, slow).clock());
    });
    let mut sim = Simulator::new(&netlist, Engine::Interpreted).unwrap();
    sim.set_clock("fast", Clock { period: 10, phase: 0 }).unwrap();
    sim.set_clock("slow", Clock { period: 74, phase: 3 }).unwrap();
    let (mut pulses, mut level, mut since) = (Vec::new(), 0, 0);
    for is_fast in [0, 1, 0, 1] {
        set(&mut sim, "is_fast", is_fast);
        for _ in 0..301 {
            sim.advance();
            if get(&mut sim, "clock") != level {
                assert!(sim.time() - since >= 5);
                pulses.extend((level == 1).then_some(sim.time() - since));
                (level, since) = (level ^ 1, sim.time());
            }
        }
    }
    pulses.dedup();
    assert_eq!(pulses, [37, 5, 37, 5]);
}

#[test]
fn two_latches_make_a_counter_and_resume_from_a_snapshot() {
    let netlist = build(|| {
        let (clock, count) = (Domain::current().clock(), Wire::new(unsigned(8)));
        let next = latch(!clock, count + 1, unsigned(8));
        count.set(latch(clock, next, unsigned(8)));
        output("count", count);
    });
    let [mut first, mut second] = BOTH.map(|engine| Simulator::new(&netlist, engine).unwrap());
    assert_eq!(history(&mut first, "count", 3), [1, 2, 3]);
    second.restore(&first.snapshot()).unwrap();
    assert_eq!(history(&mut second, "count", 3), [4, 5, 6]);
}

#[test]
fn a_loop_through_an_open_latch_is_reported_with_its_signals() {
    let netlist = build(|| {
        let ring = Wire::new(bit());
        ring.set(latch(input("open", bit()), !ring, bit()).named("held"));
        output("y", ring);
    });
    let mut sim = Simulator::new(&netlist, Engine::Interpreted).unwrap();
    sim.step();
    assert_eq!(sim.violation_count(), 0);
    set(&mut sim, "open", 1);
    sim.step();
    assert!(sim.take_violations()[0].to_string().ends_with("oscillates: `held`"));
}

#[test]
fn a_reset_goes_before_a_set_and_that_before_a_load() {
    let netlist = build(|| {
        let domain = Domain::current().reset_pin("clear", Reset::AsyncHigh);
        let word = domain.run(|| Reg::with_reset(unsigned(4)));
        word.load_async(input("fill", bit()), 15);
        word.load_async(input("load", bit()), input("value", unsigned(4)));
        word.set(word + 1);
        output("word", word);
    });
    for engine in BOTH {
        let mut sim = Simulator::new(&netlist, engine).unwrap();
        let steps = [
            ("value", 9, 0),
            ("load", 1, 9),
            ("clear", 1, 0),
            ("fill", 1, 0),
            ("clear", 0, 15),
            ("fill", 0, 9),
        ];
        for (pin, value, word) in steps {
            set(&mut sim, pin, value);
            assert_eq!(get(&mut sim, "word"), word, "after {pin} = {value}");
        }
        assert_eq!(history(&mut sim, "word", 1), [9]);
        set(&mut sim, "value", 3);
        sim.step();
        assert!(sim.take_violations()[0].message.contains("stands still"));
        set(&mut sim, "load", 0);
        assert_eq!(history(&mut sim, "word", 2), [4, 5]);
    }
}

#[test]
fn a_finished_design_runs_on_a_generated_or_an_inverted_clock() {
    #[module]
    fn inner() -> (Signal, Signal) {
        (counter(Domain::current()), counter(Domain::current().divided(2)))
    }
    let part = build(|| output("counts", inner()));
    let netlist = build(|| {
        let main = Domain::current();
        for (name, domain) in [("third", main.divided(3)), ("late", main.falling())] {
            let own = part.instantiate_with_clocks(&format!("u_{name}"), &[("clk", domain)]);
            output(name, own.take("counts", (unsigned(8), unsigned(8))));
        }
    });
    let part = Part { name: "a".into(), netlist, borrowed_clocks: Vec::new() };
    let mut sim =
        Simulator::new(&Netlist::system("rack", [part]).unwrap(), Engine::Interpreted).unwrap();
    sim.run(12);
    let counts = ["a_third_0", "a_third_1", "a_late_0", "a_late_1"].map(|name| get(&mut sim, name));
    assert_eq!(counts, [4, 2, 11, 6]);
}

#[test]
fn only_related_clocks_share_values_unmarked() {
    let sample = |domain: fn(Signal) -> Domain| {
        Netlist::build("top", || {
            let count = counter(Domain::current()).named("count");
            let seen = domain(count).run(|| Reg::new(unsigned(8)));
            seen.set(latch(count.bit(1), count, unsigned(8)));
            output("seen", seen);
        })
    };
    assert!(sample(|count| Domain::current().gated(count.bit(0)).divided(3)).is_ok());
    let error = sample(|count| Domain::from_signal(count.bit(0).named("half"))).unwrap_err();
    assert!(error.message().contains("on clock `half` samples `count` of clock `clk`"), "{error}");
}

#[test]
fn a_gate_is_a_guard_on_all_behind_it() {
    let netlist = build(|| {
        Domain::current().gated(input("enable", bit())).run(|| {
            let mut value = input("x", unsigned(32));
            for _ in 0..20 {
                let stage = Reg::new(unsigned(32));
                stage.set(value * value + stage);
                value = *stage;
            }
            output("y", value);
        });
    });
    let (mut options, folder) = (Options::from(Engine::Interpreted), tempfile::tempdir().unwrap());
    (options.dump_passes, options.dump_dir) = (vec!["schedule".into()], Some(folder.path().into()));
    Simulator::new(&netlist, options).unwrap();
    let file = folder.path().read_dir().unwrap().next().unwrap().unwrap().path();
    let graph = std::fs::read_to_string(file).unwrap();
    let unguarded = graph.lines().filter(|line| line.contains(": tick") && !line.contains(" if="));
    let steps = |line: &str| {
        line.split(['=', ' ']).skip_while(|&word| word != "steps").nth(1)?.parse::<usize>().ok()
    };
    assert!(unguarded.filter_map(steps).sum::<usize>() < 8, "{graph}");
    assert!(!graph.contains(": later"), "{graph}");
}

#[test]
#[ignore = "needs Icarus Verilog and Verilator"]
fn gates_and_loads_mean_the_same_to_icarus_and_verilator() {
    let netlist = build(|| {
        let (main, count) = (Domain::current(), counter(Domain::current()));
        let always = main.gated(Signal::from(true));
        let chosen = Domain::select(count.bit(4), always.divided(3), main.gated(count.bit(1)));
        let seen = chosen.run(|| Reg::new(unsigned(8)));
        seen.set(count);
        seen.load_async(count.bit(6), 7);
        output("counts", [counter(always), counter(chosen), *seen]);
        output("held", latch(count.bit(2), count, unsigned(8)));
        output("clock", chosen.clock());
    });
    for partner in [Partner::Icarus, Partner::Verilator] {
        let mut sim = Simulator::new(&netlist, Engine::Interpreted).unwrap();
        let mut other = Lockstep::start(&netlist, partner).unwrap();
        (0..200)
            .try_for_each(|_| other.step(&mut sim))
            .unwrap_or_else(|e| panic!("{partner:?}: {e}"));
        assert_eq!(get(&mut sim, "counts_0"), 200);
    }
}
