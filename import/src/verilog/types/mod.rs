//! The structs, enums and arrays of the source, of which Yosys's netlist says nothing.
//!
//! slang tells them only in a dump of its whole syntax tree. So it is given an outline of the sources,
//! with no statements in it, and a process of its own.

mod notation;
mod scopes;

use std::collections::HashMap;
use std::sync::Arc;
use std::thread;

use cyclane_hdl::netlist::{DataType, IndexRange, TypeKind};
use indexmap::IndexMap;

pub use self::scopes::Scopes;
use super::inputs::{Inputs, Reader};
use super::rewrite::{Sources, own_name};
use super::scratch::Scratch;
use super::slang;
use crate::yosys::{Design, Module};

/// The types in each instance of the design, if the sources have any.
pub fn read(inputs: &Inputs, sources: &Sources) -> Result<Option<Scopes>, String> {
    let Some(outline) = &sources.outline else { return Ok(None) };
    let scratch = Scratch::new()?;
    scratch.write("outline.sv", outline)?;
    scratch.write("arguments.f", &slang::arguments(inputs, sources, ["outline.sv"])?)?;
    // An outline has faults, such as nets that only an assignment had declared. They hide no type.
    let options = format!("{} --error-limit 0 --ast-compilation-only --dump-ast", slang::OPTIONS);
    let output = scratch.run(&format!("read_slang {options} -f arguments.f\n"))?;
    // The stack is enough for the deepest nesting that is allowed, whatever thread calls.
    let scopes = thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(256 << 20);
        worker
            .spawn_scoped(scope, || Scopes::read(&output.stdout, &inputs.top))
            .ok()?
            .join()
            .ok()?
    });
    scopes
        .map(Some)
        .ok_or_else(|| format!("Yosys's `read_slang --dump-ast` ends with {}", output.status))
}

/// Gives the nets and the memories of `design` their types. A module whose instances differ in them
/// is copied for each.
pub fn apply(scopes: &Scopes, design: &mut Design, sources: &Sources) {
    let top = design.modules.iter().find(|(_, module)| module.attributes.flag("top"));
    let Some((top, _)) = top else { return };
    let mut typing = Typing { scopes, design, sources, variants: IndexMap::new() };
    typing.instance(top, scopes.top);
    for (key, variants) in typing.variants {
        let source_name = design.source_name(&key).to_owned();
        // The first is the module itself, so the others are copied before it changes.
        for (number, Variant { types, names, children }) in variants.into_iter().enumerate().rev() {
            let own = variant_key(&key, number);
            if number > 0 {
                let mut copy = design.modules[&key].clone();
                copy.attributes.set("hdlname", source_name.clone());
                design.modules.insert(own.clone(), copy);
            }
            let module = &mut design.modules[&own];
            children.into_iter().for_each(|(cell, kind)| module.cells[cell].kind = kind);
            rename(module, names);
            module.types = types;
        }
    }
}

fn variant_key(key: &str, number: usize) -> String {
    if number == 0 { key.to_owned() } else { format!("{key}$types{number}") }
}

/// Gives some nets other names, and hides those that get none.
fn rename(module: &mut Module, mut names: HashMap<String, Option<String>>) {
    let nets = std::mem::take(&mut module.netnames).into_iter();
    let renamed = nets.map(|(name, mut net)| match names.remove(&name) {
        Some(None) => {
            net.hide_name = 1;
            (format!("${name}"), net)
        }
        other => (other.flatten().unwrap_or(name), net),
    });
    module.netnames = renamed.collect();
}

/// What some instances of a module have in common.
#[derive(Default, PartialEq)]
struct Variant {
    types: HashMap<String, Arc<DataType>>,
    /// The source's names for the elements of arrays that Yosys has numbered.
    names: HashMap<String, Option<String>>,
    /// The module of each child, by the index of its cell.
    children: Vec<(usize, String)>,
}

struct Typing<'a> {
    scopes: &'a Scopes,
    design: &'a Design,
    sources: &'a Sources,
    variants: IndexMap<String, Vec<Variant>>,
}

impl Typing<'_> {
    /// Returns the key of the variant of the module `key` that has the types of `scope`.
    fn instance(&mut self, key: &str, scope: usize) -> String {
        let (module, mut variant) = (&self.design.modules[key], Variant::default());
        let type_of = |name: &str| self.scopes.type_at(scope, name.trim_start_matches('\\'));
        for (name, net) in module.named_nets() {
            if let Some(own) = type_of(name) {
                variant.types.insert(name.clone(), own.clone());
            } else if let Some((array, index)) =
                name.strip_suffix(']').and_then(|it| it.rsplit_once('['))
                && let (Some(declared), Ok(address)) = (type_of(array), index.parse::<i64>())
                && let Some((first, layout)) = self.layout(key, array, declared, net.bits.len())
            {
                let element = element_at(&layout, address - first, net.bits.len());
                let element = element.map(|(indices, own)| (array.to_owned() + &indices, own));
                variant.names.insert(name.clone(), element.as_ref().map(|(name, _)| name.clone()));
                variant.types.extend(element);
            }
        }
        for (name, memory) in &module.memories {
            let layout = type_of(name).and_then(|own| self.layout(key, name, own, memory.width));
            let layout = layout.filter(|&(first, _)| first == memory.start_offset);
            variant.types.extend(layout.map(|(_, layout)| (name.clone(), layout)));
        }
        for (index, (name, cell)) in module.cells.iter().enumerate() {
            if self.design.modules.contains_key(&cell.kind)
                && let Some(below) = self.scopes.scope_at(scope, name.trim_start_matches('\\'))
            {
                variant.children.push((index, self.instance(&cell.kind, below)));
            }
        }
        let known = self.variants.entry(key.to_owned()).or_default();
        let number = known.iter().position(|other| *other == variant).unwrap_or_else(|| {
            known.push(variant);
            known.len() - 1
        });
        variant_key(key, number)
    }

    /// How Yosys lays the array `name` out in words of `width` bits: its first address, and the array
    /// as it is with that word in its lowest bits.
    fn layout(
        &self,
        key: &str,
        name: &str,
        array: &DataType,
        width: usize,
    ) -> Option<(i64, Arc<DataType>)> {
        let (mut ranges, mut word) = (Vec::new(), None);
        while let TypeKind::Array { range, element, is_packed: false } =
            &word.map_or(array, |it: &Arc<_>| it).kind
            && (word.is_none() || self.sources.reader == Reader::Verilog)
        {
            ranges.push(*range);
            word = Some(element);
        }
        let word = word.filter(|word| word.shape.width == width)?.clone();
        let array = (self.design.source_name(key).to_owned(), own_name(name).to_owned());
        // Rows and columns lie from left to right, unless the rewriter has sorted them.
        let rises = ranges.len() == 1 || self.sources.findings.sorted_arrays.contains(&array);
        let lowest = |range: IndexRange| range.left.min(range.right);
        let first = if let [only] = ranges[..] { lowest(only).max(0) } else { 0 };
        let laid_out = |element, &range: &IndexRange| {
            let reversed = IndexRange { left: range.right, right: range.left };
            let range =
                if rises { IndexRange::upwards(lowest(range), range.count()) } else { reversed };
            Arc::new(DataType::array(range, element, false))
        };
        Some((first, ranges.iter().rev().fold(word, laid_out)))
    }
}

/// The indices and the type of the word at `position` of a `layout`.
fn element_at(
    layout: &Arc<DataType>,
    position: i64,
    width: usize,
) -> Option<(String, Arc<DataType>)> {
    let mut at = usize::try_from(position)
        .ok()
        .map(|it| it * width)
        .filter(|&at| at < layout.shape.width)?;
    let (mut indices, mut data_type) = (String::new(), layout.clone());
    while matches!(data_type.kind, TypeKind::Array { is_packed: false, .. }) {
        let member = data_type.member_at(at)?;
        indices += &member.selector;
        (at, data_type) = (at - member.low, member.data_type);
    }
    Some((indices, data_type))
}
