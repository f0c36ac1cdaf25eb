//! A mirror image.

use super::*;
use crate::schema::{Category, PROBABILITY};

pub static FLIP: Operator = Operator {
    schema: Schema {
        name: "Flip",
        summary: "Mirrors an image.",
        details: "",
        category: Category::Geometry,
        groups: &[&[
            IMAGE_INPUT,
            Param::bool("horizontal").about("Whether to swap left and right.").default("true"),
            Param::bool("vertical").about("Whether to swap top and bottom.").default("false"),
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[],
    },
    role: Role::Pixels,
    check: check_same,
    plan: |cx| {
        let (image, info) = cx.image()?;
        let mirror = [cx.flag("vertical")?, cx.flag("horizontal")?];
        Ok(one(cx.mirror(image, mirror, info.layout)?.into()))
    },
};
