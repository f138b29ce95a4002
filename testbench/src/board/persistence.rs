//! What a board puts into a checkpoint, and takes out of one.

use serde::de::IgnoredAny;

use super::{Board, Stepper};
use crate::axi::Dram;
use crate::checkpoint::{Archive, require};
use crate::{Checkpoint, CheckpointError, Error, Line};

impl<S: Stepper> Board<S> {
    pub(super) fn save(&mut self) -> Result<Checkpoint, Error> {
        let mut checkpoint = Checkpoint::new(self.sim());
        checkpoint.insert("threads", &(1 + self.others.len()));
        self.transfer(Archive::Saving(&mut checkpoint)).map(|()| checkpoint)
    }

    pub(super) fn restore(&mut self, checkpoint: &Checkpoint) -> Result<(), Error> {
        self.check_surroundings(checkpoint)?;
        self.sim().restore(checkpoint.snapshot())?;
        self.transfer(Archive::Restoring(checkpoint))
    }

    /// Refuses a checkpoint of a board with other threads, clocks, cables or memories.
    pub(super) fn check_surroundings(&mut self, saved: &Checkpoint) -> Result<(), CheckpointError> {
        let threads: usize = saved.get("threads")?;
        require(threads == 1 + self.others.len(), "it had another number of threads")?;
        for (number, partition) in self.partitions().enumerate() {
            let other = (number > 0).then(|| saved.get(&key(number, "simulator"))).transpose()?;
            let snapshot = other.as_ref().unwrap_or(saved.snapshot());
            require(snapshot.has_clocks_of(partition.stepper.sim()), "its clocks differ")?;
            let mut lines: Vec<Line> = saved.get(&key(number, "cables"))?;
            for index in 0..partition.inlets.len() {
                let (line, IgnoredAny) = saved.get(&key(number, &format!("cable{index}")))?;
                lines.push(line);
            }
            let own = partition.lines().map(|line| line.settings());
            require(own.eq(lines.iter().map(Line::settings)), "its cables differ")?;
        }
        (0..self.fpgas.len()).try_for_each(|fpga| {
            let settings = saved.get::<Dram>(&format!("fpga{fpga}.dram"))?.settings();
            require(settings == self.card(fpga).dram.settings(), "its DRAM had other settings")
        })
    }

    /// Saves or restores all but the first simulator.
    fn transfer(&mut self, mut archive: Archive) -> Result<(), Error> {
        let unsaved = "a model was put on the board by `attach`, and not by `attach_saved`";
        for (number, partition) in self.partitions().enumerate() {
            let (sim, name) = (partition.stepper.sim(), key(number, "simulator"));
            match &mut archive {
                _ if number == 0 => {}
                Archive::Saving(checkpoint) => checkpoint.insert(&name, &sim.snapshot()),
                Archive::Restoring(checkpoint) => sim.restore(&checkpoint.get(&name)?)?,
            }
            let mut lines = Vec::from_iter(partition.cables.lines().map(|line| line.clone()));
            archive.transfer(&key(number, "cables"), &mut lines)?;
            partition.cables.lines().zip(lines).for_each(|(own, line)| *own = line);
            for (index, inlet) in partition.inlets.iter_mut().enumerate() {
                inlet.transfer(&mut archive, &key(number, &format!("cable{index}")))?;
            }
            for (index, own) in partition.models.iter_mut().enumerate() {
                let transfer = own.persistence.ok_or(CheckpointError::Impossible(unsaved))?;
                transfer(&mut archive, &key(number, &format!("model{index}")), &mut *own.model)?;
            }
        }
        (0..self.fpgas.len()).try_for_each(|fpga| {
            let card = self.card(fpga);
            archive.transfer(&format!("fpga{fpga}.dram"), &mut card.dram)?;
            archive.transfer(&format!("fpga{fpga}.control"), &mut card.control)?;
            Ok(archive.transfer(&format!("fpga{fpga}.reset"), &mut card.reset_left)?)
        })
    }
}

/// The name in a checkpoint of a `part` of the partition `number`.
fn key(number: usize, part: &str) -> String {
    format!("thread{number}.{part}")
}
