//! The two sides of the system.

mod dealer;
mod mover;

use cyclane_hdl::prelude::*;
use cyclane_ip::axi::{
    Axi4, Axi4Lite, Command, PortExt, crossbar, ram_slave, register_file, share, to_lite,
};
use cyclane_ip::cpu::{Control, WIDTHS, cpu, shared_cache};
use cyclane_ip::job::JobControl;
use cyclane_ip::synchronize_bits;

use self::dealer::dealer;
use self::mover::mover;
use super::map::{DEALER, DRAM, GLOBAL, GRACE, HOST_CLOCK, rules};
use super::{Error, Settings, registers as reg};

/// What joins the host to the device, in the device's clock.
#[derive(Bundle, Clone, Copy)]
struct HostPins {
    /// A bit for each core.
    is_asleep: Signal,
    #[bundle(flip)]
    run: Wire,
    #[bundle(flip)]
    interrupt: Wire,
}

/// The 100 MHz side, as the top module `name`, with the pins that a [`Bus`](cyclane_hdl::Bus) expects.
/// If the settings have a host, it also has the pins for that: `s_axi_*` and `host_*`.
pub fn device(name: &str, settings: Settings) -> Result<Netlist, Error> {
    build(name, settings, || {
        let is_asleep = input("host_is_asleep", unsigned(settings.hosts));
        let host = HostPins { is_asleep, run: Wire::new(is_asleep), interrupt: Wire::new(bit()) };
        output("host_run", host.run);
        output("host_interrupt", host.interrupt);
        (input("s_axi", Axi4::of(WIDTHS)), host)
    })
}

/// The [`device`] with its host, which runs on the clock `host_clk`.
pub fn system(name: &str, settings: Settings) -> Result<Netlist, Error> {
    build(name, settings, || {
        let device = Domain::current();
        let clock = if settings.has_one_clock { device } else { Domain::new(HOST_CLOCK) };
        let (run, interrupt) = (Wire::new(unsigned(settings.hosts)), Wire::new(bit()));
        let resets = device.in_reset();
        let resets = clock.run(|| resets.synchronize());
        let (bus, is_asleep) = clock.reset_by(resets, Reset::SyncHigh).run(|| {
            let (bus, is_asleep) =
                hetero_host(settings, synchronize_bits(*run, 2), interrupt.synchronize());
            (bus.cross_to(device, 16), is_asleep)
        });
        (bus, HostPins { is_asleep: synchronize_bits(is_asleep, 2), run, interrupt })
    })
}

fn build(
    name: &str,
    settings: Settings,
    host: impl FnOnce() -> (Axi4, HostPins),
) -> Result<Netlist, Error> {
    settings.check()?;
    Ok(Netlist::build(name, || {
        Domain::new("aclk").reset_pin("aresetn", Reset::SyncLow).run(|| {
            let control = input("s_axi_control", Axi4Lite::of(12));
            let (memory, interrupt) =
                hetero_device(settings, control, (settings.hosts > 0).then(host));
            output("m_axi", memory);
            output("irq", interrupt);
        });
    })?)
}

#[module]
fn hetero_device(
    settings: Settings,
    control: Axi4Lite,
    host: Option<(Axi4, HostPins)>,
) -> (Axi4, Signal) {
    let Settings { units, hosts, .. } = settings;
    let file = register_file(reg::MAP, control);
    let job = JobControl::new(&file, &rules(units + hosts));
    let (chosen, are_asleep) = (file.get(reg::CORES).low(units + hosts), Wire::new(bit()));
    let (run, interrupt) = start_and_stop(&job, chosen, *are_asleep);
    let (mut masters, mut sleepers) = cores(settings, 0, run.low(units), interrupt, |_| bit());
    if let Some((bus, host)) = host {
        host.run.set(run.high(hosts));
        host.interrupt.set(interrupt);
        masters.push(bus);
        sleepers = cat([host.is_asleep, sleepers]);
    }
    are_asleep.set((sleepers | !run).all());

    let from = Command { address: file.get(reg::FROM), beats: file.get(reg::WORDS) };
    let moved = job.core.run(|| mover(!chosen.any(), from, file.get(reg::TO)));
    let (mover_bus, moves_word, has_moved) = moved;
    masters.push(job.fence(mover_bus));

    let slaves = crossbar(masters, &[DEALER, GLOBAL, DRAM]);
    let finished = dealer(to_lite(slaves[0]), file.get(reg::GROUPS), run.any());
    ram_slave(GLOBAL.size as usize, slaves[1]);
    // The cores report through the DRAM even as a job drains, so no fence stands before it.
    job.fail_on_bus_error(&slaves[2]);
    job.progress_when(finished | moves_word);
    job.finish_when(run.any() & are_asleep | has_moved);

    file.set(reg::UNITS, units);
    file.set(reg::HOSTS, hosts);
    (slaves[2], file.interrupt)
}

/// Returns the cores' `run` bits and their interrupt. Those that are `chosen` run for the whole of a job.
/// One that stops before they `are_asleep` interrupts them, and drains until they have reported.
#[hardware]
fn start_and_stop(job: &JobControl, chosen: Signal, are_asleep: Signal) -> (Signal, Signal) {
    let (run, interrupt) = (Reg::with_reset(chosen.zeroed()), Reg::with_reset(bit()));
    let waited = Reg::with_reset(unsigned(width_for(GRACE)));
    let is_stopping = !job.is_running & !are_asleep & waited.lt(GRACE);
    when(job.is_running, || run.set(chosen)).else_when(!is_stopping, || run.set(0));
    interrupt.set(is_stopping);
    waited.set(mux(is_stopping, waited + 1, 0));
    job.drain_while(is_stopping);
    (*run, *interrupt)
}

/// The host's cores behind their second level, which is emptied when the first of them starts.
#[module]
fn hetero_host(settings: Settings, run: Signal, interrupt: Signal) -> (Axi4, Signal) {
    let misses = Wire::new(run);
    let (buses, is_asleep) =
        cores(settings, settings.units, run, interrupt, |core| misses.bit(core));
    let own_id_bits = buses[0].widths().id;
    let was_running = Reg::with_reset(bit());
    was_running.set(run.any());
    let (bus, miss) = shared_cache(settings.second_level, share(buses), run.any() & !was_running);
    misses.set(miss.begins.widen(settings.hosts) << (miss.id >> own_id_bits));
    (bus, is_asleep)
}

/// A core for each bit of `run`, numbered from `first`. Returns their buses, and which are asleep.
#[hardware]
fn cores(
    settings: Settings,
    first: usize,
    run: Signal,
    interrupt: Signal,
    event: impl Fn(usize) -> Signal,
) -> (Vec<Axi4>, Signal) {
    let cores = Vec::from_iter((0..run.width()).map(|index| {
        let hart = unsigned(8).literal(first + index);
        cpu(settings.core(), Control { run: run.bit(index), interrupt, hart, event: event(index) })
    }));
    (
        cores.iter().map(|core| core.bus).collect(),
        cat(cores.iter().rev().map(|core| core.is_asleep)),
    )
}
