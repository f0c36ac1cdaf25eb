//! How an operator tells debug mode of a draw, and gets back the value to go on with.
//!
//! In a normal run there is no log, and each of these hands its value straight back.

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

    /// Numbers for which any finite others will do. `meanings` names each, or is empty.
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

    /// One of the wires of the argument `inputs`.
    #[inline]
    pub fn drawn_branch(&self, branch: usize, count: usize) -> usize {
        let mut values = [branch as f64];
        let form = || DrawForm::Choice((0..count).map(|at| format!("input {at}")).collect());
        self.log("branch", form, &mut values);
        values[0] as usize
    }

    /// A part of `image`.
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

    /// The other samples that the node mixes in, by their files.
    #[inline]
    pub fn tell_partners(&self, slots: &[usize]) {
        let name = |&slot: &usize| {
            let source = self.log.and_then(|log| log.sources.get()?.get(slot));
            source
                .filter(|file| !file.is_empty())
                .cloned()
                .unwrap_or_else(|| format!("sample {slot}"))
        };
        self.tell("partners", || listed(slots.iter().map(name)));
    }

    /// A draw that can be seen but not replaced.
    #[inline]
    pub fn tell(&self, name: impl Display, words: impl FnOnce() -> String) {
        self.log(name, || DrawForm::Told(words()), &mut []);
    }
}

/// For [`LowerContext::tell`].
pub fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() { "none".to_owned() } else { items.join(", ") }
}
