//! The forms in which a board's models and its host's journal are stored.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_bytes::ByteBuf;

use crate::axi::Traffic;
use crate::{Checkpoint, CheckpointError, Model};

/// The hash of a request, its answer, and the counts of each FPGA after it.
pub(super) type Entry = (u64, ByteBuf, Vec<Counts>);
/// An FPGA's cycles, and the traffic of its DRAM.
pub(super) type Counts = (u64, Traffic);

/// A checkpoint that is being written or read, so that one list of the models serves both ways.
pub(super) enum Archive<'a> {
    Saving(&'a mut Checkpoint),
    Restoring(&'a Checkpoint),
}

impl Archive<'_> {
    pub fn transfer<T>(&mut self, name: &str, model: &mut T) -> Result<(), CheckpointError>
    where
        T: Serialize + DeserializeOwned,
    {
        match self {
            Self::Saving(checkpoint) => checkpoint.insert(name, model),
            Self::Restoring(checkpoint) => *model = checkpoint.get(name)?,
        }
        Ok(())
    }
}

/// [`Archive::transfer`] for one type of attached model.
pub(super) type Persistence = fn(&mut Archive, &str, &mut dyn Model) -> Result<(), CheckpointError>;
