//! The constructs that Yosys's `read_slang` lacks or misreads, in forms that it has.

use super::facts::edges;
use super::memories::written_last;
use super::rewriter::{Context, Rewriter};
use crate::verilog::syntax::{
    Kind, Node, Tokens, assigned_names, declared_by, group_at, inside, is_nonblocking, joined,
    position, split, target_names, text_at,
};
use crate::yosys::Role;

impl<'a> Rewriter<'a> {
    /// Writes `node` if slang needs another form of it, and says whether it has.
    pub fn node_for_slang(&mut self, node: &Node<'a>) -> bool {
        let first = &node.tokens[0];
        if self.choice_by_memory(node) {
            return true;
        }
        match (node.kind, first.text) {
            (Kind::Opaque, "specify" | "covergroup" | "clocking" | "property" | "sequence") => {
                self.out.emit(first, ";");
            }
            (Kind::Loop, "repeat") => {
                let name = self.findings.fresh_name();
                self.out.emit(first, &format!("for (longint {name} = longint'"));
                self.expression(&node.head[1..]);
                self.out.emit(first, &format!("; {name} > 0; {name}--)"));
                self.in_loop(node, |this| node.children.iter().for_each(|body| this.node(body)));
            }
            (Kind::Loop, "do") => {
                let name = self.findings.fresh_name();
                self.out.emit(first, &format!("for (bit {name} = 1; {name} ||"));
                self.expression(group_at(node.tail, 1, "(").unwrap_or_default());
                self.out.emit(first, &format!("; {name} = 0)"));
                self.in_loop(node, |this| node.children.iter().for_each(|body| this.node(body)));
            }
            (Kind::Timed, "@" | "wait") if self.context != Context::Initial => {
                // slang would pass over it, as it does over a delay.
                let reason = format!("a block waits in its middle{}; use a state", first.place);
                self.out.refusal(first, &reason);
            }
            (Kind::Simple, "supply0" | "supply1") => {
                let level = if first.text == "supply0" { "'0" } else { "'1" };
                self.out.emit(first, "wire");
                self.out.tokens(&node.head[1..]);
                for net in declared_by(node) {
                    self.out.emit(first, &format!("assign {} = {level};", net.name.text));
                }
            }
            (Kind::Simple, "const") if self.context == Context::Items && self.is_constant(node) => {
                self.out.emit(first, "localparam");
                self.expression(&node.head[1..]);
            }
            (Kind::Simple, "alias" | "trireg" | "real" | "realtime" | "shortreal" | "string")
                if self.context != Context::Function =>
            {
                self.findings.beyond_slang.get_or_insert_with(|| first.to_string());
                return false;
            }
            _ => return false,
        }
        true
    }

    fn is_constant(&self, declaration: &Node<'a>) -> bool {
        declared_by(declaration)
            .iter()
            .all(|it| !it.value.is_empty() && !self.is_variable(it.value))
    }

    /// Writes an `always` block or one of its kin.
    pub fn always_for_slang(&mut self, process: &Node<'a>) {
        let first = &process.tokens[0];
        let Some(child) = process.children.first() else { return self.out.tokens(process.head) };
        let (control, body) = match (child.kind, child.keyword(), child.children.first()) {
            (Kind::Timed, "@", Some(body)) => (child.head, body),
            _ => (&[][..], child),
        };
        match &edges(process)[..] {
            [] => {}
            [_] => {
                self.out.tokens(process.head);
                self.out.tokens(control);
                self.written_last = written_last(body, &self.memories, &self.facts);
                self.node(body);
                return self.written_last.clear();
            }
            edges => return self.reset_block(process, edges, body),
        }
        // In any other kind of block, slang takes exponential time to look for latches, and makes
        // one for each bit. But only those latches get their initial values.
        let [blocking, nonblocking] = assigned_names(process);
        let has_initial_value = blocking.union(&nonblocking).any(|name| {
            self.facts.preset.contains(name)
                || self.scopes.get(name).is_some_and(|variable| !variable.value.is_empty())
        });
        let keyword = if has_initial_value { "always @*" } else { "always_comb" };
        let has_full_case = process.tokens.iter().any(|token| token.is_full_case);
        let role = if has_full_case { Role::MayHold } else { Role::Plain };
        self.out.emit_as(first, role, &format!("{keyword} begin"));
        self.node(body);
        self.out.emit(first, "end");
    }

    /// Writes the head of a function or a task. A function becomes `automatic`, as slang makes nets
    /// of static variables. It would pass nothing to a `ref`, and refuses the call of an `inout`.
    pub fn routine_head_for_slang(&mut self, head: Tokens<'a>) {
        let is_function = head[0].text == "function";
        for (index, token) in head.iter().enumerate() {
            let is_constant = head[..index].last().is_some_and(|last| last.text == "const");
            match token.text {
                "function" => self.out.emit(token, "function automatic"),
                "automatic" | "static" if is_function && index == 1 => {}
                "const" if text_at(head, index + 1) == "ref" => {}
                "ref" => self.out.emit(token, if is_constant { "input" } else { "inout" }),
                _ => self.out.token(token),
            }
        }
    }

    /// Writes an assignment or a call. In an `initial` block slang has no `<=`.
    pub fn statement_for_slang(&mut self, node: &Node<'a>) {
        let is_alone =
            |name: &&str| !self.facts.preset.contains(name) && !self.fills.read.contains(name);
        let is_early = self.context == Context::Initial && target_names(node).iter().all(is_alone);
        let is_late = self.written_last.contains(node.keyword());
        let changes = if is_nonblocking(node.head) { is_early } else { is_late };
        match position(node.head, "= <=").filter(|_| changes) {
            Some(at) => {
                self.expression(&node.head[..at]);
                self.out.emit(&node.head[at], if is_late { "<=" } else { "=" });
                self.expression(&node.head[at + 1..]);
            }
            None if position(node.head, "@").is_some() && self.context != Context::Initial => {
                let reason = format!("an assignment waits for an event{}", node.head[0].place);
                self.out.refusal(&node.head[0], &reason);
            }
            None => self.expression(node.head),
        }
    }

    pub fn expression_for_slang(&mut self, tokens: Tokens<'a>) {
        let mut index = 0;
        while let Some(token) = tokens.get(index) {
            if let Some(length) = self.floating_number(tokens, index) {
                index += length;
                continue;
            }
            let next =
                tokens.get(index + 1).map_or(&[][..], |it| &tokens[index + 1..][..it.length]);
            index += 1;
            match token.text {
                // A run has no such arguments, and a signal is never unknown.
                "$test$plusargs" | "$value$plusargs" | "$isunknown" => {
                    self.out.emit(token, if token.text == "$isunknown" { "1'b0" } else { "0" });
                    index += next.len();
                }
                "$onehot" | "$onehot0" => {
                    self.out.emit(token, "($countones");
                    self.expression(next);
                    self.out.emit(token, if token.text == "$onehot" { "== 1)" } else { "<= 1)" });
                    index += next.len();
                }
                // Its brackets declare variables, and hold no index.
                "foreach" => {
                    self.out.token(token);
                    self.out.tokens(next);
                    index += next.len();
                }
                "inside" if text_at(next, 0) == "{" => {
                    self.out.token(token);
                    self.set(next);
                    index += next.len();
                }
                _ if text_at(next, 0) == "[" && self.signed_address(token, next) => {
                    index += next.len()
                }
                _ => self.out.token(token),
            }
        }
    }

    /// Writes the braces after an `inside`, in which slang takes a signal only as the end of a range.
    fn set(&mut self, group: Tokens<'a>) {
        for (index, member) in split(inside(group), ",").enumerate() {
            self.out.emit(&group[0], if index == 0 { "{" } else { "," });
            if text_at(member, 0) != "[" && self.is_variable(member) {
                self.out.emit(&member[0], &format!("[{0} : {0}]", joined(member)));
            } else {
                self.expression(member);
            }
        }
        self.out.emit(&group[0], "}");
    }
}
