//! A 5 × 5 Gaussian filter, in integers. An image is an array of channels × rows × columns.

use std::fmt::Debug;

use cyclane_testbench::seeded;
use ndarray::{Array3, ArrayView3};
use rand::Rng;

use super::{Access, Input, Number, Program, Range, Workload};

/// The kernel, in OpenCL C.
pub const SOURCE: &str = include_str!("kernels/gaussian.cl");
/// What [`Program::build`] makes of it, under the name `gaussian.cl`.
pub const IMAGE: &[u8] = include_bytes!("kernels/gaussian.elf");
/// The same kernel for samples of 16 bits.
pub const SOURCE_16: &str = concat!("#define uchar ushort\n", include_str!("kernels/gaussian.cl"));
/// What [`Program::build`] makes of that, under the name `gaussian_16.cl`.
pub const IMAGE_16: &[u8] = include_bytes!("kernels/gaussian_16.elf");

/// What an image may be made of: `u8` or `u16`.
pub trait Sample: Number + Into<u32> + TryFrom<u32, Error: Debug> {
    /// The built kernel that filters these.
    const PROGRAM: &[u8];
}

impl Sample for u8 {
    const PROGRAM: &[u8] = IMAGE;
}

impl Sample for u16 {
    const PROGRAM: &[u8] = IMAGE_16;
}

/// A grey picture of squares, with noise.
pub fn picture(width: usize, height: usize, seed: u64) -> Array3<u8> {
    let mut rng = seeded(seed, "picture");
    Array3::from_shape_fn((1, height, width), |(_, y, x)| {
        ((x / 32 + y / 32) % 2 * 160) as u8 + rng.random_range(0..96)
    })
}

/// The filtered image: binomial weights along the rows and then the columns, and one rounding.
pub fn reference<T: Sample>(image: ArrayView3<T>) -> Array3<T> {
    let pass = |values: Array3<u32>, axis: usize| {
        Array3::from_shape_fn(values.dim(), |(channel, y, x)| {
            let term = |(tap, weight): (usize, u32)| {
                let mut place = [channel, y, x];
                place[axis] = (place[axis] + tap).saturating_sub(2).min(values.shape()[axis] - 1);
                weight * values[place]
            };
            [1, 4, 6, 4, 1].into_iter().enumerate().map(term).sum()
        })
    };
    let mean = |sum| T::try_from((f64::from(sum) / 256.0).round() as u32);
    pass(pass(image.mapv(T::into), 2), 1).mapv(|sum| mean(sum).expect("a mean is in range"))
}

/// A work-item for each pixel of each channel. Its one output has the image's shape.
pub fn workload<T: Sample>(image: ArrayView3<T>) -> Workload {
    let (channels, height, width) = image.dim();
    let values = vec![
        Input::buffer(Access::ReadOnly, &Vec::from_iter(image.iter().copied())),
        Input::Buffer(Access::WriteOnly, vec![0; image.len() * size_of::<T>()]),
        Input::number(height as i32),
    ];
    let kernel = Program::shipped(T::PROGRAM);
    Workload { kernel, values, range: Range::grid(width, channels * height) }
}
