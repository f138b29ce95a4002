//! Types and numbers as slang prints them, such as `struct packed{logic[3:0] tag;int count;}s$1$[0:1]`.

use std::sync::Arc;

use cyclane_hdl::Shape;
use cyclane_hdl::netlist::{DataType, IndexRange, Member, TypeKind};

/// A struct with more parts than this is taken as plain bits. Unions of unions double them at each level.
const MOST_PARTS: usize = 1 << 16;
/// The most levels of fields and elements.
const DEEPEST: usize = 64;

/// A type, with the number of its parts and the levels at which they lie.
#[derive(Clone)]
pub struct Typed {
    pub data_type: Arc<DataType>,
    parts: usize,
    levels: usize,
}

/// Gives the type that has an address and a name.
type Resolve<'a> = &'a mut dyn FnMut(u64, &str) -> Option<Typed>;

impl Typed {
    pub fn leaf(data_type: DataType) -> Self {
        Self { data_type: data_type.into(), parts: 1, levels: 0 }
    }

    fn array(self, range: IndexRange, is_packed: bool) -> Option<Self> {
        self.data_type.shape.width.checked_mul(range.count())?;
        let (parts, levels) = (self.parts.saturating_mul(range.count()), self.levels + 1);
        let data_type = DataType::array(range, self.data_type, is_packed).into();
        (levels <= DEEPEST).then_some(Self { data_type, parts, levels })
    }
}

/// `None` for a type that is not made of bits, such as a string or a queue.
pub fn parse(text: &str, resolve: Resolve<'_>) -> Option<Typed> {
    let mut parser = Parser { rest: text, resolve, depth: 0 };
    parser.data_type().filter(|_| parser.rest.is_empty())
}

/// Reads `[7:0]`.
pub fn range(text: &str) -> Option<IndexRange> {
    let (left, right) = text.strip_prefix('[')?.strip_suffix(']')?.split_once(':')?;
    let [left, right] = [left, right].map(|end| end.parse::<i32>().ok().map(i64::from));
    Some(IndexRange { left: left?, right: right? })
}

/// The `width` bits of a number such as `-2` or `3'b110`, unless some are unknown.
pub fn number(text: &str, width: usize) -> Option<u128> {
    let (radix, digits) = match text.split_once('\'') {
        None => (10, text.trim_start_matches('-')),
        Some((_, based)) => match based.trim_start_matches('s').split_at_checked(1)? {
            ("b", digits) => (2, digits),
            ("o", digits) => (8, digits),
            ("d", digits) => (10, digits),
            (_, digits) => (16, digits),
        },
    };
    let size = u128::from_str_radix(digits, radix).ok()?;
    let value = if text.starts_with('-') { size.wrapping_neg() } else { size };
    Some(value & u128::MAX >> 128usize.saturating_sub(width.max(1)))
}

struct Parser<'a, 'r> {
    rest: &'a str,
    resolve: Resolve<'r>,
    depth: usize,
}

impl<'a> Parser<'a, '_> {
    /// Passes the text up to the first of `ends`.
    fn until(&mut self, ends: &[char]) -> &'a str {
        let passed;
        (passed, self.rest) = self.rest.split_at(self.rest.find(ends).unwrap_or(self.rest.len()));
        passed
    }

    fn pass(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn data_type(&mut self) -> Option<Typed> {
        let first = self.until(&[' ', '[', '{', '$']);
        let is_struct = matches!(first, "struct" | "union");
        let own = if is_struct { Some(self.members(first == "union")?) } else { None };
        let is_named = first.parse::<u64>().is_ok() && self.pass(" ");
        let sign = [" signed", " unsigned"].into_iter().find(|sign| {
            let after = self.rest.strip_prefix(sign);
            after.is_some_and(|it| it.is_empty() || it.starts_with([' ', '[', '$']))
        });
        self.pass(sign.unwrap_or_default());

        let (name, unpacked) = match self.until(&[' ']) {
            last if last.contains("$[") => last.rsplit_once('$')?,
            last => (last, ""),
        };
        let ((name, mut packed), (unread, unpacked)) = (ranges(name), ranges(unpacked));
        let signed = sign.map(|sign| sign == " signed");
        let integer =
            |width| Typed::leaf(DataType::plain(Shape { width, signed: signed != Some(false) }));
        let element = match (own, first) {
            _ if !unread.is_empty() => return None,
            (Some(own), _) => own,
            _ if is_named => (self.resolve)(first.parse().ok()?, name)?,
            (_, "logic" | "bit" | "reg") => {
                let bits = packed.pop().unwrap_or(IndexRange::upwards(0, 1));
                Typed::leaf(DataType::vector(bits, signed == Some(true) && packed.is_empty()))
            }
            (_, "byte") => integer(8),
            (_, "shortint") => integer(16),
            (_, "int" | "integer") => integer(32),
            (_, "longint") => integer(64),
            (_, "time") => Typed::leaf(DataType::plain(Shape::unsigned(64))),
            _ => return None,
        };
        let mut whole =
            packed.iter().rev().try_fold(element, |own, &range| own.array(range, true))?;
        if signed == Some(true) && !packed.is_empty() {
            Arc::make_mut(&mut whole.data_type).shape.signed = true;
        }
        unpacked.iter().rev().try_fold(whole, |own, &range| own.array(range, false))
    }

    /// Reads a struct or a union, from after its keyword to its closing brace.
    fn members(&mut self, is_union: bool) -> Option<Typed> {
        let words = self.until(&['{']);
        self.depth += 1;
        if !self.pass("{") || words.contains("tagged") || self.depth > DEEPEST {
            return None;
        }
        let (mut members, mut parts, mut levels) = (Vec::new(), 1usize, 0);
        while !self.pass("}") {
            let own = self.data_type().filter(|_| self.pass(" "))?;
            let selector = format!(".{}", self.until(&[';']));
            self.pass(";").then_some(())?;
            (parts, levels) = (parts.saturating_add(own.parts), levels.max(own.levels + 1));
            members.push(Member { selector, low: 0, data_type: own.data_type });
        }
        self.depth -= 1;
        let mut width = 0usize;
        for member in members.iter_mut().rev() {
            member.low = if is_union { 0 } else { width };
            width = width.max(member.low.checked_add(member.data_type.shape.width)?);
        }
        let shape = Shape { width, signed: words.contains(" signed") };
        if parts > MOST_PARTS || levels > DEEPEST {
            return Some(Typed::leaf(DataType::plain(shape)));
        }
        let kind = TypeKind::Struct { members, is_packed: words.contains("packed") };
        (width > 0).then(|| Typed { data_type: DataType { shape, kind }.into(), parts, levels })
    }
}

/// Takes the ranges off the end of `text`.
fn ranges(mut text: &str) -> (&str, Vec<IndexRange>) {
    let mut ranges = Vec::new();
    while let Some((start, own)) = text.rfind('[').and_then(|at| Some((at, range(&text[at..])?))) {
        ranges.push(own);
        text = &text[..start];
    }
    ranges.reverse();
    (text, ranges)
}

#[cfg(test)]
mod tests {
    use super::*;

    const STRUCT: &str = "struct packed{logic signed[1:0][3:0] a;7 top.g[0].e$1[1:0] signed_b;\
                          union packed{byte unsigned c;logic[0:7] d;}u$2 e;}top.s$3$[2:3]";

    fn parsed(text: &str) -> Option<Arc<DataType>> {
        let mut named = |address, name: &str| {
            let three = Typed::leaf(DataType::plain(Shape::unsigned(3)));
            ((address, name) == (7, "top.g[0].e$1")).then_some(three)
        };
        parse(text, &mut named).map(|typed| typed.data_type)
    }

    #[test]
    fn fields_lie_from_the_most_significant_bit_down() {
        let array = parsed(STRUCT).unwrap();
        let place =
            |path| array.select(path).map(|it| format!("{} at {}", it.data_type.shape, it.low));
        let found = ["[2].a", "[3].a[1]", "[3].signed_b[0]", "[3].e.c", "[3].e.d[0]"].map(place);
        assert_eq!(
            found,
            ["i8 at 36", "u4 at 18", "u3 at 8", "u8 at 0", "u1 at 7"].map(|it| Some(it.into()))
        );
    }

    #[test]
    fn what_is_not_made_of_bits_has_no_type() {
        for text in ["", "real", "string", "int$[]", "int$[$]", "<error>", "8 p::t", "struct{}s$1"]
        {
            assert_eq!(parsed(text), None, "{text}");
        }
        (0..STRUCT.find("}top").unwrap()).for_each(|end| assert_eq!(parsed(&STRUCT[..end]), None));
    }

    #[test]
    fn numbers_have_the_width_of_their_enum() {
        let found = ["-2", "3'b110", "-3'sd2", "3'bx1x"].map(|text| number(text, 3));
        assert_eq!(found, [Some(6), Some(6), Some(6), None]);
        assert_eq!(number("70'h200000000000000001", 70), Some(1 << 69 | 1));
    }
}
