//! `tri0`, `tri1`, `pullup` and `pulldown`, which neither of Yosys's readers has.
//!
//! Each becomes a plain wire that follows the pulled bits, and whose name says which way.

use super::rewriter::Rewriter;
use crate::verilog::lower::PULLS;
use crate::verilog::syntax::{Declared, Node, Token, inside, joined, pieces, split};

impl<'a> Rewriter<'a> {
    /// Writes the pulls of those nets that are `declared` as `tri0` or `tri1`.
    pub fn pull_nets(&mut self, declared: &[Declared<'a>]) {
        for net in declared.iter().filter(|net| net.has("tri0 tri1")) {
            self.pull(net.name, net.has("tri1"), &joined(std::slice::from_ref(net.name)));
        }
    }

    /// Writes `pullup (strong1) name [3:0] (net), (other);` or the like.
    pub fn pull_gates(&mut self, node: &Node<'a>) {
        let first = &node.head[0];
        let nets = split(&node.head[1..node.head.len() - 1], ",").map(|gate| {
            let terminal = pieces(gate).last().filter(|group| group[0].text == "(");
            joined(terminal.map_or(gate, inside))
        });
        self.pull(
            first,
            first.text == "pullup",
            &format!("{{{} }}", Vec::from_iter(nets).join(" , ")),
        );
    }

    fn pull(&mut self, beside: &Token<'_>, is_up: bool, net: &str) {
        let name = self.findings.fresh_name() + PULLS[usize::from(is_up)];
        self.out.emit(beside, &format!("(* keep *) wire [$bits({net} ) - 1:0] {name} = {net} ;"));
    }
}
