//! The host of a pipeline between the streams `x` and `y`.

use cyclane_accel::job::Watchdog;
use cyclane_accel::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The cycles that the pipeline may go without a result: far more than any unit's latency.
const PATIENCE: u64 = 10_000;

/// Offers one of `items` in every cycle, and takes every result at once.
///
/// `offer` puts an item on the data pins of `x`, and `take` reads those of `y`.
pub(crate) fn stream_through<T: Serialize, R: Serialize + DeserializeOwned>(
    mut host: Host<'_>,
    items: &[T],
    offer: impl Fn(&mut Simulator, &T),
    take: impl Fn(&mut Simulator) -> R,
) -> Result<Vec<R>> {
    let sim = &mut *host.sim;
    let (x_valid, x_ready) = (sim.input("x_valid")?, sim.output::<bool>("x_ready")?);
    let y_valid = sim.output("y_valid")?;
    sim.set(sim.input("y_ready")?, true);
    sim.set(sim.input("aresetn")?, true);

    let (mut state, mut watchdog) = ((0, Vec::with_capacity(items.len())), Watchdog::new(PATIENCE));
    while state.1.len() < items.len() {
        host.checkpoint(&items, &mut state)?;
        let (sim, (sent, results)) = (&mut *host.sim, &mut state);
        sim.set(x_valid, *sent < items.len());
        if let Some(item) = items.get(*sent) {
            offer(sim, item);
            *sent += usize::from(sim.get(x_ready));
        }
        if sim.get(y_valid) {
            results.push(take(sim));
        }
        watchdog.feed(results.len() as u64, 1)?;
        (host.step)(sim, results.len() as f64 / items.len() as f64)?;
    }
    Ok(state.1)
}
