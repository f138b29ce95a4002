//! The published sigmoid.

use cyclane_import::rust_hdl::hdl_gen;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

use crate::Sigmoid;
use crate::sigmoid::Segment;

const SEGMENTS: usize = 6;
/// The bits after the point in `x`.
const INPUT_FRACTION: usize = 5;
/// The bits after the point in the unrounded result, beyond those of the output.
const SURPLUS: usize = 9;

/// The logistic function of Li Shen (2008), from `s10.5` to `s7.8`, with the bits that
/// [`Sigmoid::published`] gives. It takes an input in every cycle, and has six stages.
///
/// ```
/// # use rust_hdl_core::prelude::*;
/// let mut sigmoid = cyclane_ip::native::PublishedSigmoid::default();
/// (sigmoid.enable.next, sigmoid.valid.next, sigmoid.x.next) = (true, true, signed(32));
/// for level in [false, true].repeat(6) {
///     sigmoid.clock.next = level.into();
///     simulate(&mut sigmoid, 10);
/// }
/// assert_eq!(sigmoid.result.val(), signed(187)); // 0.73 at 1.0
/// ```
#[derive(LogicBlock)]
pub struct PublishedSigmoid {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// While it is 0, nothing moves.
    pub enable: Signal<In, Bit>,
    /// Whether there is an input.
    pub valid: Signal<In, Bit>,
    /// The input.
    pub x: Signal<In, Signed<16>>,
    /// Whether `result` belongs to an input.
    pub result_valid: Signal<Out, Bit>,
    /// The output.
    pub result: Signal<Out, Signed<16>>,
    starts: [Constant<Bits<16>>; SEGMENTS],
    x0: [Constant<Signed<16>>; SEGMENTS],
    a: [Constant<Signed<16>>; SEGMENTS],
    b: [Constant<Signed<16>>; SEGMENTS],
    /// With half a step of the output added, so that truncation rounds to nearest.
    y0: [Constant<Signed<32>>; SEGMENTS],
    one: Constant<Signed<16>>,
    input_fraction: Constant<Bits<5>>,
    surplus: Constant<Bits<5>>,
    /// Bit `n` goes with the input `n + 1` stages in.
    valids: DFF<Bits<6>>,
    signs: DFF<Bits<5>>,
    magnitude: DFF<Bits<16>>,
    /// The segment in stages 2 to 5, and `x0 − |x|` in stages 2 to 4.
    segment: [DFF<Bits<3>>; 4],
    offset: [DFF<Signed<16>>; 3],
    bend: DFF<Signed<32>>,
    slope: DFF<Signed<16>>,
    fall: DFF<Signed<32>>,
    y: DFF<Signed<16>>,
    own_x0: Signal<Local, Signed<16>>,
    own_a: Signal<Local, Signed<16>>,
    own_b: Signal<Local, Signed<16>>,
    own_y0: Signal<Local, Signed<32>>,
    found: Signal<Local, Bits<3>>,
    exact: Signal<Local, Signed<32>>,
    upper: Signal<Local, Signed<16>>,
}

/// A struct whose fields after `..` are their defaults. A `Constant` has none, so it cannot be derived.
macro_rules! with_defaults {
    (Self { $($field:ident: $value:expr,)* ..$($rest:ident),* }) => {
        Self { $($field: $value,)* $($rest: Default::default()),* }
    };
}

impl Default for PublishedSigmoid {
    fn default() -> Self {
        fn column<T: Synth>(value: impl Fn(&Segment<i64>) -> T) -> [Constant<T>; SEGMENTS] {
            let published = Sigmoid::published();
            std::array::from_fn(|index| Constant::new(value(&published.segments()[index])))
        }
        with_defaults!(Self {
            starts: column(|segment| bits(segment.from as u64)),
            x0: column(|segment| signed(segment.x0)),
            a: column(|segment| signed(segment.a)),
            b: column(|segment| signed(segment.b)),
            y0: column(|segment| signed((segment.y0 << INPUT_FRACTION) + (1 << (SURPLUS - 1)))),
            one: Constant::new(signed(256)),
            input_fraction: Constant::new(INPUT_FRACTION.to_bits()),
            surplus: Constant::new(SURPLUS.to_bits()),
            ..clock, enable, valid, x, result_valid, result, valids, signs, magnitude, segment, offset,
            bend, slope, fall, y, own_x0, own_a, own_b, own_y0, found, exact, upper
        })
    }
}

impl Logic for PublishedSigmoid {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, valids, signs, magnitude, bend, slope, fall, y);
        for i in 0..4 {
            self.segment[i].clock.next = self.clock.val();
            self.segment[i].d.next = self.segment[i].q.val();
        }
        for i in 0..3 {
            self.offset[i].clock.next = self.clock.val();
            self.offset[i].d.next = self.offset[i].q.val();
        }

        // Each coefficient is looked up in the stage that needs it.
        self.found.next = 0.into();
        self.own_x0.next = self.x0[0].val();
        self.own_a.next = self.a[0].val();
        self.own_b.next = self.b[0].val();
        self.own_y0.next = self.y0[0].val();
        for i in 1..SEGMENTS {
            if self.magnitude.q.val() >= self.starts[i].val() {
                self.found.next = i.to_bits();
                self.own_x0.next = self.x0[i].val();
            }
            if self.segment[0].q.val().index() == i {
                self.own_a.next = self.a[i].val();
            }
            if self.segment[1].q.val().index() == i {
                self.own_b.next = self.b[i].val();
            }
            if self.segment[3].q.val().index() == i {
                self.own_y0.next = self.y0[i].val();
            }
        }
        self.exact.next = self.own_y0.val() - self.fall.q.val();
        self.upper.next = self.exact.val().get_bits::<16>(self.surplus.val().index());

        if self.enable.val() {
            self.valids.d.next = (self.valids.q.val() << 1) + self.valid.val();
            self.signs.d.next = (self.signs.q.val() << 1) + self.x.val().get_bit(15);
            self.magnitude.d.next = unsigned_cast(self.x.val());
            if self.x.val().get_bit(15) {
                self.magnitude.d.next = unsigned_cast(-self.x.val());
            }
            self.segment[0].d.next = self.found.val();
            self.offset[0].d.next = self.own_x0.val() - signed_cast(self.magnitude.q.val());
            for i in 1..4 {
                self.segment[i].d.next = self.segment[i - 1].q.val();
            }
            for i in 1..3 {
                self.offset[i].d.next = self.offset[i - 1].q.val();
            }
            self.bend.d.next = self.own_a.val() * self.offset[0].q.val();
            self.slope.d.next = self.own_b.val()
                + self.bend.q.val().get_bits::<16>(self.input_fraction.val().index());
            self.fall.d.next = self.offset[2].q.val() * self.slope.q.val();
            self.y.d.next = self.upper.val();
            if self.signs.q.val().get_bit(4) {
                self.y.d.next = self.one.val() - self.upper.val();
            }
        }
        self.result_valid.next = self.valids.q.val().get_bit(5);
        self.result.next = self.y.q.val();
    }
}
