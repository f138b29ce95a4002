//! Package pins, I/O standards and the other settings of a port's bits.

use std::collections::{BTreeMap, HashMap};

use cyclane_hdl::netlist::constraint::{Constraint, Setting};
use cyclane_hdl::names::listed;
use cyclane_hdl::{Netlist, Verilog};
use indexmap::IndexMap;

use super::device::{Part, Vendor};
use super::{Error, Export, Pin};

/// The settings of one bit of a port, for one vendor.
#[derive(Default)]
pub(super) struct Placement {
    pub bit: String,
    pub location: Option<String>,
    pub standard: Option<String>,
    is_unterminated: bool,
    has_fast_slew: Option<bool>,
    /// The design's constraints that are written only as comments.
    unsupported: Vec<String>,
}

impl Placement {
    /// Its lines in Vivado's constraints.
    pub fn xdc(&self) -> String {
        let properties = [
            ("PACKAGE_PIN", self.location.as_deref()),
            ("IOSTANDARD", self.standard.as_deref()),
            ("IN_TERM", self.is_unterminated.then_some("NONE")),
            ("SLEW", self.has_fast_slew.map(|is_fast| if is_fast { "FAST" } else { "SLOW" })),
        ];
        let bit = &self.bit;
        let set = |(name, value): (&str, Option<&str>)| {
            value.map(|value| format!("set_property {name} {{{value}}} [get_ports {{{bit}}}]\n"))
        };
        properties.into_iter().filter_map(set).chain(self.comments()).collect()
    }

    /// Its lines in Quartus's settings, for a part of `family`.
    pub fn qsf(&self, family: &str) -> String {
        // Slew rates count up from 0, the slowest.
        let has_three_rates = ["Cyclone IV", "Cyclone 10 LP", "MAX 10", "Agilex"]
            .iter()
            .any(|it| family.starts_with(it));
        let fastest = if has_three_rates { 2 } else { 1 };
        let assignments = [
            ("IO_STANDARD", self.standard.as_ref().map(|standard| format!("\"{standard}\""))),
            ("INPUT_TERMINATION", self.is_unterminated.then(|| "OFF".to_owned())),
            (
                "SLEW_RATE",
                self.has_fast_slew.map(|is_fast| (u8::from(is_fast) * fastest).to_string()),
            ),
        ];
        let bit = &self.bit;
        let assign = |(name, value): (&str, Option<String>)| {
            value.map(|value| format!("set_instance_assignment -name {name} {value} -to {bit}\n"))
        };
        let location = self
            .location
            .iter()
            .map(|pin| format!("set_location_assignment PIN_{pin} -to {bit}\n"));
        location.chain(assignments.into_iter().filter_map(assign)).chain(self.comments()).collect()
    }

    fn comments(&self) -> impl Iterator<Item = String> {
        self.unsupported.iter().map(|text| format!("# Not applied to {}: {text}\n", self.bit))
    }
}

/// For each vendor, the bits that have settings, in the order of the ports.
///
/// Pins belong to the vendor of `part`. Without a part, both vendors get the design's own.
pub(super) fn resolve(
    export: &Export<'_>,
    verilog: &Verilog,
    pins: &[Pin],
    part: Option<&Part>,
) -> Result<[Vec<Placement>; 2], Error> {
    let (own, ports) = (constraints(export.netlist, verilog), Ports::new(pins));
    let mut placements = [Vec::new(), Vec::new()];
    for vendor in [Vendor::Amd, Vendor::Intel] {
        if part.is_none_or(|part| part.vendor == vendor) {
            placements[vendor as usize] = place(export, &own, &ports, vendor)?;
        }
    }
    if part.is_none() && !(export.locations.is_empty() && export.standards.is_empty()) {
        return Err(Error::PinsWithoutPart);
    }
    Ok(placements)
}

/// The clocks whose period the design gives, each with its rate in MHz.
pub(super) fn rates(netlist: &Netlist, verilog: &Verilog) -> Vec<(String, f64)> {
    let rate = |constraint: Constraint| match constraint.setting {
        Setting::Period(femtoseconds) => Some((constraint.port, 1e9 / femtoseconds as f64)),
        _ => None,
    };
    constraints(netlist, verilog).into_iter().filter_map(rate).collect()
}

/// The design's own constraints, with their ports named as in the Verilog.
fn constraints(netlist: &Netlist, verilog: &Verilog) -> Vec<Constraint> {
    let (top, names) = (netlist.top(), verilog.names(netlist.modules().len() - 1));
    let renamed: HashMap<&String, &String> = (top.clocks.iter().zip(&names.clocks))
        .chain(top.inputs.iter().map(|port| &port.name).zip(&names.inputs))
        .chain(top.outputs.iter().map(|port| &port.name).zip(&names.outputs))
        .chain(top.clock_outputs.iter().map(|(name, _)| name).zip(&names.clock_outputs))
        .collect();
    let rename = |own: &Constraint| Constraint { port: renamed[&own.port].clone(), ..own.clone() };
    netlist.constraints().iter().map(rename).collect()
}

/// Applies the design's `own` constraints, and then those of `export`. The last for a bit counts.
fn place(
    export: &Export<'_>,
    own: &[Constraint],
    ports: &Ports<'_>,
    vendor: Vendor,
) -> Result<Vec<Placement>, Error> {
    let mut all: BTreeMap<Bit, Placement> = BTreeMap::new();
    for Constraint { port, bit, setting } in own {
        if let Setting::Period(_) = setting {
            continue;
        }
        let placement = all.entry(ports.bits(&format!("{port}[{bit}]"))?[0]).or_default();
        match setting {
            Setting::Location(location) => placement.location = Some(location.clone()),
            Setting::Standard { amd, intel, is_unterminated } => {
                placement.standard = Some(if vendor == Vendor::Amd { amd } else { intel }.clone());
                placement.is_unterminated = *is_unterminated;
            }
            Setting::FastSlew(is_fast) => placement.has_fast_slew = Some(*is_fast),
            Setting::Unsupported(text) => placement.unsupported.push(text.clone()),
            Setting::Period(_) => {}
        }
    }
    for (port, location) in &export.locations {
        let [bit] = ports.bits(port)?[..] else {
            let mend = "give each its own pin, as in `port[0]`";
            return Err(Error::Pin(format!("`{port}` has several bits; {mend}")));
        };
        all.entry(bit).or_default().location = Some(location.clone());
    }
    for (port, standard) in &export.standards {
        for bit in ports.bits(port)? {
            let placement = all.entry(bit).or_default();
            (placement.standard, placement.is_unterminated) = (Some(standard.clone()), false);
        }
    }

    let mut owners = HashMap::new();
    for (&(port, index), Placement { bit, location, standard, .. }) in &mut all {
        *bit = ports.0[port].bit(index);
        if let Some(standard) = standard {
            *standard = plain("I/O standard", standard, "_-. ")?.to_owned();
        }
        let Some(location) = location else { continue };
        let capitals = plain("location", location, "_")?.to_ascii_uppercase();
        *location = plain("location", capitals.trim_start_matches("PIN_"), "_")?.to_owned();
        if let Some(other) = owners.insert(location.clone(), bit.clone()) {
            return Err(Error::Pin(format!(
                "`{other}` and `{bit}` are both on the pin {location}"
            )));
        }
    }
    Ok(all.into_values().collect())
}

/// The index of a port, and that of one of its bits.
type Bit = (usize, usize);

/// The top's ports by name.
struct Ports<'a>(IndexMap<&'a str, &'a Pin>);

impl<'a> Ports<'a> {
    fn new(pins: &'a [Pin]) -> Self {
        Self(pins.iter().map(|pin| (pin.name.as_str(), pin)).collect())
    }

    /// The bits that `port` names.
    fn bits(&self, port: &str) -> Result<Vec<Bit>, Error> {
        let whole = |at: usize| (0..self.0[at].width).map(move |bit| (at, bit));
        if port == "*" {
            return Ok((0..self.0.len()).flat_map(whole).collect());
        }
        let (name, index) =
            port.split_once('[').map_or((port, None), |(name, rest)| (name, Some(rest)));
        let at = self.0.get_index_of(name);
        let known = || listed(self.0.values().map(|pin| &pin.name));
        let at = at.ok_or_else(|| Error::unknown("port", name, known()))?;
        let Some(index) = index else { return Ok(whole(at).collect()) };
        let last = self.0[at].width - 1;
        match index.strip_suffix(']').and_then(|index| index.trim().parse().ok()) {
            Some(bit) if bit <= last => Ok(vec![(at, bit)]),
            _ => Err(Error::Pin(format!("`{port}` is none of bits 0 to {last} of `{name}`"))),
        }
    }
}

/// Quartus's settings have no way to quote, so what would need it is refused.
fn plain<'a>(what: &str, text: &'a str, marks: &str) -> Result<&'a str, Error> {
    let text = text.trim();
    if !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c)) {
        return Ok(text);
    }
    Err(Error::Pin(format!(
        "{text:?} is no {what}: it may have letters, digits and any of {marks:?}"
    )))
}
