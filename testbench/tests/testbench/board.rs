//! A board's streams, and its checkpoints.

use std::path::Path;

use cyclane_hdl::axi::{Axi4Lite, AxiStream};
use cyclane_hdl::prelude::*;
use cyclane_hdl::{Bus, BusError};
use cyclane_sim::{Engine, Simulator};
use cyclane_testbench::axi::{
    Board, Checkpoints, DramSettings, LinkEnd, PacketSink, PacketSource, Stepper,
};
use cyclane_testbench::{Cable, Checkpoint, CheckpointError, Error, Stalls};

use crate::{build, stage};

struct Saving(Simulator, Checkpoints);

impl Stepper for Saving {
    fn sim(&mut self) -> &mut Simulator {
        &mut self.0
    }

    fn step(&mut self) -> Result<(), Error> {
        Stepper::step(&mut self.0)
    }

    fn checkpoints(&mut self) -> Option<&mut Checkpoints> {
        Some(&mut self.1)
    }
}

/// A board that adds 1 to each byte of a stream, and raises its interrupt while it offers 255.
fn board(checkpoints: Checkpoints) -> Board<Saving> {
    let netlist = build(|| {
        Domain::new("aclk").reset_pin("aresetn", Reset::SyncLow).run(|| {
            output("m_axi", input("s_axi_control", Axi4Lite::of(12)));
            let bytes = input("s_axis", AxiStream::of(unsigned(8))).stream();
            let results = stage(bytes.map(|byte| byte + 1), true);
            output("irq", results.valid & results.data.eq(255));
            output("m_axis", AxiStream::new(results));
        });
    });
    let sim = Simulator::new(&netlist, Engine::Interpreted).unwrap();
    Board::new(Saving(sim, checkpoints), DramSettings::default()).unwrap()
}

/// A packet if one came, with the cycle and the beats so far.
type Arrival = (Option<Vec<u8>>, u64, u64);

/// Each result of `bytes` under stalls.
fn run(checkpoints: Checkpoints, bytes: &[u8]) -> Result<Vec<Arrival>, Error> {
    let mut board = board(checkpoints);
    let mut source = PacketSource::new(board.sim(), "s_axis", 1)?;
    let mut sink = PacketSink::new(board.sim(), "m_axis", 1)?;
    source.set_stalls(Stalls::rate(0.5));
    sink.set_stalls(Stalls::rate(0.5));
    let (source, sink) = (board.attach_saved(0, source), board.attach_saved(0, sink));
    board.send(source, bytes.iter().map(|&byte| vec![byte]).collect())?;
    let mut next = || {
        let packet = board.receive(sink, 5_000)?;
        Ok((packet, board.cycles(), board.ask(sink, |sink| sink.beats())?))
    };
    (0..=bytes.len()).map(|_| next()).collect()
}

fn saving(file: &Path, cycle: u64) -> Checkpoints {
    let mut own = Checkpoints::default();
    (own.file, own.stop_at) = (file.into(), Some(cycle));
    own
}

fn resuming(file: &Path) -> Checkpoints {
    let mut own = Checkpoints::default();
    own.resume(Checkpoint::read(file).unwrap()).unwrap();
    own
}

#[test]
fn streams_resume_with_the_same_packets_in_the_same_cycles() {
    let bytes = Vec::from_iter(0..20);
    let whole = run(Checkpoints::default(), &bytes).unwrap();
    let expected = (1..=20).map(|byte| Some(vec![byte])).chain([None]);
    assert!(whole.iter().map(|(packet, ..)| packet.clone()).eq(expected));
    assert_eq!(whole[20].1, whole[19].1 + 5_000);

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("run.checkpoint");
    for cycle in [0, 20, 41, 1_000] {
        let stopped = run(saving(&file, cycle), &bytes);
        assert!(matches!(stopped, Err(Error::Checkpoint(CheckpointError::Paused { .. }))));
        assert_eq!(run(resuming(&file), &bytes).unwrap(), whole, "from cycle {cycle}");
    }
    let other = run(resuming(&file), &[7; 20]);
    assert!(matches!(other, Err(Error::Checkpoint(CheckpointError::OtherJob(_)))));
}

#[test]
fn an_interrupt_ends_the_wait_for_a_packet() {
    let (packet, cycle, _) = run(Checkpoints::default(), &[254]).unwrap().remove(0);
    assert!(packet.is_none() && cycle < 100, "{packet:?} in cycle {cycle}");
}

#[test]
fn a_model_that_cannot_be_saved_is_not_left_out_of_a_checkpoint() {
    let folder = tempfile::tempdir().unwrap();
    let mut board = board(saving(&folder.path().join("run.checkpoint"), 0));
    let sink = PacketSink::new(board.sim(), "m_axis", 1).unwrap();
    board.attach(0, sink);
    assert!(matches!(board.run(1), Err(Error::Checkpoint(CheckpointError::Impossible(_)))));
}

/// What two FPGAs on two threads make of all the bits that their noisy cables carry in 300 cycles. One
/// cable joins them, and another joins two ports of the first.
fn linked(checkpoints: Checkpoints, delay: usize) -> Result<u32, Error> {
    let netlist = build(|| {
        Domain::new("aclk").reset_pin("aresetn", Reset::SyncLow).run(|| {
            output("m_axi", input("s_axi_control", Axi4Lite::of(12)));
            let sum = Reg::with_reset(unsigned(20));
            let [far, left, right] = ["far", "left", "right"].map(|port| {
                output(&format!("{port}_tx_0"), *sum);
                input(&format!("{port}_rx_0"), unsigned(20))
            });
            sum.set(sum + far + left + right + 1);
        });
    });
    let sim = || Simulator::new(&netlist, Engine::Interpreted);
    let mut board = Board::new(Saving(sim()?, checkpoints), DramSettings::default())?;
    board.add_thread(sim()?, &[""])?;
    let end = |(fpga, port): (usize, &str)| LinkEnd {
        fpga,
        port: port.into(),
        sends_on: "aclk".into(),
        receives_on: "aclk".into(),
    };
    let noisy = |delay| Cable { bit_error_rate: 0.01, ..Cable::new(delay) };
    board.connect(&noisy(delay), [(0, "far"), (1, "far")].map(end))?;
    board.connect(&noisy(3), [(0, "left"), (0, "right")].map(end))?;
    (0..3).try_for_each(|_| board.run(100))?;
    let sum = board.sim().output("far_tx_0")?;
    Ok(board.sim().get(sum))
}

#[test]
fn linked_fpgas_resume_with_the_bits_in_their_cables() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("run.checkpoint");
    let stopped = linked(saving(&file, 100), 5);
    assert!(matches!(stopped, Err(Error::Checkpoint(CheckpointError::Paused { .. }))));
    assert_eq!(linked(resuming(&file), 5).unwrap(), linked(Checkpoints::default(), 5).unwrap());
    let longer = linked(resuming(&file), 6);
    assert!(matches!(longer, Err(Error::Checkpoint(CheckpointError::OtherJob(_)))));
}

/// What a host finds and does before its job. The board's registers are words of its DRAM.
#[derive(Clone, Copy)]
struct SetUp {
    shape: u8,
    data: u8,
    writes: &'static [(u64, u32)],
}

const SAVED: SetUp = SetUp { shape: 4, data: 1, writes: &[(0x20, 5), (0x9c, 6), (0x00, 1)] };

/// Runs a job, and returns why checkpoints have stopped it, if they have.
fn job(checkpoints: Checkpoints, set_up: SetUp) -> Option<CheckpointError> {
    let mut board = board(checkpoints);
    board.dram().memory().write(0x40, &[set_up.shape]);
    let mut host = || -> Result<(), BusError> {
        board.read_register(0x40)?;
        board.write_memory(0x100, &[set_up.data; 8])?;
        set_up.writes.iter().try_for_each(|&(at, value)| board.write_register(at, value))?;
        (0..2).try_for_each(|_| Ok(board.run(500)?))
    };
    let BusError::Board(error) = host().err()? else { panic!("the bus has failed") };
    let Error::Checkpoint(cause) = *error.downcast().unwrap() else {
        panic!("the board has failed")
    };
    Some(cause)
}

/// The verdict on each of `set_ups`, as a rerun of [`SAVED`] that was saved from `cycle` on.
fn reruns<const N: usize>(cycle: u64, set_ups: [SetUp; N]) -> [Option<CheckpointError>; N] {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("run.checkpoint");
    assert!(matches!(job(saving(&file, cycle), SAVED), Some(CheckpointError::Paused { .. })));
    set_ups.map(|set_up| {
        let mut own = Checkpoints::default();
        own.rerun(Checkpoint::read(&file).unwrap(), 0x20..0xa0).unwrap();
        job(own, set_up)
    })
}

#[test]
fn a_rerun_without_an_origin_is_held_against_the_saved_set_up() {
    let reordered = SetUp { writes: &[(0x9c, 6), (0x20, 5), (0x00, 1)], ..SAVED };
    let newer_registers = SetUp { writes: &[(0x20, 5), (0x9c, 6), (0xa0, 7), (0x1c, 2)], ..SAVED };
    assert_eq!(reruns(500, [SAVED, reordered, newer_registers]), [None, None, None]);

    let others = [
        SetUp { shape: 8, ..SAVED },
        SetUp { data: 2, ..SAVED },
        SetUp { writes: &[(0x20, 9)], ..SAVED },
        SetUp { writes: &[(0x9c, 9)], ..SAVED },
    ];
    let [hardware, host] =
        ["its design differs, or had other settings", "its host did something else"];
    let refusals = [hardware, host, host, host].map(|why| Some(CheckpointError::OtherJob(why)));
    assert_eq!(reruns(500, others), refusals);
}

#[test]
fn a_checkpoint_from_amid_the_settings_says_nothing_against_the_later_ones() {
    // It is saved between the first two writes.
    let reordered = SetUp { writes: &[(0x9c, 6), (0x20, 5)], ..SAVED };
    let [reordered, other] = reruns(100, [reordered, SetUp { data: 2, ..SAVED }]);
    assert_eq!(reordered, None);
    assert!(matches!(other, Some(CheckpointError::OtherJob(_))));
}
