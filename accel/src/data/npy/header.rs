//! The header of a `.npy` file, checked so that nothing after it can overflow or run away.

use std::io::Read;

use ndarray::{Dimension, IxDyn};
use ndarray_npy::npy::header::Header as RawHeader;

use super::dtype::Dtype;
use super::{Cause, MAX_ELEMENTS, read_up_to};

/// The longest header text, which is NumPy's own limit.
const MAX_TEXT: usize = 10_000;

#[derive(Debug)]
pub(super) struct Header<D> {
    pub dtype: Dtype,
    pub shape: D,
    pub fortran_order: bool,
}

impl<D: Dimension> Header<D> {
    /// Reads the header, and leaves `input` at the first element.
    pub fn read(input: &mut impl Read) -> Result<Self, Cause> {
        let raw = read_raw(input)?;
        let descriptor = &raw.type_descriptor;
        let dtype = descriptor.as_string().and_then(|text| Dtype::parse(text));
        let dtype = dtype.ok_or_else(|| Cause::Dtype(descriptor.to_string()))?;

        // An empty axis must not hide absurd ones beside it.
        let mut axes = raw.shape.iter().filter(|&&length| length > 0);
        let size = axes.try_fold(1_usize, |size, &length| size.checked_mul(length));
        if size.is_none_or(|size| size > MAX_ELEMENTS) {
            return Err(Cause::TooLarge(raw.shape));
        }
        let shape = D::from_dimension(&IxDyn(&raw.shape))
            .ok_or(Cause::Rank { shape: raw.shape, expected: D::NDIM.unwrap_or_default() })?;
        let fortran_order = raw.layout.is_fortran();
        Ok(Self { dtype, shape, fortran_order })
    }
}

/// Hands the header to `ndarray_npy` once it is known to be short and flat. That parser allocates
/// whatever length a file claims, and takes exponential time over nested brackets.
fn read_raw(input: &mut impl Read) -> Result<RawHeader, Cause> {
    let magic = read_up_to(&mut *input, 8)?;
    let length_bytes = match magic[..] {
        [0x93, b'N', b'U', b'M', b'P', b'Y', 1, _] => 2,
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => 4,
        [b'P', b'K', 3, 4, ..] => return Err(Cause::Npz),
        _ => return Err(Cause::NotNpy),
    };
    let length = read_up_to(&mut *input, length_bytes)?;
    let text_bytes = length.iter().rfold(0, |sum, &byte| sum << 8 | usize::from(byte));
    if text_bytes > MAX_TEXT {
        return Err(Cause::DamagedHeader);
    }
    let text = read_up_to(input, text_bytes)?;
    if text.windows(2).any(|pair| pair == b"[(") {
        return Err(Cause::Records);
    }
    // The dictionary, the shape, and the unit of a dtype such as `M8[ns]`.
    if text.iter().filter(|byte| b"{([".contains(byte)).count() > 3 {
        return Err(Cause::DamagedHeader);
    }
    let bytes = [magic, length, text].concat();
    RawHeader::from_reader(&mut &bytes[..]).map_err(|_| Cause::DamagedHeader)
}
