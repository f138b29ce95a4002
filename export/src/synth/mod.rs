//! Resources and logic depth through Yosys, and the clock rate on an ECP5 through nextpnr.
//!
//! ```no_run
//! use cyclane_export::Device;
//! use cyclane_hdl::prelude::*;
//! use cyclane_export::synth::{self, Hierarchy};
//!
//! let netlist = Netlist::build("square", || {
//!     let x = input("x", signed(18));
//!     output("y", x.widening_mul(x));
//! })?;
//! let mapped = synth::map(&netlist, Device::ZU9EG, Hierarchy::Kept)?;
//! assert_eq!(mapped.total().dsp, 1);
//! println!("{:.0} MHz", synth::route(&netlist)?[0].mhz);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cells;
mod depth;
mod route;
mod script;

use std::collections::BTreeMap;
use std::fs;

use cyclane_hdl::Netlist;
use cyclane_hdl::tool::ToolError;
use cyclane_import::yosys::{Design, read_json};
use tempfile::TempDir;

pub use depth::LogicPath;
pub use route::{Rate, route, router};
pub use script::Hierarchy;

use crate::platform::{Device, Resources};

/// A design in the cells of a device.
pub struct Mapped {
    /// Each module before those that it instantiates. The top is first.
    pub modules: Vec<Usage>,
    /// The path between registers or pins with the most logic.
    pub deepest: LogicPath,
    device: Device,
    folder: TempDir,
}

/// What one module of a [`Mapped`] design takes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Usage {
    /// Its name in the Verilog, without the prefix.
    pub name: String,
    /// How often the design has it.
    pub instances: u64,
    /// What one instance takes, with all below it.
    pub resources: Resources,
    /// The same, by the type of cell.
    pub cells: BTreeMap<String, u64>,
}

/// Runs `yosys`, which must be on the `PATH`, on the export of `netlist`.
///
/// # Errors
///
/// Yosys is missing, or fails.
pub fn map(netlist: &Netlist, device: Device, hierarchy: Hierarchy) -> Result<Mapped, ToolError> {
    const WRITE: &str = "hierarchy -purge_lib; setattr -unset src; write_json mapped.json; \
                         setundef -zero -params; write_verilog -noattr mapped.v";
    let verilog = script::source(netlist, device)?;
    let (top, source) = (verilog.top(), verilog.to_string());
    let folder = script::run(netlist, &source, &script::synthesis(device, top, hierarchy), WRITE)?;
    let design: Design = read_json("yosys", &folder.path().join("mapped.json"))?;
    Ok(Mapped {
        modules: usage(&design, top),
        deepest: depth::deepest(&design, top),
        device,
        folder,
    })
}

impl Mapped {
    /// What the whole design takes.
    pub fn total(&self) -> Resources {
        self.modules[0].resources
    }

    /// Whether the device has that much of everything. It says nothing of pins, or of routing.
    pub fn fits(&self) -> bool {
        self.total().fit(self.device.capacity)
    }

    /// The cells that [`total`](Self::total) does not count, such as the primitives of black boxes.
    pub fn uncounted(&self) -> impl Iterator<Item = (&str, u64)> {
        let all = self.modules[0].cells.iter().map(|(kind, &count)| (kind.as_str(), count));
        all.filter(|(kind, _)| cells::class(kind) == cells::Class::Unknown)
    }

    /// The mapped netlist as Verilog, with the ports of the export.
    ///
    /// # Errors
    ///
    /// Its scratch file has gone.
    pub fn verilog(&self) -> Result<String, ToolError> {
        Ok(fs::read_to_string(self.folder.path().join("mapped.v"))?)
    }
}

fn usage(design: &Design, top: &str) -> Vec<Usage> {
    let order = design.children_first([top]).expect("the builder has the same limit on depth");
    let mut all: BTreeMap<&str, BTreeMap<String, u64>> = BTreeMap::new();
    for &name in &order {
        let mut cells = BTreeMap::new();
        for cell in design.modules[name].cells.values() {
            let own = BTreeMap::from([(cell.kind.clone(), 1)]);
            for (kind, count) in all.get(cell.kind.as_str()).unwrap_or(&own) {
                *cells.entry(kind.clone()).or_default() += count;
            }
        }
        all.insert(name, cells);
    }

    let mut instances = BTreeMap::from([(top, 1)]);
    let describe = |name: &str| {
        let count = instances[name];
        for cell in design.modules[name].cells.values() {
            *instances.entry(cell.kind.as_str()).or_default() += count;
        }
        let cells = all.remove(name).expect("each was counted");
        let resources = cells::resources(&cells);
        Usage { name: name.to_owned(), instances: count, resources, cells }
    };
    order.into_iter().rev().map(describe).collect()
}
