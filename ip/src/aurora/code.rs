//! The 8B/10B code (Widmer and Franaszek 1983).

use cyclane_hdl::prelude::*;

/// The sub-blocks at negative disparity, with the first bit on the wire on the left.
#[rustfmt::skip]
const SIX: [u8; 32] = [
    0b100111, 0b011101, 0b101101, 0b110001, 0b110101, 0b101001, 0b011001, 0b111000,
    0b111001, 0b100101, 0b010101, 0b110100, 0b001101, 0b101100, 0b011100, 0b010111,
    0b011011, 0b100011, 0b010011, 0b110010, 0b001011, 0b101010, 0b011010, 0b111010,
    0b110011, 0b100110, 0b010110, 0b110110, 0b001110, 0b101110, 0b011110, 0b101011,
];
const SIX_OF_K28: u8 = 0b001111;
const FOUR: [u8; 8] = [0b1011, 0b1001, 0b0101, 0b1100, 0b1101, 0b1010, 0b0110, 0b1110];
const OTHER_SEVEN: u8 = 0b0111;

/// At negative and at positive disparity, the x whose Dx.7 takes the other seven, since the usual
/// one would make five equal bits in a row.
const NEED_OTHER_SEVEN: [[u8; 3]; 2] = [[17, 18, 20], [11, 13, 14]];
/// The x, beside 28, for which there is a Kx.7.
const CONTROL_SEVENS: [u8; 4] = [23, 27, 29, 30];

/// A data byte, or one of the twelve control characters.
#[derive(Bundle, Clone, Copy, Debug)]
pub struct Character {
    /// Whether it is Kx.y rather than Dx.y.
    pub is_control: Signal,
    /// 32y + x.
    pub byte: Signal,
}

impl Character {
    /// D0.0, which also stands for the type.
    pub fn zero() -> Self {
        Self { is_control: bit(), byte: unsigned(8) }
    }
}

/// What [`encode`] gives.
#[derive(Bundle, Clone, Copy, Debug)]
pub struct Encoded {
    /// Ten bits. Bit 0 is `a`, the first on the wire.
    pub symbol: Signal,
    /// Whether the running disparity is positive after it.
    pub disparity: Signal,
}

/// What [`decode`] gives.
#[derive(Bundle, Clone, Copy, Debug)]
pub struct Decoded {
    /// The character. For an invalid symbol it is some data byte.
    pub character: Character,
    /// Whether the symbol is in the code at neither disparity.
    pub is_invalid: Signal,
    /// Whether it is in the code at the other disparity only.
    pub is_misplaced: Signal,
    /// Whether the running disparity is positive after it. It follows the bits, so an error does not last.
    pub disparity: Signal,
}

/// The symbol for `character` at a running `disparity` that is 1 for positive. It is combinational.
/// A control character that does not exist gives no defined symbol.
///
/// ```
/// # use cyclane_hdl::prelude::*;
/// use cyclane_ip::aurora::{Character, encode};
///
/// # Netlist::build("example", || {
/// let disparity = Reg::with_reset(bit());
/// let encoded = encode(input("character", Character::zero()), *disparity);
/// disparity.set(encoded.disparity);
/// output("symbol", encoded.symbol);
/// # }).unwrap();
/// ```
#[module(name = "encode_8b10b")]
pub fn encode(character: Character, disparity: Signal) -> Encoded {
    let Character { is_control, byte } = character;
    let (x, y) = (byte.low(5), byte.high(3));
    let is_k28 = is_control & x.eq(28);
    let six = look_up("sixes", cat([is_control, x]), |index| {
        Form::of(if index == 32 + 28 { SIX_OF_K28 } else { SIX[usize::from(index % 32)] }, 6)
    });
    let middle = disparity ^ six.is_unbalanced;

    let [negative, positive] = NEED_OTHER_SEVEN.map(|xs| is_among(x, &xs));
    let is_other = y.eq(7) & (is_control | mux(middle, positive, negative));
    let four = look_up("fours", y, |y| Form::of(FOUR[usize::from(y)], 4));
    let bits = mux(is_other, Form::of(OTHER_SEVEN, 4).bits, four.bits);
    let inverts_four = mux(four.alternates, middle, is_k28 & disparity);
    Encoded {
        symbol: cat([
            bits ^ inverts_four.repeat(4),
            six.bits ^ (six.alternates & disparity).repeat(6),
        ]),
        disparity: middle ^ four.is_unbalanced,
    }
}

/// The character of a 10-bit `symbol`, at a running `disparity` that is 1 for positive. It is
/// combinational, and finds every word that is not in the code.
#[module(name = "decode_8b10b")]
pub fn decode(symbol: Signal, disparity: Signal) -> Decoded {
    crate::require::width("an 8B/10B symbol", symbol, 10);
    let six = look_up("sixes", symbol.bits(..6), Six::of);
    let four = look_up("fours", symbol.bits(6..), Four::of);
    let may_be_control = six.is_k28 | six.has_control_seven;
    let fits = [0, 1].map(|before| {
        let middle = six.reading.after[before];
        let at_middle = |[negative, positive]: [Signal; 2]| mux(middle, positive, negative);
        let needs_other = at_middle(six.needs_other_seven);
        let wrong_seven = four.is_seven & (needs_other | six.is_k28)
            | four.is_other_seven & !(needs_other | may_be_control);
        six.reading.fits[before] & at_middle(four.reading.fits) & !wrong_seven
    });
    let is_invalid = !fits[0] & !fits[1];
    let y = mux(six.is_k28 & symbol.bit(0), four.inverse_value, four.reading.value);
    let is_control = !is_invalid & (six.is_k28 | six.has_control_seven & four.is_other_seven);
    Decoded {
        character: Character { is_control, byte: cat([y, six.reading.value]) },
        is_invalid,
        is_misplaced: !is_invalid & !disparity.choose(&fits),
        disparity: disparity.choose(&six.reading.after).choose(&four.reading.after),
    }
}

/// `entry(index)` in hardware, for an `index` of a few bits.
#[track_caller]
fn look_up<T: Bundle>(name: &str, index: Signal, entry: impl Fn(u8) -> T) -> T {
    let size = 1 << index.width();
    let table = Memory::new(entry(0), size.into()).with_contents((0..size).map(entry));
    table.named(name).read_async(index)
}

#[track_caller]
fn is_among(x: Signal, values: &[u8]) -> Signal {
    cat(values.iter().map(|&value| x.eq(value))).any()
}

/// A sub-block of the tables above at both disparities, with its first bit as bit 0.
fn on_the_wire(code: u8, width: u32) -> [u8; 2] {
    let negative = code.reverse_bits() >> (8 - width);
    let is_one_run_each = negative == (1 << (width / 2)) - 1;
    let alternates = 2 * code.count_ones() != width || is_one_run_each;
    [negative, if alternates { negative ^ ((1 << width) - 1) } else { negative }]
}

/// How a sub-block is sent.
#[derive(Bundle, Clone, Copy)]
struct Form {
    /// At negative disparity.
    bits: Signal,
    /// Whether they are inverted at positive disparity.
    alternates: Signal,
    is_unbalanced: Signal,
}

impl Form {
    fn of(code: u8, width: u32) -> Self {
        let [negative, positive] = on_the_wire(code, width);
        Self {
            bits: unsigned(width as usize).literal(negative),
            alternates: (negative != positive).into(),
            is_unbalanced: (2 * code.count_ones() != width).into(),
        }
    }
}

/// What a received sub-block means. Each array is indexed by the disparity before it.
#[derive(Bundle, Clone, Copy)]
struct Reading {
    value: Signal,
    fits: [Signal; 2],
    after: [Signal; 2],
}

impl Reading {
    /// `codes` pairs each sub-block with its value.
    fn of(bits: u8, width: u32, codes: impl Iterator<Item = (u8, u8)>) -> (Self, Option<u8>) {
        let mut forms = codes.map(|(code, value)| (on_the_wire(code, width), value));
        let found = forms.find(|(forms, _)| forms.contains(&bits));
        let (half, value) = (width / 2, found.map(|(_, value)| value));
        let after = |before: bool| match bits.count_ones() {
            ones if ones != half => ones > half,
            _ if bits >> half == 0 => false,
            _ if bits.trailing_zeros() == half => true,
            _ => before,
        };
        let reading = Self {
            value: unsigned(width as usize - 1).literal(value.unwrap_or(0)),
            fits: [0, 1].map(|side| found.is_some_and(|(forms, _)| forms[side] == bits).into()),
            after: [false, true].map(|before| after(before).into()),
        };
        (reading, value)
    }
}

#[derive(Bundle, Clone, Copy)]
struct Six {
    reading: Reading,
    is_k28: Signal,
    has_control_seven: Signal,
    needs_other_seven: [Signal; 2],
}

impl Six {
    fn of(bits: u8) -> Self {
        let (reading, x) = Reading::of(bits, 6, SIX.into_iter().zip(0..).chain([(SIX_OF_K28, 28)]));
        let is_among = |xs: &[u8]| Signal::from(x.is_some_and(|x| xs.contains(&x)));
        Self {
            reading,
            is_k28: on_the_wire(SIX_OF_K28, 6).contains(&bits).into(),
            has_control_seven: is_among(&CONTROL_SEVENS),
            needs_other_seven: NEED_OTHER_SEVEN.map(|xs| is_among(&xs)),
        }
    }
}

#[derive(Bundle, Clone, Copy)]
struct Four {
    reading: Reading,
    /// The value after the K28 of positive disparity, which inverts the whole symbol.
    inverse_value: Signal,
    is_seven: Signal,
    is_other_seven: Signal,
}

impl Four {
    fn of(bits: u8) -> Self {
        let read =
            |bits| Reading::of(bits, 4, FOUR.into_iter().zip(0..).chain([(OTHER_SEVEN, 7)])).0;
        Self {
            reading: read(bits),
            inverse_value: read(bits ^ 0b1111).value,
            is_seven: on_the_wire(FOUR[7], 4).contains(&bits).into(),
            is_other_seven: on_the_wire(OTHER_SEVEN, 4).contains(&bits).into(),
        }
    }
}
