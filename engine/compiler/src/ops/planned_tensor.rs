//! Images with their annotations. An operator states a transform once, here, and both follow it.

use super::{LowerContext, PortValue};
use pasteup_ir::annotation::{Annotations, Bounds, Layer, Transform};
use pasteup_ir::error::Result;
use pasteup_ir::primitive::{
    Axis, Filter, JobId, Map, PerChannel, Primitive, Rect, Resample, Warp,
};
use pasteup_ir::tensor::{DType, Extent, Layout, TensorInfo};
use std::sync::Arc;

/// An array on a wire.
#[derive(Clone, Debug)]
pub struct PlannedTensor {
    pub job: JobId,
    /// `None` unless a reader made the image and something in the run looks at annotations.
    pub annotations: Option<Arc<Annotations>>,
}

impl PlannedTensor {
    /// The same annotations on another job, whose image has the same geometry.
    pub fn with_pixels(&self, job: JobId) -> Self {
        Self { job, annotations: self.annotations.clone() }
    }
}

impl From<PlannedTensor> for PortValue {
    fn from(image: PlannedTensor) -> Self {
        Self::Array(image)
    }
}

impl LowerContext<'_> {
    /// The type and shape of a layer once its image has the extent `size`.
    pub fn layer_output(&self, layer: &Layer, size: Extent) -> TensorInfo {
        let info = self.info(layer.job);
        let (height, width) = (size.height * layer.scale, size.width * layer.scale);
        TensorInfo::image(info.dtype, info.layout, Extent { height, width, ..info.extent() })
    }

    /// Gives `job`, which is `from` transformed, the transformed annotations. `move_layer` builds
    /// the matching primitive for each attached image, given that one's output.
    pub fn follow(
        &mut self,
        from: &PlannedTensor,
        job: JobId,
        output_from_input: &Transform,
        move_layer: impl Fn(&Layer, &TensorInfo) -> Primitive,
    ) -> Result<PlannedTensor> {
        let Some(annotations) = &from.annotations else { return Ok(from.with_pixels(job)) };
        let size = self.info(job).extent();
        let stays = *output_from_input == Transform::default()
            && Rect::whole(size) == Rect::whole(self.info(from.job).extent());
        if stays && !annotations.keeps_losses {
            return Ok(from.with_pixels(job));
        }
        let mut moved =
            annotations.moved(output_from_input, Bounds::of_size(size.height, size.width));
        for layer in &annotations.layers {
            let output = self.layer_output(layer, size);
            moved.layers.push(Layer {
                job: self.emit(move_layer(layer, &output), output)?,
                ..layer.clone()
            });
        }
        Ok(PlannedTensor { job, annotations: Some(Arc::new(moved)) })
    }

    /// Crops, pads and mirrors. `map.input` is the image's job.
    pub fn window(
        &mut self,
        from: &PlannedTensor,
        map: Map,
        output: TensorInfo,
    ) -> Result<PlannedTensor> {
        let (Map { anchor, mirror, .. }, size) = (&map, output.extent());
        let (anchor, mirror) = (*anchor, *mirror);
        let stays = anchor == [0; 2]
            && mirror == [false; 2]
            && Rect::whole(size) == Rect::whole(self.info(from.job).extent());
        let job = self.emit(Primitive::Map(map), output)?;
        if stays {
            return Ok(from.with_pixels(job));
        }
        let shift = Transform::shift(-anchor[1] as f64, -anchor[0] as f64);
        self.follow(
            from,
            job,
            &shift.then(&Transform::mirror(mirror, size.height, size.width)),
            |layer, output| {
                let anchor = anchor.map(|side| side * layer.scale as i64);
                let fill = smallvec::smallvec![layer.fill; output.extent().channels];
                Primitive::Map(Map { input: layer.job, anchor, mirror, normalize: None, fill })
            },
        )
    }

    /// Cuts out a part that lies inside the image.
    pub fn crop(
        &mut self,
        from: &PlannedTensor,
        part: Rect,
        dtype: DType,
    ) -> Result<PlannedTensor> {
        let info = self.info(from.job);
        let size = Extent { height: part.height, width: part.width, ..info.extent() };
        let map = Map::inside(from.job, [part.y as i64, part.x as i64], size.channels);
        self.window(from, map, TensorInfo::image(dtype, info.layout, size))
    }

    /// Mirrors `[vertically, horizontally]`, into any layout.
    pub fn mirror(
        &mut self,
        from: &PlannedTensor,
        mirror: [bool; 2],
        layout: Layout,
    ) -> Result<PlannedTensor> {
        let (dtype, size) = (self.info(from.job).dtype, self.info(from.job).extent());
        if mirror == [false; 2] {
            return Ok(from.with_pixels(self.recast(from.job, dtype, layout)?));
        }
        let map = Map { mirror, ..Map::inside(from.job, [0; 2], size.channels) };
        self.window(from, map, TensorInfo::image(dtype, layout, size))
    }

    /// Resamples a window along `[vertical, horizontal]` to `[height, width]`. The result is interleaved.
    pub fn resample(
        &mut self,
        from: &PlannedTensor,
        window: Rect,
        [vertical, horizontal]: [Axis; 2],
        [height, width]: [usize; 2],
        dtype: DType,
    ) -> Result<PlannedTensor> {
        let info = self.info(from.job).clone();
        let (layout, size) = (info.layout.interleaved(), Extent { height, width, ..info.extent() });
        // Checks the size of the first pass's result, which has the window's rows and is F32 at
        // most.
        TensorInfo::image(DType::F32, Layout::Hwc, Extent { height: window.height, ..size })
            .check_size()?;
        let input = self.recast(from.job, info.dtype, layout)?;
        let job = self.emit(
            Primitive::Resample(Resample { input, window, vertical, horizontal }),
            TensorInfo::image(dtype, layout, size),
        )?;
        let shift = Transform::shift(
            -(window.x as f64 + horizontal.start),
            -(window.y as f64 + vertical.start),
        );
        let transform = shift.then(&Transform::scale(1.0 / horizontal.step, 1.0 / vertical.step));
        self.follow(from, job, &transform, |layer, _| {
            let [y, x, height, width] =
                [window.y, window.x, window.height, window.width].map(|n| n * layer.scale);
            let [vertical, horizontal] = [vertical, horizontal].map(|axis| Axis {
                filter: layer.filter,
                start: axis.start * layer.scale as f64,
                ..axis
            });
            Primitive::Resample(Resample {
                input: layer.job,
                window: Rect { y, x, height, width },
                vertical,
                horizontal,
            })
        })
    }

    /// Warps an interleaved image onto a canvas of `[height, width]`. Without `fill` the image
    /// repeats its edge, but layers always use their own fill.
    pub fn warp(
        &mut self,
        from: &PlannedTensor,
        output_from_input: &Transform,
        [height, width]: [usize; 2],
        filter: Filter,
        fill: Option<PerChannel<f64>>,
    ) -> Result<PlannedTensor> {
        let (info, back) = (self.info(from.job), output_from_input.inverse());
        let output =
            TensorInfo::image(info.dtype, info.layout, Extent { height, width, ..info.extent() });
        let warp = Warp { input: from.job, source_from_output: back.0, filter, fill };
        let job = self.emit(Primitive::Warp(warp), output)?;
        self.follow_warp(from, job, output_from_input)
    }

    /// As [`Self::follow`], with the attached images warped.
    pub fn follow_warp(
        &mut self,
        from: &PlannedTensor,
        job: JobId,
        output_from_input: &Transform,
    ) -> Result<PlannedTensor> {
        let back = output_from_input.inverse();
        self.follow(from, job, output_from_input, |layer, output| {
            let finer = Transform::scale(layer.scale as f64, layer.scale as f64);
            Primitive::Warp(Warp {
                input: layer.job,
                source_from_output: finer.inverse().then(&back).then(&finer).0,
                filter: if layer.filter == Filter::Nearest {
                    Filter::Nearest
                } else {
                    Filter::Linear
                },
                fill: Some(smallvec::smallvec![layer.fill; output.extent().channels]),
            })
        })
    }
}
