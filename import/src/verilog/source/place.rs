//! A line of the user's files.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

#[derive(Clone, PartialEq)]
pub(crate) struct Place {
    pub file: Arc<Path>,
    pub line: usize,
}

impl Place {
    pub fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(Path::new(""))
    }

    /// `file:line`
    pub fn bare(&self) -> String {
        format!("{}:{}", self.file.display(), self.line)
    }
}

/// As it follows a word in a message: with a space before it, and in parentheses.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, " ({})", self.bare())
    }
}
