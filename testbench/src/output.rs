//! Output files that appear whole or not at all, wherever their names lead.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};

use cyclane_hdl::tool::scratch::Scratch;
use tempfile::NamedTempFile;

/// The most symbolic links in a row, as in Linux.
const MOST_LINKS: usize = 40;

/// What a path leads to, once its symbolic links are followed.
pub enum Target {
    /// An ordinary file, which need not exist.
    File(PathBuf),
    /// A named pipe or a device.
    Stream(PathBuf),
    /// What the process has open, such as `/dev/stdout`. Whatever it holds is added to.
    Descriptor(PathBuf),
}

impl Target {
    /// Fails for a folder, and for a file in a folder that does not exist.
    pub fn of(path: &Path) -> io::Result<Self> {
        let mut path = path.to_owned();
        for _ in 0..=MOST_LINKS {
            let is_folder =
                path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator);
            let Some(name) = path.file_name().filter(|_| !is_folder) else {
                return Err(io::Error::other("that is a folder; name a file"));
            };
            let folder = path.parent().filter(|folder| *folder != Path::new(""));
            let folder = folder.unwrap_or(Path::new("."));
            if !folder.is_dir() {
                return Err(io::Error::other(format!("there is no folder {}", folder.display())));
            }
            let folder = folder.canonicalize()?;
            path = folder.join(name);
            if folder == Path::new("/dev/fd")
                || folder.starts_with("/proc") && folder.ends_with("fd")
            {
                return path.metadata().map(|_| Self::Descriptor(path));
            }
            match fs::read_link(&path) {
                Ok(next) => path = folder.join(next),
                Err(_) if path.try_exists()? && !path.is_file() => return Ok(Self::Stream(path)),
                Err(_) => return Ok(Self::File(path)),
            }
        }
        Err(io::Error::other("its links lead in a circle"))
    }

    /// Its absolute path.
    pub fn into_path(self) -> PathBuf {
        let (Self::File(path) | Self::Stream(path) | Self::Descriptor(path)) = self;
        path
    }
}

/// The draft of a file. Dropping it leaves nothing behind, and the target as it was.
pub struct OutputFile {
    draft: Scratch<NamedTempFile>,
    target: Target,
    /// Whether the draft can take the target's place. If not, it is copied into it.
    is_renamed: bool,
}

impl OutputFile {
    /// Begins the file that `path` leads to. One that is write-protected is refused.
    pub fn create(path: &Path) -> io::Result<Self> {
        let target = Target::of(path)?;
        let suffix = format!(".{}", path.extension().unwrap_or_default().display());
        let mut builder = tempfile::Builder::new();
        builder.prefix(".cyclane-").suffix(&suffix);
        let elsewhere = || Scratch::new(|| builder.tempfile());
        let Target::File(file) = &target else {
            return Ok(Self { draft: elsewhere()?, target, is_renamed: false });
        };
        let folder = file.parent().expect("the path is absolute");
        let (draft, is_renamed) = match File::options().write(true).open(file) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                (Scratch::new(|| builder.make_in(folder, |path| File::create_new(path)))?, true)
            }
            Err(error) => return Err(error),
            Ok(old) => match (old.metadata()?, Scratch::new(|| builder.tempfile_in(folder))) {
                (old, Ok(draft)) => {
                    let is_renamed = can_replace(&draft.as_file().metadata()?, &old)
                        && draft.as_file().set_permissions(old.permissions()).is_ok();
                    (draft, is_renamed)
                }
                (_, Err(_)) => (elsewhere()?, false),
            },
        };
        Ok(Self { draft, target, is_renamed })
    }

    /// The draft, to write to.
    pub fn file(&self) -> &File {
        self.draft.as_file()
    }

    /// The draft's path, which has the extension of the file's.
    pub fn path(&self) -> &Path {
        self.draft.path()
    }

    /// Makes the draft the file. For a named pipe, this waits for a reader.
    pub fn commit(self) -> io::Result<()> {
        let append = |path| File::options().append(true).open(path);
        match &self.target {
            Target::File(path) if self.is_renamed => {
                self.draft.finish(|draft| Ok(draft.persist(path).map(drop)?))
            }
            Target::File(path) => self.draft.finish(|draft| copy(&draft, File::create(path)?)),
            // Opened anew, they would have a position of their own, and be written over.
            Target::Descriptor(path) if path.ends_with("1") => copy(&self.draft, io::stdout()),
            Target::Descriptor(path) if path.ends_with("2") => copy(&self.draft, io::stderr()),
            Target::Descriptor(path) | Target::Stream(path) => copy(&self.draft, append(path)?),
        }
    }

    /// As [`commit`](Self::commit), but fails with [`ErrorKind::AlreadyExists`] in place of replacing
    /// a file that holds anything.
    pub fn commit_new(self) -> io::Result<()> {
        match &self.target {
            Target::File(path) if !path.metadata().is_ok_and(|found| found.len() == 0) => {
                self.draft.finish(|draft| Ok(draft.persist_noclobber(path).map(drop)?))
            }
            _ => self.commit(),
        }
    }
}

fn copy(mut draft: &NamedTempFile, mut out: impl Write) -> io::Result<()> {
    draft.rewind()?;
    io::copy(&mut draft, &mut out)?;
    out.flush()
}

/// Whether renaming `new` to `old` keeps the owner, and parts no hard links.
#[cfg(unix)]
fn can_replace(new: &Metadata, old: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    (old.nlink(), old.uid(), old.gid(), old.dev()) == (1, new.uid(), new.gid(), new.dev())
}

#[cfg(not(unix))]
fn can_replace(_: &Metadata, _: &Metadata) -> bool {
    true
}
