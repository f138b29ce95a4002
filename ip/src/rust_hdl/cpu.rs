//! The RISC-V core, and the cache that cores share.

use cyclane_hdl::prelude::{Netlist, bit, input, output};

use super::types::*;
use crate::axi::{Axi4, Widths};
use crate::cpu::{self, Cache, Control, Settings, WIDTHS};
use crate::rust_hdl_block;

rust_hdl_block! {
    /// [`cpu::cpu`].
    pub struct Cpu {
        clock: Signal<In, Clock>,
        control_run: Signal<In, Bit>, control_interrupt: Signal<In, Bit>,
        control_hart: Signal<In, Bits<8>>, control_event: Signal<In, Bit>,
        bus: AxiOut<64, 8, 32, 2, 2>, is_asleep: Signal<Out, Bit>,
    }
    fn new(settings: Settings) = Netlist::build("rv32imf", || {
        let core = cpu::cpu(settings, input("control", Control::zero()));
        output("bus", core.bus);
        output("is_asleep", core.is_asleep);
    });

    /// [`cpu::shared_cache`], for masters with `I` bits of ID.
    pub struct SharedCache<const I: usize> {
        clock: Signal<In, Clock>, masters: AxiIn<64, 8, 32, I, I>, invalidates: Signal<In, Bit>,
        memory: AxiOut<64, 8, 32, 1, 1>, miss_begins: Signal<Out, Bit>, miss_id: Signal<Out, Bits<I>>,
    }
    fn new(shape: Cache) = Netlist::build("second_level", || {
        let masters = input("masters", Axi4::of(Widths { id: I, ..WIDTHS }));
        let (memory, miss) = cpu::shared_cache(shape, masters, input("invalidates", bit()));
        output("memory", memory);
        output("miss", miss);
    });
}
