//! The bodies of functions.

use super::hazards::lasting_variable;
use super::rewriter::Rewriter;
use crate::verilog::inputs::Reader;
use crate::verilog::syntax::{
    Declared, Node, Token, bounds, declared_by, declared_within, result_of,
};
use crate::yosys::Role;

impl<'a> Rewriter<'a> {
    /// Writes the children of a function, or of a block in one.
    pub fn function_body(&mut self, block: &Node<'a>) {
        let count = block.children.iter().take_while(|node| !declared_by(node).is_empty()).count();
        let (declarations, statements) = block.children.split_at(count);
        self.list(declarations);
        if let Some(reason) = lasting_variable(block) {
            self.out.refusal(&block.head[0], &reason);
        }
        if self.reader == Reader::Slang {
            return self.list(statements);
        }
        // A local such as an `int` starts at zero. To Yosys it is unknown, and so is a sum with it.
        for local in declarations.iter().flat_map(declared_by) {
            if local.is_two_state_local() && local.unpacked.is_empty() && local.value.is_empty() {
                self.out.emit(local.name, &format!("{} = 0;", local.name.text));
            }
        }
        if let Some(Declared { name, .. }) = result_of(block).filter(|result| !result.has("void"))
            && let Some(misread) = misread_in_constants(block)
        {
            let function = name.text;
            let reason = format!(
                "the function `{function}` gives a constant, and there Yosys misreads {misread}"
            );
            // Yosys cannot evaluate this as a constant, and builds logic instead wherever that will do.
            self.out.emit_as(
                name,
                Role::Refusal(reason.into()),
                &format!("{{{function} }} = {function} ;"),
            );
        }
        self.list(statements);
    }
}

/// What Yosys gets wrong when it works out `function` for constant arguments: a `casez`, a `casex`,
/// or a selection from a vector that counts from the left.
fn misread_in_constants<'a>(function: &Node<'a>) -> Option<&'a Token<'a>> {
    let mut own = Vec::from_iter(declared_within(function).chain(result_of(function)));
    own.retain(|declared| {
        let ends = declared.packed().first().and_then(|range| bounds(range));
        matches!(ends, Some([[Token { text: "0" | "1", .. }], right]) if !matches!(right, [Token { text: "0" | "1", .. }]))
    });
    let is_misread = |pair: &&[Token<'_>]| {
        matches!(pair[0].text, "casez" | "casex")
            || pair[1].text == "[" && own.iter().any(|declared| declared.name.text == pair[0].text)
    };
    function.tokens.windows(2).find(is_misread).map(|pair| &pair[0])
}
