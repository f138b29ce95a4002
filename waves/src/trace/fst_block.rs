//! One block of an FST file: a stretch of time, with each signal's changes compressed apart.
//!
//! | Part | Holds |
//! |---|---|
//! | Head | The block's kind and length, its first and last time, and the changes' unpacked size |
//! | Frame | Every value before the first change, for readers that start here |
//! | Changes | For each signal, pairs of the steps since its last change and the value |
//! | Index | Where each signal's changes start |
//! | Times | The ticks from each step to the next |
//!
//! Numbers are LEB128, or eight bytes with the most significant first.

use std::fs::File;
use std::io;

use super::Writer;
use super::fst::{FstFile, fixed, varint};
use crate::hierarchy::{Declaration, Kind, signals};
use crate::{Timescale, Variable};

/// The kind of block that has the index written here (`FST_BL_VCDATA_DYN_ALIAS2`).
const BLOCK_KIND: u8 = 8;
const PACKED_BY_LZ4: u8 = b'4';
/// A block is full at this size, which stays in the processor's cache.
const BLOCK_BYTES: usize = 1 << 19;
/// Each block has a frame and an index, so that of a large design is larger by this for each signal.
const BYTES_PER_SIGNAL: usize = 256;

/// Gathers one block at a time, and appends it to the file.
pub(super) struct FstWriter {
    file: FstFile,
    chains: Vec<ChangeList>,
    times: Vec<u8>,
    steps: u64,
    first: u64,
    last: u64,
    /// The bytes of times and changes so far, and the number at which the block is full.
    size: usize,
    limit: usize,
    packed: Vec<u8>,
    scratch: Vec<u8>,
}

/// The changes of one signal.
struct ChangeList {
    kind: Kind,
    changes: Vec<u8>,
    /// The step of the last change.
    step: u64,
    /// The last value of a single bit.
    level: u8,
    /// The signal's part of the frame: a character for each bit, the bytes of a real, or nothing.
    frame: Box<[u8]>,
}

impl FstWriter {
    pub fn new(file: File, header: &[Declaration], variables: &[Variable]) -> io::Result<Self> {
        let chains: Vec<_> = signals(header).map(|signal| ChangeList::new(signal.kind)).collect();
        let overhead = chains.iter().map(|chain| BYTES_PER_SIGNAL + chain.frame.len()).sum();
        Ok(Self {
            file: FstFile::create(file, header, variables)?,
            chains,
            times: Vec::new(),
            steps: 0,
            first: 0,
            last: 0,
            size: 0,
            limit: BLOCK_BYTES.max(overhead),
            packed: Vec::new(),
            scratch: Vec::new(),
        })
    }

    /// Begins a change: the steps since the signal's last, above the `shift` bits of `tag`.
    #[inline(always)]
    fn change(&mut self, signal: usize, shift: u32, tag: u64) -> &mut ChangeList {
        let chain = &mut self.chains[signal];
        let steps = self.steps - 1 - std::mem::replace(&mut chain.step, self.steps - 1);
        self.size += varint(&mut chain.changes, steps << shift | tag);
        chain
    }

    fn pack_frame(&mut self) {
        let frame = self.chains.iter().map(|chain| &*chain.frame).collect::<Vec<_>>().concat();
        let deflated = deflate(&frame);
        for number in [frame.len(), deflated.len(), self.chains.len()] {
            varint(&mut self.packed, number as u64);
        }
        self.packed.extend_from_slice(&deflated);
    }

    fn pack_changes(&mut self) {
        let Self { chains, packed, scratch, .. } = self;
        varint(packed, chains.len() as u64);
        let mut previous = packed.len();
        packed.push(PACKED_BY_LZ4);
        let mut index = Vec::new();
        for run in chains.chunk_by(|a, b| a.changes.is_empty() && b.changes.is_empty()) {
            let changes = &run[0].changes;
            if changes.is_empty() {
                varint(&mut index, (run.len() as u64) << 1);
                continue;
            }
            let offset = packed.len() - std::mem::replace(&mut previous, packed.len());
            signed_varint(&mut index, (offset as u64) << 1 | 1);
            let room = lz4_flex::block::get_maximum_output_size(changes.len());
            scratch.resize(room.max(scratch.len()), 0);
            // An unpacked size of zero marks changes that are stored as they are.
            let (size, bytes) = match lz4_flex::compress_into(changes, scratch) {
                Ok(length) if length < changes.len() => (changes.len(), &scratch[..length]),
                _ => (0, &changes[..]),
            };
            varint(packed, size as u64);
            packed.extend_from_slice(bytes);
        }
        packed.extend_from_slice(&index);
        fixed(packed, [index.len() as u64]);
    }
}

impl Writer for FstWriter {
    fn set_timescale(&mut self, timescale: Timescale) -> io::Result<()> {
        self.file.set_timescale(timescale)
    }

    fn time(&mut self, ticks: u64) -> io::Result<()> {
        let flushed = if self.size >= self.limit { self.flush() } else { Ok(()) };
        if self.steps == 0 {
            (self.first, self.last) = (ticks, 0);
        }
        self.size += varint(&mut self.times, ticks - self.last);
        self.last = ticks;
        self.steps += 1;
        flushed
    }

    fn bits(&mut self, signal: usize, limbs: &[u64]) {
        let Kind::Bits(width @ 2..) = self.chains[signal].kind else {
            self.change(signal, 2, limbs[0] << 1).level = limbs[0] as u8;
            return;
        };
        // The most significant bit comes first, and the last byte is padded.
        let (length, padding) = (width.div_ceil(8) as usize, width.wrapping_neg() % 64);
        self.size += length;
        let changes = &mut self.change(signal, 1, 0).changes;
        let end = changes.len() + length;
        for pair in limbs.windows(2).rev() {
            let word = pair[1] << padding | pair[0] >> 1 >> (63 - padding);
            changes.extend_from_slice(&word.to_be_bytes());
        }
        changes.extend_from_slice(&(limbs[0] << padding).to_be_bytes());
        changes.truncate(end);
    }

    fn real(&mut self, signal: usize, value: f64) {
        self.size += size_of::<f64>();
        self.change(signal, 1, 1).changes.extend_from_slice(&value.to_le_bytes());
    }

    fn text(&mut self, signal: usize, value: &str) {
        self.size += 1 + value.len();
        let changes = &mut self.change(signal, 1, 0).changes;
        varint(changes, value.len() as u64);
        changes.extend_from_slice(value.as_bytes());
    }

    /// Ends the block. What is recorded next belongs to a new one.
    fn flush(&mut self) -> io::Result<()> {
        let unpacked = self.chains.iter().map(|chain| chain.changes.len() as u64).sum();
        self.packed.clear();
        self.packed.push(BLOCK_KIND);
        fixed(&mut self.packed, [0, self.first, self.last, unpacked]);
        self.pack_frame();
        self.pack_changes();

        let times = deflate(&self.times);
        self.packed.extend_from_slice(&times);
        fixed(&mut self.packed, [self.times.len() as u64, times.len() as u64, self.steps]);
        let length = self.packed.len() as u64 - 1;
        self.packed[1..9].copy_from_slice(&length.to_be_bytes());

        self.chains.iter_mut().for_each(ChangeList::restart);
        self.times.clear();
        (self.steps, self.size) = (0, 0);
        self.file.append(&self.packed, self.first, self.last)
    }
}

impl ChangeList {
    fn new(kind: Kind) -> Self {
        let frame = match kind {
            Kind::Bits(width) => vec![b'x'; width as usize].into(),
            Kind::Real => f64::NAN.to_le_bytes().into(),
            Kind::Text => Box::default(),
        };
        Self { kind, changes: Vec::new(), step: 0, level: 0, frame }
    }

    /// Moves the last value into the frame, and forgets the changes.
    fn restart(&mut self) {
        let length = self.changes.len();
        match self.kind {
            _ if length == 0 => {}
            Kind::Bits(1) => self.frame[0] = b'0' + self.level,
            Kind::Bits(width) => {
                let value = &self.changes[length - width.div_ceil(8) as usize..];
                for (index, digit) in self.frame.iter_mut().enumerate() {
                    *digit = b'0' + (value[index / 8] >> (7 - index % 8) & 1);
                }
            }
            Kind::Real => self.frame.copy_from_slice(&self.changes[length - size_of::<f64>()..]),
            Kind::Text => {}
        }
        self.step = 0;
        self.changes.clear();
        // Or each signal would keep the memory of its busiest block.
        self.changes.shrink_to(4 * length);
    }
}

/// Appends a positive number as signed LEB128, in which bit 6 of the last byte is the sign.
fn signed_varint(out: &mut Vec<u8>, number: u64) {
    varint(out, number);
    if let Some(last @ 0x40..) = out.last_mut() {
        *last |= 0x80;
        out.push(0);
    }
}

/// Readers take what is no shorter than the original to be the original.
fn deflate(bytes: &[u8]) -> Vec<u8> {
    let deflated = miniz_oxide::deflate::compress_to_vec_zlib(bytes, 1);
    if deflated.len() < bytes.len() { deflated } else { bytes.to_vec() }
}
