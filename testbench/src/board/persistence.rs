//! What a board puts into a checkpoint, and takes out of one.

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::archive::Archive;
use super::host::Request;
use super::models::downcast;
use super::{Board, Slot, Stepper};
use crate::axi::Dram;
use crate::checkpoint::encode;
use crate::{Checkpoint, CheckpointError, Error, Line, Model};

impl<S: Stepper> Board<S> {
    /// As [`attach`](Self::attach), for a model that is saved in the board's checkpoints. The host must
    /// reach it through [`send`](Self::send), [`receive`](Self::receive) and [`ask`](Self::ask), whose
    /// answers a resumed run gets again.
    #[track_caller]
    pub fn attach_saved<M>(&mut self, fpga: usize, model: M) -> Slot<M>
    where
        M: Model + Serialize + DeserializeOwned,
    {
        let slot = self.attach(fpga, model);
        self.partition(self.fpgas[fpga].0).models[slot.index].persistence =
            Some(|archive, name, model| archive.transfer(name, downcast::<M>(model)));
        slot
    }

    /// Reads or changes a model, and notes the answer for checkpoints. It takes no cycles.
    pub fn ask<M: Model, A: Serialize + DeserializeOwned>(
        &mut self,
        slot: Slot<M>,
        question: impl FnOnce(&mut M) -> A,
    ) -> Result<A, Error> {
        let ask = |board: &mut Self| Ok(encode(&question(board.model(slot))));
        let answer = self.journaled(slot.request(Request::Ask), &[], ask)?;
        let other = |_| CheckpointError::OtherJob("its models differ").into();
        ciborium::from_reader(&answer[..]).map_err(other)
    }

    pub(super) fn save(&mut self) -> Result<Checkpoint, CheckpointError> {
        let mut checkpoint = Checkpoint::new(self.sim());
        checkpoint.insert("threads", &(1 + self.others.len()));
        for (number, partition) in self.partitions().enumerate() {
            if number > 0 {
                checkpoint.insert(&key(number, "simulator"), &partition.stepper.sim().snapshot());
            }
            partition.cables.save(&mut checkpoint, &key(number, "cables"));
            for (index, inlet) in partition.inlets.iter_mut().enumerate() {
                inlet.save(&mut checkpoint, &key(number, &format!("cable{index}")));
            }
        }
        self.transfer_models(Archive::Saving(&mut checkpoint)).map(|()| checkpoint)
    }

    pub(super) fn restore(&mut self, checkpoint: &Checkpoint) -> Result<(), Error> {
        self.check_surroundings(checkpoint)?;
        self.sim().restore(checkpoint.snapshot())?;
        for (number, partition) in self.partitions().enumerate() {
            if number > 0 {
                partition.stepper.sim().restore(&checkpoint.get(&key(number, "simulator"))?)?;
            }
            partition.cables.restore(checkpoint, &key(number, "cables"))?;
            for (index, inlet) in partition.inlets.iter_mut().enumerate() {
                inlet.restore(checkpoint, &key(number, &format!("cable{index}")))?;
            }
        }
        Ok(self.transfer_models(Archive::Restoring(checkpoint))?)
    }

    /// Refuses a checkpoint of a board with other threads, clocks, cables or memories.
    pub(super) fn check_surroundings(&mut self, saved: &Checkpoint) -> Result<(), CheckpointError> {
        let require = |holds: bool, why| holds.then_some(()).ok_or(CheckpointError::OtherJob(why));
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

    fn transfer_models(&mut self, mut archive: Archive) -> Result<(), CheckpointError> {
        let unsaved = "a model was put on the board by `attach`, and not by `attach_saved`";
        for (number, partition) in self.partitions().enumerate() {
            for (index, own) in partition.models.iter_mut().enumerate() {
                let transfer = own.persistence.ok_or(CheckpointError::Impossible(unsaved))?;
                transfer(&mut archive, &key(number, &format!("model{index}")), &mut *own.model)?;
            }
        }
        (0..self.fpgas.len()).try_for_each(|fpga| {
            let card = self.card(fpga);
            archive.transfer(&format!("fpga{fpga}.dram"), &mut card.dram)?;
            archive.transfer(&format!("fpga{fpga}.control"), &mut card.control)?;
            archive.transfer(&format!("fpga{fpga}.reset"), &mut card.reset_left)
        })
    }
}

/// The name in a checkpoint of a `part` of the partition `number`.
fn key(number: usize, part: &str) -> String {
    format!("thread{number}.{part}")
}
