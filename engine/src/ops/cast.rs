//! The same values in another type.

use super::*;
use crate::argument::Numbers;
use crate::schema::Category;
use crate::tensor::{Layout, Tensor, TensorInfo};

pub static CAST: Operator = Operator {
    schema: Schema {
        name: "Cast",
        summary: "Converts an image or numbers to another type.",
        details: "Values are not rescaled. They round to nearest and saturate; towards an integer \
            type, ties round away from zero.",
        category: Category::Convert,
        groups: &[&[
            Param::input("input", Carries::Array).about("The image or numbers.").required(),
            Param::dtype().about("The type to give.").required(),
        ]],
        ports: &[Port { name: "values", summary: "The result.", carries: Carries::Array }],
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
        let input = picture.job;
        let info = cx.info(input).clone();
        let dtype = cx.args.dtype().unwrap_or(info.dtype);
        // Converting numbers at once lets an argument take the result.
        let at_once = (info.layout == Layout::Plain || info.elements() == 0) && dtype != info.dtype;
        match cx.known(input).filter(|_| at_once) {
            Some(numbers) => {
                let values = Numbers::from_tensor(numbers)?.values.into_iter();
                cx.give(Tensor::from_numbers(TensorInfo { dtype, ..info }, values)).map(one)
            }
            None => Ok(one(picture.with_pixels(cx.recast(input, dtype, info.layout)?).into())),
        }
    },
};
