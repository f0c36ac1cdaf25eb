//! Getting started: the examples, recent graphs, and data that is dropped or opened.

mod detector;
mod drop_target;
mod gallery;
mod panel;
mod pointing;

#[cfg(target_arch = "wasm32")]
pub use {detector::DatasetDetector, gallery::ExampleRenderer};

use super::app::Designer;
use super::background::{Poll, Remote};
use super::files::Intent;
use eframe::egui::Context;
use gallery::Gallery;
use pasteup_compiler::graph::Graph;
use pasteup_document::name_of;
use pasteup_runtime::recognize::{DataSet, Found, KnownFiles};
use std::path::PathBuf;

type Looking = Remote<detector::DatasetDetector, Result<Found, String>>;

#[derive(Default)]
pub struct Start {
    /// While it is, its panel takes the inspector's place.
    pub is_open: bool,
    gallery: Gallery,
    /// The user's own data, on which examples open.
    data: Option<DataSet>,
    /// A COCO file whose images are yet to come.
    unpaired: Option<PathBuf>,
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

    pub fn looking_at(&self) -> Option<&str> {
        self.looking.as_ref().map(|(name, _)| name.as_str())
    }

    pub fn stop_looking(&mut self) {
        self.looking = None;
    }
}

impl Designer {
    /// Takes what is dropped on the window. It waits while a dialog `is_asking`.
    pub(super) fn take_drops(&mut self, ctx: &Context, is_asking: bool) {
        drop_target::show(ctx);
        let dropped = ctx.input(|input| input.raw.dropped_files.clone());
        self.start.brought.extend(dropped.iter().map(|file| file.path().to_owned()));
        self.start.start_looking(ctx, self.document.graph());
        let Some((name, work)) = self.start.looking.as_ref().filter(|_| !is_asking) else { return };
        let found = match work.poll() {
            Poll::Waiting => return,
            Poll::Sent(found) => found,
            Poll::Ended => Err(format!("Cannot read “{name}”.")),
        };
        (self.start.looking, self.refusal) = (None, None);
        match found {
            Ok(Found::Graph(file)) => self.files.request(Intent::OpenFile(file)),
            Ok(Found::Data(data)) => {
                let starter = pointing::starter(data.reader.labels);
                (self.start.data, self.start.unpaired) = (Some(data), None);
                if !self.point_at_data(ctx) {
                    self.files.request(Intent::OpenExample(starter));
                }
            }
            Ok(Found::AlreadyRead(path)) => {
                self.tell(ctx, format!("Now reading “{}”.", name_of(&path)));
            }
            Ok(Found::Unpaired(file)) => {
                self.refusal = Some(format!(
                    "The images of “{}” are not with it. Drop or open their folder next.",
                    name_of(&file)
                ));
                self.start.unpaired = Some(file);
            }
            Err(reason) => self.refusal = Some(reason),
        }
        ctx.request_repaint();
    }

    pub(super) fn bring_data_to_example(&mut self, ctx: &Context) {
        if !self.point_at_data(ctx)
            && let Some(DataSet { name, .. }) = &self.start.data
        {
            let text =
                format!("This example doesn't fit “{name}”, so it reads the built-in scenes.");
            self.tell(ctx, text);
        }
    }

    /// Returns whether the open graph fits the user's data.
    fn point_at_data(&mut self, ctx: &Context) -> bool {
        let Some(DataSet { reader, name, summary }) = &self.start.data else { return false };
        let Some(edit) = pointing::edit(&self.document, reader) else { return false };
        let text = format!("Now reading “{name}”: {summary}.");
        let source = &self.files.source;
        let is_untouched = source.example.is_some()
            && (!self.is_unsaved() || source.only_pointed.as_ref() == Some(self.graph()));
        self.edit(ctx, edit);
        self.files.source.only_pointed = is_untouched.then(|| self.graph().clone());
        self.tell(ctx, text);
        true
    }
}
