//! Turns a reset of either side of a crossing into an orderly flush of both.
//!
//! A side's counter may jump to zero only while the other side ignores it. So the writer leads a
//! four-phase handshake, which the reader can ask for:
//!
//! 1. The writer stops, and raises `request`.
//! 2. The reader stops, clears its counter, and raises `acknowledge`.
//! 3. The writer clears its counter and, once neither side is in reset, lowers `request`.
//! 4. The reader lowers `acknowledge` and then resumes, a cycle after the cleared counter is due at the
//!    latest. The writer resumes when it sees that.
//!
//! A reset that comes after step 3 needs no second flush on the writer's side, since nothing has been
//! written. The handshake's own registers ignore resets, so that none can break it off.

use cyclane_hdl::prelude::*;

use super::synchronizer;

/// What one side must do for a flush.
#[derive(Bundle, Clone, Copy)]
pub struct Side {
    /// Move no item, and do not trust the other side's counter.
    pub stop: Signal,
    /// Return the own counter to zero.
    pub clear: Signal,
}

/// The controls for the writer, in the present domain, and for the reader in `to`.
#[module(name = "crossing_flush")]
pub fn flush(to: Domain, stages: usize) -> (Side, Side) {
    let hear = |level: Signal| synchronizer(level, stages, "a level of a four-phase handshake");
    let request = Reg::new(bit());
    let (reader, wish, acknowledge) = to.run(|| {
        let reader_reset = was_reset();
        let requested = hear(*request);
        let (wish, acknowledge) = (Reg::new(bit()), Reg::new(bit()));
        wish.set(reader_reset | wish & !requested);
        acknowledge.set(requested);
        let stop = reader_reset | wish | requested | acknowledge;
        (Side { stop, clear: requested }, *wish, *acknowledge)
    });
    let writer_reset = was_reset();
    let (wished, acknowledged) = (hear(wish), hear(acknowledge));
    let is_wanted = writer_reset | wished;
    request.set(mux(acknowledged, request & is_wanted, request | is_wanted));
    (Side { stop: is_wanted | request | acknowledged, clear: request & acknowledged }, reader)
}

/// 1 from power-up or a reset of any kind, to the first edge after it.
fn was_reset() -> Signal {
    let was_reset = Domain::current().reset_optional().run(|| Reg::with_reset(Signal::from(true)));
    was_reset.set(false);
    *was_reset
}
