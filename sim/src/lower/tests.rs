use cyclane_hdl::prelude::*;
use insta::assert_snapshot;

use crate::ir::tests::parse;
use crate::passes::Passes;
use crate::{Engine, Options};

/// The IR of a design, with the optimisations within lowering but for `disabled`.
fn lowered(disabled: &[&'static str], describe: impl FnOnce()) -> String {
    let netlist = Netlist::build("top", describe).unwrap();
    let mut options = Options::from(Engine::Interpreted);
    let later = Options::optional_passes()
        .filter(|name| !["group-lanes", "constant-folding", "dead-code"].contains(name));
    options.disable_passes = later.chain(disabled.iter().copied()).map(String::from).collect();
    let passes = Passes::new(&options).unwrap();
    let (mut ir, ..) = super::lower(&netlist, &[], 1, &passes);
    crate::opt::optimize(&mut ir, &[], &passes);
    let text = ir.to_string();
    assert_eq!(parse(&text).to_string(), text);
    text
}

#[test]
fn a_wide_sum_carries_from_limb_to_limb() {
    let text = lowered(&[], || {
        output("sum", input("a", unsigned(70)) + input("b", unsigned(70)));
    });
    assert_snapshot!(text, @r"
    r0: i64 = input
    r1: i6 = input
    r2: i64 = input
    r3: i6 = input
    v0: i64 = add r0, r2
    v1: i1 = lt v0, r0
    v2: i6 = add r1, r3
    v3: i6 = add v1, v2
    signals r0, r1, r2, r3, v0, v3
    ");
}

#[test]
fn a_signed_comparison_inverts_the_signs() {
    let text = lowered(&[], || {
        output("less", input("a", signed(8)).lt(input("b", signed(8))));
    });
    assert_snapshot!(text, @r"
    r0: i8 = input
    r1: i8 = input
    v0: i8 = xor r0, 128
    v1: i8 = xor r1, 128
    v2: i1 = lt v0, v1
    signals r0, r1, v2
    ");
}

#[test]
fn edges_get_flags_and_an_asynchronous_reset_also_acts_at_the_edge() {
    let text = lowered(&[], || {
        let (data, domain) = (input("data", unsigned(8)), Domain::new("clk"));
        let domain = domain.reset_pin("reset_n", Reset::AsyncLow);
        let first = domain.run(|| Reg::with_reset(unsigned(8).literal(5)));
        let second = domain.falling().run(|| Reg::new(unsigned(8)));
        first.set(data);
        second.set(first.crossing("test"));
        output("out", second);
    });
    assert_snapshot!(text, @r"
    r0: i8 = input
    r1: i1 = input
    r2: i1 = input
    r3: i1 = input
    r4: i8 = register next=v1 edge=r2 load=v0 value=5 init=5
    r5: i8 = register next=r4 edge=r3
    v0: i1 = xor r1, 1
    v1: i8 = select r1, r0, 5
    signals r0, r1, r4, r5
    ");
}

#[test]
fn a_memory_has_write_ports_and_a_register_for_each_read_port() {
    let text = lowered(&[], || {
        let (memory, address) = (Memory::new(unsigned(8), 4), input("address", unsigned(2)));
        memory.write(address, input("data", unsigned(8)), input("halves", unsigned(2)));
        output("word", memory.read_if(address, input("reads", bit())));
    });
    assert_snapshot!(text, @r"
    r0: i2 = input
    r1: i8 = input
    r2: i2 = input
    r3: i1 = input
    r4: i8 = register next=v0 enable=r3
    m0: i8 = memory depth=4
      write address=r0 data=r1 mask=v8 enable=v2
    v0: i8 = read m0, r0
    v1: i1 = eq r2, 0
    v2: i1 = xor v1, 1
    v3: i1 = copy r2
    v4: i4 = select v3, 15, 0
    v5: i1 = shr r2, 1
    v6: i4 = select v5, 15, 0
    v7: i8 = shl v6, 4
    v8: i8 = or v4, v7
    signals r0, r1, r2, r3, r4
    ");
}

#[test]
fn an_assertion_becomes_a_count_of_failures_and_an_alarm() {
    let text = lowered(&[], || {
        let ok = input("ok", bit());
        assert(ok, "it is set");
        output("out", ok);
    });
    assert_snapshot!(text, @r"
    r0: i1 = input
    r1: i64 = register next=v1 enable=v0
    r2: i1 = register next=v0
    v0: i1 = xor r0, 1
    v1: i64 = add r1, 1
    signals r0, r1
    alarms r2
    ");
}

#[module]
fn accumulator(step: Signal) -> Signal {
    let total = Reg::new(unsigned(8));
    total.set((total ^ step) + step);
    *total
}

fn chain() {
    output("out", (0..4).fold(input("step", unsigned(8)), |step, _| accumulator(step)));
}

#[test]
fn instances_become_lanes() {
    assert_snapshot!(lowered(&[], chain), @r"
    r0: i8 = input
    r1: i8x4 = register next=v6
    v0: i8 = gather r1[0]
    v1: i8 = gather r1[1]
    v2: i8 = gather r1[2]
    v3: i8 = gather r1[3]
    v4: i8x4 = gather r0, r1[0], r1[1], r1[2]
    v5: i8x4 = xor r1, v4
    v6: i8x4 = add v4, v5
    signals r0, v0, v1, v2, v3, v4, r1
    ");
}

#[test]
fn without_grouping_each_instance_has_its_own_logic() {
    assert_snapshot!(lowered(&["group-lanes"], chain), @r"
    r0: i8 = input
    r1: i8 = register next=v1
    r2: i8 = register next=v3
    r3: i8 = register next=v5
    r4: i8 = register next=v7
    v0: i8 = xor r0, r1
    v1: i8 = add r0, v0
    v2: i8 = xor r1, r2
    v3: i8 = add r1, v2
    v4: i8 = xor r2, r3
    v5: i8 = add r2, v4
    v6: i8 = xor r3, r4
    v7: i8 = add r3, v6
    signals r0, r1, r2, r3, r4, r0, r1, r1, r2, r2, r3, r3, r4
    ");
}

#[test]
fn folding_can_be_switched_off() {
    let describe = || {
        output("out", input("a", unsigned(8)) + 0);
    };
    assert!(!lowered(&[], describe).contains("add"));
    assert!(lowered(&["constant-folding"], describe).contains("add r0, 0"));
}
