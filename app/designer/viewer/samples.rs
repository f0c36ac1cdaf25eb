//! The foreground query for the samples of the open view.

use crate::command::View;
use crate::preview::queries::Page;
use crate::preview::{Gallery, Source};
use eframe::egui::Context;
use pasteup_compiler::graph::PortRef;
use pasteup_ir::error::{Error, Result};
use pasteup_runtime::preview::{Pick, PickRequest, Tap};
use std::sync::Arc;

#[derive(Clone, PartialEq)]
pub struct SamplesRequest {
    pub source: Source,
    pub view: View,
    pub wire: PortRef,
    pub picks: Vec<Pick>,
    /// For the Compare view, where to take the same samples' "before" images.
    pub before: Option<Tap>,
    /// The limit on a texture's width and height, in pixels.
    pub side: usize,
}

#[derive(Clone)]
pub struct Samples {
    pub gallery: Arc<Gallery>,
    pub before: Option<Result<Arc<Gallery>, Error>>,
}

impl Samples {
    /// Whether the last picks were dropped to fit in memory.
    pub fn is_cut_short(&self, question: &SamplesRequest) -> bool {
        self.gallery.preview.places.len() < question.picks.len()
    }
}

async fn look(
    ctx: &Context,
    question: &SamplesRequest,
    tap: Tap,
    picks: Vec<Pick>,
) -> Result<Arc<Gallery>> {
    let request = PickRequest { wire: question.wire.clone(), tap, picks, layouts: false };
    Ok(Gallery::new(
        ctx,
        question.source.in_foreground(Page { request, side: question.side }).await?,
    ))
}

pub async fn compute(ctx: &Context, question: &SamplesRequest) -> Result<Samples> {
    let gallery = look(ctx, question, Tap::Wire, question.picks.clone()).await?;
    let same: Vec<Pick> =
        gallery.preview.places.iter().flatten().map(|&place| place.into()).collect();
    let before = match question.before {
        Some(tap) => Some(look(ctx, question, tap, same).await),
        None => None,
    };
    Ok(Samples { gallery, before })
}
