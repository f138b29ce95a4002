//! Macros, includes and conditions, as in clause 22 of IEEE 1800-2017.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cyclane_hdl::limits::{MACRO_DEPTH, VERILOG_BYTES};
use indexmap::IndexSet;

use super::macros::Macro;
use super::tokens::{
    Expanded, FULL_CASE, TIMESCALE, TRANSLATE_OFF, TRANSLATE_ON, comment, quoted, string_literal,
    word,
};
use crate::verilog::inputs::read_text;
use crate::yosys::SourceLine;

/// Macros stay defined from one source to the next.
pub struct Preprocessor<'a> {
    folders: &'a [PathBuf],
    macros: HashMap<String, Arc<Macro>>,
    /// Every file that was read.
    pub files: IndexSet<PathBuf>,
    /// Whether a branch has depended on the macro `VERILATOR` not being defined.
    pub misses_verilator: bool,
    /// The open `` `ifdef ``s, outermost first.
    branches: Vec<Branch>,
    expanded: Expanded,
    /// Bytes that were scanned, in files and in macros.
    work: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Taken,
    /// A later `` `elsif `` or `` `else `` may still be taken.
    Waiting,
    Over,
}

impl<'a> Preprocessor<'a> {
    pub fn new(folders: &'a [PathBuf], defines: &[(String, String)]) -> Self {
        let given = defines.iter().map(|(name, text)| (name.as_str(), text.as_str()));
        let macros = [("SYNTHESIS", "1")].into_iter().chain(given);
        let macros = macros.map(|(name, text)| (name.to_owned(), Arc::new(Macro::plain(text))));
        let (files, branches, expanded, work) = Default::default();
        Self {
            folders,
            macros: macros.collect(),
            files,
            misses_verilator: false,
            branches,
            expanded,
            work,
        }
    }

    pub fn source(&mut self, path: &Path) -> Result<Expanded, String> {
        self.file(path, 0)?;
        if !self.branches.is_empty() {
            return Err(format!("an `ifdef has no `endif in {}", path.display()));
        }
        Ok(std::mem::take(&mut self.expanded))
    }

    /// As [`source`](Self::source), for a text of our own that messages call `name`.
    pub fn built_in(&mut self, name: &str, text: &str) -> Result<Expanded, String> {
        let place = SourceLine { file: Path::new(name).into(), line: 1 };
        self.start_line(&place);
        self.scan(text, place, true, 0)?;
        Ok(std::mem::take(&mut self.expanded))
    }

    fn file(&mut self, path: &Path, depth: usize) -> Result<(), String> {
        let text = read_text(path)?;
        self.files.insert(path.to_owned());
        let place = SourceLine { file: path.into(), line: 1 };
        self.start_line(&place);
        self.scan(&text, place, true, depth)
    }

    fn start_line(&mut self, place: &SourceLine) {
        if !self.expanded.places.is_empty() {
            self.expanded.text.push('\n');
        }
        self.expanded.places.push(place.clone());
    }

    fn is_active(&self) -> bool {
        self.branches.last().is_none_or(|&branch| branch == Branch::Taken)
    }

    /// Writes `text`, unless its branch is not taken, and returns `rest`.
    fn put<'t>(&mut self, text: &str, rest: &'t str) -> &'t str {
        if self.is_active() {
            self.expanded.text.push_str(text);
        }
        rest
    }

    /// Expands the text of a file, or of a macro. All of a macro counts as the line that uses it.
    fn scan(
        &mut self,
        text: &str,
        mut place: SourceLine,
        is_file: bool,
        depth: usize,
    ) -> Result<(), String> {
        const BYTES_FOR_A_CALL: usize = 32;
        self.work += text.len() + BYTES_FOR_A_CALL;
        if depth > MACRO_DEPTH {
            return Err(format!("macros and includes nest over {MACRO_DEPTH} deep{place}"));
        } else if self.work > VERILOG_BYTES {
            return Err(format!("the source grows past {VERILOG_BYTES} bytes{place}"));
        }
        let mut rest = text;
        while let Some(first) = rest.chars().next() {
            let before = rest;
            if let Some(length) = comment(rest) {
                let length = length.ok_or_else(|| format!("a comment has no end{place}"))?;
                rest = self.put(&format!(" {} ", pragma(&rest[2..length])), &rest[length..]);
            } else if first == '`' {
                rest = self.directive(&rest[1..], &place, depth)?;
            } else {
                let tail = &rest[first.len_utf8()..];
                let end = |found: Option<usize>| first.len_utf8() + found.unwrap_or(tail.len());
                let length = match first {
                    '\n' => 1,
                    '"' => quoted(rest),
                    '\\' => end(tail.find(char::is_whitespace)),
                    _ => end(tail.find(['\n', '"', '\\', '`', '/'])),
                };
                rest = self
                    .put(&rest[..length].replace("\\\n", "").replace('\n', " "), &rest[length..]);
            }
            let lines = before[..before.len() - rest.len()].matches('\n').count();
            if is_file && lines > 0 {
                place.line += lines;
                self.start_line(&place);
            }
        }
        Ok(())
    }

    /// Acts on what follows a backtick, and returns the text after it.
    fn directive<'t>(
        &mut self,
        text: &'t str,
        place: &SourceLine,
        depth: usize,
    ) -> Result<&'t str, String> {
        let (name, rest) = word(text);
        let (operand, after_operand) = word(rest.trim_start_matches([' ', '\t']));
        let next_line = || &rest[rest.find('\n').unwrap_or(rest.len())..];
        let is_defined = self.macros.contains_key(operand);
        self.misses_verilator |= operand == "VERILATOR" && !is_defined && self.is_active();
        let branch = |is_taken| if is_taken { Branch::Taken } else { Branch::Waiting };
        Ok(match name {
            "ifdef" | "ifndef" | "elsif" | "define" if operand.is_empty() && self.is_active() => {
                return Err(format!("`{name} needs the name of a macro{place}"));
            }
            "ifdef" | "ifndef" => {
                let own = branch(is_defined == (name == "ifdef"));
                self.branches.push(if self.is_active() { own } else { Branch::Over });
                after_operand
            }
            "elsif" | "else" | "endif" => {
                let last = self.branches.pop();
                let last = last.ok_or_else(|| format!("`{name} has no `ifdef{place}"))?;
                if name != "endif" {
                    let own = branch(name == "else" || is_defined);
                    self.branches.push(if last == Branch::Waiting { own } else { Branch::Over });
                }
                if name == "elsif" { after_operand } else { rest }
            }
            "define" => {
                let (definition, rest) = Macro::define(after_operand);
                if self.is_active() {
                    self.macros.insert(operand.to_owned(), Arc::new(definition));
                }
                rest
            }
            _ if !self.is_active() => rest,
            "" => {
                // In a macro, these make a string in which macros are still expanded.
                let forms = [("\"", "\""), ("\\`\"", "\\\"")];
                let found = forms.iter().find(|(form, _)| rest.starts_with(form));
                let (form, meaning) = found.ok_or_else(|| format!("a stray backtick{place}"))?;
                self.put(meaning, &rest[form.len()..])
            }
            "undef" => {
                self.macros.remove(operand);
                after_operand
            }
            "undefineall" => {
                self.macros.retain(|name, _| name == "SYNTHESIS");
                rest
            }
            "include" => self.include(rest.trim_start_matches([' ', '\t']), place, depth)?,
            "default_nettype" => self.put(&format!(" `default_nettype {operand} "), after_operand),
            "resetall" => self.put(" `default_nettype wire ", rest),
            "__LINE__" => self.put(&place.line.to_string(), rest),
            "__FILE__" => self.put(&string_literal(&*place.file), rest),
            "timescale" => {
                let is_part = |c: char| " \t/0123456789munpfs".contains(c);
                let units = &rest[..rest.find(|c| !is_part(c)).unwrap_or(rest.len())];
                // Up to the `s` of the precision, as a module may follow on the same line.
                let end = units.find('/').and_then(|at| Some(at + units[at..].find('s')? + 1));
                let Some(end) = end else { return Ok(next_line()) };
                let times = rest[..end].replace([' ', '\t'], "").replace('/', "_");
                self.put(&format!(" {TIMESCALE}{times} "), &rest[end..])
            }
            _ if self.macros.contains_key(name) => {
                let (body, rest) = self.macros[name]
                    .call(rest)
                    .map_err(|fault| format!("the macro `{name} {fault}{place}"))?;
                self.scan(&body, place.clone(), false, depth + 1)?;
                rest
            }
            "celldefine" | "endcelldefine" | "end_keywords" | "protect" | "endprotect" => rest,
            "line" | "pragma" | "begin_keywords" => next_line(),
            _ => return Err(format!("the macro `{name} is not defined{place}")),
        })
    }

    fn include<'t>(
        &mut self,
        text: &'t str,
        place: &SourceLine,
        depth: usize,
    ) -> Result<&'t str, String> {
        let start = self.expanded.text.len();
        let rest = match text.strip_prefix('`') {
            Some(call) => self.directive(call, place, depth + 1)?,
            None if text.starts_with('"') => self.put(&text[..quoted(text)], &text[quoted(text)..]),
            None => return Err(format!("`include needs a name in quotes{place}")),
        };
        let name = self.expanded.text.split_off(start);
        let name = name.trim().trim_matches('"');
        let folders = [Path::new(""), place.folder()].into_iter();
        let found = (folders.chain(self.folders.iter().map(PathBuf::as_path)))
            .map(|folder| folder.join(name))
            .find(|path| path.is_file());
        let missing = || format!("cannot find the file {name:?} to include{place}; add its folder");
        self.file(&found.ok_or_else(missing)?, depth + 1)?;
        self.start_line(place);
        Ok(rest)
    }
}

/// What stands for a comment such as `synthesis translate_off`. Other comments leave nothing.
fn pragma(comment: &str) -> &'static str {
    let mut words = comment.split(|c: char| !c.is_alphanumeric() && c != '_');
    if !matches!(words.find(|word| !word.is_empty()), Some("synopsys" | "synthesis" | "pragma")) {
        return "";
    }
    let marks = [TRANSLATE_OFF, TRANSLATE_ON, FULL_CASE];
    words.find_map(|word| marks.into_iter().find(|mark| mark[1..] == *word)).unwrap_or("")
}
