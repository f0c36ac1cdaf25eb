//! Opening and saving, and the questions that go with them.

mod listing;
mod picker;

pub use picker::{Answer, Picker, Wanted};

use super::action::{Action, Actions};
use super::command::Command;
use super::document::{Document, Edit};
use super::widgets::{self, button_row, dialog};
use eframe::egui::{Context, ViewportCommand};
use pasteup_engine::error::Result;
use pasteup_engine::graph::{Graph, Value};
use std::path::{Path, PathBuf};

/// Where a picked path goes.
#[derive(Clone, Debug)]
pub enum PathTarget {
    Argument { node: String, name: String, is_file: bool },
    Variable { name: String, is_file: bool },
}

enum Purpose {
    Open,
    /// `then` is what the user wanted when the question about unsaved work came up.
    Save {
        then: Option<Command>,
    },
    Fill(PathTarget),
}

#[derive(Default)]
enum Stage {
    #[default]
    Idle,
    Requested(Command),
    AskingToSave(Command),
    /// Nothing stands in the command's way any more.
    Cleared(Command),
    Picking(Box<Picker>, Purpose),
    Quitting,
}

/// A graph that takes the open one's place, with its file.
type Opened = (Graph, Option<PathBuf>);

#[derive(Default)]
pub struct Files {
    stage: Stage,
    paths_are_typed: bool,
}

impl Files {
    pub fn use_typed_paths(&mut self) {
        self.paths_are_typed = true;
    }

    pub fn is_asking(&self) -> bool {
        matches!(self.stage, Stage::AskingToSave(_) | Stage::Picking(..))
    }

    pub fn request(&mut self, command: Command) {
        self.stage = Stage::Requested(command);
    }

    pub fn browse(&mut self, ctx: &Context, document: &Document, target: PathTarget) {
        self.stage = self.pick(ctx, document, Purpose::Fill(target));
    }

    pub fn show(
        &mut self,
        ctx: &Context,
        document: &mut Document,
        actions: &mut Actions,
    ) -> Option<Opened> {
        let wants_to_close = ctx.input(|input| input.viewport().close_requested());
        if wants_to_close && document.is_dirty() && !matches!(self.stage, Stage::Quitting) {
            ctx.send_viewport_cmd(ViewportCommand::CancelClose);
            self.stage = Stage::AskingToSave(Command::Quit);
        }
        let before = std::mem::discriminant(&self.stage);
        let stage = std::mem::take(&mut self.stage);
        let outcome = self.advance(ctx, stage, document, actions);
        if std::mem::discriminant(&self.stage) != before {
            ctx.request_repaint();
        }
        outcome.unwrap_or_else(|error| {
            actions.push(Action::Refuse(error.to_string()));
            None
        })
    }

    fn advance(
        &mut self,
        ctx: &Context,
        stage: Stage,
        document: &mut Document,
        actions: &mut Actions,
    ) -> Result<Option<Opened>> {
        self.stage = match stage {
            Stage::Idle | Stage::Quitting => stage,
            Stage::Requested(command) if command.closes_document() && document.is_dirty() => {
                Stage::AskingToSave(command)
            }
            Stage::Requested(command) | Stage::Cleared(command) => match command {
                Command::New => return Ok(Some((Graph::new(), None))),
                Command::OpenExample(name) => return Ok(Some((crate::example(name)?, None))),
                Command::Open => self.pick(ctx, document, Purpose::Open),
                Command::Save => self.save(ctx, document, None)?,
                Command::SaveAs => self.pick(ctx, document, Purpose::Save { then: None }),
                Command::Quit => {
                    ctx.send_viewport_cmd(ViewportCommand::Close);
                    Stage::Quitting
                }
                _ => Stage::Idle,
            },
            Stage::AskingToSave(command) => match ask_to_save(ctx, document) {
                None => Stage::AskingToSave(command),
                Some(Verdict::Save) => self.save(ctx, document, Some(command))?,
                Some(Verdict::Discard) => Stage::Cleared(command),
                Some(Verdict::Cancel) => Stage::Idle,
            },
            Stage::Picking(mut picker, purpose) => match (picker.show(ctx), purpose) {
                (Answer::Pending, purpose) => Stage::Picking(picker, purpose),
                (Answer::Cancelled, _) => Stage::Idle,
                (Answer::Picked(path), Purpose::Open) => {
                    return Ok(Some((Graph::load(&path)?, Some(path))));
                }
                (Answer::Picked(path), Purpose::Save { then }) => {
                    document.save(&path)?;
                    then.map_or(Stage::Idle, Stage::Cleared)
                }
                (Answer::Picked(path), Purpose::Fill(target)) => {
                    actions.edit(fill(document, target, &path));
                    Stage::Idle
                }
            },
        };
        Ok(None)
    }

    fn save(&self, ctx: &Context, document: &mut Document, then: Option<Command>) -> Result<Stage> {
        let Some(file) = document.file().map(Path::to_owned) else {
            return Ok(self.pick(ctx, document, Purpose::Save { then }));
        };
        document.save(&file)?;
        Ok(then.map_or(Stage::Idle, Stage::Cleared))
    }

    fn pick(&self, ctx: &Context, document: &Document, purpose: Purpose) -> Stage {
        let wanted = match &purpose {
            Purpose::Open => Wanted::file("Open a graph", &["ron"]),
            Purpose::Save { .. } if document.file().is_some() => {
                Wanted::destination("Save the graph", &document.title())
            }
            Purpose::Save { .. } => Wanted::destination("Save the graph", "pipeline.ron"),
            Purpose::Fill(
                PathTarget::Argument { is_file, .. } | PathTarget::Variable { is_file, .. },
            ) => {
                if *is_file {
                    Wanted::file("Choose a file", &[])
                } else {
                    Wanted::folder("Choose a folder")
                }
            }
        };
        Stage::Picking(Box::new(self.picker(ctx, document, wanted)), purpose)
    }

    /// Starts to ask for a path, in the graph's folder.
    pub fn picker(&self, ctx: &Context, document: &Document, wanted: Wanted) -> Picker {
        Picker::new(ctx, wanted, graph_folder(document), self.paths_are_typed)
    }
}

fn graph_folder(document: &Document) -> PathBuf {
    let folder = Path::new(".").join(&document.graph().folder);
    std::path::absolute(&folder).unwrap_or(folder)
}

/// A path below the graph's file is kept relative, so that the two can move together.
fn fill(document: &Document, target: PathTarget, path: &Path) -> Edit {
    let below = document.file().and(path.strip_prefix(graph_folder(document)).ok());
    let value = Value::from(below.filter(|below| *below != Path::new("")).unwrap_or(path));
    match target {
        PathTarget::Argument { node, name, .. } => {
            Edit::SetArgument { node, name, value: Some(value) }
        }
        PathTarget::Variable { name, .. } => Edit::SetVariable { name, value },
    }
}

enum Verdict {
    Save,
    Discard,
    Cancel,
}

fn ask_to_save(ctx: &Context, document: &Document) -> Option<Verdict> {
    let question = dialog(ctx, "Save your changes?", |ui| {
        ui.label(format!("“{}” has changes that will be lost otherwise.", document.title()));
        button_row(ui, |ui| {
            let save = widgets::primary_button(ui, "Save changes");
            if ui.memory(|memory| memory.focused().is_none()) {
                save.request_focus();
            }
            let save = save.clicked().then_some(Verdict::Save);
            let cancel = ui.button("Cancel").clicked().then_some(Verdict::Cancel);
            let discard = ui.button("Discard changes").clicked().then_some(Verdict::Discard);
            save.or(cancel).or(discard)
        })
    });
    let dismissed = question.should_close().then_some(Verdict::Cancel);
    question.inner.or(dismissed)
}
