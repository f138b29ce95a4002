//! The `cyclane` program.

mod bench;
mod blocks;
mod checkpoints;
mod design;
mod designs;
mod export;
mod files;
mod list;
mod plot;
mod report;
mod run;
mod synth;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

use designs::Choice;
use report::Report;

/// Simulate, check and export Cyclane's hardware designs.
///
/// The exit status is 0 for success, 1 for a failed check and 2 for bad usage or input.
#[derive(Parser)]
#[command(name = "cyclane", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the designs and blocks
    List,
    /// Simulate a design, and check the result against its software reference
    #[command(subcommand)]
    Run(Choice<run::Flags>),
    /// Write a design or a block as Verilog, with projects for Vivado and Quartus
    #[command(subcommand)]
    Export(Subject<export::Flags>),
    /// Count the resources of a design or a block with Yosys, and say whether it fits a part
    #[command(subcommand)]
    Synth(Subject<synth::Flags>),
    /// Time Cyclane and Verilator on the same design and stimulus
    #[command(subcommand)]
    Bench(Choice<bench::Flags>),
    /// Tabulate the cycles of one workload under each of a design's settings
    #[command(subcommand)]
    Sweep(Sweep),
}

#[derive(clap::Subcommand)]
#[command(subcommand_value_name = "NAME", subcommand_help_heading = "Designs and blocks")]
#[allow(clippy::large_enum_variant, reason = "there is one, for the whole run")]
enum Subject<C: designs::Command + blocks::Command> {
    #[command(flatten)]
    Design(Choice<C>),
    #[command(flatten)]
    Block(blocks::Choice<C>),
}

impl<C: designs::Command + blocks::Command> Subject<C> {
    fn execute(&self) -> anyhow::Result<Report> {
        match self {
            Self::Design(choice) => choice.execute(),
            Self::Block(choice) => choice.execute(),
        }
    }
}

#[derive(clap::Subcommand)]
#[command(subcommand_value_name = "DESIGN", subcommand_help_heading = "Designs")]
#[allow(clippy::large_enum_variant, reason = "there is one, for the whole run")]
enum Sweep {
    /// Lanes, antennas in parallel, formats, copies of the delay buffer, and bursts
    #[command(allow_negative_numbers = true)]
    Channel(designs::channel::sweep::Flags),
    /// Blocks and cells a block, beside the published designs
    #[command(allow_negative_numbers = true)]
    Matvec(designs::matvec::sweep::Flags),
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let report = match &cli.command {
        Command::List => Ok(list::list()),
        Command::Run(choice) => choice.execute(),
        Command::Export(choice) => choice.execute(),
        Command::Synth(choice) => choice.execute(),
        Command::Bench(choice) => choice.execute(),
        Command::Sweep(Sweep::Channel(flags)) => flags.execute(),
        Command::Sweep(Sweep::Matvec(flags)) => flags.execute(),
    };
    match report.and_then(|report| print(&report, cli.json)) {
        Ok(status) => status,
        Err(error) if error.is::<checkpoints::Interrupted>() => {
            eprintln!("{error}");
            ExitCode::from(checkpoints::INTERRUPTED)
        }
        Err(error) => {
            eprintln!("error: {}", report::explain(&error));
            ExitCode::from(if error.is::<design::Fault>() { 1 } else { 2 })
        }
    }
}

fn print(report: &Report, json: bool) -> anyhow::Result<ExitCode> {
    let text = if json { format!("{:#}\n", report.json) } else { report.text.clone() };
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(anyhow::anyhow!("cannot print the result: {error}"))
        }
        _ => Ok(if report.passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }),
    }
}
