//! Images with the boxes of Pascal VOC's label files.

use super::*;
use crate::io::voc;
use crate::schema::Category;
use std::path::Path;

pub static VOC_READER: Operator = Operator {
    schema: Schema {
        name: "VocReader",
        summary: "Reads images with their boxes from Pascal VOC's XML files.",
        details: "Classes are the names in all the XML files, numbered from 0 in sorted order. VOC \
            counts pixels from 1 and includes both ends, so `xmin` 1 and `xmax` 4 give 0 and 4.",
        category: Category::Read,
        groups: &[&[
            Param::folder("file_root")
                .about(
                    "The folder with `Annotations` and `JPEGImages`, or with both kinds of file.",
                )
                .required(),
            Param::file("image_set")
                .about("A list of the samples to read, such as `VOC2012/ImageSets/Main/train.txt`. Its path doesn't start at `file_root`."),
            Param::bool("difficult_as_crowd")
                .about("Whether objects marked difficult become crowds, which Targets leaves out.")
                .default("false")
                .fixed(),
            file_reader::RANDOM_SHUFFLE,
        ], file_reader::MASK_PARAMS, weighting::BY_CLASS, weighting::BY_SAMPLE],
        ports: coco_reader::LABELLED_PORT,
        starter: &[],
    },
    role: Role::Reader(|args, storage| {
        let root = args.path("file_root").unwrap_or(Path::new(""));
        let as_crowd = args.is_true("difficult_as_crowd");
        weighting::weighted(args, storage, async move {
            let dataset = voc::open(storage, root, args.path("image_set"), as_crowd).await?;
            file_reader::with_masks(dataset, args, storage).await
        })
    }),
    check: |_| Ok(one(WireType::file())),
    plan: coco_reader::plan,
};
