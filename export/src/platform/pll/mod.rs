//! The builder's PLLs, as the primitives of a part.

mod dividers;
mod primitives;

use cyclane_hdl::netlist::{Module, Op, PllRoot, Port, Waveform};
use cyclane_hdl::verilog::Identifiers;
use cyclane_hdl::{Netlist, Verilog};
pub use primitives::PllKind;

use super::device::{Vendor, VendorPart};
use crate::error::Error;

/// A module that [`Pll`](cyclane_hdl::Pll) has made, by the names that the Verilog has.
struct Portable<'a> {
    mhz: f64,
    waveforms: Vec<Waveform>,
    reference: &'a str,
    reset: &'a str,
    clocks: &'a [String],
    locked: &'a str,
    instance: &'a str,
}

impl<'a> Portable<'a> {
    fn of(module: &Module, names: &'a Identifiers) -> Option<Self> {
        let clocks = Vec::from_iter(module.nodes.iter().filter_map(|node| match &node.op {
            Op::Pll(clock) if module.primitive.is_none() => Some(clock),
            _ => None,
        }));
        let mhz = 1e9 / clocks.first()?.rated_period? as f64;
        let (locked, outputs) = names.outputs.split_last()?;
        let waveform =
            |port: &Port| Some(clocks.iter().find(|clock| clock.pin == port.name)?.waveform);
        Some(Self {
            mhz,
            waveforms: module.outputs.iter().filter_map(waveform).collect(),
            reference: names.inputs.first()?,
            reset: names.inputs.get(1).map_or("1'b0", String::as_str),
            clocks: outputs,
            locked,
            instance: names.helper("u_primitive"),
        })
    }

    fn body(&self, kind: Option<PllKind>, part: &str) -> Result<String, Error> {
        let body = kind.ok_or_else(|| "Cyclane knows no primitive for its family".to_owned());
        body.and_then(|kind| kind.instances(self)).map_err(|cause| {
            let rate = |own: &Waveform| {
                let mhz = self.mhz * own.reference as f64 / own.period as f64;
                format!(
                    "{mhz:.3} MHz at {:.1} degrees",
                    360.0 * own.delay as f64 / own.period as f64
                )
            };
            let rates = Vec::from_iter(self.waveforms.iter().map(rate)).join(", ");
            Error::Pll(format!("no PLL of {part} makes {rates} from {:.3} MHz: {cause}", self.mhz))
        })
    }
}

/// Puts what `body` gives in the place of the model of each of the builder's PLLs.
fn replace_models(
    netlist: &Netlist,
    verilog: &mut Verilog,
    body: impl Fn(&Portable<'_>) -> Result<String, Error>,
) -> Result<(), Error> {
    for (index, module) in netlist.modules().iter().enumerate() {
        if let Some(pll) = Portable::of(module, verilog.names(index)) {
            let body = body(&pll)?;
            verilog.replace_body(netlist, index, &body);
        }
    }
    Ok(())
}

/// Gives each PLL a primitive for Vivado and one for Quartus. If a part was `chosen`, the other
/// vendor's default need not have one, and then stops that vendor's tool.
pub fn use_vendors_plls(
    netlist: &Netlist,
    verilog: &mut Verilog,
    chosen: Option<&VendorPart>,
) -> Result<(), Error> {
    replace_models(netlist, verilog, |pll| {
        let [intel, amd] = [Vendor::Intel, Vendor::Amd].map(|vendor| {
            let own = chosen.filter(|part| part.vendor == vendor).cloned();
            let is_needed = own.is_some() || chosen.is_none();
            let part = own.unwrap_or_else(|| VendorPart::default_of(vendor));
            match pll.body(PllKind::of_part(&part), &part.number) {
                Err(error) if !is_needed => Ok(format!(
                    "    // {}\n    export_again_for_a_part_of_this_vendor {} ();\n",
                    error, pll.instance
                )),
                body => body,
            }
        });
        let (intel, amd) = (intel?, amd?);
        Ok(format!(
            "// Quartus defines this.\n`ifdef ALTERA_RESERVED_QIS\n{intel}`else\n{amd}`endif\n"
        ))
    })
}

/// Gives each PLL the primitive of `device`.
#[cfg(feature = "synth")]
pub fn use_plls_of(
    device: super::Device,
    netlist: &Netlist,
    verilog: &mut Verilog,
) -> Result<(), Error> {
    let kind = PllKind::of_family(device.family);
    replace_models(netlist, verilog, |pll| pll.body(Some(kind), device.part))
}

/// For each of the top's clocks that a PLL follows, the MHz which that is set up for, and its path.
pub fn rated_clocks(netlist: &Netlist, roots: &[PllRoot]) -> Vec<(usize, f64, String)> {
    let mut rates = Vec::new();
    for root in roots {
        for source in &root.sources {
            let child =
                |module: &Module, &at: &usize| &netlist.modules()[module.instances[at].module];
            let module = source.instances.iter().fold(netlist.top(), child);
            let Op::Pll(clock) = &module[source.node].op else { continue };
            let speed = |own: Waveform| own.reference as f64 / own.period as f64;
            let mhz = |period| 1e9 / period as f64 * speed(clock.waveform) / speed(root.waveform);
            rates.extend(
                clock.rated_period.map(|period| (root.pin, mhz(period), source.path.clone())),
            );
        }
    }
    rates
}
