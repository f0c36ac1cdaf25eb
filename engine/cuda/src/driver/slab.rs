//! Pinned memory that a batch's files are read into, and that the GPU copies them from.

use super::{PinnedAllocator, PinnedBlock};
use pasteup_ir::cache_hints::{Copier, Reuse};
use pasteup_ir::file::{PinnedBytes, StagingAllocator, has_suffix};
use pasteup_ir::parallel::lock;
use pasteup_ir::simd::Avx2;
use pasteup_ir::tensor::{Block, Pool, Pooled};
use std::cell::RefCell;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex};

/// Each slab is one copy to the GPU, and its end is wasted.
const SLAB: usize = 4 << 20;
/// The JPEG kernels take no larger files.
const LARGEST: usize = 1 << 26;
/// A cache line, so that threads share none. The kernels load less at a time.
const ALIGNMENT: usize = 64;
/// It fits a core's cache beside the pages that are read.
const WARM_BYTES: usize = 256 << 10;

struct Slab {
    /// Nothing reaches its bytes but through `start`.
    block: Pooled<PinnedBlock>,
    start: NonNull<u8>,
}

// SAFETY: the slab owns its bytes, and each part has a range of them to itself.
unsafe impl Send for Slab {}
// SAFETY: as above.
unsafe impl Sync for Slab {}

/// One file's bytes.
pub struct Part {
    slab: Arc<Slab>,
    range: Range<usize>,
}

impl Part {
    /// The same for all parts of one slab.
    pub fn slab_id(&self) -> usize {
        Arc::as_ptr(&self.slab).addr()
    }

    /// Its bytes in the slab, widened to whole loads.
    pub fn range(&self) -> Range<usize> {
        self.range.start..self.range.end.next_multiple_of(ALIGNMENT)
    }

    /// Where a range of its slab starts, and what keeps the slab from being used again.
    pub(super) fn in_slab(
        &self,
        range: &Range<usize>,
    ) -> Option<(NonNull<u8>, Arc<dyn Send + Sync>)> {
        // SAFETY: the offset lies in the block.
        let start = (range.start <= range.end && range.end <= self.slab.block.capacity())
            .then(|| unsafe { self.slab.start.add(range.start) })?;
        Some((start, self.slab.clone()))
    }

    /// The system would first load each cold line that it overwrites. Reading into a warm buffer and
    /// streaming from there takes about half as long.
    fn fill(&mut self, file: &mut dyn Read) -> io::Result<()> {
        thread_local!(static WARM: RefCell<Vec<u8>> = RefCell::new(vec![0; WARM_BYTES + ALIGNMENT]));
        let copier = Copier::new(Reuse::Late, Avx2::detect());
        // SAFETY: the bytes are initialised, lie in the slab, and are this part's alone. A batch's
        // files are all read before the GPU copies any.
        let mut pieces = unsafe { &mut *self.bytes() }.chunks_mut(WARM_BYTES);
        WARM.with_borrow_mut(|warm| {
            // Copies between whole cache lines are faster.
            let first_line = warm.as_ptr().addr().wrapping_neg() % ALIGNMENT;
            pieces.try_for_each(|piece| {
                let warm = &mut warm[first_line..][..piece.len()];
                file.read_exact(warm).map(|()| copier.copy(warm, piece))
            })
        })
    }

    fn bytes(&self) -> *mut [u8] {
        std::ptr::slice_from_raw_parts_mut(
            self.slab.start.as_ptr().wrapping_add(self.range.start),
            self.range.len(),
        )
    }
}

impl AsRef<[u8]> for Part {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: the bytes are initialised, lie in the slab, and are this part's alone.
        unsafe { &*self.bytes() }
    }
}

impl PinnedBytes for Part {}

/// Lends to one batch, whose files then lie side by side.
pub struct Slabs {
    allocator: Arc<PinnedAllocator>,
    pool: Pool<PinnedBlock>,
    /// The slab that is being filled, and how far.
    open: Mutex<Option<(Arc<Slab>, usize)>>,
}

impl Slabs {
    pub fn new(allocator: Arc<PinnedAllocator>, pool: Pool<PinnedBlock>) -> Self {
        Self { allocator, pool, open: Mutex::default() }
    }

    fn take(&self, len: usize) -> Option<Part> {
        let padded_len = len.next_multiple_of(ALIGNMENT);
        let mut open = lock(&self.open);
        open.take_if(|(slab, used)| *used + padded_len > slab.block.capacity());
        if open.is_none() {
            // Sizes that are far apart keep the pool from trading one for another.
            let bytes = [SLAB, 8 * SLAB, LARGEST]
                .into_iter()
                .find(|&bytes| padded_len <= bytes / 4)
                .unwrap_or(LARGEST);
            let mut block = self.pool.take(bytes, |bytes| self.allocator.allocate(bytes)).ok()?;
            let start = NonNull::from(block.bytes_mut()).cast();
            *open = Some((Arc::new(Slab { block, start }), 0));
        }
        let (slab, used) = open.as_mut()?;
        let start = std::mem::replace(used, *used + padded_len);
        Some(Part { slab: slab.clone(), range: start..start + len })
    }
}

impl StagingAllocator for Slabs {
    fn read(
        &self,
        path: &Path,
        file: &mut dyn Read,
        len: usize,
    ) -> Option<io::Result<Box<dyn PinnedBytes>>> {
        // A JPEG under another name is only slower, by one copy.
        let suits = len <= LARGEST && has_suffix(path, &["jpg", "jpeg", "jpe", "jfif"]);
        let mut part = suits.then(|| self.take(len))??;
        Some(part.fill(file).map(|()| Box::new(part) as _))
    }
}
