//! The table entries of `huffman.cu`, `idct.cu` and `ycbcr.cu`.

use super::Table;
use pasteup_kernels::{JpegJob, Kernel, YCBCR_ROWS};

impl Table {
    /// Starts a new table.
    pub fn jpegs(&mut self, kernel: Kernel, jobs: &[JpegJob]) {
        self.clear();
        for &job in jobs {
            let blocks = match kernel {
                Kernel::Huffman => 1,
                Kernel::Idct => job.planes().map(|blocks| blocks.div_ceil(kernel.threads())).sum(),
                _ => {
                    (job.y % 2 + job.window_height).div_ceil(YCBCR_ROWS)
                        * job.window_width.div_ceil(32)
                }
            };
            self.push_job(job, blocks);
        }
    }
}
