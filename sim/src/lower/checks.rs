//! Assertions and cover points as state, which the passes and engines treat like any other.
//!
//! Each check counts its hits, and keeps the values to show from the last one. The host looks only
//! at a few alarm bits after each edge, and at the counts once an alarm is set.

use std::ops::Range;

use cyclane_hdl::netlist::{Check, CheckKind};
use indexmap::IndexMap;

use crate::ir::{Binary, CellId, Update, Value, When};
use crate::lower::Lowering;
use crate::lower::limbs::Wide;

/// One check of a group.
pub(crate) struct CheckState {
    pub group: usize,
    /// The index into the module's checks.
    pub index: usize,
    /// In the graph's signals, the count of hits and then the limbs of the shown values.
    pub(crate) values: Range<usize>,
}

impl Lowering<'_> {
    pub(crate) fn connect_checks(&mut self) {
        let mut alarms: IndexMap<(Value, usize), Value> = IndexMap::new();
        for group in 0..self.placement.groups.len() {
            for (index, check) in self.module(group).checks.iter().enumerate() {
                let when = self.hit(group, check);
                let count = self.add_cells(&Wide::word(64, Value::ZERO), Some(group))[0];
                let present = self.graph.load(count);
                let next = self.graph.with(Binary::Add, present, 1, 64);
                let mut values = vec![self.sample(count, when, next)];
                for &(_, node) in &check.shown {
                    let shown = self.value(group, node);
                    let cells = self.add_cells(&Wide::word(shown.width, Value::ZERO), Some(group));
                    for (cell, limb) in cells.into_iter().zip(shown.limbs) {
                        values.push(self.sample(cell, when, limb));
                    }
                }
                let values = self.expose(values);
                self.directory.checks.push(CheckState { group, index, values });
                if check.kind != CheckKind::Cover {
                    let alarm = alarms.entry((when.edge, group)).or_insert(Value::ZERO);
                    *alarm = self.graph.or(*alarm, when.enable);
                }
            }
        }
        let alarm = |((edge, group), fails): ((Value, usize), Value)| {
            let cell = self.add_cells(&Wide::word(1, Value::ZERO), Some(group))[0];
            self.sample(cell, When { edge, enable: Value::ONE }, fails)
        };
        let alarms = alarms.into_iter().map(alarm).collect();
        self.directory.alarms = self.expose(alarms);
    }

    /// When `check` fails or, if it is a cover point, holds.
    fn hit(&mut self, group: usize, check: &Check) -> When {
        let mut hit = self.bit(group, Some(check.condition));
        if check.kind != CheckKind::Cover {
            hit = self.graph.not(hit, 1);
        }
        hit = self.graph.and(hit, self.bit(group, check.enable));
        for &edge in &check.edges[1..] {
            let coincides = self.when(group, edge, Value::ONE).edge;
            hit = self.graph.and(hit, coincides);
        }
        self.when(group, check.edges[0], hit)
    }

    /// Makes `cell` take `next`, and returns what it holds.
    fn sample(&mut self, cell: CellId, when: When, next: Value) -> Value {
        self.graph.cells[cell.0].update = Some(Update { when, next, clear: Value::ZERO });
        self.graph.load(cell)
    }
}
