//! Works out the dividers with which a PLL gives some clocks exactly.

use std::ops::RangeInclusive;

use cyclane_hdl::netlist::Waveform;

/// What one kind of PLL can do, in the slowest speed grade.
pub struct Limits {
    /// The MHz of the reference, after the input divider.
    pub detector: RangeInclusive<f64>,
    /// The MHz of the oscillator, which every output divides.
    pub oscillator: RangeInclusive<f64>,
    pub input_divider: u64,
    pub multiplier: RangeInclusive<u64>,
    /// Whether the multiplier has steps of an eighth.
    pub is_fractional: bool,
    pub output_divider: u64,
    /// The latest that an output can be, in eighths of the oscillator's period.
    pub delay: fn(divider: u64) -> u64,
    pub outputs: usize,
}

/// The oscillator runs at the reference's rate, times `eighths / 8`, over `input`.
pub struct Dividers {
    pub input: u64,
    pub eighths: u64,
    pub outputs: Vec<OutputDivider>,
}

pub struct OutputDivider {
    pub divider: u64,
    /// In eighths of the oscillator's period.
    pub delay: u64,
}

impl Limits {
    /// The dividers with the least jitter: a whole multiplier, then the least input divider, and
    /// then the fastest oscillator. If there are none, it says what the PLL can do.
    pub fn solve(&self, mhz: f64, clocks: &[Waveform]) -> Result<Dividers, String> {
        if clocks.len() > self.outputs {
            return Err(format!("it has {} outputs", self.outputs));
        }
        let (least, most) = (8 * self.multiplier.start(), 8 * self.multiplier.end());
        for step in if self.is_fractional { &[8, 1][..] } else { &[8] } {
            for input in 1..=self.input_divider {
                let mut all = (least..=most).rev().step_by(*step);
                if let Some(found) = all.find_map(|own| self.attempt(mhz, input, own, clocks)) {
                    return Ok(found);
                }
            }
        }
        Err(format!(
            "it divides the reference to at least {} MHz, and multiplies that to between {} and {} \
             MHz; each output divides this by 1 to {}, and is late by whole eighths of its period",
            self.detector.start(),
            self.oscillator.start(),
            self.oscillator.end(),
            self.output_divider
        ))
    }

    fn attempt(&self, mhz: f64, input: u64, eighths: u64, clocks: &[Waveform]) -> Option<Dividers> {
        // A rate comes from a period in whole femtoseconds, so it may just miss a bound.
        let rounded = |rate: f64| (rate * 1e2).round() / 1e2;
        let detector = mhz / input as f64;
        if !self.detector.contains(&rounded(detector))
            || !self.oscillator.contains(&rounded(detector * eighths as f64 / 8.0))
        {
            return None;
        }
        let output = |clock: &Waveform| {
            let in_eighths = |ticks: u64| {
                let [top, bottom] = [(ticks, eighths), (clock.reference, input)]
                    .map(|(a, b)| u128::from(a) * u128::from(b));
                u64::try_from(top / bottom).ok().filter(|_| top.is_multiple_of(bottom))
            };
            let divider = in_eighths(clock.period).filter(|own| own.is_multiple_of(8))? / 8;
            let delay = in_eighths(clock.delay)?;
            (divider <= self.output_divider && delay <= (self.delay)(divider))
                .then_some(OutputDivider { divider, delay })
        };
        Some(Dividers {
            input,
            eighths,
            outputs: clocks.iter().map(output).collect::<Option<_>>()?,
        })
    }
}
