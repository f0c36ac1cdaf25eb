//! Host memory for tensors.

use super::{Block, Element, Location, Memory};
use crate::error::{Error, Result};
use bytemuck::Zeroable;
use memmap2::MmapMut;

/// From this size on, blocks bypass the heap, where freed ones would leave holes that stay resident.
const MAPPED_BYTES: usize = 128 << 10;

/// Bytes on the host, aligned for every element type.
pub enum HostBlock {
    Heap(Box<[u64]>),
    Mapped(MmapMut),
}

impl Default for HostBlock {
    fn default() -> Self {
        Self::Heap(Box::default())
    }
}

pub fn out_of_memory(bytes: usize) -> Error {
    Error::fatal(format!("out of memory for {} MB; lower the batch size", bytes >> 20))
}

/// A fallible `vec![0; len]`, for lengths that come from a graph or a file and must not abort.
pub fn zeroed<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| out_of_memory(len.saturating_mul(size_of::<T>())))
}

impl HostBlock {
    pub fn allocate(bytes: usize) -> Result<Self> {
        // Falls back to the heap where mapping fails, as in a browser.
        if bytes >= MAPPED_BYTES
            && let Ok(mapped) = MmapMut::map_anon(bytes)
        {
            return Ok(Self::Mapped(mapped));
        }
        Ok(Self::Heap(zeroed(bytes.div_ceil(8))?.into_boxed_slice()))
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Heap(words) => bytemuck::cast_slice(words),
            Self::Mapped(mapped) => mapped,
        }
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Heap(words) => bytemuck::cast_slice_mut(words),
            Self::Mapped(mapped) => mapped,
        }
    }
}

impl Block for HostBlock {
    fn capacity(&self) -> usize {
        self.bytes().len()
    }
}

fn copy_out(bytes: &[u8], offset: usize, into: &mut [u8]) -> Result<()> {
    let part = bytes.get(offset..offset + into.len());
    into.copy_from_slice(part.ok_or_else(|| Error::failed("a tensor is larger than its memory"))?);
    Ok(())
}

impl Memory for HostBlock {
    fn location(&self) -> Location<'_> {
        Location::Host(self.bytes())
    }

    fn read(&self, offset: usize, into: &mut [u8]) -> Result<()> {
        copy_out(self.bytes(), offset, into)
    }
}

impl<T: Element> Memory for Vec<T> {
    fn location(&self) -> Location<'_> {
        Location::Host(bytemuck::cast_slice(self))
    }

    fn read(&self, offset: usize, into: &mut [u8]) -> Result<()> {
        copy_out(bytemuck::cast_slice(self), offset, into)
    }
}
