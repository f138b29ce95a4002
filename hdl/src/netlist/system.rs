//! Several finished designs side by side, as the boards of one system.

use std::collections::{BTreeSet, HashSet};
use std::panic::Location;

use indexmap::IndexSet;

use super::{Instance, Module, Netlist, Node, NodeId, Op, Port};
use crate::error::Error;
use crate::names::Namespace;

/// One board of a [`Netlist::system`].
#[derive(Clone, Debug)]
pub struct Part {
    /// The name of its instance. With an underscore, it goes before the name of each of its pins.
    pub name: String,
    /// Its design, whose top becomes a module of the system.
    pub netlist: Netlist,
    /// Clocks that come from another part, such as a link's recovered clock: each as the name of
    /// the part's own pin, and that of the system's clock which drives it.
    pub borrowed_clocks: Vec<(String, String)>,
}

impl Netlist {
    /// A top called `name` that holds each of `parts`, and has all their pins.
    ///
    /// So a simulation of several boards runs the very modules that are exported, and modules that
    /// differ get different names. The first part's first clock of its own is the main clock.
    ///
    /// ```
    /// use cyclane_hdl::Part;
    /// use cyclane_hdl::prelude::*;
    ///
    /// let board = |name: &str| {
    ///     let netlist = Netlist::build(&format!("{name}_top"), || output("y", !input("x", bit())))?;
    ///     Ok::<_, cyclane_hdl::Error>(Part { name: name.into(), netlist, borrowed_clocks: vec![] })
    /// };
    /// let system = Netlist::system("rack", [board("left")?, board("right")?])?;
    /// assert_eq!(system.top().outputs[1].name, "right_y");
    /// assert_eq!(system.parts()[1].top().name, "right_top");
    /// # Ok::<(), cyclane_hdl::Error>(())
    /// ```
    #[track_caller]
    pub fn system(name: &str, parts: impl IntoIterator<Item = Part>) -> Result<Self, Error> {
        let parts = Vec::from_iter(parts);
        let warnings = parts.iter().flat_map(|part| part.netlist.warnings_as_child()).collect();
        let site = Location::caller();
        let modules = join(name, parts).map_err(|message| Error::new(site, message))?;
        let system = Self { warnings, ..Self::new(modules) };
        system.verify().map(|()| system)
    }

    /// A top called `name` that holds `copies` of a design, which share their clocks and nothing else.
    ///
    /// The simulator runs them in vector lanes, even if their constants and memories' contents differ.
    /// They are the instances `copy0`, `copy1` and so on, with pins such as `copy0_reset`.
    #[track_caller]
    pub fn batch(name: &str, copies: impl IntoIterator<Item = Self>) -> Result<Self, Error> {
        let copies = Vec::from_iter(copies);
        let clocks = copies.first().map(|first| first.top().clocks.clone()).unwrap_or_default();
        let part = |(index, netlist): (usize, Self)| {
            let borrowed = netlist.top().clocks.iter().filter(|_| index > 0);
            let borrowed_clocks =
                borrowed.map(|own| (own.clone(), format!("copy0_{own}"))).collect();
            Part { name: format!("copy{index}"), netlist, borrowed_clocks }
        };
        let mut batch = Self::system(name, copies.into_iter().enumerate().map(part))?;
        batch.modules.last_mut().expect("it has a top").clocks = clocks;
        batch.verify().map(|()| batch)
    }

    /// Whether it is a [batch](Self::batch).
    pub fn is_batch(&self) -> bool {
        let (top, name) = (self.top(), |index: usize| format!("copy{index}"));
        let has_copies = top.instances.iter().enumerate().all(|(at, copy)| copy.name == name(at));
        has_copies && !top.instances.is_empty() && top.checks.is_empty()
    }

    /// For each instance in the top, the design whose top it is. Every module keeps its name.
    pub fn parts(&self) -> Vec<Self> {
        let part = |instance: &Instance| {
            let (mut used, mut pending) = (IndexSet::new(), BTreeSet::from([instance.module]));
            while let Some(index) = pending.pop_last() {
                used.insert(index);
                pending.extend(self.modules[index].instances.iter().map(|child| child.module));
            }
            used.reverse();
            let place = |old| used.get_index_of(&old).expect("a used module's children are used");
            let modules = used.iter().map(|&at| renumbered(self.modules[at].clone(), place));
            Self::new(modules.collect())
        };
        self.top().instances.iter().map(part).collect()
    }
}

/// The modules of the system, with its top last.
fn join(name: &str, parts: Vec<Part>) -> Result<Vec<Module>, String> {
    let mut top = Module { name: name.to_owned(), ..Module::default() };
    for part in &parts {
        let is_borrowed = |clock| part.borrowed_clocks.iter().any(|(own, _)| own == clock);
        let own = part.netlist.top().clocks.iter().filter(|&clock| !is_borrowed(clock));
        top.clocks.extend(own.map(|clock| format!("{}_{clock}", part.name)));
    }

    let mut definitions = IndexSet::new();
    for mut part in parts {
        let mut places: Vec<usize> = Vec::new();
        for module in std::mem::take(&mut part.netlist.modules) {
            places.push(definitions.insert_full(renumbered(module, |old| places[old])).0);
        }
        let module = places[places.len() - 1];
        add_instance(&mut top, &part, module, &definitions[module])?;
    }

    let mut taken = HashSet::new();
    if let Some(name) = top.names().find(|&name| !taken.insert(name)) {
        return Err(format!("the system would have `{name}` twice; name its parts differently"));
    }

    // The tops choose their names first, as those are what users see.
    let mut modules = Vec::from_iter(definitions);
    let tops = top.instances.iter().map(|instance| instance.module);
    let mut names = Namespace::default();
    names.claim(name);
    for index in IndexSet::<usize>::from_iter(tops.chain(0..modules.len())) {
        modules[index].name = names.claim(&modules[index].name);
    }
    modules.push(top);
    Ok(modules)
}

/// Puts an instance of `part` into `top`. Its `definition` is the system's module of that index.
fn add_instance(
    top: &mut Module,
    part: &Part,
    module: usize,
    definition: &Module,
) -> Result<(), String> {
    let Part { name, borrowed_clocks, .. } = part;
    if definition.has_pads() {
        return Err(format!(
            "`{name}` has a bidirectional pin or a clock output, which no part may have"
        ));
    }
    if let Some((own, _)) = borrowed_clocks.iter().find(|(own, _)| !definition.clocks.contains(own))
    {
        return Err(format!("`{name}` has no clock `{own}`"));
    }
    let clock = |own: &String| {
        let lender = borrowed_clocks.iter().find(|(borrowed, _)| borrowed == own);
        let wanted = lender.map_or(format!("{name}_{own}"), |(_, lender)| lender.clone());
        let found = top.clocks.iter().position(|clock| *clock == wanted);
        found.ok_or_else(|| format!("no part of the system has the clock `{wanted}`"))
    };
    let clocks = definition.clocks.iter().map(clock).collect::<Result<_, _>>()?;

    let mut pin = |pins: &mut Vec<Port>, port: &Port, op| {
        let (name, node) = (format!("{name}_{}", port.name), NodeId::new(top.nodes.len()));
        let Node { shape, meaning, .. } = definition[port.node].clone();
        top.nodes.push(Node { op, shape, meaning, name: Some(name.clone()), attributes: vec![] });
        pins.push(Port { name, node, stage: None });
        node
    };
    let (instance, first) = (top.instances.len(), top.inputs.len());
    let inputs = (definition.inputs.iter().zip(first..))
        .map(|(port, index)| pin(&mut top.inputs, port, Op::Input(index)))
        .collect();
    let outputs = (definition.outputs.iter().zip(0..))
        .map(|(output, port)| pin(&mut top.outputs, output, Op::InstanceOutput { instance, port }))
        .collect();
    top.instances.push(Instance { name: name.clone(), module, clocks, inputs, outputs });
    Ok(())
}

fn renumbered(mut module: Module, place: impl Fn(usize) -> usize) -> Module {
    module.instances.iter_mut().for_each(|instance| instance.module = place(instance.module));
    module
}
