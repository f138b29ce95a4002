//! The `cyclane` program, as users and their scripts call it.

mod aurora;
mod bench_verilog;
mod channel;
mod checkpoints;
mod commands;
#[cfg(unix)]
mod corpus;
mod engines;
mod export;
#[cfg(unix)]
mod filelists;
mod files;
mod float;
mod hetero;
#[cfg(unix)]
mod import_cache;
mod matvec;
mod maxwell;
mod mlp;
mod names;
mod sigmoid;
#[cfg(unix)]
mod signals;
mod synth;
mod tasks;
mod vendors;
mod verilog;

use std::fs;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

/// An empty folder to run the program in.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `arguments` are separated by spaces.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cyclane"));
        command.args(arguments.split_whitespace()).current_dir(&self.0);
        command
    }

    #[track_caller]
    fn json(&self, arguments: &str) -> Value {
        json_of(&self.command(arguments).arg("--json").output().unwrap())
    }

    /// Runs an outside program here, and returns whether it succeeded and all that it printed.
    fn try_tool(&self, program: &str, arguments: &[&str]) -> (bool, String) {
        let output = Command::new(program).args(arguments).current_dir(&self.0).output();
        let output = output.unwrap_or_else(|error| panic!("`{program}` does not start: {error}"));
        let printed =
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        (output.status.success(), printed)
    }

    /// What an outside program prints. It must succeed.
    #[track_caller]
    fn tool(&self, program: &str, arguments: &[&str]) -> String {
        let (has_succeeded, printed) = self.try_tool(program, arguments);
        assert!(has_succeeded, "{program} {arguments:?}: {printed}");
        printed
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Checks that it ends with status 2, says all of `words`, and leaves no file.
    #[track_caller]
    fn refuses(&self, arguments: &str, words: &[&str]) {
        let before = self.names();
        let output = self.command(arguments).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(2), "{arguments}: {message}");
        assert!(words.iter().all(|word| message.contains(word)), "{arguments}: {message}");
        assert_eq!((output.stdout.len(), self.names()), (0, before), "{arguments}");
    }
}

#[track_caller]
fn json_of(output: &Output) -> Value {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The path of a script in `tests/cli/tools`.
fn script(name: &str) -> String {
    format!("{}/tests/cli/tools/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// A run that takes a moment on either engine.
const TINY: &str = "channel --rx 1 --tx 2 --samples 64 --taps 2 --knots 3";
