//! File lists, as Verilator reads them.
//!
//! A list is resolved before any source is elaborated: what comes out are plain [`Inputs`].

mod library;
mod options;
mod words;

use std::path::{Path, PathBuf};

use cyclane_hdl::limits::{FILE_LIST_DEPTH, FILE_LIST_WORDS};
use indexmap::IndexSet;

use self::library::Library;
use self::options::{Setting, next_setting};
use super::inputs::{Inputs, read_text};
use crate::yosys::SourceLine;

/// A file list, and the number of sources that were given before it.
pub type FileList = (PathBuf, usize);

/// `given` with all that `lists` add, and the lists that were read. A macro or a parameter that
/// `given` sets keeps that value.
pub fn resolve(given: &Inputs, lists: &[FileList]) -> Result<(Inputs, Vec<PathBuf>), String> {
    if lists.is_empty() {
        return Ok((given.clone(), Vec::new()));
    }
    let mut reader = Reader { library: Library::new(&given.includes), ..Reader::default() };
    let own = |path: &PathBuf| (path.clone(), None);
    let mut taken = 0;
    for (list, position) in lists {
        reader.sources.extend(given.sources[taken..*position].iter().map(own));
        reader.list(list, false, None)?;
        taken = *position;
    }
    reader.sources.extend(given.sources[taken..].iter().map(own));

    let Reader { mut inputs, library, forced, sources, files, .. } = reader;
    let mut seen = IndexSet::new();
    for (name, place) in forced.into_iter().chain(sources) {
        let path = place.map_or(Ok(name.clone()), |place| library.source(&name, &place))?;
        if seen.insert(identity(&path)) {
            inputs.sources.push(path);
        }
    }
    inputs.defines.retain(|(name, _)| given.defines.iter().all(|(own, _)| own != name));
    inputs.defines.extend(given.defines.iter().cloned());
    inputs.parameters.retain(|(name, _)| given.parameters.iter().all(|(own, _)| own != name));
    inputs.parameters.extend(given.parameters.iter().cloned());
    (inputs.top, inputs.includes) = (given.top.clone(), library.folders());
    let found = library.missing_modules(&inputs)?;
    inputs.sources.extend(found);
    Ok((inputs, files.into_iter().collect()))
}

/// What is equal for all paths to one file.
fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

#[derive(Default)]
struct Reader {
    /// The macros and the parameters so far.
    inputs: Inputs,
    library: Library,
    /// Each with the line of a list that names it, if one does.
    sources: Vec<(PathBuf, Option<SourceLine>)>,
    /// The same for the files that come before all sources.
    forced: Vec<(PathBuf, Option<SourceLine>)>,
    /// Every list that was read.
    files: IndexSet<PathBuf>,
    /// The lists that are being read, outermost first.
    open: Vec<PathBuf>,
    words: usize,
}

impl Reader {
    /// Reads a list. Its paths start from its own folder if it `is_relative`, as after `-F`.
    fn list(
        &mut self,
        path: &Path,
        is_relative: bool,
        named_at: Option<&SourceLine>,
    ) -> Result<(), String> {
        let place = named_at.map(ToString::to_string).unwrap_or_default();
        let own = identity(path);
        if self.open.contains(&own) {
            return Err(format!("the file list {} includes itself{place}", path.display()));
        } else if self.open.len() == FILE_LIST_DEPTH {
            return Err(format!("file lists nest over {FILE_LIST_DEPTH} deep{place}"));
        }
        let text = read_text(path).map_err(|error| error + &place)?;
        self.files.insert(path.to_owned());
        self.open.push(own);
        let folder = path.parent().filter(|_| is_relative).unwrap_or(Path::new(""));
        let mut words = words::split(&text, path)?.into_iter();
        self.words += words.len();
        if self.words > FILE_LIST_WORDS {
            let path = path.display();
            return Err(format!("the file lists grow past {FILE_LIST_WORDS} words in {path}"));
        }
        while let Some((setting, place)) = next_setting(&mut words)? {
            self.apply(setting, folder, place)?;
        }
        self.open.pop();
        Ok(())
    }

    fn apply(&mut self, setting: Setting, folder: &Path, place: SourceLine) -> Result<(), String> {
        let path = |name: &str| words::substitute(name, &place).map(|name| folder.join(name));
        let Inputs { defines, parameters, .. } = &mut self.inputs;
        match setting {
            Setting::Source(name) => self.sources.push((path(&name)?, Some(place))),
            Setting::ForcedInclude(name) => self.forced.push((path(&name)?, Some(place))),
            Setting::List(name, is_relative) => {
                self.list(&path(&name)?, is_relative, Some(&place))?
            }
            Setting::LibraryFile(name) => self.library.add_file(path(&name)?, place),
            Setting::Folders(names) => {
                for name in names {
                    self.library.add_folder(path(&name)?);
                }
            }
            Setting::Extensions(extensions) => self.library.add_extensions(extensions),
            Setting::Defines(new) => defines.extend(new),
            Setting::Undefine(name) => defines.retain(|(own, _)| *own != name),
            Setting::Parameter(name, value) => {
                parameters.retain(|(own, _)| *own != name);
                parameters.push((name, value));
            }
            Setting::Nothing => {}
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
