use std::process::Command;

use cyclane_hdl::tool::{self, ToolError};

fn complaint(script: &str) -> String {
    match tool::run(Command::new("sh").args(["-c", script])) {
        Err(ToolError::Failed { output, .. }) => output,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_failure_shows_the_status_unless_the_program_has_said_why() {
    assert_eq!(complaint("echo out; echo err >&2; exit 3"), "err\nout");
    assert_eq!(complaint("exit 3"), "exit status: 3");
    assert!(complaint("echo busy; kill -KILL $$").starts_with("busy\nsignal: 9"));
}
