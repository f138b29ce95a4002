//! Bytes at 64-bit addresses.

use std::collections::BTreeMap;
use std::ops::Range;

use cyclane_hdl::axi::PAGE_BYTES;

type Page = [u8; PAGE_BYTES];
/// A checkpoint holds a page as one string of bytes.
#[cfg(feature = "checkpoints")]
type StoredPage = serde_bytes::ByteArray<PAGE_BYTES>;
#[cfg(not(feature = "checkpoints"))]
type StoredPage = Page;

/// A memory of 2<sup>64</sup> bytes that start as zeros. Only pages that were written take space.
#[derive(Clone, Default)]
#[cfg_attr(feature = "checkpoints", derive(serde::Serialize, serde::Deserialize))]
pub struct SparseMemory {
    pages: BTreeMap<u64, Box<StoredPage>>,
}

impl SparseMemory {
    /// The `length` bytes from `address` on.
    pub fn read(&self, address: u64, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        self.read_into(address, &mut bytes);
        bytes
    }

    /// Fills `bytes` from `address` on.
    pub fn read_into(&self, address: u64, bytes: &mut [u8]) {
        for (address, part) in pieces(address, bytes.len()) {
            let part = &mut bytes[part];
            match self.pages.get(&(address / PAGE_BYTES as u64)) {
                Some(page) => part.copy_from_slice(&page[offset(address)..][..part.len()]),
                None => part.fill(0),
            }
        }
    }

    /// Stores `bytes` from `address` on.
    pub fn write(&mut self, address: u64, bytes: &[u8]) {
        for (address, part) in pieces(address, bytes.len()) {
            self.page(address)[offset(address)..][..part.len()].copy_from_slice(&bytes[part]);
        }
    }

    /// The page that holds `address`.
    pub(super) fn page(&mut self, address: u64) -> &mut Page {
        let page = self.pages.entry(address / PAGE_BYTES as u64);
        page.or_insert_with(|| Box::new(StoredPage::from([0; PAGE_BYTES])))
    }
}

/// The place of `address` in its page.
pub(super) fn offset(address: u64) -> usize {
    (address % PAGE_BYTES as u64) as usize
}

/// Cuts `length` bytes at the ends of pages, into each piece's address and its place in the bytes.
fn pieces(address: u64, length: usize) -> impl Iterator<Item = (u64, Range<usize>)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let (start, address) = (end, address.wrapping_add(end as u64));
        end = length.min(start + PAGE_BYTES - offset(address));
        (start < end).then_some((address, start..end))
    })
}
