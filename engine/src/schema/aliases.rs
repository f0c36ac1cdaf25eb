//! What other libraries call our operators. A name leads to the nearest operator, whose arguments and
//! pixels may differ.

type Arguments = &'static [(&'static str, &'static str)];

#[derive(Clone, Copy, Debug)]
pub struct Alias {
    pub library: &'static str,
    pub name: &'static str,
    pub operator: &'static str,
    /// In place of the operator's own starter, where that would do another thing than the name says.
    pub starter: Option<Arguments>,
}

const LIBRARIES: [&str; 3] = ["DALI", "torchvision", "Albumentations"];

/// An operator, and its names in each of the libraries.
#[rustfmt::skip]
const NAMES: &[(&str, [&str; 3])] = &[
    ("FileReader", ["readers.file", "ImageFolder", ""]),
    ("CocoReader", ["readers.coco", "CocoDetection", ""]),
    ("VocReader", ["", "VOCDetection", ""]),
    ("NumpyReader", ["readers.numpy", "", ""]),
    ("WebDatasetReader", ["readers.webdataset", "", ""]),
    ("Decode", ["decoders.image", "decode_image decode_jpeg", ""]),
    ("Resize", ["resize", "Resize RandomResize RandomShortestSize ScaleJitter", "Resize LongestMaxSize SmallestMaxSize"]),
    ("RandomResizedCrop", ["random_resized_crop decoders.image_random_crop", "RandomResizedCrop", "RandomResizedCrop RandomSizedCrop"]),
    ("Crop", ["crop decoders.image_crop", "CenterCrop RandomCrop", "CenterCrop RandomCrop"]),
    ("Slice", ["slice decoders.image_slice", "", "Crop"]),
    ("Flip", ["flip", "RandomHorizontalFlip RandomVerticalFlip", "HorizontalFlip VerticalFlip"]),
    ("Pad", ["pad", "Pad", "Pad PadIfNeeded"]),
    ("Rotate", ["rotate", "RandomRotation", "Rotate RandomRotate90"]),
    ("WarpAffine", ["warp_affine", "affine", ""]),
    ("RandomAffine", ["", "RandomAffine", "Affine ShiftScaleRotate"]),
    ("Perspective", ["experimental.warp_perspective", "RandomPerspective", "Perspective"]),
    ("ElasticTransform", ["", "ElasticTransform", "ElasticTransform"]),
    ("GridDistortion", ["", "", "GridDistortion"]),
    ("MultiPaste", ["multi_paste paste", "RandomZoomOut", ""]),
    ("Mosaic", ["", "", "Mosaic"]),
    ("CutMix", ["", "CutMix", ""]),
    ("MixUp", ["", "MixUp", ""]),
    ("RandomBBoxCrop", ["random_bbox_crop", "RandomIoUCrop", "BBoxSafeRandomCrop RandomSizedBBoxSafeCrop"]),
    ("FilterInstances", ["", "SanitizeBoundingBoxes", ""]),
    ("Targets", ["one_hot", "ConvertBoundingBoxFormat", ""]),
    ("ColorTwist", ["color_twist", "", ""]),
    ("Hsv", ["hsv hue saturation", "", "HueSaturationValue"]),
    ("ColorJitter", ["", "ColorJitter RandomPhotometricDistort", "ColorJitter"]),
    ("BrightnessContrast", ["brightness_contrast brightness contrast", "", "RandomBrightnessContrast"]),
    ("Gamma", ["", "adjust_gamma", "RandomGamma"]),
    ("Grayscale", ["", "Grayscale RandomGrayscale", "ToGray"]),
    ("ColorSpaceConversion", ["color_space_conversion", "RGB", "ToRGB"]),
    ("RandomChannelPermutation", ["", "RandomChannelPermutation", "ChannelShuffle"]),
    ("LookupTable", ["lookup_table", "", ""]),
    ("Invert", ["", "RandomInvert", "InvertImg"]),
    ("Posterize", ["", "RandomPosterize", "Posterize"]),
    ("Solarize", ["", "RandomSolarize", "Solarize"]),
    ("AutoContrast", ["", "RandomAutocontrast", "AutoContrast"]),
    ("Equalize", ["equalize", "RandomEqualize", "Equalize"]),
    ("Clahe", ["clahe", "", "CLAHE"]),
    ("GaussianBlur", ["gaussian_blur", "GaussianBlur", "GaussianBlur"]),
    ("MotionBlur", ["", "", "MotionBlur"]),
    ("MedianBlur", ["experimental.median_blur", "", "MedianBlur"]),
    ("Sharpness", ["", "RandomAdjustSharpness", "Sharpen UnsharpMask"]),
    ("Filter", ["filter", "", "Blur Emboss"]),
    ("GaussianNoise", ["noise.gaussian", "GaussianNoise", "GaussNoise"]),
    ("ShotNoise", ["noise.shot", "", "ShotNoise"]),
    ("SaltAndPepperNoise", ["noise.salt_and_pepper", "", "SaltAndPepper"]),
    ("JpegCompressionDistortion", ["jpeg_compression_distortion", "JPEG", "ImageCompression"]),
    ("Erase", ["erase", "erase", ""]),
    ("RandomErasing", ["", "RandomErasing", "Erasing"]),
    ("GridMask", ["grid_mask", "", "GridDropout"]),
    ("CoarseDropout", ["", "", "CoarseDropout"]),
    ("OneOf", ["", "RandomChoice", "OneOf"]),
    ("Select", ["", "RandomApply", "OneOrOther"]),
    ("RandAugment", ["auto_aug.rand_augment", "RandAugment", ""]),
    ("TrivialAugment", ["auto_aug.trivial_augment_wide", "TrivialAugmentWide", ""]),
    ("AutoAugment", ["auto_aug.auto_augment", "AutoAugment", ""]),
    ("Cast", ["cast", "ToDtype", ""]),
    ("CropMirrorNormalize", ["crop_mirror_normalize", "Normalize ToTensor ConvertImageDtype", "Normalize ToFloat ToTensorV2"]),
    ("Normalize", ["normalize", "", ""]),
    ("Transpose", ["transpose", "", "Transpose"]),
    ("Reshape", ["reshape expand_dims squeeze", "", ""]),
    ("Cat", ["cat", "", ""]),
    ("Stack", ["stack", "", ""]),
    ("Expression", ["", "Lambda", "Lambda"]),
    ("Mean", ["reductions.mean", "", ""]),
    ("StdDev", ["reductions.std_dev", "", ""]),
    ("Min", ["reductions.min", "", ""]),
    ("Max", ["reductions.max", "", ""]),
    ("SampleInfo", ["shapes peek_image_shape", "get_size", ""]),
    ("Constant", ["types.Constant full zeros ones", "", ""]),
    ("Uniform", ["random.uniform", "", ""]),
    ("Normal", ["random.normal", "", ""]),
    ("Beta", ["random.beta", "", ""]),
    ("CoinFlip", ["random.coin_flip", "", ""]),
    ("Choice", ["random.choice", "", ""]),
    ("ExternalSource", ["external_source", "", ""]),
    ("PythonFunction", ["python_function", "", ""]),
    ("TorchPythonFunction", ["plugin.pytorch.fn.torch_python_function", "", ""]),
    ("DLTensorPythonFunction", ["dl_tensor_python_function", "", ""]),
];

#[rustfmt::skip]
const STARTERS: &[(&str, Arguments)] = &[
    ("RandomHorizontalFlip HorizontalFlip", &[("horizontal", "Coin(0.5)")]),
    ("RandomVerticalFlip VerticalFlip", &[("horizontal", "false"), ("vertical", "Coin(0.5)")]),
    ("RandomCrop", &[("crop", "[192, 192]"), ("crop_pos_y", "Uniform(0, 1)"), ("crop_pos_x", "Uniform(0, 1)")]),
    ("LongestMaxSize", &[("resize_longer", "256")]),
    ("SmallestMaxSize", &[("resize_shorter", "256")]),
    ("RandomResize RandomShortestSize", &[("resize_shorter", "Integer(192, 320)")]),
    ("RandomRotate90", &[("angle", "Choice([0, 90, 180, 270])")]),
    ("RandomGrayscale", &[("num_output_channels", "3"), ("probability", "0.1")]),
    ("RandomInvert RandomAutocontrast", &[("probability", "0.5")]),
    ("RandomEqualize", &[("convention", "Torchvision"), ("probability", "0.5")]),
    ("Normalize", &[("mean", "[123.675, 116.28, 103.53]"), ("std", "[58.395, 57.12, 57.375]")]),
    ("ToTensor", &[("std", "255")]),
    ("ToFloat ConvertImageDtype", &[("std", "255"), ("output_layout", "\"HWC\"")]),
];

pub fn aliases() -> impl Iterator<Item = Alias> {
    let starter = |name: &str| {
        let found = STARTERS.iter().find(|(names, _)| names.split(' ').any(|own| own == name));
        found.map(|&(_, arguments)| arguments)
    };
    NAMES.iter().flat_map(move |&(operator, names)| {
        LIBRARIES.into_iter().zip(names).flat_map(move |(library, names)| {
            names.split_whitespace().map(move |name| Alias {
                library,
                name,
                operator,
                starter: starter(name),
            })
        })
    })
}
