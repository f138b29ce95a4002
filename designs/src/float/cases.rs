//! Files of cases, as Berkeley TestFloat writes them and as people type them.

use std::path::Path;

use cyclane_accel::data::read_file;
use cyclane_accel::prelude::*;
use cyclane_import::text::decode;
use cyclane_ip::float::model::Answer;

use super::unit::{FloatUnit, name};

/// Both limits are above TestFloat's 6,133,248 cases of `f128_mulAdd`.
pub const MOST: usize = 20_000_000;
const MOST_BYTES: u64 = 1 << 30;
const FLAG_BITS: usize = 5;

#[derive(serde::Serialize)]
pub struct Case {
    /// Its line in a file, or its place among generated cases.
    pub number: usize,
    /// The operation ignores those that it does not have.
    pub operands: [u128; 3],
    pub expected: Option<Answer>,
}

/// The hex digits of a number.
pub fn digits(format: Format) -> usize {
    format.width().div_ceil(4)
}

pub fn read(path: &Path, unit: FloatUnit) -> Result<Vec<Case>> {
    let bytes = read_file(path, MOST_BYTES)?;
    // Only a comment can hold malformed bytes, as their replacement is no hex digit.
    let text = decode(&bytes).unwrap_or_else(|error| error.into_lossy().into());

    let (mut cases, mut lengths) = (Vec::new(), (usize::MAX, 0));
    let lines = text.lines().flat_map(|line| line.split('\r'));
    for (line, number) in lines.zip(1..) {
        let words = words(line);
        if words.is_empty() {
            continue;
        }
        ensure!(cases.len() < MOST, "it has over {MOST} cases; split it");
        let is_header = cases.is_empty() && is_header(&words);
        ensure!(!is_header, "line {number} is a header; delete it, or put # before it");
        cases.push(case(&words, unit, number).with_context(|| format!("line {number}"))?);
        for word in &words[..unit.op.operands()] {
            let length = hex_digits(word).len();
            lengths = (lengths.0.min(length), lengths.1.max(length));
        }
    }
    ensure!(!cases.is_empty(), "it holds no case");

    // Such operands fit, and would all be subnormal.
    let (format, needed) = (unit.format, digits(unit.format));
    if let (length @ (4 | 8 | 16), longest) = lengths
        && length == longest
        && length < needed
    {
        bail!(
            "every operand has {length} digits, but {format} has {needed}; \
             give the --format of the file, or write leading zeros"
        );
    }
    Ok(cases)
}

/// The fields of a line, without its comment.
fn words(line: &str) -> Vec<&str> {
    let data = ["#", "//"].iter().fold(line, |rest, mark| rest.split(mark).next().unwrap_or(""));
    let separates = |c: char| c.is_whitespace() || matches!(c, ',' | ';' | '|' | '"');
    data.split(separates).filter(|word| !word.is_empty()).collect()
}

/// Whether these are the operands' names, which happen to be hex too.
fn is_header(words: &[&str]) -> bool {
    words.iter().zip(["a", "b"]).all(|(word, name)| word.eq_ignore_ascii_case(name))
}

fn case(words: &[&str], FloatUnit { op, format, .. }: FloatUnit, number: usize) -> Result<Case> {
    let values: Vec<u128> = words.iter().map(|word| hex(word)).collect::<Result<_>>()?;
    let count = op.operands();
    ensure!(
        [count, count + 2].contains(&values.len()),
        "--op {} takes {count} columns, or {} with a result and flags, not {}",
        name(op),
        count + 2,
        values.len(),
    );
    let fits = |value: u128, width| 128 - value.leading_zeros() as usize <= width;
    for (word, &value) in words.iter().zip(&values).take(count + 1) {
        let width = format.width();
        ensure!(
            fits(value, width),
            "{word:.40} is wider than the {width} bits of --format {format}"
        );
    }
    let expected = match values[count..] {
        [result, flags] => {
            ensure!(fits(flags, FLAG_BITS), "the last column holds flags, 00 to 1F, not {flags:X}");
            Some((result, flags as u8))
        }
        _ => None,
    };
    let mut operands = [0; 3];
    operands[..count].copy_from_slice(&values[..count]);
    Ok(Case { number, operands, expected })
}

fn hex_digits(word: &str) -> String {
    word.strip_prefix("0x").or(word.strip_prefix("0X")).unwrap_or(word).replace('_', "")
}

fn hex(word: &str) -> Result<u128> {
    let digits = hex_digits(word);
    u128::from_str_radix(&digits, 16).ok().filter(|_| !digits.starts_with('+')).with_context(|| {
        let start: String = word.chars().take(40).collect();
        format!(
            "{start:?} is no hex number of up to 128 bits; \
             write encodings such as 3F800000, and put # before other text"
        )
    })
}
