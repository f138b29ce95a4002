//! Bidirectional signals. Below the top, each is three ports: the level, a value and its enable.

use cyclane_hdl::frontend::{self, Driver};
use cyclane_hdl::{bit, refuse};
use indexmap::IndexSet;
use rust_hdl_core::atom::AtomKind;

use super::lower::ModuleWriter;
use super::tree::{FieldId, LogicBlock};

/// A block's bidirectional port, and those of its children that are linked to it.
pub type TristateNet = (FieldId, Vec<FieldId>);

impl ModuleWriter<'_, '_> {
    /// Gives each child's bidirectional port the level of the block's own that it is linked to.
    pub fn spread_levels(
        &mut self,
        part: &LogicBlock,
        ties: &[(FieldId, FieldId)],
    ) -> Vec<TristateNet> {
        let design = self.design;
        let is_bidirectional = |id: &FieldId| design.fields[*id].kind == AtomKind::InOutParameter;
        let mut nets = Vec::new();
        for own in part.fields.iter().copied().filter(is_bidirectional) {
            let (mut net, mut next) = (IndexSet::from([own]), 0);
            while let Some(&member) = net.get_index(next) {
                let both_ways = ties.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
                net.extend(both_ways.filter(|&(from, _)| from == member).map(|(_, to)| to));
                next += 1;
            }
            let members: Vec<FieldId> = net.into_iter().skip(1).collect();
            for &member in &members {
                if self.values.insert(member, self.input(own)).is_some() {
                    let [a, b] = [own, member].map(|id| &design.fields[id]);
                    refuse(format!("the bidirectional ports {a} and {b} are linked to each other"));
                }
            }
            nets.push((own, members));
        }
        let mut ports = design.child_fields(part).filter(is_bidirectional);
        if let Some(loose) = ports.find(|id| !self.values.contains_key(id)) {
            refuse(format!(
                "the bidirectional {} reaches no pin of the top, and an FPGA has no tristates \
                 inside; `link` it to a port of `{}`",
                design.fields[loose], part.path
            ));
        }
        nets
    }

    /// Drives each of the block's bidirectional ports with what its children drive.
    pub fn gather_drivers(&mut self, nets: Vec<TristateNet>) {
        for (own, members) in nets {
            let fields = &self.design.fields;
            let driver = |member: &FieldId| {
                let (value, enable) = self.drivers[member];
                Driver::new(&fields[*member].to_string(), value.as_unsigned(), enable)
            };
            let drive = match members[..] {
                [] => (fields[own].zero(), bit()),
                [only] => self.drivers[&only],
                _ => {
                    let (drivers, shape) =
                        (Vec::from_iter(members.iter().map(driver)), fields[own].shape);
                    let [value, driven] = frontend::resolve(
                        &fields[own].to_string(),
                        &drivers,
                        &vec![None; shape.width],
                    );
                    (value.cast(shape.signed), driven.bit(0))
                }
            };
            self.drivers.insert(own, drive);
        }
    }
}
