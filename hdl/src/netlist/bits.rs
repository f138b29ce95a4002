//! Values of any width.

use std::fmt;

/// A fixed number of bits: a constant in a netlist, or a value in a simulation.
///
/// ```
/// # use cyclane_hdl::Bits;
/// let wide = Bits::from_hex(72, "80000000000000002a").unwrap();
/// assert_eq!((wide.limbs(), wide.bit(71), wide.to_u64()), (&[42, 0x80][..], true, None));
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Bits {
    width: usize,
    limbs: Vec<u64>,
}

impl Bits {
    /// The low `width` bits of `limbs`, least significant limb first. Missing limbs are zero.
    pub fn new(width: usize, limbs: impl IntoIterator<Item = u64>) -> Self {
        let padded = limbs.into_iter().chain(std::iter::repeat(0));
        let mut limbs: Vec<u64> = padded.take(width.div_ceil(64)).collect();
        if let Some(last) = limbs.last_mut() {
            *last &= u64::MAX >> (width.wrapping_neg() % 64);
        }
        Self { width, limbs }
    }

    /// `width` zeros.
    pub fn zero(width: usize) -> Self {
        Self::new(width, [])
    }

    /// `width` ones.
    pub fn ones(width: usize) -> Self {
        Self::new(width, std::iter::repeat(u64::MAX))
    }

    /// The number of bits.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The bits in groups of 64, least significant first. Bits past the width are zero.
    pub fn limbs(&self) -> &[u64] {
        &self.limbs
    }

    /// Bit `index`, or false past the width.
    pub fn bit(&self, index: usize) -> bool {
        self.limbs.get(index / 64).is_some_and(|limb| limb >> (index % 64) & 1 == 1)
    }

    /// Whether no bit is set.
    pub fn is_zero(&self) -> bool {
        self.limbs.iter().all(|&limb| limb == 0)
    }

    /// The value as an unsigned integer, if it fits.
    pub fn to_u64(&self) -> Option<u64> {
        let fits = self.limbs.iter().skip(1).all(|&limb| limb == 0);
        fits.then(|| self.limbs.first().copied().unwrap_or(0))
    }

    /// Reads hexadecimal digits, if that is all `digits` holds and the value fits `width`.
    pub fn from_hex(width: usize, digits: &str) -> Option<Self> {
        let nibbles: Vec<u32> =
            digits.chars().rev().map(|digit| digit.to_digit(16)).collect::<Option<_>>()?;
        let bit = |index: usize| nibbles.get(index / 4).is_some_and(|n| n >> (index % 4) & 1 == 1);
        let fits = !nibbles.is_empty() && !(width..4 * nibbles.len()).any(bit);
        fits.then(|| Self::from_fn(width, bit))
    }

    /// A value whose bit `i` is `bit(i)`.
    pub fn from_fn(width: usize, bit: impl Fn(usize) -> bool) -> Self {
        let mut bits = Self::zero(width);
        for index in (0..width).filter(|&index| bit(index)) {
            bits.limbs[index / 64] |= 1 << (index % 64);
        }
        bits
    }
}

/// Prints every digit, leading zeros included.
impl fmt::LowerHex for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, limb) in self.limbs.iter().enumerate().rev() {
            let digits = (self.width - 64 * index).min(64).div_ceil(4);
            write!(f, "{limb:0digits$x}")?;
        }
        Ok(())
    }
}

impl fmt::Debug for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}'h{self:x}", self.width)
    }
}

/// The number of bits that hold every unsigned value up to `largest`; at least one.
pub const fn width_for(largest: usize) -> usize {
    (usize::BITS - (largest | 1).leading_zeros()) as usize
}
