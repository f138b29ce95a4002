//! What the readers of mesh files share.

use std::collections::HashMap;
use std::str::FromStr;

use super::{Error, MAX_ELEMENTS, Tetrahedron};

/// The most vertices, elements of all kinds, or other entries in a list of a file.
const MAX_ENTRIES: usize = 4 * MAX_ELEMENTS;

/// The lines that are not blank.
#[derive(Clone)]
pub(super) struct Lines<'a> {
    rest: &'a str,
    number: usize,
    /// The part of the file that is being read, for the message if it ends there.
    pub section: &'static str,
}

/// What is left of a line.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub text: &'a str,
    number: usize,
    /// The section, if the file ends with this line.
    cut: Option<&'static str>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, number: 0, section: "header" }
    }

    /// The next line, which must be there.
    pub fn line(&mut self) -> Result<Line<'a>, Error> {
        self.next().ok_or(Error::CutOff(self.section))
    }

    /// Passes the next line that starts with `mark`.
    pub fn skip_to(&mut self, mark: &str) -> Result<(), Error> {
        while !self.line()?.starts(mark) {}
        Ok(())
    }

    /// Passes the first `mark` that begins a line, in that very case. It is quicker than
    /// [`skip_to`](Self::skip_to), but loses count of the lines.
    pub fn jump_to(&mut self, mark: &str) -> Option<()> {
        let begins_line = |at: &usize| self.rest[..*at].ends_with(['\n', '\r']);
        self.rest =
            &self.rest[self.rest.match_indices(mark).map(|(at, _)| at).find(begins_line)?..];
        self.next().map(drop)
    }

    /// Passes the next line, which must start with `mark`.
    pub fn expect(&mut self, mark: &str) -> Result<(), Error> {
        let line = self.line()?;
        if line.starts(mark) { Ok(()) } else { Err(line.lacks(mark)) }
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    fn next(&mut self) -> Option<Line<'a>> {
        while !self.rest.is_empty() {
            let end = self.rest.bytes().position(|byte| matches!(byte, b'\n' | b'\r'));
            let (line, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
            self.rest = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or_default();
            self.number += 1;
            if !line.trim().is_empty() {
                let cut = self.rest.trim_start().is_empty().then_some(self.section);
                return Some(Line { text: line.trim(), number: self.number, cut });
            }
        }
        None
    }
}

impl<'a> Line<'a> {
    /// Whether it starts with the words of `mark`, in any case. The last may go on.
    pub fn starts(self, mark: &str) -> bool {
        let mut words = self.text.split_whitespace();
        mark.split(' ').all(|wanted| {
            let start = words.next().and_then(|word| word.get(..wanted.len()));
            start.is_some_and(|start| start.eq_ignore_ascii_case(wanted))
        })
    }

    /// Takes the next word, which is `what`.
    pub fn take<T: FromStr>(&mut self, what: &str) -> Result<T, Error> {
        let (word, rest) = self.text.split_once(char::is_whitespace).unwrap_or((self.text, ""));
        let value = word.parse().map_err(|_| Self { text: word, ..*self }.lacks(what))?;
        self.text = rest.trim_start();
        Ok(value)
    }

    /// Takes the length of a list.
    pub fn count(&mut self, what: &str) -> Result<usize, Error> {
        match self.take(what)? {
            count @ 0..=MAX_ENTRIES => Ok(count),
            count => {
                let fault = format!("{what} is {count}, past the limit of {MAX_ENTRIES}");
                Err(Error::Syntax { line: self.number, fault })
            }
        }
    }

    pub fn point(&mut self) -> Result<[f64; 3], Error> {
        Ok([self.take("a coordinate")?, self.take("a coordinate")?, self.take("a coordinate")?])
    }

    fn lacks(self, what: &str) -> Error {
        match String::from_iter(self.text.chars().take(40)) {
            found if found.is_empty() => self.fault(format!("it ends where {what} should be")),
            found => self.fault(format!("{found:?} stands where {what} should be")),
        }
    }

    /// Every section has a line that ends it, so a fault in the very last line is a cut.
    pub fn fault(self, fault: String) -> Error {
        self.cut.map_or(Error::Syntax { line: self.number, fault }, Error::CutOff)
    }
}

/// Refuses the element `label`, which is of another `kind` than the solver takes.
pub(super) fn other_kind(label: usize, kind: &str) -> Error {
    let fault = format!("is {kind}; mesh with first-order tetrahedra alone");
    Error::Element { element: label, fault }
}

/// The vertices of a file, which may number them in any way.
#[derive(Default)]
pub(super) struct Vertices {
    pub points: Vec<[f64; 3]>,
    indices: HashMap<usize, usize>,
}

impl Vertices {
    /// Takes the coordinates of vertex `label` from `line`.
    pub fn read(&mut self, label: usize, mut line: Line<'_>) -> Result<(), Error> {
        if self.indices.insert(label, self.points.len()).is_some() {
            return Err(line.fault(format!("vertex {label} is given twice")));
        }
        self.points.push(line.point()?);
        Ok(())
    }

    /// Takes the four vertices of element `label` from `line`.
    pub fn element(&self, label: usize, region: u32, line: Line<'_>) -> Result<Tetrahedron, Error> {
        Ok(Tetrahedron { label, vertices: self.of(label, line)?, region })
    }

    /// Takes the `N` vertices of element `label` from `line`.
    pub fn of<const N: usize>(
        &self,
        label: usize,
        mut line: Line<'_>,
    ) -> Result<[usize; N], Error> {
        let mut vertices = [0; N];
        for vertex in &mut vertices {
            let wanted = line.take("a vertex's number")?;
            let missing = || {
                line.fault(format!("element {label} has the vertex {wanted}, which the file lacks"))
            };
            *vertex = *self.indices.get(&wanted).ok_or_else(missing)?;
        }
        Ok(vertices)
    }
}
