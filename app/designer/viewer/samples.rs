//! The samples that the user is waiting to see.

use super::cursor::View;
use crate::designer::preview::{Gallery, Source};
use eframe::egui::Context;
use pasteup_engine::error::Result;
use pasteup_engine::preview::{Pick, PickRequest, Tap};
use std::sync::Arc;

#[derive(Clone, PartialEq)]
pub struct Question {
    pub source: Source,
    pub view: View,
    pub wire: String,
    pub picks: Vec<Pick>,
    /// Where else to look at the same samples.
    pub before: Option<Tap>,
    /// The most pixels that a texture needs a side.
    pub side: usize,
}

#[derive(Clone)]
pub struct Samples {
    pub gallery: Arc<Gallery>,
    pub before: Option<Result<Arc<Gallery>, String>>,
}

const ALWAYS_SHOWN: usize = 16;
/// Of a longer page, the first so many samples tell how many there is memory for.
const TRIAL: usize = 4;
const MOST_BYTES: usize = 768 << 20;

impl Samples {
    /// Whether the last picks were left out for their size.
    pub fn is_cut_short(&self, question: &Question) -> bool {
        self.gallery.preview.places.len() < question.picks.len()
    }
}

fn look(ctx: &Context, question: &Question, tap: Tap, picks: &[Pick]) -> Result<Arc<Gallery>> {
    let pick = |picks: &[Pick]| {
        let request =
            PickRequest { wire: question.wire.clone(), tap, picks: picks.to_vec(), layouts: false };
        question.source.now(async |engine, graph| engine.pick(graph, &request).await)
    };
    let mut count = picks.len();
    if count > ALWAYS_SHOWN {
        let tried = pick(&picks[..TRIAL]).unwrap_or_default().samples;
        let largest = tried.iter().map(|sample| sample.bytes.len()).max().unwrap_or(0);
        count = (MOST_BYTES / largest.max(1)).clamp(ALWAYS_SHOWN, count);
    }
    Ok(Gallery::within(ctx, pick(&picks[..count])?, question.side))
}

pub fn compute(ctx: &Context, question: &Question) -> Result<Samples> {
    let gallery = look(ctx, question, Tap::Wire, &question.picks)?;
    let same: Vec<Pick> =
        gallery.preview.places.iter().flatten().map(|&place| place.into()).collect();
    let before = question
        .before
        .map(|tap| look(ctx, question, tap, &same).map_err(|error| error.to_string()));
    Ok(Samples { gallery, before })
}
