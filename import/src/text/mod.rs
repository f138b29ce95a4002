//! The bytes of a user's file as text.

use std::borrow::Cow;
use std::fmt;

const MARK: char = '\u{feff}';

/// Decodes UTF-8, or the UTF-16 that a byte-order mark announces. The mark is dropped, also at the
/// start of any later line, where joining files leaves it. Line ends stay as they are.
///
/// ```
/// use cyclane_import::text::decode;
///
/// assert_eq!(decode(b"\xff\xfeo\0k\0")?, "ok");
/// assert_eq!(decode(b"x\n5 \xb5m").unwrap_err().line(), 2);
/// # Ok::<(), cyclane_import::text::DecodeError>(())
/// ```
///
/// # Errors
///
/// Bytes that are malformed in that encoding, as most of Latin-1's accented letters are.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, DecodeError> {
    let (mut text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if text.contains(MARK) {
        text =
            text.split_inclusive(['\n', '\r']).map(|line| line.trim_start_matches(MARK)).collect();
    }
    if is_malformed {
        Err(DecodeError { encoding: encoding.name(), text: text.into() })
    } else {
        Ok(text)
    }
}

/// Where [`decode`] met malformed bytes.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {}, column {} is not {encoding}; save the file as UTF-8", self.line(), self.column())]
pub struct DecodeError {
    encoding: &'static str,
    /// With U+FFFD for each malformed sequence.
    text: String,
}

impl DecodeError {
    /// The line of the first, counted from 1. A line ends in LF, CR or both.
    pub fn line(&self) -> usize {
        let before = self.before();
        1 + before.matches(['\n', '\r']).count() - before.matches("\r\n").count()
    }

    /// Its character within that line, counted from 1.
    pub fn column(&self) -> usize {
        1 + self.before().chars().rev().take_while(|c| !"\n\r".contains(*c)).count()
    }

    /// The text with [`char::REPLACEMENT_CHARACTER`] for each malformed sequence. It is for a format
    /// whose comments may hold any bytes, and whose reader refuses that character everywhere else.
    pub fn into_lossy(self) -> String {
        self.text
    }

    fn before(&self) -> &str {
        self.text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default()
    }
}

/// The same as `Display`, since the whole text may be large.
impl fmt::Debug for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests;
