//! The compiled engine: programs become Rust, which the user's `rustc` builds for this CPU.

mod branches;
mod cache;
mod kernel;
mod library;
mod source;

use std::env::consts::DLL_SUFFIX;
use std::fs;
use std::path::Path;
use std::process::Command;

pub(crate) use library::Library;

use crate::plan::Plan;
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

/// Loads the programs of `plan` from the cache, or else builds them.
pub(crate) fn compile(plan: &Plan, options: &Options) -> Result<Library, Error> {
    let source =
        source::library(&[("settle", &plan.settle), ("tick", &plan.tick), ("clear", &plan.clear)]);
    let cpu = format!("-Ctarget-cpu={}", options.target_cpu);
    let version = rustc(options, |rustc| rustc.arg("-vV"))?;
    let features = rustc(options, |rustc| rustc.args(["--print=cfg", &cpu]))?;
    let flags = [FLAGS, features.contains("avx512f").then_some(FULL_WIDTH).as_slice()].concat();
    let key = blake3::hash(
        [&source, &version, &features, &cpu, &flags.concat()]
            .map(String::as_str)
            .join("\0")
            .as_bytes(),
    );

    // Libraries are loaded from the cache's file system where possible, as /tmp may forbid it.
    let in_cache =
        |folder: &Path| fs::create_dir_all(folder).and_then(|()| tempfile::tempdir_in(folder)).ok();
    let folder = || options.cache.as_deref().and_then(in_cache).map_or_else(tempfile::tempdir, Ok);
    let scratch = Scratch::new(folder).map_err(failed)?;
    let path = scratch.path().join(format!("design{DLL_SUFFIX}"));
    let entry = options.cache.as_deref().map(|folder| cache::Entry::new(folder, key));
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
    Library::load(&path, plan.layout.size).map_err(failed)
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
        let complaint: Vec<&str> = complaint.lines().take(8).collect();
        return Err(failed(format_args!(
            "`{name}` failed ({}) {}",
            output.status,
            complaint.join("\n")
        )));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
