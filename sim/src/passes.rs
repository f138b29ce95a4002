//! The names of the compiler's passes, and which of them run, are dumped and are verified.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::engine::Options;
use crate::error::{Error, warn};
use crate::ir::Ir;

macro_rules! passes {
    ($($pass:ident = $name:literal,)*) => {
        /// A step from a netlist to running code.
        #[derive(Clone, Copy)]
        pub(crate) enum Pass { $($pass,)* }

        const NAMES: &[&str] = &[$($name,)*];
    };
}

// Every pass in the order in which it first runs, with the name that users give it.
passes! {
    GroupLanes = "group-lanes",
    Flatten = "flatten",
    ConstantFolding = "constant-folding",
    ClockGates = "clock-gates",
    Lower = "lower",
    DeadCode = "dead-code",
    UniformState = "uniform-state",
    NarrowRegisters = "narrow-registers",
    ConstantRegisters = "constant-registers",
    MergeRegisters = "merge-registers",
    Decoders = "decoders",
    MuxTrees = "mux-trees",
    BitFields = "bit-fields",
    PackLanes = "pack-lanes",
    RingBuffers = "ring-buffers",
    RegisterFiles = "register-files",
    Tables = "tables",
    ShadowVectors = "shadow-vectors",
    EnableGuards = "enable-guards",
    CommonLogic = "common-logic",
    Vectorize = "vectorize",
    ReuseTemporaries = "reuse-temporaries",
    Schedule = "schedule",
    Profile = "profile",
    Partition = "partition",
    Sleep = "sleep",
    Branches = "branches",
    Assembler = "assembler",
    Codegen = "codegen",
    NarrowLanes = "narrow-lanes",
    Loops = "loops",
}

impl Pass {
    pub fn name(self) -> &'static str {
        NAMES[self as usize]
    }
}

impl Options {
    /// The names that [`disable_passes`](Self::disable_passes) takes.
    pub fn optional_passes() -> impl Iterator<Item = &'static str> {
        let required = [Pass::Lower, Pass::Schedule, Pass::Codegen, Pass::Loops].map(Pass::name);
        NAMES.iter().copied().filter(move |name| !required.contains(name))
    }
}

/// What the [`Options`] ask of the passes. By default all run, and none is dumped.
#[derive(Clone, Default)]
pub(crate) struct Passes {
    disabled: Vec<&'static str>,
    dumped: Vec<&'static str>,
    dump_dir: Option<PathBuf>,
    verifies: bool,
}

impl Passes {
    pub fn new(options: &Options) -> Result<Self, Error> {
        Ok(Self {
            disabled: choose("optional pass", &options.disable_passes, Options::optional_passes())?,
            dumped: choose("pass", &options.dump_passes, NAMES.iter().copied())?,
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
        self.verify("IR", pass, || ir.verify());
    }

    /// If the verifiers are on, panics unless the `result` of `pass` keeps its `rules`.
    pub fn verify(&self, result: &str, pass: Pass, rules: impl FnOnce() -> Result<(), String>) {
        if (self.verifies || cfg!(test))
            && let Err(rule) = rules()
        {
            panic!("the {result} is malformed after the pass `{}`: {rule}", pass.name());
        }
    }

    /// Prints the `result` of `pass`, if that was asked for and the pass is on.
    pub fn dump(&self, pass: Pass, result: &impl Display) {
        /// Numbers the files, so that they sort by time and two simulators share none.
        static DUMPS: AtomicUsize = AtomicUsize::new(0);
        let name = pass.name();
        if !self.dumped.contains(&name) || !self.is_enabled(pass) {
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
