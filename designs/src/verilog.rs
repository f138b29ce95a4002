//! A user's own Verilog.

mod flags;
mod image;
mod inouts;
mod members;
mod original;
mod outcome;
mod probe;
mod resets;
mod sources;

use std::io::Write;

use cyclane_accel::prelude::*;
use cyclane_accel::report::doing;
use cyclane_accel::{Baseline, files, warn};
use cyclane_import::ImportedVerilog;
use cyclane_sim::Input;
use cyclane_testbench::Stimulus;

use self::flags::Flags;
use self::outcome::Outcome;

/// The cycles between two looks at the checkpoints.
const CYCLES_BETWEEN_LOOKS: u64 = 1 << 12;
/// A run ends once this many assertions have failed.
const MOST_FAILURES: u64 = 1_000;

/// The imported design, and how it is driven.
pub struct UserDesign {
    flags: Flags,
    imported: ImportedVerilog,
    /// Each reset, with its active level.
    resets: Vec<(String, bool)>,
}

impl UserDesign {
    /// The design once for each copy, under the name `top` and with that copy's memories loaded.
    fn copies(&self, top: &str) -> Result<Vec<Netlist>> {
        let Self { flags, imported, .. } = self;
        let (mut netlist, own) = (imported.netlist.clone(), &imported.netlist.top().name);
        netlist.rename_modules(|name| if name == own { top } else { name }.to_owned());
        netlist.show_as(&flags.module);
        let load = |copy: u64| {
            flags.load.iter().try_fold(netlist.clone(), |netlist, (path, file)| {
                let (width, first) =
                    (netlist.memory(path).map_err(plain)?.width, imported.first_address(path));
                let file = file.replace("{}", &copy.to_string());
                files::reads("--load", file.as_ref())?;
                let runs =
                    image::read(file.as_ref(), width, first).with_context(|| file.clone())?;
                runs.into_iter().try_fold(netlist, |netlist, (start, words)| {
                    netlist
                        .with_contents(path, start, &words)
                        .map_err(plain)
                        .with_context(|| file.clone())
                })
            })
        };
        (0..flags.batch).map(|copy| load(copy).context("--load")).collect()
    }

    /// What `find` gives for each copy.
    fn each<T>(
        &self,
        sim: &mut Simulator,
        mut find: impl FnMut(&mut Simulator) -> Result<T>,
    ) -> Result<Vec<T>> {
        let found = (0..self.flags.batch as usize).map(|copy| {
            sim.focus((self.flags.batch > 1).then_some(copy));
            find(sim)
        });
        let found = found.collect();
        sim.focus(None);
        found
    }

    /// Sets the clocks and the tied inputs, and returns each reset with its active level.
    fn wire(&self, sim: &mut Simulator) -> Result<Vec<(Input<bool>, bool)>> {
        for (name, frequency) in &self.flags.clock {
            sim.set_clock(name, frequency.map_or(Clock::default(), Clock::mhz))
                .context("--clock")?;
        }
        let member = |path: &str| members::find(self.imported.netlist.top(), path);
        for (name, value) in self.flags.set.iter().filter(|(name, _)| member(name).is_none()) {
            let set = |sim: &mut Simulator| {
                let name = &inouts::take_over(sim, name)?;
                if *value < 0 {
                    let input =
                        sim.input(name).context("a negative number needs a signed input")?;
                    return Ok(sim.defer(input, value, 0)?);
                }
                let input = sim.input::<Bits>(name)?;
                Ok(sim.defer(input, &Bits::new(64, [*value as u64]), 0)?)
            };
            self.each(sim, set).context("--set")?;
        }
        sim.commit();
        for ((port, member), value) in
            self.flags.set.iter().filter_map(|(name, value)| Some((member(name)?, *value)))
        {
            self.each(sim, |sim| members::set(sim, port, &member, value)).context("--set")?;
        }
        let mut resets = Vec::new();
        for (name, level) in &self.resets {
            resets.extend(self.each(sim, |sim| Ok((sim.input(name)?, *level))).context("--reset")?);
        }
        Ok(resets)
    }
}

/// Sets all resets together, as each single write would apply those of the whole batch.
fn drive(sim: &mut Simulator, resets: &[(Input<bool>, bool)], is_active: bool) -> Result<()> {
    resets.iter().try_for_each(|&(pin, level)| sim.defer(pin, &(level == is_active), 0))?;
    sim.commit();
    Ok(())
}

/// An error of the import without the Rust line, which is none of the user's.
fn plain(error: cyclane_hdl::Error) -> anyhow::Error {
    anyhow::anyhow!("{}", error.message())
}

impl Accelerator for UserDesign {
    const NAME: &str = "verilog";
    const ABOUT: &str = "Your own Verilog, read through Yosys";
    type Flags = Flags;
    type Output = Outcome;

    fn new(flags: &Flags) -> Result<Self> {
        let name = if flags.batch > 1 { &flags.module } else { "verilog_top" };
        let imported =
            doing("reading the Verilog", || flags.import().named(name).read()).map_err(plain)?;
        imported.files.iter().try_for_each(|file| files::reads("--source", file))?;
        for warning in imported.netlist.warnings() {
            warn!("{}", warning.replace(&format!("`{name}`"), &format!("`{}`", flags.module)));
        }
        let resets = resets::find(&imported.netlist, flags)?;
        Ok(Self { flags: flags.clone(), imported, resets })
    }

    fn describe(&self) -> String {
        let Flags { module, batch, reset_cycles, .. } = &self.flags;
        let copies = if *batch > 1 { format!("{batch} copies of ") } else { String::new() };
        let held = |(name, level): &(String, bool)| {
            format!(", `{name}` {} for {reset_cycles} cycles", if *level { "high" } else { "low" })
        };
        format!("{copies}`{module}`{}", String::from_iter(self.resets.iter().map(held)))
    }

    fn netlist(&self, top: &str) -> Result<Netlist> {
        match self.flags.batch {
            1 => Ok(self.copies(top)?.remove(0)),
            _ => Netlist::batch(top, self.copies(&self.flags.module)?).map_err(plain),
        }
    }

    fn simulate(&self, mut host: Host<'_>) -> Result<Self::Output> {
        let Flags { cycles: flags::Cycles(cycles), reset_cycles, ref until, .. } = self.flags;
        host.sim.name_top(&self.flags.module);
        let resets = self.wire(host.sim)?;
        let settings =
            json!([self.flags.set, self.flags.clock, self.resets, reset_cycles]).to_string();
        let end = |name: &String| {
            self.each(host.sim, |sim| match sim.output::<bool>(name) {
                Err(_) if name.contains(['.', '[']) => Ok(sim.probe(name)?),
                output => Ok(output?),
            })
        };
        let ends = until.as_ref().map(end).transpose().context("--until")?;
        drive(host.sim, &resets, true)?;
        loop {
            if host.sim.cycles().is_multiple_of(CYCLES_BETWEEN_LOOKS) {
                host.checkpoint(&settings, &mut ())?;
            }
            let sim = &mut *host.sim;
            let cycle = sim.cycles();
            ensure!(cycle <= cycles, "--resume: the checkpoint is of cycle {cycle}, past --cycles");
            if cycle == reset_cycles {
                drive(sim, &resets, false)?;
            }
            let has_ended =
                |ends: &Vec<_>| cycle >= reset_cycles && ends.iter().all(|&end| sim.get(end));
            if ends.as_ref().is_some_and(has_ended) {
                break;
            } else if cycle >= cycles || sim.is_finished() || sim.violation_count() >= MOST_FAILURES
            {
                let name = until.as_deref().unwrap_or_default();
                let late = match sim.endings().last() {
                    Some(ending) => format!("`{name}` is not high, and {ending}"),
                    None => format!(
                        "`{name}` is not high after {cycles} cycles; --cycles gives it more"
                    ),
                };
                ensure!(ends.is_none() || sim.violation_count() > 0, Failure::fault(late));
                break;
            }
            (host.step)(sim, cycle as f64 / cycles as f64)?;
        }
        Outcome::of(host.sim)
    }

    fn baseline(
        &self,
        _: &Netlist,
        stimulus: &mut Stimulus,
        flags: &[String],
    ) -> Result<Baseline<'_>> {
        let copies = self.copies("cyclane_bench")?;
        let (top, mut stimuli) = (copies[0].top(), stimulus.split(copies.len()));
        let inputs = top.inputs.iter().zip(top.limb_ranges(&top.inputs));
        let released = Vec::from_iter(inputs.filter_map(|(port, limbs)| {
            let (_, level) = self.resets.iter().find(|(name, _)| *name == port.name)?;
            Some((limbs.start, u64::from(!level)))
        }));
        stimuli.iter_mut().for_each(|own| own.power_up_with(released.iter().copied()));
        original::baseline(&self.flags, &self.imported, stimuli, copies, flags)
    }

    fn judge(&self, outcome: &Outcome, _: u64) -> Verdict {
        outcome.verdict()
    }

    fn fault(&self, outcome: &Outcome) -> Option<String> {
        outcome.fault()
    }

    fn extensions(&self) -> &[&str] {
        cyclane_accel::TEXT
    }

    fn write(&self, Outcome { outputs, .. }: &Outcome, out: &mut dyn Write) -> Result<()> {
        Ok(outputs.iter().try_for_each(|(name, value)| writeln!(out, "{name} {value}"))?)
    }
}
