//! An outline with a lazy transform: scales, shifts and mirrors don't touch its points until those
//! are read.
//!
//! Most instances only ever scale, shift and mirror, and only their boxes are asked for.

use super::{Bounds, Outline, Transform};
use serde::{Deserialize, Serialize};
use std::sync::{Arc, OnceLock};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Outline", into = "Outline")]
pub struct LazyOutline {
    shared: Arc<Measured>,
    /// The scale and shift, for x and for y, not yet applied to the shared outline.
    pending: [[f64; 2]; 2],
    made: OnceLock<Arc<Outline>>,
}

#[derive(Debug)]
struct Measured {
    outline: Outline,
    bounds: Bounds,
    area: f32,
}

const IDENTITY: [[f64; 2]; 2] = [[1.0, 0.0]; 2];

impl LazyOutline {
    fn transform(&self) -> Transform {
        let [[across, right], [down, below]] = self.pending;
        Transform([[across, 0.0, right], [0.0, down, below], [0.0, 0.0, 1.0]])
    }

    pub fn area(&self) -> f32 {
        (f64::from(self.shared.area) * (self.pending[0][0] * self.pending[1][0]).abs()) as f32
    }

    pub fn bounds(&self) -> Bounds {
        let Bounds { min, max } = self.shared.bounds;
        let [[left, right], [top, bottom]] = [0, 1].map(|axis| {
            let [factor, shift] = self.pending[axis];
            let [a, b] = [min[axis], max[axis]].map(|end| (factor * f64::from(end) + shift) as f32);
            [a.min(b), a.max(b)]
        });
        Bounds { min: [left, top], max: [right, bottom] }
    }

    #[must_use]
    pub fn placed(&self, transform: &Transform) -> Self {
        let Transform([[across, 0.0, right], [0.0, down, below], [0.0, 0.0, 1.0]]) = *transform
        else {
            return self.shared.outline.moved(&self.transform().then(transform)).into();
        };
        let then = |[factor, shift]: [f64; 2], by: f64, plus: f64| [factor * by, shift * by + plus];
        let pending = [then(self.pending[0], across, right), then(self.pending[1], down, below)];
        Self { shared: self.shared.clone(), pending, made: OnceLock::new() }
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
