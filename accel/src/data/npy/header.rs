//! The header of a `.npy` file, checked so that nothing after it can overflow or run away.

use std::io::Read;

use ndarray::{Dimension, IxDyn};
use serde_json::Value;

use super::dtype::Dtype;
use super::error::{Cause, MAX_ELEMENTS};

const MAGIC: &[u8] = b"\x93NUMPY";
/// The longest header text, which is NumPy's own limit.
const MAX_TEXT: usize = 10_000;
/// What turns the header's Python literal into JSON, once it has no spaces.
const TO_JSON: [(&str, &str); 7] = [
    ("'", "\""),
    ("(", "["),
    (")", "]"),
    (",]", "]"),
    (",}", "}"),
    ("True", "true"),
    ("False", "false"),
];

#[derive(Debug)]
pub(super) struct Header<D> {
    pub dtype: Dtype,
    pub shape: D,
    pub fortran_order: bool,
}

impl<D: Dimension> Header<D> {
    /// Reads the header, and leaves `input` at the first element.
    pub fn read(input: &mut impl Read) -> Result<Self, Cause> {
        let length_bytes = match read_up_to(&mut *input, 8)?.split_at_checked(MAGIC.len()) {
            Some((MAGIC, [1, _])) => 2,
            Some((MAGIC, _)) => 4,
            Some(([b'P', b'K', 3, 4, ..], _)) => return Err(Cause::Npz),
            _ => return Err(Cause::NotNpy),
        };
        let length = read_up_to(&mut *input, length_bytes)?;
        let length = length.iter().rfold(0, |sum, &byte| sum << 8 | usize::from(byte));
        let text = read_up_to(input, length.min(MAX_TEXT))?;
        let fields = parse(&text).filter(|_| text.len() == length);
        let (descriptor, fortran_order, shape) = fields.ok_or(Cause::DamagedHeader)?;
        let descriptor = descriptor.as_str().ok_or(Cause::Records)?;
        let dtype = Dtype::parse(descriptor).ok_or_else(|| Cause::Dtype(descriptor.into()))?;

        // An empty axis must not hide absurd ones beside it.
        let mut axes = shape.iter().filter(|&&length| length > 0);
        let size = axes.try_fold(1_usize, |size, &length| size.checked_mul(length));
        if size.is_none_or(|size| size > MAX_ELEMENTS) {
            return Err(Cause::TooLarge(shape));
        }
        let shape = D::from_dimension(&IxDyn(&shape))
            .ok_or(Cause::Rank { shape, expected: D::NDIM.unwrap_or_default() })?;
        Ok(Self { dtype, shape, fortran_order })
    }
}

fn parse(text: &[u8]) -> Option<(Value, bool, Vec<usize>)> {
    let text = String::from_iter(text.iter().map(|&byte| char::from(byte)).filter(|&c| c != ' '));
    let json = TO_JSON.iter().fold(text, |text, (python, json)| text.replace(python, json));
    let fields: Value = serde_json::from_str(&json).ok()?;
    let shape = serde_json::from_value(fields["shape"].clone()).ok()?;
    Some((fields.get("descr")?.clone(), fields["fortran_order"].as_bool()?, shape))
}

/// The header of version 1.0, after which the data is aligned to 64 bytes.
pub(super) fn encode(descriptor: &str, fortran_order: bool, shape: &[usize]) -> Vec<u8> {
    let order = if fortran_order { "True" } else { "False" };
    let axes = format!("{shape:?}")
        .replace('[', "(")
        .replace(']', if shape.len() == 1 { ",)" } else { ")" });
    let text = format!("{{'descr': '{descriptor}', 'fortran_order': {order}, 'shape': {axes}}}");
    let length = (text.len() + 12).next_multiple_of(64) - 10;
    let text = format!("{text:0$}\n", length - 1);
    [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), text.as_bytes()].concat()
}

/// The next `count` bytes, or as many as are left.
pub(super) fn read_up_to(input: impl Read, count: usize) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(count);
    input.take(count as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}
