//! Compiled code that sleeps, against the interpreter, which never does.

use cyclane_hdl::prelude::*;

use super::lockstep::{Lockstep, STIMULI, netlist};
use crate::schedule::graph::Phase;
use crate::schedule::kernel::Kernel;
use crate::{Clock, Engine, Options, Selection};

const AUDIT_PERIOD: usize = crate::schedule::sleep::AUDIT_PERIOD as usize;

/// Native code that the interpreter never interrupts.
fn unsampled(disabled: &[&str]) -> Options {
    let mut options = Options::from(Engine::Compiled);
    options.disable_passes = disabled.iter().chain(&["profile"]).map(|&pass| pass.into()).collect();
    options
}

impl Lockstep {
    /// Both at rest, with the subject asleep.
    fn asleep(has_second_clock: bool) -> Self {
        let mut both = Self::new(&netlist(has_second_clock), unsampled(&[]));
        if has_second_clock {
            both.each(|sim| sim.set_clock("other", Clock::mhz(37.0)).unwrap());
        }
        both.fall_asleep();
        both
    }

    fn kernels(&self) -> &[Kernel] {
        let graph = &self.subject.machine.backend.native.as_ref().unwrap().graph;
        &graph.kernels[graph.phase(Phase::Tick)]
    }

    /// How many kernels of a tick have their flags set, and are not held back by a guard.
    fn awake(&self) -> usize {
        let (machine, native) =
            (&self.subject.machine, self.subject.machine.backend.native.as_ref().unwrap());
        let is_due = |kernel: &&Kernel| {
            let mut guards = kernel.guards.iter().map(|guard| machine.state.get(guard.slot));
            kernel.sleep.flag.is_some_and(|own| native.is_set(own)) && guards.all(|g| g != 0)
        };
        self.kernels().iter().filter(is_due).count()
    }

    /// The ticks until the next audit.
    fn audit_phase(&self) -> usize {
        let since = self.subject.machine.backend.native.as_ref().unwrap().since_audit(Phase::Tick);
        (AUDIT_PERIOD - since as usize) % AUDIT_PERIOD
    }

    /// Runs until all sleep. A ramp takes up to 256 cycles, and then it needs an audit.
    fn fall_asleep(&mut self) {
        for _ in 0..256 + 2 * AUDIT_PERIOD {
            self.run(1);
            if self.awake() == 0 {
                return;
            }
        }
        panic!("{} kernels stay awake", self.awake());
    }

    fn compare_state(&mut self, what: &str) {
        assert!(self.subject.snapshot() == self.reference.snapshot(), "the states differ: {what}");
    }
}

#[test]
fn each_source_wakes_what_follows_it() {
    for has_second_clock in [false, true] {
        let mut both = Lockstep::asleep(has_second_clock);
        for (name, stimulus) in STIMULI {
            let before = both.reference.output_limbs().to_vec();
            stimulus(&mut both, 200);
            let at_once = both.reference.output_limbs() != before;
            both.run(60);
            assert!(at_once || both.reference.output_limbs() != before, "nothing follows {name}");
            both.fall_asleep();
            both.compare_state(name);
        }
    }
}

#[test]
fn each_source_wakes_in_each_phase_of_the_audit() {
    let mut both = Lockstep::asleep(false);
    for phase in 0..AUDIT_PERIOD {
        for (name, stimulus) in STIMULI {
            while both.audit_phase() != phase {
                both.run(1);
            }
            // As the ramps move by 1, they also come to rest in each phase.
            stimulus(&mut both, phase as u8 + 1);
            both.run(2);
            both.fall_asleep();
            if phase < 2 {
                both.compare_state(name);
            }
        }
    }
    both.compare_state("at the end");
}

#[test]
fn a_loop_with_feedback_sleeps_from_the_first_audit_that_finds_no_change() {
    let mut both = Lockstep::asleep(false);
    while both.audit_phase() != 10 {
        both.run(1);
    }
    both.set("target", 40);
    both.run(10 + AUDIT_PERIOD - 1);
    assert_ne!(both.awake(), 0);
    both.run(1);
    assert_eq!((both.audit_phase(), both.awake()), (0, 0));
}

#[test]
fn all_stays_asleep_through_a_long_quiet_stretch_and_wakes_after_it() {
    let mut both = Lockstep::asleep(false);
    for _ in 0..40 * AUDIT_PERIOD {
        both.run(1);
        assert_eq!(both.awake(), 0);
    }
    // Nobody reads the outputs here, so the phase that computes them does not run at all.
    both.each(|sim| sim.run(70_000));
    both.exercise(9);
}

#[test]
fn the_design_wakes_its_own_parts_after_long_pauses() {
    let mut both = Lockstep::asleep(false);
    both.pulse("run", 10 * 512);
    both.fall_asleep();
    assert_eq!(both.subject.peek("slow").unwrap().to_u64(), Some((10 + 23 * 24 / 2) % 256));
}

#[test]
fn a_kernel_that_reads_the_flag_of_an_edge_never_sleeps() {
    let mut both = Lockstep::asleep(true);
    assert!(both.kernels().iter().any(|kernel| kernel.sleep.flag.is_none()));
    for (name, value) in [("ours", 3), ("theirs", 4), ("write_ours", 1), ("write_theirs", 1)] {
        both.set(name, value);
    }
    both.run(3 * AUDIT_PERIOD);
    both.compare_state("with two writers");
}

#[test]
fn a_restore_wakes_all() {
    let mut both = Lockstep::asleep(false);
    let at_rest = both.reference.snapshot();
    both.set("target", 90);
    both.set("scalar", 5);
    both.run(10);
    let in_motion = both.reference.snapshot();
    for snapshot in [&in_motion, &at_rest, &in_motion] {
        both.fall_asleep();
        both.each(|sim| sim.restore(snapshot).unwrap());
        both.compare();
    }
    // The inputs are those that it has already, so they wake nothing.
    both.fall_asleep();
    both.compare_state("after a restore");
}

#[test]
fn a_snapshot_of_a_sleeping_design_goes_on_in_a_new_simulator() {
    let mut both = Lockstep::asleep(false);
    both.exercise(30);
    both.set("held", 31);
    both.fall_asleep();
    let snapshot = both.subject.snapshot();
    both.subject = Lockstep::asleep(false).subject;
    both.subject.restore(&snapshot).unwrap();
    both.pulse("enable", 1);
    both.exercise(32);
}

#[test]
fn a_replay_of_the_history_leaves_nothing_wrongly_asleep() {
    let mut both = Lockstep::asleep(false);
    both.each(|sim| sim.remember(1_000));
    both.exercise(60);
    both.set("target", 70);
    both.run(3);
    let mut waveforms = Vec::new();
    both.each(|sim| waveforms.push(sim.waveform(&Selection::ports()).unwrap().to_string()));
    assert!(waveforms[0] == waveforms[1]);
    both.exercise(80);
}

#[test]
fn with_sleep_off_no_kernel_has_a_flag() {
    let mut both = Lockstep::new(&netlist(false), unsampled(&["sleep"]));
    assert!(both.kernels().iter().all(|kernel| kernel.sleep.flag.is_none()));
    both.exercise(50);
}

/// Registers of each size of slot. Each has its own input and its own reader.
fn many_words() -> Netlist {
    #[module]
    fn reader(word: Signal, stages: usize) -> Signal {
        (0..stages).fold(word, |value, _| {
            let stage = Reg::new(word.zeroed());
            stage.set(!value);
            *stage
        })
    }
    let describe = || {
        for index in 0..WORDS {
            let shape = unsigned(WIDTHS[index % WIDTHS.len()]);
            let word = Reg::new(shape);
            word.set(input(&format!("in{index}"), shape));
            output(&format!("out{index}"), reader(*word, 12 + index));
        }
    };
    Netlist::build("top", describe).unwrap()
}

const WORDS: usize = 24;
const WIDTHS: [usize; 6] = [1, 8, 16, 32, 64, 64];

#[test]
fn a_change_in_any_byte_of_any_word_wakes_its_reader_and_few_others() {
    for disabled in [&[][..], &["assembler"]] {
        let mut both = Lockstep::new(&many_words(), unsampled(disabled));
        both.fall_asleep();
        assert!(both.kernels().len() > WORDS / 2);
        for index in 0..WORDS {
            for bit in (0..WIDTHS[index % WIDTHS.len()]).step_by(8) {
                both.each(|sim| {
                    let input = sim.input::<u64>(&format!("in{index}")).unwrap();
                    sim.set(input, sim.driven(input) ^ 1 << bit);
                });
                both.run(3);
                assert!(
                    (1..=2).contains(&both.awake()),
                    "bit {bit} of word {index}, without {disabled:?}"
                );
                both.fall_asleep();
            }
            both.compare_state("after a word");
        }
    }
}

#[test]
fn code_from_any_profile_wakes_as_it_must() {
    for has_second_clock in [false, true] {
        let mut both = Lockstep::new(&netlist(has_second_clock), Engine::Compiled);
        for number in 1..6 {
            both.exercise(40 * number);
            both.subject.optimize().unwrap();
        }
    }
}
