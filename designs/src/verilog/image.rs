//! The contents of a memory, from a file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use cyclane_accel::data::read_file;
use cyclane_accel::prelude::*;
use cyclane_import::memory_file_tokens;
use cyclane_import::text::decode;

/// The largest file, which is far past any memory of an FPGA.
const MOST_BYTES: u64 = 1 << 28;

/// Runs of words, each with the index of its first.
pub type Image = Vec<(usize, Vec<Bits>)>;

/// A `.bin` has each word in whole bytes, the least significant first. Any other file is as for
/// `$readmemh`, and its addresses are the source's, in which the memory starts at `first`.
pub fn read(file: &Path, width: usize, first: usize) -> Result<Image> {
    let bytes = read_file(file, MOST_BYTES)?;
    let image = if file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("bin")) {
        vec![(first, words_of(&bytes, width))]
    } else {
        // A comment may hold any bytes. In a word, a malformed one is refused as no digit.
        let text = decode(&bytes).unwrap_or_else(|error| error.into_lossy().into());
        let listing = parse(&text.replace("\r\n", "\n").replace('\r', "\n"), width, first)?;
        if listing.is_of_objcopy(width) {
            listing.packed(width)
        } else {
            listing.words(file, width)?
        }
    };
    let runs = image.into_iter().filter(|(_, words)| !words.is_empty()).map(|(address, words)| {
        let below = || format!("the memory starts at @{first:x}, and has no word @{address:x}");
        Ok((address.checked_sub(first).with_context(below)?, words))
    });
    let image: Image = runs.collect::<Result<_>>()?;
    ensure!(!image.is_empty(), "it holds no words");
    Ok(image)
}

fn words_of(bytes: &[u8], width: usize) -> Vec<Bits> {
    let limb = |bytes: &[u8]| bytes.iter().rfold(0, |limb, &byte| limb << 8 | u64::from(byte));
    let word = |bytes: &[u8]| Bits::new(8 * bytes.len(), bytes.chunks(8).map(limb));
    bytes.chunks(width.div_ceil(8)).map(word).collect()
}

/// The numbers of a text file, and what their layout says of their size.
#[derive(Default)]
struct Listing {
    runs: Image,
    /// Each count of digits that a number has.
    lengths: BTreeSet<usize>,
    has_leading_zero: bool,
    /// Whether a line holds several numbers.
    has_rows: bool,
    /// Whether it starts with an address of eight digits or more.
    has_long_address: bool,
}

impl Listing {
    /// The bits of each number, if all have as many and a word has room for several.
    fn narrow_size(&self, width: usize) -> Option<usize> {
        let bits = 4 * self.lengths.first().filter(|_| self.lengths.len() == 1)?;
        let count: usize = self.runs.iter().map(|(_, words)| words.len()).sum();
        ((8..=width / 2).contains(&bits) && count >= width / bits).then_some(bits)
    }

    /// Whether it is what `objcopy -O verilog` writes: rows of bytes, at the addresses of bytes.
    fn is_of_objcopy(&self, width: usize) -> bool {
        let is_whole_bytes = width.is_multiple_of(8) && self.narrow_size(width) == Some(8);
        is_whole_bytes && self.has_rows && self.has_long_address
    }

    /// Its bytes as words, the least significant first. A run may start within a word.
    fn packed(self, width: usize) -> Image {
        let (size, mut words) = (width / 8, BTreeMap::new());
        for (start, bytes) in self.runs {
            for (address, byte) in (start..usize::MAX).zip(bytes) {
                let word = words.entry(address / size).or_insert_with(|| vec![0; size]);
                word[address % size] = byte.limbs()[0] as u8;
            }
        }
        words.into_iter().map(|(address, bytes)| (address, words_of(&bytes, width))).collect()
    }

    /// Each number as a word, unless they look like parts of words.
    fn words(self, file: &Path, width: usize) -> Result<Image> {
        if let Some(bits) = self.narrow_size(width) {
            let cause =
                format!("every number has {bits} bits, and the memory's words have {width}");
            ensure!(
                !self.has_leading_zero && !self.has_rows,
                "{cause}; write whole words with all their digits, or the bytes as a .bin"
            );
            cyclane_accel::warn!("{}: {cause}; each is taken for a whole word", file.display());
        }
        Ok(self.runs)
    }

    fn add(&mut self, token: &str, width: usize) -> Result<()> {
        let (shown, digits) = (
            String::from_iter(token.chars().take(40)),
            token.replace('_', "").to_ascii_lowercase(),
        );
        if let Some(address) = digits.strip_prefix('@') {
            self.has_long_address |= self.lengths.is_empty() && address.len() >= 8;
            let address = usize::from_str_radix(address, 16).ok();
            let address =
                address.with_context(|| format!("{shown:?} is no hexadecimal address"))?;
            self.runs.push((address, Vec::new()));
            return Ok(());
        }
        // Verilog takes `0x12` for a number with an unknown digit, which nobody means.
        let digits = digits.strip_prefix("0x").unwrap_or(&digits).replace(['x', 'z'], "0");
        let Some(word) = Bits::from_hex(width, &digits) else {
            bail!(
                "{shown:?} is no hexadecimal word of up to {width} bits; name a file of raw bytes .bin"
            )
        };
        self.lengths.insert(digits.len());
        self.has_leading_zero |= digits.starts_with('0');
        self.runs.last_mut().expect("it starts with a run").1.push(word);
        Ok(())
    }
}

fn parse(text: &str, width: usize, first: usize) -> Result<Listing> {
    let mut listing = Listing { runs: vec![(first, Vec::new())], ..Listing::default() };
    let tokens = memory_file_tokens(text);
    for &(line, token) in &tokens {
        listing.add(token, width).with_context(|| format!("line {line}"))?;
    }
    let is_row = |pair: &[(usize, &str)]| {
        pair.iter().all(|&(line, token)| line == pair[0].0 && !token.starts_with('@'))
    };
    listing.has_rows = tokens.windows(2).any(is_row);
    Ok(listing)
}
