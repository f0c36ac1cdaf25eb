//! Finds the readers whose data can't be read, which the checker can't know.

use crate::background::Worker;
use crate::preview::Source;
use crate::preview::queries::Unreadable;
use eframe::egui::Context;
use pasteup_ir::error::{Place, Problem, Result};

pub struct Readers(Worker<Source, Vec<Problem>>);

async fn open(_: &Context, source: &Source) -> Result<Vec<Problem>> {
    let unreadable = source.in_background(Unreadable).await?.into_iter();
    Ok(unreadable.map(|(node, cause)| Problem::error(Place::Node(node), cause)).collect())
}

impl Default for Readers {
    fn default() -> Self {
        Self(Worker::new(open))
    }
}

impl Readers {
    pub fn ask(&mut self, ctx: &Context, source: &Source) {
        self.0.ask(ctx, source.clone());
    }

    /// The readers' problems, if a reply for `source` has just arrived.
    pub fn receive(&mut self, source: &Source, wait: bool) -> Option<Vec<Problem>> {
        self.0.take_reply(wait).filter(|reply| reply.question == *source)?.outcome.ok()
    }
}
