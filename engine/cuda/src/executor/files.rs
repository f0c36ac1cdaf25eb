//! Sends files to the GPU as they are.

use super::Run;
use crate::driver::{DeviceBlock, Part};
use indexmap::IndexMap;
use pasteup_ir::error::Result;
use pasteup_ir::executor::{lay_out, split_block};
use pasteup_ir::file::Bytes;
use pasteup_ir::parallel::map_in_parallel;
use pasteup_ir::tensor::Pooled;
use std::ops::Range;

/// Kernels load this many bytes at a time.
const ALIGNMENT: usize = 16;

impl Run<'_> {
    /// Gives the block that holds the files, and each one's address.
    pub(super) fn upload_files<'a>(
        &mut self,
        files: impl Iterator<Item = &'a Bytes> + Clone,
    ) -> Result<(Pooled<DeviceBlock>, Vec<u64>)> {
        // Files that were read into pinned memory go from there, a slab at a time.
        let mut slabs = IndexMap::<usize, (&Part, Range<usize>)>::new();
        for part in files.clone().filter_map(Bytes::pinned::<Part>) {
            let (room, (_, used)) =
                (part.room(), slabs.entry(part.slab_id()).or_insert((part, part.room())));
            *used = used.start.min(room.start)..used.end.max(room.end);
        }
        let others: Vec<&[u8]> = files
            .clone()
            .filter(|file| file.pinned::<Part>().is_none())
            .map(|file| &**file)
            .collect();
        let lens = others.iter().map(|file| file.len().next_multiple_of(ALIGNMENT));
        let staged = lens.clone().sum();
        let (offsets, len) = lay_out(
            lens.chain(slabs.values().map(|(_, used)| used.len())).map(|len| (len, ALIGNMENT)),
        );
        let (of_others, of_slabs) = offsets.split_at(others.len());
        let block = self.executor.take(len)?;
        for ((part, used), &offset) in slabs.values().zip(of_slabs) {
            self.executor.stream.upload_slab(part, used.clone(), &block, offset)?;
        }
        if !others.is_empty() {
            self.stage(&others, of_others, &block, staged)?;
        }
        let mut of_others = of_others.iter();
        let offset = |file: &Bytes| {
            let in_slab = file.pinned::<Part>().and_then(|part| {
                let (at, _, (_, used)) = slabs.get_full(&part.slab_id())?;
                Some(of_slabs[at] + part.room().start - used.start)
            });
            in_slab.or_else(|| of_others.next().copied())
        };
        let addresses =
            files.filter_map(offset).map(|offset| block.address() + offset as u64).collect();
        Ok((block, addresses))
    }

    /// Copies bytes in ordinary memory to their offsets in the first `len` of a block.
    pub(super) fn stage(
        &mut self,
        sources: &[&[u8]],
        offsets: &[usize],
        to: &DeviceBlock,
        len: usize,
    ) -> Result<()> {
        let mut staging = self.executor.take_pinned(len)?;
        let parts =
            split_block(staging.bytes_mut(), offsets, sources.iter().map(|bytes| bytes.len()));
        let copy = |(part, bytes): (&mut [u8], &&[u8])| {
            part.copy_from_slice(bytes);
            Ok(())
        };
        self.host
            .threads
            .install(|| map_in_parallel(parts.into_iter().zip(sources).collect(), copy))?;
        self.executor.stream.upload(staging, to, len)
    }
}
