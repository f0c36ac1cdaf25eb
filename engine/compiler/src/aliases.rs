//! What other libraries call our operators.
//!
//! A name leads to a node that does what the name does there, with that library's defaults where it
//! has any. The names are those of DALI 2.4, torchvision 0.29, timm 1.0 and Albumentations 2.0.

use crate::graph::{Graph, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Library {
    Dali,
    Torchvision,
    Timm,
    Albumentations,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counterpart {
    /// The operator itself, with whatever arguments a new node has.
    Operator,
    /// This node, as RON and without its wires.
    Preset(&'static str),
    /// No single node does it. The text follows "Use", and says what does.
    Recipe(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub struct Alias {
    pub library: Library,
    pub name: &'static str,
    /// For a recipe, the operator that has the main part in it.
    pub operator: &'static str,
    pub counterpart: Counterpart,
}

impl Library {
    pub const ALL: [Self; 4] = [Self::Dali, Self::Torchvision, Self::Timm, Self::Albumentations];

    fn rows(self) -> &'static [Row] {
        match self {
            Self::Dali => DALI,
            Self::Torchvision => TORCHVISION,
            Self::Timm => TIMM,
            Self::Albumentations => ALBUMENTATIONS,
        }
    }
}

impl std::fmt::Display for Library {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Dali => "DALI",
            Self::Torchvision => "torchvision",
            Self::Timm => "timm",
            Self::Albumentations => "Albumentations",
        })
    }
}

impl Alias {
    pub fn preset(&self) -> Option<Node> {
        let Counterpart::Preset(node) = self.counterpart else { return None };
        let graph = format!(r#"Graph(version: 1, nodes: {{"x": {node}}}, outputs: {{}})"#);
        graph.parse::<Graph>().ok()?.nodes.shift_remove("x")
    }

    /// The replacement for this name, worded to follow "use".
    pub fn advice(&self) -> String {
        match self.counterpart {
            Counterpart::Operator => format!("`{}`", self.operator),
            Counterpart::Preset(node) => format!("`{node}`"),
            Counterpart::Recipe(recipe) => recipe.to_owned(),
        }
    }
}

pub fn aliases() -> impl Iterator<Item = Alias> {
    let rows =
        Library::ALL.into_iter().flat_map(|own| own.rows().iter().map(move |row| (own, row)));
    rows.flat_map(|(library, &(names, ours))| {
        let (operator, counterpart) = match (ours.split_once(" | "), ours.split_once('(')) {
            (Some((operator, recipe)), _) => (operator, Counterpart::Recipe(recipe)),
            (None, Some((operator, _))) => (operator, Counterpart::Preset(ours)),
            (None, None) => (ours, Counterpart::Operator),
        };
        names.split(' ').map(move |name| Alias { library, name, operator, counterpart })
    })
}

/// Their names, and ours: `Operator`, `Operator(arguments)` or `Operator | recipe`.
type Row = (&'static str, &'static str);

const SIZE_PORTS: &str = "SampleInfo | the ports `height` and `width` of SampleInfo";
const GREY_TO_RGB: &str = "SelectChannels | Decode, which gives RGB, or `SelectChannels(channels: [0, 0, 0])` on a grey image";
const BORDER: &str = "Slice | Slice with a negative `start`, a `shape` and `out_of_bounds_policy: Pad`, as Pad fills only below and on the right";

#[rustfmt::skip]
const DALI: &[Row] = &[
    ("readers.file", "FileReader"),
    ("readers.coco", "CocoReader"),
    ("readers.numpy", "NumpyReader"),
    ("readers.webdataset", "WebDatasetReader"),
    ("decoders.image", "Decode"),
    ("decoders.image_crop", "Crop | Decode and then Crop; only the window is decoded"),
    ("decoders.image_random_crop", "RandomResizedCrop | Decode and then `RandomResizedCrop(size: 0)`; only the window is decoded"),
    ("decoders.image_slice", "Slice | Decode and then Slice"),
    ("resize", "Resize"),
    ("random_resized_crop", "RandomResizedCrop"),
    ("crop", "Crop"),
    ("slice", "Slice"),
    ("flip", "Flip"),
    ("pad", "Pad"),
    ("rotate", "Rotate"),
    ("warp_affine", "WarpAffine"),
    ("experimental.warp_perspective", "Perspective(matrix: [[1, 0, 0], [0, 1, 0], [0.001, 0, 1]])"),
    ("multi_paste", "MultiPaste"),
    ("paste", "MultiPaste | MultiPaste with one paste and a larger `output_size`"),
    ("random_bbox_crop", "RandomBBoxCrop"),
    ("one_hot", "Targets | the port `class_weights` of Targets"),
    ("color_twist", "ColorTwist"),
    ("hsv", "Hsv"),
    ("hue", "Hsv(hue: Uniform(-20, 20))"),
    ("saturation", "Hsv(saturation: Uniform(0.6, 1.4))"),
    ("brightness_contrast", "BrightnessContrast"),
    ("brightness", "BrightnessContrast(brightness: Uniform(0.6, 1.4))"),
    ("contrast", "BrightnessContrast(contrast: Uniform(0.6, 1.4))"),
    ("color_space_conversion", "ColorSpaceConversion"),
    ("lookup_table", "LookupTable"),
    ("equalize", "Equalize"),
    ("clahe", "Clahe"),
    ("gaussian_blur", "GaussianBlur"),
    ("experimental.median_blur", "MedianBlur"),
    ("filter", "Filter"),
    ("noise.gaussian", "GaussianNoise"),
    ("noise.shot", "ShotNoise"),
    ("noise.salt_and_pepper", "SaltAndPepperNoise"),
    ("jpeg_compression_distortion", "JpegCompressionDistortion"),
    ("erase", "Erase"),
    ("grid_mask", "GridMask"),
    ("auto_aug.rand_augment", "RandAugment"),
    ("auto_aug.trivial_augment_wide", "TrivialAugment"),
    ("auto_aug.auto_augment", "AutoAugment"),
    ("cast", "Cast"),
    ("crop_mirror_normalize", "CropMirrorNormalize"),
    ("normalize", "Normalize()"),
    ("transpose", "Transpose"),
    ("reshape", "Reshape"),
    ("expand_dims", "Reshape | Reshape, with −1 in `src_dims` for each new axis"),
    ("squeeze", "Reshape | Reshape, with the axes that stay in `src_dims`"),
    ("cat", "Cat"),
    ("stack", "Stack"),
    ("reductions.mean", "Mean"),
    ("reductions.std_dev", "StdDev"),
    ("reductions.min", "Min"),
    ("reductions.max", "Max"),
    ("shapes peek_image_shape", SIZE_PORTS),
    ("types.Constant", "Constant"),
    ("full", "Constant(value: 0.5, shape: [3])"),
    ("zeros", "Constant(value: 0, dtype: I32)"),
    ("ones", "Constant(value: 1, dtype: I32)"),
    ("random.uniform", "Uniform"),
    ("random.normal", "Normal"),
    ("random.beta", "Beta"),
    ("random.coin_flip", "CoinFlip"),
    ("random.choice", "Choice"),
    ("external_source", "ExternalSource"),
    ("python_function", "PythonFunction"),
    ("plugin.pytorch.fn.torch_python_function", "TorchPythonFunction"),
    ("dl_tensor_python_function", "DLTensorPythonFunction"),
];

#[rustfmt::skip]
const TORCHVISION: &[Row] = &[
    ("ImageFolder", "FileReader"),
    ("CocoDetection", "CocoReader"),
    ("VOCDetection", "VocReader"),
    ("decode_image decode_jpeg", "Decode(output_type: Any, adjust_orientation: false)"),
    ("Resize", "Resize(resize_shorter: 256, size_rounding: Truncate)"),
    ("RandomResize", "Resize(resize_shorter: Integer(192, 320), size_rounding: Truncate)"),
    ("RandomShortestSize", "Resize(resize_shorter: Choice([192, 256, 320]), size_rounding: Truncate)"),
    // ScaleJitter with a `target_size` of 320×320.
    ("ScaleJitter", "Resize(resize_longer: Uniform(32, 640), size_rounding: Truncate)"),
    ("RandomResizedCrop", "RandomResizedCrop"),
    ("CenterCrop", "Crop(crop: [192, 192], rounding: HalfEven, out_of_bounds_policy: Pad)"),
    ("RandomCrop", "Crop(crop: [192, 192], crop_pos_y: Uniform(0, 1), crop_pos_x: Uniform(0, 1))"),
    ("RandomHorizontalFlip", "Flip(horizontal: Coin(0.5))"),
    ("RandomVerticalFlip", "Flip(horizontal: false, vertical: Coin(0.5))"),
    ("Pad", BORDER),
    ("RandomRotation", "Rotate(angle: Uniform(-30, 30), keep_size: true, fill_value: 0, interp_type: Nearest)"),
    ("affine", "RandomAffine(degrees: [15, 15], convention: Torchvision, interp_type: Nearest)"),
    ("RandomAffine", "RandomAffine(degrees: 10, translate: 0.1, scale: 0.3, convention: Torchvision, interp_type: Nearest)"),
    ("RandomPerspective", "Perspective(distortion_scale: 0.5, probability: 0.5)"),
    ("ElasticTransform", "ElasticTransform(alpha: 50, sigma: 5)"),
    ("RandomZoomOut", "MultiPaste | MultiPaste with one paste, a larger `output_size` and drawn `out_anchors`"),
    ("CutMix", "CutMix(weight: PerBatch(Beta(1, 1)), center: PerBatch([Uniform(0, 1), Uniform(0, 1)]))"),
    ("MixUp", "MixUp(weight: PerBatch(Beta(1, 1)))"),
    ("RandomIoUCrop", "RandomBBoxCrop(scaling: [0.3, 1], aspect_ratio: [0.5, 2], thresholds: [0, 0.1, 0.3, 0.5, 0.7, 0.9], all_boxes_above_threshold: false, num_attempts: 40)"),
    ("SanitizeBoundingBoxes", "FilterInstances(min_size: 1)"),
    ("ConvertBoundingBoxFormat", "Targets(box_format: Cxcywh)"),
    ("ColorJitter", "ColorJitter"),
    ("RandomPhotometricDistort", "ColorJitter | a ColorJitter for each of its four changes and then RandomChannelPermutation, all with `probability: 0.5`"),
    ("adjust_gamma", "Gamma(gamma: 2)"),
    ("Grayscale", "Grayscale(num_output_channels: 1)"),
    ("RandomGrayscale", "Grayscale(num_output_channels: 3, probability: 0.1)"),
    ("RGB", GREY_TO_RGB),
    ("RandomChannelPermutation", "RandomChannelPermutation"),
    ("RandomInvert", "Invert(probability: 0.5)"),
    ("RandomPosterize", "Posterize(bits: 4, probability: 0.5)"),
    ("RandomSolarize", "Solarize(threshold: 128, probability: 0.5)"),
    ("RandomAutocontrast", "AutoContrast(probability: 0.5)"),
    ("RandomEqualize", "Equalize(convention: Torchvision, probability: 0.5)"),
    ("GaussianBlur", "GaussianBlur(sigma: Uniform(0.1, 2), window_size: 9)"),
    ("RandomAdjustSharpness", "Sharpness(sharpness_factor: 2, probability: 0.5)"),
    ("GaussianNoise", "GaussianNoise(stddev: 25.5)"),
    ("JPEG", "JpegCompressionDistortion"),
    ("erase", "Erase(anchor: [16, 16], shape: [64, 64])"),
    ("RandomErasing", "RandomErasing(probability: 0.5)"),
    ("RandomChoice", "OneOf"),
    ("RandomApply", "Select(condition: Coin(0.5))"),
    ("RandAugment", "RandAugment"),
    ("TrivialAugmentWide", "TrivialAugment"),
    ("AutoAugment", "AutoAugment"),
    ("ToDtype", "Cast"),
    ("PILToTensor ToImage", "Transpose(perm: [2, 0, 1])"),
    ("ToTensor", "CropMirrorNormalize(std: 255)"),
    ("ConvertImageDtype", "Cast(dtype: F32, rescale: true)"),
    ("Normalize", "CropMirrorNormalize(mean: [123.675, 116.28, 103.53], std: [58.395, 57.12, 57.375])"),
    ("Lambda", "PythonFunction"),
    ("get_size", SIZE_PORTS),
];

#[rustfmt::skip]
const TIMM: &[Row] = &[
    ("RandomResizedCropAndInterpolation", "RandomResizedCrop"),
    // With the settings `rand-m9-mstd0.5-inc1`.
    ("rand_augment_transform", "RandAugment(convention: TimmIncreasing, magnitude_std: 0.5, interp_type: Linear, fill_value: 128)"),
    ("RandomErasing", "RandomErasing(probability: 0.5)"),
    ("Mixup", "MixUp(weight: PerBatch(Beta(1, 1)), partners: Reversed)"),
];

#[rustfmt::skip]
const ALBUMENTATIONS: &[Row] = &[
    ("Resize", "Resize(size: [256, 256], antialias: false)"),
    ("LongestMaxSize", "Resize(resize_longer: 256, antialias: false)"),
    ("SmallestMaxSize", "Resize(resize_shorter: 256, antialias: false)"),
    ("RandomResizedCrop", "RandomResizedCrop(size: [224, 224], antialias: false)"),
    ("RandomSizedCrop", "Crop | Crop with a drawn `crop`, `crop_pos_y` and `crop_pos_x`, and then Resize"),
    ("CenterCrop", "Crop(crop: [192, 192], rounding: Truncate)"),
    ("RandomCrop", "Crop(crop: [192, 192], crop_pos_y: Uniform(0, 1), crop_pos_x: Uniform(0, 1))"),
    ("Crop", r#"Slice(axis_names: "HW", start: [0, 0], end: [192, 192])"#),
    ("HorizontalFlip", "Flip(horizontal: Coin(0.5))"),
    ("VerticalFlip", "Flip(horizontal: false, vertical: Coin(0.5))"),
    ("Pad", BORDER),
    ("PadIfNeeded", "Pad | Pad with a `shape`, which fills below and on the right, or Crop with `out_of_bounds_policy: Pad`, which centres but also cuts"),
    ("Rotate", "Rotate(angle: Uniform(-90, 90), keep_size: true, fill_value: 0, probability: 0.5)"),
    ("RandomRotate90", "Rotate(angle: Choice([0, 90, 180, 270]))"),
    ("Affine", "RandomAffine(degrees: 10, translate: 0.1, scale: 0.3, probability: 0.5)"),
    ("ShiftScaleRotate", "RandomAffine(degrees: 45, translate: 0.0625, scale: 0.1, probability: 0.5)"),
    ("Perspective", "Perspective | Perspective, which shrinks the image into a quadrilateral, and then a crop"),
    ("ElasticTransform", "ElasticTransform(alpha: 300, sigma: 10, probability: 0.5)"),
    ("GridDistortion", "GridDistortion(probability: 0.5)"),
    ("Mosaic", "Mosaic | Resize and then Mosaic, which doesn't fit the images to their cells"),
    ("BBoxSafeRandomCrop", "RandomBBoxCrop(scaling: [0.3, 1], aspect_ratio: [0.5, 2], thresholds: 1, threshold_type: Overlap, allow_no_crop: false, num_attempts: 50)"),
    ("RandomSizedBBoxSafeCrop", "RandomBBoxCrop | the node for BBoxSafeRandomCrop and then Resize"),
    // HueSaturationValue counts hue in steps of two degrees, and adds to saturation and value.
    ("HueSaturationValue", "Hsv(hue: Uniform(-40, 40), saturation: Uniform(0.75, 1.25), value: Uniform(0.85, 1.15), probability: 0.5)"),
    ("ColorJitter", "ColorJitter(brightness: 0.2, contrast: 0.2, saturation: 0.2, hue: 0.5, probability: 0.5)"),
    // RandomBrightnessContrast scales contrast about black, and adds brightness.
    ("RandomBrightnessContrast", "BrightnessContrast(contrast: Uniform(0.8, 1.2), contrast_center: 0, brightness_shift: Uniform(-0.2, 0.2), probability: 0.5)"),
    ("RandomGamma", "Gamma(gamma: Uniform(0.8, 1.2), probability: 0.5)"),
    ("ToGray", "Grayscale(num_output_channels: 3, probability: 0.5)"),
    ("ToRGB", GREY_TO_RGB),
    ("ChannelShuffle", "RandomChannelPermutation(probability: 0.5)"),
    ("InvertImg", "Invert(probability: 0.5)"),
    ("Posterize", "Posterize(bits: 4, probability: 0.5)"),
    ("Solarize", "Solarize(threshold: 128, probability: 0.5)"),
    // Matches Albumentations' method "pil".
    ("AutoContrast", "AutoContrast(probability: 0.5)"),
    ("Equalize", "Equalize(probability: 0.5)"),
    ("CLAHE", "Clahe(clip_limit: Uniform(1, 4), probability: 0.5)"),
    ("Blur", "Filter(filter: [[0.04, 0.04, 0.04, 0.04, 0.04], [0.04, 0.04, 0.04, 0.04, 0.04], [0.04, 0.04, 0.04, 0.04, 0.04], [0.04, 0.04, 0.04, 0.04, 0.04], [0.04, 0.04, 0.04, 0.04, 0.04]], probability: 0.5)"),
    ("GaussianBlur", "GaussianBlur(sigma: Uniform(0.5, 3), probability: 0.5)"),
    ("MotionBlur", "MotionBlur(probability: 0.5)"),
    ("MedianBlur", "MedianBlur(window_size: Choice([3, 5, 7]), probability: 0.5)"),
    // With a `lightness` of 1, Sharpen's kernel equals a sharpness factor of 1 + 13 × `alpha`.
    ("Sharpen", "Sharpness(sharpness_factor: Uniform(3.6, 7.5), probability: 0.5)"),
    ("UnsharpMask", "Sharpness | GaussianBlur and an Expression of both images, or Sharpness, which has a 3×3 kernel and no threshold"),
    // Emboss with an `alpha` and a `strength` of 0.5.
    ("Emboss", "Filter(filter: [[-0.75, -0.25, 0], [-0.25, 1, 0.25], [0, 0.25, 0.75]], probability: 0.5)"),
    ("GaussNoise", "GaussianNoise(stddev: Uniform(51, 112.2), probability: 0.5)"),
    // Albumentations' ShotNoise counts photons in linear light.
    ("ShotNoise", "ShotNoise | `Gamma(gamma: 2.2)`, ShotNoise and `Gamma(gamma: 0.4545)`"),
    ("SaltAndPepper", "SaltAndPepperNoise(prob: Uniform(0.01, 0.06), salt_vs_pepper: Uniform(0.4, 0.6), probability: 0.5)"),
    ("ImageCompression", "JpegCompressionDistortion(quality: Integer(99, 100), probability: 0.5)"),
    ("Erasing", "RandomErasing(probability: 0.5)"),
    ("GridDropout", "GridMask(tile: 64, shift_x: Integer(0, 32), shift_y: Integer(0, 32), probability: 0.5)"),
    ("CoarseDropout", "CoarseDropout(probability: 0.5)"),
    ("OneOf", "OneOf"),
    ("OneOrOther", "Select(condition: Coin(0.5))"),
    ("Normalize", r#"CropMirrorNormalize(mean: [123.675, 116.28, 103.53], std: [58.395, 57.12, 57.375], output_layout: "HWC")"#),
    ("ToFloat", "Cast(dtype: F32, rescale: true)"),
    ("ToTensorV2", "Transpose(perm: [2, 0, 1])"),
    ("Transpose", r#"Transpose(perm: [1, 0, 2], output_layout: "HWC")"#),
    ("Lambda", "PythonFunction"),
];
