//! The example graphs and the icon, which ship inside the program.

use pasteup_compiler::graph::Graph;
use pasteup_compiler::graph_file::Purpose;
use pasteup_ir::error::{Error, Result, suggestion};
use std::path::Path;

/// The program's icon, as a PNG file.
pub const ICON: &[u8] = include_bytes!("icon.png");

/// What a command-line argument starts with when it names an example.
pub const PREFIX: &str = "example:";

/// The example that the designer opens when it is given no graph.
pub const FIRST: &str = "imagenet";

/// Each example's name and RON text, whose first line is a comment that sums it up.
pub const EXAMPLES: &[(&str, &str)] = &[
    ("imagenet", include_str!("examples/imagenet.ron")),
    ("imagenet-val", include_str!("examples/imagenet-val.ron")),
    ("torchvision", include_str!("examples/torchvision.ron")),
    ("timm", include_str!("examples/timm.ron")),
    ("simclr", include_str!("examples/simclr.ron")),
    ("collage", include_str!("examples/collage.ron")),
    ("mosaic", include_str!("examples/mosaic.ron")),
    ("yolo-val", include_str!("examples/yolo-val.ron")),
    ("segmentation", include_str!("examples/segmentation.ron")),
    ("pose", include_str!("examples/pose.ron")),
    ("cutmix", include_str!("examples/cutmix.ron")),
    ("super-resolution", include_str!("examples/super-resolution.ron")),
    ("depth", include_str!("examples/depth.ron")),
    ("perturbation", include_str!("examples/perturbation.ron")),
];

/// What an example's text says of itself.
pub fn summary(text: &str) -> &str {
    text.lines().next().unwrap_or_default().trim_start_matches("// ")
}

/// A graph that ships with pasteup, such as `"imagenet"`.
///
/// Its `data` variable says where the images are, and defaults to the built-in scenes.
pub fn example(name: &str) -> Result<Graph> {
    let Some((_, text)) = EXAMPLES.iter().find(|(known, _)| *known == name) else {
        let hint = suggestion(name, EXAMPLES.iter().map(|(known, _)| *known));
        return Err(Error::invalid(format!("there is no example called `{name}`{hint}")));
    };
    Graph::parse_named(text, &format!("{PREFIX}{name}"))
}

pub fn example_name(graph: &Path) -> Option<&str> {
    graph.to_str()?.strip_prefix(PREFIX)
}

/// The argument, if it names no file and looks like neither a path nor a flag.
pub fn bare_word(argument: &Path) -> Option<&str> {
    let word = argument.to_str()?;
    let is_bare = word.starts_with(char::is_alphabetic) && word.chars().all(char::is_alphanumeric);
    (is_bare && !argument.is_file()).then_some(word)
}

/// The end of a message about an example's name that lacks its prefix.
pub fn example_hint(word: &str) -> Option<String> {
    let is_example = EXAMPLES.iter().any(|(name, _)| *name == word);
    is_example.then(|| format!("; did you mean `{PREFIX}{word}`?"))
}

/// A `.ron` file, or `example:NAME`.
pub fn load(graph: &Path, purpose: Purpose) -> Result<Graph> {
    match example_name(graph) {
        Some(name) => example(name),
        None => Graph::load_for(graph, purpose).map_err(|error| {
            match bare_word(graph).and_then(example_hint) {
                Some(hint) => Error::invalid(format!("{error}{hint}")),
                None => error,
            }
        }),
    }
}
