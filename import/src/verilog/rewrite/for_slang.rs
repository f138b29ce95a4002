//! The constructs that Yosys's `read_slang` lacks or misreads, in forms that it has.

use super::arrays::{depth_below_zero, exact};
use super::facts::is_clocked;
use super::rewriter::{Context, Rewriter};
use crate::verilog::syntax::{
    Declared, Kind, Node, Token, Tokens, assigned_names, declared_by, group_at, inside,
    is_nonblocking, joined, position, split, target_names, text_at,
};
use crate::yosys::Role;

impl<'a> Rewriter<'a> {
    /// Writes `node` if slang needs another form of it, and says whether it has.
    pub fn node_for_slang(&mut self, node: &Node<'a>) -> bool {
        let first = &node.tokens[0];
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
        if is_clocked(child) {
            self.out.tokens(process.head);
            let list = inside(&control[1..]);
            let Some(end) = position(list, ", or") else {
                self.out.tokens(control);
                return self.node(body);
            };
            if self.facts.routines.changes(process).is_empty()
                && body.walk().all(|node| node.kind != Kind::If || node.is_assertion())
            {
                // It only checks or prints, and does not test for the reset.
                self.out.emit(first, &format!("@({})", joined(&list[..end])));
                return self.node(body);
            }
            self.out.tokens(control);
            return self.reset_block(body);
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

    /// Writes the body of a block with an asynchronous reset, where slang needs an `else`.
    fn reset_block(&mut self, body: &Node<'a>) {
        let mut last = body;
        while let (Kind::Block, Some((next, before))) = (last.kind, last.children.split_last()) {
            if let Some(early) = before.iter().find(|it| is_nonblocking(it.head)) {
                // slang would load it for as long as the reset lasts.
                let place = early.head[0].place;
                let reason = format!("an assignment{place} stands before the test of the reset");
                return self.out.refusal(&early.head[0], &reason);
            }
            last = next;
        }
        if last.kind == Kind::If && last.children.len() == 1 {
            let beside = &last.tokens[0];
            self.out.tokens(last.children[0].head);
            self.out.emit(beside, "begin");
            self.node(body);
            return self.out.emit(beside, "end else ;");
        }
        self.node(body);
    }

    /// Writes the head of a function as `automatic`. slang makes nets of static variables.
    pub fn function_head_for_slang(&mut self, head: Tokens<'a>) {
        self.out.token(&head[0]);
        self.out.emit(&head[0], "automatic");
        let has_lifetime = matches!(text_at(head, 1), "automatic" | "static");
        self.out.tokens(&head[1 + usize::from(has_lifetime)..]);
    }

    /// Writes an assignment or a call. In an `initial` block slang has no `<=`.
    pub fn statement_for_slang(&mut self, node: &Node<'a>) {
        let is_alone =
            |name: &&str| !self.facts.preset.contains(name) && !self.fills.read.contains(name);
        let is_early = self.context == Context::Initial && target_names(node).iter().all(is_alone);
        match position(node.head, "<=").filter(|_| is_early && is_nonblocking(node.head)) {
            Some(at) => {
                self.expression(&node.head[..at]);
                self.out.emit(&node.head[at], "=");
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
                "inside" if text_at(next, 0) == "{" => {
                    self.out.token(token);
                    self.set(next);
                    index += next.len();
                }
                // slang stops at it without a line.
                "trireg" => {
                    self.findings.beyond_slang.get_or_insert_with(|| token.to_string());
                    self.out.token(token);
                }
                name if text_at(next, 0) == "[" && self.has_signed_address(name, next) => {
                    // slang takes the bits of an address as they are.
                    self.out.token(token);
                    self.out.emit(token, &format!("[{} + 32'sd0]", exact(&joined(inside(next)))));
                    index += next.len();
                }
                _ => self.out.token(token),
            }
        }
    }

    /// Whether `name` is an array, and `group` an index that may be a narrow negative number.
    fn has_signed_address(&self, name: &str, group: Tokens<'a>) -> bool {
        let is_signed = |token: &Token<'_>| {
            let is_narrow =
                self.scopes.get(token.text).is_some_and(|it| !it.has("int integer genvar"));
            token.is_one_of("$signed signed") || is_narrow && self.scopes.is_signed(token.text)
        };
        self.scopes.get(name).is_some_and(|array| array.is_signal() && !array.unpacked.is_empty())
            && group.iter().any(is_signed)
            && position(inside(group), ": +: -: ++ --").is_none()
            && self.is_variable(group)
    }

    /// Writes a declaration. An array that starts below zero is kept from becoming a memory.
    pub fn declaration_for_slang(&mut self, node: &Node<'a>, declared: &[Declared<'a>]) {
        self.expression(node.head);
        let arrays = declared.iter().filter(|it| it.is_signal() && !it.is_net());
        for Declared { name, unpacked, .. } in arrays.filter(|_| self.context == Context::Items) {
            if let Some(depth) = unpacked.first().and_then(|range| depth_below_zero(range)) {
                let use_of_whole = format!("always_comb if (0) $write({0} == {0} );", name.text);
                let block = self.findings.fresh_name();
                let text = format!("if ({depth} != 0) begin : {block} {use_of_whole} end");
                self.fills.moved.emit(name, &text);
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
