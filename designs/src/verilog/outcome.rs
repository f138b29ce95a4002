//! How a run of the user's design has ended.

use cyclane_accel::prelude::*;
use cyclane_sim::{Ending, Violation};
use indexmap::IndexMap;

use super::inouts::shown_outputs;

/// What a run leaves.
pub struct Outcome {
    /// The outputs at the end, in hexadecimal.
    pub outputs: IndexMap<String, String>,
    /// The `$finish` or its like that has ended it; in a batch, the last.
    ending: Option<Ending>,
    failures: u64,
    /// Absent too if all failures came before the checkpoint that was resumed.
    first_failure: Option<Violation>,
}

impl Outcome {
    pub(super) fn of(sim: &mut Simulator) -> Result<Self> {
        let is_finished = sim.is_finished();
        let ending = sim.endings().last().filter(|_| is_finished).cloned();
        let (failures, first_failure) =
            (sim.violation_count(), sim.take_violations().into_iter().next());
        let names =
            Vec::from_iter(shown_outputs(sim.netlist().top()).map(|port| port.name.clone()));
        let value = |name: String| {
            let output = sim.output::<Bits>(&name)?;
            Ok((name, format!("{:x}", sim.get(output))))
        };
        let outputs = names.into_iter().map(value).collect::<Result<_>>()?;
        Ok(Self { outputs, ending, failures, first_failure })
    }

    pub(super) fn verdict(&self) -> Verdict {
        let outputs =
            self.outputs.iter().map(|(name, value)| ("output", format!("{name} = {value}")));
        let ending = self.ending.iter().map(|ending| ("end", ending.to_string()));
        let json = json!({
            "outputs": serde_json::Value::from_iter(self.outputs.clone()),
            "ended_by": self.ending.as_ref().map(|ending| ending.message.replace('`', "")),
            "failures": self.failures,
        });
        Verdict { matches_reference: None, rows: ending.chain(outputs).collect(), json }
    }

    pub(super) fn fault(&self) -> Option<String> {
        let first = self.first_failure.as_ref().map(ToString::to_string);
        let first = first.unwrap_or_else(|| "a check has failed before the checkpoint".to_owned());
        match self.failures {
            0 => None,
            1 => Some(first),
            count => Some(format!("{first}; {count} failures in all")),
        }
    }
}
