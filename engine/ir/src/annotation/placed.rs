//! An outline with a lazy transform: scales, shifts and mirrors don't touch its points until those
//! are read.
//!
//! Most instances only ever scale, shift and mirror, and only their boxes are asked for.

use super::{Bounds, Outline, Transform};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Outline", into = "Outline")]
pub struct LazyOutline {
    shared: Arc<Measured>,
    /// The scale and shift, for x and for y, not yet applied to the shared outline.
    pending: ScaleAndShift,
    made: OnceLock<Arc<Outline>>,
}

#[derive(Debug)]
struct Measured {
    outline: Outline,
    bounds: Bounds,
    area: f32,
}

type ScaleAndShift = [[f64; 2]; 2];

const IDENTITY: ScaleAndShift = [[1.0, 0.0]; 2];

impl LazyOutline {
    fn transform(&self) -> Transform {
        let [[across, right], [down, below]] = self.pending;
        Transform([[across, 0.0, right], [0.0, down, below], [0.0, 0.0, 1.0]])
    }

    pub fn area(&self) -> f32 {
        (f64::from(self.shared.area) * (self.pending[0][0] * self.pending[1][0]).abs()) as f32
    }

    pub fn bounds(&self) -> Bounds {
        self.bounds_under(self.pending)
    }

    fn bounds_under(&self, [horizontal, vertical]: ScaleAndShift) -> Bounds {
        let Bounds { min, max } = self.shared.bounds;
        let span = |[factor, shift]: [f64; 2], axis: usize| {
            let moved = |end: f32| (factor * f64::from(end) + shift) as f32;
            let (a, b) = (moved(min[axis]), moved(max[axis]));
            (a.min(b), a.max(b))
        };
        let ((left, right), (top, bottom)) = (span(horizontal, 0), span(vertical, 1));
        Bounds { min: [left, top], max: [right, bottom] }
    }

    /// The pending scale and shift, followed by `transform`, unless that turns or shears.
    fn pending_then(&self, transform: &Transform) -> Option<ScaleAndShift> {
        let Transform([[across, 0.0, right], [0.0, down, below], [0.0, 0.0, 1.0]]) = *transform
        else {
            return None;
        };
        let then = |[factor, shift]: [f64; 2], by: f64, plus: f64| [factor * by, shift * by + plus];
        Some([then(self.pending[0], across, right), then(self.pending[1], down, below)])
    }

    /// Whether the transformed outline is known, without moving a point, to miss all `frames`.
    pub(super) fn misses(&self, transform: &Transform, frames: &[Bounds]) -> bool {
        let bounds = self.pending_then(transform).map(|pending| self.bounds_under(pending));
        bounds.is_some_and(|bounds| !frames.iter().any(|frame| frame.overlaps(bounds)))
    }

    #[must_use]
    pub fn placed(&self, transform: &Transform) -> Self {
        match self.pending_then(transform) {
            Some(pending) => Self { shared: self.shared.clone(), pending, made: OnceLock::new() },
            None => self.shared.outline.moved(&self.transform().then(transform)).into(),
        }
    }

    /// The outline with its transform applied, for one use. Dereferencing would also keep it.
    pub(super) fn applied(&self) -> Cow<'_, Outline> {
        match self.pending == IDENTITY || self.made.get().is_some() {
            true => Cow::Borrowed(self),
            false => Cow::Owned(self.shared.outline.moved(&self.transform())),
        }
    }
}

impl std::ops::Deref for LazyOutline {
    type Target = Outline;

    fn deref(&self) -> &Outline {
        if self.pending == IDENTITY {
            return &self.shared.outline;
        }
        self.made.get_or_init(|| self.shared.outline.moved(&self.transform()).into())
    }
}

impl From<Outline> for LazyOutline {
    fn from(outline: Outline) -> Self {
        let shared = Arc::new(Measured { bounds: outline.bounds(), area: outline.area(), outline });
        Self { shared, pending: IDENTITY, made: OnceLock::new() }
    }
}

impl From<LazyOutline> for Outline {
    fn from(placed: LazyOutline) -> Self {
        Self::clone(&placed)
    }
}

impl PartialEq for LazyOutline {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}
