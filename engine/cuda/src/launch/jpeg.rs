//! The table entries of `huffman.cu`, `idct.cu`, `ycbcr.cu` and `jpeg_planes.cu`.

use super::{Table, image};
use pasteup_ir::primitive::JpegPlanes;
use pasteup_ir::tensor::TensorInfo;
use pasteup_kernels::{Image, JPEG_TILE, JpegJob, JpegPlanesJob, Kernel, YCBCR_ROWS};

impl Table {
    /// Starts a new table.
    pub fn jpegs(&mut self, kernel: Kernel, jobs: &[JpegJob]) {
        self.start(kernel);
        jobs.iter().for_each(|&job| self.jpeg(kernel, job));
    }

    fn jpeg(&mut self, kernel: Kernel, job: JpegJob) {
        let blocks = match kernel {
            Kernel::Huffman => 1,
            Kernel::Idct => job.planes().map(|blocks| blocks.div_ceil(kernel.threads())).sum(),
            _ => {
                (job.y % 2 + job.window_height).div_ceil(YCBCR_ROWS) * job.window_width.div_ceil(32)
            }
        };
        self.push_job(job, blocks);
    }

    pub(super) fn jpeg_planes(
        &mut self,
        planes: &JpegPlanes,
        (address, info): (u64, &TensorInfo),
        output: u64,
    ) {
        let (input, steps) = (image(address, info), bytemuck::cast(planes.steps()));
        let blocks = input.height.div_ceil(JPEG_TILE[0]) * input.width.div_ceil(JPEG_TILE[1]);
        self.push_job(JpegPlanesJob { input, output, steps }, blocks);
    }

    /// A job for the last of the decoder's kernels.
    pub(super) fn jpeg_pixels(&mut self, planes: u64, output: u64, info: &TensorInfo) {
        let Image { height, width, channels, row_stride, .. } = image(output, info);
        let [rows, columns] = JpegPlanes::mcus(info.extent()).map(|n| n as u32);
        let job = JpegJob {
            planes,
            output,
            row_step: row_stride as i32,
            column_step: channels as i32,
            channels,
            components: channels,
            luma_down: 2,
            luma_across: 2,
            height,
            width,
            rows,
            columns,
            window_height: height,
            window_width: width,
            ..JpegJob::default()
        };
        self.jpeg(Kernel::YCbCr, job);
    }
}
