//! The patterns of a selection, and which of them have matched a path.

use glob::Pattern;

use crate::Error;

pub(super) struct Patterns<'a> {
    tops: Vec<&'a str>,
    all: Vec<Scope<'a>>,
}

struct Scope<'a> {
    text: &'a str,
    /// With its brackets as classes of characters, which may not parse.
    glob: Result<Pattern, &'static str>,
    /// With its brackets as those of an index, if it has any.
    indexed: Option<Pattern>,
    has_matched: bool,
}

impl<'a> Patterns<'a> {
    /// A path may start with a name of the top, or leave it out.
    pub fn new(texts: &'a [String], mut tops: Vec<&'a str>) -> Self {
        tops.dedup();
        let scope = |text: &'a String| {
            let escaped =
                |c: char| if c == '[' || c == ']' { format!("[{c}]") } else { c.to_string() };
            let literal =
                String::from_iter(text.chars().filter(|&c| c != '\\' && c != ' ').map(escaped));
            let indexed = Pattern::new(&literal).ok().filter(|_| literal != *text);
            let glob = Pattern::new(text).map_err(|error| error.msg);
            Scope { text, glob, indexed, has_matched: false }
        };
        Self { tops, all: texts.iter().map(scope).collect() }
    }

    pub fn texts(&self) -> impl Iterator<Item = &'a str> {
        self.all.iter().map(|scope| scope.text)
    }

    /// Whether what has this `path` below the top is chosen, by a pattern or as it `is_chosen` already.
    pub fn choose(&mut self, path: &str, is_chosen: bool) -> bool {
        let (mut any, mut whole) = (is_chosen, None);
        for scope in &mut self.all {
            if any && scope.has_matched {
                continue;
            }
            let dot = if path.is_empty() { "" } else { "." };
            let whole = whole.get_or_insert_with(|| {
                Vec::from_iter(self.tops.iter().map(|top| format!("{top}{dot}{path}")))
            });
            let mut patterns = scope.glob.iter().chain(&scope.indexed);
            let hit = patterns.any(|pattern| {
                pattern.matches(path) || whole.iter().any(|whole| pattern.matches(whole))
            });
            (scope.has_matched, any) = (scope.has_matched | hit, any | hit);
        }
        any
    }

    /// Refuses the first pattern that has matched nothing, and offers the `known` scopes instead.
    pub fn check<'n>(&self, known: impl Iterator<Item = &'n String>) -> Result<(), Error> {
        match self.all.iter().find(|scope| !scope.has_matched) {
            None => Ok(()),
            Some(&Scope { text, glob: Err(cause), .. }) => {
                Err(Error::Pattern { pattern: text.to_owned(), cause })
            }
            Some(scope) => Err(Error::not_found("scope or signal like", scope.text, known)),
        }
    }
}
