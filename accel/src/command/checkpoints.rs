//! The flags with which `run` saves and resumes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::parser::ValueSource;
use clap::{ArgMatches, Args};
use cyclane_sim::{Engine, Simulator};
use cyclane_testbench::Checkpoint;
use cyclane_testbench::axi::{Checkpoints, Replace};
use cyclane_testbench::output::Target;
use serde_json::json;

use crate::accelerator::{Accelerator, top_name};
use crate::files::{self, Destination};
use crate::host::{Host, run_at_most};
use crate::note;
use crate::report::count;
use crate::signals;

/// The registers of job control, below these, have moved since. The first release had none above them.
const FIRST_RELEASE_SETTINGS: Range<u64> = 0x20..0xa0;

#[derive(clap::Args, Default, PartialEq)]
#[group(skip)]
pub struct Flags {
    /// Save the run here on Ctrl-C, and when the next two flags say [default: DESIGN.checkpoint, or DESIGN-2.checkpoint if that is taken]
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<Destination>,
    /// Save it after each N cycles, and go on
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    checkpoint_every: Option<u64>,
    /// Save it and stop, at most 4,096 cycles after this one
    #[arg(long, value_name = "CYCLE")]
    stop_at: Option<u64>,
    /// Go on from a checkpoint, which a run with the same design flags has saved
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
}

impl Flags {
    /// Refuses the flags, unless the design `has_checkpoints`.
    pub fn check_support(&self, has_checkpoints: bool) -> Result<()> {
        ensure!(
            has_checkpoints || *self == Self::default(),
            "this design cannot be saved or resumed, as it uses neither a `Board` nor `Host::checkpoint`"
        );
        Ok(())
    }

    /// Checks the flags, and returns how the run is saved.
    pub fn checkpoints<A: Accelerator>(&self) -> Result<Checkpoints> {
        let mut own = Checkpoints::default();
        (own.every, own.stop_at) = (self.checkpoint_every, self.stop_at);
        own.stop = signals::STOP.clone();
        (own.file, own.replace) = match (self.checkpoint.as_deref(), self.resume.as_deref()) {
            // The one input that is replaced, and only by a later state of its own run.
            (Some(file), Some(resumed)) if files::is_same(file, resumed) => {
                (file.into(), Replace::Always)
            }
            (None, Some(resumed)) if is_default::<A>(resumed) => (resumed.into(), Replace::Always),
            (Some(file), _) => {
                files::writes("--checkpoint", file)?;
                (file.into(), Replace::OnSchedule)
            }
            (None, _) => (format!("{}.checkpoint", A::NAME).into(), Replace::Never),
        };
        if self.checkpoint.is_some() || own.every.or(own.stop_at).is_some() {
            own.check_file().context("--checkpoint")?;
        }
        ensure!(
            own.every.is_none()
                || !matches!(Target::of(&own.file), Ok(Target::Stream(_) | Target::Descriptor(_))),
            "--checkpoint-every: {} takes only one checkpoint; name an ordinary file",
            own.file.display()
        );
        Ok(own)
    }

    /// What is to be resumed.
    pub fn read(&self) -> Result<Option<Checkpoint>> {
        self.resume.as_ref().map(Checkpoint::read).transpose().context("--resume")
    }
}

/// Whether `file` is an ordinary one that a run without `--checkpoint` may have saved, and can save again.
fn is_default<A: Accelerator>(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default();
    let number =
        name.to_str().and_then(|name| name.strip_prefix(A::NAME)?.strip_suffix(".checkpoint"));
    let is_number = |text: &str| text.strip_prefix('-').is_some_and(|n| n.parse::<u64>().is_ok());
    number.is_some_and(|text| text.is_empty() || is_number(text))
        && files::is_same(file, name.as_ref())
        && file.is_file()
        && Checkpoint::check_target(file).is_ok()
}

/// Readies `own` for a run of `job` on `sim`, and returns the cycle in which its simulation starts.
pub fn start<A: Accelerator>(
    own: &mut Checkpoints,
    design: &A::Flags,
    given: &ArgMatches,
    job: &A,
    sim: &Simulator,
    resumed: Option<Checkpoint>,
) -> Result<u64> {
    let origin = own.origin.insert(origin::<A>(given)?);
    let Some(mut checkpoint) = resumed else { return Ok(0) };
    let (cycle, has_origin) = (checkpoint.snapshot().cycles(), checkpoint.origin().is_some());
    let change = if !has_origin && let Some(earlier) = job.in_first_release(design)? {
        check_job::<A>(&earlier, &checkpoint).context("--resume")?;
        // It is of these flags and files, though the host of `job` does other things.
        checkpoint.insert("origin", origin);
        "a default"
    } else if let Err(other) = sim.check_design(checkpoint.snapshot()) {
        ensure!(checkpoint.snapshot().design() == top_name(A::NAME), "--resume: {other}");
        "the hardware"
    } else {
        own.resume(checkpoint).context("--resume")?;
        return Ok(cycle);
    };
    own.rerun(checkpoint, FIRST_RELEASE_SETTINGS).context("--resume")?;
    note!(
        "{change} has changed since the checkpoint was saved, so the run is simulated again up to cycle {}",
        count(cycle as f64)
    );
    Ok(0)
}

/// Refuses a `checkpoint` that is not of `job`, by simulating no more than the host's set-up again.
fn check_job<A: Accelerator>(job: &A, checkpoint: &Checkpoint) -> Result<()> {
    const SET_UP_CYCLES: u64 = 1 << 13;
    let mut sim = Simulator::new(&job.netlist(&top_name(A::NAME))?, Engine::Interpreted)?;
    let mut trial = Checkpoints::default();
    trial.rerun(checkpoint.clone(), FIRST_RELEASE_SETTINGS)?;
    let drive = |mut host: Host| job.simulate(host.reborrow().with_checkpoints(&mut trial));
    let _ = run_at_most(&mut sim, SET_UP_CYCLES, |_| (), drive);
    trial.cause().map_or(Ok(()), |cause| Err(cause.into()))
}

/// The design's flags as they were given, and the hashes of the files that it has read.
fn origin<A: Accelerator>(given: &ArgMatches) -> Result<String> {
    let own = A::Flags::augment_args(clap::Command::new(A::NAME));
    let is_given = |id: &&str| given.value_source(id) == Some(ValueSource::CommandLine);
    let values = |id| {
        // A file counts by its contents, wherever it lies.
        let texts = given.get_raw(id).filter(|_| given.try_get_many::<PathBuf>(id).is_err());
        (id, Vec::from_iter(texts.into_iter().flatten().map(|text| text.to_string_lossy())))
    };
    let ids = own.get_arguments().map(|flag| flag.get_id().as_str());
    let flags = BTreeMap::from_iter(ids.filter(is_given).map(values));
    let hash = |path: &PathBuf| {
        let hash = File::open(path)
            .and_then(|file| Ok(blake3::Hasher::new().update_reader(file)?.finalize()));
        Ok(hash.with_context(|| format!("cannot read {}", path.display()))?.to_string())
    };
    let hashes: BTreeSet<String> = files::inputs().iter().map(hash).collect::<Result<_>>()?;
    Ok(json!({ "flags": flags, "files": hashes }).to_string())
}
