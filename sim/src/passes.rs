//! The names of the compiler's passes, and which of them run, are dumped and are verified.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::engine::Options;
use crate::error::{Error, warn};
use crate::ir::Ir;

/// A step from a netlist to running code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pass {
    GroupLanes,
    ConstantFolding,
    Lower,
    DeadCode,
    UniformState,
    NarrowRegisters,
    ConstantRegisters,
    MergeRegisters,
    Decoders,
    RingBuffers,
    EnableGuards,
    Regions,
    Vectorize,
    ReuseTemporaries,
    Schedule,
    Sleep,
    Branches,
    Codegen,
}

const OPTIONAL: bool = true;
const REQUIRED: bool = false;

/// Every pass in the order in which it first runs, with the name that users give it.
const PASSES: &[(Pass, &str, bool)] = &[
    (Pass::GroupLanes, "group-lanes", OPTIONAL),
    (Pass::ConstantFolding, "constant-folding", OPTIONAL),
    (Pass::Lower, "lower", REQUIRED),
    (Pass::DeadCode, "dead-code", OPTIONAL),
    (Pass::UniformState, "uniform-state", OPTIONAL),
    (Pass::NarrowRegisters, "narrow-registers", OPTIONAL),
    (Pass::ConstantRegisters, "constant-registers", OPTIONAL),
    (Pass::MergeRegisters, "merge-registers", OPTIONAL),
    (Pass::Decoders, "decoders", OPTIONAL),
    (Pass::RingBuffers, "ring-buffers", OPTIONAL),
    (Pass::EnableGuards, "enable-guards", OPTIONAL),
    (Pass::Regions, "regions", OPTIONAL),
    (Pass::Vectorize, "vectorize", OPTIONAL),
    (Pass::ReuseTemporaries, "reuse-temporaries", OPTIONAL),
    (Pass::Schedule, "schedule", REQUIRED),
    (Pass::Sleep, "sleep", OPTIONAL),
    (Pass::Branches, "branches", OPTIONAL),
    (Pass::Codegen, "codegen", REQUIRED),
];

impl Pass {
    pub fn name(self) -> &'static str {
        PASSES.iter().find(|(pass, ..)| *pass == self).expect("every pass is listed").1
    }
}

impl Options {
    /// The names that [`disable_passes`](Self::disable_passes) takes.
    pub fn optional_passes() -> impl Iterator<Item = &'static str> {
        PASSES.iter().filter(|(.., kind)| *kind == OPTIONAL).map(|(_, name, _)| *name)
    }
}

/// What the [`Options`] ask of the passes. By default all run, and none is dumped.
#[derive(Default)]
pub(crate) struct Passes {
    disabled: Vec<&'static str>,
    dumped: Vec<&'static str>,
    dump_dir: Option<PathBuf>,
    /// Whether the result of each pass is verified.
    pub verifies: bool,
}

impl Passes {
    pub fn new(options: &Options) -> Result<Self, Error> {
        let all = PASSES.iter().map(|(_, name, _)| *name);
        Ok(Self {
            disabled: choose("optional pass", &options.disable_passes, Options::optional_passes())?,
            dumped: choose("pass", &options.dump_passes, all)?,
            dump_dir: options.dump_dir.clone(),
            verifies: options.verify_passes,
        })
    }

    pub fn is_enabled(&self, pass: Pass) -> bool {
        !self.disabled.contains(&pass.name())
    }

    /// To be called with each IR that a pass has made.
    pub fn dump_and_verify(&self, pass: Pass, ir: &Ir) {
        self.dump(pass, ir);
        if (self.verifies || cfg!(test))
            && let Err(rule) = ir.verify()
        {
            panic!("the IR is malformed after the pass `{}`: {rule}", pass.name());
        }
    }

    /// Prints the `result` of `pass`, if that was asked for and the pass is on.
    pub fn dump(&self, pass: Pass, result: &impl Display) {
        /// Numbers the files, so that they sort by time and two simulators share none.
        static DUMPS: AtomicUsize = AtomicUsize::new(0);
        let name = pass.name();
        if !self.dumped.contains(&name) {
            return;
        }
        let text = format!("; after {name}\n{result}");
        let Some(folder) = &self.dump_dir else {
            return drop(io::stderr().write_all(text.as_bytes()));
        };
        let path = folder.join(format!("{:04}-{name}.txt", DUMPS.fetch_add(1, Ordering::Relaxed)));
        if let Err(cause) = fs::create_dir_all(folder).and_then(|()| fs::write(&path, text)) {
            warn(format_args!("cannot write {}: {cause}", path.display()));
        }
    }
}

/// Those of `known` that `names` asks for, each by its name or all by `all`.
fn choose(
    kind: &'static str,
    names: &[String],
    known: impl Iterator<Item = &'static str>,
) -> Result<Vec<&'static str>, Error> {
    let mut known = Vec::from_iter(known);
    let means = |name: &str, own: &str| ["all", own].iter().any(|n| name.eq_ignore_ascii_case(n));
    if let Some(name) = names.iter().find(|name| !known.iter().any(|own| means(name, own))) {
        return Err(Error::not_found(kind, name, known));
    }
    known.retain(|own| names.iter().any(|name| means(name, own)));
    Ok(known)
}
