//! Further models on a board, such as the host's ends of an accelerator's streams.

use std::any::Any;
use std::marker::PhantomData;

#[cfg(feature = "checkpoints")]
use serde::{Serialize, de::DeserializeOwned};

use super::partition::AnyPartition;
use super::request::Request;
use super::{Board, Stepper};
use crate::axi::{PacketSink, PacketSource};
use crate::{Error, Model};

/// The handle of a model that was [attached](Board::attach) to a board.
pub struct Slot<M> {
    fpga: usize,
    index: usize,
    model: PhantomData<fn(M) -> M>,
}

crate::copy_handles!(Slot);

impl<S: Stepper> Board<S> {
    /// Steps one more model, such as a stream's source, on the clock of its pins and with the reset of
    /// FPGA `fpga`. The board can then make no checkpoint; see `attach_saved`.
    ///
    /// # Panics
    ///
    /// If there is no such FPGA, or if the pins are on several clocks other than its `aclk`.
    #[track_caller]
    pub fn attach<M: Model>(&mut self, fpga: usize, model: M) -> Slot<M> {
        let (partition, card) = self.place(fpga);
        match self.partition(partition).attach(card, Box::new(model)) {
            Ok(index) => Slot { fpga, index, model: PhantomData },
            Err(error) => panic!("{error}"),
        }
    }

    /// As [`attach`](Self::attach), for a model that is saved in the board's checkpoints. The host must
    /// reach it through [`send`](Self::send), [`receive`](Self::receive) and [`ask`](Self::ask), whose
    /// answers a resumed run gets again.
    #[cfg(feature = "checkpoints")]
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
    #[cfg(feature = "checkpoints")]
    pub fn ask<M: Model, A: Serialize + DeserializeOwned>(
        &mut self,
        slot: Slot<M>,
        question: impl FnOnce(&mut M) -> A,
    ) -> Result<A, Error> {
        let ask = |board: &mut Self| Ok(crate::checkpoint::encode(&question(board.model(slot))));
        let answer = self.journaled(slot.request(Request::Ask), &[], ask)?;
        let other = |_| crate::CheckpointError::OtherJob("its models differ").into();
        ciborium::from_reader(&answer[..]).map_err(other)
    }

    /// A model that was attached.
    pub fn model<M: Model>(&mut self, slot: Slot<M>) -> &mut M {
        slot.model_in(self.partition(self.fpgas[slot.fpga].0))
    }

    /// Has `source` send `packets` back to back, as the design takes them. It does not wait for that.
    pub fn send(&mut self, source: Slot<PacketSource>, packets: Vec<Vec<u8>>) -> Result<(), Error> {
        let mut framed = Vec::new();
        for packet in &packets {
            framed.extend((packet.len() as u64).to_le_bytes().iter().chain(packet));
        }
        let queue = |board: &mut Self| {
            packets.into_iter().for_each(|packet| board.model(source).queue(packet));
            Ok(Vec::new())
        };
        self.journaled(source.request(Request::Send), &framed, queue).map(drop)
    }

    /// Runs until `sink` has a whole packet, and takes that. There is none if `cycles` pass first, or
    /// if the FPGA's interrupt is high.
    pub fn receive(
        &mut self,
        sink: Slot<PacketSink>,
        cycles: u64,
    ) -> Result<Option<Vec<u8>>, Error> {
        let interrupt = self.card(sink.fpga).interrupt;
        // The answer's last byte says whether those before it are a packet.
        let poll = |partition: &mut AnyPartition<'_>| match sink.model_in(partition).pop() {
            Some(packet) => Some([&packet[..], &[1]].concat()),
            None => interrupt.is_some_and(|pin| partition.stepper.sim().get(pin)).then(|| vec![0]),
        };
        let mut answer = self.wait(Request::Receive, sink.fpga, sink.index, cycles, poll)?;
        Ok((answer.pop() == Some(1)).then_some(answer))
    }
}

impl<M: Model> Slot<M> {
    fn model_in<'a>(self, partition: &'a mut AnyPartition<'_>) -> &'a mut M {
        downcast(&mut *partition.models[self.index].model)
    }

    fn request(self, request: Request) -> [u64; 4] {
        [request as u64, self.fpga as u64, 0, self.index as u64]
    }
}

fn downcast<M: Model>(model: &mut dyn Model) -> &mut M {
    let model: &mut dyn Any = model;
    model.downcast_mut().expect("the slot is from this board")
}
