//! The words of a file list: its comments, quotes and environment variables.
//!
//! These are Verilator's rules and not a shell's. A lone `'` is part of a number such as `8'hff`,
//! and `//` within a word is part of a path.

use std::env;
use std::path::{Path, PathBuf};

use crate::yosys::SourceLine;

pub struct Word {
    pub text: String,
    pub place: SourceLine,
}

pub fn split(text: &str, file: &Path) -> Result<Vec<Word>, String> {
    let (mut words, mut place) = (Vec::new(), SourceLine { file: file.into(), line: 1 });
    let mut open_comment = None;
    for line in text.split('\n') {
        let line = without_comments(line, &place, &mut open_comment);
        let mut rest = line.trim_start();
        while !rest.is_empty() {
            let (text, after) = word(rest).ok_or_else(|| format!("a quote has no end{place}"))?;
            if text.contains(char::REPLACEMENT_CHARACTER) {
                return Err(format!("the text{place} is not UTF-8"));
            }
            words.extend((!text.is_empty()).then(|| Word { text, place: place.clone() }));
            rest = after.trim_start();
        }
        place.line += 1;
    }
    open_comment.map_or(Ok(words), |start| Err(format!("a comment has no end{start}")))
}

/// `open` holds the start of a `/*` whose end is still to come.
fn without_comments(mut rest: &str, place: &SourceLine, open: &mut Option<SourceLine>) -> String {
    let (mut kept, mut is_blank) = (String::new(), true);
    while let Some(first) = rest.chars().next() {
        let starts_word = kept.chars().next_back().is_none_or(char::is_whitespace);
        if open.is_some() {
            let Some((_, after)) = rest.split_once("*/") else { break };
            (rest, *open) = (after, None);
        } else if starts_word && rest.starts_with("//") || is_blank && first == '#' {
            break;
        } else if let Some(after) = rest.strip_prefix("/*") {
            (rest, *open) = (after, Some(place.clone()));
        } else {
            kept.push(first);
            is_blank &= first.is_whitespace();
            rest = &rest[first.len_utf8()..];
        }
    }
    kept
}

/// The word at the start of `text`, and what follows it. `None` if a quote is not closed.
fn word(text: &str) -> Option<(String, &str)> {
    let (mut word, mut characters, mut is_quoted) = (String::new(), text.chars(), false);
    while let Some(character) = characters.next() {
        match character {
            '\\' => word.extend(characters.next()),
            '"' => is_quoted = !is_quoted,
            // `'"text"'` keeps its double quotes, for a string.
            '\'' if !is_quoted && characters.as_str().starts_with('"') => {
                let (string, rest) = characters.as_str().split_once('\'')?;
                word += string;
                characters = rest.chars();
            }
            _ if character.is_whitespace() && !is_quoted => break,
            _ => word.push(character),
        }
    }
    (!is_quoted).then_some((word, characters.as_str()))
}

/// `path` with the values of `$NAME`, `${NAME}` and `$(NAME)`, and of a leading `~/`.
pub fn substitute(path: &str, place: &SourceLine) -> Result<PathBuf, String> {
    let (mut whole, mut rest) = match path.strip_prefix('~').zip(env::home_dir()) {
        Some((rest, home)) if rest.starts_with('/') => (home.into_os_string(), rest),
        _ => (Default::default(), path),
    };
    while let Some((before, after)) = rest.split_once('$') {
        whole.push(before);
        let bracketed = |(open, close)| after.strip_prefix(open)?.split_once(close);
        let end = after.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let plain = after.split_at(end.unwrap_or(after.len()));
        let name;
        (name, rest) = [('{', '}'), ('(', ')')].into_iter().find_map(bracketed).unwrap_or(plain);
        let value = if name.is_empty() { Some("$".into()) } else { env::var_os(name) };
        whole.push(
            value.ok_or_else(|| format!("the environment variable {name} is not set{place}"))?,
        );
    }
    whole.push(rest);
    Ok(whole.into())
}
