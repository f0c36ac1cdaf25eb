//! How annotations follow an image through the user's own code, which is opaque to the engine.

use super::*;
use crate::schema::PROBABILITY;
use pasteup_ir::annotation::Transform;
use pasteup_ir::primitive::JobId;
use pasteup_ir::tensor::{Layout, TensorInfo};

/// The name of the argument, and of a function's result, that states how the image moved.
pub const MATRIX: &str = "output_from_input";

pub const PARAMS: &[Param] = &[
    Param::choice("annotations", &["Stay", "Scale", "Drop"])
        .about(
            "What becomes of the first input's annotations on the first result. `Stay` needs the \
             size to stay too, and `Scale` stretches them to the new size. Without it, code \
             that seems to mirror the image is refused.",
        )
        .default("Stay")
        .fixed()
        .advanced(),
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
    /// Whether the annotations of `from` stay in place only because the node declares nothing.
    pub(super) fn assumes_no_move(&self, from: &PlannedTensor, job: JobId) -> bool {
        let [old, new] = [from.job, job].map(|job| self.info(job));
        let size = |info: &TensorInfo| [info.extent().height, info.extent().width];
        from.annotations.as_ref().is_some_and(|annotations| annotations.has_spatial_labels())
            && !self.args.given("annotations")
            && !self.args.given(MATRIX)
            && new.layout != Layout::Plain
            && size(old) == size(new)
    }

    /// Gives `job` the annotations of `from`. `returned` is the transform that the code returned,
    /// if any.
    pub(super) fn follow_code(
        &mut self,
        from: &PlannedTensor,
        job: JobId,
        returned: Option<Transform>,
    ) -> Result<PlannedTensor> {
        let (before, after) = (self.info(from.job).clone(), self.info(job).clone());
        let stated = self.numbers(MATRIX)?.map(|numbers| transform(&numbers)).transpose();
        let stated = returned.or(stated.map_err(|error| error.about(MATRIX))?);
        let rule = self.choice("annotations")?;
        let is_image = after.layout != Layout::Plain && after.elements() > 0;
        let Some(annotations) = from.annotations.as_ref().filter(|_| is_image && rule != "Drop")
        else {
            return Ok(PlannedTensor { job, annotations: None });
        };
        let [old, new] = [&before, &after].map(|info| info.extent());
        let keeps_size = [old.height, old.width] == [new.height, new.width];
        match stated {
            Some(transform) => self.follow_warp(from, job, &transform),
            None if keeps_size => Ok(from.with_pixels(job)),
            None if rule == "Stay" && annotations.has_spatial_labels() => fail!(
                "it makes {after} of the annotated {before}, and doesn't say where things went; \
                 state `{MATRIX}`, or set `annotations` to Scale or Drop"
            ),
            None => {
                let [x, y] = [(new.width, old.width), (new.height, old.height)]
                    .map(|(new, old)| new as f64 / old as f64);
                self.follow_warp(from, job, &Transform::scale(x, y))
            }
        }
    }
}
