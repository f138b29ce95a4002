//! A command line for one accelerator, or for many.

mod exit;

use std::iter;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches};
use cyclane_sim::{Engine, Simulator};
use serde_json::json;

use crate::accelerator::{Accelerator, Fault, Verdict, top_name};
use crate::block::Block;
use crate::command::{BlockCommand, Command, bench, export, run, synth};
use crate::host::{Host, plain_step};
use crate::report::{Report, table};
use crate::{files, signals};

const EXIT_STATUS: &str = "The exit status is 0 for success, 1 for a failed check, 2 for bad usage \
                           or input, and 130 for a run that a signal has stopped.";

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
    if let Some(violation) = sim.take_violations().first() {
        bail!(Fault(violation.to_string()));
    }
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
    /// The command's name and description.
    command: (&'static str, &'static str),
    /// Those of its subject.
    subject: (&'static str, &'static str),
    is_block: bool,
    flags: fn(clap::Command) -> clap::Command,
    execute: fn(&ArgMatches) -> Result<Report>,
}

impl Program {
    /// A program without designs.
    pub fn new(name: &'static str, about: &'static str) -> Self {
        let json = Arg::new("json").long("json").action(ArgAction::SetTrue).global(true);
        let root = clap::Command::new(name).about(about).after_long_help(EXIT_STATUS);
        let root = with_choice(root.arg(json.help("Print the result as JSON")));
        Self { root, is_single: false, entries: Vec::new() }
    }

    /// Gives it `--version`.
    pub fn version(self, version: &'static str) -> Self {
        Self { root: self.root.version(version), ..self }
    }

    /// Adds `run`, `export`, `synth` and `bench` of an accelerator.
    pub fn accelerator<A: Accelerator>(self) -> Self {
        self.command::<run::Flags, A>()
            .command::<export::Flags, A>()
            .command::<synth::Flags, A>()
            .command::<bench::Flags, A>()
    }

    /// Adds `export` and `synth` of a block.
    pub fn block<B: Block>(self) -> Self {
        self.block_command::<export::Flags, B>().block_command::<synth::Flags, B>()
    }

    /// Adds a `sweep`.
    pub fn sweep<S: Sweep>(self) -> Self {
        let about = "Tabulate the cycles of one workload under each of a design's settings";
        self.with(Entry {
            command: ("sweep", about),
            subject: (S::NAME, S::ABOUT),
            is_block: false,
            flags: S::augment_args,
            execute: |given| S::from_arg_matches(given)?.execute(),
        })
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

    fn command<C: Command, A: Accelerator>(self) -> Self {
        self.with(Entry {
            command: (C::NAME, C::ABOUT),
            subject: (A::NAME, A::ABOUT),
            is_block: false,
            flags: |flags| {
                A::Flags::augment_args(C::augment_args(flags).next_help_heading("Design"))
            },
            execute: |given| {
                C::from_arg_matches(given)?.execute::<A>(&A::Flags::from_arg_matches(given)?, given)
            },
        })
    }

    fn block_command<C: BlockCommand, B: Block>(self) -> Self {
        self.with(Entry {
            command: (C::NAME, C::ABOUT),
            subject: (B::NAME, B::ABOUT),
            is_block: true,
            flags: |flags| B::augment_args(C::augment_args(flags).next_help_heading("Block")),
            execute: |given| {
                C::from_arg_matches(given)?.execute_block(&B::from_arg_matches(given)?)
            },
        })
    }

    fn with(mut self, entry: Entry) -> Self {
        self.entries.push(entry);
        self
    }

    fn command_line(&self) -> clap::Command {
        // A struct of flags brings its own doc comment along, so the description is set after it.
        let leaf = |entry: &Entry, (name, about)| {
            (entry.flags)(subcommand(name)).about(about).long_about(None::<&str>)
        };
        let mut root = self.root.clone();
        if self.is_single {
            return root.subcommands(self.entries.iter().map(|entry| leaf(entry, entry.command)));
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
            *command = std::mem::take(command).subcommand(leaf(entry, entry.subject));
        }
        root
    }

    /// `names` are those of the command and of its subject.
    fn execute(&self, names: &[&str], given: &ArgMatches) -> Result<Report> {
        files::declare_arguments(given)?;
        let _scratch = signals::install()?;
        let is_named = |entry: &&Entry| [entry.command.0, entry.subject.0].starts_with(names);
        self.entries
            .iter()
            .find(is_named)
            .map_or_else(|| Ok(self.list()), |entry| (entry.execute)(given))
    }

    fn list(&self) -> Report {
        let kinds = [
            (false, "design", "Designs, for every command"),
            (true, "block", "Blocks, for export and synth, and for your own Rust"),
        ];
        let (mut text, mut items) = (Vec::new(), Vec::new());
        for (is_block, kind, heading) in kinds {
            // Every design and every block has an `export`.
            let is_listed = |entry: &&Entry| {
                (entry.command.0, entry.is_block) == (export::Flags::NAME, is_block)
            };
            let subjects = self.entries.iter().filter(is_listed).map(|entry| entry.subject);
            let rows = Vec::from_iter(subjects.map(|(name, about)| (name, about.to_owned())));
            text.push(format!("{heading}:\n{}", table(&rows)));
            items.extend(
                rows.iter().map(
                    |(name, about)| json!({ "name": name, "kind": kind, "description": about }),
                ),
            );
        }
        Report { text: text.join("\n"), json: items.into(), passed: true }
    }
}

fn subcommand(name: &'static str) -> clap::Command {
    clap::Command::new(name).allow_negative_numbers(true)
}

/// Has `command` show its help unless one of its subcommands is chosen.
fn with_choice(command: clap::Command) -> clap::Command {
    command.subcommand_required(true).arg_required_else_help(true)
}
