//! The Cast operator.

use super::*;
use crate::ops::color::levels::MAX_VALUE;
use crate::schema::Category;
use pasteup_ir::error::fail;
use pasteup_ir::primitive::{JobId, Map, Normalize, Primitive};
use pasteup_ir::tensor::{DType, Layout, TensorInfo};

pub(in crate::ops) const NO_RANGE: &str = "the image's black and white are not known, so it can't be \
    rescaled; state its white with a Cast's `max_value`, or keep its values as they are, as npy does";

pub static CAST: Operator = Operator {
    schema: Schema {
        name: "Cast",
        summary: "Converts an image or numbers to another type.",
        details: "Values stay as they are unless `rescale` is set, and so does \
            [the image's white](graphs.md#value-ranges). They round to nearest; towards an integer type, \
            ties round away from zero. Pixels saturate. Other whole numbers that the type can't hold \
            are an error.",
        category: Category::Convert,
        groups: &[&[
            arrays::INPUT,
            Param::dtype().about("The type to give.").required(),
            Param::bool("rescale")
                .about("Whether black becomes 0, and white 1 in a float and the largest value in other types. It undoes a normalisation.")
                .default("false")
                .fixed(),
            MAX_VALUE,
        ]],
        ports: arrays::PORTS,
        starter: &[("dtype", "F32")],
    },
    role: Role::Pixels,
    check: |cx| {
        let (input, rescales) = (cx.input(), cx.args.is_true("rescale"));
        let is_plain = input.layout == Some(Layout::Plain);
        if is_plain && rescales {
            return CheckError::argument("rescale", format!("it needs an image, not {input}"));
        }
        Ok(one(WireType { dtype: cx.args.dtype(), early: input.early && is_plain, ..input }))
    },
    plan: |cx| {
        let image = cx.array("input")?;
        let dtype = cx.args.dtype().unwrap_or(cx.info(image.job).dtype);
        let job = match cx.args.is_true("rescale") {
            true => rescaled(cx, image, dtype)?,
            false => cx.converted(image.job, dtype)?,
        };
        Ok(one(image.with_pixels(job).into()))
    },
};

fn rescaled(cx: &mut LowerContext<'_>, image: &PlannedTensor, dtype: DType) -> Result<JobId> {
    let output = TensorInfo { dtype, ..cx.image_info(image.job)?.clone() };
    let channels = output.extent().channels;
    let ends = cx.range(image)?.ends(channels);
    if ends.len() != channels || ends.iter().any(|[black, white]| black == white) {
        fail!("argument `rescale`: {NO_RANGE}");
    }
    let stretch = |[black, white]: [f64; 2]| Normalize {
        mean: black as f32,
        scale: (dtype.white() / (white - black)) as f32,
        shift: 0.0,
    };
    let normalize = Some(ends.into_iter().map(stretch).collect());
    cx.emit(Primitive::Map(Map { normalize, ..Map::inside(image.job, [0; 2], channels) }), output)
}

impl LowerContext<'_> {
    /// Converts an array's type. Constant numbers are folded while planning, so that an argument
    /// can use them without another stage.
    pub(super) fn converted(&mut self, input: JobId, dtype: DType) -> Result<JobId> {
        let info = self.info(input).clone();
        let at_once = (info.layout == Layout::Plain || info.elements() == 0) && dtype != info.dtype;
        let Some(numbers) = self.known(input).filter(|_| at_once) else {
            return self.recast(input, dtype, info.layout);
        };
        let converted = arrays::whole::converted(numbers, dtype)?;
        self.emit(Primitive::Constant(converted), TensorInfo { dtype, ..info })
    }
}
