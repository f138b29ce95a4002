//! Floating-point formats.

use std::fmt;
use std::str::FromStr;

use cyclane_hdl::{refuse, width_for};

const LIMITS: &str = "2 to 30 bits of exponent and 1 to 1024 of fraction";

/// The widths of a binary format's fields. It prints and parses as `f32`, or as `e5m2` if it has no
/// name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    /// Bits of exponent, from 2 to 30.
    pub exponent: usize,
    /// Bits of stored fraction, from 1 to 1,024.
    pub fraction: usize,
}

impl Format {
    /// IEEE 754 binary16.
    pub const F16: Self = Self { exponent: 5, fraction: 10 };
    /// bfloat16.
    pub const BF16: Self = Self { exponent: 8, fraction: 7 };
    /// IEEE 754 binary32.
    pub const F32: Self = Self { exponent: 8, fraction: 23 };
    /// IEEE 754 binary64.
    pub const F64: Self = Self { exponent: 11, fraction: 52 };

    /// Bits in all.
    pub const fn width(self) -> usize {
        self.exponent.saturating_add(self.fraction).saturating_add(1)
    }

    /// The largest finite number, as far as `f64` holds it.
    pub(crate) fn largest(self) -> f64 {
        (2.0 - 0.5f64.powi(self.fraction as i32)) * 2f64.powi(self.bias() as i32)
    }

    /// Bits of significand, with the hidden one.
    pub(super) const fn precision(self) -> usize {
        self.fraction + 1
    }

    pub(super) const fn bias(self) -> usize {
        (1 << (self.exponent - 1)) - 1
    }

    /// The exponent field of infinities and NaNs.
    pub(super) const fn special_exponent(self) -> usize {
        (1 << self.exponent) - 1
    }

    /// The bits of a signed exponent that holds any product, quotient or distance.
    pub(super) const fn working_exponent(self) -> usize {
        width_for(3 * self.bias() + 3 * self.precision() + 8) + 1
    }

    pub(super) fn is_supported(self) -> bool {
        (2..=30).contains(&self.exponent) && (1..=1024).contains(&self.fraction)
    }

    #[track_caller]
    pub(super) fn check(self) {
        if !self.is_supported() {
            refuse(format!("a float has {LIMITS}, unlike {self}"));
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::F16 | Self::F32 | Self::F64 => write!(f, "f{}", self.width()),
            Self::BF16 => write!(f, "bf16"),
            Self { exponent, fraction } => write!(f, "e{exponent}m{fraction}"),
        }
    }
}

/// Text that names no [`Format`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a format is f16, bf16, f32, f64, or eEmF with {LIMITS}")]
#[non_exhaustive]
pub struct ParseFormatError;

impl FromStr for Format {
    type Err = ParseFormatError;

    fn from_str(text: &str) -> Result<Self, ParseFormatError> {
        let text = text.to_ascii_lowercase();
        let mut named = [Self::F16, Self::BF16, Self::F32, Self::F64].into_iter();
        let spelled = || {
            let (exponent, fraction) = text.strip_prefix('e')?.split_once('m')?;
            Some(Self { exponent: exponent.parse().ok()?, fraction: fraction.parse().ok()? })
        };
        let format = named.find(|format| format.to_string() == text).or_else(spelled);
        format.filter(|format| format.is_supported()).ok_or(ParseFormatError)
    }
}
