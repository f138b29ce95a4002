//! Many signals at once: now, or over the remembered cycles.

use cyclane_waves::{Variable, Waveform};

use crate::observe::listing::{self, Detail};
use crate::observe::observer::Observer;
use crate::runtime::machine::{Event, Machine};
use crate::runtime::paths::Tap;
use crate::{Error, Net, Selection, Simulator};

/// Some signals of the simulator that [made](Simulator::watch) it.
#[derive(Clone, Debug)]
pub struct Watch {
    index: usize,
    variables: Vec<Variable>,
}

impl Watch {
    /// The signals, in the order in which their limbs are [read](Simulator::read_watch).
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// Each of those, with its dotted path below the top and its place among the limbs.
    pub fn places(&self) -> impl Iterator<Item = (&Variable, String, std::ops::Range<usize>)> {
        self.variables.iter().scan(0..0, |limbs, variable| {
            *limbs = limbs.end..limbs.end + variable.width.div_ceil(64) as usize;
            let path = [&variable.scope[1..], std::slice::from_ref(&variable.name)].concat();
            Some((variable, path.join("."), limbs.clone()))
        })
    }
}

impl Simulator {
    /// Prepares to read the signals of `selection` together. Its cycles do not matter here.
    pub fn watch(&mut self, selection: &Selection) -> Result<Watch, Error> {
        let chosen = selection.resolve(&self.machine.plan, Detail::Whole)?;
        self.watches.push(Observer::new(&mut self.machine.plan, chosen.taps));
        Ok(Watch { index: self.watches.len() - 1, variables: chosen.variables })
    }

    /// Prepares to read `nets` together. They have no [variables](Watch::variables).
    pub fn watch_nets(&mut self, nets: impl IntoIterator<Item = Net>) -> Watch {
        let places =
            nets.into_iter().map(|net| Tap::of(&self.machine.plan, self.locate(net))).collect();
        self.watches.push(Observer::new(&mut self.machine.plan, places));
        Watch { index: self.watches.len() - 1, variables: Vec::new() }
    }

    /// The nets of the watched signals.
    pub fn watched_nets(&self, watch: &Watch) -> Vec<Net> {
        self.watches[watch.index].nodes().map(Net::inner).collect()
    }

    /// The present limbs of the watched signals, one signal after the other.
    pub fn read_watch(&mut self, watch: &Watch) -> &[u64] {
        self.watches[watch.index].read(&mut self.machine)
    }

    /// The chosen signals at the end of each chosen cycle that is [remembered](Self::remember), and
    /// in the present one. It prints as text, and draws as SVG.
    ///
    /// # Errors
    ///
    /// A scope that matches nothing, or a trigger, which only traces have.
    pub fn waveform(&mut self, selection: &Selection) -> Result<Waveform, Error> {
        if selection.trigger.is_some() {
            return Err(Error::WaveformTrigger);
        }
        let chosen = selection.resolve(&self.machine.plan, Detail::Members)?;
        let mut observer = Observer::new(&mut self.machine.plan, chosen.taps);
        let mut rows: Vec<(u64, Vec<u64>)> = Vec::new();
        let mut sample = |machine: &mut Machine| {
            if selection.cycles.contains(&machine.clocks.cycles) {
                rows.push((machine.clocks.cycles, observer.read(machine).to_vec()));
            }
        };
        if let Some(history) = &self.history {
            history.replay(&mut self.machine, selection.cycles.start, |machine, event| {
                let main = machine.clocks.oscillators[0];
                let ends_cycle = !main.is_high && main.next_edge == machine.clocks.next_edge();
                if ends_cycle && matches!(event, Event::Advance) {
                    sample(machine);
                }
            });
        }
        sample(&mut self.machine);

        let mut variables = listing::clocks(self.netlist());
        variables.truncate(1);
        let clock = variables.first().map(|_| &[0][..]);
        variables.extend(chosen.variables.iter().cloned());
        let first = rows.first().map_or(selection.cycles.start, |&(cycle, _)| cycle);
        let mut waveform = Waveform::new(variables, first);
        for (_, limbs) in &rows {
            let mut rest = &limbs[..];
            let own = |variable: &Variable| rest.split_off(..variable.width.div_ceil(64) as usize);
            waveform.push(clock.into_iter().chain(chosen.variables.iter().map_while(own)));
        }
        Ok(waveform)
    }
}
