//! Getting started: the examples, recent graphs, and data that is dropped or opened.

mod detector;
mod drop_target;
mod gallery;
mod panel;
pub mod retarget;

#[cfg(target_arch = "wasm32")]
pub use {detector::DatasetDetector, gallery::ExampleRenderer};

use crate::background::{Poll, Remote};
use eframe::egui::Context;
use gallery::Gallery;
use pasteup_compiler::graph::Graph;
use pasteup_document::name_of;
use pasteup_runtime::recognize::{DataSet, Found, KnownFiles};
use std::path::PathBuf;

type Recognition = Remote<detector::DatasetDetector, Result<Found, String>>;

#[derive(Default)]
pub struct Start {
    /// An open start panel takes the inspector's place.
    pub is_open: bool,
    gallery: Gallery,
    /// The user's data set. Examples are retargeted to it when they open.
    pub data: Option<DataSet>,
    /// A COCO file that is waiting for the user to supply its images' folder.
    pub unpaired: Option<PathBuf>,
    /// What has been dropped or picked since the last frame.
    brought: Vec<PathBuf>,
    /// The name of the path that is being recognised, and the service that does it.
    recognition: Option<(String, Recognition)>,
}

impl Start {
    /// Queues `paths` to be recognised as a data set or a graph, and then opened.
    pub fn recognize(&mut self, ctx: &Context, paths: Vec<PathBuf>) {
        self.brought = paths;
        ctx.request_repaint();
    }

    fn start_recognizing(&mut self, ctx: &Context, graph: &Graph) {
        let paths = std::mem::take(&mut self.brought);
        let Some(name) = paths.first().map(|path| name_of(path)) else { return };
        let known = KnownFiles::new(graph, self.data.as_ref(), self.unpaired.as_ref());
        let work = Remote::start(ctx, detector::DatasetDetector { paths, known }, |_, found| found);
        self.recognition = Some((name, work));
    }

    /// Starts to recognise dropped files, and returns the result once there is one and no dialog is open.
    pub fn take_found(
        &mut self,
        ctx: &Context,
        graph: &Graph,
        has_modal: bool,
    ) -> Option<Result<Found, String>> {
        drop_target::show(ctx);
        let dropped = ctx.input(|input| input.raw.dropped_files.clone());
        self.brought.extend(dropped.iter().map(|file| file.path().to_owned()));
        self.start_recognizing(ctx, graph);
        let (name, work) = self.recognition.as_ref().filter(|_| !has_modal)?;
        let found = match work.poll() {
            Poll::Waiting => return None,
            Poll::Sent(found) => found,
            Poll::Ended => Err(format!("Cannot read “{name}”.")),
        };
        self.recognition = None;
        Some(found)
    }

    pub fn recognizing(&self) -> Option<&str> {
        self.recognition.as_ref().map(|(name, _)| name.as_str())
    }

    pub fn stop_recognizing(&mut self) {
        self.recognition = None;
    }
}
