//! Whether a design holds the state that another version of it has saved.

use cyclane_hdl::netlist::{DataType, Module, Op};

use crate::observe::observer::Observer;
use crate::runtime::paths::{self, Holder, Tap};
use crate::{Simulator, Snapshot};

/// The most words of a memory that another version may have kept in registers.
const MOST_WORDS: usize = 1 << 12;

impl Simulator {
    /// Whether this design is now in the state of `saved`, which is of another version of it. That may
    /// have named its registers otherwise, cut them otherwise, and made memories of other arrays.
    #[doc(hidden)]
    pub fn is_in_state_of(&mut self, saved: &Snapshot) -> bool {
        let (plan, mut taps) = (&self.machine.plan, Vec::new());
        for instance in plan.placement.instances() {
            let (module, path) = (plan.module(instance), paths::of(plan, instance));
            let is_stored = stored_nodes(module);
            for (name, holder) in paths::holders(module) {
                let most_bits = match holder {
                    Holder::Node(node) if is_stored[node.index()] => usize::MAX,
                    Holder::Memory(index) if !saved.has_memory(&path, name) => {
                        let memory = &module.memories[index];
                        if memory.depth <= MOST_WORDS { memory.width } else { continue }
                    }
                    _ => continue,
                };
                let data_type = paths::data_type(module, name, holder);
                let whole = Tap { instance, holder, low: 0, width: data_type.shape.width };
                add_parts(whole, &data_type, most_bits, &mut taps);
            }
        }
        let places =
            Vec::from_iter(taps.iter().map(|tap| (paths::of(plan, tap.instance), tap.width)));
        let mut observer = Observer::new(&mut self.machine.plan, taps);
        let (now, mut limbs) = (self.snapshot(), observer.read(&mut self.machine));
        let values = places.iter().map_while(|(path, width)| {
            Some((path.as_str(), limbs.split_off(..width.div_ceil(64))?))
        });
        saved.is_held_by(&now, &self.netlist().top().clocks, values)
    }
}

/// For each node, whether its bits are those of state, with no logic between.
fn stored_nodes(module: &Module) -> Vec<bool> {
    let mut is_stored = Vec::new();
    for (id, node) in module.indexed_nodes() {
        is_stored.push(match node.op {
            Op::Alias(_) | Op::Concat(_) => {
                node.op.operands().iter().all(|operand| is_stored[operand.index()])
            }
            _ => module.is_state(id),
        });
    }
    is_stored
}

/// Adds a value and all its members, as far as they have at most `most_bits`.
fn add_parts(tap: Tap, data_type: &DataType, most_bits: usize, taps: &mut Vec<Tap>) {
    taps.extend((tap.width <= most_bits).then_some(tap));
    for member in data_type.members() {
        add_parts(tap.part(&member), &member.data_type, most_bits, taps);
    }
}
