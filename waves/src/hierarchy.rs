//! Turns a flat list of variables into the scopes and signals that a trace declares.

use std::collections::BTreeMap;

use crate::names::identifiers;
use crate::{Radix, Variable};

/// The scope of variables that name none, since a trace has no place outside its scopes.
const DEFAULT_SCOPE: &str = "top";

/// One entry of a trace's header.
pub(crate) enum Declaration {
    Enter(String),
    Signal(Signal),
    Leave,
}

/// One view of a variable. Signals are numbered from zero, in the order of their declarations.
pub(crate) struct Signal {
    pub name: String,
    pub kind: Kind,
    /// An index into the list of variables.
    pub variable: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Bits(u32),
    Real,
    Text,
}

impl Signal {
    /// The name, and for a bus `gap` and its range.
    pub fn reference(&self, gap: &str) -> String {
        match self.kind {
            Kind::Bits(width @ 2..) => format!("{}{gap}[{}:0]", self.name, width - 1),
            _ => self.name.clone(),
        }
    }
}

/// Each scope lists its variables in the order given, then its scopes by name.
pub(crate) fn declarations(variables: &[Variable]) -> Vec<Declaration> {
    let mut root = ScopeTree::default();
    for (index, variable) in variables.iter().enumerate().filter(|(_, v)| v.width > 0) {
        let mut path = variable.scope.iter().map(String::as_str);
        let outermost = root.child(path.next().unwrap_or(DEFAULT_SCOPE));
        path.fold(outermost, ScopeTree::child).variables.push((index, variable));
    }
    let mut declarations = Vec::new();
    root.declare(&mut declarations);
    declarations
}

pub(crate) fn signals(declarations: &[Declaration]) -> impl Iterator<Item = &Signal> {
    declarations.iter().filter_map(|declaration| match declaration {
        Declaration::Signal(signal) => Some(signal),
        _ => None,
    })
}

#[derive(Default)]
struct ScopeTree<'a> {
    variables: Vec<(usize, &'a Variable)>,
    scopes: BTreeMap<&'a str, ScopeTree<'a>>,
}

impl<'a> ScopeTree<'a> {
    fn child(&mut self, name: &'a str) -> &mut Self {
        self.scopes.entry(name).or_default()
    }

    fn declare(&self, out: &mut Vec<Declaration>) {
        let variables = || self.variables.iter().map(|&(_, variable)| variable);
        let twins = variables().filter(|variable| meaning(variable).is_some());
        let twins: Vec<_> = twins.map(|variable| format!("{}_bits", variable.name)).collect();
        // The names that are made up here come last, so that they give way in a clash.
        let wanted: Vec<_> = variables()
            .map(|variable| &*variable.name)
            .chain(self.scopes.keys().copied())
            .chain(twins.iter().map(String::as_str))
            .collect();
        let mut names = identifiers(&wanted);
        let mut twins = names.split_off(wanted.len() - twins.len()).into_iter();
        let scope_names = names.split_off(self.variables.len());

        for (&(index, variable), name) in self.variables.iter().zip(names) {
            let signal = |name, kind| Declaration::Signal(Signal { name, kind, variable: index });
            let bits = Kind::Bits(variable.width);
            out.push(signal(name, meaning(variable).unwrap_or(bits)));
            out.extend(meaning(variable).and_then(|_| twins.next()).map(|name| signal(name, bits)));
        }
        for (scope, name) in self.scopes.values().zip(scope_names) {
            out.push(Declaration::Enter(name));
            scope.declare(out);
            out.push(Declaration::Leave);
        }
    }
}

/// The kind of signal that shows a variable, if its bits alone do not.
fn meaning(variable: &Variable) -> Option<Kind> {
    match variable.radix {
        Radix::Unsigned | Radix::Signed => None,
        Radix::Float { .. } | Radix::Fixed { .. } => Some(Kind::Real),
        Radix::States(_) => Some(Kind::Text),
    }
}
