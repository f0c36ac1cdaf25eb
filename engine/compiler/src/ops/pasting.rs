//! What MultiPaste and the operators built on it share: from patches to pixels and annotations.

use super::{AnnotationLevel, LowerContext, PlannedTensor};
use pasteup_ir::annotation::{Annotations, Layer, PasteRecord, PatchRecord, Transform};
use pasteup_ir::error::{Result, fail};
use pasteup_ir::primitive::{Grid, JobId, Paste, PerChannel, Primitive, Rect};
use pasteup_ir::tensor::{DType, Extent, TensorInfo};
use smallvec::SmallVec;
use std::sync::Arc;

/// The most pastes on one canvas. The sweep's memory is quadratic in it.
const MAX_PASTES: usize = 4096;

pub fn too_many(pastes: usize) -> Option<String> {
    (pastes > MAX_PASTES).then(|| format!("{pastes} pastes are past the limit of {MAX_PASTES}"))
}

/// One paste as it was asked for; all pairs are `[y, x]`.
#[derive(Clone, Copy)]
pub struct Patch<'a> {
    pub source: &'a PlannedTensor,
    pub from: [i64; 2],
    pub size: [i64; 2],
    pub to: [i64; 2],
}

pub fn sides(extent: Extent) -> [i64; 2] {
    [extent.height as i64, extent.width as i64]
}

impl Patch<'_> {
    /// The part of the canvas that it covers once cut to its source and the canvas, if any.
    pub fn clip(&self, source: Extent, canvas: Extent) -> Option<Rect> {
        Rect::pasted(self.size, (self.from, sides(source)), (self.to, sides(canvas)))
    }

    /// What to add to a position in the source to get the canvas's.
    fn shift(&self) -> [i64; 2] {
        [0, 1].map(|axis| self.to[axis] - self.from[axis])
    }
}

/// The patches that reach the canvas, each with its part of it.
type Kept<'a> = [(&'a Patch<'a>, Rect)];

/// Pastes `patches` in order. `own` is the sample whose result this is.
pub fn emit(
    cx: &mut LowerContext<'_>,
    own: &PlannedTensor,
    patches: &[Patch<'_>],
    canvas: &TensorInfo,
    fill: PerChannel<f64>,
) -> Result<PlannedTensor> {
    if let Some(message) = too_many(patches.len()) {
        fail!("{message}");
    }
    canvas.check_size()?;
    let extent = canvas.extent();
    let mut kept: SmallVec<[_; 8]> = SmallVec::with_capacity(patches.len());
    for (index, patch) in patches.iter().enumerate() {
        let info = cx.image_info(patch.source.job)?;
        if info.extent().channels != extent.channels {
            fail!("paste {index} is from {info}, but the canvas has {} channels", extent.channels);
        }
        cx.require_alike(own, patch.source)?;
        kept.extend(patch.clip(info.extent(), extent).map(|rect| (patch, rect)));
    }
    let rects: SmallVec<[Rect; 8]> = kept.iter().map(|&(_, rect)| rect).collect();
    let grid = Grid::sweep(extent.height, extent.width, &rects);
    let annotations = annotate(cx, own, patches, &kept, &grid, extent)?;

    let inputs = kept.iter().map(|(patch, _)| patch.source.job).collect();
    let interleaved = TensorInfo::image(canvas.dtype, canvas.layout.interleaved(), extent);
    let pasted = emit_job(cx, inputs, &kept, 1, grid, fill, interleaved)?;
    Ok(PlannedTensor { job: cx.recast(pasted, canvas.dtype, canvas.layout)?, annotations })
}

fn emit_job(
    cx: &mut LowerContext<'_>,
    mut inputs: SmallVec<[JobId; 4]>,
    kept: &Kept<'_>,
    scale: usize,
    grid: Grid,
    fill: PerChannel<f64>,
    output: TensorInfo,
) -> Result<JobId> {
    make_alike(cx, &mut inputs, output.dtype)?;
    let shifts = kept
        .iter()
        .map(|(patch, _)| patch.shift().map(|side| (-side * scale as i64) as i32))
        .collect();
    cx.emit(Primitive::Paste(Paste { inputs, shifts, grid, fill }), output)
}

/// The primitive takes interleaved sources of one type. Converts those that aren't, each once.
fn make_alike(cx: &mut LowerContext<'_>, inputs: &mut [JobId], canvas: DType) -> Result<()> {
    let mixed = inputs.windows(2).any(|pair| cx.info(pair[0]).dtype != cx.info(pair[1]).dtype);
    for index in 0..inputs.len() {
        let (source, info) = (inputs[index], cx.info(inputs[index]));
        let dtype = if mixed { canvas } else { info.dtype };
        let alike = cx.recast(source, dtype, info.layout.interleaved())?;
        if alike != source {
            inputs.iter_mut().filter(|input| **input == source).for_each(|input| *input = alike);
        }
    }
    Ok(())
}

fn annotate(
    cx: &mut LowerContext<'_>,
    own: &PlannedTensor,
    patches: &[Patch<'_>],
    kept: &Kept<'_>,
    grid: &Grid,
    canvas: Extent,
) -> Result<Option<Arc<Annotations>>> {
    let mut annotated = [own]
        .into_iter()
        .chain(patches.iter().map(|patch| patch.source))
        .filter_map(|source| source.annotations.as_deref());
    let (unannotated, is_watched) =
        (Annotations::default(), cx.annotation_level == AnnotationLevel::Layout(cx.node));
    let Some(main) = annotated.next().or(is_watched.then_some(&unannotated)) else {
        return Ok(None);
    };
    let mut annotations = main.emptied();
    for (&(patch, rect), seen) in kept.iter().zip(grid.rects(kept.len())) {
        if let Some(source) = &patch.source.annotations {
            same_vocabulary(main, source)?;
            annotations.add_pasted(source, patch.shift(), rect, &seen);
        }
    }
    // Predictions map back to the sample's own image, if that is among the pastes.
    if let Some((patch, _)) = kept.iter().find(|(patch, _)| patch.source.job == own.job) {
        let [down, across] = patch.shift().map(|side| side as f64);
        annotations.origin.source_from_output =
            Transform::shift(-across, -down).then(&main.origin.source_from_output);
    }
    for layer in &main.layers {
        let output = cx.layer_output(layer, canvas);
        output.check_size()?;
        let inputs = kept
            .iter()
            .map(|(patch, _)| matching_layer(cx, layer, patch.source))
            .collect::<Result<_>>()?;
        let fill = smallvec::smallvec![layer.fill; output.extent().channels];
        let job =
            emit_job(cx, inputs, kept, layer.scale, grid.scaled(layer.scale as u32), fill, output)?;
        annotations.layers.push(Layer { job, ..layer.clone() });
    }
    if is_watched {
        // Only the layout inspector needs the instances of pastes that miss the canvas.
        for patch in patches
            .iter()
            .filter(|patch| patch.clip(cx.info(patch.source.job).extent(), canvas).is_none())
        {
            if let Some(source) = &patch.source.annotations {
                annotations.add_pasted(source, patch.shift(), Rect::default(), &[]);
            }
        }
        let record = |patch: &Patch<'_>| {
            let (Patch { from, size, to, .. }, source) = (*patch, patch.source.job);
            PatchRecord {
                source,
                slot: cx.jobs[source].slot,
                from,
                size,
                to,
                kept: patch.clip(cx.info(source).extent(), canvas),
            }
        };
        annotations.paste = Some(Arc::new(PasteRecord {
            patches: patches.iter().map(record).collect(),
            grid: grid.clone(),
        }));
    }
    Ok(Some(Arc::new(annotations)))
}

/// Fails if `other` has instances whose class numbers mean something else. Regions are checked only
/// by `class_weights`, as a folder of backgrounds has a class too.
pub fn same_vocabulary(main: &Annotations, other: &Annotations) -> Result<()> {
    if !other.instances.is_empty() && !main.shares_vocabulary(other) {
        fail!(
            "the images come from data sets with different classes or keypoints, so their labels \
             can't be mixed; give their readers the same `classes`"
        );
    }
    Ok(())
}

/// The attached image of `source` with the name, scale, type and channels of `layer`.
pub fn matching_layer(
    cx: &LowerContext<'_>,
    layer: &Layer,
    source: &PlannedTensor,
) -> Result<JobId> {
    let form = |layer: &Layer| (cx.info(layer.job).dtype, cx.info(layer.job).extent().channels);
    let mut layers = source.annotations.iter().flat_map(|annotations| &annotations.layers);
    match layers
        .find(|own| own.name == layer.name && own.scale == layer.scale && form(own) == form(layer))
    {
        Some(twin) => Ok(twin.job),
        None => fail!(
            "one of the images lacks `{}`, or has it at another scale or in another type; attach it to all of them alike",
            layer.name
        ),
    }
}
