//! A design as a folder that Vivado, Quartus and FuseSoC build as it is.
//!
//! ```
//! use cyclane_export::Export;
//! use cyclane_hdl::prelude::*;
//!
//! let netlist = Netlist::build("blink", || {
//!     let count = Reg::new(unsigned(26));
//!     count.set(count + 1);
//!     output("led", count.msb());
//! })?;
//! # let folder = tempfile::tempdir()?;
//! Export::new(&netlist)
//!     .part("xc7a35ticsg324-1L")
//!     .clock("clk", 100.0)
//!     .pin("clk", "E3")
//!     .pin("led", "H5")
//!     .io_standard("*", "LVCMOS33")
//!     .files()?
//!     .write(&folder)?;
//! assert!(folder.path().join("vivado/blink/build.tcl").is_file());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod folder;
mod packaging;
mod platform;
mod project;
mod quartus;
#[cfg(feature = "synth")]
pub mod synth;
mod timing;
mod vivado;

use cyclane_hdl::registers::RegisterMap;
use cyclane_hdl::verilog::is_prefix;
use cyclane_hdl::{Netlist, Verilog};
pub use error::Error;
pub use folder::{Files, Update, Written};
pub use platform::{Device, Direction, Family, Pin, Resources, pins};

use self::project::{Project, Settings};

/// A design, and what its projects need beyond its netlist. See the [example](crate).
///
/// Ports are named as in the Verilog. A fault in any setting is reported by [`files`](Self::files).
#[derive(Clone)]
#[must_use = "an export does nothing until its `files` are written"]
pub struct Export<'a> {
    netlist: &'a Netlist,
    settings: Settings,
}

impl<'a> Export<'a> {
    /// An export with no pin placed, for a VU9P and a Cyclone V. A clock has 100 MHz, or the rate
    /// that a PLL which follows it is set up for.
    ///
    /// An imported design's own pin constraints apply first, and the settings here override them.
    pub fn new(netlist: &'a Netlist) -> Self {
        Self { netlist, settings: Settings::default() }
    }

    /// What goes before the name of each module but the top, in place of the top's name. The C
    /// headers, their macros and the attached files get it too. The empty text gives no prefix.
    pub fn prefix(mut self, prefix: &str) -> Self {
        self.settings.prefix = Some(prefix.to_owned());
        self
    }

    /// The part, as the name of a [`Device`] or as AMD's or Intel's full number. The pins are for
    /// this part, and the other vendor's project keeps its default.
    pub fn part(mut self, part: &str) -> Self {
        self.settings.part = Some(part.to_owned());
        self
    }

    /// The rate of the clock pin `name`, or of every clock for `*`. The last that applies counts.
    pub fn clock(mut self, name: &str, mhz: f64) -> Self {
        self.settings.clocks.push((name.to_owned(), mhz));
        self
    }

    /// Puts a port, or one bit such as `led[2]`, on the package pin `location`.
    pub fn pin(mut self, port: &str, location: &str) -> Self {
        self.settings.pins.locations.push((port.to_owned(), location.to_owned()));
        self
    }

    /// The I/O standard, by its vendor's name, of a port, of one bit, or of all ports for `*`. The
    /// last that applies counts.
    pub fn io_standard(mut self, port: &str, standard: &str) -> Self {
        self.settings.pins.standards.push((port.to_owned(), standard.to_owned()));
        self
    }

    /// The registers behind the AXI slave `bus`, for the IP-XACT component and a C header.
    pub fn registers(mut self, bus: &str, map: RegisterMap) -> Self {
        self.settings.registers.push((bus.to_owned(), map));
        self
    }

    /// A file for the design's driver, such as an image of its weights. It lies beside the C headers,
    /// and replaces one of its name.
    pub fn attach(mut self, name: &str, contents: impl Into<Vec<u8>>) -> Self {
        self.settings.attachments.push((name.to_owned(), contents.into()));
        self
    }

    /// The run that a self-checking Verilog testbench repeats. Without one there is no testbench.
    pub fn vectors(mut self, vectors: cyclane_hdl::Vectors) -> Self {
        self.settings.vectors = Some(vectors);
        self
    }

    /// Every file. The same design and settings always give the same bytes.
    ///
    /// # Errors
    ///
    /// A setting that is out of range, or that names something which the design lacks.
    pub fn files(&self) -> Result<Files, Error> {
        let prefix = self.settings.prefix.as_deref();
        if let Some(prefix) = prefix.filter(|prefix| !is_prefix(prefix)) {
            return Err(Error::Prefix(prefix.to_owned()));
        }
        let marked = timing::with_clock_wires_kept(self.netlist);
        let netlist = marked.as_ref().unwrap_or(self.netlist);
        let verilog = Verilog::print(netlist, prefix, false);
        let project = Project::new(netlist, &verilog, &self.settings)?;
        let mut files = Files::default();
        vivado::add(&project, &mut files);
        quartus::add(&project, &mut files);
        packaging::add(&project, quartus::with_launchers_kept(&project).as_ref(), &mut files)?;
        Ok(files)
    }
}
