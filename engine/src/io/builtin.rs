//! `builtin:scenes`: the rendered scenes, as class folders of JPEG files.

use super::storage::{Listed, Pending, Storage};
use super::{codec, scenes};
use std::io;
use std::path::Path;
use std::sync::OnceLock;

const ROOT: &str = "builtin:scenes";
const QUALITY: u8 = 92;

/// Whether a path names built-in data, and so starts at no folder.
pub fn owns(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().starts_with(b"builtin:")
}

/// Renders each scene when it is first read.
pub struct Scenes {
    files: Vec<OnceLock<Result<Vec<u8>, String>>>,
}

impl Default for Scenes {
    fn default() -> Self {
        Self { files: (0..scenes::COUNT).map(|_| OnceLock::new()).collect() }
    }
}

fn class_name(index: usize) -> &'static str {
    scenes::CLASSES[scenes::class_of(index)]
}

fn file_name(index: usize) -> String {
    format!("{index:03}.jpg")
}

fn parts(path: &Path) -> io::Result<Vec<&str>> {
    let inside = path.strip_prefix(ROOT).ok();
    inside.and_then(|inside| inside.iter().map(|part| part.to_str()).collect()).ok_or_else(missing)
}

fn missing() -> io::Error {
    io::Error::new(
        io::ErrorKind::NotFound,
        format!("not built in; the built-in data set is {ROOT}"),
    )
}

impl Storage for Scenes {
    fn list<'a>(&'a self, folder: &'a Path) -> Pending<'a, io::Result<Vec<Listed>>> {
        Box::pin(async move {
            match parts(folder)?[..] {
                [] => Ok(scenes::CLASSES
                    .map(|name| Listed { name: name.into(), is_folder: true })
                    .into()),
                [class] if scenes::CLASSES.contains(&class) => Ok((0..scenes::COUNT)
                    .filter(|&index| class_name(index) == class)
                    .map(|index| Listed { name: file_name(index).into(), is_folder: false })
                    .collect()),
                _ => Err(missing()),
            }
        })
    }

    fn read<'a>(&'a self, file: &'a Path, limit: usize) -> Pending<'a, io::Result<Vec<u8>>> {
        Box::pin(async move {
            let [class, name] = parts(file)?[..] else { return Err(missing()) };
            let index = name.strip_suffix(".jpg").and_then(|stem| stem.parse().ok());
            let index = index.filter(|&index| index < scenes::COUNT && class_name(index) == class);
            let index = index.ok_or_else(missing)?;
            let rendered = self.files[index].get_or_init(|| {
                let scene = scenes::render(index);
                codec::encode_jpeg(&scene.rgb, scene.height, scene.width, QUALITY)
                    .map_err(|e| e.to_string())
            });
            let bytes = rendered.as_ref().map_err(|cause| io::Error::other(cause.clone()))?;
            Ok(bytes[..limit.min(bytes.len())].to_vec())
        })
    }
}
