//! Side-band FIFOs, which carry what is known of a request to its data and its response.

use cyclane_hdl::axi::Reply;
use cyclane_hdl::prelude::*;

use crate::StreamExt;

/// Passes `requests` on, and pushes `note` of each into a FIFO of `depth`. They stall while it is full.
#[track_caller]
pub(super) fn noted<T: Bundle, N: Bundle>(
    requests: Stream<T>,
    depth: usize,
    note: impl FnOnce(&T) -> N,
) -> (Stream<T>, Stream<N>) {
    let passes = Wire::new(bit());
    let notes = Stream::new(passes, note(&requests.data));
    let requests = requests.gate(*notes.ready);
    passes.set(requests.fire());
    (requests, notes.fifo(depth))
}

/// Pairs each of `items` with the head of `notes`, which is popped by the item for which `ends` gives 1.
#[track_caller]
pub(super) fn annotated<T: Bundle, N: Bundle>(
    items: Stream<T>,
    notes: Stream<N>,
    ends: impl FnOnce(&T, &N) -> Signal,
) -> Stream<(T, N)> {
    let ends = ends(&items.data, &notes.data);
    let both = items.gate(notes.valid).map(|item| (item, notes.data));
    notes.ready.set(both.fire() & ends);
    both
}

/// Merges responses: each run of `(resp, is_last, item)` becomes its last item, with its worst `resp`.
#[module]
pub(crate) fn worst_response<T: Bundle>(
    answers: Stream<(Signal, Signal, T)>,
) -> Stream<(Signal, T)> {
    let (resp, is_last, _) = answers.data;
    let earlier = Reg::with_reset(resp.zeroed());
    // Without exclusive accesses the codes are 00, 10 and 11, of which OR gives the greatest.
    let worst = earlier | resp;
    when(answers.fire(), || earlier.set(mux(is_last, 0, worst)));
    answers.filter(|_| is_last).map(|(.., item)| (worst, item)).register_slice()
}

/// Sends the responses of a new channel through `change`, and on to `master`.
#[track_caller]
pub(super) fn relay<T: Bundle, U: Bundle>(
    master: Reply<T>,
    like: U,
    change: impl FnOnce(Stream<U>) -> Stream<T>,
) -> Reply<U> {
    let (channel, responses) = Reply::open(like);
    master.send(change(responses));
    channel
}
