//! The settings of the masters, and the cutting of their commands into bursts.

use cyclane_hdl::axi::{Address, PAGE_BYTES, Widths};
use cyclane_hdl::prelude::*;

use crate::{StreamExt, require};

/// The most bursts outstanding, and the most words in a buffer.
const MOST: usize = 1 << 16;

/// How a [`read_master`](super::read_master) or a [`write_master`](super::write_master) uses its bus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bursts {
    /// The bus.
    pub widths: Widths,
    /// The most beats in a burst: a power of two up to 256. It counts as no more than 4 KiB hold.
    pub longest: usize,
    /// The most bursts that wait for their answer.
    pub outstanding: usize,
    /// The words of a FIFO between the bus and the stream: 0, or at least `longest`.
    ///
    /// With one, a read starts only when all its data will fit, and a write when all its data is there.
    /// So a slow stream never blocks the bus, which masters that [`share`](super::share) one rely on.
    /// For full speed a reader needs the memory's latency plus `longest` plus 8, and a writer twice
    /// `longest`.
    pub buffer: usize,
}

impl Bursts {
    /// Bursts of up to 32 beats, 32 outstanding, and a buffer of 128 words.
    pub const fn new(widths: Widths) -> Self {
        Self { widths, longest: 32, outstanding: 32, buffer: 128 }
    }

    /// These settings with `longest` held to 4 KiB, or the end of the build if they are not sound.
    #[track_caller]
    pub(super) fn checked(self) -> Self {
        let Self { widths, longest, outstanding, buffer } = self;
        require::power_of_two("the longest burst", longest, 1..=256);
        let longest = longest.min(PAGE_BYTES / widths.checked().bytes());
        require::within("the number of bursts outstanding", outstanding, 1..=MOST);
        if buffer != 0 {
            require::within("a `buffer` for these bursts, unless it is 0,", buffer, longest..=MOST);
        }
        Self { longest, ..self }
    }

    /// A counter of the buffer's words, wide enough to meet a burst's `len`.
    pub(super) fn counter(self) -> Signal {
        unsigned(width_for(self.buffer).max(9))
    }

    /// The requests on AW or AR for `pieces`.
    #[track_caller]
    pub(super) fn requests(self, pieces: Stream<Piece>) -> Stream<Address> {
        pieces.map(|piece| (piece.word, piece.len)).register_slice().map(|(word, len)| Address {
            addr: cat([word, unsigned(self.widths.size())]),
            len,
            ..Address::of(self.widths)
        })
    }
}

/// A run of whole words of the bus.
#[derive(Bundle, Clone, Copy, Debug)]
pub struct Command {
    /// The byte address of the first word. The bits that lie within a word are ignored.
    pub address: Signal,
    /// The number of words, in any width. It may be 0.
    pub beats: Signal,
}

impl Command {
    /// The type of a command with a 32-bit count.
    #[track_caller]
    pub fn of(widths: Widths) -> Self {
        Self { address: unsigned(widths.address), beats: unsigned(32) }
    }
}

/// One burst of a command.
#[derive(Bundle, Clone, Copy)]
pub(super) struct Piece {
    /// The address, in words.
    pub word: Signal,
    /// The beats, less one.
    pub len: Signal,
    /// Whether the command ends here.
    pub is_last: Signal,
    /// Whether it has no beats at all, and so only marks that end.
    pub is_empty: Signal,
}

/// Cuts commands at each multiple of `longest` words, and so at each multiple of 4 KiB. It gives a
/// piece in every cycle, from one command to the next too.
#[module]
pub(super) fn burst_splitter(settings: Bursts, commands: Stream<Command>) -> Stream<Piece> {
    let Command { address, beats } = commands.data;
    if address.shape() != unsigned(settings.widths.address).shape() || beats.shape().signed {
        refuse(format!(
            "a command has an unsigned {}-bit address and an unsigned count, not {} and {}",
            settings.widths.address,
            address.shape(),
            beats.shape()
        ));
    }
    let (within, count_width) = (settings.longest - 1, beats.width().max(8) + 1);
    let first = address.bits(settings.widths.size()..);
    // The last word, counted from the start of the first word's block.
    let reach = beats.widen(count_width) + ((first & within).resize(count_width) - 1);
    let commands = commands.map(|_| (first, reach, beats.eq(0))).register();

    let is_busy = Reg::with_reset(bit());
    let word = Reg::new(first.zeroed());
    let blocks_left = Reg::new(reach.zeroed());
    let tail = Reg::new(unsigned(8));
    let [is_last, is_empty] = [(); 2].map(|()| Reg::new(bit()));
    let len = mux(is_last, *tail, within) - (word & within).resize(8);
    let pieces =
        Stream::new(is_busy, Piece { word: *word, len, is_last: *is_last, is_empty: *is_empty });

    commands.ready.set(!is_busy | pieces.ready & is_last);
    when(commands.ready, || {
        let (first, reach, has_no_beats) = commands.data;
        let blocks = reach >> settings.longest.trailing_zeros();
        is_busy.set(commands.valid);
        word.set(first);
        blocks_left.set(blocks);
        tail.set(reach.low(8) & within);
        is_last.set(has_no_beats | blocks.eq(0));
        is_empty.set(has_no_beats);
    })
    .else_when(pieces.ready, || {
        word.set((word | within) + 1);
        blocks_left.set(blocks_left - 1);
        is_last.set(blocks_left.eq(1));
    });
    pieces.register_slice()
}
