//! The hardware under a plain testbench, without the rig.

use cyclane_designs::mlp::Activation::{Relu, Tanh};
use cyclane_designs::mlp::{self, Format, Lanes, Network, Settings, registers};
use cyclane_hdl::axi::AxiStream;
use cyclane_hdl::prelude::*;
use cyclane_hdl::registers::Field;
use cyclane_ip::job::Outcome;
use cyclane_testbench::Testbench;
use cyclane_testbench::axi::DramSettings;

use crate::Case;

#[test]
fn a_load_in_a_stream_of_rows_comes_between_two_of_them() {
    let settings = Settings { format: Format::F32, lanes: Lanes::Shared(2), ..Settings::default() };
    let old = Case::seeded(&[5, 4, 3], &[Relu], 16, &settings);
    let new = Case::new(Network::seeded(old.network.shape(), 9), old.rows.clone(), &settings);
    let results = Testbench::new(&old.netlist()).run(async |tb| {
        tb.reset("aresetn", false, 4).await;
        let (source, sink) = (tb.packet_source("s_axis").stalls(0.5), tb.packet_sink("m_axis"));
        let (dram, control) =
            (tb.dram(&["m_axi"], DramSettings::default()), tb.axi_master("s_axi_control"));
        old.packets().into_iter().for_each(|packet| source.queue(packet));
        let mut results = Vec::new();
        for (case, rows) in [(&old, 2), (&new, 14)] {
            dram.write(0, &case.parameters.image(&case.plan).unwrap());
            control.write(registers::START.offset as u64, &[1, 0, 0, 0]).await.unwrap();
            for _ in 0..rows {
                results.push(case.decode(&tb.within(2_000, sink.recv()).await));
            }
        }
        results
    });
    let [old, new] = [old, new]
        .map(|case| Vec::from_iter(case.expected().outputs.outer_iter().map(|row| row.to_vec())));
    let before = results.iter().zip(&old).take_while(|(result, old)| result == old).count();
    assert!((3..12).contains(&before), "{before}");
    assert_eq!(results[before..], new[before..]);
}

#[test]
fn an_abort_of_a_load_that_waits_for_rows_keeps_them_and_the_old_weights() {
    let case = Case::seeded(&[5, 4, 3], &[Relu], 40, &Settings::default());
    Testbench::new(&case.netlist()).run(async |tb| {
        tb.reset("aresetn", false, 4).await;
        let (dram, control) =
            (tb.dram(&["m_axi"], DramSettings::default()), tb.axi_master("s_axi_control"));
        let command = async |field: Field, cycles| {
            control.write(field.offset as u64, &[1 << field.shift, 0, 0, 0]).await.unwrap();
            tb.cycles(cycles).await;
            let status = control.read(registers::OUTCOME.offset as u64, 4).await.unwrap();
            Outcome::from_bits(status[0].into())
        };
        dram.write(0, &case.parameters.image(&case.plan).unwrap());
        assert_eq!(command(registers::START, 300).await, Outcome::Done);
        dram.write(0, &[0; 64]);

        // No result is taken, so the rows that were begun cannot finish.
        case.packets().into_iter().for_each(|packet| tb.packet_source("s_axis").queue(packet));
        tb.cycles(50).await;
        assert_eq!(command(registers::START, 500).await, Outcome::Running);
        assert_eq!(command(registers::ABORT, 5).await, Outcome::Aborted);
        for expected in case.expected().outputs.rows() {
            let packet = tb.within(500, tb.packet_sink("m_axis").recv()).await;
            assert_eq!(case.decode(&packet), expected.to_vec());
        }
    });
}

#[test]
fn a_network_is_a_part_of_another_design() {
    let case = Case::seeded(
        &[4, 6, 3],
        &[Tanh],
        5,
        &Settings { output_width: Some(1), ..Settings::default() },
    );
    let build = |bits| {
        Netlist::build("user", || {
            let inputs = input("x", AxiStream::of(unsigned(bits))).stream();
            let results = mlp::inference(&case.plan, &case.parameters, inputs);
            output("y", results.map(|beat| beat.data));
        })
    };
    Testbench::new(&build(16).unwrap()).run(async |tb| {
        let (source, sink) = (tb.packet_source("x"), tb.sink::<u16>("y"));
        case.packets().into_iter().for_each(|packet| source.queue(packet));
        for &expected in &case.expected().outputs {
            assert_eq!(case.parameters.decode_output(sink.recv().await.into()), expected);
        }
    });
    assert_eq!(build(32).unwrap_err().message(), "this network takes words of 16 bits, not 32");
}
