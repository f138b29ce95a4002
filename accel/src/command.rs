//! The commands that work on any accelerator.

pub mod bench;
mod checkpoints;
pub mod export;
pub mod run;
pub mod synth;
mod trace;

use anyhow::Result;
use cyclane_hdl::Netlist;
use cyclane_sim::{Engine, Options, Simulator};

use crate::accelerator::{Accelerator, top_name};
use crate::report::doing;

/// The simulators of `job`: that of its first share, and those of the others.
fn simulators<A: Accelerator>(
    job: &A,
    threads: u8,
    engine: Engine,
) -> Result<(Simulator, Vec<Simulator>)> {
    let shares = job.shares(&top_name(A::NAME), threads.into())?;
    let mut options = Options::from(engine);
    options.threads = usize::from(threads) / shares.len();
    let sims = shares.iter().map(|share| Simulator::new(share, options.clone()));
    let mut sims = doing("compiling the design", || sims.collect::<Result<Vec<_>, _>>())?;
    Ok((sims.remove(0), sims))
}

/// The tops that `export` and `synth` work on: one for each board.
fn boards(job: &impl Accelerator, top: &str) -> Result<Vec<Netlist>> {
    let netlist = job.exported(top)?;
    Ok(if job.has_boards() { netlist.parts() } else { vec![netlist] })
}
