//! The error for a value that a setting or a register cannot take.

use std::fmt::Display;
use std::ops::RangeInclusive;

/// A setting has a value that is not allowed.
///
/// Where the user gave it by a flag of the same name, a command says `--name` in its place.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{setting} must be {allowed}, not {value}")]
pub struct OutOfRange {
    /// The name of the field or the register.
    pub setting: String,
    /// What it was.
    pub value: String,
    /// Completes "it must be".
    pub allowed: String,
}

impl OutOfRange {
    /// Says that `setting` must be `allowed`, such as "a power of two", and not `value`.
    pub fn new(setting: impl Display, value: impl Display, allowed: impl Display) -> Self {
        Self {
            setting: setting.to_string(),
            value: value.to_string(),
            allowed: allowed.to_string(),
        }
    }
}

/// Refuses a `value` of `setting` that is not in `range`, as NaN never is.
pub fn check_range<T: PartialOrd + Display>(
    setting: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), OutOfRange> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(OutOfRange::new(setting, value, format_args!("from {} to {}", range.start(), range.end())))
}
