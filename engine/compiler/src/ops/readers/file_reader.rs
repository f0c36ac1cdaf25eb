//! Image files from class folders, a flat folder or a list.

use super::*;
use crate::schema::Category;
use pasteup_ir::tensor::DType;

pub const RANDOM_SHUFFLE: Param = Param::bool("random_shuffle")
    .about("Whether each epoch is a new permutation of the whole data set.")
    .default("false")
    .fixed();

pub static FILE_READER: Operator = Operator {
    schema: Schema {
        name: "FileReader",
        summary: "Reads image files from class folders, a flat folder or a list.",
        details: "Each folder in `file_root` is a class, numbered from 0 in sorted order, empty ones \
            included; a split such as `val` is numbered like the training split beside it. In a flat \
            folder every label is 0. Hidden files and files that are not images \
            are skipped. A file list is read in its own order.",
        category: Category::Read,
        groups: &[
            &[
                Param::folder("file_root")
                    .about("The folder with the images, or builtin:scenes.")
                    .default("\".\""),
                Param::file("file_list").about(
                    "A text file with a path and a label on each line. Its paths start at \
                     `file_root` if that is given, or else at its own folder.",
                ),
                RANDOM_SHUFFLE,
                named_files::FILES,
                Param::int("labels")
                    .about("A label for each of `files`. Without it, each one's place in that list.")
                    .arity(Arity::List)
                    .range(i32::MIN as f64, i32::MAX as f64)
                    .slider(0.0, 1000.0)
                    .fixed()
                    .advanced(),
                patterns("file_filters").about(
                    "Patterns such as `*.jpg`. Of the files in `file_root`, those whose names match \
                     one are read, whatever they hold.",
                ),
                patterns("dir_filters")
                    .about("Patterns. Only the folders whose names match one are classes."),
                Param::bool("case_sensitive_filter")
                    .about("Whether those patterns tell upper from lower case.")
                    .default("false")
                    .fixed()
                    .advanced(),
            ],
            class_list::PARAMS,
            masks::PARAMS,
            weighting::BY_CLASS,
            weighting::BY_SAMPLE,
        ],
        ports: PORTS,
        starter: &[("file_root", "\"builtin:scenes\""), ("random_shuffle", "true")],
    },
    role: Role::Reader(|args, storage| weighting::weighted(args, storage, open(args, storage))),
    check: |cx| {
        named_files::check(cx, &["file_filters", "dir_filters"])?;
        masks::check(cx)?;
        class_list::check(cx).map(|()| port_types())
    },
    plan,
};

const fn patterns(name: &'static str) -> Param {
    Param::text(name, &[]).arity(Arity::List).advanced()
}

pub const PORTS: &[Port] = &[
    Port { name: "data", summary: "The file, not yet decoded.", carries: Carries::File },
    Port { name: "label", summary: "Its class, as an I32 scalar.", carries: Carries::Numbers },
];

pub fn port_types() -> Ports<WireType> {
    [WireType::file(), WireType::scalar(DType::I32)].into()
}

pub fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (entry, encoded) = cx.read()?;
    Ok([PortValue::File(encoded), cx.emit_integer(entry.label)?].into())
}

async fn open(args: &Arguments, storage: &dyn Storage) -> Result<Dataset> {
    let dataset = match named_files::open(args, storage).await? {
        Some(dataset) => named_files::with_classes(dataset, args, storage).await?,
        None => class_folders::open(args, storage).await?,
    };
    masks::with_masks(dataset, args, storage).await
}
