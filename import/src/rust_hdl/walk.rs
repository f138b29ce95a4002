//! A block's tree of blocks and signals, as rust-hdl's `Probe` shows it.

use std::sync::Arc;

use cyclane_hdl::{Bits, Meaning, Shape, Signal, refuse, unsigned};
use rust_hdl_core::ast::Verilog;
use rust_hdl_core::atom::{Atom, AtomKind};
use rust_hdl_core::block::Block;
use rust_hdl_core::constraint::PinConstraint;
use rust_hdl_core::probe::Probe;
use rust_hdl_core::type_descriptor::{TypeDescriptor, TypeKind};

use super::binding::Binding;
use super::literal::bits_of;
use super::notes::{self, Note};

/// An index into [`Design::fields`].
pub(super) type FieldId = usize;

#[derive(Default)]
pub(super) struct Design {
    /// Every block, each before those inside it.
    pub parts: Vec<Part>,
    pub fields: Vec<Field>,
}

/// One block.
pub(super) struct Part {
    /// As `#[hdl_gen]` spells it: `$` stands before an index, and between an interface and its field.
    pub name: String,
    /// From the top, as Rust spells it.
    pub path: String,
    pub code: Code,
    /// One for each statement of the body, if it went through Cyclane's `#[hdl_gen]`.
    pub notes: Option<Vec<Note>>,
    pub fields: Vec<FieldId>,
    pub children: Vec<usize>,
}

pub(super) enum Code {
    Theirs(Verilog),
    Ours(Arc<Binding>),
}

/// One `Signal` or `Constant`, named as a [`Part`] is.
pub(super) struct Field {
    pub name: String,
    pub path: String,
    pub kind: AtomKind,
    pub shape: Shape,
    pub descriptor: TypeDescriptor,
    pub value: Bits,
    pub constraints: Vec<PinConstraint>,
}

impl Field {
    pub fn is_clock(&self) -> bool {
        self.descriptor.name == "clock"
    }

    pub fn is_bool(&self) -> bool {
        self.descriptor.name == "Bit"
    }

    /// The zero of its type.
    pub fn zero(&self) -> Signal {
        unsigned(self.shape.width).cast(self.shape.signed)
    }

    pub fn meaning(&self) -> Meaning {
        let TypeKind::Enum(variants) = &self.descriptor.kind else { return Meaning::Integer };
        let short = |variant: &String| variant.rsplit(':').next().unwrap_or(variant).to_owned();
        Meaning::States(variants.iter().map(short).collect())
    }
}

impl Design {
    pub fn of(name: &str, block: &dyn Block) -> Self {
        let mut walker = Walker::default();
        block.accept(name, &mut walker);
        walker.design
    }

    /// The signals in the named fields of a block.
    pub fn ports(fields: &[(&str, &dyn Block)]) -> Vec<Field> {
        let mut walker = Walker::default();
        fields.iter().for_each(|(name, field)| field.accept(name, &mut walker));
        walker.design.fields
    }

    /// The signal `name` of `part`.
    pub fn field(&self, part: &Part, name: &str) -> FieldId {
        let found = part.fields.iter().copied().find(|&id| self.fields[id].name == name);
        found
            .unwrap_or_else(|| refuse(format!("`{}` has no port `{}`", part.path, rust_name(name))))
    }
}

/// `nodes$0$ready` as `nodes[0].ready`.
pub(super) fn rust_name(name: &str) -> String {
    let step = |(index, step): (usize, &str)| match step.parse::<usize>() {
        Ok(_) => format!("[{step}]"),
        Err(_) if index == 0 => step.to_owned(),
        Err(_) => format!(".{step}"),
    };
    name.split('$').enumerate().map(step).collect()
}

/// `nodes$0$ready` as `nodes_0_ready`, which is how the builder names the signals of a bundle.
pub(super) fn flat_name(name: &str) -> String {
    name.replace("r#", "").replace('$', "_")
}

#[derive(Default)]
struct Walker {
    design: Design,
    /// The open blocks, each with the interfaces that were open around it.
    open: Vec<(usize, Vec<String>)>,
    interfaces: Vec<String>,
}

impl Walker {
    /// The name within the open block, and the path.
    fn locate(&self, name: &str) -> (String, String) {
        let name: String =
            self.interfaces.iter().map(|own| format!("{own}$")).collect::<String>() + name;
        let path = match self.open.last() {
            Some(&(part, _)) => format!("{}.{}", self.design.parts[part].path, rust_name(&name)),
            None => rust_name(&name),
        };
        (name, path)
    }
}

impl Probe for Walker {
    fn visit_start_scope(&mut self, name: &str, block: &dyn Block) {
        let ((name, path), index) = (self.locate(name), self.design.parts.len());
        if let Some(&(parent, _)) = self.open.last() {
            self.design.parts[parent].children.push(index);
        }
        let (code, notes) = notes::ask(|| Binding::code_of(block));
        let (fields, children) = Default::default();
        self.design.parts.push(Part { name, path, code, notes, fields, children });
        self.open.push((index, std::mem::take(&mut self.interfaces)));
    }

    fn visit_end_scope(&mut self, _: &str, _: &dyn Block) {
        self.interfaces = self.open.pop().unwrap_or_default().1;
    }

    fn visit_start_namespace(&mut self, name: &str, _: &dyn Block) {
        self.interfaces.push(name.to_owned());
    }

    fn visit_end_namespace(&mut self, _: &str, _: &dyn Block) {
        self.interfaces.pop();
    }

    fn visit_atom(&mut self, name: &str, atom: &dyn Atom) {
        let ((name, path), descriptor) = (self.locate(name), atom.descriptor());
        if let Some(&(part, _)) = self.open.last() {
            self.design.parts[part].fields.push(self.design.fields.len());
        }
        // An enum of one variant has no bits.
        let width = atom.bits().max(1);
        let shape = Shape { width, signed: matches!(descriptor.kind, TypeKind::Signed(_)) };
        let value = bits_of(&atom.verilog(), width);
        let (kind, constraints) = (atom.kind(), atom.constraints());
        self.design.fields.push(Field { name, path, kind, shape, descriptor, value, constraints });
    }
}
