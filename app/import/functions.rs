//! The operators as the functions of DALI's `fn`. Python's `fn` and the importer both go by this.

use pasteup_compiler::ops::{schema, schemas};
use pasteup_compiler::schema::{Kind, Param, Schema};

/// The functions whose name is not that of one operator in snake case.
const SPELLINGS: &[(&str, &[&str])] = &[
    ("readers.file", &["FileReader"]),
    ("readers.coco", &["CocoReader"]),
    ("readers.yolo", &["YoloReader"]),
    ("readers.voc", &["VocReader"]),
    ("readers.numpy", &["NumpyReader"]),
    ("readers.webdataset", &["WebDatasetReader"]),
    ("decoders.image", &["Decode"]),
    ("decoders.image_crop", &["Decode", "Crop"]),
    ("decoders.image_random_crop", &["Decode", "RandomResizedCrop"]),
    ("decoders.image_slice", &["Decode", "Slice"]),
    ("random_resized_crop", &["RandomResizedCrop"]),
    ("perspective", &["Perspective"]),
    ("experimental.warp_perspective", &["Perspective"]),
    ("median_blur", &["MedianBlur"]),
    ("experimental.median_blur", &["MedianBlur"]),
    ("brightness_contrast", &["BrightnessContrast"]),
    ("brightness", &["BrightnessContrast"]),
    ("contrast", &["BrightnessContrast"]),
    ("hsv", &["Hsv"]),
    ("hue", &["Hsv"]),
    ("saturation", &["Hsv"]),
    ("noise.gaussian", &["GaussianNoise"]),
    ("noise.shot", &["ShotNoise"]),
    ("noise.salt_and_pepper", &["SaltAndPepperNoise"]),
    ("reductions.mean", &["Mean"]),
    ("reductions.std_dev", &["StdDev"]),
    ("reductions.min", &["Min"]),
    ("reductions.max", &["Max"]),
    ("random.uniform", &["Uniform"]),
    ("random.normal", &["Normal"]),
    ("random.beta", &["Beta"]),
    ("random.coin_flip", &["CoinFlip"]),
    ("random.choice", &["Choice"]),
];

/// The positional arguments of the operators for which those are not just their inputs.
const POSITIONAL: &[(&str, &[&str])] = &[
    ("WarpAffine", &["input", "matrix"]),
    ("Perspective", &["input", "matrix"]),
    ("Filter", &["input", "filter", "fill_value"]),
    ("Reshape", &["input", "shape"]),
    ("Slice", &["input", "start", "shape"]),
    ("MultiPaste", &["inputs"]),
    ("Choice", &["a", "shape_like"]),
    ("Constant", &["value"]),
    ("Select", &["condition", "if_true", "if_false"]),
    ("Expression", &["formula", "a", "b", "c", "d", "e", "f", "g", "h"]),
    ("ExternalSource", &["source"]),
];

/// One operator, or a chain of them for what DALI has fused.
#[derive(Clone, Debug)]
pub struct Function {
    /// What follows `fn.`, as in `readers.file`.
    pub name: String,
    pub first: &'static Schema,
    /// The second operator of a fused function, which takes the first's result.
    pub second: Option<&'static Schema>,
}

impl Function {
    pub fn all() -> impl Iterator<Item = Self> {
        let spelt = SPELLINGS.iter().filter_map(|&(name, operators)| {
            let second = operators.get(1).and_then(|&operator| schema(operator));
            Some(Self { name: name.to_owned(), first: schema(operators.first()?)?, second })
        });
        let is_plain = |schema: &&Schema| SPELLINGS.iter().all(|(_, own)| *own != [schema.name]);
        spelt.chain(schemas().filter(is_plain).map(Self::of))
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|function| function.name == name)
    }

    pub fn of(schema: &'static Schema) -> Self {
        Self { name: snake_case(schema.name), first: schema, second: None }
    }

    /// The operator whose ports it gives.
    pub fn last(&self) -> &'static Schema {
        self.second.unwrap_or(self.first)
    }

    /// The arguments that may go by position. A list of wires takes all that are given.
    pub fn positional(&self) -> Vec<&'static Param> {
        match POSITIONAL.iter().find(|(operator, _)| *operator == self.last().name) {
            Some((_, names)) => names.iter().filter_map(|name| self.param(name)).collect(),
            None => {
                self.first.params().filter(|param| matches!(param.kind, Kind::Input(_))).collect()
            }
        }
    }

    /// The arguments of both operators. Where they share a name, only the first operator's.
    pub fn params(&self) -> impl Iterator<Item = &'static Param> + use<> {
        let first = self.first;
        let others = self.second.into_iter().flat_map(Schema::params);
        first.params().chain(others.filter(move |param| first.param(param.name).is_none()))
    }

    pub fn param(&self, name: &str) -> Option<&'static Param> {
        self.params().find(|param| param.name == name)
    }
}

/// `DLTensorPythonFunction` gives `dl_tensor_python_function`.
pub fn snake_case(name: &str) -> String {
    let letters: Vec<char> = name.replace("BBox", "Bbox").chars().collect();
    let is_lower =
        |at: Option<usize>| at.and_then(|at| letters.get(at)).is_some_and(char::is_ascii_lowercase);
    let mut snake = String::new();
    for (at, letter) in letters.iter().enumerate() {
        let starts_word = is_lower(at.checked_sub(1)) || is_lower(Some(at + 1));
        if letter.is_ascii_uppercase() && starts_word && snake.ends_with(char::is_alphanumeric) {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}
