//! The simple dual-port RAM.

use cyclane_import::rust_hdl::hdl_gen;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

use crate::rust_hdl::{ReadIn, WriteIn};

/// `2^A` words of `W` bits that start as zero, with a write port and a read port. Data comes one cycle
/// after its address, and a read of the word that is being written gives the old one, as in a
/// read-first [`simple_dual_port_ram`](crate::simple_dual_port_ram).
///
/// `#[hdl_gen]` cannot declare an array of words, so those are in rust-hdl's `RAM`.
///
/// ```
/// # use rust_hdl_core::prelude::*;
/// let mut ram = cyclane_ip::native::SimpleDualPortRam::<4, 8>::default();
/// (ram.write.enable.next, ram.write.data.next, ram.read.enable.next) = (bits(1), bits(42), true);
/// for level in [false, true].repeat(2) {
///     ram.clock.next = level.into();
///     simulate(&mut ram, 10);
/// }
/// assert_eq!(ram.data.val(), 42);
/// ```
#[derive(LogicBlock)]
pub struct SimpleDualPortRam<const A: usize, const W: usize> {
    /// The clock of both ports.
    pub clock: Signal<In, Clock>,
    /// The write port.
    pub write: WriteIn<A, W, 1>,
    /// The read port.
    pub read: ReadIn<A>,
    /// The word that was read last.
    pub data: Signal<Out, Bits<W>>,
    words: RAM<Bits<W>, A>,
    /// `RAM` reads in every cycle, so these keep the word of the last enabled read.
    has_read: DFF<Bit>,
    held: DFF<Bits<W>>,
}

impl<const A: usize, const W: usize> Default for SimpleDualPortRam<A, W> {
    fn default() -> Self {
        let (clock, write, read, data, has_read, held) = Default::default();
        // rust-hdl's Verilog leaves a word unknown unless it is listed.
        let words = std::iter::repeat_n(Bits::default(), 1 << A).into();
        Self { clock, write, read, data, words, has_read, held }
    }
}

impl<const A: usize, const W: usize> Logic for SimpleDualPortRam<A, W> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, has_read, held);
        self.words.write_clock.next = self.clock.val();
        self.words.write_enable.next = self.write.enable.val().any();
        self.words.write_address.next = self.write.address.val();
        self.words.write_data.next = self.write.data.val();
        self.words.read_clock.next = self.clock.val();
        self.words.read_address.next = self.read.address.val();

        self.data.next = self.held.q.val();
        if self.has_read.q.val() {
            self.data.next = self.words.read_data.val();
        }
        self.has_read.d.next = self.read.enable.val();
        self.held.d.next = self.data.val();
    }
}
