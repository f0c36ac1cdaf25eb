//! The other samples that Mosaic, MixUp, CutMix and CopyPaste mix into a sample.

use super::*;
use pasteup_ir::error::fail;

pub const PARTNERS: Param = Param::choice("partners", &["Batch", "Reversed", "Dataset"])
    .about(
        "Where the other images come from: other samples of the batch, decoded once; the batch in \
         reverse, as timm pairs it; or anywhere in the data set, whatever the batch size and shard.",
    )
    .default("Batch")
    .fixed();

pub fn from_dataset(args: &Arguments) -> bool {
    args.constant_choice("partners") == Some("Dataset")
}

/// How many partners each sample has: one, or the rest of a mosaic's grid.
pub fn count(args: &Arguments) -> usize {
    args.constant("grid")
        .and_then(|grid| grid.first())
        .map_or(1, |&side| (side * side) as usize - 1)
}

/// This sample's partners on the wire `input`. They differ from it and from each other where the
/// batch is large enough.
pub fn pick<'a>(cx: &LowerContext<'a>) -> Result<SmallVec<[&'a PlannedTensor; 8]>> {
    let Some(port) = cx.args.main_input() else { fail!("it has no input") };
    let (Sample { slot, planned, .. }, wanted) = (cx.sample, count(cx.args));
    let mut slots: SmallVec<[usize; 8]> = SmallVec::new();
    if let Some(first) = cx.first_partner {
        slots.extend(first..first + wanted);
    } else if cx.args.constant_choice("partners") == Some("Reversed") {
        slots.extend(
            (0..wanted).map(|step| (planned - 1 - cx.sample.index % planned + step) % planned),
        );
    } else {
        let mut stream = cx.sample.counter.stream(cx.key.name("partners"));
        while slots.len() < wanted {
            let other = stream.below(planned);
            let has_choice = slots.len() + 1 < planned;
            if !(has_choice && (other == slot || slots.contains(&other))) {
                slots.push(other);
            }
        }
    }
    cx.log_partners(&slots);
    slots.into_iter().map(|slot| cx.tensor_at(port, slot)).collect()
}
