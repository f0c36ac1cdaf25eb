//! Images and their classes from tar archives.

use super::*;
use crate::schema::Category;
use pasteup_data::web_dataset::{self, Members};

pub static WEB_DATASET_READER: Operator = Operator {
    schema: Schema {
        name: "WebDatasetReader",
        summary: "Reads images and their classes from WebDataset's tar archives.",
        details: "The files of one sample have the same name up to its first dot, as `17.jpg` and \
            `17.cls` have. No index file is needed, and `random_shuffle` mixes the samples of all \
            archives. Without it they come as they are stored.",
        category: Category::Read,
        groups: &[
            &[
                Param::folder("paths")
                    .about(
                        "The archives, or folders of them. A name may hold `{000..127}`, `{a,b}`, \
                         `*`, `?` and `[a-z]`, and `::` divides two.",
                    )
                    .arity(Arity::List)
                    .required(),
                Param::text("label", &[]).about(
                    "The member with the class's number or name, such as `output.cls`, or a field of a \
                     JSON one, such as `json.class`. Without it, `cls`.",
                ),
                Param::text("ext", &[])
                    .about(
                        "What follows the first dot in the image's name, and then in the label's, as \
                         in `[\"jpg;png\", \"cls\"]`. Without it, any image's suffix, and `cls`.",
                    )
                    .arity(Arity::List)
                    .advanced(),
                file_reader::RANDOM_SHUFFLE,
            ],
            class_list::PARAMS,
            weighting::BY_CLASS,
            weighting::BY_SAMPLE,
        ],
        ports: file_reader::PORTS,
        starter: &[("random_shuffle", "true")],
    },
    role: Role::Reader(|args, storage| {
        weighting::weighted(args, storage, async move {
            let members = Members::new(args.texts("ext"), args.text("label"));
            let classes = class_list::given(args, storage).await?;
            web_dataset::open(storage, args.paths("paths"), &members, classes).await
        })
    }),
    check: |cx| {
        if cx.args.paths("paths").is_empty() {
            return CheckError::argument("paths", "the list is empty; name an archive or a folder");
        }
        if cx.args.texts("ext").len() > 2 {
            return CheckError::argument(
                "ext",
                "it names the image and the label only; read a sample's other files with another reader",
            );
        }
        if cx.args.texts("ext").len() == 2 && cx.args.given("label") {
            return CheckError::argument("label", "`ext` names the label too; leave it only the image");
        }
        class_list::check(cx).map(|()| file_reader::port_types())
    },
    plan: file_reader::plan,
};
