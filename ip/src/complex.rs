//! Complex arithmetic over any hardware number.

use std::ops::{Add, Mul, Neg, Sub};

use cyclane_hdl::prelude::*;

use crate::operators::operators;

/// A complex number. A sum takes two adders, and a product four multipliers and two adders.
#[derive(Bundle, Clone, Copy, Debug)]
pub struct Complex<T> {
    /// The real part.
    pub re: T,
    /// The imaginary part.
    pub im: T,
}

impl<T: Copy> Complex<T> {
    /// Both parts equal to `part`: with a zero, the type of a port or a register.
    pub fn splat(part: T) -> Self {
        Self { re: part, im: part }
    }

    /// The product with a real number.
    #[track_caller]
    pub fn scale(self, factor: T) -> Self
    where
        T: Mul<Output = T>,
    {
        Self { re: self.re * factor, im: self.im * factor }
    }

    /// The complex conjugate.
    #[track_caller]
    pub fn conj(self) -> Self
    where
        T: Neg<Output = T>,
    {
        Self { re: self.re, im: -self.im }
    }
}

operators! {
    impl Neg::neg(a) for Complex<T> = Self { re: -a.re, im: -a.im };
    impl Add::add(a, b) for Complex<T> = Self { re: a.re + b.re, im: a.im + b.im };
    impl Sub::sub(a, b) for Complex<T> = Self { re: a.re - b.re, im: a.im - b.im };
}

impl<T: Bundle + Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T>> Mul for Complex<T> {
    type Output = Self;

    #[hardware]
    #[track_caller]
    fn mul(self, other: Self) -> Self {
        let re_re = self.re * other.re;
        let im_im = self.im * other.im;
        let re_im = self.re * other.im;
        let im_re = self.im * other.re;
        Self { re: re_re - im_im, im: re_im + im_re }
    }
}
