//! Checkpoints of a board, which take in its host.
//!
//! A host driver is ordinary code, whose variables cannot be saved. So the board notes every answer
//! that it gives. To resume, the driver runs again from its start and gets those answers at once,
//! and where they end, the simulation takes over from the checkpoint.

use super::partition::Card;
use super::rerun::{Counts, OTHER_HOST};
use super::{Board, Checkpoints, Stepper};
use crate::Error;
use crate::checkpoint::require;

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
                rerun.follow(numbers, request, &answer)?;
            }
            own.journal.push((request, answer.clone().into(), self.counts()));
            Ok(answer)
        });
        let outcome = own.note(outcome);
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
        require((*expected, counts.len()) == (request, self.fpgas.len()), OTHER_HOST)?;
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
}
