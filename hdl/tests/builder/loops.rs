//! Loops are judged bit by bit and through the hierarchy.

use cyclane_hdl::prelude::*;
use insta::assert_snapshot;

/// The refusal of `describe`, with the text of each line that it names.
fn refusal(describe: impl FnOnce()) -> String {
    let error = Netlist::build("top", describe).unwrap_err();
    let with_text = |step: &str| match step.split_once(concat!(" (", file!(), ":")) {
        Some((name, line)) => {
            let line: usize = line.trim_end_matches(')').parse().unwrap();
            format!("{name} | {}\n", include_str!("loops.rs").lines().nth(line - 1).unwrap().trim())
        }
        None => format!("{step}\n"),
    };
    error.message().lines().map(with_text).collect()
}

fn ports(netlist: &Netlist, module: usize) -> String {
    let module = &netlist.modules()[module];
    Vec::from_iter(module.inputs.iter().chain(&module.outputs).map(|port| &*port.name)).join(" ")
}

#[module]
fn invert(x: Signal) -> Signal {
    !x
}

#[test]
fn a_true_loop_is_refused_with_its_bits_and_lines() {
    #[module]
    fn increment(x: Signal) -> Signal {
        x + 1
    }
    #[hardware]
    fn design() {
        let before = Wire::new(unsigned(4));
        let after = increment(*before);
        let turned = cat([after.bit(2), input("low", unsigned(2)), after.bit(1)]);
        before.set(turned);
    }
    assert_snapshot!(refusal(design), @r#"
    a combinational loop runs through these signals; break it with a register:
      `before[0]` | let before = Wire::new(unsigned(4));
      `u_after.x[0]` | let after = increment(*before);
      `u_after.out[1]` | x + 1
      `after[1]` | let after = increment(*before);
      `turned[0]` | let turned = cat([after.bit(2), input("low", unsigned(2)), after.bit(1)]);
    "#);
}

#[test]
fn each_kind_of_dependency_closes_a_loop() {
    // Each makes bit 1 of its result follow bit 1 of its operand.
    let cases: [fn(Signal) -> Signal; 9] = [
        |x| x,
        |x| x & 2,
        |x| x | 1,
        |x| -(x >> 1),
        |x| (x << 2) >> input("by", unsigned(2)),
        |x| input("y", x) << x.bit(1),
        |x| mux(x.any(), input("y", x), 3),
        |x| x.bit(1).as_signed().widen(4).as_unsigned(),
        |x| Memory::new(x, 16).with_contents([x.literal(1)]).read_async(x),
    ];
    for (index, case) in cases.into_iter().enumerate() {
        let message = refusal(|| {
            let word = Wire::new(unsigned(4));
            word.set(invert(case(*word)) & 2);
        });
        assert!(message.starts_with("a combinational loop"), "{index}: {message}");
    }
}

#[test]
fn a_word_is_cut_between_its_fields_and_equal_children_stay_equal() {
    let netlist = Netlist::build("top", || {
        for lane in 0..3 {
            let word = Wire::new(unsigned(101));
            let data = input(&format!("data{lane}"), unsigned(100));
            word.set(invert(cat([word.low(100).any(), data])));
            output(&format!("word{lane}"), word);
        }
    });
    let netlist = netlist.unwrap();
    assert_eq!(Vec::from_iter(netlist.modules().iter().map(|own| &*own.name)), ["invert", "top"]);
    assert_eq!(ports(&netlist, 0), "x_99_0 x_100 out_99_0 out_100");
}

#[test]
fn an_instance_off_the_loop_keeps_its_ports() {
    let netlist = Netlist::build("top", || {
        let word = Wire::new(unsigned(2));
        word.set(invert(cat([word.bit(0), input("first", bit())])));
        output("y", invert(*word));
    });
    let netlist = netlist.unwrap();
    assert_eq!([0, 1].map(|module| ports(&netlist, module)), ["x out", "x_0 x_1 out_0 out_1"]);
}

#[test]
fn a_black_box_keeps_its_ports_whole() {
    let message = refusal(|| {
        let word = Wire::new(unsigned(2));
        let model = || output("O", !input("I", unsigned(2)));
        let part = BlackBox::new("INV2").model(model).unwrap().instantiate("part");
        part.input("I").set(cat([word.bit(0), input("first", bit())]));
        word.set(part.output("O"));
    });
    assert!(message.contains("`part.I["), "{message}");
}

#[test]
fn the_longest_chain_takes_a_few_nodes_for_each_bit() {
    const WIDTH: usize = 1 << 14;
    let netlist = Netlist::build("top", || {
        let sum = Wire::new(unsigned(WIDTH));
        sum.set(invert(*sum << 1) + input("x", sum.zeroed()));
        output("sum", sum);
    });
    let nodes: usize = netlist.unwrap().modules().iter().map(|own| own.nodes.len()).sum();
    assert!((WIDTH..20 * WIDTH).contains(&nodes), "{nodes}");
}

#[test]
fn a_crossing_is_still_seen_through_a_split_child() {
    let message = refusal(|| {
        let (word, far) = (Wire::new(unsigned(2)), Domain::new("far").run(|| input("a", bit())));
        word.set(invert(cat([word.bit(0), far])));
        Reg::new(bit()).set(word.bit(1));
    });
    assert!(message.contains("samples the pin `a` of clock `far`"), "{message}");
}

#[test]
fn a_loop_past_the_limit_is_refused() {
    let message = refusal(|| {
        let word = Wire::new(unsigned(1 << 16));
        word.set((0..1 << 10).fold(*word << 1, |value, _| !value));
    });
    assert!(message.contains("apparent loop of more than 67108864 bits"), "{message}");
}

#[test]
fn a_field_that_both_choices_share_does_not_follow_the_select() {
    let netlist = Netlist::build("top", || {
        let (pair, valid) = (Wire::new([bit(); 2]), input("valid", bit()));
        pair.set(mux(pair[0], [valid, input("a", bit())], [valid, input("b", bit())]));
        output("y", pair);
    });
    assert!(netlist.unwrap().to_string().contains("? a : b"));
}
