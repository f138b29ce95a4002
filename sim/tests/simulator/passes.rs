use std::process::Command;
use std::{env, fs};

use cyclane_hdl::prelude::*;
use cyclane_sim::{Engine, Error, Options, Simulator};
use insta::assert_snapshot;

/// A simulator of two equal registers.
fn start(set: impl FnOnce(&mut Options)) -> Result<Simulator, Error> {
    let netlist = Netlist::build("twins", || {
        let data = input("data", unsigned(8));
        let [a, b] = [(); 2].map(|()| Reg::new(unsigned(8)));
        a.set(data);
        b.set(data);
        output("sum", a + b);
    });
    let mut options = Options::from(Engine::Interpreted);
    set(&mut options);
    Simulator::new(&netlist.unwrap(), options)
}

fn names(names: &[&str]) -> Vec<String> {
    names.iter().copied().map(String::from).collect()
}

/// The files that are dumped, in the order of their names.
fn dumps(dumped: &[&str], disabled: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let set = |options: &mut Options| {
        (options.dump_passes, options.disable_passes) = (names(dumped), names(disabled));
        options.dump_dir = Some(folder.path().into());
    };
    start(set).unwrap();
    let mut files = Vec::from_iter(folder.path().read_dir().unwrap().map(|f| f.unwrap().path()));
    files.sort();
    files.iter().map(|file| fs::read_to_string(file).unwrap()).collect()
}

#[test]
fn the_chosen_passes_are_dumped_if_they_change_something() {
    assert_snapshot!(dumps(&["Merge-Registers", "group-lanes", "decoders"], &[]), @r#"
    ; after group-lanes
    group 0: 1 x "twins"
    ; after merge-registers
    r0: i8 = input
    r1: i8 = register next=r0
    r2: i8 = register next=r0
    v0: i8 = add r1, r1
    signals r0, r1, r1, v0
    "#);
}

#[test]
fn a_disabled_pass_does_not_run() {
    assert!(dumps(&["all"], &[]).contains("after merge-registers"));
    assert!(!dumps(&["all"], &["merge-registers"]).contains("after merge-registers"));
    let dumps = dumps(&["all"], &["all"]);
    let headings = dumps.lines().filter_map(|line| line.strip_prefix("; after "));
    assert_eq!(Vec::from_iter(headings), ["lower", "schedule"]);
}

#[test]
fn an_unknown_or_required_pass_is_refused_with_the_choices() {
    let unknown = start(|options| options.dump_passes = names(&["all", "cse"]));
    let required = start(|options| options.disable_passes = names(&["lower"]));
    for (result, refused) in [(unknown, "cse"), (required, "lower")] {
        let Err(Error::NotFound { name, known, .. }) = result else { panic!("{refused} passes") };
        assert_eq!(name, refused);
        assert!(Options::optional_passes().all(|pass| known.iter().any(|own| own == pass)));
    }
}

/// What a process that starts a simulator under `variables` writes to standard error.
fn stderr_under(variables: &[(&str, &str)]) -> String {
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["--exact", "passes::the_environment_gives_the_defaults", "--nocapture"]);
    let output = child.env_clear().env("IS_CHILD", "1").envs(variables.iter().copied()).output();
    String::from_utf8(output.unwrap().stderr).unwrap()
}

#[test]
fn the_environment_gives_the_defaults() {
    if env::var_os("IS_CHILD").is_some() {
        return drop(start(|_| ()).inspect_err(|error| eprintln!("{error}")));
    }
    let headings = |variables: &[(&str, &str)]| {
        let text = stderr_under(variables);
        Vec::from_iter(text.lines().filter_map(|line| line.strip_prefix("; after "))).join(" ")
    };
    let dump = ("CYCLANE_DUMP", "merge-registers, lower");
    assert_eq!(headings(&[dump]), "lower merge-registers");
    assert_eq!(headings(&[dump, ("CYCLANE_DISABLE_PASSES", "decoders,merge-registers")]), "lower");
    assert_eq!(stderr_under(&[("CYCLANE_DUMP", "")]), "");
    for variable in ["CYCLANE_DUMP", "CYCLANE_DISABLE_PASSES"] {
        let error = stderr_under(&[(variable, "cse")]);
        assert!(Options::optional_passes().chain(["cse"]).all(|n| error.contains(n)), "{error}");
    }
}
