//! What a `$print` cell stands for.

use cyclane_hdl::netlist::{CheckKind, Piece};

/// A system task or the failure of an assertion. Yosys's cell knows only when it is reached, and
/// the values of its arguments.
#[derive(PartialEq)]
pub struct SystemTask {
    pub kind: CheckKind,
    /// What messages call it, such as `` `$finish` ``.
    pub name: String,
    /// Its values are the cell's arguments.
    pub text: Vec<Piece>,
    /// The arguments before those that stand for a sensitivity list.
    pub shown: usize,
    /// Whether the last argument is the path of its instance, or zero where that has been kept.
    pub has_path: bool,
    /// What tells its process from others. In a task, that is the caller's and not known.
    pub process: Option<usize>,
    /// Which of its process's edges is the clock.
    pub clock: usize,
}
