//! How an operator reports a draw to debug mode, which may override it.
//!
//! A normal run has no log, and these methods then return their value unchanged.

use super::LowerContext;
use crate::argument::DrawForm;
use pasteup_ir::error::{Result, fail};
use pasteup_ir::primitive::Rect;
use pasteup_ir::tensor::Extent;
use std::fmt::Display;

impl LowerContext<'_> {
    #[inline]
    pub(super) fn log(
        &self,
        name: impl Display,
        form: impl FnOnce() -> DrawForm,
        values: &mut [f64],
    ) {
        if let Some(log) = self.log {
            log.pass(self.node, self.sample.slot, name.to_string(), form(), values);
        }
    }

    /// Logs drawn numbers, which any finite ones may override. `meanings` names each, or is empty.
    #[inline]
    pub fn drawn<const N: usize>(
        &self,
        name: impl Display,
        meanings: &[&str],
        mut values: [f64; N],
    ) -> [f64; N] {
        self.log(name, || DrawForm::named(meanings), &mut values);
        values
    }

    #[inline]
    pub fn drawn_flag(&self, name: &str, flag: bool) -> bool {
        let mut values = [f64::from(flag)];
        self.log(name, DrawForm::flag, &mut values);
        values != [0.0]
    }

    /// Logs a drawn branch: an index into the argument `inputs`.
    #[inline]
    pub fn drawn_branch(&self, branch: usize, count: usize) -> usize {
        let mut values = [branch as f64];
        let form = || DrawForm::Choice((0..count).map(|at| format!("input {at}")).collect());
        self.log("branch", form, &mut values);
        values[0] as usize
    }

    /// Logs a drawn window. Fails if its override is not inside `image`.
    #[inline]
    pub fn drawn_window(&self, window: Rect, image: Extent) -> Result<Rect> {
        if self.log.is_none() {
            return Ok(window);
        }
        let sides = [window.y, window.x, window.height, window.width].map(|side| side as f64);
        let [y, x, height, width] =
            self.drawn("window", &["y", "x", "height", "width"], sides).map(f64::round);
        let fits = |start: f64, len: f64, room: usize| {
            start >= 0.0 && len >= 1.0 && start + len <= room as f64
        };
        if !fits(y, height, image.height) || !fits(x, width, image.width) {
            fail!(
                "a window of {height}×{width} at y {y}, x {x} is not inside the image of {}×{}",
                image.height,
                image.width
            );
        }
        let [y, x, height, width] = [y, x, height, width].map(|side| side as usize);
        Ok(Rect { y, x, height, width })
    }

    /// Logs the file names of the partners that the node mixes in.
    #[inline]
    pub fn log_partners(&self, slots: &[usize]) {
        let name = |&slot: &usize| {
            let source = self.log.and_then(|log| log.sources.get()?.get(slot));
            source
                .filter(|file| !file.is_empty())
                .cloned()
                .unwrap_or_else(|| format!("sample {slot}"))
        };
        self.log_text("partners", || listed(slots.iter().map(name)));
    }

    /// Logs a draw as text, which can't be overridden.
    #[inline]
    pub fn log_text(&self, name: impl Display, words: impl FnOnce() -> String) {
        self.log(name, || DrawForm::Told(words()), &mut []);
    }
}

/// Joins items with commas, or gives "none", for the draw log.
pub fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() { "none".to_owned() } else { items.join(", ") }
}
