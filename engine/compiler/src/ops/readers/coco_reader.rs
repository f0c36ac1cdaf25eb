//! Images with the instances of a COCO label file.

use super::*;
use crate::schema::Category;
use pasteup_data::classes::ClassSource;
use pasteup_data::coco;
use pasteup_data::labels::mirror_pairs_from_flip_idx;
use std::path::Path;
use std::sync::Arc;

/// The only port of a reader whose labels travel with the file as annotations.
pub const LABELLED_PORT: &[Port] = &[Port {
    name: "data",
    summary: "The file, not yet decoded, with its annotations.",
    carries: Carries::File,
}];

pub const FLIP_IDX: Param = Param::int("flip_idx")
    .about(
        "For each keypoint, the one that a mirror turns it into. Without it, the label files' \
         `flip_idx` or the keypoints' names decide.",
    )
    .arity(Arity::List)
    .at_least(0.0)
    .slider(0.0, 32.0)
    .fixed()
    .advanced();

/// Sets the keypoints' left-right pairs from `flip_idx`, if it is given.
pub fn with_flip_idx(mut dataset: Dataset, args: &Arguments) -> Result<Dataset> {
    if let Some(stated) = args.constant("flip_idx") {
        let vocabulary = Arc::make_mut(&mut dataset.vocabulary);
        let stated = stated.iter().map(|&twin| twin as i64);
        vocabulary.mirrored_keypoints =
            mirror_pairs_from_flip_idx(stated, vocabulary.keypoints.len())?;
    }
    Ok(dataset)
}

pub fn check(cx: &CheckContext<'_>) -> Result<Ports<WireType>, CheckError> {
    class_list::check(cx).map(|()| one(WireType::file()))
}

pub fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    Ok(one(PortValue::File(cx.read()?.1)))
}

const SELECTION: &[Param] = &[
    Param::bool("skip_empty")
        .about("Whether images without objects are left out.")
        .default("false")
        .fixed()
        .advanced(),
    Param::float("size_threshold")
        .about("Objects whose `bbox` has a shorter side than this are left out, in pixels.")
        .default("0")
        .at_least(0.0)
        .slider(0.0, 32.0)
        .fixed()
        .advanced(),
    Param::bool("include_iscrowd")
        .about("Whether crowds are read.")
        .default("true")
        .fixed()
        .advanced(),
    Param::choice("convention", &["Pasteup", "Dali"])
        .about(
            "Dali reads images in order of id, numbers classes in the order of this file's \
             `categories`, and takes each `bbox` exactly.",
        )
        .default("Pasteup")
        .fixed()
        .advanced(),
];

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
            FLIP_IDX,
        ], SELECTION, class_list::PARAMS, weighting::BY_CLASS, weighting::BY_SAMPLE],
        ports: LABELLED_PORT,
        starter: &[("file_root", "\"builtin:scenes\""), ("random_shuffle", "true")],
    },
    role: Role::Reader(|args, storage| weighting::weighted(args, storage, open(args, storage))),
    check,
    plan,
};

async fn open(args: &Arguments, storage: &dyn Storage) -> Result<Dataset> {
    let root = args.path("file_root").unwrap_or(Path::new(""));
    let selection = coco::Selection {
        is_like_dali: args.constant_choice("convention") == Some("Dali"),
        size_threshold: args
            .constant("size_threshold")
            .and_then(<[_]>::first)
            .map_or(0.0, |&own| own as f32),
        includes_crowds: args.is_true("include_iscrowd"),
        skips_empty: args.is_true("skip_empty"),
    };
    let (dataset, file) =
        coco::open(storage, root, args.path("annotations_file"), selection).await?;
    let dataset = with_flip_idx(dataset, args)?;
    if selection.is_like_dali && class_list::given(args, storage).await?.is_none() {
        return Ok(dataset);
    }
    let classes_in = async |split: &Path| coco::classes_in(storage, split).await;
    class_list::numbered(args, storage, dataset, ClassSource::NamesAndIds, &file, classes_in).await
}
