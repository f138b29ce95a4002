//! Pulls, switches and the kinds of nets that Yosys's readers lack or misread.
//!
//! For a pull or a `wand` it writes a plain wire that follows the net, and whose name says which it is.

use super::rewriter::Rewriter;
use crate::verilog::lower::{PULLS, WIRED_AND};
use crate::verilog::syntax::{Declared, Node, Token, inside, joined, pieces, position, split};

impl<'a> Rewriter<'a> {
    /// Marks those nets that are `declared` with a pull, or as a wired AND.
    pub fn mark_nets(&mut self, declared: &[Declared<'a>]) {
        for net in declared {
            let marks = [("tri0", PULLS[0]), ("tri1", PULLS[1]), ("wand triand", WIRED_AND)];
            if let Some((_, mark)) = marks.into_iter().find(|(kinds, _)| net.has(kinds)) {
                self.mark(net.name, mark, &joined(std::slice::from_ref(net.name)));
            }
        }
    }

    /// Writes the item `node` if it is a pull, or refuses it if it is a switch or has an open drain.
    /// Says whether it has.
    pub fn pull_or_switch(&mut self, node: &Node<'a>) -> bool {
        let first = &node.head[0];
        let strengths = pieces(node.head).take(2).filter(|group| group[0].text == "(");
        let fault = if first.is_one_of("pullup pulldown") {
            self.pull_gates(node);
            return true;
        } else if first.is_one_of("tran tranif0 tranif1 rtran rtranif0 rtranif1") {
            "works both ways; use one net, or an assignment"
        } else if strengths.map(inside).any(|words| position(words, "highz0 highz1").is_some()) {
            "has a strength of `highz`, which Yosys would ignore; drive `z`"
        } else {
            return false;
        };
        self.refuse_item(first, &format!("{first} {fault}"));
        true
    }

    /// Writes `pullup (strong1) name [3:0] (net), (other);` or the like.
    fn pull_gates(&mut self, node: &Node<'a>) {
        let first = &node.head[0];
        let nets = split(&node.head[1..node.head.len() - 1], ",").map(|gate| {
            let terminal = pieces(gate).last().filter(|group| group[0].text == "(");
            joined(terminal.map_or(gate, inside))
        });
        let nets = format!("{{{} }}", Vec::from_iter(nets).join(" , "));
        self.mark(first, PULLS[usize::from(first.text == "pullup")], &nets);
    }

    fn mark(&mut self, beside: &Token<'_>, mark: &str, net: &str) {
        let name = self.findings.fresh_name() + mark;
        self.out.emit(beside, &format!("(* keep *) wire [$bits({net} ) - 1:0] {name} = {net} ;"));
    }
}
