//! The viewer's position in the data set: epoch, sample and pinned file.

use crate::command::View;
use pasteup_runtime::preview::{Anchor, Pick, Place};
use std::ops::Range;

/// The sample that the cards and the views of one sample show.
#[derive(Clone, Default, PartialEq)]
pub struct Cursor {
    pub place: Place,
    /// The pinned file, which is shown instead of the sample at `place`.
    pub pinned: Option<String>,
    /// The sample whose file is being followed through the epochs, while its number in this one is unknown.
    pub followed: Option<Place>,
}

/// The page of `len` items that contains index `at`.
fn page(at: usize, len: usize) -> Range<usize> {
    let first = at - at % len.max(1);
    first..first.saturating_add(len)
}

impl Cursor {
    pub fn go_to(&mut self, place: Place) {
        (self.place, self.followed) = (place, None);
    }

    fn in_epoch(&self, epoch: u32) -> Pick {
        let unpinned = Anchor::At(self.followed.unwrap_or(self.place));
        Pick { anchor: self.pinned.clone().map_or(unpinned, Anchor::Named), epoch }
    }

    pub fn pick(&self) -> Pick {
        self.in_epoch(self.place.epoch)
    }

    /// The sample numbers on the current page of `tiles` tiles. A pinned file takes one tile.
    pub fn numbers(&self, tiles: usize) -> Range<usize> {
        page(self.place.number, tiles.saturating_sub(self.pinned.iter().len()).max(1))
    }

    pub fn epochs(&self, tiles: usize) -> Range<usize> {
        page(self.place.epoch as usize, tiles)
    }

    pub fn picks(&self, view: View, tiles: usize) -> Vec<Pick> {
        match view {
            View::Batch => {
                let page = self.numbers(tiles).map(|number| Place { number, ..self.place }.into());
                self.pinned.iter().map(|_| self.pick()).chain(page).collect()
            }
            View::Variations => {
                let epochs = self.epochs(tiles).filter_map(|epoch| u32::try_from(epoch).ok());
                epochs.map(|epoch| self.in_epoch(epoch)).collect()
            }
            _ => vec![self.pick()],
        }
    }
}
