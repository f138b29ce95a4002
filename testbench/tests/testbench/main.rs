//! The testbench as users meet it.

mod axi;
mod batches;
mod board;
mod cable;
mod coverage;
mod domains;
mod failures;
mod handshakes;
mod lockstep;
mod resets;
mod streams;
mod tasks;

use cyclane_hdl::axi::{Axi4, Widths};
use cyclane_hdl::prelude::*;
use cyclane_sim::Clock;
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

/// The domain of `dac_clk`, with the reset `dac_rst`.
fn dac() -> Domain {
    Domain::new("dac_clk").reset_pin("dac_rst", Reset::SyncHigh)
}

/// A testbench with `clk` at 80 MHz and `dac_clk` at 33.
fn two_clocks(netlist: &Netlist) -> Testbench<'_> {
    let bench = Testbench::new(netlist).limit(2_000);
    bench.clock("clk", Clock::mhz(80.0)).clock("dac_clk", Clock::mhz(33.0))
}

/// An AXI4 bus from `slave` to `master`, with a register in each channel that leaves the master.
fn staged_bus(slave: &str, master: &str) {
    let mut bus = input(slave, Axi4::of(Widths::new(32)));
    bus.write.aw = staged(bus.write.aw);
    bus.write.w = staged(bus.write.w);
    bus.read.ar = staged(bus.read.ar);
    output(master, bus);
}

fn staged<T: Bundle>(source: Stream<T>) -> Stream<T> {
    let like = source.data.clone();
    stage(source.map(|item| item.pack()), true).map(|word| like.unpack(word))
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
