//! Files as people have them. An ordinary one gives the right result, and a broken one its name and cause.

mod folders;
mod images;
mod limits;
mod pillow;
mod scan;
mod text;
mod tiff;
mod windows;
mod writers;

use crate::support::*;
use pasteup_compiler::graph::Graph;

fn decoding(folder: &Folder, arguments: &str) -> Graph {
    let nodes = format!(
        r#""files": FileReader(file_root: "."), "x": Decode(input: From("files"), {arguments})"#
    );
    folder.graph(&nodes, &["x", "files.label"])
}

fn folder_of(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Folder {
    let folder = Folder::new();
    files.iter().for_each(|(name, bytes)| folder.write(name.as_ref(), bytes));
    folder
}

/// A graph that gives the images of a reader with objects, and their boxes and classes.
fn with_objects(folder: &Folder, reader: &str) -> Graph {
    let nodes = format!(
        r#""files": {reader}, "x": Decode(input: From("files")), "t": Targets(input: From("x"))"#
    );
    folder.graph(&nodes, &["x", "t.boxes", "t.category_ids"])
}
