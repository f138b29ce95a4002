//! Attaching models to a testbench, and stepping them.

use std::any::Any;
use std::cell::RefCell;
use std::marker::PhantomData;
use std::rc::Rc;

use cyclane_hdl::netlist::Edge;
use cyclane_sim::Simulator;

use super::failure::{Cause, or_fail};
use super::wait::described;
use super::world::{self, Attachment, World, edge_index};
use crate::model::{InnerReset, causes_at};
use crate::{Clk, Error, Model};

/// A [`Model`] that a testbench steps.
pub struct Attached<M> {
    index: usize,
    clock: Clk,
    model: PhantomData<fn(M) -> M>,
}

crate::copy_handles!(Attached);

impl Clk {
    /// Steps `model` from the present edge until the test ends: on the clock of its
    /// [interfaces](Model::interfaces), or on this one if the test has asked for it by name.
    ///
    /// The test fails if the first is ambiguous, or if the second has another timing than the first.
    #[track_caller]
    pub fn attach<M: Model>(self, model: M) -> Attached<M> {
        let chosen = self.is_chosen.then_some(self.edge);
        let interfaces = world::with(|world| model.interfaces(&world.sim));
        let edge = or_fail(world::with(|World { sim, copies, copy, .. }| {
            copies[*copy].model_clocks.assign(sim, &interfaces, chosen)
        }));
        let (has_reset, model) = (model.has_reset(), Rc::new(RefCell::new(model)));
        let index = world::with(|world| {
            let index = world.models.len();
            let causes = if has_reset { causes_at(&world.sim, &interfaces) } else { Vec::new() };
            world.models.push(Attachment {
                copy: world.copy,
                edge,
                model,
                has_reset,
                inner_reset: InnerReset::find(&mut world.sim, &interfaces, &causes).map(Box::new),
                active_reset_pins: 0,
                was_reset: false,
            });
            world.tie_to_reset_pins(index, &causes);
            world.own().models.push(index);
            world.models_by_edge[edge_index(edge)].push(index);
            index
        });
        Attached { index, clock: Self::chosen(edge), model: PhantomData }
    }

    /// As [`attach`](Self::attach), for a model that has to find its pins first. An error fails the test.
    #[track_caller]
    pub fn attach_with<M: Model>(
        self,
        make: impl FnOnce(&mut Simulator) -> Result<M, Error>,
    ) -> Attached<M> {
        self.attach(or_fail(world::with(|world| make(&mut world.sim))))
    }

    /// The one model that drives `pin` of the stream or the bus `name`, which the first call makes.
    #[track_caller]
    pub(crate) fn driver<M: Model>(
        self,
        name: &str,
        pin: &str,
        make: impl FnOnce(&mut Simulator, u64) -> Result<M, Error>,
    ) -> Attached<M> {
        let pin = format!("{name}_{pin}");
        let (seed, known) = world::with(|world| {
            let own = world.own();
            (own.seed, own.drivers.get(&pin).map(|known| known.downcast_ref().copied()))
        });
        let is_on_this_clock = |model: Attached<M>| {
            let [ours, theirs] = [self, model.clock].map(|clock| clock.edge.clock);
            !self.is_chosen || world::with(|world| world.sim.are_in_step(ours, theirs))
        };
        match known {
            Some(Some(model)) if is_on_this_clock(model) => model,
            Some(_) => {
                let message = format!("`{name}` has a model already, of another type or clock");
                Cause::here(message).about(name).raise()
            }
            None => {
                let model = self.attach_with(|sim| make(sim, seed));
                world::with(|world| world.own().drivers.insert(pin, Box::new(model)));
                model
            }
        }
    }
}

impl<M: Model> Attached<M> {
    /// The clock that it steps on.
    pub fn clock(self) -> Clk {
        self.clock
    }

    /// Reads or changes the model.
    #[inline]
    pub fn with<R>(self, action: impl FnOnce(&mut M) -> R) -> R {
        let model = world::with(|world| world.models[self.index].model.clone());
        let model: &mut dyn Any = &mut *model.borrow_mut();
        action(model.downcast_mut().expect("the handle is from this testbench"))
    }

    /// Waits until `test` gives something, which it is asked now and then at each edge. `describe`
    /// says what that is, for the report of a hang.
    #[track_caller]
    #[inline]
    pub fn until<R>(
        self,
        describe: impl Fn(&M) -> String,
        mut test: impl FnMut(&mut M) -> Option<R>,
    ) -> impl Future<Output = R> {
        let reset = move || world::with(|world| world.describe_reset(self.index));
        described(move || self.with(|model| describe(model)) + &reset(), async move {
            loop {
                match self.with(&mut test) {
                    Some(result) => return result,
                    None => self.clock.count(1).await,
                }
            }
        })
    }
}

impl Attachment {
    #[inline]
    fn is_held_inside(&mut self, sim: &mut Simulator, is_before_edge: bool) -> bool {
        self.inner_reset.as_mut().is_some_and(|inner| inner.lasts(sim, is_before_edge))
    }
}

impl World {
    #[inline]
    pub(crate) fn sample_models(&mut self, edges: &[Edge]) -> Result<(), Cause> {
        self.each_model(edges, |attachment, is_reset, sim| {
            attachment.was_reset = is_reset || attachment.is_held_inside(sim, true);
            if attachment.was_reset { Ok(()) } else { attachment.model.borrow_mut().sample(sim) }
        })
    }

    #[inline]
    pub(crate) fn drive_models(&mut self, edges: &[Edge]) -> Result<(), Cause> {
        self.follow_reset_pins();
        // Offers end as the reset begins, also where that is not at an edge of their own clock.
        while let Some(index) = self.newly_reset.pop() {
            let Attachment { copy, edge, .. } = self.models[index];
            if !edges.contains(&edge) {
                self.focus(copy);
                self.models[index].model.borrow_mut().reset(&mut self.sim);
            }
        }
        self.each_model(edges, |attachment, is_reset, sim| {
            let is_reset =
                attachment.was_reset || is_reset || attachment.is_held_inside(sim, false);
            let mut model = attachment.model.borrow_mut();
            if is_reset {
                model.reset(sim);
                return Ok(());
            }
            model.drive(sim)
        })
    }

    /// Visits the running models on `edges`, and tells whether a reset is under way for each.
    #[inline]
    fn each_model(
        &mut self,
        edges: &[Edge],
        mut visit: impl FnMut(&mut Attachment, bool, &mut Simulator) -> Result<(), Error>,
    ) -> Result<(), Cause> {
        let Self { models, models_by_edge, copies, sim, .. } = self;
        for &edge in edges {
            for &index in &models_by_edge[edge_index(edge)] {
                let attachment = &mut models[index];
                let own = &copies[attachment.copy];
                if own.is_done {
                    continue;
                }
                if self.is_batch {
                    self.copy = attachment.copy;
                    sim.focus(Some(attachment.copy));
                }
                let is_held = own.resets[edge.clock] > 0 && attachment.has_reset;
                visit(attachment, is_held || attachment.active_reset_pins > 0, sim)?;
            }
        }
        Ok(())
    }

    pub(crate) fn finish_models(&mut self, copy: usize) -> Result<(), Cause> {
        self.focus(copy);
        let mut own = self.copies[copy].models.iter();
        Ok(own.try_for_each(|&index| self.models[index].model.borrow_mut().finish())?)
    }
}
