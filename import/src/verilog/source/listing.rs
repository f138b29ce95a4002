//! The text that Yosys reads, and for each of its lines what is known of it.

use std::sync::Arc;

use cyclane_hdl::limits;

use super::place::Place;
use super::tokens::{Token, Tokens};

/// Yosys names a line in each of its messages, and on each cell.
pub(crate) struct Line {
    pub place: Place,
    pub role: Role,
    /// Initial values of a later step replace those of an earlier one.
    pub step: usize,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) enum Role {
    #[default]
    Plain,
    /// It stops Yosys if it is elaborated at all, for this reason.
    Refusal(Arc<str>),
    /// It stands for this system task, which ends a simulation.
    End(Arc<str>),
    /// It starts a process in which a latch is not meant as one, as in a `full_case`.
    MayHold,
    /// It is a `$readmemh` or a `$readmemb`.
    ReadsFile,
    /// It is in a task, which runs when it is called and not where it stands.
    InTask,
}

#[derive(Default)]
pub(super) struct Listing {
    pub text: String,
    pub lines: Vec<Arc<Line>>,
    /// The role and the step of what is written next.
    pub role: Role,
    pub step: usize,
}

impl Listing {
    /// Writes a token of the user's.
    pub fn token(&mut self, token: &Token<'_>) {
        self.start(token.place);
        if let Some(attribute) = token.attribute {
            self.text += &format!(" (* {attribute} *) ");
        }
        if token.is_spaced {
            self.text.push(' ');
        }
        self.text += token.text;
        if token.text.starts_with(['\\', '`']) {
            self.text.push(' ');
        }
    }

    pub fn tokens(&mut self, tokens: Tokens<'_>) {
        tokens.iter().for_each(|token| self.token(token));
    }

    /// Writes Verilog of our own, which counts as standing where `beside` does.
    pub fn own(&mut self, beside: &Token<'_>, text: &str) {
        self.start(beside.place);
        self.text += &format!(" {text} ");
    }

    /// Writes `text` on a line that has `role`.
    pub fn marked(&mut self, beside: &Token<'_>, role: Role, text: &str) {
        let outer = std::mem::replace(&mut self.role, role);
        self.own(beside, text);
        self.role = outer;
    }

    /// Writes a statement that refuses the design, if it is elaborated.
    pub fn refusal(&mut self, beside: &Token<'_>, reason: &str) {
        self.marked(beside, Role::Refusal(reason.into()), "$finish;");
    }

    /// Whether it is past the limit, as arrays nested in each other's indices can make it.
    pub fn is_too_long(&self) -> bool {
        self.text.len() > 2 * limits::VERILOG_BYTES
    }

    pub fn append(&mut self, other: Self) {
        if !other.lines.is_empty() && !self.lines.is_empty() {
            self.text.push('\n');
        }
        self.text += &other.text;
        self.lines.extend(other.lines);
    }

    fn start(&mut self, place: &Place) {
        let goes_on = |last: &Arc<Line>| {
            last.place.line == place.line
                && Arc::ptr_eq(&last.place.file, &place.file)
                && (&last.role, last.step) == (&self.role, self.step)
        };
        if !self.lines.last().is_some_and(goes_on) {
            if !self.lines.is_empty() {
                self.text.push('\n');
            }
            let (place, role) = (place.clone(), self.role.clone());
            self.lines.push(Arc::new(Line { place, role, step: self.step }));
        }
    }
}
