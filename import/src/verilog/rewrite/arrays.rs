//! Indices of arrays and vectors.
//!
//! Yosys cuts an index down to the array's size when it makes registers of the array, drops its sign,
//! lets one dimension run over into the next, and has no words below zero. So each index is tested
//! against its range here, and a range that may start below zero is moved up.

use super::rewriter::{Context, Rewriter};
use crate::verilog::inputs::Reader;
use crate::verilog::syntax::{
    Declared, Names, Node, Token, Tokens, bounds, group_at, inside, joined, pieces, position,
    text_at,
};

/// An array's name with its indices.
pub struct Access<'a> {
    name: &'a Token<'a>,
    indices: Vec<Index<'a>>,
    /// The selections of bits and members that follow the indices.
    pub rest: Tokens<'a>,
    /// Whether the indices select a whole word, and no part of one.
    is_word: bool,
    /// The number of its tokens.
    length: usize,
}

impl Access<'_> {
    pub fn has_rows(&self) -> bool {
        self.indices.len() > 1
    }

    pub fn starts_at_zero(&self) -> bool {
        self.indices.iter().all(|index| index.starts_at_zero)
    }
}

struct Index<'a> {
    value: Tokens<'a>,
    /// What was added to the declared range.
    shift: Option<String>,
    starts_at_zero: bool,
}

/// The arrays that are named in ways that [`Rewriter::expression`] cannot follow.
pub fn immovable<'a>(module: &Node<'a>) -> Names<'a> {
    const QUERIES: &str = "$low $high $left $right foreach";
    let named = module.tokens.windows(3).filter_map(|three| match three {
        [dot, name, Token { text: "[", .. }] if dot.text == "." => Some(name.text),
        [query, Token { text: "(", .. }, name] if query.is_one_of(QUERIES) => Some(name.text),
        _ => None,
    });
    named.collect()
}

/// A constant expression for how far `range` starts below zero, unless it plainly does not.
pub fn depth_below_zero(range: Tokens<'_>) -> Option<String> {
    let is_number = |end: Tokens<'_>| end.iter().all(Token::is_number);
    let is_size_less_one = |end: Tokens<'_>| {
        let end = if end.len() == end[0].length { inside(end) } else { end };
        matches!(end, [first, .., Token { text: "-", .. }, Token { text: "1", .. }] if first.text != "-")
    };
    let [left, right] = bounds(range)?;
    let is_plain = |a, b| is_number(a) && (is_number(b) || is_size_less_one(b));
    if is_plain(left, right) || is_plain(right, left) {
        return None;
    }
    let [a, b] = [left, right].map(|end| format!("({} + 32'sd0)", exact(&joined(end))));
    Some(format!("({a} < 0 && {a} <= {b} ? -{a} : {b} < 0 ? -{b} : 0)"))
}

/// `value` at its own width, as a signed number that is one bit wider.
pub fn exact(value: &str) -> String {
    format!("$signed({{({value}) < 1'sb0, {value}}})")
}

/// Whether a `$signed` or an `$unsigned` starts at `index`, and is all of an entry in a list.
fn is_whole_connection(tokens: Tokens<'_>, index: usize) -> bool {
    matches!(tokens[index].text, "$signed" | "$unsigned")
        && index > 0
        && tokens[index - 1].is_one_of("( ,")
        && text_at(tokens, index + 1) == "("
        && matches!(text_at(tokens, index + 1 + tokens[index + 1].length), ")" | ",")
}

impl<'a> Rewriter<'a> {
    pub fn shift(&self, name: &str, range: Tokens<'a>) -> Option<String> {
        let is_moved = self.reader == Reader::Verilog && !self.immovable.contains(name);
        depth_below_zero(range).filter(|_| is_moved)
    }

    pub fn array_declaration(&mut self, node: &Node<'a>, declared: &[Declared<'a>]) {
        if self.reader == Reader::Slang {
            return self.declaration_for_slang(node, declared);
        }
        let (mut rest, mut unmoved) = (node.head, Vec::new());
        for Declared { name, unpacked, value, .. } in declared {
            // A file fills rows and columns upwards. Yosys fills them from left to right.
            let ascends = unpacked.len() > 1 && self.facts.loaded.contains(name.text);
            for &range in unpacked {
                let depth = depth_below_zero(range).or(ascends.then(|| "0".to_owned()));
                let Some((depth, ends)) = depth.zip(bounds(range)) else { continue };
                if self.immovable.contains(name.text) {
                    unmoved.push((name, depth));
                    continue;
                }
                rest = self.copy_up_to(rest, range);
                let ends = ends.map(|end| format!("{} + {depth}", exact(&joined(end))));
                let [a, b] = &ends;
                let sorted = || [(a, b), (b, a)].map(|(x, y)| format!("({a} < {b} ? {x} : {y})"));
                let array = || (self.module.to_owned(), name.text.to_owned());
                self.findings.sorted_arrays.extend(ascends.then(array));
                let [left, right] = if ascends { sorted() } else { ends };
                self.out.emit(name, &format!("[{left} : {right}]"));
            }
            if !value.is_empty() {
                rest = self.copy_up_to(rest, value);
                self.expression(value);
            }
        }
        self.out.tokens(rest);
        for (name, depth) in unmoved.into_iter().filter(|_| self.context == Context::Items) {
            let reason = format!(
                "the array {name} starts below zero, and is named through a path or a query"
            );
            self.out.emit(name, &format!("initial if ({depth} != 0)"));
            self.out.refusal(name, &reason);
        }
    }

    /// Writes `tokens` up to their `part`, and returns those after it.
    fn copy_up_to(&mut self, tokens: Tokens<'a>, part: Tokens<'a>) -> Tokens<'a> {
        let start = tokens.iter().position(|token| std::ptr::eq(token, &part[0]));
        let (before, rest) = tokens.split_at(start.expect("it is a part of them"));
        self.out.tokens(before);
        &rest[part.len()..]
    }

    /// Writes an expression, in which a word that is not there reads as zero.
    pub fn expression(&mut self, tokens: Tokens<'a>) {
        match self.reader {
            Reader::Verilog => self.operands(tokens, &[], true),
            Reader::Slang => self.expression_for_slang(tokens),
        }
    }

    /// Writes `tokens`. If it `tests`, each read is tested against its range; `targets` are no reads.
    pub fn operands(&mut self, tokens: Tokens<'a>, targets: &[Tokens<'a>], tests: bool) {
        let mut index = 0;
        while let Some(token) = tokens.get(index).filter(|_| !self.out.is_too_long()) {
            let is_member = index > 0 && tokens[index - 1].text == ".";
            if let Some(length) = self.setting(token) {
                index += length;
            } else if !is_member && let Some(length) = self.cast(tokens, index) {
                index += length;
            } else if let Some(access) = self.access(&tokens[index..]).filter(|_| !is_member) {
                let is_read = !targets.iter().any(|target| std::ptr::eq(&target[0], token));
                let is_tested = tests && is_read && self.varies(&access);
                if is_tested {
                    self.range_test(&access, token, ["(", "?"]);
                }
                self.word(&access, tests);
                if is_tested {
                    self.out.emit(token, ": 1'sb0)");
                }
                index += access.length;
            } else if !is_member && let Some(length) = self.call(&tokens[index..]) {
                index += length;
            } else if self.context == Context::Items && is_whole_connection(tokens, index) {
                // Yosys stops where a port has a whole net with another sign.
                let group = &tokens[index + 1..][..tokens[index + 1].length];
                self.out.token(token);
                self.expression(group);
                self.out.emit(token, "| 1'sb0");
                index += 1 + group.len();
            } else if token.text.ends_with("$plusargs") {
                // A run has no such arguments.
                self.out.emit(token, "0");
                index += 1 + tokens.get(index + 1).map_or(0, |group| group.length);
            } else {
                self.out.token(token);
                index += 1;
                if !is_member
                    && token.is_word()
                    && self.scopes.get(token.text).is_some_and(|own| own.unpacked.is_empty())
                {
                    index += self.selection(token, &tokens[index..], tests);
                }
            }
        }
    }

    /// The access that `tokens` start with, if it has an index for each of the array's dimensions.
    pub fn access(&self, tokens: Tokens<'a>) -> Option<Access<'a>> {
        let name = tokens.first().filter(|_| text_at(tokens, 1) == "[")?;
        let declared = self.scopes.get(name.text).filter(|declared| declared.is_signal())?;
        // Yosys indexes the bits of a vector correctly, but not several packed ranges.
        let packed = Some(declared.packed()).filter(|ranges| ranges.len() > 1).unwrap_or_default();
        let (mut indices, mut length) = (Vec::new(), 1);
        for (&range, group) in declared.unpacked.iter().chain(&packed).zip(pieces(&tokens[1..])) {
            let is_slice = bounds(group).is_some() || position(inside(group), "+: -:").is_some();
            if group[0].text != "[" || is_slice {
                break;
            }
            let is_unpacked = indices.len() < declared.unpacked.len();
            let shift = self.shift(name.text, range).filter(|_| is_unpacked);
            if !is_unpacked && depth_below_zero(range).is_some() {
                break;
            }
            let is_zero = |end: &Tokens<'_>| matches!(end, [Token { text: "0", .. }]);
            let starts_at_zero = bounds(range).is_none_or(|ends| ends.iter().any(is_zero));
            indices.push(Index { value: inside(group), shift, starts_at_zero });
            length += group.len();
        }
        let start = length;
        loop {
            length += match text_at(tokens, length) {
                "[" => tokens[length].length,
                "." if length + 1 < tokens.len() => 2,
                _ => break,
            };
        }
        let is_whole = indices.len() >= declared.unpacked.len().max(1);
        let has_side_effect =
            indices.iter().flat_map(|index| index.value).any(|token| token.is_one_of("++ --"));
        let (rest, is_word) = (&tokens[start..length], indices.len() == declared.unpacked.len());
        (is_whole && !has_side_effect).then_some(Access { name, indices, rest, is_word, length })
    }

    /// Whether an index depends on a signal.
    pub fn varies(&self, access: &Access<'a>) -> bool {
        access.indices.iter().any(|index| self.is_variable(index.value))
    }

    fn word(&mut self, access: &Access<'a>, tests: bool) {
        self.out.token(access.name);
        for index in &access.indices {
            // Each index has its own width, and not that of the address which Yosys makes of them.
            let is_alone = !access.has_rows() && index.shift.is_none() && index.value.len() == 1;
            self.out.emit(access.name, if is_alone { "[" } else { "[$unsigned(" });
            self.index(access.name, index, tests);
            self.out.emit(access.name, if is_alone { "]" } else { ")]" });
        }
        let selected =
            if access.is_word { self.selection(access.name, access.rest, tests) } else { 0 };
        self.operands(&access.rest[selected..], &[], tests);
    }

    /// If `tokens` start with a selection from the vector `name` whose place Yosys would work out
    /// without a sign, writes it with one. Returns the number of tokens written.
    fn selection(&mut self, name: &Token<'a>, tokens: Tokens<'a>, tests: bool) -> usize {
        let packed = self.scopes.get(name.text).map(Declared::packed).unwrap_or_default();
        let (Some(group), &[range]) = (group_at(tokens, 0, "["), &packed[..]) else { return 0 };
        let Some([_, right]) = bounds(range) else { return 0 };
        let all = inside(group);
        let (start, size) = all.split_at(position(all, "+: -:").unwrap_or(all.len()));
        let counts_up_from_zero =
            matches!(right, [Token { text: "0", .. }]) && text_at(size, 0) != "-:";
        if counts_up_from_zero || bounds(group).is_some() || !self.is_variable(start) {
            return 0;
        }
        // Simulators count in 32 bits, so `i - 1` may be -1 even if `i` is unsigned.
        let wrap = ["[((", "& 33'shffffffff) ^ 33'sh80000000) - 33'sh80000000"];
        let [before, after] = if depth_below_zero(range).is_some() { wrap } else { ["[", ""] };
        self.out.emit(name, before);
        self.exactly(name, start, tests);
        self.out.emit(name, after);
        self.out.tokens(size);
        self.out.emit(name, "]");
        group.len()
    }

    /// As [`exact`], for a value that may itself read arrays.
    fn exactly(&mut self, beside: &Token<'a>, value: Tokens<'a>, tests: bool) {
        self.out.emit(beside, "$signed({(");
        self.operands(value, &[], false);
        self.out.emit(beside, ") < 1'sb0,");
        self.operands(value, &[], tests);
        self.out.emit(beside, "})");
    }

    fn index(&mut self, name: &Token<'a>, index: &Index<'a>, tests: bool) {
        let Some(shift) = &index.shift else { return self.operands(index.value, &[], tests) };
        // Simulators count in 32 bits, so `i - 1` may be -1 even if `i` is unsigned.
        self.out.emit(name, "(");
        self.exactly(name, index.value, tests);
        self.out.emit(name, &format!("+ {shift} & 33'shffffffff)"));
    }

    /// Writes the condition that each index is within its range, between two texts `around` it.
    pub fn range_test(&mut self, access: &Access<'a>, beside: &Token<'a>, around: [&str; 2]) {
        self.out.emit(beside, around[0]);
        let (name, mut joint) = (access.name, "");
        for (dimension, index) in (1..).zip(&access.indices) {
            let end = |query| format!("{query}({} , {dimension})", name.text);
            let mut tests =
                vec![("(", ">= 1'sb0".to_owned()), ("$unsigned(", format!("<= {}", end("$high")))];
            if !index.starts_at_zero {
                tests.push(("$unsigned(", format!(">= {}", end("$low"))));
            }
            for (before, after) in tests {
                self.out.emit(name, &format!("{joint} {before}"));
                self.index(name, index, false);
                self.out.emit(name, &format!(") {after}"));
                joint = "&&";
            }
        }
        self.out.emit(beside, around[1]);
    }
}
