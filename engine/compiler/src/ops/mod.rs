//! The operators. Each is one file: a schema, a static check, and a lowering to primitives.

pub mod annotate;
mod arrays;
mod axes;
mod branching;
mod check_context;
pub mod code;
mod color;
mod distort;
mod drawn;
mod erase;
mod filter;
mod formula;
pub(crate) mod geometry;
pub(crate) mod job_list;
pub(crate) mod labels;
mod lower_context;
pub(crate) mod mixing;
pub(crate) mod numbers;
pub mod partners;
mod pasting;
mod planned_tensor;
mod pointwise;
mod policy;
pub mod ranges;
pub mod readers;
mod resampling;
mod warping;
mod wire_type;

pub use arrays::cast::CAST;
pub use arrays::whole::needs_values;
pub use check_context::{CheckContext, CheckError};
pub use geometry::crop_mirror_normalize::CROP_MIRROR_NORMALIZE;
pub use geometry::resize::RESIZE;
pub use labels::attach::ATTACH;
pub use labels::random_bbox_crop::RANDOM_BBOX_CROP;
pub use labels::targets::{TARGETS, has_one_shape};
pub use lower_context::{AnnotationLevel, LowerContext, PortValue, Sample, Supply};
pub use mixing::copy_paste::COPY_PASTE;
pub use planned_tensor::PlannedTensor;
pub use readers::cache::CACHE;
pub use readers::decode::DECODE;
pub use wire_type::{WireType, clash};

use crate::argument::Arguments;
use crate::schema::{Arity, Carries, Param, Port, Schema};
use pasteup_data::{Dataset, Storage};
use pasteup_ir::error::Result;
use pasteup_ir::parallel::Pending;
use smallvec::SmallVec;

/// One value for each of an operator's ports.
pub type Ports<T> = SmallVec<[T; 2]>;

/// Lists a reader's samples.
pub type Open = for<'a> fn(&'a Arguments, &'a dyn Storage) -> Pending<'a, Result<Dataset>>;

/// What the planner must know about an operator, besides how to lower it.
#[derive(Clone, Copy, Debug)]
pub enum Role {
    Reader(Open),
    /// Passes on tensors that the calling program supplies.
    Fed,
    /// Computes its result while planning, except for a noise image, which a back end generates.
    Host,
    /// Makes each sample's pixels from that sample alone.
    Pixels,
    /// Makes pixels from other samples of the batch too.
    Mixer,
    /// Passes on one of its inputs.
    Chooser,
    /// Calls the user's function, once an earlier stage has made its inputs.
    Function(code::calling::FunctionKind),
    /// Runs a user-written kernel on a GPU.
    Kernel,
}

impl Role {
    pub fn takes_pixels(self) -> bool {
        matches!(self, Self::Pixels | Self::Mixer | Self::Function(_) | Self::Kernel)
    }
}

#[derive(Debug)]
pub struct Operator {
    pub schema: Schema,
    pub role: Role,
    /// Infers the ports' types, or finds an error that the schema alone can't catch.
    pub check: fn(&CheckContext<'_>) -> Result<Ports<WireType>, CheckError>,
    /// Makes one sample's draws and emits its jobs.
    pub plan: fn(&mut LowerContext<'_>) -> Result<Ports<PortValue>>,
}

static OPERATORS: &[&Operator] = &[
    &readers::file_reader::FILE_READER,
    &readers::coco_reader::COCO_READER,
    &readers::yolo_reader::YOLO_READER,
    &readers::voc_reader::VOC_READER,
    &readers::web_dataset_reader::WEB_DATASET_READER,
    &readers::numpy_reader::NUMPY_READER,
    &readers::decode::DECODE,
    &readers::cache::CACHE,
    &geometry::resize::RESIZE,
    &geometry::random_resized_crop::RANDOM_RESIZED_CROP,
    &geometry::crop::CROP,
    &arrays::slice::SLICE,
    &geometry::flip::FLIP,
    &geometry::pad::PAD,
    &geometry::letterbox::LETTERBOX,
    &geometry::rotate::ROTATE,
    &geometry::warp_affine::WARP_AFFINE,
    &geometry::random_affine::RANDOM_AFFINE,
    &geometry::perspective::PERSPECTIVE,
    &distort::elastic_transform::ELASTIC_TRANSFORM,
    &distort::grid_distortion::GRID_DISTORTION,
    &mixing::multi_paste::MULTI_PASTE,
    &mixing::mosaic::MOSAIC,
    &mixing::cut_mix::CUT_MIX,
    &mixing::mix_up::MIX_UP,
    &mixing::copy_paste::COPY_PASTE,
    &labels::random_bbox_crop::RANDOM_BBOX_CROP,
    &labels::attach::ATTACH,
    &labels::filter_instances::FILTER_INSTANCES,
    &labels::targets::TARGETS,
    &color::color_twist::COLOR_TWIST,
    &color::hsv::HSV,
    &color::hsv_gains::HSV_GAINS,
    &color::color_jitter::COLOR_JITTER,
    &color::brightness_contrast::BRIGHTNESS_CONTRAST,
    &color::gamma::GAMMA,
    &color::grayscale::GRAYSCALE,
    &color::color_space::COLOR_SPACE_CONVERSION,
    &color::channels::SELECT_CHANNELS,
    &color::channels::RANDOM_CHANNEL_PERMUTATION,
    &color::lookup_table::LOOKUP_TABLE,
    &color::invert::INVERT,
    &color::posterize::POSTERIZE,
    &color::solarize::SOLARIZE,
    &color::auto_contrast::AUTO_CONTRAST,
    &color::equalize::EQUALIZE,
    &color::clahe::CLAHE,
    &filter::gaussian_blur::GAUSSIAN_BLUR,
    &filter::motion_blur::MOTION_BLUR,
    &filter::median_blur::MEDIAN_BLUR,
    &filter::sharpness::SHARPNESS,
    &filter::custom::FILTER,
    &filter::gaussian_noise::GAUSSIAN_NOISE,
    &filter::shot_noise::SHOT_NOISE,
    &filter::salt_and_pepper::SALT_AND_PEPPER_NOISE,
    &filter::jpeg::JPEG_COMPRESSION_DISTORTION,
    &erase::regions::ERASE,
    &erase::random_erasing::RANDOM_ERASING,
    &erase::grid_mask::GRID_MASK,
    &erase::coarse_dropout::COARSE_DROPOUT,
    &branching::ONE_OF,
    &branching::SELECT,
    &policy::rand_augment::RAND_AUGMENT,
    &policy::trivial_augment::TRIVIAL_AUGMENT,
    &policy::auto_augment::AUTO_AUGMENT,
    &arrays::cast::CAST,
    &geometry::crop_mirror_normalize::CROP_MIRROR_NORMALIZE,
    &arrays::normalize::NORMALIZE,
    &arrays::transpose::TRANSPOSE,
    &arrays::reshape::RESHAPE,
    &arrays::join::CAT,
    &arrays::join::STACK,
    &arrays::expression::EXPRESSION,
    &arrays::statistics::MEAN,
    &arrays::statistics::STD_DEV,
    &arrays::statistics::MIN,
    &arrays::statistics::MAX,
    &numbers::sample_info::SAMPLE_INFO,
    &numbers::constant::CONSTANT,
    &numbers::random::UNIFORM,
    &numbers::random::NORMAL,
    &numbers::random::BETA,
    &numbers::random::COIN_FLIP,
    &numbers::random::CHOICE,
    &code::function::PYTHON_FUNCTION,
    &code::function::TORCH_PYTHON_FUNCTION,
    &code::function::DL_TENSOR_PYTHON_FUNCTION,
    &code::source::EXTERNAL_SOURCE,
    &code::kernel::CUDA_KERNEL,
    &code::kernel::WGSL_KERNEL,
];

/// Every operator that a graph can use.
pub fn schemas() -> impl Iterator<Item = &'static Schema> {
    OPERATORS.iter().map(|operator| &operator.schema)
}

pub fn schema(name: &str) -> Option<&'static Schema> {
    operator(name).map(|operator| &operator.schema)
}

pub fn operator(name: &str) -> Option<&'static Operator> {
    OPERATORS.iter().copied().find(|operator| operator.schema.name == name)
}

pub use readers::feed::FEED;

const IMAGE_INPUT: Param = Param::input("input", Carries::Image).about("The image.").required();

const IMAGE_PORT: &[Port] =
    &[Port { name: "image", summary: "The result.", carries: Carries::Image }];

const DTYPE: Param = Param::dtype().about("The type to give, if not the input's.").advanced();

/// A fill colour argument, with one value or one per channel.
const fn fill(name: &'static str) -> Param {
    let list = Param::float(name).arity(Arity::List).default("0").fill();
    list.about("The value to fill with: one, or one a channel.")
}

/// The check of an operator that keeps its input's shape, and its type unless `dtype` is given.
fn check_same(cx: &CheckContext<'_>) -> Result<Ports<WireType>, CheckError> {
    let input = cx.input();
    Ok(one(WireType { dtype: cx.args.dtype().or(input.dtype), early: false, ..input }))
}

fn one<T>(value: T) -> Ports<T> {
    std::iter::once(value).collect()
}

impl Operator {
    /// Whether this is the same static as `other`, such as [`TARGETS`].
    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}
