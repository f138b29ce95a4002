//! Where the files of `$readmemh` are.
//!
//! A name is looked up in the working folder, and then beside the sources that hold it. Only Yosys
//! knows which name reaches which statement, so each statement is given all the answers.

use std::fs;
use std::path::{self, Path, PathBuf};

use indexmap::{IndexMap, IndexSet};

use super::arrays::exact;
use super::effects::arguments;
use super::listing::Role;
use super::place::Place;
use super::rewrite::{Context, Rewriter};
use super::syntax::Node;
use super::tokens::{Token, Tokens, joined, string_literal};

pub(crate) struct MemoryFiles {
    /// Each string that may name a file, with the places where it stands.
    names: IndexMap<String, Vec<Place>>,
    /// The folders of all sources and includes, for names that are put together from parts.
    folders: IndexSet<PathBuf>,
    /// The working folder, with a separator at its end.
    working: PathBuf,
}

/// What takes the place of a file's name in one statement.
struct Choice {
    expression: String,
    files: Vec<PathBuf>,
}

impl Choice {
    fn has_addresses(&self) -> bool {
        self.files.iter().any(|file| fs::read(file).is_ok_and(|bytes| bytes.contains(&b'@')))
    }
}

impl MemoryFiles {
    pub(super) fn new<'a>(
        tokens: impl Iterator<Item = &'a Token<'a>>,
        sources: &IndexSet<PathBuf>,
    ) -> Result<Self, String> {
        let working = path::absolute(".").map_err(|error| format!("no working folder: {error}"))?;
        let mut names: IndexMap<String, Vec<Place>> = IndexMap::new();
        for (name, token) in tokens.filter_map(|token| Some((unquoted(token)?, token))) {
            let places = names.entry(name).or_default();
            if places.last().is_none_or(|last| last.file != token.place.file) {
                places.push(token.place.clone());
            }
        }
        let folders = sources.iter().filter_map(|file| Some(file.parent()?.to_owned())).collect();
        let mut files = Self { names, folders, working: working.join("") };
        let folders = &files.folders;
        files.names.retain(|name, _| {
            Path::new(name).is_file() || folders.iter().any(|folder| folder.join(name).is_file())
        });
        Ok(files)
    }

    /// Takes the `path` that Yosys could not open for the statement at `place`. `Ok` if the next
    /// run will find the file.
    pub(crate) fn learn(&mut self, path: &str, place: &Place) -> Result<(), String> {
        let name = path.strip_prefix(&*self.working.to_string_lossy()).unwrap_or(path);
        let is_new = !self.names.contains_key(name);
        self.names.entry(name.to_owned()).or_default();
        match &self.find(name, place)[..] {
            [_] if is_new => Ok(()),
            [file] => Err(format!("cannot read {}{place}", file.display())),
            [] => Err(format!(
                "cannot find the memory file {name:?}{place} in the working folder or beside the sources"
            )),
            [one, other, ..] => Err(format!(
                "the memory file {name:?}{place} may be {} or {}; give its path",
                one.display(),
                other.display()
            )),
        }
    }

    /// The files that `name` may mean in the statement at `place`.
    fn find(&self, name: &str, place: &Place) -> Vec<PathBuf> {
        let holders = &self.names[name];
        let is_own = holders.is_empty() || holders.iter().any(|holder| holder.file == place.file);
        let near = holders.iter().map(Place::folder).chain([place.folder()]).collect();
        let own = if is_own { vec![place.folder()] } else { Vec::new() };
        let all = self.folders.iter().map(PathBuf::as_path).collect();
        let found = [vec![Path::new("")], own, near, all].map(|folders| {
            let files = folders.iter().map(|folder| self.working.join(folder).join(name));
            let mut files: Vec<PathBuf> = files.filter(|file| file.is_file()).collect();
            files.sort_by_cached_key(|file| file.canonicalize().ok());
            files.dedup_by_key(|file| file.canonicalize().ok());
            files
        });
        found.into_iter().find(|files| !files.is_empty()).unwrap_or_default()
    }

    /// The path for `name`, which is an argument of the statement at `place`.
    fn choose(&self, name: Tokens<'_>, place: &Place) -> Choice {
        let literal = |path: &Path| string_literal(path.as_os_str().as_encoded_bytes());
        let (given, only) =
            (joined(name), name.first().filter(|_| name.len() == 1).and_then(unquoted));
        let (mut expression, mut files) = (String::new(), Vec::new());
        for name in self.names.keys().filter(|&name| only.as_ref().is_none_or(|only| only == name))
        {
            if let [file] = &self.find(name, place)[..] {
                let name = string_literal(name.as_bytes());
                expression += &format!("({given}) == {name} ? {} : ", literal(file));
                files.push(file.clone());
            }
        }
        expression += &format!("{{{}, {given}}}", literal(&self.working));
        Choice { expression, files }
    }
}

impl<'a> Rewriter<'a, '_> {
    /// Writes a `$readmemh` or a `$readmemb`, with the path at which its file was found.
    pub fn read_file(&mut self, node: &Node<'a>) {
        let (first, arguments) = (&node.head[0], arguments(node));
        let [name, memory @ [array, ..], addresses @ ..] = &arguments[..] else {
            return self.out.tokens(node.head);
        };
        self.fills.note_changes(Context::Initial, node);
        let range = self.scopes.get(array.text).and_then(|array| array.unpacked.first().copied());
        let shift = range.and_then(|range| self.shift(array.text, range));
        let choice = self.memory_files.choose(name, first.place);
        let mut text = format!("{}({}, {}", first.text, choice.expression, joined(memory));
        for address in addresses.iter().map(|address| joined(address)) {
            text += &match &shift {
                Some(shift) => format!(", {} + {shift}", exact(&address)),
                None => format!(", {address}"),
            };
        }
        if let Some(shift) = shift.filter(|_| choice.has_addresses()) {
            self.out.own(first, &format!("if ({shift} != 0)"));
            let reason = format!(
                "a file with addresses fills an array that starts below zero{}",
                first.place
            );
            self.out.refusal(first, &reason);
            self.out.own(first, "else");
        }
        let role = if self.context == Context::Task { Role::InTask } else { Role::ReadsFile };
        self.out.step += 1;
        self.out.marked(first, role, &(text + ");"));
        self.out.step += 1;
    }
}

/// The text of a string, with the escapes that a path may have.
fn unquoted(token: &Token<'_>) -> Option<String> {
    let text = token.text.strip_prefix('"')?.strip_suffix('"')?;
    Some(text.replace("\\\\", "\\").replace("\\\"", "\""))
}
