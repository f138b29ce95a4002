//! The simulator's behaviour around the logic: time, resets, ports, probes, traces and the cache.

mod cache;
mod checks;
mod long_runs;
mod passes;
mod pll;
mod ports;
mod probes;
mod random_control;
mod snapshots;
mod tiers;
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

/// Four counters in one loop, which takes `rustc`. The first is the output `count`.
fn counters() -> Netlist {
    #[module]
    fn stepper(step: Signal) -> Signal {
        let count = Reg::new(step.zeroed());
        count.set(count + step);
        count + (count & !count)
    }
    let describe = || {
        let counts = Vec::from_iter((1..=4).map(|step| stepper(unsigned(32).literal(step))));
        output("count", counts[0]);
        output("all", cat(counts));
    };
    Netlist::build("top", describe).unwrap()
}

/// A child writes it: a file that this process has open cannot be run while other tests fork.
#[cfg(unix)]
fn write_script(path: &std::path::Path, commands: &str) {
    let write = r#"printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""#;
    let mut shell = std::process::Command::new("sh");
    assert!(shell.args(["-c", write]).arg(path).arg(commands).status().unwrap().success());
}
