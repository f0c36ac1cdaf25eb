//! How annotations follow an image through the user's own code, which is opaque to the engine.

use super::*;
use crate::schema::PROBABILITY;
use pasteup_ir::annotation::Transform;
use pasteup_ir::error::Error;
use pasteup_ir::primitive::JobId;
use pasteup_ir::tensor::Layout;

/// The name of the argument, and of a function's result, that states how the image moved.
pub const MATRIX: &str = "output_from_input";

pub const PARAMS: &[Param] = &[
    Param::choice("annotations", &["Stay", "Scale", "Drop"])
        .about(
            "What becomes of the first input's annotations on the first result. `Stay` needs the \
             size to stay too, and `Scale` stretches them to the new size. Where boxes, masks or \
             keypoints are used, the node needs this or `output_from_input`, unless it is a \
             kernel that reads only `a(y, x, ..)`.",
        )
        .fixed(),
    Param::float(MATRIX)
        .about(
            "Where the code moves the image's `(x, y, 1)`, for annotations to follow: two or \
             three rows of three numbers.",
        )
        .arity(Arity::Any)
        .advanced(),
    PROBABILITY.advanced(),
];

pub fn check(cx: &CheckContext<'_>) -> Result<(), CheckError> {
    cx.exclusive(&[&["annotations"], &[MATRIX]])?;
    match cx.args.expr(MATRIX) {
        Some(crate::argument::Expr::Constant(numbers)) => {
            transform(numbers).map(drop).or_else(|cause| CheckError::argument(MATRIX, cause))
        }
        _ => Ok(()),
    }
}

pub fn transform(numbers: &crate::argument::Numbers) -> Result<Transform> {
    let rows = if numbers.values.len() == 9 { 3 } else { 2 };
    warping::matrix_of(&numbers.shape, &numbers.values, rows)
}

impl LowerContext<'_> {
    /// Gives `job` the annotations of `from`. `returned` is the transform that the code returned,
    /// if any. `is_pointwise` tells whether the code is known to move no pixel.
    pub(super) fn follow_code(
        &mut self,
        from: &PlannedTensor,
        job: JobId,
        returned: Option<Transform>,
        is_pointwise: impl FnOnce() -> bool,
    ) -> Result<PlannedTensor> {
        let (before, after) = (self.info(from.job).clone(), self.info(job).clone());
        let stated = self.numbers(MATRIX)?.map(|numbers| transform(&numbers)).transpose();
        let stated = returned.or(stated.map_err(|error| error.about(MATRIX))?);
        let rule = self.args.constant_choice("annotations");
        let is_image = after.layout != Layout::Plain && after.elements() > 0;
        let Some(annotations) =
            from.annotations.as_ref().filter(|_| is_image && rule != Some("Drop"))
        else {
            return Ok(PlannedTensor { job, annotations: None });
        };
        let [old, new] = [&before, &after].map(|info| info.extent());
        let keeps_size = [old.height, old.width] == [new.height, new.width];
        match stated {
            Some(transform) => self.follow_warp(from, job, &transform),
            None if keeps_size => {
                if rule.is_none() && annotations.has_spatial_labels() && !is_pointwise() {
                    return Err(Error::fatal(format!(
                        "it doesn't say whether its code moves pixels, so the boxes, masks or \
                         keypoints could be wrong; if it only changes colours, blurs or erases, set \
                         `annotations: Stay`, and otherwise state the move in `{MATRIX}`"
                    )));
                }
                Ok(from.with_pixels(job))
            }
            None if rule != Some("Scale") && annotations.has_spatial_labels() => {
                Err(Error::fatal(format!(
                    "it makes {after} of the annotated {before}, and doesn't say where things \
                     went; state `{MATRIX}`, or set `annotations` to Scale or Drop"
                )))
            }
            None => {
                let [x, y] = [(new.width, old.width), (new.height, old.height)]
                    .map(|(new, old)| new as f64 / old as f64);
                self.follow_warp(from, job, &Transform::scale(x, y))
            }
        }
    }
}
