//! The definition of a macro, and its text for one use.

use super::tokens::{comment, quoted, word};

pub struct Macro {
    /// The names and defaults of its parameters, if it has parentheses.
    parameters: Option<Vec<(String, Option<String>)>>,
    body: String,
}

impl Macro {
    pub fn plain(body: &str) -> Self {
        Self { parameters: None, body: body.to_owned() }
    }

    /// Reads what follows the name in a `` `define ``, and returns the text after it too.
    pub fn define(text: &str) -> (Self, &str) {
        let (line, rest) = continued_line(text);
        let Some((parameters, body)) = arguments(&line) else {
            return (Self::plain(line.trim()), rest);
        };
        let parameter = |text: &String| match text.split_once('=') {
            Some((name, default)) => (name.trim().to_owned(), Some(default.trim().to_owned())),
            None => (text.clone(), None),
        };
        let parameters = Some(parameters.iter().map(parameter).collect());
        (Self { parameters, body: body.trim().to_owned() }, rest)
    }

    /// Reads the arguments at the start of `text`. Returns the body with them, and the text after them.
    pub fn call<'t>(&self, text: &'t str) -> Result<(String, &'t str), String> {
        let Some(parameters) = &self.parameters else { return Ok((self.filled(&[]), text)) };
        let (given, rest) = arguments(text.trim_start()).ok_or("needs arguments in parentheses")?;
        let miscount = || format!("takes {} arguments, not {}", parameters.len(), given.len());
        if given.len() > parameters.len() {
            return Err(miscount());
        }
        let mut values = Vec::new();
        for (index, (name, default)) in parameters.iter().enumerate() {
            let own = given.get(index);
            let value = own.filter(|value| !value.is_empty()).or(default.as_ref()).or(own);
            values.push((name.as_str(), value.ok_or_else(miscount)?.as_str()));
        }
        Ok((self.filled(&values), rest))
    }

    fn filled(&self, values: &[(&str, &str)]) -> String {
        if values.is_empty() && !self.body.contains("``") {
            return self.body.clone();
        }
        let (mut text, mut rest) = (String::new(), self.body.as_str());
        while let Some(first) = rest.chars().next() {
            let kept = ["`\\`\"", "`\""].into_iter().find(|form| rest.starts_with(form));
            let length = match (kept, first) {
                (Some(form), _) => form.len(),
                (_, '`') if rest.starts_with("``") => 2,
                (_, '"') => quoted(rest),
                _ => word(rest).0.len().max(first.len_utf8()),
            };
            let (piece, after) = rest.split_at(length);
            let value = values.iter().find(|(name, _)| *name == piece).map(|&(_, value)| value);
            text += if piece == "``" { "" } else { value.unwrap_or(piece) };
            rest = after;
        }
        text
    }
}

/// The length of the comment, string or character at the start of `text`.
fn next_piece(text: &str) -> Option<usize> {
    let first = text.chars().next()?;
    Some(match comment(text) {
        Some(length) => length.unwrap_or(text.len()),
        None if text.starts_with("`\"") => 2,
        None if first == '"' => quoted(text),
        None => first.len_utf8(),
    })
}

/// The first line of `text`, joined with those that backslashes add, and the text after them.
fn continued_line(text: &str) -> (String, &str) {
    let (mut line, mut rest, mut continues) = (String::new(), text, false);
    while let Some(length) = next_piece(rest).filter(|_| continues || !rest.starts_with('\n')) {
        let (piece, after) = rest.split_at(length);
        let is_last = after.trim_start_matches([' ', '\t']).starts_with('\n');
        let is_blank = piece == " " || piece == "\t";
        if !is_blank {
            continues = is_last && piece.trim_end().ends_with('\\');
        }
        line += if continues || piece.starts_with("//") { " " } else { piece };
        rest = after;
    }
    (line, rest)
}

/// The parts between the parentheses at the start of `text`, and the text after them.
fn arguments(text: &str) -> Option<(Vec<String>, &str)> {
    let (mut parts, mut rest, mut depth) = (vec![String::new()], text.strip_prefix('(')?, 0usize);
    loop {
        let (piece, after) = rest.split_at(next_piece(rest)?);
        rest = after;
        match piece {
            ")" if depth == 0 => break,
            "," if depth == 0 => parts.push(String::new()),
            _ => {
                depth += usize::from(matches!(piece, "(" | "[" | "{"));
                depth = depth.saturating_sub(usize::from(matches!(piece, ")" | "]" | "}")));
                *parts.last_mut()? += if piece.starts_with("//") { " " } else { piece };
            }
        }
    }
    Some((parts.iter().map(|part| part.trim().to_owned()).collect(), rest))
}
