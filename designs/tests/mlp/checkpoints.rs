//! Runs that are saved and resumed.

use cyclane_accel::Host;
use cyclane_designs::mlp::Activation::Relu;
use cyclane_designs::mlp::{self, Conditions, Inferences, Lanes, Rig, Settings, Split};
use cyclane_sim::{Engine, Simulator};
use cyclane_testbench::axi::Checkpoints;
use cyclane_testbench::{Checkpoint, CheckpointError, Stalls};

use crate::Case;

/// The results, and the cycles at the end of the load and of the run.
fn run(
    case: &Case,
    conditions: Conditions,
    checkpoints: &mut Checkpoints,
) -> Result<(Inferences, [u64; 2]), mlp::Error> {
    let mut sim = Simulator::new(&case.netlist(), Engine::Interpreted)?;
    let step = &mut |sim: &mut Simulator, _| {
        sim.step();
        Ok(())
    };
    let host = Host::new(&mut sim, step).with_checkpoints(checkpoints);
    let mut rig = Rig::new(host, &case.plan, conditions)?;
    rig.start(&case.parameters)?;
    let loaded = rig.board.cycles();
    Ok((rig.infer(&case.parameters, case.rows.view())?, [loaded, rig.board.cycles()]))
}

/// Stops in the load, while the timeline records, and among the later rows.
fn check(settings: Settings, bit_error_rate: f64) {
    let case =
        Case::seeded(&[4, 6, 12], &[Relu], 8, &Settings { lanes: Lanes::Shared(2), ..settings });
    // The first wait for the load ends after 4,096 cycles, just as the image begins to arrive.
    let (dram_latency, stalls) = (4_065, Stalls::rate(0.2));
    let conditions = Conditions { dram_latency, bit_error_rate, stalls, ..Conditions::default() };
    let whole = run(&case, conditions, &mut Checkpoints::default()).unwrap();
    assert!(case.expected().is_met_by(whole.0.outputs.view()));
    assert_eq!(whole.0.bit_errors > 0, bit_error_rate > 0.0);

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("mlp.checkpoint");
    let ([loaded, end], ends) = (whole.1, &whole.0.ends);
    for stop in [4_000..loaded - 40, loaded + ends[0]..end, loaded + ends[4]..end - 10] {
        let mut saving = Checkpoints::default();
        (saving.file, saving.stop_at) = (file.clone(), Some(stop.start));
        run(&case, conditions, &mut saving).unwrap_err();
        let Some(CheckpointError::Paused { cycle, .. }) = saving.cause() else { panic!() };
        assert!(stop.contains(&cycle), "{cycle} is not in {stop:?}");

        let mut resuming = Checkpoints::default();
        resuming.resume(Checkpoint::read(&file).unwrap()).unwrap();
        assert_eq!(run(&case, conditions, &mut resuming).unwrap(), whole, "from cycle {cycle}");
    }
}

#[test]
fn one_board_resumes_to_the_same_bits_and_cycles() {
    check(Settings::default(), 0.0);
}

#[test]
#[ignore = "takes some seconds"]
fn boards_with_bit_errors_resume_to_the_same_bits_and_cycles() {
    let (split, reliable) = (Split::Even, true);
    check(Settings { boards: 3, link_lanes: 1, split, reliable, ..Settings::default() }, 1e-4);
}
