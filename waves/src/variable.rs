//! What a waveform holds: variables, and what their bits mean.

use std::collections::BTreeMap;
use std::sync::Arc;

use num_bigint::BigUint;

use crate::decimal::decimal;
use crate::number::{Magnitude, Number, unsigned};

/// A signal to trace or draw.
///
/// Names may be any text. In a trace, ASCII punctuation and spaces become `_`, other characters
/// become their code (`π` is `u03c0`), what passes 480 characters is left off, and names that then
/// clash within a scope end in `_2`, `_3` and so on. The same holds for the names of states.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Variable {
    /// The enclosing scopes, outermost first. An empty path stands for `top`.
    pub scope: Vec<String>,
    /// The name within that scope.
    pub name: String,
    /// The number of bits. A variable of no bits is left out of traces and drawings.
    pub width: u32,
    /// What the bits mean.
    pub radix: Radix,
    /// What the signal is to the design as a whole.
    pub role: Role,
    /// The indices of its most and its least significant bit, unless those count down to zero.
    pub range: Option<[i64; 2]>,
    /// Whether its name and its scopes are Verilog's, such as `lane[2]` or an escaped `a+b`. Their
    /// punctuation then stays, and a scope may have the name of a variable, as a struct's has.
    pub is_verbatim: bool,
}

/// What the bits of a [`Variable`] mean.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Radix {
    /// A natural number, or plain bits.
    #[default]
    Unsigned,
    /// An integer in two's complement.
    Signed,
    /// A sign, an exponent and a fraction as in IEEE 754, which together fill the variable.
    Float {
        /// The bits of the exponent, from 1 to 30.
        exponent: u32,
        /// The stored bits of the significand, up to 1024.
        fraction: u32,
    },
    /// An integer divided by a power of two.
    Fixed {
        /// That power: the number of bits after the point.
        fraction: i32,
        /// Whether the integer is in two's complement.
        signed: bool,
    },
    /// The names of the values from zero up. A value past the names shows as a number.
    States(Vec<String>),
    /// The names of some values. Any other shows as a number.
    Enum(Arc<BTreeMap<u128, String>>),
}

/// What a [`Variable`] is to the design as a whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// A clock.
    Clock,
    /// An input of the top module.
    Input,
    /// An output of the top module.
    Output,
    /// Any other signal.
    #[default]
    Inner,
}

impl Variable {
    /// The value as people read it in a message.
    ///
    /// `limbs` holds 64 bits each, least significant first. Missing limbs count as zero, and bits
    /// past the width are ignored.
    ///
    /// | Radix | Shown as |
    /// |---|---|
    /// | Unsigned | `65535`, and from there in hexadecimal: `0x10000` |
    /// | Signed | `-3` |
    /// | Float | `0.1`, `-0.0`, `6.02e23`, `inf`, `NaN(0x7fc00000)` |
    /// | Fixed | `-1.5` |
    /// | States, Enum | `Idle` |
    ///
    /// A fraction has the fewest digits that tell it from its neighbours, in its own format or at
    /// the precision of `f32`, whichever is finer. A float whose format does not fit shows as bits.
    pub fn show(&self, limbs: &[u64]) -> String {
        let bits = unsigned(limbs, self.width);
        let number = match self.radix {
            Radix::Float { exponent, fraction } if self.has_valid_radix() => {
                Number::float(&bits, exponent, fraction)
            }
            Radix::Fixed { fraction, signed } => Number::fixed(&bits, self.width, fraction, signed),
            Radix::Signed if self.width > 0 && bits.bit(u64::from(self.width) - 1) => {
                return format!("-{}", (BigUint::from(1u8) << self.width) - bits);
            }
            Radix::Signed => return bits.to_string(),
            Radix::States(ref names) => {
                let name = usize::try_from(&bits).ok().and_then(|index| names.get(index));
                return name.cloned().unwrap_or_else(|| natural(&bits));
            }
            Radix::Enum(ref names) => {
                let name = u128::try_from(&bits).ok().and_then(|value| names.get(&value));
                return name.cloned().unwrap_or_else(|| natural(&bits));
            }
            Radix::Unsigned | Radix::Float { .. } => return natural(&bits),
        };
        let sign = if number.is_negative { "-" } else { "" };
        match number.magnitude {
            Magnitude::Finite(units, power) => format!("{sign}{}", decimal(&units, power)),
            Magnitude::Infinite => format!("{sign}inf"),
            Magnitude::Nan => format!("NaN({bits:#x})"),
        }
    }

    pub(crate) fn has_valid_radix(&self) -> bool {
        let Radix::Float { exponent, fraction } = self.radix else { return true };
        (1..=30).contains(&exponent) && fraction <= 1024 && self.width == 1 + exponent + fraction
    }

    /// The name after the scopes, less the outermost `skipped` of them.
    pub(crate) fn path(&self, skipped: usize) -> String {
        [&self.scope[skipped..], std::slice::from_ref(&self.name)].concat().join(".")
    }
}

fn natural(bits: &BigUint) -> String {
    if bits.bits() <= 16 { bits.to_string() } else { format!("{bits:#x}") }
}
