//! The same values in another type.

use super::*;
use crate::argument::Numbers;
use crate::primitive::JobId;
use crate::schema::Category;
use crate::tensor::{DType, Layout, TensorInfo};

pub static CAST: Operator = Operator {
    schema: Schema {
        name: "Cast",
        summary: "Converts an image or numbers to another type.",
        details: "Values are not rescaled. They round to nearest and saturate; towards an integer \
            type, ties round away from zero.",
        category: Category::Convert,
        groups: &[&[arrays::INPUT, Param::dtype().about("The type to give.").required()]],
        ports: arrays::PORTS,
        starter: &[("dtype", "F32")],
    },
    role: Role::Pixels,
    check: |cx| {
        let input = cx.input();
        let early = input.early && input.layout == Some(Layout::Plain);
        Ok(one(WireType { dtype: cx.args.dtype(), early, ..input }))
    },
    plan: |cx| {
        let picture = cx.array("input")?;
        let dtype = cx.args.dtype().unwrap_or(cx.info(picture.job).dtype);
        Ok(one(picture.with_pixels(cx.converted(picture.job, dtype)?).into()))
    },
};

impl Planning<'_> {
    /// Numbers that exist already are converted at once, so that an argument can take them without waiting.
    pub(super) fn converted(&mut self, input: JobId, dtype: DType) -> Result<JobId> {
        let info = self.info(input).clone();
        let at_once = (info.layout == Layout::Plain || info.elements() == 0) && dtype != info.dtype;
        let Some(numbers) = self.known(input).filter(|_| at_once) else {
            return self.recast(input, dtype, info.layout);
        };
        let values = Numbers::from_tensor(numbers)?.values;
        self.hold(TensorInfo { dtype, ..info }, values)
    }
}
