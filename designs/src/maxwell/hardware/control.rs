//! The sequencer. It runs the stages of a job one after another, each of which ends when all its results are in memory.

use cyclane_hdl::prelude::*;
use cyclane_ip::axi::{Bursts, Command, ReadPort, RegisterFile, read_master};
use cyclane_ip::{Float, StreamExt};

use super::streams::{BURSTS, records};
use crate::maxwell::layout::Stage;
use crate::maxwell::registers as reg;

pub(super) struct Sequencer {
    pub port: ReadPort,
    /// An item as each stage begins.
    pub launches: Stream<()>,
    pub is_in_stage: Signal,
    pub ends_stage: Signal,
    pub is_finished: Signal,
    /// The present stage, whether it is an odd one, and the slots that it reads and writes.
    pub stage: Stage<Float>,
    pub is_odd: Signal,
    pub source: Signal,
    pub target: Signal,
    /// The rest of the board drives this: the stage's nodes are written, and its faces exchanged.
    pub may_end: Wire,
}

/// Runs through the table of stages once, from the end of its reset.
#[hardware]
pub(super) fn control(file: &RegisterFile) -> Sequencer {
    let (may_end, has_table) = (Wire::new(bit()), Reg::with_reset(bit()));
    let table = Command { address: file.get(reg::STAGE_TABLE), beats: file.get(reg::STAGES) };
    let table = Stream::new(!has_table, table);
    has_table.set(has_table | table.ready);
    let (port, words) = read_master(Bursts { longest: 2, buffer: 2, ..BURSTS }, table);
    let stages = records::<Stage<Float>>(words, 1).map(|all| all[0]).register();
    let [launches, endings] = stages.map(|_| ()).fork();
    endings.ready.set(may_end);

    let ended = Reg::with_reset(unsigned(reg::STAGES.width));
    when(stages.fire(), || ended.set(ended + 1));
    let [first, second] = [0, 1].map(|index| file.get(reg::SLOTS.at(index)));
    let (source, target) = mux(ended.bit(0), (second, first), (first, second));
    Sequencer {
        port,
        launches,
        is_in_stage: stages.valid,
        ends_stage: stages.fire(),
        is_finished: ended.eq(file.get(reg::STAGES)),
        stage: stages.data,
        is_odd: ended.bit(0),
        source,
        target,
        may_end,
    }
}
