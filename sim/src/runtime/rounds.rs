//! The later rounds of an instant, in which state acts without the edge of a clock pin.

use cyclane_hdl::netlist::NodeId;

use crate::lower::lanes::InstanceId;
use crate::runtime::machine::Machine;
use crate::runtime::paths;
use crate::schedule::graph::Phase;

/// The rounds of one instant, past which a design is taken to oscillate.
const MOST_ROUNDS: usize = 10_000;
/// The further rounds in which it is watched, to see what takes part.
const WATCHED_ROUNDS: usize = 16;

impl Machine {
    /// Runs later rounds until one changes nothing. A reset that was active in the round before has
    /// nothing left to do.
    pub(super) fn run_later_rounds(&mut self) {
        self.resets.fill(0);
        self.outdate();
        for _ in 0..MOST_ROUNDS {
            self.run(Phase::Later);
            let mut changed = self.plan.host.changes.iter().any(|&slot| self.state.get(slot) != 0);
            for (seen, &slot) in self.resets.iter_mut().zip(&self.plan.host.resets) {
                let level = self.state.get(slot);
                changed |= std::mem::replace(seen, level) != level;
            }
            if !changed {
                return;
            }
        }
        self.oscillating = Some(self.restless_state());
    }

    /// The paths of the registers and latches that still change.
    #[cold]
    fn restless_state(&mut self) -> Vec<String> {
        let of_instance = |instance: InstanceId| {
            let module = self.plan.module(instance);
            module.node_ids().filter(|&id| module.is_state(id)).map(move |id| (instance, id))
        };
        let all = Vec::from_iter(self.plan.placement.instances().flat_map(of_instance));
        let read = |Self { plan, state, .. }: &Self, &(instance, node): &(InstanceId, NodeId)| {
            Vec::from_iter(plan.stored_limbs(instance, node).map(|limb| plan.read(state, limb)))
        };
        let first = Vec::from_iter(all.iter().map(|place| read(self, place)));
        let mut has_changed = vec![false; all.len()];
        for _ in 0..WATCHED_ROUNDS {
            self.run(Phase::Later);
            for (index, place) in all.iter().enumerate() {
                has_changed[index] |= read(self, place) != first[index];
            }
        }
        let path = |((instance, node), _): ((InstanceId, NodeId), bool)| {
            let module = self.plan.module(instance);
            let scope = Some(paths::of(&self.plan, instance)).filter(|path| !path.is_empty());
            Vec::from_iter(scope.into_iter().chain(module[node].name.clone())).join(".")
        };
        all.into_iter().zip(has_changed).filter(|&(_, has_changed)| has_changed).map(path).collect()
    }

    /// Gives the design the levels of its clocks, and returns whether that calls for later rounds.
    pub(super) fn set_levels(&mut self) -> bool {
        let mut starts_rounds = false;
        for index in 0..self.plan.host.levels.len() {
            let (level, is_high) =
                (self.plan.host.levels[index], self.clocks.oscillators[index].is_high);
            if self.state.get(level.slot) != u64::from(is_high) {
                self.set_input(self.inputs.len() + index, level, is_high.into());
                starts_rounds |= level.starts_rounds;
            }
        }
        starts_rounds
    }

    /// Gives each [`Follower`](crate::lower::Follower) its value, so that no edge is pending.
    pub(super) fn update_followers(&mut self, is_power_up: bool) {
        if self.plan.symbols.followers.is_empty() {
            return;
        }
        let followers = self.plan.symbols.followers.iter();
        let followers = followers.filter(|own| !(is_power_up && own.rises_at_power_up));
        let signals = &self.plan.ir.signals;
        let (registers, values): (Vec<_>, Vec<_>) =
            followers.map(|own| (signals[own.register], signals[own.value])).unzip();
        let observer = self.plan.observe(values.clone());
        self.update(observer);
        let mut words = Vec::new();
        let ir = &self.plan.ir;
        for ((register, value), found) in
            registers.into_iter().zip(values).zip(&self.plan.observers[observer].1)
        {
            let word = |lane| self.state.get(found.lane(lane % ir[value].lanes));
            words.extend((0..ir[register].lanes).map(|lane| ((register, lane), word(lane))));
        }
        words.into_iter().for_each(|(limb, word)| self.plan.write(&mut self.state, limb, word));
        self.wake_all();
    }
}
