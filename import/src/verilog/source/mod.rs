//! The user's files, made ready for Yosys.
//!
//! Yosys reads Verilog as a synthesis tool, and in places that differs from a simulator. So it never
//! sees the files themselves. They are preprocessed, parsed down to statements, and written again in
//! forms on which both agree. What has no such form is refused.

mod arrays;
mod assignments;
mod casts;
mod declarations;
mod effects;
mod fills;
mod functions;
mod hazards;
mod listing;
mod macros;
mod memory_files;
mod parameters;
mod place;
mod preprocess;
mod processes;
mod rewrite;
mod scopes;
mod syntax;
mod tokens;
mod types;
mod unused;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{panic, thread};

use indexmap::IndexSet;
pub(super) use listing::{Line, Role};
use memory_files::MemoryFiles;
use parameters::Parameters;
pub(super) use place::Place;
use preprocess::Preprocessor;
use rewrite::Rewriter;
use syntax::{Kind, Node};
use types::Interfaces;

use super::VerilogImport;

/// The name of the `n`th file that Yosys reads is this, `n` and `.v`.
const STEM: &str = "cyclane_source_";

/// The start of the names of blocks that are added.
const OWN: &str = "cyclane_own_";

pub(super) struct Sources {
    pub files: Vec<SourceFile>,
    /// The user's sources, and the files that they include.
    pub read: IndexSet<PathBuf>,
    pub findings: Findings,
    pub memory_files: MemoryFiles,
}

/// A file for Yosys.
pub(super) struct SourceFile {
    pub name: String,
    pub text: String,
    pub is_system_verilog: bool,
    lines: Vec<Arc<Line>>,
}

/// What is learnt of the design on the way.
#[derive(Default)]
pub(super) struct Findings {
    /// What is left out, each with its module.
    pub warnings: Vec<(String, String)>,
    /// For each module, the nets and the names that its instances and continuous assignments have.
    pub connected: HashMap<String, HashSet<String>>,
    /// For each module, one of its instances.
    pub instances: HashMap<String, Place>,
    /// Whether it has a real number. Then all values of parameters are checked for lost decimals.
    pub has_reals: bool,
    /// Those of each module.
    parameters: HashMap<String, Parameters>,
    /// Whether some clocked processes wait longer after their edges than others.
    has_mixed_delays: bool,
    pub interfaces: Interfaces,
    own_names: usize,
}

impl Findings {
    /// What must be known of all `modules` before the first is written.
    fn of(modules: &[&Node<'_>]) -> Self {
        let mut delays = HashSet::new();
        for module in modules {
            module.walk(&mut |node| delays.extend(processes::sampling_delay(node)));
        }
        let parameters =
            modules.iter().map(|module| (module.name().to_owned(), parameters::of(module)));
        Self {
            parameters: parameters.collect(),
            has_mixed_delays: delays.len() > 1,
            interfaces: Interfaces::of(modules),
            ..Self::default()
        }
    }

    /// A name for a block of our own.
    fn fresh_name(&mut self) -> String {
        self.own_names += 1;
        format!("{OWN}{}", self.own_names)
    }
}

impl Sources {
    /// `memory_files` are those of an earlier attempt, which has learnt of one more.
    pub fn new(import: &VerilogImport, memory_files: Option<MemoryFiles>) -> Result<Self, String> {
        /// Enough for the deepest nesting that is allowed, whatever thread calls.
        const STACK: usize = 64 << 20;
        thread::scope(|scope| {
            let worker = thread::Builder::new().stack_size(STACK);
            let worker = worker.spawn_scoped(scope, || Self::prepare(import, memory_files));
            let worker = worker.map_err(|error| format!("cannot start a thread: {error}"))?;
            worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
        })
    }

    fn prepare(import: &VerilogImport, memory_files: Option<MemoryFiles>) -> Result<Self, String> {
        if let Some(folder) = import.includes.iter().find(|folder| !folder.is_dir()) {
            return Err(format!("cannot read {}: it is no folder", folder.display()));
        }
        let mut preprocessor = Preprocessor::new(&import.includes, &import.defines);
        let expanded = import.sources.iter().map(|path| preprocessor.source(path));
        let expanded: Vec<_> = expanded.collect::<Result<_, _>>()?;
        let languages = Vec::from_iter(import.sources.iter().map(|path| is_system_verilog(path)));
        let tokens = expanded.iter().zip(&languages).map(|(text, &is)| tokens::lex(text, is));
        let tokens: Vec<_> = tokens.collect::<Result<_, _>>()?;
        let nodes = tokens.iter().zip(&languages).map(|(tokens, &is)| syntax::parse(tokens, is));
        let mut nodes: Vec<_> = nodes.collect::<Result<_, _>>()?;

        let warnings = unused::prune(&mut nodes, &import.module);
        let mut kept: Vec<&tokens::Token<'_>> = Vec::new();
        for node in nodes.iter().flatten() {
            node.walk(&mut |node| {
                kept.extend(node.head.iter().filter(|_| !effects::only_prints(node)))
            });
        }
        if let Some(token) =
            kept.iter().find(|token| token.text.contains(char::REPLACEMENT_CHARACTER))
        {
            return Err(format!("the text{} is not UTF-8", token.place));
        }
        let mut findings = Findings {
            warnings: warnings
                .into_iter()
                .map(|(module, text)| (module.to_owned(), text))
                .collect(),
            has_reals: kept.iter().any(|token| token.is_real() || token.text == "real"),
            ..Findings::of(&Vec::from_iter(
                nodes.iter().flatten().filter(|node| node.kind == Kind::Module),
            ))
        };
        let read = preprocessor.files;
        let memory_files =
            memory_files.map_or_else(|| MemoryFiles::new(kept.into_iter(), &read), Ok)?;

        let mut rewriter = Rewriter::new(&memory_files, &mut findings);
        let mut files = Vec::new();
        for ((nodes, is_system_verilog), path) in nodes.iter().zip(languages).zip(&import.sources) {
            let listing = rewriter.source(nodes);
            if listing.is_too_long() {
                return Err(format!("the indices of arrays nest too deep in {}", path.display()));
            }
            let (name, text) = (format!("{STEM}{}.v", files.len()), listing.text + "\n");
            files.push(SourceFile { name, text, is_system_verilog, lines: listing.lines });
        }
        Ok(Self { files, read, findings, memory_files })
    }

    /// Whether `name` is of a net that the user did not write.
    pub fn is_own(name: &str) -> bool {
        name.contains(OWN)
    }

    /// The first line that `text` of Yosys's names, with what stands before and after that name.
    pub fn find_line<'t>(&self, text: &'t str) -> Option<(&'t str, &Arc<Line>, &'t str)> {
        text.match_indices(STEM).find_map(|(start, _)| {
            let (index, rest) = text[start + STEM.len()..].split_once(".v:")?;
            let after_line = rest.trim_start_matches(|c: char| c.is_ascii_digit());
            let number: usize = rest[..rest.len() - after_line.len()].parse().ok()?;
            let lines = &self.files.get(index.parse::<usize>().ok()?)?.lines;
            // An error at the end of the file is on the line after the last.
            let line = lines.get(number.checked_sub(1)?).or(lines.last())?;
            let columns =
                after_line.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
            let columns = after_line[..after_line.len() - columns.len()].trim_end_matches('.');
            Some((&text[..start], line, &after_line[columns.len()..]))
        })
    }
}

fn is_system_verilog(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("sv"))
}
