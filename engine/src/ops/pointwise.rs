//! Operators that make each pixel from the same pixel of their input.

use super::{Picture, Planning};
use crate::error::Result;
use crate::primitive::Work;
use crate::primitive::compute::{Pixel, Tracer};
use crate::tensor::{DType, Extent, TensorInfo};

impl Planning<'_> {
    /// Changes each pixel of a picture, and converts it to `dtype`. The number of channels may change.
    pub fn pointwise(
        &mut self,
        from: &Picture,
        dtype: DType,
        change: impl for<'t> FnOnce(&'t Tracer, Pixel<'t>) -> Result<Pixel<'t>>,
    ) -> Result<Picture> {
        let (info, tracer) = (self.image_info(from.job)?, Tracer::default());
        let pixel = change(&tracer, tracer.input(from.job, info)?.here())?;
        let layout = info.layout.holding(pixel.len());
        let output =
            TensorInfo::image(dtype, layout, Extent { channels: pixel.len(), ..info.extent() });
        Ok(from.with_pixels(self.emit(Work::Compute(tracer.finish(&pixel, dtype)), output)?))
    }
}
