//! The compiler and the cache, when they misbehave.

use std::fs;
use std::process::{Command, Stdio};

use crate::{Folder, TINY, json_of};

fn run(folder: &Folder, engine: &str) -> Command {
    let mut command = folder.command(&format!("run {TINY} --json --engine {engine}"));
    // So `rustc` builds all code, as it does on other CPUs.
    command
        .env("CYCLANE_CACHE_DIR", folder.path("cache"))
        .env("CYCLANE_DISABLE_PASSES", "assembler,group-lanes,profile");
    command
}

#[test]
fn without_rustc_auto_says_so_and_interprets() {
    let folder = Folder::new();
    let without = |engine| {
        // Long enough to want native code.
        let mut command = folder.command(&format!("run mlp --rows 40 --json --engine {engine}"));
        command.env("RUSTC", folder.path("absent")).output().unwrap()
    };
    let (auto, compiled) = (without("auto"), without("compiled"));
    assert_eq!(json_of(&auto)["engine"], "interpreted");
    assert!(String::from_utf8_lossy(&auto.stderr).contains("interpreting instead"));
    assert_eq!(compiled.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&compiled.stderr).contains("does not start"));
}

#[test]
#[ignore = "takes some seconds"]
fn two_runs_at_once_and_a_damaged_cache_do_no_harm() {
    let folder = Folder::new();
    let start = || run(&folder, "compiled").stdout(Stdio::piped()).spawn().unwrap();
    for child in [start(), start()] {
        assert_eq!(json_of(&child.wait_with_output().unwrap())["matches_reference"], true);
    }
    let entries: Vec<_> =
        fs::read_dir(folder.path("cache")).unwrap().map(|e| e.unwrap().path()).collect();
    assert!(entries.iter().all(|entry| entry.extension().unwrap() == "design"), "{entries:?}");
    let mut damaged = fs::read(&entries[0]).unwrap();
    damaged[4_000..8_000].fill(0xcc);
    fs::write(&entries[0], &damaged).unwrap();
    assert_eq!(json_of(&start().wait_with_output().unwrap())["matches_reference"], true);
    assert_ne!(fs::read(&entries[0]).unwrap(), damaged);
    assert_eq!(fs::read_dir(folder.path("cache")).unwrap().count(), entries.len());
}
