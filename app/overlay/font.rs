//! The Inter font's metrics and outlines, so that text has the same width in egui, PNG and SVG.

use skrifa::instance::{LocationRef, Size};
#[cfg(not(target_arch = "wasm32"))]
use skrifa::outline::{DrawSettings, OutlinePen};
use skrifa::{FontRef, MetadataProvider};
use std::sync::LazyLock;

static INTER: LazyLock<Option<FontRef<'static>>> =
    LazyLock::new(|| FontRef::new(damascene_fonts_inter::INTER_VARIABLE).ok());
static ASCII_ADVANCES: LazyLock<Vec<f32>> =
    LazyLock::new(|| (0..128u8).map(|code| look_up_advance(code.into())).collect());

fn look_up_advance(letter: char) -> f32 {
    let advance = INTER.as_ref().and_then(|font| {
        let metrics = font.glyph_metrics(Size::new(1000.0), LocationRef::default());
        metrics.advance_width(font.charmap().map(letter)?)
    });
    advance.map_or(1.0, |advance| advance / 1000.0)
}

/// A letter's width at size 1.
pub fn advance(letter: char) -> f32 {
    ASCII_ADVANCES.get(letter as usize).copied().unwrap_or_else(|| look_up_advance(letter))
}

pub fn width(text: &str, size: f32) -> f32 {
    text.chars().map(advance).sum::<f32>() * size
}

/// `text` as one line without control characters and direction marks, cut with an ellipsis to the
/// width `room`.
pub fn fitted(text: &str, size: f32, room: f32) -> String {
    let text = text.replace(pasteup_ir::escape::is_unprintable, " ");
    if width(&text, size) <= room + 0.01 {
        return text;
    }
    let mut left = room / size - advance('…');
    let fits = |&letter: &char| {
        left -= advance(letter);
        left >= 0.0
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// How far the baseline is below the middle of a line.
#[cfg(not(target_arch = "wasm32"))]
pub fn baseline(size: f32) -> f32 {
    0.364 * size
}

/// Draws a letter from the origin, with y upwards.
#[cfg(not(target_arch = "wasm32"))]
pub fn trace(letter: char, size: f32, pen: &mut impl OutlinePen) -> Option<()> {
    let font = INTER.as_ref()?;
    let glyph = font.outline_glyphs().get(font.charmap().map(letter).unwrap_or_default())?;
    glyph.draw(DrawSettings::unhinted(Size::new(size), LocationRef::default()), pen).ok().map(drop)
}
