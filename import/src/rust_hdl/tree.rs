//! A block's tree of blocks and signals, as rust-hdl's `Probe` shows it.

use std::any::Any;
use std::fmt;
use std::ops::Range;

use cyclane_hdl::{Bits, Meaning, Shape, Signal, refuse, unsigned};
use rust_hdl_core::ast::Verilog;
use rust_hdl_core::atom::{Atom, AtomKind};
use rust_hdl_core::block::Block;
use rust_hdl_core::constraint::PinConstraint;
use rust_hdl_core::probe::Probe;
use rust_hdl_core::type_descriptor::{TypeDescriptor, TypeKind};

use super::literal::bits_of;
use super::notes;

/// An index into [`BlockTree::fields`].
pub type FieldId = usize;

#[derive(Default)]
pub struct BlockTree {
    /// Every block, each before those inside it.
    pub parts: Vec<LogicBlock>,
    pub fields: Vec<Field>,
}

/// One block.
pub struct LogicBlock {
    /// As `#[hdl_gen]` spells it: `$` stands before an index, and between an interface and its field.
    pub name: String,
    /// From the top, as Rust spells it.
    pub path: String,
    pub code: Verilog,
    /// What its `hdl` has [handed over](notes::answer) besides.
    extra: Option<Box<dyn Any>>,
    pub fields: Vec<FieldId>,
    pub children: Vec<usize>,
}

impl LogicBlock {
    /// Its notes, if its body went through Cyclane's `#[hdl_gen]`, or its binding, if it has one.
    pub fn extra<T: Any>(&self) -> Option<&T> {
        self.extra.as_ref()?.downcast_ref()
    }

    pub fn refuse(&self, fault: &str) -> ! {
        refuse(format!("`{}` {fault}", self.path))
    }
}

/// One `Signal` or `Constant`, named as a [`LogicBlock`] is.
pub struct Field {
    pub name: String,
    pub path: String,
    pub kind: AtomKind,
    pub shape: Shape,
    pub descriptor: TypeDescriptor,
    pub value: Bits,
    pub constraints: Vec<PinConstraint>,
}

/// As a message names it.
impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.path)
    }
}

impl Field {
    pub fn is_clock(&self) -> bool {
        self.descriptor.name == "clock"
    }

    pub fn is_bool(&self) -> bool {
        self.descriptor.name == "Bit"
    }

    /// Its value in the block, as a constant.
    pub fn present_value(&self) -> Signal {
        cyclane_hdl::constant(self.value.clone()).cast(self.shape.signed)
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

impl BlockTree {
    pub fn of(name: &str, block: &dyn Block) -> Self {
        let mut walker = TreeProbe::default();
        block.accept(name, &mut walker);
        walker.design
    }

    /// The signals in the named fields of a block.
    pub fn ports(fields: &[(&str, &dyn Block)]) -> Vec<Field> {
        let mut walker = TreeProbe::default();
        fields.iter().for_each(|(name, field)| field.accept(name, &mut walker));
        walker.design.fields
    }

    /// The signal `name` of `part`.
    pub fn field(&self, part: &LogicBlock, name: &str) -> FieldId {
        let found = part.fields.iter().copied().find(|&id| self.fields[id].name == name);
        found.unwrap_or_else(|| part.refuse(&format!("has no port `{}`", rust_name(name))))
    }

    /// The signals of the children of `part`.
    pub fn child_fields(&self, part: &LogicBlock) -> impl Iterator<Item = FieldId> {
        part.children.iter().flat_map(|&child| self.parts[child].fields.iter().copied())
    }
}

/// The bits of a type.
pub fn width_of(layout: &TypeKind) -> usize {
    match layout {
        TypeKind::Bits(width) | TypeKind::Signed(width) => *width,
        TypeKind::Enum(variants) => rust_hdl_core::prelude::clog2(variants.len()),
        TypeKind::Composite(_) => members(layout).map(|(.., bits)| bits.len()).sum(),
    }
}

/// The fields of a struct, each with its name and its bits. Any other type has none.
pub fn members(layout: &TypeKind) -> impl Iterator<Item = (&str, &TypeDescriptor, Range<usize>)> {
    let fields = if let TypeKind::Composite(fields) = layout { &fields[..] } else { &[] };
    fields.iter().scan(0..0, |bits, field| {
        *bits = bits.end..bits.end + width_of(&field.kind.kind);
        Some((&*field.fieldname, &field.kind, bits.clone()))
    })
}

/// `nodes$0$ready` as `nodes[0].ready`.
pub fn rust_name(name: &str) -> String {
    let step = |(index, step): (usize, &str)| match step.parse::<usize>() {
        Ok(_) => format!("[{step}]"),
        Err(_) if index == 0 => step.to_owned(),
        Err(_) => format!(".{step}"),
    };
    name.split('$').enumerate().map(step).collect()
}

/// `nodes$0$ready` as `nodes_0_ready`, which is how the builder names the signals of a bundle.
pub fn flat_name(name: &str) -> String {
    name.replace("r#", "").replace('$', "_")
}

#[derive(Default)]
struct TreeProbe {
    design: BlockTree,
    /// The open blocks, each with the interfaces that were open around it.
    open: Vec<(usize, Vec<String>)>,
    interfaces: Vec<String>,
}

impl TreeProbe {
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

impl Probe for TreeProbe {
    fn visit_start_scope(&mut self, name: &str, block: &dyn Block) {
        let ((name, path), index) = (self.locate(name), self.design.parts.len());
        if let Some(&(parent, _)) = self.open.last() {
            self.design.parts[parent].children.push(index);
        }
        let (code, extra) = notes::ask(|| block.hdl());
        let (fields, children) = Default::default();
        self.design.parts.push(LogicBlock { name, path, code, extra, fields, children });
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
