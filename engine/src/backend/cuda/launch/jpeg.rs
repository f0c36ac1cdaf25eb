//! The table entries of `huffman.cu`, `idct.cu` and `ycbcr.cu`.

use super::Table;
use pasteup_kernels::{IDCT_BLOCKS, JpegJob, Kernel, MAP_PIXELS};

impl Table {
    /// Starts a new table.
    pub fn jpegs(&mut self, kernel: Kernel, jobs: &[JpegJob]) {
        self.clear();
        for &job in jobs {
            let blocks = match kernel {
                Kernel::Huffman => 1,
                Kernel::Idct => (job.blocks() as u32).div_ceil(IDCT_BLOCKS),
                _ => (job.output.height * job.output.width).div_ceil(MAP_PIXELS),
            };
            self.push_job(job, blocks);
        }
    }
}
