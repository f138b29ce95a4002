//! What the import keeps between runs, and what it says while it is slow.

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::{env, fs};

use crate::{Folder, json_of};

/// A design with an include file and a memory file, and a `yosys` that counts its runs.
struct Project(Folder, &'static str);

impl Project {
    fn new(source: &'static str) -> Self {
        let project = Self(Folder::new(), source);
        let top = "module top #(parameter P = 1) (input clk, output reg [15:0] y);
            `include \"step.vh\"
            reg [7:0] words [0:1]; initial $readmemh(\"words.hex\", words);
            always @(posedge clk) y <= words[y[0]] + STEP + `MORE + P;\nendmodule";
        ["bin", "rtl"].iter().for_each(|name| fs::create_dir(project.0.path(name)).unwrap());
        project.write(source, top);
        project.write("rtl/step.vh", "localparam STEP = 'h100;");
        project.write("rtl/words.hex", "10 00");
        project.write_yosys("");
        project
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path(name), text).unwrap();
    }

    /// `first` is a command of the shell, which comes before all else.
    fn write_yosys(&self, first: &str) {
        let count = r#"[ "$1" = -V ] || echo >>"$PROJECT/runs""#;
        self.write(
            "bin/yosys",
            &format!("#!/bin/sh\n{first}\n{count}\nPATH=${{PATH#*:}} exec yosys \"$@\"\n"),
        );
        fs::set_permissions(self.0.path("bin/yosys"), fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn command(&self, flags: &str) -> std::process::Command {
        let run = "run verilog --module top --engine interpreted --cycles 1 --json --define MORE=0";
        let mut command = self.0.command(&format!("{run} --source {} {flags}", self.1));
        let path = format!("{}:{}", self.0.path("bin").display(), env::var("PATH").unwrap());
        command.env("PATH", path).env("PROJECT", self.0.path(""));
        command.env("CYCLANE_CACHE_DIR", self.0.path("cache"));
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Checks the output, and whether Yosys had to run for it.
    #[track_caller]
    fn gives(&self, flags: &str, y: &str, needs_yosys: bool) {
        self.write("runs", "");
        let report = json_of(&self.command(flags).output().unwrap());
        assert_eq!(
            (&report["outputs"]["y"], !self.0.read("runs").is_empty()),
            (&y.into(), needs_yosys)
        );
    }
}

#[test]
#[ignore = "needs Yosys"]
fn yosys_runs_again_only_when_what_it_reads_has_changed() {
    for source in ["rtl/top.v", "rtl/top.sv"] {
        let project = Project::new(source);
        project.gives("", "0111", true);
        project.gives("", "0111", false);
        project.gives("--parameter P=2", "0112", true);
        project.gives("--define MORE=4", "0115", true);
        project.write("rtl/step.vh", "localparam STEP = 'h200;");
        project.gives("", "0211", true);
        project.write("rtl/words.hex", "20 00");
        project.gives("", "0221", true);
        // A file in the working folder goes before the one beside the source.
        project.write("words.hex", "30 00");
        project.gives("", "0231", true);
        project.gives("", "0231", false);
        project.write_yosys(r#"[ "$1" = -V ] && echo patched"#);
        project.gives("", "0231", true);
    }
}

#[test]
#[ignore = "needs Yosys"]
fn runs_at_once_and_damaged_entries_do_no_harm() {
    let project = Project::new("rtl/top.v");
    for run in [(); 3].map(|()| project.command("").spawn().unwrap()) {
        assert_eq!(json_of(&run.wait_with_output().unwrap())["outputs"]["y"], "0111");
    }
    project.gives("", "0111", false);
    for entry in fs::read_dir(project.0.path("cache")).unwrap().map(|it| it.unwrap().path()) {
        let mut bytes = fs::read(&entry).unwrap();
        bytes[20] ^= 1;
        fs::write(entry, bytes).unwrap();
    }
    project.gives("", "0111", true);
}

#[test]
#[ignore = "needs Yosys"]
fn a_slow_start_says_what_it_is_doing() {
    let project = Project::new("rtl/top.v");
    project.write_yosys(r#"until [ -e "$PROJECT/go" ]; do sleep 0.1; done"#);
    let mut run = project.command("").spawn().unwrap();
    let mut said = std::io::BufRead::lines(std::io::BufReader::new(run.stderr.take().unwrap()));
    let first = said.next().unwrap().unwrap();
    project.write("go", "");
    assert!(first.contains("still reading the Verilog"), "{first}");
    assert_eq!(json_of(&run.wait_with_output().unwrap())["outputs"]["y"], "0111");
}
