//! The address generator for the beats of a burst.

use cyclane_hdl::axi::{Address, Burst, PAGE_BYTES};
use cyclane_hdl::prelude::*;

/// The address bits that can change within a burst.
pub(super) const PAGE_BITS: usize = PAGE_BYTES.trailing_zeros() as usize;

/// Ones in the address bits that lie within a beat of `size`.
#[track_caller]
pub(super) fn within(size: Signal) -> Signal {
    !(!unsigned(PAGE_BITS) << size)
}

/// The sequence of a burst's addresses.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Walk {
    /// Where it starts, in at least [`PAGE_BITS`].
    pub addr: Signal,
    /// The steps, less one.
    pub len: Signal,
    /// The address bits that lie within a step.
    pub within: Signal,
    /// The address bits that change.
    pub moving: Signal,
}

impl Walk {
    /// One step for each beat of `request`.
    #[track_caller]
    pub fn of(request: Address) -> Self {
        let Address { addr, len, size, burst, .. } = request;
        let within = within(size);
        let block = len.low(4).widen(PAGE_BITS) << size | within;
        let moving = mux(burst.eq(Burst::Wrap), block, burst.ne(Burst::Fixed).repeat(PAGE_BITS));
        Self { addr, len, within, moving }
    }
}

/// One step of a [`Walk`].
#[derive(Bundle, Clone, Copy)]
pub(crate) struct Step<T> {
    pub addr: Signal,
    pub last: Signal,
    /// What came with the walk.
    pub tag: T,
}

/// Gives a step in every cycle, from registers, with no bubble between walks.
#[module]
pub(super) fn walker<T: Bundle>(walks: Stream<(Walk, T)>) -> Stream<Step<T>> {
    let (walk, tag) = walks.data.clone();
    let is_busy = Reg::with_reset(bit());
    let rest = Reg::new(walk.zeroed());
    let held = Reg::new(tag.zeroed());
    let last = Reg::new(bit());
    let steps = Stream::new(is_busy, Step { addr: rest.addr, last: *last, tag: (*held).clone() });

    let next = (rest.addr.low(PAGE_BITS) | rest.within) + 1;
    let [next, moving] = [next, rest.moving].map(|low| low.widen(rest.addr.width()));
    walks.ready.set(!is_busy | steps.ready & last);
    when(walks.ready, || {
        is_busy.set(walks.valid);
        rest.set(walk);
        held.set(tag);
        last.set(walk.len.eq(0));
    })
    .else_when(steps.ready, || {
        rest.set(Walk { addr: rest.addr & !moving | next & moving, len: rest.len - 1, ..*rest });
        last.set(rest.len.eq(1));
    });
    steps
}

/// The beats of a slave's `requests`, each with `tag` of its request. `ready` comes from a register.
#[track_caller]
pub(crate) fn beats<T: Bundle>(
    requests: Stream<Address>,
    tag: impl FnOnce(Address) -> T,
) -> Stream<Step<T>> {
    walker(crate::StreamExt::skid(requests.map(|request| (Walk::of(request), tag(request)))))
}
