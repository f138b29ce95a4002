//! A board as its host sees it.

use cyclane_hdl::axi::Resp;
use cyclane_hdl::{Bus, BusError};
use cyclane_sim::Simulator;

use super::partition::AnyPartition;
use super::request::{PIECE, Request};
use super::{Board, Stepper};
use crate::Error;
use crate::axi::{Dram, Master, Ticket};

/// The cycles that a register may take to answer.
const REGISTER_TIMEOUT: u64 = 100_000;

/// One FPGA of a [`Board`], as a [`Bus`].
pub struct Fpga<'a, S = Simulator> {
    pub(super) board: &'a mut Board<S>,
    pub(super) index: usize,
}

impl From<Error> for BusError {
    fn from(error: Error) -> Self {
        Self::Board(Box::new(error))
    }
}

impl<S: Stepper> Board<S> {
    /// Runs for `cycles` of the clock of `fpga`, or until `poll` gives an answer, which must not be
    /// empty. `subject` tells waits of the same `request` apart.
    #[inline]
    pub(super) fn wait(
        &mut self,
        request: Request,
        fpga: usize,
        subject: usize,
        mut cycles: u64,
        poll: impl Fn(&mut AnyPartition<'_>) -> Option<Vec<u8>> + Sync,
    ) -> Result<Vec<u8>, Error> {
        loop {
            let piece = cycles.min(PIECE);
            let run = |partition: &mut AnyPartition<'_>, card| {
                for _ in 0..piece {
                    if let Some(answer) = poll(partition) {
                        return Ok(answer);
                    }
                    partition.step(card)?;
                }
                Ok(poll(partition).unwrap_or_default())
            };
            let numbers = [request as u64, fpga as u64, piece, subject as u64];
            let answer = self.journaled(numbers, &[], |board| board.simulate(fpga, run))?;
            cycles -= piece;
            if cycles == 0 || !answer.is_empty() {
                return Ok(answer);
            }
        }
    }
}

impl<S: Stepper> Fpga<'_, S> {
    /// Its memory.
    pub fn dram(&mut self) -> &mut Dram {
        &mut self.board.card(self.index).dram
    }

    /// The cycles of its clock so far.
    pub fn cycles(&self) -> u64 {
        let (partition, card) = self.board.fpgas[self.index];
        let others = &self.board.others;
        partition.checked_sub(1).map_or(&self.board.first.cards, |at| &others[at].cards)[card]
            .cycles
    }

    /// Reads a register, or writes `value` to it.
    fn access(&mut self, address: u64, value: Option<u32>) -> Result<u32, BusError> {
        let request = if value.is_some() { Request::WriteRegister } else { Request::ReadRegister };
        let numbers = [request as u64, self.index as u64, address, value.unwrap_or(0).into()];
        let start = |master: &mut Master| -> Result<Ticket, Error> {
            match value {
                Some(value) => master.start_write(address, &value.to_le_bytes()),
                None => master.start_read(address, 4),
            }
        };
        // The register's bytes, the code of an error, or nothing.
        let answer = self.board.journaled(numbers, &[], |board| {
            board.simulate(self.index, |partition, card| {
                while partition.cards[card].reset_left > 0 {
                    partition.step(card)?;
                }
                let ticket = start(&mut partition.cards[card].control)?;
                for _ in 0..REGISTER_TIMEOUT {
                    partition.step(card)?;
                    if let Some(outcome) = partition.cards[card].control.take(ticket) {
                        return Ok(outcome.unwrap_or_else(|resp| vec![resp as u8]));
                    }
                }
                Ok(Vec::new())
            })
        })?;
        match answer[..] {
            [a, b, c, d] => Ok(u32::from_le_bytes([a, b, c, d])),
            [code] => Err(BusError::Refused { address, resp: Resp::from_bits(code.into()) }),
            _ => Err(BusError::NoAnswer { address, cycles: REGISTER_TIMEOUT }),
        }
    }

    fn check_memory(&mut self, address: u64, length: usize) -> Result<(), BusError> {
        let size = u128::from(self.dram().settings().last_address) + 1;
        if u128::from(address) + length as u128 > size {
            return Err(BusError::Refused { address, resp: Resp::DecErr });
        }
        Ok(())
    }
}

impl<S: Stepper> Bus for Fpga<'_, S> {
    fn read_register(&mut self, address: u64) -> Result<u32, BusError> {
        self.access(address, None)
    }

    fn write_register(&mut self, address: u64, value: u32) -> Result<(), BusError> {
        self.access(address, Some(value)).map(drop)
    }

    fn read_memory(&mut self, address: u64, bytes: &mut [u8]) -> Result<(), BusError> {
        self.check_memory(address, bytes.len())?;
        let numbers = [Request::ReadMemory as u64, self.index as u64, address, bytes.len() as u64];
        let read = |board: &mut Board<S>| {
            Ok(board.card(self.index).dram.memory().read(address, bytes.len()))
        };
        let answer = self.board.journaled(numbers, &[], read)?;
        bytes.copy_from_slice(&answer);
        Ok(())
    }

    fn write_memory(&mut self, address: u64, bytes: &[u8]) -> Result<(), BusError> {
        self.check_memory(address, bytes.len())?;
        let numbers = [Request::WriteMemory as u64, self.index as u64, address, 0];
        self.board.journaled(numbers, bytes, |board| {
            board.card(self.index).dram.memory().write(address, bytes);
            Ok(Vec::new())
        })?;
        Ok(())
    }

    fn wait_for_interrupt(&mut self, cycles: u64) -> Result<bool, BusError> {
        let card = self.board.card(self.index);
        let Some(interrupt) = card.interrupt else {
            let name = format!("{}irq", card.prefix);
            let message = format!("there is no output `{name}` to wait for");
            return Err(Error::check(&name, message).into());
        };
        let poll = |own: &mut AnyPartition<'_>| own.stepper.sim().get(interrupt).then(|| vec![1]);
        Ok(!self.board.wait(Request::Interrupt, self.index, 0, cycles, poll)?.is_empty())
    }
}

impl<S: Stepper> Bus for Board<S> {
    fn read_register(&mut self, address: u64) -> Result<u32, BusError> {
        self.fpga(0).read_register(address)
    }

    fn write_register(&mut self, address: u64, value: u32) -> Result<(), BusError> {
        self.fpga(0).write_register(address, value)
    }

    fn read_memory(&mut self, address: u64, bytes: &mut [u8]) -> Result<(), BusError> {
        self.fpga(0).read_memory(address, bytes)
    }

    fn write_memory(&mut self, address: u64, bytes: &[u8]) -> Result<(), BusError> {
        self.fpga(0).write_memory(address, bytes)
    }

    fn wait_for_interrupt(&mut self, cycles: u64) -> Result<bool, BusError> {
        self.fpga(0).wait_for_interrupt(cycles)
    }
}
