//! Single-port and true dual-port RAM, whose ports each read and write.

use cyclane_hdl::prelude::*;

use super::{BlockRam, RamPort, for_items};

/// A block RAM with one port, whose read data it returns. [`BlockRam`] gives the timing.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// use cyclane_ip::{BlockRam, RamPort, single_port_ram};
///
/// # Netlist::build("example", || {
/// let ram = BlockRam { mode: ReadDuringWrite::WriteFirst, ..BlockRam::new(1024) };
/// let with_byte_enables = RamPort { write: unsigned(4), ..ram.port(unsigned(32)) };
/// output("read", single_port_ram(ram, input("port", with_byte_enables)));
/// # }).unwrap();
/// ```
#[module]
pub fn single_port_ram<T: Bundle>(settings: BlockRam, port: RamPort<T>) -> T {
    access(settings, &settings.words(&port.data, "ram_style"), port)
}

/// A block RAM with two ports that each read and write. It returns their read data, with the timing
/// that [`BlockRam`] gives.
///
/// In a collision, a port that reads gets the old word, and where both write one bit, `a` wins.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// use cyclane_ip::{BlockRam, dual_port_ram};
///
/// # Netlist::build("example", || {
/// let ram = BlockRam::new(1024);
/// let [a, b] = input("port", [ram.port(unsigned(32)); 2]);
/// output("read", dual_port_ram(ram, a, b));
/// # }).unwrap();
/// ```
#[module]
pub fn dual_port_ram<T: Bundle>(settings: BlockRam, a: RamPort<T>, b: RamPort<T>) -> [T; 2] {
    let words = settings.words(&a.data, "ram_style");
    [a, b].map(|port| access(settings, &words, port))
}

/// A [`dual_port_ram`] whose port `b` is in `b_domain`. In hardware a collision has no defined result.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// use cyclane_ip::{BlockRam, two_clock_dual_port_ram};
///
/// # Netlist::build("example", || {
/// let (ram, bus) = (BlockRam::new(1024), Domain::new("aclk"));
/// let a = input("a", ram.port(unsigned(32)));
/// let b = bus.run(|| input("b", ram.port(unsigned(32))));
/// output("read", two_clock_dual_port_ram(ram, a, b, bus));
/// # }).unwrap();
/// ```
#[module]
pub fn two_clock_dual_port_ram<T: Bundle>(
    settings: BlockRam,
    a: RamPort<T>,
    b: RamPort<T>,
    b_domain: Domain,
) -> [T; 2] {
    let words = settings.words(&a.data, "ram_style");
    [access(settings, &words, a), b_domain.run(|| access(settings, &words, b))]
}

#[track_caller]
fn access<T: Bundle>(settings: BlockRam, words: &Memory<T>, port: RamPort<T>) -> T {
    let enable = for_items(port.enable, &port);
    settings.output(words.read_write(port.address, port.data, port.write, enable, settings.mode))
}
