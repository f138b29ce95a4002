//! The files for a driver: C headers of the registers, and what the user attaches.

use std::collections::BTreeMap;

use cyclane_hdl::Verilog;

use crate::error::Error;
use crate::project::Settings;

/// The files by their names. A prefix that the user chose goes before each.
pub fn of(settings: &Settings) -> Result<BTreeMap<String, Vec<u8>>, Error> {
    let mut files = BTreeMap::new();
    for (bus, map) in &settings.registers {
        let name = format!("{}.h", map.name.trim_start_matches("r#"));
        let text = format!("{}\n{}", Verilog::HEADER, map.c_header()).into_bytes();
        // Maps from different Rust modules may have one name.
        let is_taken = files.get(&name).is_some_and(|other| *other != text);
        files.extend([prefixed(if is_taken { bus } else { "" }, name, text)]);
    }
    files.extend(settings.attachments.iter().cloned());

    let is_plain = |c: char| c.is_alphanumeric() || "_.-".contains(c);
    if let Some(name) = files.keys().find(|name| name.is_empty() || !name.chars().all(is_plain)) {
        return Err(Error::Path(name.clone()));
    }
    let prefix = settings.prefix.as_deref().unwrap_or_default();
    Ok(files.into_iter().map(|(name, contents)| prefixed(prefix, name, contents)).collect())
}

/// Puts `prefix` before the name of a file and, in the header `NAME.h`, before each identifier that
/// starts with `NAME_` or `name_`.
fn prefixed(prefix: &str, name: String, contents: Vec<u8>) -> (String, Vec<u8>) {
    if prefix.is_empty() {
        return (name, contents);
    }
    let renamed = format!("{prefix}_{name}");
    let (Some(stem), Ok(text)) = (name.strip_suffix(".h"), str::from_utf8(&contents)) else {
        return (renamed, contents);
    };
    let starts = [(stem.to_uppercase(), prefix.to_uppercase()), (stem.into(), prefix.into())];
    let rename = |word: &str| {
        let is_start = |stem| word.strip_prefix(stem).is_some_and(|rest| rest.starts_with('_'));
        match starts.iter().find(|(stem, _)| is_start(stem.as_str())) {
            Some((_, prefix)) => format!("{prefix}_{word}"),
            None => word.to_owned(),
        }
    };
    let words = text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_');
    (renamed, String::from_iter(words.map(rename)).into_bytes())
}
