//! The handshake that opens a session, so that both ends start from sequence number zero.

use cyclane_hdl::prelude::*;

/// Each packet carries its sender's state.
#[derive(State)]
enum Greeting {
    /// It has heard no partner that is as fresh as itself.
    Fresh,
    Greeted,
    Open,
    /// Its partner became fresh again.
    Broken,
}

#[derive(Bundle, Clone, Copy)]
pub struct Session {
    /// For the trailer.
    pub state: Signal,
    pub is_open: Signal,
    pub is_broken: Signal,
    /// Whether the present packet belongs to this session.
    pub trusts: Signal,
}

/// `theirs` is the partner's state, in a packet that `is_whole`.
#[module(name = "aurora_session")]
pub fn session(is_whole: Signal, theirs: Signal) -> Session {
    use Greeting::{Broken, Fresh, Greeted, Open};
    let hears = |state: Greeting| is_whole & theirs.eq(state.index());
    let own = Fsm::new(Fresh);
    let knows_us = hears(Greeted) | hears(Open);
    own.on(Fresh, || {
        own.go_if(hears(Fresh), Greeted);
        own.go_if(hears(Greeted), Open);
    });
    own.on(Greeted, || own.go_if(knows_us, Open));
    own.on(Open, || own.go_if(hears(Fresh), Broken));
    let (is_greeted, is_open, is_broken) = (own.is(Greeted), own.is(Open), own.is(Broken));
    Session {
        state: cat([is_open | is_broken, is_greeted | is_broken]),
        is_open,
        is_broken,
        trusts: knows_us & (is_greeted | is_open),
    }
}
