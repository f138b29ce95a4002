//! What a part costs in an average run of its phase, roughly in instructions.

use super::needs::{Logic, Scope};
use crate::ir::Unary;
use crate::schedule::kernel::{Action, Step};
use crate::schedule::profile::Samples;

/// To pass a value to another part: a store and a load.
const OUTPUT: f32 = 2.0;
/// To compare such a value with the last, and set a flag.
pub(super) const WATCH: f32 = 3.0;
/// To enter a part that was asleep.
const ENTRY: f32 = 10.0;
/// To test a flag or a condition. The flags of parts that seldom wake are tested many at once.
const TEST: f32 = 2.0;
const SHARED_TEST: f32 = 0.2;
/// What a branch loses whenever it goes its rarer way.
const MISPREDICTION: f32 = 30.0;
/// The odds that an input changes when no sample shows it: with no samples at all, and with many.
const DOUBT: f32 = 0.03;
const LEAST_DOUBT: f32 = 0.001;

/// The instructions of a step.
pub(super) fn weight(steps: &[Step], index: usize) -> f32 {
    match steps[index].action {
        Action::Unary(Unary::Copy, a) if steps[a].width <= steps[index].width => 0.3,
        Action::Constant(_) | Action::Load(_) | Action::Broadcast(_) => 0.0,
        Action::Unary(..) | Action::Binary(..) => 1.5,
        Action::Read(..) | Action::Select(..) => 2.5,
        Action::Store(..) | Action::Write(..) => OUTPUT,
    }
}

/// All that the cost of a part depends on.
#[derive(Clone, Copy, Default)]
pub(super) struct Summary {
    /// The instructions of a run, without those that its branches skip.
    pub weight: f32,
    pub inputs: usize,
    pub outputs: usize,
    /// What others spend on looking for changes of its inputs, unless it never sleeps.
    pub watches: f32,
    /// When one of its inputs has changed.
    pub awake: Samples,
    /// When some of its results are needed.
    pub needed: Samples,
    pub scope: Scope,
}

pub(super) struct Cost {
    /// Of its own steps.
    pub work: f32,
    /// The odds that it runs.
    pub runs: f32,
    /// With that of skipping it, and of its outputs.
    pub total: f32,
    /// The odds that its flag is set, unless it is cheaper without one.
    pub awake: Option<f32>,
}

impl Summary {
    /// When its condition lets it run, and when that has only just come to hold after a change.
    pub fn openings(&self, logic: &Logic) -> (Samples, Samples) {
        let Some(literal) = self.scope.rarest() else { return (logic.all, Samples::default()) };
        let (open, changed) = (logic.holds(literal), logic.profile[literal.step as usize].changed);
        let has_waited = self.awake & !open != Samples::default();
        (open, if has_waited { open & changed } else { Samples::default() })
    }

    pub fn cost(&self, logic: &Logic) -> Cost {
        let samples = logic.all.count() as f32;
        let share = |own: Samples| own.count() as f32 / samples.max(1.0);
        let doubt = self.inputs as f32 * (DOUBT / (1.0 + samples / 8.0)).max(LEAST_DOUBT);
        let branch = |odds: f32| MISPREDICTION * odds.min(1.0 - odds);
        let (open, opened) = self.openings(logic);
        let is_guarded = self.scope.rarest().is_some();
        let open_odds = if is_guarded { open.odds(logic.all) } else { 1.0 };
        let guard = if is_guarded { TEST + branch(open_odds) } else { 0.0 };
        let body = self.weight + OUTPUT * self.outputs as f32;
        let restless = Cost {
            work: open_odds * self.weight,
            runs: open_odds,
            total: guard + open_odds * body,
            awake: None,
        };

        let runs = (share(open & self.awake | opened) + doubt * open_odds).min(open_odds);
        let awake = (share(self.awake) + doubt).min(1.0);
        // A flag stays set until the condition holds.
        let flagged = if self.awake & !open == Samples::default() {
            awake
        } else {
            (1.0 - open_odds + runs).max(awake)
        };
        let test = (SHARED_TEST + 8.0 * flagged).min(TEST);
        let total = test + self.watches + flagged * guard + branch(runs) + runs * (ENTRY + body);
        if total < restless.total {
            Cost { work: runs * self.weight, runs, total, awake: Some(flagged) }
        } else {
            restless
        }
    }
}
