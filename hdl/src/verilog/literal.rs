//! Numbers and strings as Verilog literals.

use crate::netlist::Bits;

/// The most bits in one number. Icarus reads no token of 16 KiB.
const WIDEST_NUMBER: usize = 4_096;

/// `value` as a sized Verilog number.
pub fn literal(value: &Bits, signed: bool) -> String {
    let (width, sign) = (value.width(), if signed { "s" } else { "" });
    match value.to_u64() {
        Some(bit) if width == 1 => format!("1'{sign}b{bit}"),
        Some(small) if small < 10_000 && !(signed && value.bit(width - 1)) => {
            format!("{width}'{sign}d{small}")
        }
        _ if width <= WIDEST_NUMBER => format!("{width}'{sign}h{value:x}"),
        _ => {
            let piece = |(index, limbs): (usize, &[u64])| {
                let width = WIDEST_NUMBER.min(width - index * WIDEST_NUMBER);
                literal(&Bits::new(width, limbs.iter().copied()), false)
            };
            let pieces = value.limbs().chunks(WIDEST_NUMBER / 64).enumerate().rev().map(piece);
            let joined = format!("{{{}}}", Vec::from_iter(pieces).join(",\n        "));
            if signed { format!("$signed({joined})") } else { joined }
        }
    }
}

pub(super) fn number(width: usize, value: usize) -> String {
    literal(&Bits::new(width, [value as u64]), false)
}

/// The user's `text` as a string literal, which is safe inside a comment or an attribute too.
pub fn quoted(text: &str) -> String {
    quoted_bytes(text.as_bytes())
}

pub(super) fn quoted_bytes(text: &[u8]) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' | b'*' | b'`' | 0..b' ' | 0x7f.. => format!("\\{byte:03o}"),
        _ => char::from(byte).to_string(),
    };
    format!("\"{}\"", text.iter().copied().map(escape).collect::<String>())
}
