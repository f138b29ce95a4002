//! What a job's settings must be.

use std::fmt;
use std::ops::RangeInclusive;

use cyclane_hdl::prelude::*;
use cyclane_hdl::registers::Field;

/// The values that a setting may have. The hardware enforces a rule, and the driver explains it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rule {
    /// It lies in this range.
    Within(Field, RangeInclusive<u64>),
    /// It is a multiple of this power of two.
    Aligned(Field, u64),
}

impl Rule {
    /// The setting that it is about.
    pub fn field(&self) -> Field {
        let (Self::Within(field, _) | Self::Aligned(field, _)) = self;
        *field
    }

    /// Whether it allows `value`.
    pub fn allows(&self, value: u64) -> bool {
        match self {
            Self::Within(_, range) => range.contains(&value),
            Self::Aligned(_, bytes) => value.is_multiple_of(*bytes),
        }
    }

    /// The same in hardware.
    #[track_caller]
    pub(super) fn holds(&self, value: Signal) -> Signal {
        match self {
            Self::Within(field, range) => {
                let (least, most) = (*range.start(), *range.end());
                // A bound that every value meets would be a constant comparison, which linters flag.
                let bounds = [
                    (least > 0).then(|| value.ge(least)),
                    (most < field.largest()).then(|| value.le(most)),
                ];
                bounds.into_iter().flatten().reduce(|a, b| a & b).unwrap_or(true.into())
            }
            Self::Aligned(field, bytes) if !bytes.is_power_of_two() => {
                refuse(format!("`{field}` cannot be aligned to {bytes}, which is no power of two"))
            }
            Self::Aligned(field, bytes) => (value & ((bytes - 1) & field.largest())).eq(0),
        }
    }
}

/// Completes "it must be".
impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Within(_, range) if range.start() == range.end() => range.start().fmt(f),
            Self::Within(field, range) if *range.end() >= field.largest() => {
                write!(f, "at least {}", range.start())
            }
            Self::Within(_, range) => write!(f, "from {} to {}", range.start(), range.end()),
            Self::Aligned(_, bytes) => write!(f, "a multiple of {bytes}"),
        }
    }
}
