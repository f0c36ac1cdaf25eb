//! Images with the rows of YOLO's label files.

use super::*;
use crate::io::yolo;
use crate::schema::Category;
use std::path::Path;

pub static YOLO_READER: Operator = Operator {
    schema: Schema {
        name: "YoloReader",
        summary: "Reads images with their boxes, polygons and keypoints from YOLO's label files.",
        details: "Box, polygon and pose rows may be mixed. An image without a label file is \
            background. What reaches slightly outside its image is clipped, and what is more than \
            a quarter of the image outside is an error.",
        category: Category::Read,
        groups: &[
            &[
                Param::folder("path")
                    .about(
                        "A `data.yaml`, a folder with one, or a folder with `images` and `labels`.",
                    )
                    .required(),
                Param::text("split", &["train", "val", "test"])
                    .about("The part to read. A folder that is not split is read whole.")
                    .default("\"train\"")
                    .fixed(),
                file_reader::RANDOM_SHUFFLE,
            ],
            weighting::BY_CLASS,
            weighting::BY_SAMPLE,
        ],
        ports: coco_reader::LABELLED_PORT,
        starter: &[],
    },
    role: Role::Reader(|args, storage| {
        let path = args.path("path").unwrap_or(Path::new(""));
        let split = args.constant_choice("split").unwrap_or("train");
        weighting::weighted(args, storage, yolo::open(storage, path, split))
    }),
    check: |_| Ok(one(WireType::file())),
    plan: coco_reader::plan,
};
