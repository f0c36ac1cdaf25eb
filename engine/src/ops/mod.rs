//! The operators. Each is one file: a schema, a static check, and a lowering to primitives.

pub(crate) mod annotate;
mod arrays;
pub(crate) mod attach;
mod axes;
mod cast;
mod checking;
mod choosing;
mod class_folders;
mod class_list;
mod coco_reader;
pub mod code;
mod color;
mod constant;
mod copy_paste;
mod crop;
mod crop_mirror_normalize;
mod cut_mix;
pub(crate) mod decode;
mod distort;
mod drawn;
mod erase;
mod feed;
mod file_reader;
mod filter;
mod filter_instances;
mod flip;
mod formula;
pub(crate) mod job_list;
mod letterbox;
pub(crate) mod masks;
mod mix_up;
mod mosaic;
mod multi_paste;
mod named_files;
mod numpy_reader;
mod pad;
pub(crate) mod partners;
mod pasting;
mod perspective;
mod picture;
mod planning;
mod pointwise;
mod policy;
mod random;
mod random_affine;
mod random_bbox_crop;
mod random_resized_crop;
pub(crate) mod ranges;
mod resampling;
mod resize;
mod rotate;
mod sample_info;
mod starter;
mod targets;
mod voc_reader;
mod warp_affine;
mod warping;
mod web_dataset_reader;
mod weighting;
mod wire_type;
mod yolo_reader;

pub(crate) use arrays::whole::needs_values;
pub(crate) use checking::{Checking, Fault};
pub(crate) use picture::Picture;
pub use planning::Watch;
pub(crate) use planning::{Datum, Planning, Sample, Supply};
pub use starter::wired_starter;
pub(crate) use targets::has_one_shape;
pub use wire_type::WireType;
pub(crate) use wire_type::clash;

use crate::argument::Arguments;
use crate::error::Result;
use crate::io::{Dataset, Pending, Storage};
use crate::schema::{Arity, Carries, Param, Port, Schema};
use smallvec::SmallVec;

/// One value for each of an operator's ports.
pub(crate) type Ports<T> = SmallVec<[T; 2]>;

/// Lists a reader's samples.
pub(crate) type Open = for<'a> fn(&'a Arguments, &'a dyn Storage) -> Pending<'a, Result<Dataset>>;

/// What the planner must know about an operator, besides how to lower it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Role {
    Reader(Open),
    /// Hands on tensors that the calling program supplies.
    Fed,
    /// Finishes its work while planning, unless it draws an image of noise.
    Host,
    /// Makes each sample's pixels from that sample alone.
    Pixels,
    /// Makes pixels from other samples of the batch too.
    Mixer,
    /// Hands on one of its inputs.
    Chooser,
    /// Calls the user's function, once an earlier stage has made its inputs.
    Function(code::calling::Flavour),
    /// Makes pixels with the user's own source, on a GPU.
    Kernel,
}

impl Role {
    pub fn takes_pixels(self) -> bool {
        matches!(self, Self::Pixels | Self::Mixer | Self::Function(_) | Self::Kernel)
    }
}

#[derive(Debug)]
pub(crate) struct Operator {
    pub schema: Schema,
    pub role: Role,
    /// Finds what the ports carry, or a mistake that the schema alone can't see.
    pub check: fn(&Checking<'_>) -> Result<Ports<WireType>, Fault>,
    /// Makes one sample's draws and emits its jobs.
    pub plan: fn(&mut Planning<'_>) -> Result<Ports<Datum>>,
}

static OPERATORS: &[&Operator] = &[
    &file_reader::FILE_READER,
    &coco_reader::COCO_READER,
    &yolo_reader::YOLO_READER,
    &voc_reader::VOC_READER,
    &web_dataset_reader::WEB_DATASET_READER,
    &numpy_reader::NUMPY_READER,
    &decode::DECODE,
    &resize::RESIZE,
    &random_resized_crop::RANDOM_RESIZED_CROP,
    &crop::CROP,
    &arrays::slice::SLICE,
    &flip::FLIP,
    &pad::PAD,
    &letterbox::LETTERBOX,
    &rotate::ROTATE,
    &warp_affine::WARP_AFFINE,
    &random_affine::RANDOM_AFFINE,
    &perspective::PERSPECTIVE,
    &distort::elastic_transform::ELASTIC_TRANSFORM,
    &distort::grid_distortion::GRID_DISTORTION,
    &multi_paste::MULTI_PASTE,
    &mosaic::MOSAIC,
    &cut_mix::CUT_MIX,
    &mix_up::MIX_UP,
    &copy_paste::COPY_PASTE,
    &random_bbox_crop::RANDOM_BBOX_CROP,
    &attach::ATTACH,
    &filter_instances::FILTER_INSTANCES,
    &targets::TARGETS,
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
    &choosing::ONE_OF,
    &choosing::SELECT,
    &policy::rand_augment::RAND_AUGMENT,
    &policy::trivial_augment::TRIVIAL_AUGMENT,
    &policy::auto_augment::AUTO_AUGMENT,
    &cast::CAST,
    &crop_mirror_normalize::CROP_MIRROR_NORMALIZE,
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
    &sample_info::SAMPLE_INFO,
    &constant::CONSTANT,
    &random::UNIFORM,
    &random::NORMAL,
    &random::BETA,
    &random::COIN_FLIP,
    &random::CHOICE,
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

pub(crate) fn operator(name: &str) -> Option<&'static Operator> {
    OPERATORS.iter().copied().find(|operator| operator.schema.name == name)
}

pub(crate) use feed::FEED;

const IMAGE_INPUT: Param = Param::input("input", Carries::Image).about("The image.").required();

const IMAGE_PORT: &[Port] =
    &[Port { name: "image", summary: "The result.", carries: Carries::Image }];

const DTYPE: Param = Param::dtype().about("The type to give, if not the input's.").advanced();

/// A colour.
const fn fill(name: &'static str) -> Param {
    let list = Param::float(name).arity(Arity::List).default("0").fill();
    list.about("The value to fill with: one, or one a channel.")
}

/// The check of an operator that keeps its image's size and channels, and its type but for `dtype`.
fn check_same(cx: &Checking<'_>) -> Result<Ports<WireType>, Fault> {
    let input = cx.input();
    Ok(one(WireType { dtype: cx.args.dtype().or(input.dtype), early: false, ..input }))
}

fn one<T>(value: T) -> Ports<T> {
    std::iter::once(value).collect()
}
