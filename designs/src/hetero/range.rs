//! The work-items of a run.

use cyclane_accel::{OutOfRange, check_range};

use super::Kernel;

/// The most work-items in a range.
const MAX_ITEMS: usize = 1 << 30;
/// The most work-items in a work-group.
pub const MAX_GROUP: usize = 1024;
/// The widest work-group that the runtime chooses. A small one lets slow cores end with the fast.
const CHOSEN_WIDTH: usize = 8;

/// Work-items in one dimension or two, and their work-groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub(super) dimensions: u32,
    pub(super) global: [usize; 2],
    local: Option<[usize; 2]>,
}

impl Range {
    /// `count` work-items.
    pub fn line(count: usize) -> Self {
        Self { dimensions: 1, global: [count, 1], local: None }
    }

    /// `width` × `height` work-items. Dimension 0 runs along the width.
    pub fn grid(width: usize, height: usize) -> Self {
        Self { dimensions: 2, global: [width, height], local: None }
    }

    /// The same in work-groups of `width` × `height`. Without this a group is as the kernel's
    /// `reqd_work_group_size` says, or else the longest piece of a row, up to 8, that divides it.
    #[must_use]
    pub fn in_groups_of(self, width: usize, height: usize) -> Self {
        Self { local: Some([width, height]), ..self }
    }

    /// The number of work-items.
    pub fn items(self) -> usize {
        self.global[0].saturating_mul(self.global[1])
    }

    /// The width and the height of a work-group of `kernel`.
    ///
    /// # Errors
    ///
    /// A range or a group that is empty or too large, or a group that does not divide the range.
    pub fn group(self, kernel: &Kernel) -> Result<[usize; 2], OutOfRange> {
        let [width, height] = self.global;
        check_range("the count of work-items", self.items(), 1..=MAX_ITEMS)?;
        let chosen = (1..=CHOSEN_WIDTH).rfind(|&piece| width.is_multiple_of(piece)).unwrap_or(1);
        let required = kernel.signature().required_group;
        let group @ [across, down] = self.local.or(required).unwrap_or([chosen, 1]);
        check_range("the size of a work-group", across.saturating_mul(down), 1..=MAX_GROUP)?;
        let allowed = match required {
            Some([x, y]) if [x, y] != group => format!("the {x} × {y} that the kernel requires"),
            _ if width % across == 0 && height % down == 0 => return Ok(group),
            _ => format!("a divisor of the range of {width} × {height}"),
        };
        Err(OutOfRange::new("a work-group", format!("{across} × {down}"), allowed))
    }
}
