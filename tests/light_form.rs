//! What a crate pulls in that depends on Cyclane without its default features.

use std::collections::BTreeSet;
use std::process::Command;

const MOST_CRATES: usize = 60;

#[test]
#[ignore = "runs `cargo tree`, which needs the crates of the lock file at hand"]
fn the_light_form_compiles_few_crates() {
    let output = Command::new(env!("CARGO"))
        .args(["tree", "--offline", "--package", "cyclane", "--no-default-features"])
        .args(["--edges", "normal,build", "--prefix", "none"])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    // A line is a name and a version, and then notes in parentheses.
    let tree = String::from_utf8(output.stdout).unwrap();
    let crates: BTreeSet<&str> = tree.lines().filter_map(|line| line.split(" (").next()).collect();
    for part in ["hdl", "ip", "sim", "testbench", "waves", "export"] {
        let name = format!("cyclane-{part} ");
        assert!(crates.iter().any(|line| line.starts_with(&name)), "{name}is missing: {crates:#?}");
    }
    assert!(crates.len() <= MOST_CRATES, "{} crates: {crates:#?}", crates.len());
}
