//! The command `bench --each-pass`.

use anyhow::Result;
use cyclane_sim::{Engine, Options};
use serde_json::json;

use super::{Contender, Flags, quiet, race, record};
use crate::accelerator::{Accelerator, top_name};
use crate::report::{self, Report, count, table};

pub fn bench<A: Accelerator>(job: &A, flags: &Flags) -> Result<Report> {
    let bar = report::progress(2 * flags.rounds * Options::optional_passes().count() as u64);
    let netlist = job.netlist(&top_name(A::NAME))?;
    let stimulus = record(job, &netlist, flags.cycles)?;
    let warmed_up = |without: Option<&str>| -> Result<Contender> {
        let mut options = quiet(Engine::Compiled);
        options.disable_passes.extend(without.map(String::from));
        let mut contender = Contender::new(&netlist, options)?;
        contender.replay(&stimulus)?;
        contender.sim.optimize()?;
        Ok(contender)
    };
    let (cycles, rounds) = (count(stimulus.cycles() as f64), flags.rounds);
    let timed = format!(
        "{cycles} cycles, median of {rounds} rounds in turns, without each pass against with it"
    );
    let (mut rows, mut ratios) = (vec![(A::NAME, job.describe()), ("timed", timed)], json!({}));
    let mut outputs_match = true;
    for pass in Options::optional_passes() {
        bar.set_message(pass);
        // Code follows what it has run, so both start anew.
        let (mut usual, mut other) = (warmed_up(None)?, warmed_up(Some(pass))?);
        let ([with, without], is_equal) = race(rounds, &bar, |is_usual| {
            if is_usual { &mut usual } else { &mut other }.replay(&stimulus)
        })?;
        let remark = if is_equal { "" } else { ", and the outputs DIFFER" };
        rows.push((pass, format!("{:.2}{remark}", without / with)));
        ratios[pass] = (without / with).into();
        outputs_match &= is_equal;
    }
    bar.finish_and_clear();
    let json = json!({
        "cycles": stimulus.cycles(),
        "rounds": rounds,
        "outputs_match": outputs_match,
        "ratios": ratios,
    });
    Ok(Report { text: table(&rows), json, passed: outputs_match })
}
