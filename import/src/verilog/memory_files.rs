//! The files of `$readmemh` and `$readmemb`: where they are, and what they hold.
//!
//! A name is looked up in the working folder, and then beside the sources that hold it. Only Yosys
//! knows which name reaches which statement, so each statement is given all the answers.
//!
//! Yosys passes over any byte that is no digit, and misreads a comment that touches a word. So it
//! gets a copy of each file with nothing but checked words and addresses.

use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::inputs::{Reader, read_text};
use super::syntax::{Token, Tokens, comment, joined, string_literal};
use crate::yosys::{Bit, Design, Role, SourceLine};

/// The name of the `n`th copy is this and `n`.
const COPY: &str = "cyclane_memory_";
/// What stands before a name that is not known yet, so that slang misses the file and shows the name.
const UNKNOWN: &str = "cyclane_unknown_";

/// What follows the name of a copy in that of its stand-in, which has one word.
const STAND_IN: &str = "_abridged";

/// Of a longer file for a larger array, Yosys sees only a stand-in.
pub const MANY_WORDS: usize = 1024;

#[derive(Default)]
pub struct MemoryFiles {
    /// Whether stand-ins have failed.
    pub needs_all_words: bool,
    /// Each name that a statement may be given, with the image that it then means.
    meanings: IndexSet<(String, usize)>,
    /// Each string that may name a file, with the places where it stands.
    names: IndexMap<String, Vec<SourceLine>>,
    /// The folders of all sources and includes, for names that are put together from parts.
    folders: IndexSet<PathBuf>,
    /// The working folder, with a separator at its end.
    working: PathBuf,
    /// Each file that a statement may read, with its words or its fault. Only Yosys knows whether
    /// that statement is elaborated, so a fault is reported when it misses the copy.
    images: IndexMap<PathBuf, Result<Arc<str>, String>>,
}

impl MemoryFiles {
    pub fn new<'a>(
        tokens: impl Iterator<Item = &'a Token<'a>>,
        sources: &IndexSet<PathBuf>,
    ) -> Result<Self, String> {
        let working = path::absolute(".").map_err(|error| format!("no working folder: {error}"))?;
        let mut names: IndexMap<String, Vec<SourceLine>> = IndexMap::new();
        for (name, token) in tokens.filter_map(|token| Some((unquoted(token)?, token))) {
            let places = names.entry(name).or_default();
            if places.last().is_none_or(|last| last.file != token.place.file) {
                places.push(token.place.clone());
            }
        }
        let folders = sources.iter().filter_map(|file| file.parent());
        let folders = IndexSet::from_iter(folders.map(Path::to_owned));
        names.retain(|name, _| {
            Path::new(name).is_file() || folders.iter().any(|folder| folder.join(name).is_file())
        });
        Ok(Self { names, folders, working: working.join(""), ..Self::default() })
    }

    /// The names and the texts of the files that Yosys reads.
    pub fn copies(&self) -> impl Iterator<Item = (String, &str)> {
        let numbered = self.images.values().enumerate();
        let numbered = numbered.filter_map(|(index, words)| Some((index, &**words.as_ref().ok()?)));
        numbered.flat_map(|(index, words)| {
            [(format!("{COPY}{index}"), words), (format!("{COPY}{index}{STAND_IN}"), "1\n")]
        })
    }

    /// Each of `files` with each name that has led to it.
    pub fn names_of(&self, files: &[PathBuf]) -> Vec<(String, PathBuf)> {
        let named = |(name, index): &(String, usize)| {
            let (file, _) = self.images.get_index(*index)?;
            files.contains(file).then(|| (name.clone(), file.clone()))
        };
        self.meanings.iter().filter_map(named).collect()
    }

    /// The files that some statement may read, as slang does not tell which it has.
    pub fn candidates(&self) -> Vec<PathBuf> {
        self.images
            .iter()
            .filter(|(_, words)| words.is_ok())
            .map(|(file, _)| file.clone())
            .collect()
    }

    fn load(&mut self, file: &Path) -> usize {
        self.images.entry(file.to_owned()).or_insert_with(|| read_words(file).map(Arc::from));
        self.images.get_index_of(file).expect("it was just added")
    }

    /// The index of the image behind a `path` that Yosys names, if that is a copy's.
    fn copy(path: &str) -> Option<usize> {
        path.strip_prefix(COPY)?.trim_end_matches(STAND_IN).parse().ok()
    }

    /// Notes the name in a `path` that Yosys has put together. Returns it, and whether it is new.
    fn note<'p>(&mut self, path: &'p str) -> (&'p str, bool) {
        let name = path.strip_prefix(&*self.working.to_string_lossy());
        let name = name.or(path.strip_prefix(UNKNOWN)).unwrap_or(path);
        let is_new = !self.names.contains_key(name);
        self.names.entry(name.to_owned()).or_default();
        (name, is_new)
    }

    /// The files that Yosys has read by its dependency `rule` for Make. `None` if it must run again,
    /// as it has opened an original, under a name that was not known.
    pub fn opened(&mut self, rule: &str) -> Result<Option<Vec<PathBuf>>, String> {
        let (mut files, mut is_stale) = (Vec::new(), false);
        let escaped = rule.trim_end().replace("\\ ", "\0");
        for path in escaped.split(' ').map(|word| word.replace('\0', " ")) {
            let mut index = Self::copy(&path);
            if Path::new(&path).is_absolute() {
                is_stale |= self.note(&path).1;
                index = Some(self.load(path.as_ref()));
            }
            if let Some((file, words)) = index.and_then(|index| self.images.get_index(index)) {
                files.push(words.as_ref().map(|_| file.clone())?);
            }
        }
        Ok((!is_stale).then_some(files))
    }

    /// Takes the `path` that Yosys could not open for the statement at `place`. `Ok` if the next
    /// run will find the file.
    pub fn learn(&mut self, path: &str, place: &SourceLine) -> Result<(), String> {
        if let Some((_, Err(fault))) = Self::copy(path).and_then(|at| self.images.get_index(at)) {
            return Err(fault.clone());
        }
        let (name, is_new) = self.note(path);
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
    fn find(&self, name: &str, place: &SourceLine) -> Vec<PathBuf> {
        let holders = &self.names[name];
        let is_own = holders.is_empty() || holders.iter().any(|holder| holder.file == place.file);
        let near = holders.iter().map(SourceLine::folder).chain([place.folder()]).collect();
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

    /// The images that the argument `name` at `place` may mean, each after the condition that it does.
    fn choices(&mut self, name: Tokens<'_>, place: &SourceLine) -> Vec<(String, usize)> {
        let (given, only) =
            (joined(name), name.first().filter(|_| name.len() == 1).and_then(unquoted));
        let names = self.names.keys().filter(|&name| only.as_ref().is_none_or(|only| only == name));
        let mut choices = Vec::new();
        for name in Vec::from_iter(names.cloned()) {
            if let [file] = &self.find(&name, place)[..] {
                let index = self.load(file);
                choices.push((format!("({given}) == {}", string_literal(&name)), index));
                self.meanings.insert((name, index));
            }
        }
        choices
    }

    /// Those choices that have many words: the condition, the name of the stand-in, and the words.
    pub fn long_ones(
        &mut self,
        name: Tokens<'_>,
        place: &SourceLine,
    ) -> Vec<(String, String, Arc<str>)> {
        let long = |(is_named, index): (String, usize),
                    images: &IndexMap<_, Result<Arc<str>, _>>| {
            let words =
                images[index].clone().ok().filter(|it| it.lines().nth(MANY_WORDS).is_some())?;
            Some((is_named, format!("{COPY}{index}{STAND_IN}"), words))
        };
        self.choices(name, place).into_iter().filter_map(|it| long(it, &self.images)).collect()
    }

    /// An expression for the path of `name`, which is an argument of the statement at `place`, and
    /// whether a file that it may give has addresses.
    pub fn choose(
        &mut self,
        name: Tokens<'_>,
        place: &SourceLine,
        reader: Reader,
    ) -> (String, bool) {
        let (given, mut expression, mut has_addresses) = (joined(name), String::new(), false);
        for (is_named, index) in self.choices(name, place) {
            expression += &format!("{is_named} ? \"{COPY}{index}\" : ");
            has_addresses |= self.images[index].as_ref().is_ok_and(|words| words.contains('@'));
        }
        let path = match reader {
            Reader::Verilog => {
                format!("{expression}{{{}, {given}}}", string_literal(&self.working))
            }
            Reader::Slang => format!("string'({expression}{{\"{UNKNOWN}\", {given}}})"),
        };
        (path, has_addresses)
    }

    /// A warning if `file` has no words; or if it has bytes, say, and seems to fill a memory of whole
    /// words. Each of them becomes one word, as in any simulator, which is seldom what was meant.
    pub fn warning(&self, file: &PathBuf, design: &Design) -> Option<String> {
        let text = self.images[file].as_ref().ok()?;
        let words = text.lines().filter(|word| !word.starts_with('@'));
        let sizes = IndexSet::<usize>::from_iter(words.map(|word| 4 * word.len()));
        let bits = match sizes.len() {
            0 => return Some(format!("{} holds no words", file.display())),
            1 => sizes[0],
            _ => return None,
        };
        let cells = design.modules.values().flat_map(|module| module.cells.values());
        let fill = cells.filter(|cell| cell.kind.starts_with("$meminit")).find(|cell| {
            let width = cell.parameters.number("WIDTH");
            let mut words = cell.port("DATA").chunks(width.max(1));
            (8..=width / 2).contains(&bits)
                && match cell.role() {
                    Role::ReadsLongFile { words, digit_bits } => *digit_bits == 4 && words == text,
                    role => {
                        *role == Role::ReadsFile
                            && words.len() >= width / bits
                            && words.all(|word| !word[bits..].contains(&Bit::ONE))
                    }
                }
        })?;
        let (file, width, place) = (file.display(), fill.parameters.number("WIDTH"), fill.place());
        Some(format!(
            "{file} has words of {bits} bits, and each fills a whole word of {width}{place}"
        ))
    }
}

/// The words and the `@` addresses in the `text` of a `$readmemh` file, whose lines end in LF, each with
/// its line. As in simulators, an `@` ends the word before it, and the end of the file ends a comment.
pub fn memory_file_tokens(text: &str) -> Vec<(usize, &str)> {
    let (mut tokens, mut rest, mut line) = (Vec::new(), text, 1);
    while let Some(first) = rest.chars().next() {
        let length = match comment(rest) {
            Some(length) => length.unwrap_or(rest.len()),
            None if first.is_whitespace() => first.len_utf8(),
            None => {
                let ends =
                    |&(at, c): &(usize, char)| c.is_whitespace() || at > 0 && "/@".contains(c);
                let length = rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at);
                tokens.push((line, &rest[..length]));
                length
            }
        };
        line += rest[..length].matches('\n').count();
        rest = &rest[length..];
    }
    tokens
}

/// The words and the addresses of `file`, each on a line.
fn read_words(file: &Path) -> Result<String, String> {
    let (text, mut words) = (read_text(file)?, String::new());
    let is_digit = |c: &char| c.is_ascii_hexdigit() || "_?xXzZ".contains(*c);
    for (line, word) in memory_file_tokens(&text) {
        if let Some(odd) = word.strip_prefix('@').unwrap_or(word).chars().find(|c| !is_digit(c)) {
            let place = SourceLine { file: file.into(), line };
            let allowed = "digits, `@` addresses, white space and Verilog's comments";
            return Err(format!("a memory file has {odd:?}{place}; write only {allowed}"));
        }
        words.extend([word, "\n"]);
    }
    Ok(words)
}

/// The text of a string, with the escapes that a path may have.
fn unquoted(token: &Token<'_>) -> Option<String> {
    let text = token.text.strip_prefix('"')?.strip_suffix('"')?;
    Some(text.replace("\\\\", "\\").replace("\\\"", "\""))
}
