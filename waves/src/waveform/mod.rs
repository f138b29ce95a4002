//! A few cycles in memory, drawn as text or as SVG.

mod layout;
mod svg;
mod text;

use crate::Variable;

/// A short table of cycles, which prints as a waveform.
///
/// ```
/// use cyclane_waves::{Role, Variable, Waveform};
///
/// let ports = [("clk", 1, Role::Clock), ("valid", 1, Role::Input), ("data", 8, Role::Input)];
/// let ports = ports.map(|(name, width, role)| {
///     Variable { name: name.into(), width, role, ..Variable::default() }
/// });
/// let mut waveform = Waveform::new(ports.into(), 7);
/// for (valid, data) in [(0, 0), (1, 42), (1, 43), (0, 43)] {
///     waveform.push([&[0][..], &[valid], &[data]]);
/// }
/// assert_eq!(
///     waveform.to_string(),
///     "\
/// cycle  7   8   9   10
/// clk    ┌─┐ ┌─┐ ┌─┐ ┌─┐
///        ┘ └─┘ └─┘ └─┘ └─
/// valid      ┌───────┐
///        ────┘       └───
///        ────┬───┬───────
/// data    0  │42 │43
///        ────┴───┴───────
/// "
/// );
/// ```
///
/// Names leave out the scopes that all variables share. Cycles that do not fit in 120 columns go
/// into further blocks, and a name or a value of more than 40 columns into a note below its block.
#[derive(Clone, Debug)]
pub struct Waveform {
    variables: Vec<Variable>,
    first_cycle: u64,
    /// For each cycle, each variable's value as it is shown.
    cycles: Vec<Vec<String>>,
    mark: Option<u64>,
}

impl Waveform {
    /// A waveform of no cycles yet. The first to be pushed has the number `first_cycle`.
    pub fn new(variables: Vec<Variable>, first_cycle: u64) -> Self {
        Self { variables, first_cycle, cycles: Vec::new(), mark: None }
    }

    /// Adds a cycle: the limbs of each variable in turn, as [`Variable::show`] takes them.
    ///
    /// A [clock](crate::Role::Clock) is drawn as one whatever its value. Variables past the end of
    /// `values` show `?`.
    pub fn push<'a>(&mut self, values: impl IntoIterator<Item = &'a [u64]>) {
        let shown = self.variables.iter().zip(values).map(|(v, limbs)| printable(&v.show(limbs)));
        let mut cycle: Vec<_> = shown.collect();
        cycle.resize(self.variables.len(), "?".into());
        self.cycles.push(cycle);
    }

    /// Points at one cycle, such as the one that failed, in place of any earlier mark.
    pub fn mark(&mut self, cycle: u64) {
        self.mark = Some(cycle);
    }

    /// The waveform as an SVG picture that needs no other file. It brings its own background, light
    /// or dark as the reader prefers.
    pub fn svg(&self) -> String {
        svg::draw(&layout::panels(self))
    }
}

impl std::fmt::Display for Waveform {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let panels: Vec<_> = layout::panels(self).iter().map(text::draw).collect();
        f.write_str(&panels.join("\n"))
    }
}

/// Spells out the characters that would break a line, steer a terminal or spoil XML.
fn printable(text: &str) -> String {
    let spell = |c: char| match c {
        '\'' | '"' | '\\' => c.to_string(),
        _ => c.escape_debug().to_string(),
    };
    text.chars().map(spell).collect()
}
