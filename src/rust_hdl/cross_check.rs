//! Runs a rust-hdl block's own `update` beside its import.

use std::collections::HashMap;
use std::ops::Range;

use cyclane_hdl::{Bits, Netlist};
use cyclane_import::rust_hdl::{Import, Mapping, bits_of};
use cyclane_sim::{Input, Options, Output, Selection, Simulator, Watch};
use rust_hdl_core::prelude::{Atom, Block, Clock, In, Probe, Signal, VCDValue};

/// The rounds of `update` in which a block must settle, as in rust-hdl's `Simulation`.
const MOST_ROUNDS: usize = 100;

/// A rust-hdl block and its import, in lockstep. After each change it compares every port, local
/// signal and register, at every level.
///
/// It also takes a body that [`import`](super::import) refuses as ambiguous, such as one in another
/// crate, and shows whether the plain reading of it holds on your inputs.
///
/// It is no reference for clocking: where a clock passes through a block, rust-hdl's simulator can
/// let data shoot through two registers in one cycle, and the import is right not to.
pub struct CrossCheck<B> {
    block: B,
    mirror: Mirror,
}

/// The import's side, which need not be compiled anew for each type of block.
struct Mirror {
    sim: Simulator,
    /// Every named signal of the import.
    watch: Watch,
    signals: Vec<Watched>,
    clocks: Vec<bool>,
    /// The rounds without a change that end settling. A tristate's direction climbs one block a
    /// round, and counts as no change.
    quiet_rounds: usize,
}

/// Why a [`CrossCheck`] could not start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CrossCheckError {
    /// The block cannot be imported.
    #[error(transparent)]
    Import(#[from] cyclane_hdl::Error),
    /// The import cannot be simulated.
    #[error(transparent)]
    Simulator(#[from] cyclane_sim::Error),
    /// The block's signals go on changing.
    #[error("the block has not settled after {MOST_ROUNDS} rounds of `update`")]
    Unsettled,
    /// The two disagree.
    #[error(
        "after {cycle} cycles, `{signal}` is {theirs:?} in rust-hdl, but {ours:?} in the import{}",
        .others.iter().map(|other| format!("\n  `{other}` differs too")).collect::<String>()
    )]
    Mismatch {
        /// The path of the first signal that differs.
        signal: String,
        /// The rising edges of the first clock so far.
        cycle: u64,
        /// What the block's `update` gave.
        theirs: Bits,
        /// What the import gave.
        ours: Bits,
        /// Up to eight more signals that differ.
        others: Vec<String>,
    },
}

struct Watched {
    path: String,
    role: Role,
    /// The value in the block, and the form in which a change is cheap to see.
    value: Bits,
    trace: Option<VCDValue>,
}

enum Role {
    Clock(usize),
    Input(Input<Bits>),
    Tristate {
        outside: Input<Bits>,
        value: Output<Bits>,
        enable: Output<Bits>,
    },
    /// With its place among the watched limbs.
    Inner(Range<usize>),
    Absorbed,
}

impl<B: Block> CrossCheck<B> {
    /// Imports `block` as the top module `name`, and compares the two at power-up.
    #[track_caller]
    pub fn new(name: &str, block: B, options: impl Into<Options>) -> Result<Self, CrossCheckError> {
        let mirror = Mirror::new(Import::new(name, &block, true)?, options.into())?;
        let mut check = Self { block, mirror };
        check.apply(|_| {})?;
        Ok(check)
    }

    /// The block, whose outputs can be read.
    pub fn block(&self) -> &B {
        &self.block
    }

    /// The import.
    pub fn netlist(&self) -> &Netlist {
        self.mirror.sim.netlist()
    }

    /// The simulation of the import, whose signals and memories can be read.
    pub fn simulator(&mut self) -> &mut Simulator {
        &mut self.mirror.sim
    }

    /// Lets `change` set the `next` of some inputs or of some clocks, and compares the outcomes.
    pub fn apply(&mut self, change: impl FnOnce(&mut B)) -> Result<(), CrossCheckError> {
        change(&mut self.block);
        self.mirror.follow(&mut self.block)
    }

    /// Applies `inputs`, and then a rising and a falling edge of `clock`.
    pub fn cycle(
        &mut self,
        clock: impl Fn(&mut B) -> &mut Signal<In, Clock>,
        inputs: impl FnOnce(&mut B),
    ) -> Result<(), CrossCheckError> {
        self.apply(inputs)?;
        self.apply(|block| clock(block).next = true.into())?;
        self.apply(|block| clock(block).next = false.into())
    }
}

impl Mirror {
    fn new(Import { netlist, signals }: Import, options: Options) -> Result<Self, CrossCheckError> {
        let (mut sim, top) = (Simulator::new(&netlist, options)?, netlist.top());
        let watch = sim.watch(&Selection::default())?;
        let places: HashMap<_, _> = watch.places().map(|(_, path, limbs)| (path, limbs)).collect();
        let follow = |(path, fate)| {
            let role = match fate {
                Mapping::Clock(name) => top
                    .clocks
                    .iter()
                    .position(|own| *own == name)
                    .map_or(Role::Absorbed, Role::Clock),
                Mapping::Input(name) => Role::Input(sim.input(&name)?),
                Mapping::Tristate(name) => Role::Tristate {
                    outside: sim.input(&name)?,
                    value: sim.output(&format!("{name}_out"))?,
                    enable: sim.output(&format!("{name}_oe"))?,
                },
                Mapping::Inner(path) => Role::Inner(places[&path].clone()),
                Mapping::Absorbed => Role::Absorbed,
            };
            Ok(Watched { path, role, value: Bits::zero(1), trace: None })
        };
        let signals: Vec<Watched> =
            signals.into_iter().map(follow).collect::<Result<_, CrossCheckError>>()?;
        let depth =
            signals.iter().map(|signal| signal.path.matches('.').count()).max().unwrap_or(0);
        let quiet_rounds = if top.tristates.is_empty() { 1 } else { depth + 1 };
        Ok(Self { sim, watch, signals, clocks: vec![false; top.clocks.len()], quiet_rounds })
    }

    /// Gives the import the inputs and clocks of `block`, and compares the two.
    fn follow(&mut self, block: &mut dyn Block) -> Result<(), CrossCheckError> {
        self.settle(block)?;
        block.accept("", &mut Reader(self.signals.iter_mut()));
        for signal in &self.signals {
            match signal.role {
                Role::Clock(index) => self.clocks[index] = signal.value.bit(0),
                Role::Input(input) | Role::Tristate { outside: input, .. } => {
                    self.sim.set_limbs(input, |index| signal.value.limbs()[index]);
                }
                Role::Inner(_) | Role::Absorbed => {}
            }
        }
        self.sim.drive_clocks(&self.clocks);
        self.compare()
    }

    fn settle(&self, block: &mut dyn Block) -> Result<(), CrossCheckError> {
        let mut quiet = 0;
        for _ in 0..MOST_ROUNDS + self.quiet_rounds {
            block.update_all();
            quiet = if block.has_changed() { 0 } else { quiet + 1 };
            if quiet == self.quiet_rounds {
                return Ok(());
            }
        }
        Err(CrossCheckError::Unsettled)
    }

    fn compare(&mut self) -> Result<(), CrossCheckError> {
        let mut differences = Vec::new();
        for Watched { path, role, value, trace } in &self.signals {
            let ours = match *role {
                Role::Inner(ref place) => match &self.sim.read_watch(&self.watch)[place.clone()] {
                    limbs if limbs == value.limbs() => continue,
                    limbs => Bits::new(value.width(), limbs.iter().copied()),
                },
                Role::Tristate { value: driven, enable, .. } => {
                    let drives = !trace.as_ref().is_some_and(is_floating);
                    let (theirs, ours) = (Bits::new(1, [drives.into()]), self.sim.get(enable));
                    if theirs != ours {
                        differences.push((format!("{path} (its enable)"), theirs, ours));
                    }
                    if !drives {
                        continue;
                    }
                    self.sim.get(driven)
                }
                _ => continue,
            };
            if ours != *value {
                differences.push((path.clone(), value.clone(), ours));
            }
        }
        let mut differences = differences.into_iter();
        let Some((signal, theirs, ours)) = differences.next() else { return Ok(()) };
        let others = differences.take(8).map(|(path, ..)| path).collect();
        Err(CrossCheckError::Mismatch { signal, cycle: self.sim.cycles(), theirs, ours, others })
    }
}

fn is_floating(trace: &VCDValue) -> bool {
    matches!(trace, VCDValue::Vector(bits) if bits[0].to_string() == "z")
}

/// Copies the value of each signal that matters.
struct Reader<'a>(std::slice::IterMut<'a, Watched>);

impl Probe for Reader<'_> {
    fn visit_atom(&mut self, _: &str, atom: &dyn Atom) {
        let Some(signal) = self.0.next().filter(|signal| !matches!(signal.role, Role::Absorbed))
        else {
            return;
        };
        let trace = Some(atom.vcd());
        // A pin that the block does not drive is traced as Z, whatever its level.
        if signal.trace != trace || matches!(signal.role, Role::Tristate { .. }) {
            (signal.value, signal.trace) = (bits_of(&atom.verilog(), atom.bits().max(1)), trace);
        }
    }
}
