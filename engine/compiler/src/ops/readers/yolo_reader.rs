//! Reads a data set in YOLO's format.

use super::*;
use crate::schema::Category;
use pasteup_data::classes::ClassSource;
use pasteup_data::splits::earlier_splits;
use pasteup_data::yolo;
use pasteup_ir::file::has_suffix;
use std::path::Path;
use std::sync::Arc;

const SPLITS: &[&str] = &["train", "val", "test"];

pub static YOLO_READER: Operator = Operator {
    schema: Schema {
        name: "YoloReader",
        summary: "Reads images with their boxes, polygons and keypoints from YOLO's label files.",
        details: "Rows are boxes, polygons or poses, and may end in a confidence and a track id. A \
            row that could be of two kinds is an error. An image without a label file is background. \
            What reaches slightly outside its image is clipped, and what is more than a quarter of \
            the image outside is an error.",
        category: Category::Read,
        groups: &[
            &[
                Param::folder("path")
                    .about(
                        "A `data.yaml` or `obj.data`, a folder with one, or a folder with `images` and `labels`.",
                    )
                    .required(),
                Param::text("split", SPLITS)
                    .about("The part to read. A folder that is not split is read whole.")
                    .default("\"train\"")
                    .fixed(),
                file_reader::RANDOM_SHUFFLE,
                Param::int("extra_columns")
                    .about(
                        "How many numbers to ignore at the end of each row, such as a confidence \
                         and a track id. Without it, the rows tell.",
                    )
                    .range(0.0, 64.0)
                    .fixed()
                    .advanced(),
                coco_reader::FLIP_IDX,
            ],
            class_list::PARAMS,
            weighting::BY_CLASS,
            weighting::BY_SAMPLE,
        ],
        ports: coco_reader::LABELLED_PORT,
        starter: &[],
    },
    role: Role::Reader(|args, storage| weighting::weighted(args, storage, open(args, storage))),
    check: coco_reader::check,
    plan: coco_reader::plan,
};

async fn open(args: &Arguments, storage: &dyn Storage) -> Result<Dataset> {
    let path = args.path("path").unwrap_or(Path::new(""));
    let split = args.constant_choice("split").unwrap_or("train");
    let extra_columns = args.constant("extra_columns").and_then(|own| Some(*own.first()? as usize));
    let (dataset, names_file) = yolo::open(storage, path, split, extra_columns).await?;
    let mut dataset = coco_reader::with_flip_idx(dataset, args)?;
    if let Some(file) = names_file {
        let classes_in = async |split: &Path| {
            // The `train.txt` beside a `classes.txt` lists images.
            if split.parent() == file.parent() && has_suffix(split, &["txt"]) {
                return Ok(Vec::new());
            }
            yolo::classes_in(storage, split).await
        };
        return class_list::numbered(
            args,
            storage,
            dataset,
            ClassSource::NamesAndIds,
            &file,
            classes_in,
        )
        .await;
    }
    if let Some(list) = class_list::given(args, storage).await? {
        list.apply(&mut dataset, ClassSource::Numbers)?;
        return Ok(dataset);
    }
    // Without class names, the class count is the largest of this split and the earlier ones.
    // That changes no label, so an earlier split that fails to open is ignored.
    let beside = earlier_splits(storage, path).await;
    let inside = SPLITS.iter().take_while(|&&earlier| earlier != split).map(|&own| (path, own));
    let earlier = Vec::from_iter(beside.iter().map(|own| (&**own, SPLITS[0])).chain(inside));
    for (path, split) in earlier {
        if let Ok((other, None)) = yolo::open(storage, path, split, extra_columns).await
            && other.vocabulary.categories.len() > dataset.vocabulary.categories.len()
        {
            let classes = &mut Arc::make_mut(&mut dataset.vocabulary).categories;
            classes.clone_from(&other.vocabulary.categories);
        }
    }
    Ok(dataset)
}
