//! The built-in data: the rendered scenes, their masks and their depths, each as class folders.

mod labels;

use super::storage::{Listed, Storage};
use pasteup_ir::error::Result;
use pasteup_ir::parallel::Pending;
use std::io;
use std::path::Path;
use std::sync::OnceLock;

/// A folder with one file for each scene.
struct Root {
    name: &'static str,
    suffix: &'static str,
    make: fn(usize) -> Result<Vec<u8>>,
}

const IMAGES_ROOT: &str = "builtin:scenes";
const ROOTS: [Root; 3] = [
    Root { name: IMAGES_ROOT, suffix: ".jpg", make: image },
    Root { name: "builtin:scene-masks", suffix: ".png", make: labels::mask_png },
    Root { name: "builtin:scene-depth", suffix: ".png", make: labels::depth_png },
];
/// The COCO file beside the images' class folders.
const INSTANCES: &str = "instances.json";
const QUALITY: u8 = 92;

type Made = OnceLock<Result<Vec<u8>, String>>;

/// The `Storage` of the built-in data. It generates each file when that is first read.
pub struct Scenes {
    files: Vec<[Made; ROOTS.len()]>,
}

impl Default for Scenes {
    fn default() -> Self {
        Self { files: (0..pasteup_scenes::COUNT).map(|_| Default::default()).collect() }
    }
}

fn image(index: usize) -> Result<Vec<u8>> {
    let scene = pasteup_scenes::render(index);
    pasteup_codec::encode_jpeg(&scene.rgb, scene.height, scene.width, QUALITY)
}

/// The scenes' COCO file. Every run needs all of it at its start, so it is made once a process.
fn instances() -> &'static Result<Vec<u8>, String> {
    static MADE: Made = OnceLock::new();
    // Generate it outside the lock: a pool thread that waits in there could steal a task that
    // re-enters this function, and deadlock.
    MADE.get().unwrap_or_else(|| {
        let json = labels::instances_json().map_err(|error| error.to_string());
        MADE.get_or_init(|| json)
    })
}

fn class_name(index: usize) -> &'static str {
    pasteup_scenes::CLASSES[pasteup_scenes::class_of(index)]
}

/// Splits a path into its index in [`ROOTS`] and the names below that root.
fn parts(path: &Path) -> io::Result<(usize, Vec<&str>)> {
    let split = |(at, root): (usize, &Root)| {
        let names = path.strip_prefix(root.name).ok()?.iter().map(|part| part.to_str());
        Some((at, names.collect::<Option<_>>()?))
    };
    ROOTS.iter().enumerate().find_map(split).ok_or_else(missing)
}

fn missing() -> io::Error {
    io::Error::new(
        io::ErrorKind::NotFound,
        format!("not built in; the built-in data set is {IMAGES_ROOT}"),
    )
}

impl Storage for Scenes {
    fn list<'a>(&'a self, folder: &'a Path) -> Pending<'a, io::Result<Vec<Listed>>> {
        Box::pin(async move {
            let (root, names) = parts(folder)?;
            let Root { name: root, suffix, .. } = ROOTS[root];
            let file = |name: &str| Listed { name: name.into(), is_folder: false };
            match names[..] {
                [] => Ok(pasteup_scenes::CLASSES
                    .into_iter()
                    .map(|name| Listed { name: name.into(), is_folder: true })
                    .chain((root == IMAGES_ROOT).then(|| file(INSTANCES)))
                    .collect()),
                [class] if pasteup_scenes::CLASSES.contains(&class) => Ok((0
                    ..pasteup_scenes::COUNT)
                    .filter(|&index| class_name(index) == class)
                    .map(|index| file(&format!("{index:03}{suffix}")))
                    .collect()),
                _ => Err(missing()),
            }
        })
    }

    fn read<'a>(&'a self, file: &'a Path, limit: usize) -> Pending<'a, io::Result<Vec<u8>>> {
        Box::pin(async move {
            let (at, names) = parts(file)?;
            let root = &ROOTS[at];
            let made = match names[..] {
                [INSTANCES] if root.name == IMAGES_ROOT => instances(),
                [class, name] => {
                    let index = name.strip_suffix(root.suffix).and_then(|stem| stem.parse().ok());
                    let index = index
                        .filter(|&index| {
                            index < pasteup_scenes::COUNT && class_name(index) == class
                        })
                        .ok_or_else(missing)?;
                    self.files[index][at]
                        .get_or_init(|| (root.make)(index).map_err(|error| error.to_string()))
                }
                _ => return Err(missing()),
            };
            let bytes = made.as_ref().map_err(|cause| io::Error::other(cause.clone()))?;
            Ok(bytes[..limit.min(bytes.len())].to_vec())
        })
    }
}
