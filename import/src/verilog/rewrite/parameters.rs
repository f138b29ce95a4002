//! The values that instances give to parameters.
//!
//! Yosys works out such a value at its own width, and not at the parameter's. It passes a real one
//! on with six decimals.

use super::rewriter::Rewriter;
use crate::verilog::inputs::Reader;
use crate::verilog::syntax::{
    Node, Token, Tokens, Width, inside, joined, pieces, position, split, text_at,
};

/// Stands in for a width that depends on other parameters. Sums and products only need enough bits.
const AMPLE_WIDTH: &str = "1024";

impl<'a> Rewriter<'a> {
    /// Writes an instance or an assignment. A real parameter with too many decimals is refused.
    pub fn item(&mut self, node: &Node<'a>) {
        if self.reader == Reader::Slang {
            return self.expression(node.head);
        }
        let mut reals = Vec::new();
        for (value, width) in self.settings(node).into_iter().rev() {
            let may_be_real = value.iter().any(|token| token.is_real() || token.is_word());
            match width {
                Width::Known(width) => self.settings.push((value, width)),
                Width::Local if !value.iter().any(|token| token.is_one_of("/ % >> >>>")) => {
                    self.settings.push((value, AMPLE_WIDTH.to_owned()));
                }
                Width::Free
                    if self.findings.has_reals && may_be_real && position(value, "{").is_none() =>
                {
                    reals.push(value);
                }
                _ => {}
            }
        }
        let Some([first, ..]) = reals.last() else { return self.expression(node.head) };
        // Only an item in a list can be followed by another.
        let needs_block = self.fills.conditions.is_none();
        self.out.emit(&node.head[0], if needs_block { "begin" } else { "" });
        self.expression(node.head);
        let is_inexact = reals.iter().map(|value| joined(value)).map(|value| {
            format!(
                "({value}) != $floor({value}) && ({value}) != $floor(({value}) * 1e6 + 0.5) / 1e6"
            )
        });
        self.out.emit(first, &format!("initial if ({})", Vec::from_iter(is_inexact).join(" || ")));
        let reason = format!(
            "a real parameter{} has more than the six decimals that Yosys passes on; use a smaller \
             unit, or an integer",
            first.place
        );
        self.out.refusal(first, &reason);
        self.out.emit(first, if needs_block { "end" } else { "" });
    }

    /// If the next value for a parameter starts at `token`, writes it and returns its length.
    pub fn setting(&mut self, token: &Token<'a>) -> Option<usize> {
        let (value, width) = self.settings.pop_if(|(value, _)| std::ptr::eq(&value[0], token))?;
        self.widened(value, Some(&width));
        Some(value.len())
    }

    /// The values that an instance or a `defparam` gives to parameters, each with the width that takes it.
    fn settings(&self, node: &Node<'a>) -> Vec<(Tokens<'a>, Width)> {
        let mut values = Vec::new();
        if node.keyword() == "defparam" {
            let settings = split(&node.head[..node.head.len() - 1], ",");
            let given = settings.filter_map(|setting| split(setting, "=").nth(1));
            values.extend(given.map(|value| (value, Width::Free)));
        } else if text_at(node.head, 1) == "#" && node.is_instance() {
            let declared = self.findings.parameters.get(node.keyword());
            let list = pieces(node.head).nth(2).unwrap_or_default();
            let list = if list.len() > 1 { inside(list) } else { list };
            for (index, setting) in split(list, ",").enumerate() {
                let (value, width) = match setting {
                    [Token { text: ".", .. }, name, value @ ..] => {
                        (inside(value), declared.and_then(|all| all.get(name.text)))
                    }
                    value => (value, declared.and_then(|all| Some(all.get_index(index)?.1))),
                };
                values.push((value, width.cloned().unwrap_or(Width::Free)));
            }
        }
        values.retain(|(value, _)| !value.is_empty());
        values
    }
}
