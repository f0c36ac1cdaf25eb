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

type Looking = Remote<detector::DatasetDetector, Result<Found, String>>;

#[derive(Default)]
pub struct Start {
    /// An open start panel takes the inspector's place.
    pub is_open: bool,
    gallery: Gallery,
    /// The user's own data, on which examples open.
    pub data: Option<DataSet>,
    /// A COCO file whose images are yet to come.
    pub unpaired: Option<PathBuf>,
    /// What has been dropped or picked since the last frame.
    brought: Vec<PathBuf>,
    /// The name of what is being looked at, and the work.
    looking: Option<(String, Looking)>,
}

impl Start {
    /// Finds out what these paths are, and then opens them.
    pub fn look_at(&mut self, ctx: &Context, paths: Vec<PathBuf>) {
        self.brought = paths;
        ctx.request_repaint();
    }

    fn start_looking(&mut self, ctx: &Context, graph: &Graph) {
        let paths = std::mem::take(&mut self.brought);
        let Some(name) = paths.first().map(|path| name_of(path)) else { return };
        let known = KnownFiles::new(graph, self.data.as_ref(), self.unpaired.as_ref());
        let work = Remote::start(ctx, detector::DatasetDetector { paths, known }, |_, found| found);
        self.looking = Some((name, work));
    }

    /// Starts to recognise dropped files, and returns the result once there is one and no dialog `is_asking`.
    pub fn take_found(
        &mut self,
        ctx: &Context,
        graph: &Graph,
        is_asking: bool,
    ) -> Option<Result<Found, String>> {
        drop_target::show(ctx);
        let dropped = ctx.input(|input| input.raw.dropped_files.clone());
        self.brought.extend(dropped.iter().map(|file| file.path().to_owned()));
        self.start_looking(ctx, graph);
        let (name, work) = self.looking.as_ref().filter(|_| !is_asking)?;
        let found = match work.poll() {
            Poll::Waiting => return None,
            Poll::Sent(found) => found,
            Poll::Ended => Err(format!("Cannot read “{name}”.")),
        };
        self.looking = None;
        Some(found)
    }

    pub fn looking_at(&self) -> Option<&str> {
        self.looking.as_ref().map(|(name, _)| name.as_str())
    }

    pub fn stop_looking(&mut self) {
        self.looking = None;
    }
}
