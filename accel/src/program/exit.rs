//! What a program prints at its end, and its exit status.

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::ArgMatches;
use clap::parser::ValueSource;
use cyclane_hdl::BusError;

use crate::job::Failure;
use crate::range::OutOfRange;
use crate::report::{Report, explain, tell};
use crate::signals::{INTERRUPTED, Interrupted};

/// Prints the `report` of the command line that was `given`, or its error.
pub fn finish(report: Result<Report>, given: &ArgMatches) -> ExitCode {
    match report.and_then(|report| print(&report, given.get_flag("json"))) {
        Ok(status) => status,
        Err(error) if error.is::<Interrupted>() => {
            tell(error);
            ExitCode::from(INTERRUPTED)
        }
        Err(error) => {
            let of_flag = error.chain().find_map(|cause| name_flag(cause.downcast_ref()?, given));
            tell(format_args!("error: {}", of_flag.unwrap_or_else(|| explain(&error))));
            ExitCode::from(if error.chain().any(is_of_hardware) { 1 } else { 2 })
        }
    }
}

fn print(report: &Report, json: bool) -> Result<ExitCode> {
    let text = if json { format!("{:#}\n", report.json) } else { report.text.clone() };
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(anyhow!("cannot print the result: {error}"))
        }
        _ => Ok(if report.passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }),
    }
}

/// The message of `error` in the user's terms, if they gave its setting as a flag.
fn name_flag(error: &OutOfRange, given: &ArgMatches) -> Option<String> {
    let id = given.ids().find(|id| *id == error.setting.as_str())?.as_str();
    let setting = format!("--{}", id.replace('_', "-"));
    let is_given = given.value_source(id) == Some(ValueSource::CommandLine);
    is_given.then(|| OutOfRange { setting, ..error.clone() }.to_string())
}

fn is_of_hardware(cause: &(dyn Error + 'static)) -> bool {
    cause.is::<BusError>()
        || cause.downcast_ref().is_some_and(|failure| !matches!(failure, Failure::Input(_)))
}
