//! Checks of a block's settings and operands, each of which ends the build in one wording.

use std::fmt::Display;
use std::ops::RangeInclusive;

use cyclane_hdl::{Signal, refuse};

#[track_caller]
pub fn within(what: &str, value: usize, range: RangeInclusive<usize>) {
    if !range.contains(&value) {
        refuse(format!("{what} is {} to {}, not {value}", range.start(), range.end()));
    }
}

#[track_caller]
pub fn power_of_two(what: &str, value: usize, range: RangeInclusive<usize>) {
    if !value.is_power_of_two() || !range.contains(&value) {
        let (least, most) = range.into_inner();
        refuse(format!("{what} is a power of two from {least} to {most}, not {value}"));
    }
}

#[track_caller]
pub fn width(what: impl Display, signal: Signal, bits: usize) {
    if signal.width() != bits {
        refuse(format!("{what} has {bits} bits, not {}", signal.width()));
    }
}
