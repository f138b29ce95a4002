//! The job of the first board: it reads the image, and deals it to all boards.

use cyclane_hdl::Beat;
use cyclane_hdl::axi::{ReadPort, Widths};
use cyclane_hdl::prelude::*;
use cyclane_ip::StreamExt;
use cyclane_ip::axi::{Bursts, Command, read_master};
use cyclane_ip::job::JobControl;

use super::banks::Load;
use super::beats::{counter, look_up, number};
use super::link::Link;
use super::map::LoadFault;
use crate::mlp::plan::{HEADER_WORDS, Plan, WORD_BITS};

/// Where the weights go.
pub struct Weights {
    /// The first board's part, and a stream for each link. Fixed weights have neither.
    pub own: Option<Load>,
    pub remote: Vec<Stream<Beat>>,
    /// Whether all boards hold one good image. The memories outlast a reset, and so does this.
    pub are_valid: Signal,
}

impl Weights {
    /// Weights that are part of the design, so that each job fails.
    pub fn fixed(job: &JobControl) -> Self {
        job.progress_when(false.into());
        job.finish_when(false.into());
        job.fail_when(true.into(), number(LoadFault::FixedWeights as usize));
        Self { own: None, remote: Vec::new(), are_valid: true.into() }
    }

    /// Each job loads the image at `address` through the pins `m_axi`, as soon as it `may_begin`.
    /// One that stops before then leaves the old weights valid.
    #[hardware]
    pub fn loaded(
        plan: &Plan,
        job: &JobControl,
        address: Signal,
        may_begin: Signal,
        links: &[Link],
    ) -> Self {
        let is_delivered = Wire::new(bit());
        let (has_asked, has_read_all) =
            job.core.run(|| (Reg::with_reset(bit()), Reg::with_reset(bit())));
        let command = Command { address, beats: unsigned(32).literal(plan.words()) };
        let asks = job.is_running & !has_asked & may_begin & is_delivered;
        let commands = Stream::new(asks, command);
        let Loader { bus, own, remote, arrives, ends, is_foreign, is_empty } =
            loader(plan, job.core, commands, has_asked & job.is_running);
        output("m_axi", job.fence(bus));
        when(commands.fire(), || has_asked.set(true));
        when(ends, || has_read_all.set(true));

        // A remote board answers each packet with a receipt.
        let is_awaited = remote.iter().zip(links).map(|(part, link)| {
            let is_awaited = Reg::with_reset(bit());
            is_awaited.set(part.fire() & part.data.last | is_awaited & !link.weights.valid);
            *is_awaited
        });
        is_delivered.set(is_awaited.fold(is_empty, |all, is_awaited| all & !is_awaited));

        job.fail_when(is_foreign, number(LoadFault::ForeignImage as usize));
        for link in links {
            job.fail_when(
                has_asked & link.health.has_failed(),
                number(LoadFault::BrokenLink as usize),
            );
        }
        job.progress_when(arrives);
        job.finish_when(has_read_all & is_delivered);
        let are_valid = Reg::new(bit());
        are_valid.set(job.succeeds | are_valid & !commands.fire());
        Self { own: Some(own), remote, are_valid: *are_valid }
    }
}

#[derive(Bundle, Clone)]
struct Loader {
    bus: ReadPort,
    /// The first board's part, and those of the others.
    own: Load,
    remote: Vec<Stream<Beat>>,
    /// A word arrives, the last does, and a signature for other hardware does.
    arrives: Signal,
    ends: Signal,
    is_foreign: Signal,
    /// Whether it has nothing left to send.
    is_empty: Signal,
}

/// Reads the image that a command names, in the job's `core`, and sends each board's part as one packet.
#[module(name = "mlp_loader")]
fn loader(plan: &Plan, core: Domain, commands: Stream<Command>, is_reading: Signal) -> Loader {
    let widths = Widths { address: commands.data.address.width(), ..Widths::new(WORD_BITS) };
    let (bus, words) = core.run(|| read_master(Bursts::new(widths), commands));
    let (word, arrives) = (words.data, words.fire());

    let lengths = plan.boards.iter().map(|board| board.words - 1);
    let ends_part = Wire::new(bit());
    let (board, _) = core.run(|| counter(number(plan.boards.len() - 1), arrives & *ends_part));
    let (index, is_last) = core.run(|| counter(look_up(board, lengths), arrives));
    ends_part.set(is_last);
    let beats = words.map(|word| Beat { data: word.data, keep: true.into(), last: is_last });
    let (beats, is_empty) = whole_packets(is_reading, board, beats);
    let mut remote = beats.map(|(_, beat)| beat).route(plan.boards.len(), |_| beats.data.0);
    let own = remote.remove(0);
    own.ready.set(true);

    let is_signature = arrives & board.eq(0) & index.eq(HEADER_WORDS - 1);
    let is_foreign = is_signature & word.data.ne(plan.signature());
    let own = Load::of(own, plan.boards[0].words);
    Loader { bus, own, remote, arrives, ends: arrives & word.last, is_foreign, is_empty }
}

/// A register for `beats` and their `board`. Once the job no longer `is_reading`, it drops all further
/// beats and ends the open packet with one more, so that the next image finds that board at its start.
/// Also gives whether it has nothing left to send.
#[module(name = "mlp_whole_packets")]
fn whole_packets(
    is_reading: Signal,
    board: Signal,
    beats: Stream<Beat>,
) -> (Stream<(Signal, Beat)>, Signal) {
    let [is_full, is_open] = [(); 2].map(|()| Reg::with_reset(bit()));
    let held = Reg::new((board, beats.data.data).zeroed());
    let offers =
        Stream::new(is_full, (held.0, Beat { data: held.1, keep: true.into(), last: !is_open }));
    let has_room = !is_full | offers.ready;
    beats.ready.set(has_room | !is_reading);
    when(has_room, || is_full.set(mux(is_reading, beats.valid, *is_open)));
    when(has_room & !is_reading, || is_open.set(false));
    when(has_room & is_reading & beats.valid, || {
        held.set((board, beats.data.data));
        is_open.set(!beats.data.last);
    });
    (offers, !is_full & !is_open)
}
