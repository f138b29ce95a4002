//! The types of SystemVerilog that Yosys misreads, and the members of interfaces that it can reach.

use std::collections::HashSet;

use super::declarations::{Declared, declared_by, declared_in_head};
use super::effects::{Names, words};
use super::parser::Node;
use super::tokens::{pieces, text_at};

/// What is known of a type.
#[derive(Clone, Copy, Default)]
pub struct Traits {
    is_struct: bool,
    pub is_signed: bool,
    /// Whether it holds an array of structs, whose ranges Yosys drops, or a packed array of a signed
    /// type, whose sign Yosys gives to the whole.
    pub is_misread: bool,
}

impl Traits {
    /// `named` gives the traits of a `typedef`, and the default for any other word.
    pub fn of(declared: &Declared<'_>, named: impl Fn(&str) -> Self) -> Self {
        let all = declared.type_words;
        let bases = || pieces(all).map(|piece| named(piece[0].text));
        let is_struct = declared.has("struct union") || bases().any(|base| base.is_struct);
        let is_signed = declared.has("signed byte shortint int longint integer genvar")
            && !declared.has("unsigned")
            || bases().any(|base| base.is_signed);
        // The members of a struct are among these tokens.
        let is_misread = all.iter().enumerate().any(|(index, token)| {
            let (base, is_range) = (named(token.text), |ahead| text_at(all, index + ahead) == "[");
            base.is_misread
                || (base.is_struct || base.is_signed) && is_range(1)
                || base.is_struct && is_range(2)
                || is_struct && token.text == "}" && is_range(1)
        });
        let is_misread = is_misread || is_struct && !declared.unpacked.is_empty();
        Self { is_struct, is_signed, is_misread }
    }
}

/// The names such as `bus.data` that lead into an interface.
#[derive(Default)]
pub struct Interfaces {
    /// The names of their instances and of the ports that take them.
    holders: HashSet<String>,
    /// The members that come through a port as they are: no arrays, and nothing with a sign.
    members: HashSet<String>,
}

impl Interfaces {
    pub fn of<'a>(modules: &[&Node<'a>]) -> Self {
        let (mut names, mut plain, mut others) = (Names::new(), Names::new(), Names::new());
        for interface in modules.iter().filter(|module| module.keyword() == "interface") {
            names.insert(interface.name());
            let later = interface.children.iter().flat_map(declared_by);
            for member in declared_in_head(interface).into_iter().chain(later) {
                let is_bits = pieces(member.type_words)
                    .all(|piece| piece[0].is_one_of("input output logic bit reg wire unsigned ["));
                let is_plain = is_bits && member.packed().len() < 2 && member.unpacked.is_empty();
                if is_plain { &mut plain } else { &mut others }.insert(member.name.text);
            }
        }
        let mut holders = HashSet::new();
        for tokens in modules.iter().map(|module| module.tokens) {
            for start in (0..tokens.len()).filter(|&index| names.contains(tokens[index].text)) {
                let rest = pieces(&tokens[start..]).take_while(|piece| !piece[0].is_one_of(") ;"));
                holders.extend(rest.flat_map(|piece| words(&piece[..1])).map(str::to_owned));
            }
        }
        Self { holders, members: plain.difference(&others).map(|&name| name.to_owned()).collect() }
    }

    pub fn reach(&self, path: &str) -> bool {
        path.split_once('.').is_some_and(|(holder, name)| {
            self.holders.contains(holder) && self.members.contains(name)
        })
    }
}
