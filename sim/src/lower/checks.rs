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
    /// In the IR's signals, the count of hits and then the limbs of the shown values. A check of
    /// power-up counts nothing, and has whether it fails between the two.
    pub values: Range<usize>,
    /// Whether its edge follows those of the clock pins, in a later round.
    pub is_late: bool,
}

impl Lowering<'_> {
    pub(super) fn connect_checks(&mut self) {
        let mut alarms: IndexMap<(When, usize), (Value, Vec<usize>)> = IndexMap::new();
        for group in 0..self.placement.groups.len() {
            for (index, check) in self.module(group).checks.iter().enumerate() {
                if check.is_of_power_up() {
                    self.connect_at_power_up(group, index, check);
                    continue;
                }
                let when = self.hit(group, check);
                let count = self.add_register(64, Value::ZERO, Some(group));
                let present = self.ir.load(count);
                let next = self.ir.binary_imm(Binary::Add, present, 1, 64);
                self.ir[count].update = Some(Update { when, next, load: Load::NONE });
                let mut values = vec![present];
                for &(_, node) in &check.shown {
                    let shown = self.value(group, node);
                    let limbs = Wide::limb_widths(shown.width).zip(shown.limbs);
                    values.extend(limbs.map(|(width, limb)| match self.ir.as_constant(limb) {
                        Some(_) => limb,
                        None => self.sample(group, width, when, limb),
                    }));
                }
                let values = self.expose(values);
                self.symbols.checks.push(CheckState {
                    group,
                    index,
                    values,
                    is_late: when.rounds == Rounds::Later,
                });
                if check.kind != CheckKind::Cover {
                    let entry = alarms.entry((When { enable: Value::ONE, ..when }, group));
                    let (alarm, checks) = entry.or_insert((Value::ZERO, Vec::new()));
                    *alarm = self.ir.or(*alarm, when.enable);
                    checks.push(self.symbols.checks.len() - 1);
                }
            }
        }
        for ((when, group), (fails, checks)) in alarms {
            let alarm = self.sample(group, 1, when, fails);
            self.ir.alarms.push(alarm);
            self.symbols.alarmed.push(checks);
        }
    }

    /// It needs no state, as the host looks at it only once.
    fn connect_at_power_up(&mut self, group: usize, index: usize, check: &Check) {
        let mut values = vec![Value::ZERO, self.fails(group, check)];
        values.extend(check.shown.iter().flat_map(|&(_, node)| self.value(group, node).limbs));
        let values = self.expose(values);
        self.symbols.checks.push(CheckState { group, index, values, is_late: false });
    }

    /// Whether `check` fails or, if it is a cover point, holds.
    fn fails(&mut self, group: usize, check: &Check) -> Value {
        let mut hit = self.bit(group, Some(check.condition));
        if check.kind != CheckKind::Cover {
            hit = self.ir.not(hit, 1);
        }
        self.ir.and(hit, self.bit(group, check.enable))
    }

    /// The edges at which it does.
    fn hit(&mut self, group: usize, check: &Check) -> When {
        let hit = self.fails(group, check);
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
