//! Assertions as plain `if`s. A concurrent one gets a process, with a register for each cycle that
//! it spans.

use cyclane_hdl::netlist::CheckKind;

use super::message::{Message, is_integral};
use super::properties::{LONGEST, Property};
use super::sites::lines;
use crate::verilog::rewrite::rewriter::{Context, Rewriter};
use crate::verilog::syntax::{
    Kind, Node, Token, Tokens, assigned_names, group_at, inside, pieces, split, text_at,
};

/// The functions of assertions, which Yosys lacks.
pub const SAMPLING: &str =
    "$past $stable $changed $rose $fell $sampled $isunknown $onehot $onehot0";
/// Those of them that need no earlier cycle.
const PRESENT: &str = "$sampled $isunknown $onehot $onehot0";

/// The parts of `label: assert (subject) passed else failed`.
struct Assertion<'n, 'a> {
    first: &'a Token<'a>,
    keyword: &'a str,
    subject: Tokens<'a>,
    is_concurrent: bool,
    passed: Option<&'n Node<'a>>,
    /// What follows the `else`: an arm for each `if` of a chain, or just one.
    failed: &'n [Node<'a>],
}

/// A value of earlier cycles: the call that asks for it, and the name of its registers.
struct History<'a> {
    call: &'a Token<'a>,
    value: Tokens<'a>,
    cycles: usize,
    name: String,
}

impl<'n, 'a> Assertion<'n, 'a> {
    fn of(node: &'n Node<'a>) -> Option<Self> {
        let (arm, failed) = node.children.split_first()?;
        let head = &arm.head[if text_at(arm.head, 1) == ":" { 2 } else { 0 }..];
        let subject = pieces(head).last().filter(|group| group[0].text == "(")?;
        Some(Self {
            first: &node.tokens[0],
            keyword: text_at(head, 0),
            subject: inside(subject),
            is_concurrent: matches!(text_at(head, 1), "property" | "sequence"),
            passed: arm
                .children
                .first()
                .filter(|it| it.kind != Kind::Simple || it.keyword() != ";"),
            failed,
        })
    }
}

impl<'a> Rewriter<'a> {
    /// Writes the assertion `node`, or leaves it out if it cannot be run.
    pub fn assertion(&mut self, node: &Node<'a>) {
        if self.waits_for_reset_process(&node.tokens[0]) {
            return self.out.emit(&node.tokens[0], ";");
        }
        let assertion = Assertion::of(node).filter(|own| self.sites.get(own.first).can_act);
        let is_written = assertion.and_then(|own| match own.is_concurrent {
            true => self.concurrent(&own),
            false => self.immediate(&own),
        });
        if is_written.is_some() {
            self.findings.task_lines.extend(lines(node.children[0].head));
            return;
        }
        // The arguments of a call count as changed, but here they are mostly those of a report.
        let (first, changes) = (&node.tokens[0], self.facts.routines.changes(node));
        let assigns = assigned_names(node).iter().any(|names| !names.is_empty())
            || !changes.is_disjoint(&self.facts.named_by_calls(node.tokens));
        if !assigns {
            return self.leave_out(node, "an assertion that cannot be run");
        }
        let reason = format!("an assertion that cannot be run sets a signal{}", first.place);
        match self.context {
            Context::Items => self.refuse_item(first, &reason),
            _ => self.out.refusal(first, &reason),
        }
    }

    fn immediate(&mut self, assertion: &Assertion<'_, 'a>) -> Option<()> {
        let Assertion { first, subject, .. } = *assertion;
        is_integral(subject, &self.scopes, PRESENT).then_some(())?;
        self.as_process(|this, is_item| {
            this.out.emit(first, if is_item { "always @* begin if (" } else { "begin if (" });
            this.sampled(subject, &[]);
            this.out.emit(first, ") begin");
            this.passed(assertion);
            this.out.emit(first, "end else begin");
            this.failed(assertion);
            this.out.emit(first, "end end");
        });
        Some(())
    }

    fn concurrent(&mut self, assertion: &Assertion<'_, 'a>) -> Option<()> {
        let first = assertion.first;
        let site = self.sites.get(first);
        let subject = match assertion.subject {
            [name] => site.properties.get(name.text).copied().unwrap_or(assertion.subject),
            subject => subject,
        };
        let Property { clock, disable, steps } = Property::parse(subject, site.defaults)?;
        let conditions = || steps.iter().map(|step| step.condition).chain(disable);
        let can_run = |condition: Tokens<'a>| {
            is_integral(condition, &self.scopes, SAMPLING)
                && !condition.iter().any(|token| site.properties.contains_key(token.text))
        };
        (self.context == Context::Items && conditions().all(can_run)).then_some(())?;
        let mut histories = Vec::new();
        conditions().try_for_each(|condition| self.find_histories(condition, &mut histories))?;

        // The block keeps the registers and the process one item, as after a generate `if`.
        let block = self.findings.fresh_name();
        self.out.emit(first, &format!("if (1) begin : {block}"));
        let span: usize = steps.iter().map(|step| step.delay).sum();
        (0..span).for_each(|cycle| self.out.emit(first, &format!("reg {block}_{cycle} = 0;")));
        for History { value, cycles, name, .. } in &histories {
            for cycle in 1..=*cycles {
                self.out.emit(first, "reg signed [$bits(");
                self.sampled(value, &histories);
                self.out.emit(first, &format!(") - 1 : 0] {name}_{cycle} = 0;"));
            }
        }
        self.as_process(|this, _| {
            this.out.emit(first, "always @");
            this.out.tokens(clock);
            this.out.emit(first, "begin");
            histories.iter().for_each(|history| this.remember(history, &histories));
            (0..span).for_each(|cycle| this.out.emit(first, &format!("{block}_{cycle} <= 0;")));
            if let Some(disable) = disable {
                this.out.emit(first, "if (!(");
                this.sampled(disable, &histories);
                this.out.emit(first, "))");
            }
            // Each register says that an attempt has come that far. `open` holds, for the `if`s of
            // the present cycle, whether the attempt fails without them.
            let (mut cycle, mut open) = (0, vec![false]);
            this.out.emit(first, "begin if (1) begin");
            for step in &steps {
                for _ in 0..step.delay {
                    this.out.emit(first, &format!("{block}_{cycle} <= 1;"));
                    this.close(assertion, &mut open);
                    this.out.emit(first, &format!("if ({block}_{cycle}) begin"));
                    (cycle, open) = (cycle + 1, vec![false]);
                }
                this.out.emit(first, "if (");
                this.sampled(step.condition, &histories);
                this.out.emit(first, ") begin");
                open.push(step.is_required);
            }
            this.passed(assertion);
            this.close(assertion, &mut open);
            this.out.emit(first, "end end end");
        });
        Some(())
    }

    fn close(&mut self, assertion: &Assertion<'_, 'a>, open: &mut Vec<bool>) {
        while let Some(is_required) = open.pop() {
            if is_required {
                self.out.emit(assertion.first, "end else begin");
                self.failed(assertion);
            }
            self.out.emit(assertion.first, "end");
        }
    }

    /// Lets `write` make statements. It is told whether they need a process of their own.
    fn as_process(&mut self, write: impl FnOnce(&mut Self, bool)) {
        let outer = self.context;
        if outer == Context::Items {
            self.context = Context::Always;
        }
        self.without_fills(|this| write(this, outer == Context::Items));
        self.context = outer;
    }

    fn passed(&mut self, assertion: &Assertion<'_, 'a>) {
        if assertion.keyword == "cover" {
            let name = format!("`{}`", assertion.first.text);
            self.emit_task(assertion.first, CheckKind::Cover, name, Default::default());
        }
        assertion.passed.into_iter().for_each(|action| self.node(action));
    }

    fn failed(&mut self, assertion: &Assertion<'_, 'a>) {
        let Assertion { first, keyword, failed, .. } = *assertion;
        if !failed.is_empty() {
            // The parser has taken the `else`, and any `if` after it, for arms of the assertion.
            self.out.emit(first, "if (0) begin end");
            failed.iter().for_each(|arm| self.parts(arm));
        } else if keyword != "cover" {
            let (kind, what) = match keyword {
                "assume" => (CheckKind::Assume, "assumption"),
                _ => (CheckKind::Assert, "assertion"),
            };
            let mut message = Message::new(first, self);
            message.report("error", |message| message.text(format!("the {what} fails")));
            self.emit_task(first, kind, format!("an {what}"), message.finish());
        }
    }

    /// Lists the calls in `expression` that look back, the inner ones first.
    fn find_histories(
        &mut self,
        expression: Tokens<'a>,
        found: &mut Vec<History<'a>>,
    ) -> Option<()> {
        for (index, call) in expression.iter().enumerate().rev() {
            if call.is_one_of(SAMPLING) && !call.is_one_of(PRESENT) {
                let arguments = inside(group_at(expression, index + 1, "(")?);
                let (value, cycles) = match Vec::from_iter(split(arguments, ","))[..] {
                    [value] => (value, 1),
                    [value, [cycles]] if call.text == "$past" => (value, cycles.text.parse().ok()?),
                    _ => return None,
                };
                // Each level of nesting writes the inner ones again.
                let is_shallow = value.iter().filter(|it| it.is_one_of(SAMPLING)).count() <= 4;
                (is_shallow && (1..=LONGEST).contains(&cycles)).then_some(())?;
                found.push(History { call, value, cycles, name: self.findings.fresh_name() });
            }
        }
        Some(())
    }

    fn remember(&mut self, history: &History<'a>, all: &[History<'a>]) {
        let History { call, value, cycles, name } = history;
        self.out.emit(call, &format!("{name}_1 <="));
        self.sampled(value, all);
        self.out.emit(call, ";");
        (1..*cycles)
            .for_each(|at| self.out.emit(call, &format!("{name}_{} <= {name}_{at};", at + 1)));
    }

    /// Writes `expression`, with registers in place of the calls that look back.
    fn sampled(&mut self, mut expression: Tokens<'a>, histories: &[History<'a>]) {
        while let Some(at) = expression.iter().position(|token| token.is_one_of(SAMPLING)) {
            let (call, group) =
                (&expression[at], group_at(expression, at + 1, "(").unwrap_or_default());
            self.around_a_call(&expression[..at]);
            expression = &expression[at + 1 + group.len()..];
            let history = histories.iter().find(|history| std::ptr::eq(history.call, call));
            let past = history.map(|it| format!("{}_{}", it.name, it.cycles)).unwrap_or_default();
            let (before, after) = match call.text {
                "$isunknown" => {
                    self.out.emit(call, "1'b0");
                    continue;
                }
                // The result is signed only if the value is too.
                "$past" => (format!("(1'b1 ? {past} : ("), "))".to_owned()),
                "$onehot" => ("($countones(".to_owned(), ") == 1)".to_owned()),
                "$onehot0" => ("($countones(".to_owned(), ") <= 1)".to_owned()),
                "$stable" => ("({".to_owned(), format!("}} == {past})")),
                "$changed" => ("({".to_owned(), format!("}} != {past})")),
                "$rose" => ("(|({".to_owned(), format!("}} & ~{past} & 1'b1))")),
                "$fell" => ("(|(~{".to_owned(), format!("}} & {past} & 1'b1))")),
                _ => ("(".to_owned(), ")".to_owned()),
            };
            self.out.emit(call, &before);
            self.sampled(history.map_or(inside(group), |history| history.value), histories);
            self.out.emit(call, &after);
        }
        self.around_a_call(expression);
    }

    /// Writes a part of an expression, whose brackets need not close within it.
    fn around_a_call(&mut self, mut tokens: Tokens<'a>) {
        while !tokens.is_empty() {
            let open = (0..tokens.len()).find(|&at| at + tokens[at].length > tokens.len());
            // What stands just before an open bracket may be an array or a function that it belongs to.
            let start = open
                .map_or(tokens.len(), |at| at - usize::from(at > 0 && tokens[at - 1].is_word()));
            let end = open.map_or(tokens.len(), |at| at + 1);
            self.expression(&tokens[..start]);
            self.out.tokens(&tokens[start..end]);
            tokens = &tokens[end..];
        }
    }
}
