//! A macroblock's header: its segment, and how it is predicted.

use super::bools::Bools;
use super::frame::Frame;
use super::tables::SUBBLOCK_MODES;

/// A prediction from the pixels above and to the left. Whole blocks have only the first four.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Dc,
    TrueMotion,
    Vertical,
    Horizontal,
    DownLeft,
    DownRight,
    VerticalRight,
    VerticalLeft,
    HorizontalDown,
    HorizontalUp,
}

pub struct Modes {
    pub segment: usize,
    pub has_tokens: bool,
    /// `None` if each subblock has its own.
    pub luma: Option<Mode>,
    pub subblocks: [[Mode; 4]; 4],
    pub chroma: Mode,
}

impl Modes {
    /// `above` and `left` are the modes of the subblocks that border on it, and become its own.
    #[inline(always)]
    pub fn read(
        bools: &mut Bools<'_>,
        frame: &Frame<'_>,
        above: &mut [Mode; 4],
        left: &mut [Mode; 4],
    ) -> Self {
        let mut segment = 0;
        if let Some(probabilities) = frame.segment_probabilities {
            let high = usize::from(bools.read(probabilities[0]));
            segment = 2 * high + usize::from(bools.read(probabilities[1 + high]));
        }
        let has_tokens = frame.skip_probability.is_none_or(|own| !bools.read(own));
        let luma = if !bools.read(145) {
            None
        } else if bools.read(156) {
            Some(if bools.read(128) { Mode::TrueMotion } else { Mode::Horizontal })
        } else {
            Some(if bools.read(163) { Mode::Vertical } else { Mode::Dc })
        };
        let mut subblocks = [[Mode::Dc; 4]; 4];
        if let Some(mode) = luma {
            (*above, *left) = ([mode; 4], [mode; 4]);
        } else {
            for (row, left) in subblocks.iter_mut().zip(left) {
                for above in above.iter_mut() {
                    let context = 10 * *above as usize + *left as usize;
                    *left = subblock_mode(bools, &SUBBLOCK_MODES.as_chunks().0[context]);
                    *above = *left;
                }
                *row = *above;
            }
        }
        let chroma = if !bools.read(142) {
            Mode::Dc
        } else if !bools.read(114) {
            Mode::Vertical
        } else if bools.read(183) {
            Mode::TrueMotion
        } else {
            Mode::Horizontal
        };
        Self { segment, has_tokens, luma, subblocks, chroma }
    }
}

#[inline(always)]
fn subblock_mode(bools: &mut Bools<'_>, probabilities: &[u8; 9]) -> Mode {
    if !bools.read(probabilities[0]) {
        Mode::Dc
    } else if !bools.read(probabilities[1]) {
        Mode::TrueMotion
    } else if !bools.read(probabilities[2]) {
        Mode::Vertical
    } else if !bools.read(probabilities[3]) {
        if !bools.read(probabilities[4]) {
            Mode::Horizontal
        } else {
            [Mode::DownRight, Mode::VerticalRight][usize::from(bools.read(probabilities[5]))]
        }
    } else if !bools.read(probabilities[6]) {
        Mode::DownLeft
    } else if !bools.read(probabilities[7]) {
        Mode::VerticalLeft
    } else {
        [Mode::HorizontalDown, Mode::HorizontalUp][usize::from(bools.read(probabilities[8]))]
    }
}
