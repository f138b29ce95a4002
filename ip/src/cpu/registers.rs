//! The integer and floating-point register files, with bypassing.

use cyclane_hdl::prelude::*;

/// A value for a register. Register 0 stands for no write.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Write {
    pub register: Signal,
    pub value: Signal,
}

impl Write {
    /// This write's value if it is for `source`, or else `older`.
    #[track_caller]
    pub fn forward(self, source: Signal, older: Signal) -> Signal {
        mux(self.register.any() & self.register.eq(source), self.value, older)
    }
}

/// The values of `sources`, with this cycle's writes. Each file has one write port, so at most one of
/// the two is for a floating-point register, and the deferred one is for no other kind.
#[module]
pub(super) fn registers(sources: [Signal; 3], committed: Write, deferred: Write) -> [Signal; 3] {
    let (integers, floats) = (Memory::new(unsigned(32), 32), Memory::new(unsigned(32), 32));
    let writes_integer = !committed.register.msb() & committed.register.any();
    integers.write(committed.register.low(5), committed.value, writes_integer);
    let float = mux(deferred.register.msb(), deferred, committed);
    floats.write(float.register.low(5), float.value, float.register.msb());

    let read_float = |source: Signal| float.forward(source, floats.read_async(source.low(5)));
    let read = |source: Signal| {
        let integer = committed.forward(source, integers.read_async(source.low(5)));
        mux(source.msb(), read_float(source), integer)
    };
    [read(sources[0]), read(sources[1]), read_float(sources[2])]
}
