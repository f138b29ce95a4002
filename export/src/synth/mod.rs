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
mod json;
mod route;
mod yosys;

use std::collections::BTreeMap;
use std::fs;

use cyclane_hdl::tool::ToolError;
use cyclane_hdl::{Netlist, Verilog};
use tempfile::TempDir;

use crate::{Device, Resources};

pub use depth::LogicPath;
pub use route::{Rate, route, router};

/// How Yosys treats the modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hierarchy {
    /// Each definition is mapped once, and counted for each instance. No constant or unused output
    /// is followed through a port, so the counts err on the high side.
    Kept,
    /// All is mapped as one module, which for a large design takes many times as long.
    Flat,
}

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
    let (verilog, folder) = (Verilog::unprefixed(netlist), tempfile::tempdir()?);
    let script = format!(
        "{}; hierarchy -purge_lib; setattr -unset src; write_json mapped.json; \
         setundef -zero -params; write_verilog -noattr mapped.v",
        yosys::synthesis(device, verilog.top(), hierarchy)
    );
    yosys::run(folder.path(), &format!("{}{verilog}", yosys::primitives(netlist)), &script)?;
    let design: json::Design = json::read("yosys", &folder.path().join("mapped.json"))?;
    let (modules, deepest) =
        (usage(&design, verilog.top()), depth::deepest(&design, verilog.top()));
    Ok(Mapped { modules, deepest, device, folder })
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

fn usage(design: &json::Design, top: &str) -> Vec<Usage> {
    let mut order = Vec::new();
    design.visit(top, &mut order);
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
        Usage {
            name: name.to_owned(),
            instances: count,
            resources: cells::resources(&cells),
            cells,
        }
    };
    order.into_iter().rev().map(describe).collect()
}
