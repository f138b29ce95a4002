//! Describes a walked design with the builder: a module for each `#[hdl_gen]` block.

use std::collections::HashMap;
use std::sync::Arc;

use cyclane_hdl::frontend::{self, SharedDefinitions};
use cyclane_hdl::names::Namespace;
use cyclane_hdl::netlist::Statement;
use cyclane_hdl::{Signal, Wire, refuse};
use rust_hdl_core::ast::Verilog;
use rust_hdl_core::atom::AtomKind::*;

use super::ambiguity::refuse_if_ambiguous;
use super::binding::Binding;
use super::body::Body;
use super::clocks::Clocks;
use super::elaborate::elaborate;
use super::execute::execute;
use super::notes::Note;
use super::tree::{BlockTree, FieldId, LogicBlock, flat_name};
use super::widgets::is_widget;

/// What stands for a rust-hdl signal in a netlist.
#[derive(Clone)]
pub enum Mapping {
    /// The clock pin of this name.
    Clock(String),
    /// The input pin of this name.
    Input(String),
    /// The bidirectional pin of this name.
    Tristate(String),
    /// The signal at this path.
    Inner(String),
    /// Nothing with a name: it is a constant, an inner clock or the input of a primitive.
    Absorbed,
}

/// Describes `design` as the top module. Returns the mapping of each of its signals, and the name of
/// each of its ports.
pub fn describe(
    design: &BlockTree,
    is_cross_checked: bool,
) -> (Vec<Mapping>, Vec<(FieldId, String)>) {
    if design.parts.is_empty() || design.parts[0].name.contains('$') {
        refuse("only a struct that derives `LogicBlock` can be imported");
    }
    let body = |part: &LogicBlock| {
        let Verilog::Combinatorial(code) = &part.code else { return None };
        if part.extra::<Vec<Note>>().is_none() && !is_cross_checked && !is_widget(code) {
            refuse_if_ambiguous(design, part, code);
        }
        Some(elaborate(design, part, code))
    };
    let bodies = Vec::from_iter(design.parts.iter().map(body));
    let mut importer = DesignWriter {
        design,
        bodies: &bodies,
        clocks: Clocks::new(design, bodies.iter().flatten()),
        mappings: vec![Mapping::Absorbed; design.fields.len()],
        definitions: SharedDefinitions::default(),
    };
    let ports = ModuleWriter::new(&mut importer, String::new()).top();
    (importer.mappings, ports)
}

pub struct DesignWriter<'a> {
    design: &'a BlockTree,
    /// For each block, its body if it has one.
    bodies: &'a [Option<Body>],
    pub clocks: Clocks<'a>,
    pub mappings: Vec<Mapping>,
    pub definitions: SharedDefinitions,
}

/// The module being described.
pub struct ModuleWriter<'a, 'b> {
    pub design: &'a BlockTree,
    pub importer: &'b mut DesignWriter<'a>,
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

impl<'a, 'b> ModuleWriter<'a, 'b> {
    pub fn new(importer: &'b mut DesignWriter<'a>, prefix: String) -> Self {
        frontend::mark_imported();
        let (names, values, drivers, registers) = Default::default();
        Self { design: importer.design, importer, prefix, names, values, drivers, registers }
    }

    pub fn input(&self, id: FieldId) -> Signal {
        let missing = || refuse(format!("{} should be an input", self.design.fields[id]));
        self.values.get(&id).copied().unwrap_or_else(missing)
    }

    /// `signal` under a name of its own, with that name. It stays even if nothing reads it.
    pub fn name(&mut self, signal: Signal, wish: &str) -> (Signal, String) {
        let name = self.names.claim(wish);
        (frontend::keep_as(signal, &name), name)
    }

    /// Makes `signal` the value of `id`, under a name.
    pub fn keep(&mut self, id: FieldId, signal: Signal, wish: &str) {
        let (named, name) = self.name(signal, wish);
        self.values.insert(id, named.meaning(self.design.fields[id].meaning()));
        self.map(id, &name);
    }

    /// Notes that `id` is the signal `name` of this module.
    pub fn map(&mut self, id: FieldId, name: &str) {
        self.importer.mappings[id] = Mapping::Inner(format!("{}{name}", self.prefix));
    }

    /// Describes the inside of a block whose inputs have values, and gives its outputs theirs.
    pub fn inside(&mut self, index: usize) {
        let part = &self.design.parts[index];
        match (&self.importer.bodies[index], part.extra::<Arc<Binding>>()) {
            (Some(body), _) => self.logic(index, body),
            (None, None) => self.primitive(part),
            (None, Some(binding)) => self.link(part, binding),
        }
        let fields = &self.design.fields;
        let is_missing = |id: &&FieldId| match fields[**id].kind {
            OutputParameter => !fields[**id].is_clock() && !self.values.contains_key(id),
            InOutParameter => !self.drivers.contains_key(id),
            _ => false,
        };
        if let Some(&id) = part.fields.iter().find(is_missing) {
            refuse(format!("{} is never driven", fields[id]));
        }
    }

    fn logic(&mut self, index: usize, body: &Body) {
        let design = self.design;
        let part = &design.parts[index];
        let (own, theirs) = (part.fields.iter().copied(), design.child_fields(part));
        let own = own.filter(|&id| matches!(design.fields[id].kind, LocalSignal | OutputParameter));
        let theirs = theirs.filter(|&id| design.fields[id].kind == InputParameter);
        let targets = own.chain(theirs).filter(|&id| !design.fields[id].is_clock());
        let wires = Vec::from_iter(targets.map(|id| (id, Wire::new(design.fields[id].zero()))));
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
                refuse(format!("{field} is never driven"));
            };
            if !driven.is_whole() {
                refuse(format!(
                    "{field} is not assigned in every case, which makes a latch; give it a value first"
                ));
            }
            wire.set(driven.value);
            match (field.kind, self.registers.get(&id)) {
                (LocalSignal, _) => self.keep(id, driven.value, &flat_name(&field.name)),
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
