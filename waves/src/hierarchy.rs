//! Turns a flat list of variables into the scopes and signals that a trace declares.

use std::collections::BTreeMap;

use crate::names::{identifiers, stem, verbatim_identifiers};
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
    /// The indices of its first and its last bit.
    range: [i64; 2],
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
        let (name, [left, right]) = (&self.name, self.range);
        match self.kind {
            Kind::Bits(2..) if !name[stem(name).len()..].contains(':') => {
                format!("{name}{gap}[{left}:{right}]")
            }
            _ => self.name.clone(),
        }
    }
}

/// Each scope lists its variables in the order given, then its scopes by name.
pub(crate) fn declarations(variables: &[Variable]) -> Vec<Declaration> {
    let mut root = ScopeTree::default();
    for (index, variable) in variables.iter().enumerate().filter(|(_, v)| v.width > 0) {
        let mut path = variable.scope.iter().map(String::as_str);
        let mut scope = root.child(path.next().unwrap_or(DEFAULT_SCOPE));
        for name in path {
            scope.is_verbatim |= variable.is_verbatim;
            scope = scope.child(name);
        }
        scope.is_verbatim |= variable.is_verbatim;
        scope.variables.push((index, variable));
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
    /// Whether some of its names are Verilog's.
    is_verbatim: bool,
}

impl<'a> ScopeTree<'a> {
    fn child(&mut self, name: &'a str) -> &mut Self {
        self.scopes.entry(name).or_default()
    }

    fn declare(&self, out: &mut Vec<Declaration>) {
        let variables = || self.variables.iter().map(|&(_, variable)| variable);
        let twins = variables().filter(|variable| meaning(variable).is_some());
        let twin = |Variable { name, is_verbatim, .. }: &Variable| {
            let stem = if *is_verbatim { stem(name) } else { name };
            format!("{stem}_bits{}", &name[stem.len()..])
        };
        let twins: Vec<_> = twins.map(twin).collect();
        let scopes = Vec::from_iter(self.scopes.keys().copied());
        // The names that are made up here come last, so that they give way in a clash.
        let wanted: Vec<_> = variables()
            .map(|variable| &*variable.name)
            .chain(scopes.iter().copied().filter(|_| !self.is_verbatim))
            .chain(twins.iter().map(String::as_str))
            .collect();
        let mut names =
            if self.is_verbatim { verbatim_identifiers(&wanted) } else { identifiers(&wanted) };
        let mut twins = names.split_off(wanted.len() - twins.len()).into_iter();
        let mut scope_names = names.split_off(self.variables.len());
        if self.is_verbatim {
            scope_names = verbatim_identifiers(&scopes);
        }

        for (&(index, variable), name) in self.variables.iter().zip(names) {
            let range = variable.range.unwrap_or([i64::from(variable.width) - 1, 0]);
            let signal =
                |name, kind| Declaration::Signal(Signal { name, kind, range, variable: index });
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
        Radix::States(_) | Radix::Enum(_) => Some(Kind::Text),
    }
}
