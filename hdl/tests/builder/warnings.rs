//! What is legal but most likely wrong, each beside its sound form.

use cyclane_hdl::prelude::*;

/// The warnings of `describe`, without their lines, which must be in this file, and their mends.
fn warnings(describe: impl FnOnce()) -> Vec<String> {
    let netlist = Netlist::build("top", describe).unwrap();
    let cause = |warning: &String| {
        let (site, text) = warning.split_once(": ").unwrap();
        assert!(site.starts_with(file!()), "{warning}");
        text.split_once("; ").unwrap().0.to_owned()
    };
    netlist.warnings().iter().map(cause).collect()
}

/// A register on the present clock that follows a pin.
fn stored(name: &str, width: usize) -> Signal {
    let register = Reg::new(unsigned(width));
    register.set(input(&format!("{name}_in"), unsigned(width)));
    register.named(name)
}

fn rx() -> Domain {
    Domain::new("rx_clk")
}

#[module]
fn toggle() -> Signal {
    let phase = Reg::with_reset(bit());
    phase.set(!phase);
    *phase
}

#[module]
fn differ(a: Signal, b: Signal) -> Signal {
    a ^ b
}

#[module]
fn listen(level: Signal) -> Signal {
    (!level).synchronize()
}

/// The warnings if `logic` of the registers `a` and `b`, and `count` of 4 bits, is synchronized.
fn synchronized(logic: fn(Signal, Signal, Signal) -> Signal) -> Vec<String> {
    warnings(|| {
        let level = logic(stored("a", 1), stored("b", 1), stored("count", 4));
        rx().run(|| output("y", listen(level)));
    })
}

#[test]
fn logic_in_front_of_a_synchronizer_can_glitch() {
    assert_eq!(
        synchronized(|a, b, _| (a ^ b).named("mixed")),
        ["`mixed` can glitch, as `a` and `b` may change together, and it drives the synchronizer \
          `u_listen.r` on clock `rx_clk`"]
    );
    let faulty: [fn(Signal, Signal, Signal) -> Signal; 8] = [
        |a, b, _| a | b,
        |a, b, _| a & !b,
        |a, b, _| differ(a, b),
        |a, b, count| mux(a, b, count.msb()),
        |_, _, count| count.eq(9),
        |_, _, count| (count ^ count >> 1).bit(0),
        |a, b, _| cat([a, a & b]).bit(0),
        |_, _, count| Memory::new(bit(), 16).with_contents([0, 1, 1]).read_async(count),
    ];
    for (index, logic) in faulty.into_iter().enumerate() {
        assert!(matches!(&synchronized(logic)[..], [only] if only.contains("glitch")), "{index}");
    }
}

#[test]
fn wiring_in_front_of_a_synchronizer_cannot() {
    let sound: [fn(Signal, Signal, Signal) -> Signal; 10] = [
        |a, _, _| a.eq(0),
        |a, _, _| differ(a, true.into()),
        |a, b, _| mux(Signal::from(true), a, b),
        |a, b, _| cat([a, a & b]).bit(1),
        |_, _, count| (count & 4).any(),
        |_, _, count| (count.as_signed().widen(9) >> 2 << 1).bit(7),
        |_, _, count| (count ^ count >> 1).msb(),
        |a, b, _| (a ^ b).crossing("`b` is set once, before `a` ever changes"),
        |a, _, _| a & rx().run(|| stored("mask", 1)),
        |a, b, _| {
            let settled = Reg::new(bit());
            settled.set(a ^ b);
            *settled
        },
    ];
    for (index, logic) in sound.into_iter().enumerate() {
        assert_eq!(synchronized(logic), [""; 0], "{index}");
    }
    let on_one_clock = || output("y", listen(stored("a", 1) ^ stored("b", 1)));
    assert_eq!(warnings(on_one_clock), [""; 0]);
}

#[test]
fn a_linked_design_is_judged_once_and_at_its_ports() {
    let inner = Netlist::build("inner", || {
        output("y", input("x", bit()).synchronize());
        output("z", input("bus", unsigned(2)).all().synchronize());
    })
    .unwrap();
    let found = warnings(|| {
        let linked = rx().run(|| inner.instantiate("u_inner"));
        linked.input("x").set(stored("a", 1) & stored("b", 1));
        linked.input("bus").set(stored("count", 2));
    });
    assert!(
        matches!(&found[..], [own, new] if own.contains("`bus`") && new.contains("`a` and `b`"))
    );
}

/// The warnings if `reset`, made on the default clock, resets a register on `rx_clk`.
fn reset_by(kind: Reset, reset: impl FnOnce() -> Signal) -> Vec<String> {
    warnings(|| output("y", rx().reset_by(reset(), kind).run(toggle)))
}

#[test]
fn an_asynchronous_reset_comes_from_its_own_clock() {
    assert_eq!(
        reset_by(Reset::AsyncLow, || stored("is_locked", 1)),
        ["`u_toggle.phase` on clock `rx_clk` has an asynchronous reset from `is_locked` of clock \
          `clk`, which can end at any time"]
    );
    let with_own = || differ(stored("a", 1), bit()) | rx().run(|| stored("own", 1));
    assert!(reset_by(Reset::AsyncHigh, with_own)[0].contains("from `a` of clock `clk`"));
    let shared = || {
        output("x", toggle());
        Domain::current().in_reset()
    };
    assert!(reset_by(Reset::AsyncHigh, shared)[0].contains("from `rst` of clock `clk`"));

    assert_eq!(reset_by(Reset::AsyncLow, || rx().run(|| stored("own", 1))), [""; 0]);
    assert_eq!(reset_by(Reset::AsyncLow, || input("rx_rst_n", bit())), [""; 0]);
    assert_eq!(reset_by(Reset::AsyncLow, || stored("a", 1).crossing("rx_clk is off")), [""; 0]);
}

#[test]
fn a_reset_synchronizer_may_be_written_by_hand() {
    let request = || rx().reset_by(stored("request", 1), Reset::AsyncLow);
    let chain = |stages: usize| {
        (0..stages).fold(Signal::from(true), |before, _| {
            let stage = Reg::with_reset(bit());
            stage.set(before);
            *stage
        })
    };
    let shifter = || {
        let stages = Reg::with_reset(unsigned(3));
        stages.set(cat([stages.low(2), true.into()]));
        stages.msb()
    };
    assert_eq!(reset_by(Reset::AsyncLow, || request().run(|| chain(2))), [""; 0]);
    assert_eq!(reset_by(Reset::AsyncLow, || request().run(shifter)), [""; 0]);
    assert_eq!(reset_by(Reset::AsyncLow, || request().run(|| chain(1))).len(), 1);
}

#[test]
fn only_a_glitch_that_begins_a_reset_counts() {
    let count = |kind, logic: fn(Signal, Signal) -> Signal| {
        reset_by(kind, || rx().run(|| logic(stored("a", 1), stored("b", 1)))).len()
    };
    assert_eq!(count(Reset::AsyncHigh, |a, b| a | !b), 0);
    assert_eq!(count(Reset::AsyncLow, |a, b| !(a | b)), 0);
    assert_eq!(count(Reset::AsyncLow, |a, b| a & b), 0);
    assert_eq!(count(Reset::AsyncHigh, |a, b| a & b), 1);
    assert_eq!(count(Reset::AsyncLow, |a, b| a | b), 1);
    assert_eq!(count(Reset::SyncHigh, |a, b| a ^ b), 0);
}

/// The warnings if `update` is all that sets the register `offset`.
fn updated(update: fn(Reg, Signal)) -> Vec<String> {
    warnings(|| {
        let offset = Reg::new(signed(12));
        update(offset, input("load", bit()));
        output("y", input("x", signed(12)) - offset.named("offset"));
    })
}

#[test]
fn a_register_that_cannot_change_is_reported() {
    let cause =
        |how| [format!("the register `offset` in `top` is never set{how}, so it is a constant")];
    assert_eq!(updated(|_, _| ()), cause(""));
    assert_eq!(updated(|offset, _| offset.set(offset)), cause(" to anything but itself"));
    assert_eq!(
        updated(|offset, load| offset.set(mux(load, offset, Wire::with_default(offset)))),
        cause(" to anything but itself")
    );
    assert_eq!(updated(|offset, load| drop(when(load, || offset.set(1)))), [""; 0]);
    assert_eq!(updated(|offset, _| offset.set(0)), [""; 0]);
    assert_eq!(warnings(|| assert_eq!(Reg::new(bit()).width(), 1)), [""; 0]);
}

#[test]
fn so_is_a_field_that_keeps_its_value_but_not_one_that_stores_a_constant() {
    #[module]
    fn store(x: Signal, keeps: bool) -> Signal {
        let pair = Reg::new([bit(); 2]);
        when(x, || pair.set([x, if keeps { pair[1] } else { bit() }]));
        pair[0] ^ pair[1]
    }
    let found = |keeps| warnings(|| output("y", input("x", [bit(); 3]).map(|x| store(x, keeps))));
    assert_eq!(
        found(true),
        [
            "the register `pair_1` in `store` is never set to anything but itself, so it is a constant"
        ]
    );
    assert_eq!(found(false), [""; 0]);
}

#[test]
fn a_memory_needs_contents_or_a_write() {
    let found = |fill: fn(Memory) -> Memory| {
        warnings(|| {
            let (table, address) = (fill(Memory::new(bit(), 2).named("table")), input("x", bit()));
            output("y", (table.read(address), table.read_async(address)));
        })
    };
    assert_eq!(
        found(|table| table),
        ["the memory `table` in `top` is never written and has no contents, so it reads as zero"]
    );
    assert_eq!(found(|table| table.with_contents([0])), [""; 0]);
    let written = |table: Memory| {
        table.write(0, 1, true);
        table
    };
    assert_eq!(found(written), [""; 0]);
}

#[test]
fn a_pipeline_with_bubbles_asks_for_a_reset() {
    let found = |valid: fn() -> Signal| {
        warnings(|| {
            rx().run(|| {
                let pipeline = Pipeline::new(valid(), input("enable", bit()));
                output("y", pipeline.leave(pipeline.enter(input("x", bit())).reg().reg()));
            });
        })
    };
    assert!(matches!(&found(|| input("valid", bit()))[..], [only] if only.contains("a reset")));
    assert_eq!(found(|| true.into()), [""; 0]);
}

#[test]
fn long_logic_before_many_synchronizers_needs_no_deep_stack() {
    let found = warnings(|| {
        let level = (0..20_000).fold(stored("a", 1), |level, _| !level) ^ stored("b", 1);
        rx().run(|| output("y", Vec::from_iter((0..2_000).map(|_| listen(level)))));
    });
    assert_eq!(found.len(), 1);
}

#[test]
fn the_mark_of_a_synchronizer_counts_in_either_case() {
    let marked = |attribute: &str| {
        warnings(|| {
            let level = stored("a", 1) ^ stored("b", 1);
            rx().run(|| {
                let stage = Reg::new(bit());
                stage.set(level.crossing("it is synchronized"));
                output("y", stage.attribute(attribute, "TRUE"));
            });
        })
    };
    let counts = ["ASYNC_REG", "async_reg", "KEEP"].map(|attribute| marked(attribute).len());
    assert_eq!(counts, [1, 1, 0]);
}
