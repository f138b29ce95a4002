//! Where in the user's files a cell or a net comes from.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::task::SystemTask;

/// What a front end knows of one line of the text that Yosys has read.
pub struct Origin {
    pub place: SourceLine,
    pub role: Role,
    /// Initial values of a later step replace those of an earlier one.
    pub step: usize,
}

#[derive(Clone, Default, PartialEq)]
pub enum Role {
    #[default]
    Plain,
    /// It stops Yosys if it is elaborated at all, for this reason.
    Refusal(Arc<str>),
    /// Its `$write` stands for this.
    Task(Arc<SystemTask>),
    /// It starts a process in which a latch is not meant as one, as in a `full_case`.
    MayHold,
    /// It is a `$readmemh` or a `$readmemb`.
    ReadsFile,
    /// It is one of those too, but Yosys has read a stand-in. The words and addresses are a line each.
    ReadsLongFile { words: Arc<str>, digit_bits: usize },
    /// It sets two words of a memory to one value, and stands for a loop that sets those between too.
    FillsRange,
    /// It is in a task, which runs when it is called and not where it stands.
    InTask,
}

#[derive(Clone, PartialEq)]
pub struct SourceLine {
    pub file: Arc<Path>,
    pub line: usize,
}

impl SourceLine {
    pub fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(Path::new(""))
    }

    /// `file:line`
    pub fn bare(&self) -> String {
        format!("{}:{}", self.file.display(), self.line)
    }
}

/// As it follows a word in a message: with a space before it, and in parentheses.
impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, " ({})", self.bare())
    }
}
