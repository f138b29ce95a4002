//! Inner signals and memories, by their paths.

use std::marker::PhantomData;
use std::ops::Range;

use cyclane_hdl::netlist::{MemoryArray, Module, NodeId};
use cyclane_hdl::{Bits, Meaning, Shape};

use crate::lower::lanes::InstanceId;
use crate::observe::observer::Observer;
use crate::runtime::machine::{Event, LargeEvent};
use crate::runtime::paths::{self, Tap};
use crate::runtime::pins::Span;
use crate::simulator::ports;
use crate::{Error, Output, PortValue, Simulator};

/// Inner signals that a user reads.
pub(crate) struct Probe {
    pub observer: Observer,
    pub shapes: Vec<Shape>,
}

impl Simulator {
    /// Finds any named signal, or bundle of them, by a path such as `u_tap_3.gain_re`. Its value is
    /// right even where the optimiser removed it, and costs nothing until it is read.
    ///
    /// A path may go on into a signal or a memory, as in `request.address`, `flags[3]` or `ram[40]`.
    pub fn probe<T: PortValue>(&mut self, path: &str) -> Result<Output<T>, Error> {
        let plan = &self.machine.plan;
        let (instance, name) = paths::descend(plan, self.focus, path);
        let module = plan.module(instance);
        let found: Vec<(&str, Tap, Shape)> = match paths::find(plan, instance, name) {
            Some((tap, shape)) => vec![(name, tap, shape)],
            None => (bundle(module, name).into_iter())
                .map(|(own, node)| (&**own, Tap::of(plan, (instance, node)), module[node].shape))
                .collect(),
        };
        if found.is_empty() {
            return Err(paths::missing_signal(path, name, module));
        }
        let meaning = |tap: &Tap| match tap.node() {
            Some((_, node)) if module[node].shape.width == tap.width => {
                module[node].meaning.clone()
            }
            _ => Meaning::Integer,
        };
        ports::check_type::<T>(found.iter().map(|(own, tap, shape)| (*own, *shape, meaning(tap))))?;
        let (signals, shapes) = found.iter().map(|&(_, tap, shape)| (tap, shape)).unzip();
        let key = (self.focus, path.to_owned());
        let index = self.probes.get_index_of(&key).unwrap_or_else(|| {
            let observer = Observer::new(&mut self.machine.plan, signals);
            self.probes.insert_full(key, Probe { observer, shapes }).0
        });
        Ok(Output { span: Span::default(), probe: Some(index as u32), value: PhantomData })
    }

    /// The present value of one signal. To read it often, [`probe`](Self::probe) it once.
    pub fn peek(&mut self, path: &str) -> Result<Bits, Error> {
        let probe = self.probe(path)?;
        Ok(self.get(probe))
    }

    /// The present words at `addresses` of the memory at `path`.
    pub fn read_memory<T: PortValue>(
        &mut self,
        path: &str,
        addresses: Range<usize>,
    ) -> Result<Vec<T>, Error> {
        let (instance, index, shape) = self.find_memory::<T>(path, &addresses)?;
        let (view, mut limbs) = (self.machine.plan.memory(instance, index), Vec::new());
        let word = |address| {
            limbs.clear();
            limbs.extend(view.word(address).map(|(slot, _)| self.machine.state.get(slot)));
            T::decode(&[shape], &limbs)
        };
        Ok(addresses.map(word).collect())
    }

    /// Writes `words` into the memory at `path`, from the address `start` on. After an error it is unchanged.
    ///
    /// Instances whose memories have always been equal share one copy. The first load of such a
    /// memory builds the design again with one for each, and what was [remembered](Self::remember) ends there.
    pub fn load_memory<T: PortValue>(
        &mut self,
        path: &str,
        start: usize,
        words: &[T],
    ) -> Result<(), Error> {
        let addresses = start..start.saturating_add(words.len());
        let (instance, index, shape) = self.find_memory::<T>(path, &addresses)?;
        let count = shape.width.div_ceil(64);
        let mut limbs = vec![0; count * words.len()];
        for ((address, word), own) in (start..).zip(words).zip(limbs.chunks_mut(count)) {
            if !word.encode(&[shape], own) {
                let name = format!("{path}[{address}]");
                return Err(Error::DoesNotFit { name, shape: shape.to_string() });
            }
        }
        self.prepare_to_load(&[(self.machine.plan.placement[instance].group, index)])?;
        let view = self.machine.plan.memory(instance, index);
        let slots = addresses.flat_map(|address| view.word(address));
        let writes = slots.zip(limbs).map(|((slot, bits), limb)| (slot, limb & bits)).collect();
        self.apply(Event::Large(Box::new(LargeEvent::LoadMemory(writes))));
        Ok(())
    }

    /// The instance that has the memory, the memory's index there, and the shape of its words as `T`.
    fn find_memory<T: PortValue>(
        &self,
        path: &str,
        addresses: &Range<usize>,
    ) -> Result<(InstanceId, usize, Shape), Error> {
        let (instance, name) = paths::descend(&self.machine.plan, self.focus, path);
        let module = self.machine.plan.module(instance);
        let Some(index) = module.memory_named(name) else {
            let known = module.memories.iter().map(|memory| &memory.name);
            return Err(paths::missing("memory", path, name, module, known));
        };
        let MemoryArray { width, depth, .. } = module.memories[index];
        if addresses.end > depth {
            let (memory, address) = (path.to_owned(), addresses.end - 1);
            return Err(Error::PastTheEnd { memory, depth, address });
        }
        // A memory's words have no signedness of their own.
        let (shapes, meaning) =
            ([false, true].map(|signed| Shape { width, signed }), [Meaning::Integer]);
        let word =
            shapes.into_iter().find(|&shape| T::count(1) == 1 && T::fits(&[shape], &meaning));
        let word = word.ok_or_else(|| Error::wrong_type::<T>([path], &shapes[..1], &meaning))?;
        Ok((instance, index, word))
    }
}

/// The signals `name_*`. A bundle of ports is those ports alone, whatever else has a name like theirs.
fn bundle<'a>(module: &'a Module, name: &str) -> Vec<(&'a String, NodeId)> {
    let is_field = |own: &str| own.strip_prefix(name).is_some_and(|rest| rest.starts_with('_'));
    let mut signals: Vec<_> = paths::signals(module).collect();
    let ports = module.inputs.len() + module.outputs.len();
    if signals[..ports].iter().any(|(own, _)| is_field(own)) {
        signals.truncate(ports);
    }
    signals.retain(|(own, _)| is_field(own));
    signals
}
