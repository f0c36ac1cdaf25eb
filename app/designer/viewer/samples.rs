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

pub fn compute(ctx: &Context, question: &Question) -> Result<Samples> {
    let look = |tap: Tap, picks: Vec<Pick>| -> Result<Arc<Gallery>> {
        let request = PickRequest { wire: question.wire.clone(), tap, picks, layouts: false };
        let preview =
            question.source.now(async |engine, graph| engine.pick(graph, &request).await)?;
        Ok(Gallery::within(ctx, preview, question.side))
    };
    let gallery = look(Tap::Wire, question.picks.clone())?;
    let same = || gallery.preview.places.iter().flatten().map(|&place| place.into()).collect();
    let before = question.before.map(|tap| look(tap, same()).map_err(|error| error.to_string()));
    Ok(Samples { gallery, before })
}
