//! The tasks in the branch of an asynchronous reset, which Yosys would lose. They get a process of
//! their own, on the clock alone.

use super::is_task;
use super::sites::{events, reset_arms};
use crate::verilog::rewrite::rewriter::{Context, Rewriter};
use crate::verilog::syntax::{Kind, Node, Token};

impl<'a> Rewriter<'a> {
    /// Whether the task that starts with `first` is written later.
    pub(super) fn waits_for_reset_process(&self, first: &Token<'a>) -> bool {
        self.sites.get(first).is_in_reset && !self.sites.writes_resets
    }

    pub fn tasks_of_resets(&mut self, process: &Node<'a>) {
        let Some(body) = process.children.first() else { return };
        let (first, arms) = (&process.tokens[0], reset_arms(body));
        let Some(task) = arms.iter().flat_map(Node::walk).find(|node| is_task(node)) else {
            return;
        };
        let clock = events(body)[self.sites.get(&task.tokens[0]).clock];
        (self.context, self.sites.writes_resets) = (Context::Always, true);
        self.out.emit(first, "always @(");
        self.out.tokens(clock);
        self.out.emit(first, ")");
        arms.iter().for_each(|arm| self.only_tasks(arm));
        (self.context, self.sites.writes_resets) = (Context::Items, false);
    }

    /// Writes the tasks in `node`, with the conditions around them.
    fn only_tasks(&mut self, node: &Node<'a>) {
        let first = &node.tokens[0];
        match node.kind {
            _ if is_task(node) && self.facts.routines.changes(node).is_empty() => self.node(node),
            Kind::If | Kind::Arm | Kind::Block if !is_task(node) => {
                if node.kind == Kind::Arm {
                    self.expression(node.head);
                }
                let [begin, end] = if node.kind == Kind::If { [""; 2] } else { ["begin", "end"] };
                self.out.emit(first, begin);
                node.children.iter().for_each(|child| self.only_tasks(child));
                self.out.emit(first, end);
            }
            _ if node.walk().any(is_task) => {
                self.leave_out(node, "a task in a reset's loop or `case`")
            }
            _ => {}
        }
    }
}
