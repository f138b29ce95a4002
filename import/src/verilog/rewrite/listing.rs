//! The text that Yosys reads, with a source map: the origin of each of its lines.

use std::sync::Arc;

use cyclane_hdl::limits;

use crate::verilog::syntax::{Token, Tokens};
use crate::yosys::{Origin, Role, SourceLine};

#[derive(Default)]
pub struct Listing {
    pub text: String,
    pub lines: Vec<Arc<Origin>>,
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
        // Their pulls are written apart.
        self.text += if token.is_one_of("tri0 tri1") { "wire" } else { token.text };
        if token.text.starts_with(['\\', '`']) {
            self.text.push(' ');
        }
    }

    pub fn tokens(&mut self, tokens: Tokens<'_>) {
        tokens.iter().for_each(|token| self.token(token));
    }

    /// Writes generated Verilog, which the source map puts on the line of `beside`.
    pub fn emit(&mut self, beside: &Token<'_>, text: &str) {
        self.start(beside.place);
        self.text += &format!(" {text} ");
    }

    /// Writes `text` on a line that has `role`.
    pub fn emit_as(&mut self, beside: &Token<'_>, role: Role, text: &str) {
        let outer = std::mem::replace(&mut self.role, role);
        self.emit(beside, text);
        self.role = outer;
    }

    /// Writes a statement that refuses the design, if it is elaborated.
    pub fn refusal(&mut self, beside: &Token<'_>, reason: &str) {
        self.emit_as(beside, Role::Refusal(reason.into()), "$finish;");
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

    fn start(&mut self, place: &SourceLine) {
        let goes_on = |last: &Arc<Origin>| {
            last.place.line == place.line
                && Arc::ptr_eq(&last.place.file, &place.file)
                && (&last.role, last.step) == (&self.role, self.step)
        };
        if !self.lines.last().is_some_and(goes_on) {
            if !self.lines.is_empty() {
                self.text.push('\n');
            }
            let (place, role) = (place.clone(), self.role.clone());
            self.lines.push(Arc::new(Origin { place, role, step: self.step }));
        }
    }
}
