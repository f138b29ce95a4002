//! Traces and waveforms, made as the design runs or afterwards.

use cyclane_hdl::prelude::*;
use cyclane_sim::{Selection, Simulator};

use crate::probes::design;
use crate::simulators;

/// Each variable's changes, as nanoseconds and values.
type Changes = Vec<(String, Vec<(u64, u64)>)>;

/// Traces the next `cycles`, and reads the file back.
fn trace(mut sim: Simulator, extension: &str, selection: &Selection, cycles: u64) -> Changes {
    let file = tempfile::Builder::new().suffix(extension).tempfile().unwrap();
    sim.trace(&file, selection).unwrap();
    sim.run(cycles);
    drop(sim);
    let mut waves = wellen::simple::read(&file).unwrap();
    let hierarchy = waves.hierarchy();
    let variables: Vec<_> = hierarchy
        .all_vars()
        .map(|var| (hierarchy[var].full_name(hierarchy), hierarchy[var].signal_ref()))
        .collect();
    waves.load_signals(&variables.iter().map(|&(_, signal)| signal).collect::<Vec<_>>());
    let changes = |signal| {
        let changes = waves.get_signal(signal).unwrap().iter_changes();
        let number = |bits: Option<String>| u64::from_str_radix(&bits.unwrap(), 2).unwrap();
        changes
            .map(|(at, value)| {
                (waves.time_table()[at as usize] / 1_000_000, number(value.to_bit_string()))
            })
            .collect()
    };
    variables.into_iter().map(|(name, signal)| (name, changes(signal))).collect()
}

#[test]
fn a_trace_holds_the_chosen_signals_and_cycles() {
    let selection = Selection::default().scope("u_lanes_[2].late").scope("top.time").cycles(10..12);
    for (sim, extension) in simulators(design).into_iter().zip([".vcd", ".fst"]) {
        let expected = [
            ("top.clk", vec![(95, 1), (100, 0), (105, 1), (110, 0)]),
            ("top.time", vec![(95, 10), (105, 11)]),
            ("top.u_lanes_2.late", vec![(95, 202), (105, 203)]),
        ];
        assert_eq!(
            trace(sim, extension, &selection, 20),
            expected.map(|(name, changes)| (name.to_owned(), changes))
        );
    }
}

#[test]
fn a_trace_holds_everything_by_default_up_to_the_last_edge() {
    let [sim, _] = simulators(design);
    let variables = trace(sim, ".fst", &Selection::default(), 20);
    let (_, changes) = variables.iter().find(|(name, _)| name == "top.u_lanes_8.twin").unwrap();
    assert_eq!((changes[0], changes[20]), ((0, 0), (195, 819)));
}

#[test]
fn a_window_around_a_trigger_equals_that_window_traced_live() {
    let all = Selection::default();
    let [live, triggered] = simulators(design);
    let expected = trace(live, ".fst", &all.clone().cycles(4_930..5_004), 6_000);
    let around = all.around("u_lanes_2.late", 5_000 - 8 + 200, 70, 3);
    assert_eq!(trace(triggered, ".fst", &around, 6_000), expected);
}

#[test]
fn the_remembered_past_equals_a_live_trace_and_leaves_the_present_alone() {
    let describe = || {
        let total = Domain::current()
            .reset_pin("clear", Reset::AsyncHigh)
            .run(|| Reg::with_reset(unsigned(16)));
        total.set(total + input("step", unsigned(16)));
        output("total", total);
    };
    let drive = |sim: &mut Simulator| {
        for cycle in 0..100u16 {
            sim.set(sim.input("step").unwrap(), cycle * cycle);
            sim.set(sim.input("clear").unwrap(), cycle % 31 == 0);
            sim.run_until(sim.time() + 1_000_000);
            sim.step();
        }
    };
    let (folder, selection) =
        (tempfile::tempdir().unwrap(), Selection::default().cycles(88..u64::MAX));
    let [live_path, late_path] = ["live.vcd", "late.vcd"].map(|name| folder.path().join(name));
    let [mut live, mut late] = simulators(describe);
    live.trace(&live_path, &selection).unwrap();
    drive(&mut live);
    late.remember(12);
    drive(&mut late);
    late.trace(&late_path, &selection).unwrap();
    for sim in [&mut live, &mut late] {
        sim.run(5);
        assert!(sim.end_trace().unwrap());
    }
    let [live, late] = [live_path, late_path].map(|path| std::fs::read_to_string(path).unwrap());
    assert_eq!(late, live);
}

#[test]
fn a_waveform_shows_states_and_numbers() {
    #[derive(State)]
    enum Light {
        Red,
        Green,
    }
    #[hardware]
    fn describe() {
        let light = Fsm::new(Light::Red);
        let level = Reg::new(signed(8));
        let _ = level.meaning(cyclane_hdl::Meaning::Fixed { fraction: 2 });
        light.go_if(level.eq(-3), Light::Green);
        level.set(level - 1);
        output("go", light.is(Light::Green));
    }
    let [mut sim, _] = simulators(describe);
    sim.remember(10);
    sim.run(6);
    insta::assert_snapshot!(sim.waveform(&Selection::default().cycles(1..7)).unwrap());
}

#[test]
fn faults_of_a_trace_are_reported() {
    let (folder, all) = (tempfile::tempdir().unwrap(), Selection::default);
    let [mut sim, _] = simulators(design);
    let mut complaint = |name: &str, selection: Selection| {
        sim.trace(folder.path().join(name), &selection).unwrap_err().to_string()
    };
    assert!(
        complaint("a.vcd", all().scope("u_tap*"))
            .starts_with("there is no scope or signal like `u_tap*`")
    );
    assert!(complaint("a.vcd", all().around("rst", 2, 1, 1)).contains("does not fit `rst`"));
    assert!(complaint("a.txt", all()).contains(".fst"));
    assert!(complaint("missing/a.fst", all()).contains("missing/a.fst"));
    sim.trace(folder.path().join("never.vcd"), &all().around("rst", 1, 1, 1)).unwrap();
    sim.run(10);
    assert!(!sim.end_trace().unwrap());
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_reported() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("full.vcd");
    std::os::unix::fs::symlink("/dev/full", &path).unwrap();
    let [mut sim, _] = simulators(design);
    let result = sim.trace(&path, &Selection::ports()).and_then(|()| {
        sim.run(10_000);
        sim.end_trace()
    });
    assert!(result.unwrap_err().to_string().starts_with("cannot write "));
}
