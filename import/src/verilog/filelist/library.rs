//! The search for sources, and for the modules that no source defines.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::identity;
use crate::verilog::inputs::{Inputs, read_text};
use crate::verilog::syntax::{Expanded, Preprocessor, lex, text_at};
use crate::yosys::SourceLine;

const DEFINING: [&str; 4] = ["module", "macromodule", "interface", "primitive"];

#[derive(Default)]
pub struct Library {
    folders: IndexSet<PathBuf>,
    extensions: Vec<String>,
    /// Files of which only the modules that are asked for count.
    files: Vec<(PathBuf, SourceLine)>,
}

impl Library {
    pub fn new(folders: &[PathBuf]) -> Self {
        let extensions = ["", ".v", ".sv"].map(str::to_owned).into();
        Self { folders: folders.iter().cloned().collect(), extensions, files: Vec::new() }
    }

    /// Real lists name folders that do not exist, and Verilator passes over them.
    pub fn add_folder(&mut self, folder: PathBuf) {
        self.folders.extend(folder.is_dir().then_some(folder));
    }

    pub fn add_extensions(&mut self, extensions: Vec<String>) {
        self.extensions.extend(extensions);
    }

    pub fn add_file(&mut self, name: PathBuf, place: SourceLine) {
        self.files.push((name, place));
    }

    pub fn folders(&self) -> Vec<PathBuf> {
        self.folders.iter().cloned().collect()
    }

    /// The files that `name` may stand for: in the folders, and last in the working folder.
    fn candidates<'a>(&'a self, name: &'a Path) -> impl Iterator<Item = PathBuf> + 'a {
        let folders = self.folders.iter().map(PathBuf::as_path).chain([Path::new("")]);
        let paths = folders.flat_map(move |folder| {
            self.extensions.iter().map(move |extension| {
                let mut path = folder.join(name).into_os_string();
                path.push(extension);
                PathBuf::from(path)
            })
        });
        paths.filter(|path| path.is_file())
    }

    /// The source that a list names at `place`.
    pub fn source(&self, name: &Path, place: &SourceLine) -> Result<PathBuf, String> {
        self.candidates(name).next().ok_or_else(|| {
            let is_beside = place.folder().join(name).is_file();
            let hint = "; it lies beside the list, but paths start from the working folder unless \
                        -F names the list";
            format!("cannot find {}{place}{}", name.display(), if is_beside { hint } else { "" })
        })
    }

    /// The files that define what `inputs` use and lack, and what those use in turn.
    pub fn missing_modules(&self, inputs: &Inputs) -> Result<Vec<PathBuf>, String> {
        let mut preprocessor = Preprocessor::new(&inputs.includes, &inputs.defines);
        // What is wrong with a source is said when it is elaborated.
        let mut scan = |path: &Path| Names::of(&preprocessor.source(path).unwrap_or_default());
        let mut design = Names { used: [inputs.top.clone()].into(), ..Names::default() };
        inputs.sources.iter().for_each(|path| design.add(scan(path)));
        let mut read = HashSet::<_>::from_iter(inputs.sources.iter().map(|path| identity(path)));
        let mut files = Vec::new();
        for (name, place) in &self.files {
            let path = self.source(name, place)?;
            files.extend(read.insert(identity(&path)).then(|| (scan(&path), path)));
        }

        let (mut found, mut next) = (Vec::new(), 0);
        while let Some(name) = design.used.get_index(next).cloned() {
            next += 1;
            if design.defined.contains(&name) {
                continue;
            }
            let listed = files.iter().position(|(names, _)| names.defined.contains(&name));
            let file = listed.map(|index| files.remove(index)).or_else(|| {
                let path = self.candidates(name.as_ref()).find(|path| may_define(path))?;
                read.insert(identity(&path)).then(|| (scan(&path), path))
            });
            if let Some((names, path)) = file {
                design.add(names);
                found.push(path);
            }
        }
        Ok(found)
    }
}

/// A word that only looks like a module's name, such as `output`, may well be that of some file.
fn may_define(path: &Path) -> bool {
    let text = read_text(path).unwrap_or_default();
    path.extension().is_some() && DEFINING.iter().any(|keyword| text.contains(keyword))
}

/// The modules and interfaces of some sources.
#[derive(Default)]
struct Names {
    defined: HashSet<String>,
    /// All that stands where the name of one could.
    used: IndexSet<String>,
}

impl Names {
    fn of(source: &Expanded) -> Self {
        let (tokens, mut names) = (lex(source, false).unwrap_or_default(), Self::default());
        let is_word = |index: usize| tokens.get(index).is_some_and(|token| token.is_word());
        for (index, token) in tokens.iter().enumerate().filter(|(_, token)| token.is_word()) {
            let text = |ahead: usize| text_at(&tokens, index + ahead);
            let is_instance = text(1) == "#" || is_word(index + 1) && matches!(text(2), "(" | "[");
            let is_modport = text(1) == "." && is_word(index + 2) && is_word(index + 3);
            if DEFINING.contains(&token.text) {
                let name = text(if matches!(text(1), "automatic" | "static") { 2 } else { 1 });
                names.defined.insert(name.to_owned());
            } else if is_instance || is_modport {
                names.used.insert(token.text.to_owned());
            }
        }
        names
    }

    fn add(&mut self, other: Self) {
        self.defined.extend(other.defined);
        self.used.extend(other.used);
    }
}
