//! A command line for one accelerator, or for many.

mod exit;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::iter;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches};
use cyclane_sim::{Engine, Simulator};
use serde_json::json;

use crate::accelerator::{Accelerator, Verdict, top_name};
use crate::block::Block;
use crate::command::{bench, export, run, synth};
use crate::host::{Host, check_assertions, plain_step};
use crate::report::{Report, joined, table};
use crate::{files, signals};

/// The version of the JSON that commands print. Within it, keys are only ever added.
const FORMAT_VERSION: u32 = 1;
const EXIT_STATUS: &str = "The exit status is 0 for success, 1 for a failed check, 2 for bad usage \
                           or input, and 130 for a run that a signal has stopped.";

/// A name on the command line, and its line in `--help`.
type Label = (&'static str, &'static str);

const RUN: Label =
    ("run", "Simulate a design, and check the result against its software reference");
const EXPORT: Label = ("export", "Write Verilog, with projects for Vivado and Quartus");
const SYNTH: Label = ("synth", "Count the resources with Yosys, and say whether they fit a part");
const BENCH: Label = ("bench", "Time Cyclane and Verilator on the same design and stimulus");
const SWEEP: Label =
    ("sweep", "Tabulate the cycles of one workload under each of a design's settings");

/// The whole `main` of a program for one accelerator, whose commands then take no design's name.
pub fn main<A: Accelerator>() -> ExitCode {
    Program { is_single: true, ..Program::new(A::NAME, A::ABOUT) }.accelerator::<A>().main()
}

/// For tests: simulates the job of these design `flags`, and holds it against its reference.
pub fn verify<A: Accelerator>(flags: &[&str]) -> Result<(A::Output, Verdict)> {
    let command = A::Flags::augment_args(subcommand(A::NAME)).no_binary_name(true);
    let job = A::new(&A::Flags::from_arg_matches(&command.try_get_matches_from(flags)?)?)?;
    let mut sim = Simulator::new(&job.netlist(&top_name(A::NAME))?, Engine::Interpreted)?;
    let output = job.simulate(Host::new(&mut sim, &mut plain_step))?;
    check_assertions(&mut sim)?;
    let verdict = job.judge(&output, sim.cycles());
    Ok((output, verdict))
}

/// The flags of `sweep NAME`, which tabulates one workload under many of a design's settings.
pub trait Sweep: Args {
    /// The design's name.
    const NAME: &str;
    /// What it varies.
    const ABOUT: &str;

    /// Runs it.
    fn execute(&self) -> Result<Report>;
}

/// A program with several designs, whose commands take a name, as in `cyclane run channel`.
#[must_use]
pub struct Program {
    root: clap::Command,
    is_single: bool,
    entries: Vec<Entry>,
}

/// One command for one design or block.
struct Entry {
    command: Label,
    subject: Label,
    /// The heading of the subject's flags in `--help`: "Design" or "Block".
    kind: Option<&'static str>,
    /// Adds the command's flags, and the subject's.
    flags: [fn(clap::Command) -> clap::Command; 2],
    execute: Box<Execute>,
}

type Execute = dyn Fn(&ArgMatches) -> Result<Report>;

impl Program {
    /// A program without designs.
    pub fn new(name: &'static str, about: &'static str) -> Self {
        let json = Arg::new("json").long("json").action(ArgAction::SetTrue).global(true);
        let root = clap::Command::new(name).about(about).after_long_help(EXIT_STATUS);
        let root = with_choice(root.arg(json.help("Print the result as JSON").display_order(998)));
        Self { root, is_single: false, entries: Vec::new() }
    }

    /// Gives it `--version`.
    pub fn version(self, version: &'static str) -> Self {
        Self { root: self.root.version(version), ..self }
    }

    /// Adds `run`, `export`, `synth` and `bench` of an accelerator.
    pub fn accelerator<A: Accelerator>(self) -> Self {
        let (subject, kind) = ((A::NAME, A::ABOUT), Some("Design"));
        self.add(RUN, subject, kind, run::run::<A>)
            .add(EXPORT, subject, kind, |own, design, _| export::design::<A>(own, design))
            .add(SYNTH, subject, kind, |own, design, _| synth::design::<A>(own, design))
            .add(BENCH, subject, kind, bench::bench::<A>)
    }

    /// Adds `export` and `synth` of a block.
    pub fn block<B: Block + 'static>(self) -> Self {
        let (subject, kind) = ((B::NAME, B::ABOUT), Some("Block"));
        self.add(EXPORT, subject, kind, |own, block, _| export::block::<B>(own, block)).add(
            SYNTH,
            subject,
            kind,
            |own, block, _| synth::block::<B>(own, block),
        )
    }

    /// Adds a `sweep`.
    pub fn sweep<S: Sweep + 'static>(self) -> Self {
        self.add(SWEEP, (S::NAME, S::ABOUT), None, |(), sweep: &S, _| sweep.execute())
    }

    /// Does what the command line says, prints the result, and returns the exit status.
    pub fn main(self) -> ExitCode {
        let arguments = self.command_line().get_matches();
        let levels = iter::successors(arguments.subcommand(), |(_, level)| level.subcommand());
        let (names, levels): (Vec<_>, Vec<_>) = levels.unzip();
        let given = levels.last().expect("a command is required");
        let report = self.execute(&names, given);
        signals::wait_if_ending();
        exit::finish(report, given)
    }

    /// `execute` gets the command's flags, the subject's, and the command line that both were read from.
    fn add<C: Args + 'static, S: Args + 'static>(
        mut self,
        command: Label,
        subject: Label,
        kind: Option<&'static str>,
        execute: fn(&C, &S, &ArgMatches) -> Result<Report>,
    ) -> Self {
        let execute = Box::new(move |given: &ArgMatches| {
            execute(&C::from_arg_matches(given)?, &S::from_arg_matches(given)?, given)
        });
        let flags = [C::augment_args, S::augment_args];
        self.entries.push(Entry { command, subject, kind, flags, execute });
        self
    }

    fn command_line(&self) -> clap::Command {
        let mut root = self.root.clone();
        if self.is_single {
            return root.subcommands(self.entries.iter().map(|entry| entry.leaf(entry.command)));
        }
        root = root.subcommand(clap::Command::new("list").about("List the designs and blocks"));
        for entry in &self.entries {
            let (name, about) = entry.command;
            if root.find_subcommand(name).is_none() {
                let command = with_choice(clap::Command::new(name).about(about));
                root = root.subcommand(
                    command.subcommand_value_name("NAME").subcommand_help_heading("Names"),
                );
            }
            let command = root.find_subcommand_mut(name).expect("it was added");
            *command = std::mem::take(command).subcommand(entry.leaf(entry.subject));
        }
        root
    }

    /// `names` are those of the command and of its subject.
    fn execute(&self, names: &[&str], given: &ArgMatches) -> Result<Report> {
        files::declare_arguments(given)?;
        let _scratch = signals::install()?;
        let is_named = |entry: &&Entry| [entry.command.0, entry.subject.0].starts_with(names);
        let Some(entry) = self.entries.iter().find(is_named) else { return Ok(self.list()) };
        let report = (entry.execute)(given)?;
        let head = json!({ "format_version": FORMAT_VERSION, "design": entry.subject.0 });
        Ok(Report { json: joined(head, report.json), ..report })
    }

    fn list(&self) -> Report {
        let kinds = [
            ("Design", "Designs, for every command"),
            ("Block", "Blocks, for export and synth, and for your own Rust"),
        ];
        let (mut text, mut items) = (Vec::new(), Vec::new());
        for (kind, heading) in kinds {
            // Every design and every block has an `export`.
            let is_listed = |entry: &&Entry| (entry.command, entry.kind) == (EXPORT, Some(kind));
            let subjects = self.entries.iter().filter(is_listed).map(|entry| entry.subject);
            let rows = Vec::from_iter(subjects.map(|(name, about)| (name, about.to_owned())));
            text.push(format!("{heading}:\n{}", table(&rows)));
            for (name, about) in rows {
                let kind = kind.to_lowercase();
                items.push(json!({ "name": name, "kind": kind, "description": about }));
            }
        }
        Report { text: text.join("\n"), json: items.into(), passed: true }
    }
}

impl Entry {
    /// The subcommand that has all its flags.
    fn leaf(&self, (name, about): Label) -> clap::Command {
        let [own, subjects] = self.flags;
        let leaf = subjects(own(subcommand(name)).next_help_heading(self.kind));
        // Only a debug build of clap would notice, and any other would mix up their values.
        let mut known = HashSet::from(["json"]);
        for flag in leaf.get_arguments().filter_map(Arg::get_long) {
            assert!(known.insert(flag), "--{flag} is taken; rename the design's flag");
        }
        // A struct of flags brings its own doc comment along, so the description is set after it.
        leaf.about(about).long_about(None::<&str>)
    }
}

fn subcommand(name: &'static str) -> clap::Command {
    clap::Command::new(name).allow_negative_numbers(true)
}

/// Has `command` show its help unless one of its subcommands is chosen.
fn with_choice(command: clap::Command) -> clap::Command {
    command.subcommand_required(true).arg_required_else_help(true)
}
