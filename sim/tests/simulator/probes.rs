//! Probes see every signal, whatever the optimiser made of it.

use cyclane_hdl::prelude::*;

use crate::{counter, read, simulators};

/// Its delay line becomes a ring buffer, `twin` merges with `copy`, `stuck` becomes a constant, and
/// all instances share one `log`.
#[module]
fn lane(time: Signal, offset: Signal) -> Signal {
    let shifted = time + offset;
    let late = Pipeline::free_running().enter(shifted).at_stage(8).plain();
    let [copy, twin, stuck] = [(); 3].map(|()| Reg::new(time.zeroed()));
    copy.set(shifted);
    twin.set(shifted);
    stuck.set(0);
    let log = Memory::new(time.zeroed(), 4);
    log.write(time.low(2), time, true);
    late + copy + twin + stuck
}

#[hardware]
pub fn design() {
    let time = counter();
    let lanes: Vec<Signal> = (0..9).map(|index| lane(time, time.literal(100 * index))).collect();
    output("sum", lanes.into_iter().reduce(|a, b| a + b).unwrap());
}

#[test]
fn every_register_and_memory_can_be_read() {
    for mut sim in simulators(design) {
        for time in 1..30 {
            sim.step();
            for (lane, offset) in [(0, 0), (8, 800)] {
                let mut read = |name: &str| read(&mut sim, &format!("u_lanes_{lane}.{name}"));
                let before = |cycles: u64| if time >= cycles { time - cycles + offset } else { 0 };
                assert_eq!(
                    [read("shifted"), read("shifted_s3"), read("late")],
                    [before(0), before(3), before(8)]
                );
                assert_eq!([read("copy"), read("twin"), read("stuck")], [before(1), before(1), 0]);
            }
        }
        assert_eq!(sim.read_memory::<u32>("u_lanes_5.log", 3..4).unwrap(), [27]);
    }
}

#[test]
fn a_wrong_path_is_explained() {
    let [mut sim, _] = simulators(design);
    assert!(
        sim.peek("u_lane.copy")
            .unwrap_err()
            .to_string()
            .starts_with("there is no instance `u_lane`; there are u_lanes_0, ")
    );
    assert!(
        sim.peek("u_lanes_0.cpy")
            .unwrap_err()
            .to_string()
            .starts_with("there is no signal `u_lanes_0.cpy`; there are time, ")
    );
    assert_eq!(
        sim.read_memory::<u32>("u_lanes_0.log", 4..5).unwrap_err().to_string(),
        "`u_lanes_0.log` has 4 words, and no word 4"
    );
}

#[test]
fn loading_a_shared_memory_changes_one_instance_and_nothing_else() {
    for (mut sim, mut untouched) in simulators(design).into_iter().zip(simulators(design)) {
        let late = sim.probe::<u32>("u_lanes_4.late").unwrap();
        sim.run(13);
        untouched.run(13);
        sim.load_memory("u_lanes_4.log", 2, &[77, -1]).unwrap();
        assert_eq!(sim.read_memory::<u32>("u_lanes_4.log", 0..4).unwrap(), [12, 9, 77, u32::MAX]);
        assert_eq!(sim.read_memory::<u32>("u_lanes_3.log", 0..4).unwrap(), [12, 9, 10, 11]);
        for time in 13..40 {
            assert_eq!((sim.cycles(), sim.get(late)), (time, time as u32 - 8 + 400));
            assert_eq!(read(&mut sim, "sum"), read(&mut untouched, "sum"));
            sim.step();
            untouched.step();
        }
    }
}

#[test]
fn the_design_reads_what_was_loaded() {
    #[module]
    fn table(address: Signal) -> Signal {
        let words = Memory::new(unsigned(70), 8);
        words.read_async(address) + words.read(address) + words.read_async(!address)
    }
    let describe = || {
        let address = input("address", unsigned(3));
        output("words", [(); 8].map(|()| table(address)));
    };
    for mut sim in simulators(describe) {
        let words = sim.output::<[u128; 8]>("words").unwrap();
        sim.set(sim.input("address").unwrap(), 5u8);
        sim.load_memory("u_table_6.words", 5, &[1u128 << 68]).unwrap();
        sim.step();
        assert_eq!(sim.get(words), [0, 0, 0, 0, 0, 0, 1 << 69, 0]);
        let error = sim.load_memory("u_table_6.words", 5, &[1, 1u128 << 70]).unwrap_err();
        assert_eq!(error.to_string(), "the value does not fit `u_table_6.words[6]`, which is u70");
        assert_eq!(sim.get(words)[6], 1 << 69);
    }
}
