//! What slang says, with the user's files and lines in place of its own.

use std::process::Output;

use indexmap::IndexSet;
use serde::Deserialize;

use crate::verilog::messages::{self, Message};
use crate::verilog::rewrite::Sources;
use crate::verilog::scratch::Scratch;
use crate::yosys::{Role, SourceLine};

/// Warnings about synthesis alone, or about what was written for slang.
const IRRELEVANT: [&str; 3] =
    ["non-edge sensitivity", "asynchronous load value missing", "latch not inferred"];
const FORGETFUL_STATIC: &str = "static variable initialization is skipped";
/// The errors that one refusal shows.
const ERRORS_SHOWN: usize = 5;

#[derive(Deserialize)]
struct Diagnostic {
    severity: String,
    message: String,
    #[serde(default)]
    location: String,
}

pub struct Diagnostics(Vec<Message>);

impl Diagnostics {
    /// Those of the run that gave `output`, or why it has stopped without any.
    pub fn of(output: &Output, scratch: &Scratch, sources: &Sources) -> Result<Self, String> {
        let report = scratch.take("diagnostics.json");
        let all: Vec<Diagnostic> = serde_json::from_str(&report).unwrap_or_default();
        let shown = all.iter().filter(|it| it.severity != "note");
        let messages = Vec::from_iter(shown.map(|Diagnostic { severity, message, location }| {
            // slang would go on with an `x`, with the default of a misspelt parameter, or with a
            // variable that forgets its value between calls.
            let is_error = severity != "warning"
                || message.starts_with(FORGETFUL_STATIC)
                || message.starts_with("high-impedance state")
                || message.starts_with("parameter '") && message.contains("' does not exist in ");
            Message::of_slang(is_error, message, location, sources)
        }));
        if output.status.success() || messages.iter().any(|message| message.is_error) {
            return Ok(Self(messages));
        }
        Err(breakdown(output, sources))
    }

    fn errors(&self) -> impl Iterator<Item = &Message> {
        self.0.iter().filter(|message| message.is_error)
    }

    /// Whether an error has these words.
    pub fn has(&self, words: &str) -> bool {
        self.errors().any(|error| error.text.contains(words))
    }

    pub fn has_long_initial_loop(&self, sources: &Sources) -> bool {
        let mut loops = self.errors().filter(|error| error.text.starts_with("unroll limit"));
        let is_initial = |error: &Message| {
            let place = error.origin.as_ref().map(|origin| &origin.place);
            place.is_some_and(|place| sources.findings.initial_loops.contains(place))
        };
        loops.next().is_some_and(is_initial) && loops.all(is_initial)
    }

    /// A memory file that slang could not open, and the statement that names it.
    pub fn missing_file(&self) -> Option<(&str, &SourceLine)> {
        self.errors().find_map(|error| {
            let path = error.text.strip_prefix("failed to open file '")?.strip_suffix('\'')?;
            Some((path, &error.origin.as_ref()?.place))
        })
    }

    /// The warnings for the user, unless there are errors.
    pub fn warnings(mut self) -> Result<Vec<Message>, String> {
        for origin in self.errors().filter_map(|error| error.origin.as_ref()) {
            if let Role::Refusal(reason) = &origin.role {
                return Err(reason.to_string());
            }
        }
        let errors = IndexSet::<String>::from_iter(self.errors().map(explained));
        if !errors.is_empty() {
            let shown = Vec::from_iter(errors.into_iter().take(ERRORS_SHOWN));
            return Err(format!("slang refuses the source: {}", shown.join("\n")));
        }
        self.0.retain(|warning| !IRRELEVANT.iter().any(|start| warning.text.starts_with(start)));
        Ok(self.0)
    }
}

/// An error, without the advice to give slang a flag.
fn explained(error: &Message) -> String {
    let text = if error.text.starts_with("high-impedance state") {
        "Yosys's `read_slang` has no `z` here, but only in an assignment or beside `===`"
    } else if error.text.starts_with(FORGETFUL_STATIC) {
        "a static variable keeps its value from call to call; make it `automatic`"
    } else if error.text.starts_with("unroll limit") {
        "a loop does not end after a constant number of rounds, or has too many"
    } else if error.text == "unsupported language feature" {
        "Yosys's `read_slang` does not support this statement or expression"
    } else {
        error.text.split(" (ignore ").next().unwrap_or_default()
    };
    format!("{text}{}", error.place)
}

/// Why a run has stopped inside slang.
fn breakdown(output: &Output, sources: &Sources) -> String {
    let printed = messages::parse(&String::from_utf8_lossy(&output.stderr), sources);
    let error = printed.iter().find(|message| message.is_error).map(|error| &*error.text);
    if error.is_some_and(|error| error.starts_with("No such command: read_slang")) {
        return "this Yosys has no `read_slang`, which the source needs; install 0.69 or later"
            .into();
    }
    let dump = String::from_utf8_lossy(&output.stdout);
    let line = dump.lines().rev().find_map(|line| line.strip_prefix("Source line "));
    let place = line.and_then(|line| sources.find_line(line)).map(|(_, line, _)| &line.place);
    let suspect = sources.findings.beyond_slang.iter().map(|token| format!(", perhaps at {token}"));
    let place = place.map_or_else(|| suspect.collect(), ToString::to_string);
    // The folders in which Yosys was built say nothing.
    let words = error.unwrap_or_default().split(' ').map(|word| match word.starts_with('/') {
        true => word.rsplit('/').next().unwrap_or(word),
        false => word,
    });
    let cause = Vec::from_iter(words).join(" ").replace(", see AST and code line dump above", "");
    let hint =
        ". It does so where the output of a task or a function has another width than its argument";
    let cause = if cause.contains("`lvalue.bitwidth() ==") {
        cause.trim_end_matches('.').to_owned() + hint
    } else {
        cause
    };
    let cause = if cause.is_empty() { format!("it ends with {}", output.status) } else { cause };
    format!(
        "Yosys's `read_slang` breaks down{place}, which is its fault and not the source's: {cause}"
    )
}
