//! Building Rust source into libraries, side by side and through the cache, and loading them.

use std::env::consts::DLL_SUFFIX;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use cyclane_hdl::tool::cache::{CacheEntry, SCRATCH_PREFIX};
use cyclane_hdl::tool::{self, ToolError, scratch::Scratch};

use crate::{Error, Options};

const FLAGS: &[&str] = &[
    "--edition=2021",
    "--crate-type=cdylib",
    "--crate-name=design",
    "--cap-lints=allow",
    "-Copt-level=3",
    "-Coverflow-checks=off",
    "-Cpanic=abort",
    "-Cstrip=symbols",
    "-Clto=off",
    // Unrolling a short loop first would hide it from the vectoriser.
    "-Cllvm-args=-unroll-full-max-count=0 -force-vector-interleave=1 -vectorizer-min-trip-count=0",
    // A loop with more than 250 arrays would not be vectorised at all.
    "-Cllvm-args=-alias-set-saturation-threshold=100000",
    // Scalar code is packed into vectors only where that gains much, as in a long shift register.
    "-Cllvm-args=-slp-threshold=8",
];

/// On Intel's cores, LLVM would leave half of AVX-512's width unused.
const FULL_WIDTH: &str = "-Ctarget-feature=-prefer-256-bit";

/// How often a build looks whether it is still wanted.
const PAUSE: Duration = Duration::from_millis(3);

pub(in crate::backend::native) struct Compiler {
    rustc: PathBuf,
    target_cpu: String,
    cache: Option<PathBuf>,
    is_cancelled: Arc<AtomicBool>,
}

/// The source of one library.
pub(super) struct Unit {
    pub source: String,
    /// The lanes that its loops are to take at once with vectors of 64 bytes. Else LLVM chooses.
    pub lanes_at_once: Option<usize>,
}

/// What is the same for all libraries of one build.
struct Setup {
    flags: Vec<String>,
    /// How many of this CPU's vectors make 64 bytes.
    vectors: usize,
    /// All that a library depends on, but for its source.
    key: String,
    folder: Scratch<tempfile::TempDir>,
}

pub(super) struct Library(libloading::Library);

impl Library {
    /// `path` must be a private copy of what `rustc` has made of this crate's source.
    fn load(path: &Path) -> Result<Self, Error> {
        // SAFETY: the file was built just now, or matched the checksum of a build from this same
        // source, which has no initialisers.
        unsafe { libloading::Library::new(path) }.map(Self).map_err(failed)
    }

    /// # Safety
    ///
    /// `T` is the function's type, and the result must not outlive the library.
    pub unsafe fn function<T: Copy>(&self, name: &str) -> Result<T, Error> {
        // SAFETY: as the caller has promised.
        unsafe { self.0.get::<T>(name.as_bytes()) }.map(|symbol| *symbol).map_err(failed)
    }
}

impl Compiler {
    pub fn new(options: &Options, is_cancelled: Arc<AtomicBool>) -> Self {
        let Options { rustc, target_cpu, cache, .. } = options.clone();
        Self { rustc, target_cpu, cache, is_cancelled }
    }

    /// A library for each of `units`, with as many builds at a time as there are cores.
    pub(super) fn build(&self, units: &[Unit]) -> Result<Vec<Library>, Error> {
        if units.is_empty() {
            return Ok(Vec::new());
        }
        let (setup, next) = (self.setup()?, AtomicUsize::new(0));
        // The longest come first, so that none is left to run alone at the end.
        let mut queue = Vec::from_iter(units.iter().enumerate());
        queue.sort_by_key(|(_, unit)| std::cmp::Reverse(unit.source.len()));
        let work = || -> Result<Vec<_>, Error> {
            let taken = std::iter::from_fn(|| queue.get(next.fetch_add(1, Ordering::Relaxed)));
            taken.map(|&(index, unit)| Ok((index, self.library(&setup, index, unit)?))).collect()
        };
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let built: Result<Vec<_>, Error> = thread::scope(|scope| {
            let workers = Vec::from_iter((0..cores.min(units.len())).map(|_| scope.spawn(work)));
            workers
                .into_iter()
                .map(|worker| worker.join().expect("a build does not panic"))
                .collect()
        });
        let mut libraries = Vec::from_iter(built?.into_iter().flatten());
        libraries.sort_by_key(|&(index, _)| index);
        Ok(libraries.into_iter().map(|(_, library)| library).collect())
    }

    fn setup(&self) -> Result<Setup, Error> {
        // Libraries are loaded from the cache's file system where possible, as /tmp may forbid it.
        let in_cache = |folder: &Path| {
            fs::create_dir_all(folder)
                .and_then(|()| tempfile::TempDir::with_prefix_in(SCRATCH_PREFIX, folder))
                .ok()
        };
        let folder = || self.cache.as_deref().and_then(in_cache).map_or_else(tempfile::tempdir, Ok);
        let (folder, cpu) =
            (Scratch::new(folder).map_err(failed)?, format!("-Ctarget-cpu={}", self.target_cpu));
        let ask = |question: &[&str]| {
            self.run(Command::new(&self.rustc).args(question), &folder.path().join("answer"))
        };
        // Machines may share a cache, so the key holds what `native` means here. `cfg` has only the stable
        // features, and the list of CPUs names the model, which brings the others and the tuning.
        let model = (self.target_cpu == "native").then_some("--print=target-cpus");
        let target = ask(&[&["--print=cfg", &cpu], model.as_slice()].concat())?;
        let vectors = ["avx512bw", "avx2"]
            .iter()
            .position(|name| target.contains(name))
            .map_or(4, |index| 1 << index);
        let width = target.contains("avx512f").then_some(FULL_WIDTH);
        let flags =
            Vec::from_iter(FLAGS.iter().copied().chain(width).chain([&*cpu]).map(String::from));
        Ok(Setup {
            key: [ask(&["-vV"])?, target, flags.concat()].join("\0"),
            flags,
            vectors,
            folder,
        })
    }

    /// Loads a library from the cache, or else builds it.
    fn library(
        &self,
        setup: &Setup,
        index: usize,
        Unit { source, lanes_at_once }: &Unit,
    ) -> Result<Library, Error> {
        let width = lanes_at_once
            .map(|lanes| format!("-Cllvm-args=-force-vector-width={}", lanes / setup.vectors));
        let key = blake3::hash(
            [source, &setup.key, width.as_deref().unwrap_or_default()].join("\0").as_bytes(),
        );
        let entry = self.cache.as_deref().map(|folder| CacheEntry { folder, kind: "design", key });
        let path = setup.folder.path().join(format!("design{index}{DLL_SUFFIX}"));
        if let Some(library) = entry.as_ref().and_then(CacheEntry::read) {
            fs::write(&path, library).map_err(failed)?;
            // One that another machine has built may need a newer C library than this one has.
            if let Ok(library) = Library::load(&path) {
                return Ok(library);
            }
        }
        let input = path.with_extension("rs");
        fs::write(&input, source).map_err(failed)?;
        let mut rustc = Command::new(&self.rustc);
        self.run(
            rustc.args(&setup.flags).args(width).arg(&input).arg("-o").arg(&path),
            &path.with_extension("log"),
        )?;
        if let Some(entry) = entry {
            let _ = entry.write(&fs::read(&path).map_err(failed)?);
        }
        Library::load(&path)
    }

    /// What `command` prints, which goes through the file `log`. It is killed once the build is cancelled.
    fn run(&self, command: &mut Command, log: &Path) -> Result<String, Error> {
        let mut run = || -> Result<String, ToolError> {
            let errors = log.with_extension("errors");
            command.stdin(Stdio::null()).stdout(File::create(log)?).stderr(File::create(&errors)?);
            let mut child = tool::start(command)?;
            let status = loop {
                if self.is_cancelled.load(Ordering::Relaxed) {
                    child.kill()?;
                }
                match child.try_wait()? {
                    Some(status) => break status,
                    None => thread::sleep(PAUSE),
                }
            };
            tool::printed(
                command,
                Output { status, stdout: fs::read(log)?, stderr: fs::read(errors)? },
            )
        };
        run().map_err(failed)
    }
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::Compiler(cause.to_string())
}
