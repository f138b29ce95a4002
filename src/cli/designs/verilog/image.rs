//! The contents of a memory, from a file.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use cyclane::prelude::*;

/// The largest file, which is far past any memory of an FPGA.
const MOST_BYTES: u64 = 1 << 28;

/// Runs of words, each with its first address.
pub type Image = Vec<(usize, Vec<Bits>)>;

/// A `.bin` has each word in whole bytes, the least significant first. Any other file is as for `$readmemh`.
pub fn read(file: &Path, width: usize) -> Result<Image> {
    ensure!(fs::metadata(file)?.len() <= MOST_BYTES, "it has more than {MOST_BYTES} bytes");
    let bytes = fs::read(file)?;
    let image = if file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("bin")) {
        let limb = |bytes: &[u8]| bytes.iter().rfold(0, |limb, &byte| limb << 8 | u64::from(byte));
        let word = |bytes: &[u8]| Bits::new(8 * bytes.len(), bytes.chunks(8).map(limb));
        vec![(0, bytes.chunks(width.div_ceil(8)).map(word).collect())]
    } else {
        parse(&encoding_rs::UTF_8.decode(&bytes).0, width)?
    };
    let image = Vec::from_iter(image.into_iter().filter(|(_, words)| !words.is_empty()));
    ensure!(!image.is_empty(), "it holds no words");
    Ok(image)
}

fn parse(text: &str, width: usize) -> Result<Image> {
    let (mut image, mut rest): (Image, _) = (vec![(0, Vec::new())], text.trim_start());
    while !rest.is_empty() {
        let line = || 1 + text[..text.len() - rest.len()].matches('\n').count();
        let length = if rest.starts_with("//") {
            rest.find(['\n', '\r']).unwrap_or(rest.len())
        } else if let Some(comment) = rest.strip_prefix("/*") {
            4 + comment
                .find("*/")
                .with_context(|| format!("the comment in line {} has no end", line()))?
        } else {
            let ends = |&(at, c): &(usize, char)| c.is_whitespace() || at > 0 && c == '/';
            let token = &rest[..rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at)];
            add(&mut image, token, width).with_context(|| format!("line {}", line()))?;
            token.len()
        };
        rest = rest[length..].trim_start();
    }
    Ok(image)
}

fn add(image: &mut Image, token: &str, width: usize) -> Result<()> {
    let (shown, digits) =
        (String::from_iter(token.chars().take(40)), token.replace('_', "").to_ascii_lowercase());
    if let Some(address) = digits.strip_prefix('@') {
        let address = usize::from_str_radix(address, 16).ok();
        image.push((
            address.with_context(|| format!("{shown:?} is no hexadecimal address"))?,
            Vec::new(),
        ));
        return Ok(());
    }
    // Verilog takes `0x12` for a number with an unknown digit, which nobody means.
    let digits = digits.strip_prefix("0x").unwrap_or(&digits).replace(['x', 'z'], "0");
    let Some(word) = Bits::from_hex(width, &digits) else {
        bail!(
            "{shown:?} is no hexadecimal word of up to {width} bits; name a file of raw bytes .bin"
        )
    };
    image.last_mut().expect("it starts with a run").1.push(word);
    Ok(())
}
