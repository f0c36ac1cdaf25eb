//! The paste workloads: MultiPaste alone, on noise that already sits where the work runs.

use pasteup_compiler::graph::{Graph, Node, Value};
use pasteup_ir::error::{Error, Result};
use pasteup_ir::random::{Key, Stream};
use pasteup_ir::tensor::{DType, Extent, Layout, Tensor, TensorInfo};
use pasteup_runtime::run::{Backend, Options, Pipeline};
use rayon::prelude::*;
use std::array::from_fn;

/// The height and width of the sources and the canvas.
pub const SIDE: usize = 640;
const BATCH_SIZE: usize = 256;
/// A batch of this size is 1.3 GB, and several are alive at once.
const MAX_BATCH_SIZE: usize = 1024;
const IMAGE_BATCHES: u32 = 2;
pub const LAYOUT_BATCHES: u32 = 8;

/// The arguments of MultiPaste that are fed, each by a node of the same name.
pub const LAYOUT: [&str; 4] = ["in_ids", "in_anchors", "shapes", "out_anchors"];

#[derive(Clone, Copy)]
pub enum Pattern {
    /// Four images that meet at a random point of the middle half of a canvas with this side.
    Quadrants(usize),
    /// 64 overlapping patches, 32 to 255 pixels a side.
    Scattered,
}

struct Patch {
    in_anchor: [usize; 2],
    shape: [usize; 2],
    out_anchor: [usize; 2],
}

impl Pattern {
    fn patches(self, random: &mut Stream) -> Vec<Patch> {
        match self {
            Self::Quadrants(canvas) => {
                let centre = from_fn(|_| canvas / 4 + random.below(canvas / 2));
                let sides = [[true, true], [true, false], [false, true], [false, false]];
                sides.map(|before| quadrant(canvas, centre, before)).into()
            }
            Self::Scattered => (0..64).map(|_| scattered_patch(random)).collect(),
        }
    }
}

/// `before` says, for each axis, whether the quadrant ends at the centre or starts there.
fn quadrant(canvas: usize, centre: [usize; 2], before: [bool; 2]) -> Patch {
    let room = |axis: usize| if before[axis] { centre[axis] } else { canvas - centre[axis] };
    let shape: [usize; 2] = from_fn(|axis| room(axis).min(SIDE));
    Patch {
        in_anchor: from_fn(|axis| if before[axis] { SIDE - shape[axis] } else { 0 }),
        shape,
        out_anchor: from_fn(|axis| centre[axis] - if before[axis] { shape[axis] } else { 0 }),
    }
}

fn scattered_patch(random: &mut Stream) -> Patch {
    let shape = from_fn(|_| 32 + random.below(224));
    let mut anchor = || shape.map(|length| random.below(SIDE - length));
    Patch { in_anchor: anchor(), shape, out_anchor: anchor() }
}

/// The paste graph without its node `images`, which [`feed_images`] adds.
pub fn graph() -> Graph {
    let mut graph = Graph::new().with_batch_size(BATCH_SIZE);
    let mut paste = Node::new("MultiPaste")
        .with("input", Value::wire("images"))
        .with("output_size", [SIDE, SIDE]);
    for name in LAYOUT {
        graph = graph.with_node(name, Node::new("Feed"));
        paste = paste.with(name, Value::wire(name));
    }
    graph.with_node("paste", paste).with_output("images", "paste")
}

/// Makes the images, and adds the node that feeds them.
pub fn feed_images(graph: Graph, options: Options, batch_size: usize) -> Result<(Graph, Options)> {
    check_batch_size(batch_size)?;
    let noise = (0..IMAGE_BATCHES).map(|batch| {
        (0..batch_size).into_par_iter().map(|slot| noise(stream("noise", batch, slot))).collect()
    });
    let (feed, images) = make_resident(noise.collect(), options.clone())?;
    Ok((graph.with_node("images", feed), options.feed("images", images)))
}

pub fn check_batch_size(batch_size: usize) -> Result<()> {
    if !(1..=MAX_BATCH_SIZE).contains(&batch_size) {
        return Err(Error::invalid(format!(
            "the batch size is {batch_size}; this workload takes 1 to {MAX_BATCH_SIZE}"
        )));
    }
    Ok(())
}

/// Feeds the nodes named in [`LAYOUT`].
pub fn feed_layouts(mut options: Options, pattern: Pattern, batch_size: usize) -> Result<Options> {
    check_batch_size(batch_size)?;
    let layouts = (0..LAYOUT_BATCHES).map(|batch| {
        (0..batch_size).map(move |slot| layout(pattern, batch_size, stream("layout", batch, slot)))
    });
    let layouts: Vec<Vec<[Tensor; 4]>> = layouts.map(Iterator::collect).collect();
    for (part, name) in LAYOUT.into_iter().enumerate() {
        let pick = |batch: &Vec<[Tensor; 4]>| batch.iter().map(|all| all[part].clone()).collect();
        options = options.feed(name, layouts.iter().map(pick).collect());
    }
    Ok(options)
}

pub fn stream(purpose: &str, batch: u32, slot: usize) -> Stream {
    Stream::new(Key::new(0).name(purpose), batch, slot as u64)
}

fn noise(mut random: Stream) -> Tensor {
    let extent = Extent { height: SIDE, width: SIDE, channels: 3 };
    let info = TensorInfo::image(DType::U8, Layout::Hwc, extent);
    let mut bytes = vec![0; info.byte_len()];
    bytes.as_chunks_mut().0.fill_with(|| random.below(usize::MAX).to_le_bytes());
    Tensor::from_vec(info, bytes)
}

/// One sample's tensors, in the order of [`LAYOUT`].
fn layout(pattern: Pattern, batch_size: usize, mut random: Stream) -> [Tensor; 4] {
    let patches = pattern.patches(&mut random);
    let ids = patches.iter().map(|_| random.below(batch_size) as i32).collect();
    let pairs = |pair: fn(&Patch) -> [usize; 2]| {
        let values = patches.iter().flat_map(pair).map(|value| value as i32).collect();
        Tensor::from_vec(TensorInfo::plain(DType::I32, &[patches.len(), 2]), values)
    };
    [
        Tensor::from_vec(TensorInfo::plain(DType::I32, &[patches.len()]), ids),
        pairs(|patch| patch.in_anchor),
        pairs(|patch| patch.shape),
        pairs(|patch| patch.out_anchor),
    ]
}

/// Uploads the images if the run will use a GPU. Returns a Feed node for them, and the images.
pub fn make_resident(
    images: Vec<Vec<Tensor>>,
    options: Options,
) -> Result<(Node, Vec<Vec<Tensor>>)> {
    let on_gpu = Node::new("Feed").with("device", Value::name("Gpu"));
    let graph = Graph::new()
        .with_batch_size(BATCH_SIZE)
        .with_node("images", on_gpu.clone())
        .with_output("images", "images");
    let options = options.feed("images", images.clone()).batches(images.len() as u64);
    let upload = Pipeline::new(&graph, options)?;
    if upload.backend() == Backend::Cpu {
        return Ok((Node::new("Feed"), images));
    }
    let uploaded = upload.map(|batch| Ok(batch?.output("images")?.to_vec()));
    Ok((on_gpu, uploaded.collect::<Result<_>>()?))
}
