//! Opens the data sets that the user drops or picks.

use super::Designer;
use crate::files::Intent;
use crate::start::retarget;
use eframe::egui::Context;
use pasteup_document::name_of;
use pasteup_runtime::recognize::{DataSet, Found};

impl Designer {
    /// Opens what is dropped on the window, once it is recognised and no dialog is open.
    pub(super) fn take_drops(&mut self, ctx: &Context, has_modal: bool) {
        let Some(found) = self.start.take_found(ctx, self.document.graph(), has_modal) else {
            return;
        };
        self.refusal = None;
        match found {
            Ok(Found::Graph(file)) => self.files.request(Intent::OpenFile(file)),
            Ok(Found::Data(data)) => {
                let starter = retarget::starter(data.reader.labels);
                (self.start.data, self.start.unpaired) = (Some(data), None);
                if !self.retarget_reader(ctx) {
                    self.files.request(Intent::OpenExample(starter));
                }
            }
            Ok(Found::AlreadyRead(path)) => {
                self.show_notice(ctx, format!("Now reading “{}”.", name_of(&path)));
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

    pub(super) fn retarget_example(&mut self, ctx: &Context) {
        if !self.retarget_reader(ctx)
            && let Some(DataSet { name, .. }) = &self.start.data
        {
            let text =
                format!("This example doesn't fit “{name}”, so it reads the built-in scenes.");
            self.show_notice(ctx, text);
        }
    }

    /// Points the open graph's reader at the user's data. Returns whether the graph fits that data.
    fn retarget_reader(&mut self, ctx: &Context) -> bool {
        let Some(DataSet { reader, name, summary }) = &self.start.data else { return false };
        let Some(edit) = retarget::edit(&self.document, reader) else { return false };
        let text = format!("Now reading “{name}”: {summary}.");
        let source = &self.files.source;
        let is_untouched = source.example.is_some()
            && (!self.is_unsaved() || source.retargeted_example.as_ref() == Some(self.graph()));
        self.edit(ctx, edit);
        self.files.source.retargeted_example = is_untouched.then(|| self.graph().clone());
        self.show_notice(ctx, text);
        true
    }
}
