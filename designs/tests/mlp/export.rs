//! The Verilog, under outside tools.

use cyclane_designs::mlp::Activation::{Relu, Sigmoid, Tanh};
use cyclane_designs::mlp::{Across, Format, Lanes, Settings, Split, registers};
use cyclane_sim::Clock;
use cyclane_testbench::axi::DramSettings;
use cyclane_testbench::{Cable, Partner, Testbench, lint};

use crate::Case;

/// Loads the weights and sends the rows by the pins alone, with Icarus beside the simulation.
fn check_in_icarus(case: &Case) {
    let (netlist, settings) = (case.netlist(), case.plan.settings());
    let pin = |name: &str| format!("{}{name}", if settings.boards > 1 { "board0_" } else { "" });
    let mut bench = Testbench::new(&netlist).lockstep(Partner::Icarus);
    if settings.boards > 1 {
        bench = bench.clock("board1_aclk", Clock::default().ppm(100.0).degrees(70.0));
    }
    bench.run(async |tb| {
        if settings.boards > 1 {
            tb.input("board1_aresetn").set(true);
            tb.cable(
                &Cable::new(5),
                [("board0_link1", "board0_aclk"), ("board1_link0", "board1_aclk")],
            );
        }
        tb.reset(&pin("aresetn"), false, 4).await;
        let (source, sink) =
            (tb.packet_source(&pin("s_axis")), tb.packet_sink(&pin("m_axis")).stalls(0.3));
        case.packets().into_iter().for_each(|packet| source.queue(packet));
        if !case.has_fixed_weights {
            let image = case.parameters.image(&case.plan).unwrap();
            tb.dram(&[&pin("m_axi")], DramSettings::default()).write(0, &image);
            let control = tb.axi_master(&pin("s_axi_control"));
            control.write(registers::START.offset as u64, &[1, 0, 0, 0]).await.unwrap();
        }
        for expected in case.expected().outputs.rows() {
            let packet = tb.within(5_000, sink.recv()).await;
            assert_eq!(case.decode(&packet), expected.to_vec());
        }
    });
}

fn cases() -> [Case; 2] {
    let linked = Settings {
        boards: 2,
        link_lanes: 2,
        lanes: Lanes::Shared(5),
        split: Split::Even,
        ..Settings::default()
    };
    let (format, across, lanes) = (Format::F32, Across::Inputs, Lanes::PerLayer(vec![2]));
    [
        Case::seeded(&[3, 7, 2, 23], &[Sigmoid, Tanh, Relu], 3, &linked),
        Case::seeded(
            &[4, 3, 3],
            &[Sigmoid],
            3,
            &Settings { format, across, lanes, ..Settings::default() },
        )
        .fixed(),
    ]
}

#[test]
#[ignore = "needs Icarus"]
fn icarus_agrees_in_every_cycle() {
    cases().iter().for_each(check_in_icarus);
}

#[test]
#[ignore = "needs Verilator"]
fn verilator_finds_no_fault() {
    cases().iter().for_each(|case| lint(&case.netlist()).unwrap());
}
