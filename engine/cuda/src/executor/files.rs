//! Sends files to the GPU as they are.

use super::Run;
use super::arena::Region;
use crate::driver::{DeviceBlock, Part};
use pasteup_ir::error::Result;
use pasteup_ir::executor::{lay_out, split_block};
use pasteup_ir::file::Bytes;
use pasteup_ir::parallel::map_in_parallel;
use std::ops::Range;

/// Kernels load this many bytes at a time.
const ALIGNMENT: usize = 16;
/// Sending this many bytes that nothing reads takes less time than starting another copy.
const MAX_GAP_BYTES: usize = 64 << 10;

fn place(part: &Part) -> (usize, usize) {
    (part.slab_id(), part.range().start)
}

impl Run<'_> {
    /// Gives the block that holds the files, and each one's address.
    pub(super) fn upload_files<'a>(
        &mut self,
        files: impl Iterator<Item = &'a Bytes> + Clone,
    ) -> Result<(Region<DeviceBlock>, Vec<u64>)> {
        // Files that were read into pinned memory go from there, with their neighbours in one copy.
        let mut parts: Vec<&Part> = files.clone().filter_map(Bytes::pinned).collect();
        parts.sort_unstable_by_key(|part| place(part));
        let are_near = |a: &&Part, b: &&Part| {
            a.slab_id() == b.slab_id() && b.range().start <= a.range().end + MAX_GAP_BYTES
        };
        let runs: Vec<(&Part, Range<usize>)> = parts
            .chunk_by(are_near)
            .map(|run| (run[0], run[0].range().start..run[run.len() - 1].range().end))
            .collect();
        let others: Vec<&[u8]> = files
            .clone()
            .filter(|file| file.pinned::<Part>().is_none())
            .map(|file| &**file)
            .collect();
        let lens = others.iter().map(|file| file.len().next_multiple_of(ALIGNMENT));
        let staged = lens.clone().sum();
        let (offsets, len) = lay_out(
            lens.chain(runs.iter().map(|(_, used)| used.len())).map(|len| (len, ALIGNMENT)),
        );
        let (of_others, of_runs) = offsets.split_at(others.len());
        let block = self.executor.take(len)?;
        for ((part, used), &offset) in runs.iter().zip(of_runs) {
            self.executor.launcher.stream()?.upload_slab(part, used.clone(), &block, offset)?;
        }
        if !others.is_empty() {
            self.stage(&others, of_others, &block, staged)?;
        }
        let mut of_others = of_others.iter();
        let offset = |file: &Bytes| {
            let in_slab = file.pinned::<Part>().map(|part| {
                let at = runs.partition_point(|(first, _)| place(first) <= place(part)) - 1;
                of_runs[at] + part.range().start - runs[at].1.start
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
        let mut staging = self.executor.launcher.take_pinned(len)?;
        let parts =
            split_block(staging.bytes_mut(), offsets, sources.iter().map(|bytes| bytes.len()));
        let copy = |(part, bytes): (&mut [u8], &&[u8])| {
            part.copy_from_slice(bytes);
            Ok(())
        };
        self.host
            .threads
            .install(|| map_in_parallel(parts.into_iter().zip(sources).collect(), copy))?;
        self.executor.launcher.stream()?.upload(staging, to, len)
    }
}
