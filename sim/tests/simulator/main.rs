//! The simulator's behaviour around the logic: time, resets, ports, probes, traces and the cache.

mod cache;
mod checks;
mod long_runs;
mod passes;
mod pll;
mod ports;
mod probes;
mod snapshots;
mod time;
mod traces;

use cyclane_hdl::prelude::*;
use cyclane_sim::{Engine, Simulator};

/// A simulator of `describe` in each engine.
fn simulators(describe: impl FnOnce()) -> [Simulator; 2] {
    let netlist = Netlist::build("top", describe).unwrap();
    [Engine::Interpreted, Engine::Compiled].map(|engine| Simulator::new(&netlist, engine).unwrap())
}

fn read(sim: &mut Simulator, path: &str) -> u64 {
    sim.peek(path).unwrap().to_u64().unwrap()
}

fn counter() -> Signal {
    let count = Reg::with_reset(unsigned(32));
    count.set(count + 1);
    *count
}
