//! Comparing snapshots of two versions of a design, whose fingerprints differ.

use std::collections::{BTreeMap, BTreeSet};

use super::Snapshot;

impl Snapshot {
    /// Whether each kind of instance that both have is there as often. A kind is a path without its
    /// numbers, so another size of a design shows, and parts that a version has added or dropped do not.
    #[doc(hidden)]
    pub fn has_parts_of(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|snapshot| {
            let mut counts = BTreeMap::<String, usize>::new();
            for path in snapshot.instances.keys() {
                *counts
                    .entry(path.replace(|c: char| c == '_' || c.is_numeric(), ""))
                    .or_default() += 1;
            }
            counts
        });
        own.iter().all(|(kind, count)| others.get(kind).is_none_or(|other| other == count))
    }

    /// Whether `other` has the same inputs, and at least half of these registers and memories by name,
    /// with the same values.
    ///
    /// Registers that nobody has named are numbered in an order that may change, and an optimiser may
    /// keep others of them. So it is enough that `other` has the values of 98%, under any name.
    #[doc(hidden)]
    pub fn has_values_of(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(Self::values);
        let shared = own.keys().filter(|path| others.contains_key(*path));
        let (numbered, named): (Vec<&(&str, &str)>, Vec<_>) =
            shared.partition(|(_, name)| is_numbered(name));
        let present = BTreeSet::from_iter(others.values());
        let lost = numbered.iter().filter(|&&path| !present.contains(&own[path])).count();
        self.inputs.keys().eq(other.inputs.keys())
            && 2 * (numbered.len() + named.len()) >= own.len()
            && named.iter().all(|&path| own[path] == others[path])
            && 50 * lost <= numbered.len()
    }

    /// The bytes of each register and memory, by its instance and its name.
    fn values(&self) -> BTreeMap<(&str, &str), &[u8]> {
        let mut values = BTreeMap::new();
        for (path, contents) in &self.instances {
            for (name, limbs) in &contents.registers {
                values.insert((&**path, &**name), bytemuck::cast_slice(limbs));
            }
            for (name, words) in &contents.memories {
                values.insert((&**path, &**name), &words.bytes[..]);
            }
        }
        values
    }
}

/// Whether it is `r`, `r_1`, `r_2` and so on.
fn is_numbered(name: &str) -> bool {
    name == "r" || name.strip_prefix("r_").is_some_and(|number| number.parse::<u64>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::super::Contents;
    use super::*;
    use crate::runtime::clock::Clocks;

    fn with_registers(values: &[u64]) -> Snapshot {
        let named = |(index, &value)| (format!("r_{index}"), vec![value]);
        let registers = values.iter().enumerate().map(named).collect();
        Snapshot {
            design: String::new(),
            fingerprint: String::new(),
            clocks: Clocks::new(1),
            inputs: BTreeMap::new(),
            instances: [(String::new(), Contents { registers, ..Contents::default() })].into(),
        }
    }

    #[test]
    fn registers_may_be_renumbered_and_added_but_keep_their_values() {
        let saved = with_registers(&[5, 0, 7, 7]);
        assert!(saved.has_values_of(&with_registers(&[7, 5, 9, 7, 0])));
        assert!(!saved.has_values_of(&with_registers(&[5, 0, 8, 8])));
        assert!(!saved.has_values_of(&with_registers(&[5])));
    }
}
