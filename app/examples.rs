//! The graphs that ship inside the program.

use pasteup_engine::error::{Error, Result, suggestion};
use pasteup_engine::graph::Graph;

/// What a command-line argument starts with when it names an example.
pub(crate) const PREFIX: &str = "example:";

/// The example that the designer opens when it is given no graph.
pub(crate) const FIRST: &str = "imagenet";

/// Each example's name and RON text, whose first line is a comment that sums it up.
pub(crate) const EXAMPLES: &[(&str, &str)] = &[
    ("imagenet", include_str!("../assets/examples/imagenet.ron")),
    ("imagenet-val", include_str!("../assets/examples/imagenet-val.ron")),
    ("torchvision", include_str!("../assets/examples/torchvision.ron")),
    ("timm", include_str!("../assets/examples/timm.ron")),
    ("simclr", include_str!("../assets/examples/simclr.ron")),
    ("collage", include_str!("../assets/examples/collage.ron")),
    ("mosaic", include_str!("../assets/examples/mosaic.ron")),
    ("yolo-val", include_str!("../assets/examples/yolo-val.ron")),
    ("segmentation", include_str!("../assets/examples/segmentation.ron")),
    ("pose", include_str!("../assets/examples/pose.ron")),
    ("cutmix", include_str!("../assets/examples/cutmix.ron")),
    ("super-resolution", include_str!("../assets/examples/super-resolution.ron")),
    ("depth", include_str!("../assets/examples/depth.ron")),
    ("perturbation", include_str!("../assets/examples/perturbation.ron")),
];

/// What an example's text says of itself.
pub(crate) fn summary(text: &str) -> &str {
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
