//! Notes on how an imported graph behaves differently from DALI.

use pasteup_compiler::check::check;
use pasteup_compiler::graph::{Graph, Node, Value};
use pasteup_compiler::ops::schema;
use pasteup_ir::tensor::DType;

/// Operators, and the note for a graph that has any of them.
const BY_OPERATOR: &[(&[&str], &str)] = &[
    (
        &["FileReader", "WebDatasetReader"],
        "a reader's label is a scalar, where DALI's has the shape [1]",
    ),
    (
        &["WebDatasetReader"],
        "WebDatasetReader gives its label as a number, where DALI gives the member's bytes",
    ),
    (
        &["CocoReader"],
        "COCO boxes are cut at the image's edge, and those with no area in it are dropped, where \
         DALI hands them on; an image id is an I64 scalar",
    ),
    (
        &["Resize", "RandomResizedCrop"],
        "resizing gives Pillow's pixels, which differ from DALI's by a level or two, and by more at \
         the image's edge",
    ),
];

const CLASS_FOLDERS: &str = "FileReader skips hidden folders, reads the folders inside a class \
    too, and numbers a split's classes like the training split's, none of which DALI does; `classes` \
    fixes the numbers";
const NEAREST: &str =
    "where a pixel's centre lies between two others, Nearest may take the one that DALI doesn't";
const SEQUENCES: &str = "draws and shuffles have DALI's distributions, but not its sequences";
const DRAWS: [&str; 9] = [
    "Uniform",
    "Normal",
    "Beta",
    "CoinFlip",
    "Choice",
    "RandomResizedCrop",
    "GaussianNoise",
    "ShotNoise",
    "SaltAndPepperNoise",
];

/// The operators whose defaults scale with the wire's white level, which DALI's don't.
const RELATIVE_TO_WHITE: [&str; 3] = ["BrightnessContrast", "ColorTwist", "SaltAndPepperNoise"];

pub fn of(graph: &Graph) -> Vec<String> {
    let checked = check(graph);
    let mut notes = Vec::new();
    for (id, Node { operator, arguments, .. }) in &graph.nodes {
        let (operator, given) = (operator.as_str(), |name: &str| arguments.contains_key(name));
        let listed = BY_OPERATOR.iter().filter(|(operators, _)| operators.contains(&operator));
        notes.extend(listed.map(|&(_, note)| note.to_owned()));
        if operator == "FileReader" && !given("file_list") && !given("files") {
            notes.push(CLASS_FOLDERS.to_owned());
        }
        let resizes = schema(operator).is_some_and(|own| own.param("mag_filter").is_some());
        if resizes && arguments.values().any(|value| *value == Value::name("Nearest")) {
            notes.push(NEAREST.to_owned());
        }
        if DRAWS.contains(&operator) || arguments.get("random_shuffle") == Some(&true.into()) {
            notes.push(SEQUENCES.to_owned());
        }
        let input = arguments.get("input").and_then(|input| input.wires().next());
        let dtype = input.and_then(|wire| checked.wire_type(wire)?.image_dtype());
        if RELATIVE_TO_WHITE.contains(&operator) && dtype.is_some_and(|own| own != DType::U8) {
            notes.push(format!(
                "node {id:?} measures grey, shifts and noise by the white of its wire, where DALI \
                 goes by the type alone"
            ));
        }
    }
    notes
}
