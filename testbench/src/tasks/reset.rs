//! A reset of the design, and with it of the models.

use cyclane_hdl::netlist::Edge;
use cyclane_sim::{Input, Net, ResetCauses, Simulator};

use super::world::{self, Attachment, Event, ResetPin, World};
use crate::{Clk, Tb};

impl World {
    /// Lets `model` follow each pin that is among all of `causes`.
    pub(crate) fn tie_to_reset_pins(&mut self, model: usize, causes: &[ResetCauses]) {
        let key = |&(input, level): &(Input<bool>, bool)| (input.nets()[0], level);
        for pin @ &(input, level) in causes.iter().take(1).flat_map(|own| &own.pins) {
            if causes.iter().all(|own| own.pins.iter().any(|other| key(other) == key(pin))) {
                let is_active = self.sim.driven(input) == level;
                let new = ResetPin { input, level, is_active, models: Vec::new() };
                let pin = self.reset_pins.entry(key(pin)).or_insert(new);
                pin.models.push(model);
                self.models[model].active_reset_pins += usize::from(pin.is_active);
            }
        }
    }

    /// Begins and ends the resets of models whose pins have changed.
    #[inline]
    pub(crate) fn follow_reset_pins(&mut self) {
        for pin in self.reset_pins.values_mut() {
            if pin.is_active == (self.sim.driven(pin.input) == pin.level) {
                continue;
            }
            pin.is_active = !pin.is_active;
            for &index in &pin.models {
                let attachment = &mut self.models[index];
                if pin.is_active {
                    attachment.active_reset_pins += 1;
                    attachment.inner_reset.iter_mut().for_each(|inner| inner.restart());
                    self.newly_reset.push(index);
                } else {
                    attachment.active_reset_pins -= 1;
                }
            }
        }
    }

    /// For the report of a hang, the pin that holds `model` in reset. It is empty if none does.
    pub(crate) fn describe_reset(&self, model: usize) -> String {
        let pin = self.reset_pins.values().find(|pin| pin.is_active && pin.models.contains(&model));
        let Some(&ResetPin { input, level, .. }) = pin else { return String::new() };
        format!(" (in reset, as `{}` is {})", self.sim.input_name(input), u8::from(level))
    }
}

/// Keeps the models on some clocks in reset until it is dropped, even with a future that never ended.
struct ResetGuard {
    copy: usize,
    clocks: Vec<usize>,
}

impl ResetGuard {
    fn new(world: &mut World, clocks: Vec<usize>) -> Self {
        let own = &mut world.copies[world.copy];
        clocks.iter().for_each(|&clock| own.resets[clock] += 1);
        for &index in &own.models {
            let Attachment { edge, has_reset, inner_reset, .. } = &mut world.models[index];
            if *has_reset && clocks.contains(&edge.clock) {
                world.newly_reset.push(index);
                inner_reset.iter_mut().for_each(|inner| inner.restart());
            }
        }
        Self { copy: world.copy, clocks }
    }
}

impl Drop for ResetGuard {
    fn drop(&mut self) {
        world::with(|world| {
            self.clocks.iter().for_each(|&clock| world.copies[self.copy].resets[clock] -= 1);
        });
    }
}

/// The edges that sample the reset `pin`, and all whose registers it acts on, asynchronously too.
fn edges_at(sim: &Simulator, pin: Net) -> (Vec<Edge>, Vec<Edge>) {
    if sim.has_one_edge() {
        return Default::default();
    }
    let mut samplers = sim.neighbours(&[pin]).edges;
    let mut all = samplers.clone();
    for (edge, kind) in sim.edges_reset_by(pin) {
        samplers.extend((!kind.is_async()).then_some(edge));
        all.push(edge);
    }
    (samplers, all)
}

impl Clk {
    /// Holds the input `name` at `active` for `cycles` edges, and then releases it. Meanwhile the
    /// models on this clock, and on those of the registers that it resets, are
    /// [reset](crate::Model::reset) too.
    ///
    /// `tb.reset` counts the edges of the pin's own clock. A pin that several clocks sample is held
    /// until each has had an edge.
    #[track_caller]
    pub fn reset(self, name: &str, active: bool, cycles: u64) -> impl Future<Output = ()> + use<> {
        let pin = Tb::NEW.input::<bool>(name);
        let (samplers, edges) = world::with(|world| edges_at(&world.sim, pin.input.nets()[0]));
        let suits = self.is_chosen || edges.iter().any(|edge| edge.clock == self.edge.clock);
        let counted = edges.first().filter(|_| !suits).map_or(self, |&edge| Self::chosen(edge));
        let (held, edges) = (counted.cycles(cycles), [edges, vec![counted.edge]].concat());
        async move {
            let clocks = edges.iter().filter(|_| cycles > 0).map(|edge| edge.clock).collect();
            let _guard = world::with(|world| ResetGuard::new(world, clocks));
            let count = |edge: Edge| world::with(|world| world.events(Event::Edge(edge)).count);
            let before = Vec::from_iter(samplers.into_iter().map(|edge| (edge, count(edge))));
            pin.set(active);
            held.await;
            for (edge, before) in before {
                if cycles > 0 && count(edge) == before {
                    Self::chosen(edge).edge().await;
                }
            }
            pin.set(!active);
        }
    }
}
