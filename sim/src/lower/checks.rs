//! Lowers assertions and cover points to registers, which passes and engines treat like any other.
//!
//! Each check counts its hits, and keeps the values to show from the last one. The host looks only
//! at a few alarm bits after each edge, and at the counts once an alarm is set.

use std::ops::Range;

use cyclane_hdl::netlist::{Check, CheckKind};
use indexmap::IndexMap;

use crate::ir::{Binary, Load, Rounds, Update, Value, When};
use crate::lower::Lowering;
use crate::lower::limbs::Wide;

/// One check of a group.
pub(crate) struct CheckState {
    pub group: usize,
    /// The index into the module's checks.
    pub index: usize,
    /// In the IR's signals, the count of hits and then the limbs of the shown values.
    pub values: Range<usize>,
}

impl Lowering<'_> {
    pub(super) fn connect_checks(&mut self) {
        let mut alarms: IndexMap<(When, usize), Value> = IndexMap::new();
        for group in 0..self.placement.groups.len() {
            for (index, check) in self.module(group).checks.iter().enumerate() {
                let when = self.hit(group, check);
                let count = self.add_register(64, Value::ZERO, Some(group));
                let present = self.ir.load(count);
                let next = self.ir.binary_imm(Binary::Add, present, 1, 64);
                self.ir[count].update = Some(Update { when, next, load: Load::NONE });
                let mut values = vec![present];
                for &(_, node) in &check.shown {
                    let shown = self.value(group, node);
                    let limbs = Wide::limb_widths(shown.width).zip(shown.limbs);
                    values.extend(limbs.map(|(width, limb)| self.sample(group, width, when, limb)));
                }
                let values = self.expose(values);
                self.symbols.checks.push(CheckState { group, index, values });
                if check.kind != CheckKind::Cover {
                    let alarm = alarms
                        .entry((When { enable: Value::ONE, ..when }, group))
                        .or_insert(Value::ZERO);
                    *alarm = self.ir.or(*alarm, when.enable);
                }
            }
        }
        for ((when, group), fails) in alarms {
            let alarm = self.sample(group, 1, when, fails);
            self.ir.alarms.push(alarm);
        }
    }

    /// When `check` fails or, if it is a cover point, holds.
    fn hit(&mut self, group: usize, check: &Check) -> When {
        let mut hit = self.bit(group, Some(check.condition));
        if check.kind != CheckKind::Cover {
            hit = self.ir.not(hit, 1);
        }
        hit = self.ir.and(hit, self.bit(group, check.enable));
        if check.edges.is_empty() {
            return When { enable: hit, ..When::ALWAYS };
        }
        let mut when = self.when(group, check.edges[0], hit);
        for &edge in &check.edges[1..] {
            let other = self.when(group, edge, Value::ONE);
            when.enable = self.ir.and(when.enable, other.edge);
            match (when.rounds, other.rounds) {
                (Rounds::All, rounds) => when.rounds = rounds,
                (own, rounds) if rounds != own && rounds != Rounds::All => when.edge = Value::ZERO,
                _ => {}
            }
        }
        when
    }

    /// What a new register of `group` holds, which takes `next`.
    fn sample(&mut self, group: usize, width: u32, when: When, next: Value) -> Value {
        let register = self.add_register(width, Value::ZERO, Some(group));
        self.ir[register].update = Some(Update { when, next, load: Load::NONE });
        self.ir.load(register)
    }
}
