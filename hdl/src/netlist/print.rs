//! The text that a check prints, as Verilog's `$display` describes it.

/// A part of that text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Piece {
    /// These bytes.
    Text(Vec<u8>),
    /// The path of the instance, from the top's name on.
    Path,
    /// A value, by its index into [`Check::shown`](super::Check::shown).
    Value(usize, Format),
    /// The time, as 64 bits, rounded to units of ten to this power of femtoseconds.
    Time(u8, Format),
}

/// How a value is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    /// The notation.
    pub style: Style,
    /// The fewest characters. Without it, there is room for any value of the same shape. With 0
    /// there are no leading zeros.
    pub width: Option<u16>,
    /// What fills the width.
    pub padding: Padding,
}

impl From<Style> for Format {
    fn from(style: Style) -> Self {
        Self { style, width: None, padding: Padding::Spaces }
    }
}

/// The notation of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Style {
    /// `%b`
    Binary,
    /// `%o`
    Octal,
    /// `%d`, with a minus where the value is signed and negative.
    Decimal,
    /// `%h`
    Hexadecimal,
    /// `%c`: the lowest byte.
    Character,
    /// `%s`: the bytes, the most significant first.
    String,
    /// `%t`: decimal, times ten to this power, and 20 characters wide by default.
    Time(u8),
}

/// What fills the width of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Padding {
    /// Spaces before it.
    Spaces,
    /// Zeros before its digits.
    Zeros,
    /// Spaces after it.
    Trailing,
}
