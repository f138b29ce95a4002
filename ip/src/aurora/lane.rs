//! The initialisation of one lane, and its tolerance of errors.

use cyclane_hdl::prelude::*;

use super::pair::delayed;
use super::recognize::LaneSigns;

#[derive(State)]
enum Init {
    Reset,
    Align,
    Polarity,
    Acknowledge,
    Up,
}

#[derive(Bundle, Clone, Copy)]
pub struct Lane {
    /// Whether the receiver looks for commas. It comes from a register.
    pub aligns: Signal,
    /// Whether the receiver inverts the line. It comes from a register.
    pub inverts: Signal,
    /// Whether the transmitter sends /SPA/ rather than /SP/.
    pub acknowledges: Signal,
    pub is_up: Signal,
    pub soft_error: Signal,
    /// Whether there were too many errors, or the partner has started again.
    pub fails: Signal,
}

/// `signs` count while `valid` is 1, and `set_slot` says that a set is sent.
///
/// After `restart` the lane ignores what it hears for `reset_cycles`. That must cover the way to
/// the partner and back, or two ends could each come up on the other's last attempt for ever.
#[module(name = "aurora_lane_init")]
pub fn lane_init(
    valid: Signal,
    signs: LaneSigns,
    set_slot: Signal,
    restart: Signal,
    reset_cycles: usize,
) -> Lane {
    let signs = delayed(mux(valid, signs, signs.zeroed()));
    let valid = delayed(valid);
    let step = Fsm::new(Init::Reset);
    let inverts = Reg::with_reset(bit());
    let is_upright = signs.sync | signs.acknowledge;

    let waited = Reg::with_reset(unsigned(width_for(reset_cycles)));
    waited.set(mux(step.is(Init::Reset) & !restart, waited + 1, 0));
    step.on(Init::Reset, || step.go_if(waited.eq(reset_cycles), Init::Align));

    let has_commas =
        reaches(3, is_upright | signs.swapped, !step.is(Init::Align) | signs.errors.any());
    step.on(Init::Align, || step.go_if(has_commas, Init::Polarity));

    step.on(Init::Polarity, || {
        step.go_if(is_upright, Init::Acknowledge);
        when(signs.swapped, || {
            inverts.set(!inverts);
            step.go(Init::Reset);
        });
    });

    // Only those count as sent that the partner is known to be listening for.
    let is_elsewhere = !step.is(Init::Acknowledge);
    let is_answered = reaches(1, signs.acknowledge, is_elsewhere);
    let has_sent = reaches(8, is_answered & set_slot, is_elsewhere);
    let has_received = reaches(4, signs.acknowledge, is_elsewhere);
    step.on(Init::Acknowledge, || step.go_if(has_sent & has_received, Init::Up));
    step.go_if(restart, Init::Reset);

    let aligns = step.is(Init::Reset) | step.is(Init::Align);
    let overflows = leaky_bucket(valid, signs.errors, aligns);
    let is_up = step.is(Init::Up);
    Lane {
        aligns: delayed(aligns),
        inverts: *inverts,
        acknowledges: step.is(Init::Acknowledge) | is_up,
        is_up,
        soft_error: is_up & signs.errors.any(),
        fails: overflows | is_up & signs.sync,
    }
}

/// A saturating counter: whether there have been `goal` cycles with `event` since the last with `clear`.
#[track_caller]
pub fn reaches(goal: usize, event: Signal, clear: Signal) -> Signal {
    let count = Reg::with_reset(unsigned(width_for(goal)));
    // No smaller count has all the 1 bits of the goal, so only those need comparing.
    let is_reached = (count & goal).eq(goal);
    when(clear, || count.set(0)).else_when(event & !is_reached, || count.set(count + 1));
    let _ = count.named("count");
    is_reached
}

/// Each error adds one, and two pairs in a row without any take one away. It overflows at four.
#[hardware]
fn leaky_bucket(valid: Signal, errors: Signal, clear: Signal) -> Signal {
    let bucket = Reg::with_reset(unsigned(3));
    let was_clean = Reg::new(bit());
    when(valid, || {
        was_clean.set(!errors.any() & !was_clean);
        when(errors.any(), || bucket.set(bucket + mux(errors.all(), bucket.literal(2), 1)))
            .else_when(was_clean & bucket.ne(0), || bucket.set(bucket - 1));
    });
    when(clear, || bucket.set(0));
    bucket.msb()
}
