//! The ports that write a memory.
//!
//! Yosys makes a port as wide as the word of each assignment. A RAM with a mask for each bit then has
//! as many ports as bits, so those that write different bits at one address are made one again.

use std::collections::HashMap;

use crate::yosys::{Bit, Cell, Direction, Module};

/// How many cells deep an address or an enable is followed.
const DEEPEST: usize = 16;

pub struct Write<'a> {
    /// The first of its cells, which has its clock.
    pub cell: &'a Cell,
    pub address: Vec<Bit>,
    pub data: Vec<Bit>,
    /// One for each bit of the data.
    pub enables: Vec<Bit>,
}

/// The cells of a module that only compute, by the bits that they drive.
pub struct Logic<'a>(HashMap<Bit, (&'a str, &'a Cell, usize)>);

impl<'a> Logic<'a> {
    pub fn of(module: &'a Module) -> Self {
        let mut drivers = HashMap::new();
        let is_built_in =
            |cell: &Cell| cell.kind.starts_with('$') && !cell.kind.starts_with("$paramod");
        for (name, cell) in module.cells.iter().filter(|(_, cell)| is_built_in(cell)) {
            let bits = cell.port("Y").iter().enumerate();
            drivers.extend(bits.map(|(index, &bit)| (bit, (name.as_str(), cell, index))));
        }
        Self(drivers)
    }

    /// The ports of `cells`. Where two write one bit, the later wins.
    pub fn writes(&self, mut cells: Vec<&'a Cell>) -> Vec<Write<'a>> {
        cells.sort_by_key(|cell| cell.parameters.number("PORTID"));
        let (mut writes, mut compared) = (Vec::<Write<'a>>::new(), HashMap::new());
        'cells: for cell in cells {
            let enable = |&bit: &Bit| if self.is_zero(bit) { Bit::ZERO } else { bit };
            let enables = Vec::from_iter(cell.port("EN").iter().map(enable));
            let used = Vec::from_iter((0..enables.len()).filter(|&at| enables[at] != Bit::ZERO));
            let address = Vec::from_iter(cell.port("ADDR").iter().map(|&it| self.assigned(it)));
            let data = cell.port("DATA").to_vec();
            let is_apart = |it: &&mut Write| used.iter().all(|&at| it.enables[at] == Bit::ZERO);
            for earlier in writes.iter_mut().rev().take_while(is_apart) {
                let clock = |cell: &'a Cell| (cell.port("CLK"), cell.is_active_high("CLK"));
                if clock(earlier.cell) == clock(cell)
                    && self.are_equal(&earlier.address, &address, DEEPEST, &mut compared)
                {
                    for &at in &used {
                        (earlier.enables[at], earlier.data[at]) = (enables[at], data[at]);
                    }
                    continue 'cells;
                }
            }
            writes.push(Write { cell, address, data, enables });
        }
        writes
    }

    /// What a multiplexer that drives `bit` chooses from.
    fn choices(&self, bit: Bit) -> Option<impl Iterator<Item = Bit>> {
        let &(_, cell, index) = self.0.get(&bit)?;
        let all = cell.port("A").iter().chain(cell.port("B")).copied();
        matches!(&*cell.kind, "$mux" | "$pmux")
            .then(|| all.skip(index).step_by(cell.port("Y").len()))
    }

    fn is_zero(&self, bit: Bit) -> bool {
        let mut pending = vec![bit];
        for _ in 0..DEEPEST * DEEPEST {
            let Some(bit) = pending.pop() else { return true };
            match self.choices(bit) {
                Some(choices) => pending.extend(choices),
                None if matches!(bit, Bit::Constant('0' | 'x')) => {}
                None => return false,
            }
        }
        false
    }

    /// A bit of an address as the assignment has it. Each `if` around that adds a multiplexer, which
    /// gives `x` while nothing is written.
    fn assigned(&self, mut bit: Bit) -> Bit {
        for _ in 0..DEEPEST {
            let of_branch = self.0.get(&bit).is_some_and(|(name, ..)| name.starts_with("$procmux"));
            let choices = self.choices(bit).filter(|_| of_branch).into_iter().flatten();
            let [only] = Vec::from_iter(choices.filter(|&it| it != Bit::Constant('x')))[..] else {
                break;
            };
            bit = only;
        }
        bit
    }

    /// Whether the same cells make `ours` and `theirs` from the same bits.
    fn are_equal(
        &self,
        ours: &[Bit],
        theirs: &[Bit],
        depth: usize,
        compared: &mut HashMap<[&'a str; 2], bool>,
    ) -> bool {
        let is_equal = |(our_bit, their_bit): (&Bit, &Bit)| {
            let (Some(&(name, cell, index)), Some(&(other_name, other, other_index))) =
                (self.0.get(our_bit), self.0.get(their_bit))
            else {
                return our_bit == their_bit;
            };
            if name != other_name && !compared.contains_key(&[name, other_name]) {
                let are_twins = depth > 0
                    && (&cell.kind, &cell.parameters) == (&other.kind, &other.parameters)
                    && (cell.ports(Direction::Input)).all(|(port, bits)| {
                        self.are_equal(bits, other.port(port), depth - 1, compared)
                    });
                compared.insert([name, other_name], are_twins);
            }
            index == other_index && (name == other_name || compared[&[name, other_name]])
        };
        ours.len() == theirs.len() && ours.iter().zip(theirs).all(is_equal)
    }
}
