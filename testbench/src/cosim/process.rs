//! The other simulator as a child process. For each line `IN CLOCKS` in hexadecimal it applies the
//! inputs, answers `= OUT`, and then applies the clocks.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::str::FromStr;

use cyclane_hdl::tool::{self, ToolError};
use tempfile::TempDir;

use super::harness::{Harness, NAME};
use super::tools::{verilator, write_sources};
use crate::Error;

/// A Verilog simulator, which must be on the `PATH`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Partner {
    /// Icarus Verilog. It starts at once, and has four states, so it also finds X and Z.
    Icarus,
    /// Verilator. It takes seconds to build, and then runs large designs much faster.
    Verilator,
}

/// Reads `icarus` or `verilator`, in any letter case.
impl FromStr for Partner {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_lowercase().as_str() {
            "icarus" | "iverilog" => Ok(Self::Icarus),
            "verilator" => Ok(Self::Verilator),
            _ => Err("choose icarus or verilator"),
        }
    }
}

pub(super) struct Process {
    child: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
    partner: Partner,
    folder: TempDir,
}

impl Process {
    pub fn start(harness: &Harness, partner: Partner) -> Result<Self, Error> {
        let (folder, mut sources) = write_sources(&harness.verilog)?;
        fs::write(folder.path().join("harness.v"), &harness.text)?;
        sources.push("harness.v".to_owned());
        let mut command = match partner {
            Partner::Icarus => build_icarus(harness, &sources, folder.path())?,
            Partner::Verilator => build_verilator(&sources, folder.path())?,
        };
        command.current_dir(&folder).stdin(Stdio::piped()).stdout(Stdio::piped());
        command.stderr(File::create(folder.path().join("errors"))?);
        let program = command.get_program().to_string_lossy().into_owned();
        let mut child = command.spawn().map_err(|cause| ToolError::Missing { program, cause })?;
        let (requests, answers) =
            child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        Ok(Self { child, requests, answers: BufReader::new(answers), partner, folder })
    }

    pub fn ask(&mut self, request: &str) -> Result<String, Error> {
        let mut printed = String::new();
        // If it has ended, what it printed says more than the broken pipe.
        let _ = self.requests.write_all(request.as_bytes());
        loop {
            let start = printed.len();
            if self.answers.read_line(&mut printed)? == 0 {
                printed += &fs::read_to_string(self.folder.path().join("errors"))?;
                let program = format!("{:?}", self.partner);
                return Err(ToolError::Failed { program, output: printed }.into());
            }
            if let Some(answer) = printed[start..].strip_prefix("= ") {
                return Ok(answer.trim_end().to_owned());
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// A clock stays X until it first rises, because going from X to 0 would be a falling edge. Logic
/// that makes clocks needs known levels, so it runs as SystemVerilog, whose initial values make no edge.
fn build_icarus(harness: &Harness, sources: &[String], folder: &Path) -> Result<Command, Error> {
    let [i, o, c] = harness.limbs.map(|limbs| 64 * limbs - 1);
    let (language, start, risen) =
        if harness.has_clock_values { ("-g2012", " = 0", "~0") } else { ("-g2001", "", "0") };
    let power_up = &harness.power_up;
    let main = format!(
        r#"module cyclane$main;
reg [{i}:0] in{start};
wire [{o}:0] out;
reg [{c}:0] clocks{start}, levels, risen = {risen};
{NAME} harness(in, out, clocks);
initial begin
{power_up}    while ($fscanf(32'h8000_0000, "%h %h", in, levels) == 2) begin
        #1 $display("= %h", out);
        $fflush;
        risen = risen | levels;
        clocks = levels | (~risen & {{{c} + 1{{1'bx}}}});
        #1;
    end
    $finish;
end
endmodule
"#
    );
    fs::write(folder.join("main.v"), main)?;
    // Cyclane's side does the design's printing and ending.
    let quiet = harness.has_system_tasks.then_some("-DSYNTHESIS");
    let flags = quiet.into_iter().chain([language, "-o", "main", "main.v"]);
    tool::run(Command::new("iverilog").args(flags).args(sources).current_dir(folder))?;
    let mut command = Command::new("vvp");
    command.args(["-n", "main"]);
    Ok(command)
}

fn build_verilator(sources: &[String], folder: &Path) -> Result<Command, Error> {
    fs::write(folder.join("main.cpp"), include_str!("main.cpp"))?;
    let flags =
        ["--build", "-Wno-fatal", "-fno-inline", "-MAKEFLAGS", "OPT_FAST=-O1 OPT_GLOBAL=-O0"];
    tool::run(verilator(folder).args(flags).args(sources))?;
    Ok(Command::new(folder.join("obj_dir/Vtop")))
}
