//! An IEEE 754 operation between two streams, held against exact arithmetic and TestFloat's files.

pub(crate) mod accelerator;
mod cases;
mod unit;
