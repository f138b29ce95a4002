//! How a host lays out floating-point numbers in a card's memory.

use cyclane_accel::OutOfRange;
use cyclane_accel::job::Failure;
use cyclane_hdl::Bus;
use cyclane_ip::Format;

/// The numbers that are copied at a time.
const PIECE: usize = 1 << 13;

/// The floats of a design, which are little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Single = 4,
    Double = 8,
}

impl Encoding {
    /// Refuses a `format` that the host has no type for.
    pub fn of(format: Format) -> Result<Self, OutOfRange> {
        match format {
            Format::F32 => Ok(Self::Single),
            Format::F64 => Ok(Self::Double),
            _ => Err(OutOfRange::new("format", format, "f64 or f32")),
        }
    }

    /// The bytes of a number.
    pub fn bytes(self) -> usize {
        self as usize
    }

    /// The bits of `value`, unless rounding makes it overflow. The error names its `array`.
    pub fn bits(self, array: &str, value: f64) -> Result<u64, Failure> {
        match self {
            Self::Double => Ok(value.to_bits()),
            _ if (value as f32).is_finite() == value.is_finite() => {
                Ok((value as f32).to_bits().into())
            }
            _ => Err(Failure::input(format!(
                "{value:e} in {array} is too large for f32; scale it down, or use f64"
            ))),
        }
    }

    /// Copies the `numbers` of `array` to the memory at `address`.
    pub fn write(
        self,
        bus: &mut impl Bus,
        mut address: u64,
        array: &str,
        numbers: impl IntoIterator<Item = f64>,
    ) -> Result<(), Failure> {
        let (mut numbers, mut bytes) = (numbers.into_iter().peekable(), Vec::new());
        while numbers.peek().is_some() {
            bytes.clear();
            for value in numbers.by_ref().take(PIECE) {
                bytes.extend(&self.bits(array, value)?.to_le_bytes()[..self.bytes()]);
            }
            bus.write_memory(address, &bytes)?;
            address = address.saturating_add(bytes.len() as u64);
        }
        Ok(())
    }

    /// Fills `numbers` from the memory at `address`.
    pub fn read<'a>(
        self,
        bus: &mut impl Bus,
        mut address: u64,
        numbers: impl IntoIterator<Item = &'a mut f64>,
    ) -> Result<(), Failure> {
        let mut numbers = numbers.into_iter().peekable();
        while numbers.peek().is_some() {
            let piece = Vec::from_iter(numbers.by_ref().take(PIECE));
            let mut bytes = vec![0; piece.len() * self.bytes()];
            bus.read_memory(address, &mut bytes)?;
            address = address.saturating_add(bytes.len() as u64);
            for (number, bytes) in piece.into_iter().zip(bytes.chunks(self.bytes())) {
                *number = match bytes.try_into() {
                    Ok(single) => f32::from_le_bytes(single).into(),
                    Err(_) => f64::from_le_bytes(bytes.try_into().expect("4 bytes or 8")),
                };
            }
        }
        Ok(())
    }
}
