use cyclane_hdl::prelude::*;
use cyclane_sim::{Engine, Simulator};

#[module]
fn accumulate(step: Signal, clear: Signal) -> Signal {
    let total = Reg::with_reset(step.literal(3));
    when(clear, || total.set(0)).else_when(step.any(), || total.set(total + step));
    assert(total.ne(7), "never seven");
    *total
}

/// Stored snapshots hold the fingerprint of their design, and open only while it stays the same.
#[test]
fn the_fingerprint_of_a_design_never_changes() {
    let netlist = Netlist::build("log", || {
        let (x, clear) = (input("x", signed(8)), input("clear", bit()));
        let total = accumulate(x.as_unsigned(), clear);
        let words = Memory::new(unsigned(8), 4).with_contents([1, 2]);
        let old = words.read_write(total.low(2), total, true, !clear, ReadDuringWrite::NoChange);
        output("y", cat([old, mux(clear, words.read_async(old.high(2)), total)]));
    });
    let snapshot = Simulator::new(&netlist.unwrap(), Engine::Interpreted).unwrap().snapshot();
    let text = format!("{snapshot:?}");
    assert!(
        text.contains("05692fceee4d0b50ecc96ef4bd092a99775029582349fcc2055602026c5e7589"),
        "{text}"
    );
}
