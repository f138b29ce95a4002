//! Signals in RTLIL: parts of wires and constants, side by side.

use std::fmt;
use std::ops::Range;

use super::text::Widths;

#[derive(Clone)]
pub enum Chunk {
    Wire {
        name: String,
        bits: Range<usize>,
    },
    /// Its digits, the most significant first. A `-` in a pattern matches anything.
    Constant(String),
}

impl Chunk {
    pub fn width(&self) -> usize {
        match self {
            Self::Wire { bits, .. } => bits.len(),
            Self::Constant(digits) => digits.len(),
        }
    }

    pub fn wire(&self) -> Option<&str> {
        if let Self::Wire { name, .. } = self { Some(name) } else { None }
    }

    /// Cuts off its `count` most significant bits, and returns them.
    fn take(&mut self, count: usize) -> Self {
        match self {
            Self::Wire { name, bits } => {
                bits.end -= count;
                Self::Wire { name: name.clone(), bits: bits.end..bits.end + count }
            }
            Self::Constant(digits) => Self::Constant(digits.drain(..count).collect()),
        }
    }
}

impl fmt::Display for Chunk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Wire { name, bits } => write!(f, "{name} [{}:{}]", bits.end - 1, bits.start),
            Self::Constant(digits) => write!(f, "{}'{digits}", digits.len()),
        }
    }
}

/// The target and the value of an `assign`, an `update` or a `connect`.
pub fn two_signals(text: &str) -> (&str, &str) {
    let last = if text.starts_with('{') { text.find(" }").map(|at| at + 1) } else { Some(0) };
    let end = |from: usize| text[from..].find(' ').map_or(text.len(), |at| from + at);
    let middle = end(last.unwrap_or(0));
    let (target, value) =
        text.split_at(if text[middle..].starts_with(" [") { end(middle + 1) } else { middle });
    (target, value.trim_start())
}

/// The chunks of a signal, the most significant first.
pub fn chunks(text: &str, widths: &Widths) -> Vec<Chunk> {
    let mut all = Vec::new();
    for word in text.split(' ').filter(|word| !matches!(*word, "" | "{" | "}")) {
        if let (Some(range), Some(Chunk::Wire { bits, .. })) =
            (word.strip_prefix('['), all.last_mut())
        {
            let mut ends = range.trim_end_matches(']').split(':').flat_map(str::parse::<usize>);
            let high = ends.next().unwrap_or(0);
            *bits = ends.next().unwrap_or(high)..high + 1;
        } else if let Some(&width) = widths.get(word) {
            all.push(Chunk::Wire { name: word.to_owned(), bits: 0..width });
        } else if let Some((width, digits)) = word.split_once('\'') {
            // One `x` stands for a constant that has nothing else.
            let digits = digits.trim_start_matches('s');
            let repeats = if digits == "x" { width.parse().unwrap_or(1) } else { 1 };
            all.push(Chunk::Constant(digits.repeat(repeats)));
        } else {
            all.push(Chunk::Constant(format!("{:032b}", word.parse::<i32>().unwrap_or(0))));
        }
    }
    all.retain(|chunk| chunk.width() > 0);
    all
}

/// The digit of each bit, the most significant first, with a `?` for that of a wire.
pub fn digits(chunks: &[Chunk]) -> Vec<u8> {
    let of_chunk = |chunk: &Chunk| match chunk {
        Chunk::Wire { bits, .. } => vec![b'?'; bits.len()],
        Chunk::Constant(digits) => digits.clone().into_bytes(),
    };
    chunks.iter().flat_map(of_chunk).collect()
}

/// Each chunk of `targets`, with the text of the bits of `values` that stand beside it.
pub fn paired(targets: Vec<Chunk>, mut values: Vec<Chunk>) -> Vec<(Chunk, String)> {
    values.reverse();
    let pair = |target: Chunk| {
        let (mut text, mut missing) = ("{".to_owned(), target.width());
        while let Some(next) = values.last_mut().filter(|_| missing > 0) {
            let part = next.take(missing.min(next.width()));
            missing -= part.width();
            text += &format!(" {part}");
            values.pop_if(|rest| rest.width() == 0);
        }
        (target, text + " }")
    };
    targets.into_iter().map(pair).collect()
}
