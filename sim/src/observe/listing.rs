//! The signals that a selection comes to, each as a trace declares it.

use std::collections::HashSet;

use cyclane_hdl::names::flat;
use cyclane_hdl::netlist::{DataType, Declaration, Member, Module, Node, TypeKind};
use cyclane_hdl::{Meaning, Netlist};
use cyclane_waves::{Radix, Role, Variable};
use indexmap::IndexSet;

use super::patterns::Patterns;
use crate::Error;
use crate::lower::lanes::InstanceId;
use crate::plan::Plan;
use crate::runtime::paths::{self, Holder, Tap};

/// The most words of a memory, or elements of a packed array, that come with it unasked. Verilator
/// has the same limit.
const MOST_ELEMENTS: usize = 32;

/// The chosen signals, less the top's clocks.
#[derive(Default)]
pub(crate) struct Chosen {
    pub variables: Vec<Variable>,
    pub taps: Vec<Tap>,
    /// The other names of those clocks, each with its index.
    pub clocks: Vec<(Variable, usize)>,
}

/// What a chosen signal brings.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Detail {
    /// Only itself. Memories are left out.
    Whole,
    /// Its fields and elements too.
    Members,
}

pub(super) struct Listing<'a> {
    pub plan: &'a Plan,
    pub patterns: Patterns<'a>,
    pub detail: Detail,
    pub has_all: bool,
    pub has_ports: bool,
    pub chosen: Chosen,
}

/// An instance, a signal or a part of one, on the way down.
#[derive(Clone, Default)]
struct Place {
    /// Its scopes in a trace, and then its own name.
    parts: Vec<String>,
    /// Its path below the top, as the source spells it and with [`flat`] names.
    paths: [String; 2],
    is_chosen: bool,
    role: Role,
    /// Whether an imported source has named it, or an instance around it.
    is_imported: bool,
}

impl Place {
    fn variable(&self, width: usize, like: Variable) -> Variable {
        let (mut scope, role, is_verbatim) = (self.parts.clone(), self.role, self.is_imported);
        let (name, width) = (scope.pop().unwrap_or_default(), width as u32);
        Variable { scope, name, width, role, is_verbatim, ..like }
    }
}

impl Listing<'_> {
    pub fn run(mut self) -> Result<Chosen, Error> {
        let top = self.plan.netlist.top();
        let top_name = self.plan.netlist.shown_name().to_owned();
        let root = Place { parts: vec![top_name.clone()], ..Place::default() };
        for clock in &top.clocks {
            self.patterns.choose(clock, false);
        }
        let [inputs, outputs] = [&top.inputs, &top.outputs]
            .map(|ports| ports.iter().map(|port| &port.name).collect::<HashSet<_>>());
        let mut pending =
            vec![(InstanceId::TOP, root, Vec::from_iter((0..top.clocks.len()).map(Some)))];
        while let Some((instance, mut scope, clocks)) = pending.pop() {
            let module = self.plan.module(instance);
            scope.is_chosen = self.has_all;
            self.choose(&mut scope);
            for (name, holder) in paths::holders(module) {
                let role = match instance {
                    InstanceId::TOP if inputs.contains(name) => Role::Input,
                    InstanceId::TOP if outputs.contains(name) => Role::Output,
                    _ => Role::Inner,
                };
                let mut place = Place { role, ..self.enter(&scope, module, name) };
                place.is_chosen |= self.has_ports && role != Role::Inner;
                self.holder(place, instance, name, holder);
            }
            for (name, declaration) in &module.declarations {
                let pin = declaration.clock.and_then(|clock| *clocks.get(clock)?);
                if let Some(pin) =
                    pin.filter(|&pin| instance != InstanceId::TOP || *name != top.clocks[pin])
                {
                    let mut place = self.enter(&scope, module, name);
                    self.choose(&mut place);
                    let variable = place.is_chosen.then(|| place.variable(1, Variable::default()));
                    self.chosen.clocks.extend(variable.map(|variable| (variable, pin)));
                }
            }
            for (slot, child) in module.instances.iter().enumerate().rev() {
                let below = inside(&scope, module, &child.name);
                let clocks = child.clocks.iter().map(|&clock| *clocks.get(clock)?).collect();
                pending.push((self.plan.placement[instance].child(slot), below, clocks));
            }
        }
        let children = top.instances.iter().map(|child| &child.name);
        let blocks = top.declarations.values().filter_map(|own| own.blocks.first());
        let known = IndexSet::<_>::from_iter([&top_name].into_iter().chain(children).chain(blocks));
        self.patterns.check(known.into_iter()).map(|()| self.chosen)
    }

    fn choose(&mut self, place: &mut Place) {
        let [own, flat] = &place.paths;
        place.is_chosen = self.patterns.choose(own, place.is_chosen);
        if flat != own {
            place.is_chosen = self.patterns.choose(flat, place.is_chosen);
        }
    }

    /// The place of the signal `name`, which a block or an array around it may choose.
    fn enter(&mut self, scope: &Place, module: &Module, name: &str) -> Place {
        let mut place = inside(scope, module, name);
        let (path, declared) = (&place.paths[0], module.declarations.contains_key(name));
        for (end, _) in name.match_indices(['.', '[']).filter(|_| declared) {
            let outer = &path[..path.len() - name.len() + end];
            place.is_chosen = self.patterns.choose(outer, place.is_chosen);
        }
        place
    }

    fn holder(&mut self, mut place: Place, instance: InstanceId, name: &str, holder: Holder) {
        let module = self.plan.module(instance);
        let data_type = paths::data_type(module, name, holder);
        let tap = Tap { instance, holder, low: 0, width: data_type.shape.width };
        let is_declared = module.declarations.contains_key(name);
        match holder {
            Holder::Node(_) if is_declared => self.value(place, tap, &data_type, false),
            Holder::Node(node) if module.shows(name) || place.role != Role::Inner => {
                self.choose(&mut place);
                let radix = radix(&module[node]);
                self.add(&place, tap, Variable { radix, ..Variable::default() });
            }
            Holder::Memory(index) if self.detail == Detail::Members => {
                if is_declared && module.memories[index].depth <= MOST_ELEMENTS {
                    return self.value(place, tap, &data_type, false);
                }
                // Only the words that a pattern spells out.
                let indices = |text: &str| {
                    let after = text.rsplit_once(name)?.1;
                    data_type.select(after.split('.').next()?)
                };
                let words = self.patterns.texts().filter_map(indices);
                let width = module.memories[index].width;
                let mut words =
                    Vec::from_iter(words.filter(|it| it.data_type.shape.width <= width));
                words.sort_by_key(|word| word.low);
                words.dedup();
                (place.is_chosen, place.is_imported) = (false, true);
                for word in words {
                    self.value(within(&place, &word), tap.part(&word), &word.data_type, false);
                }
            }
            _ => {}
        }
    }

    /// Lists a value of `data_type`, which may lie inside one that `is_listed` as a vector.
    fn value(&mut self, mut place: Place, tap: Tap, data_type: &DataType, is_listed: bool) {
        self.choose(&mut place);
        let (is_packed, has_members) = match data_type.kind {
            TypeKind::Vector(_) | TypeKind::Enum(_) => (true, false),
            TypeKind::Struct { is_packed, .. } => (is_packed, true),
            TypeKind::Array { range, is_packed, .. } => {
                (is_packed, !is_packed || range.count() <= MOST_ELEMENTS)
            }
        };
        let is_whole = !has_members || self.detail == Detail::Whole && place.is_chosen;
        if is_whole || is_packed && !is_listed {
            let radix = match &data_type.kind {
                TypeKind::Enum(names) => Radix::Enum(names.clone()),
                _ if data_type.shape.signed => Radix::Signed,
                _ => Radix::Unsigned,
            };
            let range = Some(data_type.bit_range()).map(|range| [range.left, range.right]);
            self.add(&place, tap, Variable { radix, range, ..Variable::default() });
        }
        let is_listed = is_packed && place.is_chosen;
        for member in data_type.members().take_while(|_| !is_whole) {
            self.value(within(&place, &member), tap.part(&member), &member.data_type, is_listed);
        }
    }

    fn add(&mut self, place: &Place, tap: Tap, like: Variable) {
        if place.is_chosen {
            self.chosen.variables.push(place.variable(tap.width, like));
            self.chosen.taps.push(tap);
        }
    }
}

/// The place of what has this `name` in `module`, whose instance is at `scope`.
fn inside(scope: &Place, module: &Module, name: &str) -> Place {
    let (mut place, declaration) = (scope.clone(), module.declarations.get(name));
    let plain = Declaration::default();
    let own = declaration.unwrap_or(&plain);
    place.parts.extend(own.blocks.iter().cloned().chain([own.last_part(name).to_owned()]));
    let flat = if declaration.is_some() { flat(name) } else { name.into() };
    for (path, name) in place.paths.iter_mut().zip([name, &flat]) {
        path.extend([if path.is_empty() { "" } else { "." }, name]);
    }
    place.is_imported |= declaration.is_some();
    place
}

/// The place of a `member` of the value at `whole`. A struct is a scope, and an array is not.
fn within(whole: &Place, member: &Member) -> Place {
    let mut place = whole.clone();
    match (member.selector.strip_prefix('.'), place.parts.last_mut()) {
        (None, Some(name)) => *name += &member.selector,
        (field, _) => place.parts.extend(field.map(str::to_owned)),
    }
    place.paths.iter_mut().for_each(|path| *path += &member.selector);
    place
}

fn radix(node: &Node) -> Radix {
    let signed = node.shape.signed;
    match node.meaning {
        Meaning::Integer if signed => Radix::Signed,
        Meaning::Integer => Radix::Unsigned,
        Meaning::Float { exponent, fraction } => {
            Radix::Float { exponent: exponent as u32, fraction: fraction as u32 }
        }
        Meaning::Fixed { fraction } => Radix::Fixed { fraction, signed },
        Meaning::States(ref names) => Radix::States(names.clone()),
    }
}

/// How a trace declares `node`.
pub(crate) fn variable(scope: Vec<String>, name: &str, node: &Node) -> Variable {
    let (name, width) = (name.to_owned(), node.shape.width as u32);
    Variable { scope, name, width, radix: radix(node), ..Variable::default() }
}

/// How a trace declares the top's clocks.
pub(crate) fn clocks(netlist: &Netlist) -> Vec<Variable> {
    let top = netlist.top();
    let clock = |name: &String| Variable {
        scope: vec![netlist.shown_name().to_owned()],
        // That of a PLL is a path.
        name: name.replace('.', "_"),
        width: 1,
        role: Role::Clock,
        ..Variable::default()
    };
    top.clocks.iter().map(clock).collect()
}
