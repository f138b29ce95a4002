//! Change detection: each variable's last value, and the signals that show it.

use std::sync::Arc;

use super::Writer;
use crate::hierarchy::{Declaration, Kind, signals};
use crate::names::identifiers;
use crate::number::{fixed_to_real, float_to_real, unsigned};
use crate::{Radix, Variable};

/// The last value of one variable, and its signals.
pub(super) struct Track {
    width: u32,
    /// With the names of states as the trace spells them.
    radix: Radix,
    limbs: Box<[u64]>,
    pub has_value: bool,
    bits: usize,
    /// The real or the string, if the radix has one.
    meaning: usize,
}

/// One track for each of `variables`, whose signals are declared in `header`.
pub(super) fn tracks(header: &[Declaration], variables: &[Variable]) -> Vec<Track> {
    let mut tracks: Vec<_> = variables.iter().map(Track::new).collect();
    for (index, signal) in signals(header).enumerate() {
        match signal.kind {
            Kind::Bits(_) => tracks[signal.variable].bits = index,
            Kind::Real | Kind::Text => tracks[signal.variable].meaning = index,
        }
    }
    tracks
}

impl Track {
    fn new(variable: &Variable) -> Self {
        let radix = match &variable.radix {
            Radix::States(names) => {
                Radix::States(identifiers(&names.iter().map(String::as_str).collect::<Vec<_>>()))
            }
            Radix::Enum(names) => {
                let spelled = identifiers(&Vec::from_iter(names.values().map(String::as_str)));
                Radix::Enum(Arc::new(names.keys().copied().zip(spelled).collect()))
            }
            radix => radix.clone(),
        };
        let limbs = vec![0; variable.width.div_ceil(64) as usize].into();
        Self { width: variable.width, radix, limbs, has_value: false, bits: 0, meaning: 0 }
    }

    /// Stores `limbs`, and tells whether the trace has to record them.
    #[inline]
    pub fn update(&mut self, limbs: &[u64]) -> bool {
        let mask = u64::MAX >> (self.width.wrapping_neg() % 64);
        if let ([old], &[new], true) = (&mut *self.limbs, limbs, self.has_value) {
            return std::mem::replace(old, new & mask) != new & mask;
        }
        let Some((top, rest)) = self.limbs.split_last_mut() else { return false };
        let given = |index: usize| limbs.get(index).copied().unwrap_or(0);
        let mut changed = !std::mem::replace(&mut self.has_value, true);
        let mut store = |old: &mut u64, new| changed |= std::mem::replace(old, new) != new;
        store(top, given(rest.len()) & mask);
        for (index, old) in rest.iter_mut().enumerate() {
            store(old, given(index));
        }
        changed
    }

    #[inline]
    pub fn write(&self, writer: &mut dyn Writer) {
        let limbs = &*self.limbs;
        writer.bits(self.bits, limbs);
        match self.radix {
            Radix::Unsigned | Radix::Signed => {}
            Radix::Float { exponent, fraction } => {
                writer.real(self.meaning, float_to_real(limbs, exponent, fraction));
            }
            Radix::Fixed { fraction, signed } => {
                writer.real(self.meaning, fixed_to_real(limbs, self.width, fraction, signed));
            }
            Radix::States(ref names) => {
                let is_small = limbs[1..].iter().all(|&limb| limb == 0);
                match usize::try_from(limbs[0]).ok().and_then(|index| names.get(index)) {
                    Some(name) if is_small => writer.text(self.meaning, name),
                    _ => writer.text(self.meaning, &unsigned(limbs, self.width).to_string()),
                }
            }
            Radix::Enum(ref names) => {
                let bits = unsigned(limbs, self.width);
                match u128::try_from(&bits).ok().and_then(|value| names.get(&value)) {
                    Some(name) => writer.text(self.meaning, name),
                    None => writer.text(self.meaning, &bits.to_string()),
                }
            }
        }
    }
}
