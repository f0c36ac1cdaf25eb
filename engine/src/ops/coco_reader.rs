//! Images with the instances of a COCO label file.

use super::*;
use crate::io::coco;
use crate::schema::Category;
use std::path::Path;

/// The one port of a reader whose labels ride with the file.
pub const LABELLED_PORT: &[Port] = &[Port {
    name: "data",
    summary: "The file, not yet decoded, with its annotations.",
    carries: Carries::File,
}];

pub fn plan(cx: &mut Planning<'_>) -> Result<Ports<Datum>> {
    Ok(one(Datum::File(cx.read()?.1)))
}

pub static COCO_READER: Operator = Operator {
    schema: Schema {
        name: "CocoReader",
        summary: "Reads images with their boxes, masks and keypoints from a COCO label file.",
        details: "Images come in order of file name, those without annotations included. Keypoints \
            whose names differ only in left and right swap in a mirror.",
        category: Category::Read,
        groups: &[&[
            Param::folder("file_root")
                .about("The folder of the images or of the data set, its label file, or builtin:scenes.")
                .required(),
            Param::file("annotations_file").about(
                "The label file. Without it, the one `instances*.json`, or the only .json file, in \
                 `file_root` or its `annotations` folder.",
            ),
            file_reader::RANDOM_SHUFFLE,
        ], weighting::BY_CLASS, weighting::BY_SAMPLE],
        ports: LABELLED_PORT,
        starter: &[("file_root", "\"builtin:scenes\""), ("random_shuffle", "true")],
    },
    role: Role::Reader(|args, storage| {
        let root = args.path("file_root").unwrap_or(Path::new(""));
        weighting::weighted(args, storage, coco::open(storage, root, args.path("annotations_file")))
    }),
    check: |_| Ok(one(WireType::file())),
    plan,
};
