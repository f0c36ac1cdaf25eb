//! Arrays from `.npy` files.

use super::*;
use crate::schema::Category;
use pasteup_codec::npy;
use pasteup_data::dataset::Entry;
use pasteup_data::files::files_under;
use pasteup_data::pattern::Filter;
use pasteup_ir::error::fail;
use pasteup_ir::escape::Escape;
use pasteup_ir::tensor::{Layout, Tensor};
use std::path::Path;

pub static NUMPY_READER: Operator = Operator {
    schema: Schema {
        name: "NumpyReader",
        summary: "Reads arrays from the .npy files in a folder.",
        details: "Without `layout`, an array with three axes is an HWC image, one with two is an HW \
            image, and any other is plain numbers. Any of them can feed another node's argument.",
        category: Category::Read,
        groups: &[&[
            Param::folder("file_root").about("The folder with the files, at any depth.").default("\".\""),
            file_reader::RANDOM_SHUFFLE,
            Param::text("layout", &["HWC", "CHW", "HW"]).about("What the arrays' axes mean."),
            Param::file("file_list")
                .about(
                    "A text file with a path on each line. Its paths start at `file_root` if that is \
                     given, or else at its own folder.",
                )
                .advanced(),
            named_files::FILES,
            Param::text("file_filter", &[])
                .about("A pattern for the names of the files in `file_root`, in any case.")
                .default("\"*.npy\"")
                .advanced(),
        ], weighting::BY_SAMPLE],
        ports: &[Port { name: "data", summary: "The array.", carries: Carries::Array }],
        starter: &[],
    },
    role: Role::Reader(|args, storage| weighting::weighted(args, storage, open(args, storage))),
    check: |cx| {
        named_files::check(cx, &["file_filter"])?;
        Ok(one(WireType { early: true, ..WireType::image(None, layout(cx.args), [None; 3]) }))
    },
    plan: |cx| {
        let file = &cx.read()?.1.file;
        if file.bytes.sparse().is_some() {
            let whole = npy::whole_image(file, layout(cx.args));
            let (decode, output) = whole.map_err(|error| cx.blame(file, error))?;
            let job = cx.emit(pasteup_ir::primitive::Primitive::Decode(decode), output)?;
            return Ok(one(PlannedTensor { job, annotations: None }.into()));
        }
        let array = parse(&file.bytes, layout(cx.args)).map_err(|error| cx.blame(file, error))?;
        cx.emit_tensor(array).map(one)
    },
};

fn layout(args: &Arguments) -> Option<Layout> {
    Layout::from_name(args.constant_choice("layout")?)
}

fn parse(bytes: &[u8], stated: Option<Layout>) -> Result<Tensor> {
    let array = npy::read(bytes)?;
    let layout = Layout::of_array(array.shape().len(), stated, "layout")?;
    Ok(array.with_layout(layout))
}

async fn open(args: &Arguments, storage: &dyn Storage) -> Result<Dataset> {
    if let Some(dataset) = named_files::open(args, storage).await? {
        return Ok(dataset);
    }
    let (root, wanted) = (named_files::root(args), Filter::new(args.texts("file_filter"), false)?);
    let files = files_under(storage, root, Path::new("")).await?.into_iter();
    let arrays = files.filter(|file| wanted.passes(file));
    let entries: Vec<Entry> = arrays.map(|file| Entry::new(file, 0)).collect();
    if entries.is_empty() {
        fail!(
            "the folder {} has no .npy files that pass `file_filter`; point `file_root` at one that has",
            root.escaped()
        );
    }
    Ok(Dataset::new(root, entries, Default::default()))
}
