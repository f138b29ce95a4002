//! The protocol checker, as a passive monitor.

use cyclane_sim::Simulator;

use super::channel::{BusHalf, Receiver};
use super::payload::{Payload, Request, Word};
use super::rules::{Breach, ReadRules, WriteRules};
use crate::model::handshake::Party;
use crate::{Attached, Clk, Error, Interface, Model};

/// Watches an AXI4 or AXI4-Lite bus, at the pins or inside the design, and checks every
/// [`Rule`](super::Rule). A bus that has a model at one end is checked by that already.
#[derive(Clone)]
pub struct Checker {
    path: String,
    /// AW and AR, and then W, B and R, as far as the bus has them.
    requests: [Option<Receiver<Request>>; 2],
    words: [Option<Receiver<Word>>; 3],
    write_rules: WriteRules,
    read_rules: ReadRules,
    cycle: u64,
}

fn monitor<P: Payload>(
    sim: &mut Simulator,
    half: Option<BusHalf<'_>>,
    channel: &str,
) -> Result<Option<Receiver<P>>, Error> {
    half.map(|half| Receiver::new(sim, BusHalf { party: Party::Monitor, ..half }, channel))
        .transpose()
}

impl Checker {
    /// A checker of the bus at `path`, such as `m_axi` or `u_ram.bus`.
    pub fn new(sim: &mut Simulator, path: &str) -> Result<Self, Error> {
        let [write, read] = BusHalf::halves(sim, path, 0)?;
        Ok(Self {
            path: path.to_owned(),
            requests: [monitor(sim, write, "aw")?, monitor(sim, read, "ar")?],
            words: [monitor(sim, write, "w")?, monitor(sim, write, "b")?, monitor(sim, read, "r")?],
            write_rules: WriteRules::new(write.map_or(0, |half| half.bytes)),
            read_rules: ReadRules::new(read.map_or(0, |half| half.bytes)),
            cycle: 0,
        })
    }

    fn watch(&mut self, sim: &mut Simulator) -> Result<(), Breach> {
        if let ([Some(aw), _], [Some(w), Some(b), _]) = (&mut self.requests, &mut self.words) {
            if b.sample(sim)?.is_new {
                self.write_rules.response(&b.item)?;
            }
            if aw.sample(sim)?.is_taken {
                self.write_rules.address(&aw.item)?;
            }
            if w.sample(sim)?.is_taken {
                self.write_rules.data(&w.item)?;
            }
        }
        if let ([_, Some(ar)], [.., Some(r)]) = (&mut self.requests, &mut self.words) {
            if r.sample(sim)?.is_new {
                self.read_rules.data(&r.item)?;
            }
            if ar.sample(sim)?.is_taken {
                self.read_rules.address(&ar.item)?;
            }
        }
        Ok(())
    }
}

impl Model for Checker {
    fn sample(&mut self, sim: &mut Simulator) -> Result<(), Error> {
        self.cycle = sim.cycles();
        self.watch(sim).map_err(|broken| broken.on(&self.path, sim))
    }

    fn reset(&mut self, sim: &mut Simulator) {
        self.requests.iter_mut().flatten().for_each(|end| end.reset(sim));
        self.words.iter_mut().flatten().for_each(|end| end.reset(sim));
        self.write_rules.reset();
        self.read_rules.reset();
    }

    fn interfaces(&self, sim: &Simulator) -> Vec<Interface> {
        let requests = self.requests.iter().flatten().map(|end| end.interface(sim, &self.path));
        let words = self.words.iter().flatten().map(|end| end.interface(sim, &self.path));
        requests.chain(words).collect()
    }

    fn finish(&mut self) -> Result<(), Error> {
        let finished = self.write_rules.finish().and(self.read_rules.finish());
        finished.map_err(|broken| broken.in_cycle(&self.path, self.cycle))
    }
}

impl Clk {
    /// Attaches a [`Checker`] to the AXI4 or AXI4-Lite bus at `path`.
    #[track_caller]
    pub fn axi_checker(self, path: &str) -> Attached<Checker> {
        self.attach_with(|sim| Checker::new(sim, path))
    }
}
