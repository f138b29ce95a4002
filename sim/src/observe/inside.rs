//! Inner signals and memories, by their paths.

use std::marker::PhantomData;
use std::ops::Range;

use cyclane_hdl::netlist::Memory;
use cyclane_hdl::{Bits, Meaning, Shape};

use crate::ir::mask;
use crate::observe::observer::Observer;
use crate::observe::paths;
use crate::plan::GroupMemory;
use crate::runtime::machine::{Event, Rare};
use crate::runtime::port::{self, Span};
use crate::schedule::layout::Table;
use crate::value::limb_count;
use crate::{Error, Output, PortValue, Simulator};

/// Inner signals that a user reads.
pub(crate) struct Probe {
    pub observer: Observer,
    pub shapes: Vec<Shape>,
}

/// One instance's memory.
struct Place {
    memory: GroupMemory,
    lane: usize,
    word: Shape,
}

impl Simulator {
    /// Finds any named signal, or bundle of them, by a path such as `u_tap_3.gain_re`. Its value is
    /// right even where the optimiser removed it, and costs nothing until it is read.
    pub fn probe<T: PortValue>(&mut self, path: &str) -> Result<Output<T>, Error> {
        let (instance, module, name) =
            paths::descend(&self.netlist, &self.machine.plan.placement, self.focus, path);
        let mut signals: Vec<_> = paths::signals(module).collect();
        let is_field = |own: &str| own.strip_prefix(name).is_some_and(|rest| rest.starts_with('_'));
        // A bundle of ports is those ports alone, whatever else has a name like theirs.
        let ports = module.inputs.len() + module.outputs.len();
        if let Some(&signal) = signals.iter().find(|(own, _)| *own == name) {
            signals = vec![signal];
        } else {
            if signals[..ports].iter().any(|(own, _)| is_field(own)) {
                signals.truncate(ports);
            }
            signals.retain(|(own, _)| is_field(own));
        }
        if signals.is_empty() {
            let known = paths::signals(module).map(|(own, _)| own);
            return Err(paths::missing("signal", path, name, module, known));
        }
        port::check_type::<T>(module, signals.iter().map(|&(own, node)| (own.as_str(), node)))?;
        let nodes = signals.iter().map(|&(_, node)| node);
        let shapes: Vec<Shape> = nodes.clone().map(|node| module[node].shape).collect();
        let span = Span::new(0..shapes.len(), 0..limb_count(&shapes));
        let key = (self.focus, path.to_owned());
        let index = self.probes.get_index_of(&key).unwrap_or_else(|| {
            let signals = nodes.map(|node| (instance, node)).collect();
            let observer = Observer::new(&self.netlist, &mut self.machine.plan, signals);
            self.probes.insert_full(key, Probe { observer, shapes }).0
        });
        Ok(Output { span, probe: Some(index as u32), value: PhantomData })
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
        let place = self.find_memory::<T>(path, &addresses)?;
        let tables = self.tables(place.memory);
        let mut limbs = Vec::new();
        let word = |address| {
            limbs.clear();
            limbs.extend(
                tables.iter().map(|table| self.machine.state.get(table.word(address, place.lane))),
            );
            T::decode(&[place.word], &limbs)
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
        let place = self.find_memory::<T>(path, &(start..start.saturating_add(words.len())))?;
        let count = place.word.width.div_ceil(64);
        let mut limbs = vec![0; count * words.len()];
        for ((address, word), own) in (start..).zip(words).zip(limbs.chunks_mut(count)) {
            if !word.encode(&[place.word], own) {
                return Err(Error::DoesNotFit {
                    name: format!("{path}[{address}]"),
                    shape: place.word.to_string(),
                });
            }
        }
        self.prepare_to_load(&[place.memory])?;
        let (tables, mut writes) = (self.tables(place.memory), Vec::new());
        for (address, own) in (start..).zip(limbs.chunks(count)) {
            for (index, (table, limb)) in tables.iter().zip(own).enumerate() {
                let width = (place.word.width - 64 * index).min(64);
                writes.push((table.word(address, place.lane), limb & mask(width as u32)));
            }
        }
        self.apply(Event::Rare(Box::new(Rare::Words(writes))));
        Ok(())
    }

    fn tables(&mut self, memory: GroupMemory) -> Vec<Table> {
        let tables = self.machine.plan.tables(memory);
        self.machine.state.catch_up(&mut self.machine.plan.layout);
        tables
    }

    fn find_memory<T: PortValue>(
        &self,
        path: &str,
        addresses: &Range<usize>,
    ) -> Result<Place, Error> {
        let placement = &self.machine.plan.placement;
        let (instance, module, name) = paths::descend(&self.netlist, placement, self.focus, path);
        let Some(index) = module.memories.iter().position(|memory| memory.name == name) else {
            let known = module.memories.iter().map(|memory| &memory.name);
            return Err(paths::missing("memory", path, name, module, known));
        };
        let Memory { width, depth, .. } = module.memories[index];
        if addresses.end > depth {
            return Err(Error::PastTheEnd {
                memory: path.to_owned(),
                depth,
                address: addresses.end - 1,
            });
        }
        // A memory's words have no signedness of their own.
        let (shapes, meaning) =
            ([false, true].map(|signed| Shape { width, signed }), [Meaning::Integer]);
        let word =
            shapes.into_iter().find(|&shape| T::count(1) == 1 && T::fits(&[shape], &meaning));
        let word = word.ok_or_else(|| Error::wrong_type::<T>([path], &shapes[..1], &meaning))?;
        Ok(Place {
            memory: (placement[instance].group, index),
            lane: placement[instance].lane,
            word,
        })
    }
}
