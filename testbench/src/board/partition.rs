//! A partition of a board: the FPGAs that share one simulator, and so one thread.

use std::collections::BTreeSet;
use std::sync::Arc;

use cyclane_hdl::netlist::Edge;
use cyclane_sim::{Input, Output, Simulator};

use super::Stepper;
use super::time_sync::TimeSync;
use crate::axi::{Dram, DramSettings, Master};
use crate::cable::{Inlet, Outlet};
#[cfg(feature = "checkpoints")]
use crate::checkpoint::Archive;
use crate::model::{InnerReset, causes_at, chosen_edge, own_edge};
use crate::{Cables, Error, Line, Model};

/// The cycles for which a reset is held.
const RESET_CYCLES: u32 = 16;
/// The edge that a step ends on.
const MAIN_EDGE: Edge = Edge { clock: 0, falling: false };

pub(super) type AnyPartition<'a> = Partition<dyn Stepper + 'a>;

pub(super) struct Partition<S: ?Sized> {
    pub cards: Vec<Card>,
    pub models: Vec<AttachedModel>,
    /// The cables within it, and the ends of those to other partitions.
    pub cables: Cables,
    pub outlets: Vec<Outlet>,
    pub inlets: Vec<Inlet>,
    /// What keeps its time in step with other partitions, if there are any.
    pub time_sync: Option<Arc<TimeSync>>,
    /// Whether only the edges of the main clock matter here.
    pub follows_main_clock: bool,
    violations: u64,
    /// The clock edges of the present time step.
    edges: Vec<Edge>,
    pub stepper: S,
}

/// A model that was attached.
pub(super) struct AttachedModel {
    pub model: Box<dyn Model>,
    edge: Edge,
    /// The card whose reset it follows, if it has a reset.
    card: Option<usize>,
    /// Absent if it cannot be saved.
    #[cfg(feature = "checkpoints")]
    pub persistence: Option<Persistence>,
}

/// [`Archive::transfer`] for one type of attached model.
#[cfg(feature = "checkpoints")]
type Persistence = fn(&mut Archive, &str, &mut dyn Model) -> Result<(), crate::CheckpointError>;

/// What surrounds one FPGA: its reset, the host's bus master and the DRAM.
pub(super) struct Card {
    pub prefix: String,
    edge: Edge,
    /// The clock edges of `control` and of `dram`.
    bus_edges: [Edge; 2],
    aresetn: Input<bool>,
    pub interrupt: Option<Output<bool>>,
    pub control: Master,
    pub dram: Dram,
    pub cycles: u64,
    /// The cycles of its reset that are left. The last lasts until all `inner_resets` have ended.
    pub reset_left: u32,
    inner_resets: Vec<InnerReset>,
}

impl<S: Stepper> Partition<S> {
    pub fn new(
        mut stepper: S,
        prefixes: &[impl AsRef<str>],
        dram: DramSettings,
    ) -> Result<Self, Error> {
        if prefixes.is_empty() {
            return Err(Error::check("", "a board needs at least one FPGA".to_owned()));
        }
        let sim = stepper.sim();
        let cards = prefixes.iter().map(|prefix| Card::new(sim, prefix.as_ref(), dram));
        let cards: Vec<Card> = cards.collect::<Result<_, _>>()?;
        Ok(Self {
            follows_main_clock: cards
                .iter()
                .all(|card| card.edge == MAIN_EDGE && card.bus_edges == [MAIN_EDGE; 2]),
            cards,
            models: Vec::new(),
            cables: Cables::new(dram.seed),
            outlets: Vec::new(),
            inlets: Vec::new(),
            time_sync: None,
            violations: sim.violation_count(),
            edges: Vec::new(),
            stepper,
        })
    }
}

impl AnyPartition<'_> {
    /// Steps `model` with the reset of `card`, and returns its index.
    pub fn attach(&mut self, card: usize, model: Box<dyn Model>) -> Result<usize, Error> {
        let edge = edge_for(&*model, self.stepper.sim(), self.cards[card].edge)?;
        self.follows_main_clock &= edge == MAIN_EDGE;
        self.cards[card].inner_resets.extend(inner_reset(&*model, self.stepper.sim()));
        let card = model.has_reset().then_some(card);
        self.models.push(AttachedModel {
            model,
            edge,
            card,
            #[cfg(feature = "checkpoints")]
            persistence: None,
        });
        Ok(self.models.len() - 1)
    }

    /// Each direction of a cable that ends here.
    pub fn lines(&mut self) -> impl Iterator<Item = &mut Line> {
        self.cables.lines().chain(self.inlets.iter_mut().map(|inlet| &mut inlet.line))
    }

    pub fn begin_reset(&mut self) {
        for card in &mut self.cards {
            card.reset_left = RESET_CYCLES;
            card.inner_resets.iter_mut().for_each(InnerReset::restart);
            self.stepper.sim().set(card.aresetn, false);
        }
    }

    /// Runs until just after the next rising edge of a card's clock, and lets other partitions follow.
    #[inline]
    pub fn step(&mut self, card: usize) -> Result<(), Error> {
        if self.follows_main_clock {
            return self.time_step(|_| true, |stepper| stepper.step());
        }
        loop {
            self.time_sync.iter().for_each(|sync| sync.allow(self.stepper.sim().next_time()));
            self.advance()?;
            if self.edges.contains(&self.cards[card].edge) {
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
                self.time_sync.iter().try_for_each(|sync| sync.wait())?;
            }
        }
        let outcome = self.time_step(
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

    /// Lets `advance` make edges, and steps the models whose clocks have one.
    #[inline]
    fn time_step(
        &mut self,
        is_due: impl Fn(Edge) -> bool,
        advance: impl FnOnce(&mut dyn Stepper) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Self { stepper, cards, models, .. } = self;
        let sim = stepper.sim();
        for card in cards.iter_mut().filter(|card| card.reset_left == 0) {
            if is_due(card.bus_edges[0]) {
                card.control.sample(sim)?;
            }
            if is_due(card.bus_edges[1]) {
                card.dram.sample(sim)?;
            }
        }
        let is_reset =
            |attached: &AttachedModel| attached.card.is_some_and(|card| cards[card].reset_left > 0);
        for attached in
            models.iter_mut().filter(|attached| is_due(attached.edge) && !is_reset(attached))
        {
            attached.model.sample(sim)?;
        }
        advance(stepper)?;
        let sim = stepper.sim();
        for attached in models.iter_mut().filter(|attached| is_due(attached.edge)) {
            if is_reset(attached) {
                attached.model.reset(sim)
            } else {
                attached.model.drive(sim)?
            }
        }
        for card in cards {
            card.drive(sim, &is_due)?;
        }
        if sim.violation_count() == self.violations { Ok(()) } else { self.report_violation() }
    }

    #[cold]
    fn report_violation(&mut self) -> Result<(), Error> {
        self.violations = self.stepper.sim().violation_count();
        self.stepper.sim().take_violations().first().map_or(Ok(()), |violation| {
            Err(Error::check(&violation.path, format!("{violation}\n  at {}", violation.location)))
        })
    }
}

/// The edge of the pins of `model`. Where they leave a choice, it is `aclk`.
fn edge_for(model: &dyn Model, sim: &Simulator, aclk: Edge) -> Result<Edge, Error> {
    let interfaces = model.interfaces(sim);
    chosen_edge(sim, &interfaces, aclk).or_else(|_| own_edge(sim, &interfaces, aclk))
}

fn inner_reset(model: &dyn Model, sim: &mut Simulator) -> Option<InnerReset> {
    let interfaces = model.has_reset().then(|| model.interfaces(sim))?;
    let causes = causes_at(sim, &interfaces);
    InnerReset::find(sim, &interfaces, &causes)
}

impl Card {
    fn new(sim: &mut Simulator, prefix: &str, dram: DramSettings) -> Result<Self, Error> {
        let masters = sim.netlist().top().outputs.iter().filter_map(|pin| {
            let bus = pin.name.strip_suffix("_awvalid").or(pin.name.strip_suffix("_arvalid"))?;
            bus.strip_prefix(prefix)?.starts_with("m_axi").then(|| bus.to_owned())
        });
        let masters: BTreeSet<String> = masters.collect();
        let mut control = Master::new(sim, &format!("{prefix}s_axi_control"), dram.seed)?;
        control.set_stalls(dram.stalls);
        let aresetn = sim.input(&format!("{prefix}aresetn"))?;
        sim.set(aresetn, false);
        let edge = (sim.clock(&format!("{prefix}aclk")))
            .or_else(|error| if prefix.is_empty() { Err(error) } else { Ok(MAIN_EDGE) })?;
        let dram = Dram::new(sim, &Vec::from_iter(masters), dram)?;
        let inner_resets = [inner_reset(&control, sim), inner_reset(&dram, sim)];
        Ok(Self {
            prefix: prefix.to_owned(),
            edge,
            bus_edges: [edge_for(&control, sim, edge)?, edge_for(&dram, sim, edge)?],
            inner_resets: inner_resets.into_iter().flatten().collect(),
            aresetn,
            interrupt: sim.output(&format!("{prefix}irq")).ok(),
            control,
            dram,
            cycles: 0,
            reset_left: RESET_CYCLES,
        })
    }

    #[inline]
    fn drive(&mut self, sim: &mut Simulator, is_due: impl Fn(Edge) -> bool) -> Result<(), Error> {
        self.cycles += u64::from(is_due(self.edge));
        if self.reset_left == 0 {
            if is_due(self.bus_edges[0]) {
                self.control.drive(sim)?;
            }
            return if is_due(self.bus_edges[1]) { self.dram.drive(sim) } else { Ok(()) };
        }
        if is_due(self.edge) || self.bus_edges.into_iter().any(&is_due) {
            self.control.reset(sim);
            self.dram.reset(sim);
        }
        if is_due(self.edge) {
            self.reset_left -= 1;
            sim.set(self.aresetn, self.reset_left == 0);
            if self.reset_left == 0 && self.inner_resets.iter_mut().any(|own| own.lasts(sim, true))
            {
                self.reset_left = 1;
            }
        }
        Ok(())
    }
}
