//! Users' arrays, as NumPy `.npy` files.
//!
//! Reading takes two steps, so that a design can refuse a shape before any data is loaded:
//!
//! ```
//! use cyclane_accel::data::npy::{self, Reader};
//! use ndarray::{Ix2, array};
//! use num_complex::Complex64;
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("x.npy");
//! npy::write(std::fs::File::create(&path)?, array![[1.0_f32, 2.0, 3.0]].view())?;
//!
//! let file = Reader::<Ix2>::open(&path)?;
//! assert_eq!(file.dim(), (1, 3));
//! assert_eq!(file.complex()?[[0, 2]], Complex64::new(3.0, 0.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod dtype;
mod error;
mod header;

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use ndarray::{Array, ArrayView, Dimension, ShapeBuilder};
use num_complex::Complex64;

pub use dtype::{Dtype, Element};
use error::Cause;
pub use error::{Error, MAX_ELEMENTS};
use header::{Header, read_up_to};

/// The elements read at a time. Memory grows with the data that arrives, whatever a header claims.
const BLOCK: usize = 1 << 12;

/// An open `.npy` file of rank `D`, whose header has been checked.
///
/// It may be in C or Fortran order and of either endianness, and hold integers of 8 to 64 bits,
/// floats of 16 to 64 bits, or complex numbers of 64 or 128 bits. A pipe serves as well as a file.
#[derive(Debug)]
pub struct Reader<D, R = File> {
    path: PathBuf,
    file: R,
    header: Header<D>,
}

impl<D: Dimension> Reader<D> {
    /// Opens `path` and reads its header.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::new(File::open(path).map_err(|error| Error::new(path, error.into()))?, path)
    }
}

impl<D: Dimension, R: Read> Reader<D, R> {
    /// Reads the header from `file`, which errors call `path`.
    pub fn new(mut file: R, path: &Path) -> Result<Self, Error> {
        let header = Header::read(&mut file).map_err(|cause| Error::new(path, cause))?;
        Ok(Self { path: path.into(), file, header })
    }

    /// The bytes in an element.
    pub fn element_bytes(&self) -> usize {
        self.header.dtype.size()
    }

    /// The length of each axis.
    pub fn dim(&self) -> D::Pattern {
        self.header.shape.clone().into_pattern()
    }

    /// Reads the array as complex numbers.
    pub fn complex(mut self) -> Result<Array<Complex64, D>, Error> {
        self.read(Ok).map_err(|cause| Error::new(&self.path, cause))
    }

    /// Reads the array as real numbers. Complex types pass if no value has an imaginary part.
    pub fn floats(mut self) -> Result<Array<f64, D>, Error> {
        let real = |value: Complex64| match value {
            Complex64 { re, im: 0.0 } => Ok(re),
            _ => Err(Cause::NotReal(value.to_string())),
        };
        self.read(real).map_err(|cause| Error::new(&self.path, cause))
    }

    /// Reads the array as integers. Other types pass if every value is a whole number.
    pub fn integers(mut self) -> Result<Array<i64, D>, Error> {
        self.read(integer).map_err(|cause| Error::new(&self.path, cause))
    }

    fn read<T>(
        &mut self,
        convert: impl Fn(Complex64) -> Result<T, Cause>,
    ) -> Result<Array<T, D>, Cause> {
        let Header { dtype, shape, fortran_order } = &self.header;
        let expected = shape.size();
        let mut elements = Vec::new();
        while elements.len() < expected {
            let count = BLOCK.min(expected - elements.len());
            let bytes = read_up_to(&mut self.file, count * dtype.size())?;
            if bytes.len() < count * dtype.size() {
                let found = elements.len() + bytes.len() / dtype.size();
                return Err(Cause::Truncated { found, expected });
            }
            for value in dtype.decode(&bytes) {
                elements.push(convert(value)?);
            }
        }
        if !read_up_to(&mut self.file, 1)?.is_empty() {
            return Err(Cause::TrailingData);
        }
        let shape = shape.clone().set_f(*fortran_order);
        Ok(Array::from_shape_vec(shape, elements).expect("the loop read the whole shape"))
    }
}

/// Writes `array` in its own element type: `Complex64` becomes NumPy's `complex128`.
pub fn write<T: Element, D: Dimension>(out: impl Write, array: ArrayView<T, D>) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    let fortran_order = !array.is_standard_layout() && array.t().is_standard_layout();
    out.write_all(&header::encode(T::DESCRIPTOR, fortran_order, array.shape()))?;
    let in_order = if fortran_order { array.reversed_axes() } else { array };
    in_order.iter().try_for_each(|element| out.write_all(element.bytes().as_ref()))?;
    out.flush()
}

fn integer(value: Complex64) -> Result<i64, Cause> {
    /// From here on, the passage through `f64` may have rounded an integer.
    const INEXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    match value {
        Complex64 { re, im: 0.0 } if re.abs() >= INEXACT => Err(Cause::HugeInteger(re)),
        Complex64 { re, im: 0.0 } if re.fract() == 0.0 => Ok(re as i64),
        Complex64 { re, im: 0.0 } => Err(Cause::NotWhole(format!("{re:?}"))),
        _ => Err(Cause::NotWhole(value.to_string())),
    }
}
