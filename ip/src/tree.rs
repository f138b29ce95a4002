//! Balanced reduction.

use std::ops::{Add, Mul};

use cyclane_hdl::refuse;

/// Combines `items` in a balanced tree, such as `tree(products, |a, b| a + b)`.
///
/// Each level joins neighbours, and an odd item at the end moves up a level, so five items give
/// `((a + b) + (c + d)) + e`.
#[track_caller]
pub fn tree<T>(items: impl IntoIterator<Item = T>, mut combine: impl FnMut(T, T) -> T) -> T {
    let mut level: Vec<T> = items.into_iter().collect();
    while level.len() > 1 {
        let mut items = std::mem::take(&mut level).into_iter();
        while let Some(left) = items.next() {
            level.push(match items.next() {
                Some(right) => combine(left, right),
                None => left,
            });
        }
    }
    let Some(root) = level.pop() else { refuse("a tree needs at least one item") };
    root
}

/// The sum of the products `a[i] * b[i]` in a [`tree`], for real or complex numbers.
#[track_caller]
pub fn dot<T: Add<Output = T> + Mul<Output = T>>(
    a: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    b: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
) -> T {
    let (a, b) = (a.into_iter(), b.into_iter());
    require_pairs(a.len(), b.len());
    tree(a.zip(b).map(|(a, b)| a * b), T::add)
}

#[track_caller]
pub(crate) fn require_pairs(a: usize, b: usize) {
    if a != b || a == 0 {
        refuse(format!("a dot product needs two lists of one length above 0, not {a} and {b}"));
    }
}
