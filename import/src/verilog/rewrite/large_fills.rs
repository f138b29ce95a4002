//! Initial contents that would cost Yosys time for each bit: a long file, or one value in many words.
//!
//! Yosys is given a word or two in their place, on a line whose [`Role`] tells the lowering the rest.

use super::rewriter::{Context, Rewriter};
use crate::verilog::memory_files::MANY_WORDS;
use crate::verilog::syntax::{Kind, Node, Token, Tokens, inside, joined, position, split, words};
use crate::yosys::Role;

impl<'a> Rewriter<'a> {
    /// Whether a few words may stand for many in `array`, between the constant addresses `ends`.
    fn may_abridge(&mut self, array: &'a str, ends: &[Tokens<'a>]) -> bool {
        let ranges = self.scopes.get(array).map_or(&[][..], |declared| &declared.unpacked);
        let may = matches!(ranges, &[range] if self.shift(array, range).is_none())
            && !self.memory_files.needs_all_words
            && self.context == Context::Initial
            && !ends.iter().any(|end| self.is_variable(end));
        self.findings.abridged.extend(may.then(|| array.to_owned()));
        may
    }

    /// Writes `if (..) $readmemh(..); else` for each long file that the `task` with `arguments` may read.
    pub fn read_long_files(&mut self, task: &Token<'a>, arguments: &[Tokens<'a>]) {
        let [name, [array], addresses @ ..] = arguments else { return };
        let files = self.memory_files.long_ones(name, task.place);
        let array = array.text;
        if files.is_empty() || !self.may_abridge(array, addresses) {
            return;
        }
        let mut is_large = format!("$size({array} ) > {MANY_WORDS}");
        for (address, end) in addresses.iter().zip(["$low", "$high"]) {
            is_large += &format!(" && ({}) == {end}({array} )", joined(address));
        }
        for (is_named, stand_in, words) in files {
            let digit_bits = if task.text == "$readmemb" { 1 } else { 4 };
            let statement = format!("{}(\"{stand_in}\", {array} );", task.text);
            self.out.emit(task, &format!("if ({is_large} && {is_named})"));
            self.out.emit_as(task, Role::ReadsLongFile { words, digit_bits }, &statement);
            self.out.emit(task, "else");
        }
    }

    /// If the loop `node` may give many words of an array one value, writes `if (..) .. else` with only
    /// its first and last rounds, and returns that condition. It counts `variable` up by one to `limit`.
    pub fn fill_evenly(&mut self, node: &Node<'a>, variable: &str, limit: &str) -> Option<String> {
        let body = Vec::from_iter(node.walk().skip(1).filter(|inner| inner.kind != Kind::Block));
        let [statement] = body[..] else { return None };
        let [array, open, index, close, assigns, value @ ..] = statement.head else { return None };
        let is_even = statement.kind == Kind::Simple
            && [open.text, index.text, close.text] == ["[", variable, "]"]
            && assigns.is_one_of("= <=")
            && !words(value)
                .any(|word| word == variable || word == "$random" || word == "$urandom");
        let (first, header) = (&node.head[0], inside(&node.head[1..]));
        let start = split(header, ";").next().filter(|_| is_even)?;
        let lowest = &start[position(start, "=")? + 1..];
        if !self.may_abridge(array.text, &[lowest]) {
            return None;
        }
        let (array, start, lowest) = (array.text, joined(start), joined(lowest));
        let highest = match limit.trim_start().strip_prefix("<=") {
            Some(last) => format!("({last})"),
            None => format!("(({}) - 1)", limit.trim_start().strip_prefix('<')?),
        };
        let is_long = format!(
            "({lowest}) >= $low({array} ) && {highest} <= $high({array} ) \
             && {highest} > ({lowest}) + {MANY_WORDS}"
        );
        // The loop keeps the index a variable. At a constant one Yosys would make registers.
        let step = format!("{variable} = {variable} == ({lowest}) ? {highest} : {highest} + 1");
        self.out.emit(
            first,
            &format!("if ({is_long}) begin for ({start}; {variable} {limit}; {step})"),
        );
        let outer = std::mem::replace(&mut self.out.role, Role::FillsRange);
        self.in_loop(node, |this| this.node(statement));
        self.out.role = outer;
        self.out.emit(first, "end else");
        Some(is_long)
    }
}
