//! The compiled back end: kernels become Rust, which the user's `rustc` builds for this CPU.

mod branches;
mod cache;
mod library;
mod loops;
mod source;

use std::env::consts::DLL_SUFFIX;
use std::fs;
use std::path::Path;
use std::process::Command;

pub(crate) use library::Library;

use crate::backend::Backend;
use crate::backend::state::State;
use crate::passes::Pass;
use crate::plan::Plan;
use crate::schedule::graph::{Graph, Phase};
use crate::scratch::Scratch;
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
];

/// On Intel's cores, LLVM would leave half of AVX-512's width unused.
const FULL_WIDTH: &str = "-Ctarget-feature=-prefer-256-bit";

impl Backend for Library {
    fn build(plan: &Plan, options: &Options) -> Result<Self, Error> {
        let branches = plan.passes.is_enabled(Pass::Branches);
        let source = source::Source { graph: &plan.graph, branches }.to_string();
        plan.passes.dump(Pass::Branches, &source);
        plan.passes.dump(Pass::Codegen, &source);
        compile(&source, plan.layout.size, options)
    }

    #[inline]
    fn run(&mut self, _: &Graph, phase: Phase, state: &mut State) {
        self.call(phase, state);
    }
}

/// Loads the library of `source` from the cache, or else builds it.
fn compile(source: &str, state_size: usize, options: &Options) -> Result<Library, Error> {
    let cpu = format!("-Ctarget-cpu={}", options.target_cpu);
    let version = rustc(options, |rustc| rustc.arg("-vV"))?;
    // Machines may share a cache, so the key holds what `native` means here. `cfg` has only the stable
    // features, and the list of CPUs names the model, which brings the others and the tuning.
    let model = (options.target_cpu == "native").then_some("--print=target-cpus");
    let target = rustc(options, |rustc| rustc.args(["--print=cfg", &cpu]).args(model))?;
    let flags = [FLAGS, target.contains("avx512f").then_some(FULL_WIDTH).as_slice()].concat();
    let key =
        blake3::hash([source, &version, &target, &cpu, &flags.concat()].join("\0").as_bytes());

    // Libraries are loaded from the cache's file system where possible, as /tmp may forbid it.
    let in_cache =
        |folder: &Path| fs::create_dir_all(folder).and_then(|()| tempfile::tempdir_in(folder)).ok();
    let folder = || options.cache.as_deref().and_then(in_cache).map_or_else(tempfile::tempdir, Ok);
    let scratch = Scratch::new(folder).map_err(failed)?;
    let path = scratch.path().join(format!("design{DLL_SUFFIX}"));
    let entry = options.cache.as_deref().map(|folder| cache::Entry { folder, key });
    if let Some(library) = entry.as_ref().and_then(cache::Entry::read) {
        fs::write(&path, library).map_err(failed)?;
    } else {
        let input = scratch.path().join("design.rs");
        fs::write(&input, source).map_err(failed)?;
        rustc(options, |rustc| rustc.args(&flags).arg(&cpu).arg(&input).arg("-o").arg(&path))?;
        if let Some(entry) = entry {
            let _ = entry.write(&fs::read(&path).map_err(failed)?);
        }
    }
    Library::load(&path, state_size).map_err(failed)
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::Compiler(cause.to_string())
}

/// Runs the compiler, and returns what it printed.
fn rustc(
    options: &Options,
    arguments: impl FnOnce(&mut Command) -> &mut Command,
) -> Result<String, Error> {
    let name = options.rustc.display();
    let output = arguments(&mut Command::new(&options.rustc)).output();
    let output =
        output.map_err(|error| failed(format_args!("`{name}` does not start: {error}")))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        let (status, lines) = (output.status, Vec::from_iter(complaint.lines().take(8)));
        return Err(failed(format_args!("`{name}` failed ({status}) {}", lines.join("\n"))));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
