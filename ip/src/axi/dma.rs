//! DMA between memory and streams, for any alignment and length.
//!
//! [`memory_to_stream`] and [`stream_to_memory`] are the engines, which a design can feed with transfers
//! of its own. [`dma`] puts both behind [`registers`], with tables of descriptors in memory, and
//! [`Driver`] is its host's side.

mod align;
mod driver;
mod map;
mod reader;
mod sequencer;
mod table;
mod writer;

use cyclane_hdl::Beat;
use cyclane_hdl::axi::{Axi4, Axi4Lite, Resp, Widths};
use cyclane_hdl::prelude::*;

pub use self::driver::{Descriptor, Driver, Error, Job, Received, Side};
use self::map::Fields;
pub use self::map::registers;
pub use self::reader::memory_to_stream;
use self::sequencer::{Answer, Launch, MOST_OPEN, Progress, sequencer};
pub use self::writer::{Written, stream_to_memory};
use super::{Bursts, RegisterFile, join_halves, register_file, share_reads, share_writes};
use crate::StreamExt;

/// A run of bytes in memory.
#[derive(Bundle, Clone, Copy, Debug)]
pub struct Transfer {
    /// The address of the first.
    pub address: Signal,
    /// Their number, in any width. It may be 0.
    pub bytes: Signal,
    /// For a read, whether the packet ends with them. A write ignores it.
    pub last: Signal,
}

impl Transfer {
    /// The type of a transfer with a 32-bit count.
    #[track_caller]
    pub fn of(widths: Widths) -> Self {
        Self { address: unsigned(widths.address), bytes: unsigned(32), last: bit() }
    }
}

/// What a [`dma`] drives.
#[derive(Bundle, Clone, Copy, Debug)]
pub struct Dma {
    /// Its master port, with 3 bits of ID.
    pub memory: Axi4,
    /// The packets that it has read.
    pub packets: Stream<Beat>,
    /// High while an enabled event is set.
    pub interrupt: Signal,
}

/// A DMA controller, whose two sides run at once. `packets` is as wide as the bus.
///
/// ```
/// use cyclane_hdl::prelude::*;
/// use cyclane_ip::Beat;
/// use cyclane_ip::axi::dma::dma;
/// use cyclane_ip::axi::{Axi4Lite, AxiStream, Bursts, Widths};
///
/// # Netlist::build("example", || {
/// let control = input("s_axi_control", Axi4Lite::of(12));
/// let packets = input("s_axis", AxiStream::of(Beat::bytes(8))).stream();
/// let dma = dma(Bursts::new(Widths::new(64)), control, packets);
/// output("m_axi", dma.memory);
/// output("m_axis", AxiStream::new(dma.packets));
/// output("irq", dma.interrupt);
/// # }).unwrap();
/// ```
#[module]
pub fn dma(settings: Bursts, control: Axi4Lite, packets: Stream<Beat>) -> Dma {
    if settings.checked().buffer == 0 {
        refuse("a DMA's sides share one port, so `buffer` cannot be 0");
    }
    let widths = Widths { id: 1, ..settings.widths };
    let settings = Bursts { widths, ..settings };
    let file = register_file(registers::MAP, control);
    let silence = Answer { happens: bit(), resp: Resp::Okay.into() };

    let read = Wire::new(silence);
    let (read_table, transfers, reading) = sequencer(
        widths,
        Side::Read,
        order(&file, Fields::READ),
        *read,
        Answer { happens: read.happens, ..silence },
    );
    let (read_data, sent, responses) = memory_to_stream(settings, transfers);
    responses.ready.set(true);
    read.set(Answer { happens: responses.valid, resp: responses.data });
    show(&file, Fields::READ, reading);

    let [written, retired] = [(); 2].map(|()| Wire::new(silence));
    let write_order = order(&file, Fields::WRITE);
    let (write_table, transfers, writing) =
        sequencer(widths, Side::Write, write_order, *written, *retired);
    let (write_data, results) = stream_to_memory(settings, transfers, packets);
    written.set(Answer { happens: results.fire(), resp: results.data.resp });
    let latest = Reg::with_reset(results.data.zeroed());
    when(results.fire(), || latest.set(results.data));
    let is_plain = results.fire() & !writing.is_table;
    let reports = results.filter(|_| writing.is_table).fifo(MOST_OPEN);
    let (write_results, responses) =
        table::result_writer(widths, write_order.address, writing.is_busy, reports);
    responses.ready.set(true);
    let resp = mux(responses.valid, responses.data, silence.resp);
    retired.set(Answer { happens: is_plain | responses.valid, resp });
    show(&file, Fields::WRITE, writing);
    file.set(registers::WRITE_BYTES, latest.bytes);
    file.set(registers::WRITE_ENDS_PACKET, latest.ends_packet);

    let reads = share_reads([read_data, read_table, write_table]);
    let memory = join_halves(share_writes([write_data, write_results]), reads);
    Dma { memory, packets: sent, interrupt: file.interrupt }
}

fn order(file: &RegisterFile, fields: Fields) -> Launch {
    let [starts, starts_table, address, length] =
        [fields.start, fields.start_table, fields.address, fields.length]
            .map(|field| file.get(field));
    Launch { starts, starts_table, address, length }
}

fn show(file: &RegisterFile, fields: Fields, progress: Progress) {
    file.set(fields.busy, progress.is_busy);
    file.set(fields.fault, progress.fault);
    file.set(fields.resp, progress.resp);
    file.set(fields.completed, progress.completed);
    file.set(fields.done, progress.ends & progress.fault.eq(0));
    file.set(fields.failed, progress.ends & progress.fault.ne(0));
}
