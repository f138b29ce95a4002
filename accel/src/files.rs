//! The files that a command reads and writes.
//!
//! One list holds them all, by identity and not by name, so no output replaces an input or another
//! output. Every flag of the type [`PathBuf`] is listed as an input, and a [`Pending`] output lists
//! itself. So a flag for an output that is not a [`Destination`] is refused on its first use.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{BufWriter, Write};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, MutexGuard};

use anyhow::{Context, Result, bail, ensure};
use clap::ArgMatches;
use cyclane_testbench::output::{OutputFile, Target};
use file_id::{FileId, get_file_id};

use crate::data::read_file;

/// What leads to the GTKWave save file, which no flag names.
pub(crate) const LAYOUT: &str = "--trace's GTKWave layout";

/// The value of a flag that names an output.
#[derive(Clone, PartialEq)]
pub struct Destination(PathBuf);

impl From<OsString> for Destination {
    fn from(path: OsString) -> Self {
        Self(path.into())
    }
}

impl Deref for Destination {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

/// What all names of one file have in common.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Existing(FileId),
    /// Its path, with all links followed.
    Absent(PathBuf),
}

impl Identity {
    fn of(path: &Path) -> Self {
        get_file_id(path).map_or_else(
            |_| Self::Absent(Target::of(path).map_or(path.into(), Target::into_path)),
            Self::Existing,
        )
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Input,
    Output,
    /// An output that is added to a file that the shell has opened, as by `/dev/stdout`.
    Appended,
    /// The file behind standard output or standard error.
    Redirection,
}

#[derive(PartialEq)]
struct Use {
    role: Role,
    flag: String,
    path: PathBuf,
}

impl Use {
    fn new(role: Role, flag: &str, path: &Path) -> Self {
        Self { role, flag: flag.to_owned(), path: path.to_owned() }
    }

    fn name(&self) -> String {
        match self.role {
            Role::Redirection => self.flag.clone(),
            _ => format!("{} of {}", self.path.display(), self.flag),
        }
    }

    /// Refuses what cannot be done to one file.
    fn check_beside(&self, other: &Self) -> Result<()> {
        use Role::{Appended, Input, Redirection};
        let (input, output) = match (self.role, other.role) {
            (Input, Input) | (Appended | Redirection, Redirection) => return Ok(()),
            (Input, _) => (self.name(), other.name()),
            (_, Input) => (other.name(), self.name()),
            _ => {
                bail!("{} and {} are one file; give each output its own", other.name(), self.name())
            }
        };
        bail!("{output} would overwrite the input {input}; name another file")
    }

    fn declare(self) -> Result<()> {
        let mut all = uses();
        let others = all.entry(Identity::of(&self.path)).or_default();
        if !others.contains(&self) {
            others.iter().try_for_each(|other| self.check_beside(other))?;
            others.push(self);
        }
        Ok(())
    }
}

fn uses() -> MutexGuard<'static, HashMap<Identity, Vec<Use>>> {
    static USES: LazyLock<Mutex<HashMap<Identity, Vec<Use>>>> = LazyLock::new(Mutex::default);
    USES.lock().expect("nothing panics while it holds the list")
}

/// Declares the files that the command line names: its inputs, and the shell's redirections.
pub(crate) fn declare_arguments(flags: &ArgMatches) -> Result<()> {
    for (name, path) in [("standard output", "/dev/stdout"), ("standard error", "/dev/stderr")] {
        if Path::new(path).is_file() {
            Use::new(Role::Redirection, name, path.as_ref()).declare()?;
        }
    }
    for id in flags.ids().map(clap::Id::as_str) {
        for path in flags.try_get_many::<PathBuf>(id).into_iter().flatten().flatten() {
            reads(&format!("--{}", id.replace('_', "-")), path)?;
        }
    }
    Ok(())
}

/// As [`read_file`], with the path in its error.
pub fn read(path: &Path, most: u64) -> Result<Vec<u8>> {
    read_file(path, most).with_context(|| format!("cannot read {}", path.display()))
}

/// Declares an input that `flag` leads to without naming it, such as an included file.
pub fn reads(flag: &str, path: &Path) -> Result<()> {
    if path.exists() { Use::new(Role::Input, flag, path).declare() } else { Ok(()) }
}

/// Declares an output that is not written as a [`Pending`].
pub fn writes(flag: &str, path: &Path) -> Result<()> {
    match Target::of(path) {
        // A terminal or `/dev/null` holds nothing that could be lost.
        _ if is_character_device(path) => Ok(()),
        Ok(Target::Descriptor(_)) => Use::new(Role::Appended, flag, path).declare(),
        _ => Use::new(Role::Output, flag, path).declare(),
    }
}

#[cfg(unix)]
fn is_character_device(path: &Path) -> bool {
    use std::os::unix::fs::FileTypeExt;
    path.metadata().is_ok_and(|found| found.file_type().is_char_device())
}

#[cfg(not(unix))]
fn is_character_device(_: &Path) -> bool {
    false
}

/// The design's inputs so far, of those that can be read again as a pipe cannot.
pub(crate) fn inputs() -> Vec<PathBuf> {
    let is_data =
        |own: &&Use| own.role == Role::Input && !["--resume", LAYOUT].contains(&&*own.flag);
    let all = uses();
    let paths = all.values().filter_map(|uses| Some(uses.iter().find(is_data)?.path.clone()));
    paths.filter(|path| path.is_file()).collect()
}

/// Whether two paths lead to one file.
pub fn is_same(a: &Path, b: &Path) -> bool {
    Identity::of(a) == Identity::of(b)
}

/// Refuses a name that promises another format than one of `extensions`. One without an extension
/// promises none, and an empty list allows all.
pub fn check_extension(path: &Path, extensions: &[&str]) -> Result<()> {
    let is_known = |found: &std::ffi::OsStr| {
        extensions.is_empty() || extensions.iter().any(|own| found.eq_ignore_ascii_case(own))
    };
    let choice = match extensions {
        [others @ .., last] if !others.is_empty() => format!("{} or .{last}", others.join(", .")),
        _ => extensions.concat(),
    };
    ensure!(
        path.extension().is_none_or(is_known),
        "{} names another format than this has; end it in .{choice}",
        path.display()
    );
    Ok(())
}

/// An output that is declared and can be written. Nothing is on the disk until it is filled.
pub struct Pending(PathBuf);

impl Pending {
    /// Checks that `destination`, which `flag` names, can be written and is no other file of the command.
    pub fn create(flag: &str, destination: &Path) -> Result<Self> {
        let pending = Self(destination.to_owned());
        pending.open().with_context(|| flag.to_owned())?;
        writes(flag, destination)?;
        Ok(pending)
    }

    /// Where it is to lie.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// A draft, for what is written over a long time.
    pub fn open(&self) -> Result<OutputFile> {
        OutputFile::create(&self.0).with_context(|| self.failure())
    }

    /// Puts a draft in its place.
    pub fn commit(&self, draft: OutputFile) -> Result<()> {
        draft.commit().with_context(|| self.failure())
    }

    /// Writes the whole file by `write`.
    pub fn fill(self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let draft = self.open()?;
        let mut out = BufWriter::new(draft.file());
        write(&mut out).and_then(|()| Ok(out.flush()?)).with_context(|| self.failure())?;
        drop(out);
        self.commit(draft)
    }

    fn failure(&self) -> String {
        format!("cannot write {}", self.0.display())
    }
}
