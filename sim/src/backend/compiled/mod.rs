//! The compiled back end: kernels become Rust, which the user's `rustc` builds for this CPU.

mod branches;
mod library;
mod loops;
mod source;

use std::env::consts::DLL_SUFFIX;
use std::fs;
use std::path::Path;
use std::process::Command;

use cyclane_hdl::tool::{self, cache::CacheEntry, scratch::Scratch};
pub(crate) use library::Library;

use crate::backend::Backend;
use crate::backend::state::State;
use crate::passes::Pass;
use crate::plan::Plan;
use crate::schedule::graph::{Graph, Phase};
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
    // Scalar code is packed into vectors only where that gains much, as in a long shift register.
    "-Cllvm-args=-slp-threshold=8",
];

/// On Intel's cores, LLVM would leave half of AVX-512's width unused.
const FULL_WIDTH: &str = "-Ctarget-feature=-prefer-256-bit";

/// The bytes that one instruction compares, by the feature that has it.
const WINDOWS: [(&str, usize); 2] = [("avx512bw", 64), ("avx2", 32)];

impl Backend for Library {
    fn build(plan: &Plan, options: &Options) -> Result<Self, Error> {
        compile(plan, options)
    }

    #[inline]
    fn run(&mut self, _: &Graph, phase: Phase, state: &mut State) {
        self.call(phase, state);
    }
}

/// Loads the library of `plan` from the cache, or else builds it.
fn compile(plan: &Plan, options: &Options) -> Result<Library, Error> {
    let cpu = format!("-Ctarget-cpu={}", options.target_cpu);
    let rustc = || Command::new(&options.rustc);
    // Machines may share a cache, so the key holds what `native` means here. `cfg` has only the stable
    // features, and the list of CPUs names the model, which brings the others and the tuning.
    let model = (options.target_cpu == "native").then_some("--print=target-cpus");
    let target = tool::run(rustc().args(["--print=cfg", &cpu]).args(model)).map_err(failed);
    let (branches, state_size) = (plan.passes.is_enabled(Pass::Branches), plan.layout.size);
    let has =
        |feature| cfg!(target_arch = "x86_64") && target.iter().any(|own| own.contains(feature));
    let window = WINDOWS.iter().find(|(feature, _)| has(feature)).map_or(0, |&(_, bytes)| bytes);
    let source: &str = &source::Source { graph: &plan.graph, branches, window }.to_string();
    plan.passes.dump(Pass::Branches, &source);
    plan.passes.dump(Pass::Codegen, &source);
    // The dumps above need no compiler.
    let (version, target) = (tool::run(rustc().arg("-vV")).map_err(failed)?, target?);
    let flags = [FLAGS, target.contains("avx512f").then_some(FULL_WIDTH).as_slice()].concat();
    let key =
        blake3::hash([source, &version, &target, &cpu, &flags.concat()].join("\0").as_bytes());

    // Libraries are loaded from the cache's file system where possible, as /tmp may forbid it.
    let in_cache =
        |folder: &Path| fs::create_dir_all(folder).and_then(|()| tempfile::tempdir_in(folder)).ok();
    let folder = || options.cache.as_deref().and_then(in_cache).map_or_else(tempfile::tempdir, Ok);
    let scratch = Scratch::new(folder).map_err(failed)?;
    let path = scratch.path().join(format!("design{DLL_SUFFIX}"));
    let entry = options.cache.as_deref().map(|folder| CacheEntry { folder, kind: "design", key });
    if let Some(library) = entry.as_ref().and_then(CacheEntry::read) {
        fs::write(&path, library).map_err(failed)?;
        // One that another machine has built may need a newer C library than this one has.
        if let Ok(library) = Library::load(&path, state_size) {
            return Ok(library);
        }
    }
    let input = scratch.path().join("design.rs");
    fs::write(&input, source).map_err(failed)?;
    tool::run(rustc().args(&flags).arg(&cpu).arg(&input).arg("-o").arg(&path)).map_err(failed)?;
    if let Some(entry) = entry {
        let _ = entry.write(&fs::read(&path).map_err(failed)?);
    }
    Library::load(&path, state_size).map_err(failed)
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::Compiler(cause.to_string())
}
