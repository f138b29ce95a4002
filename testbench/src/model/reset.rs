//! Resets that reach a model's pins through registers of the design.

use cyclane_sim::{ResetCauses, Simulator, Watch};

use super::Interface;

/// The most edges for which a model waits for an [`InnerReset`]. A longer one is not from a
/// synchronizer, and may end only on the model's traffic, so waiting could deadlock.
const LONGEST_WAIT: u32 = 256;

/// For each reset of the registers at a model's `interfaces`, what causes it.
pub(crate) fn causes_at(sim: &Simulator, interfaces: &[Interface]) -> Vec<ResetCauses> {
    let resets = sim.neighbours(&Interface::all_control(interfaces)).resets;
    resets.into_iter().map(|(reset, kind)| sim.reset_causes(reset, kind)).collect()
}

/// The registers of the design that reset those at a model's pins, such as a reset synchronizer's.
/// They outlast the pin's reset and power-up, and what the model offered meanwhile would be lost.
pub(crate) struct InnerReset {
    /// For each reset, its registers, and the bit and the active level of each.
    resets: Vec<(Watch, Vec<(usize, bool)>)>,
    /// The edges for which the model may still wait. It is 0 once the reset has ended.
    edges_left: u32,
}

impl InnerReset {
    /// That of a model at `interfaces` whose resets have `causes`, if it has one. A monitor has none.
    pub fn find(
        sim: &mut Simulator,
        interfaces: &[Interface],
        causes: &[ResetCauses],
    ) -> Option<Self> {
        Interface::all_control(interfaces).iter().find(|net| net.is_input())?;
        if causes.is_empty() || causes.iter().any(|own| own.registers.is_empty()) {
            return None;
        }
        let watch = |own: &ResetCauses| {
            let levels = own.registers.iter().map(|&(_, bit, level)| (bit, level)).collect();
            (sim.watch_nets(own.registers.iter().map(|&(net, ..)| net)), levels)
        };
        Some(Self { resets: causes.iter().map(watch).collect(), edges_left: LONGEST_WAIT })
    }

    /// Notes that a pin has begun another reset.
    pub fn restart(&mut self) {
        self.edges_left = LONGEST_WAIT;
    }

    /// Whether it still lasts, or is still on its way through a synchronizer. Of the calls for one
    /// edge, only one `counts` against [`LONGEST_WAIT`].
    pub fn lasts(&mut self, sim: &mut Simulator, counts: bool) -> bool {
        let is_active = |(watch, levels): &(Watch, Vec<(usize, bool)>)| {
            let mut registers = sim.read_watch(watch).iter().zip(levels);
            registers.any(|(value, &(bit, level))| (value >> bit) & 1 == u64::from(level))
        };
        let lasts = self.edges_left > 0 && self.resets.iter().all(is_active);
        self.edges_left = if lasts { self.edges_left - u32::from(counts) } else { 0 };
        lasts
    }
}
