//! Writes a source again, in forms that Yosys reads as a simulator does.

use std::collections::{HashMap, HashSet};

use super::Findings;
use super::arrays::immovable;
use super::casts::Helpers;
use super::declarations::{declared_by, declared_in_head};
use super::effects::{
    Names, ends_the_run, is_nonblocking, loop_variable, only_prints, operands, reads_a_file,
    targets, words,
};
use super::fills::Fills;
use super::hazards::{mixed_assignments, unlisted_part};
use super::listing::{Listing, Role};
use super::memory_files::MemoryFiles;
use super::processes::{ArgumentWidths, Facts, add_widths, first_wait, items, unsettled};
use super::scopes::Scopes;
use super::syntax::{Kind, Node};
use super::tokens::{Token, Tokens, joined, pieces, position};

pub(super) struct Rewriter<'a, 'r> {
    pub out: Listing,
    pub scopes: Scopes<'a>,
    pub context: Context,
    /// The variables of the loops around the present statement. Yosys unrolls them to constants.
    pub loop_variables: Vec<&'a str>,
    pub facts: Facts<'a>,
    pub fills: Fills<'a>,
    /// The arrays of this module whose ranges must stay as they are written.
    pub immovable: Names<'a>,
    /// Those of the routines in packages, and outside all modules.
    pub shared_widths: ArgumentWidths<'a>,
    /// Those of the module and of each generate block around the present node.
    pub helpers: Vec<Helpers<'a>>,
    /// The values for parameters that are still to be written, each with its width. The next is last.
    pub settings: Vec<(Tokens<'a>, String)>,
    pub memory_files: &'r MemoryFiles,
    pub findings: &'r mut Findings,
    module: &'a str,
}

/// What the present node is part of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Context {
    Items,
    Always,
    Initial,
    Function,
    Task,
}

impl<'a, 'r> Rewriter<'a, 'r> {
    pub fn new(memory_files: &'r MemoryFiles, findings: &'r mut Findings) -> Self {
        let mut scopes = Scopes::default();
        scopes.enter(None, &[]);
        Self {
            out: Listing::default(),
            scopes,
            context: Context::Items,
            loop_variables: Vec::new(),
            facts: Facts::default(),
            fills: Fills::default(),
            immovable: Names::new(),
            shared_widths: ArgumentWidths::new(),
            helpers: Vec::new(),
            settings: Vec::new(),
            memory_files,
            findings,
            module: "",
        }
    }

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
        let step = self.out.step;
        std::mem::replace(&mut self.out, Listing { step, ..Listing::default() })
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
        match node.kind {
            Kind::Module => self.module(node),
            Kind::Block => self.block(node),
            Kind::Process => self.process(node),
            Kind::Simple => self.simple(node),
            Kind::Dropped => self.out.own(&node.tokens[0], ";"),
            Kind::Routine => {
                let is_task = node.keyword() == "task";
                self.enter(if is_task { Context::Task } else { Context::Function });
                self.out.role = if is_task { Role::InTask } else { Role::Plain };
                self.block(node);
                self.out.role = Role::Plain;
                self.enter(Context::Items);
            }
            Kind::Loop => self.fill_or_loop(node),
            Kind::If if self.only_asserts(node) => {
                self.warn(format!("an assertion is left out{}", node.tokens[0].place));
                self.out.own(&node.tokens[0], ";");
            }
            Kind::If => self.conditional(node),
            Kind::Case | Kind::Arm => self.without_fills(|this| this.parts(node)),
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

    fn only_asserts(&self, node: &Node<'a>) -> bool {
        // Outside SystemVerilog, a task may be named `assert`.
        let is_call = self.facts.argument_widths.contains_key(node.keyword());
        node.is_assertion() && !is_call && self.facts.routines.changes(node).is_empty()
    }

    /// Writes the head, the children and the tail.
    pub fn parts(&mut self, node: &Node<'a>) {
        self.expression(node.head);
        // Without its optional colon, Yosys takes a `default` for one more label.
        if let [default @ Token { text: "default", .. }] = node.head {
            self.out.own(default, ":");
        }
        node.children.iter().for_each(|child| self.node(child));
        self.out.tokens(node.tail);
    }

    pub fn plain_loop(&mut self, node: &Node<'a>) {
        let outer = self.loop_variables.len();
        self.loop_variables.extend(loop_variable(node));
        self.scopes.enter(Some(node), &[]);
        self.without_fills(|this| this.parts(node));
        self.scopes.leave();
        self.loop_variables.truncate(outer);
    }

    fn module(&mut self, node: &Node<'a>) {
        let mut declared = declared_in_head(node);
        node.walk(&mut |node| declared.extend(declared_by(node)));
        let signals = declared.iter().filter(|declared| declared.is_signal());
        self.facts = Facts::of(node, &signals.map(|declared| declared.name.text).collect());
        (self.module, self.immovable, self.fills) =
            (node.name(), immovable(node), Fills::default());
        self.note_connections(node);
        self.block(node);
    }

    /// Notes where each instance is, and the names that continuous assignments and instances have.
    fn note_connections(&mut self, module: &Node<'a>) {
        let (mut connected, mut instances) = (HashSet::new(), HashMap::new());
        for item in items(module).into_iter().filter(|item| item.kind == Kind::Simple) {
            let declared = declared_by(item);
            if is_instance(item) {
                connected.extend(words(item.head));
                instances.entry(item.keyword()).or_insert(item.head[0].place);
            }
            connected.extend(targets(item).iter().map(|target| target[0].text));
            connected.extend(declared.iter().filter(|net| net.is_net()).map(|net| net.name.text));
        }
        let plain = |name: &str| name.trim_start_matches('\\').to_owned();
        self.findings
            .connected
            .insert(plain(self.module), connected.into_iter().map(plain).collect());
        for (name, place) in instances {
            self.findings.instances.entry(plain(name)).or_insert_with(|| place.clone());
        }
    }

    fn block(&mut self, node: &Node<'a>) {
        let has_scope = node.keyword() != "generate";
        let holds_fills = has_scope && self.context == Context::Items;
        let outer = holds_fills.then(|| self.fills.open());
        let misread_before = self.scopes.misread.len();
        self.helpers.extend(holds_fills.then(Helpers::new));
        self.scopes.enter(Some(node), if has_scope { &node.children } else { &[] });
        self.out.tokens(node.head);
        if self.context == Context::Function {
            self.function_body(node);
        } else {
            self.list(&node.children);
        }
        if let Some(outer) = outer {
            self.out.append(self.fills.close(outer));
            self.close_helpers();
            for name in self.scopes.misread.split_off(misread_before) {
                self.refuse_item(name, &format!(
                    "`{}`{} holds an array of structs, or a packed array of a signed type, which \
                     Yosys misreads; use an array of plain vectors",
                    name.text, name.place
                ));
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
            self.warn(format!("a block that changes no signal is left out{}", first.place));
            return self.out.own(first, ";");
        }
        let is_signal = |name: &str| self.scopes.is_signal(name);
        let late =
            || self.findings.has_mixed_delays.then(|| self.facts.late_sample(node, is_signal))?;
        let hazard = || mixed_assignments(node).or_else(|| unlisted_part(node, &self.scopes));
        if let Some(reason) = self.facts.fault(node, is_signal).or_else(late).or_else(hazard) {
            return self.refuse_item(first, &reason);
        }
        let has_full_case = node.tokens.iter().any(|token| token.is_full_case);
        if !is_initial && (has_full_case || self.writes_offset_array(node)) {
            // Yosys refuses an `always_comb` that holds a value.
            let keyword = if first.text == "always_comb" { "always @*" } else { first.text };
            self.out.marked(first, Role::MayHold, keyword);
        } else {
            self.out.tokens(node.head);
        }
        self.enter(if is_initial { Context::Initial } else { Context::Always });
        self.fills.start(node);
        node.children.iter().for_each(|child| self.node(child));
        self.enter(Context::Items);
    }

    /// Writes an item that refuses the design, if it is elaborated.
    fn refuse_item(&mut self, beside: &Token<'_>, reason: &str) {
        self.out.marked(beside, Role::Refusal(reason.into()), "initial $finish;");
    }

    fn simple(&mut self, node: &Node<'a>) {
        let (first, is_item) = (&node.head[0], self.context == Context::Items);
        let is_signal = |name: &str| self.scopes.is_signal(name);
        if is_item && let Some(reason) = self.facts.unwatched_call(node, node.tokens, is_signal) {
            self.refuse_item(first, &reason);
        } else if only_prints(node) && !is_item {
            self.warn(format!("`{}` is left out{}", first.text, first.place));
            self.out.own(first, ";");
        } else if ends_the_run(node) && matches!(self.context, Context::Always | Context::Task) {
            // This leaves a cell that says when the statement is reached.
            self.out.marked(first, Role::End(first.text.into()), "$display(\"\");");
        } else if reads_a_file(node) {
            self.read_file(node);
        } else if !declared_by(node).is_empty() {
            self.declaration(node);
        } else if let Some(counter) = self.changed_counter(node).filter(|_| !is_item) {
            let reason = format!(
                "`{}` is set inside its own loop{}, which Yosys would not see; end the loop with a flag",
                counter.text, counter.place
            );
            // Yosys takes a `while` only where it works out a constant, and there it is right.
            self.out.own(first, "begin");
            self.out.marked(first, Role::Refusal(reason.into()), "while (0) begin end");
            self.statement(node);
            self.out.own(first, "end");
        } else if !is_item {
            self.fills.note_changes(self.context, node);
            // In an `initial` block, a nonblocking assignment acts after all others.
            let is_late = self.context == Context::Initial && is_nonblocking(node.head);
            let lateness = if is_late { usize::MAX / 2 } else { 0 };
            self.out.step += lateness;
            self.statement(node);
            self.out.step -= lateness;
        } else if first.text == "bind" {
            self.warn(format!("`bind` is left out{}", first.place));
            self.out.own(first, ";");
        } else {
            self.item(node);
        }
    }

    /// The variable of a loop around `statement`, if that assigns to it.
    fn changed_counter(&self, statement: &Node<'a>) -> Option<&'a Token<'a>> {
        let is_counter = |name: &&Token<'_>| self.loop_variables.contains(&name.text);
        targets(statement).into_iter().map(|target| &target[0]).find(is_counter)
    }

    fn declaration(&mut self, node: &Node<'a>) {
        let declared = declared_by(node);
        self.array_declaration(node, &declared);
        let is_variable = declared[0].is_signal() && !declared[0].is_net();
        if self.context == Context::Items
            && is_variable
            && let Some(operand) =
                self.facts.outside_operand(node, |name| self.scopes.is_signal(name))
        {
            // Yosys would make a continuous assignment of it.
            self.refuse_item(operand, &unsettled(operand));
        }
    }

    /// Whether `expression` depends on a signal.
    pub fn is_variable(&self, expression: Tokens<'a>) -> bool {
        let mut names = operands(expression).into_iter().map(|operand| operand.text);
        names.any(|name| self.scopes.is_signal(name) && !self.loop_variables.contains(&name))
    }

    fn warn(&mut self, message: String) {
        self.findings.warnings.push((self.module.to_owned(), message));
    }
}

pub(super) fn is_instance(node: &Node<'_>) -> bool {
    let last = pieces(node.head).filter(|piece| piece[0].text != ";").last();
    node.head[0].is_word()
        && last.is_some_and(|piece| piece[0].text == "(")
        && position(node.head, "=").is_none()
}
