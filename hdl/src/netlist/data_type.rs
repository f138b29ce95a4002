//! The types that an imported source gives to its signals. They name bits, and change no result.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use super::value::Shape;

/// The type of a signal or a memory. A memory's bits are its words, from the first upwards.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataType {
    /// The number of its bits, and their signedness.
    pub shape: Shape,
    /// What they are.
    pub kind: TypeKind,
}

/// What a [`DataType`] is made of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TypeKind {
    /// Plain bits.
    Vector(IndexRange),
    /// Values with names.
    Enum(Arc<BTreeMap<u128, String>>),
    /// A struct or a union.
    Struct {
        /// Its members, as they were declared.
        members: Vec<Member>,
        /// Whether the source can use it as one vector.
        is_packed: bool,
    },
    /// Equal elements.
    Array {
        /// Their indices.
        range: IndexRange,
        /// The type of each.
        element: Arc<DataType>,
        /// Whether the source can use it as one vector.
        is_packed: bool,
    },
}

/// Verilog's `[left:right]`, where `right` is the least significant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IndexRange {
    /// The first index.
    pub left: i64,
    /// The last index.
    pub right: i64,
}

/// A part of a [`DataType`]: a field, an element or some bits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    /// What selects it in a path: `.valid`, `[3]` or `[7:4]`.
    pub selector: String,
    /// The place of its least significant bit in the whole.
    pub low: usize,
    /// Its type.
    pub data_type: Arc<DataType>,
}

/// Modules are hashed whole, and their types may be large.
impl Hash for DataType {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.shape.hash(state);
    }
}

impl IndexRange {
    /// `count` indices that rise from `first`, which is the least significant.
    pub fn upwards(first: i64, count: usize) -> Self {
        Self { left: first + count as i64 - 1, right: first }
    }

    /// The number of its indices.
    pub fn count(self) -> usize {
        self.left.abs_diff(self.right) as usize + 1
    }

    /// The index at `position`, counted from the right.
    pub fn index(self, position: usize) -> i64 {
        self.right + if self.left < self.right { -(position as i64) } else { position as i64 }
    }

    fn position(self, index: &str) -> Option<usize> {
        let index: i64 = index.parse().ok()?;
        let is_inside = (self.left.min(self.right)..=self.left.max(self.right)).contains(&index);
        is_inside.then(|| index.abs_diff(self.right) as usize)
    }
}

impl DataType {
    /// Plain bits, whose indices are `range`.
    pub fn vector(range: IndexRange, signed: bool) -> Self {
        Self { shape: Shape { width: range.count(), signed }, kind: TypeKind::Vector(range) }
    }

    /// Plain bits that count from zero.
    pub fn plain(shape: Shape) -> Self {
        Self::vector(IndexRange::upwards(0, shape.width), shape.signed)
    }

    /// An `element` for each index of `range`.
    pub fn array(range: IndexRange, element: Arc<Self>, is_packed: bool) -> Self {
        let shape = Shape::unsigned(range.count().saturating_mul(element.shape.width));
        Self { shape, kind: TypeKind::Array { range, element, is_packed } }
    }

    /// Its fields or its elements, from the left.
    pub fn members(&self) -> impl Iterator<Item = Member> {
        let (fields, count) = match &self.kind {
            TypeKind::Struct { members, .. } => (&members[..], 0),
            TypeKind::Array { range, .. } => (&[][..], range.count()),
            _ => (&[][..], 0),
        };
        fields.iter().cloned().chain((0..count).rev().filter_map(|position| self.element(position)))
    }

    /// The first of its members that has the bit `at`.
    pub fn member_at(&self, at: usize) -> Option<Member> {
        match &self.kind {
            TypeKind::Array { element, .. } => self.element(at / element.shape.width),
            _ => self.members().find(|own| (own.low..own.end()).contains(&at)),
        }
    }

    fn element(&self, position: usize) -> Option<Member> {
        let TypeKind::Array { range, element, .. } = &self.kind else { return None };
        let (selector, low) =
            (format!("[{}]", range.index(position)), position * element.shape.width);
        Some(Member { selector, low, data_type: element.clone() })
    }

    /// The indices of its bits, taken as one vector.
    pub fn bit_range(&self) -> IndexRange {
        match self.kind {
            TypeKind::Vector(range) => range,
            _ => IndexRange::upwards(0, self.shape.width),
        }
    }

    /// `width` of its bits, from `low` upwards.
    pub fn bits(&self, low: usize, width: usize) -> Member {
        let [left, right] = [low + width - 1, low].map(|at| self.bit_range().index(at));
        let selector = if width == 1 { format!("[{right}]") } else { format!("[{left}:{right}]") };
        Member { selector, low, data_type: Self::vector(IndexRange { left, right }, false).into() }
    }

    /// What selects exactly these `bits` without a sign, by fields and elements as far as they go.
    pub fn selectors(&self, bits: Range<usize>) -> String {
        match self.member_at(bits.start).filter(|member| bits.end <= member.end()) {
            _ if bits.len() == self.shape.width && !self.shape.signed => String::new(),
            Some(Member { selector, low, data_type }) => {
                selector + &data_type.selectors(bits.start - low..bits.end - low)
            }
            None => self.bits(bits.start, bits.len()).selector,
        }
    }

    /// The part that `selectors` such as `[2].header.kind` lead to, or all of it if they are empty.
    pub fn select(self: &Arc<Self>, selectors: &str) -> Option<Member> {
        let (mut low, mut data_type, mut rest) = (0, self.clone(), selectors);
        while !rest.is_empty() {
            let end = rest.bytes().skip(1).position(|byte| matches!(byte, b'.' | b'['));
            let (first, later) = rest.split_at(end.map_or(rest.len(), |end| end + 1));
            let member = data_type.select_one(first)?;
            (low, data_type, rest) = (low + member.low, member.data_type, later);
        }
        Some(Member { selector: selectors.to_owned(), low, data_type })
    }

    fn select_one(&self, selector: &str) -> Option<Member> {
        let indices = selector.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        match (&self.kind, indices) {
            (TypeKind::Array { range, .. }, Some(index)) => self.element(range.position(index)?),
            (_, Some(indices)) => {
                let (left, right) = indices.split_once(':').unwrap_or((indices, indices));
                let [high, low] = [left, right].map(|index| self.bit_range().position(index));
                Some(self.bits(low?, high?.checked_sub(low?)? + 1))
            }
            (TypeKind::Struct { members, .. }, None) => {
                members.iter().find(|member| member.selector == selector).cloned()
            }
            _ => None,
        }
    }
}

impl Member {
    /// The place above its most significant bit.
    pub fn end(&self) -> usize {
        self.low + self.data_type.shape.width
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selectors_follow_the_declared_ranges() {
        let nibble = Arc::new(DataType::vector(IndexRange { left: 4, right: 7 }, true));
        let array = Arc::new(DataType::array(IndexRange { left: -1, right: 1 }, nibble, false));
        let bits = |selectors| array.select(selectors).map(|part| part.low..part.end());
        let found = ["", "[-1]", "[1]", "[0][7]", "[0][4:5]"].map(bits);
        assert_eq!(found, [0..12, 8..12, 0..4, 4..5, 6..8].map(Some));
        for wrong in ["[2]", "[0][3]", "[0][5:4]", "[0", "[]", ".x", "é", "[0].", "[0]]", "[0:1]"]
        {
            assert_eq!(bits(wrong), None, "{wrong}");
        }
    }
}
