//! A design with its settings checked and resolved, as the writers of the files read it.

use std::collections::HashMap;

use cyclane_hdl::names::listed;
use cyclane_hdl::netlist::PllRoot;
use cyclane_hdl::netlist::constraint::Setting;
use cyclane_hdl::registers::RegisterMap;
use cyclane_hdl::{Netlist, Vectors, Verilog};

use crate::error::Error;
use crate::platform::{
    Interface, Pin, PinSettings, Target, Vendor, VendorPart, constraints, infer_interfaces,
    rated_clocks, top_pins,
};
use crate::timing::{ClockPlan, Crossing, Tracer, find_crossings};

/// The rate of a clock that is given none.
const DEFAULT_MHZ: f64 = 100.0;
/// The part by which a clock may differ from what a PLL is set up for, which is often rounded.
const RATE_TOLERANCE: f64 = 0.01;

/// What the user gave to an [`Export`](crate::Export).
#[derive(Clone, Default)]
pub struct Settings {
    pub prefix: Option<String>,
    pub part: Option<String>,
    pub clocks: Vec<(String, f64)>,
    pub pins: PinSettings,
    pub registers: Vec<(String, RegisterMap)>,
    pub attachments: Vec<(String, Vec<u8>)>,
    pub vectors: Option<Vectors>,
}

pub struct Project<'a> {
    pub netlist: &'a Netlist,
    pub verilog: &'a Verilog,
    pub settings: &'a Settings,
    pub top: &'a str,
    /// For each clock, in nanoseconds.
    pub periods: Vec<f64>,
    pub clocks: ClockPlan,
    pub plls: Vec<PllRoot>,
    pub pins: Vec<Pin>,
    /// The part that the user chose.
    pub part: Option<VendorPart>,
    pub amd: Target,
    pub intel: Target,
    pub interfaces: Vec<Interface>,
    pub crossings: Vec<Crossing>,
}

impl<'a> Project<'a> {
    pub fn new(
        netlist: &'a Netlist,
        verilog: &'a Verilog,
        settings: &'a Settings,
    ) -> Result<Self, Error> {
        let part = settings.part.as_deref().map(VendorPart::parse).transpose()?;
        let mut tracer = Tracer::new(netlist, verilog);
        let (pins, constraints) = (top_pins(&mut tracer), constraints(netlist, verilog));
        let target =
            |vendor| Target::new(vendor, part.as_ref(), &pins, &constraints, &settings.pins);
        let (amd, intel) = (target(Vendor::Amd)?, target(Vendor::Intel)?);

        let own_rates = constraints.into_iter().filter_map(|constraint| match constraint.setting {
            Setting::Period(femtoseconds) => Some((constraint.port, 1e9 / femtoseconds as f64)),
            _ => None,
        });
        let mut periods = vec![1e3 / DEFAULT_MHZ; verilog.clocks().len()];
        let plls = netlist.pll_roots().map_err(Error::Pll)?;
        let rated = rated_clocks(netlist, &plls);
        rated.iter().for_each(|&(pin, mhz, _)| periods[pin] = 1e3 / mhz);
        for (name, mhz) in own_rates.chain(settings.clocks.clone()) {
            if !(0.001..=10_000.0).contains(&mhz) {
                return Err(Error::Rate(mhz));
            }
            match verilog.clocks().iter().position(|clock| *clock == name) {
                Some(clock) => periods[clock] = 1e3 / mhz,
                None if name == "*" => periods.fill(1e3 / mhz),
                None => return Err(Error::unknown("clock", &name, listed(verilog.clocks()))),
            }
        }

        for (pin, rated, path) in rated {
            let (name, mhz) = (&verilog.clocks()[pin], 1e3 / periods[pin]);
            if (mhz / rated - 1.0).abs() > RATE_TOLERANCE {
                return Err(Error::Pll(format!(
                    "`{name}` has {mhz:.3} MHz, but the PLL that makes `{path}` is set up for {rated:.3}"
                )));
            }
        }

        let mut interfaces = infer_interfaces(&pins);
        let mut maps: HashMap<_, _> = settings.registers.iter().cloned().collect();
        for slave in interfaces.iter_mut().filter(|it| it.is_axi_slave()) {
            slave.registers = maps.remove(&slave.name);
        }
        if let Some(bus) = maps.keys().min() {
            let slaves = interfaces.iter().filter(|it| it.is_axi_slave());
            return Err(Error::unknown("AXI slave", bus, listed(slaves.map(|it| &it.name))));
        }
        let clocks = ClockPlan::new(&plls, verilog, &mut tracer.tree, &tracer.nets)?;
        let (top, crossings) = (verilog.top(), find_crossings(&mut tracer, &clocks));
        Ok(Self {
            netlist,
            verilog,
            settings,
            top,
            periods,
            clocks,
            plls,
            pins,
            part,
            amd,
            intel,
            interfaces,
            crossings,
        })
    }

    /// The paths of the modules to synthesize, each before those that instantiate it.
    pub fn sources(&self) -> impl Iterator<Item = String> {
        self.verilog.files().iter().map(|file| format!("rtl/{}", file.name()))
    }

    /// A `create_clock` for each clock, in the form that XDC and SDC share.
    pub fn pin_clocks(&self) -> String {
        let create = |(name, period)| {
            format!("create_clock -name {name} -period {period:.3} [get_ports {{{name}}}]\n")
        };
        self.verilog.clocks().iter().zip(&self.periods).map(create).collect()
    }
}
