//! The error of a description.

use std::fmt;
use std::panic::Location;

/// A line of the user's Rust source.
pub(crate) type Site = &'static Location<'static>;

/// Why a description is not valid hardware, and where in the Rust source.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    message: String,
    site: Site,
    /// The enclosing modules with their calls, innermost first.
    pub(crate) modules: Vec<(String, Site)>,
}

impl Error {
    /// A fault at `site`.
    pub fn new(site: &'static Location<'static>, message: impl Into<String>) -> Self {
        Self { message: message.into(), site, modules: Vec::new() }
    }

    /// The fault and how to fix it, without locations.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The module in which the fault lies, unless that is the top.
    pub fn module(&self) -> Option<&str> {
        self.modules.first().map(|(name, _)| name.as_str())
    }

    /// The same fault with `site` as its every line, for where a generator's own would say nothing.
    pub fn at(self, site: &'static Location<'static>) -> Self {
        let modules = self.modules.into_iter().map(|(name, _)| (name, site)).collect();
        Self { site, modules, ..self }
    }

    /// The line at fault.
    pub fn location(&self) -> &'static Location<'static> {
        self.site
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 8;
        write!(f, "{}\n  at {}", self.message, self.site)?;
        for (name, site) in self.modules.iter().take(SHOWN) {
            write!(f, "\n  in module `{name}`, from {site}")?;
        }
        if self.modules.len() > SHOWN {
            write!(f, "\n  in {} more modules", self.modules.len() - SHOWN)?;
        }
        Ok(())
    }
}

/// The same as `Display`, so that `unwrap` and `?` in `main` print something readable.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
