//! The initial contents of memories: files, and loops in `initial` blocks that fill a large array.
//!
//! Yosys takes a time for one process that grows with the square of its assignments. So the rounds
//! of such a loop are spread over many processes, and a loop that only clears the memory goes.

use super::arrays::exact;
use super::rewriter::{Context, Rewriter};
use crate::verilog::inputs::Reader;
use crate::verilog::syntax::{
    Kind, Node, Token, Tokens, arguments, declared_in_head, inside, is_nonblocking, joined,
    loop_variable, pieces, position, reads, split, target_names, targets, text_at, words,
};
use crate::yosys::Role;

/// An array of no more words is filled as it was written. It may become registers.
const FEW_WORDS: usize = 256;

/// The rounds that share a process, where the loop counts up by one. Each process has a cost too.
const ROUNDS_AT_ONCE: usize = 64;

/// A loop whose rounds do not depend on each other.
struct Fill<'a> {
    /// The first of the arrays that it fills.
    array: &'a str,
    /// Its own variable, and then those of the loops inside it.
    variables: Vec<&'a str>,
    only_clears: bool,
    is_nonblocking: bool,
}

impl<'a> Rewriter<'a> {
    /// Writes a `$readmemh` or a `$readmemb`, with the path at which its file was found.
    pub fn read_file(&mut self, node: &Node<'a>) {
        let (first, arguments) = (&node.head[0], arguments(node));
        let [name, memory @ [array, ..], addresses @ ..] = &arguments[..] else {
            return self.out.tokens(node.head);
        };
        self.fills.filled.insert(array.text);
        let has_rows = self.scopes.get(array.text).is_some_and(|array| array.unpacked.len() > 1);
        if has_rows && memory.len() == 1 && self.reader == Reader::Slang {
            let fault = "Yosys's `read_slang` misreads a file for an array of several dimensions";
            return self.out.refusal(first, &format!("{fault}{}; use one", first.place));
        }
        let range = self.scopes.get(array.text).and_then(|array| array.unpacked.first().copied());
        let shift = range.and_then(|range| self.shift(array.text, range));
        let (path, has_addresses) = self.memory_files.choose(name, first.place, self.reader);
        let mut text = format!("{}({path}, {}", first.text, joined(memory));
        for address in addresses.iter().map(|address| joined(address)) {
            text += &match &shift {
                Some(shift) => format!(", {} + {shift}", exact(&address)),
                None => format!(", {address}"),
            };
        }
        self.out.step += 1;
        self.out.emit(first, "begin");
        self.read_long_files(first, &arguments);
        if let Some(shift) = shift.filter(|_| has_addresses) {
            let reason = "a file with addresses fills an array that starts below zero";
            self.out.emit(first, &format!("if ({shift} != 0)"));
            self.out.refusal(first, &format!("{reason}{}", first.place));
            self.out.emit(first, "else");
        }
        let role = if self.context == Context::Task { Role::InTask } else { Role::ReadsFile };
        self.out.emit_as(first, role, &(text + "); end"));
        self.out.step += 1;
    }

    pub fn without_fills(&mut self, write: impl FnOnce(&mut Self)) {
        let outer = self.fills.conditions.take();
        write(self);
        self.fills.conditions = outer;
    }

    /// Writes an `if`, and keeps track of its conditions while they are constant.
    pub fn conditional(&mut self, node: &Node<'a>) {
        let outer = self.fills.conditions.take();
        let mut reached = outer.clone().filter(|_| self.context == Context::Initial);
        for arm in &node.children {
            let condition = pieces(arm.head).find(|piece| piece[0].text == "(");
            let is_constant = |condition: Tokens<'a>| {
                !self.is_variable(condition)
                    && !condition.iter().any(|token| token.text.ends_with("$plusargs"))
            };
            reached = reached.filter(|_| condition.is_none_or(is_constant));
            self.fills.conditions = reached.clone();
            if let (Some(own), Some(later), Some(condition)) =
                (&mut self.fills.conditions, &mut reached, condition)
            {
                own.push(joined(condition));
                later.push(format!("!{}", joined(condition)));
            }
            self.parts(arm);
        }
        self.fills.conditions = outer;
    }

    pub fn fill_or_loop(&mut self, node: &Node<'a>) {
        if let Some(reason) = self.counter_in_call(node) {
            return self.out.refusal(&node.head[0], &reason);
        }
        if self.context == Context::Initial {
            self.findings.initial_loops.push(node.head[0].place.clone());
        }
        let conditions = self.fills.conditions.clone().filter(|_| self.context == Context::Initial);
        let Some((mut conditions, fill)) = conditions.and_then(|all| Some((all, self.fill(node)?)))
        else {
            return self.in_loop(node, |this| this.parts(node));
        };
        let first = &node.head[0];
        let was_filled = self.fills.filled.contains(fill.array);
        let is_late = fill.is_nonblocking && self.facts.preset.contains(fill.array);
        let changes_words = was_filled || is_late || !fill.only_clears;
        self.out.step += 1;
        self.out.emit(first, "begin");
        let limit = upward_limit(inside(&node.head[1..]), fill.variables[0]);
        let limit = limit.filter(|_| changes_words && !is_late);
        let is_even = limit.and_then(|limit| self.fill_evenly(node, fill.variables[0], &limit));
        conditions.extend(is_even.map(|is_even| format!("!({is_even})")));
        if changes_words && self.reader == Reader::Slang {
            self.in_loop(node, |this| this.parts(node));
            self.out.step += 1;
            return self.out.emit(first, "end");
        }
        let dimensions = self.scopes.get(fill.array).map_or(0, |array| array.unpacked.len());
        let sizes =
            (1..=dimensions).map(|dimension| format!("$size({} , {dimension})", fill.array));
        let is_large = format!("{} > {FEW_WORDS}", Vec::from_iter(sizes).join(" * "));
        self.out.emit(first, &format!("if (!({is_large}))"));
        self.in_loop(node, |this| this.parts(node));
        self.out.emit(first, "end");
        if changes_words {
            conditions.push(is_large);
            self.fills.moved.step = self.out.step;
            std::mem::swap(&mut self.out, &mut self.fills.moved);
            self.generate_rounds(node, &fill, &conditions.join(" && "));
            std::mem::swap(&mut self.out, &mut self.fills.moved);
        } else {
            self.fills.filled.remove(fill.array);
        }
        self.out.step += 1;
    }

    /// Why `read_verilog` cannot have the loop `node`, if a routine that it calls reads its counter.
    /// There the counter would have the value that it had before the loop.
    fn counter_in_call(&self, node: &Node<'a>) -> Option<String> {
        let is_shared = self.reader == Reader::Verilog
            && self.context != Context::Items
            && declared_in_head(node).is_empty();
        let counter = loop_variable(node).filter(|_| is_shared)?;
        self.facts.named_by_calls(node.tokens).contains(counter).then(|| {
            format!(
                "a function or a task reads `{counter}`, the counter of the loop that calls it{}, \
                 which Yosys's `read_verilog` would not see; pass it as an argument",
                node.head[0].place
            )
        })
    }

    fn fill(&self, node: &Node<'a>) -> Option<Fill<'a>> {
        let mut variables = Vec::new();
        for inner in node.walk().filter(|inner| inner.kind == Kind::Loop) {
            let (own, variable) = (declared_in_head(inner), loop_variable(inner)?);
            let declared = own.first().or(self.scopes.get(variable))?;
            // Nothing may read the value that the variable is left with.
            let is_read_later = own.is_empty() && self.facts.read.contains(variable);
            if is_read_later || !declared.has("integer int") || declared.has("unsigned") {
                return None;
            }
            variables.extend((!variables.contains(&variable)).then_some(variable));
        }
        let statements = Vec::from_iter(node.walk().filter(|inner| inner.kind == Kind::Simple));
        let only_assigns = statements.iter().all(|statement| !targets(statement).is_empty());
        let arrays = Vec::from_iter(node.walk().flat_map(target_names));
        let is_memory = |name: &&str| {
            self.scopes.get(name).is_some_and(|array| !array.unpacked.is_empty())
                && !self.fills.read.contains(name)
        };
        let reads_signals = reads(node).iter().any(|operand| self.scopes.is_signal(operand.text));
        let only_clears = matches!(statements[..], [only] if assigns_zero(only.head));
        let array = *arrays.first()?;
        let is_nonblocking = statements.iter().any(|statement| is_nonblocking(statement.head));
        let is_fill = only_assigns && !reads_signals && arrays.iter().all(is_memory);
        is_fill.then_some(Fill { array, variables, only_clears, is_nonblocking })
    }

    fn generate_rounds(&mut self, node: &Node<'a>, fill: &Fill<'a>, condition: &str) {
        let (first, own, name) = (&node.head[0], fill.variables[0], self.findings.fresh_name());
        let round = format!("{name}_round");
        let header = inside(&node.head[1..]);
        let start = position(header, "=").map_or(0, |at| at - 1);
        let renamed = header[start..].iter().map(|token| match token.text == own {
            true => Token { text: &round, is_spaced: true, ..*token },
            false => *token,
        });
        let renamed = Vec::from_iter(renamed);
        // The inner loop keeps the index a variable. At constant ones Yosys would make registers.
        let (outer, goes_on) = match (upward_limit(header, own), split(&renamed, ";").next()) {
            (Some(limit), Some(start)) => (
                format!("{}; {round} {limit}; {round} = {round} + {ROUNDS_AT_ONCE}", joined(start)),
                format!("{own} < {round} + {ROUNDS_AT_ONCE} && {own} {limit}"),
            ),
            _ => (joined(&renamed), format!("{own} == {round}")),
        };
        let variables = fill.variables.join(" , ");
        let head = format!(
            "if ({condition}) begin : {name} genvar {round}; for ({outer}) begin : rounds \
             integer {variables} ; initial for ({own} = {round}; {goes_on}; {own} = {own} + 1)"
        );
        self.out.emit(first, &head);
        self.in_loop(node, |this| node.children.iter().for_each(|child| this.node(child)));
        self.out.emit(first, "end end");
    }
}

/// The `< N` or `<= N` of a loop's `header`, if it counts `variable` up to that by one.
fn upward_limit(header: Tokens<'_>, variable: &str) -> Option<String> {
    let [_, [counted, limit @ ..], step] = Vec::from_iter(split(header, ";"))[..] else {
        return None;
    };
    let step = Vec::from_iter(step.iter().map(|token| token.text).filter(|&text| text != variable));
    let is_bound = |piece: Tokens<'_>| {
        let is_operand = piece[0].is_word() || piece[0].is_number() || piece.len() > 1;
        (is_operand || piece[0].is_one_of("+ - * / ** << >> ::"))
            && !words(piece).any(|word| word == variable)
    };
    let is_upward = counted.text == variable
        && matches!(text_at(limit, 0), "<" | "<=")
        && pieces(&limit[1..]).all(is_bound)
        && matches!(step[..], ["++"] | ["+=", "1"] | ["=", "+", "1"]);
    is_upward.then(|| joined(limit))
}

/// Whether `statement` assigns a zero such as `0`, `8'h00` or `{WIDTH{1'b0}}`.
fn assigns_zero(statement: Tokens<'_>) -> bool {
    let value = position(statement, "= <=").and_then(|at| split(&statement[at + 1..], ";").next());
    let value = value.unwrap_or_default();
    let is_group = text_at(value, 0) == "{";
    let repeated = pieces(inside(value)).last().filter(|last| is_group && last[0].text == "{");
    let is_repetition = repeated.is_some() && position(inside(value), ",").is_none();
    let digits = repeated.filter(|_| is_repetition).map_or(value, inside);
    let is_zero = |last: &Token<'_>| {
        let digits = last.text.trim_start_matches(['\'', 's', 'S']);
        let digits =
            digits.strip_prefix(['b', 'o', 'd', 'h', 'B', 'O', 'D', 'H']).unwrap_or(digits);
        digits.chars().all(|digit| matches!(digit, '0' | '_' | ' '))
    };
    digits.iter().all(Token::is_number) && digits.last().is_some_and(is_zero)
}
