//! Comparing snapshots of two versions of a design, whose fingerprints differ.

use std::collections::{BTreeMap, BTreeSet};

use cyclane_hdl::names::flat;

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

    /// Whether it has the memory `name` in the instance at `path`, under any spelling.
    pub(crate) fn has_memory(&self, path: &str, name: &str) -> bool {
        let mut instances = self.instances.iter().filter(|(_, own)| !own.memories.is_empty());
        instances.any(|(own_path, own)| {
            own.memories.keys().any(|own| flat(own) == flat(name)) && flat(own_path) == flat(path)
        })
    }

    /// Whether another version of the design, with the state `other` and these `clocks`, holds this
    /// state. `values` are all that it stores, each with its instance.
    ///
    /// What both have named alike must be equal, and at least half of the state must be found. Registers
    /// that were only numbered must have their values somewhere in their instances. Another version may
    /// drop some that nothing reads, so 98% of those are enough.
    pub(crate) fn is_held_by<'a>(
        &self,
        other: &Self,
        clocks: &[String],
        values: impl Iterator<Item = (&'a str, &'a [u64])>,
    ) -> bool {
        let mut held = BTreeMap::<String, BTreeSet<&[u8]>>::new();
        for (path, limbs) in values {
            held.entry(flat(path).into()).or_default().insert(significant(limbs));
        }
        let anywhere = BTreeSet::from_iter(held.values().flatten().copied());
        let [own, others] = [self, other].map(Self::values);
        let (mut named, mut numbered, mut lost) = (0, 0, 0);
        for (key @ (path, name), value) in &own {
            if is_numbered(name) {
                numbered += 1;
                lost += usize::from(!held.get(path).unwrap_or(&anywhere).contains(value));
            } else if others.get(key).is_some_and(|other| other != value) {
                return false;
            } else {
                named +=
                    usize::from(others.contains_key(key) || others.values().any(|it| it == value));
            }
        }
        self.has_pins_of(other, clocks)
            && 2 * (named + numbered) >= own.len()
            && 50 * lost <= numbered
    }

    /// Whether both have the same pins, though one version may take for a clock what the other does not.
    fn has_pins_of(&self, other: &Self, clocks: &[String]) -> bool {
        let pins = BTreeSet::from_iter(other.inputs.keys().chain(clocks));
        self.inputs.keys().all(|name| pins.contains(name))
            && pins.len() <= self.inputs.len() + self.clocks.oscillators.len()
    }

    /// The bytes of each register and memory, by the flat names of its instance and of itself.
    fn values(&self) -> BTreeMap<(String, String), &[u8]> {
        let mut values = BTreeMap::new();
        for (path, contents) in &self.instances {
            let registers =
                contents.registers.iter().map(|(name, limbs)| (name, significant(limbs)));
            let memories = contents.memories.iter().map(|(name, words)| (name, &words.bytes[..]));
            for (name, bytes) in registers.chain(memories) {
                values.insert((flat(path).into(), flat(name).into()), bytes);
            }
        }
        values
    }
}

/// The bytes of a value without the zeros at their end, so that its width does not count.
fn significant(limbs: &[u64]) -> &[u8] {
    let bytes: &[u8] = bytemuck::cast_slice(limbs);
    &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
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
    fn numbered_registers_may_be_renamed_and_added_but_keep_their_values() {
        let (saved, other) = (with_registers(&[5, 0, 7, 7]), with_registers(&[]));
        let is_held_by = |values: &[u64]| {
            saved.is_held_by(&other, &[], values.chunks(1).map(|limbs| ("", limbs)))
        };
        assert!(is_held_by(&[7, 5, 9, 7, 0]));
        assert!(!is_held_by(&[5, 0, 8, 8]));
        assert!(!is_held_by(&[5]));
    }
}
