//! The arguments of a task as text and values, by clause 21.2.1 of IEEE 1800-2017.

use cyclane_hdl::netlist::{Format, Padding, Piece, Style};

use super::sites::{ScopeName, Site};
use crate::verilog::inputs::Reader;
use crate::verilog::rewrite::rewriter::Rewriter;
use crate::verilog::syntax::{
    Scopes, Token, Tokens, group_at, inside, joined, split, text_at, unescaped,
};

/// The system functions that both of Yosys's readers can evaluate.
pub const FUNCTIONS: &str = "$signed $unsigned $clog2 $bits $size $low $high $left $right $countones \
    $test$plusargs";

/// The characters of a parameter that are printed.
pub const LONGEST_STRING: usize = 512;

/// A value that Yosys is to evaluate.
pub enum Operand<'a> {
    Expression(Tokens<'a>),
    Generated(String),
}

#[derive(Default)]
pub struct Parts<'a> {
    pub text: Vec<Piece>,
    pub operands: Vec<Operand<'a>>,
    pub warnings: Vec<String>,
}

pub struct Message<'r, 'a> {
    parts: Parts<'a>,
    /// The first token of the task.
    first: &'a Token<'a>,
    site: &'r Site<'a>,
    /// The design's, as a power of ten of femtoseconds.
    precision: u8,
    scopes: &'r Scopes<'a>,
    reader: Reader,
}

/// Whether `argument` is a format, or makes text from one.
pub fn is_text(argument: Tokens<'_>) -> bool {
    literal(argument).is_some() || formatted(argument).is_some()
}

fn literal(argument: Tokens<'_>) -> Option<Vec<u8>> {
    match argument {
        [string] => unescaped(string.text),
        [open, ..] if open.text == "{" && open.length == argument.len() => {
            let parts: Option<Vec<_>> = split(inside(argument), ",").map(literal).collect();
            parts.map(|parts| parts.concat())
        }
        _ => None,
    }
}

/// The arguments of `argument`, if it is a call of `$sformatf`.
fn formatted(argument: Tokens<'_>) -> Option<Vec<Tokens<'_>>> {
    let is_call = matches!(text_at(argument, 0), "$sformatf" | "$psprintf");
    let group =
        group_at(argument, 1, "(").filter(|it| is_call && it.len() + 1 == argument.len())?;
    Some(split(inside(group), ",").collect())
}

/// Whether `expression` is made of bits alone: not of reals, strings, methods or the simulator's state.
pub fn is_integral(expression: Tokens<'_>, scopes: &Scopes<'_>, other_functions: &str) -> bool {
    let is_other = |(index, token): (usize, &Token<'_>)| {
        let is_known = token.is_one_of(FUNCTIONS) || token.is_one_of(other_functions);
        let is_member = index > 0 && expression[index - 1].text == ".";
        let is_other_type = |name| {
            scopes.get(name).is_some_and(|it| {
                it.has("real realtime shortreal string") || it.value.iter().any(Token::is_real)
            })
        };
        token.is_real()
            || token.text.starts_with('$') && !is_known
            || is_member && (text_at(expression, index + 1) == "(" || token.text == "name")
            || !is_member && is_other_type(token.text)
    };
    !expression.iter().enumerate().any(is_other)
}

impl<'r, 'a> Message<'r, 'a> {
    pub fn new(first: &'a Token<'a>, rewriter: &'r Rewriter<'a>) -> Self {
        let Rewriter { sites, scopes, reader, .. } = rewriter;
        let (site, precision) = (sites.get(first), sites.precision);
        Self { parts: Parts::default(), first, site, precision, scopes, reader: *reader }
    }

    pub fn finish(self) -> Parts<'a> {
        self.parts
    }

    pub fn text(&mut self, text: impl AsRef<[u8]>) {
        match self.parts.text.last_mut() {
            Some(Piece::Text(last)) => last.extend(text.as_ref()),
            _ => self.parts.text.push(Piece::Text(text.as_ref().to_vec())),
        }
    }

    /// Puts the severity and the place before the `body`, and the time and the scope after it.
    pub fn report(&mut self, severity: &str, body: impl FnOnce(&mut Self)) {
        self.text(format!("{}: {}: ", severity.to_uppercase(), self.first.place.bare()));
        body(self);
        self.text(format!("\n{}  Time: ", " ".repeat(severity.len())));
        self.parts.text.push(Piece::Time(self.precision, minimal(Style::Decimal)));
        self.text("  Scope: ");
        self.scope();
        self.text("\n");
    }

    /// Adds `arguments`. One that no format takes has the style `default`.
    pub fn add_all(&mut self, arguments: &[Tokens<'a>], default: Style) {
        let mut rest = arguments.iter().copied();
        while let Some(argument) = rest.next() {
            if let Some(format) = literal(argument) {
                self.format(&format, &mut rest);
            } else if argument.is_empty() {
                self.text(" ");
            } else if self.string_parameter(argument).is_some() || is_text(argument) {
                self.value(argument, minimal(Style::String));
            } else {
                self.value(argument, default.into());
            }
        }
    }

    fn format(&mut self, mut format: &[u8], arguments: &mut impl Iterator<Item = Tokens<'a>>) {
        while let Some(start) = format.iter().position(|&byte| byte == b'%') {
            self.text(&format[..start]);
            let size = format[start + 1..].iter().take_while(|it| b"-0123456789.".contains(it));
            let end = (start + 2 + size.count()).min(format.len());
            let specifier = String::from_utf8_lossy(&format[start..end]);
            match format[end - 1].to_ascii_lowercase() {
                b'%' => self.text("%"),
                b'm' => self.scope(),
                b'l' => self.unknown("`%l`"),
                _ => match (self.specifier(&specifier[1..]), arguments.next()) {
                    (Some(format), Some(argument @ [_, ..])) => self.value(argument, format),
                    (Some(_), _) => self.unknown(&format!("`{specifier}` has no argument, and")),
                    (None, _) => self.unknown(&format!("`{specifier}`")),
                },
            }
            format = &format[end..];
        }
        self.text(format);
    }

    /// Reads what follows a `%`.
    fn specifier(&self, text: &str) -> Option<Format> {
        let (size, letter) = text.split_at_checked(text.len().checked_sub(1)?)?;
        let style = match &*letter.to_ascii_lowercase() {
            "b" => Style::Binary,
            "o" => Style::Octal,
            "d" => Style::Decimal,
            "h" | "x" => Style::Hexadecimal,
            "c" => Style::Character,
            "s" => Style::String,
            "t" => Style::Time(self.site.unit.saturating_sub(self.precision)),
            _ => return None,
        };
        let digits = size.trim_start_matches('-');
        let width = if digits.is_empty() { None } else { Some(digits.parse().ok()?) };
        let padding = match size.as_bytes() {
            [b'-', ..] => Padding::Trailing,
            [b'0', _, ..] => Padding::Zeros,
            _ => Padding::Spaces,
        };
        Some(Format { style, width, padding })
    }

    fn value(&mut self, argument: Tokens<'a>, format: Format) {
        let is_call = |name| {
            text_at(argument, 0) == name
                && matches!(argument, [_] | [_, _, _])
                && argument.get(1).is_none_or(|next| next.text == "(")
        };
        if let Some(arguments) = formatted(argument) {
            self.add_all(&arguments, Style::Decimal);
        } else if is_call("$time") {
            self.parts.text.push(Piece::Time(self.site.unit, format));
        } else if is_call("$stime") {
            // It has 32 bits, and so 10 digits.
            let width = format.width.or((format.style == Style::Decimal).then_some(10));
            self.parts.text.push(Piece::Time(self.site.unit, Format { width, ..format }));
        } else if is_call("$realtime") && matches!(format.style, Style::Time(_)) {
            self.parts
                .text
                .push(Piece::Time(self.precision, Format { style: Style::Time(0), ..format }));
        } else if let Some(bytes) = literal(argument) {
            if format.style == Style::String && format.width.is_none_or(|width| width == 0) {
                return self.text(bytes);
            }
            let digits = String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
            self.operand(
                Operand::Generated(format!("{}'h0{digits}", 8 * bytes.len().max(1))),
                format,
            );
        } else if let Some(name) = self
            .string_parameter(argument)
            .filter(|_| self.reader == Reader::Slang && self.site.shows_values)
        {
            // slang gives Yosys no `string`, but only the bits of one.
            let bits = format!("type(logic [{}:0])'({name} )", 8 * LONGEST_STRING - 1);
            self.operand(
                Operand::Generated(bits),
                Format { width: format.width.or(Some(0)), ..format },
            );
        } else if is_integral(argument, self.scopes, "") && self.site.shows_values {
            self.operand(Operand::Expression(argument), format);
        } else {
            self.unknown(&format!("`{}`", joined(argument).trim()));
        }
    }

    /// The name that `argument` is, if that is a parameter which holds text.
    fn string_parameter(&self, argument: Tokens<'a>) -> Option<&'a str> {
        let [name] = argument else { return None };
        let own =
            self.scopes.get(name.text).filter(|own| !own.is_signal() && own.packed().is_empty())?;
        (own.has("string") || literal(own.value).is_some()).then_some(name.text)
    }

    fn operand(&mut self, operand: Operand<'a>, format: Format) {
        self.parts.text.push(Piece::Value(self.parts.operands.len(), format));
        self.parts.operands.push(operand);
    }

    /// `%m`: the instance, and the named blocks around the task.
    fn scope(&mut self) {
        self.parts.text.push(Piece::Path);
        for &ScopeName { label, index } in &self.site.scope {
            self.text(format!(".{label}"));
            if let Some(index) = index {
                self.text("[");
                self.operand(Operand::Generated(index.to_owned()), minimal(Style::Decimal));
                self.text("]");
            }
        }
    }

    fn unknown(&mut self, what: &str) {
        self.text("?");
        self.parts.warnings.push(format!("{what} is printed as `?` by {}", self.first));
    }
}

fn minimal(style: Style) -> Format {
    Format { width: Some(0), ..style.into() }
}
