//! The top's ports, grouped into the buses that block diagrams connect.
//!
//! A bus is known by the names of its ports, as it is to the vendors' own packagers.

use std::collections::{HashMap, HashSet};

use cyclane_hdl::registers::RegisterMap;

use super::pins::{Direction, Pin};

const AXI_SIGNALS: [&str; 44] = [
    "awid", "awaddr", "awlen", "awsize", "awburst", "awlock", "awcache", "awprot", "awqos",
    "awregion", "awuser", "awvalid", "awready", "wdata", "wstrb", "wlast", "wuser", "wvalid",
    "wready", "bid", "bresp", "buser", "bvalid", "bready", "arid", "araddr", "arlen", "arsize",
    "arburst", "arlock", "arcache", "arprot", "arqos", "arregion", "aruser", "arvalid", "arready",
    "rid", "rdata", "rresp", "rlast", "ruser", "rvalid", "rready",
];
const STREAM_SIGNALS: [&str; 9] =
    ["tdata", "tstrb", "tkeep", "tlast", "tid", "tdest", "tuser", "tvalid", "tready"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    Clock,
    Reset {
        is_active_low: bool,
    },
    Axi4,
    Lite,
    Stream,
    Interrupt,
    /// A port that belongs to no bus.
    Plain,
}

pub struct Interface {
    pub name: String,
    pub protocol: Protocol,
    /// Whether the design starts its transfers.
    pub is_master: bool,
    /// Each port, with the name of its signal in the protocol.
    pub signals: Vec<(&'static str, Pin)>,
    /// The name of its clock pin, and that of a reset pin on this clock.
    pub clock: Option<String>,
    pub reset: Option<String>,
    pub registers: Option<RegisterMap>,
}

impl Interface {
    /// The width of the widest of `signals` that it has.
    pub fn width(&self, signals: &[&str]) -> Option<usize> {
        let own = self.signals.iter().filter(|(signal, _)| signals.contains(signal));
        own.map(|(_, pin)| pin.width).max()
    }

    /// Whether it is AXI4 or AXI4-Lite.
    pub fn is_memory_mapped(&self) -> bool {
        matches!(self.protocol, Protocol::Axi4 | Protocol::Lite)
    }

    pub fn is_axi_slave(&self) -> bool {
        self.is_memory_mapped() && !self.is_master
    }
}

/// Puts each of `pins` into one interface.
pub fn infer_interfaces(pins: &[Pin]) -> Vec<Interface> {
    let names: HashSet<&str> = pins.iter().map(|pin| pin.name.as_str()).collect();
    let mut by_stem: HashMap<&str, Vec<(&str, &Pin)>> = HashMap::new();
    for pin in pins {
        if let Some((stem, signal)) = pin.name.rsplit_once('_') {
            by_stem.entry(stem).or_default().push((signal, pin));
        }
    }
    // The clock pins by their index, each with its first reset pin or else the first of any clock.
    let clocks = Vec::from_iter(pins.iter().filter(|pin| pin.direction == Direction::Clock));
    let all_resets = pins.iter().filter(|pin| matches!(kind(pin).0, Protocol::Reset { .. }));
    let mut resets = vec![all_resets.clone().next(); clocks.len().max(1)];
    all_resets.rev().for_each(|pin| resets[pin.clock.unwrap_or(0)] = Some(pin));
    // The design is the master if it drives `lead`.
    let interface = |name: &str, protocol, lead: &Pin, signals: Vec<(&'static str, Pin)>| {
        let index = lead.clock.or(signals.iter().find_map(|(_, pin)| pin.clock)).unwrap_or(0);
        let [clock, reset] =
            [clocks.get(index).copied(), resets[index]].map(|pin| Some(pin?.name.clone()));
        let (name, is_master) = (name.to_owned(), lead.direction == Direction::Output);
        Interface { name, protocol, is_master, signals, clock, reset, registers: None }
    };

    let (mut interfaces, mut in_bus) = (Vec::new(), HashSet::new());
    for valid in pins {
        let Some((name, signal)) = valid.name.rsplit_once('_') else { continue };
        let (roles, needs): (&[&'static str], _) = match signal.to_ascii_lowercase().as_str() {
            "awvalid" => (&AXI_SIGNALS, "awaddr"),
            "arvalid" => (&AXI_SIGNALS, "araddr"),
            "tvalid" => (&STREAM_SIGNALS, "tvalid"),
            _ => continue,
        };
        let role = |&(signal, pin): &(&str, &Pin)| {
            let role = roles.iter().find(|role| role.eq_ignore_ascii_case(signal))?;
            (!in_bus.contains(&pin.name)).then(|| (*role, pin.clone()))
        };
        let signals: Vec<_> = by_stem[name].iter().filter_map(role).collect();
        let has = |wanted| signals.iter().any(|(role, _)| *role == wanted);
        // Its name must not be a port's, which may become an interface too.
        if name.is_empty() || !has(needs) || names.contains(name) {
            continue;
        }
        let protocol = match needs {
            "tvalid" => Protocol::Stream,
            _ if has("awlen") || has("arlen") => Protocol::Axi4,
            _ => Protocol::Lite,
        };
        in_bus.extend(signals.iter().map(|(_, pin)| pin.name.clone()));
        interfaces.push(interface(name, protocol, valid, signals));
    }
    let single = |pin: &Pin| {
        let (protocol, signal) = kind(pin);
        interface(&pin.name, protocol, pin, vec![(signal, pin.clone())])
    };
    interfaces.extend(pins.iter().filter(|pin| !in_bus.contains(&pin.name)).map(single));
    // Platform Designer wants clocks and resets before what refers to them.
    interfaces.sort_by_key(|it| !matches!(it.protocol, Protocol::Clock | Protocol::Reset { .. }));
    interfaces
}

fn kind(pin: &Pin) -> (Protocol, &'static str) {
    let name = pin.name.to_ascii_lowercase();
    let is_active_low = match pin.reset {
        Some(kind) => Some(kind.is_active_low()),
        None => is_named_as_low_reset(&name).then_some(true),
    };
    let is_interrupt = matches!(name.rsplit('_').next(), Some("irq" | "interrupt"));
    match (pin.direction, pin.width, is_active_low) {
        (Direction::Clock, ..) => (Protocol::Clock, "clk"),
        (Direction::Input, 1, Some(is_active_low)) => (Protocol::Reset { is_active_low }, "rst"),
        (Direction::Output, 1, _) if is_interrupt => (Protocol::Interrupt, "interrupt"),
        _ => (Protocol::Plain, "export"),
    }
}

/// `aresetn` and `arst_n` are, and `burst_n` is not.
fn is_named_as_low_reset(name: &str) -> bool {
    let is_short = |start: &str| start.rsplit('_').next().is_some_and(|word| word.len() <= 1);
    name.ends_with("resetn") || name.strip_suffix("rst_n").is_some_and(is_short)
}
