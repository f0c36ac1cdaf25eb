//! Takes annotations through a paste, using the same grid as the pixels.

use super::{Annotations, Bounds, Loss, Region, Transform};
use crate::primitive::{Grid, JobId, Rect};

/// One paste as requested, and as clipped. Pairs are `[y, x]`.
#[derive(Clone, Debug)]
pub struct PatchRecord {
    pub source: JobId,
    /// The source's index among the planned samples.
    pub slot: usize,
    pub from: [i64; 2],
    pub size: [i64; 2],
    pub to: [i64; 2],
    /// Its part of the canvas once cut to its source and the canvas, if any is left.
    pub kept: Option<Rect>,
}

/// A paste step, for the layout inspector.
#[derive(Clone, Debug)]
pub struct PasteRecord {
    pub patches: Vec<PatchRecord>,
    /// The cells' `owner` indices count only the patches that were kept.
    pub grid: Grid,
}

impl Annotations {
    /// Adds a source's annotations, shifted by `[y, x]`. Its paste lands on `kept`, of which later
    /// pastes leave the rectangles `seen`.
    pub fn add_pasted(&mut self, source: &Self, shift: [i64; 2], kept: Rect, seen: &[Rect]) {
        let shift = Transform::shift(shift[1] as f64, shift[0] as f64);
        let seen: smallvec::SmallVec<[Bounds; 4]> = seen.iter().map(|&rect| rect.into()).collect();
        self.instances.reserve(source.instances.len());
        for instance in &source.instances {
            if !self.keeps_losses && instance.misses(&shift, &seen) {
                continue;
            }
            match instance.moved(&shift, &source.vocabulary).within(&seen) {
                Ok(instance) => self.instances.push(instance),
                Err(_) if !self.keeps_losses => {}
                Err(instance) => {
                    let landed = instance.outline.clipped(kept.into()).area() >= super::MIN_AREA;
                    self.lost.push((instance, if landed { Loss::Covered } else { Loss::Outside }));
                }
            }
        }
        let is_foreign = !source.regions.is_empty() && !self.shares_vocabulary(source);
        let region = |region: &Region| Region {
            is_foreign: region.is_foreign || is_foreign,
            outline: region.outline.moved(&shift).within(&seen),
            ..*region
        };
        self.regions.extend(source.regions.iter().map(region));
    }
}
