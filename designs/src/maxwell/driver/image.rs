//! What the host writes into a board's memory.

use std::array::from_fn;

use crate::maxwell::layout::{Cell, Face, HaloEntry, Link, Node, Record, Stage, WORD_BYTES};
use crate::maxwell::schedule::STAGES;
use crate::maxwell::split::{HaloFace, Subdomain};
use crate::maxwell::{Error, Fields, Problem, Waveform};

/// The steps whose stages are in the memory at a time.
pub const STEPS_IN_A_JOB: u64 = 1 << 12;
const PAGE_BYTES: usize = 4096;

/// Where a board's arrays are.
#[derive(Clone, Copy, Debug)]
pub struct MemoryMap {
    /// The slots that the next stage reads, and those that it writes.
    pub slots: [u64; 2],
    pub cells: u64,
    pub faces: u64,
    pub exports: u64,
    pub stages: u64,
    slot_bytes: usize,
}

impl MemoryMap {
    pub fn new(part: &Subdomain, nodes: usize) -> Self {
        let (elements, halo, mut end) = (part.elements.len(), part.exports.len(), 0);
        let mut reserve = |words: usize| {
            let start = end;
            end += (words * WORD_BYTES).next_multiple_of(PAGE_BYTES) as u64;
            start
        };
        Self {
            slots: [(); 2].map(|()| reserve((elements + 2 * halo) * nodes)),
            cells: reserve(2 * elements),
            faces: reserve(2 * elements),
            exports: reserve(halo),
            stages: reserve(STAGES.len() * STEPS_IN_A_JOB as usize),
            slot_bytes: nodes * WORD_BYTES,
        }
    }

    /// The address of `slot` in the first or the second `array`.
    pub fn slot(&self, array: usize, slot: usize) -> u64 {
        self.slots[array] + (slot * self.slot_bytes) as u64
    }
}

/// Packs records, and remembers a value that does not fit.
#[derive(Default)]
pub struct Packer {
    bytes: Vec<u8>,
    too_large: std::cell::Cell<Option<f64>>,
}

impl Packer {
    pub fn finish(self) -> Result<Vec<u8>, Error> {
        self.too_large.get().map_or(Ok(self.bytes), |value| Err(Error::TooLarge(value)))
    }

    pub fn node(&mut self, fields: &Fields) {
        let fields = from_fn(|half| from_fn(|axis| self.single(fields[3 * half + axis])));
        self.push(Node { fields, residual: [[0; 3]; 2] });
    }

    pub fn cell(&mut self, problem: &Problem, element: usize, waveforms: &[Waveform]) {
        let (gradients, material) =
            (problem.mesh().geometry(element).gradients, problem.material(element));
        let source = problem.source(element).unwrap_or_default();
        let single = |value: f64| self.single(value);
        self.push(Cell {
            gradients: from_fn(|vertex| from_fn(|axis| single(gradients[vertex + 1][axis]))),
            compliance: [material.permeability, material.permittivity].map(f64::recip).map(single),
            conductivity: [material.magnetic_conductivity, material.conductivity].map(single),
            current: [source.magnetic, source.electric].map(|density| density.map(single)),
            waveform: waveforms.iter().position(|&own| own == source.waveform).unwrap_or(0) as u32,
        });
    }

    pub fn faces(&mut self, problem: &Problem, element: usize, links: [Link; 4]) {
        let (geometry, neighbours) =
            (problem.mesh().geometry(element), problem.mesh().neighbours(element));
        for (face, Link(link)) in links.into_iter().enumerate() {
            let other = neighbours[face].map_or(element, |other| other.element as usize);
            let [inside, outside] = [element, other].map(|at| problem.material(at).impedance());
            let (normal, scale) = geometry.face(face);
            let weigh = |weight: f64| self.single(weight * scale / (inside + outside));
            self.push(Face {
                normal: from_fn(|axis| self.single(normal[axis])),
                penalty: [inside * outside, 1.0].map(weigh),
                coupling: [inside, outside].map(weigh),
                link,
            });
        }
    }

    pub fn halo_entry(&mut self, face: &HaloFace, slot: usize) {
        self.push(HaloEntry { link: face.link.0, board: face.board as u32, slot: slot as u32 });
    }

    /// The stages of the step that starts at `time`.
    pub fn step(&mut self, time: f64, step: f64, waveforms: &[Waveform]) {
        for stage in STAGES {
            let amplitude =
                |waveform: &Waveform| self.single(waveform.at(time + stage.time * step));
            let [keep, gain, step] = [stage.keep, stage.gain, step].map(|value| self.single(value));
            let amplitudes = from_fn(|index| waveforms.get(index).map_or(0, amplitude));
            self.push(Stage { keep, gain, step, amplitudes });
        }
    }

    fn single(&self, value: f64) -> u32 {
        if !(value as f32).is_finite() {
            self.too_large.set(Some(value));
        }
        (value as f32).to_bits()
    }

    fn push<R: Record<u32>>(&mut self, record: R) {
        let end = self.bytes.len() + 4 * R::ITEMS;
        record.items().iter().for_each(|item| self.bytes.extend(item.to_le_bytes()));
        self.bytes.resize(end, 0);
    }
}

/// The fields in the word of a node.
pub fn fields(word: &[u8]) -> Fields {
    let node = Node::unpacked(word.as_chunks().0.iter().copied().map(u32::from_le_bytes));
    from_fn(|field| f32::from_bits(node.fields[field / 3][field % 3]).into())
}
