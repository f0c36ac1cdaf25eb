//! Operators that make each pixel from the same pixel of their input.

use super::{LowerContext, PlannedTensor};
use pasteup_ir::error::Result;
use pasteup_ir::primitive::Primitive;
use pasteup_ir::primitive::compute::{Pixel, Tracer};
use pasteup_ir::tensor::{DType, Extent, TensorInfo};

impl LowerContext<'_> {
    /// Changes each pixel of an image, and converts it to `dtype`. The number of channels may change.
    pub fn pointwise(
        &mut self,
        from: &PlannedTensor,
        dtype: DType,
        change: impl for<'t> FnOnce(&'t Tracer, Pixel<'t>) -> Result<Pixel<'t>>,
    ) -> Result<PlannedTensor> {
        let (info, tracer) = (self.image_info(from.job)?, Tracer::default());
        let pixel = change(&tracer, tracer.input(from.job, info)?.here())?;
        let layout = info.layout.holding(pixel.len());
        let output =
            TensorInfo::image(dtype, layout, Extent { channels: pixel.len(), ..info.extent() });
        Ok(from
            .with_pixels(self.emit(Primitive::PixelProgram(tracer.finish(&pixel, dtype)), output)?))
    }
}
