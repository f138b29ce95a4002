//! The names that a construct declares, and the ranges of its arrays.

use super::parser::{Kind, Node};
use super::tokens::{Token, Tokens, group_at, inside, pieces, position, split, text_at};

#[derive(Clone)]
pub struct Declared<'a> {
    pub name: &'a Token<'a>,
    /// The type, and words such as `input` or `localparam` before it.
    pub type_words: Tokens<'a>,
    /// The ranges after the name, with their brackets.
    pub unpacked: Vec<Tokens<'a>>,
    /// What follows its `=`.
    pub value: Tokens<'a>,
}

impl<'a> Declared<'a> {
    pub fn has(&self, words: &str) -> bool {
        position(self.type_words, words).is_some()
    }

    /// Whether it is a net or a variable.
    pub fn is_signal(&self) -> bool {
        !self.has("# parameter localparam specparam genvar typedef") || self.is_net()
    }

    pub fn is_net(&self) -> bool {
        self.has("wire tri tri0 tri1 wand wor triand trior uwire supply0 supply1")
    }

    pub fn is_port(&self) -> bool {
        self.has("input output inout")
    }

    /// Whether it is a local variable of a two-state type, which starts at zero and not unknown.
    pub fn is_two_state_local(&self) -> bool {
        self.is_signal() && !self.is_port() && self.has("bit byte shortint int longint")
    }

    /// The ranges before the name, with their brackets.
    pub fn packed(&self) -> Vec<Tokens<'a>> {
        pieces(self.type_words).filter(|piece| piece[0].text == "[").collect()
    }
}

/// What `node` declares in the scope around it.
pub fn declared_by<'a>(node: &Node<'a>) -> Vec<Declared<'a>> {
    const OTHERS: &str = "assign deassign defparam force release disable return import export";
    match node.head {
        [first, .., end]
            if node.kind == Kind::Simple && end.text == ";" && !first.is_one_of(OTHERS) =>
        {
            list(&node.head[..node.head.len() - 1], &[])
        }
        _ => Vec::new(),
    }
}

/// What the head of a module, a routine or a `for` loop declares in its own scope.
pub fn declared_in_head<'a>(node: &Node<'a>) -> Vec<Declared<'a>> {
    let (mut declared, mut end) = (Vec::new(), 0);
    for index in 0..node.head.len() {
        let has_scope = matches!(node.kind, Kind::Module | Kind::Routine | Kind::Loop);
        if let Some(group) = group_at(node.head, index, "(").filter(|_| has_scope && index >= end) {
            end = index + inside(group).len();
            let before = &node.head[index - 1..index];
            let implied = if before[0].text == "#" { before } else { &[] };
            declared.extend(list(split(inside(group), ";").next().unwrap_or_default(), implied));
        }
    }
    declared
}

/// What `node` declares in its head, and at any depth inside.
pub fn declared_within<'a>(node: &Node<'a>) -> impl Iterator<Item = Declared<'a>> {
    declared_in_head(node).into_iter().chain(node.walk().flat_map(declared_by))
}

/// The variable that holds a function's result, which has the function's name.
pub fn result_of<'a>(node: &Node<'a>) -> Option<Declared<'a>> {
    let head = Some(node.head).filter(|_| node.keyword() == "function")?;
    let at = position(head, node.name())?;
    Some(Declared { name: &head[at], type_words: &head[..at], unpacked: Vec::new(), value: &[] })
}

/// Reads `type name, name, type name`. A name without a type has that of the one before it.
fn list<'a>(tokens: Tokens<'a>, implied: Tokens<'a>) -> Vec<Declared<'a>> {
    let (mut declared, mut type_words) = (Vec::new(), implied);
    for part in split(tokens, ",") {
        let end = position(part, "= <=").unwrap_or(part.len());
        let mut before: Vec<Tokens<'a>> = pieces(&part[..end]).collect();
        let ranges = before.iter().rev().take_while(|piece| piece[0].text == "[").count();
        let unpacked = before.split_off(before.len() - ranges);
        let Some([name]) = before.pop().filter(|piece| piece[0].is_word()) else { break };
        let is_type = |last: &Tokens<'_>| {
            let start = &last[0];
            (part[0].is_word() || !type_words.is_empty())
                && (start.is_word() || start.is_number() || start.length > 1)
        };
        match before.last() {
            // In `#(parameter A = 1, int B = 2)` the `B` is a parameter too.
            Some(_) if !implied.is_empty() => {}
            Some(last) if is_type(last) => type_words = &part[..before.concat().len()],
            None if !type_words.is_empty() => {}
            _ => break,
        }
        let value = if text_at(part, end) == "=" { &part[end + 1..] } else { &[] };
        declared.push(Declared { name, type_words, unpacked, value });
    }
    declared
}
