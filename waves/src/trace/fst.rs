//! GTKWave's Fast Signal Trace format: a header, the hierarchy, the geometry (each signal's width),
//! and then [blocks](super::fst_block) of changes.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};

use crate::hierarchy::{Declaration, Kind, signals};
use crate::{Radix, Role, Timescale, Variable};

const HEADER_BYTES: usize = 330;
// The offsets of the header's fields. All its other bytes are zero.
/// The first and the last time.
const TIMES_OFFSET: u64 = 9;
/// Euler's number, from which readers learn the byte order of reals.
const BYTE_ORDER_OFFSET: u64 = 25;
/// The numbers of scopes, variables, signals and blocks.
const COUNTS_OFFSET: u64 = 41;
const TIMESCALE_OFFSET: u64 = 73;
/// The name of the program that wrote the file.
const WRITER_OFFSET: u64 = 74;

// The format's codes, under their names in GTKWave's `fstapi.h`.
const BL_HDR: u8 = 0;
const BL_GEOM: u8 = 3;
const BL_HIER_LZ4: u8 = 6;
const ST_VCD_MODULE: u8 = 0;
const ST_VCD_SCOPE: u8 = 254;
const ST_VCD_UPSCOPE: u8 = 255;
const VT_VCD_INTEGER: u8 = 1;
const VT_VCD_REAL: u8 = 3;
const VT_VCD_WIRE: u8 = 16;
const VT_GEN_STRING: u8 = 21;
const VD_IMPLICIT: u8 = 0;
const VD_INPUT: u8 = 1;
const VD_OUTPUT: u8 = 2;

pub(super) struct FstFile {
    file: File,
    start: Option<u64>,
    scopes: u64,
    signals: u64,
    blocks: u64,
}

impl FstFile {
    pub fn create(
        mut file: File,
        header: &[Declaration],
        variables: &[Variable],
    ) -> io::Result<Self> {
        file.write_all(&section(BL_HDR, [], &[0; HEADER_BYTES - 9]))?;
        file.write_all(&hierarchy(header, variables))?;
        file.write_all(&geometry(header))?;
        let scopes = header.iter().filter(|entry| matches!(entry, Declaration::Enter(_)));
        let (scopes, signals) = (scopes.count() as u64, signals(header).count() as u64);
        let mut writer = Self { file, start: None, scopes, signals, blocks: 0 };
        writer.overwrite(BYTE_ORDER_OFFSET, &std::f64::consts::E.to_le_bytes())?;
        writer.overwrite(WRITER_OFFSET, b"Cyclane")?;
        writer.set_timescale(Timescale::Femtosecond)?;
        Ok(writer)
    }

    /// Changes a field of the header, and goes back to the end of the file.
    fn overwrite(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(offset))?;
        self.file.write_all(bytes)?;
        self.file.seek(SeekFrom::End(0)).map(drop)
    }

    pub fn set_timescale(&mut self, timescale: Timescale) -> io::Result<()> {
        self.overwrite(TIMESCALE_OFFSET, &(timescale as i8).to_be_bytes())
    }

    /// Adds a `block`, and brings the header up to date, so that the file can be read while it grows.
    pub fn append(&mut self, block: &[u8], first: u64, last: u64) -> io::Result<()> {
        self.file.write_all(block)?;
        self.blocks += 1;
        let start = *self.start.get_or_insert(first);
        let counts = [self.scopes, self.signals, self.signals, self.blocks];
        self.overwrite(TIMES_OFFSET, [start, last].map(u64::to_be_bytes).as_flattened())?;
        self.overwrite(COUNTS_OFFSET, counts.map(u64::to_be_bytes).as_flattened())
    }
}

/// A part of the file: its kind, its length without that first byte, some `numbers` and a `body`.
fn section<const N: usize>(kind: u8, numbers: [u64; N], body: &[u8]) -> Vec<u8> {
    let mut bytes = vec![kind];
    fixed(&mut bytes, [(8 + 8 * N + body.len()) as u64]);
    fixed(&mut bytes, numbers);
    [&bytes, body].concat()
}

fn hierarchy(header: &[Declaration], variables: &[Variable]) -> Vec<u8> {
    let mut out = Vec::new();
    for declaration in header {
        match declaration {
            // The name of the instance, and an empty one for its module.
            Declaration::Enter(name) => {
                out.extend([&[ST_VCD_SCOPE, ST_VCD_MODULE], name.as_bytes(), b"\0\0"].concat());
            }
            Declaration::Leave => out.push(ST_VCD_UPSCOPE),
            Declaration::Signal(signal) => {
                let Variable { radix, role, .. } = &variables[signal.variable];
                let (kind, length) = match (signal.kind, radix) {
                    (Kind::Bits(width @ 2..), Radix::Signed) => (VT_VCD_INTEGER, width),
                    (Kind::Bits(width), _) => (VT_VCD_WIRE, width),
                    (Kind::Real, _) => (VT_VCD_REAL, 8),
                    (Kind::Text, _) => (VT_GEN_STRING, 0),
                };
                let direction = match role {
                    Role::Clock | Role::Input => VD_INPUT,
                    Role::Output => VD_OUTPUT,
                    Role::Inner => VD_IMPLICIT,
                };
                out.extend([&[kind, direction], signal.reference(" ").as_bytes(), b"\0"].concat());
                varint(&mut out, length.into());
                // It is no alias of another signal.
                out.push(0);
            }
        }
    }
    section(BL_HIER_LZ4, [out.len() as u64], &lz4_flex::compress(&out))
}

fn geometry(header: &[Declaration]) -> Vec<u8> {
    let mut widths = Vec::new();
    for signal in signals(header) {
        let width = match signal.kind {
            Kind::Bits(width) => width,
            Kind::Real => 0,
            Kind::Text => u32::MAX,
        };
        varint(&mut widths, width.into());
    }
    section(BL_GEOM, [widths.len() as u64, signals(header).count() as u64], &widths)
}

/// Appends an unsigned LEB128 number, and returns its length.
#[inline]
pub(super) fn varint(out: &mut Vec<u8>, mut number: u64) -> usize {
    let start = out.len();
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
    out.len() - start
}

/// Appends numbers of eight bytes each.
pub(super) fn fixed<const N: usize>(out: &mut Vec<u8>, numbers: [u64; N]) {
    out.extend_from_slice(numbers.map(u64::to_be_bytes).as_flattened());
}
