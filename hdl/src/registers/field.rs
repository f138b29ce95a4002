//! The fields of a register map.

use std::fmt;

/// Fields lie below this offset.
const SPAN: usize = 1 << 16;

/// Who changes a [`Field`], and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// The host writes it and can read it back.
    Setting,
    /// The hardware drives it, and the host reads it.
    Status,
    /// Writing 1 gives the hardware a pulse of one cycle. It reads as 0.
    Command,
    /// The hardware sets it, and writing 1 clears it. It raises the interrupt while its
    /// [enable](Field::enable) is set.
    Event,
}

/// Some bits of a register. One of over 32 bits takes two registers, the low half first.
///
/// The methods panic on an impossible layout, which in a [`register_map!`](crate::register_map) is an
/// error at compile time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Field {
    /// Who changes it.
    pub access: Access,
    /// The byte address of its register within the map.
    pub offset: usize,
    /// Its lowest bit in the register.
    pub shift: usize,
    /// Its bits, from 1 to 64.
    pub width: usize,
    /// A setting's value after a reset.
    pub initial: u64,
    /// The elements of an array, or 1.
    pub count: usize,
    /// What it means.
    pub about: &'static str,
    name: &'static str,
    part: FieldPart,
}

/// Which part of a declared field is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum FieldPart {
    Whole,
    Element(usize),
    Enable,
}

impl Field {
    /// An [`Access::Setting`] of `width` bits.
    pub const fn setting(offset: usize, width: usize) -> Self {
        Self::new(Access::Setting, offset, width)
    }

    /// An [`Access::Status`] of `width` bits.
    pub const fn status(offset: usize, width: usize) -> Self {
        Self::new(Access::Status, offset, width)
    }

    /// An [`Access::Command`].
    pub const fn command(offset: usize) -> Self {
        Self::new(Access::Command, offset, 1)
    }

    /// An [`Access::Event`]. Its enable takes the same bit of the next register.
    pub const fn event(offset: usize) -> Self {
        Self::new(Access::Event, offset, 1)
    }

    const fn new(access: Access, offset: usize, width: usize) -> Self {
        assert!(offset.is_multiple_of(4), "a register's offset is a multiple of 4");
        assert!(offset < SPAN, "a register map spans at most 64 KiB");
        assert!(1 <= width && width <= 64, "a field has 1 to 64 bits");
        let (about, name, part) = ("", "", FieldPart::Whole);
        Self { access, offset, shift: 0, width, initial: 0, count: 1, about, name, part }
    }

    /// Moves it up to start at bit `shift`.
    pub const fn bit(self, shift: usize) -> Self {
        assert!(shift == 0 || shift + self.width <= 32, "a shifted field ends by bit 31");
        Self { shift, ..self }
    }

    /// Gives a setting its value after a reset.
    pub const fn initial(self, initial: u64) -> Self {
        assert!(matches!(self.access, Access::Setting), "only a setting has an initial value");
        assert!(initial <= self.largest(), "the initial value does not fit in the field");
        Self { initial, ..self }
    }

    /// Repeats it in `count` registers, or pairs of registers, that follow one another.
    pub const fn array(self, count: usize) -> Self {
        assert!(!matches!(self.access, Access::Event), "events cannot form an array");
        assert!(1 <= count && count <= 1024, "an array has 1 to 1,024 elements");
        assert!(self.offset + count * self.stride() <= SPAN, "a register map spans at most 64 KiB");
        Self { count, ..self }
    }

    /// Element `index` of an array.
    #[track_caller]
    pub const fn at(self, index: usize) -> Self {
        assert!(index < self.count, "the index is past the end of the array of registers");
        let part = if self.count == 1 { self.part } else { FieldPart::Element(index) };
        Self { offset: self.offset + index * self.stride(), count: 1, part, ..self }
    }

    /// The setting that lets an event raise the interrupt.
    #[track_caller]
    pub const fn enable(self) -> Self {
        assert!(matches!(self.access, Access::Event), "only an event has an enable");
        let about = "Lets the event raise the interrupt.";
        Self {
            access: Access::Setting,
            offset: self.offset + 4,
            about,
            part: FieldPart::Enable,
            ..self
        }
    }

    /// Its largest value.
    pub const fn largest(self) -> u64 {
        u64::MAX >> (64 - self.width)
    }

    /// The bytes of one element: 4, or 8.
    pub const fn stride(self) -> usize {
        4 * self.width.div_ceil(32)
    }

    #[doc(hidden)]
    pub const fn described(self, name: &'static str, about: &'static str) -> Self {
        Self { name, about, ..self }
    }

    pub(super) fn elements(self) -> impl Iterator<Item = Self> {
        (0..self.count).map(move |index| self.at(index))
    }

    pub(super) const fn end(self) -> usize {
        let enable = if matches!(self.access, Access::Event) { 4 } else { 0 };
        self.offset + self.count * self.stride() + enable
    }

    /// The bits that it, or its enable, takes of the register at `offset`.
    pub(super) const fn mask_at(self, offset: usize) -> u32 {
        if offset < self.offset || offset >= self.end() {
            return 0;
        }
        (self.largest() << self.shift >> (8 * ((offset - self.offset) % self.stride()))) as u32
    }

    pub(super) const fn overlaps(self, other: Self) -> bool {
        let mut offset = if self.offset > other.offset { self.offset } else { other.offset };
        while offset < self.end() && offset < other.end() {
            if self.mask_at(offset) & other.mask_at(offset) != 0 {
                return true;
            }
            offset += 4;
        }
        false
    }

    /// Whether `other` is this field, or one of its elements.
    pub(super) fn contains(self, other: Self) -> bool {
        self == other
            || matches!(other.part, FieldPart::Element(index) if index < self.count && self.at(index) == other)
    }
}

/// Its name, such as `SOURCE`, `WEIGHT_2` or `DONE_ENABLE`.
impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name.trim_start_matches("r#");
        match self.part {
            FieldPart::Whole => write!(f, "{name}"),
            FieldPart::Element(index) => write!(f, "{name}_{index}"),
            FieldPart::Enable => write!(f, "{name}_ENABLE"),
        }
    }
}
