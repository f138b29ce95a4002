//! Fits a model's clusters to any number of taps. This goes beyond the standard, which has one tap
//! a cluster, so that hardware of every size gets a channel that fades as the model does.

use std::collections::HashSet;

use super::rays::Tap;
use crate::channel::limits::MAX_DELAY;

/// The most taps that a model's clusters can be split into. Every model has more rays than this.
pub(crate) const MAX_COUNT: usize = 256;

/// Makes `count` taps, in the order of `clusters`.
///
/// The taps are handed out in turn, the strongest cluster first. A cluster that gets none is
/// dropped, and one that gets several deals its rays over them.
pub(crate) fn fit(clusters: Vec<Tap>, count: usize) -> Vec<Tap> {
    let mut by_power: Vec<usize> = (0..clusters.len()).collect();
    by_power.sort_by(|&a, &b| clusters[b].power().total_cmp(&clusters[a].power()));

    let mut used: HashSet<usize> = clusters.iter().map(Tap::whole_delay).collect();
    let mut delays = vec![Vec::new(); clusters.len()];
    for &cluster in by_power.iter().cycle().take(count) {
        let (own, delays) = (&clusters[cluster], &mut delays[cluster]);
        let mut other = || claim_near(own.whole_delay(), &mut used) as f64;
        delays.push(if delays.is_empty() { own.delay } else { other() });
    }

    let mut taps = Vec::with_capacity(count);
    for (cluster, delays) in clusters.iter().zip(delays) {
        for (part, &delay) in delays.iter().enumerate() {
            let rays = cluster.rays.iter().skip(part).step_by(delays.len());
            taps.push(Tap { delay, rays: rays.cloned().collect() });
        }
    }
    taps
}

/// Takes the unused delay that is nearest to `delay`, the later of two.
fn claim_near(delay: usize, used: &mut HashSet<usize>) -> usize {
    (1..=MAX_DELAY)
        .flat_map(|distance| [Some(delay + distance), delay.checked_sub(distance)])
        .flatten()
        .find(|&candidate| candidate <= MAX_DELAY && used.insert(candidate))
        .expect("there are more delays than taps")
}
