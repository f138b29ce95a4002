//! The rewriter's walk over modules, processes and statements.

use std::collections::HashSet;
use std::mem;

use super::arrays::immovable;
use super::facts::{Facts, first_wait, is_clocked, items};
use super::hazards::{mixed_assignments, unlisted_part};
use super::listing::Listing;
use super::memories::memories;
use super::rewriter::{Context, Declaration, Fills, Helpers, Rewriter};
use super::tasks::lines;
use crate::verilog::inputs::Reader;
use crate::verilog::syntax::{
    Declared, Kind, Names, Node, Token, Tokens, add_widths, assigned_names, declared_by,
    declared_in_head, ends_the_run, is_nonblocking, joined, loop_variable, only_prints,
    only_sets_context, operands, position, reads, reads_a_file, split, target_names, targets,
    words,
};
use crate::yosys::Role;

impl<'a> Rewriter<'a> {
    pub fn source(&mut self, nodes: &[Node<'a>]) -> Listing {
        self.scopes.add_all(nodes);
        for node in nodes {
            let package = Some(node).filter(|node| node.keyword() == "package");
            let members = package.map_or(std::slice::from_ref(node), |package| &package.children);
            for routine in members.iter().filter(|member| member.kind == Kind::Routine) {
                add_widths(&mut self.shared_widths, routine, package);
            }
        }
        self.list(nodes);
        self.out.text.push('\n');
        let step = self.out.step;
        mem::replace(&mut self.out, Listing { step, ..Listing::default() })
    }

    pub fn list(&mut self, nodes: &[Node<'a>]) {
        let mut assignments = HashSet::new();
        for node in nodes.iter().filter(|node| node.kind != Kind::Dropped) {
            // Some generators write an assignment twice, which is no second driver.
            if node.keyword() != "assign" || assignments.insert(joined(node.tokens)) {
                self.node(node);
            }
        }
    }

    pub fn node(&mut self, node: &Node<'a>) {
        if self.reader == Reader::Slang && self.node_for_slang(node) {
            return;
        }
        match node.kind {
            Kind::Module => self.module(node),
            Kind::Block => self.block(node),
            Kind::Process => {
                self.process(node);
                self.tasks_of_resets(node);
            }
            Kind::Simple if self.pull_or_switch(node) => {}
            Kind::Simple => self.simple(node),
            Kind::Dropped => self.out.emit(&node.tokens[0], ";"),
            Kind::Routine => {
                let is_task = node.keyword() == "task";
                self.enter(if is_task { Context::Task } else { Context::Function });
                self.out.role = if is_task { Role::InTask } else { Role::Plain };
                self.block(node);
                self.out.role = Role::Plain;
                self.enter(Context::Items);
            }
            Kind::Loop => self.fill_or_loop(node),
            Kind::If if self.is_assertion(node) => self.assertion(node),
            Kind::If => self.conditional(node),
            Kind::Case | Kind::Arm => self.without_fills(|this| this.parts(node)),
            Kind::Opaque if only_sets_context(node) => {}
            Kind::Timed | Kind::Opaque => {
                self.out.tokens(node.head);
                node.children.iter().for_each(|child| self.node(child));
            }
        }
    }

    fn enter(&mut self, context: Context) {
        self.context = context;
        self.scopes.outside = (context != Context::Items).then(|| self.scopes.depth());
    }

    fn is_assertion(&self, node: &Node<'a>) -> bool {
        // Outside SystemVerilog, a task may be named `assert`.
        let is_call = self.facts.argument_widths.contains_key(node.keyword());
        node.is_assertion() && !is_call
    }

    /// Writes the head, the children and the tail.
    pub fn parts(&mut self, node: &Node<'a>) {
        self.expression(node.head);
        // Without its optional colon, Yosys takes a `default` for one more label.
        if let [default @ Token { text: "default", .. }] = node.head {
            self.out.emit(default, ":");
        }
        node.children.iter().for_each(|child| self.node(child));
        self.out.tokens(node.tail);
    }

    /// Writes a part of the loop `node`, in its scope.
    pub fn in_loop(&mut self, node: &Node<'a>, write: impl FnOnce(&mut Self)) {
        let outer = self.loop_variables.len();
        self.loop_variables.extend(loop_variable(node));
        self.scopes.enter(Some(node), &[]);
        self.without_fills(write);
        self.scopes.leave();
        self.loop_variables.truncate(outer);
    }

    fn module(&mut self, node: &Node<'a>) {
        (self.module, self.facts) = (node.name(), Facts::of(node));
        (self.immovable, self.fills) = (immovable(node), Fills::default());
        if self.reader == Reader::Slang {
            self.memories = memories(node);
        }
        self.note_connections(node);
        self.block(node);
    }

    /// Notes where each instance is, and the names that continuous assignments and instances have.
    fn note_connections(&mut self, module: &Node<'a>) {
        let plain = |name: &str| name.trim_start_matches('\\').to_owned();
        let mut connected = HashSet::new();
        // A process may count with a variable that has the name of a `genvar`.
        let counters = Names::from_iter(module.walk().filter_map(loop_variable));
        for item in items(module).into_iter().filter(|item| item.kind == Kind::Simple) {
            if item.is_instance() {
                connected.extend(words(item.head).filter(|word| !counters.contains(word)));
                let known = self.findings.instances.entry(plain(item.keyword()));
                known.or_insert_with(|| item.head[0].place.clone());
            }
            connected.extend(target_names(item));
            connected
                .extend(declared_by(item).iter().filter(|it| it.is_net()).map(|net| net.name.text));
        }
        let connected = connected.into_iter().map(plain).collect();
        self.findings.connected.insert(plain(self.module), connected);
    }

    fn block(&mut self, node: &Node<'a>) {
        let has_scope = node.keyword() != "generate";
        let holds_fills = has_scope && self.context == Context::Items;
        let Fills { moved, conditions, .. } = &mut self.fills;
        let outer = holds_fills.then(|| (mem::take(moved), conditions.replace(Vec::new())));
        let misread_before = self.scopes.misread.len();
        self.helpers.extend(holds_fills.then(Helpers::new));
        self.scopes.enter(Some(node), if has_scope { &node.children } else { &[] });
        if node.kind == Kind::Module {
            self.note_declarations(&declared_in_head(node));
        }
        if self.reader == Reader::Slang && node.kind == Kind::Routine {
            self.routine_head_for_slang(node.head);
        } else {
            self.out.tokens(node.head);
        }
        if self.reader == Reader::Slang && node.kind == Kind::Module {
            self.declare_floating(node);
            self.declare_path(node);
        }
        if node.kind == Kind::Module {
            self.mark_nets(&declared_in_head(node));
        }
        if self.context == Context::Function {
            self.function_body(node);
        } else {
            self.list(&node.children);
        }
        if let Some((moved, conditions)) = outer {
            self.out.append(mem::replace(&mut self.fills.moved, moved));
            self.fills.conditions = conditions;
            self.close_helpers();
            let misread = self.scopes.misread.split_off(misread_before);
            for name in if self.reader == Reader::Verilog { misread } else { Vec::new() } {
                let reason = format!(
                    "{name} holds an array of structs, or a packed array of a signed type, which \
                     Yosys misreads; use an array of plain vectors"
                );
                self.refuse_item(name, &reason);
            }
        }
        self.out.tokens(node.tail);
        self.scopes.leave();
    }

    fn process(&mut self, node: &Node<'a>) {
        let (first, is_initial) = (&node.tokens[0], node.keyword() == "initial");
        let waits = |body: &Node<'a>| match body.keyword() {
            "@" if !is_initial => body.children.iter().any(|inner| first_wait(inner).is_some()),
            _ => first_wait(body).is_some(),
        };
        let is_idle = node.children.iter().any(waits) || node.keyword() == "final";
        if is_idle && self.facts.routines.changes(node).is_empty() {
            return self.leave_out(node, "a block that changes no signal");
        }
        if let Some(reason) = self.read_after_patch(node) {
            // So that a print which is to blame can be tried without its values.
            let prints = node.walk().filter(|inner| only_prints(inner) || ends_the_run(inner));
            let shown = prints.filter(|task| self.sites.get(&task.head[0]).shows_values);
            self.findings.task_lines.extend(shown.flat_map(|task| lines(task.head)));
            return self.refuse_item(first, &reason);
        }
        let Self { facts, findings, scopes, .. } = self;
        let late = || findings.has_mixed_delays.then(|| facts.late_sample(node, scopes))?;
        let hazard = || mixed_assignments(node).or_else(|| unlisted_part(node, scopes));
        if let Some(reason) = facts.fault(node, scopes).or_else(late).or_else(hazard) {
            return self.refuse_item(first, &reason);
        }
        if !is_initial {
            let [blocking, nonblocking] = assigned_names(node);
            let (names, found) = match node.children.first().is_some_and(is_clocked) {
                true => (blocking, &mut self.findings.blocking_registers),
                false => (nonblocking, &mut self.findings.nonblocking_latches),
            };
            found.extend(names.into_iter().map(|name| (self.module.to_owned(), name.to_owned())));
        }
        if self.reader == Reader::Slang && !is_initial {
            self.enter(Context::Always);
            self.always_for_slang(node);
            return self.enter(Context::Items);
        }
        let has_full_case = node.tokens.iter().any(|token| token.is_full_case);
        if !is_initial && (has_full_case || self.writes_offset_array(node)) {
            // Yosys refuses an `always_comb` that holds a value.
            let keyword = if first.text == "always_comb" { "always @*" } else { first.text };
            self.out.emit_as(first, Role::MayHold, keyword);
        } else {
            self.out.tokens(node.head);
        }
        self.enter(if is_initial { Context::Initial } else { Context::Always });
        self.fills.read = reads(node).iter().map(|token| token.text).collect();
        if node.tokens.iter().any(|token| token.is_one_of("parameter localparam")) {
            self.fills.read.extend(node.tokens.iter().map(|token| token.text));
        }
        node.children.iter().for_each(|child| self.node(child));
        self.enter(Context::Items);
    }

    /// Writes an item that refuses the design, if it is elaborated.
    pub fn refuse_item(&mut self, beside: &Token<'_>, reason: &str) {
        self.out.emit_as(beside, Role::Refusal(reason.into()), "initial $finish;");
    }

    fn simple(&mut self, node: &Node<'a>) {
        let (first, is_item) = (&node.head[0], self.context == Context::Items);
        if is_item && let Some(reason) = self.facts.unwatched_call(node, node.tokens, &self.scopes)
        {
            self.refuse_item(first, &reason);
        } else if (only_prints(node) || ends_the_run(node)) && !is_item {
            self.system_task(node);
        } else if only_sets_context(node) {
            self.out.emit(first, "");
        } else if reads_a_file(node) {
            self.read_file(node);
        } else if !declared_by(node).is_empty() {
            self.declaration(node);
            self.mark_nets(&declared_by(node));
        } else if let Some(counter) = self.changed_counter(node).filter(|_| !is_item) {
            let reason = format!(
                "`{}` is set inside its own loop{}, which Yosys would not see; end the loop with a flag",
                counter.text, counter.place
            );
            // Yosys takes a `while` only where it works out a constant, and there it is right.
            self.out.emit(first, "begin");
            self.out.emit_as(first, Role::Refusal(reason.into()), "while (0) begin end");
            self.statement(node);
            self.out.emit(first, "end");
        } else if !is_item {
            if self.context != Context::Always {
                self.fills.filled.extend(target_names(node));
            }
            // In an `initial` block, a nonblocking assignment acts after all others.
            let is_late = self.context == Context::Initial && is_nonblocking(node.head);
            let lateness = if is_late { usize::MAX / 2 } else { 0 };
            self.out.step += lateness;
            self.statement(node);
            self.out.step -= lateness;
        } else if first.text == "bind" {
            self.leave_out(node, "`bind`");
        } else {
            self.item(node);
        }
    }

    /// The variable of a loop around `statement`, if that assigns to it.
    fn changed_counter(&self, statement: &Node<'a>) -> Option<&'a Token<'a>> {
        let is_counter = |name: &&Token<'_>| {
            self.reader == Reader::Verilog && self.loop_variables.contains(&name.text)
        };
        targets(statement).into_iter().map(|target| &target[0]).find(is_counter)
    }

    fn declaration(&mut self, node: &Node<'a>) {
        let declared = declared_by(node);
        let is_variable = declared[0].is_signal() && !declared[0].is_net();
        let is_item = self.context == Context::Items;
        if is_item {
            self.note_declarations(&declared);
        }
        let unsettled = (is_item && is_variable).then(|| self.facts.unsettled(node, &self.scopes));
        let Some((operand, reason)) = unsettled.flatten() else {
            return self.array_declaration(node, &declared);
        };
        // Yosys would make a continuous assignment of it.
        let is_used = |it: &Declared<'a>| it.is_port() || self.facts.read.contains(it.name.text);
        let has_effect = Vec::from_iter(declared.iter().map(is_used));
        if declared.iter().any(|it| is_used(it) && self.is_variable(it.value)) {
            self.refuse_item(operand, &reason);
        }
        let parts = split(&node.head[..node.head.len() - 1], ",");
        for (index, (part, has_effect)) in parts.zip(has_effect).enumerate() {
            self.out.emit(&node.head[0], if index == 0 { "" } else { "," });
            let end = position(part, "=").filter(|_| !has_effect);
            self.out.tokens(&part[..end.unwrap_or(part.len())]);
        }
        self.out.emit(&node.head[0], ";");
    }

    fn note_declarations(&mut self, declared: &[Declared<'a>]) {
        let all = self.findings.declared.entry(self.module.trim_start_matches('\\').to_owned());
        let all = all.or_default();
        for Declared { name, .. } in declared {
            let (place, is_signed) = (name.place.clone(), self.scopes.is_signed_whole(name.text));
            let entry = all.entry(name.text.trim_start_matches('\\').to_owned());
            entry.or_insert(Declaration { place, is_signed });
        }
    }

    /// Whether `expression` depends on a signal.
    pub fn is_variable(&self, expression: Tokens<'a>) -> bool {
        let mut names = operands(expression).into_iter().map(|operand| operand.text);
        names.any(|name| self.scopes.is_signal(name) && !self.loop_variables.contains(&name))
    }

    /// Writes an empty statement in place of `node`, and warns that `what` is left out.
    pub fn leave_out(&mut self, node: &Node<'a>, what: &str) {
        let warning = format!("{what} is left out{}", node.tokens[0].place);
        self.findings.warnings.push((self.module.to_owned(), warning));
        self.out.emit(&node.tokens[0], ";");
    }
}
