//! Latches that never hold.
//!
//! A `case` on a state often lists only the values that the state is ever given. Yosys makes a latch
//! for the others. Where a register's values show that they do not occur, that latch is held open,
//! and so costs nothing.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Not;

use super::nets::Nets;
use crate::yosys::{Bit, Cell, Design, Direction};

/// The bits of logic that are looked at for one latch and one value.
const EFFORT: usize = 10_000;
/// The levels of logic between a latch and the register that decides it.
const DEPTH: usize = 64;

pub fn open_those_that_never_hold(design: &mut Design) {
    let is_latch = |cell: &Cell| matches!(&*cell.kind, "$dlatch" | "$adlatch");
    for module in design.modules.values_mut().filter(|module| module.cells.values().any(is_latch)) {
        let outputs = module.cells.values().flat_map(|cell| {
            cell.ports(Direction::Output).flat_map(move |(_, bits)| {
                bits.iter().enumerate().map(move |(index, &bit)| (bit, (cell, index)))
            })
        });
        let logic = Logic { drivers: outputs.collect(), nets: Nets::new(module) };
        let is_open = |cell: &Cell| is_latch(cell) && logic.is_always_open(cell);
        let verdicts = Vec::from_iter(module.cells.values().map(is_open));
        for (cell, _) in module.cells.values_mut().zip(verdicts).filter(|&(_, is_open)| is_open) {
            let level = Bit::of(cell.is_active_high("EN"));
            cell.connections.insert("EN".to_owned(), vec![level]);
        }
    }
}

struct Logic<'a> {
    /// For each bit, its cell and its place in that cell's output.
    drivers: HashMap<Bit, (&'a Cell, usize)>,
    nets: Nets<'a>,
}

/// One constant propagation, under an assumed value of a register.
struct Trial<'a> {
    /// The bits of the register that is taken to have one of its values.
    given: HashMap<Bit, bool>,
    /// The other registers that were met.
    met: Vec<&'a Cell>,
    effort: usize,
}

impl<'a> Logic<'a> {
    fn is_always_open(&self, latch: &Cell) -> bool {
        let attempt = |given| {
            let mut trial = Trial { given, met: Vec::new(), effort: 0 };
            let is_open = ["EN", "ARST"].into_iter().any(|port| {
                let level = latch.port(port).first().and_then(|bit| self.level(bit, &mut trial, 0));
                level == Some(latch.is_active_high(port))
            });
            (is_open, trial.met)
        };
        attempt(HashMap::new()).1.into_iter().any(|register| {
            let given = |value: Vec<bool>| register.port("Q").iter().copied().zip(value).collect();
            self.values(register)
                .is_some_and(|all| all.into_iter().all(|value| attempt(given(value)).0))
        })
    }

    /// Every value that `register` can have, if it is only ever given constants.
    fn values(&self, register: &'a Cell) -> Option<BTreeSet<Vec<bool>>> {
        let (own, cleared) = (register.port("Q"), register.parameters.digits("ARST_VALUE"));
        let initial = own.iter().enumerate().map(|(index, bit)| {
            self.nets.initial(bit).or(cleared.get(index).copied()) == Some(b'1')
        });
        let mut values = BTreeSet::from([initial.collect()]);
        if !cleared.is_empty() {
            values.insert(cleared.iter().map(|&digit| digit == b'1').collect());
        }
        let (mut pending, mut seen) = (vec![register.port("D")], HashSet::from([own]));
        while let Some(bits) = pending.pop() {
            if bits.iter().all(|bit| bit.net().is_none()) {
                values.insert(bits.iter().map(|&bit| bit == Bit::ONE).collect());
            } else if seen.insert(bits) {
                let (cell, _) = self.drivers.get(&bits[0])?;
                if !matches!(&*cell.kind, "$mux" | "$pmux") || cell.port("Y") != bits {
                    return None;
                }
                pending.push(cell.port("A"));
                pending.extend(cell.port("B").chunks(bits.len()));
            }
        }
        Some(values)
    }

    /// The level of `bit`, if what is given decides it.
    fn level(&self, bit: &Bit, trial: &mut Trial<'a>, depth: usize) -> Option<bool> {
        match (bit, trial.given.get(bit)) {
            (Bit::Constant(digit @ ('0' | '1')), _) => return Some(*digit == '1'),
            (_, Some(&level)) => return Some(level),
            _ => trial.effort += 1,
        }
        let &(cell, index) =
            self.drivers.get(bit).filter(|_| trial.effort < EFFORT && depth < DEPTH)?;
        if matches!(&*cell.kind, "$dff" | "$adff") {
            if !trial.met.iter().any(|&met| std::ptr::eq(met, cell)) {
                trial.met.push(cell);
            }
            return None;
        } else if index > 0 || cell.port("Y").len() != 1 {
            return None;
        }
        let mut levels = |port: &str| {
            Vec::from_iter(cell.port(port).iter().map(|bit| self.level(bit, trial, depth + 1)))
        };
        let (a, b) = (levels("A"), levels("B"));
        let is_single = a.len() == 1 && b.len() <= 1;
        match &*cell.kind {
            "$logic_not" => any(a).map(Not::not),
            "$not" if is_single => any(a).map(Not::not),
            "$reduce_or" | "$reduce_bool" => any(a),
            "$or" if is_single => any([a[0], any(b)]),
            "$and" if is_single => {
                any([a[0], any(b)].map(|level| level.map(Not::not))).map(Not::not)
            }
            "$eq" if a.len() == b.len() => {
                any(a.into_iter().zip(b).map(|(a, b)| Some(a? != b?))).map(Not::not)
            }
            _ => None,
        }
    }
}

/// Whether any of `levels` is high, if those that are known decide it.
fn any(levels: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let levels = Vec::from_iter(levels);
    let is_high = levels.contains(&Some(true));
    (is_high || !levels.contains(&None)).then_some(is_high)
}
