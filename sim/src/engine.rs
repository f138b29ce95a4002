//! The choice of engine, and the other options of a simulator.

use std::path::PathBuf;
use std::str::FromStr;
use std::{env, fmt};

/// The most bytes of registers and memories that a simulated design may have.
pub const MOST_STATE_BYTES: u64 = 16 << 30;

/// The most threads that share one simulation.
pub(crate) const MOST_THREADS: usize = 64;

/// How a [`Simulator`](crate::Simulator) evaluates its netlist. The results are the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// Starts on the interpreter, and changes over to native code once that is built. A short run builds
    /// nothing. If a build fails, it says so on standard error and goes on.
    #[default]
    Auto,
    /// Waits for native code before the first cycle, and fails if that cannot be built.
    Compiled,
    /// Never builds anything.
    Interpreted,
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Auto => "auto",
            Self::Compiled => "compiled",
            Self::Interpreted => "interpreted",
        })
    }
}

/// Reads what [`Display`](fmt::Display) prints, in any letter case.
impl FromStr for Engine {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let all = [Self::Auto, Self::Compiled, Self::Interpreted];
        let found = all.into_iter().find(|engine| text.eq_ignore_ascii_case(&engine.to_string()));
        found.ok_or("choose auto, compiled or interpreted")
    }
}

/// Where the text of `$display` and its kin goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Prints {
    /// To standard output.
    #[default]
    Stdout,
    /// To standard error.
    Stderr,
    /// It waits to be [taken](crate::Simulator::take_prints).
    Kept,
    /// Nowhere.
    Dropped,
}

/// The engine and its settings. An [`Engine`] converts to this, with the defaults.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The engine.
    pub engine: Engine,
    /// The threads that share each cycle of native code, with the same results: by default one. More than 64
    /// are not used. They pay where a cycle takes some microseconds, and each has a core.
    pub threads: usize,
    /// Where compiled designs are kept: by default `CYCLANE_CACHE_DIR`, or the user's cache folder.
    pub cache: Option<PathBuf>,
    /// The compiler: by default `RUSTC`, or `rustc`.
    pub rustc: PathBuf,
    /// The CPU to compile for, which this one must include: by default `CYCLANE_TARGET_CPU`, or `native`.
    pub target_cpu: String,
    /// The [passes](Self::optional_passes) to leave out, or `all`: by default `CYCLANE_DISABLE_PASSES`.
    pub disable_passes: Vec<String>,
    /// The passes whose results are printed, or `all`: by default `CYCLANE_DUMP`.
    pub dump_passes: Vec<String>,
    /// A folder that takes a file for each dump, in place of standard error: by default `CYCLANE_DUMP_DIR`.
    pub dump_dir: Option<PathBuf>,
    /// Whether to run the verifier after each pass: by default, if `CYCLANE_VERIFY_PASSES` is set and not 0.
    pub verify_passes: bool,
    /// Where the design prints: by default, to standard output.
    pub prints: Prints,
}

impl From<Engine> for Options {
    fn from(engine: Engine) -> Self {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let folder = |name| variable(name).map(PathBuf::from);
        let list = |name| {
            let text = variable(name).unwrap_or_default().to_string_lossy().replace(',', " ");
            text.split_whitespace().map(String::from).collect()
        };
        Self {
            engine,
            threads: 1,
            cache: cyclane_hdl::tool::cache::folder(),
            rustc: variable("RUSTC").unwrap_or("rustc".into()).into(),
            target_cpu: variable("CYCLANE_TARGET_CPU")
                .map_or("native".into(), |cpu| cpu.to_string_lossy().into()),
            disable_passes: list("CYCLANE_DISABLE_PASSES"),
            dump_passes: list("CYCLANE_DUMP"),
            dump_dir: folder("CYCLANE_DUMP_DIR"),
            verify_passes: variable("CYCLANE_VERIFY_PASSES").is_some_and(|value| value != "0"),
            prints: Prints::default(),
        }
    }
}
