//! The other simulator as a child process. For each line `IN CLOCKS` in hexadecimal it applies the
//! inputs, answers `= OUT`, and then applies the clocks.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use cyclane_hdl::tool::ToolError;
use tempfile::TempDir;

use super::Partner;
use super::harness::{Harness, NAME};
use crate::{Error, tool};

pub(super) struct Process {
    child: Child,
    questions: ChildStdin,
    answers: BufReader<ChildStdout>,
    partner: Partner,
    folder: TempDir,
}

impl Process {
    pub fn start(harness: &Harness, partner: Partner) -> Result<Self, Error> {
        let folder = tempfile::tempdir()?;
        let mut sources = tool::write_sources(&harness.verilog, folder.path())?;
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
        let (questions, answers) =
            child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        Ok(Self { child, questions, answers: BufReader::new(answers), partner, folder })
    }

    pub fn ask(&mut self, question: &str) -> Result<String, Error> {
        let mut printed = String::new();
        // If it has ended, what it printed says more than the broken pipe.
        let _ = self.questions.write_all(question.as_bytes());
        loop {
            let start = printed.len();
            if self.answers.read_line(&mut printed)? == 0 {
                printed += &fs::read_to_string(self.folder.path().join("errors"))?;
                return Err(Error::Tool(ToolError::Failed {
                    program: format!("{:?}", self.partner),
                    output: printed,
                }));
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

/// A clock stays X until it first rises, because going from X to 0 would be a falling edge.
fn build_icarus(harness: &Harness, sources: &[String], folder: &Path) -> Result<Command, Error> {
    let [i, o, c] = harness.limbs.map(|limbs| 64 * limbs - 1);
    let main = format!(
        r#"module cyclane$main;
reg [{i}:0] in;
wire [{o}:0] out;
reg [{c}:0] clocks, levels, risen = 0;
{NAME} harness(in, out, clocks);
initial begin
    while ($fscanf(32'h8000_0000, "%h %h", in, levels) == 2) begin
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
    tool::run(
        Command::new("iverilog")
            .args(["-g2001", "-o", "main", "main.v"])
            .args(sources)
            .current_dir(folder),
    )?;
    let mut command = Command::new("vvp");
    command.args(["-n", "main"]);
    Ok(command)
}

fn build_verilator(sources: &[String], folder: &Path) -> Result<Command, Error> {
    fs::write(folder.join("main.cpp"), include_str!("main.cpp"))?;
    let mut command = Command::new("verilator");
    command.args([
        "--cc",
        "--exe",
        "--build",
        "-j",
        "0",
        "--prefix",
        "Vtop",
        "-Wno-fatal",
        "-fno-inline",
    ]);
    command.args(["-MAKEFLAGS", "OPT_FAST=-O1 OPT_GLOBAL=-O0"]);
    tool::run(command.args(sources).arg("main.cpp").current_dir(folder))?;
    Ok(Command::new(folder.join("obj_dir/Vtop")))
}
