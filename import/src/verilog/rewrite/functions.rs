//! The bodies of functions.

use super::assignments::WIDENING;
use super::hazards::lasting_variable;
use super::rewriter::Rewriter;
use crate::verilog::inputs::Reader;
use crate::verilog::syntax::{
    Declared, Kind, Node, Token, bounds, declared_by, declared_within, result_of,
};
use crate::yosys::Role;

impl<'a> Rewriter<'a> {
    /// Writes the children of a function, or of a block in one.
    pub fn function_body(&mut self, block: &Node<'a>) {
        let count = block.children.iter().take_while(|node| !declared_by(node).is_empty()).count();
        let (declarations, statements) = block.children.split_at(count);
        self.list(declarations);
        if let Some(reason) = lasting_variable(block).filter(|_| !self.facts.is_automatic) {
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
/// a selection from a vector that counts from the left, or a `case` whose value and labels must all
/// have one width or sign. Yosys compares them pair by pair.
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
    let signed =
        Vec::from_iter(declared_within(function).filter(|it| it.has("signed byte shortint")));
    let depends_on_all = |token: &Token<'_>| {
        token.is_one_of(WIDENING)
            || token.text == "$signed"
            || signed.iter().any(|it| it.name.text == token.text)
    };
    let mut cases = function.walk().filter(|node| node.kind == Kind::Case);
    let case = cases.find(|case| {
        case.children.iter().flat_map(|arm| arm.head).chain(case.head).any(depends_on_all)
    });
    let first = function.tokens.windows(2).find(is_misread);
    first.or(case.map(|case| case.head)).map(|tokens| &tokens[0])
}
