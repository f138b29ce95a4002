//! Numbers, which rust-hdl gives only as text.

use cyclane_hdl::Bits;
use rust_hdl_core::ast::VerilogLiteral;

/// The value of a signal, in `width` bits.
pub fn bits_of(literal: &VerilogLiteral, width: usize) -> Bits {
    from_verilog(&format!("{literal:x}"), width).unwrap_or_else(|| Bits::zero(width))
}

/// The low `width` bits of a literal such as `8'h1f` or `3'b101`.
pub fn from_verilog(text: &str, width: usize) -> Option<Bits> {
    let (size, number) = text.trim().split_once('\'')?;
    size.parse::<usize>().ok()?;
    let (base, digits) = number.split_at_checked(1)?;
    let per_digit = [("h", 4), ("b", 1)].into_iter().find(|&(own, _)| own == base)?.1;
    let digit = |digit: char| digit.to_digit(1 << per_digit);
    let digits: Vec<u32> = digits.chars().rev().map(digit).collect::<Option<_>>()?;
    let bit =
        |at: usize| digits.get(at / per_digit).is_some_and(|d| d >> (at % per_digit) & 1 == 1);
    Some(Bits::from_fn(width, bit))
}

/// A literal of the Rust source, with the number of bits in its type.
pub fn integer_of(literal: &VerilogLiteral) -> Option<(i128, usize)> {
    let text = format!("{literal:x}");
    let (size, digits) = text.split_once("'h")?;
    Some((i128::from_str_radix(digits, 16).ok()?, size.parse().ok()?))
}

/// An integer as Rust writes it: `7`, `0b1_0`, `0xff_usize`.
pub fn from_rust(text: &str) -> Option<i128> {
    let text = text.replace(['_', ' '], "");
    let number = text.split(['u', 'i']).next()?;
    let (digits, radix) = match number.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0o", digits)) => (digits, 8),
        Some(("0b", digits)) => (digits, 2),
        _ => (number, 10),
    };
    i128::from_str_radix(digits, radix).ok()
}
