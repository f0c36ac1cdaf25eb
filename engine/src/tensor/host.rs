//! Ordinary memory.

use super::{Block, Element, Location, Memory, Pooled};
use crate::error::{Error, Result};

/// Bytes on the host, aligned for every element type.
#[derive(Default)]
pub struct HostBlock(Box<[u64]>);

pub(crate) fn out_of_memory(bytes: usize) -> Error {
    Error::failed(format!("out of memory for {} MB; lower the batch size", bytes >> 20))
}

impl HostBlock {
    pub fn allocate(bytes: usize) -> Result<Self> {
        bytemuck::try_zeroed_slice_box(bytes.div_ceil(8))
            .map(Self)
            .map_err(|()| out_of_memory(bytes))
    }

    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.0)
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

impl Memory for Pooled<HostBlock> {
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
