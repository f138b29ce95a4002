//! Name resolution in an `#[hdl_gen]` body. Names arrive as text, such as `line[i-1]$q`.

use std::collections::HashMap;

use cyclane_hdl::{Bits, width_for};
use evalexpr::{ContextWithMutableVariables, HashMapContext};
use rust_hdl_core::ast::VerilogLink;
use rust_hdl_core::atom::AtomKind;
use rust_hdl_core::type_descriptor::{TypeDescriptor, TypeKind};

use super::body::Expr;
use super::literal::from_rust;
use super::tree::{BlockTree, FieldId, LogicBlock, members, rust_name};

pub struct Resolver<'a> {
    pub design: &'a BlockTree,
    pub part: &'a LogicBlock,
    /// The block's own signals and its children's ports, with whether the block may assign them.
    fields: HashMap<String, (FieldId, bool)>,
    /// Variants by `Type$Variant`, or `None` where two enums of one name disagree.
    variants: HashMap<String, Option<Variant>>,
    /// The loops around the present statement.
    pub counters: Vec<Counter>,
}

pub struct Counter {
    pub name: String,
    pub value: i128,
    pub is_long: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Variant {
    pub index: usize,
    /// The variants of its enum.
    pub count: usize,
}

impl Variant {
    pub fn width(self) -> usize {
        width_for(self.count - 1)
    }

    pub fn expression(self) -> Expr {
        Expr::Variant(Bits::new(self.width(), [self.index as u64]))
    }
}

impl<'a> Resolver<'a> {
    pub fn new(design: &'a BlockTree, part: &'a LogicBlock) -> Self {
        let (fields, variants, counters) = Default::default();
        let mut names = Self { design, part, fields, variants, counters };
        for &id in &part.fields {
            let field = &design.fields[id];
            let is_target = matches!(field.kind, AtomKind::OutputParameter | AtomKind::LocalSignal);
            names.fields.insert(field.name.clone(), (id, is_target));
            names.add_variants(&field.descriptor);
        }
        for child in part.children.iter().map(|&child| &design.parts[child]) {
            for &id in &child.fields {
                let field = &design.fields[id];
                if field.kind != AtomKind::LocalSignal {
                    let is_target = field.kind == AtomKind::InputParameter;
                    names.fields.insert(format!("{}${}", child.name, field.name), (id, is_target));
                    names.add_variants(&field.descriptor);
                }
            }
        }
        names
    }

    fn add_variants(&mut self, descriptor: &TypeDescriptor) {
        members(&descriptor.kind).for_each(|(_, member, _)| self.add_variants(member));
        let TypeKind::Enum(variants) = &descriptor.kind else { return };
        for (index, name) in variants.iter().enumerate() {
            let variant = Some(Variant { index, count: variants.len() });
            let known = self.variants.entry(name.replace("::", "$")).or_insert(variant);
            *known = known.filter(|_| *known == variant);
        }
    }

    pub fn counter(&self, name: &str) -> Option<&Counter> {
        self.counters.iter().rfind(|counter| counter.name == name)
    }

    /// What `text` reads in rust-hdl's tree, which drops the `self.` of a field.
    pub fn value(&self, text: &str) -> Expr {
        match (self.counter(text), self.fields.get(&self.spelled_out(text))) {
            (Some(_), Some(_)) => self.part.refuse(&format!(
                "has a signal and a loop counter called `{text}`, which `#[hdl_gen]` does not tell \
                 apart; rename one"
            )),
            (Some(&Counter { value, is_long, .. }), None) => Expr::Integer { value, is_long },
            (None, Some(&(id, _))) => Expr::Read(id),
            (None, None) => self.variant(text).expression(),
        }
    }

    pub fn variant(&self, text: &str) -> Variant {
        let steps: Vec<&str> = text.split('$').map(str::trim).collect();
        match self.variants.get(&steps[steps.len().saturating_sub(2)..].join("$")) {
            Some(&Some(variant)) => variant,
            Some(None) => self.part.refuse(&format!(
                "sees two enums with the variant `{}`; rename one of the types",
                steps.join("::")
            )),
            None => self.part.refuse(&format!(
                "uses `{}`, of which `#[hdl_gen]` keeps only the name; hold a constant in \
                 a `Constant` field, write a variant as `Type::Variant`, and reach no further than \
                 the ports of a child",
                rust_name(text)
            )),
        }
    }

    pub fn field(&self, text: &str) -> FieldId {
        self.look_up(text).0
    }

    /// The signal that `text` assigns.
    pub fn target(&self, text: &str) -> FieldId {
        let (id, is_target) = self.look_up(text.strip_suffix("$next").unwrap_or(text));
        if !is_target {
            self.part.refuse(&format!(
                "assigns {}, but may drive only its own outputs and local signals, and the inputs of \
                 its children",
                self.design.fields[id]
            ));
        }
        id
    }

    fn look_up(&self, text: &str) -> (FieldId, bool) {
        let name = self.spelled_out(text);
        self.fields.get(&name).copied().unwrap_or_else(|| {
            let name = rust_name(&name);
            self.part.refuse(&format!(
                "uses `{name}`, which is neither its own signal nor a port of a child"
            ))
        })
    }

    /// The signal `text`, with 0 for each index that the counters do not give.
    pub fn element(&self, text: &str) -> Option<FieldId> {
        let text = text.strip_suffix("$next").unwrap_or(text);
        let name = with_indices(text, |index| self.index(index).or(Some(0)))?;
        self.fields.get(&name).map(|&(id, _)| id)
    }

    /// Whether `text` has an index, and names no element.
    pub fn is_past_end(&self, text: &str) -> bool {
        text.contains('[') && self.element(text).is_none()
    }

    /// `text` with each `[index]` worked out.
    fn spelled_out(&self, text: &str) -> String {
        with_indices(text, |index| self.index(index)).unwrap_or_else(|| {
            self.part.refuse(&format!(
                "uses `{}`, but an array's index may hold only literals and loop counters; to choose \
                 by a signal, loop over the array",
                String::from_iter(text.split_whitespace()).replace('$', ".")
            ))
        })
    }

    fn index(&self, text: &str) -> Option<i128> {
        let mut context = HashMapContext::new();
        for Counter { name, value, .. } in &self.counters {
            context.set_value(name.clone(), i64::try_from(*value).ok()?.into()).ok()?;
        }
        let is_one_word = text.chars().all(|c| c.is_alphanumeric() || c == '_');
        let computed = evalexpr::eval_int_with_context(text, &context).ok().map(i128::from);
        computed.or_else(|| from_rust(text).filter(|_| is_one_word))
    }
}

/// `text` with each `[index]` as `$` and its `value`.
pub fn with_indices(text: &str, value: impl Fn(&str) -> Option<i128>) -> Option<String> {
    let text: String = text.split_whitespace().collect();
    let mut pieces = text.split('[');
    let mut name = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (index, rest) = piece.split_once(']')?;
        name += &format!("${}{rest}", value(index)?);
    }
    Some(name)
}

/// The names of the signal that `link` drives, and of its source.
pub fn link_ends(link: &VerilogLink) -> (String, String) {
    let (VerilogLink::Forward(ends)
    | VerilogLink::Backward(ends)
    | VerilogLink::Bidirectional(ends)) = link;
    let [owner, other] = [&ends.owner_name, &ends.other_name]
        .map(|end| format!("{end}{}", ends.my_name.replace('.', "$")));
    if let VerilogLink::Forward(_) = link { (other, owner) } else { (owner, other) }
}
