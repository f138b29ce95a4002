//! What each name stands for at one point of a module.

use std::collections::HashMap;

use super::declarations::{Declared, declared_by, declared_in_head, result_of};
use super::parser::{Kind, Node};
use super::tokens::Token;
use super::types::Traits;

#[derive(Default)]
pub struct Scopes<'a> {
    open: Vec<HashMap<&'a str, (Declared<'a>, Traits)>>,
    /// For each name of a function, whether the last one that was added has a sign.
    signed_results: HashMap<&'a str, bool>,
    /// How many scopes are outside the present process, function or task.
    pub outside: Option<usize>,
    /// The names that were declared with a type that Yosys misreads.
    pub misread: Vec<&'a Token<'a>>,
}

impl<'a> Scopes<'a> {
    /// Opens the scope of `head`, in which `children` stand.
    pub fn enter(&mut self, head: Option<&Node<'a>>, children: &[Node<'a>]) {
        self.open.push(HashMap::new());
        head.into_iter().flat_map(declared_in_head).for_each(|declared| self.add(declared));
        // Inside a function, its name is a variable.
        head.and_then(result_of).into_iter().for_each(|result| self.add(result));
        self.add_all(children);
    }

    pub fn leave(&mut self) {
        self.open.pop();
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// Makes the names of these nodes known in the present scope, with those of packages.
    pub fn add_all(&mut self, nodes: &[Node<'a>]) {
        for node in nodes {
            if matches!(
                (node.kind, node.keyword()),
                (Kind::Block, "generate") | (Kind::Module, "package")
            ) {
                self.add_all(&node.children);
            }
            declared_by(node).into_iter().for_each(|declared| self.add(declared));
            if let Some(result) = result_of(node) {
                self.signed_results.insert(result.name.text, self.traits(&result).is_signed);
            }
        }
    }

    fn traits(&self, declared: &Declared<'a>) -> Traits {
        Traits::of(declared, |name| {
            let named = self.find(name).filter(|(named, _)| named.has("typedef"));
            named.map(|&(_, traits)| traits).unwrap_or_default()
        })
    }

    fn add(&mut self, mut declared: Declared<'a>) {
        let traits = self.traits(&declared);
        if traits.is_misread && !declared.has("typedef") {
            self.misread.push(declared.name);
        }
        // An array may have its ranges from a `typedef`.
        let named_type = declared.type_words.last().and_then(|last| self.get(last.text));
        declared.unpacked.extend(named_type.iter().flat_map(|named| &named.unpacked));
        let scope = self.open.last_mut().expect("a scope is open");
        scope.insert(declared.name.text, (declared, traits));
    }

    fn find(&self, name: &str) -> Option<&(Declared<'a>, Traits)> {
        self.open.iter().rev().find_map(|scope| scope.get(name))
    }

    pub fn get(&self, name: &str) -> Option<&Declared<'a>> {
        self.find(name).map(|(declared, _)| declared)
    }

    pub fn is_signal(&self, name: &str) -> bool {
        self.get(name).is_some_and(Declared::is_signal)
    }

    pub fn is_signed(&self, name: &str) -> bool {
        self.find(name).is_some_and(|(_, traits)| traits.is_signed)
    }

    /// Whether `name` is a signed number, and no array of such.
    pub fn is_signed_whole(&self, name: &str) -> bool {
        self.find(name).is_some_and(|(declared, traits)| {
            traits.is_signed && !traits.is_misread && declared.unpacked.is_empty()
        })
    }

    pub fn returns_signed(&self, function: &str) -> bool {
        self.signed_results.get(function) == Some(&true)
    }

    /// Whether `name` is declared inside the present process, function or task.
    pub fn is_procedural(&self, name: &str) -> bool {
        let inner = &self.open[self.outside.unwrap_or(self.open.len())..];
        inner.iter().any(|scope| scope.contains_key(name))
    }
}
