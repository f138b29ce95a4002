//! Package pins, I/O standards and the other settings of a port's bits.

use std::collections::{BTreeMap, HashMap};

use cyclane_hdl::names::listed;
use cyclane_hdl::netlist::constraint::{Constraint, Setting};
use cyclane_hdl::{Netlist, Verilog};
use indexmap::IndexMap;

use super::device::{Vendor, VendorPart};
use super::pins::Pin;
use crate::error::Error;

/// The user's assignments, each to a port, one of its bits or `*`.
#[derive(Clone, Default)]
pub struct PinSettings {
    pub locations: Vec<(String, String)>,
    pub standards: Vec<(String, String)>,
}

/// The part of one vendor's project, and the bits that have settings, in the order of the ports.
pub struct Target {
    pub part: VendorPart,
    pub placements: Vec<Placement>,
}

/// The settings of one bit of a port, for one vendor.
#[derive(Default)]
pub struct Placement {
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
            ("SLEW_RATE", self.has_fast_slew.map(|fast| (u8::from(fast) * fastest).to_string())),
        ];
        let bit = &self.bit;
        let assign = |(name, value): (&str, Option<String>)| {
            value.map(|value| format!("set_instance_assignment -name {name} {value} -to {bit}\n"))
        };
        let locate = |pin| format!("set_location_assignment PIN_{pin} -to {bit}\n");
        let lines =
            self.location.iter().map(locate).chain(assignments.into_iter().filter_map(assign));
        lines.chain(self.comments()).collect()
    }

    fn comments(&self) -> impl Iterator<Item = String> {
        self.unsupported.iter().map(|text| format!("# Not applied to {}: {text}\n", self.bit))
    }
}

impl Target {
    /// Pins belong to the vendor of `part`. Without a part, both vendors get the design's `own`.
    pub fn new(
        vendor: Vendor,
        part: Option<&VendorPart>,
        pins: &[Pin],
        own: &[Constraint],
        given: &PinSettings,
    ) -> Result<Self, Error> {
        if part.is_some_and(|part| part.vendor != vendor) {
            return Ok(Self { part: VendorPart::default_of(vendor), placements: Vec::new() });
        }
        let ports = pins.iter().map(|pin| (pin.name.as_str(), pin)).collect();
        let placements = place(given, own, &ports, vendor)?;
        if part.is_none() && !(given.locations.is_empty() && given.standards.is_empty()) {
            return Err(Error::PinsWithoutPart);
        }
        Ok(Self {
            part: part.cloned().unwrap_or_else(|| VendorPart::default_of(vendor)),
            placements,
        })
    }
}

/// The design's own constraints, with their ports named as in the Verilog.
pub fn constraints(netlist: &Netlist, verilog: &Verilog) -> Vec<Constraint> {
    let (top, names) = (netlist.top(), verilog.names(netlist.modules().len() - 1));
    let renamed: HashMap<&String, &String> = (top.clocks.iter().zip(&names.clocks))
        .chain(top.inputs.iter().map(|port| &port.name).zip(&names.inputs))
        .chain(top.outputs.iter().map(|port| &port.name).zip(&names.outputs))
        .chain(top.clock_outputs.iter().map(|(name, _)| name).zip(&names.clock_outputs))
        .collect();
    let rename = |own: &Constraint| Constraint { port: renamed[&own.port].clone(), ..own.clone() };
    netlist.constraints().iter().map(rename).collect()
}

/// Applies the design's `own` constraints, and then those `given`. The last for a bit counts.
fn place(
    given: &PinSettings,
    own: &[Constraint],
    ports: &Ports<'_>,
    vendor: Vendor,
) -> Result<Vec<Placement>, Error> {
    let mut all: BTreeMap<PortBit, Placement> = BTreeMap::new();
    for Constraint { port, bit, setting } in own {
        if let Setting::Period(_) = setting {
            continue;
        }
        let placement = all.entry(bits(ports, &format!("{port}[{bit}]"))?[0]).or_default();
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
    for (port, location) in &given.locations {
        let [bit] = bits(ports, port)?[..] else {
            let mend = "give each its own pin, as in `port[0]`";
            return Err(Error::Pin(format!("`{port}` has several bits; {mend}")));
        };
        all.entry(bit).or_default().location = Some(location.clone());
    }
    for (port, standard) in &given.standards {
        for bit in bits(ports, port)? {
            let placement = all.entry(bit).or_default();
            (placement.standard, placement.is_unterminated) = (Some(standard.clone()), false);
        }
    }

    let mut owners = HashMap::new();
    for (&(port, index), Placement { bit, location, standard, .. }) in &mut all {
        *bit = ports[port].bit(index);
        if let Some(standard) = standard {
            *standard = plain("I/O standard", standard, "_-. ")?.to_owned();
        }
        let Some(location) = location else { continue };
        let capitals = plain("location", location, "_")?.to_ascii_uppercase();
        *location = plain("location", capitals.trim_start_matches("PIN_"), "_")?.to_owned();
        if let Some(other) = owners.insert(location.clone(), bit.clone()) {
            let fault = format!("`{other}` and `{bit}` are both on the pin {location}");
            return Err(Error::Pin(fault));
        }
    }
    Ok(all.into_values().collect())
}

/// The index of a port, and that of one of its bits.
type PortBit = (usize, usize);

/// The top's ports by name.
type Ports<'a> = IndexMap<&'a str, &'a Pin>;

/// The bits that `port` names.
fn bits(ports: &Ports<'_>, port: &str) -> Result<Vec<PortBit>, Error> {
    let whole = |at: usize| (0..ports[at].width).map(move |bit| (at, bit));
    if port == "*" {
        return Ok((0..ports.len()).flat_map(whole).collect());
    }
    let (name, index) = port.split_at(port.find('[').unwrap_or(port.len()));
    let known = || listed(ports.values().map(|pin| &pin.name));
    let at = ports.get_index_of(name).ok_or_else(|| Error::unknown("port", name, known()))?;
    let Some(index) = index.strip_prefix('[') else { return Ok(whole(at).collect()) };
    let last = ports[at].width - 1;
    match index.strip_suffix(']').and_then(|index| index.trim().parse().ok()) {
        Some(bit) if bit <= last => Ok(vec![(at, bit)]),
        _ => Err(Error::Pin(format!("`{port}` is none of bits 0 to {last} of `{name}`"))),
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
