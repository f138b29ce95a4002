use std::path::{Path, PathBuf};
use std::{env, fs};

use cyclane_sim::{Engine, Error, Options, Simulator};

#[cfg(unix)]
use crate::write_script;
use crate::{counters, read};

fn options(engine: Engine, cache: &Path) -> Options {
    let mut options = Options::from(engine);
    options.cache = Some(cache.to_owned());
    // Then all code is one library, on any CPU.
    options.disable_passes = ["assembler", "group-lanes"].map(String::from).into();
    options
}

/// Checks a counter under `options`, and returns the engine that ran it.
fn count(options: &Options) -> Result<Engine, Error> {
    let mut sim = Simulator::new(&counters(), options.clone())?;
    sim.run(5);
    assert_eq!(read(&mut sim, "count"), 5);
    Ok(sim.engine())
}

fn only_entry(cache: &Path) -> PathBuf {
    let entries: Vec<PathBuf> =
        fs::read_dir(cache).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(entries.len(), 1, "{entries:?}");
    entries[0].clone()
}

#[test]
fn builds_at_the_same_time_leave_one_entry() {
    let cache = tempfile::tempdir().unwrap();
    let options = options(Engine::Compiled, cache.path());
    std::thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(|| count(&options).unwrap()))));
    only_entry(cache.path());
}

#[test]
fn a_damaged_entry_is_built_again() {
    let cache = tempfile::tempdir().unwrap();
    let options = options(Engine::Compiled, cache.path());
    count(&options).unwrap();
    let entry = only_entry(cache.path());
    let whole = fs::read(&entry).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [&[], &whole[..whole.len() / 2], &flipped[..]] {
        fs::write(&entry, damaged).unwrap();
        assert_eq!(count(&options).unwrap(), Engine::Compiled);
        assert_ne!(fs::read(only_entry(cache.path())).unwrap(), damaged);
    }
}

#[test]
#[cfg(unix)]
fn a_whole_entry_is_not_built_again() {
    use std::os::unix::fs::MetadataExt;
    let cache = tempfile::tempdir().unwrap();
    let inode_after_run = || {
        count(&options(Engine::Compiled, cache.path())).unwrap();
        only_entry(cache.path()).metadata().unwrap().ino()
    };
    assert_eq!(inode_after_run(), inode_after_run());
}

#[test]
fn a_cache_that_cannot_be_written_only_costs_time() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert_eq!(
        count(&options(Engine::Compiled, &file.path().join("cache"))).unwrap(),
        Engine::Compiled
    );
}

#[test]
#[cfg(unix)]
fn an_entry_that_does_not_load_on_this_machine_is_built_again() {
    let (cache, folder) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let here = options(Engine::Compiled, cache.path());
    let mut elsewhere = here.clone();
    elsewhere.rustc = folder.path().join("rustc");
    let spoil = r#"for last; do :; done; [ ! -f "$last" ] || echo foreign > "$last""#;
    write_script(&elsewhere.rustc, &format!("'{}' \"$@\"; {spoil}", here.rustc.display()));
    assert!(count(&elsewhere).is_err());
    assert!(fs::read(only_entry(cache.path())).unwrap().starts_with(b"foreign"));
    assert_eq!(count(&here).unwrap(), Engine::Compiled);
    assert!(!fs::read(only_entry(cache.path())).unwrap().starts_with(b"foreign"));
}

/// The entries that a cache has after runs on `machines`, each a `sed` script that edits what
/// `rustc` prints about its CPU.
#[cfg(unix)]
fn entries_after(target_cpu: &str, machines: &[&str]) -> usize {
    let (cache, folder) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let mut options = options(Engine::Compiled, cache.path());
    let rustc = std::mem::replace(&mut options.rustc, folder.path().join("rustc"));
    options.target_cpu = target_cpu.into();
    for edit in machines {
        write_script(&options.rustc, &format!("'{}' \"$@\" | sed '{edit}'", rustc.display()));
        count(&options).unwrap();
    }
    fs::read_dir(cache.path()).unwrap().count()
}

#[cfg(unix)]
const OTHER_MODEL: &str = "s/(currently /(currently other-/";

#[test]
#[cfg(unix)]
fn machines_share_no_entry_if_native_means_another_model_or_other_features() {
    assert_eq!(entries_after("native", &["", OTHER_MODEL, "/target_feature/d", ""]), 3);
}

#[test]
#[cfg(unix)]
fn machines_share_the_entry_for_a_cpu_that_is_named() {
    const BASELINE: &str = if cfg!(target_arch = "x86_64") { "x86-64" } else { "generic" };
    assert_eq!(entries_after(BASELINE, &["", OTHER_MODEL]), 1);
}

#[test]
#[cfg(unix)]
fn the_cache_lies_in_the_users_cache_folder() {
    if env::var_os("IS_CHILD").is_some() {
        return eprint!("{}", Options::from(Engine::Auto).cache.unwrap().display());
    }
    for (variable, value, folder) in [
        ("XDG_CACHE_HOME", "", "/home/ada/.cache/cyclane/designs"),
        ("XDG_CACHE_HOME", "relative", "/home/ada/.cache/cyclane/designs"),
        ("XDG_CACHE_HOME", "/fast", "/fast/cyclane/designs"),
        ("CYCLANE_CACHE_DIR", "here", "here"),
    ] {
        let mut child = std::process::Command::new(env::current_exe().unwrap());
        child.args(["--exact", "cache::the_cache_lies_in_the_users_cache_folder", "--nocapture"]);
        child.env_clear().envs([("IS_CHILD", "1"), ("HOME", "/home/ada"), (variable, value)]);
        assert_eq!(String::from_utf8(child.output().unwrap().stderr).unwrap(), folder);
    }
}

/// Sixteen lanes of a long pipeline, beside `registers` of other logic that lie before them in the state.
fn pipelines_beside(registers: usize) -> cyclane_hdl::Netlist {
    use cyclane_hdl::prelude::*;
    #[module]
    fn stages(step: Signal) -> Signal {
        (1..600).fold(step, |value, stage| {
            let total = Reg::new(unsigned(32));
            total.set((total ^ value) + stage);
            *total
        })
    }
    let describe = || {
        let step = input("step", unsigned(32));
        let totals = (0..16).map(|lane| stages(step + lane));
        output("all", totals.reduce(|a, b| a ^ b).unwrap());
        for index in 0..registers {
            let total = Reg::new(unsigned(64));
            total.set(total + input(&format!("other{index}"), unsigned(64)));
            output(&format!("total{index}"), total);
        }
    };
    Netlist::build("top", describe).unwrap()
}

#[test]
#[cfg(all(target_arch = "x86_64", unix))]
fn loops_stay_in_the_cache_when_other_logic_changes() {
    let cache = tempfile::tempdir().unwrap();
    let entries_after = |registers| {
        let mut options = Options::from(Engine::Compiled);
        options.cache = Some(cache.path().to_owned());
        let netlist = pipelines_beside(registers);
        let results = [options, Engine::Interpreted.into()].map(|options| {
            let mut sim = Simulator::new(&netlist, options).unwrap();
            sim.run(300);
            read(&mut sim, "all")
        });
        assert_eq!(results[0], results[1]);
        fs::read_dir(cache.path()).unwrap().count()
    };
    let first = entries_after(1);
    // The loop at the outputs lies beside what has changed.
    assert!(first >= 3 && entries_after(30) <= first + 1, "{first}");
}
