use cyclane_hdl::prelude::*;
use insta::assert_snapshot;

/// The message of the error in `describe`, with the text of the line that it blames.
fn refusal(describe: impl FnOnce()) -> String {
    let error = Netlist::build("top", describe).unwrap_err();
    assert_eq!(error.location().file(), file!(), "{error}");
    let line = include_str!("errors.rs").lines().nth(error.location().line() as usize - 1).unwrap();
    // Other lines that the message names would change with every edit of this file.
    let mut parts = error.message().split("line ");
    let first = parts.next().unwrap().to_owned();
    let message = parts.fold(first, |text, part| match part.trim_start_matches(char::is_numeric) {
        rest if rest == part => format!("{text}line {part}"),
        rest => format!("{text}line N{rest}"),
    });
    format!("{message}\n| {}", line.trim())
}

#[test]
fn widths_must_match() {
    #[hardware]
    fn design() {
        let total = input("a", unsigned(8)).widen(9);
        output("y", total + input("b", unsigned(8)));
    }
    assert_snapshot!(refusal(design), @r#"
    `+` needs equal shapes, but `total` is u9 and `b` is u8; use `widen` or `low`
    | output("y", total + input("b", unsigned(8)));
    "#);
}

#[test]
fn literals_and_slices_must_fit() {
    assert_snapshot!(refusal(|| {
        let _ = input("a", unsigned(8)) + 256;
    }), @r#"
    256 does not fit in u8; widen the signal first
    | let _ = input("a", unsigned(8)) + 256;
    "#);
    assert_snapshot!(refusal(|| {
        let _ = input("a", signed(8)).lt(128);
    }), @r#"
    128 does not fit in i8; widen the signal first
    | let _ = input("a", signed(8)).lt(128);
    "#);
    assert_snapshot!(refusal(|| {
        let _ = input("a", unsigned(8)).bits(4..9);
    }), @r#"
    `a` is u8, so it has no bits 4..9
    | let _ = input("a", unsigned(8)).bits(4..9);
    "#);
    assert_snapshot!(refusal(|| {
        let _ = mux(input("a", unsigned(2)), bit(), bit());
    }), @r#"
    a multiplexer's select must be u1, but `a` is u2; use `any` or a comparison
    | let _ = mux(input("a", unsigned(2)), bit(), bit());
    "#);
}

#[test]
fn a_wire_is_driven_once_in_every_case() {
    #[hardware]
    fn undriven() {
        let lonely = Wire::new(bit());
        output("y", lonely);
    }
    #[hardware]
    fn latch() {
        let partial = Wire::new(bit());
        when(input("open", bit()), || partial.set(1));
    }
    #[hardware]
    fn twice() {
        let contested = Wire::new(bit());
        contested.set(0);
        contested.set(1);
    }
    assert_snapshot!(refusal(undriven), @"
    `lonely` is never driven; call `set` on it
    | let lonely = Wire::new(bit());
    ");
    assert_snapshot!(refusal(latch), @"
    `partial` is not driven in every case; add an `otherwise`, or use `Wire::with_default`
    | let partial = Wire::new(bit());
    ");
    assert_snapshot!(refusal(twice), @"
    `contested` is driven twice: this assignment hides the one on line N
    | contested.set(1);
    ");
}

#[test]
fn a_stream_needs_its_consumer() {
    assert_snapshot!(refusal(|| {
        let _ = input("x", Stream::of(bit()));
    }), @r#"
    `x_ready` is never driven; call `set` on it
    | let _ = input("x", Stream::of(bit()));
    "#);
}

#[test]
fn crossings_are_found_through_modules() {
    #[module]
    fn sample(x: Signal) -> Signal {
        let copy = Reg::new(bit());
        copy.set(!x);
        *copy
    }
    #[hardware]
    fn design() {
        let flag = Reg::new(bit());
        output("y", Domain::new("fast").run(|| sample(*flag)));
    }
    assert_snapshot!(refusal(design), @"
    `copy` on clock `fast` samples `flag` of clock `clk`; use `synchronize` for a bit, a two-clock memory for data, or `crossing` with the reason why it is safe
    | let copy = Reg::new(bit());
    ");
    assert_snapshot!(refusal(|| {
        let _ = input("bus", unsigned(4)).synchronize();
    }), @r#"
    `bus` is u4, and its bits would arrive in different cycles; synchronize one bit, or use a two-clock memory
    | let _ = input("bus", unsigned(4)).synchronize();
    "#);
    assert_snapshot!(refusal(|| {
        let (memory, address) = (Memory::new(bit(), 2), input("address", bit()));
        output("y", Domain::new("fast").run(|| memory.read(address)));
    }), @r#"
    a port of `memory` on clock `fast` samples the pin `address` of clock `clk`; use `synchronize` for a bit, a two-clock memory for data, or `crossing` with the reason why it is safe
    | output("y", Domain::new("fast").run(|| memory.read(address)));
    "#);
}

#[test]
fn a_register_gets_the_reset_that_it_asks_for() {
    #[derive(State)]
    enum Door {
        Closed,
        Open,
    }
    #[module]
    fn door(push: Signal) -> Signal {
        let state = Fsm::new(Door::Closed);
        state.go_if(push, Door::Open);
        state.is(Door::Open)
    }
    let flag = || {
        let is_busy = Reg::with_reset(bit());
        is_busy.set(is_busy | input("start", bit()));
        output("busy", is_busy);
    };
    assert_snapshot!(refusal(|| Domain::new("eth_clk").run(flag)), @"
    `busy` asks for a reset, but its domain on clock `eth_clk` has none; give it one with `reset_pin`, `reset_by` or `synchronize_reset`, or say `without_reset` if the power-up values are enough
    | let is_busy = Reg::with_reset(bit());
    ");
    let machine = || output("y", door(input("push", bit())));
    let message = refusal(|| Domain::new("eth_clk").falling().run(machine));
    assert!(message.starts_with("`state` asks for a reset"), "{message}");

    let pins = |domain: fn(Domain) -> Domain| {
        let netlist = Netlist::build("top", || domain(Domain::new("eth_clk")).run(flag)).unwrap();
        assert_eq!(netlist.warnings(), [""; 0]);
        netlist.top().inputs.len()
    };
    assert_eq!([pins(Domain::without_reset), pins(Domain::reset_optional)], [1, 1]);
    assert_eq!(pins(|eth| eth.reset_pin("eth_rst", Reset::SyncHigh).reset_optional()), 2);
}

#[test]
fn resets_enables_and_memory_writes_are_sampled_like_data() {
    #[module]
    fn toggle() -> Signal {
        let phase = Reg::with_reset(bit());
        phase.set(!phase);
        *phase
    }
    let uses: [fn(Signal); 3] = [
        |x| output("y", Domain::current().reset_by(x, Reset::SyncHigh).run(toggle)),
        |x| output("y", Pipeline::new(bit(), x).enter(input("a", bit())).reg().plain()),
        |x| Memory::new(bit(), 2).write(0, 1, x),
    ];
    for sample in uses {
        let message = refusal(|| {
            let x = input("x", bit());
            Domain::new("fast").run(|| sample(x));
        });
        assert!(
            message.contains("on clock `fast` samples the pin `x` of clock `clk`"),
            "{message}"
        );
    }
}

#[test]
fn nothing_is_balanced_by_accident() {
    #[hardware]
    fn with_plain() {
        let late = Pipeline::free_running().enter(input("a", bit())).reg();
        output("y", late & input("b", bit()));
    }
    #[hardware]
    fn with_another() {
        let [a, b] = input("x", [bit(); 2]).map(|x| Pipeline::free_running().enter(x));
        output("y", a & b);
    }
    #[hardware]
    fn into_a_register() {
        let late = Pipeline::free_running().enter(input("a", bit())).reg();
        Reg::new(bit()).set(late);
    }
    assert_snapshot!(refusal(with_plain), @r#"
    `late` is at stage 1 of a pipeline, but `b` is a plain signal; `enter` it, or mark it as a `setting`
    | output("y", late & input("b", bit()));
    "#);
    assert_snapshot!(refusal(with_another), @r#"
    `x_1` is at stage 0 of a pipeline, but `x_0` is in another pipeline; `leave` that one, and `enter` this
    | output("y", a & b);
    "#);
    assert_snapshot!(refusal(into_a_register), @"
    what is assigned must be a plain signal, but `late` is at stage 1 of a pipeline; use `leave` or `plain`
    | Reg::new(bit()).set(late);
    ");
    assert_snapshot!(refusal(|| {
        let _ = input("a", bit()).reg();
    }), @r#"
    `a` is in no pipeline; `enter` one, or use a `Reg`
    | let _ = input("a", bit()).reg();
    "#);
}

#[test]
fn signals_reach_modules_only_through_ports() {
    struct Smuggled(Signal);
    #[module]
    fn inner(smuggled: Smuggled) -> Signal {
        !smuggled.0
    }
    let design = || output("y", inner(Smuggled(input("a", bit()))));
    assert_snapshot!(refusal(design), @"
    `a` belongs to another module; pass it as an argument or a result
    | !smuggled.0
    ");
    let error = Netlist::build("top", design).unwrap_err().to_string();
    assert!(error.contains(&format!("in module `inner`, from {}", file!())), "{error}");
}

#[test]
fn pins_have_distinct_names() {
    assert_snapshot!(refusal(|| {
        output("x", input("x", bit()));
    }), @r#"
    two pins are called `x`
    | output("x", input("x", bit()));
    "#);
}

#[test]
fn sizes_have_limits() {
    #[module]
    fn forever() {
        forever();
    }
    assert_snapshot!(refusal(forever), @"
    modules nest more than 128 deep
    | forever();
    ");
    assert_snapshot!(refusal(|| {
        let _ = unsigned(0);
    }), @"
    a signal has 1 to 65536 bits, not 0
    | let _ = unsigned(0);
    ");
    assert_snapshot!(refusal(|| {
        let _ = bit().repeat(usize::MAX);
    }), @"
    a signal has 1 to 65536 bits, not 18446744073709551615
    | let _ = bit().repeat(usize::MAX);
    ");
    assert_snapshot!(refusal(|| {
        let _ = Memory::new(unsigned(512), usize::MAX);
    }), @"
    a memory has 1 to 67108864 words and at most 8589934592 bits, not 18446744073709551615 words of 512
    | let _ = Memory::new(unsigned(512), usize::MAX);
    ");
}

#[test]
fn a_failed_build_leaves_nothing_behind() {
    let design = || output("y", !input("x", bit()));
    let before = Netlist::build("top", design).unwrap();
    assert!(Netlist::build("top", || refuse("no")).is_err());
    assert!(
        std::panic::catch_unwind(|| Netlist::build("top", || panic!("the generator's own")))
            .is_err()
    );
    assert_eq!(Netlist::build("top", design).unwrap(), before);
}

#[test]
fn the_type_of_a_stream_is_no_stream() {
    assert_snapshot!(refusal(|| {
        output("y", Stream::of(unsigned(8)));
    }), @r#"
    this drives a wire that is only a type, as those of `Stream::of` are; make the hardware with `input` or `Stream::new`
    | output("y", Stream::of(unsigned(8)));
    "#);
}
