//! The 16-bit signed multiply-accumulate unit.

use cyclane_import::rust_hdl::hdl_gen;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Sums `a * b` over runs of any length, back to back, in `W` bits that wrap. It takes a term in
/// every cycle, and three cycles later gives the sum so far, as [`Mac`](crate::fixed::Mac) does.
///
/// ```
/// # use rust_hdl_core::prelude::*;
/// let mut mac = cyclane_ip::native::Mac16::<40>::default();
/// (mac.enable.next, mac.valid.next) = (true, true);
/// (mac.a.next, mac.b.next) = (signed(-1), signed(2));
/// for level in [false, true].repeat(4) {
///     mac.clock.next = level.into();
///     simulate(&mut mac, 10);
/// }
/// assert_eq!(mac.result.val(), signed(-4));
/// ```
#[derive(LogicBlock, Default)]
pub struct Mac16<const W: usize> {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// While it is 0, nothing moves.
    pub enable: Signal<In, Bit>,
    /// Whether there is a term.
    pub valid: Signal<In, Bit>,
    /// One factor.
    pub a: Signal<In, Signed<16>>,
    /// The other.
    pub b: Signal<In, Signed<16>>,
    /// Whether the term ends its run.
    pub last: Signal<In, Bit>,
    /// Whether `result` belongs to a term.
    pub result_valid: Signal<Out, Bit>,
    /// The sum of the run up to that term.
    pub result: Signal<Out, Signed<W>>,
    /// Bit `n` goes with the term `n + 1` stages in.
    valids: DFF<Bits<3>>,
    lasts: DFF<Bits<2>>,
    held_a: DFF<Signed<16>>,
    held_b: DFF<Signed<16>>,
    product: DFF<Signed<32>>,
    sum: DFF<Signed<W>>,
    in_run: DFF<Bit>,
    start: Signal<Local, Signed<W>>,
}

impl<const W: usize> Logic for Mac16<W> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, valids, lasts, held_a, held_b, product, sum, in_run);
        self.start.next = 0.into();
        if self.in_run.q.val() {
            self.start.next = self.sum.q.val();
        }
        if self.enable.val() {
            self.valids.d.next = (self.valids.q.val() << 1) + self.valid.val();
            self.lasts.d.next = (self.lasts.q.val() << 1) + self.last.val();
            self.held_a.d.next = self.a.val();
            self.held_b.d.next = self.b.val();
            self.product.d.next = self.held_a.q.val() * self.held_b.q.val();
            if self.valids.q.val().get_bit(1) {
                self.sum.d.next = self.start.val() + signed_bit_cast::<W, 32>(self.product.q.val());
                self.in_run.d.next = !self.lasts.q.val().get_bit(1);
            }
        }
        self.result_valid.next = self.valids.q.val().get_bit(2);
        self.result.next = self.sum.q.val();
    }
}
