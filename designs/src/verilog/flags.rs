//! The flags that name the Verilog and drive it.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::{Arg, ArgMatches, Command, value_parser};
use cyclane_accel::flags::{assignment, named};
use cyclane_import::VerilogImport;

use super::sources::Sources;

#[derive(clap::Args, Clone)]
#[group(skip)]
pub struct Flags {
    #[command(flatten)]
    pub sources: Sources,
    /// The module at the top
    #[arg(long, value_name = "NAME")]
    pub module: String,
    /// A folder with `include files; repeatable
    #[arg(long, value_name = "DIR")]
    pub include: Vec<PathBuf>,
    /// Define a macro; repeatable
    #[arg(long, value_name = "NAME[=TEXT]", value_parser = definition)]
    pub define: Vec<(String, String)>,
    /// Set a parameter of the module to a number, a "string" or a member of an enum; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = parameter)]
    pub parameter: Vec<(String, String)>,
    /// A clock, the main one first; repeatable [default: each input that clocks something, at 100 MHz]
    #[arg(long, value_name = "PORT[=MHZ]", value_parser = clock)]
    pub clock: Vec<(String, Option<f64>)>,
    /// A reset, and its active level; repeatable [default level: the one at which the design resets]
    #[arg(long, value_name = "PORT[=0|1]", value_parser = reset)]
    pub reset: Vec<(String, Option<bool>)>,
    /// Hold the resets for this many cycles
    #[arg(long, value_name = "N", default_value_t = 16)]
    pub reset_cycles: u64,
    /// Tie an input to a value, in place of 0; repeatable
    #[arg(long, value_name = "PORT=VALUE", value_parser = signed_assignment)]
    pub set: Vec<(String, i128)>,
    /// Fill the memory at a dotted path from a $readmemh file, or a .bin; repeatable
    #[arg(long, value_name = "PATH=FILE", value_parser = load)]
    pub load: Vec<(String, String)>,
    #[command(flatten)]
    pub cycles: Cycles,
    /// End as soon as this one-bit output is high, and fail if it never is
    #[arg(long, value_name = "PORT")]
    pub until: Option<String>,
    /// Run this many copies in vector lanes. In the files of --load, {} stands for a copy's number
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u64).range(1..=4096))]
    pub batch: u64,
}

impl Flags {
    pub fn import(&self) -> VerilogImport {
        let mut import = self.sources.add_to(VerilogImport::new(&self.module));
        import = self.include.iter().fold(import, VerilogImport::include);
        import = self.define.iter().fold(import, |import, (name, text)| import.define(name, text));
        import = self.clock.iter().fold(import, |import, (name, _)| import.clock(name));
        self.parameter.iter().fold(import, |import, (name, value)| match value.parse() {
            Ok(integer) => import.parameter(name, integer),
            Err(_) => import.parameter_expression(name, value),
        })
    }
}

/// `--cycles`, which is the command's own flag where that has one.
#[derive(Clone, Copy)]
pub struct Cycles(pub u64);

impl clap::Args for Cycles {
    fn augment_args(command: Command) -> Command {
        if command.get_arguments().any(|known| known.get_id() == "cycles") {
            return command;
        }
        let flag = Arg::new("cycles").long("cycles").value_name("N").default_value("1000");
        command.arg(
            flag.value_parser(value_parser!(u64)).help("Run this many cycles of the main clock"),
        )
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Cycles {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        // A command that has taken the flag ends the run itself.
        Ok(Self(matches.get_one("cycles").copied().unwrap_or(u64::MAX)))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

fn definition(text: &str) -> Result<(String, String)> {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    Ok((name.trim().to_owned(), value.to_owned()))
}

fn signed_assignment(text: &str) -> Result<(String, i128)> {
    let (name, value) = named(text)?;
    let (name, size) = assignment(&format!("{name}={}", value.trim_start_matches('-')))?;
    let value = if value.starts_with('-') { -i128::from(size) } else { size.into() };
    ensure!(value >= i128::from(i64::MIN), "{value} has more than 64 bits");
    Ok((name, value))
}

/// An integer comes out in decimal, and anything else as it is.
fn parameter(text: &str) -> Result<(String, String)> {
    let (name, value) = text.split_once('=').context("write it as NAME=VALUE, such as WIDTH=8")?;
    let digits = value.trim().trim_start_matches('-').to_ascii_lowercase();
    if digits.starts_with("0x") || digits.chars().all(|c| c.is_ascii_digit()) {
        return signed_assignment(text).map(|(name, value)| (name, (value as i64).to_string()));
    }
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

fn clock(text: &str) -> Result<(String, Option<f64>)> {
    let Ok((name, value)) = named(text) else { return Ok((text.trim().to_owned(), None)) };
    let frequency = value.parse().ok().filter(|mhz| (1e-6..=1e6).contains(mhz));
    Ok((name, Some(frequency.with_context(|| format!("{value:?} is no frequency in MHz"))?)))
}

fn reset(text: &str) -> Result<(String, Option<bool>)> {
    if !text.contains('=') {
        return Ok((text.trim().to_owned(), None));
    }
    match assignment(text)? {
        (name, level @ (0 | 1)) => Ok((name, Some(level == 1))),
        _ => bail!("a reset is active at 0 or at 1"),
    }
}

fn load(text: &str) -> Result<(String, String)> {
    let (path, file) =
        text.split_once('=').context("write it as PATH=FILE, such as ram.words=program.hex")?;
    Ok((path.trim().to_owned(), file.to_owned()))
}
