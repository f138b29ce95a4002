//! The bodies of functions.

use super::arrays::bounds;
use super::declarations::{Declared, declared_by, declared_in_head, result_of};
use super::hazards::lasting_variable;
use super::listing::Role;
use super::rewrite::Rewriter;
use super::syntax::Node;
use super::tokens::Token;

impl<'a> Rewriter<'a, '_> {
    /// Writes the children of a function, or of a block in one.
    pub fn function_body(&mut self, block: &Node<'a>) {
        let count = block.children.iter().take_while(|node| !declared_by(node).is_empty()).count();
        let (declarations, statements) = block.children.split_at(count);
        self.list(declarations);
        if let Some(reason) = lasting_variable(block) {
            self.out.refusal(&block.head[0], &reason);
        }
        // A local such as an `int` starts at zero. To Yosys it is unknown, and so is a sum with it.
        for local in declarations.iter().flat_map(declared_by) {
            let is_variable = local.is_signal() && !local.has("input output inout");
            let is_plain = local.unpacked.is_empty() && local.value.is_empty();
            if is_variable && is_plain && local.has("bit byte shortint int longint") {
                self.out.own(local.name, &format!("{} = 0;", local.name.text));
            }
        }
        if let Some(Declared { name, .. }) = result_of(block).filter(|result| !result.has("void"))
            && let Some(misread) = misread_in_constants(block)
        {
            let reason = format!(
                "the function `{}` gives a constant, and there Yosys misreads `{}`{}",
                name.text, misread.text, misread.place
            );
            // At this Yosys gives up, and builds logic instead wherever that will do.
            let text = format!("{{{0} }} = {0} ;", name.text);
            self.out.marked(name, Role::Refusal(reason.into()), &text);
        }
        self.list(statements);
    }
}

/// What Yosys gets wrong when it works out `function` for constant arguments: a `casez`, a `casex`,
/// or a selection from a vector that counts from the left.
fn misread_in_constants<'a>(function: &Node<'a>) -> Option<&'a Token<'a>> {
    let mut own = declared_in_head(function);
    own.extend(result_of(function));
    function.walk(&mut |node| own.extend(declared_by(node)));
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
