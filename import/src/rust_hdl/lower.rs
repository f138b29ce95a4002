//! Describes a walked design with the builder: a module for each `#[hdl_gen]` block.

use std::collections::HashMap;

use cyclane_hdl::frontend::{self, SharedDefinitions};
use cyclane_hdl::names::Namespace;
use cyclane_hdl::netlist::Statement;
use cyclane_hdl::{Signal, Wire, refuse};
use rust_hdl_core::ast::Verilog;
use rust_hdl_core::atom::AtomKind;

use super::Fate;
use super::ambiguity::refuse_if_ambiguous;
use super::clocks::Clocks;
use super::elaborate::elaborate;
use super::execute::execute;
use super::syntax::Body;
use super::walk::{Code, Design, FieldId, flat_name};
use super::widgets::is_widget;

/// Describes `design` as the top module. Returns the fate of each of its signals, and the name of
/// each of its ports.
pub(super) fn describe(
    design: &Design,
    is_cross_checked: bool,
) -> (Vec<Fate>, Vec<(FieldId, String)>) {
    if design.parts.is_empty() || design.parts[0].name.contains('$') {
        refuse("only a struct that derives `LogicBlock` can be imported");
    }
    let bodies: Vec<Option<Body>> = (design.parts.iter())
        .map(|part| match &part.code {
            Code::Theirs(Verilog::Combinatorial(code)) => {
                if part.notes.is_none() && !is_cross_checked && !is_widget(code) {
                    refuse_if_ambiguous(design, part, code);
                }
                Some(elaborate(design, part, code))
            }
            _ => None,
        })
        .collect();
    let mut importer = Importer {
        design,
        bodies: &bodies,
        clocks: Clocks::new(design, bodies.iter().flatten()),
        fates: vec![Fate::Absorbed; design.fields.len()],
        definitions: SharedDefinitions::default(),
    };
    let ports = Module::new(&mut importer, String::new()).top();
    (importer.fates, ports)
}

pub(super) struct Importer<'a> {
    pub design: &'a Design,
    /// For each block, its body if it has one.
    bodies: &'a [Option<Body>],
    pub clocks: Clocks<'a>,
    pub fates: Vec<Fate>,
    pub definitions: SharedDefinitions,
}

/// The module being described.
pub(super) struct Module<'a, 'b> {
    pub importer: &'b mut Importer<'a>,
    /// What comes before the names of its signals in their paths.
    pub prefix: String,
    pub names: Namespace,
    /// The settled value of each signal that it can see. That of a bidirectional one is its level.
    pub values: HashMap<FieldId, Signal>,
    /// What drives each bidirectional signal, and its enable.
    pub drivers: HashMap<FieldId, (Signal, Signal)>,
    /// The register behind the `d` of each flip-flop.
    pub registers: HashMap<FieldId, Signal>,
}

impl<'a, 'b> Module<'a, 'b> {
    pub fn new(importer: &'b mut Importer<'a>, prefix: String) -> Self {
        frontend::mark_imported();
        let (names, values, drivers, registers) = Default::default();
        Self { importer, prefix, names, values, drivers, registers }
    }

    pub fn input(&self, id: FieldId) -> Signal {
        self.values.get(&id).copied().unwrap_or_else(|| {
            refuse(format!("`{}` should be an input", self.importer.design.fields[id].path))
        })
    }

    /// `signal` under a name of its own, with that name. It stays even if nothing reads it.
    pub fn name(&mut self, signal: Signal, wish: &str) -> (Signal, String) {
        let name = self.names.claim(wish);
        (frontend::keep_as(signal, &name), name)
    }

    /// Makes `signal` the value of `id`, under a name.
    pub fn keep(&mut self, id: FieldId, signal: Signal, wish: &str) {
        let (named, name) = self.name(signal, wish);
        self.values.insert(id, named.meaning(self.importer.design.fields[id].meaning()));
        self.importer.fates[id] = Fate::Inner(format!("{}{name}", self.prefix));
    }

    /// Describes the inside of a block whose inputs have values, and gives its outputs theirs.
    pub fn inside(&mut self, index: usize) {
        let part = &self.importer.design.parts[index];
        match (&self.importer.bodies[index], &part.code) {
            (Some(body), _) => self.logic(index, body),
            (None, Code::Theirs(code)) => self.primitive(part, code),
            (None, Code::Ours(binding)) => self.link(part, binding),
        }
        let fields = &self.importer.design.fields;
        let is_missing = |id: &&FieldId| match fields[**id].kind {
            AtomKind::OutputParameter => !fields[**id].is_clock() && !self.values.contains_key(id),
            AtomKind::InOutParameter => !self.drivers.contains_key(id),
            _ => false,
        };
        if let Some(&id) = part.fields.iter().find(is_missing) {
            refuse(format!("`{}` is never driven", fields[id].path));
        }
    }

    fn logic(&mut self, index: usize, body: &Body) {
        let design = self.importer.design;
        let part = &design.parts[index];
        let own = part.fields.iter().filter(|&&id| {
            matches!(design.fields[id].kind, AtomKind::LocalSignal | AtomKind::OutputParameter)
        });
        let theirs = part.children.iter().flat_map(|&child| &design.parts[child].fields);
        let theirs = theirs.filter(|&&id| design.fields[id].kind == AtomKind::InputParameter);
        let targets = own.chain(theirs).filter(|&&id| !design.fields[id].is_clock());
        let wires: Vec<(FieldId, Wire)> =
            targets.map(|&id| (id, Wire::new(design.fields[id].zero()))).collect();
        self.values.extend(wires.iter().map(|&(id, wire)| (id, *wire)));

        let nets = self.spread_levels(part, &body.ties);
        for &child in &part.children {
            match self.importer.bodies[child] {
                Some(_) => self.instance(child),
                None => self.inside(child),
            }
        }
        self.gather_drivers(nets);

        let mut assigned = execute(design, part, &body.steps, &self.values);
        for (id, wire) in wires {
            let field = &design.fields[id];
            let Some(mut driven) = assigned.swap_remove(&id) else {
                refuse(format!("`{}` is never driven", field.path));
            };
            if !driven.is_whole() {
                refuse(format!(
                    "`{}` is not assigned in every case, which makes a latch; give it a value first",
                    field.path
                ));
            }
            wire.set(driven.value);
            match (field.kind, self.registers.get(&id)) {
                (AtomKind::LocalSignal, _) => self.keep(id, driven.value, &flat_name(&field.name)),
                (_, Some(&register)) => {
                    if driven.statements[0] == Statement::Assign(frontend::node(register)) {
                        driven.statements.remove(0);
                    }
                    frontend::set_next(register, driven.statements);
                }
                _ => {}
            }
        }
    }
}
