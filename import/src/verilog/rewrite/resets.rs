//! Blocks with asynchronous resets. slang takes only one reset, and needs an `else` after its test.

use super::rewriter::Rewriter;
use crate::verilog::syntax::{Kind, Node, Token, Tokens, is_nonblocking, joined, words};

/// The end of the name of a net that is high while any of a register's resets is active.
pub const ANY_RESET: &str = "_any_reset";

/// Whether the `if` that ends in `head` tests just for the level to which `edge` leads.
fn tests(head: Tokens<'_>, edge: Tokens<'_>) -> bool {
    let is_zero = |token: &Token<'_>| token.is_number() && token.text.ends_with('0');
    let is_compared = head.iter().any(|token| token.is_one_of("== !="));
    let negations = head.iter().filter(|token| token.is_one_of("! ~ !=")).count();
    let is_low =
        (negations % 2 == 1) != (is_compared && head.iter().rev().nth(1).is_some_and(is_zero));
    let named = words(head).filter(|word| !matches!(*word, "if" | "else"));
    named.eq(words(edge).skip(1)) && is_low == (edge[0].text == "negedge")
}

impl<'a> Rewriter<'a> {
    /// Writes `process`, which waits for `edges` and then runs `body`.
    pub fn reset_block(&mut self, process: &Node<'a>, edges: &[Tokens<'a>], body: &Node<'a>) {
        // The test of the reset, and the blocks around it.
        let (first, mut last, mut around) = (&process.tokens[0], body, Vec::new());
        while let (Kind::Block, Some((next, before))) = (last.kind, last.children.split_last()) {
            if let Some(early) = before.iter().find(|it| is_nonblocking(it.head)) {
                // slang would load it for as long as the reset lasts.
                let place = early.head[0].place;
                let reason = format!("an assignment{place} stands before the test of the reset");
                return self.refuse_item(&early.head[0], &reason);
            }
            around.push((last, before));
            last = next;
        }
        let arms = if last.keyword() == "if" { &last.children[..] } else { &[] };
        let (loads, others) = arms.split_at(arms.len().min(edges.len() - 1));
        let is_reset = |edge: &Tokens<'a>| loads.iter().any(|arm| tests(arm.head, edge));
        let (resets, clocks): (Vec<Tokens<'a>>, Vec<Tokens<'a>>) =
            edges.iter().copied().partition(is_reset);
        if let Some(clock) =
            clocks.first().filter(|_| self.facts.routines.changes(process).is_empty())
        {
            // It only checks or prints.
            self.out.emit(first, &format!("always @({})", joined(clock)));
            return self.node(body);
        } else if clocks.len() != 1 || resets.len() == 1 && !others.is_empty() {
            self.out.tokens(process.head);
            self.out.tokens(process.children[0].head);
            return self.node(body);
        }

        // One load stands for all resets, and takes the value of the first that is active.
        let is_active = |edge: &Tokens<'a>| {
            format!("({}) == {}", joined(&edge[1..]), u8::from(edge[0].text == "posedge"))
        };
        let (event, test) = if let [reset] = &resets[..] {
            (joined(reset), is_active(reset))
        } else {
            let any = self.findings.fresh_name() + ANY_RESET;
            let all = Vec::from_iter(resets.iter().map(is_active)).join(", ");
            self.fills.moved.emit(first, &format!("wire {any} = |{{{all}}};"));
            (format!("posedge {any}"), any)
        };
        self.out.emit(first, &format!("always @({} or {event})", joined(clocks[0])));
        for (block, before) in &around {
            self.out.tokens(block.head);
            self.list(before);
        }
        self.out.emit(first, &format!("if ({test}) begin"));
        let (lowest, higher) = loads.split_last().expect("there is a reset");
        higher.iter().for_each(|arm| self.parts(arm));
        self.out.emit(first, if higher.is_empty() { "" } else { "else" });
        lowest.children.iter().for_each(|statement| self.node(statement));
        self.out.emit(first, if others.is_empty() { "end else ;" } else { "end" });
        others.iter().for_each(|arm| self.parts(arm));
        around.iter().rev().for_each(|(block, _)| self.out.tokens(block.tail));
    }
}
