//! The user's files, made ready for Yosys.
//!
//! Yosys reads Verilog as a synthesis tool, and in places that differs from a simulator. So it never
//! sees the files themselves. They are preprocessed, parsed down to statements, and written again in
//! forms on which both agree. What has no such form is refused.

mod arrays;
mod assignments;
mod casts;
mod facts;
mod fills;
mod floating;
mod for_slang;
mod functions;
mod hazards;
mod large_fills;
mod listing;
mod memories;
mod outline;
mod parameters;
mod pulls;
mod resets;
mod rewriter;
mod statements;
mod tasks;
mod unused;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{panic, thread};

use indexmap::IndexSet;

use self::facts::sampling_delay;
pub use self::floating::FLOATING;
use self::listing::Listing;
pub use self::resets::ANY_RESET;
pub use self::rewriter::own_name;
use self::rewriter::{Findings, GENERATED, Rewriter};
pub use self::tasks::FLATTENED;
use self::tasks::{Sites, blame, lines};
use super::inputs::{Inputs, Reader};
use super::memory_files::{MANY_WORDS, MemoryFiles};
use super::rtlil::{self, Rtlil};
use super::syntax::{
    self, Expanded, Interfaces, Kind, Node, Preprocessor, lex, only_prints, parameters_of,
};
use super::vendor;
use crate::yosys::{Design, Origin, Properties};

/// The name of the `n`th file that Yosys reads is this, `n` and `.v`.
const STEM: &str = "cyclane_source_";

pub struct Sources {
    /// The reader for which they are written.
    pub reader: Reader,
    pub files: Vec<SourceFile>,
    /// The user's sources, and the files that they include.
    pub read: IndexSet<PathBuf>,
    /// Whether they hold other code for Verilator.
    pub have_verilator_form: bool,
    /// Their declarations alone, if those have types that Yosys's netlist lacks.
    pub outline: Option<String>,
    pub findings: Findings,
    pub memory_files: MemoryFiles,
}

/// A file for Yosys.
pub struct SourceFile {
    pub name: String,
    pub listing: Listing,
    pub is_system_verilog: bool,
}

impl Sources {
    /// Without a `reader`, they are for the one that suits them. `memory_files` are those of an
    /// earlier attempt, which has learnt of one more.
    pub fn new(
        inputs: &Inputs,
        reader: Option<Reader>,
        memory_files: Option<MemoryFiles>,
    ) -> Result<Self, String> {
        /// Enough for the deepest nesting that is allowed, whatever thread calls.
        const STACK: usize = 64 << 20;
        thread::scope(|scope| {
            let worker = thread::Builder::new().stack_size(STACK);
            let worker = worker.spawn_scoped(scope, || Self::prepare(inputs, reader, memory_files));
            let worker = worker.map_err(|error| format!("cannot start a thread: {error}"))?;
            worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
        })
    }

    fn prepare(
        inputs: &Inputs,
        reader: Option<Reader>,
        memory_files: Option<MemoryFiles>,
    ) -> Result<Self, String> {
        if let Some(folder) = inputs.includes.iter().find(|folder| !folder.is_dir()) {
            return Err(format!("cannot read {}: it is no folder", folder.display()));
        }
        let mut preprocessor = Preprocessor::new(&inputs.includes, &inputs.defines);
        let expanded = inputs.sources.iter().map(|path| preprocessor.source(path));
        let expanded: Vec<_> = expanded.collect::<Result<_, _>>()?;
        let mut languages =
            Vec::from_iter(inputs.sources.iter().map(|path| is_system_verilog(path)));
        let suits_slang =
            || languages.contains(&true) || expanded.iter().any(Expanded::shows_system_verilog);
        let reader = reader.or_else(|| suits_slang().then_some(Reader::Slang)).unwrap_or_default();
        if reader == Reader::Slang {
            languages.fill(true);
        }
        let tokens = expanded.iter().zip(&languages).map(|(text, &is)| lex(text, is));
        let tokens: Vec<_> = tokens.collect::<Result<_, _>>()?;
        let nodes = tokens.iter().zip(&languages).map(|(tokens, &is)| syntax::parse(tokens, is));
        let mut nodes: Vec<_> = nodes.collect::<Result<_, _>>()?;

        let primitives = preprocessor.built_in(vendor::FILE, &vendor::stand_ins(&nodes))?;
        let primitives = lex(&primitives, true)?;
        if !primitives.is_empty() {
            nodes.push(syntax::parse(&primitives, true)?);
            languages.push(true);
        }

        let warnings = unused::prune(&mut nodes, &inputs.top, &inputs.faults);
        let all = || nodes.iter().flatten().flat_map(Node::walk);
        let kept = || all().filter(|node| !only_prints(node)).flat_map(|node| node.head);
        if let Some(token) = kept().find(|token| token.text.contains(char::REPLACEMENT_CHARACTER)) {
            return Err(format!("the text{} is not UTF-8", token.place));
        } else if let Some(token) = kept().find(|it| it.text.starts_with(|c: char| !c.is_ascii())) {
            return Err(format!(
                "{token} is not ASCII, and may stand only in a comment or a string"
            ));
        }
        let modules =
            Vec::from_iter(nodes.iter().flatten().filter(|node| node.kind == Kind::Module));
        let parameters = modules.iter().map(|it| (it.name().to_owned(), parameters_of(it)));
        let findings = Findings {
            warnings,
            has_reals: kept().any(|token| token.is_real() || token.text == "real"),
            parameters: parameters.collect(),
            has_mixed_delays: all().filter_map(sampling_delay).collect::<HashSet<_>>().len() > 1,
            interfaces: Interfaces::of(&modules),
            packages: (modules.iter().filter(|it| it.keyword() == "package"))
                .map(|it| it.name().to_owned())
                .collect(),
            dotted_names: (kept().filter_map(|token| token.text.strip_prefix('\\')))
                .filter(|name| name.contains('.'))
                .map(str::to_owned)
                .collect(),
            // What is under `translate_off` may be there only for its tasks.
            task_lines: (all().flat_map(|node| node.head.chunk_by(|a, b| a.place == b.place)))
                .filter(|line| line[0].is_off && blame(line, &inputs.faults) == 0)
                .flat_map(lines)
                .collect(),
            ..Findings::default()
        };
        let (read, have_verilator_form) = (preprocessor.files, preprocessor.misses_verilator);
        let memory_files = memory_files.map_or_else(|| MemoryFiles::new(kept(), &read), Ok)?;

        let mut rewriter = Rewriter { reader, memory_files, findings, ..Rewriter::default() };
        rewriter.sites = Sites::of(nodes.iter().flatten(), &inputs.faults);
        rewriter.scopes.enter(None, &[]);
        let mut files = Vec::new();
        let paths = inputs.sources.iter().map(PathBuf::as_path).chain([Path::new(vendor::FILE)]);
        for ((nodes, is_system_verilog), path) in nodes.iter().zip(languages).zip(paths) {
            let listing = rewriter.source(nodes);
            if listing.is_too_long() {
                return Err(format!("the indices of arrays nest too deep in {}", path.display()));
            }
            files.push(SourceFile {
                name: format!("{STEM}{}.v", files.len()),
                listing,
                is_system_verilog,
            });
        }
        Ok(Self {
            reader,
            files,
            read,
            have_verilator_form,
            outline: outline::outline(&nodes, reader),
            findings: rewriter.findings,
            memory_files: rewriter.memory_files,
        })
    }

    /// Whether Yosys has made registers of an array of which it was given one word for all.
    pub fn have_lost_words(&self, design: &Rtlil) -> bool {
        let is_registers = |module: &rtlil::Module| {
            let mut bits = HashMap::<&str, usize>::new();
            for (wire, width) in module.widths() {
                if let Some(array) = self.findings.abridged.get(own_name(&wire[1..])) {
                    *bits.entry(array).or_default() += width;
                }
            }
            bits.values().any(|&bits| bits > MANY_WORDS)
        };
        !self.findings.abridged.is_empty() && design.modules.iter().any(is_registers)
    }

    /// Gives each cell and net of `design` its origin, and hides the nets that the user did not write.
    pub fn locate(&self, design: &mut Design) {
        let origin =
            |attributes: &Properties| Some(self.find_line(attributes.text("src")?)?.1.clone());
        design.dotted_names.clone_from(&self.findings.dotted_names);
        for module in design.modules.values_mut() {
            module.cells.values_mut().for_each(|cell| cell.origin = origin(&cell.attributes));
            for (name, net) in &mut module.netnames {
                net.origin = origin(&net.attributes);
                net.hide_name |= u8::from(name.contains(GENERATED));
            }
        }
    }

    /// The first line that `text` of Yosys's names, with what stands before and after that name.
    pub fn find_line<'t>(&self, text: &'t str) -> Option<(&'t str, &Arc<Origin>, &'t str)> {
        text.match_indices(STEM).find_map(|(start, _)| {
            let (index, rest) = text[start + STEM.len()..].split_once(".v:")?;
            let after_line = rest.trim_start_matches(|c: char| c.is_ascii_digit());
            let number: usize = rest[..rest.len() - after_line.len()].parse().ok()?;
            let lines = &self.files.get(index.parse::<usize>().ok()?)?.listing.lines;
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
