//! The clocks of a design's PLLs, each traced back to the clock pin that it follows.

use std::borrow::Cow;
use std::collections::HashSet;

use indexmap::IndexMap;

use super::{Binary, InstanceTree, Module, Netlist, NodeId, Occurrence, Op, Unary, Waveform};
use crate::limits;
use crate::names::Namespace;

/// A clock that PLLs make. Those of one pin with equal waveforms are one clock.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PllRoot {
    /// The index of the top's clock that it follows, perhaps through other PLLs.
    pub pin: usize,
    /// How it follows that.
    pub waveform: Waveform,
    /// Each [`Op::Pll`] that gives it.
    pub sources: Vec<PllSource>,
}

/// An [`Op::Pll`] in one instance.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PllSource {
    /// The instances from the top down and then the PLL's pin, with dots between.
    pub path: String,
    /// The indices of those instances.
    pub instances: Vec<usize>,
    /// The node in the last of them.
    pub node: NodeId,
}

impl Netlist {
    /// The clocks that its PLLs make.
    ///
    /// # Errors
    ///
    /// A PLL follows no clock pin, or there are too many. [`build`](Self::build) refuses both.
    pub fn pll_roots(&self) -> Result<Vec<PllRoot>, String> {
        let counts = self.pll_counts();
        if counts.last().is_none_or(|&count| count == 0) {
            return Ok(Vec::new());
        } else if counts[counts.len() - 1] > limits::PLL_CLOCKS {
            return Err(format!("a design's PLLs have at most {} clocks", limits::PLL_CLOCKS));
        }
        let mut roots: IndexMap<(usize, Waveform), Vec<PllSource>> = IndexMap::new();
        let mut tree = InstanceTree::new(self);
        let mut pending = vec![(Occurrence::TOP, String::new(), Vec::new())];
        while let Some((at, scope, instances)) = pending.pop() {
            let module = tree.module(at);
            for (node, own) in module.indexed_nodes() {
                let Op::Pll(clock) = &own.op else { continue };
                let (path, place) = (format!("{scope}{}", clock.pin), &clock.place);
                let followed = follow(&mut tree, at, node).ok_or_else(|| {
                    format!(
                        "the reference of the PLL that makes `{path}`{place} must come straight \
                         from a clock pin or another PLL, with no gate, inverter or divider"
                    )
                })?;
                let source = PllSource { path, instances: instances.clone(), node };
                roots.entry(followed).or_default().push(source);
            }
            for (index, child) in module.instances.iter().enumerate().rev() {
                if counts[child.module] > 0 {
                    let below = [&instances[..], &[index]].concat();
                    pending.push((tree.child(at, index), format!("{scope}{}.", child.name), below));
                }
            }
        }
        if self.top().clocks.len() + roots.len() > limits::CLOCKS {
            return Err(format!("a design has at most {} clocks", limits::CLOCKS));
        }
        let root = |((pin, waveform), sources)| PllRoot { pin, waveform, sources };
        Ok(roots.into_iter().map(root).collect())
    }

    /// The design as a simulator runs it: each of its [`pll_roots`](Self::pll_roots), which come
    /// with it, is one more clock input of the top, named by the path of its first source.
    pub fn with_plls_as_pins(&self) -> (Cow<'_, Self>, Vec<PllRoot>) {
        let roots = self.pll_roots().expect("a netlist has been verified");
        if roots.is_empty() {
            return (Cow::Borrowed(self), roots);
        }
        // The top's sources, in the order in which `add_clocks` meets them.
        let numbered = roots.iter().enumerate();
        let mut sources = Vec::from_iter(
            numbered.flat_map(|(index, root)| root.sources.iter().map(move |own| (own, index))),
        );
        sources.sort_by_key(|(own, _)| (&own.instances, own.node.index()));

        let (counts, mut netlist) = (self.pll_counts(), self.clone());
        let (top, children) = netlist.modules.split_last_mut().expect("a netlist has a top");
        for (module, &count) in children.iter_mut().zip(&counts).filter(|(_, count)| **count > 0) {
            add_clocks(module, vec!["pll_clock"; count], 0..count, &counts);
        }
        let names = roots.iter().map(|root| root.sources[0].path.as_str()).collect();
        add_clocks(top, names, sources.iter().map(|&(_, root)| root), &counts);
        (Cow::Owned(netlist), roots)
    }

    /// For each module, the number of PLL clocks in it and below it.
    fn pll_counts(&self) -> Vec<usize> {
        let mut counts: Vec<usize> = Vec::new();
        for module in &self.modules {
            let own = module.nodes.iter().filter(|node| matches!(node.op, Op::Pll(_))).count();
            let below = module.instances.iter().map(|child| counts[child.module]);
            counts.push(below.fold(own, usize::saturating_add));
        }
        counts
    }
}

/// Gives `module` more clock inputs. `choices` says which of them stands for each PLL clock: first
/// for its own, and then for those of each child.
fn add_clocks(
    module: &mut Module,
    names: Vec<&str>,
    choices: impl Iterator<Item = usize>,
    counts: &[usize],
) {
    let (first, added) = (module.clocks.len(), names.len());
    let mut taken = Namespace::default();
    module.names().for_each(|name| drop(taken.claim(name)));
    module.clocks.extend(names.into_iter().map(|name| taken.claim(name)));
    module.edges_mut().filter(|edge| edge.clock >= first).for_each(|edge| edge.clock += added);
    module.primitive = None;

    let mut clocks = choices.map(|choice| first + choice);
    for node in module.nodes.iter_mut().filter(|node| matches!(node.op, Op::Pll(_))) {
        node.op = Op::Clock(clocks.next().expect("each was counted"));
    }
    for child in &mut module.instances {
        child.clocks.extend(clocks.by_ref().take(counts[child.module]));
    }
}

/// The top's clock that the PLL clock `node` follows, through wires and other PLLs, and how.
fn follow(
    tree: &mut InstanceTree<'_>,
    mut at: Occurrence,
    mut node: NodeId,
) -> Option<(usize, Waveform)> {
    let (mut bit, mut after, mut seen) = (0, None, HashSet::new());
    while seen.insert((at, node, bit)) {
        let module = tree.module(at);
        let is_pll = |side: &NodeId| matches!(module[*side].op, Op::Pll(_));
        match module[node].op {
            Op::Clock(clock) => return Some((tree.top_clock(at, clock)?, after?)),
            Op::Pll(ref own) => {
                after = Some(after.map_or(Some(own.waveform), |next| own.waveform.then(next))?);
                node = own.reference;
            }
            // The gate by which a PLL's reset stops its clock.
            Op::Binary(Binary::And, a, b) => node = [a, b].into_iter().find(is_pll)?,
            Op::Input(_) | Op::InstanceOutput { .. } => (at, node) = tree.port_driver(at, node)?,
            _ => (node, bit) = module.wired_bit(node, bit)?,
        }
    }
    None
}

impl Module {
    /// The node and the bit of which `bit` of `node` is only a copy, if it is one.
    pub fn wired_bit(&self, node: NodeId, mut bit: usize) -> Option<(NodeId, usize)> {
        match self[node].op {
            Op::Alias(source) | Op::Crossing(source, _) => Some((source, bit)),
            Op::Unary(Unary::Any | Unary::All, source) if self[source].shape.width == 1 => {
                Some((source, 0))
            }
            Op::Unary(Unary::Extend, source) if bit < self[source].shape.width => {
                Some((source, bit))
            }
            Op::Slice(source, low) => Some((source, low + bit)),
            Op::Concat(ref parts) => parts.iter().rev().find_map(|&part| {
                let Some(rest) = bit.checked_sub(self[part].shape.width) else {
                    return Some((part, bit));
                };
                bit = rest;
                None
            }),
            _ => None,
        }
    }
}
