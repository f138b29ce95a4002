//! The bytes that hold a running design.

use crate::schedule::layout::{LINE, Layout, Slot};

#[derive(Default)]
pub(crate) struct State {
    /// The state starts at the word `start`, which is aligned to a cache line.
    words: Vec<u64>,
    start: usize,
}

impl State {
    /// At least `size` bytes of zeros.
    pub fn zeroed(size: usize) -> Self {
        let words = vec![0; (size + LINE).div_ceil(8)];
        Self { start: words.as_ptr().addr().wrapping_neg() % LINE / 8, words }
    }

    /// Makes room for what `layout` has gained, and writes its presets.
    #[inline]
    pub fn fit(&mut self, layout: &mut Layout) {
        if layout.size > self.bytes().len() || !layout.presets.is_empty() {
            self.grow(layout);
        }
    }

    fn grow(&mut self, layout: &mut Layout) {
        /// Room to spare, so that probes seldom move the state.
        const SLACK: usize = 1 << 16;
        if layout.size > self.bytes().len() {
            let old = std::mem::replace(self, Self::zeroed(layout.size + layout.size / 8 + SLACK));
            self.bytes_mut()[..old.bytes().len()].copy_from_slice(old.bytes());
        }
        for (slot, value) in std::mem::take(&mut layout.presets) {
            self.set(slot, value);
        }
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self.words())
    }

    #[inline]
    pub fn words(&self) -> &[u64] {
        &self.words[self.start..]
    }

    #[inline]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.words[self.start..])
    }

    #[inline(always)]
    pub fn get(&self, slot: Slot) -> u64 {
        let mut value = [0];
        self.load(slot, &mut value);
        value[0]
    }

    #[inline(always)]
    pub fn set(&mut self, slot: Slot, value: u64) {
        self.store(slot, &[value]);
    }

    /// Reads neighbouring lanes.
    #[inline(always)]
    pub fn load(&self, slot: Slot, lanes: &mut [u64]) {
        #[inline(always)]
        fn widen<const N: usize>(
            bytes: &[u8],
            lanes: &mut [u64],
            convert: impl Fn([u8; N]) -> u64,
        ) {
            let (words, _) = bytes[..N * lanes.len()].as_chunks();
            lanes.iter_mut().zip(words).for_each(|(lane, &word)| *lane = convert(word));
        }
        let bytes = &self.bytes()[slot.offset..];
        match slot.size {
            1 => widen(bytes, lanes, |word| u8::from_ne_bytes(word).into()),
            2 => widen(bytes, lanes, |word| u16::from_ne_bytes(word).into()),
            4 => widen(bytes, lanes, |word| u32::from_ne_bytes(word).into()),
            _ => widen(bytes, lanes, u64::from_ne_bytes),
        }
    }

    /// Writes neighbouring lanes.
    #[inline(always)]
    pub fn store(&mut self, slot: Slot, lanes: &[u64]) {
        #[inline(always)]
        fn narrow<const N: usize>(
            bytes: &mut [u8],
            lanes: &[u64],
            convert: impl Fn(u64) -> [u8; N],
        ) {
            let (words, _) = bytes[..N * lanes.len()].as_chunks_mut();
            words.iter_mut().zip(lanes).for_each(|(word, &lane)| *word = convert(lane));
        }
        let bytes = &mut self.bytes_mut()[slot.offset..];
        match slot.size {
            1 => narrow(bytes, lanes, |lane| (lane as u8).to_ne_bytes()),
            2 => narrow(bytes, lanes, |lane| (lane as u16).to_ne_bytes()),
            4 => narrow(bytes, lanes, |lane| (lane as u32).to_ne_bytes()),
            _ => narrow(bytes, lanes, u64::to_ne_bytes),
        }
    }
}
