//! The manual holds together: all its Rust is compiled, and all its links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

/// Each page, by its path in the project, with its text.
fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir("docs").unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.chain(["README.md", "CONTRIBUTING.md", "CHANGELOG.md"].map(PathBuf::from));
    let pages = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn all_rust_is_compiled() {
    for (path, text) in pages() {
        let mut blocks = text.lines().filter(|line| line.starts_with("```rust")).peekable();
        let is_listed =
            include_str!("pages.rs").contains(&*path.file_name().unwrap().to_string_lossy());
        assert!(blocks.peek().is_none() || is_listed, "add {path:?} to tests/manual/pages.rs");
        assert!(blocks.all(|line| !line.contains("ignore")), "{path:?}");
    }
}

/// The anchor that a forge makes of a heading.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for (path, text) in pages() {
        let prose = text.split("```").step_by(2).flat_map(|part| part.split("](").skip(1));
        let links = prose.filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let folder = path.parent().unwrap_or(Path::new(""));
            let target = if file.is_empty() { path.clone() } else { folder.join(file) };
            let has_heading = || {
                let page = fs::read_to_string(&target).unwrap();
                page.lines().any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            if !target.exists() || !heading.is_empty() && !has_heading() {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
