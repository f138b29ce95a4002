//! The numbers that floating-point and fixed-point bits stand for.

use num_bigint::BigUint;

pub(crate) struct Number {
    pub is_negative: bool,
    pub magnitude: Magnitude,
}

pub(crate) enum Magnitude {
    /// So many units of two to this power. A unit is no larger than the step to the next value.
    Finite(BigUint, i64),
    Infinite,
    Nan,
}

/// The low `width` bits of `limbs`.
pub(crate) fn unsigned(limbs: &[u64], width: u32) -> BigUint {
    let bytes: Vec<u8> = limbs.iter().flat_map(|limb| limb.to_le_bytes()).collect();
    let bits = BigUint::from_bytes_le(&bytes);
    if bits.bits() > width.into() { bits & ones(width) } else { bits }
}

fn ones(count: u32) -> BigUint {
    (BigUint::from(1u8) << count) - 1u8
}

impl Number {
    pub fn float(bits: &BigUint, exponent: u32, fraction: u32) -> Self {
        let highest = (1 << exponent) - 1;
        let biased = (bits >> fraction).iter_u32_digits().next().map_or(0, i64::from) & highest;
        let mut units = bits & ones(fraction);
        let magnitude = if biased < highest {
            units.set_bit(fraction.into(), biased > 0);
            Magnitude::Finite(units, biased.max(1) - highest / 2 - i64::from(fraction))
        } else if units == BigUint::ZERO {
            Magnitude::Infinite
        } else {
            Magnitude::Nan
        };
        Self { is_negative: bits.bit((exponent + fraction).into()), magnitude }
    }

    pub fn fixed(bits: &BigUint, width: u32, fraction: i32, signed: bool) -> Self {
        let is_negative = signed && width > 0 && bits.bit(u64::from(width) - 1);
        let units = if is_negative { ones(width) - bits + 1u8 } else { bits.clone() };
        // Counted in ones, an integer keeps all its digits.
        let power = -i64::from(fraction);
        let shift = power.clamp(0, 64);
        Self { is_negative, magnitude: Magnitude::Finite(units << shift, power - shift) }
    }

    /// The number rounded to `f64`: zero or infinite if it is out of range.
    fn real(&self) -> f64 {
        let magnitude = match &self.magnitude {
            Magnitude::Finite(units, power) => {
                let dropped = units.bits().saturating_sub(64);
                let sticky = units.trailing_zeros().is_some_and(|zeros| zeros < dropped);
                let top = (units >> dropped).iter_u64_digits().next().unwrap_or(0);
                scale((top | u64::from(sticky)) as f64, power + dropped as i64)
            }
            Magnitude::Infinite => f64::INFINITY,
            Magnitude::Nan => f64::NAN,
        };
        if self.is_negative { -magnitude } else { magnitude }
    }
}

/// A float as viewers can hold it. Up to 64 bits, nothing is allocated.
#[inline]
pub(crate) fn float_to_real(limbs: &[u64], exponent: u32, fraction: u32) -> f64 {
    match (limbs, exponent, fraction) {
        (&[bits], 11, 52) => f64::from_bits(bits),
        (&[bits], 8, 23) => f32::from_bits(bits as u32).into(),
        (&[bits], ..) => {
            let highest = (1 << exponent) - 1;
            let (biased, units) = ((bits >> fraction) as i64 & highest, bits % (1 << fraction));
            let magnitude = if biased < highest {
                let units = units | u64::from(biased > 0) << fraction;
                scale(units as f64, biased.max(1) - highest / 2 - i64::from(fraction))
            } else if units == 0 {
                f64::INFINITY
            } else {
                f64::NAN
            };
            if bits >> (exponent + fraction) == 1 { -magnitude } else { magnitude }
        }
        _ => Number::float(&unsigned(limbs, u32::MAX), exponent, fraction).real(),
    }
}

/// A fixed-point number as viewers can hold it. Up to 64 bits, nothing is allocated.
pub(crate) fn fixed_to_real(limbs: &[u64], width: u32, fraction: i32, signed: bool) -> f64 {
    let units = match *limbs {
        [bits] if signed => ((bits << (64 - width)) as i64 >> (64 - width)) as f64,
        [bits] => bits as f64,
        _ => return Number::fixed(&unsigned(limbs, width), width, fraction, signed).real(),
    };
    scale(units, -i64::from(fraction))
}

/// `units × 2^power`, rounded once, for an integer `units` of up to 64 bits.
fn scale(units: f64, power: i64) -> f64 {
    // Past these powers every result is zero or infinite. Within them, the first product is exact.
    let power = power.clamp(-1200, 1200);
    let two_to = |power: i64| f64::from_bits(((1023 + power) as u64) << 52);
    units * two_to(power / 2) * two_to(power - power / 2)
}
