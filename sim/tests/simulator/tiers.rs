//! Starting on the interpreter, and changing over to native code.

use std::path::Path;

use cyclane_hdl::prelude::*;
use cyclane_sim::{Engine, Options, Selection, Simulator};

#[cfg(unix)]
use crate::write_script;
use crate::{counters, read};

fn start(
    engine: Engine,
    folder: &Path,
    rustc: Option<&str>,
) -> Result<Simulator, cyclane_sim::Error> {
    let mut options = Options::from(engine);
    options.cache = Some(folder.join("cache"));
    options.rustc = rustc.map_or(options.rustc, |name| folder.join(name));
    Simulator::new(&counters(), options)
}

/// Checks the counter in each cycle, until `is_done`.
fn count_until(sim: &mut Simulator, mut is_done: impl FnMut(&Simulator) -> bool) {
    while !is_done(sim) {
        sim.step();
        assert_eq!(read(sim, "count"), sim.cycles());
    }
}

#[test]
fn a_run_starts_interpreted_and_changes_over_with_its_history() {
    let folder = tempfile::tempdir().unwrap();
    let mut sim = start(Engine::Auto, folder.path(), None).unwrap();
    assert_eq!(sim.engine(), Engine::Interpreted);
    sim.remember(20);
    count_until(&mut sim, |sim| sim.engine() == Engine::Compiled);
    let changed = sim.cycles();
    count_until(&mut sim, |sim| sim.cycles() == changed + 5);

    let mut reference = start(Engine::Interpreted, folder.path(), None).unwrap();
    reference.remember(20);
    reference.run(changed + 5);
    let around = Selection::ports().cycles(changed - 5..changed + 5);
    assert_eq!(
        sim.waveform(&around).unwrap().to_string(),
        reference.waveform(&around).unwrap().to_string()
    );
    // Past a full profile, and the build from that.
    count_until(&mut sim, |sim| sim.cycles() == changed + 100_000);
}

#[test]
fn without_a_compiler_only_a_wait_for_native_code_fails() {
    let folder = tempfile::tempdir().unwrap();
    let error = start(Engine::Compiled, folder.path(), Some("no-rustc")).err().unwrap();
    assert!(error.to_string().contains("no-rustc` does not start"), "{error}");
    let mut sim = start(Engine::Auto, folder.path(), Some("no-rustc")).unwrap();
    assert!(sim.optimize().is_err());
    count_until(&mut sim, |sim| sim.cycles() == 1_000);
    assert_eq!(sim.engine(), Engine::Interpreted);
}

#[test]
#[cfg(unix)]
fn a_build_that_is_killed_leaves_the_run_going() {
    let folder = tempfile::tempdir().unwrap();
    let (mark, cache) = (folder.path().join("mark"), folder.path().join("cache"));
    write_script(&folder.path().join("rustc"), &format!("touch '{}'; kill -9 $$", mark.display()));
    let mut sim = start(Engine::Auto, folder.path(), Some("rustc")).unwrap();
    count_until(&mut sim, |_| mark.exists() && cache.read_dir().unwrap().count() == 0);
    let killed = sim.cycles();
    count_until(&mut sim, |sim| sim.cycles() == killed + 10_000);
    assert_eq!(sim.engine(), Engine::Interpreted);
    assert!(sim.optimize().unwrap_err().to_string().contains("SIGKILL"));
}

#[test]
#[cfg(unix)]
fn a_run_that_ends_first_leaves_neither_the_compiler_nor_its_files() {
    let folder = tempfile::tempdir().unwrap();
    let process = folder.path().join("process");
    let script =
        format!("echo $$ > '{0}.new'; mv '{0}.new' '{0}'; exec sleep 600", process.display());
    write_script(&folder.path().join("rustc"), &script);
    let mut sim = start(Engine::Auto, folder.path(), Some("rustc")).unwrap();
    count_until(&mut sim, |_| process.exists());
    drop(sim);
    let process = std::fs::read_to_string(process).unwrap();
    let mut probe = std::process::Command::new("sh");
    assert!(!probe.args(["-c", "kill -0 $0", process.trim()]).output().unwrap().status.success());
    assert_eq!(folder.path().join("cache").read_dir().unwrap().count(), 0);
}

#[test]
fn logic_without_a_clock_changes_over_too() {
    let netlist = Netlist::build("top", || output("next", input("x", unsigned(32)) + 1)).unwrap();
    let mut sim = Simulator::new(&netlist, Engine::Auto).unwrap();
    let (x, next) = (sim.input::<u32>("x").unwrap(), sim.output::<u32>("next").unwrap());
    for value in 0.. {
        let is_last = sim.engine() == Engine::Compiled;
        sim.set(x, value);
        assert_eq!(sim.get(next), value + 1);
        if is_last {
            break;
        }
    }
}
