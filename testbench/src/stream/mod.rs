//! Models for the pins of a `Stream`: `NAME_valid`, `NAME_ready` and `NAME_data`.

mod scoreboard;
mod sink;
mod source;

pub use scoreboard::Scoreboard;
pub use sink::Sink;
pub use source::Source;

use cyclane_sim::Simulator;

use crate::failure::Cause;
use crate::{Attached, Clk, Error, Model, StallPattern, Stalls, Tb, world};

impl Clk {
    /// The one model that drives `pin` of the stream `name`. A new one begins without stalls.
    #[track_caller]
    fn driver<M: Model>(
        self,
        name: &str,
        pin: &str,
        make: impl FnOnce(&mut Simulator, StallPattern) -> Result<M, Error>,
    ) -> Attached<M> {
        let pin = format!("{name}_{pin}");
        let known: Option<Option<Attached<M>>> = world::with(|world| {
            world.own().drivers.get(&pin).map(|known| known.downcast_ref().copied())
        });
        match known {
            Some(Some(model)) if model.clock().edge == self.edge => model,
            Some(_) => {
                let message = format!("`{name}` has a model already, of another type or clock");
                Cause::here(message).about(name).raise()
            }
            None => {
                let pattern = Stalls::NONE.pattern(Tb::NEW.rng(&format!("stalls of {name}")));
                let model = self.attach_with(|sim| make(sim, pattern));
                world::with(|world| world.own().drivers.insert(pin, Box::new(model)));
                model
            }
        }
    }
}
