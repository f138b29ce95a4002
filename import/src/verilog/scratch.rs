//! The folder in which Yosys works. No path of the user's is in its scripts.

use std::fs;
use std::path::Path;
use std::process::Output;

use cyclane_hdl::tool::ToolError;
use tempfile::TempDir;

use crate::yosys::{self, Design, read_json};

pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Result<Self, String> {
        tempfile::tempdir().map(Self).map_err(|error| ToolError::Io(error).to_string())
    }

    pub fn write(&self, name: &str, text: &str) -> Result<(), String> {
        fs::write(self.0.path().join(name), text).map_err(|error| ToolError::Io(error).to_string())
    }

    /// Takes a file that Yosys has left. One that it has not written is empty.
    pub fn take(&self, name: &str) -> String {
        let path = self.0.path().join(name);
        let bytes = fs::read(&path).unwrap_or_default();
        // If it stays, the next run replaces it.
        let _ = fs::remove_file(path);
        String::from_utf8(bytes).unwrap_or_else(|it| String::from_utf8_lossy(it.as_bytes()).into())
    }

    pub fn design(&self, name: &str) -> Result<Design, String> {
        read_json("yosys", &self.0.path().join(name)).map_err(|error| error.to_string())
    }

    /// Runs Yosys, which leaves all that it says in `log.txt` and the files that it has read in `read.d`.
    pub fn run(&self, script: &str) -> Result<Output, String> {
        self.write("import.ys", script)?;
        let arguments = ["-l", "log.txt", "-E", "read.d", "-s", "import.ys"];
        ["log.txt", "read.d"].iter().for_each(|name| _ = fs::remove_file(self.0.path().join(name)));
        // Only `read_verilog` may open a file elsewhere, and if it fails it does not say which.
        let is_closed = |output: &Output| match output.status.success() {
            true => fs::read_to_string(self.0.path().join("read.d"))
                .is_ok_and(|rule| !rule.split(' ').any(|word| Path::new(word).is_absolute())),
            false => !script.contains("read_verilog"),
        };
        let output = yosys::attempt_cached(self.0.path(), &arguments, is_closed);
        output.map_err(|error| error.to_string())
    }
}
