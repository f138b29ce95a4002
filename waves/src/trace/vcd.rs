//! The Value Change Dump format of IEEE 1364, with the string signals that GTKWave added to it.

use std::fs::File;
use std::io::{self, Write};

use super::Writer;
use crate::hierarchy::{Declaration, Kind};
use crate::{Radix, Timescale, Variable};

const BUFFER_BYTES: usize = 1 << 16;

/// Each byte in binary.
static DIGITS: [[u8; 8]; 256] = {
    let mut digits = [[0; 8]; 256];
    let mut index = 0;
    while index < 256 * 8 {
        digits[index / 8][index % 8] = b'0' + ((index / 8) >> (7 - index % 8) & 1) as u8;
        index += 1;
    }
    digits
};

pub(super) struct VcdWriter {
    file: File,
    text: Vec<u8>,
    endings: Vec<LineEnd>,
}

/// What follows the value in each change of a signal: its code and the end of the line.
struct LineEnd {
    /// Padded, since a copy of fixed length is much the faster.
    bytes: [u8; 16],
    length: usize,
    is_scalar: bool,
}

impl VcdWriter {
    pub fn new(file: File, header: &[Declaration], variables: &[Variable]) -> io::Result<Self> {
        let (mut text, mut endings) = (Vec::new(), Vec::new());
        writeln!(text, "$timescale 1 fs $end")?;
        for declaration in header {
            match declaration {
                Declaration::Enter(name) => writeln!(text, "$scope module {name} $end")?,
                Declaration::Leave => writeln!(text, "$upscope $end")?,
                Declaration::Signal(signal) => {
                    let (kind, width) = match (signal.kind, &variables[signal.variable].radix) {
                        (Kind::Bits(width @ 2..), Radix::Signed) => ("integer", width),
                        (Kind::Bits(width), _) => ("wire", width),
                        (Kind::Real, _) => ("real", 64),
                        (Kind::Text, _) => ("string", 1),
                    };
                    let (code, name) = (identifier_code(endings.len()), signal.reference(" "));
                    writeln!(text, "$var {kind} {width} {code} {name} $end")?;
                    endings.push(LineEnd::new(&code, signal.kind == Kind::Bits(1)));
                }
            }
        }
        writeln!(text, "$enddefinitions $end")?;
        Ok(Self { file, text, endings })
    }

    #[inline]
    fn end_change(&mut self, signal: usize) {
        let LineEnd { bytes, length, .. } = &self.endings[signal];
        let end = self.text.len() + length;
        self.text.extend_from_slice(bytes);
        self.text.truncate(end);
    }

    /// Writes the low `count` bits of `limb`, at least one.
    #[inline]
    fn digits(&mut self, limb: u64, count: u32) {
        let end = self.text.len() + count as usize;
        let digits = (limb << (64 - count)).to_be_bytes().map(|byte| DIGITS[usize::from(byte)]);
        self.text.extend_from_slice(digits.as_flattened());
        self.text.truncate(end);
    }
}

impl Writer for VcdWriter {
    /// Replaces the header's first line, which has not gone to the file yet.
    fn set_timescale(&mut self, timescale: Timescale) -> io::Result<()> {
        let unit = match timescale {
            Timescale::Femtosecond => "fs",
            Timescale::Picosecond => "ps",
            Timescale::Nanosecond => "ns",
        };
        write!(&mut self.text[..], "$timescale 1 {unit}")
    }

    fn time(&mut self, ticks: u64) -> io::Result<()> {
        if self.text.len() >= BUFFER_BYTES {
            self.flush()?;
        }
        writeln!(self.text, "#{ticks}")
    }

    fn bits(&mut self, signal: usize, limbs: &[u64]) {
        if self.endings[signal].is_scalar {
            self.text.push(b'0' + limbs[0] as u8);
        } else {
            self.text.push(b'b');
            let top = limbs.iter().rposition(|&limb| limb != 0).unwrap_or(0);
            self.digits(limbs[top], (limbs[top] | 1).ilog2() + 1);
            for &limb in limbs[..top].iter().rev() {
                self.digits(limb, 64);
            }
        }
        self.end_change(signal);
    }

    fn real(&mut self, signal: usize, value: f64) {
        self.text.push(b'r');
        self.text.extend_from_slice(zmij::Buffer::new().format(value).as_bytes());
        self.end_change(signal);
    }

    fn text(&mut self, signal: usize, value: &str) {
        self.text.push(b's');
        self.text.extend_from_slice(value.as_bytes());
        self.end_change(signal);
    }

    fn flush(&mut self) -> io::Result<()> {
        let written = self.file.write_all(&self.text);
        self.text.clear();
        written
    }
}

/// The number of a signal in bijective base 94, whose digits are the printable ASCII characters.
fn identifier_code(signal: usize) -> String {
    let quotients = std::iter::successors(Some(signal), |rest| (rest / 94).checked_sub(1));
    quotients.map(|rest| char::from(b'!' + (rest % 94) as u8)).collect()
}

impl LineEnd {
    fn new(code: &str, is_scalar: bool) -> Self {
        let text = format!("{}{code}\n", if is_scalar { "" } else { " " });
        let mut bytes = [0; 16];
        bytes[..text.len()].copy_from_slice(text.as_bytes());
        Self { bytes, length: text.len(), is_scalar }
    }
}
