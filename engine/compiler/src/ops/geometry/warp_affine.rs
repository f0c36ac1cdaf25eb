//! An affine map, given as a matrix.

use super::*;
use crate::ops::warping::{self, FILL_OR_EDGE, INVERSE_MAP, SIZE};
use crate::schema::Category;

pub static WARP_AFFINE: Operator = Operator {
    schema: Schema {
        name: "WarpAffine",
        summary: "Moves, scales, turns and shears an image by a matrix.",
        details: "The matrix takes `(x, y, 1)`, where (0, 0) is the first pixel's outer corner. \
            The filter doesn't widen where the image shrinks.",
        category: Category::Geometry,
        groups: &[
            &[
                IMAGE_INPUT,
                Param::float("matrix")
                    .about("Two rows of three numbers, or a list of six.")
                    .arity(Arity::Any)
                    .required(),
                INVERSE_MAP,
                SIZE,
                FILL_OR_EDGE,
            ],
            warping::PARAMS,
        ],
        ports: IMAGE_PORT,
        starter: &[("matrix", "[[1, 0.2, -20], [0, 1, 0]]"), ("fill_value", "0")],
    },
    role: Role::Pixels,
    check: |cx| {
        warping::check_matrix(cx, 2)?;
        warping::check_same_size(cx)
    },
    plan: |cx| {
        let size = warping::size(cx, cx.image()?.1.extent())?;
        let matrix = warping::matrix(cx, 2)?.unwrap_or_default();
        let forward = if cx.flag("inverse_map")? { matrix.inverse() } else { matrix };
        warping::emit(cx, forward, size)
    },
};
