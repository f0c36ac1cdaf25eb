//! What can take the place of a value, and whether it fits there.

use crate::run::{Backend, Options, Pipeline};
use pasteup_codec::npy;
use pasteup_compiler::check::check_with;
use pasteup_compiler::graph::{Graph, Node, Value};
use pasteup_compiler::ops::{PlannedTensor, WireType};
use pasteup_compiler::plan::Substitute;
use pasteup_data::Storage;
use pasteup_ir::annotation::{Bounds, Transform};
use pasteup_ir::error::{Error, Result, fail};
use pasteup_ir::escape::Escape;
use pasteup_ir::file::File;
use pasteup_ir::plan::{Output, Plan};
use pasteup_ir::primitive::{Color, Decode, Device, Job, Map, Normalize, Primitive, Rect};
use pasteup_ir::tensor::{DType, Layout, Tensor, TensorInfo, ValueRange};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// What [`Debugger::replace`](super::Debugger::replace) puts in place of a value.
#[derive(Clone, Debug)]
pub enum Replacement {
    /// A tensor with the value's type and axes.
    Tensor(Tensor),
    /// An npy file with the value's type and axes, or an image, which is decoded to the value's type,
    /// channels and layout. It can also stand in for a reader's file.
    File(PathBuf),
    /// A formula as `Expression` takes it, in which `a` is the value. The type stays.
    Formula(String),
}

impl Replacement {
    /// The new value for each tensor in `old`, which is not empty. `ranges` has their value ranges.
    pub(super) async fn tensors(
        &self,
        old: &[Tensor],
        ranges: &[&ValueRange],
        storage: &dyn Storage,
    ) -> Result<Vec<Tensor>> {
        match self {
            Self::Tensor(tensor) => {
                let tensor = tensor.to_host()?;
                old.iter().map(|old| narrowed(tensor.clone(), old)).collect()
            }
            Self::Formula(formula) => evaluate(formula, old).await,
            Self::File(path) => {
                let file = read(storage, path).await?;
                let load = |(old, range): (&Tensor, &&ValueRange)| match file
                    .bytes
                    .starts_with(b"\x93NUMPY")
                {
                    true => narrowed(npy::read(&file.bytes)?, old),
                    false => decode(&file, old.info(), range),
                };
                old.iter()
                    .zip(ranges)
                    .map(load)
                    .collect::<Result<_>>()
                    .map_err(|error| error.in_file(path))
            }
        }
    }
}

/// Converts an F32 replacement for a BF16 value, because npy files store BF16 as F32.
fn narrowed(new: Tensor, old: &Tensor) -> Result<Tensor> {
    if (new.dtype(), old.dtype()) != (DType::F32, DType::BF16) {
        return Ok(new);
    }
    let info = TensorInfo { dtype: DType::BF16, ..new.info().clone() };
    Ok(Tensor::from_numbers(info, new.to_vec::<f32>()?.into_iter().map(f64::from)))
}

pub(super) async fn read(storage: &dyn Storage, path: &Path) -> Result<Arc<File>> {
    match storage.read(path, usize::MAX).await {
        Ok(bytes) => Ok(Arc::new(File { path: path.to_owned(), bytes: bytes.into() })),
        Err(cause) => fail!("cannot read {}: {cause}", path.escaped()),
    }
}

/// Applies a formula to each value, by running an Expression node on the CPU.
async fn evaluate(formula: &str, values: &[Tensor]) -> Result<Vec<Tensor>> {
    const NODE: &str = "formula";
    let dtype = values.first().map(|value| value.dtype().to_string()).unwrap_or_default();
    let node = Node::new("Expression").with("formula", formula).with("a", Value::wire("value"));
    let graph = Graph::new()
        .with_node("value", Node::new("Feed"))
        .with_node(NODE, node.with("dtype", Value::Name(dtype)))
        .with_output(NODE, NODE);
    let values = values.iter().map(Tensor::to_host).collect::<Result<Vec<_>>>()?;
    let options = Options::new().backend(Backend::Cpu).threads(1).batch_size(values.len());
    let options = options.feed("value", vec![values]);
    let problems = check_with(&graph, options.overrides()).problems;
    if let Some(problem) = problems.iter().find(|problem| problem.is_error()) {
        return Err(Error::invalid(format!("the formula is wrong: {}", problem.message)));
    }
    let mut pipeline = Pipeline::open(&graph, options).await?;
    let batch = pipeline.next_batch().await?.ok_or_else(|| Error::fault("a run has no batch"))?;
    Ok(batch.output(NODE)?.to_vec())
}

/// An image file as Decode would give it, with the type, channels and layout of `like`, and in `range`.
fn decode(file: &Arc<File>, like: &TensorInfo, range: &ValueRange) -> Result<Tensor> {
    let color = match (like.layout, like.extent().channels) {
        (Layout::Plain, _) => fail!("{like} is not an image; give an npy file"),
        (_, 1) => Color::Gray,
        (_, 3) => Color::Rgb,
        (_, 4) => Color::Rgba,
        _ => Color::Any,
    };
    let header = pasteup_codec::probe(&file.bytes)?;
    let extent = header.extent(color, true);
    let decode = Decode::whole(file.clone(), header, color, true);
    let ends = range.ends(extent.channels);
    let is_rescaled = ends.len() == extent.channels && range.white() != Some(like.dtype.white());
    let stretch = |&[black, white]: &[f64; 2]| Normalize {
        mean: 0.0,
        scale: (white - black) as f32,
        shift: black as f32,
    };
    let normalize = is_rescaled.then(|| ends.iter().map(stretch).collect());
    let lay_out = Map { normalize, ..Map::inside(0, [0; 2], extent.channels) };
    let decoded_type = if is_rescaled { DType::F32 } else { like.dtype };
    let job = |work, dtype, layout| {
        let output = TensorInfo::image(dtype, layout, extent);
        let device = Device::Cpu;
        output.check_size().map(|()| Job {
            range: Default::default(),
            work,
            output,
            device,
            node: 0,
            slot: 0,
            is_fused: false,
        })
    };
    let plan = Plan::new(
        vec![
            job(Primitive::Decode(decode), decoded_type, Layout::Hwc)?,
            job(Primitive::Map(lay_out), like.dtype, like.layout)?,
        ],
        Output::by_device(&[(Device::Cpu, 1)]),
        ["Decode".to_owned()].into(),
    );
    let decoded = pasteup_cpu::Executor::default().run_plan(&plan)?.concat().pop();
    decoded.ok_or_else(|| Error::fault("nothing was decoded"))
}

/// Checks `new` against the wire type that later nodes were checked with, and against the size that
/// the annotations assume.
pub(super) fn fit(
    new: Tensor,
    old: &TensorInfo,
    image: &PlannedTensor,
    carried: &WireType,
) -> Result<Substitute> {
    let given = new.info().clone();
    if given.dtype != old.dtype {
        fail!(
            "the value is {}, but the replacement is {}; convert it first",
            old.dtype,
            given.dtype
        );
    }
    let sides = carried.shape.iter().flatten().zip(&given.shape);
    let is_alike = given.shape.len() == old.shape.len()
        && [Layout::Plain, old.layout].contains(&given.layout)
        && sides
            .filter(|_| carried.layout.is_some())
            .all(|(side, &len)| side.is_none_or(|side| side == len));
    if !is_alike {
        let wanted = if carried.layout.is_some() && carried.shape.is_some() {
            carried.to_string()
        } else {
            old.to_string()
        };
        fail!("the nodes after it take {wanted}, but the replacement is {given}");
    }
    let new = new.with_layout(old.layout);
    let [from, to] = [old, new.info()].map(|info| Rect::whole(info.extent()));
    let annotations = match image.annotations.as_deref() {
        Some(annotations) if from != to => {
            if annotations.has_spatial_labels() {
                fail!(
                    "its boxes, masks or attached images belong to {}×{} pixels, but the replacement has {}×{}; give one of the same size",
                    from.height,
                    from.width,
                    to.height,
                    to.width
                );
            }
            let stretch = |to: usize, from: usize| to as f64 / from as f64;
            let scale =
                Transform::scale(stretch(to.width, from.width), stretch(to.height, from.height));
            Some(Arc::new(annotations.moved(&scale, Bounds::of_size(to.height, to.width))))
        }
        _ => image.annotations.clone(),
    };
    Ok(Substitute::Array(new, annotations))
}
