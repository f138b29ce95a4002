//! Numbers with a `z`, which slang would read as `x`.
//!
//! In their place stand bits of a net that nothing drives, and that is tied to `z` after slang.

use super::rewriter::{Context, Rewriter};
use crate::verilog::syntax::{Node, Token, Tokens, joined, position, text_at};

/// The name of that net.
pub const FLOATING: &str = "cyclane_own_z";

/// Whether `token` is the digits of a number with a `z`.
fn has_z(token: &Token<'_>) -> bool {
    token.text.starts_with('\'') && token.text.contains(['z', 'Z', '?'])
}

impl<'a> Rewriter<'a> {
    pub fn declare_floating(&mut self, module: &Node<'a>) {
        if module.keyword() != "package" && module.tokens.iter().any(has_z) {
            self.out.emit(&module.head[0], &format!("wire {FLOATING};"));
        }
    }

    /// If a number with a `z` starts at `index`, and is driven or compared with `===`, writes it and
    /// returns its length. In other places it is a pattern.
    pub fn floating_number(&mut self, tokens: Tokens<'a>, index: usize) -> Option<usize> {
        let size = tokens[index].text.parse::<usize>().ok();
        let length = 1 + usize::from(size.is_some());
        let digits = tokens.get(index + length - 1).filter(|digits| has_z(digits))?;
        let before = index.checked_sub(1).map_or("", |at| tokens[at].text);
        let is_compared = [before, text_at(tokens, index + length)]
            .iter()
            .any(|operator| matches!(*operator, "===" | "!=="));
        let target = driven_target(&tokens[..index]).filter(|_| !matches!(before, "==?" | "!=?"));
        let is_continuous = self.context == Context::Always || self.context == Context::Items;
        if !is_compared && (target.is_none() || !is_continuous) {
            return None;
        }
        let bits = binary(digits.text);
        let text = match (size, target) {
            _ if !is_continuous || is_compared && (size.is_none() || !self.is_variable(tokens)) => {
                joined(&tokens[index..][..length]).replace(['z', 'Z', '?'], "x")
            }
            (Some(size), _) if size <= bits.len() => concatenation(&bits[bits.len() - size..]),
            (Some(size), _) => {
                let above = Some(&bits[..1]).filter(|top| *top != "1").unwrap_or("0");
                format!(
                    "{{{{{}{}}}, {}}}",
                    size - bits.len(),
                    concatenation(above),
                    concatenation(&bits)
                )
            }
            (None, Some(target)) if bits.chars().all(|bit| bit == 'z') => {
                format!("{{$bits({}){{{FLOATING}}}}}", joined(target))
            }
            (None, _) => return None,
        };
        self.out.emit(digits, &text);
        Some(length)
    }
}

/// The target of the assignment to a net or a variable that `start` is the start of.
fn driven_target(start: Tokens<'_>) -> Option<Tokens<'_>> {
    let end = start.iter().position(|token| token.is_one_of("= <="))?;
    match (text_at(start, 0), &start[..end]) {
        ("assign", [_, Token { text: "#", .. }, delay @ ..]) => delay.get(delay.first()?.length..),
        ("assign", [_, target @ ..]) => Some(target),
        ("wire" | "tri" | "tri0" | "tri1", [.., name]) if name.is_word() => {
            Some(std::slice::from_ref(name))
        }
        // A declaration starts with two words, or with a word and a range.
        (_, target) if position(target, "parameter localparam logic reg bit if else").is_none() => {
            Some(target).filter(|it| !it.is_empty() && !it.get(1).is_some_and(Token::is_word))
        }
        _ => None,
    }
}

/// The bits of `digits`, such as `'hz3`, the most significant first.
fn binary(digits: &str) -> String {
    let digits = digits.trim_start_matches(['\'', 's', 'S']).to_ascii_lowercase();
    let size = match digits.chars().next() {
        Some('h') => 4,
        Some('o') => 3,
        _ => 1,
    };
    let digits = digits.strip_prefix(['b', 'o', 'd', 'h']).unwrap_or(&digits).replace('?', "z");
    let bits = |digit: char| match digit.to_digit(16) {
        Some(value) => format!("{value:0size$b}"),
        None => digit.to_string().repeat(size),
    };
    digits.chars().filter(char::is_ascii_alphanumeric).map(bits).collect()
}

fn concatenation(bits: &str) -> String {
    let parts = bits.chars().map(|bit| match bit {
        'z' => FLOATING.to_owned(),
        _ => format!("1'b{bit}"),
    });
    format!("{{{}}}", Vec::from_iter(parts).join(", "))
}
