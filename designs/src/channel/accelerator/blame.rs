//! Which flags are behind the library's errors.

use crate::channel::Error;

/// Puts the flags that `error` is about before it.
pub fn name_flags(error: Error) -> anyhow::Error {
    // The first entry whose words are in the error's subject gives the flags.
    const FLAGS: [(&str, &str); 29] = [
        ("slots, samples or antennas", "--slots, --samples, --rx, --tx"),
        ("slots, knots, taps or antennas", "--slots, --knots, --taps, --rx, --tx"),
        ("antennas in parallel", "--parallel-rx"),
        ("antennas at most", "--max-antennas"),
        ("taps at most", "--max-taps"),
        ("samples at most", "--max-samples"),
        ("knots at most", "--max-knots"),
        ("delay at most", "--max-delay"),
        ("receive antennas", "--rx"),
        ("transmit antennas", "--tx"),
        ("antennas", "--rx, --tx"),
        ("receive", "--rx-correlation"),
        ("transmit", "--tx-correlation"),
        ("sinc", "--sinc"),
        ("taps", "--taps"),
        ("knots", "--knots"),
        ("samples", "--samples, --slots"),
        ("slots", "--slots"),
        ("lanes", "--lanes"),
        ("copies", "--copies"),
        ("outstanding", "--outstanding"),
        ("delay spread", "--delay-spread"),
        ("speed", "--speed"),
        ("carrier", "--carrier"),
        ("sample rate", "--sample-rate"),
        ("heading", "--heading"),
        ("slant", "--rx-slants, --tx-slants"),
        ("spacing", "--rx-spacing, --tx-spacing"),
        ("bearing", "--rx-bearing, --tx-bearing"),
    ];
    let flags = match error {
        Error::Burst(_) => Some("--burst"),
        Error::Format(_) => Some("--format"),
        Error::NeedsCdl(_) | Error::NeedsTdl(_) => Some("--model"),
        Error::UnevenSamples { .. } => Some("--slots"),
        Error::Count { what: subject, .. }
        | Error::Quantity { what: subject, .. }
        | Error::Correlation { end: subject, .. }
        | Error::TooLarge { axes: subject, .. } => {
            FLAGS.iter().find(|(words, _)| subject.contains(words)).map(|&(_, flags)| flags)
        }
        _ => None,
    };
    match flags {
        Some(flags) => anyhow::Error::new(error).context(flags),
        None => error.into(),
    }
}
