//! Attached models that a board saves in its checkpoints.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::host::Request;
use super::models::downcast;
use super::partition::AttachedModel;
use super::{Board, Slot, Stepper};
use crate::checkpoint::encode;
use crate::{Checkpoint, CheckpointError, Error, Model};

/// How a model of one type goes into a checkpoint under a name, and comes out again.
#[derive(Clone, Copy)]
pub(super) struct Persistence {
    pub save: fn(&mut dyn Model, &mut Checkpoint, &str),
    pub restore: fn(&mut dyn Model, &Checkpoint, &str) -> Result<(), CheckpointError>,
}

impl AttachedModel {
    pub fn persistence(&self) -> Result<Persistence, CheckpointError> {
        let unsaved = "a model was put on the board by `attach`, and not by `attach_saved`";
        self.persistence.ok_or(CheckpointError::Impossible(unsaved))
    }
}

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
        self.partition(self.fpgas[fpga].0).models[slot.index].persistence = Some(Persistence {
            save: |model, checkpoint, name| checkpoint.insert(name, downcast::<M>(model)),
            restore: |model, checkpoint, name| {
                checkpoint.get(name).map(|saved| *downcast::<M>(model) = saved)
            },
        });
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
}
