//! Tokens, and the groups that brackets make of them.
//!
//! The lexer drops synthesis pragmas and most attributes. Yosys would act on them, and no simulator does.

use std::ffi::OsStr;
use std::path::Path;
use std::{fmt, iter};

use cyclane_hdl::limits;

use crate::yosys::SourceLine;

/// What the preprocessor leaves for the comments of these names.
pub const TRANSLATE_OFF: &str = "`translate_off";
pub const TRANSLATE_ON: &str = "`translate_on";
pub const FULL_CASE: &str = "`full_case";
/// The start of what it leaves for a `` `timescale ``, such as `` `timescale_1ns_1ps ``.
pub const TIMESCALE: &str = "`timescale_";

/// The attributes that Yosys gets to see. None of them changes a value.
const ATTRIBUTES: [&str; 3] = ["blackbox", "keep", "mem2reg"];

/// The longest first.
const OPERATORS: &str = "<<<= >>>= <<= >>= === !== ==? !=? <<< >>> == != <= >= << >> && || ** \
    += -= *= /= %= &= |= ^= ++ -- +: -: :: ->";

/// One source with its includes and macros filled in, and without comments.
#[derive(Default)]
pub struct Expanded {
    pub text: String,
    /// Where each line of `text` comes from.
    pub places: Vec<SourceLine>,
}

impl Expanded {
    /// Whether it has words that Verilog before SystemVerilog does not, or hardly ever.
    pub fn shows_system_verilog(&self) -> bool {
        const WORDS: [&str; 7] = [
            "always_comb",
            "always_ff",
            "always_latch",
            "endinterface",
            "endpackage",
            "logic",
            "typedef",
        ];
        self.text.split([' ', '\t', '\n', '(', '[']).any(|word| WORDS.contains(&word))
    }
}

/// Whether `value` is a plain integer or a string. `None` if it is not even one expression.
pub fn is_literal(value: &str) -> Option<bool> {
    let place = SourceLine { file: Path::new("").into(), line: 1 };
    let source = Expanded { text: value.to_owned(), places: vec![place] };
    let tokens = lex(&source, false).ok().filter(|_| !value.contains(char::is_control))?;
    let is_foreign = |it: &Token<'_>| it.text == ";" || it.text.starts_with('`');
    if tokens.is_empty() || position(&tokens, ",").is_some() || tokens.iter().any(is_foreign) {
        return None;
    }
    let is_string = matches!(tokens[..], [Token { text, .. }] if text.starts_with('"'));
    Some(is_string || tokens.iter().all(|it| it.text == "-" || it.is_number() && !it.is_real()))
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub place: &'a SourceLine,
    /// The number of tokens up to the closing bracket, with both brackets; otherwise 1.
    pub length: usize,
    /// Whether white space or a comment stands before it.
    pub is_spaced: bool,
    /// Whether it is under `translate_off`.
    pub is_off: bool,
    /// Whether a `full_case`, a `unique` or a `priority` stood before it.
    pub is_full_case: bool,
    /// The attribute before it.
    pub attribute: Option<&'static str>,
}

pub type Tokens<'a> = &'a [Token<'a>];

impl Token<'_> {
    /// Whether it is a name or a keyword.
    pub fn is_word(&self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_' || c == '\\')
    }

    /// Whether it is a number, or the size or the digits of one.
    pub fn is_number(&self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_digit() || c == '\'') && self.text != "'"
    }

    pub fn is_real(&self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_digit()) && self.text.contains(['.', 'e', 'E'])
    }

    /// Whether it is among `words`, which are separated by spaces.
    pub fn is_one_of(&self, words: &str) -> bool {
        words.split(' ').any(|word| word == self.text)
    }
}

/// As a message names it: `` `name` (file:line)``.
impl fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`{}", self.text, self.place)
    }
}

pub fn lex(source: &Expanded, is_system_verilog: bool) -> Result<Vec<Token<'_>>, String> {
    let (mut tokens, mut is_off) = (Vec::<Token<'_>>::new(), false);
    let (mut is_full_case, mut attribute, mut is_in_attribute) = (false, None, false);
    for (line, place) in source.text.split('\n').zip(&source.places) {
        let (mut rest, mut follows_gap) = (line, true);
        while !rest.trim_start().is_empty() {
            let is_spaced = follows_gap || rest.starts_with(char::is_whitespace);
            let text;
            (text, rest) = rest.trim_start().split_at(length(rest.trim_start(), is_in_attribute));
            follows_gap = true;
            match text {
                TRANSLATE_OFF | TRANSLATE_ON => is_off = text == TRANSLATE_OFF,
                FULL_CASE => is_full_case = true,
                "unique" | "unique0" | "priority" if is_system_verilog => is_full_case = true,
                "(*" | "*)" => is_in_attribute = text == "(*",
                _ if is_in_attribute => {
                    is_full_case |= text == "full_case";
                    attribute = attribute.or(ATTRIBUTES.into_iter().find(|&kept| kept == text));
                }
                _ => {
                    let token = Token {
                        text,
                        place,
                        length: 1,
                        is_spaced,
                        is_off,
                        is_full_case,
                        attribute,
                    };
                    if let Some(text) = implied(tokens.last(), text, is_system_verilog) {
                        tokens.push(Token { text, is_spaced: true, ..token });
                    }
                    tokens.push(token);
                    (follows_gap, is_full_case, attribute) = (false, false, None);
                }
            }
        }
    }
    pair_brackets(&mut tokens)?;
    Ok(tokens)
}

/// The default type or size between `last` and `text`, where Yosys would assume another.
fn implied(last: Option<&Token<'_>>, text: &str, is_system_verilog: bool) -> Option<&'static str> {
    let last = last?.text;
    if is_system_verilog && last == "enum" && text == "{" {
        return Some("int");
    }
    // Without a size, Yosys takes the top bit of `'h8000_0000` for a sign.
    let number =
        text.strip_prefix('\'').filter(|_| !last.starts_with(|c: char| c.is_ascii_digit()))?;
    let (base, digits) = number.split_at_checked(1)?;
    let radix = match base {
        "b" | "B" => 2,
        "o" | "O" => 8,
        "d" | "D" => 10,
        "h" | "H" => 16,
        _ => return None,
    };
    match u64::from_str_radix(digits.replace('_', "").trim(), radix).ok()? >> 31 {
        0 => None,
        1 => Some("32"),
        _ => Some("64"),
    }
}

/// The length of the token at the start of `text`.
fn length(text: &str, is_in_attribute: bool) -> usize {
    let run = |from: usize, is_part: &dyn Fn(char) -> bool| {
        text[from..].find(|c| !is_part(c)).map_or(text.len(), |length| from + length)
    };
    let is_letter = |c: char| c.is_ascii_alphanumeric() || c == '_';
    match text.as_bytes() {
        [b'"', ..] => quoted(text),
        [b'\\', ..] => run(0, &|c| !c.is_whitespace()),
        [b'`', ..] if text.starts_with("`default_nettype") => {
            run(run(16, &|c| c == ' '), &is_letter)
        }
        [b'`', ..] => run(1, &is_letter),
        [b'(', b'*', ..] if !text[2..].trim_start().starts_with(')') => 2,
        [b'*', b')', ..] if is_in_attribute => 2,
        [b'0'..=b'9', ..] => {
            let end = run(0, &|c| is_letter(c) || c == '.');
            let has_sign = text[..end].ends_with(['e', 'E']) && text[end..].starts_with(['+', '-']);
            if has_sign { run(end + 1, &is_letter) } else { end }
        }
        [b'\'', rest @ ..] => {
            let base = 1 + usize::from(matches!(rest, [b's' | b'S', ..]));
            if !text[base..].starts_with(['b', 'o', 'd', 'h', 'B', 'O', 'D', 'H']) {
                return run(1, &is_letter);
            }
            run(run(base + 1, &|c| c == ' ' || c == '\t'), &|c| is_letter(c) || c == '?')
        }
        [b'(' | b')' | b'[' | b']' | b'{' | b'}' | b',' | b';', ..] => 1,
        _ if !word(text).0.is_empty() => word(text).0.len(),
        _ => (OPERATORS.split(' ').find(|operator| text.starts_with(operator)))
            .map_or(text.chars().next().map_or(0, char::len_utf8), str::len),
    }
}

pub fn pair_brackets(tokens: &mut [Token<'_>]) -> Result<(), String> {
    let mut open: Vec<usize> = Vec::new();
    let unpaired = |token: Token<'_>| {
        format!("syntax error: a `{}` has no partner{}", token.text, token.place)
    };
    for index in 0..tokens.len() {
        let token = tokens[index];
        match token.text {
            "(" | "[" | "{" if open.len() == limits::VERILOG_DEPTH => {
                return Err(format!("brackets nest over {} deep{}", open.len(), token.place));
            }
            "(" | "[" | "{" => open.push(index),
            ")" | "]" | "}" => {
                let start = open.pop().ok_or_else(|| unpaired(token))?;
                if !matches!((tokens[start].text, token.text), ("(", ")") | ("[", "]") | ("{", "}"))
                {
                    return Err(unpaired(tokens[start]));
                }
                tokens[start].length = index + 1 - start;
            }
            _ => {}
        }
    }
    open.pop().map_or(Ok(()), |start| Err(unpaired(tokens[start])))
}

/// The letters and digits at the start of `text`, and the rest.
pub fn word(text: &str) -> (&str, &str) {
    let is_other = |c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '$';
    text.split_at(text.find(is_other).unwrap_or(text.len()))
}

/// The length of the string at the start of `text`. One that is not closed ends with its line.
pub fn quoted(text: &str) -> usize {
    let mut characters = text.char_indices().skip(1);
    while let Some((index, character)) = characters.next() {
        match character {
            '"' => return index + 1,
            '\n' => return index,
            '\\' => drop(characters.next()),
            _ => {}
        }
    }
    text.len()
}

/// If `text` starts with a comment, its length; inside that, `None` if it has no end.
pub fn comment(text: &str) -> Option<Option<usize>> {
    if text.starts_with("//") {
        return Some(Some(text.find('\n').unwrap_or(text.len())));
    }
    Some(text.strip_prefix("/*")?.find("*/").map(|length| length + 4))
}

/// The bytes that `token` stands for, if it is a string.
pub fn unescaped(token: &str) -> Option<Vec<u8>> {
    let (mut rest, mut bytes) = (token.strip_prefix('"')?.strip_suffix('"')?, Vec::new());
    while let Some((before, escape)) = rest.split_once('\\') {
        bytes.extend(before.bytes());
        let (radix, start, most) = if escape.starts_with('x') { (16, 1, 2) } else { (8, 0, 3) };
        let end =
            start + escape[start..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let number = u16::from_str_radix(&escape[start..end], radix).ok();
        let letter = escape.chars().next()?;
        let controls = [('n', b'\n'), ('t', b'\t'), ('r', b'\r'), ('v', 11), ('f', 12), ('a', 7)];
        let control = controls.into_iter().find(|&(own, _)| own == letter);
        match number.map(|number| number as u8).or(control.map(|(_, byte)| byte)) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(letter.to_string().bytes()),
        }
        rest = &escape[end.max(letter.len_utf8())..];
    }
    bytes.extend(rest.bytes());
    Some(bytes)
}

/// A Verilog string of exactly the bytes of `text`.
pub fn string_literal(text: impl AsRef<OsStr>) -> String {
    let escaped = text.as_ref().as_encoded_bytes().iter().map(|&byte| match byte {
        b'-'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'_' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", String::from_iter(escaped))
}

/// Each token outside brackets, and each pair of brackets with all between them.
pub fn pieces(mut tokens: Tokens<'_>) -> impl Iterator<Item = Tokens<'_>> {
    iter::from_fn(move || {
        let piece;
        (piece, tokens) = tokens.split_at(tokens.first()?.length);
        Some(piece)
    })
}

/// The group that starts at `index` with the bracket `open`.
pub fn group_at<'a>(tokens: Tokens<'a>, index: usize, open: &str) -> Option<Tokens<'a>> {
    (text_at(tokens, index) == open).then(|| &tokens[index..][..tokens[index].length])
}

/// What is between the brackets of a group. Other tokens have nothing inside.
pub fn inside(group: Tokens<'_>) -> Tokens<'_> {
    match group {
        [open, between @ .., _] if open.length == group.len() => between,
        _ => &[],
    }
}

/// The index of the first token outside brackets that is among `words`.
pub fn position(tokens: Tokens<'_>, words: &str) -> Option<usize> {
    let mut index = 0;
    while !tokens.get(index)?.is_one_of(words) {
        index += tokens[index].length;
    }
    Some(index)
}

/// The parts between the `separator`s outside brackets.
pub fn split<'a>(tokens: Tokens<'a>, separator: &'static str) -> impl Iterator<Item = Tokens<'a>> {
    let mut rest = Some(tokens);
    iter::from_fn(move || {
        let (all, end) = (rest?, position(rest?, separator));
        rest = end.map(|end| &all[end + 1..]);
        Some(&all[..end.unwrap_or(all.len())])
    })
}

/// The text of the token at `index`, or none past the end.
pub fn text_at<'a>(tokens: Tokens<'a>, index: usize) -> &'a str {
    tokens.get(index).map_or("", |token| token.text)
}

/// `tokens` on one line.
pub fn joined(tokens: Tokens<'_>) -> String {
    let spaced =
        |token: &Token<'_>| format!("{}{}", if token.is_spaced { " " } else { "" }, token.text);
    String::from_iter(tokens.iter().map(spaced)) + " "
}
