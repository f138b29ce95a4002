//! A simulation with its models, as a file.
//!
//! The file is the line `cyclane checkpoint VERSION`, the BLAKE3 hash of the rest, and CBOR.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use cyclane_sim::{Simulator, Snapshot};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::output::{OutputFile, Target};

const TITLE: &str = "cyclane checkpoint ";
const VERSION: u32 = 1;

/// The state of a simulator, and of any models beside it under names of your choosing.
///
/// The bus and cable models can all be stored. A [`Board`](crate::axi::Board) stores its own, and
/// the progress of its host too; see [`Checkpoints`](crate::axi::Checkpoints).
///
/// ```no_run
/// # use cyclane_testbench::{Checkpoint, axi::Dram};
/// # fn run(sim: &mut cyclane_sim::Simulator, mut dram: Dram) -> Result<(), Box<dyn std::error::Error>> {
/// let mut checkpoint = Checkpoint::new(sim);
/// checkpoint.insert("dram", &dram);
/// checkpoint.write("run.checkpoint")?;
///
/// let checkpoint = Checkpoint::read("run.checkpoint")?;
/// sim.restore(checkpoint.snapshot())?;
/// dram = checkpoint.get("dram")?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    snapshot: Snapshot,
    models: BTreeMap<String, ByteBuf>,
}

/// Why a checkpoint cannot be used, or why a run has ended at one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CheckpointError {
    /// The run was asked to stop, and has been saved.
    #[error("the run has stopped in cycle {cycle}, and is saved in {}", file.display())]
    Paused {
        /// The cycle of the main clock.
        cycle: u64,
        /// The checkpoint.
        file: PathBuf,
    },
    /// The file cannot be read or written, or holds something else.
    #[error("{} {fault}", file.display())]
    File {
        /// The file.
        file: PathBuf,
        /// What is wrong with it.
        fault: String,
    },
    /// It holds no model of this name and type.
    #[error("the checkpoint holds no `{0}` of that type")]
    Model(String),
    /// It was made by a run with other data or surroundings.
    #[error(
        "the checkpoint is of another run, as {0}; give the settings and the data that made it"
    )]
    OtherJob(&'static str),
    /// This run cannot be saved.
    #[error("no checkpoint can be made, as {0}")]
    Impossible(&'static str),
}

impl Checkpoint {
    /// The present state of `sim`, with no models yet.
    pub fn new(sim: &mut Simulator) -> Self {
        Self { snapshot: sim.snapshot(), models: BTreeMap::new() }
    }

    /// The simulator's state, to [restore](Simulator::restore).
    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    /// The [origin](crate::axi::Checkpoints::origin) of the run that has saved it, if that gave one.
    pub fn origin(&self) -> Option<String> {
        self.get("origin").ok()
    }

    /// Adds a model, or any other data.
    ///
    /// # Panics
    ///
    /// If its `Serialize` fails.
    pub fn insert(&mut self, name: &str, model: &impl Serialize) {
        self.models.insert(name.to_owned(), encode(model).into());
    }

    /// What was [inserted](Self::insert). A model is for the simulator that gets this snapshot.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<T, CheckpointError> {
        let model = self.models.get(name).and_then(|bytes| ciborium::from_reader(&bytes[..]).ok());
        model.ok_or_else(|| CheckpointError::Model(name.to_owned()))
    }

    /// Writes the file, which appears whole or not at all. It replaces only another checkpoint, whose
    /// mode it keeps, and goes through a link or into a pipe.
    pub fn write(&self, file: impl AsRef<Path>) -> Result<(), CheckpointError> {
        let file = file.as_ref();
        Self::check_target(file)?;
        self.draft(file).and_then(OutputFile::commit).map_err(|error| unwritable(file, &error))
    }

    /// All of it on the disk, but not yet as `file`.
    pub(crate) fn draft(&self, file: &Path) -> io::Result<OutputFile> {
        let (draft, body) = (OutputFile::create(file)?, encode(self));
        let mut out = draft.file();
        writeln!(out, "{TITLE}{VERSION}")?;
        out.write_all(blake3::hash(&body).as_bytes())?;
        out.write_all(&body)?;
        out.sync_all()?;
        Ok(draft)
    }

    /// Whether [`write`](Self::write) would take `file`, to know that before a long run.
    pub fn check_target(file: &Path) -> Result<(), CheckpointError> {
        if Self::would_replace(file) {
            open(file)?;
        }
        OutputFile::create(file).map(drop).map_err(|error| unwritable(file, &error))
    }

    /// Whether `file` holds a state of the same run that is no later than this one.
    pub(crate) fn supersedes(&self, file: &Path) -> bool {
        let is_earlier = |old: Self| {
            old.origin().is_some_and(|origin| self.origin() == Some(origin))
                && old.snapshot.design() == self.snapshot.design()
                && old.snapshot.cycles() <= self.snapshot.cycles()
        };
        Self::would_replace(file) && Self::read(file).is_ok_and(is_earlier)
    }

    /// Whether `file` leads to an ordinary file that holds something.
    pub(crate) fn would_replace(file: &Path) -> bool {
        matches!(Target::of(file), Ok(Target::File(_)))
            && file.metadata().is_ok_and(|found| found.len() > 0)
    }

    /// Reads a file of this or an earlier release.
    pub fn read(file: impl AsRef<Path>) -> Result<Self, CheckpointError> {
        let (file, mut rest) = (file.as_ref(), Vec::new());
        let (mut reader, version) = open(file)?;
        if version > VERSION {
            let advice =
                format!("has format {version}, and this release reads up to {VERSION}; upgrade");
            return Err(fault(file, advice));
        }
        reader.read_to_end(&mut rest).map_err(|error| unreadable(file, &error))?;
        let whole = rest.split_first_chunk().filter(|(hash, body)| blake3::hash(body) == **hash);
        let checkpoint = whole.and_then(|(_, body)| ciborium::from_reader(body).ok());
        checkpoint.ok_or_else(|| fault(file, "is damaged or cut off".to_owned()))
    }
}

/// A checkpoint that is being written or read, so that one list of the models serves both ways.
pub(crate) enum Archive<'a> {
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

/// Refuses a checkpoint as one of another run, and says `why`, unless it `agrees`.
pub(crate) fn require(agrees: bool, why: &'static str) -> Result<(), CheckpointError> {
    if agrees { Ok(()) } else { Err(CheckpointError::OtherJob(why)) }
}

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes).expect("it can be serialised");
    bytes
}

/// The file past its first line, and its version.
fn open(file: &Path) -> Result<(impl Read + use<>, u32), CheckpointError> {
    let mut reader = BufReader::new(File::open(file).map_err(|error| unreadable(file, &error))?);
    let mut line = Vec::new();
    let read = reader.by_ref().take(64).read_until(b'\n', &mut line);
    read.map_err(|error| unreadable(file, &error))?;
    let version =
        str::from_utf8(&line).ok().and_then(|line| line.strip_prefix(TITLE)?.trim().parse().ok());
    Ok((reader, version.ok_or_else(|| fault(file, "is no checkpoint".to_owned()))?))
}

pub(crate) fn unwritable(file: &Path, error: &io::Error) -> CheckpointError {
    fault(file, format!("cannot be written: {error}"))
}

fn unreadable(file: &Path, error: &io::Error) -> CheckpointError {
    fault(file, format!("cannot be read: {error}"))
}

fn fault(file: &Path, fault: String) -> CheckpointError {
    CheckpointError::File { file: file.to_owned(), fault }
}
