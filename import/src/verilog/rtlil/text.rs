//! RTLIL as Yosys writes it: modules, their items, and the lines of those.

use std::collections::HashMap;
use std::fmt;

#[derive(Default)]
pub struct Rtlil {
    /// What stands before the first module.
    header: String,
    pub modules: Vec<Module>,
}

#[derive(Default)]
pub struct Module {
    pub attributes: Vec<String>,
    pub name: String,
    pub items: Vec<Item>,
}

/// A wire, a memory, a cell, a process or a connection.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Item {
    pub attributes: Vec<String>,
    pub head: String,
    /// The lines of a cell or a process, with its `end`.
    pub body: Vec<String>,
}

/// For each wire, its number of bits.
pub type Widths = HashMap<String, usize>;

impl Rtlil {
    /// Reads Yosys's own output, in which the indentation shows the nesting.
    pub fn parse(text: &str) -> Self {
        let (mut design, mut attributes) = (Self::default(), Vec::new());
        for indented in text.lines() {
            let line = indented.trim_ascii();
            let depth = indented.len() - indented.trim_ascii_start().len();
            let items = design.modules.last_mut().map(|module| &mut module.items);
            match (depth, line.split(' ').next().unwrap_or_default(), items) {
                (_, "", _) | (0, "end" | "#", _) => {}
                (0 | 2, "attribute", _) => attributes.push(line.to_owned()),
                (0, "module", _) => design.modules.push(Module {
                    attributes: std::mem::take(&mut attributes),
                    name: line["module ".len()..].to_owned(),
                    items: Vec::new(),
                }),
                (2, keyword, Some(items)) if keyword != "end" => items
                    .push(Item { attributes: std::mem::take(&mut attributes), ..Item::new(line) }),
                (1.., _, Some(items)) => {
                    items.last_mut().into_iter().for_each(|item| item.body.push(line.to_owned()));
                }
                _ => design.header += &format!("{line}\n"),
            }
        }
        design
    }
}

impl Module {
    pub fn widths(&self) -> Widths {
        let wires = self.items.iter().filter(|item| item.word(0) == "wire");
        let width = |wire: &Item| {
            let after = wire.head.split(' ').skip_while(|&word| word != "width").nth(1);
            after.and_then(|digits| digits.parse().ok()).unwrap_or(1)
        };
        wires.map(|wire| (wire.name().to_owned(), width(wire))).collect()
    }

    /// Adds `wires`, which must stand before their uses.
    pub fn declare(&mut self, wires: Vec<Item>) {
        self.items.splice(..0, wires);
    }
}

impl Item {
    pub fn new(head: impl Into<String>) -> Self {
        Self { head: head.into(), ..Self::default() }
    }

    /// A word of its head: first its kind, and for a cell then its type.
    pub fn word(&self, index: usize) -> &str {
        self.head.split(' ').nth(index).unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.head.rsplit(' ').next().unwrap_or_default()
    }

    /// The signal at a port of a cell.
    pub fn port(&self, name: &str) -> Option<&str> {
        let start = format!("connect \\{name} ");
        self.body.iter().find_map(|line| line.strip_prefix(&start))
    }

    pub fn set_port(&mut self, name: &str, signal: &str) {
        let start = format!("connect \\{name} ");
        if let Some(line) = self.body.iter_mut().find(|line| line.starts_with(&start)) {
            *line = start + signal;
        }
    }
}

impl fmt::Display for Rtlil {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.header)?;
        for Module { attributes, name, items } in &self.modules {
            attributes.iter().try_for_each(|line| writeln!(f, "{line}"))?;
            writeln!(f, "module {name}")?;
            for Item { attributes, head, body } in items {
                let mut lines = attributes.iter().chain([head]).chain(body);
                lines.try_for_each(|line| writeln!(f, "{line}"))?;
            }
            writeln!(f, "end")?;
        }
        Ok(())
    }
}
