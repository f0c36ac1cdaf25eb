//! The queries that the preview engine answers. All pixel work happens in them, off the UI thread.

use super::RenderedPreview;
use crate::background::Message;
use crate::desktop_or_browser;
use pasteup_ir::error::Result;
use pasteup_overlay::bitmaps::{self, Bitmap};
use pasteup_overlay::heat;
use pasteup_overlay::shape::BitmapId;
use pasteup_runtime::preview::{
    BrowseRequest, DatasetStats, DatasetStatsRequest, FileList, GraphText, NodeOutput, NodeReading,
    PasteCoverage, PickRequest, Preview, PreviewSample, Previewer, ReadingRequest,
};
use serde::{Deserialize, Serialize};

/// How many samples of a long page are made first, to estimate how many fit in memory.
const TRIAL: usize = 4;
const ALWAYS_SHOWN: usize = desktop_or_browser(16, TRIAL);
const MAX_BYTES: usize = desktop_or_browser(768 << 20, 128 << 20);
const CARD_SIDE: usize = 256;

/// A browser finds a query by its type's name, so `browser_engine.rs` lists them all.
pub trait Query: Message {
    type Answer: Message;

    async fn answer(self, engine: &mut Previewer, graph: &GraphText) -> Result<Self::Answer>;
}

/// A query for as many of the picked samples as fit in memory, with bitmaps of at most `side`
/// pixels a side.
#[derive(Serialize, Deserialize)]
pub struct Page {
    pub request: PickRequest,
    pub side: usize,
}

impl Query for Page {
    type Answer = RenderedPreview;

    async fn answer(
        mut self,
        engine: &mut Previewer,
        graph: &GraphText,
    ) -> Result<RenderedPreview> {
        if self.request.picks.len() > ALWAYS_SHOWN {
            let trial =
                PickRequest { picks: self.request.picks[..TRIAL].to_vec(), ..self.request.clone() };
            let tried = engine.pick(graph, &trial).await.unwrap_or_default().samples;
            let largest = tried.iter().map(|sample| sample.bytes.len()).max().unwrap_or(0);
            self.request.picks.truncate((MAX_BYTES / largest.max(1)).max(ALWAYS_SHOWN));
        }
        Ok(RenderedPreview::new(engine.pick(graph, &self.request).await?, self.side))
    }
}

/// A query for all picked samples that keeps only the images' bitmaps, and drops their tensors.
#[derive(Serialize, Deserialize)]
pub struct Thumbnails(pub Page);

impl Query for Thumbnails {
    type Answer = RenderedPreview;

    async fn answer(self, engine: &mut Previewer, graph: &GraphText) -> Result<RenderedPreview> {
        let mut rendered =
            RenderedPreview::new(engine.pick(graph, &self.0.request).await?, self.0.side);
        rendered.preview.samples.iter_mut().for_each(drop_pixels);
        Ok(rendered)
    }
}

fn drop_pixels(sample: &mut PreviewSample) {
    if sample.values().is_image() {
        sample.bytes = Vec::new();
    }
}

impl Query for ReadingRequest {
    /// Each node's reading. An image's values are dropped and replaced by a thumbnail.
    type Answer = Vec<(NodeReading, Option<Bitmap>)>;

    async fn answer(self, engine: &mut Previewer, graph: &GraphText) -> Result<Self::Answer> {
        let render = |mut reading: NodeReading| {
            let NodeOutput::Array(sample) = &mut reading.given else { return (reading, None) };
            let named_bitmaps =
                bitmaps::of_samples_within(std::slice::from_ref(sample), CARD_SIDE).named_bitmaps;
            drop_pixels(sample);
            let thumbnail =
                named_bitmaps.into_iter().flatten().find(|(sheet, _)| *sheet == BitmapId::Output);
            (reading, thumbnail.map(|(_, bitmap)| bitmap))
        };
        Ok(engine.read_nodes(graph, &self).await?.into_iter().map(render).collect())
    }
}

impl Query for PickRequest {
    type Answer = Preview;

    async fn answer(self, engine: &mut Previewer, graph: &GraphText) -> Result<Preview> {
        engine.pick(graph, &self).await
    }
}

impl Query for BrowseRequest {
    type Answer = FileList;

    async fn answer(self, engine: &mut Previewer, graph: &GraphText) -> Result<FileList> {
        engine.browse(graph, &self).await
    }
}

impl Query for DatasetStatsRequest {
    type Answer = DatasetStats;

    async fn answer(self, engine: &mut Previewer, graph: &GraphText) -> Result<DatasetStats> {
        engine.dataset_stats(graph, &self).await
    }
}

#[derive(Serialize, Deserialize)]
pub struct PasteCoverageRequest {
    pub node: String,
    pub epoch: u32,
}

impl Query for PasteCoverageRequest {
    type Answer = PasteCoverage;

    async fn answer(self, engine: &mut Previewer, graph: &GraphText) -> Result<PasteCoverage> {
        engine.paste_coverage(graph, &self.node, self.epoch, heat::SAMPLES).await
    }
}

/// Asks which readers can't read their data, and why.
#[derive(Serialize, Deserialize)]
pub struct Unreadable;

impl Query for Unreadable {
    type Answer = Vec<(String, String)>;

    async fn answer(self, engine: &mut Previewer, graph: &GraphText) -> Result<Self::Answer> {
        engine.unreadable(graph).await
    }
}
