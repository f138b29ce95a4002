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
    pub(crate) loop_steps: Vec<LoopStep>,
}

/// A bit on a combinational loop, of a signal that a front end has [marked](crate::frontend::mark).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoopStep {
    /// The instances around it within the module at fault, each with a dot after it.
    pub path: String,
    /// The front end's own numbers for the signal.
    pub mark: [usize; 2],
    /// Which of its bits it is.
    pub bit: usize,
}

impl Error {
    /// A fault at `site`.
    pub fn new(site: &'static Location<'static>, message: impl Into<String>) -> Self {
        Self { message: message.into(), site, modules: Vec::new(), loop_steps: Vec::new() }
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

    /// If the fault is a combinational loop, its marked bits in the direction in which values flow.
    pub fn loop_steps(&self) -> &[LoopStep] {
        &self.loop_steps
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
