//! Checkpoints of a board, which take in its host.
//!
//! A host driver is ordinary code, whose variables cannot be saved. So the board notes every answer
//! that it gives. To resume, the driver runs again from its start and gets those answers at once,
//! and where they end, the simulation takes over from the checkpoint.

use cyclane_sim::Snapshot;
use serde::de::IgnoredAny;
use serde_bytes::ByteBuf;

use super::host::Request;
use super::partition::Card;
use super::rerun::OTHER_HOST;
use super::{Board, Checkpoints, Stepper};
use crate::axi::{Dram, Traffic};
use crate::{Checkpoint, CheckpointError, Error, Line};

/// The hash of a request, its answer, and the counts of each FPGA after it.
pub(super) type Entry = (u64, ByteBuf, Vec<Counts>);
/// An FPGA's cycles, and the traffic of its DRAM.
type Counts = (u64, Traffic);

impl<S: Stepper> Board<S> {
    /// The `answer` to the request of the host that `numbers` and `bytes` describe.
    #[inline]
    pub(super) fn journaled(
        &mut self,
        numbers: [u64; 4],
        bytes: &[u8],
        answer: impl FnOnce(&mut Self) -> Result<Vec<u8>, Error>,
    ) -> Result<Vec<u8>, Error> {
        let Some(own) = self.first.stepper.checkpoints() else { return answer(self) };
        let mut own = std::mem::take(own);
        let mut hasher = blake3::Hasher::new();
        hasher.update(numbers.map(u64::to_le_bytes).as_flattened()).update(bytes);
        let request =
            u64::from_le_bytes(*hasher.finalize().as_bytes().first_chunk().expect("32 bytes"));

        let outcome = self.replay(&mut own, request).and_then(|known| {
            if let Some(known) = known {
                return Ok(known);
            }
            if let Some(rerun) = &own.rerun {
                if own.journal.is_empty() {
                    self.check_surroundings(&rerun.checkpoint)?;
                    rerun.check_parts(self.sim())?;
                }
                if rerun.has_arrived(self.sim()) {
                    (own.rerun, own.last_saved) = (None, self.cycles());
                }
            }
            own.save_if_due(self.cycles(), || self.save())?;
            let answer = answer(self)?;
            if let Some(rerun) = &mut own.rerun {
                rerun.follow(request, numbers[0] == Request::ReadRegister as u64, &answer)?;
            }
            own.journal.push((request, answer.clone().into(), self.counts()));
            Ok(answer)
        });
        if let Err(Error::Checkpoint(cause)) = &outcome {
            own.cause = Some(cause.clone());
        }
        *self.first.stepper.checkpoints().expect("it had them") = own;
        outcome
    }

    /// The answer from the journal, while that lasts.
    fn replay(&mut self, own: &mut Checkpoints, request: u64) -> Result<Option<Vec<u8>>, Error> {
        let Some((checkpoint, replayed)) = &mut own.resumed else { return Ok(None) };
        let Some((expected, answer, counts)) = own.journal.get(*replayed) else {
            self.restore(checkpoint)?;
            (own.resumed, own.last_saved) = (None, self.cycles());
            return Ok(None);
        };
        if (*expected, counts.len()) != (request, self.fpgas.len()) {
            return Err(OTHER_HOST.into());
        }
        *replayed += 1;
        for (fpga, &(cycles, traffic)) in counts.iter().enumerate() {
            let card = self.card(fpga);
            card.cycles = cycles;
            card.dram.set_traffic(traffic);
        }
        Ok(Some(answer.to_vec()))
    }

    fn counts(&mut self) -> Vec<Counts> {
        let of = |card: &Card| (card.cycles, card.dram.traffic());
        (0..self.fpgas.len()).map(|fpga| of(self.card(fpga))).collect()
    }

    fn save(&mut self) -> Result<Checkpoint, CheckpointError> {
        let mut checkpoint = Checkpoint::new(self.sim());
        checkpoint.insert("threads", &(1 + self.others.len()));
        for number in 0..=self.others.len() {
            let (partition, name) =
                (self.partition(number), |part: &str| format!("thread{number}.{part}"));
            for (index, own) in partition.models.iter_mut().enumerate() {
                let name = name(&format!("model{index}"));
                (own.persistence()?.save)(&mut *own.model, &mut checkpoint, &name);
            }
            if number > 0 {
                checkpoint.insert(&name("simulator"), &partition.stepper.sim().snapshot());
            }
            partition.cables.save(&mut checkpoint, &name("cables"));
            for (index, inlet) in partition.inlets.iter_mut().enumerate() {
                inlet.save(&mut checkpoint, &name(&format!("cable{index}")));
            }
        }
        for fpga in 0..self.fpgas.len() {
            let (card, name) = (self.card(fpga), |part: &str| format!("fpga{fpga}.{part}"));
            checkpoint.insert(&name("dram"), &card.dram);
            checkpoint.insert(&name("control"), &card.control);
            checkpoint.insert(&name("reset"), &card.reset_left);
        }
        Ok(checkpoint)
    }

    /// Refuses a checkpoint of a board with other threads, clocks, cables or memories.
    fn check_surroundings(&mut self, checkpoint: &Checkpoint) -> Result<(), CheckpointError> {
        if checkpoint.get::<usize>("threads")? != 1 + self.others.len() {
            return Err(CheckpointError::OtherJob("it had another number of threads"));
        }
        for number in 0..=self.others.len() {
            let (partition, name) =
                (self.partition(number), |part: &str| format!("thread{number}.{part}"));
            let other = (number > 0).then(|| checkpoint.get(&name("simulator"))).transpose()?;
            if !other
                .as_ref()
                .unwrap_or(checkpoint.snapshot())
                .has_clocks_of(partition.stepper.sim())
            {
                return Err(CheckpointError::OtherJob("its clocks differ"));
            }
            let mut saved: Vec<Line> = checkpoint.get(&name("cables"))?;
            for index in 0..partition.inlets.len() {
                let (line, _): (_, IgnoredAny) = checkpoint.get(&name(&format!("cable{index}")))?;
                saved.push(line);
            }
            let own = partition
                .cables
                .lines()
                .chain(partition.inlets.iter_mut().map(|end| &mut end.line));
            if !own.map(|line| line.settings()).eq(saved.iter().map(Line::settings)) {
                return Err(CheckpointError::OtherJob("its cables differ"));
            }
        }
        for fpga in 0..self.fpgas.len() {
            let saved: Dram = checkpoint.get(&format!("fpga{fpga}.dram"))?;
            if saved.settings() != self.card(fpga).dram.settings() {
                return Err(CheckpointError::OtherJob("its DRAM had other settings"));
            }
        }
        Ok(())
    }

    fn restore(&mut self, checkpoint: &Checkpoint) -> Result<(), Error> {
        self.check_surroundings(checkpoint)?;
        self.sim().restore(checkpoint.snapshot())?;
        for number in 0..=self.others.len() {
            let (partition, name) =
                (self.partition(number), |part: &str| format!("thread{number}.{part}"));
            if number > 0 {
                partition
                    .stepper
                    .sim()
                    .restore(&checkpoint.get::<Snapshot>(&name("simulator"))?)?;
            }
            for (index, own) in partition.models.iter_mut().enumerate() {
                let name = name(&format!("model{index}"));
                (own.persistence()?.restore)(&mut *own.model, checkpoint, &name)?;
            }
            partition.cables.restore(checkpoint, &name("cables"))?;
            for (index, inlet) in partition.inlets.iter_mut().enumerate() {
                inlet.restore(checkpoint, &name(&format!("cable{index}")))?;
            }
        }
        for fpga in 0..self.fpgas.len() {
            let (card, name) = (self.card(fpga), |part: &str| format!("fpga{fpga}.{part}"));
            card.dram = checkpoint.get(&name("dram"))?;
            card.control = checkpoint.get(&name("control"))?;
            card.reset_left = checkpoint.get(&name("reset"))?;
        }
        Ok(())
    }
}
