//! What Ctrl-C, SIGTERM and SIGHUP leave behind.

use std::fs::{self, Permissions};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::Duration;

use crate::Folder;

/// Runs that last far longer than these tests: one on a board, and one with a driver of its own.
const CHANNEL: &str = "run channel --rx 1 --tx 2 --taps 2 --engine interpreted";
const AURORA: &str = "run aurora --engine interpreted";

/// The program at work in a folder, which also takes its temporary files.
struct Running<'a>(Child, &'a Folder);

impl<'a> Running<'a> {
    fn start(folder: &'a Folder, command: &mut Command) -> Self {
        command.env("TMPDIR", folder.path("")).stderr(Stdio::piped());
        Self(command.spawn().unwrap(), folder)
    }

    /// Starts a run with the trace `t.vcd`, and returns once it simulates.
    fn traced(folder: &'a Folder, arguments: &str) -> Self {
        let mut command = folder.command(&format!("{arguments} --trace t.vcd --trace-scope *"));
        let mut running = Self::start(folder, &mut command);
        running.wait_until(|| traced_bytes(folder) > 0);
        running
    }

    fn wait_until(&mut self, is_so: impl Fn() -> bool) {
        while !is_so() {
            assert_eq!(self.0.try_wait().unwrap(), None);
            thread::sleep(Duration::from_millis(2));
        }
    }

    fn send(&self, signal: &str) {
        self.1.tool("sh", &["-c", &format!("kill -{signal} {}", self.0.id())]);
    }

    /// Its status, and all that it has said.
    fn stop(mut self, signal: &str) -> (ExitStatus, String) {
        self.send(signal);
        let mut message = String::new();
        self.0.stderr.take().unwrap().read_to_string(&mut message).unwrap();
        (self.0.wait().unwrap(), message)
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        let _ = self.0.kill();
    }
}

/// The size of the draft of a trace.
fn traced_bytes(folder: &Folder) -> u64 {
    let is_draft = |name: &String| name.starts_with('.') && name.ends_with(".vcd");
    let draft = folder.names().into_iter().find(is_draft);
    draft.and_then(|name| folder.path(&name).metadata().ok()).map_or(0, |found| found.len())
}

#[test]
fn each_signal_leaves_the_trace_so_far_and_a_checkpoint_and_nothing_else() {
    for signal in ["INT", "TERM", "HUP"] {
        let folder = Folder::new();
        let running = Running::traced(&folder, &format!("{AURORA} --output y.bin"));
        let (status, message) = running.stop(signal);
        assert_eq!(status.code(), Some(130), "{signal}: {message}");
        assert_eq!(folder.names(), ["aurora.checkpoint", "t.gtkw", "t.vcd"], "{signal}");

        let cycle = message.split([' ', ',']).find_map(|word| word.parse::<usize>().ok()).unwrap();
        let trace = folder.read("t.vcd");
        assert!(trace.ends_with('\n') && trace.matches("\n#").count() >= 2 * cycle, "{signal}");
    }
}

#[test]
fn no_signal_replaces_the_checkpoint_of_another_run() {
    let folder = Folder::new();
    let runs = [
        ("INT", "--seed 1", "channel.checkpoint"),
        ("HUP", "--seed 2", "channel-2.checkpoint"),
        ("TERM", "--seed 3 --checkpoint channel.checkpoint", "channel-3.checkpoint"),
    ];
    let run = format!("{CHANNEL} --samples 20000");
    let messages = runs.map(|(signal, flags, _)| {
        let (status, message) = Running::traced(&folder, &format!("{run} {flags}")).stop(signal);
        assert_eq!(status.code(), Some(130), "{signal}: {message}");
        message
    });
    for (seed, ((_, _, file), message)) in (1..).zip(runs.into_iter().zip(messages)) {
        assert!(message.contains(&format!("--resume {file}")), "{message}");
        let resumed = folder.json(&format!("{run} --seed {seed} --resume {file} --stop-at 0"));
        assert!(message.contains(&format!("in cycle {},", resumed["cycles"])), "{message}");
        assert_eq!(resumed["checkpoint"], file);
    }
    let again = format!("{run} --seed 1 --checkpoint early");
    folder.json(&format!("{again} --stop-at 0"));
    assert!(Running::traced(&folder, &again).stop("INT").1.contains("--resume early\n"));
    fs::remove_file(folder.path("early")).unwrap();
    assert_eq!(folder.names().len(), runs.len() + ["t.gtkw", "t.vcd"].len());
}

#[test]
fn a_signal_ends_the_compiler_and_removes_its_folder() {
    let (folder, outside) = (Folder::new(), Folder::new());
    // It holds the pipe open for as long as it lives.
    let script = format!(
        "#!/bin/sh\ncase \"$*\" in *design0.rs*) exec 3>'{}'; sleep 600;; esac\n",
        outside.path("alive").display()
    );
    fs::write(outside.path("script"), script).unwrap();
    // A file that this process has written may still be open in another test's child, and not start.
    outside.tool("sh", &["-c", "cp script rustc && mkfifo alive"]);
    fs::set_permissions(outside.path("rustc"), Permissions::from_mode(0o755)).unwrap();

    let mut command =
        folder.command("run aurora --bytes 9 --output y.bin --trace t.vcd --engine compiled");
    command.env("CYCLANE_DISABLE_PASSES", "assembler");
    command.env("RUSTC", outside.path("rustc")).env("CYCLANE_CACHE_DIR", folder.path(""));
    let running = Running::start(&folder, &mut command);
    let mut alive = fs::File::open(outside.path("alive")).unwrap();
    assert_eq!(folder.names().len(), 2);
    let (status, message) = running.stop("TERM");
    assert_eq!((status.signal(), &*message, folder.names()), (Some(15), "", Vec::new()));
    assert_eq!(alive.read(&mut [0]).unwrap(), 0);
}

#[test]
fn a_run_under_nohup_outlives_a_hangup() {
    let (folder, mut command) = (Folder::new(), Command::new("nohup"));
    command.arg(env!("CARGO_BIN_EXE_cyclane")).args(AURORA.split(' ')).args(["--trace", "t.vcd"]);
    let mut running =
        Running::start(&folder, command.current_dir(folder.path("")).stdout(Stdio::null()));
    running.wait_until(|| traced_bytes(&folder) > 0);
    running.send("HUP");
    // This takes far more cycles than a signal does to stop it.
    let later = traced_bytes(&folder) + 500_000;
    running.wait_until(|| traced_bytes(&folder) > later);
    assert_eq!(running.stop("TERM").0.code(), Some(130));
}
