//! Opening, saving and quitting, with the confirmations that protect unsaved work.

use super::Designer;
use crate::action::{Actions, PathTarget};
use crate::files::questions::{self, Confirmation, Offer};
use crate::files::{Answer, Intent, Orphan, PathRequest, Purpose, Source, Stage, Watched};
use crate::{IN_BROWSER, platform};
use eframe::egui::{Context, ViewportCommand};
use pasteup_compiler::graph::Graph;
use pasteup_document::{Edit, path_value};
use pasteup_ir::error::Result;
use pasteup_runtime::recognize::LABEL_SUFFIXES;
use std::path::{Path, PathBuf};

impl Designer {
    /// Cancels a request to close the window while work is unsaved or a run is going, and asks the
    /// user instead.
    pub(crate) fn intercept_close(&mut self, ctx: &Context) {
        let wants_to_close = ctx.input(|input| input.viewport().close_requested());
        let is_held = self.is_unsaved() || self.runner.is_running();
        if wants_to_close && is_held && !matches!(self.files.stage, Stage::Quitting) {
            ctx.send_viewport_cmd(ViewportCommand::CancelClose);
            ctx.send_viewport_cmd(ViewportCommand::Minimized(false));
            self.files.request(Intent::Quit);
        }
    }

    pub(super) fn show_file_dialogs(&mut self, ctx: &Context, actions: &mut Actions) {
        self.intercept_close(ctx);
        let stage = std::mem::take(&mut self.files.stage);
        let before = std::mem::discriminant(&stage);
        if let Err(error) = self.advance(ctx, stage, actions) {
            self.refusal = Some(error.to_string());
        }
        if std::mem::discriminant(&self.files.stage) != before {
            ctx.request_repaint();
        }
    }

    fn advance(&mut self, ctx: &Context, stage: Stage, actions: &mut Actions) -> Result<()> {
        match stage {
            Stage::Idle => self.offer_orphans(ctx),
            Stage::Quitting => self.files.stage = stage,
            Stage::Requested(Intent::Quit) if self.runner.is_running() => self.runner.hold_quit(),
            Stage::Requested(intent) if self.would_lose_work(&intent) => {
                self.files.stage = Stage::AskingToSave(intent);
            }
            Stage::Requested(intent) => self.proceed(ctx, intent)?,
            Stage::AskingToSave(intent) => match questions::ask_to_save(ctx, &self.title()) {
                None => self.files.stage = Stage::AskingToSave(intent),
                Some(Confirmation::Safe) => self.save(ctx, Some(intent))?,
                Some(Confirmation::Destructive) => self.proceed(ctx, intent)?,
                Some(Confirmation::Cancel) => {}
            },
            Stage::AskingToOverwrite(file, then) => {
                match questions::ask_to_overwrite(ctx, &self.title()) {
                    None => self.files.stage = Stage::AskingToOverwrite(file, then),
                    Some(Confirmation::Safe) => self.save_as(ctx, then),
                    Some(Confirmation::Destructive) => self.write(ctx, &file, then)?,
                    Some(Confirmation::Cancel) => {}
                }
            }
            Stage::Picking(mut picker, purpose) => match (picker.show(ctx), purpose) {
                (Answer::Pending, purpose) => self.files.stage = Stage::Picking(picker, purpose),
                (Answer::Cancelled, _) => {}
                (Answer::Picked(file), Purpose::Open) => self.open_file(ctx, file)?,
                (Answer::Picked(path), Purpose::Data) => self.start.recognize(ctx, vec![path]),
                (Answer::Picked(file), Purpose::Save(then)) => self.write(ctx, &file, then)?,
                (Answer::Picked(path), Purpose::Fill(target)) => {
                    let value = path_value(&self.document, &path);
                    actions.edit(match target {
                        PathTarget::Argument { node, name, .. } => {
                            Edit::SetArgument { node, name, value: Some(value) }
                        }
                        PathTarget::Variable { name, .. } => Edit::SetVariable { name, value },
                    });
                }
            },
        }
        Ok(())
    }

    fn would_lose_work(&self, intent: &Intent) -> bool {
        let closes_graph = match intent {
            // An example whose only edit is its retargeted reader loses nothing, as the next
            // example is retargeted too.
            Intent::OpenExample(_) => {
                self.files.source.retargeted_example.as_ref() != Some(self.graph())
            }
            Intent::New | Intent::Open | Intent::OpenFile(_) => true,
            #[cfg(target_arch = "wasm32")]
            Intent::OpenLink(_) => true,
            Intent::Restore(_) | Intent::Quit => true,
            _ => false,
        };
        closes_graph && self.is_unsaved()
    }

    fn proceed(&mut self, ctx: &Context, intent: Intent) -> Result<()> {
        let mut pick = |wanted, purpose| self.files.pick(ctx, &self.document, wanted, purpose);
        match intent {
            Intent::Open => {
                pick(PathRequest::file("Open a graph", &["ron"]).for_opening(), Purpose::Open)
            }
            Intent::OpenData => {
                pick(
                    PathRequest::folder_or_file("Open your images", LABEL_SUFFIXES).for_opening(),
                    Purpose::Data,
                );
            }
            Intent::OpenLabels if IN_BROWSER => {
                pick(PathRequest::files("Open your files"), Purpose::Data)
            }
            Intent::OpenLabels => {
                pick(
                    PathRequest::file("Open a COCO file or a data.yaml", LABEL_SUFFIXES)
                        .for_opening(),
                    Purpose::Data,
                );
            }
            Intent::New => self.replace_graph(ctx, Graph::new(), None, Source::default()),
            Intent::OpenFile(file) => self.open_file(ctx, file)?,
            Intent::OpenExample(name) => {
                let source = Source { example: Some(name), ..Source::default() };
                self.replace_graph(ctx, pasteup_assets::example(name)?, None, source);
                self.retarget_example(ctx);
            }
            #[cfg(target_arch = "wasm32")]
            Intent::OpenLink(graph) => {
                self.replace_graph(ctx, *graph, None, Source::default());
                self.show_notice(ctx, "This graph came with the link.".to_owned());
            }
            Intent::Reload => {
                let selection = self.selection.clone();
                let file = self.document.file().map(Path::to_owned);
                file.map(|file| self.open_file(ctx, file)).transpose()?;
                self.selection = selection;
                self.prune_selection();
            }
            Intent::Restore(orphan) => self.restore(ctx, *orphan),
            Intent::Save => self.save(ctx, None)?,
            Intent::SaveAs => self.save_as(ctx, None),
            // Saving again would reformat a file that was only opened.
            Intent::Export if self.is_unsaved() || !self.matches_its_file() => {
                self.save(ctx, Some(Intent::ShowExport))?;
            }
            Intent::Export | Intent::ShowExport => self.runner.show_export(),
            Intent::Quit => {
                ctx.send_viewport_cmd(ViewportCommand::Close);
                self.files.stage = Stage::Quitting;
            }
        }
        Ok(())
    }

    fn matches_its_file(&self) -> bool {
        match &self.files.source.watched {
            Some(watched) => !watched.was_rewritten(),
            None => IN_BROWSER && self.document.file().is_some(),
        }
    }

    fn open_file(&mut self, ctx: &Context, file: PathBuf) -> Result<()> {
        // The watch starts before the graph is read, so that a change in between is noticed.
        let source = Source::file(Some(&file));
        let graph = platform::load_graph(&file);
        if graph.is_ok() || !file.exists() {
            self.preferences.set_recent(&file, graph.is_ok());
        }
        self.replace_graph(ctx, graph?, Some(file), source);
        Ok(())
    }

    fn save(&mut self, ctx: &Context, then: Option<Intent>) -> Result<()> {
        match self.document.file().map(Path::to_owned) {
            Some(file) if self.matches_its_file() => self.write(ctx, &file, then)?,
            Some(file) => self.files.stage = Stage::AskingToOverwrite(file, then),
            None => self.save_as(ctx, then),
        }
        Ok(())
    }

    fn save_as(&mut self, ctx: &Context, then: Option<Intent>) {
        let name =
            self.document.file().map_or_else(|| "pipeline.ron".into(), pasteup_document::name_of);
        let wanted = PathRequest::destination("Save the graph", &name);
        self.files.pick(ctx, &self.document, wanted, Purpose::Save(then));
    }

    fn write(&mut self, ctx: &Context, file: &Path, then: Option<Intent>) -> Result<()> {
        self.document.save(file, platform::save_graph)?;
        self.files.source = Source::file(Some(file));
        self.preferences.set_recent(file, true);
        then.map_or(Ok(()), |intent| self.proceed(ctx, intent))
    }

    fn offer_orphans(&mut self, ctx: &Context) {
        let files = &mut self.files;
        let Some(recovery) = files.recovery.as_ref().filter(|_| !files.orphans.is_empty()) else {
            return;
        };
        match questions::offer_to_restore(ctx, &files.orphans) {
            Some(Offer::Discard(index)) => recovery.discard(files.orphans.remove(index)),
            // The other drafts are offered again at the next start.
            Some(Offer::Restore(index)) => {
                let orphan = std::mem::take(&mut files.orphans).remove(index);
                files.request(Intent::Restore(Box::new(orphan)));
            }
            Some(Offer::Later) => files.orphans.clear(),
            None => return,
        }
        ctx.request_repaint();
    }

    fn restore(&mut self, ctx: &Context, Orphan { graph, origin, claim, .. }: Orphan) {
        let watched = origin
            .file
            .as_deref()
            .filter(|_| !IN_BROWSER)
            .map(|file| Watched::new(file, origin.known_text));
        let source = Source { watched, restored: Some(origin.title), ..Source::default() };
        self.replace_graph(ctx, graph, origin.file, source);
        if let Some(recovery) = &mut self.files.recovery {
            recovery.adopt(claim, self.document.graph());
        }
    }
}
