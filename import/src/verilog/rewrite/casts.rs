//! SystemVerilog's casts, such as `4'(value)` and `word_t'(value)`.
//!
//! Yosys works out what stands around a cast at the width and with the sign of the value inside it,
//! and takes an operator before the cast for a part of its size. So a cast becomes a call.

use super::rewriter::Rewriter;
use crate::verilog::syntax::{Token, Tokens, inside, joined, pieces, text_at, value_start, words};

/// Stands for a helper's name in its declaration.
const NAME: &str = "\0";

impl<'a> Rewriter<'a> {
    /// If a cast starts at `index`, writes it and returns its length.
    pub fn cast(&mut self, tokens: Tokens<'a>, index: usize) -> Option<usize> {
        let (kind, rest) = tokens[index..].split_at(length_before_quote(&tokens[index..])?);
        let (first, group) = (&kind[0], pieces(rest).nth(1)?);
        let (value, length) = (inside(group), kind.len() + 1 + group.len());
        if value.is_empty() || first.is_one_of("signed unsigned const void real string") {
            return None;
        }
        let (is_type, text) = (self.is_type(kind), joined(kind));
        // Nothing stands around the whole value of an assignment.
        let is_alone = text_at(tokens, index + length) == ";" && value_start(tokens) == Some(index);
        let is_local =
            self.helpers.is_empty() || words(kind).any(|word| self.scopes.is_procedural(word));
        if is_local || is_alone && !is_type {
            self.out.emit(first, &format!("({text}'("));
            self.widened(value, (!is_type).then_some(&text));
            self.out.emit(first, "))");
        } else if is_type {
            let converter = self.converter(&text, first);
            self.out.emit(first, &format!("{converter}("));
            self.widened(value, Some(&format!("$bits({converter}(0))")));
            self.out.emit(first, ")");
        } else {
            // A size keeps the value's sign, and so does this constant of one bit.
            let value_outside = self.without_locals(value);
            let zero = format!("localparam {NAME} = 1'(1'b1 ? 1'sb0 : ({value_outside}));");
            let zero = self.helper(zero, first);
            let converter = self.converter(&format!("[({text}) - 1:0]"), first);
            self.out.emit(first, &format!("({zero} | $signed({converter}("));
            self.widened(value, Some(&text));
            self.out.emit(first, ")))");
        }
        Some(length)
    }

    fn is_type(&self, kind: Tokens<'a>) -> bool {
        let named = self.scopes.get(text_at(kind, kind.len() - 1));
        kind[0].is_one_of("bit logic reg byte shortint int longint integer")
            || named.is_some_and(|declared| declared.has("typedef"))
    }

    /// An expression that has the sign of `value`, and may stand outside the present process.
    fn without_locals(&mut self, value: Tokens<'a>) -> String {
        let (mut text, mut rest) = (String::new(), value);
        while let Some(first) = rest.first() {
            let cast = length_before_quote(rest).filter(|_| !first.is_one_of("signed unsigned"));
            let (part, length) = match cast {
                Some(quote) if self.is_type(&rest[..quote]) => {
                    let converter = self.converter(&joined(&rest[..quote]), first);
                    (format!("{converter}(0)"), quote + 1 + rest[quote + 1].length)
                }
                Some(quote) => (String::new(), quote + 1),
                None => match self.sign_of_operand(rest).filter(|_| !text.ends_with(". ")) {
                    Some((signed, length)) => {
                        (if signed { "1'sb0" } else { "1'b0" }.into(), length)
                    }
                    None => (first.text.to_owned(), 1),
                },
            };
            (text, rest) = (text + &part + " ", rest.get(length..).unwrap_or_default());
        }
        text
    }

    /// Whether the operand that `tokens` start with is signed, and its length, if it may hold a local.
    fn sign_of_operand(&self, tokens: Tokens<'a>) -> Option<(bool, usize)> {
        let at = if text_at(tokens, 1) == "::" { 2 } else { 0 };
        let (name, next) = (tokens.get(at)?, text_at(tokens, at + 1));
        if name.text == "{" {
            return Some((false, at + name.length));
        } else if name.is_word() && next == "(" {
            return Some((self.scopes.returns_signed(name.text), at + 1 + tokens[at + 1].length));
        }
        let dimensions = self.scopes.get(name.text)?.unpacked.len();
        let (mut selections, mut length) = (0, at + 1);
        while let Some(selection) = tokens.get(length).filter(|token| token.is_one_of("[ .")) {
            selections += 1;
            length += selection.length.max(2);
        }
        let is_local =
            self.scopes.is_procedural(name.text) || self.loop_variables.contains(&name.text);
        let is_signed = selections <= dimensions && self.scopes.is_signed(name.text);
        (is_local || next == "[").then_some((is_signed, length))
    }

    /// A function that gives its argument the type `kind`.
    fn converter(&mut self, kind: &str, beside: &'a Token<'a>) -> String {
        let head = format!("function automatic {kind} {NAME}(input {kind} {NAME}_value);");
        self.helper(format!("{head} {NAME} = {NAME}_value; endfunction"), beside)
    }

    fn helper(&mut self, declaration: String, beside: &'a Token<'a>) -> String {
        let helpers = self.helpers.last_mut().expect("a block is open");
        helpers.entry(declaration).or_insert_with(|| (self.findings.fresh_name(), beside)).0.clone()
    }

    /// Declares the helpers of the block that ends here.
    pub fn close_helpers(&mut self) {
        for (declaration, (name, beside)) in self.helpers.pop().unwrap_or_default() {
            self.out.emit(beside, &declaration.replace(NAME, &name));
        }
    }
}

/// The number of tokens in the type or the size of the cast that `tokens` start with.
fn length_before_quote(tokens: Tokens<'_>) -> Option<usize> {
    let first = tokens.first()?;
    let is_name = first.is_word() || first.text.starts_with('$');
    let mut length = if is_name && text_at(tokens, 1) == "::" { 3 } else { first.length };
    if is_name && text_at(tokens, length) == "(" {
        length += tokens[length].length;
    }
    let can_start = is_name || first.is_number() || first.text == "(";
    (can_start && text_at(tokens, length) == "'" && text_at(tokens, length + 1) == "(")
        .then_some(length)
}
