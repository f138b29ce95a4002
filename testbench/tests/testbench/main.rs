//! The testbench as users meet it.

mod axi;
mod batches;
mod cable;
mod coverage;
mod failures;
mod lockstep;
mod streams;
mod tasks;

use cyclane_hdl::prelude::*;
use cyclane_testbench::{Failure, Tb, Testbench};

fn build(describe: impl FnOnce()) -> Netlist {
    Netlist::build("top", describe).unwrap()
}

#[hardware]
fn accumulator() {
    let total = Reg::with_reset(unsigned(8));
    let next = total + input("step", unsigned(4)).widen(8);
    total.set(next);
    output("total", total);
}

/// A register in a stream. `holds` is false for one with a fault: it overwrites an item that waits.
#[module]
fn stage(source: Stream<Signal>, holds: bool) -> Stream<Signal> {
    let full = Reg::with_reset(bit());
    let held = Reg::new(source.data.zeroed());
    let sink = Stream::new(full, held);
    source.ready.set(!full | sink.ready | !holds);
    when(source.ready, || {
        full.set(source.valid);
        held.set(source.data);
    });
    sink
}

#[hardware]
fn two_stages(holds: bool) -> Netlist {
    build(|| {
        let first = stage(input("x", Stream::of(unsigned(16))), true);
        let second = stage(first.map(|x| x + 1), holds);
        output("y", second);
    })
}

/// How `test` fails. Its trace is thrown away.
fn failure_of(bench: Testbench<'_>, test: impl AsyncFnOnce(Tb)) -> Failure {
    let folder = tempfile::tempdir().unwrap();
    bench.failure_folder(folder.path()).try_run(test).unwrap_err()
}

/// The report without what depends on the machine, or on the lines of these files.
fn report(failure: &Failure) -> String {
    let line = |line: &str| match line.split_once(", at ") {
        Some((text, place)) => {
            format!("{text}, at {}", place.split(':').next().unwrap().replace('\\', "/"))
        }
        None if line.starts_with("trace: ") => "trace: ...".to_owned(),
        None => line.to_owned(),
    };
    failure.to_string().lines().map(line).collect::<Vec<_>>().join("\n")
}
