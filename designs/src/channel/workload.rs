//! The data of one run.

mod response;
mod shape;

use std::path::Path;

use cyclane_accel::data::npy::Reader;
use ndarray::{Array, Array2, Array4, ArrayView2, ArrayView4, Dimension};
use ndarray::{IntoDimension, Ix1, Ix2, Ix4};
use num_complex::Complex64;

pub use self::shape::Needs;
pub(super) use self::shape::{Shape, check_elements};
use super::error::Error;
use super::limits::MAX_DELAY;
use super::model::rays::Tap;

/// The samples to send and the channel to send them through.
///
/// Its arrays agree with one another, are within the limits, hold only finite values and lie in C
/// order.
#[derive(Clone, Debug, PartialEq)]
pub struct Workload {
    shape: Shape,
    input: Array2<Complex64>,
    delays: Vec<usize>,
    coefficients: Array4<Complex64>,
    /// The rays whose sums are the coefficients, if those came from a model.
    rays: Option<Vec<Tap>>,
}

impl Workload {
    /// Checks the arrays, which cover all `slots` and have the shapes given at
    /// [`input`](Self::input), [`delays`](Self::delays) and [`coefficients`](Self::coefficients).
    pub fn new(
        input: Array2<Complex64>,
        delays: &[i64],
        coefficients: Array4<Complex64>,
        slots: usize,
    ) -> Result<Self, Error> {
        Ok(Self {
            shape: Shape::of_arrays(input.dim(), delays.len(), coefficients.dim(), slots)?,
            delays: checked_delays(delays)?,
            input: checked_values("input", input)?,
            coefficients: checked_values("coefficients", coefficients)?,
            rays: None,
        })
    }

    pub(super) fn with_rays(
        input: Array2<Complex64>,
        coefficients: Array4<Complex64>,
        taps: Vec<Tap>,
        slots: usize,
    ) -> Result<Self, Error> {
        let delays: Vec<i64> = taps.iter().map(|tap| tap.whole_delay() as i64).collect();
        Ok(Self { rays: Some(taps), ..Self::new(input, &delays, coefficients, slots)? })
    }

    /// Reads the arrays of [`new`](Self::new) from `.npy` files. The shapes are checked before any
    /// data is loaded.
    pub fn read(
        input: impl AsRef<Path>,
        delays: impl AsRef<Path>,
        coefficients: impl AsRef<Path>,
        slots: usize,
    ) -> Result<Self, Error> {
        Self::read_with(input.as_ref(), None, delays.as_ref(), coefficients.as_ref(), slots)
    }

    /// As [`read`](Self::read), where the samples of `input` may have been `loaded` already.
    pub(super) fn read_with(
        input: &Path,
        loaded: Option<Array2<Complex64>>,
        delays: &Path,
        coefficients: &Path,
        slots: usize,
    ) -> Result<Self, Error> {
        let (dim, load): (_, Box<dyn FnOnce() -> _>) = match loaded {
            Some(samples) => (samples.dim(), Box::new(|| Ok(samples))),
            None => {
                let file = open::<Ix2>(input, "the input: tx × samples")?;
                (file.dim(), Box::new(|| file.complex()))
            }
        };
        let name_files = |cause| Error::InFiles {
            cause: Box::new(cause),
            input: input.into(),
            delays: delays.into(),
            coefficients: coefficients.into(),
        };
        let delays = open::<Ix1>(delays, "the delays: one for each tap")?;
        let coefficients = open::<Ix4>(coefficients, "the coefficients: rx × tx × taps × knots")?;
        Shape::of_arrays(dim, delays.dim(), coefficients.dim(), slots).map_err(name_files)?;

        let delays = delays.integers()?.to_vec();
        Self::new(load()?, &delays, coefficients.complex()?, slots).map_err(name_files)
    }

    /// The number of receive antennas.
    pub fn rx(&self) -> usize {
        self.shape.rx
    }

    /// The number of transmit antennas.
    pub fn tx(&self) -> usize {
        self.shape.tx
    }

    /// The number of taps between each pair of antennas.
    pub fn taps(&self) -> usize {
        self.shape.taps
    }

    /// The number of slots.
    pub fn slots(&self) -> usize {
        self.shape.slots
    }

    /// S, the number of samples in a slot.
    pub fn samples(&self) -> usize {
        self.shape.samples
    }

    /// K, the number of knots in a slot, from 2 to S + 1. Its last is the next slot's first.
    pub fn knots(&self) -> usize {
        self.shape.knots
    }

    /// L = ⌈S / (K − 1)⌉, the number of samples from one knot to the next.
    ///
    /// Unless K − 1 divides S, a slot ends early: its last segment is short, and whole segments
    /// after that one may go unused.
    pub fn segment(&self) -> usize {
        self.shape.segment()
    }

    /// The samples to send: tx × (slots · S).
    pub fn input(&self) -> ArrayView2<'_, Complex64> {
        self.input.view()
    }

    /// The delay of each tap, in samples. Delays may be unsorted, equal or zero.
    pub fn delays(&self) -> &[usize] {
        &self.delays
    }

    /// The channel at each knot: rx × tx × taps × (slots · (K − 1) + 1).
    pub fn coefficients(&self) -> ArrayView4<'_, Complex64> {
        self.coefficients.view()
    }

    /// The gain of a tap between a pair of antennas at the start of a `segment`, counted over all slots,
    /// and its change from one sample to the next.
    pub(super) fn start_and_slope(&self, [rx, tx, tap, segment]: [usize; 4]) -> [Complex64; 2] {
        let [start, end] =
            [segment, segment + 1].map(|knot| self.coefficients[[rx, tx, tap, knot]]);
        [start, (end - start) / self.segment() as f64]
    }

    /// The longest of the delays.
    pub fn longest_delay(&self) -> usize {
        self.delays.iter().copied().max().unwrap_or(0)
    }

    /// What a kernel must have room for.
    pub fn needs(&self) -> Needs {
        self.shape.needs(self.longest_delay(), self.rays_in_a_tap())
    }

    /// The most rays in a tap, if the channel came from a [`Scenario`](super::Scenario).
    pub fn rays_in_a_tap(&self) -> Option<usize> {
        self.rays()?.iter().map(|tap| tap.rays.len()).max()
    }

    pub(super) fn rays(&self) -> Option<&[Tap]> {
        self.rays.as_deref()
    }
}

fn open<D: Dimension>(path: &Path, contents: &'static str) -> Result<Reader<D>, Error> {
    Reader::open(path).map_err(|cause| Error::Open { cause, contents })
}

fn checked_delays(delays: &[i64]) -> Result<Vec<usize>, Error> {
    let check = |(index, &value)| match usize::try_from(value) {
        Ok(delay @ 0..=MAX_DELAY) => Ok(delay),
        _ => Err(Error::Delay { index, value }),
    };
    delays.iter().enumerate().map(check).collect()
}

/// `values` in C order, if all are finite. An array that is already in that order is not copied.
fn checked_values<D: Dimension>(
    array: &'static str,
    values: Array<Complex64, D>,
) -> Result<Array<Complex64, D>, Error> {
    if let Some((index, &value)) = values.indexed_iter().find(|(_, value)| !value.is_finite()) {
        let index = index.into_dimension().as_array_view().to_vec();
        return Err(Error::NotFinite { array, index, value });
    }
    if values.is_standard_layout() {
        Ok(values)
    } else {
        Ok(values.as_standard_layout().into_owned())
    }
}
