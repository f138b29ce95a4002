//! Which design a file belongs to, in a folder that several share.
//!
//! A design is known by its FuseSoC core, `TOP.core`. It owns what that core and its two lists name,
//! the contents of its modules' memories, and its vendors' projects.

use std::collections::HashMap;
use std::path::Path;

use super::disk::{inside, read};
use crate::error::Error;

/// The top of the design whose core is the file `name`.
pub fn top_of(name: &str) -> Option<&str> {
    name.strip_suffix(".core").filter(|top| !top.contains('/'))
}

/// The files of some designs.
#[derive(Default)]
pub struct Owners<'a> {
    /// For each file, and each folder of a project, the top of a design that has it.
    tops: HashMap<String, &'a str>,
    /// The designs that have their top module still, but no list of the others.
    pub unlisted: Vec<&'a str>,
}

impl<'a> Owners<'a> {
    pub fn read(folder: &Path, tops: &[&'a str]) -> Result<Self, Error> {
        let mut owners = Self::default();
        for &top in tops {
            let mut names = Vec::new();
            // Beside a design whose top is `TOP_tb`, the last is that one's list.
            let count = if folder.join(format!("{top}_tb.core")).exists() { 2 } else { 3 };
            for list in [".core", ".f", "_tb.f"][..count].iter().map(|end| format!("{top}{end}")) {
                let path = inside(folder, &list)?;
                let Some(bytes) = read(&path.canonicalize().unwrap_or(path))? else { continue };
                let name = |line: &str| line.trim().trim_start_matches("- ").to_owned();
                names.extend(String::from_utf8_lossy(&bytes).lines().map(name).chain([list]));
            }
            if names.is_empty() && folder.join(format!("rtl/{top}.v")).exists() {
                owners.unlisted.push(top);
            }
            names.extend([format!("vivado/{top}"), format!("quartus/{top}")]);
            owners.tops.extend(names.into_iter().map(|name| (name, top)));
        }
        Ok(owners)
    }

    /// The top of a design that has the file `name`.
    pub fn of(&self, name: &str) -> Option<&'a str> {
        let key = match Vec::from_iter(name.split(['/', '.']))[..] {
            [tool @ ("vivado" | "quartus"), top, _, _, ..] => format!("{tool}/{top}"),
            ["mem", module, _, _] => format!("rtl/{module}.v"),
            _ => name.to_owned(),
        };
        self.tops.get(&key).copied()
    }

    /// Whether the file `name` is a list, or is named in one.
    pub fn lists(&self, name: &str) -> bool {
        self.tops.contains_key(name)
    }
}
