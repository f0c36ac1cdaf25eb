//! Images with the boxes of Pascal VOC's label files.

use super::*;
use crate::schema::Category;
use pasteup_data::classes::ClassSource;
use pasteup_data::voc;
use std::path::Path;

pub static VOC_READER: Operator = Operator {
    schema: Schema {
        name: "VocReader",
        summary: "Reads images with their boxes and polygons from Pascal VOC's XML files.",
        details: "Classes are the names in all the XML files, numbered from 0 in sorted order, \
            or as the training split beside this one numbers them.",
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
            Param::bool("one_based")
                .about(
                    "Whether pixels count from 1, so that `xmin` 1 and `xmax` 4 give 0 and 4. Without \
                     it they do, but for the files of CVAT, Label Studio and VoTT.",
                )
                .fixed()
                .advanced(),
            file_reader::RANDOM_SHUFFLE,
        ], class_list::PARAMS, masks::PARAMS, weighting::BY_CLASS, weighting::BY_SAMPLE],
        ports: coco_reader::LABELLED_PORT,
        starter: &[],
    },
    role: Role::Reader(|args, storage| weighting::weighted(args, storage, open(args, storage))),
    check: |cx| masks::check(cx).and_then(|()| coco_reader::check(cx)),
    plan: coco_reader::plan,
};

async fn open(args: &Arguments, storage: &dyn Storage) -> Result<Dataset> {
    let root = args.path("file_root").unwrap_or(Path::new(""));
    let rules = voc::Rules {
        difficult_as_crowd: args.is_true("difficult_as_crowd"),
        one_based: args.given("one_based").then(|| args.is_true("one_based")),
    };
    let dataset = voc::open(storage, root, args.path("image_set"), rules).await?;
    let classes_in = async |split: &Path| voc::classes_in(storage, split).await;
    let dataset =
        class_list::numbered(args, storage, dataset, ClassSource::Names, root, classes_in).await?;
    masks::with_masks(dataset, args, storage).await
}
