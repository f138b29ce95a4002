//! The clocks of PLLs: their times, their lock and reset, and what is refused.

use cyclane_hdl::prelude::*;
use cyclane_sim::{Clock, Engine, Error, Selection, Simulator};

use crate::{read, simulators};

fn count_on(domain: Domain) -> Signal {
    let count = domain.run(|| Reg::new(unsigned(32)));
    count.set(count + 1);
    *count
}

#[module]
fn clocking(reset: Signal) -> [Signal; 3] {
    let pll = Pll::new(100.0).reset_by(reset).output("fast", 7, 3);
    let pll = pll.shifted_output("late", 1, 2, 90.0).instantiate("u_pll");
    [count_on(pll.domain("fast")), count_on(pll.domain("late")), pll.locked()]
}

#[hardware]
fn design() {
    let [fast, late, locked] = clocking(input("reset", bit()));
    [("fast", fast), ("late", late), ("locked", locked)]
        .into_iter()
        .for_each(|(name, it)| output(name, it));
}

/// The times at which `path` changes, up to the end of the main clock's `cycles`.
fn changes(sim: &mut Simulator, path: &str, cycles: u64) -> Vec<u128> {
    let (mut times, mut last) = (Vec::new(), read(sim, path));
    while sim.cycles() < cycles {
        sim.advance();
        let now = read(sim, path);
        times.extend((std::mem::replace(&mut last, now) != now).then(|| sim.time()));
    }
    times
}

#[test]
fn edges_come_at_exact_ratios_and_phases_and_never_drift() {
    for mut sim in simulators(design) {
        sim.set_clock("clk", Clock { period: 1001, phase: 0 }).unwrap();
        let (start, before) = (500 + 1001, sim.snapshot());
        let fast = Vec::from_iter((0..=7000u128).map(|edge| start + (edge * 3003).div_ceil(7)));
        assert_eq!(changes(&mut sim, "fast", 3002), fast);
        sim.restore(&before).unwrap();
        assert_eq!(changes(&mut sim, "late", 7), [501, 2503, 4505].map(|time| start + time));
    }
}

#[test]
fn a_reset_stops_the_clocks_and_the_lock() {
    for mut sim in simulators(design) {
        let reset = sim.input::<bool>("reset").unwrap();
        sim.run(39);
        assert_eq!(read(&mut sim, "locked"), 0);
        sim.step();
        let counted = read(&mut sim, "fast");
        assert_eq!((read(&mut sim, "locked"), counted), (1, 38 * 7 / 3 + 1));
        sim.set(reset, true);
        assert_eq!(read(&mut sim, "locked"), 0);
        sim.run(10);
        assert_eq!(read(&mut sim, "fast"), counted);
        sim.set(reset, false);
        sim.run(42);
        assert_eq!((read(&mut sim, "locked"), read(&mut sim, "fast")), (1, counted + 98));
    }
}

#[test]
fn the_other_engine_goes_on_from_a_snapshot_and_another_ratio_does_not() {
    let [mut first, mut second] = simulators(design);
    first.set_clock("clk", Clock::mhz(137.0)).unwrap();
    (0..123).for_each(|_| first.advance());
    second.restore(&first.snapshot()).unwrap();
    assert_eq!(changes(&mut first, "fast", 50), changes(&mut second, "fast", 50));

    let [mut double, mut triple] = [2, 3].map(|ratio| {
        let pll = || Pll::new(100.0).output("fast", ratio, 1).instantiate("u_pll");
        let netlist = Netlist::build("top", || output("count", count_on(pll().domain("fast"))));
        Simulator::new(&netlist.unwrap(), Engine::Interpreted).unwrap()
    });
    assert!(matches!(triple.restore(&double.snapshot()), Err(Error::OtherDesign { .. })));
}

#[test]
fn a_second_pll_keeps_in_step_with_the_first() {
    let describe = || {
        let first =
            Pll::new(100.0).output("slow", 1, 3).output("same", 7, 3).instantiate("u_first");
        let second = first
            .domain("slow")
            .run(|| Pll::new(33.3).output("fast", 7, 1).instantiate("u_second"));
        let count = count_on(first.domain("same"));
        let copy = second.domain("fast").run(|| Reg::new(count.zeroed()));
        copy.set(count);
        output("behind", count - copy);
    };
    for mut sim in simulators(describe) {
        sim.set_clock("clk", Clock { period: 1000, phase: 0 }).unwrap();
        sim.run(10);
        assert_eq!((changes(&mut sim, "behind", 500), read(&mut sim, "behind")), (vec![], 1));
    }
}

#[test]
fn copies_share_their_clocks_and_find_them_by_path() {
    let pll = || Pll::new(100.0).output("fast", 2, 1).instantiate("u_pll");
    let copy = Netlist::build("top", || output("count", count_on(pll().domain("fast")))).unwrap();
    let batch = Netlist::batch("batch", vec![copy; 300]).unwrap();
    let mut sim = Simulator::new(&batch, Engine::Interpreted).unwrap();
    sim.run(12);
    sim.focus(Some(299));
    assert_eq!((sim.clock("u_pll.fast").unwrap().clock, read(&mut sim, "count")), (1, 21));
    assert!(matches!(sim.set_clock("u_pll.fast", Clock::default()), Err(Error::PllClock(_))));
    assert!(matches!(sim.set_clock("clk", Clock { period: 3, phase: 0 }), Err(Error::PllRate(_))));
}

#[test]
fn a_trace_has_every_edge() {
    let (folder, [mut sim, _]) = (tempfile::tempdir().unwrap(), simulators(design));
    let path = folder.path().join("pll.vcd");
    sim.trace(&path, &Selection::default().scope("*u_pll.fast")).unwrap();
    sim.run(32);
    sim.end_trace().unwrap();
    let text = std::fs::read_to_string(path).unwrap();
    let code =
        text.lines().find(|line| line.ends_with(" fast $end")).expect(&text).split(' ').nth(3);
    let changes = |level| text.lines().filter(|line| line.strip_prefix(level) == code).count();
    assert_eq!((changes('1'), changes('0')), (71, 71));
}

#[test]
fn faults_are_refused() {
    let refusal = |describe: fn()| Netlist::build("top", describe).unwrap_err().to_string();
    fn pll() -> Pll {
        Pll::new(100.0).output("fast", 2, 1)
    }
    fn on(domain: Domain) {
        output("count", count_on(domain.run(|| pll().instantiate("u_pll")).domain("fast")));
    }
    fn samples_the_lock() {
        let seen = Reg::new(bit());
        seen.set(pll().instantiate("u_pll").locked());
        output("seen", seen);
    }
    let faults: [(fn(), &str); 10] = [
        (|| on(Domain::current().falling()), "makes `u_pll.fast` must come straight"),
        (|| on(Domain::current().divided(2)), "must come straight"),
        (|| on(Domain::from_signal(input("x", bit()))), "must come straight"),
        (|| drop(pll().output("fast", 3, 1)), "a plain name of its own"),
        (|| drop(pll().output("none", 0, 1)), "no clock is 0/1 of another"),
        (|| drop(pll().shifted_output("odd", 1, 1, f64::NAN)), "the phase of `odd` is NaN"),
        (|| drop(pll().output("huge", u32::MAX, 1).instantiate("u")), "over 65536 times"),
        (|| drop(Pll::new(-1.0)), "from 0.001 to 10000 MHz"),
        (|| _ = pll().instantiate("u").domain("slow"), "no output `slow`; it has `fast`"),
        (samples_the_lock, "use `synchronize`"),
    ];
    for (describe, words) in faults {
        assert!(refusal(describe).contains(words), "{words}: {}", refusal(describe));
    }
}
