//! Graph colouring: cells of one colour add to no common word, so they may run at once.
//!
//! Each entry of a dofmap stands for a run of `levels` words, and two runs overlap if their starts are
//! less than that apart.

use std::collections::BTreeMap;

use ndarray::ArrayView2;

/// Two cells of one colour, and a word that both add to.
pub(super) fn conflict(
    map: ArrayView2<u32>,
    colours: &[i64],
    levels: u32,
) -> Option<([usize; 2], u32)> {
    let runs = map.indexed_iter().map(|((cell, _), &start)| (colours[cell], start, cell));
    let mut runs = Vec::from_iter(runs);
    runs.sort_unstable();
    // Runs are equally long, so if any two of a colour overlap, two neighbours in this order do.
    runs.iter().zip(&runs[1..]).find_map(|(&(colour, start, a), &(other, word, b))| {
        (colour == other && a != b && word - start < levels).then(|| ([a.min(b), a.max(b)], word))
    })
}

/// The colours that were given to the cells of a run.
#[derive(Clone, Copy, Default)]
struct Used {
    /// A bit for each of the first 64.
    first: u64,
    /// One more than the highest.
    end: u32,
}

impl Used {
    fn join(self, other: Self) -> Self {
        Self { first: self.first | other.first, end: self.end.max(other.end) }
    }
}

/// Gives each cell in turn the first colour that no overlapping cell has. Past 64 colours it takes the one
/// after their highest, which keeps the time linear when all cells overlap.
pub(super) fn greedy(map: ArrayView2<u32>, levels: u32) -> Vec<i64> {
    let mut runs = BTreeMap::<u32, Used>::new();
    let mut colours = Vec::with_capacity(map.nrows());
    for starts in map.rows() {
        let near = |&start: &u32| runs.range(start.saturating_sub(levels - 1)..start + levels);
        let taken = starts.iter().flat_map(near).fold(Used::default(), |all, (_, &u)| all.join(u));
        let colour = if taken.first == u64::MAX { taken.end } else { taken.first.trailing_ones() };
        let own = Used { first: 1_u64.checked_shl(colour).unwrap_or(0), end: colour + 1 };
        for &start in starts {
            let used = runs.entry(start).or_default();
            *used = used.join(own);
        }
        colours.push(colour.into());
    }
    colours
}
