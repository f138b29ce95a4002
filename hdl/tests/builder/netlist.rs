//! A netlist's text form, and the walks over it.

use cyclane_hdl::netlist::{InstanceTree, Module, NodeId, Occurrence, Reader};
use cyclane_hdl::prelude::*;
use cyclane_hdl::{Meaning, output_clock};
use insta::assert_snapshot;

fn build(describe: impl FnOnce()) -> Netlist {
    Netlist::build("top", describe).unwrap()
}

#[test]
fn every_operation_prints() {
    #[hardware]
    fn design() {
        let (a, b) = (input("a", unsigned(8)), input("b", signed(4)));
        let product = b.widening_mul(-b).meaning(Meaning::Fixed { fraction: 3 });
        let shifted = (a << 1) ^ (!a >> a.leading_zeros());
        let flags = cat([a.any(), a.all(), a.parity(), a.lt(9)]).attribute("keep", "true");
        output("chosen", mux(flags.bit(2), product, b.widen(8)) - shifted.as_signed());
        output("odd name", a.crossing("it is \"static\""));
    }
    assert_snapshot!(build(design));
}

#[test]
fn state_and_checks_print() {
    #[derive(State)]
    enum Phase {
        Idle,
        Busy,
    }

    #[hardware]
    fn design() {
        let (start, address) = (input("start", bit()), input("address", unsigned(2)));
        let phase = Fsm::new(Phase::Idle);
        when(start, || phase.go(Phase::Busy)).otherwise(|| phase.go(Phase::Idle));
        let table = Memory::new(unsigned(16), 3).with_contents([1, 0xbeef]);
        let table = table.attribute("ram_style", "block");
        let peeked = table.read_async(address);
        let word = table.read_write(address, peeked, address, start, ReadDuringWrite::WriteFirst);
        when(start, || _ = assert(address.ne(3), "it is inside").showing("address", address));
        cover(phase.is(Phase::Busy), "it is busy");
        output("word", word);
    }
    let late = || Domain::new("aclk").reset_pin("aresetn", Reset::AsyncLow).falling().run(design);
    assert_snapshot!(build(late));
}

#[module]
fn square(x: Signal) -> Signal {
    (x * x).reg()
}

#[hardware]
fn hierarchy() {
    let pipeline = Pipeline::new(input("valid", bit()), input("enable", bit()));
    let squared = square(pipeline.enter(input("x", unsigned(8))));
    let (done, value) = pipeline.leave(squared);
    output("level", inout("pad", value, done));
    output_clock("forwarded", Domain::current().falling());
}

#[test]
fn instances_pipelines_and_pads_print() {
    assert_snapshot!(build(hierarchy));
}

#[test]
fn a_black_box_prints_its_primitive_and_its_model() {
    let buffer = BlackBox::new("BUF").clock("C").parameter("MODE", "fast");
    assert_snapshot!(buffer.model(|| output("O", input("I", bit()))).unwrap());
}

fn id(module: &Module, name: &str) -> NodeId {
    module.indexed_nodes().find(|(_, node)| node.name.as_deref() == Some(name)).unwrap().0
}

#[test]
fn every_kind_of_reader_is_found() {
    #[module]
    fn pass(x: Signal) -> Signal {
        x
    }

    #[hardware]
    fn design() {
        let x = input("x", bit());
        let inverse = !x;
        let held = Domain::current().reset_by(x, Reset::SyncLow).run(|| Reg::with_reset(bit()));
        when(x, || held.set(inverse));
        Memory::new(bit(), 2).write(x, inverse, inverse);
        assert(x, "it is high").showing("x", x);
        output("y", (pass(x), x));
    }
    let netlist = build(design);
    let (top, edge) = (netlist.top(), Default::default());
    let expected = [
        Reader::Logic(id(top, "inverse")),
        Reader::Reset(id(top, "held"), edge, Reset::SyncLow),
        Reader::Register(id(top, "held"), edge),
        Reader::MemoryPort(0, 0, edge),
        Reader::Instance(0, 0),
        Reader::Output(1),
        Reader::Check(0),
        Reader::Report(0),
    ];
    assert_eq!(top.readers()[id(top, "x").index()], expected);
}

#[test]
fn a_walk_crosses_ports_and_knows_the_tops_clock() {
    let netlist = build(|| {
        output("first", input("other", bit()).synchronize());
        Domain::new("second").without_reset().run(hierarchy);
    });
    let (top, mut tree) = (netlist.top(), InstanceTree::new(&netlist));
    let (child, node) = tree.port_driver(Occurrence::TOP, top.instances[0].outputs[0]).unwrap();
    let square = tree.module(child);
    assert_eq!(tree.top_clock(child, square.launching_edge(node).unwrap().clock), Some(1));
    assert_eq!(tree.port_driver(child, id(square, "x")), Some((Occurrence::TOP, id(top, "x"))));
    assert_eq!(tree.port_driver(Occurrence::TOP, id(top, "x")), None);
}

#[test]
fn renamed_modules_stay_distinct() {
    let mut netlist = build(hierarchy);
    netlist.rename_modules(|_| "same".to_owned());
    netlist.verify().unwrap();
    assert_eq!((&*netlist.modules()[0].name, &*netlist.top().name), ("same_1", "same"));
}
