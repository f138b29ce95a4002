//! The settings of a run.

use std::ops::Range;

use cyclane_accel::check_range;
use cyclane_hdl::{Netlist, Part};
use cyclane_ip::aurora::{Aurora, LINE_WIDTH, Reliable};
use cyclane_testbench::{Cable, seeded};
use rand::Rng;

use super::board::netlist;
use super::error::Error;

/// Each lane is late by up to this many cycles.
const SKEW: usize = 2;
/// More cycles than an acknowledgement takes there and back, without the cable and the packets.
const CORE_ROUND_TRIP: usize = 96;

/// Two boards, and the cable between them.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Transfer {
    /// 1 to 4.
    pub lanes: usize,
    /// The sender's clock is this many parts in a million fast, and the receiver's as many slow: up
    /// to 10,000 either way. Without it, the boards share one clock.
    pub ppm: Option<f64>,
    /// The cable's delay: 1 to 4,000.
    pub cable_cycles: usize,
    /// The chance that the cable inverts a bit.
    pub bit_error_rate: f64,
    /// The sender's cycles in which the cable is out.
    pub unplugged: Range<u64>,
    /// As [`Reliable::packet`]: 1 to 1,024.
    pub packet: usize,
    /// As [`Reliable::patience`].
    pub patience: u32,
    /// Decides the bit errors, each lane's skew, and which lanes have their wires swapped.
    pub seed: u64,
}

/// One lane over 20 cycles of faultless cable, with the clocks 100 ppm off each.
impl Default for Transfer {
    fn default() -> Self {
        Self {
            lanes: 1,
            ppm: Some(100.0),
            cable_cycles: 20,
            bit_error_rate: 0.0,
            unplugged: 0..0,
            packet: Reliable::default().packet,
            patience: 100_000,
            seed: 0,
        }
    }
}

impl Transfer {
    /// The link of each board, with a window that keeps this cable full.
    pub fn link(&self) -> Result<Aurora, Error> {
        check_range("link_lanes", self.lanes, Aurora::LANES)?;
        check_range("ppm", self.ppm.unwrap_or(0.0), -10_000.0..=10_000.0)?;
        check_range("cable_cycles", self.cable_cycles, 1..=4_000)?;
        check_range("bit_error_rate", self.bit_error_rate, 0.0..=1.0)?;
        check_range("packet", self.packet, 1..=1_024)?;
        check_range("patience", self.patience, 1..=u32::MAX)?;
        let usual = Aurora::new(self.lanes);
        let longest_cable = usual.longest_cable.max(self.cable_cycles + SKEW);
        let window = (2 * (self.packet + longest_cable) + CORE_ROUND_TRIP).next_power_of_two();
        let reliable = Reliable { window, packet: self.packet, patience: self.patience };
        Ok(Aurora { longest_cable, reliable: Some(reliable), ..usual })
    }

    /// Both boards. Each has the pins of [`netlist`], after `a_` for the sender and
    /// `b_` for the receiver.
    pub fn netlist(&self, top: &str) -> Result<Netlist, Error> {
        let board = netlist("aurora_board", self.link()?)?;
        let part = |name: &str, clocks: &[(&str, &str)]| Part {
            name: name.to_owned(),
            netlist: board.clone(),
            borrowed_clocks: clocks.iter().map(|&(pin, from)| (pin.into(), from.into())).collect(),
        };
        let [a, b] = self.clocks();
        let mut of_b = vec![("link_rx_clk", a)];
        of_b.extend((a == b).then_some(("aclk", a)));
        Ok(Netlist::system(top, [part("a", &[("link_rx_clk", b)]), part("b", &of_b)])?)
    }

    pub(super) fn clocks(&self) -> [&'static str; 2] {
        if self.ppm.is_some() { ["a_aclk", "b_aclk"] } else { ["a_aclk"; 2] }
    }

    pub(super) fn cable(&self) -> Cable {
        let mut rng = seeded(self.seed, "cable");
        Cable {
            delay: self.cable_cycles,
            skew: (0..self.lanes).map(|_| rng.random_range(0..SKEW * LINE_WIDTH)).collect(),
            swapped: (0..self.lanes).filter(|_| rng.random()).collect(),
            bit_error_rate: self.bit_error_rate,
        }
    }
}
