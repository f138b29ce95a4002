//! The rule that `valid` never waits for `ready`.
//!
//! A design that breaks it still passes its items to a model, whose `ready` rises unasked. It hangs
//! only beside a consumer whose `ready` waits for `valid`, as it may. So the rule is checked on the
//! logic, and not on what passes. Faults are told of the signals `{prefix}valid` and `{prefix}ready`.

use cyclane_sim::{Input, Net, Output, Simulator, Waits};

/// The `ready` of a model that receives, or that watches.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Ready {
    Driven(Input<bool>),
    Watched(Output<bool>),
}

impl Ready {
    /// The nets of `valid` and of this.
    pub fn nets_with(self, valid: Output<bool>, sim: &Simulator) -> Vec<Net> {
        let ready = match self {
            Self::Driven(ready) => ready.nets(),
            Self::Watched(ready) => ready.nets(sim),
        };
        [valid.nets(sim), ready].concat()
    }

    /// Refuses a `valid` that cannot rise before this does, at first or after each item. Returns
    /// whether the two are joined by combinational logic, so that each cycle needs
    /// [`check_cycle`](Self::check_cycle).
    pub fn check_logic(
        self,
        valid: Output<bool>,
        sim: &Simulator,
        prefix: &str,
    ) -> Result<bool, String> {
        let nets = self.nets_with(valid, sim);
        if let Some(since) = sim.waits_for(nets[0], nets[1]) {
            let evidence = match since {
                Waits::AtFirst => "it cannot rise while that is low",
                Waits::AfterBoth => "after an item, it cannot rise again while that is low",
            };
            return Err(waits(prefix, evidence));
        }
        Ok(matches!(self, Self::Driven(_)) && sim.neighbours(&nets[..1]).pins.contains(&nets[1]))
    }

    /// Refuses a `valid` that would differ now under the other level of this.
    #[cold]
    pub fn check_cycle(
        self,
        valid: Output<bool>,
        sim: &mut Simulator,
        prefix: &str,
    ) -> Result<(), String> {
        let Self::Driven(ready) = self else { return Ok(()) };
        let (level, is_ready) = (sim.get(valid), sim.driven(ready));
        if sim.get_if(valid, ready, !is_ready) == level {
            Ok(())
        } else if level == is_ready {
            Err(waits(prefix, "in this cycle it is high only if that is"))
        } else {
            Err(format!("`{prefix}valid` falls whenever `{prefix}ready` rises in this cycle"))
        }
    }
}

fn waits(prefix: &str, evidence: &str) -> String {
    format!(
        "`{prefix}valid` waits for `{prefix}ready`: {evidence}, so a consumer that waits for an \
         offer hangs; offer an item whatever `{prefix}ready` is"
    )
}
