//! What can be chosen about the hardware.

use cyclane_accel::{OutOfRange, check_range};
use cyclane_ip::aurora::{Aurora, Reliable};
use cyclane_ip::fabric::{Fabric, Topology};

use super::ReferenceElement;

/// The most boards.
pub const MAX_BOARDS: usize = 64;

/// The shape of the accelerator.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// The reference element, whose matrices are built in.
    pub element: &'static ReferenceElement,
    /// The columns of the derivative matrices in a cycle. It divides the nodes of an element.
    pub volume_unroll: usize,
    /// The columns of the lift matrix in a cycle. It divides the nodes of four faces, and is a multiple
    /// of `face_lanes`.
    pub surface_unroll: usize,
    /// The face nodes that are gathered in a cycle, each through a port of its own: 1 or 2.
    pub face_lanes: usize,
    /// Whether subnormal numbers count as zeros.
    pub flush_to_zero: bool,
    /// The boards, and how faces pass between them.
    pub exchange: Exchange,
}

/// How the faces at which the mesh is cut pass between boards.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Exchange {
    /// There is one board.
    None,
    /// The hosts copy them from one board's memory to another's.
    Hosts {
        /// How many boards there are.
        boards: usize,
    },
    /// They go through the [fabric](cyclane_ip::fabric).
    Links {
        /// The boards, and their cables.
        topology: Topology,
        /// The lanes of each link, from 1 to 4.
        lanes: usize,
        /// The cycles that a cable takes, from 1 to 4,096.
        cable: usize,
        /// Whether all boards of a [`netlist`](super::netlist) are on one clock.
        shares_clock: bool,
    },
}

impl Exchange {
    /// The published 0.588 µs of a hop, in cycles of an assumed 200 MHz.
    pub const CABLE: usize = 118;

    /// Links of four lanes with the published latency, between boards on one clock.
    pub fn links(topology: Topology) -> Self {
        Self::Links { topology, lanes: 4, cable: Self::CABLE, shares_clock: true }
    }

    /// The number of boards.
    pub fn boards(&self) -> usize {
        match self {
            Self::None => 1,
            Self::Hosts { boards } => *boards,
            Self::Links { topology, .. } => topology.boards(),
        }
    }

    pub(super) fn topology(&self) -> Option<&Topology> {
        if let Self::Links { topology, .. } = self { Some(topology) } else { None }
    }

    /// The ports for links that each board has.
    pub(super) fn ports(&self) -> usize {
        self.topology().map_or(0, Topology::ports)
    }

    pub(super) fn fabric(&self) -> Option<Fabric> {
        let &Self::Links { ref topology, lanes, cable, .. } = self else { return None };
        let layer = Reliable::default();
        let window = (2 * layer.packet + 2 * cable + 96).next_power_of_two();
        let reliable = Some(Reliable { window, ..layer });
        Some(Fabric::new(topology, Aurora { longest_cable: cable, reliable, ..Aurora::new(lanes) }))
    }
}

impl Settings {
    /// One board, with kernels that keep pace with each other as nearly as they can. Up to order 4 each
    /// takes a node in a cycle, and above that, one in two.
    pub fn new(element: &'static ReferenceElement) -> Self {
        let passes = if element.order() > 4 { 2 } else { 1 };
        Self {
            element,
            volume_unroll: element.nodes() / passes,
            surface_unroll: 4 * element.face_nodes() / passes,
            face_lanes: 2,
            flush_to_zero: false,
            exchange: Exchange::None,
        }
    }

    /// The adders and multipliers of the volume kernel and of the surface kernel.
    pub fn operations_per_cycle(&self) -> [usize; 2] {
        // Only a product that takes several passes needs an adder to join them.
        let product = |unroll: usize, columns| 6 * (2 * unroll - usize::from(unroll == columns));
        [
            3 * product(self.volume_unroll, self.element.nodes()) + 90,
            product(self.surface_unroll, 4 * self.element.face_nodes()) + 64 * self.face_lanes,
        ]
    }

    /// Refuses settings that are out of range.
    pub fn check(&self) -> Result<(), OutOfRange> {
        let divides = |setting, value: usize, whole: usize, step: usize| {
            let choices = (step..=whole).step_by(step).filter(|&part| whole.is_multiple_of(part));
            let list = Vec::from_iter(choices.clone().map(|part| part.to_string())).join(", ");
            let found = choices.into_iter().find(|&part| part == value);
            found.ok_or_else(|| OutOfRange::new(setting, value, format!("one of {list}")))
        };
        check_range("face_lanes", self.face_lanes, 1..=2)?;
        divides("volume_unroll", self.volume_unroll, self.element.nodes(), 1)?;
        let columns = 4 * self.element.face_nodes();
        divides("surface_unroll", self.surface_unroll, columns, self.face_lanes)?;
        if self.exchange != Exchange::None {
            check_range("boards", self.exchange.boards(), 2..=MAX_BOARDS)?;
        }
        if let Exchange::Links { lanes, cable, .. } = self.exchange {
            check_range("link_lanes", lanes, Aurora::LANES)?;
            check_range("cable", cable, 1..=Aurora::LONGEST_CABLE)?;
        }
        Ok(())
    }
}
