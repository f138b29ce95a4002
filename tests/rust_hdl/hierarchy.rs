//! What an import keeps of names, modules and clocks, and imports inside the builder's designs.

use cyclane::hdl::{Domain, Netlist, input, output, unsigned};
use cyclane::rust_hdl::prelude::*;
use cyclane::rust_hdl::{import, instantiate};
use cyclane::testbench::Testbench;

/// Passes the clock on, which takes rust-hdl's simulator several rounds.
#[derive(LogicBlock, Default)]
struct Stage {
    clock: Signal<In, Clock>,
    clock_out: Signal<Out, Clock>,
    d: Signal<In, Bits<8>>,
    q: Signal<Out, Bits<8>>,
    held: DFF<Bits<8>>,
}

impl Logic for Stage {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, held);
        self.clock_out.next = self.clock.val();
        self.held.d.next = self.d.val();
        self.q.next = self.held.q.val();
    }
}

#[derive(LogicBlock, Default)]
struct Line {
    clock: Signal<In, Clock>,
    d: Signal<In, Bits<8>>,
    q: Signal<Out, Bits<8>>,
    stages: [Stage; 4],
}

impl Logic for Line {
    #[hdl_gen]
    fn update(&mut self) {
        self.stages[0].clock.next = self.clock.val();
        self.stages[0].d.next = self.d.val();
        for i in 1..4 {
            self.stages[i].clock.next = self.stages[i - 1].clock_out.val();
            self.stages[i].d.next = self.stages[i - 1].q.val();
        }
        self.q.next = self.stages[3].q.val();
    }
}

#[test]
fn equal_blocks_are_one_module_and_keep_their_names() {
    let netlist = import("line", &Line::default()).unwrap();
    let modules = netlist.modules().iter().map(|module| module.name.as_str());
    assert_eq!(Vec::from_iter(modules), ["stages", "line"]);
    let instances = netlist.top().instances.iter().map(|instance| instance.name.as_str());
    assert_eq!(Vec::from_iter(instances), ["stages_0", "stages_1", "stages_2", "stages_3"]);
}

#[test]
fn data_moves_one_register_a_cycle_where_the_clock_passes_through_blocks() {
    Testbench::new(&import("line", &Line::default()).unwrap()).run(async |tb| {
        for cycle in 0..20u8 {
            tb.input("d").set(cycle);
            tb.edge().await;
            tb.signal("stages_1.held").expect(cycle.saturating_sub(2));
            tb.output("q").expect(cycle.saturating_sub(4));
        }
    });
}

#[test]
fn a_block_is_an_instance_in_a_design_of_the_builder() {
    let netlist = Netlist::build("top", || {
        let line = instantiate("u_line", &Line::default());
        line.input("d").set(input("x", unsigned(8)) + 1);
        output("y", line.output("q"));
    });
    Testbench::new(&netlist.unwrap()).run(async |tb| {
        tb.input("x").set(41u8);
        tb.cycles(5).await;
        tb.output("y").expect(42u8);
    });
}

#[test]
fn a_crossing_inside_an_import_is_a_warning() {
    let netlist = import("top", &VectorSynchronizer::<Bits<8>>::default()).unwrap();
    let warnings = netlist.warnings().join("\n");
    assert!(warnings.contains("on clock `clock_out` samples"), "{warnings}");
    assert_eq!(import("line", &Line::default()).unwrap().warnings(), [""; 0]);
}

#[test]
fn a_crossing_into_an_import_is_refused() {
    let error = Netlist::build("top", || {
        let line = instantiate("u_line", &Line::default());
        line.input("d").set(Domain::new("other").run(|| input("x", unsigned(8))));
        output("y", line.output("q"));
    });
    let error = error.unwrap_err().to_string();
    assert!(error.contains("of clock `other`"), "{error}");
}

#[derive(LogicBlock, Default)]
struct TwoBuffers {
    bus: Signal<InOut, Bits<4>>,
    enables: Signal<In, Bits<2>>,
    first: TristateBuffer<Bits<4>>,
    second: TristateBuffer<Bits<4>>,
}

impl Logic for TwoBuffers {
    #[hdl_gen]
    fn update(&mut self) {
        Signal::<InOut, Bits<4>>::link(&mut self.bus, &mut self.first.bus);
        Signal::<InOut, Bits<4>>::link(&mut self.bus, &mut self.second.bus);
        self.first.write_data.next = 3.into();
        self.second.write_data.next = 5.into();
        self.first.write_enable.next = self.enables.val().get_bit(0);
        self.second.write_enable.next = self.enables.val().get_bit(1);
    }
}

#[test]
fn buffers_take_turns_on_a_pin_and_a_fight_is_reported() {
    let netlist = import("pair", &TwoBuffers::default()).unwrap();
    let mut sim =
        cyclane::sim::Simulator::new(&netlist, cyclane::sim::Engine::Interpreted).unwrap();
    let (enables, driven) = (sim.input("enables").unwrap(), sim.output::<u8>("bus_out").unwrap());
    for (enable, value) in [(1u8, 3), (2, 5)] {
        sim.set(enables, enable);
        sim.step();
        assert_eq!((sim.get(driven), sim.violation_count()), (value, 0));
    }
    sim.set(enables, 3);
    sim.step();
    let fight = sim.take_violations()[0].to_string();
    assert!(fight.contains("`pair.first.bus` drives 3, `pair.second.bus` drives 5"), "{fight}");
}
