//! The FPGAs that share one simulator, and so one thread.

use cyclane_hdl::netlist::Edge;
use cyclane_sim::{Input, Output, Simulator};

use super::Stepper;
use super::threads::Pace;
use crate::axi::channel::misuse;
use crate::axi::{Dram, DramSettings, Master};
use crate::cable::{Inlet, Outlet};
use crate::{Cables, Error, Model};

/// The cycles for which a reset is held.
const RESET_CYCLES: u32 = 16;
/// The edge that a step ends on.
const MAIN_EDGE: Edge = Edge { clock: 0, falling: false };

pub(super) type AnyShelf<'a> = Shelf<dyn Stepper + 'a>;

pub(super) struct Shelf<S: ?Sized> {
    pub sites: Vec<Site>,
    pub models: Vec<(usize, Box<dyn Model>)>,
    /// The cables within it, and the ends of those to other shelves.
    pub cables: Cables,
    pub outlets: Vec<Outlet>,
    pub inlets: Vec<Inlet>,
    /// What keeps it with other shelves, if there are any.
    pub pace: Option<Pace>,
    /// Whether only the edges of the main clock matter here.
    pub follows_main_clock: bool,
    violations: u64,
    /// The edges of the present moment.
    edges: Vec<Edge>,
    pub stepper: S,
}

/// One FPGA's surroundings.
pub(super) struct Site {
    pub prefix: String,
    edge: Edge,
    aresetn: Input<bool>,
    pub interrupt: Option<Output<bool>>,
    pub control: Master,
    pub dram: Dram,
    pub cycles: u64,
    pub reset_left: u32,
}

impl<S: Stepper> Shelf<S> {
    pub fn new(
        mut stepper: S,
        prefixes: &[impl AsRef<str>],
        dram: DramSettings,
    ) -> Result<Self, Error> {
        if prefixes.is_empty() {
            return Err(misuse("", "a board needs at least one FPGA".to_owned()));
        }
        let sim = stepper.sim();
        let sites = prefixes.iter().map(|prefix| Site::new(sim, prefix.as_ref(), dram));
        let sites: Vec<Site> = sites.collect::<Result<_, _>>()?;
        Ok(Self {
            follows_main_clock: sites.iter().all(|site| site.edge == MAIN_EDGE),
            sites,
            models: Vec::new(),
            cables: Cables::new(dram.seed),
            outlets: Vec::new(),
            inlets: Vec::new(),
            pace: None,
            violations: sim.violation_count(),
            edges: Vec::new(),
            stepper,
        })
    }
}

impl AnyShelf<'_> {
    pub fn begin_reset(&mut self) {
        for site in &mut self.sites {
            site.reset_left = RESET_CYCLES;
            self.stepper.sim().set(site.aresetn, false);
        }
    }

    /// Runs until just after the next rising edge of a site's clock, and lets other shelves follow.
    #[inline]
    pub fn step(&mut self, site: usize) -> Result<(), Error> {
        if self.follows_main_clock {
            return self.moment(|_| true, |stepper| stepper.step());
        }
        loop {
            self.pace.iter().for_each(|pace| pace.allow(self.stepper.sim().next_time()));
            self.advance()?;
            if self.edges.contains(&self.sites[site].edge) {
                return Ok(());
            }
        }
    }

    /// Makes the next edges of any clock.
    pub fn advance(&mut self) -> Result<(), Error> {
        let mut edges = std::mem::take(&mut self.edges);
        let sim = self.stepper.sim();
        edges.clear();
        edges.extend(sim.next_edges());
        self.cables.carry(sim)?;
        self.outlets.iter().filter(|end| edges.contains(&end.edge)).for_each(|end| end.send(sim));
        for inlet in self.inlets.iter_mut().filter(|end| edges.contains(&end.edge)) {
            while !inlet.receive(sim)? {
                self.pace.iter().try_for_each(Pace::wait)?;
            }
        }
        let outcome = self.moment(
            |edge| edges.contains(&edge),
            |stepper| {
                if edges.contains(&MAIN_EDGE) {
                    return stepper.step();
                }
                stepper.sim().advance();
                Ok(())
            },
        );
        self.edges = edges;
        outcome
    }

    /// Lets `advance` make edges, and steps the models of the sites whose clocks have one.
    #[inline]
    fn moment(
        &mut self,
        is_due: impl Fn(Edge) -> bool,
        advance: impl FnOnce(&mut dyn Stepper) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Self { stepper, sites, models, .. } = self;
        let sim = stepper.sim();
        for site in sites.iter_mut().filter(|site| is_due(site.edge) && site.reset_left == 0) {
            site.control.sample(sim)?;
            site.dram.sample(sim)?;
        }
        for (site, model) in models.iter_mut() {
            if is_due(sites[*site].edge) && sites[*site].reset_left == 0 {
                model.sample(sim)?;
            }
        }
        advance(stepper)?;
        let sim = stepper.sim();
        for (site, model) in models.iter_mut().filter(|(site, _)| is_due(sites[*site].edge)) {
            if sites[*site].reset_left == 0 { model.drive(sim)? } else { model.reset(sim) }
        }
        for site in sites.iter_mut().filter(|site| is_due(site.edge)) {
            site.drive(sim)?;
        }
        if sim.violation_count() == self.violations { Ok(()) } else { self.report_violation() }
    }

    #[cold]
    fn report_violation(&mut self) -> Result<(), Error> {
        self.violations = self.stepper.sim().violation_count();
        self.stepper.sim().take_violations().first().map_or(Ok(()), |violation| {
            let message = format!("{violation}\n  at {}", violation.location);
            Err(Error::Check { subject: violation.path.clone(), message })
        })
    }
}

impl Site {
    fn new(sim: &mut Simulator, prefix: &str, dram: DramSettings) -> Result<Self, Error> {
        let masters = sim.netlist().top().outputs.iter().filter_map(|pin| {
            let bus = pin.name.strip_suffix("_awvalid").or(pin.name.strip_suffix("_arvalid"))?;
            bus.strip_prefix(prefix)?.starts_with("m_axi").then(|| bus.to_owned())
        });
        let masters: std::collections::BTreeSet<String> = masters.collect();
        let mut control = Master::new(sim, &format!("{prefix}s_axi_control"), dram.seed)?;
        control.set_stalls(dram.stalls);
        let aresetn = sim.input(&format!("{prefix}aresetn"))?;
        sim.set(aresetn, false);
        Ok(Self {
            prefix: prefix.to_owned(),
            edge: (sim.clock(&format!("{prefix}aclk")))
                .or_else(|error| if prefix.is_empty() { Err(error) } else { Ok(MAIN_EDGE) })?,
            aresetn,
            interrupt: sim.output(&format!("{prefix}irq")).ok(),
            control,
            dram: Dram::new(sim, &Vec::from_iter(masters), dram)?,
            cycles: 0,
            reset_left: RESET_CYCLES,
        })
    }

    #[inline]
    fn drive(&mut self, sim: &mut Simulator) -> Result<(), Error> {
        self.cycles += 1;
        if self.reset_left == 0 {
            self.control.drive(sim)?;
            return self.dram.drive(sim);
        }
        self.control.reset(sim);
        self.dram.reset(sim);
        self.reset_left -= 1;
        sim.set(self.aresetn, self.reset_left == 0);
        Ok(())
    }
}
