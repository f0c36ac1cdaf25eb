//! A sample's index, epoch and size, for other nodes' arguments.

use super::*;
use crate::schema::Category;
use pasteup_ir::primitive::Color;
use pasteup_ir::tensor::DType;

pub static SAMPLE_INFO: Operator = Operator {
    schema: Schema {
        name: "SampleInfo",
        summary: "Tells a sample's place in the run and its size, as I32 scalars.",
        details: "It touches no pixel. The size of a file is that of its upright image.",
        category: Category::Numbers,
        groups: &[&[Param::input("input", Carries::Anything)
            .about("The image or file.")
            .required()]],
        ports: &[
            Port::numbers("index", "The sample's place in its batch, from 0."),
            Port::numbers(
                "batch_size",
                "The number of samples in this batch, which may be a partial one.",
            ),
            Port::numbers("epoch", "The epoch, from 0."),
            Port::numbers("height", "The image's height."),
            Port::numbers("width", "The image's width."),
            Port::numbers("padding", "1 for a repeat that only fills a slot, or else 0."),
        ],
        starter: &[],
    },
    role: Role::Host,
    check: |_| Ok(smallvec::smallvec![WireType::scalar(DType::I32); 6]),
    plan: |cx| {
        let extent = match cx.datum("input") {
            Some(PortValue::File(annotate::Encoded { file, .. })) => {
                pasteup_codec::probe(&file.bytes)
                    .map_err(|error| cx.blame(file, error))?
                    .extent(Color::Any, true)
            }
            _ => cx.info(cx.array("input")?.job).extent(),
        };
        let Sample { index, batch_len, counter, is_padding, .. } = cx.sample;
        let epoch = counter.epoch as usize;
        let facts = [index, batch_len, epoch, extent.height, extent.width, is_padding.into()];
        facts.into_iter().map(|fact| cx.emit_integer(fact)).collect()
    },
};
