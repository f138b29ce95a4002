//! Loops in `initial` blocks that fill a large memory.
//!
//! Yosys takes a time for one process that grows with the square of its assignments. So the rounds
//! of such a loop are spread over many processes, and a loop that only clears the memory goes.

use super::declarations::declared_in_head;
use super::effects::{
    Names, arguments, is_nonblocking, loop_variable, reads, reads_a_file, targets, words,
};
use super::listing::Listing;
use super::rewrite::{Context, Rewriter};
use super::syntax::{Kind, Node};
use super::tokens::{Token, Tokens, inside, joined, pieces, position, split, text_at};

/// An array of no more words is filled as it was written. It may become registers.
const FEW_WORDS: usize = 256;

/// The rounds that share a process, where the loop counts up by one. Each process has a cost too.
const ROUNDS_AT_ONCE: usize = 64;

#[derive(Default)]
pub(super) struct Fills<'a> {
    /// The generate loops for the end of the present block. There they change no other block's name.
    moved: Listing,
    /// The constant conditions under which the present node is reached, from the start of that block.
    /// `None` if it takes more than those.
    conditions: Option<Vec<String>>,
    /// The names that the present process reads.
    read: Names<'a>,
    /// The arrays of this module that have been given initial values.
    filled: Names<'a>,
}

pub(super) type Outer = (Listing, Option<Vec<String>>);

impl<'a> Fills<'a> {
    /// Starts a module or a generate block.
    pub fn open(&mut self) -> Outer {
        (std::mem::take(&mut self.moved), self.conditions.replace(Vec::new()))
    }

    pub fn close(&mut self, (moved, conditions): Outer) -> Listing {
        self.conditions = conditions;
        std::mem::replace(&mut self.moved, moved)
    }

    /// Whether the present item stands in a list, so that another may follow it.
    pub fn is_in_block(&self) -> bool {
        self.conditions.is_some()
    }

    pub fn start(&mut self, process: &Node<'a>) {
        self.read = reads(process).iter().map(|token| token.text).collect();
        let has_parameters =
            process.tokens.iter().any(|token| token.is_one_of("parameter localparam"));
        if has_parameters {
            self.read.extend(process.tokens.iter().map(|token| token.text));
        }
    }

    pub fn note_changes(&mut self, context: Context, node: &Node<'a>) {
        if reads_a_file(node) {
            self.filled.extend(arguments(node).get(1).map(|memory| text_at(memory, 0)));
        } else if context != Context::Always {
            self.filled.extend(targets(node).iter().map(|target| target[0].text));
        }
    }
}

/// A loop whose rounds do not depend on each other.
struct Fill<'a> {
    /// The first of the arrays that it fills.
    array: &'a str,
    /// Its own variable, and then those of the loops inside it.
    variables: Vec<&'a str>,
    only_clears: bool,
    is_nonblocking: bool,
}

impl<'a> Rewriter<'a, '_> {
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
        let conditions = self.fills.conditions.clone().filter(|_| self.context == Context::Initial);
        let Some((mut conditions, fill)) = conditions.and_then(|all| Some((all, self.fill(node)?)))
        else {
            return self.plain_loop(node);
        };
        let first = &node.head[0];
        let dimensions = self.scopes.get(fill.array).map_or(0, |array| array.unpacked.len());
        let sizes =
            (1..=dimensions).map(|dimension| format!("$size({} , {dimension})", fill.array));
        let is_large = format!("{} > {FEW_WORDS}", Vec::from_iter(sizes).join(" * "));
        self.out.step += 1;
        self.out.own(first, &format!("begin if (!({is_large}))"));
        let was_filled = self.fills.filled.contains(fill.array);
        self.plain_loop(node);
        self.out.own(first, "end");
        let is_late = fill.is_nonblocking && self.facts.preset.contains(fill.array);
        if was_filled || is_late || !fill.only_clears {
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

    fn fill(&self, node: &Node<'a>) -> Option<Fill<'a>> {
        let (mut variables, mut arrays, mut statements) = (Vec::new(), Vec::new(), Vec::new());
        let mut is_plain = true;
        node.walk(&mut |inner| match inner.kind {
            Kind::Loop => {
                let (own, variable) = (declared_in_head(inner), loop_variable(inner));
                let declared = own.first().or(variable.and_then(|name| self.scopes.get(name)));
                let is_integer = declared.is_some_and(|declared| {
                    declared.has("integer int") && !declared.has("unsigned")
                });
                // Nothing may read the value that the variable is left with.
                is_plain &= is_integer
                    && variable
                        .is_some_and(|name| !own.is_empty() || !self.facts.read.contains(name));
                variables.extend(variable.filter(|name| !variables.contains(name)));
            }
            Kind::Simple => {
                is_plain &= !targets(inner).is_empty();
                arrays.extend(targets(inner).iter().map(|target| target[0].text));
                statements.push(inner.head);
            }
            _ => {}
        });
        let is_memory = |name: &&str| {
            self.scopes.get(name).is_some_and(|array| !array.unpacked.is_empty())
                && !self.fills.read.contains(name)
        };
        let reads_signals = reads(node).iter().any(|operand| self.scopes.is_signal(operand.text));
        let only_clears = matches!(statements[..], [only] if assigns_zero(only));
        let array = *arrays.first()?;
        (is_plain && !reads_signals && arrays.iter().all(is_memory)).then_some(Fill {
            array,
            variables,
            only_clears,
            is_nonblocking: statements.iter().any(|statement| is_nonblocking(statement)),
        })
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
        self.out.own(
            first,
            &format!(
                "if ({condition}) begin : {name} genvar {round}; for ({outer}) begin : rounds \
             integer {variables} ; initial for ({own} = {round}; {goes_on}; {own} = {own} + 1)"
            ),
        );
        self.scopes.enter(Some(node), &[]);
        self.loop_variables.push(own);
        self.without_fills(|this| node.children.iter().for_each(|child| this.node(child)));
        self.loop_variables.pop();
        self.scopes.leave();
        self.out.own(first, "end end");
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
