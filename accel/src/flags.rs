//! Flags that several designs have, and parsers for the values of others.

use std::fmt::Display;
use std::ops::{Range, RangeInclusive};
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use cyclane_testbench::axi::DramSettings;

/// The memory of a simulated board, whose latency is `LATENCY` unless the user says otherwise.
#[derive(clap::Args, Clone, Copy, Debug)]
#[group(skip)]
pub struct DramFlags<const LATENCY: u32 = { DramSettings::LATENCY }> {
    /// The cycles from a read's address to its data, in the simulated board's memory
    #[arg(long, value_name = "N", default_value = LATENCY.to_string(), value_parser = within(1..=100_000u32))]
    pub dram_latency: u32,
}

impl<const LATENCY: u32> DramFlags<LATENCY> {
    /// For [`Board::new`](cyclane_testbench::axi::Board::new).
    pub fn settings(&self) -> DramSettings {
        DramSettings { latency: self.dram_latency, ..DramSettings::default() }
    }
}

/// Reads a whole or a real number in `range`.
pub fn within<T>(range: RangeInclusive<T>) -> impl Fn(&str) -> Result<T> + Clone + Send + Sync
where
    T: FromStr + PartialOrd + Display + Clone + Send + Sync,
{
    move |text| {
        let number = text.trim().parse().ok().filter(|number| range.contains(number));
        number.with_context(|| format!("it must be from {} to {}", range.start(), range.end()))
    }
}

/// The values of a flag whose type knows nothing of clap: each word, what it stands for, and its help.
pub type Choices<T> = &'static [(&'static str, T, &'static str)];

/// Reads one of the words of `choices`.
pub fn one_of<T: Clone + Send + Sync>(choices: Choices<T>) -> impl TypedValueParser<Value = T> {
    let words = choices.iter().map(|&(word, _, help)| PossibleValue::new(word).help(help));
    PossibleValuesParser::new(words).map(|given| {
        let choice = choices.iter().find(|(word, ..)| word.eq_ignore_ascii_case(&given));
        choice.expect("clap has checked the word").1.clone()
    })
}

/// Reads `A..B`, of which either bound may be left out.
pub fn cycle_range(text: &str) -> Result<Range<u64>> {
    let (start, end) = text.split_once("..").context("write it as A..B, such as 1000..2000")?;
    let bound = |text: &str, absent| match text.trim() {
        "" => Ok(absent),
        text => text.parse().with_context(|| format!("{text:?} is not a cycle number")),
    };
    let range = bound(start, 0)?..bound(end, u64::MAX)?;
    ensure!(!range.is_empty(), "it holds no cycle; B must be greater than A");
    Ok(range)
}

/// The two sides of `NAME=VALUE`.
pub fn named(text: &str) -> Result<(String, String)> {
    let (name, value) =
        text.rsplit_once('=').context("write it as NAME=VALUE, such as y_valid=1")?;
    Ok((name.trim().to_owned(), value.trim().to_ascii_lowercase()))
}

/// Reads `NAME=NUMBER`, in decimal or after `0x`.
pub fn assignment(text: &str) -> Result<(String, u64)> {
    let (name, value) = named(text)?;
    let number =
        value.strip_prefix("0x").map_or(value.parse(), |digits| u64::from_str_radix(digits, 16));
    Ok((
        name,
        number.with_context(|| format!("{value:?} is no decimal or 0x number of up to 64 bits"))?,
    ))
}
