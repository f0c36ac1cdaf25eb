//! Readings: each node's thumbnail, summary and timing for the shown sample, as its card displays
//! them.

use crate::background::Worker;
use crate::drawing;
use crate::preview::Source;
use eframe::egui::{Context, TextureHandle};
use pasteup_ir::error::Result;
use pasteup_overlay::bitmaps::{Bitmap, uses_nearest_filter};
use pasteup_runtime::debug::format_number;
use pasteup_runtime::preview::{NodeOutput, NodeReading, Pick, PreviewSample, ReadingRequest};
use std::collections::HashMap;
use std::time::Duration;

/// An array with more elements than this is summarised by its shape.
const MAX_NUMBERS: usize = 4;

/// What a node gave for the sample on show, for its card.
pub struct Reading {
    /// `None` for a node that gives no image.
    pub thumbnail: Option<TextureHandle>,
    /// The shape and type, such as `224×224×3 U8`, or a few numbers.
    pub summary: String,
    /// Whether the node runs on the GPU. A wire between two devices is a copy.
    pub is_on_gpu: bool,
    /// The node's time for one sample, unfused.
    pub time: Option<Duration>,
}

type Question = (Source, ReadingRequest);

fn summary(sample: &PreviewSample) -> String {
    let (info, values) = (&sample.info, sample.values());
    let text = if values.is_image() || !(1..=MAX_NUMBERS).contains(&info.elements()) {
        info.shape.iter().map(usize::to_string).collect::<Vec<_>>().join("×")
    } else {
        let numbers: Vec<_> =
            (0..info.elements()).map(|at| format_number(values.element(at))).collect();
        format!("= {} ", numbers.join(", "))
    };
    format!("{text} {}", info.dtype)
}

fn render(ctx: &Context, reading: NodeReading, thumbnail: Option<Bitmap>) -> (String, Reading) {
    let NodeReading { node, given, is_on_gpu, time } = reading;
    let summary = match given {
        NodeOutput::File { name, bytes: Some(bytes) } => {
            format!("{name}, {} kB", bytes.div_ceil(1000))
        }
        NodeOutput::File { name, bytes: None } => format!("{name}, read in windows"),
        NodeOutput::Array(sample) => summary(&sample),
    };
    let thumbnail =
        thumbnail.map(|bitmap| drawing::texture(ctx, &bitmap, uses_nearest_filter(bitmap.size)));
    (node, Reading { thumbnail, summary, is_on_gpu, time })
}

async fn read(ctx: &Context, (source, request): &Question) -> Result<HashMap<String, Reading>> {
    let readings = source.in_background(request.clone()).await?.into_iter();
    Ok(readings.map(|(reading, thumbnail)| render(ctx, reading, thumbnail)).collect())
}

pub struct Readings {
    worker: Worker<Question, HashMap<String, Reading>>,
    pub in_sight: Vec<String>,
    /// The graph and the sample that the readings in `kept` belong to.
    of: Option<(Source, Pick)>,
    /// The readings by node. `None` marks a node that gave nothing.
    kept: HashMap<String, Option<Reading>>,
}

impl Default for Readings {
    fn default() -> Self {
        Self { worker: Worker::new(read), in_sight: Vec::new(), of: None, kept: HashMap::new() }
    }
}

impl Readings {
    pub fn get(&self, node: &str) -> Option<&Reading> {
        self.kept.get(node)?.as_ref()
    }

    /// Stores a reply. Old readings stay until new ones arrive, so that the cards don't flicker.
    pub fn receive(&mut self, wait: bool) {
        let Some(reply) = self.worker.take_reply(wait) else { return };
        let (source, ReadingRequest { nodes, pick }) = reply.question;
        let of = Some((source, pick));
        if std::mem::replace(&mut self.of, of) != self.of {
            self.kept.clear();
        }
        let mut readings = reply.outcome.unwrap_or_default();
        self.kept.extend(nodes.into_iter().map(|node| (node.clone(), readings.remove(&node))));
    }

    /// Requests the readings that visible cards lack.
    pub fn ask(&mut self, ctx: &Context, source: &Source, pick: Pick) {
        if self.worker.is_busy() {
            return;
        }
        let is_current =
            self.of.as_ref().is_some_and(|(of, picked)| of == source && *picked == pick);
        let lacking =
            self.in_sight.iter().filter(|node| !is_current || !self.kept.contains_key(*node));
        let nodes: Vec<String> = lacking.cloned().collect();
        if !nodes.is_empty() {
            self.worker.ask(ctx, (source.clone(), ReadingRequest { nodes, pick }));
        }
    }
}
