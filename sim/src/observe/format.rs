//! Values as `$display` writes them, by clause 21.2.1 of IEEE 1800-2017.

use cyclane_hdl::Bits;
use cyclane_hdl::netlist::{Format, Padding, Style};

/// The default width of `%t`.
const TIME_WIDTH: usize = 20;

pub(super) fn write(out: &mut Vec<u8>, value: &Bits, is_signed: bool, format: Format) {
    let (bits, is_minimal) = (value.width(), format.width == Some(0));
    let is_negative = is_signed && value.bit(bits - 1);
    let digits = |size: usize| {
        let all = groups(value, size).map(|digit| b"0123456789abcdef"[usize::from(digit)]);
        let mut digits = Vec::from_iter(all.skip_while(|&digit| is_minimal && digit == b'0'));
        digits.resize(digits.len().max(1), b'0');
        digits
    };
    let (text, natural_width) = match format.style {
        Style::Binary => (digits(1), 0),
        Style::Octal => (digits(3), 0),
        Style::Hexadecimal => (digits(4), 0),
        Style::Decimal => {
            let magnitude_bits = bits - usize::from(is_signed);
            let most_digits = (magnitude_bits as f64 * std::f64::consts::LOG10_2) as usize + 1;
            (decimal(value, is_negative), most_digits + usize::from(is_signed))
        }
        Style::Time(power) => {
            let mut text = decimal(value, is_negative);
            text.resize(text.len() + if value.is_zero() { 0 } else { power.into() }, b'0');
            (text, TIME_WIDTH)
        }
        Style::Character => (vec![value.limbs()[0] as u8], 0),
        Style::String => {
            let bytes = groups(value, 8).skip_while(|&byte| byte == 0);
            (bytes.map(|byte| if byte == 0 { b' ' } else { byte }).collect(), bits.div_ceil(8))
        }
    };
    let missing = format.width.map_or(natural_width, usize::from).saturating_sub(text.len());
    let (at, filler) = match (format.padding, format.style) {
        (Padding::Trailing, _) => (text.len(), b' '),
        (Padding::Spaces, _) | (_, Style::Character | Style::String) => (0, b' '),
        (Padding::Zeros, _) => (usize::from(text[0] == b'-'), b'0'),
    };
    out.extend(&text[..at]);
    out.resize(out.len() + missing, filler);
    out.extend(&text[at..]);
}

/// The value in groups of `size` bits, the most significant first.
fn groups(value: &Bits, size: usize) -> impl Iterator<Item = u8> {
    let group = move |low| (0..size).map(|bit| u8::from(value.bit(low + bit)) << bit).sum();
    (0..value.width()).step_by(size).rev().map(group)
}

fn decimal(value: &Bits, is_negative: bool) -> Vec<u8> {
    const CHUNK: u128 = 10u128.pow(19);
    let mut carry = true;
    let negated = value.limbs().iter().map(|limb| {
        let sum;
        (sum, carry) = (!limb).overflowing_add(carry.into());
        sum
    });
    let magnitude = if is_negative { Bits::new(value.width(), negated) } else { value.clone() };
    let (mut limbs, mut lower) = (magnitude.limbs().to_vec(), String::new());
    // Long division takes 19 digits at a time.
    while limbs[1..].iter().any(|&limb| limb != 0) {
        let mut remainder = 0;
        for limb in limbs.iter_mut().rev() {
            let dividend = remainder << 64 | u128::from(*limb);
            (*limb, remainder) = ((dividend / CHUNK) as u64, dividend % CHUNK);
        }
        lower.insert_str(0, &format!("{remainder:019}"));
    }
    format!("{}{}{lower}", if is_negative { "-" } else { "" }, limbs[0]).into_bytes()
}
